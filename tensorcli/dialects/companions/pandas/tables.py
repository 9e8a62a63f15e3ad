"""Data frames and series: how many rows they have, and which columns, as far as that is known."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from tensorcli.binding.operation import Op
from tensorcli.diagnostics import Clash
from tensorcli.dialects.companions.models import Model, array, method, unseen
from tensorcli.dialects.companions.pandas import cells
from tensorcli.dialects.companions.pandas.arrays import (
    FILE_DTYPES,
    OPAQUE,
    TEXT,
    array_of,
    holds_table,
    under_each_dtype,
)
from tensorcli.dialects.companions.pandas.cells import Cells
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.calling import is_callable
from tensorcli.lang.frames import seen
from tensorcli.lang.joining import scalar_kind
from tensorcli.lang.protocols import call, get_item, length
from tensorcli.shapes import Shape, Size, Step, larger, less, product, smaller
from tensorcli.values import (
    Indexed,
    Object,
    OpenList,
    Tensor,
    Unknown,
    current,
    disk,
    fail,
    np,
    require_equal,
    unsupported,
)
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import nearest
from tensorcli.values.journal import Journal
from tensorcli.values.unknown import give_up

Label = str | int
Columns = dict[Label, Cells]
COUNTING = "0, 1, 2..."  # the labels of rows that were given none

_REDUCTIONS = ("mean", "std", "var", "sum", "prod", "min", "max", "amin", "amax", "any", "all", "squeeze", "transpose")
_ELEMENTWISE = ("round", "around", "clip", "cumsum", "cumprod")
# Members that are not modelled, for frames or for series, and that may change a table.
_WRITERS = "at iat update insert isetitem eval pipe mask where rename rename_axis set_axis pop drop"
_SHOWN = ("info", "plot", "hist", "boxplot", "dtypes", "describe", "corr")
_SAVERS = ("to_csv", "to_excel", "to_parquet", "to_feather", "to_pickle", "to_json")


def unknown(name: str) -> Unknown:
    return Unknown(f"{name} of pandas is not supported")


def labels_in(key: object) -> list[Label] | None:
    """The column names that `key` lists, if it is one or a list of known ones."""
    names: Any = seen(key) if isinstance(key, list) else [key]
    known = isinstance(names, list) and all(isinstance(name, Label) and not isinstance(name, bool) for name in names)
    return list(names) if known else None


def require_length(count: Size, wanted: Size, what: str, noun: str = "rows") -> None:
    if require_equal(wanted, count) is None:
        message = f"the table has {wanted} {noun}, and {what} has {count}"
        code = "sample-count" if noun == "rows" else "features"
        fail(code, message, clash=Clash(wanted, count), raises="ValueError")


def changing(parameters: str = "", unread: str = "") -> Callable[[Callable[..., object]], Callable[..., Any]]:
    """A method that gives a new table, or with `inplace` becomes it."""

    def decorate(function: Callable[..., object]) -> Callable[..., Any]:
        bound = method(parameters, unread)(function)

        def change(self: Table, *args: object, inplace: object = False, **options: object) -> Any:
            result = bound(self, *args, **options)
            if inplace is False:
                return result
            self._become(result if inplace is True else None)
            return unknown("the result of a change in place")

        return change

    return decorate


def _operator(how: str, reflected: bool = False) -> Callable[[Table, object], object]:
    def operate(self: Table, other: object) -> object:
        other = seen(other)
        if not self._lines_up(other):
            return give_up(unknown("arithmetic on tables that may not line up").blocks())
        if how in ("eq", "ne", "lt", "le", "gt", "ge"):
            return self._cast(lambda _: "bool")
        if isinstance(self, Frame) and isinstance(other, Frame):
            columns = {name: cells.combined(how, own, other._columns[name]) for name, own in self._columns.items()}
            return self._with(_columns=columns, _rest=cells.combined(how, self._rest, other._rest))
        right = other._cells() if isinstance(other, Table) else cells.cells_of(other)
        if right == TEXT and self._cells() not in (None, TEXT, OPAQUE):
            return give_up(unknown("arithmetic between numbers and text").blocks())
        number = None
        if right in FILE_DTYPES and not getattr(other, "shape", ()) and not isinstance(other, list):
            number = 0.0 if right == "float64" else int(other) if isinstance(other, int) and not reflected else 0
        return self._cast(lambda own: cells.combined(how, own, right if number is None else number))

    return operate


def _in_place(how: str) -> Callable[[Table, object], object]:
    def operate(self: Table, other: object) -> object:
        self._become(_operator(how)(self, other))
        return seen(self)

    return operate


class Argument(Unknown):
    """A table that a function of NumPy got. Elementwise ones give a table back, and pandas takes over reductions."""

    def __init__(self, table: Table) -> None:
        super().__init__("this function of NumPy is not supported on a table")
        self._table = table

    def retry(self, op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        table = self._table
        if not holds_table((args, kwargs)) or (isinstance(table, Frame) and op.name in _REDUCTIONS):
            return Unknown(self.gap)
        operator = op.name.startswith("__") and not op.name.endswith("item__")
        keeps = operator or op.name in _ELEMENTWISE or isinstance(getattr(np, op.name, None), np.ufunc)
        if keeps and not all(table._lines_up(other) for other in args if isinstance(other, Table)):
            return Unknown(self.gap)
        result = under_each_dtype(lambda *given, **named: op.apply(given, named), args, kwargs)
        if not keeps:
            return result
        if getattr(result, "shape", None) != table.shape:
            return Unknown(self.gap)
        whole, kind = table._cells(), cells.cells_of(result)
        return table._cast(lambda own: kind if own == whole else cells.one_of([own, kind]))


class Table(Model):
    """What frames and series share. Two tables with the same `_index` have the same labels of rows."""

    _rows: Size
    _index: object
    _rest: Cells  # what a column holds that is not listed
    shape: Any

    def _with(self, **facts: object) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **facts)
        return twin

    def _taken(self, rows: Size) -> Self:
        """Some of the rows, or all of them in another order."""
        return self._with(_rows=rows, _index=object())

    def _cast(self, change: Callable[[Cells], Cells]) -> Self:
        return self._with(_rest=change(self._rest))

    def _cells(self) -> Cells:
        return self._rest

    def _become(self, other: object) -> None:
        if type(other) is not type(self):
            self._spoil("the table was changed in a way that is not followed")
            return
        for name, value in vars(other).items():
            Object.__setattr__(self, name, value)

    def _only_reads(self, name: str) -> bool:
        return name not in _WRITERS.split()

    def _program_getattr(self, name: str) -> object:
        if name in _SAVERS:
            return _save
        if name in _SHOWN or name.startswith("to_"):
            return Unknown(f"{name} of pandas is not supported", harmless=True)
        return super()._program_getattr(name)

    def _values(self) -> Any:
        values = array_of(self.shape, self._cells())
        if isinstance(values, Tensor):
            values.step = Step("table", current().span, values.shape, values.dtype)
        current().operations += 1
        return values

    values = property(_values)
    ndim = property(lambda self: len(self.shape))
    size = property(lambda self: product(self.shape))
    iloc = property(lambda self: Positions(self))
    loc = property(lambda self: Labels(self))

    @property
    def index(self) -> Unknown:
        return Unknown("the labels of the rows are not followed", shape=(self._rows,))

    @index.setter
    def index(self, labels: object) -> None:
        self._index = object()

    def __array__(self) -> Tensor:
        values: Tensor | Unknown = self._values()
        if current().in_op and current().dialect is POLICY:
            raise Argument(self).blocks()
        if isinstance(values, Unknown):
            raise values.blocks()
        return values

    def __len__(self) -> Any:
        return self._rows

    def __bool__(self) -> bool:
        fail("value", "a table is neither true nor false", hints=["use .any(), .all() or .empty"], raises="ValueError")

    @method("dtype=None", "copy")
    def to_numpy(self, dtype: object) -> Any:
        return self._values() if dtype is None else self.astype(dtype)._values()

    @method("dtype", "copy")
    def astype(self, dtype: object) -> Table:
        return self._cast(lambda _: OPAQUE if isinstance(dtype, dict) else cells.named(dtype))

    @method("n=5")
    def head(self, n: Size) -> Table:
        return self._taken(larger(self._rows + n, 0) if less(n, 0) else smaller(self._rows, n))

    tail = head

    @method(unread="deep decimals")
    def copy(self) -> Table:
        return self._with()

    abs = round = __neg__ = __invert__ = copy

    @changing("by=None, axis=0", "ascending kind na_position ignore_index")
    def sort_values(self, by: object) -> Table:
        if isinstance(self, Frame) and by is not None and self._index is COUNTING:
            self[by]
        return self._taken(self._rows)

    sort_index = sort_values

    @changing("lower=None, upper=None")
    def clip(self, lower: object, upper: object) -> Table:
        return self._cast(lambda own: cells.filled(cells.filled(own, lower or 0), upper or 0))

    @changing("value=0", "method axis limit")
    def fillna(self, value: object) -> Table:
        """What is not a single value, such as the means of the columns, is taken to hold their kind of values."""
        return self._cast(lambda own: own if scalar_kind(value) is not str else cells.one_of([own, TEXT]))

    @changing(unread="method axis limit limit_direction")
    def interpolate(self) -> Table:
        return self._with()

    ffill = bfill = interpolate

    @changing("to_replace=None, value=None", "regex")
    def replace(self, to_replace: object, value: object) -> Table:
        new = _leaves(to_replace if value is None and isinstance(to_replace, dict) else value)
        numbers = all(scalar_kind(item) in (int, float) for item in new)
        if not all(map(scalar_kind, new)):
            return self._cast(lambda _: OPAQUE)
        return self._cast(lambda own: cells.filled(own, 0.0) if numbers else cells.one_of([own, TEXT]))

    @method("periods=1")
    def shift(self, periods: object) -> Table:
        if not isinstance(periods, Size):
            unsupported("shifting by anything but one number is not supported")
        return self._cast(cells.with_gaps)

    diff = pct_change = shift

    @method()
    def isna(self) -> Table:
        return self._cast(lambda _: "bool")

    isnull = notna = notnull = isna

    @method("values: _")
    def isin(self) -> Table:
        return self._cast(lambda _: "bool")

    @changing("axis=0, subset=None", "how thresh")
    def dropna(self, axis: object, subset: object) -> Any:
        if axis in (0, "index"):
            return self.drop_duplicates(subset)
        return Frame(self._rows, rest=self._cells())

    @changing("subset=None", "keep ignore_index")
    def drop_duplicates(self, subset: object) -> Table:
        if isinstance(self, Frame) and (names := labels_in(subset)):
            self[names]
        return self._taken(unseen())

    @changing("expr: _")
    def query(self) -> Table:
        return self._taken(unseen())

    @method("n=None, frac=None, replace=False", "weights random_state ignore_index")
    def sample(self, n: Size | None, frac: object, replace: bool) -> Table:
        if isinstance(frac, int | float) and isinstance(self._rows, int):
            n = round(frac * int(self._rows))
        elif frac is not None:
            n = self._rows if frac == 1 else unseen()
        if n is not None and not replace and less(self._rows, n):
            fail("sample-count", f"{n} rows cannot be drawn from {self._rows}", raises="ValueError")
        return self._taken(1 if n is None else n)

    @changing("level=None, drop=False")
    def reset_index(self, drop: bool) -> Table:
        counted = self._with(_index=COUNTING)
        return counted if drop else Frame(self._rows, rest=cells.one_of([self._cells(), None]), index=COUNTING)

    def _lines_up(self, other: object) -> bool:
        """Whether arithmetic with `other` is sure to keep the shape. Tables meet by their labels, arrays by place."""
        if isinstance(other, Table):
            same = type(other) is type(self) and other._index is self._index and other.shape == self.shape
            return same and (not isinstance(self, Frame) or self._has_columns_of(other))
        if isinstance(other, list) and all(map(scalar_kind, other)):
            other = array((len(other),), "float64")
            if other.shape == (1,):
                return False
        if isinstance(other, Tensor) and other.rank == 1 and other.dialect is POLICY and other.shape != (1,):
            require_length(other.shape[0], self.shape[-1], "the array", "rows" if self.ndim == 1 else "columns")
            return True
        if isinstance(other, Tensor):
            return other.dialect is POLICY and other.shape in ((), self.shape)
        return scalar_kind(other) is not None

    __add__ = __radd__ = _operator("add")
    __sub__ = __rsub__ = _operator("sub")
    __mul__ = __rmul__ = _operator("mul")
    __truediv__ = __rtruediv__ = _operator("truediv")
    __floordiv__, __rfloordiv__ = _operator("floordiv"), _operator("floordiv", reflected=True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", reflected=True)
    __pow__ = __rpow__ = _operator("pow")
    __and__ = __or__ = __xor__ = _operator("and")
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _operator("eq")  # type: ignore[assignment]
    __iadd__, __isub__, __imul__, __itruediv__ = map(_in_place, ("add", "sub", "mul", "truediv"))
    __hash__ = Object.__hash__

    def _chosen(self, key: object) -> Self | None:
        """The rows that a mask or a slice of positions keeps; None for any other key."""
        if isinstance(key, slice):
            if key == slice(None):
                return self._with()
            by_position = all(isinstance(end, Size | None) for end in (key.start, key.stop, key.step))
            return self._taken(length(get_item(array((self._rows,), "bool"), key)) if by_position else unseen())
        if isinstance(key, Tensor) and key.dtype == "bool" and key.rank == 1:
            require_length(key.shape[0], self._rows, "the mask")
            return self._taken(unseen())
        return self._taken(unseen()) if isinstance(key, Series) and key._rest == "bool" else None


def _leaves(nest: object) -> list[object]:
    if isinstance(nest, dict | list):
        return [leaf for part in (nest.values() if isinstance(nest, dict) else nest) for leaf in _leaves(part)]
    return [nest]


@harmless("...")
def _save(path: object = None, *, path_or_buf: object = None) -> Unknown:
    if path is not None or path_or_buf is not None:
        disk.write(path_or_buf if path is None else path)
    return Unknown("the values of a table are not known", harmless=True)


class Series(Table):
    """One column."""

    def __init__(self, rows: Size, rest: Cells, index: object = None) -> None:
        self._rows, self._rest, self._index = rows, rest, index or object()

    shape = property(lambda self: (self._rows,))

    def _indexed(self) -> Indexed:
        return OpenList(self._rows, cells.scalar(self._rest))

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

    @method(unread="axis skipna ddof")
    def mean(self) -> object:
        return array_of((), cells.combined("truediv", self._rest, 1))

    std = var = median = mean

    @method(unread="axis skipna")
    def max(self) -> object:
        return array_of((), self._rest)

    min = max

    def __delitem__(self, label: object) -> None:
        self._become(self._taken(unseen()))


class Frame(Table):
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

    def _has_columns_of(self, other: Any) -> bool:
        named = self._open_width is None and other._open_width is None
        return list(self._columns) == list(other._columns) and (named or self._header is other._header)

    @property
    def columns(self) -> object:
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
        return self[name] if name in self._columns else super()._program_getattr(name)

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_") or name in ("columns", "index"):
            super().__setattr__(name, value)
        elif name in self._columns or self._open_width is not None:
            self[name] = value

    def _column(self, name: Label) -> Cells:
        if name not in self._columns and self._open_width is None:
            names = list(map(str, self._columns))
            hints = nearest(str(name), names) or [f"it has {', '.join(repr(own[:40]) for own in names[:8])}"]
            fail("key", f"the table has no column {name!r}", hints=hints, raises="KeyError")
        if name not in self._columns and self._file is not None:
            disk.assume(self._file, f"has a column {name!r}")
        return self._columns.get(name, self._rest)

    def __getitem__(self, key: object) -> Any:
        if (names := labels_in(key)) is not None:
            columns = [(name, self._column(name)) for name in names]
            return self._of(columns) if isinstance(key, list) else Series(self._rows, columns[0][1], self._index)
        if type(key) is tuple and any(isinstance(part, slice) for part in key):
            hints = ["write .iloc[...] for positions, or take .values first"]
            fail("index-type", "a table is indexed by the names of its columns", hints=hints, raises="TypeError")
        chosen = self._chosen(key)
        return unknown("this index") if chosen is None else chosen

    def _assigned(self, value: object, count: int | None) -> Cells:
        """What the columns hold that are set to `value`: `count` of them, or with None one by its name."""
        if isinstance(value, Table):
            own = cells.one_of(value._kinds()) if isinstance(value, Frame) else value._rest
            if isinstance(value, Frame):
                require_length(value.shape[1], count or 1, "the value", "columns")
            return own if value._index is self._index and value._rows == self._rows else cells.with_gaps(own)
        if isinstance(value, list) and count is None:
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

    @changing("labels=None, axis=0, index=None, columns=None, errors='raise'")
    def drop(self, labels: object, axis: object, index: object, columns: object, errors: str) -> Table:
        index, columns = (
            (index, columns) if labels is None else (None, labels) if axis in (1, "columns") else (labels, None)
        )
        if isinstance(index, str) and index in self._columns and self._index is COUNTING and errors == "raise":
            fail("key", f"the table has no row {index!r}", hints=["a column needs axis=1"], raises="KeyError")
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

    @changing("mapper=None, columns=None, axis=None")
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
        self._table._become(self._table._cast(lambda own: cells.filled(own, value)))


def _picked(size: Size, key: object) -> Shape | None:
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
        if isinstance(table, Frame) and (isinstance(columns, slice) or labels_in(columns)):
            return table._unnamed() if isinstance(columns, slice) else table[columns]
        return unknown("this index")

    def __setitem__(self, key: object, value: object) -> None:
        """A label that is not there adds a row or a column."""
        table, (chosen, columns) = self._table, self._parts(key)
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
