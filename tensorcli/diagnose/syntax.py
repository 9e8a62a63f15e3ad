"""Reading the user's syntax around a place, and the small edits that moves are made of."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from tensorcli.source import Edit, Source, Span

MAX_ITEMS = 64  # a written list that is longer is data, and no search looks through it
MAX_LINE = 1000

_INDEXES: WeakKeyDictionary[Source, Index] = WeakKeyDictionary()
_IN_THE_CALCULATOR = {"numpy": "np", "tensorflow": "tf", "torch": "torch", "torch.nn": "nn", "keras": "keras"}
_IN_THE_CALCULATOR |= {"jax": "jax", "jax.numpy": "jnp"}
ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List)
RESHAPES = ("reshape", "view", "Reshape")


def walk(node: ast.AST) -> list[ast.AST]:
    """`node` and all within it, outermost first, but for the items of long lists."""
    found = [node]
    for inner in found:
        if len(getattr(inner, "elts", ())) <= MAX_ITEMS:
            found += ast.iter_child_nodes(inner)
    return found


class Index:
    """What the moves ask of a whole program, many times over."""

    def __init__(self, source: Source) -> None:
        tree = source.tree
        self.parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
        self.nodes = nodes = walk(tree)
        self._classes = {node.name: node for node in nodes if isinstance(node, ast.ClassDef)}
        self.parameters: dict[str, list[str]] = {}
        for node in nodes:
            if isinstance(node, ast.FunctionDef):
                is_maker = node.name == "__init__"
                name = getattr(self.parents[node], "name", "") if is_maker else node.name
                self.parameters[name] = [parameter.arg for parameter in node.args.args[is_maker:]]
        self.uses: dict[str, list[ast.Name | ast.Attribute | ast.arg]] = {}
        for node in nodes:
            if isinstance(node, ast.Name | ast.Attribute | ast.arg):
                name = "self." * isinstance(node, ast.Attribute) + (name_of(node) or getattr(node, "arg", ""))
                self.uses.setdefault(name, []).append(node)
        self.integers = Counter(integer_in(node) for node in nodes if isinstance(node, ast.Constant))
        self.runs_of_words = Counter(runs_of_words(source.text))
        loads = (node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Load))
        self.reads = Counter(self.key_of(node) for node in loads if not self._is_only_initialised(node))
        self.reads.update(self.key_of(node.target) for node in nodes if isinstance(node, ast.AugAssign))
        stored = (node for node in nodes if isinstance(getattr(node, "ctx", node), ast.Store | ast.arg))
        self.defined = dict.fromkeys(map(self.key_of, stored))
        for node in nodes:
            if isinstance(node, ast.Assign) and isinstance(node.value, ast.Dict):
                keys = (key.value for key in node.value.keys if isinstance(key, ast.Constant))
                self.defined |= dict.fromkeys((f"{name_of(node.targets[0])}[", str(key)) for key in keys)
        self.unread: dict[object, list[str]] = {}
        read_anywhere = {name for owner, name in self.reads if not isinstance(owner, ast.ClassDef)}
        for owner, name in self.defined:
            # A parameter that is also kept on self, and a global, may be read in any function.
            is_read = self.reads[owner, name] or (isinstance(owner, ast.ClassDef | None) and name in read_anywhere)
            if not is_read and name not in ("", "_", "self"):
                self.unread.setdefault(owner, []).append(name)
        self.imports: dict[str, str] = {}
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    self.imports[(start + alias.name).replace(".compat.v1", "")] = alias.asname or alias.name

    def function_of(self, node: ast.AST) -> ast.AST | None:
        """The outermost one around `node`."""
        found = None
        while node in self.parents:
            node = self.parents[node]
            found = node if isinstance(node, ast.FunctionDef) else found
        return found

    def family_of(self, node: ast.AST) -> ast.AST | None:
        """The class around `node`, or the first of the program's own classes that it derives from."""
        while node in self.parents and not isinstance(node, ast.ClassDef):
            node = self.parents[node]
        if not isinstance(node, ast.ClassDef):
            return None
        bases = (self._classes.get(name_of(base), node) for base in node.bases)
        return next((self.family_of(base) for base in bases if base.lineno < node.lineno), node)

    def _is_only_initialised(self, node: ast.AST) -> bool:
        """As the layer is in `nn.init.zeros_(self.head.weight)`, which does not put it to use."""
        part = self.parents.get(node)
        call = self.parents.get(part) if isinstance(part, ast.Attribute) and part.attr in ("weight", "bias") else None
        return isinstance(call, ast.Call) and name_of(call).endswith("_")

    def key_of(self, node: ast.AST) -> tuple[object, str]:
        """What holds a variable, an attribute or an entry, and its own name."""
        if isinstance(node, ast.Subscript):
            return f"{name_of(node.value)}[", str(node.slice.value) if isinstance(node.slice, ast.Constant) else ""
        if isinstance(node, ast.Attribute):
            owner = name_of(node.value) or "."
            return self.family_of(node) if owner == "self" else owner, node.attr
        return self.function_of(node), name_of(node) or getattr(node, "arg", "")


