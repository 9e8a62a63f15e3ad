"""The `match` statement, on values that are known."""

from __future__ import annotations

import ast
from typing import Any

from tensorcli.lang.exits import Signal
from tensorcli.lang.expressions import at, decide, evaluate
from tensorcli.lang.frames import Frame, Handlers
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import NativeType
from tensorcli.lang.protocols import binary, call, get_attribute, truth
from tensorcli.lang.statements import execute
from tensorcli.values import Object, OpenList, Unknown, unsupported

HANDLERS = Handlers()


def _certainly(condition: object) -> bool:
    answer = truth(condition)
    return unsupported("which case matches depends on data") if answer is None else answer


def _matches(pattern: ast.pattern | None, value: object, frame: Frame) -> bool:
    if isinstance(pattern, ast.MatchAs | ast.MatchStar):
        matched = _matches(getattr(pattern, "pattern", None), value, frame)
        if matched and pattern.name:
            frame.store(pattern.name, value)
        return matched
    if pattern is not None and isinstance(value, Unknown | OpenList):
        unsupported("which case matches depends on data")
    match pattern:
        case None:
            return True
        case ast.MatchValue():
            return _certainly(binary("eq", value, evaluate(pattern.value, frame)))
        case ast.MatchSingleton():
            return value is pattern.value
        case ast.MatchOr():
            return any(_matches(option, value, frame) for option in pattern.patterns)
        case ast.MatchSequence():
            return _matches_items(
                pattern.patterns,
                value._listed() if isinstance(value, Object) and not isinstance(value, tuple) else value,
                frame,
            )
        case ast.MatchMapping():
            return isinstance(value, dict) and _matches_entries(pattern, value, frame)
        case ast.MatchClass():
            return _matches_instance(pattern, value, frame)
    return unsupported("this kind of pattern is not supported")


def _matches_entries(pattern: ast.MatchMapping, value: dict[Any, Any], frame: Frame) -> bool:
    keys = [evaluate(key, frame) for key in pattern.keys]
    if not all(key in value and _matches(inner, value[key], frame) for key, inner in zip(keys, pattern.patterns)):
        return False
    if pattern.rest:
        frame.store(pattern.rest, {key: item for key, item in value.items() if key not in keys})
    return True


def _matches_instance(pattern: ast.MatchClass, value: object, frame: Frame) -> bool:
    kind = evaluate(pattern.cls, frame)
    if not _certainly(call(BUILTINS["isinstance"], value, kind)):
        return False
    fields = getattr(kind, "__match_args__", ())
    parts = [value] if isinstance(kind, NativeType) else [get_attribute(value, name) for name in fields]
    if len(parts) < len(pattern.patterns):
        unsupported("this kind of pattern is not supported")
    named = zip(pattern.kwd_patterns, (get_attribute(value, name) for name in pattern.kwd_attrs))
    return all(_matches(inner, part, frame) for inner, part in (*zip(pattern.patterns, parts), *named))


def _matches_items(patterns: list[ast.pattern], value: object, frame: Frame) -> bool:
    if not isinstance(value, list | tuple):
        return False
    items = list(value)
    star = next((position for position, pattern in enumerate(patterns) if isinstance(pattern, ast.MatchStar)), None)
    if star is not None and len(items) >= len(patterns) - 1:
        gathered = slice(star, len(items) - (len(patterns) - star - 1))
        items[gathered] = [items[gathered]]
    return len(items) == len(patterns) and all(_matches(*pair, frame) for pair in zip(patterns, items))


@HANDLERS.of(ast.Match)
def _match(node: ast.Match, frame: Frame) -> Signal | None:
    subject = evaluate(node.subject, frame)

    def first_of(cases: list[ast.match_case]) -> Any:
        if not cases:
            return None
        case = cases[0]
        at(case.pattern, frame)
        if not _matches(case.pattern, subject, frame):
            return first_of(cases[1:])
        return decide(
            case.guard or ast.Constant(True), frame, lambda: execute(case.body, frame), lambda: first_of(cases[1:])
        )

    signal: Signal | None = first_of(node.cases)
    return signal
