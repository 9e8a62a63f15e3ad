"""A sparse tensor: its grid, beside the arrays that it really keeps."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from tensorcli.ops.sparse.compressed import Compressed, layout_of
from tensorcli.render.arrays import texts
from tensorcli.render.ink import Line, Picture, Text, dim, ink, join, wrap
from tensorcli.render.layout import breadth, ends, flow, grid
from tensorcli.render.words import counted
from tensorcli.shapes import all_known, shape_text
from tensorcli.values import Array, SparseTensor, np

MAX_ROWS, MAX_COLUMNS = 12, 24
MAX_ENTRIES = 8


def entry_summary(tensor: SparseTensor) -> Line:
    count, layout = tensor.values.shape[0] if tensor.values.shape else 0, layout_of(tensor)
    return dim(counted(count, "entry", "entries") + f", {layout.upper()}" * (layout != "coo"))


def _arrays(tensor: SparseTensor) -> tuple[Array, Array]:
    assert tensor.indices.data is not None and tensor.values.data is not None
    return tensor.indices.data, tensor.values.data


def _names(tensor: Compressed) -> tuple[str, str, str]:
    """What its library calls the three arrays."""
    major, minor = ("col", "row") if tensor.axis else ("row", "col")
    if tensor.dialect.name == "torch":
        return f"c{major}_indices", f"{minor}_indices", "values"
    return "indptr", "indices", "data" if tensor.dialect.name == "numpy" else "values"


def _grid(tensor: SparseTensor) -> Picture:
    shape, (indices, values) = tensor.shape, _arrays(tensor)
    if len(shape) != 2 or not all_known(shape) or not (0 < shape[0] <= MAX_ROWS and 0 < shape[1] <= MAX_COLUMNS):
        return []
    if len(values) > shape[0] * shape[1]:
        return []
    found = dict(zip(map(tuple, indices.tolist()), texts(list(values), tensor.dtype, 4)))
    if len(found) < len(values) or not all(0 <= row < shape[0] and 0 <= at < shape[1] for row, at in found):
        return []
    rows = [[found.get((row, at)) or dim("·") for at in range(shape[1])] for row in range(shape[0])]
    return grid([["", *map(dim, range(shape[1]))], *([dim(at), *row] for at, row in enumerate(rows))], ">")


def _across(heads: Sequence[str], lists: Sequence[Array], dtype: str, role: str, width: int) -> Picture:
    """Arrays one above another, of which the last holds the values. Their middles are left out until they fit."""
    for most in range(MAX_COLUMNS, 0, -1):
        rows: list[list[Text]] = []
        for head, items in zip(heads, lists):
            shown = ends(len(items), most)
            written = iter(
                texts([items[at] for at in shown if at is not None], dtype if items is lists[-1] else "int64", 4)
            )
            rows.append([dim(head), *(dim("…") if at is None else ink(next(written), role) for at in shown)])
        if breadth(picture := grid(rows, "<>")) <= width:
            break
    return picture


def _grouped(tensor: Compressed, starts: list[int], role: str) -> Picture:
    """The entries of each row or column, under the pointer to where they start."""
    indices, values = _arrays(tensor)
    minor, written = list(map(str, indices[:, 1 - tensor.axis])), texts(list(values), tensor.dtype, 4)
    columns: list[Sequence[Text]] = [list(map(dim, ("column" if tensor.axis else "row", *_names(tensor))))]
    for at, (start, end) in enumerate(pairwise(starts)):
        sizes = [max(len(minor[n]), len(written[n])) for n in range(start, end)]
        lists = (
            join(" ", (ink(item.rjust(n), role) for item, n in zip(each[start:end], sizes)))
            for each in (minor, written)
        )
        columns += [[dim("│")] * 4, [dim(at), ink(start, "strong"), *lists]]
    return grid(list(zip(*columns, [dim("│")] * 4, ["", ink(starts[-1], "strong"), "", ""])), gap=1)


def draw_arrays(tensor: SparseTensor, width: int, role: str = "") -> Picture:
    """The indices and the values of a matrix."""
    indices, values = _arrays(tensor)
    if not isinstance(tensor, Compressed):
        heads, lists = ("row", "column", "value"), [*indices.T, values]
        return _across(heads, lists, tensor.dtype, role, width) if len(values) else [dim("no entries")]
    length = tensor.shape[tensor.axis]
    if not isinstance(length, int) or length > 1 << 24:
        return _listing(tensor, width)
    starts = np.searchsorted(indices[:, tensor.axis], np.arange(length + 1))
    grouped = _grouped(tensor, starts.tolist(), role) if max(length, len(values)) <= 2 * MAX_COLUMNS else []
    if grouped and breadth(grouped) <= width:
        return grouped
    return _across(_names(tensor), [starts, indices[:, 1 - tensor.axis], values], tensor.dtype, role, width)


def _listing(tensor: SparseTensor, width: int) -> Picture:
    indices, values = _arrays(tensor)
    entries = [
        [dim("⋮")] if at is None else [dim(shape_text(indices[at].tolist())), ink(texts([values[at]], tensor.dtype)[0])]
        for at in ends(len(values), MAX_ENTRIES)
    ]
    return [row.cut(width) for row in grid(entries, "<>")]


def draw_entries(tensor: SparseTensor, width: int) -> Picture:
    """For a tensor whose entries are known."""
    drawn = _grid(tensor)
    drawn = drawn if breadth(drawn) <= width else []
    if not isinstance(tensor, Compressed):
        return flow([drawn, draw_arrays(tensor, width)], width, 6) if drawn else _listing(tensor, width)
    line, name = "column" if tensor.axis else "row", _names(tensor)[0]
    rule = wrap(dim(f"{line} i has the entries from {name}[i] up to {name}[i + 1]"), width, "  ")
    return flow([drawn, draw_arrays(tensor, width)], width, 6) + rule
