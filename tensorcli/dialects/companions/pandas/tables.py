"""Data frames and series: how many rows they have, and which columns, as far as that is known."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.operation import Op, routine
from tensorcli.dialects.companions.pandas.arrays import array_of, holds_table, under_each_dtype
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.frames import seen
from tensorcli.lang.protocols import call, get_attribute, get_item, length
from tensorcli.shapes import Shape, Size, Step, smaller, symbol
from tensorcli.values import DType, Indexed, Object, OpenList, Tensor, Unknown, current, dtypes, fail, np, unsupported
from tensorcli.values.calls import nearest

Columns = dict[Any, DType | None]  # the dtype of each, or None where it is not known or not a number's

_REDUCTIONS = ("mean", "std", "var", "sum", "prod", "min", "max", "amin", "amax", "any", "all", "squeeze", "transpose")
_ELEMENTWISE = ("round", "around", "clip", "cumsum", "cumprod")


def unseen() -> Size:
    return symbol(low=0)


def unknown(name: str) -> Unknown:
    return Unknown(f"{name} of pandas is not supported")


def labels_in(key: object) -> list[Any] | None:
    """The column names that `key` lists, if it is a list of known ones."""
    key = seen(key)
    known = isinstance(key, list) and all(isinstance(name, str | int) and not isinstance(name, bool) for name in key)
    return list(key) if known else None


def changing(function: Callable[..., Any]) -> Callable[..., Any]:
    """A method that gives a new table, or with `inplace` becomes it."""

    def method(self: Table, *args: object, inplace: object = False, **options: object) -> Any:
        result = function(self, *args, **options)
        if inplace is False:
            return result
        self._become(result if inplace is True and type(result) is type(self) else self._blurred())
        return None

    return method


class Argument(Unknown):
    """A table that a function of NumPy got. Elementwise ones give a table back, and pandas takes over reductions."""

    def __init__(self, table: Table) -> None:
        super().__init__("this function of NumPy is not supported on a table")
        self._table = table

    def retry(self, op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        if not holds_table((args, kwargs)) or (isinstance(self._table, Frame) and op.name in _REDUCTIONS):
            return Unknown(self.gap)
        result = under_each_dtype(lambda *given, **named: op.apply(given, named), args, kwargs)
        operator = op.name.startswith("__") and not op.name.endswith("item__")
        if not (operator or op.name in _ELEMENTWISE or isinstance(getattr(np, op.name, None), np.ufunc)):
            return result
        if getattr(result, "shape", None) != self._table.shape:
            return Unknown(self.gap)
        return self._table._like(dtype=result.dtype if isinstance(result, Tensor) else None)


class Table(Object):
    """What frames and series share. A method that is not listed gives an unknown value."""

    _rows: Size
    shape: Any

    def _like(self, rows: Size | None = None, dtype: DType | bool | None = True) -> Table:
        """The same columns, with other rows or another dtype."""
        raise NotImplementedError

    def _blurred(self) -> Table:
        raise NotImplementedError

    def _dtype(self) -> DType | None:
        raise NotImplementedError

    def _floats(self) -> DType | None:
        """Its dtype, if that is one of floats, which filling and arithmetic keep."""
        dtype = self._dtype()
        return dtype if dtype is not None and dtypes.is_float(dtype) else None

    def _become(self, other: Table) -> None:
        for name, value in vars(other).items():
            setattr(self, name, value)

    def _values(self) -> Any:
        array = array_of(self.shape, self._dtype())
        if isinstance(array, Tensor):
            array.step = Step("table", current().span, array.shape, array.dtype)
        current().operations += 1
        return array

    values = property(_values)
    ndim = property(lambda self: len(self.shape))
    index = property(lambda self: Series(self._rows, None))
    iloc = property(lambda self: Positions(self))
    loc = property(lambda self: Labels(self))

    def __array__(self, *_: object) -> Tensor:
        values: Tensor | Unknown = self._values()
        if current().in_op and current().dialect is POLICY:
            raise Argument(self).blocks()
        if isinstance(values, Unknown):
            raise values.blocks()
        return values

    def to_numpy(self, dtype: object = None, **_: object) -> Any:
        return self._values() if dtype is None else self.astype(dtype)._values()

    as_matrix = to_numpy

    def __len__(self) -> Any:
        return self._rows

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("definition", "origin", "title", "needs_frame", "harmless", "node"):
            raise AttributeError(name)
        shown = name.startswith("to_") or name in ("info", "plot", "hist", "boxplot", "dtypes", "describe", "corr")
        return Unknown(f"{name} of pandas is not supported", harmless=shown)

    def astype(self, dtype: object, **_: object) -> Table:
        name = getattr(getattr(dtype, "host_type", dtype), "__name__", getattr(dtype, "name", dtype))
        name = {"int": "int64", "float": "float64"}.get(str(name), name)
        return self._like(dtype=name if name in dtypes.NAMES and name != "string" else None)

    def head(self, n: object = 5) -> Table:
        return self._like(smaller(self._rows, n) if isinstance(n, int) and n >= 0 else unseen())

    tail = head

    def copy(self, *_: object, **__: object) -> Table:
        return self._like()

    sort_values = sort_index = abs = round = clip = changing(copy)

    @changing
    def fillna(self, *_: object, **__: object) -> Table:
        return self._like(dtype=self._floats())

    replace = interpolate = ffill = bfill = shift = diff = pct_change = fillna

    def isna(self) -> Table:
        return self._like(dtype="bool")

    isnull = notna = notnull = isna

    def isin(self, values: object) -> Table:
        return self.isna()

    @changing
    def dropna(self, *given: object, axis: object = 0, **_: object) -> Table:
        return self._like(unseen()) if axis in (0, "index") and not given else self._blurred()

    @changing
    def drop_duplicates(self, *_: object, **__: object) -> Table:
        return self._like(unseen())

    query = drop_duplicates

    def sample(self, n: object = None, frac: object = None, *, axis: object = None, **_: object) -> Table:
        if axis not in (None, 0):
            return self._blurred()
        if isinstance(frac, int | float) and isinstance(self._rows, int):
            return self._like(round(frac * int(self._rows)))
        return self._like(self._rows if frac == 1 else n if isinstance(n, int) else unseen())

    def _combined(self, other: object, dtype: DType | None) -> Any:
        """Tables line up by their labels, which are not known, so only those of one size are taken to match."""
        if isinstance(other, Table) and (type(other) is not type(self) or other.shape != self.shape):
            return unknown("arithmetic between tables")
        return self._like(dtype=dtype)

    def _arithmetic(self, other: object) -> Any:
        alike = isinstance(other, int | float) or (isinstance(other, Table) and other._dtype() == self._dtype())
        widened = self._dtype() == "int64" and isinstance(other, float)
        return self._combined(other, "float64" if widened else self._floats() if alike else None)

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __pow__ = __floordiv__ = __mod__ = _arithmetic

    def __truediv__(self, other: object) -> Any:
        return self._combined(other, "float64") if self._dtype() == "int64" else self._arithmetic(other)

    __rtruediv__ = __truediv__

    def _compared(self, other: object) -> Any:
        return self._combined(other, "bool")

    __lt__ = __le__ = __gt__ = __ge__ = __and__ = __or__ = _compared
    __eq__ = __ne__ = _compared
    __hash__ = Object.__hash__
    __neg__ = __invert__ = copy

    def _chosen_rows(self, key: object) -> Size | None:
        """How many rows a mask or a slice of positions keeps; None for any other key."""
        if isinstance(key, slice):
            by_position = all(isinstance(end, Size | None) for end in (key.start, key.stop, key.step))
            return length(get_item(array_of((self._rows,), "bool"), key)) if by_position else unseen()
        dtype = key._dtype() if isinstance(key, Series) else getattr(key, "dtype", None)
        return unseen() if dtype == "bool" and len(getattr(key, "shape", ())) == 1 else None


class Series(Table):
    """One column."""

    def __init__(self, rows: Size, dtype: DType | None) -> None:
        self._rows, self._kind = rows, dtype

    shape = property(lambda self: (self._rows,))

    def _like(self, rows: Size | None = None, dtype: DType | bool | None = True) -> Series:
        return Series(self._rows if rows is None else rows, self._kind if isinstance(dtype, bool) else dtype)

    def _blurred(self) -> Series:
        return Series(unseen(), None)

    def _dtype(self) -> DType | None:
        return self._kind

    def _indexed(self) -> Indexed:
        return self.tolist()

    def tolist(self) -> OpenList:
        kind = None if self._kind is None else {"f": float, "b": bool}.get(dtypes.kind(self._kind), int)
        return OpenList(self._rows, Unknown("it is a value of a table", kind))

    to_list = tolist

    def __getitem__(self, key: object) -> object:
        if (rows := self._chosen_rows(key)) is not None:
            return self._like(rows)
        return array_of((), self._kind) if isinstance(key, Size | str) else unknown("this index")

    def __setitem__(self, key: object, value: object) -> None:
        self._become(self._blurred() if self._chosen_rows(key) is None else self._like(dtype=None))

    def map(self, *_: object, **__: object) -> Series:
        return self._like(dtype=None)

    apply = map

    def reshape(self, *shape: object) -> object:
        """Only early versions have it."""
        return call(get_attribute(self._values(), "reshape"), *shape)

    def unique(self) -> object:
        return array_of((unseen(),), self._kind)

    def nunique(self, **_: object) -> Size:
        return unseen()

    def _statistic(self, *_: object, **__: object) -> Unknown:
        return Unknown("it depends on the table's values", float)

    mean = std = var = median = _statistic

    @changing
    def reset_index(self, *, drop: object = False, **_: object) -> Table:
        return self._like() if drop is True else Frame(self._rows)


class Frame(Table):
    """Rows of columns. Where the columns' names are not known, their number may be."""

    def __init__(self, rows: Size, columns: Columns | None = None, width: Size | None = None, dtype: Any = None):
        self._rows, self._columns, self._kind = rows, columns, dtype
        self._width = len(columns) if columns is not None else unseen() if width is None else width

    shape = property(lambda self: (self._rows, self._width))

    def _like(self, rows: Size | None = None, dtype: DType | bool | None = True) -> Frame:
        rows = self._rows if rows is None else rows
        if isinstance(dtype, bool):
            return Frame(rows, self._columns, self._width, self._kind)
        return Frame(rows, self._columns and dict.fromkeys(self._columns, dtype), self._width, dtype)

    def _blurred(self) -> Frame:
        return Frame(unseen())

    def _dtype(self) -> DType | None:
        kinds = {self._kind} if self._columns is None else set(self._columns.values())
        return "float64" if kinds == {"float64", "int64"} else kinds.pop() if len(kinds) == 1 else None

    @property
    def columns(self) -> object:
        return Unknown("the names of the columns are not followed", shape=(self._width,))

    @columns.setter
    def columns(self, names: object) -> None:
        labels = labels_in(names)
        distinct = labels is not None and len(set(labels)) == len(labels)
        self._become(Frame(self._rows, dict.fromkeys(labels or ()) if distinct else None, self._width))

    def _indexed(self) -> Indexed:
        return OpenList(self._width, Unknown("the names of the columns are not followed"))

    def keys(self) -> list[Any]:
        return unsupported("the names of the columns are not known") if self._columns is None else list(self._columns)

    def __contains__(self, name: object) -> object:
        known = self._columns is not None and isinstance(name, str | int)
        return name in (self._columns or ()) if known else Unknown("the columns are not known", bool)

    def __getattr__(self, name: str) -> Any:
        return self[name] if name in (vars(self).get("_columns") or ()) else super().__getattr__(name)

    def _dtype_of(self, name: object) -> DType | None:
        if self._columns is None:
            return self._kind  # type: ignore[no-any-return]
        if name not in self._columns:
            hints = nearest(str(name), map(str, self._columns))
            fail("key", f"the table has no column {name!r}", hints=hints, raises="KeyError")
        return self._columns[name]

    def __getitem__(self, key: object) -> Any:
        if isinstance(key, str | int):
            return Series(self._rows, self._dtype_of(key))
        if (names := labels_in(key)) is not None:
            columns = {name: self._dtype_of(name) for name in names}
            return Frame(self._rows, columns if len(columns) == len(names) else None, len(names))
        if type(key) is tuple and any(isinstance(part, slice) for part in key):
            hints = ["write .iloc[...] for positions, or take .values first"]
            fail("index-type", "a table is indexed by the names of its columns", hints=hints, raises="TypeError")
        rows = self._chosen_rows(key)
        return unknown("this index") if rows is None else self._like(rows)

    def __setitem__(self, key: object, value: object) -> None:
        names = [key] if isinstance(key, str | int) else labels_in(key)
        given = value._dtype() if isinstance(value, Table) else value.dtype if isinstance(value, Tensor) else None
        dtype = given if given != "string" and not isinstance(key, list) else None
        rows = unseen() if self._rows == 0 else self._rows  # an empty frame takes the length of its first column
        known = names is not None and self._columns is not None
        self._become(Frame(rows, {**(self._columns or {}), **dict.fromkeys(names or (), dtype)} if known else None))

    def __delitem__(self, name: object) -> None:
        self.drop(columns=name, inplace=True)

    def pop(self, item: object) -> object:
        column = self[item]
        del self[item]
        return column

    @changing
    def drop(self, labels: object = None, axis: object = 0, *, columns: object = None, **options: object) -> Table:
        by_column = axis in (1, "columns")
        if columns is None and not by_column:
            return self._like(unseen())
        chosen = labels if columns is None else columns
        names = [chosen] if isinstance(chosen, str | int) else labels_in(chosen)
        if names is None or options:
            return self._blurred() if "index" in options else Frame(self._rows)
        if self._columns is None:
            width = self._width - len(set(names)) if isinstance(self._width, int) else None
            return Frame(self._rows, None, width, self._kind)
        for name in names:
            self._dtype_of(name)
        return Frame(self._rows, {name: dtype for name, dtype in self._columns.items() if name not in names})

    @changing
    def set_index(self, keys: object, **options: object) -> Any:
        return Frame(self._rows) if options else self.drop(columns=keys)

    @changing
    def reset_index(self, *, drop: object = False, **_: object) -> Table:
        return self._like() if drop is True else Frame(self._rows)

    @changing
    def rename(self, *_: object, **__: object) -> Table:
        return Frame(self._rows, None, self._width)

    def insert(self, *_: object, **__: object) -> None:
        self._become(Frame(self._rows, None, self._width + 1))

    @changing
    def eval(self, *_: object, **__: object) -> object:
        return unknown("eval")


