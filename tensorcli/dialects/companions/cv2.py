"""OpenCV. An image is an array of [height, width] or [height, width, channels]; no file is read."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Member, Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.companions.models import Model, ignored, unseen
from tensorcli.dialects.companions.pil import require_extension, sides_of
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.ops.accepts import need_at_least
from tensorcli.ops.comparing import same_shape
from tensorcli.ops.image_headers import header_of
from tensorcli.ops.layout import strides_of
from tensorcli.ops.types import Ratio
from tensorcli.shapes import Shape, Size, equal, less, made, shape_text, size_text, total
from tensorcli.values import Tensor, Unknown, absent, disk, fail, forget, operand, require_equal, unsupported

# Each conversion's code, the channels that it takes, and those that it gives.
_COLOUR_SPACES = {
    "BGR2YCrCb": 36,
    "RGB2YCrCb": 37,
    "BGR2HSV": 40,
    "RGB2HSV": 41,
    "BGR2LAB": 44,
    "RGB2LAB": 45,
    "BGR2HLS": 52,
    "RGB2HLS": 53,
    "HSV2BGR": 54,
    "HSV2RGB": 55,
    "BGR2YUV": 82,
    "RGB2YUV": 83,
}
_CONVERSIONS: list[tuple[str, int, tuple[int, ...], int]] = [
    ("BGR2BGRA RGB2RGBA", 0, (1, 3, 4), 4),
    ("BGRA2BGR RGBA2RGB", 1, (1, 3, 4), 3),
    ("BGR2RGBA RGB2BGRA", 2, (1, 3, 4), 4),
    ("RGBA2BGR BGRA2RGB", 3, (1, 3, 4), 3),
    ("BGR2RGB RGB2BGR", 4, (1, 3, 4), 3),
    ("BGR2GRAY", 6, (3, 4), 1),
    ("RGB2GRAY", 7, (3, 4), 1),
    ("GRAY2BGR GRAY2RGB", 8, (1,), 3),
    ("BGRA2GRAY", 10, (3, 4), 1),
    ("RGBA2GRAY", 11, (3, 4), 1),
    *((name, code, (3, 4), 3) for name, code in _COLOUR_SPACES.items()),
]


def _channels(image: Tensor, dtypes: tuple[str, ...] = ("uint8", "float32", "float64")) -> Size:
    """Which other dtypes and ranks a function takes differs from one to the next."""
    if image.rank not in (2, 3) or image.dtype not in dtypes or 0 in image.shape:
        unsupported(f"this function of OpenCV is not supported for {image.dtype}{shape_text(image.shape)}")
    return image.shape[2] if image.rank == 3 else 1


def _image(height: Size, width: Size, channels: Size, dtype: str = "uint8") -> Tensor:
    """OpenCV leaves out an axis of one channel."""
    return absent((height, width, *([] if channels == 1 else [channels])), dtype)


def _read(filename: object = None, flags: int = 1) -> Tensor | Unknown:
    """[height, width, 3], or [height, width] if it is read as grey. The file decides both sizes."""
    if flags not in (0, 1):
        return Unknown("the image file is not read, so it may be grey or in colour")
    header = header_of(filename)
    height, width = sides_of(filename) if header is None or header.may_turn else header[:2]
    return _image(height, width, made(3, "data", name="colour image") if flags else 1)


def _size(dsize: object) -> Shape:
    sizes = to_shape(POLICY, dsize, "dsize")
    if len(sizes) != 2:
        fail("argument-type", f"a size must be (width, height), not {shape_text(sizes)}")
    return sizes


def _resize(src: Tensor, dsize: object, fx: Ratio, fy: Ratio) -> Tensor:
    """`dsize` is (width, height), so the result is [dsize[1], dsize[0]], and then the channels unless there is one."""
    if src.rank > 3:
        given = operand(src, "the image")
        fail("rank", f"an image has 2 or 3 axes, and {given.name} is {shape_text(src.shape)}", given)
    channels = _channels(src, ("uint8", "uint16", "int16", "float32", "float64"))
    if dsize is None or _size(dsize) == (0, 0):
        if not (fx and fy):
            fail("value", "resize needs a dsize, or both fx and fy")
        height, width = (round(n * by) if isinstance(n, int) else unseen() for n, by in zip(src.shape, (fy, fx)))
    else:
        width, height = _size(dsize)
    for size in (height, width):
        need_at_least(size, 1, "a side of the image")
    return _image(height, width, channels, src.dtype)


def _convert(src: Tensor | Unknown, code: int) -> Tensor | Unknown:
    """Keeps the height and width; the code says how many channels it takes and gives."""
    found = next((row for row in _CONVERSIONS if row[1] == code), None)
    if found is None:
        unsupported("this colour conversion is not supported")
    name, _, taken, given = found
    if isinstance(src, Unknown):
        src.report()
        return Unknown(src.gap, shape=_image(unseen(), unseen(), given).shape)
    if src.dtype in ("float64", "int64"):
        image = operand(src, "the image")
        fail("dtype", f"cvtColor takes uint8 or float32, and {image.name} is {src.dtype}", image)
    channels = _channels(src)
    if all(equal(channels, count) is False for count in taken):
        image = operand(src, "the image")
        wanted = " or ".join(map(str, taken))
        message = f"COLOR_{name.split()[0]} takes {wanted} channels, and {image.name} has {size_text(channels)}"
        fail("channels", message, image, clash=Clash(taken[0], channels))
    return _image(src.shape[0], src.shape[1], given, src.dtype)


def _filtered(src: Tensor, *, dtypes: tuple[str, ...] = ("uint8", "float32", "float64")) -> Tensor:
    """Keeps the shape, but for an axis of one channel."""
    channels = _channels(src, dtypes)
    return _image(src.shape[0], src.shape[1], channels, src.dtype)


def _blurred(
    src: Tensor, ksize: Shape, *, count: int, dtypes: tuple[str, ...] = ("uint8", "float32", "float64")
) -> Tensor:
    """Keeps the shape. The kernel has a centre, so its sizes are odd."""
    if len(ksize) != count:
        fail("argument-type", f"ksize must be {'one number' if count == 1 else '(width, height)'}")
    if any(isinstance(size, int) and size and size % 2 == 0 for size in ksize):
        fail("value", f"the sizes of the kernel must be odd, not {shape_text(ksize)}")
    return _filtered(src, dtypes=dtypes)


def _averaged(src: Tensor, ksize: object) -> Tensor:
    """Keeps the shape. The kernel is (width, height)."""
    _size(ksize)
    return _filtered(src)


def _of_grey(src: Tensor) -> Tensor:
    """Takes and gives one channel of uint8."""
    if require_equal(_channels(src, ("uint8",)), 1) is None:
        image = operand(src, "the image")
        fail("channels", f"a grey image is needed, and {image.name} has {src.shape[2]} channels", image)
    return _filtered(src)


def _adaptive(src: Tensor, blockSize: Shape) -> Tensor:
    """Takes and gives one channel of uint8. The block has an odd size."""
    return _blurred(_of_grey(src), blockSize, count=1)


def _masked(src: Tensor, mask: Tensor | None = None) -> Tensor:
    """Keeps the shape. A mask has the height and width of the image."""
    if mask is not None:
        if _channels(mask, ("uint8",)) != 1:
            unsupported("a mask of several channels is not supported")
        same_shape(absent(src.shape[:2], "uint8"), absent(mask.shape[:2], "uint8"), "a mask covers the image")
    return _filtered(src)


def _blended(src1: Tensor, src2: Tensor, mask: Tensor | None = None) -> Tensor:
    """Two images of one shape."""
    if src1.dtype != src2.dtype or src1.rank != src2.rank or 1 in (*src1.shape, *src2.shape):
        unsupported("this function of OpenCV is supported for two images of one dtype and rank")
    same_shape(src1, src2, "the images must have one shape")
    return _masked(src1, mask)


def _edges(image: Tensor) -> Tensor:
    """[height, width] of uint8."""
    _channels(image, ("uint8",))
    return absent(image.shape[:2], "uint8")


def _in_range(src: Tensor, lowerb: object, upperb: object) -> Tensor:
    """[height, width] of uint8. Each bound has a number for each channel."""
    channels = _channels(src)
    for bound in (lowerb, upperb):
        shape = (len(bound),) if isinstance(bound, tuple | list) else getattr(bound, "shape", None)
        if shape and shape not in (src.shape, (1,), (4,)) and require_equal(shape[0], channels) is None:
            unsupported(f"a bound of {shape_text(shape)} is not supported for {shape_text(src.shape)}")
    return absent(src.shape[:2], "uint8")


def _threshold(src: Tensor, type: int) -> tuple[Unknown, Tensor]:
    """The threshold, and an image of the same shape."""
    return Unknown("it depends on data", float), _of_grey(src) if type & _CONSTANTS["THRESH_OTSU"] else _filtered(src)


def _warp(src: Tensor, M: Tensor | Unknown, dsize: object, *, rows: int) -> Tensor:
    """`dsize` is (width, height)."""
    if isinstance(M, Tensor):
        if M.dtype not in ("float32", "float64"):
            unsupported(f"a matrix of {M.dtype} is not supported here", "OpenCV takes one of floats")
        same_shape(M, absent((rows, 3), M.dtype), f"the matrix must be [{rows}, 3]")
    return _resize(src, dsize, 1, 1)


def _rotate(src: Tensor, code: int) -> Tensor:
    """A quarter turn swaps height and width."""
    height, width = src.shape[:2] if code == 1 else src.shape[1::-1]
    return _image(height, width, _channels(src), src.dtype)


def _bordered(src: Tensor, top: Size, bottom: Size, left: Size, right: Size) -> Tensor:
    """The borders are added to the height and the width."""
    for border in (top, bottom, left, right):
        need_at_least(border, 0, "a border")
    channels = _channels(src)
    return _image(src.shape[0] + top + bottom, src.shape[1] + left + right, channels, src.dtype)


def _split(image: Tensor) -> object:
    """One [height, width] for each channel."""
    channels = _channels(image)
    if not isinstance(channels, int):
        unsupported("the number of channels is not known")
    return tuple(absent(image.shape[:2], image.dtype) for _ in range(channels))


def _merge(planes: list[Tensor]) -> Tensor:
    """The channels of all the planes."""
    channels, (first, *others) = total(map(_channels, planes)), (absent(x.shape[:2], x.dtype) for x in planes)
    for other in others:
        same_shape(first, other, "the planes must have one size")
        if other.dtype != first.dtype:
            unsupported("merging planes of several dtypes is not supported")
    return _image(first.shape[0], first.shape[1], channels, first.dtype)


def _drawn(img: object, first: object = None, second: object = None, radius: object = None) -> object:
    """Drawing changes the values of the image, and no shape."""
    if any(
        isinstance(place, float) for point in (first, second, (radius,)) if isinstance(point, tuple) for place in point
    ):
        fail("argument-type", "coordinates and radii must be integers")
    if isinstance(img, Tensor):
        if img.rank == 3 and equal(img.shape[2], 1) is False and equal(strides_of(img)[2], 1) is False:
            given, hints = operand(img, "the image"), ["draw on its .copy()"]
            fail("value", f"OpenCV cannot draw on {given.name}, a view whose channels are out of order", hints=hints)
        steps = [step for step, size in zip(strides_of(img), img.shape) if size != 1]
        if img.rank > 3 or any(less(outer, inner) for outer, inner in pairwise(steps)):
            unsupported("drawing is supported on an image whose rows are in order", "draw on its .copy()")
        forget(img)
    for point in (first, second):
        if point is not None and not isinstance(point, Unknown | Tensor):
            _size(point)
    return img


def _shown() -> Unknown:
    """Nothing is shown."""
    return Unknown("it depends on the user", int, harmless=True)


def _write(filename: object, img: object) -> Unknown:
    """Nothing is written."""
    if isinstance(img, Tensor) and (img.rank > 3 or (img.rank == 3 and less(4, img.shape[2]))):
        unsupported(f"writing {shape_text(img.shape)} is not supported", "an image is [height, width, 1, 3 or 4]")
    require_extension(filename)
    disk.write(filename)
    return Unknown("nothing is written", bool, harmless=True)


class VideoCapture(Model):
    def __init__(self, source: object = None, apiPreference: object = None) -> None:
        pass

    def isOpened(self) -> Unknown:
        return Unknown("the video is not read", bool)

    def read(self) -> tuple[Unknown, Any]:
        return self.isOpened(), resolve("cv2.imread")("the video")

    def get(self, what: object) -> Unknown:
        return Unknown("the video is not read", float)

    def set(self, what: object, value: object) -> Unknown:
        return self.isOpened()

    def release(self) -> None:
        pass


_CONSTANTS = {
    "IMREAD_UNCHANGED": -1,
    "IMREAD_GRAYSCALE": 0,
    "IMREAD_COLOR": 1,
    "INTER_NEAREST": 0,
    "INTER_LINEAR": 1,
    "INTER_CUBIC": 2,
    "INTER_AREA": 3,
    "INTER_LANCZOS4": 4,
    "THRESH_BINARY": 0,
    "THRESH_BINARY_INV": 1,
    "THRESH_OTSU": 8,
    "BORDER_CONSTANT": 0,
    "BORDER_REFLECT": 2,
    "ROTATE_90_CLOCKWISE": 0,
    "ROTATE_180": 1,
    "ROTATE_90_COUNTERCLOCKWISE": 2,
    "FONT_HERSHEY_SIMPLEX": 0,
    "LINE_AA": 16,
    **{f"COLOR_{name}": code for names, code, _, _ in _CONVERSIONS for name in names.split()},
}
_BORDER = ignored("borderType borderValue")
_MORPHOLOGY = f"kernel: _, dst=None, {ignored('anchor iterations')}, {_BORDER}"
_WARP = f"src, M, dsize, dst=None, {ignored('flags borderMode borderValue')}"
_PEN = ignored("color thickness lineType shift")

ROWS: list[Entry] = [
    Row("imread", _read, "filename, flags=1"),
    Row("imdecode", _read, "buf: _, flags"),
    Row("resize", _resize, "src, dsize=None, dst=None, fx=0, fy=0, interpolation: _ = 1"),
    Row("cvtColor", _convert),
    Row("GaussianBlur", _blurred, f"src, ksize, sigmaX: _, dst=None, {ignored('sigmaY borderType')}", count=2),
    Row("blur", _averaged),
    Row("medianBlur", _blurred, "src, ksize", count=1, dtypes=("uint8",)),
    Row("bilateralFilter", _filtered, "src, d: _, sigmaColor: _, sigmaSpace: _", dtypes=("uint8", "float32")),
    Row("flip", _filtered, "src, flipCode: _"),
    Row("erode dilate", _filtered, f"src, {_MORPHOLOGY}"),
    Row("morphologyEx", _filtered, f"src, op: _, {_MORPHOLOGY}"),
    Row("bitwise_not", _masked, "src, dst=None, mask=None"),
    Row("bitwise_and bitwise_or", _blended, "src1, src2, dst=None, mask=None"),
    Row("addWeighted", _blended, "src1, alpha: _, src2, beta: _, gamma: _"),
    Row("equalizeHist", _of_grey),
    Row("adaptiveThreshold", _adaptive, "src, maxValue: _, adaptiveMethod: _, thresholdType: _, blockSize, C: _"),
    Row("Canny", _edges, "image, threshold1: _, threshold2: _, edges=None, apertureSize: _ = 3, L2gradient: _ = False"),
    Row("inRange", _in_range),
    Row("threshold", _threshold, "src, thresh: _, maxval: _, type"),
    Row("warpAffine", _warp, _WARP, rows=2),
    Row("warpPerspective", _warp, _WARP, rows=3),
    Row("rotate", _rotate, "src, rotateCode: code"),
    Row("copyMakeBorder", _bordered, "src, top, bottom, left, right, borderType: _, dst=None, value: _ = None"),
    Row("split", _split, "m: image"),
    Row("merge", _merge, "mv: planes"),
    Routine("rectangle line", _drawn, f"img, pt1: first, pt2: second = None, {_PEN}"),
    Routine("circle", _drawn, f"img, center: first, radius, {_PEN}"),
    Routine("putText", _drawn, f"img, text: _, org: first, {ignored('fontFace fontScale')}, {_PEN}"),
    Routine("drawContours", _drawn, f"image: img, {ignored('contours contourIdx')}, {_PEN}"),
    Routine("imshow waitKey destroyAllWindows namedWindow", _shown, ignored("winname mat delay flags")),
    Routine("imwrite", _write, "filename, img, params: _ = None"),
    Member("VideoCapture", VideoCapture),
    *(Member(name, value) for name, value in _CONSTANTS.items()),
]
