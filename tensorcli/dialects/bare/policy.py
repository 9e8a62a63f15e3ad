"""The calculator's own dialect follows NumPy, and also takes None and names as sizes."""

from __future__ import annotations

from tensorcli.dialects.numpy.policy import NumPyPolicy
from tensorcli.shapes import Size, symbol


class BarePolicy(NumPyPolicy):
    name = "bare"
    library = "bare"
    priority = 0

    def other_size(self, value: object, name: str) -> Size:
        if value is None or (isinstance(value, str) and value.isidentifier()):
            return symbol(value)
        return super().other_size(value, name)


POLICY = BarePolicy()
