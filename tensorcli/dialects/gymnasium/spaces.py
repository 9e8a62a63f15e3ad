"""Spaces: the shape and the dtype of an observation or an action."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_shape, to_size, to_tensor
from tensorcli.binding.rows import Member
from tensorcli.binding.settings import no_effect
from tensorcli.dialects.companions.models import array
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.protocols import get_attribute
from tensorcli.shapes import Shape, Size, shape_text
from tensorcli.values import DType, Object, Tensor, Unknown, fail, operand, require_equal
from tensorcli.values.arguments import harmless


def fits(given: Shape, wanted: Shape) -> bool:
    return len(given) == len(wanted) and all(require_equal(*pair) is not None for pair in zip(given, wanted))


class Space(Object):
    shape: Shape
    _dtype: DType = "int64"
    seed = no_effect

    @property
    def dtype(self) -> Any:
        return get_attribute(self.sample(), "dtype")

    @dtype.setter
    def dtype(self, dtype: object) -> None:
        self._dtype = POLICY.to_dtype(dtype)

    @harmless("mask probability")
    def sample(self) -> Tensor:
        return array(self.shape, self._dtype)

    def contains(self, x: object) -> Unknown:
        return Unknown("it depends on data", bool)

    __contains__ = contains

    def _batched(self, count: Size) -> Space:
        return Box(0, 1, (count, *self.shape), self._dtype)


class Box(Space):
    """Arrays of one shape, which is that of the bounds unless it is given."""

    low = high = property(lambda self: self.sample())

    @harmless("seed")
    def __init__(self, low: object, high: object, shape: object = None, dtype: object = "float32") -> None:
        for bound in (low, high):
            if shape is None and isinstance(bound, Unknown) and bound.kind is None:
                raise bound.blocks()
        arrays = [bound for bound in (low, high) if isinstance(bound, Tensor) and bound.rank]
        self.shape = to_shape(POLICY, shape, "shape") if shape is not None else arrays[0].shape if arrays else (1,)
        self._dtype = POLICY.to_dtype(dtype)
        for bound in arrays:
            if not fits(bound.shape, self.shape):
                message = f"the bounds of a Box of {shape_text(self.shape)} cannot be {shape_text(bound.shape)}"
                fail("features", message, operand(bound, "a bound"), raises="ValueError")


class Discrete(Space):
    """One integer of `n`."""

    shape = ()

    @harmless("* seed")
    def __init__(self, n: object, *, start: object = 0) -> None:
        self.n, self.start = to_size(POLICY, n, "n"), start

    def _batched(self, count: Size) -> Space:
        return MultiDiscrete(array((count,), "int64"))


class MultiDiscrete(Space):
    """Integers, in the shape of `nvec`."""

    @harmless("* seed")
    def __init__(self, nvec: Any) -> None:
        self.nvec = to_tensor(POLICY, nvec, "nvec")
        self.shape = self.nvec.shape


ROWS = [
    Member("Space spaces.Space", Space),
    *(Member(f"spaces.{kind.__name__}", kind) for kind in (Box, Discrete, MultiDiscrete)),
]
