"""What NumPy decides for all its ops."""

from __future__ import annotations

from tensorcli.dialects.policy import Policy


class NumPyPolicy(Policy):
    name = "numpy"
    title = "NumPy"
    library = "numpy"
    classes = ("numpy.ndarray",)
    priority = 1
    default_float = "float64"
    default_int = "int64"


POLICY = NumPyPolicy()
