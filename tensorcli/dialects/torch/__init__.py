"""PyTorch."""

from tensorcli.dialects.torch.policy import POLICY

DROPPED = ("_six.container_abcs", "_six.inf")

__all__ = ["POLICY"]
