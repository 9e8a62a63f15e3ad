"""Convolution layers, in one to three dimensions."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Member
from tensorcli.diagnostics import Clash
from tensorcli.dialects.keras.activations import Activating, activated
from tensorcli.dialects.keras.arguments import choice, method, sizes_per_axis
from tensorcli.dialects.keras.calling import one_tensor
from tensorcli.dialects.keras.checks import defined, expect_axes, expect_size
from tensorcli.dialects.keras.layers.windows import Spatial, ranked
from tensorcli.dialects.keras.versions import KERAS_2_2, KERAS_3, OLD, follows, named, only_in, possible
from tensorcli.shapes import Shape, Size, less, product, size_text
from tensorcli.values import Tensor, absent, fail, requires, unsupported, warn
from tensorcli.values.costs import count_weights

_OLD_NAMES = {
    "nb_filter": "filters",
    "filter_length": "kernel_size",
    "subsample": "strides",
    "subsample_length": "strides",
    "border_mode": "padding",
    "dim_ordering": "data_format",
    "atrous_rate": "dilation_rate",
    "bias": "use_bias",
}


class Convolution(Spatial, Activating):
    """Each spatial size becomes the number of positions of the kernel, and the channels become `filters`."""

    def __init__(self, *args: Any, **options: Any) -> None:
        if "nb_row" in options and "nb_col" in options:
            options["kernel_size"] = options.pop("nb_row"), options.pop("nb_col")
        if (length := options.pop("input_length", None)) is not None and "input_dim" in options:
            options["input_shape"] = length, options.pop("input_dim")
        elif "input_dim" in options:
            options["input_shape"] = None, options.pop("input_dim")
        sizes = args[1 : self._rank + 1]
        if len(args) == self._rank + 1 and self._rank > 1 and all(isinstance(size, int) for size in sizes):
            args = (args[0], sizes) if self._means_kernel(sizes, options) else args
        if len(args) > 4 and isinstance(self, Transposed):
            unsupported(f"the versions of {type(self).__name__} differ in what follows padding: name the arguments")
        if "depth_multiplier" in options and not isinstance(self, Separable):
            unsupported(f"the keyword depth_multiplier of {type(self).__name__} is not supported")
        self._configure(*args, **options)

    def _means_kernel(self, sizes: Shape, options: dict[str, object]) -> bool:
        """Whether `Conv2D(32, 3, 3)` has a 3x3 kernel, as in Keras 1 and 2.2, and not a stride of 3."""
        if follows(KERAS_2_2) or (possible() >= KERAS_2_2 and (follows(OLD) or "strides" in options)):
            return True
        if possible() >= KERAS_2_2 and sizes[0] == sizes[1] != 1:
            warn(
                "keras-version",
                f"{named(possible() - KERAS_2_2)} read this as a kernel of {sizes[0]} with a stride of {sizes[1]},"
                f" and Keras 2.2 as a kernel of {'x'.join(map(size_text, sizes))}",
                hints=["the stride is followed here; kernel_size= and strides= mean the same in every version"],
            )
        return False

    @method(**_OLD_NAMES)
    def _configure(
        self,
        filters: Size | None,
        kernel_size: Shape,
        strides: Shape = (1,),
        padding: object = "valid",
        data_format: object = None,
        dilation_rate: Shape = (1,),
        *,
        groups: Size = 1,
        activation: object = None,
        use_bias: bool = True,
        depth_multiplier: Size = 1,
        output_padding: Shape | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._lay_out(data_format)
        rank = self._rank
        self.filters = None if filters is None else sizes_per_axis((filters,), 1, "filters")[0]
        self.kernel_size = sizes_per_axis(kernel_size, rank, "kernel_size")
        self.strides = sizes_per_axis(strides, rank, "strides")
        self.dilation_rate = sizes_per_axis(dilation_rate, rank, "dilation_rate")
        self.output_padding = output_padding and sizes_per_axis(output_padding, rank, "output_padding", 0)
        self.padding = choice(padding, "padding", "valid", "same", *["causal"] * (rank == 1))
        self.groups, self.depth_multiplier = groups, depth_multiplier
        self.activation, self.use_bias = activation, use_bias
        if less(1, product(self.strides)) and less(1, product(self.dilation_rate)):
            only_in(KERAS_3, lambda: fail("value", "strides above 1 cannot be combined with a dilation_rate above 1"))
        if filters is not None:
            self._share(filters, "filters")

    def _share(self, count: Size, noun: str) -> Size:
        if not requires(self.groups, "divides", count):
            problem = f"cannot split {size_text(count)} {noun} into {size_text(self.groups)} groups"
            self._layer_fail("groups", problem, clash=Clash(self.groups, count, "divides"))
        return count if self.groups == 1 else count // self.groups

    def _accept(self, inputs: Any) -> Tensor:
        axes = self._input_axes or ()
        x = one_tensor(self, inputs, len(axes))
        expect_axes(self, x, axes, at_least=type(self)._kernels is Convolution._kernels and x.rank > len(axes))
        # Further leading axes count as batch axes in tf.keras 2, and in Keras 3 outside a functional model.
        only_in(OLD | KERAS_3 if x.node else OLD, lambda: expect_axes(self, x, axes))
        return x

    def build(self, input_shape: Any) -> None:
        self._channels = defined(self, input_shape, self._channel_axis)
        self._made = self._kernels(self._channels)
        self.bias = self._weight("bias", self._made) if self.use_bias else None
        self.built = True

    def _kernels(self, channels: Size) -> Size:
        """Makes the kernels, and says how many channels they give."""
        assert self.filters is not None
        self.kernel = self._weight("kernel", *self.kernel_size, self._share(channels, "channels"), self.filters)
        return self.filters

    def _positions(self, x: Tensor) -> Shape:
        return self._slide(x, self.kernel_size, self.strides, self.padding, self.dilation_rate)

    def call(self, inputs: Tensor) -> Any:
        expect_size(self, inputs, self._channel_axis, self._channels, "channels")
        positions = self._positions(inputs)
        shape = self._shape(inputs, positions, self._made)
        if isinstance(self, Transposed | LocallyConnected):  # the kernel of the latter has each position in it
            positions = self._spatial(inputs) if isinstance(self, Transposed) else ()
        kernels = [weight for weight in self._own_weights if weight is not self.bias]
        count_weights([*inputs.shape[: -self._rank - 1], *positions], kernels)
        return activated(self._activation, absent(shape, self._compute_dtype, "random"))


class Transposed(Convolution):
    """Each spatial size is multiplied by its stride, plus the kernel's overhang if the padding is "valid"."""

    def _kernels(self, channels: Size) -> Size:
        assert self.filters is not None
        self.kernel = self._weight("kernel", *self.kernel_size, self.filters, channels)
        return self.filters

    def _positions(self, x: Tensor) -> Shape:
        sizes = []
        for axis, size in enumerate(self._spatial(x)):
            stride, reach = self.strides[axis], self.dilation_rate[axis] * (self.kernel_size[axis] - 1) + 1
            if self.output_padding:
                trimmed = 0 if self.padding == "valid" else 2 * (reach // 2)
                sizes.append((size - 1) * stride + reach - trimmed + self.output_padding[axis])
            elif self.padding == "same" or not less(stride, reach):
                sizes.append(size * stride)
            else:
                sizes.append(size * stride + reach - stride)
        return tuple(sizes)


class Separable(Convolution):
    """As a convolution: the positions of the kernel, and `filters` channels."""

    def _kernels(self, channels: Size) -> Size:
        assert self.filters is not None
        self.depthwise_kernel = self._weight("depthwise_kernel", *self.kernel_size, channels, self.depth_multiplier)
        spread = channels * self.depth_multiplier
        self.pointwise_kernel = self._weight("pointwise_kernel", *(1,) * self._rank, spread, self.filters)
        return self.filters


class Depthwise(Convolution):
    """The positions of the kernel, and `depth_multiplier` channels for each one."""

    def __init__(self, *args: Any, **options: Any) -> None:
        if len(args) > 5:
            unsupported(f"{type(self).__name__} is not supported with so many arguments")
        options |= zip(("depth_multiplier", "data_format"), args[3:])
        self._configure(None, *args[:3], **options)

    def _kernels(self, channels: Size) -> Size:
        self.kernel = self._weight("kernel", *self.kernel_size, channels, self.depth_multiplier)
        return channels if self.depth_multiplier == 1 else channels * self.depth_multiplier


class LocallyConnected(Convolution):
    """As a convolution, with a kernel of its own for each position, so every size must be fixed."""

    def build(self, input_shape: Any) -> None:
        assert self.filters is not None
        sample = absent(
            [1, *(defined(self, input_shape, axis) for axis in range(1, self._rank + 2))], self._compute_dtype
        )
        self._channels, self._made, places = sample.shape[self._channel_axis], self.filters, self._positions(sample)
        self.kernel = self._weight("kernel", product(places), product(self.kernel_size) * self._channels, self._made)
        self.bias = self._weight("bias", *places, self._made) if self.use_bias else None


_FAMILIES: list[tuple[type[Spatial], str, tuple[int, ...]]] = [
    (Convolution, "Conv{}D Convolution{}D AtrousConvolution{}D", (1, 2, 3)),
    (Transposed, "Conv{}DTranspose Convolution{}DTranspose Deconv{}D Deconvolution{}D", (1, 2, 3)),
    (Separable, "SeparableConv{}D SeparableConvolution{}D", (1, 2)),
    (Depthwise, "DepthwiseConv{}D", (1, 2)),
    (LocallyConnected, "LocallyConnected{}D", (1, 2)),
]

ROWS = [
    Member(" ".join(f"layers.{name.format(rank)}" for name in names.split()), ranked(base, names.split()[0], rank))
    for base, names, ranks in _FAMILIES
    for rank in ranks
]
