"""A tensor in its storage: its strides, the flat row of elements, the walk through it, and who else reads it."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_letters
from typing import NamedTuple

from tensorcli.diagnostics.figures import Memory, Operand
from tensorcli.ops.layout import is_packed, overlaps, strides_of
from tensorcli.render.arrays import texts
from tensorcli.render.figures.alignment import axis_numbers
from tensorcli.render.figures.blocks import FULL
from tensorcli.render.figures.cells import cell_block, drawable, letters, positions
from tensorcli.render.figures.wires import name_ink
from tensorcli.render.ink import Line, Picture, Text, dim, ink, join, wrap
from tensorcli.render.layout import axis_grid, beside, breadth, ends, grid, remarked, stacked
from tensorcli.render.palette import tone
from tensorcli.render.words import byte_text, counted, named_size, size_ink
from tensorcli.shapes import Shape, Size, all_known, size_text
from tensorcli.values import Array, Tensor, dtypes, np

MAX_SHARERS = 4
MAX_WALK = 1 << 20
INDEX_NAMES = "ijklmnpq"


class Placement(NamedTuple):
    """In elements. `start` is None if it is not known."""

    strides: Shape
    start: int | None


def _steps(array: Array) -> tuple[int, ...]:
    return tuple(step // array.itemsize for step in array.strides)


def _placement(x: Tensor) -> Placement:
    array, stored = x.data, x.storage.array
    if array is None or stored is None or not array.size or array.itemsize != stored.itemsize:
        return Placement(strides_of(x), 0 if x.viewed is None and x.storage.base is None else None)
    # PyTorch's strides are a model, which the array need not follow.
    strides = strides_of(x) if x.dialect.traits.sorts_strides else _steps(array)
    if any(size > 1 and own != step for size, own, step in zip(array.shape, _steps(array), strides)):
        return Placement(strides, 0 if array.size == stored.size and not overlaps(x) else None)
    low, high = np.lib.array_utils.byte_bounds(stored)
    return Placement(strides, (array.ctypes.data - low) // array.itemsize if high - low == stored.nbytes else None)


def _walk(x: Tensor) -> Array | None:
    """The position in the storage of each element."""
    strides, start = _placement(x)
    if start is None or x.data is None or x.data.size > MAX_WALK or not all_known(strides):
        return None
    along: Sequence[Array] = np.indices(x.data.shape, sparse=True)
    return np.broadcast_to(start + sum(at * int(step) for at, step in zip(along, strides)), x.data.shape)


def _stored(x: Tensor, walk: Array) -> Array:
    """The storage as one row."""
    array = x.storage.array
    assert array is not None
    if walk.size == array.size and not overlaps(x):
        row = np.empty(array.size, array.dtype)
        row[walk] = x.data
        return row
    return np.asarray(np.flip(array, tuple(axis for axis, step in enumerate(array.strides) if step < 0)).ravel("K"))


def _root(x: Tensor) -> object:
    """A view whose place is not known has a storage of its own, which points to the real one."""
    return x.storage if x.storage.base is None else _root(x.storage.base)


def _sharers(figure: Memory) -> dict[str, Tensor]:
    x = figure.tensor
    return {
        name: other
        for name, other in figure.variables.items()
        if isinstance(other, Tensor) and _root(other) is _root(x) and name != figure.name and name[:1] != "_"
    }


def _formula(name: Line, rank: int, placement: Placement) -> Line:
    def term(index: str, step: Size) -> str:
        text = size_text(step)
        return index if step == 1 else f"{f'({text})' if ' ' in text else text} × {index}"

    terms = [term(index, step) for index, step in zip(INDEX_NAMES, placement.strides) if step != 0]
    start = "start" if placement.start is None else str(placement.start)
    total = " + ".join([start] * (start != "0" or not terms) + terms).replace("+ -", "- ")
    return name + f"[{', '.join(INDEX_NAMES[:rank])}]" + dim(" is at position ") + total


def _strides(figure: Memory, name: Line, width: int) -> Picture:
    x, gap = figure.tensor, figure.gap
    placement, size = _placement(x), dtypes.itemsize(x.dtype)
    pair = [] if gap is None else [max((axis for axis in range(gap) if x.shape[axis] != 1), default=0), gap]
    roles = ["error" if axis in pair else tone(axis) for axis in range(x.rank)]
    rows: list[Sequence[Text]] = [
        axis_numbers(x.rank),
        [name, *map(named_size, x.shape, roles)],
        [dim("stride"), *map(size_ink, placement.strides, roles)],
    ]
    picture = axis_grid(rows, width, pair)
    if gap is None:
        traits = x.dialect.traits
        in_bytes = traits.has_views and not traits.sorts_strides and x.dtype != "string"
        picture = remarked(picture, dim("in elements" + f"; .strides is in bytes, {size} to each" * in_bytes), width)
        return picture + (wrap(_formula(name, x.rank, placement), width, "  ") if x.rank <= len(INDEX_NAMES) else [])
    needed = size_text(x.shape[gap] * placement.strides[gap])
    return remarked(picture, dim(f"to merge with axis {gap}, axis {pair[0]} needs a stride of {needed}"), width)


def _storage(figure: Memory, name: Line, width: int) -> Picture:
    """A column for each position. The letters are the tensor's elements, in the order in which it reads them."""
    x, walk = figure.tensor, _walk(figure.tensor)
    if walk is None:
        return []
    others = {other: _walk(tensor) for other, tensor in list(_sharers(figure).items())[:MAX_SHARERS]}
    flat, first = walk.reshape(-1), walk.reshape(-1)[: len(ascii_letters)].tolist()
    named = letters(np.arange(len(first)), walk.shape[-1] if walk.ndim > 1 else 1)
    stored = _stored(x, walk)

    def column(at: int | None) -> list[Line]:
        if at is None:
            return [dim("…")] * (3 + len(others))
        reads = join("", (named[n] for n, place in enumerate(first) if place == at)).cut(4)
        marks = [_mark(places, at, "dim") for places in others.values()]
        return [dim(at), ink(texts([stored[at]], x.dtype, 2)[0]), reads or _mark(flat, at, tone(0)), *marks]

    heads = [dim("position"), dim("storage"), name, *(ink(other).cut(16) for other in others)]
    for most in range(min(stored.size, width // 3), 0, -1):
        low, high = min(first[:3]), max(first[:3])
        # The start of the walk: one stretch if its steps are short, and otherwise only where they land.
        focus = range(low, low + most - 2) if high - low < most - 2 else list(dict.fromkeys(first))[: most // 2]
        shown = ends(stored.size, most, focus)
        picture = grid(list(zip(heads, *map(column, shown))), "<>")
        if breadth(picture) <= width:
            break
    if x.rank < 2 or not drawable(x.shape) or flat.size > len(first):
        return picture
    block = [name, *cell_block(positions(x.shape), named.__getitem__)]
    return beside([picture, block], 6) if breadth(picture) + 6 + breadth(block) <= width else picture


def _mark(walk: Array | None, at: int, role: str) -> Line:
    return dim("?") if walk is None else ink(FULL, role) if (walk == at).any() else dim("·")


def _verdict(figure: Memory) -> Line:
    x, sharers = figure.tensor, list(_sharers(figure))
    facts = ["contiguous" if is_packed(x) else "not contiguous"]
    if overlaps(x):
        facts.append("a stride of 0 reads one place again")
    if x.storage.array is not None and x.dtype != "string":
        count = x.storage.array.size
        facts.append(f"its storage holds {counted(count, 'element')}, {byte_text(count * dtypes.itemsize(x.dtype))}")
    if not x.dialect.traits.has_views:
        facts.append(f"{x.dialect.title} has no views")
    elif sharers:
        facts.append(f"shared with {', '.join(sharers[:8])}" + ", …" * (len(sharers) > 8))
    else:
        facts.append("no other variable shares it")
    return dim("; ".join(facts))


def draw_memory(figure: Memory, width: int) -> Picture:
    name = name_ink(Operand(figure.name, ()), "strong", "tensor")
    strides = _strides(figure, name, width) if figure.tensor.rank else []
    return stacked(strides, _storage(figure, name, width), wrap(_verdict(figure), width) if figure.gap is None else [])
