"""Parsing text as it was saved or pasted, with a map from what was parsed back to the original."""

from __future__ import annotations

import ast
import re
import sys
import warnings
from bisect import bisect_right
from collections.abc import Iterable

MAX_CHARACTERS = 20_000_000
MAX_REPAIRED_CHARACTERS = 1_000_000
_PARSER_DEPTH = 3000  # the parser recurses in C, where the interpreter's own recursion limit would overflow the stack

# Python accepts `In [1]: x` and `[1 -2]`, but as something else.
_LOOKS_PASTED = re.compile(r"^\s*In \[[\d ]*\]:|\[[-\d. ]{0,400}[\d.] +-[\d.]|\A(?:ls|cd) [-/]\w\S*\s*\Z", re.MULTILINE)
_FOREIGN_WORD = (
    r"(?m)^[A-Za-z_.]*[^\W\x00-\u024f][\w.]+$"  # on a line of its own it is a heading, or a sentence with no spaces
)

_PRIVATE = re.compile(r"__(?<!\w__)\w*[^\W_]\b")

# What a line that does not parse may show about where it came from.
_TELLTALES = {
    r"^\s*except\s+[\w.]+\s*,\s*\w{1,9}\s*:": "this is Python 2's except clause: write `except Error as name`",
    r"&(?:lt|gt|amp|quot|nbsp|#\d+);": "this was copied from a page's HTML source: it has entities such as &gt;",
    r"^(?:<{7} |={7}$|>{7} )": "this is the mark of a merge conflict",
    r"^\s*\$ ": "this is a shell command: type it in a shell, without the $",
}
# Syntax that a later Python added.
_NEWER = {
    r"^\s*(?:(?:async\s+)?def|class|type)\s+\w+\[[^\]]*=": ((3, 13), "a default for a type parameter"),
    r"^\s*(?:(?:async\s+)?def|class)\s+\w+\s*\[": ((3, 12), "a list of type parameters"),
    r"^\s*type\s+\w+\s*[=\[]": ((3, 12), "the type statement"),
    r"""\b[rR]?[fF][rR]?(["'])(?:(?!\1).)*\{[^}]*(?:\1[^}]*\}|\\)""": ((3, 12), "this use of quotes in an f-string"),
    r"""(?<![\w"'\\])(?:t|rt|tr)["']""": ((3, 14), "a template string"),
    r"^\s*except\s+[\w.]+\s*(?:,\s*[\w.]*[A-Z]\w+\s*)+:": ((3, 14), "a list of exceptions without brackets"),
}


