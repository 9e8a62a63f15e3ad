"""What can still be said about unknown data: a reshape gives it a shape, and most methods keep that."""

from __future__ import annotations

from typing import Any

from tensorcli.lang.joining import Table, scalar_kind
from tensorcli.lang.natives import Native, type_name
from tensorcli.lang.text_files import require_open
from tensorcli.shapes import Expr, Shape, Size, product, symbol
from tensorcli.values import Tensor, Unknown, current, fail, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.numbers import PlainNumber
from tensorcli.values.open_tensor import DTYPES, ShapeOf

_KEEP_SHAPE = frozenset(
    "astype copy clone to cuda cpu float double long int half detach numpy contiguous type clip clamp round".split()  # noqa: SIM905
)
_CASTS = {"float": "float32", "double": "float64", "half": "float16"}
_TEXT_TO_TEXT = frozenset({"format", "join", "lower", "upper", "strip", "lstrip", "rstrip", "replace", "title"})


class OpenFile(Unknown):
    """What `open` gives."""

    def __init__(self, file: object, mode: object = None) -> None:
        super().__init__("it is read from a file", harmless=True)
        self.file = file
        self.mode = mode if isinstance(mode, str) else None
        self.closed = False

    def doubt_use(self, writing: bool, binary: bool | None = None) -> None:
        """Reports a use that the file was not opened for."""
        require_open(self.closed)
        if self.mode and (binary is ("b" not in self.mode) or ("+" not in self.mode and writing == ("r" in self.mode))):
            Unknown(f"this file was opened with the mode {self.mode!r}, which is not for that").report()

    def write(self, text: object) -> Unknown:
        if isinstance(text, Tensor | PlainNumber | int | float | list | tuple | dict):
            unsupported("a file takes a text or bytes, and writing anything else is not followed")
        self.doubt_use(True, isinstance(text, bytes) if isinstance(text, str | bytes) else None)
        return self.derived(int)

    def close(self) -> None:
        if not current().muted:  # a branch may not be taken
            current().on_undo(self, lambda: setattr(self, "closed", False))
            self.closed = True


class FileText(OpenFile):
    """All of a file's contents."""


def _giving(name: str, result: Unknown) -> Native:
    """A method of which no argument tells more."""
    return Native(name, harmless("...")(lambda: result))


def attribute_of_unknown(value: Unknown, name: str) -> Any:
    if type(value) is OpenFile and name.startswith(("read", "write")):
        value.doubt_use(name.startswith("write"))
    if type(value) is OpenFile and name == "write":
        return Native(name, value.write)
    if type(value) is OpenFile and name == "close":
        return Native(name, value.close)
    if type(value) is OpenFile and name == "read":
        file, value.file = value.file, None  # a second reading gets only what is left
        return Native(name, lambda *size: value.derived() if size else FileText(file))
    if type(value) is OpenFile and name in ("readline", "readlines", "seek"):
        value.file = None
    if isinstance(value, Table):
        if name == "get":
            return Native(
                name,
                lambda _, default=None: value.derived(value.holds if scalar_kind(default) is value.holds else None),
            )
        if name not in ("keys", "values", "items"):
            value.admit(None)
    if value.kind is str:
        kind = str if name in _TEXT_TO_TEXT else bool if name.startswith(("is", "starts", "ends")) else None
        return _giving(name, value.derived(kind))
    if isinstance(value, PlainNumber) and not hasattr(value.kind, name) and name != "value":
        fail("attribute", f"{type_name(value)} has no attribute {name}", raises="AttributeError")
    if value.kind is not None:
        if name in _KEEP_SHAPE or name in ("item", "mean", "sum"):
            return _giving(name, value.derived(float))
        return value.derived(float if name == "data" else None)
    if value.node is not None:
        value.report()
    if name in ("reshape", "view") and not value.harmless:
        return Native(name, harmless("* order")(lambda *sizes: reshaped_unknown(value, sizes)))
    shape = value.shape
    if name == "shape" and shape is None and (value.single or type(value) is Unknown) and not value.harmless:
        return ShapeOf(value)
    if name == "astype" or name in _CASTS:
        return Native(name, harmless("...")(lambda dtype=None: _cast(value, _CASTS.get(name, dtype))))
    if shape is not None:
        if name == "shape":
            return shape
        if name == "ndim":
            return len(shape)
        if name in _KEEP_SHAPE:
            return _giving(name, value.derived(shape=shape))
    return value.derived()


def _cast(value: Unknown, dtype: object) -> Unknown:
    result, name = value.derived(shape=value.shape), getattr(dtype, "name", dtype)
    if name in DTYPES:
        result.dtype = str(name)
    return result


def reshaped_unknown(value: Unknown, arguments: tuple[Any, ...]) -> Unknown:
    value.report()
    sizes = arguments[0] if len(arguments) == 1 and isinstance(arguments[0], list | tuple) else arguments
    if len(sizes) == 1 and sizes is arguments and not isinstance(sizes[0], int | Expr):
        return value.derived()
    given: list[Size] = [size if isinstance(size, int | Expr) else symbol() for size in sizes]
    rest = product(size for size in given if size != -1)
    inferred = product(value.shape) // rest if value.shape is not None and rest != 0 else symbol()
    shape: Shape = tuple(inferred if size == -1 else size for size in given)
    return value.derived(shape=shape)
