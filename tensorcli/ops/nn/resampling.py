"""Resizing by interpolation, and sampling at the points of a grid."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product as corners
from typing import NamedTuple

from tensorcli.ops.nn.checks import require_positive, require_rank, require_shape, shared_float, wide
from tensorcli.ops.nn.windows import numbers
from tensorcli.shapes import Shape, Size, made, product, shape_text
from tensorcli.values import Array, DType, Tensor, build, dtypes, fail, np, unsupported


class Method(NamedTuple):
    """`points` says which points of the two grids line up: pixel "centres", the two "corners", or the "origin"."""

    kind: str  # "nearest", "linear", "cubic", "area", or the name of a filter
    points: str = "centres"
    antialias: bool = False


def scaled(size: Size, factor: float) -> Size:
    """floor(size * factor), which keeps the origin of `size`."""
    if factor == int(factor):
        return size * int(factor)
    top, bottom = factor.as_integer_ratio()
    if isinstance(size, int):
        exact = size * top // bottom
        return exact if exact == int(int(size) * factor) else made(int(int(size) * factor), "scaled", size)
    return size * top // bottom if bottom <= 1024 else unsupported(f"a symbolic size cannot be scaled by {factor:g}")


def _cubic(distance: Array, sharpness: float) -> Array:
    d = np.abs(distance)
    inner = ((sharpness + 2) * d - (sharpness + 3)) * d * d + 1
    return np.where(d <= 1, inner, np.where(d < 2, (((d - 5) * d + 8) * d - 4) * sharpness, 0))


def _mitchell(distance: Array) -> Array:
    d = np.abs(distance)
    return np.where(
        d < 1, (7 / 6 * d - 2) * d * d + 8 / 9, np.where(d < 2, ((2 - 7 / 18 * d) * d - 10 / 3) * d + 16 / 9, 0)
    )


FILTERS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda d: np.maximum(1 - np.abs(d), 0),
    "cubic": lambda d: _cubic(d, -0.5),
    "lanczos3": lambda d: np.sinc(d) * np.sinc(d / 3) * (np.abs(d) < 3),
    "lanczos5": lambda d: np.sinc(d) * np.sinc(d / 5) * (np.abs(d) < 5),
    "gaussian": lambda d: np.exp(-2 * d * d) * (np.abs(d) < 1.5),
    "mitchellcubic": _mitchell,
}


def _sources(count: int, step: float, points: str) -> Array:
    """Where in the input each output pixel lies."""
    return (np.arange(count) + 0.5) * step - 0.5 if points == "centres" else np.arange(count) * step


def _weights(size: int, count: int, step: float, method: Method, cubic_steps: int) -> Array:
    """[count, size]: how much of each input pixel goes into each output pixel."""
    sources, pixels = _sources(count, step, method.points)[:, None], np.arange(size)
    weights: Array
    if method.kind == "area":
        starts = np.arange(count)[:, None] * step
        ends = np.where(pixels == size - 1, np.inf, pixels + 1)
        return np.asarray(np.maximum(np.minimum(starts + step, ends) - np.maximum(starts, pixels), 0) / step)
    if method.kind == "cubic" and not method.antialias:
        sources = np.round(sources * cubic_steps) / cubic_steps if cubic_steps else sources
        if not cubic_steps or method.points != "centres":  # taps beyond an edge read the edge
            taps, weights = np.floor(sources) + np.arange(-1, 3), np.zeros((count, size))
            np.add.at(
                weights, (np.arange(count)[:, None], taps.clip(0, size - 1).astype(int)), _cubic(taps - sources, -0.75)
            )
            return weights
    elif method.kind == "linear" and not method.antialias:
        sources = sources.clip(0, size - 1)
    weights = FILTERS[method.kind]((pixels - sources) / (max(step, 1) if method.antialias else 1))
    return np.asarray(weights / weights.sum(1, keepdims=True))


def _nearest(size: int, count: int, step: float, points: str) -> Array:
    """The frameworks pick the pixel in float32."""
    places = np.arange(count, dtype=np.float32) + np.float32(0.5 * (points == "centres"))
    found: Array = np.floor(places * np.float32(step) + np.float32(0.5 * (points == "corners")))
    return found.clip(0, size - 1).astype(int)


def resize(
    x: Tensor,
    first_axis: int,
    sizes: Shape,
    method: Method,
    dtype: DType,
    factors: Sequence[float] | None = None,
    cubic_steps: int = 0,
) -> Tensor:
    """The axes from `first_axis` on become `sizes`. TensorFlow rounds a cubic's position to `cubic_steps` a pixel."""
    require_positive(sizes, "the new size")
    shape = (*x.shape[:first_axis], *sizes, *x.shape[first_axis + len(sizes) :])

    def kernel(a: Array) -> Array:
        for position, count in enumerate(numbers(sizes)):
            axis = first_axis + position
            size = a.shape[axis]
            step = 1 / factors[position] if factors else size / count
            if method.points == "corners" and (count > 1 or method.kind != "area"):
                step = (size - 1) / max(count - 1, 1) * (count > 1)
            if method.kind == "nearest":
                a = a.take(_nearest(size, count, step, method.points), axis)
            else:
                a = np.moveaxis(
                    np.moveaxis(wide(a), axis, -1) @ _weights(size, count, step, method, cubic_steps).T, -1, axis
                )
        return a

    longest = product(size * count for size, count in zip(x.shape[first_axis:][-1:], sizes[-1:]))
    work = (
        0
        if method.kind == "nearest"
        else (x.count + product(shape)) * (x.shape[first_axis] + sizes[-1]) + 400 * longest
    )
    return build(shape, dtype, kernel, x, work=work)


