"""Resizing, cropping and rearranging images."""

from __future__ import annotations

from tensorcli.binding.rows import Member, Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.tf.neural.windows import layout_of, padding_of, spatial
from tensorcli.ops.nn import patches, resampling
from tensorcli.ops.nn.checks import (
    common_dtype,
    require_choice,
    require_ids_below,
    require_positive,
    require_rank,
    require_shape,
)
from tensorcli.ops.nn.resampling import Method
from tensorcli.ops.nn.windows import axis_names, numbers, plan
from tensorcli.ops.types import Ratio
from tensorcli.shapes import Shape, Size, all_known, at_most, larger, less, size_text, smaller, symbol
from tensorcli.values import Array, Tensor, absent, build, fail, np, operand, requires, unsupported

KINDS = {"bilinear": "linear", "nearest": "nearest", "bicubic": "cubic", "area": "area"}
KINDS |= {name: name for name in ("lanczos3", "lanczos5", "gaussian", "mitchellcubic")}
OLD_METHODS = dict(enumerate(list(KINDS)[:4]))  # TensorFlow 1 numbers them


def image_sizes(image: Tensor, ranks: tuple[int, ...] = (3, 4)) -> Shape:
    """The height and the width of an image, or of a batch of them."""
    layouts = {3: "[height, width, channels]", 4: "[batch, height, width, channels]"}
    hints = ["a grey image needs a last axis of size 1"] if image.rank == 2 else []
    require_rank(image, ranks, "the image", " or ".join(layouts[rank] for rank in ranks), hints=hints)
    if 0 in image.shape or image.dtype in ("bool", "string"):
        unsupported("an image that is empty, or not made of numbers, is not supported")
    return image.shape[-3:-1]


def _pair(size: Shape) -> Shape:
    if len(size) != 2:
        fail("value", f"size has {len(size)} values; it must be [height, width]", raises="ValueError")
    return size


def _fitted(sizes: Shape, box: Shape) -> Shape:
    """The largest size with the same aspect ratio that fits in `box`."""
    if not all_known(sizes) or not all_known(box):
        return symbol(), symbol()
    factor = min(np.float32(new) / np.float32(old) for new, old in zip(box, sizes))
    return tuple(int(np.round(factor * np.float32(old))) for old in sizes)


def resize(image: Tensor, size: Shape, method: object, preserve_aspect_ratio: bool, antialias: bool) -> Tensor:
    """[..., height, width, channels] gets the new height and width. All methods but 'nearest' give float32.

    >>> tf.image.resize(tf.ones([1, 4, 6, 3]), [2, 3]).shape
    """
    sizes, name = image_sizes(image), OLD_METHODS.get(method, method) if isinstance(method, int) else method
    require_choice(str(name), "method", list(KINDS))
    size = _fitted(sizes, _pair(size)) if preserve_aspect_ratio else _pair(size)
    kind = KINDS[str(name)]
    dtype = image.dtype if kind == "nearest" else "float32"
    return resampling.resize(image, image.rank - 3, size, Method(kind, "centres", antialias), dtype, cubic_steps=1024)


def resize_batch(
    image: Tensor,
    size: Shape,
    kind: str,
    align_corners: bool,
    half_pixel_centers: bool = False,
    ranks: tuple[int, ...] = (4,),
) -> Tensor:
    """[batch, height, width, channels] gets the new height and width, on TensorFlow 1's grid."""
    image_sizes(image, ranks)
    if align_corners and half_pixel_centers:
        fail("value", "align_corners and half_pixel_centers exclude each other", at_run=True)
    points = "corners" if align_corners else "centres" if half_pixel_centers else "origin"
    dtype = image.dtype if kind == "nearest" else "float32"
    result = resampling.resize(image, image.rank - 3, _pair(size), Method(kind, points), dtype, cubic_steps=1024)
    return absent(result.shape, dtype) if kind == "area" and align_corners else result


def resize_images(
    image: Tensor, size: Shape, method: object, align_corners: bool, preserve_aspect_ratio: bool
) -> Tensor:
    """[..., height, width, channels] gets the new height and width, on TensorFlow 1's grid."""
    sizes, name = image_sizes(image), OLD_METHODS.get(method, method) if isinstance(method, int) else method
    require_choice(str(name), "method", list(OLD_METHODS.values()))
    size = _fitted(sizes, _pair(size)) if preserve_aspect_ratio else _pair(size)
    return image if size == sizes else resize_batch(image, size, KINDS[str(name)], align_corners, ranks=(3, 4))


