"""What a file's text says about its names: how each is used, and which definitions mention which."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tensorcli.source.memo import per_node

_WALKS = ("len", "zip", "enumerate", "reversed", "list", "sum", "prod", "cat", "concat", "stack")


class Usage:
    """How one word is used, as a variable or as an attribute."""

    def __init__(self) -> None:
        self.counts = False  # the passes of a loop, or the copies of a list
        self.called = False
        self.tested = False  # for its truth
        self.computed = False  # with arithmetic
        self.may_be_none = False
        self.walked = False
        self.holds_objects = False  # its items have attributes, or are spread as keywords
        self.is_tuple = False  # as an assertion has it
        self.length = 0  # the fewest items that its indexes and unpackings need
        self.members: set[str] = set()  # its attributes
        self.keys: dict[str, None] = {}  # that are looked up in it
        self.texts: list[str] = []  # that it is compared with


def word_of(node: ast.AST) -> str | None:
    match node:
        case ast.Name(word) | ast.Attribute(attr=word) | ast.Subscript(slice=ast.Constant(str(word))):
            return word
    return None


def usage_of(word: str, function: ast.AST, tree: ast.Module) -> Usage:
    """In the class that holds `function`. If that only passes it on, in the first definition that does more."""
    line = getattr(function, "lineno", 0)
    nearest = sorted(definitions(tree.body), key=lambda node: not node.lineno <= line <= (node.end_lineno or 0))
    return next((found for node in nearest if any(vars(found := usages(node)[word]).values())), Usage())


@per_node
def usages(definition: ast.AST) -> dict[str | None, Usage]:
    """Of its parameters and their attributes. After `self.size = n`, a use of `self.size` is a use of `n`.

    A method is entered with a dot before its name, so that `x.size()` says nothing of a parameter `size`.
    """
    found: dict[str | None, Usage] = defaultdict(Usage)
    nodes = list(ast.walk(definition))
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    assigned = {word_of(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    stored = {word: word_of(value) for word, value in assigned.items()}
    tables = {word: value.keys for word, value in assigned.items() if isinstance(value, ast.Dict)}

    def of(node: ast.AST) -> Usage:
        word = word_of(node)
        if isinstance(node, ast.Attribute) and word_of(node.value) == "self":
            return found[stored.get(word)]
        return found[word if word in parameters or not isinstance(node, ast.Name) else None]

    owners = {word_of(node.value) for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        match node:
            case ast.Attribute(ast.Subscript(items)) | ast.keyword(None, ast.Subscript(items)):
                of(items).holds_objects = True
            case ast.For(ast.Name(item), items) | ast.comprehension(ast.Name(item), items) if item in owners:
                for part in (items.left, items.right) if isinstance(items, ast.BinOp) else [items]:
                    of(part).holds_objects = True
        match node:
            case ast.Assert(ast.Call(ast.Name("isinstance"), [value, ast.Name("tuple")])):
                of(value).walked = of(value).is_tuple = True
            case ast.Call(function, given):
                is_method = isinstance(function, ast.Attribute) and word_of(function.value) != "self"
                (found[f".{word_of(function)}"] if is_method else of(function)).called = True
                for part in given if word_of(function) == "range" and len(given) < 3 else ():
                    of(part.left if isinstance(part, ast.BinOp) else part).counts = True
                for part in given if word_of(function) == "zip" else given[:1] if word_of(function) in _WALKS else ():
                    of(part).walked = True
            case ast.Attribute(owner, member):
                of(owner).members.add(member)
            case ast.Subscript(owner, ast.Constant(str(key))):
                of(owner).keys[key] = None
            case ast.Subscript(owner, ast.Constant(int(position))):
                of(owner).length = max(of(owner).length, position + 1)
            case ast.Subscript(owner, index) if not isinstance(index, ast.Tuple):
                of(owner).walked = True
                of(index).texts += _texts(tables.get(word_of(owner), ()))
            case ast.Assign([ast.Tuple(targets) | ast.List(targets)], value):
                of(value).length = max(of(value).length, len(targets))
            case ast.For(iter=source) | ast.comprehension(iter=source) | ast.Starred(source):
                of(source).walked = True
            case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
                for part in test.values if isinstance(test, ast.BoolOp) else [test]:
                    of(part).tested = True
            case ast.BinOp(ast.List(), ast.Mult(), count):
                of(count).counts = True
            case ast.BinOp(ast.List(), ast.Add(), items) | ast.BinOp(items, ast.Add(), ast.List()):
                of(items).walked = True
            case ast.Compare(left, [ast.Is() | ast.IsNot()], [ast.Constant(value=None)]):
                of(left).may_be_none = True
            case ast.BinOp(left, _, right):
                of(left).computed = of(right).computed = True
            case ast.Compare(left, _, [other]):
                of(left).texts += _texts(getattr(other, "elts", [other]))
    return found


def _texts(nodes: Iterable[ast.AST | None]) -> list[str]:
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


@per_node
def mentions(definition: ast.AST) -> set[str]:
    return {word for node in ast.walk(definition) if (word := word_of(node))}


def definitions(body: list[ast.stmt]) -> Iterator[ast.ClassDef | ast.FunctionDef]:
    """Those of the top level, even under an `if` or a `try`."""
    for node in body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield node
        elif isinstance(node, ast.If | ast.Try):
            yield from definitions(node.body + node.orelse)


@per_node
def guards(tree: ast.AST) -> set[ast.AST]:
    """The nodes of each test that only stops the program, or that ends a loop."""
    tests = [
        node.test
        for node in ast.walk(tree)
        if isinstance(node, ast.Assert | ast.While)
        or (isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise))
    ]
    return {node for test in tests for node in ast.walk(test)}
