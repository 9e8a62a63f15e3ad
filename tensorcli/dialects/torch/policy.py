"""What PyTorch decides for all its ops."""

from __future__ import annotations

from typing import ClassVar

from tensorcli.binding.convert import described, wrong_type
from tensorcli.binding.policy import DTypeObject, Policy
from tensorcli.dialects.torch.functional.memory import lay_out
from tensorcli.dialects.torch.training import flow
from tensorcli.dialects.torch.traits import TorchTraits
from tensorcli.ops.creation import owned
from tensorcli.ops.literals import items_of
from tensorcli.ops.promotion import torch_promotion
from tensorcli.ops.scalars import element
from tensorcli.shapes import Expr
from tensorcli.values import DType, Object, SparseTensor, Tensor, Unknown, current, fail, operand, unsupported
from tensorcli.values.unknown import TensorNeeded

TYPE_NAMES = {
    "float32": "Float",
    "float64": "Double",
    "float16": "Half",
    "bfloat16": "BFloat16",
    "int64": "Long",
    "int32": "Int",
    "int16": "Short",
    "int8": "Char",
    "uint8": "Byte",
    "bool": "Bool",
}


def _is_array(value: object) -> bool:
    return isinstance(value, Tensor) and value.dialect.name == "numpy" and not value.scalar


class Defaults(Object):
    float_dtype: object = "float32"


class TorchPolicy(Policy):
    name = "torch"
    title = "PyTorch"
    library = "torch"
    classes = ("torch.Tensor",)
    priority = 2
    traits = TorchTraits()
    default_int = "int64"
    keeps_its_tensors = True
    own_methods = frozenset(
        {"size", "dim", "numel", "long", "contiguous", "unsqueeze", "permute", "narrow", "unbind", "masked_fill"}
        | {
            "view_as",
            "expand_as",
            "type_as",
            "new_zeros",
            "new_ones",
            "new_full",
            "squeeze_",
            "unsqueeze_",
            "transpose_",
        }
    )
    keyword_aliases: ClassVar[dict[str, str]] = {"axis": "dim", "keepdims": "keepdim", "x": "input", "a": "input"}
    ignored_keywords = frozenset({"device", "requires_grad", "pin_memory", "non_blocking", "layout", "generator"})

    @property
    def default_float(self) -> DType:  # type: ignore[override]
        dtype = current().state(Defaults).float_dtype
        return dtype if isinstance(dtype, str) else unsupported("the default dtype is not known here")

    def observe(self, name: str, args: tuple[object, ...], kwargs: dict[str, object], result: object) -> None:
        lay_out(name, args, kwargs, result)
        flow.follow(name, args, kwargs, result)

    def require_copyable(self, tensor: Tensor) -> None:
        if flow.is_computed(tensor):
            message = "deepcopy takes no tensor that was computed from one that requires gradients"
            fail("no-gradient", message, hints=["write x.detach().clone()"], raises="RuntimeError")

    def promote(self, *operands: Tensor) -> DType:
        return torch_promotion(operands)

    def tensor_argument(self, value: object, name: str, numbers: bool) -> Tensor:
        if isinstance(value, Tensor) and value.dialect.name == "bare":
            return self.to_tensor(value)
        if numbers and isinstance(value, Tensor) and value.scalar:
            value = element(value)
        if numbers and isinstance(value, int | float | complex | Expr | Unknown):
            return self.to_tensor(value)
        if isinstance(value, Unknown):
            raise TensorNeeded(value, self, sure=True)
        if isinstance(value, SparseTensor):
            unsupported(f"a sparse tensor is not supported as {name}")
        if isinstance(value, Tensor):
            named = operand(value, name)
            what = "a NumPy array" if value.dialect.name == "numpy" else f"a {value.dialect.title} tensor"
            hints = [f"convert it first: torch.as_tensor({named.name})"]
            message = f"PyTorch needs one of its own tensors here, and {named.name} is {what}"
            fail("argument-type", message, named, hints=hints, raises="TypeError")
        if isinstance(value, int | float | Expr) or items_of(value) is not None:
            hints = ["wrap it in torch.tensor(...); NumPy and TensorFlow would convert it unasked"]
            message = f"PyTorch needs a tensor here, not {described(value)}"
            fail("argument-type", message, hints=hints, raises="TypeError")
        return wrong_type(name, "a tensor", value)

    def to_dtype(self, value: object) -> DType:
        if isinstance(value, str) or (isinstance(value, DTypeObject) and "torch." not in repr(value)):
            hints = ["PyTorch has dtypes of its own, such as torch.float32"]
            fail("argument-type", f"{value!r} is not a PyTorch dtype", hints=hints, raises="TypeError")
        return super().to_dtype(value)

    def finish(self, result: object) -> None:
        if isinstance(result, Tensor) and result.literal is not None:
            owned(result)

    def type_names(self, tensor: Tensor | SparseTensor) -> tuple[str, ...]:
        is_parameter = (tensor.extras or {}).get("_parameter") == id(tensor)
        own = ("torch.nn.parameter.Parameter", "torch.nn.Parameter") if is_parameter else ()
        return (*own, *self.classes, f"torch.{TYPE_NAMES.get(tensor.dtype, '')}Tensor")

    def missing_attribute(self, tensor: Tensor | SparseTensor, name: str) -> None:
        from tensorcli.binding.attributes import require_real

        if isinstance(tensor, Tensor):
            require_real(tensor, name, "torch", "a PyTorch tensor")
        super().missing_attribute(tensor, name)

    def text(self, tensor: Tensor | SparseTensor, quoted: bool) -> str:
        from tensorcli.dialects.torch.text import tensor_text

        computed = tensor.data if isinstance(tensor, Tensor) else None
        return tensor_text(tensor, computed) if isinstance(tensor, Tensor) and computed is not None else repr(tensor)

    def operate(self, method: str, *operands: object) -> object:
        if len(operands) == 2 and method not in ("__getitem__", "__contains__"):
            left, right = operands
            if method == "__ne__" and (_is_array(left) or _is_array(right)):
                return True  # each declines the other, so Python compares the objects
            if method == "__eq__" and _is_array(left):
                left, right = right, left
            if isinstance(right, Tensor) and _is_array(right) and isinstance(left, Tensor):
                return self._with_array(method, left, right)
            if _is_array(left) and method not in ("__add__", "__sub__", "__mul__", "__matmul__"):
                unsupported("this operator is not supported between a NumPy array and a PyTorch tensor")
            if method in ("__eq__", "__ne__") and any(isinstance(side, list | tuple | str) for side in operands):
                return method == "__ne__"
        return super().operate(method, *operands)

    def _with_array(self, method: str, tensor: Tensor, array: Tensor) -> object:
        """PyTorch declines, so NumPy computes, and the result is wrapped as a tensor."""
        if method in ("__lt__", "__le__", "__gt__", "__ge__"):
            self.tensor_argument(array, "the right side", True)
        plain = method.replace("__i", "__")
        result = array.dialect.operate(plain, array.dialect.to_tensor(tensor), array)
        return owned(self.to_tensor(result)) if isinstance(result, Tensor) else result


POLICY = TorchPolicy()