def runs_of_words(text: str) -> list[tuple[str, ...]]:
    """Each three words or signs that follow one another on a line."""
    lines = (re.findall(r"\w+|\S", line.partition("#")[0][:MAX_LINE]) for line in text.splitlines())
    return [run for words in lines for run in zip(words, words[1:], words[2:])]


def index_of(source: Source) -> Index:
    if source not in _INDEXES:
        _INDEXES[source] = Index(source)
    return _INDEXES[source]


def nodes_in(source: Source) -> list[ast.AST]:
    return index_of(source).nodes


def around(span: Span) -> Iterator[ast.AST]:
    """The nodes that enclose `span`, innermost first."""
    parents, node = index_of(span.source).parents, span.node
    while node in parents:
        node = parents[node]
        yield node


def statement_of(span: Span) -> Span:
    return span.of(next((node for node in (span.node, *around(span)) if isinstance(node, ast.stmt)), span.node))


def call_around(span: Span) -> Span | None:
    """The call of which `span` is an argument, or a part of one."""
    found = next((node for node in around(span) if isinstance(node, ast.Call | ast.stmt)), None)
    return span.of(found) if isinstance(found, ast.Call) else None


def definition_of(span: Span) -> Span | None:
    """The value last assigned, above `span` and in its function, to the variable that it is or that it indexes."""
    node = span.node
    while isinstance(node, ast.Subscript):
        node = node.value
    if not isinstance(node, ast.Name):
        return None
    index = index_of(span.source)
    stores = (use for use in index.uses.get(node.id, ()) if isinstance(getattr(use, "ctx", None), ast.Store))
    found = [statement_of(span.of(use)).node for use in stores if index.function_of(use) is index.function_of(node)]
    above = [each for each in found if isinstance(each, ast.Assign) and (each.end_lineno or 0) < node.lineno]
    return span.of(max(above, key=lambda each: each.lineno).value) if above else None


def attributes_behind(statement: Span) -> list[Span]:
    """The statements that work out each `self.name` which this one reads."""
    index = index_of(statement.source)
    read = {index.key_of(node) for node in walk(head_of(statement.node)) if isinstance(node, ast.Attribute)}
    uses = (use for key in sorted(read, key=lambda key: key[1]) for use in index.uses.get(f"self.{key[1]}", ()))
    holders = (index.parents[use] for use in uses if index.key_of(use) in read)
    return [
        statement.of(node) for node in holders if isinstance(node, ast.Assign) and isinstance(node.value, ast.BinOp)
    ]


def entry_behind(span: Span) -> Span | None:
    """The value that a written dict has for `config["key"]`."""
    key = getattr(getattr(span.node, "slice", None), "value", None)
    tables = (node for node in nodes_in(span.source) if isinstance(node, ast.Dict) and key is not None)
    entries = (pair for table in tables for pair in zip(table.keys, table.values))
    return next((span.of(value) for own, value in entries if getattr(own, "value", None) == key), None)


def is_in_function(span: Span) -> bool:
    return any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in around(span))


def is_bound(name: str, place: Span) -> bool:
    """Whether `name` is set before `place`: in a function around it, or else at the top level."""
    scopes = [None, *(node for node in around(place) if isinstance(node, ast.FunctionDef))]
    index = index_of(place.source)
    stores = (node for node in index.uses.get(name, ()) if isinstance(getattr(node, "ctx", node), ast.Store | ast.arg))
    above = (node for node in stores if node.lineno + isinstance(node, ast.Name) <= place.line)
    # What a loop has left in its variable is not meant to be read after it.
    held = (node for node in above if isinstance(node, ast.arg) or not _has_ended(statement_of(place.of(node)), place))
    return any(index.function_of(node) in scopes for node in held)


def _has_ended(loop: Span, place: Span) -> bool:
    return isinstance(loop.node, ast.For) and loop.end.line < place.line


