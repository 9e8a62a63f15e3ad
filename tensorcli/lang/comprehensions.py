"""Comprehensions and generator expressions, as loops that fill a list."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Any

from tensorcli.lang.assignment import assign
from tensorcli.lang.expressions import decide, evaluate, set_of
from tensorcli.lang.frames import Frame, Handlers, fresh, seen
from tensorcli.lang.generators import WALKED_IN_CHECK, Stream, holds
from tensorcli.lang.guards import check_length
from tensorcli.lang.item_writes import set_item
from tensorcli.lang.iteration import indexed, least_count, one_by_one
from tensorcli.lang.loop_statements import source_of
from tensorcli.lang.loops import Loop
from tensorcli.lang.methods import append
from tensorcli.values import Indexed, Unknown, limits

HANDLERS = Handlers()

Clauses = list[ast.comprehension]


def _is_independent(clause: ast.comprehension, earlier: Clauses) -> bool:
    """Whether it has the same items in every pass of the `earlier` clauses, and none of those filters."""
    bound = {node.id for outer in earlier for node in ast.walk(outer.target) if isinstance(node, ast.Name)}
    used = {node.id for node in ast.walk(clause.iter) if isinstance(node, ast.Name)}
    return not bound & used and not any(outer.ifs for outer in earlier)


def _comprehend(
    clauses: Clauses, frame: Frame, emit: Callable[[], None], source: object, depth: int = 0, times: int = 1
) -> None:
    """Runs the clause at `depth` over `source`. The earlier ones make at least `times` passes."""
    clause, times = clauses[depth], times * least_count(source)
    innermost = depth == len(clauses) - 1
    if times > limits.SEQUENCE_LENGTH and innermost and not clause.ifs and _is_independent(clause, clauses[:depth]):
        check_length(times)

    def go_on() -> None:
        _comprehend(clauses, frame, emit, source_of(clauses[depth + 1].iter, frame), depth + 1, times)

    def body(item: object) -> None:
        assign(clause.target, item, frame)
        _filtered(clause.ifs, frame, emit if innermost else go_on)

    Loop(clause.iter, [inner.target for inner in clauses[depth:]], frame, body).run(source)


def _filtered(tests: list[ast.expr], frame: Frame, action: Callable[[], None]) -> None:
    if tests:
        decide(tests[0], frame, lambda: _filtered(tests[1:], frame, action), lambda: None)
    else:
        action()


def _scope(frame: Frame) -> Frame:
    return Frame("comprehension", frame.source, frame.parent if frame.kind == "class" else frame, frame.function)


def _collected(node: ast.ListComp | ast.SetComp | ast.GeneratorExp, frame: Frame, source: object) -> Any:
    inner, items = _scope(frame), fresh([])
    _comprehend(node.generators, inner, lambda: append(items, evaluate(node.elt, inner)), source)
    return seen(items)


@HANDLERS.of(ast.ListComp, ast.SetComp)
def _list_comprehension(node: ast.ListComp | ast.SetComp, frame: Frame) -> object:
    items = _collected(node, frame, source_of(node.generators[0].iter, frame))
    if isinstance(node, ast.SetComp):
        return set_of(items) if isinstance(items, list) else Unknown("the items of the set are not known")
    return items


@HANDLERS.of(ast.DictComp)
def _dict_comprehension(node: ast.DictComp, frame: Frame) -> object:
    source, inner, mapping = source_of(node.generators[0].iter, frame), _scope(frame), fresh({})

    def emit() -> None:
        set_item(mapping, evaluate(node.key, inner), evaluate(node.value, inner))

    _comprehend(node.generators, inner, emit, source)
    return seen(mapping)


@HANDLERS.of(ast.GeneratorExp)
def _generator_expression(node: ast.GeneratorExp, frame: Frame) -> Stream:
    source, inner = source_of(node.generators[0].iter, frame), _scope(frame)

    def lazily(clauses: Clauses, items: object) -> Iterator[Any]:
        for item in one_by_one(items):
            assign(clauses[0].target, item, inner)
            if all(holds(test, inner) for test in clauses[0].ifs):
                rest = clauses[1:]
                yield from lazily(rest, source_of(rest[0].iter, inner)) if rest else [evaluate(node.elt, inner)]

    def whole() -> Indexed | None:
        """Whatever takes all the items may as well have them as a list, which can be skipped through."""
        given = indexed(source) if isinstance(source, Stream) else source
        if given is None or least_count(given) > limits.SEQUENCE_LENGTH:
            return None
        return indexed(_collected(node, frame, given))

    count = least_count(source) if len(node.generators) == 1 and not node.generators[0].ifs else 0
    stream = Stream(lazily(node.generators, source), whole, count)
    stream.__dict__["_short"] = 0 < count <= WALKED_IN_CHECK
    stream.__dict__["_names"] = lambda: [inner.lookup(part.id) for part in ast.walk(node) if isinstance(part, ast.Name)]
    return stream
