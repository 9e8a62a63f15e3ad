"""PyTorch's new tensors."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from tensorcli.binding.convert import described, to_shape, wrong_type
from tensorcli.binding.operation import Op
from tensorcli.binding.policy import DTypeObject
from tensorcli.binding.rows import Entry, Member, Row
from tensorcli.diagnostics.figures import Axes
from tensorcli.dialects.numpy.policy import POLICY as NUMPY
from tensorcli.dialects.torch.dtypes import dtype_object
from tensorcli.dialects.torch.policy import POLICY, TYPE_NAMES
from tensorcli.dialects.torch.shapes import in_format
from tensorcli.lang.frames import runtime
from tensorcli.ops import creation
from tensorcli.ops.casts import alias
from tensorcli.ops.layout import strides_like
from tensorcli.ops.literals import Leaves, items_of
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import Expr, less
from tensorcli.values import DType, Object, OpenList, Tensor, Unknown, dtypes, fail, operand, touch, view
from tensorcli.values.callables import Builtin
from tensorcli.values.calls import values_in
from tensorcli.values.open_tensor import open_tensor
from tensorcli.values.unknown import TensorNeeded

OPTIONS = "dtype=None, layout: _ = None, device: _ = None, requires_grad=False, pin_memory: _ = False"
LIKE_OPTIONS = f"{OPTIONS}, memory_format=None"


def require_differentiable(x: Tensor) -> None:
    if not dtypes.is_inexact(x.dtype):
        message = f"only floats can require gradients, and this tensor is {x.dtype}"
        fail("dtype", message, operand(x), hints=["write 1.0 for 1, or give a float dtype"], raises="RuntimeError")


def factory(names: str, rule: Callable[..., Tensor], signature: str, **fixed: Any) -> Row:
    """The row of a function that makes a tensor, and takes `requires_grad`."""

    @wraps(rule)
    def make(requires_grad: object = False, memory_format: object = ..., **arguments: Any) -> Tensor:
        result = rule(**arguments)
        if memory_format is not ...:
            result = in_format(result, arguments.get("x", result), memory_format)
        if requires_grad is True:
            require_differentiable(result)
            result.extras = {"requires_grad": True}
        return result

    make.further_parameters = ("requires_grad", "memory_format")  # type: ignore[attr-defined]
    return Row(names, make, signature, **fixed)


def _as_numbers(data: Any) -> Any:
    """In a list, PyTorch reads a tensor as the one number that it holds."""
    if isinstance(data, Tensor) and data.dialect is POLICY and data.rank:
        if isinstance(data.count, int) and data.count != 1:
            message = f"a tensor in this list must hold one number, and one is {data!r}"
            fail("not-scalar", message, operand(data), hints=["torch.stack joins tensors"], raises="ValueError")
        return view(data, (), lambda a: a.reshape(()))
    if isinstance(data, OpenList):
        return OpenList(data._count, _as_numbers(data.sample))
    return [_as_numbers(item) for item in data] if isinstance(data, list | tuple) else data


def tensor(data: object, dtype: DType | None = None) -> Tensor:
    """The nesting of the lists is the shape, and every item must have the same one.

    >>> torch.tensor([[1, 2, 3], [4, 5, 6]])
    """
    if not isinstance(data, Tensor | Unknown):
        if any(isinstance(x, Tensor) and x.rank and x.dialect is POLICY for x in values_in(data, 8)):
            data = _as_numbers(data)
        leaves = Leaves(data)
        if str in leaves.kinds:
            fail("dtype", "a PyTorch tensor cannot hold strings", raises="ValueError")
        if dtype is not None and dtypes.is_integer(dtype) and leaves.known:
            creation.require_in_range(data, dtype, wraps=True)
    elif isinstance(data, Tensor) and data.dtype == "string":
        fail("dtype", "a PyTorch tensor cannot hold strings", operand(data), raises="TypeError")
    result = creation.tensor_of(data, dtype)
    if isinstance(data, Tensor):
        _require_forwards(data)
        result.strides = strides_like(data.shape, data)
    return result


def _require_forwards(x: Tensor) -> None:
    for axis, (size, step) in enumerate(zip(x.shape, x.strides or ())):
        if x.dialect.name == "numpy" and less(step, 0) and less(1, size):
            named = operand(x)
            message = f"axis {axis} of {named.name} runs backwards in memory, which a PyTorch tensor cannot"
            figure, hints = Axes(named, axis, "reversed"), [f"copy it first: {named.name}.copy()"]
            fail("view-strides", message, named, figure=figure, hints=hints, raises="ValueError")


def as_tensor(data: object, dtype: DType | None = None) -> Tensor:
    """As `tensor`, but an array or a tensor of the right dtype shares its memory."""
    if isinstance(data, Tensor) and dtype in (None, data.dtype) and data.dtype != "string" and not data.scalar:
        _require_forwards(data)
        return data if data.dialect is POLICY else alias(data)
    return tensor(data, dtype)


def from_numpy(ndarray: object) -> Tensor:
    """The array's shape, dtype and memory. NumPy's float64 stays float64."""
    if isinstance(ndarray, Unknown):
        raise TensorNeeded(ndarray, NUMPY, sure=True)
    if not isinstance(ndarray, Tensor) or ndarray.scalar or ndarray.dialect.name not in ("numpy", "bare"):
        wrong_type("the argument of from_numpy", "a NumPy array", ndarray)
    return as_tensor(ndarray)


def legacy(*args: object, dtype: DType | None = None) -> Tensor:
    """Integers are sizes, and a list or an array is data.

    >>> torch.Tensor(2, 3)
    """
    if len(args) != 1:
        return creation.empty(to_shape(POLICY, args or (0,), "a size"), dtype)
    (given,) = args
    if isinstance(given, Unknown) and given.kind is None:
        if not given.can_open():
            raise given.blocks()
        given.report()  # sizes or data: either gives some tensor of this dtype
        return cast("Tensor", open_tensor(given.gap, POLICY, [dtype or POLICY.default_float]))
    is_size = isinstance(given, Object) and items_of(given) is not None and type(given).__name__ == "Size"
    whole = isinstance(given, Tensor) and given.scalar and dtypes.is_integer(given.dtype)
    if is_size or whole or isinstance(given, int | Expr) or getattr(given, "kind", None) is int:
        return creation.empty(to_shape(POLICY, given, "a size"), dtype)
    if isinstance(given, float | Unknown):
        hints = ["torch.tensor(x) makes a scalar"]
        fail("argument-type", f"this takes sizes or a list, not {described(given)}", hints=hints, raises="TypeError")
    if isinstance(given, Tensor) and given.dialect is POLICY:
        if dtype not in (None, given.dtype):
            hints = [f"convert it with .to(torch.{dtype})"]
            fail("dtype", f"this takes only a tensor of {dtype}, not {given.dtype}", operand(given), hints=hints)
        return alias(given)
    return tensor(given, dtype or POLICY.default_float)


def new(x: Tensor, *args: object) -> Tensor:
    """In the tensor's dtype: integers are sizes, and a list is data."""
    return legacy(*args, dtype=x.dtype)


