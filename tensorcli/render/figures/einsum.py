"""An einsum: the size of each label in each operand, the labels that are summed, and the cells of one sum."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics.figures import Einsum
from tensorcli.render.figures.alignment import CROSS, MAX_OPERANDS
from tensorcli.render.figures.blocks import FULL, HOLLOW, block, small
from tensorcli.render.figures.cells import Part, sentence
from tensorcli.render.figures.wires import name_ink
from tensorcli.render.ink import Line, Picture, Text, dim, ink, join, wrap
from tensorcli.render.layout import axis_grid, ends, remarked, stacked
from tensorcli.render.palette import tone
from tensorcli.render.words import size_ink
from tensorcli.shapes import Shape

DOTS = "..."


def _sizes(label: str, term: Sequence[str], shape: Shape, role: str) -> Line:
    return join(", ", (size_ink(size, role) for own, size in zip(term, shape) if own == label))


def _element(name: Line, term: Sequence[str]) -> Line:
    labels = [label for at, label in enumerate(term) if label != DOTS or DOTS not in term[:at]]
    return name + (f"[{', '.join(labels)}]" if labels else "")


def _name(figure: Einsum, at: int) -> Line:
    return name_ink(figure.operands[at], tone(at), f"input{at + 1}")


def _formula(figure: Einsum, summed: Sequence[str]) -> Line:
    factors = (_element(_name(figure, at), term) for at, term in enumerate(figure.terms))
    over = dim("the sum over ") + ", ".join(summed) + dim(" of ") if summed else ""
    return _element(ink("result", "strong"), figure.output) + dim(" = ") + over + join(dim(" × "), factors)


def _lit(shape: Shape, term: Sequence[str], element: dict[str, int], role: str) -> Picture:
    """The cells that go into one element of the result."""

    def cell(index: tuple[int, ...]) -> Line:
        at = dict(zip(term, index)) | element
        used = all(n == at[label] or size == 1 for label, n, size in zip(term, index, shape))
        return ink(FULL, role) if used else dim(HOLLOW)

    return block(small(shape) or (), cell)


def _blocks(figure: Einsum, result: Shape, width: int) -> Picture:
    if len(figure.operands) > 3 or any(small(shape) is None for shape in (result, *(x.shape for x in figure.operands))):
        return []
    # Where nothing is summed, the first element would show nothing either.
    plain = all(label in figure.output for term in figure.terms for label in term)
    second = plain and bool(result) and result[-1] != 1 and figure.output[-1] != DOTS
    element = dict.fromkeys(figure.output, 0) | dict.fromkeys(figure.output[-1:], int(second))
    parts: list[Part] = []
    for at, (operand, term) in enumerate(zip(figure.operands, figure.terms)):
        parts += [*["×"] * bool(at), (_name(figure, at), _lit(operand.shape, term, element, tone(at)))]
    first = _lit(result, figure.output, element, "good")
    return sentence([*parts, "→", (ink("result", "strong"), first)], "", width)


def draw_einsum(figure: Einsum, width: int) -> Picture:
    labels = list(dict.fromkeys(label for term in figure.terms for label in term))
    if not labels:
        return []
    rows: list[Sequence[Text]] = [["", *(ink(label, "error" if label == figure.bad else "strong") for label in labels)]]
    for at in ends(len(figure.operands), MAX_OPERANDS):
        if at is None:
            rows.append([dim("⋮")])
            continue
        operand, term = figure.operands[at], figure.terms[at]
        sizes = (_sizes(label, term, operand.shape, "error" if label == figure.bad else tone(at)) for label in labels)
        rows.append([_name(figure, at), *(size or dim("·") for size in sizes)])
    if figure.result is None:
        rows.append(["", *(CROSS if label == figure.bad else "" for label in labels)])
        focus = [at for at, label in enumerate(labels) if label == figure.bad]
        return remarked(axis_grid(rows, width, focus), dim("a label has one size everywhere"), width)
    kept = (_sizes(label, figure.output, figure.result, "strong") for label in labels)
    rows.append([ink("result", "strong"), *(size or ink("sum", "good") for size in kept)])
    summed = [label for label in labels if label not in figure.output]
    order = list(dict.fromkeys(figure.output))
    reordered = order != [label for label in labels if label in order]
    picture = remarked(axis_grid(rows, width), dim(f"in the order {', '.join(order)}" * reordered), width)
    picture += wrap(dim(figure.rule) or _formula(figure, summed), width, "  ")
    return stacked(picture, _blocks(figure, figure.result, width) if not figure.rule else [])
