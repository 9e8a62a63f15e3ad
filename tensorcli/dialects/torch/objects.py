"""PyTorch's tensors as Python objects: conversions, copies and filling in place."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.policy import DTypeObject
from tensorcli.binding.registry import library
from tensorcli.binding.rows import Entry, Property, Routine, Row
from tensorcli.dialects.torch.creation import require_holds
from tensorcli.dialects.torch.devices import require_device
from tensorcli.dialects.torch.gradients import remember, require_grad, require_gradient_shape
from tensorcli.dialects.torch.policy import POLICY, TYPE_NAMES
from tensorcli.dialects.torch.shapes import contiguous, in_format
from tensorcli.dialects.torch.training import flow
from tensorcli.ops import casts, scalars
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.creation import owned
from tensorcli.ops.elementwise import require_apart, require_fits, require_writable, store
from tensorcli.ops.types import TensorOrNumber
from tensorcli.values import DType, Tensor, Unknown, fail, touch, unsupported


def cast(x: Tensor, dtype: DType, memory_format: object = None) -> Tensor:
    """The shape is kept. Floats become integers by dropping their fraction.

    >>> torch.tensor([1.8, -2.2]).long()
    """
    if dtype != x.dtype:
        return in_format(casts.cast(x, dtype), x, memory_format)
    # PyTorch takes any layout that is not channels-last for the contiguous format already.
    return contiguous(x, memory_format) if getattr(memory_format, "_rank", None) else x


def clone(x: Tensor, memory_format: object = None) -> Tensor:
    """The same shape and values, in memory of its own."""
    return in_format(casts.copy(x), x, memory_format)


def dtype_among(targets: tuple[object, ...]) -> DType | None:
    """The dtype that the arguments of a `to` ask for, if any does. The others name a device."""
    for target in targets:
        if isinstance(target, Tensor):
            return target.dtype
        if isinstance(target, DTypeObject) or hasattr(target, "host_type"):
            return POLICY.to_dtype(target)
        if isinstance(target, str) and target in (*TYPE_NAMES, "float", "long"):
            hints = [f"write torch.{target}"]
            fail("argument-type", f"a string names a device, and {target!r} is not one", hints=hints)
        require_device(target)
    return None


def to(
    x: Tensor, *targets: object, dtype: DType | None = None, copy: bool = False, memory_format: object = None
) -> Tensor:
    """The shape is kept. It takes a dtype, a device, both, or a tensor whose dtype to take."""
    return cast(clone(x, memory_format) if copy else x, dtype_among(targets) or dtype or x.dtype, memory_format)


def type_(x: Tensor, dtype: object = None) -> object:
    """Converts to a dtype or a tensor type. Without one, it gives the name of the tensor's type."""
    if dtype is None:
        return f"torch.{TYPE_NAMES.get(x.dtype, 'Complex')}Tensor"
    if isinstance(dtype, str):
        named = {f"torch.{word}Tensor": name for name, word in TYPE_NAMES.items()}.get(dtype.replace(".cuda", ""))
        return cast(x, named or unsupported(f"the type {dtype} is not supported"))
    return cast(x, POLICY.to_dtype(dtype))


def type_as(x: Tensor, other: Tensor) -> Tensor:
    """The shape is kept, and the dtype is the other tensor's."""
    return cast(x, other.dtype)


def itself(x: Tensor) -> Tensor:
    """The tensor itself: devices are not told apart."""
    return x


def numpy(x: Tensor, force: bool = False) -> Tensor:
    """A NumPy array of the same shape, dtype and memory."""
    if x.dtype == "bfloat16":
        fail("dtype", "NumPy has no bfloat16", hints=["convert with .float() first"], raises="TypeError")
    array = owned(casts.alias(x))
    array.dialect = library("numpy").package.POLICY
    return array


def fill_(x: Tensor, value: TensorOrNumber) -> Tensor:
    """Sets every element to one number."""
    require_holds(value, x.dtype)
    return store(x, casts.cast(value, x.dtype))


