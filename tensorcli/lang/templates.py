"""Filling in a template: `str.format` and `%`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from tensorcli.lang.containers import get_item
from tensorcli.lang.formatting import Sketch, Writer
from tensorcli.lang.joining import Table
from tensorcli.lang.natives import HOST_ERRORS, python_error, type_error
from tensorcli.values import OpenList, Tensor, Unknown, current, unsupported


def brace_format(
    get_attribute: Callable[[object, str], object], template: str, /, *args: object, **named: object
) -> str | Sketch:
    """`str.format`. The host's own would follow `{0.__class__}`."""
    from string import Formatter

    writer, automatic = Writer(), iter(range(len(template) + 1))

    def field(path: str) -> Any:
        head, *steps = (
            re.split(r"(?=[.\[])", path) if path[:1] not in (".", "[") else ["", *re.split(r"(?=[.\[])", path)[1:]]
        )
        value = get_item(named, head) if head.isidentifier() else get_item(args, int(head or next(automatic)))
        for step in steps:
            key = step[1:].rstrip("]")
            value = get_attribute(value, key) if step[0] == "." else get_item(value, int(key) if key.isdigit() else key)
        return value

    def expand(text: str, depth: int) -> str:
        pieces = []
        for literal, path, spec, conversion in Formatter().parse(text):
            pieces.append(literal)
            if path is not None:
                value = field(path)
                pieces.append(writer.converted(value, conversion, expand(spec or "", depth + 1) if depth < 2 else ""))
                current().spend()
        return "".join(pieces)

    try:
        return writer.result(expand(template, 0))
    except ValueError as error:
        python_error(error)


def percent_format(template: str, given: object) -> str | Unknown:
    writer = Writer()
    if isinstance(given, OpenList):
        return Unknown("the length of the list is not known", str)
    if isinstance(given, Unknown) and given.kind is None:
        return given.derived(str)
    values = list(given) if isinstance(given, tuple) else [given]
    used = 0

    def replace(found: re.Match[str]) -> str:
        nonlocal used
        key, flags, letter = found.groups()
        if letter == "%":
            return "%"
        current().spend()
        while "*" in flags and used < len(values):
            if not isinstance(values[used], int):
                unsupported("this width is not known")
            flags, used = flags.replace("*", str(values[used]), 1), used + 1
        writer.check_widths(flags)
        if key is None and used >= len(values):
            type_error("there are not enough values for this format")
        value = get_item(given, key) if key is not None else values[used]
        used += 1
        if writer.fills(value, flags + letter):
            return "?"
        value = (
            writer.text(value, letter != "s") if letter in "sra" else writer.number(value) if value is not None else ()
        )
        return "?" if value is None else f"%{flags}{'s' if letter in 'sra' else letter}" % (value,)

    try:
        text = re.sub(r"%(?:\(([^)]*)\))?([-+ #0-9.*]*)[hlL]?(.)", replace, template, flags=re.DOTALL)
    except HOST_ERRORS as error:
        python_error(error)
    if used < len(values) and not isinstance(given, dict | list | Tensor | Table):
        type_error(f"this format takes {used} values, not {len(values)}")
    return writer.result(text)
