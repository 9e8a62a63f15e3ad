"""The `match` statement, on values that are known."""

from __future__ import annotations

import ast
from typing import Any

from tensorcli.lang.exits import Signal
from tensorcli.lang.expressions import at, decide, evaluate
from tensorcli.lang.frames import Frame
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.protocols import binary, call, get_attribute, truth
from tensorcli.lang.statements import execute, executes
from tensorcli.values import Object, OpenList, Unknown, unsupported


def _certainly(condition: object) -> bool:
    answer = truth(condition)
    return unsupported("which case matches depends on data") if answer is None else answer


def _matches(pattern: ast.pattern | None, value: Any, frame: Frame) -> bool:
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
        case ast.MatchMapping(rest=None):
            pairs = [(evaluate(key, frame), inner) for key, inner in zip(pattern.keys, pattern.patterns)]
            return isinstance(value, dict) and all(
                key in value and _matches(inner, value[key], frame) for key, inner in pairs
            )
        case ast.MatchClass(patterns=[]):
            return _certainly(call(BUILTINS["isinstance"], value, evaluate(pattern.cls, frame))) and all(
                _matches(inner, get_attribute(value, name), frame)
                for name, inner in zip(pattern.kwd_attrs, pattern.kwd_patterns)
            )
    return unsupported("this kind of pattern is not supported")


def _matches_items(patterns: list[ast.pattern], value: Any, frame: Frame) -> bool:
    if not isinstance(value, list | tuple):
        return False
    items = list(value)
    star = next((position for position, pattern in enumerate(patterns) if isinstance(pattern, ast.MatchStar)), None)
    if star is not None and len(items) >= len(patterns) - 1:
        gathered = slice(star, len(items) - (len(patterns) - star - 1))
        items[gathered] = [items[gathered]]
    return len(items) == len(patterns) and all(_matches(*pair, frame) for pair in zip(patterns, items))


@executes(ast.Match)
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
