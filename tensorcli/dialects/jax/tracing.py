"""Tracers: the arrays whose values a transformation hides from Python."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tensorcli.diagnostics import Label
from tensorcli.values import Tensor, Unknown, current, dtypes, fail, operand

_REMEDIES = {
    "a condition": "choose with jnp.where or jax.lax.cond, or make the argument static",
    "an index": "a slice that moves is jax.lax.dynamic_slice, and a loop jax.lax.fori_loop",
    "a mask": "keep the shape with jnp.where(mask, x, 0)",
    "NumPy": "use the jnp function of the same name",
}
_USUAL_REMEDY = "take sizes from .shape with Python's own arithmetic, or make the argument static"


class Trace:
    """One run of a transformation. One that `stages` traces every result, and not only those of its arguments."""

    def __init__(self, title: str, stages: bool) -> None:
        self.title, self.stages, self.span = title, stages, current().span
        self.is_open = True
        self.settings: list[str] = []  # the parameters that are traced, and could be static
        self.modules: list[object] = []  # those of NNX that may change here
        self.loss = ""  # once it has ended: why an array that still bears its mark cannot be used

    @property
    def hides_values(self) -> bool:
        return self.title != "grad"


class Traces:
    def __init__(self) -> None:
        self.open: list[Trace] = []


@contextmanager
def tracing(title: str, stages: bool = True) -> Iterator[Trace]:
    traces, trace = current().state(Traces).open, Trace(title, stages)
    traces.append(trace)
    try:
        yield trace
    finally:
        trace.is_open = False
        traces.pop()


def innermost() -> Trace | None:
    return next(reversed(current().state(Traces).open), None)


def traces_of(x: Tensor) -> list[Trace]:
    return [trace for trace in vars(x).get("traces", ()) if trace.is_open]


def mark(result: Tensor, inputs: Sequence[Tensor], *more: Trace) -> None:
    """`result` is traced by whatever traces its inputs. Only floats carry a gradient."""
    for loss in (trace.loss for x in inputs for trace in vars(x).get("traces", ()) if trace.loss):
        Unknown(loss).report()
    if opened := current().state(Traces).open:
        found = {*more, *(trace for x in (result, *inputs) for trace in traces_of(x))}
        marks = [trace for trace in opened if trace.stages or trace in found]
        vars(result)["traces"] = [trace for trace in marks if trace.hides_values or dtypes.is_inexact(result.dtype)]


def require_concrete(x: Tensor, purpose: str) -> None:
    drops_gradient = purpose in ("float()", "NumPy")
    for trace in traces_of(x)[::-1]:
        if trace.hides_values or drops_gradient:
            named = operand(x, "this array")
            fail(
                "traced-value",
                f"{purpose} needs the values of {named.name}, which {trace.title} is only tracing",
                named,
                culprit=" ".join(trace.settings),
                hints=[_REMEDIES.get(purpose, _USUAL_REMEDY)],
                labels=[Label(trace.span, f"traced by {trace.title} from here")] if trace.span else [],
                raises="TypeError",
            )
