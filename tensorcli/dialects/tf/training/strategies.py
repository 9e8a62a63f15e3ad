"""tf.distribute, followed as on a machine with one device."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.tf.graph.api import tf
from tensorcli.dialects.tf.graph.graphs import Block
from tensorcli.lang.protocols import call, listed
from tensorcli.values import Object
from tensorcli.values.arguments import harmless


class ReduceOp(Object):
    SUM, MEAN = "SUM", "MEAN"


class Strategy(Object):
    num_replicas_in_sync = 1

    @harmless("...")
    def __init__(self) -> None:
        """Which devices it is given changes no shape."""

    def scope(self) -> Block:
        return Block()

    def experimental_distribute_dataset(self, dataset: object, options: object = None) -> object:
        return dataset

    def run(self, fn: object, args: object = (), kwargs: Any = None, options: object = None) -> object:
        return call(fn, *listed(args), **(kwargs or {}))

    experimental_run_v2 = run

    def reduce(self, reduce_op: object, value: object, axis: object) -> object:
        if axis is None:
            return value
        return (tf.reduce_sum if str(reduce_op).upper() == ReduceOp.SUM else tf.reduce_mean)(value, axis)


def get_strategy() -> Strategy:
    """The strategy of one device."""
    return Strategy()


def compute_average_loss(per_example_loss: object, sample_weight: object = None, global_batch_size: Any = None) -> Any:
    """A scalar: the sum of the losses over the size of the whole batch."""
    losses = per_example_loss if sample_weight is None else tf.multiply(per_example_loss, sample_weight)
    if global_batch_size is None:
        return tf.reduce_mean(losses)
    total = tf.reduce_sum(losses)
    return tf.divide(total, tf.cast(global_batch_size, total.dtype))


_KINDS = "Strategy MirroredStrategy OneDeviceStrategy MultiWorkerMirroredStrategy TPUStrategy"

ROWS: list[Entry] = [
    Member(" ".join(f"distribute.{kind} distribute.experimental.{kind}" for kind in _KINDS.split()), Strategy),
    Member("distribute.ReduceOp", ReduceOp),
    Routine("distribute.get_strategy", get_strategy),
    Routine("nn.compute_average_loss", compute_average_loss),
]
