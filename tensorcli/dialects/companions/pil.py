"""Pillow. An image is its size and its mode, as far as they are known."""

from __future__ import annotations

from typing import Any, cast

from tensorcli.binding.convert import to_shape
from tensorcli.binding.rows import Entry, Member, Property, Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.companions.models import Model, dropped, ignored, method, require_choice, unseen
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.ops.accepts import need_at_least
from tensorcli.ops.image_headers import header_of
from tensorcli.ops.literals import items_of
from tensorcli.shapes import Shape, Size, at_most, equal, less, made, shape_text
from tensorcli.values import OpenList, Tensor, Unknown, absent, current, disk, fail, operand, require_equal, unsupported
from tensorcli.values.arguments import harmless

__all__ = ["Image", "sides_of", "unseen"]

_BANDS = {"1": "1", "L": "L", "P": "P", "I": "I", "F": "F", "YCbCr": ("Y", "Cb", "Cr"), "I;16": "I"}
_DTYPES = {"1": "bool", "I": "int32", "F": "float32", "I;16": "uint16"}
_OF_TENSORS = "shape dtype ndim dim reshape view unsqueeze squeeze permute to cuda float numpy astype flatten"
_GREYS = {"uint8": "L", "bool": "1", "uint16": "I;16", "float32": "F", "float64": "F"}
_GREYS |= dict.fromkeys(("int8", "int16", "int32", "uint32"), "I")
_UNSAVED = {"png": ("F", "CMYK"), **dict.fromkeys(("jpg", "jpeg"), ("RGBA", "LA", "P", "I", "F", "I;16"))}
_MODES: dict[Size, str] = {2: "LA", 3: "RGB", 4: "RGBA"}
_ALL_MODES = (*_BANDS, *_MODES.values(), "CMYK", "HSV")


def sides_of(file: object) -> tuple[Size, Size]:
    """The height and the width of an image file, which is not read."""
    return disk.size(file, "rows of pixels"), disk.size(file, "columns of pixels")


def require_extension(file: object) -> None:
    if isinstance(file, str) and "." not in file:
        fail("value", f"the name {file!r} needs an extension that says the image's format", raises="ValueError")


def _known_mode(mode: object) -> str | None:
    return mode if isinstance(mode, str) and mode in _ALL_MODES else None


def _pair(size: object) -> Shape:
    """(width, height), as Pillow takes them."""
    if isinstance(size, Unknown):
        return unseen(), unseen()
    sizes = to_shape(POLICY, size, "size")
    if len(sizes) != 2:
        fail("argument-type", f"size must be (width, height), not {shape_text(sizes)}", raises="TypeError")
    return sizes