def _folded_back(places: Array, size: int, padding: str, align_corners: bool) -> Array:
    if padding == "reflection":
        low, span = (0, size - 1) if align_corners else (-0.5, size)
        places = low + span - np.abs((places - low) % (2 * span) - span) if span else np.zeros_like(places)
    return places if padding == "zeros" else places.clip(0, size - 1)


def grid_sample(x: Tensor, grid: Tensor, mode: str, padding: str, align_corners: bool) -> Tensor:
    """[batch, channels, *sizes] and a grid [batch, *out, 2 or 3] of points give [batch, channels, *out]."""
    require_rank(x, (4, 5), "the input", "[batch, channels, height, width], or that with a depth")
    dims = x.rank - 2
    require_rank(grid, (x.rank,), "the grid", f"[batch, {dims} output sizes, {dims}]")
    wanted = (x.shape[0], *grid.shape[1:-1], dims)
    require_shape(
        grid, wanted, "the grid", f"the input's batch, and {dims} coordinates for each point", "shape-mismatch"
    )
    if mode == "bicubic" and dims == 3:
        fail("value", "bicubic sampling is only for two spatial axes")
    if 0 in x.shape or 0 in grid.shape:
        unsupported("sampling with an empty tensor is not supported")
    dtype = shared_float("grid_sample", x, grid=grid)

    def taps(points: Array, size: int) -> list[tuple[Array, Array]]:
        places = (points + 1) / 2 * (size - 1) if align_corners else ((points + 1) * size - 1) / 2
        if mode == "bicubic":
            around = [np.floor(places) + offset for offset in range(-1, 3)]
            return [(_folded_back(tap, size, padding, align_corners), _cubic(tap - places, -0.75)) for tap in around]
        places = _folded_back(places, size, padding, align_corners)
        if mode == "nearest":
            return [(np.round(places), np.ones_like(places))]
        return [(np.floor(places), 1 - places % 1), (np.floor(places) + 1, places % 1)]

    def kernel(a: Array, g: Array) -> Array:
        sizes, samples = a.shape[2:], np.arange(len(a)).reshape(-1, *(1,) * dims)
        result, pixels = np.zeros((*g.shape[:-1], a.shape[1])), np.moveaxis(a, 1, -1)
        for corner in corners(*(taps(wide(g[..., dims - 1 - axis]), size) for axis, size in enumerate(sizes))):
            shares = [share * (at >= 0) * (at < size) for (at, share), size in zip(corner, sizes)]
            where = [np.nan_to_num(at).clip(0, size - 1).astype(int) for (at, _), size in zip(corner, sizes)]
            result += pixels[(samples, *where)] * np.prod(shares, 0)[..., None]
        return np.moveaxis(result, -1, 1)

    return build((*x.shape[:2], *grid.shape[1:-1]), dtype, kernel, x, grid)


def affine_grid(theta: Tensor, size: Shape, align_corners: bool) -> Tensor:
    """Matrices [batch, 2, 3] and a size [batch, channels, height, width] give a grid [batch, height, width, 2]."""
    dtype = shared_float("affine_grid", theta)
    if len(size) not in (4, 5):
        fail("rank", f"size is {shape_text(size)}; it must be [batch, channels, height, width], or that with a depth")
    dims = len(size) - 2
    require_positive(size, "each size")
    if dtypes.itemsize(dtype) == 2 and 1 in size[2:]:
        unsupported(f"a {dtype} grid with a size of 1 is not supported")
    require_shape(theta, (size[0], dims, dims + 1), "theta", "one affine matrix for each sample", "shape-mismatch")

    def kernel(matrices: Array) -> Array:
        axes = [np.linspace(-1, 1, n) * (n > 1) * (1 if align_corners else (n - 1) / n) for n in numbers(size[2:])]
        mesh = np.meshgrid(*axes, indexing="ij")
        result: Array = np.einsum("...j,nij->n...i", np.stack([*mesh[::-1], np.ones_like(mesh[0])], -1), wide(matrices))
        return result

    return build((size[0], *size[2:], dims), dtype, kernel, theta)
