"""How PyTorch lays out the result of a layer whose input was permuted, which decides whether `view` then works."""

from __future__ import annotations

import re

from tensorcli.dialects.torch.training import flow
from tensorcli.ops.layout import is_packed, numbers, ordered_strides, packed_strides, strides_of
from tensorcli.shapes import Shape, substitute, symbols_in
from tensorcli.values import Tensor
from tensorcli.values.calls import values_in

# By rank, the ops whose result has its channels last in memory when their input has.
_ANY_RANK = r"(batch|group|rms)_norm|interpolate|upsample\w*|pad"
_KEEP_CHANNELS_LAST = {
    3: r"\w*(avg|max)_pool1d\w*|conv(_transpose)?1d",
    4: rf"{_ANY_RANK}|conv(_transpose)?2d|\w*(avg|max)_pool2d\w*|pixel_(un)?shuffle",
    5: rf"{_ANY_RANK}|conv(_transpose)?3d|max_pool3d\w*",
}
_KEEP_ORDER = r"\w*dropout\w*|normalize|prelu|glu|mse_loss|binary_cross_entropy_with_logits"


def _large(sizes: Shape) -> tuple[int, ...]:
    """Strides are products of sizes, so any large values for the symbols give their order."""
    return numbers([substitute(size, dict.fromkeys(symbols_in(size), 1 << 20)) for size in sizes])


def _has_channels_last(shape: Shape, strides: Shape) -> bool:
    """Whether the strides grow from the channels through the spatial axes, last first, to the batch."""
    sizes, steps = _large(shape), _large(strides)
    least = steps[1]
    for axis in (1, *range(len(shape) - 1, 1, -1), 0):
        if not least or not sizes[axis] or steps[axis] < least or (axis == 0 and least == steps[1]):
            return False
        least = steps[axis] * sizes[axis]
    return True


def _keeps_channels_last(name: str, x: Tensor) -> bool:
    if x.rank not in _KEEP_CHANNELS_LAST or not re.fullmatch(_KEEP_CHANNELS_LAST[x.rank], name):
        return False
    steps, convolves = strides_of(x), name.startswith("conv")
    if x.rank == 3:  # a sequence is handled as an image of height 1, but these two first make it contiguous
        if (convolves and not is_packed(x)) or (name == "max_pool1d" and not flow.from_inputs(x)):
            return False
        return _has_channels_last((*x.shape[:2], 1, x.shape[2]), (*steps[:2], steps[2] * x.shape[2], steps[2]))
    plain_kernel = x.rank == 5 and convolves and (x.shape[0] == 1 or x.dtype != "float32")
    return not plain_kernel and _has_channels_last(x.shape, steps)


def _is_fused_attention(args: tuple[object, ...], kwargs: dict[str, object]) -> bool:
    """The fused kernel writes its result in the order of the query; the plain one writes it row by row."""
    given = dict(zip(("query", "key", "value", "attn_mask", "dropout_p"), args)) | kwargs
    parts = [part for name in ("query", "key", "value") if isinstance(part := given.get(name), Tensor)]
    alike = all(
        part.rank == 4 and strides_of(part)[-1] == 1 and part.shape[::3] == parts[0].shape[::3] for part in parts
    )
    return alike and given.get("dropout_p", 0) == 0 and not flow.is_tracked(given.get("attn_mask"))


def lay_out(name: str, args: tuple[object, ...], kwargs: dict[str, object], result: object) -> None:
    """Called after each op."""
    x = args[0] if args else kwargs.get("input", kwargs.get("query"))
    if not isinstance(x, Tensor) or x.strides is None:
        return
    if name == "pad" and (args[2] if len(args) > 2 else kwargs.get("mode")) == "circular":
        return
    for made in values_in(result, 1):
        if not isinstance(made, Tensor) or made.rank != x.rank or made.strides is not None or made.storage is x.storage:
            continue
        if _keeps_channels_last(name, x):
            made.strides = packed_strides(made.shape, (0, *range(2, x.rank), 1))
        elif re.fullmatch(_KEEP_ORDER, name) or (
            name == "scaled_dot_product_attention" and _is_fused_attention(args, kwargs)
        ):
            made.strides = ordered_strides(made.shape, [x.strides])
