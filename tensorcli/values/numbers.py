"""Python's own numbers whose values are not known."""

from __future__ import annotations

from tensorcli.shapes import Shape, Size
from tensorcli.values.unknown import Unknown


class PlainNumber(Unknown):
    """As `loss.item()`. Another unknown of its kind may really be a NumPy scalar or a tensor, and this one cannot."""

    size: Size | None = None  # what it is where a size is needed, if more is known of that

    def derived(self, kind: type | None = None, shape: Shape | None = None) -> Unknown:
        return PlainNumber(self.gap, kind) if kind in (bool, int, float) else super().derived(kind, shape)


def specimen(value: object) -> object:
    """A number that Python takes and refuses wherever it does `value`. Anything else stays as it is."""
    return value.kind(1) if isinstance(value, PlainNumber) and value.kind is not None else value
