"""The calculator's own dialect follows NumPy, and also takes None and names as sizes."""

from __future__ import annotations

from tensorcli.dialects.numpy.policy import NumPyPolicy
from tensorcli.dialects.numpy.traits import NumPyTraits
from tensorcli.shapes import Size, symbol


class BareTraits(NumPyTraits):
    own_signatures = True
    plain_arrays = False
    vector_as_size = True
    axes_as_list = True
    widens_half_sums = True
    keeps_axis_order = False
    read_only_diagonal = False
    repeats_lists = False
    overloads_builtins = True
    is_any_array = True


class BarePolicy(NumPyPolicy):
    name = "bare"
    library = "bare"
    priority = 0
    traits = BareTraits()

    def other_size(self, value: object, name: str) -> Size:
        if value is None or (isinstance(value, str) and value.isidentifier()):
            return symbol(value)
        return super().other_size(value, name)


POLICY = BarePolicy()
