"""Normalisation: by statistics over some axes, and by a vector's length."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.ops.nn.checks import require_positive, require_rank, require_shape, wide
from tensorcli.shapes import Shape, Size, equal, product, shape_text, size_text
from tensorcli.values import Array, DType, Tensor, build, fail, np, operand, require_equal, requires
from tensorcli.values.assuming import note_assumption


def mean_over(array: Array, axes: tuple[int, ...]) -> Array:
    """Keeps the axes, and is silently NaN over no elements."""
    result: Array = array.sum(axes, keepdims=True) / np.prod([array.shape[axis] for axis in axes])
    return result


def standardized(array: Array, axes: tuple[int, ...], epsilon: float) -> Array:
    centred = wide(array) - mean_over(wide(array), axes)
    result: Array = centred / np.sqrt(mean_over(centred**2, axes) + epsilon)
    return result


def vector_length(array: Array, power: float, axes: int | tuple[int, ...]) -> Array:
    sizes = np.abs(wide(array))
    if abs(power) == np.inf:
        result = (
            sizes.max(axes, keepdims=True, initial=0) if power > 0 else sizes.min(axes, keepdims=True, initial=np.inf)
        )
    else:
        result = (
            (sizes**power).sum(axes, keepdims=True) ** (1 / power) if power else (sizes != 0).sum(axes, keepdims=True)
        )
    return np.asarray(result)


def shortened(array: Array, power: float, axes: tuple[int, ...], longest: float) -> Array:
    lengths = vector_length(array, power, axes)
    return np.asarray(array * np.where(lengths > longest, longest / lengths, 1))


def _along_channels(vector: Array, rank: int) -> Array:
    return vector.reshape((vector.size,) + (1,) * (rank - 2))


def _affine(array: Array, weight: Array | None, bias: Array | None) -> Array:
    array = array if weight is None else array * _along_channels(weight, array.ndim)
    return array if bias is None else array + _along_channels(bias, array.ndim)


def _require_per_channel(x: Tensor, *vectors: Tensor | None) -> None:
    require_rank(x, range(2, 65), "the input", "[batch, channels, ...]")
    for vector in vectors:
        if vector is not None and require_equal(x.shape[1], vector.count) is None:
            named, wanted = operand(x, "the input"), (x.shape[0], vector.count, *x.shape[2:])
            last = x.rank > 2 and equal(x.shape[-1], vector.count)
            fail(
                "norm-shape",
                f"the norm is for {size_text(vector.count)} channels,"
                f" and {named.name} has {size_text(x.shape[1])} on axis 1",
                named,
                operand(vector, "its parameter"),
                figure=Comparison(Operand("wanted", wanted), named, [1], "[batch, channels, ...]"),
                clash=Clash(x.shape[1], vector.count),
                hints=["its last axis has that size: the channels must be on axis 1"] if last else [],
                raises="RuntimeError",
            )


def require_several(x: Tensor, count: Size, what: str, hints: Sequence[str] = ()) -> None:
    """Statistics need more than one value."""
    if (single := equal(count, 1)) is None:
        note_assumption()
    if single:
        named = operand(x, "the input")
        message = f"{what} needs more than one value for each channel, and {named.name} is {shape_text(x.shape)}"
        fail("batch-of-one", message, named, clash=Clash(2, count, "at-most"), hints=hints, raises="ValueError")


def channel_norm(
    x: Tensor,
    mean: Tensor | None,
    variance: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    axes: tuple[int, ...] | None,
    epsilon: float,
    dtype: DType,
) -> Tensor:
    """Each channel is standardised over `axes`, or without them by the given statistics. The shape stays."""
    _require_per_channel(x, mean, variance, weight, bias)
    if axes is not None:
        return build(x.shape, dtype, lambda a, w, b: _affine(standardized(a, axes, epsilon), w, b), x, weight, bias)

    def kernel(a: Array, m: Array, v: Array, w: Array | None, b: Array | None) -> Array:
        return _affine(
            (wide(a) - _along_channels(m, a.ndim)) / np.sqrt(_along_channels(wide(v), a.ndim) + epsilon), w, b
        )

    return build(x.shape, dtype, kernel, x, mean, variance, weight, bias)


def group_norm(
    x: Tensor, groups: Size, weight: Tensor | None, bias: Tensor | None, epsilon: float, dtype: DType
) -> Tensor:
    """The channels of each sample are standardised in equal groups. The shape stays."""
    _require_per_channel(x, weight, bias)
    require_positive([groups], "num_groups")
    for vector in (weight, bias):
        if vector is not None:
            require_shape(vector, x.shape[1:2], "the parameter", "one for each channel", "norm-shape")
    if not requires(groups, "divides", x.shape[1]):
        named = operand(x, "the input")
        message = (
            f"the {size_text(x.shape[1])} channels of {named.name} do not split into {size_text(groups)} equal groups"
        )
        fail("groups", message, named, clash=Clash(groups, x.shape[1], "divides"))
    width = product(x.shape[1:]) // groups

    def kernel(a: Array, w: Array | None, b: Array | None) -> Array:
        return _affine(standardized(a.reshape(len(a), groups, width), (2,), epsilon).reshape(a.shape), w, b)  # type: ignore[arg-type]

    return build(x.shape, dtype, kernel, x, weight, bias, work=groups)


def layer_norm(
    x: Tensor,
    shape: Shape,
    weight: Tensor | None,
    bias: Tensor | None,
    epsilon: float,
    dtype: DType,
    centred: bool = True,
) -> Tensor:
    """The last axes, which must be `shape`, are standardised together. The shape stays."""
    if not shape:
        fail("norm-shape", "normalized_shape must have at least one size")
    for vector, role in ((weight, "the weight"), (bias, "the bias")):
        if vector is not None:
            require_shape(vector, shape, role, "the normalised shape", "norm-shape")
    first = x.rank - len(shape)
    bad = [axis for axis in range(max(first, 0), x.rank) if require_equal(x.shape[axis], shape[axis - first]) is None]
    if bad or first < 0:
        named = operand(x, "the input")
        wanted = Operand("wanted", (*x.shape[: max(first, 0)], *shape))
        fail(
            "norm-shape",
            f"the norm is over last axes of {shape_text(shape)}, and {named.name} is {shape_text(x.shape)}",
            named,
            figure=Comparison(wanted, named, bad if first >= 0 else (), "the last axes must be normalized_shape"),
            clash=Clash(x.shape[bad[-1]], shape[bad[-1] - first]) if bad else None,
            raises="RuntimeError",
        )
    axes = tuple(range(first, x.rank))

    def kernel(a: Array, w: Array | None, b: Array | None) -> Array:
        a = standardized(a, axes, epsilon) if centred else a / np.sqrt(mean_over(wide(a) ** 2, axes) + epsilon)
        return a * (1 if w is None else w) + (0 if b is None else b)

    # A size that only a condition ties to the norm's would be lost on the ops that follow.
    ends = (wanted if size_text(size) == "None" else size for size, wanted in zip(x.shape[first:], shape))
    return build((*x.shape[:first], *ends), dtype, kernel, x, weight, bias)


def unit_length(x: Tensor, power: float, axes: tuple[int, ...], floor: float, dtype: DType) -> Tensor:
    """Divides by the length over `axes`, or by `floor` if that is larger. The shape stays."""
    return build(x.shape, dtype, lambda a: a / np.maximum(vector_length(a, power, axes), floor), x)


def response_norm(x: Tensor, axis: int, before: int, after: int, bias: float, alpha: float, beta: float) -> Tensor:
    """Divides by a power of the summed squares of the neighbouring channels. The shape stays."""

    def kernel(a: Array) -> Array:
        channels = np.arange(a.shape[axis])
        offsets = channels[:, None] - channels
        sums = np.moveaxis(wide(a) ** 2, axis, -1) @ ((-before <= offsets) & (offsets <= after))
        result: Array = a / (bias + alpha * np.moveaxis(sums, -1, axis)) ** beta
        return result

    return build(x.shape, x.dtype, kernel, x, work=x.count * x.shape[axis])
