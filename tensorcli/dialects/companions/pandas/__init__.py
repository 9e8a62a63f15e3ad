"""pandas. A table has rows and columns, and no values."""

from tensorcli.dialects.numpy.policy import POLICY

__all__ = ["POLICY"]
