"""What a dialect decides for all its ops: conversion, promotion, and how its tensors behave as objects."""

from __future__ import annotations

from typing import Any, cast

from tensorcli.binding import registry
from tensorcli.binding.convert import wrong_type
from tensorcli.binding.operation import Op, OpHooks
from tensorcli.binding.rows import Property, Row
from tensorcli.lang.frames import runtime
from tensorcli.ops.literals import literal
from tensorcli.values import (
    DType,
    Object,
    SparseTensor,
    Tensor,
    Unknown,
    current,
    dtypes,
    fail,
    unsupported,
)
from tensorcli.values.callables import Bound
from tensorcli.values.calls import nearest
from tensorcli.values.receivers import spoil_changed
from tensorcli.values.unknown import TensorNeeded


class DTypeObject(Object):
    """A dtype as a program sees it: `np.float32`, `x.dtype`."""

    def __init__(self, name: DType) -> None:
        self.name = name

    def __eq__(self, other: object) -> bool:
        return self.name == (other.name if isinstance(other, DTypeObject) else other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name


class Policy(OpHooks):
    """NumPy's ways, which each framework's policy overrides where it differs."""

    library: str  # its import name
    classes: tuple[str, ...] = ()  # the dotted names of a dense tensor's classes

    def op(self, title: str, row: Row) -> Op:
        return Op(title, row, self)

    def lend_to_numpy(self, op: Op, given: Tensor, result: Tensor) -> None:
        """One of NumPy's ops has made `result` of this dialect's tensor. It may fail, or claim the result."""

    def to_tensor(self, value: object, dtype: DType | None = None) -> Tensor:
        context = current()
        outer, context.dialect = context.dialect, self
        try:
            if isinstance(value, Unknown) and value.kind is None:
                raise TensorNeeded(value, self)
            if not isinstance(value, Tensor) or dtype not in (None, value.dtype):
                return literal(value, dtype)
            if value.dialect is self:
                return value
            twin: Tensor = value.copy()
            twin.dialect = self
            return twin
        finally:
            context.dialect = outer

    def to_dtype(self, value: object) -> DType:
        if isinstance(value, Unknown):
            raise value.blocks()
        if isinstance(value, DTypeObject):
            return value.name
        # The program's `int` and `float` are stand-ins that know which host type they are.
        name = getattr(getattr(value, "host_type", None), "__name__", value)
        name = {"int": "int64", "float": "float64", "complex": "complex128", "str": "string"}.get(str(name), name)
        if isinstance(value, type) and hasattr(value, "_unfollowed"):
            unsupported("a subclass of an array is not supported")
        if not isinstance(name, str):
            wrong_type("dtype", "a dtype", value)
        if name not in dtypes.NAMES:
            unsupported(f"the dtype {name} is not supported", *nearest(str(name), dtypes.NAMES))
        return str(name)

    def method(self, tensor: object, name: str) -> Any:
        """The op behind `tensor.name`, or None."""
        owner = "SparseTensor" if isinstance(tensor, SparseTensor) else "Tensor"
        return registry.library(self.library).find(f"{owner}.{name}")

    def attribute(self, tensor: Tensor | SparseTensor, name: str) -> object:
        if tensor.extras and name in tensor.extras:
            return tensor.extras[name]
        found = self.method(tensor, name)
        if found is None:
            for kind in self.type_names(tensor):
                if (added := runtime().patches.get((kind, name))) is not None:  # the program has put it on the class
                    if not hasattr(added, "definition"):
                        unsupported(f"the attribute {name} that was added to {kind} is not supported")
                    return Bound(cast("Any", added), tensor)
            self.missing_attribute(tensor, name)
        if not isinstance(found, Op):
            return found
        return found(tensor) if isinstance(found.row, Property) else Bound(found, tensor)

    def missing_attribute(self, tensor: Tensor | SparseTensor, name: str) -> None:
        """Raises. An attribute that the framework is known to lack is an error; any other is only unsupported."""
        from tensorcli.binding.attributes import is_special_method

        if name.startswith("__") and not is_special_method(name) and not name.endswith(("state__", "reduce__")):
            fail("attribute", f"a tensor has no attribute {name}", raises="AttributeError")
        hints = nearest(name, self.attribute_names(tensor))
        message = f"the {self.title} tensor attribute {name} is not supported"
        spoil_changed(name, [tensor], Unknown(message, reported=True))
        unsupported(message, *hints)

    def attribute_names(self, tensor: Tensor | SparseTensor) -> list[str]:
        owner = "SparseTensor" if isinstance(tensor, SparseTensor) else "Tensor"
        return [name for name in registry.library(self.library).children(owner) if not name.startswith("_")]

    def defines(self, tensor: Tensor | SparseTensor, method: str) -> bool:
        return self.method(tensor, method) is not None

    def has_method(self, tensor: Tensor, name: str) -> bool:
        return isinstance(found := self.method(tensor, name), Op) and not isinstance(found.row, Property)

    def operate(self, method: str, *operands: object) -> object:
        subject = next((item for item in operands if isinstance(item, Tensor | SparseTensor)), None)
        found = self.method(subject, method)
        if found is None:
            unsupported(f"{method} is not supported on this {self.title} tensor")
        return found(*operands)

    def type_names(self, tensor: Tensor | SparseTensor) -> tuple[str, ...]:
        return (f"{self.library}.SparseTensor",) if isinstance(tensor, SparseTensor) else self.classes
