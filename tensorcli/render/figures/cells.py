"""Where each cell goes. An op is done to an array of positions, and the cells that it links get one letter."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from string import ascii_letters

from tensorcli.render.figures.blocks import block, equation, small
from tensorcli.render.ink import Line, Picture, Text, dim, ink
from tensorcli.render.layout import breadth, remarked
from tensorcli.render.palette import tone
from tensorcli.shapes import Shape, all_known
from tensorcli.values import Array, np

MAX_HEIGHT = 10
MAX_RANK = 4
FILLED = -1  # stands for a cell that comes from no other

Part = tuple[Text, Picture] | str


def drawable(*shapes: Shape) -> bool:
    return all(small(shape, MAX_RANK) is not None for shape in shapes)


def positions(shape: Shape) -> Array:
    """The row-major position of each cell."""
    sizes = [int(size) for size in shape if isinstance(size, int)]
    return np.asarray(np.arange(np.prod(sizes, dtype=int)).reshape(sizes))


def cell_block(array: Array, cell: Callable[[int], Line]) -> Picture:
    cells = {item: cell(item) for item in set(array.reshape(-1).tolist())}
    size = breadth(cells.values())
    return block(array.shape, lambda index: cells[array[index]].padded(size, ">"))


def letters(used: Array, row: int = 1) -> dict[int, Line]:
    """A letter for each position in `used`, coloured by its row of `row` cells. Nothing, if there are too many."""
    found = sorted(set(used.reshape(-1).tolist()) - {FILLED})
    lettered = {at: ink(letter, tone(at // row)) for at, letter in zip(found, ascii_letters)}
    return lettered if len(lettered) == len(found) else {}


def sentence(parts: Sequence[Part], remark: str, width: int) -> Picture:
    """Titled blocks side by side, or nothing if they would take much room."""
    drawn = equation(parts, width)
    return remarked(drawn, dim(remark), width) if 0 < len(drawn) <= MAX_HEIGHT else []


def traced(
    titles: tuple[Text, Text], before: Array, after: Array, remark: str, width: int, *between: Part, row: int = 0
) -> Picture:
    """Two arrays of positions. A cell of `before` that is not in `after` is a dot."""
    if not drawable(before.shape, after.shape) or before.size < 2:
        return []
    named = letters(after, row or (before.shape[-1] if before.ndim > 1 else 1))
    if not named:
        return []
    left, right = (
        cell_block(side, lambda at: named.get(at) or dim("□" if at == FILLED else "·")) for side in (before, after)
    )
    return sentence([(titles[0], left), *between, "→", (titles[1], right)], remark, width)


def corners(shape: Shape, active: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """`shape` and then ever smaller corners of it. The axes that are not `active` give way first."""
    if not all_known(shape) or 0 in shape:
        return
    yield tuple(map(int, shape))
    # One idle axis is kept if it takes that to make a grid.
    idle = [axis for axis in range(len(shape)) if axis not in active and shape[axis] > 1]
    kept = sorted([*active, *idle[-1:] * (len(active) < 2)])
    for first, middle, last in ((2, 3, 4), (2, 2, 3), (2, 2, 2)):
        most = dict.fromkeys(kept, first) | dict(zip(kept[::-1], (last, middle)))
        yield tuple(min(int(size), most.get(axis, 1)) for axis, size in enumerate(shape))


def corner_title(name: Line, shape: Shape, corner: Sequence[int]) -> Line:
    """As in `x[:2, :, :3]`."""
    if tuple(corner) == tuple(shape):
        return name
    return name + dim(f"[{', '.join(':' if own == size else f':{own}' for own, size in zip(corner, shape))}]")
