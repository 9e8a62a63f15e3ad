"""What TensorFlow decides for all its ops."""

from __future__ import annotations

from tensorcli.binding import real
from tensorcli.binding.deferred import ancestors
from tensorcli.binding.operation import Op
from tensorcli.binding.policy import Policy
from tensorcli.binding.usage import usage
from tensorcli.dialects.tf.mode import in_graph_mode
from tensorcli.dialects.tf.open_sizes import none_as_size
from tensorcli.dialects.tf.traits import TensorFlowTraits
from tensorcli.ops.creation import owned
from tensorcli.ops.literals import Leaves
from tensorcli.ops.promotion import tf_promotion
from tensorcli.shapes import Size
from tensorcli.values import DType, SparseTensor, Tensor, current, fail, np, unsupported

_SPELLINGS = {"float": "float32", "double": "float64", "half": "float16"}


def _needs_int64(x: Tensor) -> bool:
    if isinstance(x.literal, int):
        return not -(1 << 31) <= x.literal < 1 << 31
    plain = isinstance(x.literal, list) and x.has_data and x.symbols is None
    return plain and not np.array_equal(x.data, x.literal)  # type: ignore[arg-type]


def _holds_only_arrays(value: object) -> bool:
    return all(leaf.dialect.name == "numpy" for leaf in Leaves(value).tensors)


class TensorFlowPolicy(Policy):
    name = "tf"
    title = "TensorFlow"
    library = "tensorflow"
    classes = ("tensorflow.Tensor",)
    priority = 3
    traits = TensorFlowTraits()
    default_float = "float32"
    default_int = "int32"
    ignored_keywords = frozenset({"name"})

    def promote(self, *operands: Tensor) -> DType:
        return tf_promotion(operands)

    def tensor_argument(self, value: object, name: str, numbers: bool) -> Tensor:
        tensor = super().tensor_argument(value, name, numbers)
        if isinstance(value, Tensor) and value.dialect is not self and value.node is None:
            tensor.literal = value  # an array's dtype yields to a tensor's, as a Python value's does
        elif isinstance(value, list | tuple) and tensor.literal is None and _holds_only_arrays(value):
            tensor.literal = value
        elif isinstance(value, list) and tensor.dtype != "bool" and len({type(item) is bool for item in value}) > 1:
            unsupported("a list that mixes booleans and numbers is not supported in TensorFlow")
        elif tensor.dtype == "int32" and _needs_int64(tensor):
            tensor = self.to_tensor(value, "int64")
            tensor.literal = value
        return tensor

    def other_size(self, value: object, name: str) -> Size:
        if value is None:
            none_as_size(name)
        return super().other_size(value, name)

    def to_dtype(self, value: object) -> DType:
        if getattr(value, "host_type", None) is float:
            return "float32"
        if getattr(value, "host_type", None) is int:
            hints = ["write tf.int32 or tf.int64"]
            fail("argument-type", "TensorFlow does not take int as a dtype", hints=hints, raises="TypeError")
        if isinstance(value, int) and 0 < value < 24:  # TensorFlow's numbers for its dtypes
            unsupported(f"the number {value} is not supported as a dtype", "a shape needs brackets of its own")
        return super().to_dtype(_SPELLINGS.get(value, value) if isinstance(value, str) else value)

    def missing_attribute(self, tensor: Tensor | SparseTensor, name: str) -> None:
        from tensorcli.binding.attributes import require_real

        # Keras 3's symbolic tensors and variables are TensorFlow's here.
        symbolic, variable = (name in (real.attributes("tf", kind) or ()) for kind in ("KerasTensor", "keras.Variable"))
        variable |= "experimental_enable_numpy_behavior" in usage().called  # which gives every tensor further methods
        if isinstance(tensor, Tensor) and (in_graph_mode() or not (variable or (symbolic and not tensor.has_data))):
            require_real(tensor, name, "tf", "a TensorFlow tensor")
        super().missing_attribute(tensor, name)

    def text(self, tensor: Tensor | SparseTensor, quoted: bool) -> str:
        if not isinstance(tensor, Tensor) or tensor.data is None:
            return repr(tensor)
        array = tensor.data
        if tensor.dtype == "string":
            array = np.asarray(np.frompyfunc(str.encode, 1, 1)(array), object)
        values = repr(array) if quoted and array.ndim else str(array)
        values = "\n" * ("\n" in values) + values
        facts = f"shape={array.shape}, dtype={tensor.dtype}"
        return f"<tf.Tensor: {facts}, numpy={values}>" if quoted else f"tf.Tensor({values}, {facts})"

    def hand_back(self, op: Op, args: tuple[object, ...], result: object) -> None:
        if op.title.startswith("tf.") and "Tensor." not in op.title and current().interceptor and not in_graph_mode():
            for layer in [node.layer for node in ancestors(args, {}) if hasattr(node, "layer")][:1]:
                layer._meet_foreign_op(op.title)  # a Keras input

    def finish(self, result: object) -> None:
        for item in result if isinstance(result, list | tuple) else (result,):
            if isinstance(item, Tensor) and (item.literal is not None or item.scalar):
                owned(item)


POLICY = TensorFlowPolicy()