def is_set(attribute: str, place: Span) -> bool:
    """Whether `self.name` has its value at `place`: it is not first assigned further down in the same function."""
    index = index_of(place.source)
    stores = (node for node in index.uses.get(attribute, ()) if isinstance(getattr(node, "ctx", None), ast.Store))
    lines = [node.lineno for node in stores if index.function_of(node) is index.function_of(place.node)]
    return not lines or min(lines) < place.line


def is_waiting(name: str, statement: Span) -> bool:
    """Whether nothing but `statement` reads the value that a variable has there."""
    index = index_of(statement.source)
    uses = [node for node in index.uses.get(name, ()) if isinstance(node, ast.Name)]
    uses = [node for node in uses if index.function_of(node) is index.function_of(statement.node)]
    stores = [statement_of(statement.of(node)).end.line for node in uses if isinstance(node.ctx, ast.Store)]
    first = max((line for line in stores if line < statement.line), default=0)
    last = min((line for line in stores if line >= statement.line), default=len(statement.source.lines))
    reads = (n.lineno for n in uses if isinstance(n.ctx, ast.Load) or isinstance(index.parents[n], ast.AugAssign))
    return not any(first < line <= last and not statement.line <= line <= statement.end.line for line in reads)


def uncalled_layers(place: Span) -> list[str]:
    """The attributes that the class around `place` sets to the result of a call, and never reads."""
    index = index_of(place.source)
    family = index.family_of(place.node)
    spare = (node for name in index.unread.get(family or "", ()) for node in index.uses.get(f"self.{name}", ()))
    made = (node for node in spare if isinstance(getattr(index.parents[node], "value", None), ast.Call))
    return list(dict.fromkeys(name_of(node) for node in made if index.family_of(node) is family))


def parameter_of(argument: Span) -> str:
    """The parameter that takes a positional argument, if the callee is the program's own function or class."""
    index, call = index_of(argument.source), next(around(argument), None)
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and argument.node in call.args):
        return ""
    names = index.parameters.get(call.func.id, [])
    return dict(zip(call.args, names)).get(argument.node, "")


def head_of(statement: ast.AST) -> ast.AST:
    """A statement, or of a block only what stands before its colon."""
    heads = (getattr(statement, name, None) for name in ("iter", "test"))
    first = next(filter(None, heads), None) or next(iter(getattr(statement, "items", ())), ast.Pass())
    return first if hasattr(statement, "body") else statement


def is_in_scope(expression: Span, place: Span) -> bool:
    """Whether the variables of an expression could be read at `place`."""
    nodes = walk(expression.node)
    names = {node.id for node in nodes if isinstance(node, ast.Name)} | {getattr(expression.node, "arg", None)} - {None}
    return bool(names) and all(is_bound(str(name), place) for name in names)


def reads_in(node: ast.AST) -> list[ast.Name]:
    return [inner for inner in walk(node) if isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Load)]


def calls_named(source: Source, name: str) -> list[ast.Call]:
    return [node for node in nodes_in(source) if isinstance(node, ast.Call) and name_of(node) == name]


def name_of(node: ast.AST) -> str:
    """The last word of a name, an attribute or a call."""
    node = node.func if isinstance(node, ast.Call) else node
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def integer_in(node: ast.AST) -> int | None:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        inner = integer_in(node.operand)
        return None if inner is None else -inner
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None


def keyword_in(call: ast.Call, *names: str) -> ast.keyword | None:
    return next((keyword for keyword in call.keywords if keyword.arg in names), None)


def spread(nodes: list[ast.expr]) -> list[ast.expr]:
    """`nodes`, with each written list or tuple replaced by its items."""
    return [
        item for node in nodes for item in (spread(node.elts) if isinstance(node, ast.List | ast.Tuple) else [node])
    ]


def modules_in(source: Source) -> dict[str, str]:
    """Each imported module or name, with what the program calls it."""
    return ({} if source.python else _IN_THE_CALCULATOR) | index_of(source).imports


def is_method(call: Span) -> bool:
    """Whether the first operand of a call is written before its dot."""
    owner = getattr(call.node, "func", None)
    if not isinstance(owner, ast.Attribute):
        return False
    while isinstance(owner, ast.Attribute):
        owner = owner.value
    return not (isinstance(owner, ast.Name) and owner.id in {"F", *modules_in(call.source).values()})


