"""What rules and the interpreter may ask of a dialect."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from tensorcli.values.dtypes import DType

if TYPE_CHECKING:
    from tensorcli.values.tensor import SparseTensor, Tensor
    from tensorcli.values.traits import Traits


class Dialect(ABC):
    name: str  # "bare", "numpy", "torch", "tf" or "jax"
    title: str  # as in a sentence: "PyTorch"
    priority: int  # an operator between tensors of two dialects follows the higher
    default_float: DType
    default_int: DType
    traits: Traits

    @abstractmethod
    def to_tensor(self, value: object, dtype: DType | None = None) -> Tensor:
        """A number, a nested list or a tensor of any dialect, as this dialect reads it."""

    @abstractmethod
    def promote(self, *operands: Tensor) -> DType:
        """The dtype in which `operands` meet. Fails where the framework refuses to mix them."""

    @abstractmethod
    def attribute(self, tensor: Tensor | SparseTensor, name: str) -> object:
        """`tensor.name`: a property's value or a bound method."""

    @abstractmethod
    def operate(self, method: str, *operands: object) -> object:
        """An operator or protocol by its special name, such as "__add__" or "__len__", on operands in source order."""

    @abstractmethod
    def defines(self, tensor: Tensor | SparseTensor, method: str) -> bool:
        """Whether `operate` knows `method` for this tensor."""

    @abstractmethod
    def has_method(self, tensor: Tensor, name: str) -> bool:
        """Whether `tensor.name` is a method, and not a property."""

    @abstractmethod
    def type_names(self, tensor: Tensor | SparseTensor) -> tuple[str, ...]:
        """The dotted names of the tensor's classes, most specific first, for `type` and `isinstance`."""

    def require_concrete(self, tensor: Tensor, purpose: str) -> None:  # noqa: B027
        """`purpose` needs the values of `tensor` as Python numbers. Fails where the framework is only tracing it."""

    @abstractmethod
    def text(self, tensor: Tensor | SparseTensor, quoted: bool) -> str:
        """`str(tensor)`, or with `quoted` `repr(tensor)`."""