def _framed(image: Tensor, target: Shape, shifts: Shape) -> Tensor:
    """The image, moved by `shifts` in a frame of zeros of the size `target`, which cuts off what sticks out."""
    require_positive(target, "the target size")
    shape = (*image.shape[:-3], *target, image.shape[-1])

    def kernel(a: Array) -> Array:
        for axis, count, shift in zip((-3, -2), numbers(target), numbers(shifts)):
            sources = np.arange(count) - shift
            inside = ((sources >= 0) & (sources < a.shape[axis])).reshape(-1, *(1,) * (-axis - 1))
            a = np.where(inside, a.take(sources, axis, mode="clip"), 0)
        return a

    return build(shape, image.dtype, kernel, image, work=shifts[0] + shifts[1])


def require_inside(
    image: Tensor, inner: Shape, outer: Shape, what: str, names: tuple[str, ...] = axis_names(2)
) -> None:
    for name, needed, room in zip(names, inner, outer):
        if not requires(needed, "<=", room):
            message = f"{what} needs a {name} of {size_text(needed)}, and there is only {size_text(room)}"
            fail("window-size", message, operand(image, "the image"), clash=Clash(needed, room, "at-most"))


def crop_to_box(image: Tensor, top: Size, left: Size, height: Size, width: Size) -> Tensor:
    """The box, which must lie inside the image."""
    require_positive((top, left), "an offset", 0)
    require_inside(image, (top + height, left + width), image_sizes(image), "the crop")
    return _framed(image, (height, width), (0 - top, 0 - left))


def pad_to_box(image: Tensor, top: Size, left: Size, height: Size, width: Size) -> Tensor:
    """The image at an offset in a larger frame of zeros."""
    rows, columns = image_sizes(image)
    require_positive((top, left), "an offset", 0)
    require_inside(image, (top + rows, left + columns), (height, width), "the image at its offset")
    return _framed(image, (height, width), (top, left))


