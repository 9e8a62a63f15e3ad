"""OpenCV. An image is an array of [height, width] or [height, width, channels]; no file is read."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Member, Property, Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.companions.pil import unseen
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.types import Ratio
from tensorcli.shapes import Shape, Size, equal, made, shape_text, size_text, total
from tensorcli.values import Object, OpenList, Tensor, Unknown, absent, fail, operand, unsupported

# Each conversion's code, the channels that it takes, and those that it gives.
_CONVERSIONS: list[tuple[str, int, tuple[int, ...], int]] = [
    ("BGR2BGRA RGB2RGBA", 0, (3, 4), 4),
    ("BGRA2BGR RGBA2RGB", 1, (3, 4), 3),
    ("BGR2RGBA RGB2BGRA", 2, (3, 4), 4),
    ("RGBA2BGR BGRA2RGB", 3, (3, 4), 3),
    ("BGR2RGB RGB2BGR", 4, (1, 3, 4), 3),
    ("BGR2GRAY", 6, (3, 4), 1),
    ("RGB2GRAY", 7, (3, 4), 1),
    ("GRAY2BGR GRAY2RGB", 8, (1,), 3),
    ("BGRA2GRAY", 10, (3, 4), 1),
    ("RGBA2GRAY", 11, (3, 4), 1),
    *(
        (name, code, (3, 4), 3)
        for name, code in {
            "BGR2YCrCb": 36,
            "RGB2YCrCb": 37,
            "BGR2HSV": 40,
            "RGB2HSV": 41,
            "BGR2LAB": 44,
            "RGB2LAB": 45,
        }.items()
    ),
    *(
        (name, code, (3, 4), 3)
        for name, code in {
            "BGR2HLS": 52,
            "RGB2HLS": 53,
            "HSV2BGR": 54,
            "HSV2RGB": 55,
            "BGR2YUV": 82,
            "RGB2YUV": 83,
        }.items()
    ),
]


def _channels(image: Tensor) -> Size:
    if image.rank > 3:
        given = operand(image, "the image")
        fail("rank", f"an image has 2 or 3 axes, and {given.name} is {shape_text(image.shape)}", given)
    if image.rank < 2:
        unsupported("an image of fewer than 2 axes is not supported")
    return image.shape[2] if image.rank == 3 else 1


def _image(height: Size, width: Size, channels: Size, dtype: str = "uint8") -> Tensor:
    """OpenCV leaves out an axis of one channel."""
    return absent((height, width, *([] if channels == 1 else [channels])), dtype)


def _read(filename: object = None, flags: int = 1) -> Tensor | Unknown:
    """[height, width, 3], or [height, width] if it is read as grey. The file decides both sizes."""
    if flags not in (0, 1):
        return Unknown("the image file is not read, so it may be grey or in colour")
    return _image(unseen(), unseen(), made(3, "data", name="colour image") if flags else 1)


def _size(dsize: object) -> Shape:
    sizes = to_shape(POLICY, dsize, "dsize")
    if len(sizes) != 2:
        fail("argument-type", f"dsize must be (width, height), not {shape_text(sizes)}")
    return sizes


def _resize(
    src: Tensor, dsize: object = None, dst: object = None, fx: Ratio = 0, fy: Ratio = 0, interpolation: object = 1
) -> Tensor:
    """`dsize` is (width, height), so the result is [dsize[1], dsize[0]], and then the channels unless there is one."""
    channels = _channels(src)
    if dsize is None or _size(dsize) == (0, 0):
        height, width = (round(n * by) if isinstance(n, int) else unseen() for n, by in zip(src.shape, (fy, fx)))
    else:
        width, height = _size(dsize)
    return _image(height, width, channels, src.dtype)


def _convert(src: Tensor | Unknown, code: int, dst: object = None) -> Tensor:
    """Keeps the height and width; the code says how many channels it takes and gives."""
    found = next((row for row in _CONVERSIONS if row[1] == code), None)
    if found is None:
        unsupported("this colour conversion is not supported")
    name, _, taken, given = found
    if isinstance(src, Unknown):
        src.report()
        return _image(unseen(), unseen(), given)
    channels = _channels(src)
    if all(equal(channels, count) is False for count in taken):
        image = operand(src, "the image")
        wanted = " or ".join(map(str, taken))
        message = f"COLOR_{name.split()[0]} takes {wanted} channels, and {image.name} has {size_text(channels)}"
        fail("channels", message, image, clash=Clash(taken[0], channels))
    return _image(src.shape[0], src.shape[1], given, src.dtype)


def _filtered(src: Tensor, *_: object, **__: object) -> Tensor:
    """Keeps the shape, but for an axis of one channel."""
    channels = _channels(src)
    return _image(src.shape[0], src.shape[1], channels, src.dtype)


def _edges(image: Tensor, *_: object, **__: object) -> Tensor:
    """[height, width] of uint8."""
    return absent(image.shape[:2], "uint8")


def _threshold(src: Tensor, *_: object, **__: object) -> tuple[Unknown, Tensor]:
    """The threshold, and an image of the same shape."""
    return Unknown("it depends on data", float), _filtered(src)


def _warp(src: Tensor, matrix: object, dsize: object, *_: object, **__: object) -> Tensor:
    """`dsize` is (width, height)."""
    return _resize(src, dsize)


def _rotate(src: Tensor, code: int) -> Tensor:
    """A quarter turn swaps height and width."""
    height, width = src.shape[:2] if code == 1 else src.shape[1::-1]
    return _image(height, width, _channels(src), src.dtype)


def _bordered(src: Tensor, top: Size, bottom: Size, left: Size, right: Size, *_: object, **__: object) -> Tensor:
    """The borders are added to the height and the width."""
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
    height, width = broadcast(*(absent(plane.shape[:2], plane.dtype) for plane in planes))
    return _image(height, width, total(map(_channels, planes)), planes[0].dtype)


def _drawn(image: object = None, *_: object, **__: object) -> object:
    """Drawing changes no shape."""
    return image


def _shown(*_: object, **__: object) -> Unknown:
    """Nothing is shown or written."""
    return Unknown("it depends on the user", int, harmless=True)


class VideoCapture(Object):
    def __init__(self, *_: object) -> None:
        pass

    def isOpened(self) -> Unknown:
        return Unknown("the video is not read", bool)

    def read(self) -> tuple[Unknown, Any]:
        return self.isOpened(), resolve("cv2.imread")()

    def get(self, what: object) -> Unknown:
        return Unknown("the video is not read", float)

    def release(self, *_: object) -> None:
        pass

    set = release


class CascadeClassifier(Object):
    def __init__(self, *_: object) -> None:
        pass

    def detectMultiScale(self, *_: object, **__: object) -> OpenList:
        """(x, y, width, height) of each thing that is found."""
        return OpenList(unseen(), tuple(unseen() for _ in range(4)))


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
_FILTERS = (
    "GaussianBlur medianBlur blur bilateralFilter flip equalizeHist erode dilate morphologyEx bitwise_not bitwise_and"
    " bitwise_or adaptiveThreshold addWeighted"
)

ROWS: list[Entry] = [
    Row("imread imdecode", _read),
    Row("resize", _resize),
    Row("cvtColor", _convert),
    Row(_FILTERS, _filtered),
    Row("Canny inRange", _edges),
    Row("threshold", _threshold),
    Row("warpAffine warpPerspective", _warp),
    Row("rotate", _rotate),
    Row("copyMakeBorder", _bordered),
    Row("split", _split),
    Row("merge", _merge),
    Routine("rectangle circle line putText drawContours", _drawn),
    Routine("imshow imwrite waitKey destroyAllWindows namedWindow", _shown),
    Member("VideoCapture", VideoCapture),
    Member("CascadeClassifier", CascadeClassifier),
    Property("data.haarcascades", lambda: Unknown("it depends on what is installed", str)),
    *(Member(name, value) for name, value in _CONSTANTS.items()),
]
