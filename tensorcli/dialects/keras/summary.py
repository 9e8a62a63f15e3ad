"""The table that `model.summary()` prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tensorcli.dialects.keras.static_shapes import StaticShape
from tensorcli.shapes import Size, product, size_text, total

if TYPE_CHECKING:
    from tensorcli.dialects.keras.layer import Layer


def _count(size: Size) -> str:
    return f"{size:,}" if isinstance(size, int) else size_text(size)


def _shapes(shapes: object) -> str:
    if isinstance(shapes, StaticShape):
        return f"({', '.join(['None', *map(size_text, shapes[1:])] if shapes else [])}{',' * (len(shapes) == 1)})"
    if isinstance(shapes, list | tuple | dict):
        return f"[{', '.join(map(_shapes, shapes.values() if isinstance(shapes, dict) else shapes))}]"
    return "?"


def summary_text(model: Layer) -> str:
    rows = [("Layer (type)", "Output shape", "Parameters")]
    for layer in model._sublayers():
        count = _count(layer._layer_count()) if layer.built else "not built"
        rows.append((f"{layer.name} ({type(layer).__name__})", _shapes(layer._output_shapes), count))
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    lines = [f"{name:{widths[0]}}   {shape:{widths[1]}}   {count:>{widths[2]}}" for name, shape, count in rows]
    rule, weights = "-" * len(lines[0]), model._all_weights()
    totals = [
        f"{title} params: {_count(total(product(weight.shape) for weight, trained in weights if trained in wanted))}"
        for title, wanted in (("Total", (True, False)), ("Trainable", (True,)), ("Non-trainable", (False,)))
    ]
    return "\n".join([f'Model: "{model.name}"', lines[0], rule, *lines[1:], rule, *totals, ""])
