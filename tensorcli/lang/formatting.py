"""Values as text: str, repr and the three kinds of string formatting."""

from __future__ import annotations

import re
from math import prod
from typing import Any, cast

from tensorcli.lang.frames import runtime, seen
from tensorcli.lang.guards import check_length, check_nested
from tensorcli.lang.natives import HOST_ERRORS, NativeType, python_error, type_error
from tensorcli.lang.operators import special_method
from tensorcli.shapes import Expr, Traced, bounds, size_json, symbols_in
from tensorcli.values import OpenList, Record, SparseTensor, Tensor, Unknown, current, fail, limits, operand
from tensorcli.values.numbers import PlainNumber, specimen
from tensorcli.values.objects import View

MAX_NESTING = 50
_NUMBERS = {int, Traced, float, bool}
_CHUNK = 1000  # numbers that the host writes at a time


class Sketch(Unknown):
    """A string with unknown parts. It can be printed, with "?" for each, but not computed with."""

    def __init__(self, text: str, letters: int | None = None) -> None:
        super().__init__("the text depends on data", str)
        self.text, self.letters = text, letters


class Writer:
    """Builds one string, and notes whether all of it is known."""

    def __init__(self) -> None:
        self.exact = True
        self.widths: list[int] = []  # of the unknown numbers whose formats fix their lengths
        self.length: float = 0
        self._open: list[int] = []  # the ids of the containers that are being written

    def result(self, text: str) -> str | Sketch:
        check_length(len(text), "string")
        if self.exact and self.widths:
            return Sketch(text, len(text) + sum(self.widths) - len(self.widths))
        return text if self.exact else Sketch(text)

    def fills(self, value: object, spec: str) -> bool:
        """Whether `value` is an unknown integer that `spec` pads to a known width. The caller writes "?" for it."""
        padded = isinstance(value, Expr) and re.fullmatch(r"0?([1-9]\d?)d", spec)
        if padded and all(0 <= end < 10 ** int(padded[1]) for end in bounds(cast("Expr", value))):
            self.widths.append(int(padded[1]))
            return True
        return False

    def text(self, value: object, quoted: bool = False, depth: int = 0) -> str:
        value = seen(value)
        if not isinstance(value, list | tuple | dict | set | frozenset | slice):
            return self.counted(self._text(value, quoted, depth))
        if id(value) in self._open:
            return "{...}" if isinstance(value, dict) else "[...]"
        if not self._open:
            check_nested(value)
        self._open.append(id(value))
        try:
            return self._text(value, quoted, depth)
        finally:
            self._open.pop()

    def counted(self, piece: str) -> str:
        self.reserve(len(piece))
        return piece

    def reserve(self, characters: float) -> None:
        self.length += characters
        if self.length > limits.STRING_LENGTH:
            check_length(self.length, "string")
        current().spend(int(characters) >> 12)

    def _items(self, items: Any, depth: int) -> str:
        if not set(map(type, items)) <= _NUMBERS:
            current().spend(len(items) // 2)
            return ", ".join(self.text(item, True, depth + 1) for item in items)
        numbers = list(items)
        chunks = (numbers[start : start + _CHUNK] for start in range(0, len(numbers), _CHUNK))
        return ", ".join(self.counted(repr(chunk)[1:-1]) for chunk in chunks)

    def _text(self, value: object, quoted: bool, depth: int) -> str:
        if isinstance(value, Tensor | SparseTensor):
            self.exact &= isinstance(value, Tensor) and value.has_data
            if isinstance(value, Tensor) and value.rank > 6 and value.data is not None:
                self.reserve(500 * prod(min(size, 6) for size in value.data.shape))  # short axes are never cut
            return value.dialect.text(value, quoted)
        if isinstance(value, Unknown | Expr | OpenList):
            self.exact = False
            if isinstance(value, Expr):
                return str(size_json(value) or ("None" if depth and _is_static_none(value) else "?"))
            return value.text if isinstance(value, Sketch) else str(value)
        if depth > MAX_NESTING:
            return "..."
        if isinstance(value, Record) and not hasattr(type(value).__repr__, "definition"):
            facts = value.__dict__
            fields = (f"{name}={self.text(item, True, depth + 1)}" for name, item in zip(facts["_fields"], value))
            return f"{facts['_title']}({', '.join(fields)})"
        special = (None if quoted else special_method(value, "__str__")) or special_method(value, "__repr__")
        plain = isinstance(value, list | tuple | dict) and getattr(special, "__qualname__", "") == "Object.__repr__"
        if special is not None and not plain:
            current().spend()
            self.exact &= getattr(special, "__qualname__", "") != "Object.__repr__"  # the real one has an address
            return self._text(special(), False, depth + 1)
        if isinstance(value, dict):
            pairs = (f"{self.text(k, True, depth + 1)}: {self.text(v, True, depth + 1)}" for k, v in dict.items(value))
            return f"{{{', '.join(pairs)}}}"
        if isinstance(value, View):
            return f"{value.title}([{self._items(value, depth)}])"
        if isinstance(value, frozenset) and value:
            return f"frozenset({{{self._items(value, depth)}}})"
        if isinstance(value, list | tuple) or (isinstance(value, set) and value):
            inner = self._items(value, depth)
            brackets = "[]" if isinstance(value, list) else "{}" if isinstance(value, set) else "()"
            return brackets[0] + inner + "," * (brackets == "()" and len(value) == 1) + brackets[1]
        if isinstance(value, type):
            home = f"{value.__module__}." * (
                "_written_by_program" in vars(value) and "tensorcli." not in value.__module__
            )
            return f"<class '{home}{value.__name__}'>"
        if isinstance(value, slice):
            return f"slice({self._items([value.start, value.stop, value.step], depth)})"
        if value is None or isinstance(value, int | float | complex | str | bytes | set):
            return repr(value) if quoted else str(value)
        described = any("__repr__" in vars(owner) for owner in type(value).__mro__[:-1])
        return repr(value) if described and (isinstance(value, NativeType) or not callable(value)) else _label(value)

    def number(self, value: object) -> Any:
        """The Python number that a format needs, or None if it is not known."""
        if isinstance(value, Tensor):
            value = value.dialect.operate("__int__" if "int" in value.dtype else "__float__", value)
        if isinstance(value, Unknown | Expr):
            self.exact = False
            return None
        return value

    def formatted(self, value: object, spec: str) -> str:
        self.check_widths(spec)
        if self.fills(value, spec):
            return "?"
        if isinstance(value, Tensor) and value.rank and spec:
            message = f"the format {spec} is for one number, and {operand(value).name} is {value!r}"
            fail("not-scalar", message, operand(value), raises="TypeError")
        if (
            isinstance(value, Tensor)
            and not value.rank
            and value.dtype != "string"
            and (spec or value.dialect.traits.formats_as_number)
        ):
            value = self.number(value)
            return "?" if value is None else self.formatted(value, spec)
        special = special_method(value, "__format__")
        if special is not None:
            return self.text(special(spec))
        if isinstance(value, PlainNumber):
            self.formatted(specimen(value), spec)  # for its errors
        if not spec or isinstance(value, Unknown | Expr):
            return self.text(value)
        if not isinstance(value, int | float | complex | str):
            if value is None or isinstance(value, list | tuple | dict):
                type_error(f"the format {spec} does not apply to {type(value).__name__}")
            return self.text(value)
        try:
            return self.counted(format(value, spec)) if isinstance(value, str) else format(value, spec)
        except HOST_ERRORS as error:
            python_error(error)

    def check_widths(self, spec: str) -> None:
        for digits in re.findall(r"\d+", spec):
            self.reserve(float(digits))

    def converted(self, value: object, conversion: str | None, spec: str) -> str:
        return self.formatted(self.text(value, conversion != "s") if conversion else value, spec)


def _is_static_none(size: Expr) -> bool:
    """Whether it is a size that a graph leaves open, which the framework itself shows as None."""
    graphs = runtime().flags & {"tensorflow", "keras"}
    return all(found.cause is None and not found.fixed and (graphs or found.low > 0) for found in symbols_in(size))


def _label(value: object) -> str:
    return f"<function {getattr(value, 'title', getattr(value, '__name__', '?'))}>" if callable(value) else "<object>"


def text_of(value: object, quoted: bool = False) -> str:
    """For showing: unknown parts are "?"."""
    return Writer().text(value, quoted)


def string_of(value: object, quoted: bool = False) -> str | Sketch:
    writer = Writer()
    return writer.result(writer.text(value, quoted))
