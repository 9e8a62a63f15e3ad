"""A tensor as PyTorch prints it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.rows import Routine
from tensorcli.dialects.torch.training import flow
from tensorcli.values import Array, Object, Tensor, current, np

PREFIX, EDGE = "tensor(", 3


class PrintOptions(Object):
    precision, threshold, linewidth = 4, 1000, 80
    sci_mode: bool | None = None


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    *,
    linewidth: int | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Changes how tensors are printed."""
    options = current().state(PrintOptions)
    options.sci_mode = sci_mode
    for name, value in {"precision": precision, "threshold": threshold, "linewidth": linewidth}.items():
        if value is not None:
            setattr(options, name, value)


def _corners(array: Array) -> Array:
    for axis, size in enumerate(array.shape):
        if size > 2 * EDGE:
            array = array.take([*range(EDGE), *range(-EDGE, 0)], axis)
    return array


def _formatter(shown: Array) -> tuple[Callable[[Any], str], int]:
    """How to write one element, and the width of a column."""
    options = current().state(PrintOptions)
    digits = f".{options.precision}"
    if shown.dtype.kind == "c":
        return f"{{:{digits}f}}".format, 16
    if shown.dtype.kind != "f":
        return str, max(len(str(value)) for value in shown.reshape(-1).tolist())
    values = shown[np.isfinite(shown) & (shown != 0)].astype(float)
    whole = bool((values == np.ceil(values)).all())
    low, high = (abs(values).min(), abs(values).max()) if values.size else (1, 1)
    scientific = high / low > 1000 or high > 1e8 or (low < 1e-4 and not whole)
    scientific = scientific if options.sci_mode is None else options.sci_mode

    def text(value: float) -> str:
        if scientific:
            return f"{value:{digits}e}"
        return f"{value:.0f}{'.' * bool(np.isfinite(value))}" if whole else f"{value:{digits}f}"

    return text, max(map(len, map(text, values.tolist())), default=1)


def _nested(array: Array, indent: int, cut: bool, text: Callable[[Any], str], width: int) -> str:
    if not array.ndim:
        return text(array.item()).rjust(width)
    shortened = cut and len(array) > 2 * EDGE
    positions = [*range(EDGE), *range(-EDGE, 0)] if shortened else range(len(array))
    parts = [_nested(array[position, ...], indent + 1, cut, text, width) for position in positions]
    if shortened:
        parts.insert(EDGE, " ..." if array.ndim == 1 else "...")
    if array.ndim == 1:
        per_line = max(1, (current().state(PrintOptions).linewidth - indent) // (width + 2))
        parts = [", ".join(parts[start : start + per_line]) for start in range(0, len(parts), per_line)]
    return "[" + ("," + "\n" * max(array.ndim - 1, 1) + " " * (indent + 1)).join(parts) + "]"


def tensor_text(x: Tensor, array: Array) -> str:
    suffixes, options = [], current().state(PrintOptions)
    if array.size:
        cut = array.size > options.threshold
        text = PREFIX + _nested(array, len(PREFIX), cut, *_formatter(_corners(array) if cut else array))
    else:
        text = f"{PREFIX}[]"
        suffixes += [f"size={array.shape}"] * (array.ndim != 1)
    usual = x.dialect.default_float
    if x.dtype not in ((usual, "int64", "bool", "complex64") if array.size else (usual,)):
        suffixes.append(f"dtype=torch.{x.dtype}")
    if x.extras and x.extras.get("requires_grad") is True:
        suffixes.append("requires_grad=True")
    elif flow.is_tracked(x):
        suffixes.append("grad_fn=<?>")
    for suffix in suffixes:
        fits = len(text.rpartition("\n")[2]) + len(suffix) + 4 <= options.linewidth
        text += (", " if fits else ",\n" + " " * len(PREFIX)) + suffix
    return "Parameter containing:\n" * ((x.extras or {}).get("_parameter") == id(x)) + text + ")"


ROWS = [Routine("set_printoptions", set_printoptions)]
