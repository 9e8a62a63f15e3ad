"""NumPy."""

from tensorcli.dialects.numpy.policy import POLICY

DROPPED = ("float", "float_", "int", "Inf", "infty", "NaN", "trapz")

__all__ = ["POLICY"]
