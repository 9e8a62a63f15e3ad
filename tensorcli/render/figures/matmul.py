"""A matrix product: the two inner sizes, which must agree."""

from __future__ import annotations

from tensorcli.diagnostics.figures import Matmul, Operand
from tensorcli.render.figures.blocks import FULL, HOLLOW, block, equation, small
from tensorcli.render.ink import Line, Picture, dim, ink, join, wrap
from tensorcli.render.layout import remarked, stacked
from tensorcli.render.palette import tone
from tensorcli.render.words import named_size, shape_ink
from tensorcli.shapes import equal, size_text


def _spelled(operand: Operand, inner: int, role: str, inner_role: str) -> tuple[Line, int]:
    """An operand with its shape, and the column of its inner size."""
    sizes = [named_size(size, inner_role if axis == inner else role) for axis, size in enumerate(operand.shape)]
    lead = ink(operand.name, role).cut(20) + " ["
    column = lead.width + sum(size.width + 2 for size in sizes[: inner + 1]) - 3
    return lead + join(", ", sizes) + "]", column


def _blocks(figure: Matmul, width: int) -> Picture:
    """One row of the left and one column of the right make one element of the result."""
    left, right = small(figure.left.shape, 2), small(figure.right.shape, 2)
    if left is None or right is None or (len(left), len(right)) != (2, 2):
        return []

    def lit(shape: tuple[int, ...], outer: int, role: str) -> Picture:
        return block(shape, lambda index: dim(HOLLOW) if index[outer] else ink(FULL, role))

    parts: list[tuple[Line, Picture] | str] = [
        (ink(figure.left.name, tone(0)), lit(left, 1 - figure.left_axis, tone(0))),
        "@",
        (ink(figure.right.name, tone(1)), lit(right, 1 - figure.right_axis, tone(1))),
    ]
    result = None if figure.result is None else small(figure.result, 2)
    if result is not None:
        parts += [
            "=",
            (ink("result", "strong"), block(result, lambda at: dim(HOLLOW) if any(at) else ink(FULL, "good"))),
        ]
    return equation(parts, width)


def draw_matmul(figure: Matmul, width: int) -> Picture:
    left, right = figure.left, figure.right
    if not (0 <= figure.left_axis < len(left.shape) and 0 <= figure.right_axis < len(right.shape)):
        return wrap(f"{left.name} " + shape_ink(left.shape) + f"  @  {right.name} " + shape_ink(right.shape), width)
    sizes = left.shape[figure.left_axis], right.shape[figure.right_axis]
    clash = equal(*sizes) is False
    role = "error" if clash else "good"
    first, start = _spelled(left, figure.left_axis, tone(0), role)
    second, end = _spelled(right, figure.right_axis, tone(1), role)
    outcome = Line() if figure.result is None else dim("→  ") + shape_ink(figure.result)
    top = first + dim("  @  ") + second + "  " + outcome
    texts = [size_text(size) for size in sizes]
    verdict = f"{texts[0]} ≠ {texts[1]}: the inner sizes must be equal" if clash else f"summed over {texts[0]}"
    if top.stripped().width <= width:
        gap = first.width + 5 + end - start - 1
        link = " " * start + ink("╰" + f" {'✗' if clash else '✓'} ".center(gap, "─") + "╯", role)
        picture = remarked([link], dim(verdict), width)
        picture.insert(0, top)
    else:
        inner = dim(f"axis {figure.left_axis} meets axis {figure.right_axis}; {verdict}")
        picture = [row for text in (first, second, outcome, inner) if text for row in wrap(text, width, "  ")]
    return stacked(picture, _blocks(figure, width))
