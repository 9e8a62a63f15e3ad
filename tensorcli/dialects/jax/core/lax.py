"""The everyday ops of jax.lax."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_axes, to_shape, to_tensor
from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.jax import trees
from tensorcli.dialects.jax.boundary import as_array, made
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.lang.protocols import listed
from tensorcli.ops import casts, einsum, selection, sorting
from tensorcli.ops.accepts import need_kind, need_rank, resized, same_shape, same_size
from tensorcli.ops.axes import axis_of, counted
from tensorcli.ops.creation import require_sizes
from tensorcli.ops.elementwise import unary
from tensorcli.ops.nn.checks import require_rank
from tensorcli.ops.nn.convolution import Filter, convolve
from tensorcli.ops.nn.windows import Layout, Padding, Slide, plan
from tensorcli.ops.types import SizeList
from tensorcli.shapes import Shape, Size, less, size_text
from tensorcli.values import (
    Array,
    Failure,
    Tensor,
    Unknown,
    build,
    current,
    dtypes,
    fail,
    np,
    operand,
    requires,
    unsupported,
)


def stop_gradient(x: object) -> object:
    """The same values."""
    return trees.mapped(lambda leaf: casts.alias(y) if isinstance(y := as_array(leaf), Tensor) else y, x)


def _one_dtype(op: str, x: Tensor, y: Tensor) -> None:
    if x.dtype != y.dtype:
        fail("dtype", f"{op} needs one dtype, not {x.dtype} and {y.dtype}", operand(x), operand(y), raises="TypeError")


def _corner(x: Tensor, starts: object, sizes: Shape) -> list[Tensor]:
    """Where a window of `sizes` begins. It must fit in `x`, and is moved back if it starts too late."""
    found = [to_tensor(POLICY, start, "a start") for start in listed(starts)]
    named = operand(x)
    if not x.rank == len(found) == len(sizes):
        counts = f"{counted(len(found), 'start')} and {counted(len(sizes), 'size')}"
        fail("rank", f"{named.name} has {counted(x.rank, 'axis', 'axes')}, and the window has {counts}", named)
    for axis, (size, room) in enumerate(zip(require_sizes(sizes), x.shape)):
        if not requires(size, "<=", room):
            message = f"on axis {axis}, the window takes {size_text(size)} and {named.name} has {size_text(room)}"
            fail("window-size", message, named, clash=Clash(size, room, "at-most"), raises="TypeError")
    if any(start.rank or start.dtype != found[0].dtype or not dtypes.is_integer(start.dtype) for start in found):
        unsupported("only scalars of one integer dtype are supported as starts")
    return found


def _window(shape: Any, sizes: Any, starts: tuple[Array, ...]) -> tuple[Any, ...]:
    places = (min(max(int(at) + room * int(at < 0), 0), room - n) for at, n, room in zip(starts, sizes, shape))
    return (*(slice(at, at + size) for at, size in zip(places, sizes)), ...)


def dynamic_slice(x: Tensor, starts: object, sizes: SizeList) -> Tensor:
    """A window of fixed sizes, at a place that may be traced."""
    corner = _corner(x, starts, sizes)
    return build(sizes, x.dtype, lambda a, *at: a[_window(x.shape, sizes, at)], x, *corner)


def dynamic_update_slice(x: Tensor, update: Tensor, starts: object) -> Tensor:
    """A copy with a window replaced, at a place that may be traced."""
    _one_dtype("dynamic_update_slice", x, update)

    def kernel(a: Array, new: Array, *at: Array) -> Array:
        a = a.copy()
        a[_window(x.shape, update.shape, at)] = new
        return a

    return build(x.shape, x.dtype, kernel, x, update, *_corner(x, starts, update.shape))


def _starts(x: Tensor, start: Tensor, axis: int) -> list[object]:
    return [start if n == axis_of(x, axis) else POLICY.to_tensor(0, start.dtype) for n in range(x.rank)]


def dynamic_slice_in_dim(x: Tensor, start: Tensor, size: Size, axis: int) -> Tensor:
    """A window along one axis."""
    return dynamic_slice(x, _starts(x, start, axis), resized(x.shape, axis_of(x, axis), size))


def dynamic_update_slice_in_dim(x: Tensor, update: Tensor, start: Tensor, axis: int) -> Tensor:
    """A copy with a window along one axis replaced."""
    return dynamic_update_slice(x, update, _starts(x, start, axis_of(x, axis)))


def select(pred: Tensor, on_true: Tensor, on_false: Tensor) -> Tensor:
    """As where, but nothing broadcasts or is promoted."""
    if pred.dtype != "bool" or on_true.literal is not None or on_false.literal is not None:
        unsupported("select is supported only with a boolean condition, between two arrays")
    _one_dtype("select", on_true, on_false)
    for other in (on_false, pred)[: 1 + bool(pred.rank)]:
        same_shape("select", on_true, other)
    return selection.select(pred, on_true, on_false)


def top_k(x: Tensor, k: Size) -> object:
    """The k largest along the last axis, and their positions."""
    need_rank(x, "top_k", 1)
    return list(sorting.top_k(x, k, index_dtype="int32"))


def rsqrt(x: Tensor) -> Tensor:
    """Acts on each element, so the shape is kept."""
    need_kind(x, "fc", "rsqrt")
    return _rsqrt(x)


_rsqrt = unary("rsqrt", lambda a: 1 / np.sqrt(a))


def dot_general(lhs: Tensor, rhs: Tensor, dimension_numbers: object) -> Tensor:
    """Pairs of axes are summed, and pairs are batched. The batch comes first, then the rest of each side."""
    summed, batched = ([to_axes(POLICY, side, "axes") for side in listed(pair)] for pair in listed(dimension_numbers))
    left, right = ([f"{side}{n}" for n in range(x.rank)] for side, x in (("l", lhs), ("r", rhs)))
    paired = [(*summed[side], *batched[side]) for side in (0, 1)]
    are_axes = all(len({*axes} & {*range(x.rank)}) == len(axes) for axes, x in zip(paired, (lhs, rhs)))
    if not are_axes or lhs.dtype != rhs.dtype or any(len(a) != len(b) for a, b in (summed, batched)):
        unsupported("dot_general is supported only on one dtype, with distinct axes in pairs")
    for first, second in zip(*paired):
        same_size("dot_general", lhs, first, rhs, second)
        right[second] = left[first]
    rest = [name for name in (*left, *right) if (name in left) != (name in right)]
    return einsum.summation([left, right], [*(left[axis] for axis in batched[0]), *rest], [lhs, rhs])


def padding_of(padding: object, count: int) -> Padding:
    if isinstance(padding, str):
        return padding.lower() if padding.upper() in ("SAME", "VALID") else unsupported(f"{padding} is not supported")
    pairs = [to_shape(POLICY, pair, "padding") for pair in listed(padding)]
    if len(pairs) != count or any(len(pair) != 2 or less(pair[0], 0) or less(pair[1], 0) for pair in pairs):
        unsupported("padding is supported only as a pair of sizes for each spatial axis")
    return [(before, after) for before, after in pairs]


def windows(x: Tensor, sizes: Shape, window: Shape, strides: Shape, padding: Padding, gaps: Shape) -> list[Slide]:
    """Where the window does not fit, JAX gives an empty array and no error."""
    try:
        return plan(x, sizes, window, strides, padding, gaps)
    except Failure as failure:
        if failure.diagnostic.code == "window-size":
            failure.diagnostic.severity = "warning"
            current().emit(failure.diagnostic)
            unsupported("JAX then gives an empty array, which is not followed")
        raise


def conv(lhs: Tensor, rhs: Tensor, strides: SizeList, padding: object, layouts: Any = None, groups: Size = 1) -> Tensor:
    """Each spatial size becomes (size + padding - kernel) // stride + 1."""
    require_rank(lhs, (3, 4, 5), "the input", "a batch, channels and one to three spatial axes")
    _one_dtype("a convolution", lhs, rhs)
    require_rank(rhs, (lhs.rank,), "the weight", "of the rank of the input")
    axes = "DHW"[5 - lhs.rank :]
    is_last = layouts == (f"N{axes}C", f"{axes}IO", f"N{axes}C")
    if not (is_last or layouts in (None, (f"NC{axes}", f"OI{axes}", f"NC{axes}"))) or len(strides) != len(axes):
        unsupported("only the layouts of PyTorch and of Flax are supported, with a stride for each axis")
    layout, pads = Layout(len(axes), is_last), padding_of(padding, len(axes))
    windows(lhs, layout.split(lhs.shape)[2], Filter(rhs, is_last).sizes()[2], strides, pads, (1,) * len(axes))
    return convolve(lhs, Filter(rhs, is_last), None, layout, strides, pads, (1,) * len(axes), groups)


