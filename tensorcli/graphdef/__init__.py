"""Frozen TensorFlow graphs: their shapes, why a runtime refuses one, and the repair."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.graphdef.refusal import Refusal
from tensorcli.session import Report

__all__ = ["inspect_graph"]


def inspect_graph(
    path: str,
    inputs: Sequence[str] = (),
    runtime: str | None = None,
    strip_defaults: bool = False,
    output: str | None = None,
) -> Report:
    """`inputs` are written NAME=SHAPE. `runtime` is a release's name or the path of an op registry."""
    try:
        _require_extra()
        from tensorcli.graphdef.inspection import inspect

        return inspect(path, inputs, runtime, strip_defaults, output)
    except Refusal as refusal:
        report = Report(path)
        report.events.append(refusal.diagnostic)
        return report


def _require_extra() -> None:
    try:
        import tensorcli.graphdef.protos  # noqa: F401
    except ImportError as error:
        message = f"reading graphs needs the optional extra `graph` ({error})"
        raise Refusal("usage", message, "install it with: pip install 'tensorcli[graph]'") from error
