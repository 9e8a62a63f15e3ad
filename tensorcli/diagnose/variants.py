"""Other ways to write a size, with the names that are in scope: one name, factor, term or sign changed."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from operator import add, floordiv, mul, sub
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.weights import Naming
from tensorcli.source import Span

MAX_NAMES = 16

_OPERATORS: dict[type, Callable[[int, int], int]] = {ast.Add: add, ast.Sub: sub, ast.Mult: mul, ast.FloorDiv: floordiv}
_MISTAKEN = [(ast.Add, ast.Mult), (ast.Add, ast.Sub), (ast.Mult, ast.FloorDiv)]  # either for the other


class Variant(NamedTuple):
    part: Span
    text: str  # what is written in the place of `part`
    value: int | None  # of the whole
    cost: float


def value_of(node: ast.AST, sizes: Mapping[str, int], instead: tuple[ast.AST, int | None] | None = None) -> int | None:
    if instead is not None and node is instead[0]:
        return instead[1]
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        left, right = (value_of(side, sizes, instead) for side in (node.left, node.right))
        return None if left is None or not right else _OPERATORS[type(node.op)](left, right)
    return sizes.get(ast.unparse(node)) if isinstance(node, ast.Name | ast.Attribute) else syntax.integer_in(node)


def _parts(node: ast.AST) -> list[ast.AST]:
    return [node, *_parts(node.left), *_parts(node.right)] if isinstance(node, ast.BinOp) else [node]


def variants(span: Span, sizes: Mapping[str, int], old: int) -> Iterator[Variant]:
    whole, written = span.node, {ast.unparse(part) for part in _parts(span.node)}
    usable = (name for name in sizes if name not in written and syntax.is_bound(name.partition(".")[0], span))
    names = [name for name in usable if "." not in name or syntax.is_set(name, span)][:MAX_NAMES]
    for part in map(span.of, _parts(whole)):
        if isinstance(part.node, ast.BinOp):
            for kept, lost in ((part.node.left, part.node.right), (part.node.right, part.node.left)):
                if syntax.reads_in(kept) and (kept is part.node.left or isinstance(part.node.op, ast.Mult | ast.Add)):
                    value = value_of(whole, sizes, (part.node, value_of(kept, sizes)))
                    cost = Naming.LESS + Naming.LESS_A_NAME * bool(syntax.reads_in(lost))
                    yield Variant(part, span.of(kept).text, value, cost)
        if part.node is whole or isinstance(part.node, ast.Name | ast.Attribute):
            cost = Naming.FOR_A_NUMBER if syntax.integer_in(whole) is not None else Naming.SIZE
            cost += Naming.FOR_ARITHMETIC * isinstance(part.node, ast.BinOp)
            for name in names:
                yield Variant(part, name, value_of(whole, sizes, (part.node, sizes[name])), cost)
    if isinstance(whole, ast.BinOp) and len(_parts(whole)) == 3:
        for op in (new for pair in _MISTAKEN for own, new in (pair, pair[::-1]) if isinstance(whole.op, own)):
            other = ast.BinOp(whole.left, op(), whole.right)
            yield Variant(span, ast.unparse(other), value_of(other, sizes), Naming.OPERATOR)
    if syntax.integer_in(whole) is None:
        is_sum = isinstance(whole, ast.BinOp) and isinstance(whole.op, ast.Add | ast.Sub)
        factor = f"({span.text})" if is_sum else span.text
        for text, size in ({str(count): count for count in (2, 3, 4)} | {name: sizes[name] for name in names}).items():
            cost = (Naming.MORE if text.isdigit() else Naming.MORE_A_NAME) + Naming.IDLE * (old == 1) * 2
            if size > 1 and not isinstance(getattr(whole, "op", None), ast.FloorDiv):  # a factor would only undo it
                yield Variant(span, f"{factor} * {text}", old * size, cost)
            if size > 1:
                quotient = None if old % size and text != "2" else old // size
                yield Variant(span, f"{factor} // {text}", quotient, cost + Naming.DIVIDED)
            if not text.isdigit():
                yield Variant(span, f"{span.text} + {text}", old + size, cost + Naming.DIVIDED)
        yield Variant(span, f"{span.text} + 1", old + 1, Naming.MORE)
        yield Variant(span, f"{span.text} - 1", old - 1, Naming.MORE + Naming.DIVIDED)
