"""Turning, recolouring, augmenting and decoding images."""

from __future__ import annotations

from tensorcli.binding.rows import Row
from tensorcli.dialects.tf.neural.resizing import image_sizes, require_inside
from tensorcli.ops.accepts import same_dtype, same_size
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.nn import norms
from tensorcli.ops.nn.checks import floating, require_rank, require_shape, wide
from tensorcli.shapes import Shape, Size, bounds, equal, less, shape_text, smaller, symbol
from tensorcli.values import Array, DType, Tensor, absent, build, dtypes, fail, np, operand, unsupported

GREY = (0.2989, 0.5870, 0.1140)


def flip(image: Tensor, axis: int) -> Tensor:
    """An image or a batch of them keeps its shape."""
    image_sizes(image)
    return build(image.shape, image.dtype, lambda a: np.flip(a, axis), image, moves=True)


def transpose(image: Tensor) -> Tensor:
    """The height and the width change places."""
    shape = (*image.shape[:-3], *image_sizes(image)[::-1], image.shape[-1])
    return build(shape, image.dtype, lambda a: a.swapaxes(-3, -2), image, moves=True)


def rot90(image: Tensor, k: Size) -> Tensor:
    """An odd number of quarter turns makes the height and the width change places."""
    sizes = image_sizes(image)
    if not isinstance(k, int):
        sizes = sizes if equal(*sizes) else (symbol(), symbol())
        return absent((*image.shape[:-3], *sizes, image.shape[-1]), image.dtype)
    shape = (*image.shape[:-3], *(sizes[::-1] if k % 2 else sizes), image.shape[-1])
    return build(shape, image.dtype, lambda a: np.rot90(a, k, (-3, -2)), image, moves=True)


def _require_channels(image: Tensor, channels: int) -> None:
    require_rank(image, range(1, 65), "the image", "[..., channels]")
    if 0 in image.shape or dtypes.kind(image.dtype) not in "fiu":
        unsupported("an image that is empty, or not made of numbers, is not supported")
    kind = "red, green and blue" if channels == 3 else "one grey channel"
    require_shape(image, (*image.shape[:-1], channels), "the image", f"with {kind} on its last axis", "channels")


def _converted(array: Array, source: DType, target: DType) -> Array:
    """Floats run from 0 to 1, and integers from 0 to their largest value."""
    if dtypes.is_float(target):
        return array if dtypes.is_float(source) else array / np.iinfo(source).max
    if dtypes.is_float(source):
        return np.clip(array * (np.iinfo(target).max + 0.5), np.iinfo(target).min, np.iinfo(target).max)
    old, new = np.iinfo(source).max + 1, np.iinfo(target).max + 1
    return array // (old // new) if old > new else array.astype(target) * (new // old)


def convert_image_dtype(image: Tensor, dtype: DType, saturate: bool = False) -> Tensor:
    """The shape stays. Floats run from 0 to 1, and integers from 0 to their largest value."""
    if image.dtype == dtype:
        return image
    if any(dtypes.kind(name) not in "fiu" for name in (image.dtype, dtype)):
        unsupported("only images of real numbers are converted")
    usual = {image.dtype, dtype} <= {"uint8", "uint16", "float32", "float64"} or dtypes.kind(dtype) == dtypes.kind(
        image.dtype
    ) == "f"
    overflows = dtypes.is_float(image.dtype) and dtypes.is_integer(dtype) and not saturate
    if not usual or (overflows and image.data is not None and ((image.data < 0) | (image.data > 1)).any()):
        return absent(image.shape, dtype)
    return build(image.shape, dtype, lambda a: _converted(a, image.dtype, dtype), image)


def rgb_to_grayscale(image: Tensor) -> Tensor:
    """[..., 3] gives [..., 1]."""
    _require_channels(image, 3)
    shape = (*image.shape[:-1], 1)
    if not dtypes.is_float(image.dtype):
        return absent(shape, image.dtype)
    return build(shape, image.dtype, lambda a: (wide(a) @ GREY)[..., None], image)


def grayscale_to_rgb(image: Tensor) -> Tensor:
    """[..., 1] gives [..., 3]."""
    require_rank(image, range(2, 65), "the image", "[..., width, 1]")
    _require_channels(image, 1)
    return build((*image.shape[:-1], 3), image.dtype, lambda a: a.repeat(3, -1), image, moves=True)


def _require_pixels(image: Tensor) -> None:
    require_rank(image, range(3, 65), "the image", "[..., height, width, channels]")
    if 0 in image.shape or dtypes.kind(image.dtype) not in "fiu":
        unsupported("an image that is empty, or not made of numbers, is not supported")


def _refuse_half(image: Tensor) -> None:
    if image.dtype == "float16":
        unsupported("whether TensorFlow adjusts the colours of a float16 image depends on the device")


