"""Making tables: from a CSV file, from arrays, and from other tables."""

from __future__ import annotations

import csv
import os
from collections.abc import Iterable
from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.companions.pandas.arrays import Untyped
from tensorcli.dialects.companions.pandas.tables import Columns, Frame, Series, Table, labels_in, unknown, unseen
from tensorcli.dialects.numpy.files import CHECKED_TEXT_BYTES
from tensorcli.lang.frames import seen
from tensorcli.ops import files
from tensorcli.shapes import Size, shape_text, total
from tensorcli.values import DType, Indexed, Tensor, Unknown, fail, operand, require_equal

# Options of read_csv that change neither the rows nor the columns.
_HARMLESS = {"encoding", "engine", "low_memory"}
_SAMPLED_ROWS = 2000


def _dtype_of(fields: Iterable[str]) -> DType | None:
    kinds: set[DType] = set()
    for field in fields:
        try:
            float(field or "nan")
        except ValueError:
            return None
        kinds.add("int64" if field.strip().lstrip("+-").isdigit() else "float64")
    return "float64" if "float64" in kinds else "int64" if kinds else None


def _parsed(path: str, separator: str, has_header: bool, names: list[Any] | None) -> Frame | None:
    """The rows and columns of a plain file that is there, and small enough."""
    place = files.located(path)
    is_text = path.endswith(("csv", "tsv", "txt", "data"))
    if not is_text or not os.path.isfile(place) or os.path.getsize(place) > CHECKED_TEXT_BYTES:
        return None
    with files.reading(path) as source:
        lines = source.read().decode("utf-8-sig", "replace").splitlines(keepends=True)
    try:
        records = (row for row in csv.reader(lines, delimiter=separator) if len(row) > 1 or "".join(row).strip())
        header = next(records, None) if has_header else None
        sample = [row for _, row in zip(range(_SAMPLED_ROWS), records)]
        count = len(sample) + sum(1 for _ in records)
    except csv.Error:
        return None
    labels = names or header or list(range(len(sample[0]) if sample else 0))
    if "" in labels or len(set(labels)) < len(labels) or any(len(row) != len(labels) for row in sample):
        return None
    # Rows that were not sampled may turn integers into floats.
    kinds = [_dtype_of(fields) for fields in zip(*sample)] or [None] * len(labels)
    return Frame(
        count, {name: kind if kind == "float64" or count == len(sample) else None for name, kind in zip(labels, kinds)}
    )


def _read_csv(filepath_or_buffer: object, sep: object = ",", *, header: object = "infer", **options: Any) -> object:
    """The rows and columns of the file if it is there, or else the columns that `names` or `usecols` give."""
    if "chunksize" in options or options.get("iterator") or options.get("squeeze"):
        return unknown("reading in pieces")
    sep, names = options.pop("delimiter", sep), options.pop("names", None)
    used, index = options.pop("usecols", None), options.pop("index_col", None)
    labels, path = labels_in(names), filepath_or_buffer
    path = os.fspath(path) if isinstance(path, os.PathLike) else path
    plain = options.keys() <= _HARMLESS and header in ("infer", 0, None) and (names is None or labels is not None)
    frame = None
    if plain and isinstance(path, str) and isinstance(sep, str) and len(sep) == 1:
        frame = _parsed(path, sep, header == 0 or (header == "infer" and names is None), labels)
    frame = frame or Frame(unseen(), dict.fromkeys(labels) if labels else None)
    if index is not None or isinstance(options.get("parse_dates"), list | dict):
        return Frame(frame._rows)
    if used is None:
        return frame
    chosen = labels_in(used)
    if chosen is None or not all(isinstance(name, str) for name in chosen) or frame._columns is None:
        return Frame(frame._rows, None, len(set(chosen)) if chosen else None)
    return frame[[name for name in frame._columns if name in chosen]]


def _unread(*_: object, **options: object) -> object:
    """A table of a file that is not read."""
    return unknown("reading several sheets") if "sheet_name" in options else Frame(unseen())


def _array(data: object) -> Any:
    """The shape and dtype of `data`, if they are known."""
    data = seen(data)
    if isinstance(data, Table):
        return data._values()
    if isinstance(data, Unknown):
        return data if data.shape else None
    if isinstance(data, list | tuple) and not all(isinstance(item, int | float | str) for item in data):
        rows = [_array(row) for row in data]
        shapes: set[Any] = {getattr(row, "shape", None) for row in rows}
        return Untyped((len(rows), *shapes.pop())) if len(shapes) == 1 and None not in rows else None
    if isinstance(data, list | tuple):
        return Untyped((len(data),)) if any(isinstance(item, str) for item in data) else resolve("numpy.array")(data)
    if isinstance(data, Indexed) and isinstance(getattr(sample := data._at(0), "kind", sample), type | Size):
        return Untyped((data._count,))
    return data if isinstance(data, Tensor) else None


