"""A graph's tensor as a Python object: it has a name and an operation, and no value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Property, Routine
from tensorcli.binding.usage import usage
from tensorcli.dialects.tf.graph.graphs import Operation
from tensorcli.dialects.tf.graph.placeholders import title_of
from tensorcli.dialects.tf.static_shapes import static_sizes
from tensorcli.lang.protocols import get_item, length
from tensorcli.values import Indexed, Tensor, Unknown, current, fail

_RUN_IT = "sess.run gives its value"
_REFUSED = {
    "__bool__": ("be true or false", "tf.cond and tf.where choose inside a graph; `is not None` tests for a tensor"),
    "__int__": ("be a Python integer", f"{_RUN_IT}; get_shape() has the sizes that are known now"),
    "__index__": ("be a Python integer", f"{_RUN_IT}; get_shape() has the sizes that are known now"),
    "__float__": ("be a Python number", _RUN_IT),
    "numpy": ("be a NumPy array", _RUN_IT),
    "__len__": ("give its length", "tf.shape(x)[0] is its length when the graph runs"),
}


def _eager(method: str) -> Any:
    return resolve(f"tensorflow.compat.v2.Tensor.{method}")


def _is_symbolic(tensor: Tensor) -> bool:
    """A calculator shows a constant's values even in a graph. A Keras model's tensors have their own rules."""
    return tensor.node is not None and tensor.node.graph is not None and not (current().calculator and tensor.has_data)


def _refusing(method: str) -> Callable[[Any], object]:
    what, hint = _REFUSED[method]

    def refuse(tensor: Any) -> object:
        """A graph's tensor has no value until it is run."""
        if _is_symbolic(tensor):
            message = f"{title_of(tensor, 'this')} is a graph's tensor, so it cannot {what}"
            fail("graph-value", message, hints=[hint], raises="TypeError")
        return _eager(method)(tensor)

    return refuse


def walk(tensor: Any) -> object:
    """The rows of a graph's tensor can be walked only if their number is known when it is built."""
    if not tensor.shape or repr(tensor.shape[0]) == "None":
        if not _is_symbolic(tensor) and not tensor.shape:
            fail("type", "a scalar has no rows to walk", raises="TypeError")
        if _is_symbolic(tensor):
            message = f"the rows of {title_of(tensor, 'this tensor')} cannot be walked: it is {tensor!r} in the graph"
            fail("graph-value", message, hints=["tf.map_fn walks rows when the graph runs"], raises="TypeError")
    return Indexed(tensor.shape[0], lambda row: tensor.dialect.operate("__getitem__", tensor, row))


def walk_eagerly(tensor: Any) -> object:
    """The rows of a tensor. One that stands for a Keras layer's output has no number of rows."""
    if "_keras_shape" in (tensor.extras or ()) and tensor.node is not None and static_sizes(tensor)[:1] == [None]:
        hints = ["a recurrent layer also gives its states only with return_state=True"]
        message = f"this is one tensor of a model, {tensor!r}, so it cannot be unpacked or walked"
        fail("unpack", message, hints=hints, raises="TypeError")
    return Indexed(length(tensor), lambda row: get_item(tensor, row))


def _comparing(method: str) -> Callable[[Any, Any], object]:
    def compare(left: Any, right: Any) -> object:
        """In a graph, == asks whether two tensors are the same one. tf.equal compares their elements."""
        if any(isinstance(side, Tensor) and _is_symbolic(side) for side in (left, right)) and _has_old_equality():
            return (left is right) == (method == "__eq__")
        return _eager(method)(left, right)

    return compare


def _has_old_equality() -> bool:
    return "disable_eager_execution" not in usage().words


def name_of(tensor: Any) -> object:
    """Its name in the graph."""
    return (tensor.extras or {}).get("name") or Unknown("TensorFlow chooses this tensor's name", str)


def operation_of(tensor: Any) -> object:
    """The operation that makes it."""
    name: Any = name_of(tensor)
    return Operation(tensor, name.removesuffix(":0") if isinstance(name, str) else name)


def graph_of(tensor: Any) -> object:
    """The graph that it belongs to."""
    return tensor.node.graph if tensor.node is not None else Unknown("an eager tensor has no graph")


ROWS = [
    *(Routine(f"compat.v1.Tensor.{method}", _refusing(method)) for method in _REFUSED),
    *(Routine(f"compat.v1.Tensor.{method}", _comparing(method)) for method in ("__eq__", "__ne__")),
    Routine("compat.v1.Tensor.__iter__", walk),
    Property("Tensor.name", name_of),
    Property("Tensor.op", operation_of),
    Property("Tensor.graph", graph_of),
    Routine("Tensor.__iter__", walk_eagerly),
]