def standardize(image: Tensor) -> Tensor:
    """Each image gets a mean of 0 and a variance of 1, as float32. The shape stays."""
    _require_pixels(image)

    def kernel(a: Array) -> Array:
        centred = wide(a) - norms.mean_over(wide(a), (-3, -2, -1))
        spread = np.sqrt(norms.mean_over(centred**2, (-3, -2, -1)))
        result: Array = centred / np.maximum(spread, np.prod(a.shape[-3:]) ** -0.5)
        return result

    return build(image.shape, "float32", kernel, image)


def adjust_brightness(image: Tensor, delta: float) -> Tensor:
    """The shape and the dtype stay."""
    if dtypes.kind(image.dtype) not in "fiu":
        unsupported("an image that is not made of numbers is not supported")
    return (
        build(image.shape, image.dtype, lambda a: a + delta, image)
        if dtypes.is_float(image.dtype)
        else absent(image.shape, image.dtype)
    )


def adjust_contrast(image: Tensor, contrast_factor: float) -> Tensor:
    """Each channel is stretched about its mean. The shape and the dtype stay."""
    _require_pixels(image)
    _refuse_half(image)

    def kernel(a: Array) -> Array:
        mean = norms.mean_over(wide(a), (-3, -2))
        result: Array = (a - mean) * contrast_factor + mean
        return result

    return (
        build(image.shape, image.dtype, kernel, image)
        if dtypes.is_float(image.dtype)
        else absent(image.shape, image.dtype)
    )


def recolour(image: Tensor, least_rank: int = 3) -> Tensor:
    """[..., 3] keeps its shape and its dtype. Only the shape is worked out."""
    require_rank(image, range(least_rank, 65), "the image", "[..., height, width, 3]")
    _require_channels(image, 3)
    if least_rank == 1:
        floating(image, "changing the colour space", "the image")
    else:
        _refuse_half(image)
    return absent(image.shape, image.dtype)


def at_random(image: Tensor, like: str) -> Tensor:
    """The shape and the dtype stay. The result is random, and has no values."""
    if like == "flip":
        image_sizes(image)
    elif like == "contrast":
        adjust_contrast(absent(image.shape, image.dtype), 1)
    else:
        adjust_brightness(absent(image.shape, image.dtype), 0)
    return absent(image.shape, image.dtype, "random")


def random_crop(value: Tensor, size: Shape) -> Tensor:
    """A part of the shape `size`, which has one size for every axis. The result is random, and has no values."""
    if len(size) == 1 != value.rank or any(less(wanted, 0) for wanted in size) or not size:
        unsupported("random_crop is supported with one size for every axis")
    if len(size) != value.rank:
        named = operand(value, "the image")
        message = f"size has {len(size)} values, and {named.name} is {shape_text(value.shape)}"
        fail("rank", message, named, hints=["it needs one size for every axis, the channels included"])
    require_inside(value, size, value.shape, "the crop", tuple(f"size on axis {axis}" for axis in range(value.rank)))
    return absent(size, value.dtype, "random")


def total_variation(image: Tensor) -> Tensor:
    """One number for each image: the sum of the differences between neighbouring pixels."""
    image_sizes(image)
    if dtypes.kind(image.dtype) == "u" or dtypes.itemsize(image.dtype) < 4:
        unsupported(f"total_variation of {image.dtype} values is not supported")

    def kernel(a: Array) -> object:
        return sum(np.abs(np.diff(wide(a), axis=axis)).sum((-3, -2, -1)) for axis in (-3, -2))

    return build(image.shape[:-3], image.dtype, kernel, image)


def adjust_gamma(image: Tensor, gamma: float, gain: float) -> Tensor:
    """The shape and the dtype stay."""
    if gamma < 0:
        fail("value", f"gamma must not be negative, and is {gamma:g}", raises="ValueError")
    if not dtypes.is_float(image.dtype):
        return adjust_brightness(image, 0)
    return build(image.shape, image.dtype, lambda a: gain * wide(a) ** gamma, image)


def similarity(a: Tensor, b: Tensor, max_val: float, window: Size | None = None) -> Tensor:
    """Two images [..., height, width, channels] of one size give a float32 for each pair. Leading axes broadcast."""
    for image in (a, b):
        _require_pixels(image)
    for axis in (-3, -2, -1):
        same_size("comparing images", a, axis, b, axis)
    shape = broadcast(a, b)[:-3]
    if window is not None:
        same_dtype("ssim", a, b)
        require_inside(a, (window, window), a.shape[-3:-1], "the filter of ssim")
    if window is not None or not (dtypes.is_float(a.dtype) and dtypes.is_float(b.dtype)):
        return absent(shape, "float32")
    return build(
        shape, "float32", lambda x, y: 10 * np.log10(max_val**2 / np.square(wide(x) - y).mean((-3, -2, -1))), a, b
    )


def sobel_edges(image: Tensor) -> Tensor:
    """[batch, height, width, channels] gains a last axis of 2: the slopes down and across."""
    require_inside(image, (2, 2), image_sizes(image, (4,)), "reflecting the border")

    def kernel(a: Array) -> Array:
        padded = np.pad(wide(a), [(0, 0), (1, 1), (1, 1), (0, 0)], "reflect")
        down = np.outer([-1, 0, 1], [1, 2, 1])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
        return np.tensordot(windows, np.stack([down, down.T], -1))

    return build((*image.shape, 2), floating(image, "sobel_edges", "the image"), kernel, image)


