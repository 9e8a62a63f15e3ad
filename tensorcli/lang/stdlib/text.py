"""json, re and ast.literal_eval, on text that is known. The host does the work, where that is sure to be quick."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from tensorcli.lang.formatting import text_of
from tensorcli.lang.guards import check_length, check_nested, checked
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Native, python_error
from tensorcli.lang.protocols import call
from tensorcli.lang.stdlib.configs.files import JSONDecodeError, parse_json, reader
from tensorcli.values import Object, Tensor, Unknown, current, fail, unsupported
from tensorcli.values.calls import values_in

LONGEST_PARSED = 1_000_000  # characters
MATCHING_WORK = 10**8  # the worst case of a pattern that the host may run


def _parsing(parse: Callable[[str], Any]) -> Callable[..., Any]:
    def parsed(text: Any) -> object:
        if isinstance(text, Unknown):
            return text.derived()
        if len(text) > LONGEST_PARSED or sum(map(text.count, ("[", "{", "-", "+", "~", "not"))) > 2000:
            unsupported("this text is too long or too deep to be parsed")
        try:
            return checked(parse(text))
        except (ValueError, SyntaxError) as error:
            python_error(error)

    return parsed


def _require_serializable(value: object, options: dict[str, object]) -> None:
    for part in () if options.keys() & {"default", "cls"} else values_in(value):
        if isinstance(part, Tensor) and not (part.scalar and part.dtype in ("float64", "string")):
            fail("type", f"JSON cannot hold {part!r}", hints=["convert it with .tolist()"], raises="TypeError")


def _dump(obj: object, fp: object, **options: object) -> None:
    _require_serializable(obj, options)


def _pprint(value: object, stream: object = None, **layout: object) -> None:
    """Only what fits on a line, and has no dict to sort, is shown."""
    text = text_of(value, True)
    call(BUILTINS["print"], "?" if layout or len(text) > 80 or "{" in text else text, file=stream)


def _dumps(
    value: Any, *, indent: Any = None, sort_keys: Any = False, ensure_ascii: Any = True, **others: object
) -> object:
    check_nested(value)
    _require_serializable(value, others)
    shown = len(text_of(value))
    if isinstance(indent, int | str):
        check_length(shown * (indent if isinstance(indent, int) else len(indent)), "string")
    try:
        text = json.dumps(value, indent=indent, sort_keys=sort_keys, ensure_ascii=ensure_ascii)
    except (TypeError, ValueError):
        others["unknown"] = True
    return Unknown("the text depends on data", str) if others else checked(text)


def _is_quick(pattern: str, length: int) -> bool:
    """Backtracking is bounded by a choice of length for each repeat, unless a repeat holds a choice itself."""
    bare = re.sub(r"\\[^1-9]|\[\^?]?(?:\\.|[^]\\])*]", "x", pattern).replace("(?", "(")
    if re.search(r"\)\s*[*+{#]|\\|\d{4}|\(#", bare) or re.search(r"\(\?[a-zL-]*x", pattern):
        return False
    repeats, choices = len(re.findall(r"[*+{]", bare)), len(re.findall(r"[?|]", bare))
    return bool((length + 1) ** (repeats + 1) * 2**choices * len(bare) <= MATCHING_WORK)


class _Match(Object):
    def __init__(self, found: re.Match[str]) -> None:
        for name in ("group", "groups", "groupdict", "start", "end", "span"):
            setattr(self, name, Native(name, getattr(found, name)))
        self._found = found

    def __getitem__(self, group: Any) -> Any:
        try:
            return self._found[group]
        except IndexError as error:
            python_error(error)


class _Pattern(Object):
    def __init__(self, pattern: object, flags: object = 0) -> None:
        self.pattern: Any = pattern.pattern if isinstance(pattern, _Pattern) else pattern
        self.flags: Any = pattern.flags if isinstance(pattern, _Pattern) else flags
        if isinstance(pattern, str) and isinstance(flags, int) and len(pattern) < 300:
            with warnings.catch_warnings(action="ignore"):
                try:
                    re.compile(pattern, flags)
                except (re.error, ValueError, OverflowError) as error:
                    fail("value", f"this is not a regular expression: {error}")

    def __getattr__(self, name: str) -> Native:
        if name not in _USES:
            raise AttributeError(name)
        return Native(f"re.{name}", partial(self._use, name))

    def _use(self, name: str, /, *args: Any, **options: object) -> Any:
        text = args[name == "sub"]
        known = isinstance(self.pattern, str) and isinstance(text, str) and len(self.pattern) < 300
        if not known or any(isinstance(value, Unknown) for value in (*args, self.flags)):
            return Unknown("the text depends on data", str if name == "sub" else None, harmless=True)
        if self.flags & re.VERBOSE or not _is_quick(self.pattern, len(text)):
            return Unknown(f"matching this pattern may take more than the limit of {MATCHING_WORK:,} steps")
        current().spend(len(text))
        if name == "sub" and isinstance(args[0], str):
            check_length((len(text) + 1) * (len(args[0]) + len(text) * args[0].count("\\")), "string")
        elif name == "sub":
            replace = args[0]
            args = (lambda found: _short(call(replace, _Match(found)), len(text)), *args[1:])
        try:
            result = getattr(re.compile(self.pattern, self.flags & ~re.DEBUG), name)(*args, **options)
        except re.error as error:
            fail("value", f"this pattern is not valid: {error}", raises="ValueError")
        if name == "finditer":
            return call(BUILTINS["iter"], list(map(_Match, result)))
        return _Match(result) if isinstance(result, re.Match) else result


def _short(replacement: Any, times: int) -> Any:
    check_length(len(replacement) * times, "string")
    return replacement


def _using(name: str) -> Callable[..., Any]:
    def use(pattern: object, *args: object, flags: object = 0, **options: object) -> object:
        count = 3 if name == "sub" else 2 if name == "split" else 1
        return _Pattern(pattern, args[count] if args[count:] else flags)._use(name, *args[:count], **options)

    return use


_USES = ("match", "fullmatch", "search", "findall", "finditer", "split", "sub")

MODULES: dict[str, dict[str, object]] = {
    "json": {
        **dict.fromkeys(("load", "loads"), reader(parse_json)),
        "dump": _dump,
        "dumps": _dumps,
        "JSONDecodeError": JSONDecodeError,
    },
    "pprint": {"pprint": _pprint},
    "ast": {"literal_eval": _parsing(ast.literal_eval)},
    "re": {
        **{name: _using(name) for name in _USES},
        **{
            name: int(flag) for name, flag in re.RegexFlag.__members__.items() if flag.name not in ("DEBUG", "TEMPLATE")
        },
        "compile": _Pattern,
        "escape": lambda text: checked(re.escape(text)),
    },
}
