"""Where calculator input is not Python: arithmetic on lists of numbers is tensor arithmetic."""

from __future__ import annotations

from typing import Any

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.frames import Frame
from tensorcli.lang.operators import binary
from tensorcli.shapes import Traced
from tensorcli.values import Tensor, current, limits, touch

# Builtins that share their name with a bare op.
_SHARED = frozenset({"sum", "min", "max", "abs", "round", "any", "all"})
_NUMBERS = {int, Traced, bool, float, complex}


def _holds_numbers(value: object) -> bool:
    level = [value]
    for _ in range(limits.RANK + 1):
        if not all(type(row) is list and row for row in level):
            return False
        rows: list[Any] = level
        mixed = [row for row in rows if not set(map(type, row)) <= _NUMBERS]
        level = list({id(item): item for row in mixed for item in row if type(item) not in _NUMBERS}.values())
        if not level:
            return True
    return False


def as_tensor(value: object, frame: Frame) -> Any:
    """A list of numbers in calculator input as a tensor, and anything else as it is."""
    if frame.source.python or not _holds_numbers(value):
        return value
    tensor = frame.runtime.host.tensor(value)
    current().operands = [tensor if item is value else item for item in current().operands]
    return tensor


def _keeps_python_meaning(frame: Frame) -> bool:
    if "imported" in frame.runtime.flags:
        return True
    for scope in frame.outward():
        in_definition = scope.kind == "class" or (scope.function is not None and scope.function.name != "<lambda>")
        if in_definition or any(frame.runtime.host.keeps_lists(*argument) for argument in scope.arguments):
            return True
    return False


def _is_ambiguous(name: str, left: object, right: object) -> bool:
    both_lists = isinstance(left, list) and isinstance(right, list)
    return (name == "add" and both_lists) or (name == "mul" and (isinstance(left, int) or isinstance(right, int)))


def is_tensor_arithmetic(name: str, left: object, right: object, frame: Frame) -> bool:
    if frame.source.python or not all(isinstance(s, int | float | complex) or _holds_numbers(s) for s in (left, right)):
        return False
    return not (_is_ambiguous(name, left, right) or name in ("eq", "ne")) or not _keeps_python_meaning(frame)


def list_operation(name: str, left: object, right: object, frame: Frame) -> Any:
    """A binary operator with a list on either side."""
    if not is_tensor_arithmetic(name, left, right, frame):
        return binary(name, left, right)
    result = binary(name, *(as_tensor(side, frame) for side in (left, right)))
    if _is_ambiguous(name, left, right):
        _explain(result, "join the lists" if name == "add" else "repeat the list", frame)
    return result


def _explain(result: object, python_would: str, frame: Frame) -> None:
    context, flags = current(), frame.runtime.flags
    if "list-note" not in flags:
        touch(flags)
        flags.add("list-note")
        message = f"lists of numbers are tensors here; Python would {python_would}"
        context.emit(Diagnostic("note", "list-arithmetic", message, context.span))
    if isinstance(result, Tensor) and result.rank == 1 and "int" in result.dtype:
        message = f"this became a shape by tensor arithmetic; Python would {python_would}"
        hints = ["write it with tuples for Python's meaning"]
        context.doubts[id(result)] = result, Diagnostic("warning", "list-size", message, context.span, hints=hints)


def overloaded(callee: object, args: list[Any], kwargs: dict[str, Any], frame: Frame) -> Any:
    """`sum`, `max` and their kin are the bare ops on the calculator's own tensors, and otherwise Python's."""
    name = getattr(callee, "title", None)
    if frame.source.python or name not in _SHARED or callee is not frame.runtime.language.builtins[name] or not args:
        return callee
    first = args[0]
    if isinstance(first, Tensor):
        compares = len(args) > 1 and name in ("min", "max") and not first.rank
        bare = first.dialect.traits.overloads_builtins and not compares
    else:
        nested = _holds_numbers(first) and (name in ("abs", "round") or isinstance(first[0], list))
        bare = nested and not _keeps_python_meaning(frame)
    if (bare and not kwargs.keys() & {"key", "default", "start"}) or kwargs.keys() & {"axis", "keepdims"}:
        return frame.runtime.host.calculator_name(name)
    return callee
