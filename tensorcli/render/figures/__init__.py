"""How each kind of figure looks. A kind's module is imported when it is first drawn."""

from __future__ import annotations

from importlib import import_module

from tensorcli.diagnostics import Figure
from tensorcli.render.ink import Picture

# The name of a figure's class: the module that draws it, and its function there.
_PAINTERS = {
    "Axes": ("alignment", "draw_axes"),
    "Bins": ("windows", "draw_bins"),
    "Broadcast": ("alignment", "draw_broadcast"),
    "Comparison": ("alignment", "draw_comparison"),
    "Copies": ("copies", "draw_copies"),
    "Einsum": ("einsum", "draw_einsum"),
    "Join": ("pieces", "draw_join"),
    "Layers": ("layers", "draw_layers"),
    "Mapped": ("axes", "draw_mapped"),
    "Matmul": ("matmul", "draw_matmul"),
    "Memory": ("memory", "draw_memory"),
    "Pattern": ("axes", "draw_pattern"),
    "Permutation": ("axes", "draw_permutation"),
    "Picking": ("picking", "draw_picking"),
    "Position": ("picking", "draw_position"),
    "Reduction": ("axes", "draw_reduction"),
    "Reshape": ("reshape", "draw_reshape"),
    "SparseSplit": ("sparse", "draw_sparse_split"),
    "Split": ("pieces", "draw_split"),
    "Table": ("tables", "draw_table"),
    "Window": ("windows", "draw_window"),
}


def draw_figure(figure: Figure, width: int) -> Picture:
    module, function = _PAINTERS[type(figure).__name__]
    picture: Picture = getattr(import_module(f"{__name__}.{module}"), function)(figure, width)
    return [row.stripped().cut(width) for row in picture]
