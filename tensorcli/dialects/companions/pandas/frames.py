"""Series and data frames, and picking their rows and columns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from tensorcli.binding import real
from tensorcli.dialects.companions.models import array, method, unseen
from tensorcli.dialects.companions.pandas import cells
from tensorcli.dialects.companions.pandas.arrays import (
    OPAQUE,
    TEXT,
    array_of,
)
from tensorcli.dialects.companions.pandas.cells import Cells
from tensorcli.dialects.companions.pandas.tables import (
    COUNTING,
    Label,
    Names,
    Table,
    changing,
    doubt_fit,
    labels_in,
    require_length,
    unknown,
)
from tensorcli.lang.calling import is_callable, may_run
from tensorcli.lang.frames import seen
from tensorcli.lang.joining import scalar_kind
from tensorcli.lang.protocols import call, get_item
from tensorcli.shapes import Shape, Size, larger, less
from tensorcli.values import (
    Indexed,
    Object,
    OpenList,
    Tensor,
    Unknown,
    current,
    disk,
    fail,
    unsupported,
)
from tensorcli.values.calls import nearest
from tensorcli.values.journal import Journal
from tensorcli.values.open_tensor import MAY_BE_WORDS

Columns = dict[Label, Cells]


class _Labelled(Table):
    """What both kinds of table do that may give the other kind."""

    iloc = property(lambda self: Positions(self))
    loc = property(lambda self: Labels(self))

    @changing("*, axis=0, subset=None", "how thresh")
    def dropna(self, axis: object, subset: object) -> Any:
        if axis in (0, "index"):
            return self._cast(cells.without_gaps).drop_duplicates(subset)
        return Frame(self._rows, rest=self._cells())

    @changing("level=None, *, drop=False")
    def reset_index(self, drop: bool) -> Table:
        counted = self._with(_index=COUNTING)
        return counted if drop else Frame(self._rows, rest=cells.one_of([self._cells(), None]), index=COUNTING)


class Series(_Labelled):
    """One column."""

    def __init__(self, rows: Size, rest: Cells, index: object = None) -> None:
        self._rows, self._rest, self._index = rows, rest, index or object()

    shape = property(lambda self: (self._rows,))

    def _indexed(self) -> Indexed:
        return OpenList(self._rows, cells.scalar(self._rest))

    def _program_getattr(self, name: str) -> object:
        if name in ("str", "dt") and self._rest not in (None, TEXT, OPAQUE):
            fail("attribute", f"a column of {self._rest} has no .{name}", raises="AttributeError")
        return super()._program_getattr(name)

    @method()
    def tolist(self) -> Indexed:
        return self._indexed()

    to_list = tolist

    def __contains__(self, label: object) -> Unknown:
        return Unknown("the labels of the rows are not followed", bool)

    def __getitem__(self, key: object) -> object:
        if (chosen := self._chosen(key)) is not None:
            return chosen
        if isinstance(key, Size) and self._index is COUNTING:
            if less(key, 0) or less(key, self._rows) is False:
                fail("key", f"the series has no label {key}", hints=[".iloc takes positions"], raises="KeyError")
            return array_of((), self._rest)
        if isinstance(key, tuple):
            unsupported("a series has one axis, unless its index has several levels", "index its .values instead")
        if isinstance(key, int):
            unsupported(f"whether the series has the label {key} is not known", ".iloc takes positions")
        return unknown("this index")

    def __setitem__(self, key: object, value: object) -> None:
        self.loc[key] = value

    def _applied(self, function: object) -> Cells:
        """What `function` makes of a cell. It is tried once, and what it changes is undone."""
        if isinstance(function, dict):
            return cells.with_gaps(cells.one_of(map(cells.cells_of, function.values())))
        if not is_callable(function):
            return OPAQUE
        context = current()
        muted, trial = context.muted, Journal(context.journal)
        context.muted, context.journal = True, trial
        try:
            result = call(function, cells.scalar(self._rest))
        finally:
            trial.undo()
            context.muted, context.journal = muted, trial.outer
        may_run(function, Unknown("it is changed for each row of a table"))
        kind = scalar_kind(result)
        return OPAQUE if kind is None else None if kind in (int, float) else cells.cells_of(result)

    @method("arg")
    def map(self, arg: object) -> Series:
        return self._with(_rest=self._applied(seen(arg)))

    @method("func")
    def apply(self, func: object) -> object:
        """A function that gives a series makes a frame."""
        made = self._applied(func) if is_callable(func) else OPAQUE
        return unknown("apply of this function") if made == OPAQUE else self._with(_rest=made)

    @method()
    def unique(self) -> object:
        return array_of((unseen(),), self._rest)

    @method(unread="dropna")
    def nunique(self) -> Size:
        return unseen()

    @method("axis=0", "skipna ddof")
    def mean(self) -> object:
        if self._rest == TEXT:
            Unknown(MAY_BE_WORDS).report()
        return array_of((), cells.combined("truediv", self._rest, 1))

    std = var = median = mean

    @method("axis=0", "skipna")
    def max(self) -> object:
        return array_of((), self._rest)

    min = max

    def __delitem__(self, label: object) -> None:
        self._become(self._taken(unseen()))


class Frame(_Labelled):
    """Rows of columns. `columns` are all of them, in order, if there is no `width`; else those that are known."""

    _file: str | None = None  # the unread file whose columns it has

    def __init__(
        self,
        rows: Size,
        columns: Columns | None = None,
        width: Size | None = None,
        rest: Cells = None,
        index: object = None,
    ) -> None:
        self._rows, self._columns, self._rest, self._index = rows, columns or {}, rest, index or object()
        self._open_width = unseen() if columns is None and width is None else width
        self._header = object()  # stands for the names that are not known

    @property
    def shape(self) -> Shape:
        return self._rows, len(self._columns) if self._open_width is None else self._open_width

    def _cast(self, change: Callable[[Cells], Cells]) -> Self:
        return self._with(_rest=change(self._rest), _columns={name: change(own) for name, own in self._columns.items()})

    def _kinds(self) -> list[Cells]:
        return [*self._columns.values(), *[self._rest] * (self._open_width is not None)]

    def _cells(self) -> Cells:
        return cells.common(self._kinds())

    def _unnamed(self, width: Size | None = None) -> Frame:
        """`width` of the columns, or any number of them, under names that are not known."""
        return Frame(self._rows, None, width, cells.one_of(self._kinds()), self._index)

    def _combined(self, how: str, other: Self) -> object:
        columns = {name: cells.combined(how, own, other._columns[name]) for name, own in self._columns.items()}
        return self._with(_columns=columns, _rest=cells.combined(how, self._rest, other._rest))

    def _require_columns(self, names: object) -> None:
        for name in labels_in(names) or ():
            if self._index is COUNTING:
                self._column(name)
            elif name not in self._columns and self._open_width is None:
                unsupported(f"the table has no column {name!r}, and whether its index has that name is not known")

    def _has_columns_of(self, other: Self) -> bool:
        named = self._open_width is None and other._open_width is None
        return list(self._columns) == list(other._columns) and (named or self._header is other._header)

    @property
    def columns(self) -> object:
        if self._open_width is None:
            return Names(list(self._columns))
        return Unknown("the names of the columns are not followed", shape=self.shape[1:])

    @columns.setter
    def columns(self, names: object) -> None:
        labels, width = labels_in(names), self.shape[1]
        if labels is None:
            return self._become(self._unnamed(width))
        require_length(len(labels), width, "the list of names", "columns")
        kinds = self._kinds() if self._open_width is None else [cells.one_of(self._kinds())] * len(labels)
        return self._become(self._of(list(zip(labels, kinds))))

    def _of(self, columns: list[tuple[Label, Cells]]) -> Any:
        """These rows with other columns. A name that occurs twice picks a frame, which is not followed."""
        if len(dict(columns)) < len(columns):
            return Unknown("two columns of this table have one name", shape=(self._rows, len(columns)))
        return Frame(self._rows, dict(columns), index=self._index)

    def _indexed(self) -> Indexed:
        return OpenList(self.shape[1], Unknown("the names of the columns are not followed"))

    def keys(self) -> list[Label]:
        return list(self._columns) if self._open_width is None else unsupported("the columns are not known")

    def __contains__(self, name: object) -> object:
        known = self._open_width is None and isinstance(name, Label)
        return name in self._columns if known else Unknown("the columns are not known", bool)

    def _program_getattr(self, name: str) -> object:
        if name in self._columns:
            return self[name]
        if self._open_width is None and name[0].isupper() and name != "T":
            fail("attribute", f"the table has no column {name!r}", hints=self._hints(name), raises="AttributeError")
        lacking = self._open_width is None and name not in (real.attributes("numpy", "pd.DataFrame") or ())
        if lacking or name in ("iterrows", "itertuples"):
            unknown(name).report()  # what is read from each row is not checked
        return super()._program_getattr(name)

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_") or name in ("columns", "index"):
            super().__setattr__(name, value)
        elif name in self._columns or self._open_width is not None:
            self[name] = value

    def _hints(self, missing: Label) -> list[str]:
        names = list(map(str, self._columns))
        return [*nearest(str(missing), names)] or [f"it has {', '.join(repr(own[:40]) for own in names[:8])}"]

    def _column(self, name: Label) -> Cells:
        if name not in self._columns and self._open_width is None:
            fail("key", f"the table has no column {name!r}", hints=self._hints(name), raises="KeyError")
        if name not in self._columns and self._file is not None:
            disk.assume(self._file, f"has a column {name!r}")
        return self._columns.get(name, self._rest)

    def __getitem__(self, key: object) -> Any:
        key = key.labels if isinstance(key, Names) else key
        if (names := labels_in(key)) is not None:
            columns = [(name, self._column(name)) for name in names]
            return self._of(columns) if isinstance(key, list) else Series(self._rows, columns[0][1], self._index)
        if type(key) is tuple and any(isinstance(part, slice) for part in key):
            hints = ["write .iloc[...] for positions, or take .values first"]
            fail("index-type", "a table is indexed by the names of its columns", hints=hints, raises="TypeError")
        if type(key) is tuple:
            unsupported("a tuple is one name of several levels", "several columns need a list: df[['a', 'b']]")
        chosen = self._chosen(key)
        if chosen is None and isinstance(key, Series):
            unknown("a column as an index, if it is no mask,").report()
        return unknown("this index") if chosen is None else chosen

    def _assigned(self, value: object, count: int | None) -> Cells:
        """What the columns hold that are set to `value`: `count` of them, or with None one by its name."""
        if isinstance(value, Table):
            own = cells.one_of(value._kinds())
            if isinstance(value, Frame):
                require_length(value.shape[1], count or 1, "the value", "columns")
            return own if value._index is self._index and value._rows == self._rows else cells.with_gaps(own)
        if isinstance(value, Indexed) and count is None:
            require_length(value._count, self._rows, "the list")
        if isinstance(value, list | tuple) and count is None:
            require_length(len(value), self._rows, "the list")
            return cells.common(map(cells.cells_of, value))
        if isinstance(value, Tensor | Unknown) and value.shape and len(value.shape) == 1 + (count is not None):
            require_length(value.shape[0], self._rows, "the array")
        if isinstance(value, Tensor | Unknown) and value.shape and len(value.shape) == 2:
            require_length(value.shape[0], self._rows, "the array")
            require_length(value.shape[1], count or 1, "the array", "columns")
        return cells.cells_of(value)

    def __setitem__(self, key: object, value: object) -> None:
        names = labels_in(key)
        if names is None:
            mask = self._chosen(key) is not None or isinstance(key, Frame)
            changed = self._cast(lambda own: cells.filled(own, value))
            self._become(changed if mask else changed._unnamed())
            return
        table = self._taken(unseen()) if self._rows == 0 else self  # an empty frame takes its first column's length
        new = dict.fromkeys(names, table._assigned(seen(value), len(names) if isinstance(key, list) else None))
        width = self._open_width if self._open_width is None or new.keys() <= self._columns.keys() else unseen()
        self._become(table._with(_columns=self._columns | new, _open_width=width))

    def __delitem__(self, name: object) -> None:
        self.drop(columns=name, inplace=True)

    @method("item")
    def pop(self, item: object) -> object:
        column = self[item]
        del self[item]
        return column

    @changing("labels=None, *, axis=0, index=None, columns=None, errors='raise'")
    def drop(self, labels: object, axis: object, index: object, columns: object, errors: str) -> Table:
        index, columns = (
            (index, columns) if labels is None else (None, labels) if axis in (1, "columns") else (labels, None)
        )
        if isinstance(index, str) and index in self._columns and self._index is COUNTING and errors == "raise":
            fail("key", f"the table has no row {index!r}", hints=["a column needs axis=1"], raises="KeyError")
        if errors == "raise" and any(
            self._index is not COUNTING or not isinstance(row, int) or not less(row, self._rows)
            for row in labels_in(index) or ()
        ):
            unknown("dropping rows by these labels").report()
        table = self if index is None else self._taken(unseen())
        names = [] if columns is None else labels_in(columns)
        if isinstance(columns, tuple):
            unsupported("a tuple is one name of several levels, which is not supported")
        if names is None:
            return table._unnamed()
        for name in names if errors == "raise" else ():
            self._column(name)
        width = self._open_width
        if width is not None and names:
            width = larger(width - len(set(names)), 0) if errors == "raise" else unseen()
        kept = {name: own for name, own in self._columns.items() if name not in names}
        return table._with(_columns=kept, _open_width=width, _header=object())

    @changing("keys")
    def set_index(self, keys: object) -> Any:
        return self._taken(self._rows).drop(columns=keys)

    @changing("mapper=None, *, columns=None, axis=None")
    def rename(self, mapper: object, columns: object, axis: object) -> Any:
        if columns is None and axis not in (1, "columns"):
            return self._taken(self._rows)
        names = seen(mapper if columns is None else columns)
        if self._open_width is None and isinstance(names, dict) and labels_in(list(names.values())):
            return self._of([(names.get(name, name), own) for name, own in self._columns.items()])
        return self._unnamed(self.shape[1])


class Positions(Object):
    """`iloc`: NumPy's indexing, but each axis by itself."""

    def __init__(self, table: Table) -> None:
        self._table = table

    @method("key")
    def __getitem__(self, key: object) -> object:
        table, keys = self._table, key if type(key) is tuple else (key,)
        if len(keys) > len(table.shape):
            fail("index-count", f"a table of {len(table.shape)} axes cannot take {len(keys)} indices")
        picked = [_picked(size, part) for size, part in zip(table.shape, (*keys, slice(None)))]
        if None in picked:
            return unknown("this index")
        rows, columns = (*picked, ())[:2]
        if isinstance(table, Frame) and len(keys) == 2:
            table = _at_columns(table, keys[1], columns or ())
        if rows:
            return table._with() if isinstance(keys[0], slice) and keys[0] == slice(None) else table._taken(rows[0])
        return Series(columns[0], table._cells()) if columns else array_of((), table._cells())

    def __setitem__(self, key: object, value: object) -> None:
        doubt_fit(value, self[key])
        self._table._become(self._table._cast(lambda own: cells.filled(own, value)))


