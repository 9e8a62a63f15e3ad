"""torchvision: transforms, data sets and models, on PyTorch's tensors."""

from tensorcli.dialects.torch.policy import POLICY

__all__ = ["POLICY"]
