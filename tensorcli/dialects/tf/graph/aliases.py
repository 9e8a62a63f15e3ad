"""Another library's name for an op, with that library's own keywords."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Routine
from tensorcli.values import unsupported


def alias(names: str, target: str, parameters: str) -> Routine:
    """`parameters` are in their order. "start:begin" passes `start` as the op's `begin`, and "scope:" drops it.

    The op would refuse a keyword that it lacks, but the alias may well have it, so any other is only unsupported.
    """
    renamed = {own: theirs if colon else own for own, colon, theirs in (p.partition(":") for p in parameters.split())}

    def forward(*args: object, **kwargs: object) -> Any:
        op, given = resolve(target), dict(zip(renamed, args)) | kwargs
        stray = next((name for name in given if name not in renamed and name != "name"), None)
        if stray is not None or len(args) > len(renamed):
            unsupported(f"the argument {stray or len(args)} of {names.split()[0]} is not supported")
        passed = {theirs: given[own] for own, theirs in renamed.items() if theirs and own in given}
        leading = []
        for name in op.signature.parameters:
            if name not in passed:
                break
            leading.append(passed.pop(name))
        return op(*leading, **passed)

    forward.__doc__ = f"As {target.replace('tensorflow', 'tf').replace('numpy', 'np')}."
    return Routine(names, forward)
