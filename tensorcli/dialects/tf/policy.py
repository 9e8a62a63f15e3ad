"""What TensorFlow decides for all its ops."""

from __future__ import annotations

from tensorcli.dialects.policy import Policy


class TensorFlowPolicy(Policy):
    name = "tf"
    title = "TensorFlow"
    library = "tensorflow"
    classes = ("tensorflow.Tensor",)
    priority = 3
    default_float = "float32"
    default_int = "int32"


POLICY = TensorFlowPolicy()