class Image(Model):
    """`mode` is None for a file that may be grey or in colour."""

    def __init__(self, height: Size, width: Size, mode: str | None) -> None:
        self.height, self.width, self._mode = height, width, mode

    def _only_reads(self, name: str) -> bool:
        return name not in ("putalpha", "putpalette", "draft", "seek", "frombytes", "apply_transparency")

    def _program_getattr(self, name: str) -> object:
        if name in _OF_TENSORS.split():
            hints = ["convert it with transforms.ToTensor() or np.array(image)"]
            fail("attribute", f"a PIL image has no attribute {name}", hints=hints, raises="AttributeError")
        return super()._program_getattr(name)

    @property
    def size(self) -> tuple[Size, Size]:
        return self.width, self.height

    @property
    def mode(self) -> str | Unknown:
        return self._mode or Unknown("the file is not read", str)

    def getbands(self) -> tuple[str, ...] | Unknown:
        return Unknown("the file is not read") if self._mode is None else tuple(_BANDS.get(self._mode, self._mode))

    @method()
    def __array__(self) -> Tensor:
        bands = self.getbands()
        if isinstance(bands, Unknown):
            raise Unknown("the image file is not read, so it may be grey or in colour").blocks()
        channels = (made(len(bands), "data", name=f"{self._mode} image"),) if len(bands) > 1 else ()
        pixels = absent((self.height, self.width, *channels), _DTYPES.get(str(self._mode), "uint8"))
        pixels.storage.read_only = True  # `np.array` copies them, and `np.asarray` does not
        return pixels

    def getdata(self) -> object:
        bands, value = self.getbands(), Unknown("it depends on data", float if self._mode == "F" else int)
        if isinstance(bands, Unknown):
            return bands
        return OpenList(self.height * self.width, (value,) * len(bands) if len(bands) > 1 else value)

    @method("mode=None", "matrix dither palette colors")
    def convert(self, mode: object) -> Image:
        require_choice("mode", mode, " ".join(_ALL_MODES))
        return Image(self.height, self.width, _known_mode(mode))

    @method("size", "resample box reducing_gap")
    def resize(self, size: object) -> Image:
        width, height = _pair(size)
        for side in (width, height):
            need_at_least(side, 1, "a side of the image")
        return Image(height, width, self._mode)

    @method("size", "resample reducing_gap")
    def thumbnail(self, size: object) -> None:
        _pair(size)
        self.height, self.width = unseen(), unseen()

    def crop(self, box: object = None) -> Image:
        edges = items_of(box)
        if box is None:
            return self.copy()
        if edges is not None and len(edges) != 4:
            unsupported("a box that is not (left, top, right, bottom) is not supported")
        if edges is None or not all(isinstance(edge, Size) for edge in edges):
            return Image(unseen(), unseen(), self._mode)
        left, top, right, bottom = edges
        if less(right, left) or less(bottom, top):
            fail(
                "value", "a box is (left, top, right, bottom), and this one ends before it starts", raises="ValueError"
            )
        return Image(bottom - top, right - left, self._mode)

    @method("angle: _, resample: _ = 0, expand=False", "center translate fillcolor")
    def rotate(self, expand: bool) -> Image:
        return Image(unseen(), unseen(), self._mode) if expand else self.copy()

    def transpose(self, method: object) -> Image:
        if isinstance(method, tuple | list):
            hints = ["convert it with np.array(image) first"]
            fail("argument-type", "a PIL image's transpose takes no axes", hints=hints, raises="TypeError")
        if not isinstance(method, int):
            return Image(unseen(), unseen(), self._mode)
        return self.copy() if method in (0, 1, 3) else Image(self.width, self.height, self._mode)

    def split(self) -> object:
        bands = self.getbands()
        return bands if isinstance(bands, Unknown) else tuple(map(self.getchannel, bands))

    def getchannel(self, channel: object) -> Image:
        bands = self.getbands()
        return self.convert(None if isinstance(bands, Unknown) else "L" if len(bands) > 1 else self._mode)  # type: ignore[no-any-return]

    def copy(self) -> Image:
        return Image(self.height, self.width, self._mode)

    __enter__ = copy

    @method("filter: _")
    def filter(self) -> Image:
        require_choice("mode", self._mode, "L LA RGB RGBA CMYK")
        return self.copy()

    @method("lut: _, mode=None")
    def point(self, mode: object) -> Image:
        return self.copy() if mode is None else Image(self.height, self.width, _known_mode(mode))

    @method("fp, format=None", "quality optimize dpi")
    def save(self, fp: object, format: object) -> None:
        if format is None:
            require_extension(fp)
        kind = str(format or disk.name_of(fp)).lower().rpartition(".")[2]
        if self._mode in _UNSAVED.get(kind, ()):
            hints = ["convert it first, as with .convert('RGB')"]
            fail("value", f"an image of mode {self._mode} cannot be saved as {kind}", hints=hints, raises="OSError")
        disk.write(fp, "pillow", (self.height, self.width, self._mode if kind in ("png", "jpg", "jpeg") else None))

    @method("im, box=None, mask=None")
    def paste(self, im: object, box: object, mask: object) -> None:
        if isinstance(mask, Image) and isinstance(im, Image) and False in map(equal, mask.size, im.size):
            unsupported("pasting through a mask of another size than the image is not supported")
        if isinstance(box, tuple) and len(box) == 4 and isinstance(im, Image):
            for side, start, end in zip(im.size, box, box[2:]):
                if not isinstance(start, Size) or not isinstance(end, Size) or require_equal(side, end - start) is None:
                    unsupported("pasting into a box that may have another size than the image is not supported")

    @harmless("...")
    def show(self) -> None:
        """Changes no size."""

    close = putpixel = verify = __exit__ = show


def _open(fp: object) -> Image:
    """A PNG or JPEG file that is there gives its size and mode. Otherwise they are not known."""
    if disk.locate(fp) in current().state(disk.Disk).saved and isinstance(found := disk.find(fp, "pillow"), disk.Saved):
        height, width, mode = cast("tuple[Size, Size, str]", found.contents)
        return Image(height, width, mode if mode in ("L", "RGB", "RGBA") else None)
    header = header_of(fp)
    return Image(*sides_of(fp), None) if header is None else Image(header.height, header.width, header.mode)