def across_devices(x: object) -> object:
    """The shapes stay."""
    return trees.mapped(lambda y: made("pmean", y.shape, y.dtype, y) if isinstance(y, Tensor) else _unknown(y), x)


def _unknown(leaf: object) -> object:
    return leaf.derived() if isinstance(leaf, Unknown) else Unknown("the number of devices is not known", type(leaf))


_CONV = "lhs, rhs, window_strides: strides, padding"
_DILATED = "lhs_dilation=None, rhs_dilation=None, dimension_numbers: layouts = None, feature_group_count: groups = 1"

ROWS: list[Entry] = [
    Row("lax.stop_gradient", stop_gradient),
    Row("lax.dynamic_slice", dynamic_slice, "operand: x, start_indices: starts, slice_sizes: sizes"),
    Row("lax.dynamic_update_slice", dynamic_update_slice, "operand: x, update, start_indices: starts"),
    Row("lax.dynamic_slice_in_dim", dynamic_slice_in_dim, "operand: x, start_index: start, slice_size: size, axis=0"),
    Row("lax.dynamic_update_slice_in_dim", dynamic_update_slice_in_dim, "operand: x, update, start_index: start, axis"),
    Row("lax.select", select),
    Row("lax.top_k", top_k, "operand: x, k"),
    Row("lax.rsqrt", rsqrt),
    Row("lax.dot_general", dot_general),
    Row("lax.conv", conv, _CONV),
    Row("lax.conv_general_dilated", conv, f"{_CONV}, {_DILATED}"),
    Routine("lax.pmean lax.psum", across_devices, "x, axis_name: _"),
]
