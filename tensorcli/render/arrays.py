"""The elements of a tensor: all of them, or its corners and an overview."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite, prod
from typing import Any

from tensorcli.render.ink import Line, Picture, dim, ink, join, wrap
from tensorcli.render.layout import breadth, ends, flow
from tensorcli.render.words import number
from tensorcli.values import Array, DType, dtypes, np

WHOLE_ROWS, CORNER_ROWS = 12, 6
WHOLE_SLICES, CORNER_SLICES = 8, 4
WHOLE_LINES = 24
WHOLE_VECTOR, CORNER_COLUMNS = 64, 8
LONG_DIGITS, SHORT_DIGITS = 8, 4

Positions = list[int | None]


def _floats(values: Sequence[Any], digits: int) -> list[str]:
    sizes = [abs(float(value)) for value in values if isfinite(value) and value]
    if sizes and (max(sizes) >= 1e9 or (min(sizes) < 1e-4 and (digits == LONG_DIGITS or max(sizes) < 1e-2))):
        return [np.format_float_scientific(value, digits, trim="0") for value in values]
    return [np.format_float_positional(value, digits, trim="0") for value in values]


def texts(values: Sequence[Any], dtype: DType, digits: int = LONG_DIGITS) -> list[str]:
    """Each element in the notation that suits them all."""
    kind = dtypes.kind(dtype)
    if kind == "f":
        return _floats(values, digits)
    if kind == "c":
        return [f"{complex(value):.{digits}g}" for value in values]
    if kind == "S":
        return [str(ink(repr(value if isinstance(value, bytes) else str(value))[:99]).cut(24)) for value in values]
    return [str(value) for value in values]


def _element(text: str) -> Line:
    return ink(text, "error" if text.strip() in ("nan", "inf", "-inf") else "")


def _on_points(column: list[str]) -> list[str]:
    """Numbers padded on the right so that their decimal points line up."""
    tails = [len(text.partition(".")[2]) if "." in text else 0 for text in column]
    return [text + " " * (max(tails) - tail) for text, tail in zip(column, tails)]


def _matrix(body: Sequence[Sequence[str]], widths: Sequence[int]) -> Picture:
    picture = []
    for position, row in enumerate(body):
        left, right = "[]" if len(body) == 1 else "⎡⎤" if not position else "⎣⎦" if position == len(body) - 1 else "⎢⎥"
        cells = (
            (dim(text) if text in "…⋮⋱" else _element(text)).padded(width, ">") for text, width in zip(row, widths)
        )
        picture.append(dim(left + " ") + join("  ", cells) + dim(" " + right))
    return picture


def _matrices(planes: list[Array], dtype: DType, rows: Positions, columns: Positions, digits: int) -> list[Picture]:
    """Planes drawn with the same notation and the same column widths."""
    places = [(plane, row) for plane in planes for row in rows if row is not None]
    found = iter(texts([plane[row, at] for at in columns if at is not None for plane, row in places], dtype, digits))
    by_column = [["…"] * len(places) if at is None else [next(found) for _ in places] for at in columns]
    if dtypes.is_float(dtype):
        by_column = [_on_points(column) for column in by_column]
    widths = [breadth(map(ink, column)) for column in by_column]
    lines = zip(*by_column)
    gap = ["⋱" if at is None else "⋮" for at in columns]
    return [_matrix([gap if row is None else next(lines) for row in rows], widths) for _ in planes]


def _slice_title(index: Sequence[int]) -> Line:
    return dim(f"[{', '.join(map(str, index))}, :, :]")


def _unravel(position: int, shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(position // prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape))


def _planes(array: Array, dtype: DType, width: int) -> tuple[Picture, bool]:
    *outer, height, length = array.shape
    count = prod(outer)
    across = max(width // (8 * length + 6), 1)  # about how many planes stand side by side
    whole = count <= WHOLE_SLICES and height <= WHOLE_ROWS and -(-count // across) * (height + 2) <= WHOLE_LINES
    rows = ends(height, WHOLE_ROWS if whole else CORNER_ROWS if count == 1 else 4)
    slices = ends(count, WHOLE_SLICES if whole else CORNER_SLICES if height <= 4 >= length else 1)
    indexes = [_unravel(at, outer) for at in slices if at is not None]
    attempts = [(length, LONG_DIGITS)] * (array.size <= 12) + [(length, SHORT_DIGITS)] * (length <= width // 3)
    attempts += [(most, SHORT_DIGITS) for most in range(min(length, CORNER_COLUMNS), 0, -1)]
    for most, digits in attempts:
        columns = ends(length, most)
        drawn = _matrices([array[index] for index in indexes], dtype, rows, columns, digits)
        if breadth(drawn[0]) <= width:
            break
    if outer:
        drawn = [[_slice_title(index).cut(width), *picture] for index, picture in zip(indexes, drawn)]
    if None in slices:
        drawn.insert(slices.index(None), [dim(f"… {number(count - len(indexes))} more")])
    return flow(drawn, width), None in rows + columns + slices


def _vector(array: Array, dtype: DType, width: int) -> tuple[Picture, bool]:
    shown = ends(len(array), WHOLE_VECTOR if len(array) <= WHOLE_VECTOR else CORNER_COLUMNS)
    digits = LONG_DIGITS if len(array) <= 12 else SHORT_DIGITS
    found = iter(texts([array[at] for at in shown if at is not None], dtype, digits))
    items = (dim("…") if at is None else _element(next(found)) for at in shown)
    return wrap(dim("[") + join(dim(", "), items) + dim("]"), width, " "), None in shown


def draw_array(array: Array, dtype: DType, width: int) -> Picture:
    """An array of one axis or more."""
    if not array.size:
        return [dim("no elements")]
    picture, cut = (_vector if array.ndim == 1 else _planes)(array, dtype, width)
    if not cut:
        return picture
    from tensorcli.render.overview import draw_overview

    return picture + draw_overview(array, dtype, width)
