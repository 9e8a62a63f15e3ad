"""Image files and generators. No file or folder is read, so counts of samples and classes are not known."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.layers import in_dialect, recovered
from tensorcli.binding.operation import remember
from tensorcli.binding.rows import Entry, Member, Routine, Row
from tensorcli.diagnostics import Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.companions.pil import Image, unseen
from tensorcli.dialects.keras.arguments import choice, data_format_of, method, settings
from tensorcli.dialects.keras.checks import image_axes
from tensorcli.dialects.keras.feeding import batch_of, batch_size_at, sample_count
from tensorcli.dialects.keras.sequences import Vocabulary
from tensorcli.dialects.numpy.policy import POLICY as NUMPY
from tensorcli.lang.loops import FAR
from tensorcli.lang.protocols import length
from tensorcli.shapes import Shape, Size, made, shape_text, symbol
from tensorcli.values import (
    Draws,
    DType,
    Indexed,
    Object,
    OpenList,
    Tensor,
    Unknown,
    absent,
    disk,
    fail,
    operand,
    unsupported,
)
from tensorcli.values.arguments import harmless

MODES = {"grayscale": "L", "rgb": "RGB", "rgba": "RGBA"}
_AUGMENTING = (
    "featurewise_center samplewise_center featurewise_std_normalization samplewise_std_normalization zca_whitening"
    " zca_epsilon rotation_range width_shift_range height_shift_range brightness_range shear_range zoom_range"
    " channel_shift_range fill_mode cval horizontal_flip vertical_flip rescale preprocessing_function"
)
_FLOWING = "shuffle * seed save_to_dir save_prefix save_format"


def image_shape(size: Shape, color_mode: object, data_format: object = None) -> Shape:
    if len(size) != 2:
        fail("rank", f"the size of an image is (height, width), not {shape_text(size)}", raises="ValueError")
    mode = choice(color_mode, "color_mode", *MODES)
    channels = made(len(MODES[mode]), "data", name=f"color_mode={mode!r}")
    return (*size, channels) if data_format_of(data_format) == "channels_last" else (channels, *size)


@harmless("* interpolation keep_aspect_ratio")
def _load_img(
    path: object, color_mode: object = "rgb", target_size: Shape | None = None, *, grayscale: object = False
) -> Image:
    """An image of `target_size`, which is (height, width)."""
    mode = "L" if grayscale else MODES[choice(color_mode, "color_mode", *MODES)]
    return Image(*(target_size or (unseen(), unseen()))[:2], mode)  # type: ignore[call-arg, arg-type]


def _img_to_array(img: object, data_format: object = None, dtype: DType | None = None) -> Tensor:
    """[height, width, channels] of floats."""
    if isinstance(img, Image):
        bands = img.getbands()
        shape: Shape = (img.height, img.width, unseen() if isinstance(bands, Unknown) else len(bands))
    else:
        array = recovered(img, "float32", [None] * 3) if isinstance(img, Unknown) else NUMPY.to_tensor(img)
        if array.rank not in (2, 3):
            fail("rank", f"an image has 2 or 3 axes, not {shape_text(array.shape)}", raises="ValueError")
        shape = (*array.shape, 1)[:3]
    with in_dialect(NUMPY):
        last = data_format_of(data_format) == "channels_last"
        return absent(shape if last else (shape[2], *shape[:2]), dtype or settings().floatx)


@harmless("scale dtype")
def _array_to_img(x: Tensor, data_format: object = None) -> Image:
    """An image of [height, width, channels]."""
    if x.rank != 3:
        given = operand(x, "the array")
        fail("rank", f"an image has 3 axes, and {given.name} is {shape_text(x.shape)}", given, raises="ValueError")
    first = data_format_of(data_format) == "channels_first"
    height, width, channels = (*x.shape[1:], x.shape[0]) if first else x.shape
    mode = next((mode for mode in MODES.values() if len(mode) == channels), None)
    if mode is None and isinstance(channels, int):
        fail(
            "channels", f"an image has 1, 3 or 4 channels, not {channels}", operand(x, "the array"), raises="ValueError"
        )
    return Image(height, width, mode)


@harmless("file_format scale")
def _save_img(path: object, x: Tensor, data_format: object = None) -> None:
    """Nothing is written."""
    _array_to_img(x, data_format)
    disk.write(path)


class Flow(Object):
    """Batches without end. `x` and `y` stand for all the samples."""

    def __init__(self, x: Tensor, y: object, batch_size: Size, classes: Size | None = None) -> None:
        self._x, self._y, self._position = x, y, 0
        self.n = self.samples = x.shape[0]
        self.batch_size, self.image_shape = batch_size, x.shape[1:]
        if classes is not None:
            self.num_classes, self.class_indices = classes, Vocabulary(classes)
            self.filenames = self.filepaths = OpenList(self.n, Unknown("the folder is not read", str))
            with in_dialect(NUMPY):
                self.classes = self.labels = absent((self.n,), "int32")

    def __len__(self) -> Any:
        return (self.n + self.batch_size - 1) // self.batch_size

    def __getitem__(self, position: Size) -> object:
        size = batch_size_at(position, self.n, self.batch_size)
        with in_dialect(NUMPY):
            x, y = batch_of(self._x, size), batch_of(self._y, size)
        remember("flow", self._x, x)
        return x if y is None else (x, y)

    def _indexed(self) -> Indexed:
        count = self.__len__()
        return Indexed(FAR, lambda position: self[position % count if isinstance(count, int) else 0])

    def _epoch(self) -> Indexed:
        return Indexed(self.__len__(), self.__getitem__)

    def __iter__(self) -> Flow:
        return self

    def __next__(self) -> object:
        count = self.__len__()
        if not isinstance(count, int):
            return self[0]
        self._position += 1
        return self[(self._position - 1) % count]

    next = __next__

    def reset(self) -> None:
        self._position = 0


class ImageDataGenerator(Object):
    @harmless(_AUGMENTING)
    def __init__(self, *, data_format: object = None, validation_split: object = 0) -> None:
        self.data_format, self._share = data_format_of(data_format), validation_split

    def _images(self, x: object) -> Tensor:
        with in_dialect(NUMPY):
            images = recovered(x, "float32", [None] * 4) if isinstance(x, Unknown) else NUMPY.to_tensor(x)
        if images.rank != 4:
            given, axes = operand(images, "the images"), image_axes(2, self.data_format)
            fail(
                "rank",
                f"ImageDataGenerator takes 4 axes ({', '.join(axes)}), and {given.name} is {shape_text(images.shape)}",
                given,
                figure=Comparison(Operand("it takes", tuple(map(symbol, axes))), given),
                raises="ValueError",
            )
        return images

    @method()
    @harmless("augment rounds seed")
    def fit(self, x: object) -> None:
        self._images(x)

    @method()
    @harmless(_FLOWING)
    def flow(self, x: object, y: object = None, batch_size: Size = 32, *, subset: object = None) -> Flow:
        if isinstance(x, list | tuple) and len(x) == 2 and getattr(x[0], "rank", 0) == 4:
            unsupported("a flow with further inputs is not supported")
        images = self._images(x)
        labels = y if y is None or isinstance(y, Unknown) else NUMPY.to_tensor(y)
        count = sample_count((images, labels, None))
        if subset is not None:
            known = isinstance(count, int) and isinstance(self._share, float)
            held_out = int(count * self._share) if known else unseen()  # type: ignore[operator, arg-type]
            count = held_out if subset == "validation" else count - held_out
        with in_dialect(NUMPY):
            floats = absent((count, *images.shape[1:]), settings().floatx)
        floats.step = images.step
        return Flow(floats, labels, batch_size)

    @method()
    @harmless(f"{_FLOWING} subset follow_links interpolation keep_aspect_ratio")
    def flow_from_directory(
        self,
        directory: object = None,
        target_size: Shape = (256, 256),
        color_mode: object = "rgb",
        classes: object = None,
        class_mode: object = "categorical",
        batch_size: Size = 32,
    ) -> Flow:
        count, kinds = unseen(), unseen() if classes is None else length(classes)
        with in_dialect(NUMPY):
            x = absent((count, *image_shape(target_size, color_mode, self.data_format)), settings().floatx)
            y: object = {None: None, "input": x}.get(class_mode, Unknown("the table of labels is not read"))  # type: ignore[call-overload]
            if class_mode in ("categorical", "binary", "sparse"):
                y = labels = absent((count, kinds) if class_mode == "categorical" else (count,), settings().floatx)
                labels.draws = Draws(0, kinds - 1, 1 << 40) if class_mode == "sparse" else None
        return Flow(x, y, batch_size, kinds)

    @harmless("dataframe directory x_col y_col * validate_filenames")
    def flow_from_dataframe(self, **options: Any) -> Flow:
        return self.flow_from_directory(**options)

    @harmless("seed * transform_parameters")
    def random_transform(self, x: object) -> object:
        return batch_of(x)

    standardize = apply_transform = random_transform


def _both(name: str) -> str:
    return f"utils.{name} preprocessing.image.{name}"


ROWS: list[Entry] = [
    Routine(_both("load_img"), _load_img),
    Row(_both("img_to_array"), _img_to_array),
    Routine(_both("array_to_img"), _array_to_img),
    Routine(_both("save_img"), _save_img),
    Member("preprocessing.image.ImageDataGenerator", ImageDataGenerator),
]
