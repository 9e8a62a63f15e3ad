"""Which of a module's top-level statements must run to give each of its names."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache

from tensorcli.source import Source

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_CHANGES = r"(?:\[.*\] *\S?= |(?:\[.*\])?\.(?:append|add|update|setdefault|extend|insert|register)\w*\()"
_WRITE_IN_A_BODY = re.compile(rf"\n[ \t]+(?:global ([\w, ]+)|(\w+){_CHANGES})")


def _on_import(statement: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run when the module does, which leaves out the bodies of functions."""
    nodes = [statement]
    for node in nodes:
        yield node
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            nodes += filter(None, [*node.decorator_list, *node.args.defaults, *node.args.kw_defaults])
        elif type(node) not in (ast.Constant, ast.Name):
            nodes += ast.iter_child_nodes(node)


def _root(node: ast.AST) -> Iterator[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    if isinstance(node, ast.Name):
        yield node.id


def _written(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds, or whose objects it may change."""
    if isinstance(node, _DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
        for part in [call.func, *call.args] if isinstance(call.func, ast.Attribute) else call.args:
            yield from _root(part)
    elif isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        yield from () if isinstance(node.ctx, ast.Load) else _root(node)
    elif not isinstance(node, ast.expr) or isinstance(node, ast.Tuple | ast.List | ast.Starred):
        if isinstance(node, ast.For) and isinstance(node.iter, ast.Name):
            yield node.iter.id  # its items may be changed
        for child in ast.iter_child_nodes(node):
            yield from _written(child)


def _aliased(statement: ast.stmt) -> set[str]:
    """After `tables = (a, b)`, what changes `tables` may change `a` and `b`."""
    value = statement.value if isinstance(statement, ast.Assign) else None
    return {part.id for part in getattr(value, "elts", [value]) if isinstance(part, ast.Name)}


def _split(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Each imported name gets a statement of its own."""
    for node in body:
        match node:
            case ast.ImportFrom():
                yield from (ast.copy_location(ast.ImportFrom(node.module, [a], node.level), node) for a in node.names)
            case ast.If(test=ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
                yield from node.orelse
            case ast.If(orelse=rest) if any("sys" in _written(inner) for inner in rest):
                pass  # it puts another object in its place in `sys.modules`
            case _:
                yield node


class Outline:
    """Statements are known by their positions."""

    def __init__(self, source: Source) -> None:
        self.text = source.text
        self.statements = list(_split(source.tree.body))
        self.writers: dict[str, list[int]] = {}
        for position, statement in enumerate(self.statements):
            for name in set(_written(statement)):
                self.writers.setdefault(name, []).append(position)
        self._starts = [min(n.lineno for n in (s, *getattr(s, "decorator_list", ()))) for s in self.statements]
        self._reads: dict[int, set[str]] = {}
        self.changers = self._changers()  # for each name, the functions that may assign it or add to it
        for name, functions in self.changers.items():
            self._add(name, [n for word in functions for n in self.matching(word) if word in self.reads(n)])
        for first, *later in list(self.writers.values()):
            for held in _aliased(self.statements[first]) & self.writers.keys() if later else ():
                self._add(held, later)

    def _add(self, name: str, writers: list[int]) -> None:
        self.writers[name] = sorted({*self.writers[name], *writers})

    def written_by(self, position: int) -> list[str]:
        return [name for name, writers in self.writers.items() if position in writers]

    def reads(self, position: int) -> set[str]:
        if position not in self._reads:
            nodes = _on_import(self.statements[position])
            self._reads[position] = {node.id for node in nodes if isinstance(node, ast.Name)}
        return self._reads[position]

    @cached_property
    def _groups(self) -> dict[int, set[int]]:
        """A name that is written twice ties its writers to the statements that read it in between."""
        groups: dict[int, set[int]] = {}
        for name, writers in self.writers.items():
            if len(writers) > 1 and name != "*":
                tied = {*writers, *(n for n in range(writers[0], writers[-1]) if name in self.reads(n))}
                tied = tied.union(*(groups.get(position, ()) for position in tied))
                groups.update(dict.fromkeys(tied, tied))
        return groups

    def group(self, position: int) -> list[int]:
        """The statements that must run together with this one, in order."""
        return sorted(self._groups.get(position, [position]))

    def matching(self, pattern: str) -> list[int]:
        """The statements whose text has `pattern`."""
        return list(dict.fromkeys(self._at(found.end() - 1) for found in re.finditer(pattern, self.text)))

    def _at(self, offset: int) -> int:
        return bisect_right(self._starts, self.text.count("\n", 0, offset) + 1) - 1

    def _changers(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for write in _WRITE_IN_A_BODY.finditer(self.text):
            for name in self.writers.keys() & re.findall(r"\w+", write[1] or write[2]):
                if isinstance(owner := self.statements[self._at(write.end() - 1)], _DEFINITIONS):
                    found[name].add(owner.name)
        return {name: self._with_callers(functions) for name, functions in found.items()}

    def _with_callers(self, functions: set[str]) -> set[str]:
        """Those, and the functions of this module that lead to them."""
        callers = (self.statements[n] for name in functions for n in self.matching(rf"{name}\("))
        more = {node.name for node in callers if isinstance(node, ast.FunctionDef)} | functions
        return functions if more == functions else self._with_callers(more)


outline_of = lru_cache(maxsize=1024)(Outline)
