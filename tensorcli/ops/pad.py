"""Padding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes, Copies
from tensorcli.ops.layout import numbers
from tensorcli.shapes import Shape, Size, all_known, less, size_text
from tensorcli.values import Array, Tensor, absent, build, fail, np, operand, requires, show

Widths: TypeAlias = Sequence[tuple[Size, Size]]  # before and after, for each axis


def padded_shape(x: Tensor, widths: Widths) -> list[Size]:
    shape = [size if pair == (0, 0) else size + pair[0] + pair[1] for size, pair in zip(x.shape, widths)]
    for axis, size in enumerate(shape):
        if less(size, 0):
            named = operand(x)
            message = (
                f"this padding cuts axis {axis} of {named.name} from {size_text(x.shape[axis])} to {size_text(size)}"
            )
            fail(
                "negative-size",
                message,
                named,
                figure=Axes(named, axis, "cut to less than nothing"),
                clash=Clash(0, size, "at-most"),
            )
    return shape


def require_source(x: Tensor, widths: Widths, mode: str, spare: int, axes: Sequence[int]) -> None:
    """A mode that copies from the tensor can add at most the size of the axis less `spare`, on each side."""
    for axis in axes:
        most = x.shape[axis] - spare
        for width in widths[axis]:
            if not requires(width, "<=", most):
                named = operand(x)
                fail(
                    "window-size",
                    f"{mode} padding of {size_text(width)} is too wide:"
                    f" axis {axis} of {named.name} has size {size_text(x.shape[axis])}",
                    named,
                    figure=Axes(named, axis, f"gives at most {size_text(most)} on each side"),
                    clash=Clash(width, most, "at-most"),
                    hints=["NumPy would go back and forth over the axis"],
                )


def _figure(x: Tensor, shape: Shape, widths: Widths, mode: Any, options: dict[str, Any]) -> Copies:
    copies = mode in ("edge", "reflect", "symmetric", "wrap") and options.get("reflect_type") != "odd"

    def along(axis: int, positions: Array) -> Array:
        before, after = numbers(widths[axis])
        how: Any = {"mode": mode} if copies else {"constant_values": -1}
        grown: Array = np.pad(positions, (max(before, 0), max(after, 0)), **how)
        return grown[max(-before, 0) :][: shape[axis]]

    terms = ([each for each in (before, size, after) if each != 0] for size, (before, after) in zip(x.shape, widths))
    notes = [
        " + ".join(map(size_text, each)).replace("+ -", "- ") * (pair != (0, 0)) for each, pair in zip(terms, widths)
    ]
    known = all_known([width for pair in widths for width in pair])
    return Copies(operand(x), shape, notes, along if known else None, "" if copies else "□ is filled in")


def pad(x: Tensor, widths: Widths, mode: Any = "constant", fill: Tensor | None = None, **options: Any) -> Tensor:
    """Each axis grows by its two widths, or shrinks by a negative one. `mode` and `options` are NumPy's."""
    shape = padded_shape(x, widths)
    if mode not in ("constant", "empty"):
        for axis, (size, new) in enumerate(zip(x.shape, shape)):
            if size == 0 and new != 0:
                named = operand(x)
                fail("window-size", f"axis {axis} of {named.name} is empty, so it has nothing to pad with", named)
    flat = [width for pair in widths for width in pair]
    show(lambda: _figure(x, tuple(shape), widths, mode, options), x)
    if not all_known(flat):
        return absent(shape, x.dtype, x.storage.absence or "symbolic")
    pairs = list(zip(flat[::2], flat[1::2]))

    def kernel(a: Array, value: Array | None) -> Array:
        if not pairs:
            return a
        if mode == "constant":
            options["constant_values"] = ("" if x.dtype == "string" else 0) if value is None else value
        grown: Array = np.pad(a, [(max(before, 0), max(after, 0)) for before, after in pairs], mode=mode, **options)
        return grown[tuple(slice(max(-before, 0), max(-before, 0) + size) for (before, _), size in zip(pairs, shape))]

    return build(shape, x.dtype, kernel, x, fill)