def _dtype(array: object) -> DType | None:
    return array.dtype if isinstance(array, Tensor) and array.dtype != "string" else None


def _refuse_axes(array: Any, most: int, what: str) -> None:
    if isinstance(array, Tensor) and array.rank > most:
        given = operand(array, "the data")
        fail(
            "rank",
            f"{what} takes at most {most} axes, and {given.name} is {shape_text(array.shape)}",
            given,
            raises="ValueError",
        )


def _of_columns(data: dict[Any, object]) -> Frame:
    arrays = {name: _array(values) for name, values in data.items()}
    rows: Size | None = None
    for name, array in arrays.items():
        if array is None or not array.shape:
            continue
        if isinstance(data[name], Tensor):
            _refuse_axes(array, 1, "a column")
        if any(isinstance(values, Table | dict) for values in data.values()):
            return Frame(unseen(), dict.fromkeys(data))  # series line up by their labels
        if rows is not None and require_equal(rows, array.shape[0]) is None:
            message = f"the column {name!r} has {array.shape[0]} rows, and those before it have {rows}"
            fail("sample-count", message, clash=Clash(rows, array.shape[0]), raises="ValueError")
        rows = array.shape[0] if not isinstance(rows, int) else rows
    return Frame(unseen() if rows is None else rows, {name: _dtype(array) for name, array in arrays.items()})


def _frame(data: object = None, index: object = None, columns: object = None, dtype: object = None) -> object:
    """A table of a matrix, or of a dict of columns of one length."""
    data, labels = seen(data), labels_in(columns)
    named: Columns | None = dict.fromkeys(labels) if labels is not None and len(set(labels)) == len(labels) else None
    array = None if isinstance(data, Table) else _array(data)
    if isinstance(data, dict) and columns is None and index is None:
        frame = _of_columns(data)
    elif array is None or not array.shape or (len(array.shape) > 2 and not isinstance(data, Tensor)):
        frame = Frame(unseen(), named)
    else:
        _refuse_axes(array, 2, "a table")
        rows, width = (*array.shape, 1)[:2]
        if labels is not None and rows != 0 and require_equal(width, len(labels)) is None:
            message = f"the data has {width} columns, and there are names for {len(labels)}"
            fail("features", message, clash=Clash(len(labels), width), raises="ValueError")
        frame = Frame(rows, named, width)._like(dtype=_dtype(array))
    return frame if dtype is None else frame.astype(dtype)


def _series(data: object = None, index: object = None, dtype: object = None, name: object = None) -> object:
    """One column."""
    array = _array(data)
    if isinstance(data, Tensor):
        _refuse_axes(array, 1, "a series")
    series = Series(unseen(), None) if array is None or not array.shape else Series(array.shape[0], _dtype(array))
    series = series._blurred() if isinstance(data, Table) and index is not None else series
    return series if dtype is None else series.astype(dtype)


def _concat(objs: object, axis: object = 0, **options: object) -> object:
    """The rows add up, or along axis 1 the columns."""
    parts = seen(objs)
    if not isinstance(parts, list | tuple) or not parts or not all(isinstance(part, Table) for part in parts):
        return unknown("joining what is not known")
    if axis in (1, "columns"):
        return Frame(unseen(), None, total(part.shape[1] if isinstance(part, Frame) else 1 for part in parts))
    rows, first = total(part._rows for part in parts), parts[0]
    if all(isinstance(part, Series) for part in parts):
        return Series(rows, None)
    alike = all(isinstance(part, Frame) and part._columns and part._columns == first._columns for part in parts)
    return first._like(rows) if alike else Frame(rows)


def _get_dummies(data: object, *_: object, **__: object) -> object:
    """A column for each category, whose number the data decides."""
    array = _array(data)
    return Frame(unseen() if array is None or not array.shape else array.shape[0])


def _converted(arg: object, *_: object, **__: object) -> object:
    """The same rows, of another dtype."""
    return arg._like(dtype=None) if isinstance(arg, Series) else unknown("converting this")


def _shown(*_: object, **__: object) -> None:
    """Changes only how tables are shown."""


ROWS: list[Entry] = [
    Routine("read_csv", _read_csv),
    Routine("read_excel read_parquet read_table read_feather", _unread),
    Routine("DataFrame", _frame),
    Routine("Series", _series),
    Routine("concat", _concat),
    Routine("get_dummies", _get_dummies),
    Routine("to_numeric to_datetime", _converted),
    Routine("set_option", _shown),
]
