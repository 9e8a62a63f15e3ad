"""What each transform does to an image's sizes. Pixels are computed only by ToTensor and Normalize."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import described, to_shape
from tensorcli.binding.operation import remember
from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn.weights import blank, method, unrecorded
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torchvision.images import Image, channels_of, picture, sides_of
from tensorcli.ops.axes import counted
from tensorcli.shapes import Shape, Size, at_most, equal, less, made, shape_text, size_text, symbol
from tensorcli.values import Tensor, Unknown, build, dtypes, fail, np, operand, require_equal

ANY_IMAGE = "a PIL image or a PyTorch tensor"

_BANDS = {"L": 1, "I": 1, "F": 1, "LA": 2, "RGB": 3, "YCbCr": 3, "HSV": 3, "RGBA": 4, "CMYK": 4}


def refuse(value: object, wanted: str, *hints: str) -> Any:
    if isinstance(value, Unknown):
        raise value.blocks()
    what = "a PIL image" if isinstance(value, Image) else described(value)
    if isinstance(value, Tensor):
        what = f"a {value.dialect.title} {'array' if value.dialect.name == 'numpy' else 'tensor'}"
    fail("argument-type", f"this transform takes {wanted}, not {what}", hints=hints, raises="TypeError")


def is_array(value: object) -> bool:
    return isinstance(value, Tensor) and value.dialect.name == "numpy"


def image_of(value: Any) -> Tensor | Image:
    """An unknown value that reaches a transform is taken to be an image file that was opened."""
    if isinstance(value, Unknown):
        return picture(symbol(), symbol(), symbol(None, 1, 4))
    if isinstance(value, Image):
        return value
    if not isinstance(value, Tensor) or is_array(value):
        refuse(value, ANY_IMAGE, *["put ToTensor() or ToPILImage() before it"] * is_array(value))
    if value.rank < 2:
        fail("rank", f"an image needs a height and a width, and this is {shape_text(value.shape)}", operand(value))
    return POLICY.to_tensor(value)


def sides(image: Tensor | Image) -> tuple[Size, Size]:
    return (image.shape[-2], image.shape[-1]) if isinstance(image, Tensor) else sides_of(image)


def made_from(name: str, source: object, result: Tensor) -> Tensor:
    remember(name, source, result)
    return result


def with_sides(name: str, image: Tensor | Image, height: Size, width: Size) -> Tensor | Image:
    if isinstance(image, Image):
        return picture(height, width, channels_of(image))
    return made_from(name, image, blank((*image.shape[:-2], height, width), image.dtype))


def pair(size: object) -> Shape:
    sizes = to_shape(POLICY, size, "size")
    if len(sizes) not in (1, 2):
        fail("value", f"a size is one number or (height, width), not {shape_text(sizes)}", raises="ValueError")
    return sizes * (3 - len(sizes))


def dimensions(img: object, order: Any) -> object:
    """The channels, the height and the width, or some of them."""
    image = image_of(img)
    facts = (1, *image.shape)[-3:] if isinstance(image, Tensor) else (channels_of(image), *sides(image))
    return facts[order] if isinstance(order, int) else [facts[position] for position in order]


def same_size(img: object) -> object:
    """Changes pixels, and no size."""
    image = image_of(img)
    return with_sides("transform", image, *sides(image))


def resize(img: object, size: object, max_size: object = None, interpolation: object = None) -> object:
    """A pair is the new height and width. One number is the shorter side, and the other keeps its proportion."""
    image, sizes = image_of(img), to_shape(POLICY, size, "size")
    if isinstance(interpolation, int) and interpolation > 5:
        hints = [f"give both sides as one argument: ({size_text(sizes[0])}, {interpolation})"]
        fail("value", f"{interpolation} is read as the interpolation, and is none", hints=hints, raises="KeyError")
    if len(sizes) != 1:
        return with_sides("Resize", image, *pair(size))
    (short,), (height, width) = sizes, sides(image)
    wide = True if height == width else at_most(height, width)
    if wide is None or max_size is not None:
        least = short if isinstance(short, int) and max_size is None else 1
        return with_sides("Resize", image, symbol(low=least), symbol(low=least))
    long = short if height == width else short * width // height if wide else short * height // width
    return with_sides("Resize", image, *((short, long) if wide else (long, short)))


def to_size(img: object, size: object) -> object:
    """Gives exactly `size`, by padding or scaling where the image is smaller."""
    return with_sides("crop", image_of(img), *pair(size))


def crop(img: object, top: object, left: object, height: Size, width: Size) -> object:
    """Gives a piece of this height and width."""
    return with_sides("crop", image_of(img), height, width)


def pad(img: object, padding: object) -> object:
    """One number is for every side, two for (left and right, top and bottom), four for (left, top, right, bottom)."""
    image, widths = image_of(img), to_shape(POLICY, padding, "padding")
    if len(widths) not in (1, 2, 4):
        fail("value", f"padding is 1, 2 or 4 numbers, not {len(widths)}", raises="ValueError")
    left, top, right, bottom = widths * (4 // len(widths))
    height, width = sides(image)
    return with_sides("Pad", image, height + top + bottom, width + left + right)


def random_crop(img: object, size: object, padding: object = None, pad_if_needed: object = False) -> object:
    """Gives a piece of `size`, which must fit in the padded image."""
    image, wanted = image_of(img if padding is None else pad(img, padding)), pair(size)
    for name, want, have in zip(("height", "width"), wanted, sides(image)):
        if not pad_if_needed and less(have, want):
            message = f"the crop's {name} is {size_text(want)}, and the image's is only {size_text(have)}"
            hints = ["resize the image first, or pass pad_if_needed=True"]
            fail("window-size", message, clash=Clash(want, have, "at-most"), hints=hints, raises="ValueError")
    return with_sides("RandomCrop", image, *wanted)


def crops(img: object, size: object, count: int) -> tuple[object, ...]:
    """Gives the four corners and the centre, and for ten their mirror images too."""
    return tuple(random_crop(img, size) for _ in range(count))


def rotate(img: object, expand: object = False) -> object:
    """Keeps the size, unless `expand`."""
    return with_sides("rotate", image_of(img), symbol(), symbol()) if expand else same_size(img)


def with_channels(img: object, num_output_channels: Size) -> object:
    """Gives an image of this many channels."""
    image = image_of(img)
    if isinstance(image, Image):
        return picture(*sides(image), num_output_channels)
    _require_channel_axis(image)
    if equal(image.shape[-3], 1) is False and equal(image.shape[-3], 3) is False:
        named = operand(image, "the image")
        message = f"an image has 1 or 3 channels before its height and width, and this is {shape_text(image.shape)}"
        fail("channels", message, named, clash=Clash(3, image.shape[-3]), raises="TypeError")
    return made_from("Grayscale", image, blank((*image.shape[:-3], num_output_channels, *sides(image)), image.dtype))


def _require_channel_axis(x: Tensor) -> None:
    if x.rank < 3:
        message = f"an image is [channels, height, width], and this is {shape_text(x.shape)}"
        fail("rank", message, operand(x, "the image"), raises="ValueError")


def to_tensor(pic: Any, scaled: bool = True, tensors: bool = False) -> object:
    """A PIL image or a [height, width, channels] array becomes [channels, height, width]; bytes become 0 to 1."""
    if isinstance(pic, Image | Unknown):
        image: Any = image_of(pic)
        if isinstance(pic, Unknown):
            pic.report()
        return made_from(
            "ToTensor", (), blank((channels_of(image), *sides(image)), POLICY.default_float if scaled else "uint8")
        )
    if tensors and isinstance(pic, Tensor) and not is_array(pic):
        return pic if pic.rank > 2 else method(pic, "unsqueeze", 0)
    if not is_array(pic):
        refuse(pic, "a PIL image or a NumPy array", *["it is a tensor already"] * isinstance(pic, Tensor))
    if pic.rank not in (2, 3):
        message = f"an image is [height, width] or [height, width, channels], and this is {shape_text(pic.shape)}"
        fail("rank", message, operand(pic, "the image"), raises="ValueError")
    divisor = 255 if scaled and pic.dtype == "uint8" else None
    shape = (pic.shape[2] if pic.rank == 3 else made(1, "newaxis"), *pic.shape[:2])

    def kernel(array: Any) -> Any:
        moved = np.atleast_3d(array).transpose(2, 0, 1)
        return moved if divisor is None else moved / divisor

    with unrecorded():
        result = build(shape, pic.dtype if divisor is None else POLICY.default_float, kernel, pic)
    return made_from("ToTensor", pic, result)


def to_pil_image(pic: Any, mode: object = None) -> object:
    """A [channels, height, width] tensor or a [height, width, channels] array becomes a PIL image."""
    if isinstance(pic, Unknown):
        return image_of(pic)
    if not isinstance(pic, Tensor):
        refuse(pic, "a tensor or a NumPy array")
    if pic.rank not in (2, 3):
        message = f"one image has 2 or 3 axes, and this is {shape_text(pic.shape)}"
        fail("rank", message, operand(pic, "the image"), raises="ValueError")
    shape = (1, *pic.shape) if pic.rank == 2 else (pic.shape[2], *pic.shape[:2]) if is_array(pic) else pic.shape
    if less(4, shape[0]):
        where = "last in an array" if is_array(pic) else "first in a tensor"
        message = f"an image has at most 4 channels, which come {where}, and this is {shape_text(pic.shape)}"
        fail("channels", message, operand(pic, "the image"), clash=Clash(shape[0], 4, "at-most"), raises="ValueError")
    bands = _BANDS.get(mode) if isinstance(mode, str) else None
    if bands is not None and require_equal(bands, shape[0]) is None:
        message = f"mode {mode!r} has {counted(bands, 'channel')}, and this is {shape_text(pic.shape)}"
        fail("channels", message, operand(pic, "the image"), clash=Clash(bands, shape[0]), raises="ValueError")
    return picture(shape[1], shape[2], shape[0])


def normalize(tensor: Any, mean: object, std: object, stretches: bool = False) -> object:
    """`mean` and `std` have one number, or one for each channel. In v2, one channel `stretches` to them."""
    if isinstance(tensor, Unknown):
        return tensor
    if not isinstance(tensor, Tensor) or is_array(tensor):
        refuse(tensor, "a tensor", "put ToTensor() before Normalize")
    if not dtypes.is_float(tensor.dtype):
        fail("dtype", f"Normalize needs floats, and the image is {tensor.dtype}", operand(tensor), raises="TypeError")
    _require_channel_axis(tensor)
    numbers = [None if isinstance(part, Unknown) else POLICY.to_tensor(part) for part in (mean, std)]
    channels = tensor.shape[-3]
    for name, part in zip(("mean", "std"), numbers):
        if part is not None and part.rank == 1 and part.shape[0] != 1:
            channels = part.shape[0] if stretches and channels == 1 else channels
            channels = require_equal(channels, part.shape[0]) or _other_channels(tensor, name, part.shape[0])
    shape = (*tensor.shape[:-3], channels, *tensor.shape[-2:])
    if any(part is None or part.rank > 1 for part in numbers):
        return made_from("Normalize", tensor, blank(shape, tensor.dtype))
    with unrecorded():
        result = build(
            shape, tensor.dtype, lambda x, m, s: (x - m.reshape(-1, 1, 1)) / s.reshape(-1, 1, 1), tensor, *numbers
        )
    return made_from("Normalize", tensor, result)


def _other_channels(x: Tensor, name: str, count: Size) -> Size:
    named = operand(x, "the image")
    wanted = Operand("Normalize", (*x.shape[:-3], count, *x.shape[-2:]))
    fail(
        "channels",
        f"Normalize has {size_text(count)} numbers in {name}, and {named.name} has {counted(x.shape[-3], 'channel')}",
        named,
        figure=Comparison(wanted, named, [x.rank - 3], "mean and std have one number, or one for each channel"),
        clash=Clash(count, x.shape[-3]),
        raises="RuntimeError",
    )


def to_dtype(image: object, dtype: object = None) -> object:
    """Changes the dtype. The values, which may be rescaled, are not followed."""
    if isinstance(image, Image | Unknown) or is_array(image):
        return image
    if not isinstance(image, Tensor):
        return refuse(image, "a tensor")
    return made_from("ToDtype", image, blank(image.shape, "float32" if dtype is None else POLICY.to_dtype(dtype)))