def _new(mode: str, size: object, color: object = 0) -> Image:
    """An image of (width, height)."""
    width, height = _pair(size)
    require_choice("mode", mode, " ".join(_ALL_MODES))
    if isinstance(color, tuple) and len(color) > 1 and mode in _BANDS:
        unsupported(f"a colour of several bands is not supported for the mode {mode}")
    return Image(height, width, _known_mode(mode))


def _from_array(obj: Tensor | Unknown, mode: str | None = None) -> Image:
    """[height, width] is grey, and [height, width, 2 to 4] of uint8 has that many bands."""
    if isinstance(obj, Unknown):
        obj.report()
        return Image(unseen(), unseen(), _known_mode(mode))
    if any(isinstance(given, Tensor) and given.dialect.name == "torch" for _, given in current().converted):
        unsupported("an image of a PyTorch tensor is not supported", "convert it with .numpy()")
    if obj.rank < 2:
        unsupported("an image of fewer than 2 axes is not supported")
    bands, given = obj.shape[-1], operand(obj, "the array")
    if obj.rank > 3 or (obj.rank == 3 and mode is None and (bands == 1 or at_most(bands, 4) is False)):
        message = f"an image is [height, width] or [height, width, 2 to 4], and {given.name} is {shape_text(obj.shape)}"
        clash = Clash(bands, 3) if obj.rank == 3 else None
        fail("channels", message, given, clash=clash, raises="TypeError")
    if mode is None and (obj.dtype not in _GREYS if obj.rank == 2 else obj.dtype != "uint8"):
        rule = f"an image cannot be made of {obj.dtype}" if obj.rank == 2 else "a colour image must be uint8"
        fail("dtype", f"{rule}, and {given.name} is {obj.dtype}", given, raises="TypeError")
    own = _GREYS.get(obj.dtype) if obj.rank == 2 else _MODES.get(bands) if obj.dtype == "uint8" else None
    if mode not in (None, own) and isinstance(bands, int):
        unsupported(f"reading {obj.dtype}{shape_text(obj.shape)} as an image of mode {mode} is not supported")
    return Image(obj.shape[0], obj.shape[1], mode or own)


def _same(image: object) -> Image:
    """An image of the same size and mode."""
    return image.copy() if isinstance(image, Image) else unsupported("this is not known to be an image")


def _recoloured(image: object) -> object:
    """A grey or RGB image keeps its size and mode."""
    require_choice("mode", _same(image)._mode, "L RGB")
    return _same(image)


def _antialias() -> int:
    """The old name of LANCZOS."""
    dropped("ANTIALIAS, which is LANCZOS", "Pillow 10")
    return _FILTERS["LANCZOS"]


def _grey(image: object) -> object:
    """An image of the same size and one band."""
    return _same(image).convert("L")


def _fitted(image: object, size: object) -> Any:
    """An image of (width, height)."""
    return _same(image).resize(size)


def _drawing() -> Unknown:
    """Drawing changes no size."""
    return Unknown("nothing is drawn", harmless=True)


_FILTERS = {"NEAREST": 0, "LANCZOS": 1, "BILINEAR": 2, "BICUBIC": 3, "BOX": 4, "HAMMING": 5}
_TURNS = "FLIP_LEFT_RIGHT FLIP_TOP_BOTTOM ROTATE_90 ROTATE_180 ROTATE_270 TRANSPOSE TRANSVERSE"

ROWS: list[Entry] = [
    Member("Image.Image", Image),
    Routine("Image.open", _open, "fp, mode='r', formats: _ = None"),
    Routine("Image.new", _new),
    Routine("Image.fromarray", _from_array),
    Routine("ImageOps.mirror ImageOps.flip", _same),
    Routine("ImageOps.invert ImageOps.autocontrast", _recoloured),
    Routine("ImageOps.grayscale", _grey),
    Routine("ImageOps.fit ImageOps.pad", _fitted, f"image, size, {ignored('method color centering')}"),
    Routine("ImageDraw.Draw", _drawing, ignored("im mode")),
    Routine("ImageFont.truetype", _drawing, ignored("font size")),
    Routine("ImageFont.load_default", _drawing, ignored("size")),
    Routine("ImageFilter.GaussianBlur", _drawing, ignored("radius")),
    Property("Image.ANTIALIAS", _antialias),
    Member("ImageFile.LOAD_TRUNCATED_IMAGES", False),
    *(Member(f"Image.{name} Image.Resampling.{name}", code) for name, code in _FILTERS.items()),
    *(Member(f"Image.{name} Image.Transpose.{name}", code) for code, name in enumerate(_TURNS.split())),
]
