"""How TensorFlow spells a layout, strides and padding."""

from __future__ import annotations

from tensorcli.binding.convert import to_shape, to_str, wrong_type
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.ops.literals import items_of
from tensorcli.ops.nn.checks import require_choice, require_rank
from tensorcli.ops.nn.windows import Layout, Padding
from tensorcli.shapes import Shape, shape_text
from tensorcli.values import Tensor, fail, unsupported

SPATIAL = {1: "W", 2: "HW", 3: "DHW"}


def layout_of(data_format: str | None, dims: int) -> Layout:
    if data_format is None:
        return Layout(dims, True)
    spellings = [SPATIAL[dims], "HW"] if dims == 1 else [SPATIAL[dims]]
    require_choice(data_format, "data_format", [form.format(axes) for axes in spellings for form in ("N{}C", "NC{}")])
    return Layout(dims, not data_format.startswith("NC"))


def dims_of(x: Tensor) -> int:
    """For the ops that read the number of spatial axes from the input's rank."""
    require_rank(x, (3, 4, 5), "the input", "[batch, 1 to 3 spatial axes, channels]")
    return x.rank - 2


def spatial(values: Shape | None, layout: Layout, name: str) -> Shape:
    """One number for each spatial axis, from one for all, one for each, or one for every axis of the input."""
    if values is None:
        return (1,) * layout.dims
    if len(values) in (1, layout.dims):
        return values * layout.dims if len(values) == 1 else values
    if len(values) != layout.dims + 2:
        counts = f"1, {layout.dims} or {layout.dims + 2}" if layout.dims > 1 else "1 or 3"
        fail("value", f"{name} has {len(values)} values; it takes {counts}", raises="ValueError")
    (batch,), channels, sizes = layout.split(values)
    if batch != 1 or channels != 1:
        if name == "ksize" or "pool" in name:
            unsupported("pooling across the batch or the channels is not supported")
        message = f"{name} is {shape_text(values)}; it must be 1 for the batch and the channels of {layout.text()}"
        fail("value", message, at_run=True)
    return sizes


def padding_of(padding: object, layout: Layout, explicit: bool = False) -> Padding:
    pairs = items_of(padding)
    if pairs is None:
        word = to_str(POLICY, padding, "padding")
        require_choice(word, "padding", ("SAME", "VALID"))
        return word.lower()
    if not explicit:
        wrong_type("padding", "'SAME' or 'VALID'", padding)
    sides = [to_shape(POLICY, pair, "padding") for pair in pairs]
    if len(sides) != layout.dims + 2 or any(len(pair) != 2 for pair in sides):
        fail("value", f"padding must have a pair for each axis of {layout.text()}", raises="ValueError")
    inner = sides[1:-1] if layout.channels_last else sides[2:]
    if sides[0] != (0, 0) or sides[-1 if layout.channels_last else 1] != (0, 0):
        fail("value", "the batch and the channels cannot be padded")
    return [(before, after) for before, after in inner]
