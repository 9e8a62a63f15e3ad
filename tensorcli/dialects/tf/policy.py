"""What TensorFlow decides for all its ops."""

from __future__ import annotations

from tensorcli.dialects.policy import Policy
from tensorcli.ops.creation import owned
from tensorcli.ops.promotion import tf_promotion
from tensorcli.shapes import Size
from tensorcli.values import DType, Tensor

_SPELLINGS = {"float": "float32", "double": "float64", "half": "float16"}


class TensorFlowPolicy(Policy):
    name = "tf"
    title = "TensorFlow"
    library = "tensorflow"
    classes = ("tensorflow.Tensor",)
    priority = 3
    default_float = "float32"
    default_int = "int32"
    ignored_keywords = frozenset({"name"})

    def promote(self, *operands: Tensor) -> DType:
        return tf_promotion(operands)

    def tensor_argument(self, value: object, name: str, numbers: bool) -> Tensor:
        tensor = super().tensor_argument(value, name, numbers)
        if isinstance(value, Tensor) and value.dialect is not self and value.node is None:
            tensor.literal = value  # an array's dtype yields to a tensor's, as a Python value's does
        return tensor

    def other_size(self, value: object, name: str) -> Size:
        if value is None:
            from tensorcli.dialects.tf.static_shapes import none_as_size

            none_as_size(name)
        return super().other_size(value, name)

    def to_dtype(self, value: object) -> DType:
        if getattr(value, "host_type", None) is float:
            return "float32"
        return super().to_dtype(_SPELLINGS.get(value, value) if isinstance(value, str) else value)

    def finish(self, result: object) -> None:
        for item in result if isinstance(result, list | tuple) else (result,):
            if isinstance(item, Tensor) and (item.literal is not None or item.scalar):
                owned(item)


POLICY = TensorFlowPolicy()