def new_tensor(x: Tensor, data: object, dtype: DType | None = None) -> Tensor:
    """As `tensor`, in this tensor's dtype."""
    return tensor(data, dtype or x.dtype)


def require_holds(value: Tensor, dtype: DType) -> None:
    """PyTorch fills a tensor only with one number that its dtype can hold."""
    if value.rank:
        fail("not-scalar", f"the fill value must be one number, not {value!r}", operand(value))
    if dtype == "float32" or not dtypes.is_inexact(dtype):  # a fill of half precision overflows to infinity
        creation.require_number_fits(value.literal, dtype)


def full(size: object, fill_value: TensorOrNumber, dtype: DType | None = None) -> Tensor:
    """The given shape, filled with one number."""
    if isinstance(size, int | Expr):
        fail("argument-type", f"the size must be a tuple: write ({size!r},)", raises="TypeError")
    require_holds(fill_value, dtype or fill_value.dtype)
    return creation.full(to_shape(POLICY, size, "size"), fill_value, dtype)


def full_like(x: Tensor, fill_value: TensorOrNumber, dtype: DType | None = None, shape: object = None) -> Tensor:
    """The shape and dtype of another tensor, filled with one number."""
    return full(x.shape if shape is None else shape, fill_value, dtype or x.dtype)


def scalar_tensor(s: TensorOrNumber, dtype: DType | None = None) -> Tensor:
    """A tensor without axes, which is float32 unless told otherwise."""
    return full((), s, dtype or POLICY.default_float)


class TensorType(DTypeObject, Builtin):
    """`torch.FloatTensor`: a constructor, and an argument of `Tensor.type`."""

    def __init__(self, dtype: DType, title: str) -> None:
        self.__dict__.update(name=dtype, title=title)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        if "dtype" in kwargs:
            fail("arguments", f"{self.title} has no keyword dtype", hints=["torch.tensor has"], raises="TypeError")
        dtype = None if self.title == "torch.Tensor" else dtype_object(self.name)
        return Op(self.title, Row("", legacy), POLICY)(*args, **kwargs, dtype=dtype)

    def __setattr__(self, name: str, value: object) -> None:
        """What the program adds to the class belongs to its run."""
        touch(runtime().patches)
        runtime().patches[self.title, name] = value

    def __getattr__(self, name: str) -> object:
        method = POLICY.method(None, name) or (name[:1] != "_" and runtime().patches.get((self.title, name))) or None
        if method is None:
            raise AttributeError(name)
        return method

    def __repr__(self) -> str:
        return f"<class '{self.title}'>"


ROWS: list[Entry] = [
    factory("tensor", tensor, f"data, *, {OPTIONS}"),
    Row("as_tensor asarray", as_tensor, "data, dtype=None, device: _ = None"),
    Row("from_numpy", from_numpy),
    Member("Tensor", TensorType("float32", "torch.Tensor")),
    *(
        Member(f"{word}Tensor cuda.{word}Tensor", TensorType(dtype, f"torch.{word}Tensor"))
        for dtype, word in TYPE_NAMES.items()
    ),
    *(
        factory(name, getattr(creation, name), f"*size: shape, out=None, {OPTIONS}")
        for name in ("zeros", "ones", "empty")
    ),
    *(
        row
        for name in ("zeros", "ones", "empty")
        for row in (
            factory(f"{name}_like", getattr(creation, f"{name}_like"), f"input: x, *, {LIKE_OPTIONS}"),
            factory(f"Tensor.new_{name}", getattr(creation, f"{name}_like"), f"input: x, *size: shape, {OPTIONS}"),
        )
    ),
    factory("fill", full_like, "input: x, value: fill_value"),
    factory("full", full, f"size, fill_value, *, out=None, {OPTIONS}"),
    factory("full_like", full_like, f"input: x, fill_value, *, {LIKE_OPTIONS}"),
    factory("Tensor.new_full", full_like, f"input: x, size: shape, fill_value, *, {OPTIONS}"),
    factory("Tensor.new_tensor", new_tensor, f"input: x, data, *, {OPTIONS}"),
    factory("scalar_tensor", scalar_tensor, f"s, *, {OPTIONS}"),
    factory("eye", creation.eye, f"n: rows, m: columns = None, *, out=None, {OPTIONS}"),
    Row("Tensor.new", new),
]
