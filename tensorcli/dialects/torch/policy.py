"""What PyTorch decides for all its ops."""

from __future__ import annotations

from tensorcli.dialects.policy import Policy


class TorchPolicy(Policy):
    name = "torch"
    title = "PyTorch"
    library = "torch"
    classes = ("torch.Tensor",)
    priority = 2
    default_float = "float32"
    default_int = "int64"


POLICY = TorchPolicy()
