"""einops."""

from tensorcli.dialects.einops.policy import POLICY

__all__ = ["POLICY"]