class Positions(Object):
    """`iloc`: NumPy's indexing, but each axis by itself."""

    def __init__(self, table: Table) -> None:
        self._table = table

    @routine(POLICY, name="iloc")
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
            return table._like(rows[0])
        return Series(columns[0], table._dtype()) if columns else array_of((), table._dtype())

    def __setitem__(self, key: object, value: object) -> None:
        self._table._become(self._table._like(dtype=None))


def _picked(size: Size, key: object) -> Shape | None:
    found = get_item(array_of((size,), "bool"), key._values() if isinstance(key, Table) else key)
    return found.shape if isinstance(found, Tensor) and found.rank < 2 else None


def _at_columns(frame: Frame, key: Any, shape: Shape) -> Table:
    plain = isinstance(key, int) or (
        isinstance(key, slice) and all(isinstance(end, int | None) for end in (key.start, key.stop, key.step))
    )
    if frame._columns is not None and plain:
        chosen: Table = frame[list(frame._columns)[key]]
        return chosen
    dtype = frame._kind if frame._columns is None else None
    return Frame(frame._rows, None, shape[0], dtype) if shape else Series(frame._rows, dtype)


class Labels(Object):
    """`loc`. The labels of the rows are not known, so only masks and the whole keep an axis of them."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def _rows(self, key: object) -> Size | None:
        if isinstance(key, slice):
            return self._table._rows if key == slice(None) else unseen()
        return self._table._chosen_rows(key)

    def __getitem__(self, key: Any) -> object:
        rows, columns = key if type(key) is tuple and len(key) == 2 else (key, slice(None))
        count = self._rows(rows)
        if count is None or not (isinstance(columns, str | int | slice) or labels_in(columns)):
            return unknown("this index")
        table = self._table._like(count)
        if isinstance(columns, slice):
            return table if columns == slice(None) else Frame(count)
        return get_item(table, columns)

    def __setitem__(self, key: Any, value: object) -> None:
        """A label that is not there adds a row or a column."""
        table = self._table
        rows, columns = key if type(key) is tuple and len(key) == 2 else (key, slice(None))
        changed = table._like(unseen() if self._rows(rows) is None else None, None)
        if isinstance(changed, Frame) and not isinstance(columns, slice):
            changed[columns] = None
        table._become(changed)
