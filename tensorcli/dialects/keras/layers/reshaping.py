"""Layers that rearrange, pad, crop or repeat."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.rows import Member
from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Copies
from tensorcli.diagnostics.figures import Reshape as ReshapeFigure
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.activations import like
from tensorcli.dialects.keras.arguments import data_format_of, method, sizes_per_axis, tf
from tensorcli.dialects.keras.calling import one_tensor
from tensorcli.dialects.keras.checks import SPATIAL_AXES, refuse
from tensorcli.dialects.keras.layer import Layer
from tensorcli.dialects.keras.layers.windows import Spatial, ranked
from tensorcli.ops.literals import items_of
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, less, made, product, shape_text, size_text, symbol
from tensorcli.values import Tensor, Unknown, build, fail, operand, require_equal, requires, show, unsupported


def _regrouped(x: Tensor, shape: Shape) -> Tensor:
    return build(shape, x.dtype, lambda array: array.reshape(shape), x, moves=True)


class Flatten(Layer):
    """Keeps the batch, and joins the other axes into one."""

    def __init__(self, data_format: object = None, **options: Any) -> None:
        super().__init__(**options)
        self.data_format = data_format_of(data_format)

    def _accept(self, inputs: Any) -> Tensor:
        return one_tensor(self, inputs, 2)

    def call(self, inputs: Tensor) -> Tensor:
        shape = (*inputs.shape[:1], product(inputs.shape[1:]))
        return _regrouped(inputs, shape) if self.data_format == "channels_last" else like(inputs, shape)


class Reshape(Layer):
    """Keeps the batch, and gives each sample `target_shape`, in which one size may be -1."""

    @method()
    def __init__(self, target_shape: object, **options: Any) -> None:
        super().__init__(**options)
        if isinstance(target_shape, int):
            fail("argument-type", f"target_shape must be a tuple: write ({target_shape},)", raises="TypeError")
        if any(size is None for size in items_of(target_shape) or ()):
            unsupported("a target_shape with None is not supported", "-1 stands for a size to work out")
        self.target_shape = to_shape(POLICY, target_shape, "target_shape")
        if self.target_shape.count(-1) > 1:
            fail("reshape-infer", "only one size of target_shape can be -1", raises="ValueError")

    def _accept(self, inputs: Any) -> Tensor:
        return one_tensor(self, inputs, 2)

    def call(self, inputs: Tensor) -> Tensor:
        count, target = product(inputs.shape[1:]), self.target_shape
        asked = product(size for size in target if size != -1)
        if -1 in target and requires(asked, "divides", count):
            target = tuple(made(count // asked, "inferred", count, asked) if size == -1 else size for size in target)
        elif -1 in target or require_equal(asked, count) is None:
            given = operand(inputs, "its input")
            outcome = f"is not a multiple of {size_text(asked)}" if -1 in target else f"needs {size_text(asked)}"
            title = self._layer_label()
            fail(
                "reshape-size",
                f"each sample of {given.name} has {size_text(count)} elements, {'which' if -1 in target else 'and'}"
                f" {'' if -1 in target else shape_text(target) + ' '}{outcome}, so {title} cannot reshape it",
                given,
                figure=ReshapeFigure(Operand("one sample", inputs.shape[1:], inputs.dtype), target, None),
                clash=Clash(asked, count, "divides" if -1 in target else "equal"),
                hints=["target_shape leaves out the batch axis"] * (target[:1] == inputs.shape[:1]),
                labels=self._layer_made_at(),
                raises="ValueError",
            )
        return _regrouped(inputs, (*inputs.shape[:1], *target))


class Permute(Layer):
    """Keeps the batch, and puts the other axes in the order `dims`, which counts from 1."""

    @method()
    def __init__(self, dims: Axes, **options: Any) -> None:
        super().__init__(**options)
        if sorted(dims) != list(range(1, len(dims) + 1)):
            message = f"dims must name each axis from 1 to {len(dims)} once, and is {shape_text(dims)}"
            fail("permutation", message, hints=["axis 0 is the batch, and stays first"], raises="ValueError")
        self.dims = dims
        self._input_axes = ("batch", *(f"axis{n}" for n in sorted(dims)))

    def call(self, inputs: Tensor) -> Any:
        return tf("transpose", inputs, (0, *self.dims))


class RepeatVector(Layer):
    """[batch, features] gives [batch, n, features]."""

    _input_axes = ("batch", "features")

    @method()
    def __init__(self, n: Size, **options: Any) -> None:
        super().__init__(**options)
        self.n = n

    def call(self, inputs: Tensor) -> Tensor:
        shape = (inputs.shape[0], self.n, inputs.shape[1])
        return build(shape, inputs.dtype, lambda array: array[:, None].repeat(self.n, 1), inputs, moves=True)


class UpSampling(Spatial):
    """Each spatial size is multiplied by its factor."""

    @method(length="size", dim_ordering="data_format")
    def __init__(
        self, size: Shape = (2,), data_format: object = None, interpolation: object = None, **options: Any
    ) -> None:
        super().__init__(**options)
        self._lay_out("channels_last" if self._rank == 1 else data_format)
        self.size = sizes_per_axis(size, self._rank, "size")

    def call(self, inputs: Tensor) -> Tensor:
        spatial = tuple(size * factor for size, factor in zip(self._spatial(inputs), self.size))
        return like(inputs, self._shape(inputs, spatial))


def _margins(given: object, rank: int, name: str) -> list[Size]:
    """The amount on both sides together, for each axis."""
    if isinstance(given, Unknown):
        return [symbol(low=0) for _ in range(rank)]
    items = items_of(given)
    pairs = [given] * rank if items is None or rank == 1 else list(items)
    if len(pairs) != rank:
        fail("rank", f"{name} has {len(pairs)} entries, and a {rank}D layer takes {rank}", raises="ValueError")
    sides = [sizes_per_axis(to_shape(POLICY, pair, name), 2, name, 0) for pair in pairs]
    return [before + after for before, after in sides]


class ZeroPadding(Spatial):
    """Each spatial size grows by the padding on its two sides."""

    @method(dim_ordering="data_format")
    def __init__(self, padding: object = 1, data_format: object = None, **options: Any) -> None:
        super().__init__(**options)
        self._lay_out(data_format or ("channels_last" if self._rank == 1 else None))
        self._margins = _margins(padding, self._rank, "padding")

    def call(self, inputs: Tensor) -> Tensor:
        spatial = tuple(size + margin for size, margin in zip(self._spatial(inputs), self._margins))

        def figure() -> Copies:
            shape = self._shape(inputs, spatial)
            notes = [f"+ {size_text(new - old)}" * (new != old) for old, new in zip(inputs.shape, shape)]
            return Copies(operand(inputs, "input"), shape, notes, None, "")

        show(figure)
        return like(inputs, self._shape(inputs, spatial))


class Cropping(Spatial):
    """Each spatial size shrinks by the cropping on its two sides."""

    @method(dim_ordering="data_format")
    def __init__(self, cropping: object = None, data_format: object = None, **options: Any) -> None:
        super().__init__(**options)
        self._lay_out("channels_last" if self._rank == 1 else data_format)
        self._margins = _margins(int(self._rank != 2) if cropping is None else cropping, self._rank, "cropping")

    def call(self, inputs: Tensor) -> Tensor:
        sizes = self._spatial(inputs)
        for name, size, margin in zip(SPATIAL_AXES[self._rank], sizes, self._margins):
            if less(margin, size) is False:
                message = f"{{layer}} removes {size_text(margin)} from the {name} axis, and {{x}} has {size_text(size)}"
                clash = Clash(margin + 1, size, "at-most")
                refuse(self, "negative-size", message, inputs, self._input_axes or (), clash=clash)
        spatial = tuple(size - margin for size, margin in zip(sizes, self._margins))
        return like(inputs, self._shape(inputs, spatial))


_CLASSES = [
    *(Flatten, Reshape, Permute, RepeatVector),
    *(ranked(base, f"{base.__name__}{{}}D", n) for base in (UpSampling, ZeroPadding, Cropping) for n in (1, 2, 3)),
]

ROWS = [Member(f"layers.{kind.__name__}", kind) for kind in _CLASSES]
