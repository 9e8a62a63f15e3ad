"""Ops on whole axes: a transpose moves them, a reduction takes them away, and an einops pattern may do both."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tensorcli.diagnostics.figures import Mapped, Operand, Pattern, Permutation, Reduction
from tensorcli.ops.patterns.parsing import shown
from tensorcli.render.figures.cells import cell_block, corner_title, corners, letters, positions, sentence, traced
from tensorcli.render.figures.wires import End, Start, axis_wiring, change, name_ink, wiring
from tensorcli.render.ink import Line, Picture, dim, ink, wrap
from tensorcli.render.layout import stacked
from tensorcli.render.palette import tone
from tensorcli.render.words import named_size, number, shape_ink, size_ink
from tensorcli.shapes import product
from tensorcli.values import Array, np

MAX_CELLS = 96
MAX_MAPPED = 3
RESULT = ink("result", "strong")


def _flat(array: Array) -> Array:
    """Axes of size 1 take no room in a picture, so the first of many are dropped."""
    while array.ndim > 4 and 1 in array.shape:
        array = array.squeeze(array.shape.index(1))
    return array


def draw_permutation(figure: Permutation, width: int) -> Picture:
    operand, order = figure.operand, figure.order
    moved = [axis for axis, source in enumerate(order) if axis != source]
    if not moved:
        return wrap(dim("no axis moves" if len(order) > 1 else "a transpose needs two axes to change anything"), width)
    ends = [End(named_size(size, tone(source)), [source]) for size, source in zip(figure.result, order)]
    axes = axis_wiring(operand, [""] * len(order), ends, width) or change(operand, figure.result, width)
    remark = "rows become columns" if moved == [len(order) - 2, len(order) - 1] else ""
    for corner in corners(operand.shape, moved):
        if prod(corner) <= MAX_CELLS:
            before, after = positions(corner), positions(corner).transpose(order)
            titles = (
                corner_title(name_ink(operand), operand.shape, corner),
                corner_title(RESULT, figure.result, after.shape),
            )
            if drawn := traced(titles, _flat(before), _flat(after), remark, width):
                return stacked(axes, drawn)
    return axes


def _groups(figure: Reduction, corner: tuple[int, ...], width: int) -> Picture:
    """Cells that meet have one letter."""
    operand = figure.operand
    kept = positions(tuple(1 if axis in figure.axes else size for axis, size in enumerate(corner)))
    before, named = _flat(np.broadcast_to(kept, corner)), letters(kept)
    if not named or before.ndim > 4 or before.size < 2:
        return []
    left = corner_title(name_ink(operand), operand.shape, corner), cell_block(before, named.__getitem__)
    if figure.outcome:
        return sentence([left], f"the cells of each letter {figure.outcome}", width)
    after = kept if len(figure.result) == len(corner) else kept.squeeze(tuple(figure.axes))
    right = corner_title(RESULT, figure.result, after.shape), cell_block(_flat(after), named.__getitem__)
    return sentence([left, "→", right], "cells with one letter meet", width)


def draw_reduction(figure: Reduction, width: int) -> Picture:
    operand, axes = figure.operand, figure.axes
    rank, count = len(operand.shape), number(product([operand.shape[axis] for axis in axes]))
    if not axes or (rank == 1 and not figure.result):
        return []
    if not figure.result:
        return wrap(
            dim(f"{figure.verb}: all {count} elements of ") + shape_ink(operand.shape) + dim(" meet in one"), width
        )
    kept = [axis for axis in range(rank) if len(figure.result) == rank or axis not in axes]
    ends = [End(size_ink(size, tone(axis)), [axis]) for size, axis in zip(figure.result, kept)]
    notes = [ink(figure.verb.removeprefix("reduce_"), "strong").cut(12) if axis in axes else "" for axis in range(rank)]
    remark = "keepdims leaves a 1, so it broadcasts back" if len(kept) == rank else f"{count} elements meet in each"
    remark = f"in groups of {count}" if figure.outcome else remark
    wired = axis_wiring(operand, notes, ends, width, remark) or change(operand, figure.result, width)
    idle = [axis for axis in range(rank) if axis not in axes and operand.shape[axis] != 1]
    smaller = corners(operand.shape, [*axes, *idle[-1:]])
    blocks = (_groups(figure, corner, width) for corner in smaller if prod(corner) <= MAX_CELLS)
    return stacked(wired, next(filter(None, blocks), []))


def _bracketed(groups: Sequence[Sequence[str]], texts: dict[str, Line]) -> list[tuple[str, Line]]:
    """Each name with its text, which opens or closes its group. An empty group is a nameless 1."""
    found = []
    for group in groups:
        for at, name in enumerate(group):
            found.append((name, "(" * (at == 0 < len(group) - 1) + texts[name] + ")" * (at == len(group) - 1 > 0)))
        found += [("", ink(1))] * (not group)
    return found


def _pattern_cells(figure: Pattern, names: list[str], corner: tuple[int, ...], width: int) -> Picture:
    sizes = dict(zip(names, corner))
    old, new = ([name for group in side for name in group] for side in (figure.before, figure.after))
    shapes = [[prod(sizes[name] for name in group) for group in side] for side in (figure.before, figure.after)]
    kept = positions(tuple(sizes[name] if name in new else 1 for name in old))
    before = np.broadcast_to(kept, [sizes[name] for name in old]).reshape(shapes[0])
    moved = kept.transpose([old.index(name) for name in dict.fromkeys(new + old) if name in old])
    moved = moved.reshape([sizes[name] if name in old else 1 for name in new])
    after = np.broadcast_to(moved, [sizes[name] for name in new]).reshape(shapes[1])
    remark = "cells with one letter meet" if kept.size < before.size else ""
    remark = remark if before.shape == figure.operand.shape and after.shape == figure.result else "on a smaller tensor"
    titles = shape_ink(before.shape, "dim"), shape_ink(after.shape, "dim")
    return traced(titles, _flat(before), _flat(after), remark, width, row=int(kept.size < before.size))


def draw_pattern(figure: Pattern, width: int) -> Picture:
    names = list(dict.fromkeys(name for group in (*figure.before, *figure.after) for name in group))
    plain = {name: ink(shown(name), tone(at)) for at, name in enumerate(names)}
    sized = {
        name: text if str(text) == str(size_ink(figure.sizes[name])) else text + dim("=") + size_ink(figure.sizes[name])
        for name, text in plain.items()
    }
    old = _bracketed(figure.before, sized)
    places = {name: at for at, (name, _) in enumerate(old) if name}
    new = _bracketed(figure.after, sized | {name: plain[name] for name in places})
    starts = [Start([text], ink("reduce", "strong") if name and name not in dict(new) else "") for name, text in old]
    ends = [End(text, [places[name]] if name in places else []) for name, text in new]
    heads = name_ink(figure.operand) + " " + shape_ink(figure.operand.shape), RESULT + " " + shape_ink(figure.result)
    wired = wiring([heads[0], "", heads[1]], starts, ends, width)
    if not wired and (bare := wiring(["", "", ""], starts, ends, width)):
        wired = [heads[0], *bare, heads[1]]
    sizes = tuple(figure.sizes[name] for name in names)
    idle = {a[0] for a, b in zip(figure.before, figure.after) if len(a) == 1 and list(a) == list(b)}
    smaller = corners(sizes, [at for at, name in enumerate(names) if name not in idle])
    blocks = (_pattern_cells(figure, names, corner, width) for corner in smaller if prod(corner) <= MAX_CELLS)
    return stacked(wired or change(figure.operand, figure.result, width), next(filter(None, blocks), []))


def draw_mapped(figure: Mapped, width: int) -> Picture:
    """The mapped axis leaves each operand, and returns in each result."""
    parts = []
    for operand, mapped in zip(figure.operands[-MAX_MAPPED:], figure.axes[-MAX_MAPPED:]):
        kept = [axis for axis in range(len(operand.shape)) if axis != mapped]
        ends = [End(named_size(operand.shape[axis], tone(axis)), [axis]) for axis in kept]
        notes = [ink("mapped", "strong") if axis == mapped else "" for axis in range(len(operand.shape))]
        remark = "every call gets it whole" if mapped is None else "" if kept else "each call gets a scalar"
        wired = axis_wiring(operand, notes, ends, width, remark, ("", ink("one call gets", "strong")))
        parts.append(wired or change(operand, tuple(operand.shape[axis] for axis in kept), width))
    for shape, mapped in (figure.results or ())[:MAX_MAPPED]:
        sources = [
            [] if axis == mapped else [axis - (mapped is not None and axis > mapped)] for axis in range(len(shape))
        ]
        one = Operand("one call gives", tuple(size for size, source in zip(shape, sources) if source))
        ends = [
            End(named_size(size, tone(*source) if source else "strong"), source) for size, source in zip(shape, sources)
        ]
        remark = "" if mapped is None else "the calls are stacked" if one.shape else "each call gives a scalar"
        parts.append(axis_wiring(one, [""] * len(one.shape), ends, width, remark) or change(one, shape, width))
    return stacked(*parts)
