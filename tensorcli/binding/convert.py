"""Converting what a user passed into what a rule's annotation asks for."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, NoReturn

from tensorcli.lang.joining import count_of_unknown
from tensorcli.ops.literals import array_behind, items_of
from tensorcli.ops.scalars import element
from tensorcli.ops.types import Copies, ListedAxes, LoneAxis
from tensorcli.shapes import Expr, Shape, Size, all_known, less, symbol
from tensorcli.values import (
    Dialect,
    DType,
    Indexed,
    Object,
    OpenList,
    SparseTensor,
    Tensor,
    Unknown,
    concrete,
    current,
    dtypes,
    fail,
    unsupported,
)
from tensorcli.values.assuming import note_assumption, simplify
from tensorcli.values.fetched import unwrapped
from tensorcli.values.numbers import PlainNumber
from tensorcli.values.objects import View
from tensorcli.values.recipes import values_of

STAND_IN = 0.5


class Conversions(Dialect):
    """The part of a policy that says how arguments are read."""

    keyword_aliases: ClassVar[dict[str, str]] = {}  # accepted by every op: {"axis": "dim"}
    ignored_keywords: ClassVar[frozenset[str]] = frozenset()  # likewise, and of no effect: "name"

    def tensor_argument(self, value: object, name: str, numbers: bool) -> Tensor:
        """An argument for a `Tensor` parameter, or with `numbers` for a `TensorOrNumber` one."""
        if isinstance(value, SparseTensor):
            wrong_type(name, "a dense tensor", value)
        return self.to_tensor(value)

    def other_size(self, value: object, name: str) -> Size:
        """A size that is given as something other than an integer, such as None or a string."""
        wrong_type(name, "an integer", value)

    @abstractmethod
    def to_dtype(self, value: object) -> DType:
        """A dtype in any spelling that the dialect takes."""


Converter = Callable[[Conversions, Any, str], Any]


def described(value: object) -> str:
    """A value in a message."""
    if isinstance(value, Tensor | SparseTensor):
        return f"a tensor, {value!r}"
    if value is None or isinstance(value, int | float | str | Expr):
        return repr(value)[:40]
    return f"a {type(value).__name__}"


def wrong_type(name: str, wanted: str, value: object) -> NoReturn:
    if isinstance(value, Unknown):
        raise value.blocks()
    if isinstance(value, Object) and not isinstance(value, tuple | dict):
        unsupported(f"{described(value)} is not supported as {name}")
    fail("argument-type", f"{name} must be {wanted}, not {described(value)}", raises="TypeError")


def sizes_in(tensor: Tensor, name: str = "a size") -> list[Size]:
    """The elements of a small integer tensor. Each absent one is a fresh symbol."""
    if not dtypes.is_integer(tensor.dtype) and tensor.count != 0:
        wrong_type(name, "made of integers", tensor)
    tensor.dialect.require_concrete(tensor, name)
    array = tensor.symbols if tensor.symbols is not None else values_of(tensor)
    if array is not None:
        return list(array.reshape(-1).tolist())
    if tensor.as_size is not None:
        return [tensor.as_size]
    if tensor.draws is not None and tensor.count == 1:
        return [element(tensor)]
    return [symbol(low=0) for _ in range(min(concrete(tensor.count, f"the length of {name}"), 1024))]


def to_size(policy: Conversions, value: object, name: str) -> Size:
    if isinstance(value, int):
        return int(value) if type(value) is bool or hasattr(value, "_mixes") else value  # or a member of an IntEnum
    if isinstance(value, Expr):
        current().adopt(value)
        return simplify(value)
    if isinstance(value, Tensor) and value.count == 1:
        if value.rank and value.dialect is policy and not policy.traits.vector_as_size:
            wrong_type(name, "an integer", value)
        return sizes_in(value, name)[0]
    if isinstance(value, PlainNumber) and value.size is not None:
        return value.size
    if isinstance(value, Unknown) and value.kind in (int, None):
        if value.kind is None:
            value.is_size = True
            value.report()
        note_assumption()  # that it is not negative
        return count_of_unknown(value)
    if isinstance(value, Object) and hasattr(value, "__index__"):
        return to_size(policy, value.__index__(), name)
    return policy.other_size(value, name)


def to_shape(policy: Conversions, value: object, name: str) -> Shape:
    doubt = current().doubts.get(id(value))
    if doubt is not None:
        current().emit(doubt[1])
    items = items_of(value)
    if not policy.traits.bool_as_size and bool in map(type, items or (value,)):
        unsupported(f"True and False are not supported as sizes in {name}")
    if items is not None:
        return tuple(to_size(policy, item, name) for item in items)
    if isinstance(value, Tensor):
        if value.rank > 1:
            wrong_type(name, "a flat list of integers", value)
        return tuple(sizes_in(value, name))
    if isinstance(value, Unknown) and value.kind is None:
        raise value.blocks()
    if isinstance(value, OpenList):
        unsupported(f"the length of {name} is not known")
    return (to_size(policy, value, name),)


def to_int(policy: Conversions, value: object, name: str) -> int:
    if isinstance(value, Unknown):
        raise value.blocks()
    if value is None or isinstance(value, str):
        wrong_type(name, "an integer", value)
    return concrete(value if isinstance(value, Expr) else to_size(policy, value, name), name)


def to_axes(policy: Conversions, value: object, name: str) -> tuple[int, ...]:
    items = items_of(value)
    if items is not None:
        return (ListedAxes if isinstance(value, list) else tuple)(to_int(policy, item, name) for item in items)
    if isinstance(value, Tensor):
        sizes = to_shape(policy, value, name)
        return sizes if all_known(sizes) else unsupported(f"the values of {name} are not known")
    return LoneAxis((to_int(policy, value, name),))


def to_ratio(policy: Conversions, value: object, name: str) -> float:
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) and not isinstance(value, bool) else value
    if isinstance(value, Tensor) and value.count == 1:
        number: float = value.data.item() if value.data is not None else unsupported(f"{name} is not known")
        return number
    if isinstance(value, Expr):
        return concrete(value, name)
    wrong_type(name, "a number", value)


def to_float(policy: Conversions, value: object, name: str) -> float:
    if isinstance(value, Unknown | Expr) or (isinstance(value, Tensor) and value.count == 1 and not value.has_data):
        current().guessing = True
        return STAND_IN
    return to_ratio(policy, value, name)


def to_bool(policy: Conversions, value: object, name: str) -> bool:
    if name in policy.traits.strict_flags and type(value) is not bool and isinstance(value, int | float):
        hints = ["several axes go in one tuple, as in sum((0, 1))"] * name.startswith("keepdim")
        fail("argument-type", f"{name} must be True or False, not {value!r}", hints=hints, raises="TypeError")
    return bool(value) if value is None or isinstance(value, str) else bool(to_ratio(policy, value, name))


def to_str(policy: Conversions, value: object, name: str) -> str:
    return value if isinstance(value, str) else wrong_type(name, "a string", value)


def to_tensor(policy: Conversions, value: object, name: str, numbers: bool = False) -> Tensor:
    if isinstance(value, Tensor) and value.dialect is policy:
        return value
    tensor = policy.tensor_argument(array_behind(value), name, numbers)
    if tensor is not value:
        current().converted.append((tensor, value))
    return tensor


def to_list(item: Converter, wanted: str) -> Converter:
    def convert(policy: Conversions, value: Any, name: str) -> list[Any]:
        if isinstance(value, OpenList):
            unsupported(f"the length of {name} is not known", "the list was filled by a loop that depends on data")
        if isinstance(value, Tensor) and value.rank and policy.traits.tensor_as_list:
            rows = range(concrete(value.shape[0], f"the length of {name}"))
            value = [value.dialect.operate("__getitem__", value, row) for row in rows]
        elif isinstance(value, Indexed):
            value = list(value)
        if isinstance(value, View):
            unsupported(f"a dict's view is not supported as {name}", "make a list of it")
        if items_of(value) is None:
            wrong_type(name, wanted, value)
        return [item(policy, part, name) for part in items_of(value)]

    return convert


def to_joined(policy: Conversions, value: object, name: str) -> list[Tensor]:
    if isinstance(value, OpenList):
        return Copies(to_tensor(policy, value.sample, name), value._count)
    by_rows = policy.traits.tensor_as_list
    if by_rows and isinstance(value, Tensor) and value.rank and not value.has_data and value.shape[0]:
        return Copies(to_tensor(policy, value.dialect.operate("__getitem__", value, 0), name), value.shape[0])
    return list(to_list(to_tensor, "a list of tensors")(policy, value, name))


def require_python_sizes(name: str, value: object) -> None:
    """PyTorch takes one of its tensors as one size, but no tensor or array as several."""
    if isinstance(value, Tensor) and value.rank and (value.dialect.traits.plain_arrays or less(1, value.count)):
        message = f"{name} must be a list or a tuple, not {described(value)}"
        fail("argument-type", message, hints=["convert it with .tolist()"], raises="TypeError")


def only_listed(convert: Converter) -> Converter:
    def convert_list(policy: Conversions, value: object, name: str) -> object:
        if isinstance(value, int | Expr) or (isinstance(value, Tensor) and not value.rank):
            wrong_type(name, "a list or a tuple", value)
        if policy.traits.sizes_in_python_lists:
            require_python_sizes(name, value)
        if policy.traits.size_lists_become_tensors and isinstance(value, list | tuple):
            tensors = [item for item in value if isinstance(item, Tensor) and item.dialect is policy]
            if current().interceptor is None and any(dtypes.is_float(item.dtype) for item in tensors):
                unsupported(f"a float tensor is not supported in {name}", "/ always gives a float; // gives an integer")
            if len(tensors) > 1:
                policy.promote(*tensors)
        return convert(policy, value, name)

    return convert_list


def to_sparse(policy: Conversions, value: object, name: str) -> SparseTensor:
    value = unwrapped(value)
    return value if isinstance(value, SparseTensor) else wrong_type(name, "a sparse tensor", value)


def to_dense_or_sparse(policy: Conversions, value: object, name: str) -> Tensor | SparseTensor:
    value = unwrapped(value)
    return value if isinstance(value, SparseTensor) else to_tensor(policy, value, name)


CONVERTERS: dict[str, Converter] = {
    "Tensor": to_tensor,
    "TensorOrNumber": lambda policy, value, name: to_tensor(policy, value, name, numbers=True),
    "list[Tensor]": to_list(to_tensor, "a list of tensors"),
    "Joined": to_joined,
    "SparseTensor": to_sparse,
    "DenseOrSparse": to_dense_or_sparse,
    "list[SparseTensor]": to_list(to_sparse, "a list of sparse tensors"),
    "Size": to_size,
    "Shape": to_shape,
    "Axes": to_axes,
    "SizeList": only_listed(to_shape),
    "AxisList": only_listed(to_axes),
    "DType": lambda policy, value, name: policy.to_dtype(value),
    "Ratio": to_ratio,
    "int": to_int,
    "float": to_float,
    "bool": to_bool,
    "str": to_str,
}


@cache
def converter_for(annotation: str) -> Converter | None:
    first, *others = str(annotation).split(" | ")
    convert = CONVERTERS.get(first)
    if convert is None or not {*others} <= {"None", "Unknown"}:
        return None
    if not others:
        return convert
    optional, tolerant = "None" in others, "Unknown" in others
    kinds = (None, bool) if first == "bool" else (None,)

    def convert_or_pass(policy: Conversions, value: object, name: str) -> object:
        passes = (optional and value is None) or (tolerant and isinstance(value, Unknown) and value.kind in kinds)
        return value if passes else convert(policy, value, name)

    return convert_or_pass