def non_max_suppression(boxes: Tensor, scores: Tensor, max_output_size: Size) -> Tensor:
    """Boxes [n, 4] and scores [n] give the int32 positions of at most `max_output_size` boxes."""
    require_rank(boxes, (2,), "the boxes", "[boxes, 4]")
    require_shape(boxes, (boxes.shape[0], 4), "the boxes", "four coordinates for each", "shape-mismatch")
    require_shape(
        scores, boxes.shape[:1], "the scores", "one for each box", "shape-mismatch", operand(boxes, "the boxes")
    )
    return absent((symbol(None, 0, bounds(smaller(max_output_size, boxes.shape[0]))[1]),), "int32")


def decode(contents: object, channels: Size | None, dtype: DType = "uint8") -> Tensor:
    """The bytes of a file give [height, width, channels], whose sizes only the file knows."""
    return absent((symbol(), symbol(), channels or symbol()), dtype)


def decode_any(contents: object, channels: Size | None, dtype: DType, expand_animations: bool) -> Tensor:
    """Likewise, for a file of any format that holds one picture."""
    if expand_animations:
        unsupported("the rank of decode_image's result depends on the file", "expand_animations=False makes it 3")
    return decode(contents, channels, dtype)


ROWS = [
    Row("image.flip_left_right", flip, "image", axis=-2),
    Row("image.flip_up_down", flip, "image", axis=-3),
    Row("image.transpose compat.v1.image.transpose_image", transpose, "image, name: _ = None"),
    Row("image.rot90", rot90, "image, k=1, name: _ = None"),
    Row("image.convert_image_dtype", convert_image_dtype, "image, dtype, saturate=False, name: _ = None"),
    Row("image.rgb_to_grayscale", rgb_to_grayscale, "images: image, name: _ = None"),
    Row("image.grayscale_to_rgb", grayscale_to_rgb, "images: image, name: _ = None"),
    Row(
        "image.rgb_to_hsv image.hsv_to_rgb image.rgb_to_yuv image.yuv_to_rgb",
        recolour,
        "images: image, name: _ = None",
        least_rank=1,
    ),
    Row("image.per_image_standardization", standardize, "image"),
    Row("image.adjust_brightness", adjust_brightness),
    Row("image.adjust_contrast", adjust_contrast, "images: image, contrast_factor"),
    Row("image.adjust_saturation", recolour, "image, saturation_factor: _, name: _ = None"),
    Row("image.adjust_hue", recolour, "image, delta: _, name: _ = None"),
    Row("image.adjust_gamma", adjust_gamma, "image, gamma=1, gain=1"),
    *(
        row
        for way, seed in (("random", "seed: _ = None"), ("stateless_random", "seed: _"))
        for row in (
            Row(f"image.{way}_saturation", recolour, f"image, lower: _, upper: _, {seed}"),
            Row(f"image.{way}_hue", recolour, f"image, max_delta: _, {seed}"),
            Row(f"image.{way}_flip_left_right image.{way}_flip_up_down", at_random, f"image, {seed}", like="flip"),
            Row(f"image.{way}_brightness", at_random, f"image, max_delta: _, {seed}", like="brightness"),
            Row(f"image.{way}_contrast", at_random, f"image, lower: _, upper: _, {seed}", like="contrast"),
        )
    ),
    Row("image.random_crop compat.v1.random_crop", random_crop, "value, size, seed: _ = None, name: _ = None"),
    Row("image.stateless_random_crop", random_crop, "value, size, seed: _, name: _ = None"),
    Row("image.psnr", similarity, "a, b, max_val, name: _ = None"),
    Row(
        "image.ssim",
        similarity,
        "img1: a, img2: b, max_val, filter_size: window = 11, filter_sigma: _ = 1.5, k1: _ = 0.01, k2: _ = 0.03",
        "Only the shape is worked out.",
    ),
    Row("image.sobel_edges", sobel_edges),
    Row("image.total_variation", total_variation, "images: image, name: _ = None"),
    Row(
        "image.non_max_suppression",
        non_max_suppression,
        "boxes, scores, max_output_size, iou_threshold: _ = 0.5, score_threshold: _ = None, name: _ = None",
    ),
    Row(
        "image.decode_jpeg io.decode_jpeg",
        decode,
        "contents, channels=0, ratio: _ = 1, fancy_upscaling: _ = True, try_recover_truncated: _ = False,"
        " acceptable_fraction: _ = 1, dct_method: _ = '', name: _ = None",
    ),
    Row("image.decode_png io.decode_png", decode, "contents, channels=0, dtype='uint8', name: _ = None"),
    Row("image.decode_bmp io.decode_bmp", decode, "contents, channels=0, name: _ = None"),
    Row(
        "image.decode_image io.decode_image",
        decode_any,
        "contents, channels=None, dtype='uint8', name: _ = None, expand_animations=True",
    ),
]
