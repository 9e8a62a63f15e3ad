"""Numbers and nested lists as tensors."""

from __future__ import annotations

from typing import Any

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.shapes import Expr, Shape, Size, made, shape_text
from tensorcli.values import (
    DType,
    LimitPassed,
    Object,
    OpenList,
    Tensor,
    Unknown,
    absent,
    build,
    current,
    dtypes,
    fail,
    limits,
    np,
    require_equal,
    unsupported,
)
from tensorcli.values.building import MAX_SYMBOLS, from_sizes, why_absent
from tensorcli.values.constants import constant
from tensorcli.values.data_sizes import doubt_alike
from tensorcli.values.objects import Indexed, View
from tensorcli.values.operands import span_of
from tensorcli.values.tensor import Storage
from tensorcli.values.traits import traits
from tensorcli.values.unknown import TensorNeeded

_PLAIN = (bool, int, float, complex, str)


def items_of(value: object) -> Any:
    """The items of a list, a tuple, a range or a shape object; otherwise None."""
    if isinstance(value, (list, tuple, range)):
        return value
    return value._listed() if isinstance(value, Object) else None


def array_behind(value: Any) -> Any:
    """The array that an object such as a table or an image stands for. Any other value stays as it is."""
    return value.__array__() if isinstance(value, Object) and hasattr(value, "__array__") else value


class Leaves:
    """One walk over a nested list: its shape, and what it holds."""

    def __init__(self, value: object) -> None:
        self.kinds: set[type] = set()
        self.tensors: list[Tensor] = []
        self.known = True  # every leaf has a value
        self.sized = False  # some leaf is a size, with a symbol or an origin worth keeping
        self.wide = False  # some leaf is an integer that int64 cannot hold
        self._seen: dict[int, tuple[object, Shape]] = {}  # `[row] * n` is walked once
        self._whole = value
        self.shape = self._walk(value, 0)

    def _walk(self, value: object, depth: int) -> Shape:
        if isinstance(value := array_behind(value), Tensor):
            self.tensors.append(value)
            self.known &= value.has_data
            self.sized |= value.symbols is not None
            return value.shape
        if isinstance(value, OpenList):
            self.known = False
            doubt_alike(inner := self._walk(value.sample, depth + 1))
            return (value._count, *inner)
        if isinstance(value, View):
            unsupported("a dict's view is not supported as a tensor", "make a list of it")
        items = items_of(value)
        if items is None and isinstance(value, Indexed) and hasattr(type(value), "_is_range"):
            self.kinds.add(int)
            self.known = False
            return (value._count,)
        if items is None:
            self._leaf(value)
            return ()
        if depth >= limits.RANK:
            raise LimitPassed(f"this list is nested past the rank limit of {limits.RANK}")
        if isinstance(items, range):
            self.kinds.add(int)
            return (len(items),)
        if id(items) not in self._seen:
            self._seen[id(items)] = items, self._rows(items, depth)
        return self._seen[id(items)][1]

    def _rows(self, items: Any, depth: int) -> Shape:
        length = made(len(items), "length", span=span_of(items) if depth < 2 and len(self._seen) < 8 else None)
        kinds = set(map(type, items))
        if kinds <= {*_PLAIN}:
            self.kinds |= kinds
            self.wide |= kinds == {int} and not -(1 << 63) <= min(items) <= max(items) < 1 << 63
            return (length,)
        inner = self._walk(items[0], depth + 1)
        for position, item in enumerate(items[1:], 1):
            shape = self._walk(item, depth + 1)
            if shape != inner:
                inner = _same_shape(inner, shape, position)
        return (length, *inner)

    def _leaf(self, value: object) -> None:
        if isinstance(value, Expr):
            self.kinds.add(int)
            self.known, self.sized = False, True
        elif isinstance(value, Unknown):
            if value.kind is None:
                raise TensorNeeded(value, current().dialect, holder=None if self._whole is value else self._whole)
            self.kinds.add(value.kind)
            self.known = False
        elif isinstance(value, _PLAIN):
            self.wide |= isinstance(value, int) and not -(1 << 63) <= value < 1 << 63
            self.kinds.add(next(kind for kind in _PLAIN if isinstance(value, kind)))
        elif isinstance(value, bytes):
            self.kinds.add(str)
        elif isinstance(value, Object) and hasattr(value, "__index__"):
            value.__index__()  # an open size of TensorFlow 1 explains why it is no number
            unsupported(f"a tensor that holds {type(value).__name__} is not supported")
        elif value is None and not traits().object_arrays:
            fail("none-value", f"None is not a value that {current().dialect.title} can put in a tensor")
        else:
            unsupported(f"a tensor that holds {'None' if value is None else type(value).__name__} is not supported")


def _same_shape(first: Shape, other: Shape, position: int) -> Shape:
    merged = [require_equal(left, right) for left, right in zip(first, other)]
    bad = [axis for axis, size in enumerate(merged) if size is None]
    if bad or len(first) != len(other):
        wanted, given = Operand("item 0", first), Operand(f"item {position}", other)
        fail(
            "ragged",
            f"the items of this list differ in shape: item 0 is {shape_text(first)}"
            f" and item {position} is {shape_text(other)}",
            wanted,
            given,
            figure=Comparison(wanted, given, bad, "every item must have the same shape"),
            clash=Clash(first[bad[0]], other[bad[0]]) if bad else None,
            raises="ValueError",
        )
    return tuple(size for size in merged if size is not None)


