"""The input queues of 1.x. They give tensors of the shapes that were put in, and no values."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_size
from tensorcli.binding.nests import flatten, mapped
from tensorcli.binding.operation import remember, routine
from tensorcli.binding.rows import Entry, Member, Property, Routine
from tensorcli.diagnostics import Operand
from tensorcli.dialects.tf.data.dataset import shapes_for
from tensorcli.dialects.tf.data.sources import any_sample, sample_count
from tensorcli.dialects.tf.data.streams import without_values
from tensorcli.dialects.tf.fitting import require_shape
from tensorcli.dialects.tf.graph.api import as_tensor, constructor, followed_everything
from tensorcli.dialects.tf.graph.recording import deferred_call, group
from tensorcli.dialects.tf.graph.settings import ignored
from tensorcli.dialects.tf.graph.subgraphs import like
from tensorcli.dialects.tf.graph.unranked import unranked
from tensorcli.dialects.tf.mode import set_graph_mode
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import static_sizes
from tensorcli.lang.protocols import listed
from tensorcli.shapes import Size, shape_text, symbol
from tensorcli.values import Object, Tensor, Unknown, absent, fail, operand
from tensorcli.values.arguments import harmless
from tensorcli.values.open_tensor import is_unranked


def _taken(static: Any) -> Any:
    """Tensors that another thread fills, so a run needs nothing for them."""
    set_graph_mode()
    return deferred_call(lambda: without_values(static), static)


def _parts(tensors: object) -> Any:
    if isinstance(tensors, dict):
        return {name: as_tensor(part) for name, part in tensors.items()}
    return [as_tensor(part) for part in listed(tensors)]


def slice_input_producer(tensor_list: object) -> object:
    """One row of each tensor. All must have the same number of rows."""
    parts = _parts(tensor_list)
    sample_count(parts)
    return _taken(mapped(any_sample, parts))


def _require_defined(x: object) -> None:
    if not followed_everything():
        return
    hints = ["give it one with tf.reshape, a resize or set_shape"]
    if is_unranked(x):
        fail("static-size", "a batch needs samples of a fixed shape, and one has no known rank", hints=hints)
    if isinstance(x, Tensor) and None in (sizes := static_sizes(x)):
        named = operand(x, "one")
        message = f"a batch needs samples of a fixed shape, and {named.name} is {shape_text(sizes)}"
        fail("static-size", message, named, hints=hints, raises="ValueError")


def batch(
    tensors: object,
    batch_size: object,
    enqueue_many: bool = False,
    shapes: object = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    join: bool = False,
) -> object:
    """Puts an axis of `batch_size` in front of each tensor, or with `enqueue_many` in place of its first."""
    parts = _parts(listed(tensors)[0] if join else tensors)
    rows = symbol() if allow_smaller_final_batch else to_size(POLICY, batch_size, "batch_size")
    if enqueue_many:
        sample_count(parts)
    declared = iter([] if shapes is None else listed(shapes))

    def batched(x: Any) -> object:
        sizes = next(declared, None)
        if sizes is None and not dynamic_pad and not enqueue_many:
            _require_defined(x)
        if sizes is None and isinstance(x, Unknown):
            return like(x)
        sample = x.shape[enqueue_many:] if sizes is None else _sizes(sizes)
        whole = like(x if isinstance(x, Tensor) else absent((), x.dtype or "float32"), (rows, *sample))
        whole.draws = getattr(x, "draws", None)
        remember("batch", x, whole)
        return whole

    result = _taken(mapped(batched, parts))
    return result[0] if isinstance(result, list) and len(result) == 1 else result


def _sizes(shape: object) -> list[Size]:
    return [symbol() if size is None else size for size in shapes_for(0, shape)[0]]


class Queue(Object):
    @constructor("tf.FIFOQueue", "self, capacity, dtypes, shapes=None, names=None, shared_name: _ = None")
    def __init__(self, capacity: object, dtypes: object, shapes: object = None) -> None:
        types = [POLICY.to_dtype(dtype) for dtype in flatten(dtypes)]
        if shapes is None:
            self._element: list[Any] = [unranked(dtype) for dtype in types]
        else:
            given = listed(shapes)
            each = [given] if all(isinstance(size, int | None) for size in given) else given
            self._element = [absent(_sizes(shape), dtype) for shape, dtype in zip(each, types)]

    @routine(POLICY, "self, vals, name: _ = None", "enqueue")
    def enqueue(self, vals: object, lead: int = 0) -> object:
        whole = len(self._element) == 1 and not (isinstance(vals, list | tuple) and len(vals) == 1)
        parts = [as_tensor(part) for part in ([vals] if whole else listed(vals))]
        for own, part in zip(self._element, parts):
            if isinstance(own, Tensor) and isinstance(part, Tensor):
                wanted = Operand("the queue's item", (*part.shape[:lead], *own.shape))
                require_shape("input-shape", "the queue takes", wanted, operand(part, "the item"), static=True)
        return group(parts)

    enqueue_many = routine(POLICY, "self, vals, name: _ = None, lead=1", "enqueue_many")(enqueue.row.function)

    @routine(POLICY, "self, n=None, name: _ = None", "dequeue")
    def dequeue(self, n: Size | None = None) -> object:
        lead = () if n is None else (n,)
        static = [like(x, None if x.shape is None else (*lead, *x.shape)) for x in self._element]
        taken = _taken(static) if static[0].shape is not None else [_unknown_item() for _ in static]
        return taken[0] if len(taken) == 1 else taken

    dequeue_many = dequeue

    def size(self, name: object = None) -> object:
        return as_tensor(Unknown("it depends on other threads", int))

    @harmless("cancel_pending_enqueues name")
    def close(self) -> object:
        return group()


def _unknown_item() -> Unknown:
    return Unknown("the queue was given no shapes")


class ShuffleQueue(Queue):
    def __init__(self, capacity: object, min_after_dequeue: object, *given: object, seed: Any = None, **more: Any):
        Queue.__init__(self, capacity, *given, **more)


def producer(dtype: str) -> Queue:
    """A queue of scalars, such as the names of files."""
    set_graph_mode()
    return Queue(0, dtype, [[]])


_ORDER = "num_epochs: _ = None, shuffle: _ = True, seed: _ = None, capacity: _ = 32"
_THREADS = " num_threads: _ = 1,"
_BATCH = (
    "batch_size, num_threads: _ = 1, capacity: _ = 32, enqueue_many=False, shapes=None, dynamic_pad=False,"
    " allow_smaller_final_batch=False"
)
_SHUFFLED = (
    "batch_size, capacity: _, min_after_dequeue: _, num_threads: _ = 1, seed: _ = None, enqueue_many=False,"
    " shapes=None, allow_smaller_final_batch=False"
)

ROWS: list[Entry] = [
    Routine("compat.v1.train.slice_input_producer", slice_input_producer, f"tensor_list, {_ORDER}"),
    Routine("compat.v1.train.string_input_producer", producer, f"string_tensor: _, {_ORDER}", dtype="string"),
    Routine("compat.v1.train.range_input_producer", producer, f"limit: _, {_ORDER}", dtype="int32"),
    Routine("compat.v1.train.batch", batch, f"tensors, {_BATCH}"),
    Routine("compat.v1.train.shuffle_batch", batch, f"tensors, {_SHUFFLED}"),
    Routine("compat.v1.train.batch_join", batch, f"tensors_list: tensors, {_BATCH.replace(_THREADS, '')}", join=True),
    Routine(
        "compat.v1.train.shuffle_batch_join",
        batch,
        f"tensors_list: tensors, {_SHUFFLED.replace(_THREADS, '')}",
        join=True,
    ),
    Member("queue.FIFOQueue queue.PaddingFIFOQueue compat.v1.FIFOQueue compat.v1.PaddingFIFOQueue", Queue),
    Member("queue.RandomShuffleQueue compat.v1.RandomShuffleQueue", ShuffleQueue),
    Property("compat.v1.train.QueueRunner compat.v1.train.add_queue_runner compat.v1.train.queue_runner", ignored),
]