class Unparsable(Exception):
    def __init__(self, code: str, message: str, offset: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.offset = offset


class Cleaned:
    """Text that has been through rounds of replacements."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.repairs: list[str] = []
        self._rounds: list[list[tuple[int, int, int, int]]] = []  # each replacement's new and old start and end

    def replace(self, repair: str, replacements: Iterable[tuple[int, int, str]]) -> None:
        pieces: list[str] = []
        places = []
        done = shift = 0
        for start, end, new in replacements:
            if start >= done and self.text[start:end] != new:
                pieces += self.text[done:start], new
                places.append((start + shift, start + shift + len(new), start, end))
                done, shift = end, shift + len(new) - (end - start)
        if places:
            self.text = "".join(pieces) + self.text[done:]
            self._rounds.append(places)
            self.repairs += [repair] * (repair not in self.repairs)

    def original(self, offset: int, is_end: bool = False) -> int:
        """The place in the original text. An end stays with the character before it."""
        for places in reversed(self._rounds):
            position = bisect_right(places, offset - is_end, key=lambda place: place[0])
            if position:
                _, new_end, start, end = places[position - 1]
                offset = offset - new_end + end if offset >= new_end else end if is_end else start
        return offset


def _tree(text: str) -> ast.Module:
    outer = sys.getrecursionlimit()
    try:
        sys.setrecursionlimit(min(outer, _PARSER_DEPTH))
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (RecursionError, MemoryError):
        raise Unparsable("limit", "an expression here is past the nesting limit") from None
    except ValueError:
        raise Unparsable("unreadable", "this is not text: it has null or undecodable bytes") from None
    finally:
        sys.setrecursionlimit(outer)


def _attempt(text: str) -> ast.Module | SyntaxError:
    try:
        return _tree(text)
    except SyntaxError as error:
        return error


def parse(text: str, python: bool) -> tuple[ast.Module, Cleaned]:
    """Raises Unparsable."""
    if len(text) > MAX_CHARACTERS:
        raise Unparsable("limit", f"this input is past the source size limit of {MAX_CHARACTERS:,} characters")
    cleaned = Cleaned(text)
    outcome = _attempt(text)
    is_page = not (python or text.isascii()) and re.search(_FOREIGN_WORD, text)
    if (isinstance(outcome, SyntaxError) or is_page or _LOOKS_PASTED.search(text)) and len(
        text
    ) <= MAX_REPAIRED_CHARACTERS:
        outcome = _repaired(cleaned, python)
    if isinstance(outcome, SyntaxError):
        lines = cleaned.text.split("\n")[: (outcome.lineno or 1) - 1]
        offset = sum(map(len, lines)) + len(lines) + max((outcome.offset or 1) - 1, 0)
        raise Unparsable(*_cause(outcome, cleaned.text), min(cleaned.original(offset), len(text)))
    if _PRIVATE.search(cleaned.text):
        _mangle(outcome)
    return outcome, cleaned


def _mangle(tree: ast.Module) -> None:
    """Within `class A`, `__x` means `_A__x`."""
    waiting: list[tuple[ast.AST, str]] = [(tree, "")]
    while waiting:
        node, owner = waiting.pop()
        inner = node.name.lstrip("_") if isinstance(node, ast.ClassDef) else owner
        for field in ("id", "attr", "name", "arg") if owner else ():
            word = getattr(node, field, None)
            if isinstance(word, str) and _PRIVATE.fullmatch(word) and not isinstance(node, ast.keyword | ast.alias):
                setattr(node, field, f"_{owner}{word}")
        waiting += ((child, inner if isinstance(child, ast.stmt) else owner) for child in ast.iter_child_nodes(node))


def _repaired(cleaned: Cleaned, python: bool) -> ast.Module | SyntaxError:
    from tensorcli.source import pages, repairs

    steps = [*repairs.OF_LINES, *repairs.OF_CODE]
    if not python:
        steps = [*repairs.OF_LINES, ("prose was passed over", pages.prose), *repairs.OF_CODE, *repairs.OF_PRINTOUTS]
    for name, repair in steps:
        cleaned.replace(name, repair(cleaned.text))
    outcome = _attempt(cleaned.text)
    if isinstance(outcome, IndentationError) and "\t" in cleaned.text:
        outcome = _with_spaces(cleaned, outcome)
    if isinstance(outcome, IndentationError) and not (python or isinstance(outcome, TabError)):
        outcome = _indented(cleaned, outcome)
    return outcome


def _indented(cleaned: Cleaned, error: SyntaxError) -> ast.Module | SyntaxError:
    from tensorcli.source.indentation import Choice, restore

    found = restore(cleaned.text)
    if isinstance(found, Choice):
        line, header = (cleaned.text[start:].lstrip().partition("\n")[0][:60] for start in found)
        message = f"the indentation was lost or is uneven: `{line}` may be inside `{header}`, or come after it"
        raise Unparsable("syntax", message, cleaned.original(cleaned.text.index(line, found.start)))
    if found is None:
        return error
    cleaned.replace("indentation was restored", found)
    return _attempt(cleaned.text)


def _with_spaces(cleaned: Cleaned, error: SyntaxError) -> ast.Module | SyntaxError:
    """Tabs beside spaces have one meaning only if every usual tab width that parses gives the same program."""
    from tensorcli.source import repairs

    readings = {}
    for width in (4, 8):
        trial = Cleaned(cleaned.text)
        trial.replace("tabs", repairs.tabs_as(width)(trial.text))
        tree = _attempt(trial.text)
        if isinstance(tree, ast.Module):
            readings[ast.dump(tree)] = width
    if len(readings) != 1:
        return error
    cleaned.replace("tabs mixed with spaces", repairs.tabs_as(*readings.values())(cleaned.text))
    return _attempt(cleaned.text)


def _cause(error: SyntaxError, text: str) -> tuple[str, str]:
    message = error.msg
    if "null bytes" in message:
        return "unreadable", "this is not UTF-8 text: it has null bytes, as a UTF-16 or binary file does"
    if "too many" in message or "too complex" in message:
        return "limit", "this is past the nesting limit of 200 brackets or 100 blocks"
    if "Exceeds the limit" in message:
        return "limit", "this number is past the integer size limit"
    if "Missing parentheses in call to 'print'" in message or re.match(r"\s*print\s+[^\s(=]", error.text or ""):
        return "syntax", "this is Python 2's print statement: write print(...)"
    line = text.split("\n")[(error.lineno or 1) - 1 :][:1]
    for pattern, (version, what) in _NEWER.items():
        if line and sys.version_info < version and re.search(pattern, line[0][:500]):
            needed, running = (f"Python {major}.{minor}" for major, minor in (version, sys.version_info[:2]))
            return "syntax", f"{what} needs {needed}, and tensorcli is running on {running}: install it with {needed}"
    for pattern, cause in _TELLTALES.items():
        if line and re.search(pattern, line[0]):
            return "syntax", cause
    if isinstance(error, TabError):
        return "syntax", "tabs and spaces are mixed here, and the meaning depends on the width of a tab"
    if "expected an indented block" in message and text.strip().count("\n") and not re.search(r"\n[ \t]+\S", text):
        return "syntax", "the indentation was lost, perhaps in copying: no line is indented, and this block must be"
    if re.search(r"\[[-\d.e\s]*\s\.\.\.\s", text):
        return "syntax", "this printout leaves out elements at the ..., so it cannot be read as a tensor"
    return "syntax", message
