"""rearrange, reduce and repeat: split the axes by name, put them in order, and merge them again."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Pattern, Table
from tensorcli.ops.axes import counted
from tensorcli.ops.expand import broadcast_to
from tensorcli.ops.patterns.parsing import DOTS, Group, Side, bad_pattern, both_sides, group_text, shown
from tensorcli.ops.reshape import reshape
from tensorcli.ops.suspicions.patches import examine_patches
from tensorcli.ops.suspicions.reshapes import examine_pattern
from tensorcli.ops.transpose import permuted
from tensorcli.shapes import Size, made, product, size_text
from tensorcli.values import Tensor, fail, operand, require_equal, requires, show

Sizes = dict[str, Size]
Reducer = Callable[[Tensor, tuple[int, ...]], Tensor]


def _arithmetic(group: Group, sizes: Mapping[str, Size]) -> str:
    return " × ".join(size_text(sizes[name]) if name in sizes else shown(name) for name in group) or "1"


def _refuse(
    x: Tensor, groups: Sequence[Group], sizes: Sizes, message: str, axis: int | None, clash: Clash | None = None
) -> NoReturn:
    """Fails with the pattern drawn above the shape."""
    named, width = operand(x), max(len(groups), x.rank)
    rows = [
        ["pattern", *map(group_text, groups)],
        ["given", *(_arithmetic(group, sizes) if sizes.keys() & group else "" for group in groups)],
        [named.name, *map(size_text, x.shape)],
    ]
    rows = [row + [""] * (width + 1 - len(row)) for row in rows if any(row[1:]) or row[0] != "given"]
    marked = [] if axis is None else [(len(rows) - 1, axis + 1)]
    figure = Table(["axis", *map(str, range(width))], rows, "", marked)
    fail("pattern", message.replace("{x}", named.name), named, figure=figure, clash=clash, raises="EinopsError")


def matched(x: Tensor, side: Side) -> tuple[list[Group], int]:
    """A group for each axis of `x`, and how many of them the dots stand for."""
    has_dots = DOTS in side.names
    extra = x.rank - len(side.groups) + has_dots
    if extra < 0 or (extra and not has_dots):
        wanted = "at least " * has_dots + counted(len(side.groups) - has_dots, "axis", "axes")
        _refuse(x, side.groups, {}, f"{side.text!r} names {wanted}, and {{x}} has {x.rank}", None)
    return side.expanded(extra), extra


def solved(x: Tensor, groups: Sequence[Group], given: Sizes) -> Sizes:
    """The size of each name in `groups`, beside those that are given."""
    sizes = dict(given)
    for axis, (group, size) in enumerate(zip(groups, x.shape)):
        unknown = [name for name in group if name not in given]
        known = product(given[name] for name in group if name in given)
        has = f"{{x}} has {size_text(size)} on axis {axis}"
        if len(unknown) > 1:
            message = f"{group_text(group)} cannot be split: give the size of all but one of {', '.join(unknown)}"
            _refuse(x, groups, given, message, axis)
        if not unknown:
            if require_equal(size, known) is None:
                message = f"{has}, where {group_text(group)} is {size_text(known)}"
                _refuse(x, groups, given, message, axis, Clash(size, known))
            sizes.update({group[0]: size} if len(group) == 1 and isinstance(size, int) else {})
        elif len(group) == 1:
            sizes[unknown[0]] = size
        elif known != 0 and requires(known, "divides", size):
            sizes[unknown[0]] = made(size // known, "inferred", size, known)
        else:
            message = f"{has}, which {group_text(group)} cannot split evenly by {size_text(known)}"
            _refuse(x, groups, given, message, axis, Clash(known, size, "divides"))
    return sizes


def _check_names(left: Side, right: Side, given: Sizes, kind: str) -> None:
    if left.dots_merge:
        bad_pattern("... cannot be inside brackets on the left")
    lost = [name for name in left.names if name not in right.names]
    new = [name for name in right.names if name not in left.names]
    if lost and kind != "reduce":
        bad_pattern(f"{shown(lost[0])} is on the left and not on the right", hints=("reduce removes an axis",))
    if new and (kind != "repeat" or DOTS in new):
        bad_pattern(f"{shown(new[0])} is on the right and not on the left", hints=("repeat adds an axis",))
    for name in new:
        if name not in given and name not in right.numbers:
            bad_pattern(f"the new axis {name} needs a size, as in {name}=2")
    for name in given:
        if name not in (*left.names, *right.names):
            bad_pattern(f"a size is given for {name}, which is not in the pattern")


def transform(x: Tensor, pattern: str, given: Sizes, kind: str, reducer: Reducer | None = None) -> Tensor:
    """`kind` is rearrange, reduce or repeat."""
    left, right = map(Side, both_sides(pattern))
    _check_names(left, right, given, kind)
    groups, extra = matched(x, left)
    sizes = solved(x, groups, given | left.numbers | right.numbers)
    wanted = right.expanded(extra)
    before, after = ([name for group in side for name in group] for side in (groups, wanted))
    order = [name for name in after if name in before]
    gone = [name for name in before if name not in after]
    result = permuted(reshape(x, tuple(sizes[name] for name in before)), [before.index(name) for name in order + gone])
    if gone and reducer is not None:
        result = reducer(result, tuple(range(len(order), len(before))))
    if order != after:
        result = reshape(result, tuple(sizes[name] if name in before else 1 for name in after))
        result = broadcast_to(result, tuple(sizes[name] for name in after))
    shape = tuple(product(sizes[name] for name in group) if group else made(1, "newaxis") for group in wanted)
    result = reshape(result, shape)
    examine_patches(x, groups, wanted, sizes, shape)
    examine_pattern(x, [sizes[name] for name in before], [[sizes[name] for name in group] for group in wanted], shape)
    show(lambda: Pattern(operand(x), shape, groups, wanted, sizes))
    return result
