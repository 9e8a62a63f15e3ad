"""PyTorch."""

from tensorcli.dialects.torch.policy import POLICY

__all__ = ["POLICY"]
