"""What data frames and series share: their rows, their arithmetic, and the methods that keep their kind."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Self

from tensorcli.binding import real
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
    with_arrays,
)
from tensorcli.dialects.companions.pandas.cells import Cells
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.frames import seen
from tensorcli.lang.joining import scalar_kind
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import get_item, length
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
from tensorcli.values.open_tensor import MAY_BE_WORDS, OpenTensor
from tensorcli.values.unknown import give_up

Label = str | int
COUNTING = "0, 1, 2..."  # the labels of rows that were given none

_REDUCTIONS = ("mean", "std", "var", "sum", "prod", "min", "max", "amin", "amax", "any", "all", "squeeze", "transpose")
_ELEMENTWISE = ("round", "around", "clip", "cumsum", "cumprod")
# Members that are not modelled, for frames or for series, and that may change a table.
_WRITERS = "at iat update insert isetitem eval pipe mask where rename rename_axis set_axis pop drop"
NEED_NUMBERS = ("mean", "median", "std", "var", "corr", "cov")
_GIVE_THEMSELVES = ("clip", "fillna", "interpolate", "replace")  # when they work in place, from pandas 3 on
_SHOWN = ("info", "plot", "hist", "boxplot", "dtypes", "describe", "corr")
_SAVERS = ("to_csv", "to_excel", "to_parquet", "to_feather", "to_pickle", "to_json")


def unknown(name: str) -> Unknown:
    missing = Unknown(f"{name} of pandas is not supported")
    missing.gap.may_refuse = True
    return missing


class Names(Unknown):
    """The `columns` of a frame whose names are known. Only walking them, and taking some by position, is followed."""

    def __init__(self, labels: list[Label]) -> None:
        super().__init__("the names of the columns are not followed", shape=(len(labels),))
        self.labels = labels

    def known_item(self, key: object) -> object:
        match key:
            case slice(start=int() | None, stop=int() | None, step=None):
                return Names(self.labels[key])
            case int() if type(key) is not bool and -len(self.labels) <= key < len(self.labels):
                return self.labels[key]
        return None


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
    """A method that gives a new table, or with `inplace` becomes it. pandas 2 takes few arguments by position."""

    def decorate(function: Callable[..., object]) -> Callable[..., Any]:
        bound = method(parameters, unread)(function)

        def change(self: Table, *args: object, inplace: object = False, **options: object) -> Any:
            result = bound(self, *args, **options)
            if inplace is False:
                return result
            self._become(result if inplace is True else None)
            gives_none = inplace is True and function.__name__ not in _GIVE_THEMSELVES
            return None if gives_none else unknown("the result of a change in place")

        return change

    return decorate


def _operator(how: str, reflected: bool = False) -> Callable[[Table, object], object]:
    def operate(self: Table, other: object) -> object:
        other = seen(other)
        if not self._lines_up(other):
            return give_up(unknown("arithmetic on tables that may not line up").blocks())
        if how == "lt" and TEXT in self._kinds() and scalar_kind(other) in (int, float):
            Unknown(MAY_BE_WORDS).report()
        if how in ("eq", "lt"):
            return self._cast(lambda _: "bool")
        if isinstance(other, Table):
            return self._combined(how, other)
        right = cells.cells_of(other)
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
    """A table that an op got. NumPy's elementwise ones give a table back, and pandas takes over its reductions."""

    def __init__(self, table: Table) -> None:
        super().__init__("this function is not supported on a table")
        self._table = table

    def retry(self, op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        table = self._table
        if not holds_table((args, kwargs)):
            return give_up(self.blocks())
        if op.policy is not POLICY:
            return op.apply(*with_arrays((args, kwargs)))
        if table.ndim == 2 and op.name in _REDUCTIONS:
            return Unknown(self.gap)
        operator = op.name.startswith("__") and not op.name.endswith("item__")
        keeps = operator or op.name in _ELEMENTWISE or isinstance(getattr(np, op.name, None), np.ufunc)
        if keeps and not all(table._lines_up(other) for other in args if isinstance(other, Table)):
            return Unknown(self.gap)
        result = op.apply(*with_arrays((args, kwargs)))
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

    def _kinds(self) -> list[Cells]:
        return [self._rest]

    def _combined(self, how: str, other: Self) -> object:
        if other._rest == TEXT and self._rest not in (None, TEXT, OPAQUE):
            return give_up(unknown("arithmetic between numbers and text").blocks())
        return self._cast(lambda own: cells.combined(how, own, other._rest))

    def _has_columns_of(self, other: Self) -> bool:
        return True

    def _require_columns(self, names: object) -> None:
        """`names` are for sorting or grouping the rows."""

    def _become(self, other: object) -> None:
        if type(other) is not type(self):
            self._spoil("the table was changed in a way that is not followed")
            return
        for name, value in vars(other).items():
            Object.__setattr__(self, name, value)

    def _only_reads(self, name: str) -> bool:
        return name not in _WRITERS.split()

    def _program_getattr(self, name: str) -> object:
        if name in NEED_NUMBERS and TEXT in self._kinds():
            Unknown(MAY_BE_WORDS).report()
        if self.ndim == 1 and name[0] != "_" and name not in (real.attributes("numpy", "pd.Series") or ()):
            unknown(name).report()
        if name in _SAVERS:
            return Native(name, partial(_save, {f"has a column {own!r}" for own in getattr(self, "_columns", ())}))
        if name in _SHOWN or name.startswith("to_"):
            return Unknown(f"{name} of pandas is not supported", harmless=True)
        return super()._program_getattr(name)

    def _values(self) -> Any:
        values = array_of(self.shape, self._cells())
        if isinstance(values, Tensor):
            values.step = Step("table", current().span, values.shape, values.dtype)
        if isinstance(values, OpenTensor):
            values.has_words = TEXT in self._kinds()
        current().operations += 1
        return values

    values = property(_values)
    ndim = property(lambda self: len(self.shape))
    size = property(lambda self: product(self.shape))

    @property
    def index(self) -> Unknown:
        return Unknown("the labels of the rows are not followed", shape=(self._rows,))

    @index.setter
    def index(self, labels: object) -> None:
        if isinstance(labels, list | Tensor):
            require_length(length(labels), self._rows, "the index")
        self._index = object()

    def __array__(self) -> Tensor:
        if self.ndim == 2 and current().dialect.name == "torch":
            unsupported("a PyTorch tensor of a DataFrame is not supported", "take its .values")
        values: Tensor | Unknown = self._values()
        if isinstance(values, OpenTensor) or (current().in_op and current().dialect is POLICY):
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
        for name, own in dtype.items() if isinstance(dtype, dict) and self.ndim == 2 else ():
            get_item(self, name).astype(own)
        if TEXT in self._kinds() and cells.named(dtype) not in (None, TEXT, OPAQUE):
            Unknown(MAY_BE_WORDS).report()
        if cells.has_gaps(self) and "int" in str(cells.named(dtype)):
            Unknown("NaN cannot become an integer, and this table may hold it").report()
        return self._cast(lambda _: OPAQUE if isinstance(dtype, dict) else cells.named(dtype))

    @method("n=5")
    def head(self, n: Size) -> Table:
        return self._taken(larger(self._rows + n, 0) if less(n, 0) else smaller(self._rows, n))

    tail = head

    @method(unread="deep decimals")
    def copy(self) -> Table:
        return self._with()

    abs = round = __neg__ = __invert__ = copy

    @changing("by=None, *, axis=0, ascending=True", "kind na_position ignore_index")
    def sort_values(self, by: object, ascending: object) -> Table:
        if isinstance(ascending, list) and len(ascending) != len(labels_in(by) or ascending):
            fail("value", "ascending needs one item for each column in by", raises="ValueError")
        self._require_columns(by)
        return self._taken(self._rows)

    sort_index = sort_values

    @changing("lower=None, upper=None")
    def clip(self, lower: object, upper: object) -> Table:
        return self._cast(lambda own: cells.filled(cells.filled(own, _bound(lower)), _bound(upper)))

    @changing("value, *", "axis limit")
    def fillna(self, value: object) -> Table:
        """What is not a single value, such as the means of the columns, is taken to hold their kind of values."""
        return self._cast(
            cells.without_gaps if scalar_kind(value) is not str else lambda own: cells.one_of([own, TEXT])
        )

    @changing("method: _ = None, *", "axis limit limit_direction")
    def interpolate(self) -> Table:
        return self._cast(cells.without_gaps)

    ffill = bfill = interpolate

    @changing("to_replace=None, value=None, *", "regex")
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
        return self._cast(lambda own: cells.GAPPED if own == "float64" else cells.with_gaps(own))

    diff = pct_change = shift

    @method()
    def isna(self) -> Table:
        return self._cast(lambda _: "bool")

    isnull = notna = notnull = isna

    @method("values")
    def isin(self, values: object) -> Table:
        if scalar_kind(values):
            fail("argument-type", "isin takes a list of values, not one", raises="TypeError")
        return self._cast(lambda _: "bool")

    @changing("subset=None, *", "keep ignore_index")
    def drop_duplicates(self, subset: object) -> Table:
        self._require_columns(subset)
        return self._taken(unseen())

    @method("by=None", "level as_index sort group_keys observed dropna")
    def groupby(self, by: object) -> Groups:
        self._require_columns(by)
        return Groups(self)

    @changing("expr: _")
    def query(self) -> Table:
        unknown("the text of a query").report()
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

    def _lines_up(self, other: object) -> bool:
        """Whether arithmetic with `other` is sure to keep the shape. Tables meet by their labels, arrays by place."""
        if isinstance(other, Table):
            same = other._index is self._index and other.shape == self.shape
            return same and isinstance(other, type(self)) and self._has_columns_of(other)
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
    __lt__ = __le__ = __gt__ = __ge__ = _operator("lt")
    __eq__ = __ne__ = _operator("eq")  # type: ignore[assignment]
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
        return self._taken(unseen()) if isinstance(key, Table) and key.ndim == 1 and key._rest == "bool" else None


class Groups(Model):
    """What `groupby` gives. Only the picking of its columns is followed."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def __getitem__(self, key: object) -> Groups:
        return Groups(self._table[key])

    def _indexed(self) -> OpenList:
        return OpenList(unseen(), (unknown("the key of a group"), self._table._taken(unseen())))

    def _only_reads(self, name: str) -> bool:
        if name in NEED_NUMBERS and self._table._kinds().count(TEXT) >= self._table.ndim:  # one may be the key
            Unknown(MAY_BE_WORDS).report()
        return True


def _bound(value: object) -> object:
    if value is not None and not scalar_kind(value) and getattr(value, "shape", None) != ():
        unsupported("clipping is supported between single numbers")
    return 0 if value is None else value


def doubt_fit(value: object, place: object) -> None:
    """Several values are put in `place`, which is a part of a table or unknown. Tables meet by their labels."""
    if isinstance(value, list | tuple | Indexed) and not isinstance(value, Table):
        given: Shape = (length(value),)
    else:
        given = value.shape if isinstance(value, Tensor) else ()
    shape = getattr(place, "shape", None) or ()
    if given and given != shape[-len(given) :]:
        unknown("putting values of what may be another shape in a table").report()


def _leaves(nest: object) -> list[object]:
    if isinstance(nest, dict | list):
        return [leaf for part in (nest.values() if isinstance(nest, dict) else nest) for leaf in _leaves(part)]
    return [nest]


@harmless("...")
def _save(facts: set[str], path: object = None, *, path_or_buf: object = None, **options: object) -> Unknown:
    if options.keys() & {"columns", "header", "sep"}:
        facts = set()
    if path is not None or path_or_buf is not None:
        disk.write(path_or_buf if path is None else path, "table", facts)
    return Unknown("the values of a table are not known", harmless=True)
