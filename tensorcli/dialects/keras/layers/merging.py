"""Layers that make one tensor of several, and their forms as functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.layers import variant
from tensorcli.binding.rows import Link, Member, Routine
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Matmul
from tensorcli.dialects.keras.arguments import method, tf
from tensorcli.dialects.keras.calling import Phase, one_tensor
from tensorcli.dialects.keras.layer import Layer
from tensorcli.dialects.keras.versions import KERAS_2, only_in
from tensorcli.lang.frames import seen
from tensorcli.lang.protocols import call
from tensorcli.ops.axes import axis_of
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, size_text
from tensorcli.values import (
    OpenList,
    Tensor,
    Unknown,
    absent,
    build,
    current,
    fail,
    np,
    operand,
    require_equal,
    unsupported,
)


class Merge(Layer):
    supports_masking = True
    _count: int | None = None  # of inputs, where only one number will do

    def _accept(self, inputs: Any) -> list[Tensor]:
        inputs = seen(inputs)
        if isinstance(inputs, Unknown):
            raise inputs.blocks()
        if isinstance(inputs, OpenList):
            unsupported(f"the number of inputs of {self._layer_label()} is not known")
        if not isinstance(inputs, list | tuple) or not inputs or self._count not in (None, len(inputs)):
            self._layer_fail("argument-type", f"takes a list of {f'{self._count} ' if self._count else ''}tensors")
        ranks = [value.rank for value in inputs if isinstance(value, Tensor)]
        return [one_tensor(self, value, max(ranks, default=None)) for value in inputs]


class Elementwise(Merge):
    """The inputs broadcast, each with its batch first."""

    _kernel: Callable[..., Any]

    def build(self, input_shape: Any) -> None:
        batches = sorted({shape[0] for shape in input_shape if shape and isinstance(shape[0], int)})
        # Under `fit` and `predict` the layer may be built for a batch that is left open.
        if batches[1:] and batches[0] == 1 and current().state(Phase).training is None:
            self._layer_fail("shape-mismatch", f"cannot merge batches of 1 and {batches[1]} samples")

    def call(self, inputs: list[Tensor]) -> Tensor:
        rank = max(x.rank for x in inputs)
        # An input with fewer axes keeps its batch first, and is lined up from the right after that.
        shapes = [(*x.shape[:1], *(1,) * (rank - x.rank), *x.shape[1:]) for x in inputs]
        with self._layer_blamed():
            shape = broadcast_shapes(
                shapes, lambda: [operand(x, f"input {n}")._replace(shape=shapes[n]) for n, x in enumerate(inputs)]
            )

        def kernel(*arrays: Any) -> Any:
            return self._kernel(np.broadcast_arrays(*(array.reshape(each) for array, each in zip(arrays, shapes))))

        return build(shape, inputs[0].dtype, kernel, *inputs)


class Concatenate(Merge):
    """The sizes on `axis` add up, and all the others must be equal."""

    @method()
    def __init__(self, axis: object = -1, **options: Any) -> None:
        super().__init__(**options)
        if isinstance(axis, list | tuple):
            hints = ["write Concatenate()([a, b]), or use the function concatenate([a, b])"]
            fail("argument-type", "Concatenate takes an axis, not the tensors", hints=hints, raises="TypeError")
        self.axis = axis

    def call(self, inputs: list[Tensor]) -> Any:
        dtypes = {x.dtype for x in inputs}
        if len(dtypes) > 1 and self._compute_dtype in dtypes:
            with self._layer_blamed():
                only_in(KERAS_2, lambda: tf("concat", [absent((1,), dtype) for dtype in dtypes], 0), minor=True)
            inputs = [x if x.dtype == self._compute_dtype else tf("cast", x, self._compute_dtype) for x in inputs]
        with self._layer_blamed():
            return tf("concat", inputs, self.axis)


def batch_dot(x: Tensor, y: Tensor, axes: Axes | None = None) -> Tensor:
    """Sums one axis of each over their products, sample by sample; the other axes of `x` come before those of `y`."""
    if axes is None:
        axes = (x.rank - 1, y.rank - 1 if y.rank == 2 else y.rank - 2)
    left, right = axis_of(x, axes[0]), axis_of(y, axes[-1])
    first, second = operand(x, "input 0"), operand(y, "input 1")
    if 0 in (left, right):
        fail("axis-range", "axis 0 is the batch, and cannot be summed over", first, second, raises="ValueError")
    for one, other in ((0, 0), (left, right)):
        if require_equal(x.shape[one], y.shape[other]) is None:
            fail(
                "matmul-size",
                f"axis {one} of {first.name} has {size_text(x.shape[one])},"
                f" and axis {other} of {second.name} has {size_text(y.shape[other])}",
                first,
                second,
                figure=Matmul(first, second, one, other, None),
                clash=Clash(x.shape[one], y.shape[other]),
                raises="ValueError",
            )
    rest: Shape = (*x.shape[1:left], *x.shape[left + 1 :], *y.shape[1:right], *y.shape[right + 1 :])
    return absent((x.shape[0], *(rest or (1,))), x.dtype)


class Dot(Merge):
    """Sums one axis of each of two inputs over their products, sample by sample."""

    supports_masking = False
    _count = 2

    @method()
    def __init__(self, axes: Axes, normalize: object = False, **options: Any) -> None:
        super().__init__(**options)
        self.axes = axes

    def call(self, inputs: list[Tensor]) -> Tensor:
        with self._layer_blamed():
            return batch_dot(inputs[0], inputs[1], self.axes)


def _elementwise(name: str, kernel: Callable[[Any], Any], count: int | None = None) -> type[Layer]:
    return variant(Elementwise, name, _kernel=staticmethod(kernel), _count=count)


_CLASSES = [
    _elementwise("Add", lambda arrays: np.sum(arrays, 0)),
    _elementwise("Subtract", lambda arrays: arrays[0] - arrays[1], 2),
    _elementwise("Multiply", lambda arrays: np.prod(arrays, 0)),
    _elementwise("Average", lambda arrays: np.mean(arrays, 0)),
    _elementwise("Maximum", lambda arrays: np.max(arrays, 0)),
    _elementwise("Minimum", lambda arrays: np.min(arrays, 0)),
    Concatenate,
    Dot,
]


def _as_function(kind: type[Layer]) -> Callable[..., Any]:
    def merge(inputs: object, *settings: object, **options: object) -> Any:
        """Makes the layer of this name, and calls it."""
        return call(call(kind, *settings, **options), inputs)

    return merge


ROWS = [
    *(Member(f"layers.{kind.__name__}", kind) for kind in _CLASSES),
    *(Routine(f"layers.{kind.__name__.lower()}", _as_function(kind)) for kind in _CLASSES),
    Link("layers.merge", "keras.layers"),
]
