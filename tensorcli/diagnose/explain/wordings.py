"""A wording is a message with holes. It is matched without regard to case, spaces and quotes.

    {n}  an integer      {A}  a shape      {All:shapes}  several      {x:dtype}  a dtype      {x:text}  a name
    <this|that|>  one of these      …  up to 600 characters

Every repetition is bounded and none is entered twice, so matching takes linear time.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from tensorcli.diagnose.explain.cleaning import DOUBT, squeezed
from tensorcli.shapes import Shape, Size, symbol

Facts = dict[str, Any]

_SIZE = r"-?\d{1,19}+|\?|None|newaxis"
_BRACKETED = rf"[\[(](?:(?:Dimension\((?:{_SIZE})\)|(?:{_SIZE})L?)[,x ]?){{0,64}}+[\])]"
_SHAPE = (
    rf"(?>(?:torch\.Size|TensorShape)\({_BRACKETED}\)|{_BRACKETED}|\d{{1,19}}+(?:x\d{{1,19}}+){{1,64}}+(?!{DOUBT}))"
)
_DTYPE = (
    r"(?:torch\.|tf\.|c10::)?(?:cuda\.)?(?:b?float|u?int|complex(?:float|double)?|double|longint|long|half|shortint"
    r"|short|byte|(?:un)?signedchar|char|bool|string|object)(?:128|64|32|16|8)?"
)
_HOLES = {
    "integer": rf"(?<![\d{DOUBT}])-?\d{{1,19}}+(?![\d{DOUBT}])",
    "shape": _SHAPE,
    "shapes": rf"(?:(?:{_SHAPE}|<unknown>),?){{1,200}}+(?![\[(][\d,?]{{0,200}}{DOUBT})",
    "dtype": _DTYPE,
    "text": r".{1,200}?",
}
_PART = re.compile(r"(\{\w+(?::\w+)?}|<[^<>]*\|[^<>]*>|…)")
_DTYPE_NAMES = {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "long": "int64",
    "longint": "int64",
    "int": "int32",
    "short": "int16",
    "shortint": "int16",
    "char": "int8",
    "signedchar": "int8",
    "byte": "uint8",
    "unsignedchar": "uint8",
    "complexfloat": "complex64",
    "complexdouble": "complex128",
}


def _hole(part: str) -> tuple[str, str]:
    name, _, kind = part[1:-1].partition(":")
    return name, kind or ("shape" if name[0].isupper() else "integer")


def _size(text: str) -> Size:
    """NumPy prints the -1 of a reshape as newaxis."""
    return symbol() if text in ("?", "None") else -1 if text == "newaxis" else int(text)


def _value(kind: str, text: str) -> object:
    match kind:
        case "integer":
            return int(text)
        case "shape":
            return tuple(map(_size, re.findall(_SIZE, text)))
        case "shapes":
            return None if "<unknown>" in text else [_value("shape", each) for each in re.findall(_SHAPE, text)]
        case "dtype":
            name = re.split(r"[.:]", text)[-1].lower()
            return _DTYPE_NAMES.get(name, name)
    return text


def _pieces(wording: str) -> Iterator[str]:
    """A gap or a name ends at the first place where the words after it follow, and is never tried again."""
    waiting = False
    for part in filter(str.strip, _PART.split(wording)):
        lazy = part == "…" or part.endswith(":text}")
        if lazy:
            yield ")(?>" if waiting else "(?>"
        if part == "…":
            yield ".{0,600}?"
        elif not _PART.fullmatch(part):
            yield re.escape(squeezed(part))
        elif part[0] == "<":
            yield f"(?:{'|'.join(''.join(_pieces(choice)) for choice in part[1:-1].split('|'))})"
        else:
            name, kind = _hole(part)
            yield f" ?(?P<{name}>{_HOLES[kind]}) ?"
        if waiting and not lazy:
            yield ")"
        waiting = lazy
    if waiting:
        raise ValueError(f"words must follow the last gap or name of {wording!r}")


@cache
def _pattern(wording: str) -> re.Pattern[str]:
    return re.compile("".join(_pieces(wording)), re.IGNORECASE)


@cache
def _anchors(wording: str) -> list[str]:
    """Words of which a message must have one."""
    parts = _PART.split(wording)
    choices = [part[1:-1].split("|") for part in parts[1::2] if part[0] == "<"]
    fixed = [[max(_PART.split(each)[::2], key=len) for each in choice] for choice in choices]
    best = max([*([words] for words in parts[::2]), *fixed], key=lambda choice: min(map(len, choice)))
    return [squeezed(words).lower() for words in best]


class Message:
    def __init__(self, text: str) -> None:
        self.text = text
        self._squeezed = squeezed(text)
        self._lowered = self._squeezed.lower()

    def read(self, wording: str) -> Facts | None:
        """What stands in the holes, in their order. Most wordings are ruled out without being compiled."""
        found = any(words in self._lowered for words in _anchors(wording)) and _pattern(wording).search(self._squeezed)
        return self._facts(wording, found) if found else None

    def read_all(self, wording: str) -> list[Facts]:
        return [self._facts(wording, found) for found in _pattern(wording).finditer(self._squeezed)]

    @staticmethod
    def _facts(wording: str, found: re.Match[str]) -> Facts:
        kinds = dict(map(_hole, re.findall(r"\{\w+(?::\w+)?}", wording)))
        values = {name: _value(kinds[name], text) for name, text in found.groupdict().items() if text is not None}
        return {name: value for name, value in values.items() if value is not None}


def shapes_in(facts: Facts) -> list[Shape]:
    """Those that the message states, in its order. A hole whose name ends in _ holds sizes that are no shape."""
    stated = [value for name, value in facts.items() if isinstance(value, tuple | list) and not name.endswith("_")]
    return [shape for value in stated for shape in (value if isinstance(value, list) else [value])]