def _picked(size: Size, key: object) -> Shape | None:
    if is_callable(key):
        return None
    found = get_item(array((size,), "bool"), key._values() if isinstance(key, Table) else key)
    return found.shape if isinstance(found, Tensor) and found.rank < 2 and key is not None else None


def _at_columns(frame: Frame, key: Any, shape: Shape) -> Table:
    ends = (key.start, key.stop, key.step) if isinstance(key, slice) else (key,)
    if frame._open_width is None and all(isinstance(end, int | None) for end in ends):
        chosen: Table = frame[list(frame._columns)[key]]
        return chosen
    some = frame._unnamed(shape[0] if shape else 1)
    return some if shape else Series(frame._rows, some._rest, frame._index)


class Labels(Object):
    """`loc`. The labels of the rows are not known, so only masks and slices keep an axis of them."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def _parts(self, key: object) -> tuple[Table | None, object]:
        rows, columns = key if type(key) is tuple and len(key) == 2 else (key, slice(None))
        by_label = isinstance(rows, slice) and rows != slice(None)
        return self._table._taken(unseen()) if by_label else self._table._chosen(rows), columns

    def __getitem__(self, key: object) -> object:
        table, columns = self._parts(key)
        if table is not None and isinstance(columns, slice) and columns == slice(None):
            return table
        if isinstance(table, Frame) and isinstance(columns, slice):
            for end in (columns.start, columns.stop):
                if isinstance(end, Label) and end not in table._columns and table._open_width is None:
                    unsupported(f"the table has no column {end!r} at which to cut", ".iloc takes positions")
        if isinstance(table, Frame) and (isinstance(columns, slice) or labels_in(columns)):
            return table._unnamed() if isinstance(columns, slice) else table[columns]
        raise unknown("this index").blocks()

    def __setitem__(self, key: object, value: object) -> None:
        """A label that is not there adds a row or a column."""
        table, (chosen, columns) = self._table, self._parts(key)
        if isinstance(table, Frame) and isinstance(columns, Label) and columns in table._columns:
            cells.require_room(table._columns[columns], value)
        if isinstance(columns, Label):
            doubt_fit(value, None if chosen is None else Series(chosen._rows, None))
        else:
            doubt_fit(value, table._taken(1) if chosen is None and columns == slice(None) else chosen)
        changed = table if chosen is not None else table._taken(unseen())
        changed = changed._cast(lambda own: cells.filled(own if chosen is not None else cells.with_gaps(own), value))
        if isinstance(table, Frame) and isinstance(changed, Frame) and not isinstance(columns, slice):
            names = labels_in(columns)
            if names is None or table._open_width is not None:
                changed = changed._unnamed()
            else:
                new = {name: changed._columns.get(name, cells.filled(None, value)) for name in names}
                changed = changed._with(_columns=(changed if chosen is None else table)._columns | new)
        table._become(changed)
