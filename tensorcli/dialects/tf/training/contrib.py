"""The rest of tf.contrib that tutorials use: image transforms, a few layers, and the vocabulary of tf.learn."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.operation import operation, routine
from tensorcli.binding.rows import Entry, Link, Member, Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.numpy.policy import POLICY as NUMPY
from tensorcli.dialects.tf.graph.api import constructor, tf
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.training.layer import layer_input, static_size
from tensorcli.lang.protocols import length
from tensorcli.ops.axes import axis_of
from tensorcli.shapes import Size, divides
from tensorcli.values import Indexed, Object, Tensor, Unknown, absent, fail, holds


@operation(POLICY, name="transform")
def _moved(images: Tensor, *_: object) -> Tensor:
    return absent(images.shape, images.dtype)


def transform(images: object, amounts: object) -> Any:
    """Moves the pixels, and keeps the shape."""
    return _moved(images, amounts)


def projective_transforms(angles: object) -> Any:
    """A row of 8 coefficients for each angle."""
    return tf.tile(tf.reshape(tf.cast(angles, "float32"), [-1, 1]), [1, 8])


def compose_transforms(*transforms: object) -> Any:
    """Rows of 8 coefficients, one for each row that the transforms broadcast to."""
    composed = tf.reshape(transforms[0], [-1, 8])
    for other in transforms[1:]:
        composed = tf.multiply(composed, tf.reshape(other, [-1, 8]))
    return composed


def maxout(inputs: object, num_units: Size, axis: int = -1) -> Any:
    """One axis becomes `num_units`, which must divide it."""
    x = layer_input(inputs, "maxout", floats=False)
    axis = axis_of(x, axis)
    size = static_size(x, axis, "maxout")
    if not holds(divides(num_units, size)):
        message = f"maxout cannot split {size} features into {num_units} units"
        fail("groups", message, clash=Clash(num_units, size, "divides"), raises="ValueError")
    sizes = tf.unstack(tf.shape(x))
    return tf.reduce_max(tf.reshape(x, [*sizes[:axis], num_units, size // num_units, *sizes[axis + 1 :]]), axis + 1)


class VocabularyProcessor(Object):
    """Turns each text into a row of `max_document_length` word indices."""

    @constructor("VocabularyProcessor")
    def __init__(self, max_document_length: Size, *_: object, **__: object) -> None:
        self.max_document_length = max_document_length
        self.vocabulary_ = Unknown("the vocabulary depends on data", harmless=True)

    def fit(self, *_: object, **__: object) -> VocabularyProcessor:
        return self

    save = fit

    @routine(NUMPY, name="VocabularyProcessor.transform")
    def transform(self, raw_documents: object, unused_y: object = None) -> Indexed:
        row = absent((self.max_document_length,), "int64")
        return Indexed(length(raw_documents), lambda _: row)

    fit_transform = transform


_IMAGE = "compat.v1.contrib.image"
_SAMPLING = "interpolation: _ = 'NEAREST', name: _ = None"

# Programs also import these names from the modules that define them.
_MODULES = {
    "layers": "layers.python.layers layers.layers layers.initializers layers.regularizers",
    "slim.utils": "layers.utils",
    "framework": "framework.python.ops",
    "rnn": "rnn.python.ops rnn.rnn rnn.rnn_cell rnn.core_rnn_cell",
}

ROWS: list[Entry] = [
    *(
        Link(" ".join(f"compat.v1.contrib.{name}" for name in names.split()), f"tensorflow.compat.v1.contrib.{target}")
        for target, names in _MODULES.items()
    ),
    Routine(f"{_IMAGE}.rotate", transform, f"images, angles: amounts, {_SAMPLING}"),
    Routine(f"{_IMAGE}.translate", transform, f"images, translations: amounts, {_SAMPLING}"),
    Routine(f"{_IMAGE}.transform", transform, "images, transforms: amounts, interpolation: _ = 'NEAREST'"),
    Routine(
        f"{_IMAGE}.angles_to_projective_transforms", projective_transforms, "angles, image_height: _, image_width: _"
    ),
    Routine(f"{_IMAGE}.compose_transforms", compose_transforms),
    Routine("compat.v1.contrib.layers.maxout", maxout, "inputs, num_units, axis=-1, scope: _ = None"),
    Member("compat.v1.contrib.learn.preprocessing.VocabularyProcessor", VocabularyProcessor),
]