def zero_(x: Tensor) -> Tensor:
    """Sets every element to 0."""
    return fill_(x, POLICY.to_tensor(0))


def data(x: Tensor) -> Tensor:
    """The same shape and values, in the same memory."""
    twin = casts.alias(x)
    twin.step = x.step
    flow.mark(twin, False)
    return twin


def copy_(x: Tensor, src: TensorOrNumber) -> Tensor:
    """The source broadcasts to the tensor, which keeps its shape and dtype."""
    require_fits(x, broadcast(x, src), src)
    require_writable(x)
    require_apart(x, src)
    return store(x, src)


def is_tensor(obj: object) -> object:
    """Whether this is a PyTorch tensor."""
    if isinstance(obj, Unknown) and obj.kind is None:
        return obj.derived(bool)
    return getattr(obj, "dialect", None) is POLICY


def set_attribute(x: Tensor, name: str, value: Any) -> None:
    """Setting `data` gives the tensor another's shape and values."""
    if name == "data":
        source = (
            POLICY.tensor_argument(value, "data", False) if getattr(value, "dialect", None) is not POLICY else value
        )
        touch(x.__dict__)
        for field in ("shape", "dtype", "storage", "array", "strides", "symbols", "_drawn"):
            x.__dict__[field] = getattr(source, field)
    elif name == "requires_grad":
        require_grad(x, value)
    elif name in ("shape", "dtype", "device"):
        fail("attribute", f"a tensor's {name} cannot be set", raises="AttributeError")
    elif name != "grad" or value is not None:
        if name == "grad" and isinstance(value, Tensor):
            require_gradient_shape(x, value)
        remember(x, name, value)
    elif x.extras and "grad" in x.extras:
        touch(x.__dict__)
        x.extras = {key: kept for key, kept in x.extras.items() if key != "grad"}


_CASTS = {"float": "float32", "double": "float64", "half": "float16", "bfloat16": "bfloat16", "long": "int64"}
_CASTS |= {"int": "int32", "short": "int16", "char": "int8", "byte": "uint8", "bool": "bool"}
_CASTS |= {"cfloat": "complex64", "cdouble": "complex128"}

ROWS: list[Entry] = [
    *(Row(f"Tensor.{name}", cast, "input: x, *, memory_format=None", dtype=dtype) for name, dtype in _CASTS.items()),
    Row("Tensor.to", to),
    Row("Tensor.type", type_, "input: x, dtype=None, non_blocking: _ = False"),
    Row("Tensor.type_as", type_as, "input: x, other"),
    Row("clone Tensor.clone", clone, "input: x, *, memory_format=None"),
    Row("detach Tensor.detach", casts.alias, "input: x"),
    Property("Tensor.data", data),
    Row("Tensor.numpy", numpy, "input: x, *, force=False"),
    Row("Tensor.fill_", fill_, "input: x, value"),
    Row("zero_ Tensor.zero_", zero_, "input: x"),
    Row("Tensor.copy_", copy_, "input: x, src, non_blocking: _ = False"),
    Routine("Tensor.cpu", itself, "input: x, *, memory_format: _ = None"),
    Routine("Tensor.cuda", itself, "input: x, device: _ = None, non_blocking: _ = False, memory_format: _ = None"),
    Routine("Tensor.pin_memory Tensor.share_memory_ Tensor.resolve_conj Tensor.resolve_neg", itself),
    Routine("Tensor.item", scalars.item),
    Routine("Tensor.tolist", scalars.tolist),
    Routine("Tensor.__bool__ is_nonzero Tensor.is_nonzero", scalars.to_bool),
    Routine("Tensor.__int__", scalars.to_int),
    Routine("Tensor.__float__", scalars.to_float),
    Routine("Tensor.__index__", scalars.to_index),
    Routine("Tensor.__setattr__", set_attribute),
    Routine("is_tensor", is_tensor),
]
