"""Making tables of arrays, and of other tables."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Routine
from tensorcli.dialects.companions.models import ignored, unseen
from tensorcli.dialects.companions.pandas import cells
from tensorcli.dialects.companions.pandas.arrays import OPAQUE, TEXT
from tensorcli.dialects.companions.pandas.cells import Cells
from tensorcli.dialects.companions.pandas.frames import Frame, Series
from tensorcli.dialects.companions.pandas.tables import COUNTING, Table, labels_in, require_length, unknown
from tensorcli.dialects.companions.scipy.sparse import Matrix
from tensorcli.lang.frames import seen
from tensorcli.lang.joining import scalar_kind
from tensorcli.lang.protocols import indexed, length
from tensorcli.shapes import Shape, Size, shape_text, total
from tensorcli.values import Indexed, Tensor, Unknown, fail, operand, unsupported
from tensorcli.values.arguments import harmless


def _measured(data: object, most: int, what: str) -> tuple[Shape, Cells]:
    """The shape of `data`, which may have `most` axes, and what its cells hold."""
    data = seen(data)
    if isinstance(data, Tensor) and data.rank > most:
        given = operand(data, "the data")
        message = f"{what} takes at most {most} axes, and {given.name} is {shape_text(data.shape)}"
        fail("rank", message, given, raises="ValueError")
    if isinstance(data, Tensor | Unknown) and data.shape and len(data.shape) <= most:
        return data.shape, cells.cells_of(data)
    if isinstance(data, Unknown):
        raise data.blocks()
    count: Size
    if isinstance(data, list | tuple) and data:
        count, items = len(data), data
    elif isinstance(data, Indexed):
        count, items = data._count, [data._at(unseen())]
    else:
        unsupported(f"{what} of this kind of data is not supported")
    if most == 1 or all(map(scalar_kind, items)):
        return (count,), cells.common(OPAQUE if getattr(item, "shape", ()) else cells.cells_of(item) for item in items)
    rows = [_measured(item, 1, "a row") for item in items if not getattr(item, "rank", 1) > 1]
    if len(rows) < len(items) or len({shape for shape, _ in rows}) > 1:
        unsupported("a table of rows that differ in shape is not supported")
    kind = cells.common(kind for _, kind in rows)
    mixed = not isinstance(items[0], Tensor)  # each column of a list of lists has a dtype of its own
    return (count, *rows[0][0]), None if mixed and kind in ("float64", TEXT) else kind


def _labelled(table: Table, index: object, dtype: object) -> Any:
    if index is not None:
        labels = index.shape if isinstance(index, Unknown | Table) else _measured(index, 1, "an index")[0]
        if labels:
            require_length(labels[0], table._rows, "the index")
        table = table._taken(table._rows)
    return table if dtype is None else table.astype(dtype)


def _of_columns(data: dict[Any, object]) -> Frame:
    if labels_in(list(data)) is None:
        unsupported("the names of these columns are not known")
    series = [column for column in data.values() if isinstance(column, Series)]
    arrays = [seen(column) for column in data.values() if not isinstance(column, Series) and not scalar_kind(column)]
    known = [column for column in arrays if not isinstance(column, Unknown) or column.shape]
    rows = [_measured(column, 1, "a column")[0][0] for column in known if getattr(column, "shape", None) != ()]
    if data and not series and not arrays:
        unsupported("a table of single values is not supported")
    if series:
        frame = _side_by_side(series)
    else:
        frame = Frame(rows[0] if rows else unseen() if data else 0, {}, index=COUNTING if rows else None)
    for count in rows:
        require_length(count, frame._rows, "a column")
    kinds = {name: frame._assigned(seen(column), None) for name, column in data.items()}
    return frame._with(_columns=kinds)


def _side_by_side(parts: list[Any]) -> Frame:
    """The rows of tables that meet by their labels."""
    first = parts[0]
    same = all(part._index is first._index and part._rows == first._rows for part in parts)
    return Frame(first._rows, {}, index=first._index) if same else Frame(unseen(), {})


def _frame(data: object = None, index: object = None, columns: object = None, dtype: object = None) -> object:
    """A table of a matrix, or of a dict of columns of one length."""
    data, labels = seen(data), labels_in(columns)
    if isinstance(data, Table | dict) or data is None:
        if index is not None or (columns is not None and (data is not None or labels is None)):
            return unknown("picking rows or columns as a table is made")
        if isinstance(data, Series):
            return _labelled(Frame(data._rows, None, 1, data._rest, data._index), None, dtype)
        frame = data._with() if isinstance(data, Frame) else _of_columns(data if isinstance(data, dict) else {})
        return _labelled(frame._of([(name, OPAQUE) for name in labels]) if labels else frame, None, dtype)
    if isinstance(data, Unknown) and not data.shape:
        return Frame(unseen(), dict.fromkeys(labels, OPAQUE) if labels else None, rest=OPAQUE)
    if isinstance(data, Matrix) and columns is not None and data.shape[1] != 1 and length(columns) == data.shape[1]:
        message = "a sparse matrix becomes a table of one column, and there is a name for each of the matrix's columns"
        hints = ["make it dense with .toarray(), or give the encoder sparse_output=False"]
        fail("features", message, hints=hints, raises="ValueError")
    shape, kind = _measured(data, 2, "a table")
    frame = Frame(shape[0], None, (*shape, 1)[1], kind, COUNTING)
    if columns is None and isinstance(width := frame.shape[1], int) and width <= 1024:
        frame.columns = list(range(width))
    elif isinstance(columns, list):
        frame.columns = columns
    elif columns is not None and (names := indexed(columns)) is not None:
        require_length(names._count, frame.shape[1], "the list of names", "columns")
    return _labelled(seen(frame), index, dtype)


def _series(data: object = None, index: object = None, dtype: object = None, name: object = None) -> object:
    """One column."""
    if isinstance(data, Series) and index is None:
        return _labelled(data._with(), None, dtype)
    (rows,), kind = _measured(data, 1, "a series")
    return _labelled(Series(rows, kind, COUNTING), index, dtype)


def _concat(objs: object, axis: object, ignore_index: bool) -> object:
    """The rows add up, or along axis 1 the columns."""
    parts = seen(objs)
    if not isinstance(parts, list | tuple) or not parts or not all(isinstance(seen(part), Table) for part in parts):
        return unknown("joining what is not known")
    kinds = [kind for part in parts for kind in part._kinds()]
    frames = [part for part in parts if isinstance(part, Frame)]
    if axis in (1, "columns"):
        rows, named = _side_by_side(list(parts)), [frame for frame in frames if frame._open_width is None]
        joined = rows._of([column for frame in frames for column in frame._columns.items()])
        if isinstance(joined, Frame) and (ignore_index or len(named) < len(parts)):
            width: Size = total((*part.shape, 1)[1] for part in parts)
            joined = Frame(rows._rows, None, width, cells.one_of(kinds), rows._index)
        return (
            joined if isinstance(joined, Unknown) or rows._index is parts[0]._index else joined._cast(cells.with_gaps)
        )
    count, index = total(part._rows for part in parts), COUNTING if ignore_index else object()
    if not frames:
        return Series(count, cells.common(kinds), index)
    if len(frames) < len(parts) or not all(frames[0]._has_columns_of(frame) for frame in frames):
        return Frame(count, rest=cells.with_gaps(cells.one_of(kinds)), index=index)
    columns = {name: cells.common(frame._columns[name] for frame in frames) for name in frames[0]._columns}
    rest = cells.common(frame._rest for frame in frames)
    return frames[0]._with(_rows=count, _index=index, _columns=columns, _rest=rest)


def _get_dummies(data: object, columns: object, dtype: object) -> object:
    """A column for each category, whose number the data decides. Its dtype is bool, or before pandas 2 uint8."""
    kind = cells.named(dtype) if dtype is not None else "bool"
    if isinstance(data, Frame):
        data._require_columns(columns)
        return Frame(data._rows, index=data._index)
    if isinstance(data, Series):
        return Frame(data._rows, rest=kind, index=data._index)
    return Frame(_measured(data, 1, "get_dummies")[0][0], rest=kind, index=COUNTING)


def _converted(arg: object, errors: object, *, to: Cells) -> object:
    """The same rows, of another dtype."""
    if not isinstance(arg, Series) or (to is None and arg._rest == TEXT and errors == "raise"):
        raise unknown("converting this").blocks()
    if arg._rest == TEXT and errors == "raise":
        Unknown("whether each of these texts is a date is not known").report()
    return arg._cast(lambda own: own if to is None and own not in (TEXT, OPAQUE) else to)


@harmless("...")
def _shown() -> None:
    """Changes only how tables are shown."""


ROWS: list[Entry] = [
    Routine("DataFrame", _frame),
    Routine("Series", _series),
    Routine("concat", _concat, f"objs, *, axis=0, join='outer', ignore_index=False, {ignored('copy')}, sort=False"),
    Routine(
        "get_dummies",
        _get_dummies,
        f"data, {ignored('prefix prefix_sep dummy_na')}, columns=None, *, drop_first: _ = False, dtype=None",
    ),
    Routine("to_numeric", _converted, "arg, errors='raise'", to=None),
    Routine(
        "to_datetime",
        _converted,
        f"arg, errors='raise', {ignored('dayfirst yearfirst utc format exact unit')}",
        to=TEXT,
    ),
    Routine("set_option", _shown),
]
