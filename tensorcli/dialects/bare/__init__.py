"""Bare names: the calculator's own rows, and behind them every row of NumPy."""

from tensorcli.dialects.bare.policy import POLICY

INHERITS = "numpy"

__all__ = ["POLICY"]
