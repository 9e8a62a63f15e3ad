"""How a layer says that its input does not fit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.ops.axes import counted
from tensorcli.shapes import Size, shape_text, size_text, symbol
from tensorcli.values import Tensor, fail, operand, require_equal

if TYPE_CHECKING:
    from tensorcli.dialects.keras.layer import Layer

SPATIAL_AXES = {1: ("steps",), 2: ("height", "width"), 3: ("depth", "height", "width")}
_RECURRENT = ("LSTM", "GRU", "SimpleRNN", "Bidirectional", "RNN", "ConvLSTM2D")


def snake_case(kind: str) -> str:
    return re.sub(r"([a-z])([A-Z])", r"\1_\2", re.sub(r"(.)([A-Z][a-z]+)", r"\1_\2", kind)).lower()


def refuse(
    layer: Layer,
    code: str,
    message: str,
    x: Tensor,
    wanted: Sequence[Size | str],
    bad_axes: Sequence[int] = (),
    clash: Clash | None = None,
    hints: Sequence[str] = (),
    role: str = "its input",
) -> NoReturn:
    """In `message`, {layer} and {x} stand for the two. A word in `wanted` names an axis of any size."""
    given, title = operand(x, role), layer._layer_label()
    shape = tuple(symbol(size) if isinstance(size, str) else size for size in wanted)
    fail(
        code,
        message.replace("{layer}", title).replace("{x}", given.name),
        given,
        figure=Comparison(Operand(f"{title} takes", shape), given, bad_axes),
        clash=clash,
        hints=hints,
        labels=layer._layer_made_at(),
        raises="ValueError",
    )


def expect_axes(layer: Layer, x: Tensor, axes: Sequence[str], at_least: bool = False) -> None:
    if x.rank == len(axes) or (at_least and x.rank > len(axes)):
        return
    hints = []
    if x.rank == len(axes) - 1 and x.step is not None and x.step.op in _RECURRENT:
        hints = [f"the {x.step.op} before it gives only its last step: return_sequences=True keeps them all"]
    elif x.rank == len(axes) - 1 and "channels" in axes:
        hints = ["data with one channel needs an axis of size 1 for it"]
    elif x.rank == len(axes) + 1 and x.step is not None and x.step.op == "Input":
        hints = ["an input's shape is that of one sample: Keras adds the batch axis itself"]
    message = (
        f"{{layer}} takes {'at least ' * at_least}{counted(len(axes), 'axis', 'axes')} ({', '.join(axes)}),"
        f" and {{x}} has {x.rank}: {shape_text(x.shape)}"
    )
    refuse(layer, "rank", message, x, axes, hints=hints)


def expect_size(layer: Layer, x: Tensor, axis: int, size: Size, noun: str = "features") -> None:
    """`size` is what the layer's weights were made for."""
    axis %= x.rank
    if require_equal(size, x.shape[axis]) is None:
        message = f"{{layer}} was built for {size_text(size)} {noun}, and {{x}} has {size_text(x.shape[axis])}"
        wanted = [*x.shape[:axis], size, *x.shape[axis + 1 :]]
        code = "channels" if noun == "channels" else "features"
        refuse(layer, code, f"{message} on axis {axis}", x, wanted, [axis], Clash(size, x.shape[axis]))


def defined(layer: Layer, shape: Sequence[Size | None], axis: int) -> Size:
    """A size of the input that the layer's weights depend on."""
    size = shape[axis]
    if size is None:
        message = (
            f"{layer._layer_label()} needs a fixed size on axis {axis % len(shape)} of its input, {shape_text(shape)}"
        )
        fail("static-size", message, labels=layer._layer_made_at(), raises="ValueError")
    return size


def image_axes(rank: int, data_format: str) -> tuple[str, ...]:
    if data_format == "channels_first":
        return ("batch", "channels", *SPATIAL_AXES[rank])
    return ("batch", *SPATIAL_AXES[rank], "channels")


def differing_axes(wanted: Sequence[Size], given: Sequence[Size], start: int = 0) -> list[int]:
    pairs = enumerate(zip(wanted, given))
    return [axis for axis, (left, right) in pairs if axis >= start and require_equal(left, right) is None]