def crop_or_pad(image: Tensor, height: Size, width: Size) -> Tensor:
    """The middle of the image, cropped or padded with zeros to the new height and width."""
    gaps = [new - old for new, old in zip((height, width), image_sizes(image))]
    return _framed(image, (height, width), tuple(larger(gap, 0) // 2 - (0 - smaller(gap, 0)) // 2 for gap in gaps))


def resize_with_pad(image: Tensor, height: Size, width: Size, method: object) -> Tensor:
    """The image, resized to fit and padded to the new height and width. Only the shape is worked out."""
    sizes = image_sizes(image)
    require_positive((height, width), "the target size")
    if all_known(sizes) and any(less(new * old, other) for new, old, other in zip((height, width), sizes[::-1], sizes)):
        unsupported("an image that shrinks to less than one pixel is not supported")
    return absent(
        (*image.shape[:-3], height, width, image.shape[-1]), resize(image, (1, 1), method, False, False).dtype
    )


def resize_image_with_pad(image: Tensor, height: Size, width: Size, method: object) -> Tensor:
    """As resize_with_pad, but an image that only needs padding keeps its dtype."""
    result, (rows, columns) = resize_with_pad(image, height, width, method), image_sizes(image)
    fits = all_known((rows, columns)) and (rows == height or columns == width)
    if fits and at_most(rows, height) and at_most(columns, width):
        return absent(result.shape, image.dtype)
    return result


def central_crop(image: Tensor, central_fraction: Ratio) -> Tensor:
    """The middle of the image: each side loses int(size * (1 - central_fraction) / 2) at both ends."""
    if not 0 < central_fraction <= 1:
        fail("value", f"central_fraction must be above 0 and at most 1, not {central_fraction:g}", raises="ValueError")
    if central_fraction == 1:
        return image
    sizes = image_sizes(image)
    if not all_known(sizes):
        return absent((*image.shape[:-3], symbol(), symbol(), image.shape[-1]), image.dtype, "symbolic")
    top, left = (int((size - size * central_fraction) / 2) for size in sizes)
    return _framed(image, (sizes[0] - 2 * top, sizes[1] - 2 * left), (-top, -left))


def crop_and_resize(image: Tensor, boxes: Tensor, box_indices: Tensor, crop_size: Shape) -> Tensor:
    """Boxes [n, 4] in a batch of images give float32 [n, *crop_size, channels]. Only the shape is worked out."""
    image_sizes(image, (4,))
    require_rank(boxes, (2,), "the boxes", "[boxes, 4]")
    if 0 in boxes.shape or image.dtype == "bfloat16":
        unsupported("crop_and_resize of no boxes, or of bfloat16 values, is not supported")
    require_shape(boxes, (boxes.shape[0], 4), "the boxes", "four coordinates for each", "shape-mismatch")
    require_shape(box_indices, boxes.shape[:1], "the box indices", "one image for each box", "shape-mismatch")
    common_dtype(absent((), "float32"), boxes=boxes)
    common_dtype(absent((), "int32"), indices=box_indices)
    require_ids_below(
        box_indices, image.shape[0], "index-range", "image number", f"the batch has {size_text(image.shape[0])}"
    )
    require_positive(_pair(crop_size), "crop_size")
    return absent((boxes.shape[0], *crop_size, image.shape[3]), "float32")


def extract_patches(image: Tensor, sizes: Shape, strides: Shape, rates: Shape, padding: str) -> Tensor:
    """[batch, height, width, channels] gives [batch, rows, columns, taps of the window * channels]."""
    layout, given = layout_of(None, 2), {"sizes": sizes, "strides": strides, "rates": rates}
    for name, values in given.items():
        if len(values) != 4:
            fail("value", f"{name} has {len(values)} values; it must be [1, rows, columns, 1]")
    window, strides, rates = (spatial(values, layout, name) for name, values in given.items())
    return patches.image_patches(
        image, plan(image, image_sizes(image, (4,)), window, strides, padding_of(padding, layout), rates, lenient=True)
    )


def rearrange_blocks(x: Tensor, block_size: Size, data_format: str, to_space: bool) -> Tensor:
    """Moves blocks of block_size * block_size pixels between the channels and the height and width."""
    layout = layout_of(data_format, 2)
    require_rank(x, (4,), "the input", layout.text())
    require_positive([block_size], "the block size", 2)
    return (patches.depth_to_space if to_space else patches.space_to_depth)(x, block_size, layout, True)


BOX = "image, offset_height: top, offset_width: left, target_height: height, target_width: width"
TARGET = "image, target_height: height, target_width: width"
BATCH = "images: image, size, align_corners=False, name: _ = None"
BLOCKS = "input: x, block_size, data_format='NHWC', name: _ = None"
OLD_BLOCKS = "input: x, block_size, name: _ = None, data_format='NHWC'"
PATCHES = "strides=None, rates=None, padding=None, name: _ = None"

ROWS = [
    *(
        Member(f"image.ResizeMethod.{'NEAREST_NEIGHBOR' if name == 'nearest' else name.upper()}", name)
        for name in KINDS
    ),
    Row(
        "image.resize",
        resize,
        "images: image, size, method='bilinear', preserve_aspect_ratio=False, antialias=False, name: _ = None",
    ),
    Row(
        "compat.v1.image.resize_images compat.v1.image.resize",
        resize_images,
        "images: image, size, method='bilinear', align_corners=False, preserve_aspect_ratio=False, name: _ = None",
    ),
    Row("compat.v1.image.resize_bilinear", resize_batch, f"{BATCH}, half_pixel_centers=False", kind="linear"),
    Row("compat.v1.image.resize_nearest_neighbor", resize_batch, f"{BATCH}, half_pixel_centers=False", kind="nearest"),
    Row("compat.v1.image.resize_bicubic", resize_batch, f"{BATCH}, half_pixel_centers=False", kind="cubic"),
    Row("compat.v1.image.resize_area", resize_batch, BATCH, kind="area"),
    Row("image.resize_with_crop_or_pad compat.v1.image.resize_image_with_crop_or_pad", crop_or_pad, TARGET),
    Row("image.resize_with_pad", resize_with_pad, f"{TARGET}, method='bilinear', antialias: _ = False"),
    Row(
        "compat.v1.image.resize_image_with_pad",
        resize_image_with_pad,
        f"{TARGET}, method='bilinear', align_corners: _ = False",
    ),
    Row("image.crop_to_bounding_box", crop_to_box, BOX),
    Row("image.pad_to_bounding_box", pad_to_box, BOX),
    Row("image.central_crop", central_crop),
    Row(
        "image.crop_and_resize",
        crop_and_resize,
        "image, boxes, box_indices=None, crop_size=None, method: _ = 'bilinear', extrapolation_value: _ = 0.0,"
        " name: _ = None, *, box_ind: box_indices = None",
    ),
    Row("image.extract_patches", extract_patches, "images: image, sizes, strides, rates, padding, name: _ = None"),
    Row(
        "compat.v1.extract_image_patches compat.v1.image.extract_image_patches",
        extract_patches,
        f"images: image, ksizes: sizes = None, {PATCHES}, sizes=None",
    ),
    Row("nn.depth_to_space", rearrange_blocks, BLOCKS, to_space=True),
    Row("nn.space_to_depth", rearrange_blocks, BLOCKS, to_space=False),
    Row("compat.v1.depth_to_space compat.v1.nn.depth_to_space", rearrange_blocks, OLD_BLOCKS, to_space=True),
    Row("compat.v1.space_to_depth compat.v1.nn.space_to_depth", rearrange_blocks, OLD_BLOCKS, to_space=False),
]
