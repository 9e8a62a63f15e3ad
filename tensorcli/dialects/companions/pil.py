"""Pillow. An image is its size and its mode, as far as they are known; no file is read."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.operation import routine
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.ops.literals import items_of
from tensorcli.shapes import Shape, Size, at_most, made, shape_text, symbol
from tensorcli.values import Object, OpenList, Tensor, Unknown, absent, fail, operand, unsupported

_BANDS = {"1": "1", "L": "L", "P": "P", "I": "I", "F": "F", "YCbCr": ("Y", "Cb", "Cr"), "I;16": "I"}
_DTYPES = {"1": "bool", "I": "int32", "F": "float32", "I;16": "uint16"}
_OF_TENSORS = "shape dtype ndim dim reshape view unsqueeze squeeze permute to cuda float numpy astype flatten"
_MODES = {2: "LA", 3: "RGB", 4: "RGBA"}


def unseen() -> Size:
    """A size that a file decides."""
    return symbol(low=0)


def _pair(size: object) -> Shape:
    """(width, height), as Pillow takes them."""
    if isinstance(size, Unknown):
        return unseen(), unseen()
    sizes = to_shape(POLICY, size, "size")
    if len(sizes) != 2:
        fail("argument-type", f"size must be (width, height), not {shape_text(sizes)}", raises="TypeError")
    return sizes


class Image(Object):
    """`mode` is None for a file that may be grey or in colour."""

    def __init__(self, height: Size, width: Size, mode: str | None) -> None:
        self.height, self.width, self._mode = height, width, mode

    def __getattr__(self, name: str) -> Any:
        if name in _OF_TENSORS.split():
            hints = ["convert it with transforms.ToTensor() or np.array(image)"]
            fail("attribute", f"a PIL image has no attribute {name}", hints=hints, raises="AttributeError")
        raise AttributeError(name)

    @property
    def size(self) -> tuple[Size, Size]:
        return self.width, self.height

    @property
    def mode(self) -> str | Unknown:
        return self._mode or Unknown("the file is not read", str)

    def getbands(self) -> tuple[str, ...] | Unknown:
        return Unknown("the file is not read") if self._mode is None else tuple(_BANDS.get(self._mode, self._mode))

    @routine(POLICY)
    def __array__(self, *_: object, **__: object) -> Tensor:
        bands = self.getbands()
        if isinstance(bands, Unknown):
            raise Unknown("the image file is not read, so it may be grey or in colour").blocks()
        channels = (made(len(bands), "data", name=f"{self._mode} image"),) if len(bands) > 1 else ()
        return absent((self.height, self.width, *channels), _DTYPES.get(str(self._mode), "uint8"))

    def getdata(self) -> object:
        bands, value = self.getbands(), Unknown("it depends on data", float if self._mode == "F" else int)
        if isinstance(bands, Unknown):
            return bands
        return OpenList(self.height * self.width, (value,) * len(bands) if len(bands) > 1 else value)

    def convert(self, mode: object = None, *_: object, **__: object) -> Image:
        return Image(self.height, self.width, mode if isinstance(mode, str) else None)

    @routine(POLICY)
    def resize(self, size: object, *_: object, **__: object) -> Image:
        width, height = _pair(size)
        return Image(height, width, self._mode)

    def thumbnail(self, *_: object, **__: object) -> None:
        self.height, self.width = unseen(), unseen()

    def crop(self, box: object = None) -> Image:
        edges = items_of(box)
        if box is None:
            return self.copy()
        if edges is None or len(edges) != 4 or not all(isinstance(edge, Size) for edge in edges):
            return Image(unseen(), unseen(), self._mode)
        left, top, right, bottom = edges
        return Image(bottom - top, right - left, self._mode)

    def rotate(self, angle: object, resample: object = 0, expand: object = False, **_: object) -> Image:
        return Image(unseen(), unseen(), self._mode) if expand else self.copy()

    def transpose(self, method: object) -> Image:
        if not isinstance(method, int):
            return Image(unseen(), unseen(), self._mode)
        return self.copy() if method in (0, 1, 3) else Image(self.width, self.height, self._mode)

    def split(self) -> object:
        bands = self.getbands()
        return bands if isinstance(bands, Unknown) else tuple(self.convert("L") for _ in bands)

    def getchannel(self, channel: object) -> Image:
        return self.convert("L")

    def copy(self, *_: object, **__: object) -> Image:
        return Image(self.height, self.width, self._mode)

    filter = point = __enter__ = copy

    def show(self, *_: object, **__: object) -> None:
        pass

    save = close = load = paste = putpixel = verify = __exit__ = show


def _open(*_: object, **__: object) -> Image:
    """An image whose size and mode are not known."""
    return Image(unseen(), unseen(), None)


def _new(mode: str, size: object, color: object = 0) -> Image:
    """An image of (width, height)."""
    width, height = _pair(size)
    return Image(height, width, mode)


def _from_array(obj: Tensor | Unknown, mode: str | None = None) -> Image:
    """[height, width] is grey, and [height, width, 2 to 4] of uint8 has that many bands."""
    if isinstance(obj, Unknown):
        return Image(unseen(), unseen(), mode)
    if obj.rank < 2:
        unsupported("an image of fewer than 2 axes is not supported")
    if obj.rank == 2:
        grey = {"uint8": "L", "bool": "1", "float32": "F", "float64": "F"}.get(obj.dtype, "I")
        return Image(obj.shape[0], obj.shape[1], mode or grey)
    bands, given = obj.shape[-1], operand(obj, "the array")
    if obj.rank > 3 or (mode is None and (bands == 1 or at_most(bands, 4) is False)):
        message = f"an image is [height, width] or [height, width, 2 to 4], and {given.name} is {shape_text(obj.shape)}"
        clash = Clash(bands, 3) if obj.rank == 3 else None
        fail("channels", message, given, clash=clash, raises="TypeError")
    if mode is None and obj.dtype != "uint8":
        fail("dtype", f"a colour image must be uint8, and {given.name} is {obj.dtype}", given, raises="TypeError")
    return Image(obj.shape[0], obj.shape[1], mode or (_MODES.get(bands) if isinstance(bands, int) else None))


def _same(image: Any, *_: object, **__: object) -> Any:
    """An image of the same size and mode."""
    return image.copy() if isinstance(image, Image) else _open()


def _grey(image: object) -> Image:
    """An image of the same size and one band."""
    return _same(image).convert("L")  # type: ignore[no-any-return]


def _fitted(image: object, size: object, *_: object, **__: object) -> Any:
    """An image of (width, height)."""
    return _same(image).resize(size)


def _drawing(*_: object, **__: object) -> Unknown:
    """Drawing changes no size."""
    return Unknown("nothing is drawn", harmless=True)


_FILTERS = {"NEAREST": 0, "LANCZOS": 1, "ANTIALIAS": 1, "BILINEAR": 2, "BICUBIC": 3, "BOX": 4, "HAMMING": 5}
_TURNS = "FLIP_LEFT_RIGHT FLIP_TOP_BOTTOM ROTATE_90 ROTATE_180 ROTATE_270 TRANSPOSE TRANSVERSE"

ROWS: list[Entry] = [
    Member("Image.Image", Image),
    Routine("Image.open", _open),
    Routine("Image.new", _new),
    Routine("Image.fromarray", _from_array),
    Routine(" ".join(f"ImageOps.{name}" for name in ("invert", "mirror", "flip", "equalize", "autocontrast")), _same),
    Routine("ImageOps.grayscale", _grey),
    Routine("ImageOps.fit ImageOps.pad", _fitted),
    Routine("ImageDraw.Draw ImageFont.truetype ImageFont.load_default ImageFilter.GaussianBlur", _drawing),
    Member("ImageFile.LOAD_TRUNCATED_IMAGES", False),
    *(Member(f"Image.{name} Image.Resampling.{name}", code) for name, code in _FILTERS.items()),
    *(Member(f"Image.{name} Image.Transpose.{name}", code) for code, name in enumerate(_TURNS.split())),
]
