"""The functions that make a `tf.data.Dataset` of a folder or of a series."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Routine
from tensorcli.dialects.companions.pil import unseen
from tensorcli.dialects.keras.arguments import choice
from tensorcli.dialects.keras.images import image_shape
from tensorcli.lang.protocols import call, get_attribute, length, set_attribute
from tensorcli.shapes import Shape, Size, larger, smaller
from tensorcli.values import Draws, DType, OpenList, Tensor, Unknown, absent
from tensorcli.values.arguments import harmless

_READING = "shuffle seed validation_split * follow_links verbose"


def _dataset(x: Tensor, y: Tensor | None, batch_size: Size | None) -> Any:
    slices = get_attribute(resolve("tensorflow.data.Dataset"), "from_tensor_slices")
    samples = call(slices, x if y is None else (x, y))
    return samples if batch_size is None else call(get_attribute(samples, "batch"), batch_size)


def _of_folder(
    sample: Shape, dtype: DType, labels: object, mode: object, names: object, batch_size: Size | None, subset: object
) -> Any:
    if subset == "both":
        return [_of_folder(sample, dtype, labels, mode, names, batch_size, None) for _ in range(2)]
    count, classes = unseen(), unseen() if names is None else length(names)
    y = None
    if labels is not None and mode is not None:
        mode = choice(mode, "label_mode", "int", "categorical", "binary")
        width = {"int": (), "binary": (1,), "categorical": (classes,)}[mode]
        y = absent((count, *width), "int32" if mode == "int" else "float32")
        y.draws = Draws(0, classes - 1, 1 << 40) if mode == "int" else None
    dataset = _dataset(absent((count, *sample), dtype), y, batch_size)
    set_attribute(dataset, "class_names", names or OpenList(classes, Unknown("the folder is not read", str)))
    return dataset


@harmless(f"{_READING} interpolation smart_resize crop_to_aspect_ratio pad_to_aspect_ratio")
def _images(
    directory: object,
    labels: object = "inferred",
    label_mode: object = "int",
    class_names: object = None,
    color_mode: object = "rgb",
    batch_size: Size | None = 32,
    image_size: Shape = (256, 256),
    *,
    subset: object = None,
    data_format: object = None,
) -> Any:
    """Batches of [batch, *image_size, channels], and their labels."""
    sample = image_shape(image_size * 2 if len(image_size) == 1 else image_size, color_mode, data_format)
    return _of_folder(sample, "float32", labels, label_mode, class_names, batch_size, subset)


@harmless(f"max_length {_READING}")
def _texts(
    directory: object,
    labels: object = "inferred",
    label_mode: object = "int",
    class_names: object = None,
    batch_size: Size | None = 32,
    *,
    subset: object = None,
) -> Any:
    """Batches of texts, and their labels."""
    return _of_folder((), "string", labels, label_mode, class_names, batch_size, subset)


def _windows(
    data: Tensor,
    targets: Tensor | None,
    sequence_length: Size,
    sequence_stride: Size = 1,
    sampling_rate: Size = 1,
    batch_size: Size | None = 128,
    shuffle: object = False,
    seed: object = None,
    start_index: Size | None = None,
    end_index: Size | None = None,
) -> object:
    """Batches of [batch, sequence_length, ...], each with the target at its first position."""
    end = data.shape[0] if end_index is None else end_index
    starts = end - (start_index or 0) - (sequence_length - 1) * sampling_rate
    starts = larger(starts if targets is None else smaller(starts, targets.shape[0]), 0)
    count = (starts + sequence_stride - 1) // sequence_stride
    y = None if targets is None else absent((count, *targets.shape[1:]), targets.dtype)
    return _dataset(absent((count, sequence_length, *data.shape[1:]), data.dtype), y, batch_size)


ROWS: list[Entry] = [
    Routine(f"utils.{name} preprocessing.{name}", function)
    for name, function in (
        ("image_dataset_from_directory", _images),
        ("text_dataset_from_directory", _texts),
        ("timeseries_dataset_from_array", _windows),
    )
]
