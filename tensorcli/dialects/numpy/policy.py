"""What NumPy decides for all its ops."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.operation import Op
from tensorcli.binding.operators import ARITHMETIC
from tensorcli.binding.policy import DTypeObject, Policy
from tensorcli.binding.registry import library
from tensorcli.dialects.numpy.traits import NumPyTraits
from tensorcli.ops.creation import owned
from tensorcli.ops.promotion import numpy_promotion
from tensorcli.values import DType, Object, SparseTensor, Tensor, current, dtypes, fail, np, operand, unsupported
from tensorcli.values.calls import values_in
from tensorcli.values.tensor import Storage

_SPELLINGS = {
    **{f"{dtypes.kind(name)}{dtypes.itemsize(name)}": name for name in dtypes.NAMES if name != "bfloat16"},
    **dict(zip("?bBhHiIlLefdFD", ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"])),
    "e": "float16",
    "f": "float32",
    "d": "float64",
    "half": "float16",
    "single": "float32",
    "double": "float64",
    "long": "int64",
    "intp": "int64",
    "uint": "uint64",
    "bool_": "bool",
    "U": "string",
}
_REARRANGING = ("reshape", "squeeze", "transpose", "T", "swapaxes", "moveaxis", "broadcast_to")
_DEFERRING = (*_REARRANGING[:-1], "clip", "round", "around", "argmax", "argmin", "argsort", "cumsum", "repeat")
# These call an argument's method of the same name, with keywords that PyTorch's methods refuse.
_CONVERTING = frozenset({"array", "asarray", "concatenate", "stack", "vstack", "hstack", "mean"})
_REFUSED_BY_TORCH = ("sum", "mean", "prod", "max", "min", "amax", "amin", "std", "var", "any", "all")
_SCALAR_CLASSES = {
    "b": (),
    "i": ("signedinteger", "integer", "number"),
    "u": ("unsignedinteger", "integer", "number"),
    "f": ("floating", "inexact", "number"),
    "c": ("complexfloating", "inexact", "number"),
    "S": ("str_", "character"),
}


def scalar_classes(dtype: DType) -> tuple[str, ...]:
    return tuple(f"numpy.{name}" for name in (dtype, *_SCALAR_CLASSES[dtypes.kind(dtype)], "generic"))


def _make_scalar(x: Tensor) -> None:
    """A scalar shares no memory with the array that it came from."""
    owned(x).scalar = True
    if x.data is None:
        stamp, x.storage = x.storage.stamp, Storage(None, x.storage.absence)
        x.storage.stamp = stamp  # the contents are the same
    elif x.data is not x.storage.array:
        x.array = x.data.copy()
        x.storage = Storage(x.array)


def _refuse_torch_tensor(op: Op, given: object) -> None:
    if isinstance(given, Tensor) and given.dialect.name == "torch":
        named = operand(given)
        message = f"{op.title} does not take a PyTorch tensor, and {named.name} is one"
        hints = [f"write {named.name}.{op.name}(), or convert it with {named.name}.numpy()"]
        fail("argument-type", message, named, hints=hints, raises="TypeError")


class PrintOptions(Object):
    def __init__(self) -> None:
        self.given: dict[str, Any] = {}


class NumPyPolicy(Policy):
    name = "numpy"
    title = "NumPy"
    library = "numpy"
    classes = ("numpy.ndarray",)
    priority = 1
    traits = NumPyTraits()
    default_float = "float64"
    default_int = "int64"
    ignored_keywords = frozenset({"device"})

    def promote(self, *operands: Tensor) -> DType:
        return numpy_promotion(operands)

    def to_dtype(self, value: object) -> DType:
        if isinstance(value, list | dict):
            unsupported("a structured dtype is not supported")
        if isinstance(value, str):
            value = _SPELLINGS.get(value.lstrip("<=|"), value)
        return super().to_dtype(DTypeObject("float64") if value is None else value)

    def missing_attribute(self, tensor: Tensor | SparseTensor, name: str) -> None:
        from tensorcli.binding.attributes import require_real

        # Any array may be a view of a memmap, which has these too.
        if isinstance(tensor, Tensor) and self.name == "numpy" and name not in ("flush", "filename", "offset"):
            require_real(tensor, name, "numpy", "a NumPy array")
        super().missing_attribute(tensor, name)

    def hand_back(self, op: Op, args: tuple[object, ...], result: object) -> None:
        """A result without axes is a scalar, unless the op only rearranges an array or has said otherwise.

        A ufunc, or a function that defers to the method of its name, gives a PyTorch tensor back as one.
        """
        if not isinstance(result, Tensor):
            return
        if op.name in _REFUSED_BY_TORCH and op.title == f"np.{op.name}" and args:
            _refuse_torch_tensor(op, args[0])
        if not result.shape and result.__dict__.get(
            "scalar", op.name not in _REARRANGING or getattr(args[0] if args else None, "scalar", False)
        ):
            _make_scalar(result)
        elif result.literal is not None:
            owned(result)
        is_ufunc = op.row.function.__name__ == "ufunc"
        if is_ufunc or op.name in _DEFERRING:
            for given in args[: 1 + is_ufunc]:
                if isinstance(given, Tensor) and given.dialect.name == "torch":
                    result.dialect, result.scalar = given.dialect, False
        for given in values_in(args, 2):
            if isinstance(given, Tensor) and isinstance(given.dialect, Policy) and given.dialect is not self:
                given.dialect.lend_to_numpy(op, given, result)

    def observe(self, name: str, args: tuple[object, ...], kwargs: dict[str, object], result: object) -> None:
        """NumPy reads a PyTorch tensor through its `numpy` method, which refuses one that requires gradients."""
        for given in values_in(args[:1], 3) if name in _CONVERTING else ():
            if isinstance(given, Tensor) and isinstance(given.dialect, Policy) and given.dialect.name == "torch":
                given.dialect.observe("numpy", (given,), {}, None)

    def inner_function(self, owner: str, name: str) -> object:
        return library("numpy").find(f"{owner}.{name}") if name in ("reduce", "accumulate", "outer", "at") else None

    def operate(self, method: str, *operands: object) -> object:
        if method in ("__eq__", "__ne__"):
            tensor, other = operands if isinstance(operands[0], Tensor) else operands[::-1]
            if isinstance(tensor, Tensor) and (other is None or (isinstance(other, str) and tensor.dtype != "string")):
                return library(self.library).find("full")(tensor.shape, method == "__ne__")
        elif method.strip("_") in ARITHMETIC and any(side is None for side in operands):
            fail("none-value", "an array cannot be combined with None", raises="TypeError")
        return super().operate(method, *operands)

    def type_names(self, tensor: Tensor | SparseTensor) -> tuple[str, ...]:
        scalar = isinstance(tensor, Tensor) and tensor.scalar
        return scalar_classes(tensor.dtype) if scalar else super().type_names(tensor)

    def text(self, tensor: Tensor | SparseTensor, quoted: bool) -> str:
        if not isinstance(tensor, Tensor) or tensor.data is None:
            return repr(tensor)
        array = tensor.data.astype(str) if tensor.dtype == "string" else tensor.data
        with np.printoptions(**current().state(PrintOptions).given):
            return (repr if quoted else str)(array[()] if tensor.scalar else array)


POLICY = NumPyPolicy()