def subject_of(call: Span) -> Span | None:
    """The tensor that a call or an attribute such as `.T` works on."""
    node = call.node
    if isinstance(node, ast.Attribute):
        return call.of(node.value)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and is_method(call):
        return call.of(node.func.value)
    return call.of(node.args[0]) if isinstance(node, ast.Call) and node.args else None


def wrap(span: Span, template: str) -> list[Edit]:
    """Puts the expression at `span` where `template` has {}."""
    before, after = template.split("{}", 1)
    start, end = span.offsets
    if after.startswith((".", "[")) and not isinstance(span.node, ATOMS):
        owner = getattr(next(around(span), None), "value", None) is span.node
        if owner and span.source.text[start - 1] + span.source.text[end : end + 1] == "()":
            start, end = start - 1, end + 1
        else:
            before, after = f"{before}(", f"){after}"
    return [Edit(span.source, place, place, text) for place, text in ((start, before), (end, after)) if text]


def wrapped(span: Span, template: str) -> str:
    """The text of `template` with the expression at `span` for its {}."""
    return template.replace("{}", span.text if isinstance(span.node, ATOMS) else f"({span.text})", 1)


def keep_only(outer: Span, inner: Span) -> list[Edit]:
    """Takes a call or an operator away, and leaves one of its operands."""
    holder = next(around(outer), None)
    if isinstance(holder, ast.Assign) and outer.of(holder.targets[0]).text == inner.text:
        return without_line(outer.of(holder)) or [Edit.replace(outer, inner.text)]
    bracketed = isinstance(outer.node, ast.Call | ast.Attribute) and not isinstance(inner.node, ATOMS)
    if bracketed and not isinstance(next(around(outer), None), ast.stmt):
        return [Edit.replace(outer, f"({inner.text})")]
    return [Edit.replace(outer, inner.text)]


def swap(left: Span, right: Span) -> list[Edit]:
    return [Edit.replace(left, right.text), Edit.replace(right, left.text)]


def rename(call: Span, name: str) -> list[Edit]:
    assert isinstance(call.node, ast.Call)
    end = call.of(call.node.func).offsets[1]
    return [Edit(call.source, end - len(name_of(call.node)), end, name)]


def with_argument(call: Span, text: str) -> list[Edit]:
    """Adds a last argument, or changes the keyword that `text` sets."""
    assert isinstance(call.node, ast.Call)
    name, _, value = text.partition("=")
    if (present := keyword_in(call.node, name)) is not None:
        return [Edit.replace(call.of(present.value), value)]
    parts = [call.node.func, *call.node.args, *call.node.keywords]
    start, end = max(call.of(part).offsets[1] for part in parts), call.offsets[1] - 1
    if start > end:
        return []  # a lone generator shares the call's brackets
    # Only brackets, a comma and comments can follow the last argument.
    tail = re.sub("#.*", lambda comment: " " * len(comment[0]), call.source.text[start:end]).rstrip()
    lead = "" if tail.endswith("(") else " " if tail.endswith(",") else ", "
    return [Edit(call.source, start + len(tail), start + len(tail), lead + text)]


def import_beside(old: Span, name: str) -> list[Edit]:
    """What a program that imports its names one by one, as it does `old`, needs for another."""
    aliases = [node for node in nodes_in(old.source) if isinstance(node, ast.alias)]
    missing = isinstance(old.node, ast.Name) and all(alias.name != name for alias in aliases)
    ends = [old.of(alias).offsets[1] for alias in aliases if missing and alias.name == old.text]
    return [Edit(old.source, end, end, f", {name}") for end in ends[:1]]


def line_before(statement: Span, text: str) -> list[Edit]:
    """Adds a line above the one on which `statement` starts, with the same indentation."""
    start = statement.offsets[0]
    margin = statement.source.text[start - statement.start.column + 1 : start]
    return [Edit(statement.source, start, start, f"{text}\n{margin}")] if not margin.strip() else []


def without_line(span: Span) -> list[Edit]:
    """Removes the line that holds nothing but `span`, and perhaps a comma."""
    line, start = span.source.lines[span.line - 1], span.offsets[0] - span.start.column
    rest = line[span.end.column - 1 :].partition("#")[0]
    alone = span.end.line == span.line > 1 and not line[: span.start.column - 1].strip() and rest.strip() in ("", ",")
    return [Edit(span.source, start, start + len(line) + 1, "")] if alone else []


def brief(span: Span, fallback: str = "this") -> str:
    return span.text if len(span.text) <= 32 and "\n" not in span.text else fallback
