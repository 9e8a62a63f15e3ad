"""Lightning 2, under both of its import names, as one process on one device."""

from tensorcli.binding.rows import Link
from tensorcli.dialects.torch.policy import POLICY

__all__ = ["POLICY"]

ROWS = [Link("pytorch", "lightning")]
