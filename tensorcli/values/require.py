"""What a shape rule uses to state its conditions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tensorcli.diagnostics import Clash, Diagnostic, Figure, Operand
from tensorcli.shapes import Size, equal
from tensorcli.shapes.relations import Relation
from tensorcli.values.assuming import Preferences, assume, simplify
from tensorcli.values.context import current
from tensorcli.values.data_sizes import doubt_equality
from tensorcli.values.errors import unsupported
from tensorcli.values.operands import span_of
from tensorcli.values.tensor import Tensor


def require_equal(left: Size, right: Size) -> Size | None:
    """The size that both must be, constant if either is, or None if they are proven to differ."""
    answer = equal(left, right)
    if answer is False:
        return None
    if answer is None:
        if isinstance(left, int):
            left, right = right, left
        if not assume(Relation(left, "==", right)):
            return None
        doubt_equality(left, right)
    context = current()
    context.history.note_agreement(left, right, context.span)
    return right if isinstance(right, int) and not isinstance(left, int) else left


def stretches(size: Size, wanted: Size) -> bool:
    """False only if `size` is proven to be neither `wanted` nor 1."""
    same, single = equal(size, wanted), equal(size, 1)
    if same or single:
        return True
    if same is None:
        doubt_equality(size, wanted)
    return not (same is False and single is False) and assume(Relation(size, "==", 1), Relation(size, "==", wanted))


def concrete(size: Size, what: str) -> int:
    """`size` as a number, for the few rules that cannot go on without one."""
    size = size if isinstance(size, int) else simplify(size)
    if not isinstance(size, int) and (settle := current().state(Preferences).settle):
        size = settle(size)
    if not isinstance(size, int):
        unsupported(f"{what} is not known" if repr(size) == "None" else f"{what} is the symbol {size!r}, not a number")
    return size


def is_displayed() -> bool:
    """Whether the result of the running op gets a picture. In a Python file none does."""
    context = current()
    shown = context.displayed
    return shown is context.span and shown is not None and (context.calculator or shown is context.pictured)


def show(figure: Callable[[], Figure], of: object = None) -> None:
    """The picture of the op that has just succeeded. It is made only if this op's result is displayed.

    A rule that is also a step of other ops gives the tensor that it is `of`, which the user must have written.
    """
    if is_displayed():
        current().figure = figure() if of is None or span_of(of) else None


def unpictured(result: Tensor) -> Tensor:
    """For an op whose last step that has a picture is not what the op does."""
    current().figure = None
    return result


def warn(
    code: str,
    message: str,
    *operands: Operand,
    figure: Figure | None = None,
    clash: Clash | None = None,
    hints: Sequence[str] = (),
) -> None:
    """The program runs, but is probably wrong."""
    current().emit(
        Diagnostic("warning", code, message, current().span, operands=operands, figure=figure, clash=clash, hints=hints)
    )
