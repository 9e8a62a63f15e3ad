"""`input_data.read_data_sets`, the MNIST loader of the 1.x tutorials."""

from __future__ import annotations

from tensorcli.binding import datasets
from tensorcli.binding.datasets import MNIST
from tensorcli.binding.operation import remember, routine
from tensorcli.binding.rows import Routine
from tensorcli.dialects.numpy.policy import POLICY as NUMPY
from tensorcli.shapes import Size
from tensorcli.values import DType, Object, Record, Tensor, Unknown


class DataSet(Object):
    def __init__(self, count: Size, one_hot: bool, dtype: DType, flat: bool) -> None:
        self._one_hot, self._dtype, self._flat = one_hot, dtype, flat
        self.num_examples = self._num_examples = count
        self.images, self.labels = self._images, self._labels = self.next_batch(count)
        self.epochs_completed = Unknown("it depends on how many batches were taken", int)

    @routine(NUMPY, "self, batch_size, fake_data=False, shuffle: _ = True", "next_batch")
    def next_batch(self, batch_size: Size) -> tuple[Tensor, Tensor]:
        """A batch is always full: it wraps around at the end of an epoch."""
        images = datasets.samples(MNIST, batch_size, (784,) if self._flat else (28, 28, 1), self._dtype)
        if self._one_hot:
            labels = datasets.samples(MNIST, batch_size, (10,), "float64")
        else:
            labels = datasets.labels(MNIST, (batch_size,), "uint8")
        remember("mnist", (), (images, labels))
        return images, labels


def read_data_sets(
    one_hot: bool = False, dtype: DType = "float32", reshape: bool = True, validation_size: Size = 5000
) -> Record:
    """MNIST's shapes, without its data: 55,000 to train on, 5,000 to validate and 10,000 to test."""
    counts = {"train": MNIST.train - validation_size, "validation": validation_size, "test": MNIST.test}
    return Record("Datasets", **{name: DataSet(count, one_hot, dtype, reshape) for name, count in counts.items()})


ROWS = [
    Routine(
        "examples.tutorials.mnist.input_data.read_data_sets"
        " compat.v1.contrib.learn.python.learn.datasets.mnist.read_data_sets"
        " compat.v1.contrib.learn.datasets.mnist.read_data_sets",
        read_data_sets,
        "train_dir: _, fake_data=False, one_hot=False, dtype='float32', reshape=True, validation_size=5000,"
        " seed: _ = None, source_url: _ = None",
    )
]
