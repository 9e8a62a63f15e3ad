"""What each transform does to an image's sizes. Pixels are computed only by ToTensor and Normalize."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import described, to_shape
from tensorcli.binding.operation import remember
from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn.layer import require_option
from tensorcli.dialects.torch.nn.weights import blank, functional, method, unrecorded
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torchvision.images import Image, channels_of, mode_of, picture, sides_of
from tensorcli.ops.axes import counted
from tensorcli.shapes import Shape, Size, at_most, equal, less, made, shape_text, size_text, symbol
from tensorcli.values import Array, Tensor, Unknown, build, dtypes, fail, np, operand, require_equal, unsupported, write

ANY_IMAGE = "a PIL image or a PyTorch tensor"

PADDINGS = ("constant", "edge", "reflect", "symmetric")
_BANDS = {"L": 1, "I": 1, "F": 1, "LA": 2, "RGB": 3, "YCbCr": 3, "HSV": 3, "RGBA": 4, "CMYK": 4}
_DTYPES = {"1": "bool", "I": "int32", "F": "float32", "I;16": "uint16"}  # the other modes are bytes
_GREY_MODES = {"uint8": "L", "int16": "I;16", "int32": "I"}


def refuse(value: object, wanted: str, *hints: str) -> Any:
    unknown = value.__dict__.get("_guess") if isinstance(value, Image) else value
    if isinstance(unknown, Unknown):
        raise unknown.blocks()
    what = "a PIL image" if isinstance(value, Image) else described(value)
    if isinstance(value, Tensor):
        what = f"a {value.dialect.title} {'array' if value.dialect.name == 'numpy' else 'tensor'}"
    fail("argument-type", f"this transform takes {wanted}, not {what}", hints=hints, raises="TypeError")


def is_array(value: object) -> bool:
    return isinstance(value, Tensor) and value.dialect.name == "numpy"


def guessed(image: Image, source: object) -> Image:
    """Marks an image that may really be a tensor, as whatever is made from it may be."""
    image.__dict__["_guess"] = source if isinstance(source, Unknown) else getattr(source, "__dict__", {}).get("_guess")
    return image


def image_of(value: Any) -> Tensor | Image:
    """An unknown value that reaches a transform is taken to be an image file, though it may be a tensor."""
    if isinstance(value, Unknown):
        return guessed(picture(symbol(), symbol(), symbol(None, 1, 4)), value)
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
    if any(less(side, 0 if "rop" in name or name == "Pad" else 1) for side in (height, width)):
        unsupported(f"an image of {shape_text((height, width))} is not supported")
    if isinstance(image, Image):
        return guessed(picture(height, width, channels_of(image), mode=mode_of(image)), image)
    return made_from(name, image, blank((*image.shape[:-2], height, width), image.dtype))


def pair(size: object) -> Shape:
    sizes = to_shape(POLICY, int(size) if isinstance(size, float) else size, "size")
    if len(sizes) not in (1, 2):
        fail("value", f"a size is one number or (height, width), not {shape_text(sizes)}", raises="ValueError")
    return sizes * (3 - len(sizes))


def dimensions(img: object, order: Any) -> object:
    """The channels, the height and the width, or some of them."""
    image = image_of(img)
    facts = (1, *image.shape)[-3:] if isinstance(image, Tensor) else (channels_of(image), *sides(image))
    return facts[order] if isinstance(order, int) else [facts[position] for position in order]


def same_size(img: object, needs: str = "", fill: object = None, value: object = None) -> object:
    """Changes pixels, and no size."""
    image = image_of(img)
    # `needs` may ask for a "tensor", and of a tensor for "bytes", for "channels", or for 1 or 3 ("colours").
    if "tensor" in needs and isinstance(img, Image):
        refuse(img, "a tensor", "put ToTensor() before it")
    if isinstance(image, Tensor):
        if "bytes" in needs and image.dtype != "uint8":
            unsupported(f"this transform may need an image of uint8, and gets {image.dtype}")
        if "channels" in needs and image.rank < 3:
            unsupported(f"this transform may need an axis of channels, and gets {shape_text(image.shape)}")
        for colour in (fill, value):
            if isinstance(colour, list | tuple) and len(colour) not in (1, (1, *image.shape)[-3]):
                unsupported(f"a colour of {len(colour)} numbers is not supported for {shape_text(image.shape)}")
        if "colours" in needs and (image.rank < 3 or not _may_be_grey_or_rgb(image)):
            unsupported(f"this transform may need 1 or 3 channels, and gets {shape_text(image.shape)}")
    return with_sides("transform", image, *sides(image))


def blurred(img: object, kernel_size: object) -> object:
    """Keeps the size. The image is first mirrored at its edges, by half the kernel's width and height."""
    for side, kernel in zip(sides(image_of(img)), pair(kernel_size)[::-1]):
        if less(side, kernel // 2 + 1):
            message = f"this transform blurs over {kernel} pixels, so it needs sides above {kernel // 2}, not {side}"
            fail("window-size", message, raises="RuntimeError")
    return same_size(img, "channels")


def elastic(img: object, sigma: object) -> object:
    """Keeps the size. The displacements are blurred over 4 sigma each way."""
    return blurred(img, int(8 * sigma + 1) | 1) if isinstance(sigma, int | float) else same_size(img)


def _may_be_grey_or_rgb(image: Tensor) -> bool:
    return equal(image.shape[-3], 1) is not False or equal(image.shape[-3], 3) is not False


def resize(img: object, size: object, max_size: Any = None, interpolation: object = None, v2: bool = False) -> object:
    """A pair is the new height and width. One number is the shorter side, and the other keeps its proportion."""
    if size is None or isinstance(size, float):
        unsupported(f"resizing to {described(size)} is not supported")
    image, sizes = image_of(img), to_shape(POLICY, size, "size")
    if isinstance(interpolation, int) and interpolation > 5:
        hints = [f"give both sides as one argument: ({size_text(sizes[0])}, {interpolation})"]
        fail("value", f"{interpolation} is read as the interpolation, and is none", hints=hints, raises="KeyError")
    only_pil = getattr(interpolation, "value", None) in ("box", "hamming", "lanczos")
    if isinstance(interpolation, str) or (isinstance(image, Tensor) and (only_pil or (image.rank > 4 and not v2))):
        unsupported("resizing this image in this way is not supported")
    if isinstance(image, Tensor):
        _require_channel_axis(image)
    if max_size is not None and (len(sizes) != 1 or at_most(max_size, sizes[0])):
        fail("value", "max_size goes with one size, and must be larger than it", raises="ValueError")
    if len(sizes) != 1:
        return with_sides("Resize", image, *pair(size))
    (short,), (height, width) = sizes, sides(image)
    wide = True if height == width else at_most(height, width)
    long = short if height == width else short * width // height if wide else short * height // width
    capped = max_size is not None and less(max_size, long)
    if wide is None or capped is None:
        least = short if isinstance(short, int) and max_size is None else 1
        return with_sides("Resize", image, symbol(low=least), symbol(low=least))
    if capped:
        short, long = max_size * short // long, max_size
    return with_sides("Resize", image, *((short, long) if wide else (long, short)))


def resized_crop(img: object, height: Size, width: Size, size: object, interpolation: object = None) -> object:
    """Cuts a piece of this height and width, and resizes it."""
    return resize(crop(img, height, width), size, None, interpolation)


def to_size(img: object, size: object) -> object:
    """Gives exactly `size`, by padding or scaling where the image is smaller."""
    return with_sides("crop", image_of(img), *pair(size))


def any_crop(img: object, size: object) -> object:
    """Cuts a piece at random, and resizes it to exactly `size`."""
    return resize(img, pair(size), v2=True)


def crop(img: object, height: Size, width: Size) -> object:
    """Gives a piece of this height and width."""
    return with_sides("crop", image_of(img), height, width)


def pad(img: object, padding: object, padding_mode: str = "constant") -> object:
    """One number is for every side, two for (left and right, top and bottom), four for (left, top, right, bottom)."""
    image, widths = image_of(img), to_shape(POLICY, padding, "padding")
    if len(widths) not in (1, 2, 4):
        fail("value", f"padding is 1, 2 or 4 numbers, not {len(widths)}", raises="ValueError")
    left, top, right, bottom = widths * (4 // len(widths))
    height, width = sides(image)
    require_option(padding_mode, "padding_mode", PADDINGS)
    if isinstance(image, Tensor) and padding_mode == "reflect":
        with unrecorded():
            functional("pad")(blank((1, height, width), "float32"), (left, right, top, bottom), "reflect")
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


def rotate(img: object, expand: object = False, fill: object = None) -> object:
    """Keeps the size, unless `expand`."""
    turned = same_size(img, "channels", fill)
    return with_sides("rotate", image_of(turned), symbol(), symbol()) if expand else turned


def with_channels(img: object, num_output_channels: Size) -> object:
    """Gives an image of this many channels."""
    image = image_of(img)
    if num_output_channels in (0, 2, 4):
        fail("value", f"a grey image has 1 or 3 channels, not {num_output_channels}", raises="ValueError")
    if isinstance(image, Image):
        return guessed(picture(*sides(image), num_output_channels), image)
    _require_channel_axis(image)
    if not _may_be_grey_or_rgb(image):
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
        dtype = _DTYPES.get(str(mode_of(image)), "uint8")
        if scaled:
            dtype = {"uint8": POLICY.default_float, "bool": POLICY.default_float, "uint16": "int16"}.get(dtype, dtype)
        return made_from("ToTensor", (), blank((channels_of(image), *sides(image)), dtype))
    if not scaled and not tensors:
        refuse(pic, "a PIL image")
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
        return picture(symbol(), symbol(), symbol(None, 1, 4))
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
    dtype = "uint8" if dtypes.is_float(pic.dtype) else pic.dtype
    if dtype != "uint8" and (dtype not in _GREY_MODES or shape[0] != 1):
        unsupported(f"an image of {dtype} is not supported here")
    return picture(
        shape[1], shape[2], shape[0], mode=mode if isinstance(mode, str) else _GREY_MODES[dtype] * (shape[0] == 1)
    )


def normalize(tensor: Any, mean: object, std: object, inplace: object = False, v2: bool = False) -> object:
    """`mean` and `std` have one number, or one for each channel. In v2, one channel stretches to them."""
    if isinstance(tensor, Unknown):
        return tensor
    if not isinstance(tensor, Tensor) or is_array(tensor):
        refuse(tensor, "a tensor", "put ToTensor() before Normalize")
    if not dtypes.is_float(tensor.dtype):
        fail("dtype", f"Normalize needs floats, and the image is {tensor.dtype}", operand(tensor), raises="TypeError")
    _require_channel_axis(tensor)
    numbers = [None if isinstance(part, Unknown) else POLICY.to_tensor(part) for part in (mean, std)]
    if not v2 and numbers[1] is not None and numbers[1].data is not None and not numbers[1].data.all():
        fail("value", "Normalize divides by std, which holds a 0", raises="ValueError")
    channels = tensor.shape[-3]
    for name, part in zip(("mean", "std"), numbers):
        if part is not None and part.rank == 1 and part.shape[0] != 1:
            channels = part.shape[0] if v2 and not inplace and channels == 1 else channels
            channels = require_equal(channels, part.shape[0]) or _other_channels(tensor, name, part.shape[0])
    shape = (*tensor.shape[:-3], channels, *tensor.shape[-2:])
    with unrecorded():
        if any(part is None or part.rank > 1 for part in numbers):
            result = blank(shape, tensor.dtype)
        else:
            result = build(shape, tensor.dtype, _standardised, tensor, *numbers)
    if inplace:
        write(tensor, lambda target, source: np.copyto(target, source), result)
    return made_from("Normalize", tensor, result)


def _standardised(x: Array, mean: Array, std: Array) -> Array:
    return np.asarray((x - mean.reshape(-1, 1, 1)) / std.reshape(-1, 1, 1))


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


def to_dtype(image: object, dtype: object = None, v2: bool = False) -> object:
    """Changes the dtype. The values, which may be rescaled, are not followed."""
    if isinstance(image, Unknown) or (v2 and (isinstance(image, Image) or is_array(image))):
        return image
    if not isinstance(image, Tensor) or is_array(image):
        return refuse(image, "a tensor")
    return made_from("ToDtype", image, blank(image.shape, "float32" if dtype is None else POLICY.to_dtype(dtype)))
