"""Reading text that is still being typed."""

from __future__ import annotations

import re
from typing import NamedTuple

from tensorcli.source.text import is_error_message

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
      | (?P<string>\"\"\".*?\"\"\"|'''.*?'''|"(?!"")(?:\\.|[^"\\\n])*"|'(?!'')(?:\\.|[^'\\\n])*')
      | (?P<long>(?:\"\"\"|''').*)
      | (?P<short>["'][^\n]*)
      | (?P<open>[(\[{（［]) | (?P<close>[)\]}）］])""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
INDENT = "    "


class Scan(NamedTuple):
    open_brackets: list[int]  # their offsets
    inside: str  # what the text ends in: "comment", "long" or "short" (an open string), or ""
    start: int  # where that began
    code: str  # the text with strings and comments blanked out


def scan(text: str) -> Scan:
    brackets: list[int] = []
    inside, start, code = "", 0, list(text)
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup or ""
        if kind == "open":
            brackets.append(token.start())
        elif kind == "close":
            del brackets[-1:]
        else:
            code[token.start() : token.end()] = (" " if kind == "comment" else "_") * len(token[0])
            if kind != "string" and token.end() == len(text):
                inside, start = kind, token.start()
    return Scan(brackets, inside, start, "".join(code))


def closed(text: str) -> str:
    """`text` with its open brackets closed, or "" where an item is still awaited."""
    found = scan(text)
    if found.inside or found.code.rstrip().endswith((",", "(", "[", "{")):
        return ""
    return text + "".join(_CLOSERS.get(text[at], "") for at in reversed(found.open_brackets))


def is_complete(text: str) -> bool:
    """Whether Enter should run `text`. A block ends with a blank line, and two of them end anything."""
    if text.lstrip().startswith(":") or is_error_message(text) or re.search(r"\n\s*\n[ \t]*$", text):
        return True
    found = scan(text)
    if found.open_brackets or found.inside == "long" or text.endswith("\\"):
        return False
    lines = found.code.split("\n")
    if not lines[-1].strip():
        return not text.split("\n")[-1].strip() or len(lines) == 1 or is_complete(text.rpartition("\n")[0])
    if lines[-1].rstrip().endswith((":", "：")) or lines[-1].lstrip().startswith("@"):
        return False
    # The last statement may have begun some lines up, before a bracket.
    while len(lines) > 1 and scan("\n".join(lines[:-1])).open_brackets:
        del lines[-1]
    first = next(line for line in lines if line.strip())
    return len(_margin(lines[-1])) <= len(_margin(first))


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def next_indent(before: str) -> str:
    """The indent of a new line after `before`."""
    found = scan(before)
    last = found.code.rpartition("\n")[2]
    if found.inside == "long":
        return ""
    opened_here = any(at >= len(before) - len(last) for at in found.open_brackets)
    if opened_here or last.rstrip().endswith(":"):
        return _margin(last) + INDENT
    leaves = re.match(r"\s*(return|pass|break|continue|raise)\b", last)
    return _margin(last).removesuffix(INDENT) if leaves else _margin(last)


def trailing_expression(text: str) -> str:
    """The name, with any attributes, calls and subscripts, that `text` ends in."""
    code, depth, start = scan(text).code, 0, len(text)
    while start:
        character = code[start - 1]
        depth += (character in ")]") - (character in "([")
        if depth < 0 or not (depth or character.isalnum() or character in "_.(["):
            break
        start -= 1
    return text[start:]


def open_callee(before: str) -> str:
    """The text of the function whose arguments are being typed at the end of `before`."""
    calls = (trailing_expression(before[:at]) for at in reversed(scan(before).open_brackets) if before[at] == "(")
    return next(filter(None, calls), "")
