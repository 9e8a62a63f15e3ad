"""TensorArray: rows that are written one at a time."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import sizes_in
from tensorcli.binding.nests import Leaf
from tensorcli.binding.operation import operation
from tensorcli.binding.rows import Routine
from tensorcli.diagnostics import Clash, Operand
from tensorcli.dialects.tf.fitting import require_shape
from tensorcli.dialects.tf.graph.api import as_tensor, tf
from tensorcli.dialects.tf.graph.recording import deferred_call, is_building
from tensorcli.dialects.tf.graph.unranked import unranked
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.shapes import Size, larger, less
from tensorcli.values import DType, Object, Tensor, build, fail, np, operand, unsupported
from tensorcli.values.building import from_sizes


class TensorArray(tuple[Any, ...], Leaf, Object):
    """(flow, dtype, whether it grows). The flow is the stacked rows, or their number until the first is written.

    As a tuple, it passes through graphs and skipped loops the way that any nest of tensors does.
    """

    def _holding(self, flow: object) -> TensorArray:
        return tuple.__new__(TensorArray, (flow, *self[1:]))

    @property
    def dtype(self) -> object:
        return tf.as_dtype(self[1])

    def write(self, index: object, value: object, name: object = None) -> TensorArray:
        return self._holding(
            _write(self[0], index, as_tensor(value, None if isinstance(value, Tensor) else self[1]), *self[1:])
        )

    def unstack(self, value: object, name: object = None) -> TensorArray:
        return self._holding(as_tensor(value))

    def stack(self, name: object = None) -> Any:
        flow = self[0]
        if not isinstance(flow, Tensor) or flow.shape:
            return tf.identity(flow)
        if is_building():  # an earlier pass of the loop that is being built may have written to it
            return deferred_call(lambda rows: self._holding(rows).stack(), unranked(self[1]), flow)
        return unsupported("reading a TensorArray to which nothing has been written is not supported")

    def read(self, index: object, name: object = None) -> object:
        return tf.gather(self.stack(), index)

    gather = read

    def concat(self, name: object = None) -> object:
        rows = self.stack()
        return tf.reshape(rows, tf.concat([[-1], tf.slice(tf.shape(rows), [2], [-1])], 0))

    def size(self, name: object = None) -> object:
        return _size(self[0])

    def mark_used(self) -> None:
        """Only silences a warning of TensorFlow's."""

    def __repr__(self) -> str:
        return f"<TensorArray of {self[1]}>"


def _count(flow: Tensor) -> Size:
    return flow.shape[0] if flow.shape else sizes_in(flow)[0]


@operation(POLICY, name="TensorArray.size")
def _size(flow: Tensor) -> Tensor:
    return from_sizes([_count(flow)], (), "int32")


@operation(POLICY, name="TensorArray.write")
def _write(flow: Tensor, index: Size, value: Tensor, dtype: str, grows: bool) -> Tensor:
    count, given = _count(flow), operand(value, "the new row")
    if value.dtype != dtype:
        fail("dtype", f"the TensorArray holds {dtype} and {given.name} is {value.dtype}", given, at_run=True)
    if grows:
        count = larger(count, index + 1)
    elif less(index, count) is False:
        message = f"row {index} is past the end of a TensorArray of size {count}"
        fail("index-range", message, clash=Clash(index + 1, count, "at-most"), at_run=True)
    row = flow.shape[1:] if flow.shape else value.shape
    require_shape("join-shape", "the rows so far are", Operand("the earlier rows", row), given)

    def kernel(earlier: Any, new: Any, position: Any) -> Any:
        rows = np.zeros((int(count), *new.shape), new.dtype)  # type: ignore[arg-type]
        if earlier.ndim:
            rows[: len(earlier)] = earlier
        rows[position] = new
        return rows

    return build((count, *value.shape), dtype, kernel, flow, value, from_sizes([index], (), "int64"))


def tensor_array(dtype: DType, size: object = None, dynamic_size: bool = False) -> TensorArray:
    """Rows of one shape that are written one at a time, and then stacked.

    >>> tf.TensorArray(tf.int32, size=2).write(0, [1, 2]).write(1, [3, 4]).stack()
    """
    return tuple.__new__(TensorArray, (tf.cast(0 if size is None else size, "int32"), dtype, dynamic_size))


ROWS = [
    Routine(
        "TensorArray",
        tensor_array,
        "dtype, size=None, dynamic_size=None, clear_after_read: _ = None, tensor_array_name: _ = None,"
        " *, infer_shape=True, element_shape=None",
    ),
]
