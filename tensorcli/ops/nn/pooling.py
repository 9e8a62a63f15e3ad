"""Pooling: fixed windows, adaptive windows, and putting maxima back."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnostics.figures import Bins
from tensorcli.ops.nn.checks import require_dtype, require_ids_below, require_positive, require_shape, wide
from tensorcli.ops.nn.windows import Layout, Slide, gather, numbers, positions
from tensorcli.shapes import Shape, product, size_text
from tensorcli.values import Array, DType, Tensor, build, np, operand, show


def _pooled_shape(x: Tensor, layout: Layout, slides: Sequence[Slide]) -> Shape:
    batch, channels, _ = layout.split(x.shape)
    return layout.join(batch, channels, [slide.result for slide in slides])


def _lowest(array: Array) -> float:
    return -np.inf if array.dtype.kind == "f" else False if array.dtype.kind == "b" else np.iinfo(array.dtype).min


def _over_taps(operator: np.ufunc, windows: Array, dims: int) -> Array:
    """Reduces the kernel's axes one at a time, the outer ones first: NumPy is slow on a short inner axis."""
    for axis in range(-dims, 0):
        windows = operator.reduce(windows, axis)
    return windows


def max_pool(x: Tensor, layout: Layout, slides: Sequence[Slide]) -> Tensor:
    """The largest value of each window. Batch and channels stay."""
    shape = _pooled_shape(x, layout, slides)

    def kernel(a: Array) -> Array:
        return layout.restored(
            _over_taps(np.maximum, gather(layout.standard(a), slides, _lowest(a)), layout.dims), shape
        )

    return build(shape, x.dtype, kernel, x, work=product(shape) * product(slide.kernel for slide in slides))


def _first_largest(values: Array, where: Array) -> Array:
    """For each row of taps, the position in `where` of its first maximum. Position -1 is padding."""
    inside = where >= 0
    largest = np.where(inside, values, _lowest(values)).max(-1, keepdims=True)
    chosen = (inside & ((values == largest) | (values != values))).argmax(-1)[..., None]
    found: Array = np.take_along_axis(np.broadcast_to(where, values.shape), chosen, -1)[..., 0]
    return found


def max_positions(x: Tensor, layout: Layout, slides: Sequence[Slide]) -> Tensor:
    """Where in its channel's flattened plane the maximum of each window is."""
    shape = _pooled_shape(x, layout, slides)
    taps = product(slide.kernel for slide in slides)

    def kernel(a: Array) -> Array:
        windows = gather(layout.standard(a), slides)
        rows = (*windows.shape[2 : 2 + layout.dims], *numbers([taps]))
        found = _first_largest(windows.reshape(*windows.shape[:2], *rows), positions(slides).reshape(rows))
        return layout.restored(found, shape)

    return build(shape, "int64", kernel, x, work=product(shape) * taps)


def average_pool(
    x: Tensor,
    layout: Layout,
    slides: Sequence[Slide],
    dtype: DType,
    count_padding: bool = False,
    divisor: int | None = None,
) -> Tensor:
    """The mean of each window. Batch and channels stay."""
    shape = _pooled_shape(x, layout, slides)

    def kernel(a: Array) -> Array:
        counted = slides
        if count_padding:
            counted = [s._replace(size=s.size + s.before + s.after, before=0, after=0) for s in slides]
        counts = divisor or _over_taps(np.add, (positions(counted) >= 0).astype(np.int64), layout.dims)
        sums = _over_taps(np.add, gather(wide(layout.standard(a)), slides), layout.dims)
        return layout.restored(sums / counts, shape)

    return build(shape, dtype, kernel, x, work=product(shape) * product(slide.kernel for slide in slides))