def default_dtype(kinds: set[type]) -> DType:
    """The dtype that the running dialect gives to Python values of these types."""
    dialect = current().dialect
    if str in kinds:
        if len(kinds) > 1:
            unsupported("a tensor that mixes text and numbers is not supported")
        return "string"
    if complex in kinds:
        narrow = dialect.traits.complex_follows_default_float and dialect.default_float != "float64"
        return "complex64" if narrow else "complex128"
    return dialect.default_float if float in kinds or not kinds else dialect.default_int if int in kinds else "bool"


def _plain(value: object, symbolic: bool) -> Any:
    if isinstance(value := array_behind(value), Tensor):
        array = value.symbols if symbolic and value.symbols is not None else value.data
        return array.tolist() if symbolic and array is not None else array
    items = items_of(value)
    if isinstance(items, range):
        return items
    if items is None:
        return value.decode(errors="replace") if isinstance(value, bytes) else value
    return items if set(map(type, items)) <= {*_PLAIN} else [_plain(item, symbolic) for item in items]


def _promoted(leaves: Leaves, of_numbers: DType) -> DType:
    names = [*dict.fromkeys(tensor.dtype for tensor in leaves.tensors), *[of_numbers] * bool(leaves.kinds)]
    return current().dialect.promote(*(absent((1,), name) for name in names))


def _unmixed_dtype(value: object, leaves: Leaves) -> DType:
    """In a list, TensorFlow's own tensors decide. Without any, it reads NumPy's values nearly as Python's."""
    own = dict.fromkeys(x.dtype for x in leaves.tensors if not x.dialect.traits.plain_arrays or x.node is not None)
    if float in leaves.kinds and any(map(dtypes.is_integer, own)):
        message = f"TensorFlow does not mix dtypes, and this list has a float beside {next(iter(own))}"
        fail("dtype", message, raises="TypeError")
    if own:
        return current().dialect.promote(*(absent((1,), name) for name in own))
    kinds = {dtypes.kind(x.dtype) for x in leaves.tensors}
    if not isinstance(value, list | tuple) or kinds - {*"iuf"}:
        return leaves.tensors[0].dtype
    if "f" not in kinds and float not in leaves.kinds:
        arrays = (x.data for x in leaves.tensors if x.data is not None)
        return "int32" if all((a == a.astype(np.int32)).all() for a in arrays) else "int64"
    while isinstance(value, list | tuple) and value:
        value = value[0]
    eager = current().interceptor is None
    return value.dtype if eager and isinstance(value, Tensor) and dtypes.is_float(value.dtype) else "float32"


def literal(value: object, dtype: DType | None = None) -> Tensor:
    """A new tensor of a number or a nested list, which may hold tensors and symbols."""
    leaves = Leaves(value)
    weak = dtype is None and not leaves.tensors
    if dtype is None:
        dtype = default_dtype(leaves.kinds)
        if leaves.tensors:
            dtype = _promoted(leaves, dtype) if traits().mixes_dtypes else _unmixed_dtype(value, leaves)
        if leaves.wide and dtypes.is_integer(dtype) and not isinstance(value, int):
            unsupported("integers past the range of int64 are not supported in a list")
    elif isinstance(value, int) and dtypes.is_integer(dtype) and not -(2**63) <= value < 2**64:
        unsupported("an integer of more than 64 bits is not supported here")
    result = (
        Tensor((), dtype, Storage(None)) if weak and isinstance(value, int | float) else _filled(value, leaves, dtype)
    )
    if weak:
        result.literal = int(value) if isinstance(value, int) and not isinstance(value, bool) else value
    return result


def _filled(value: object, leaves: Leaves, dtype: DType) -> Tensor:
    shape = leaves.shape
    if leaves.sized and dtypes.is_integer(dtype) and len(shape) <= 2:
        sizes: list[Size] = list(np.asarray(_plain(value, True), object).flat) if _is_small(shape) else []
        if sizes and all(isinstance(size, int | Expr) for size in sizes):
            return from_sizes(sizes, shape, dtype)
    if not leaves.known:
        reasons = (tensor.storage.absence for tensor in leaves.tensors)
        result = absent(shape, dtype, next(filter(None, reasons), "symbolic" if leaves.sized else "unknown"))
        if leaves.tensors and not leaves.kinds and len({tensor.draws for tensor in leaves.tensors}) == 1:
            result.draws = leaves.tensors[0].draws
        return result
    only_numbers = leaves.kinds in ({int}, {float}) and not (leaves.tensors or leaves.wide)
    if only_numbers and current().shapes_only and why_absent(shape, dtype) is None:
        numbers = _frozen(_plain(value, False))
        ends = (min(numbers), max(numbers)) if leaves.kinds == {int} and len(shape) == 1 and numbers else None
        return constant(shape, dtype, lambda: np.array(numbers), ends)
    return build(shape, dtype, lambda: np.array(_plain(value, False), object if dtype == "string" else None))


def _frozen(nest: Any) -> Any:
    """The program may go on to change its lists."""
    return tuple(map(_frozen, nest)) if isinstance(nest, list | tuple) else nest


def _is_small(shape: Shape) -> bool:
    return all(isinstance(size, int) and size <= MAX_SYMBOLS for size in shape)
