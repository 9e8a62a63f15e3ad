"""NumPy: repeating, flipping and padding."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import sizes_in, to_shape, to_tensor
from tensorcli.binding.positions import running_policy
from tensorcli.binding.rows import Row
from tensorcli.ops import pad, repeat, reshape
from tensorcli.ops.accepts import need_choice
from tensorcli.ops.axes import axis_of
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.literals import items_of
from tensorcli.ops.split import windows
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, bounds, less, shape_text, symbol
from tensorcli.values import Failure, Tensor, absent, build, dtypes, fail, np, operand, unsupported, view

_OPTIONS = {
    "constant": ("constant_values",),
    "edge": (),
    "wrap": (),
    "empty": (),
    "linear_ramp": ("end_values",),
    **dict.fromkeys(("maximum", "minimum", "mean", "median"), ("stat_length",)),
    **dict.fromkeys(("reflect", "symmetric"), ("reflect_type",)),
}


def tile(x: Tensor, reps: Shape) -> Tensor:
    """Each axis is multiplied by its count; the shorter of the two shapes gets leading ones.

    >>> np.tile([[1, 2]], [2, 2])
    """
    if x.count == 0 and any(less(count, 0) for count in reps):
        unsupported("a negative count of repeats is not supported on an empty array")
    return repeat.tile(x, reps)


def repeat_array(x: Tensor, repeats: Tensor, axis: int | None = None) -> Tensor:
    """Each entry of an axis is repeated in place, all equally or each by its own count. Without an axis, `x` is flat.

    >>> repeat([[1, 2], [3, 4]], 2, axis=1)
    """
    if not dtypes.is_integer(repeats.dtype) and (repeats.literal is not None or repeats.dtype == "bool"):
        repeats = build(repeats.shape, "int64", lambda a: a, repeats)
    if x.count == 0 and repeats.data is not None and (repeats.data < 0).any():
        unsupported("a negative count of repeats is not supported on an empty array")
    return repeat.repeat(reshape.with_rank(x, 1), repeats, axis)


def _require_pairs(table: Tensor, x: Tensor) -> None:
    try:
        require_stretch(table, (x.rank, 2), "shape-mismatch", "the table of pairs")
    except Failure as failure:
        axes = f"each of the {x.rank} axes of {operand(x).name}"
        failure.diagnostic.hints = [f"give one number, one (before, after) pair, or a pair for {axes}"]
        raise


def _widths(x: Tensor, written: object) -> list[tuple[Size, Size]]:
    table = to_tensor(running_policy(), written, "pad_width")
    _require_pairs(table, x)
    sizes = sizes_in(table, "pad_width") if table.symbols is not None or table.rank > 2 else _flat(written, table)
    reshape.no_negative(sizes, "a width of padding", x)
    rows, columns = (1, 1, *table.shape)[-2:]
    starts = [0 if rows == 1 else axis * (1 if columns == 1 else 2) for axis in range(x.rank)]
    return [(sizes[start], sizes[start + (columns != 1)]) for start in starts]


def _flat(written: object, table: Tensor) -> list[Size]:
    """The widths as their user wrote them, where they are plain integers, which keeps their origins."""
    rows = items_of(written) or [written]
    sizes = [size for row in rows for size in items_of(row) or [row]]
    plain = all(isinstance(size, int) and not isinstance(size, bool) for size in sizes)
    return sizes if plain else sizes_in(table, "pad_width")


def pad_array(array: Tensor, pad_width: object, mode: str = "constant", **options: object) -> Tensor:
    """Each axis grows by its pair of widths; one width or one pair serves every axis.

    >>> pad([[1, 2]], [[1, 0], [0, 2]])
    """
    if isinstance(pad_width, dict):
        pairs = {axis_of(array, axis): pair if items_of(pair) else (pair, pair) for axis, pair in pad_width.items()}
        pad_width = [pairs.get(axis, (0, 0)) for axis in range(array.rank)]
    if mode not in _OPTIONS:
        fail("value", f'there is no padding mode "{mode}"', hints=[f"the modes are {', '.join(_OPTIONS)}"])
    for name in options.keys() - _OPTIONS[mode]:
        fail("arguments", f'the padding mode "{mode}" does not take {name}', raises="ValueError")
    widths = _widths(array, pad_width)
    if mode == "empty":
        return absent(pad.padded_shape(array, widths), array.dtype)
    settings: dict[str, object] = {}
    for name, value in options.items():
        if name == "reflect_type":
            settings[name] = "odd" if value == "odd" else "even"
        elif value is not None:
            tensor = to_tensor(running_policy(), value, name)
            _require_pairs(tensor, array)
            if tensor.data is None:
                return absent(pad.padded_shape(array, widths), array.dtype)
            if name == "constant_values":
                return pad.pad(array, widths, mode, tensor)
            if name == "stat_length" and tensor.data.min() < 1:
                unsupported("a stat_length below 1 is not supported")
            settings[name] = tensor.data
    return pad.pad(array, widths, mode, None, **settings)


def roll(x: Tensor, shift: object, axis: Axes | None = None) -> Tensor:
    """The same shape; entries move along each axis, and those that leave one end enter at the other.

    >>> roll([1, 2, 3, 4], 1)
    """
    return repeat.roll(x, to_shape(running_policy(), int(shift) if isinstance(shift, float) else shift, "shift"), axis)


def trim_zeros(x: Tensor, trim: str = "fb") -> Tensor:
    """A vector loses the zeros at its front (f) and its back (b)."""
    need_choice(trim.lower(), "trim", "fb", "bf", "f", "b")
    if x.rank != 1 or x.literal is not None:
        unsupported("np.trim_zeros is supported on an array of one axis only")
    if x.data is None:
        return absent((symbol(low=0, high=bounds(x.count)[1]),), x.dtype)
    sides: Any = trim
    return view(x, np.trim_zeros(x.data, sides).shape, lambda a: np.trim_zeros(a, sides))


def resize(x: Tensor, shape: Shape) -> Tensor:
    """The elements fill the new shape, over and over if it is larger."""
    reshape.no_negative(shape, "a size", x)
    return build(shape, x.dtype, lambda a: np.resize(a, shape), x)


def sliding_window_view(x: Tensor, window_shape: Shape, axis: Axes | None, writeable: bool) -> Tensor:
    """Each windowed axis shrinks to size - window + 1, and the window's own axes go last."""
    axes = range(x.rank) if axis is None else [axis_of(x, found) for found in axis]
    if len(axes) != len(window_shape):
        fail("rank", f"the window {shape_text(window_shape)} needs one size for each of {len(axes)} axes", operand(x))
    for along, length in zip(axes, window_shape):
        x = windows(x, along, length)
    if axes and x.data is not None and not writeable:
        x.data.flags.writeable = False
    return x


ROWS = [
    Row("tile", tile, "A: x, reps"),
    Row("repeat Tensor.repeat", repeat_array, "a: x, repeats, axis=None"),
    Row("resize", resize, "a: x, new_shape: shape"),
    Row("flip", repeat.flip, "m: x, axis=None"),
    Row("flipud", repeat.flip_side, "m: x", axis=0),
    Row("fliplr", repeat.flip_side, "m: x", axis=1),
    Row("rot90", repeat.rot90, "m: x, k: turns = 1, axes=(0, 1)"),
    Row("trim_zeros", trim_zeros, "filt: x, trim='fb'"),
    Row("roll", roll, "a: x, shift, axis=None"),
    Row("pad", pad_array),
    Row(
        "lib.stride_tricks.sliding_window_view",
        sliding_window_view,
        "x, window_shape, axis=None, *, subok: _ = False, writeable=False",
    ),
]
