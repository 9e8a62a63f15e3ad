"""SciPy."""

from tensorcli.dialects.numpy.policy import POLICY

__all__ = ["POLICY"]