def power_pool(x: Tensor, layout: Layout, slides: Sequence[Slide], power: float) -> Tensor:
    """The p-norm of each window, without taking absolute values first."""
    shape = _pooled_shape(x, layout, slides)

    def kernel(a: Array) -> Array:
        windows = gather(wide(layout.standard(a)) ** power, slides)
        share = _over_taps(np.add, (positions(slides) >= 0).astype(np.int64), layout.dims)
        sums = _over_taps(np.add, windows, layout.dims) * np.prod(windows.shape[-layout.dims :]) / share
        return layout.restored(sums ** (1 / power), shape)

    return build(shape, x.dtype, kernel, x, work=product(shape) * product(slide.kernel for slide in slides))


def _bins(size: int, count: int) -> tuple[Array, Array]:
    """The start and the end of each of `count` windows that cover `size`."""
    steps = np.arange(count)
    return steps * size // max(count, 1), -(-(steps + 1) * size // max(count, 1))


def averaged_to(array: Array, sizes: Sequence[int]) -> Array:
    array = wide(array)
    for axis, count in zip(range(-len(sizes), 0), sizes):
        starts, ends = _bins(array.shape[axis], count)
        taps = starts[:, None] + np.arange((ends - starts).max(initial=1))
        inside = taps < ends[:, None]
        windows = np.moveaxis(array, axis, -1)[..., np.where(inside, taps, 0)]
        array = np.moveaxis(np.where(inside, windows, 0).sum(-1) / (ends - starts), -1, axis)
    return array


def adaptive_average(x: Tensor, sizes: Shape, dtype: DType) -> Tensor:
    """The last axes become `sizes`, whatever they were."""
    require_positive(sizes, "the output size", 0)
    show(lambda: Bins(operand(x), sizes))
    return build((*x.shape[: -len(sizes)], *sizes), dtype, lambda a: averaged_to(a, numbers(sizes)), x)


def adaptive_max(x: Tensor, sizes: Shape) -> tuple[Tensor, Tensor]:
    """The last axes become `sizes`. Also gives the flat position of each maximum."""
    require_positive(sizes, "the output size", 0)
    show(lambda: Bins(operand(x), sizes))
    dims, shape = len(sizes), (*x.shape[: -len(sizes)], *sizes)

    def planes(a: Array) -> Array:
        return a.reshape(*a.shape[:-dims], int(np.prod(a.shape[-dims:])))

    def find(a: Array) -> Array:
        where, inside = np.zeros((1,) * 2 * dims, np.int64), np.ones((1,) * 2 * dims, bool)
        for axis, (size, count) in enumerate(zip(a.shape[-dims:], numbers(sizes))):
            starts, ends = _bins(size, count)
            taps = starts[:, None] + np.arange((ends - starts).max(initial=1))
            others = tuple(other for other in range(2 * dims) if other not in (axis, dims + axis))
            where = where * size + np.expand_dims(taps, others)
            inside = inside & np.expand_dims(taps < ends[:, None], others)
        where = np.where(inside, where, -1).reshape(*where.shape[:dims], int(np.prod(where.shape[dims:])))
        return _first_largest(planes(a)[..., where], where)

    found = build(shape, "int64", find, x)
    values = build(
        shape, x.dtype, lambda a, at: np.take_along_axis(planes(a), planes(at), -1).reshape(at.shape), x, found
    )
    return values, found


def unpool(x: Tensor, indices: Tensor, sizes: Shape) -> Tensor:
    """Each value goes back to its position in a plane of `sizes`; the rest is zero."""
    require_dtype(indices, ("int64",), "the indices")
    require_shape(indices, x.shape, "the indices", "one for each value", "shape-mismatch", operand(x, "the input"))
    require_positive(sizes, "the output size", 0)
    count, dims = product(sizes), len(sizes)
    require_ids_below(indices, count, "index-range", "position", f"a plane has {size_text(count)} positions")

    def kernel(a: Array, at: Array) -> Array:
        rows = (*a.shape[:-dims], int(np.prod(a.shape[-dims:])))
        result = np.zeros((*rows[:-1], *numbers([count])), a.dtype)
        np.put_along_axis(result, at.reshape(rows), a.reshape(rows), -1)
        return result.reshape(*rows[:-1], *numbers(sizes))

    return build((*x.shape[:-dims], *sizes), x.dtype, kernel, x, indices)
