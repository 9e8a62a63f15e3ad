"""Generators: the statements that hold a `yield` are walked by Python generators of our own."""

from __future__ import annotations

import ast
from collections import abc
from collections.abc import Callable, Iterator
from typing import Any

from tensorcli.lang.assignment import assign
from tensorcli.lang.containers import indexed, iterate
from tensorcli.lang.exits import Signal
from tensorcli.lang.expressions import at, evaluate
from tensorcli.lang.frames import Frame
from tensorcli.lang.liveness import temporaries
from tensorcli.lang.operators import truth
from tensorcli.lang.statements import entered, execute, handler_for, tick
from tensorcli.shapes import Size, cursor
from tensorcli.values import Failure, Indexed, Object, current, unsupported

Walker = abc.Generator[Any, None, Signal | None]


class Stream(Object):
    """An iterator that is computed on demand. `whole` gives all its items by position, if none was taken yet."""

    _complete = True

    def __init__(self, items: Iterator[Any], whole: Callable[[], Indexed | None] | None = None) -> None:
        self.__dict__.update(_items=items, _whole=whole, _born=current().previewing)

    def __iter__(self) -> Stream:
        return self

    def __next__(self) -> Any:
        context = current()
        if self.__dict__["_born"] is not context.previewing:
            unsupported("a preview does not advance an iterator")
        self.__dict__["_whole"] = None
        outer = cursor.span, context.operands
        try:
            return next(self.__dict__["_items"])
        finally:
            cursor.span, context.operands = outer

    def _indexed(self) -> Indexed | None:
        whole = self.__dict__["_whole"]
        items: Indexed | None = (
            whole() if whole and current().shapes_only and self.__dict__["_born"] is current().previewing else None
        )
        if items is not None:
            self.__dict__.update(_items=iter(()), _whole=None)
        return items

    @staticmethod
    def test(node: ast.expr, frame: Frame) -> bool:
        answer = truth(evaluate(node, frame))
        if answer is None:
            at(node, frame)
            unsupported("what this generator yields depends on data")
        return answer

    def __repr__(self) -> str:
        return "<generator>"


def contains_yield(node: ast.AST) -> bool:
    found: bool | None = node.__dict__.get("yields")
    if found is None:
        found = node.__dict__["yields"] = isinstance(node, ast.Yield | ast.YieldFrom) or any(
            contains_yield(child)
            for child in ast.iter_child_nodes(node)
            if isinstance(child, ast.stmt | ast.ExceptHandler | ast.Yield | ast.YieldFrom)
            and not isinstance(child, ast.FunctionDef | ast.ClassDef)
        )
    return found


class Generator(Stream):
    def __init__(self, body: list[ast.stmt], frame: Frame) -> None:
        super().__init__(_walk(body, frame), lambda: _by_position(body, frame))


def _by_position(body: list[ast.stmt], frame: Frame) -> Indexed | None:
    """The usual batch generator, one loop that yields once a pass and carries nothing over, needs no walking."""
    *setup, loop = body
    if not isinstance(loop, ast.For) or loop.orelse or any(map(contains_yield, (*setup, *loop.body[:-1]))):
        return None
    last, inner = loop.body[-1], [node for statement in loop.body for node in ast.walk(statement)]
    stored = {node.id for node in inner if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    leaves = (ast.Break, ast.Continue, ast.Return)
    if not isinstance(last, ast.Expr) or not isinstance(last.value, ast.Yield) or last.value.value is None:
        return None
    if any(isinstance(node, leaves) for part in body for node in ast.walk(part)):
        return None
    if stored - temporaries([loop.target, *loop.body]):
        return None
    yielded = last.value.value
    execute(setup, frame)
    source = evaluate(loop.iter, frame)
    items = indexed(source) or indexed(list(iterate(source)))
    assert items is not None

    def item(position: Size) -> object:
        assign(loop.target, items._at(position), frame)
        execute(loop.body[:-1], frame)
        return evaluate(yielded, frame)

    return Indexed(items._count, item)


def _walk(block: list[ast.stmt], frame: Frame) -> Walker:
    for node in block:
        signal = (yield from _statement(node, frame)) if contains_yield(node) else execute([node], frame)
        if signal is not None:
            return signal
    return None


def _statement(node: ast.stmt, frame: Frame) -> Walker:
    tick(frame)
    match node:
        case ast.Expr(value=ast.Yield(value=value)):
            yield value and evaluate(value, frame)
        case ast.Expr(value=ast.YieldFrom(value=value)):
            yield from iterate(evaluate(value, frame))
        case ast.If():
            return (yield from _walk(node.body if Stream.test(node.test, frame) else node.orelse, frame))
        case ast.For() | ast.While():
            return (yield from _loop(node, frame))
        case ast.With():
            with entered(node.items, frame):
                return (yield from _walk(node.body, frame))
        case ast.Try():
            try:
                signal = (yield from _walk(node.body, frame)) or (yield from _walk(node.orelse, frame))
            except Failure as failure:
                signal = yield from _walk(handler_for(node, failure, frame).body, frame)
            return (yield from _walk(node.finalbody, frame)) or signal
        case _:
            at(node, frame)
            unsupported("the value of a yield is not supported")
    return None


def _loop(node: ast.For | ast.While, frame: Frame) -> Walker:
    def passes() -> Iterator[None]:
        if isinstance(node, ast.For):
            source = evaluate(node.iter, frame)
            at(node.iter, frame)
            for item in iterate(source):
                assign(node.target, item, frame)
                yield None
        else:
            while Stream.test(node.test, frame):
                yield None

    for _ in passes():
        tick(frame)
        signal = yield from _walk(node.body, frame)
        if signal is not None and signal.kind != "continue":
            return signal if signal.kind == "return" else None
    return (yield from _walk(node.orelse, frame))
