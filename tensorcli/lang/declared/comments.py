"""Comments on an assignment: `# tensorcli: int64[B, T]` declares its type, and `# (B, T)` may be out of date."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.declared.matching import Match, names_of
from tensorcli.lang.declared.types import Axis, Declared, Malformed, formula_of
from tensorcli.lang.expressions import at
from tensorcli.lang.frames import Frame, runtime
from tensorcli.shapes import Shape, equal, shape_text, size_text
from tensorcli.source import Source, Span
from tensorcli.source.comments import DECLARING, comments_of, shape_in
from tensorcli.source.memo import per_node
from tensorcli.values import Tensor, Unknown, current, dtypes
from tensorcli.values.calls import values_in, with_items
from tensorcli.values.unknown import resolved

Statement = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Return

_LIBRARIES = {"np": "numpy", "numpy": "numpy", "torch": "torch", "tf": "tensorflow", "jnp": "jax"}
_SHORT_NAMES = {"long": "int64", "double": "float64", "half": "float16"}
_FORM = "write a dtype and the sizes, as in `# tensorcli: int64[B, T]`"
_SIGNS = {
    "numpy": r"\b(np|numpy|cv2|scipy|sklearn|librosa|h5py)\b|\.(values|to_numpy|toarray)\b|[\"']np[\"']",
    "torch": r"\btorch\b|\.(to|cuda|cpu)\(|[\"']pt[\"']",
    "tensorflow": r"\b(tf|tensorflow)\b",
}


def _parsed(text: str) -> list[Declared]:
    """What follows `tensorcli:`. Several types are those of a tuple's items."""
    try:
        tree = formula_of(text)
    except Malformed:
        raise Malformed(f"`{text[:60]}` is not a type") from None
    return [_type(node) for node in (tree.elts if isinstance(tree, ast.Tuple) and tree.elts else [tree])]


def _type(node: ast.expr) -> Declared:
    if not isinstance(node, ast.Subscript):
        raise Malformed(f"`{ast.unparse(node)}` is not a dtype followed by sizes in square brackets")
    home, _, name = ast.unparse(node.value).rpartition(".")
    name = _SHORT_NAMES.get(name, name)
    members = [each for each in dtypes.NAMES if name in (each, each.rstrip("0123456789"))]
    if not members or (home and home not in _LIBRARIES):
        raise Malformed(f"{ast.unparse(node.value)} is not a dtype")
    axes = [_axis(part) for part in (node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice])]
    if sum(axis.many for axis in axes) > 1:
        raise Malformed("only one `...` may stand in a shape")
    return Declared(ast.unparse(node).replace("[()]", "[]"), members, _LIBRARIES.get(home), axes)


def _axis(node: ast.expr) -> Axis:
    match node:
        case ast.Constant(value=None) | ast.Name(id="_") | ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=1)):
            return Axis(None)
        case ast.Constant(value=value) if value is ...:
            return Axis(None, many=True)
        case ast.Starred(value=ast.Name() as name):
            return Axis(name, many=True)
        case ast.Constant(value=int()) | ast.Name() | ast.BinOp() | ast.Attribute() | ast.Subscript():
            return Axis(node)
        case ast.Call(func=ast.Name(id="min" | "max")):
            return Axis(node)
    raise Malformed(f"`{ast.unparse(node)}` is not a size")


class _Commented(Match):
    reads_variables = True

    def library(self) -> str:
        """By the words of the value, by what is done with it, or else by the framework that the program uses."""
        text = self.place.text if self.place else ""
        signs = [(found.start(), name) for name, sign in _SIGNS.items() for found in re.finditer(sign, text)]
        if signs:
            return "numpy" if text.endswith(".numpy()") else min(signs)[1]
        if not self.frame.source.python:
            return "bare"
        name = re.escape(self.subject)
        if re.search(rf"(from_numpy|tensor)\({name}\b|\b{name}\.astype\b", self.frame.source.text):
            return "numpy"
        return "torch" if any(re.search(r"\btorch\b", source.text) for source in runtime().sources) else "numpy"


class Gaps:
    """What is not followed within a statement whose result is declared waits here, to see if that makes up for it."""

    def __init__(self) -> None:
        self.waiting: list[tuple[Span, list[Diagnostic]]] = []


def screen_gap(found: Diagnostic) -> bool:
    """Whether to report now something that was not followed. It then offers the comment that would go on from there."""
    span = found.span
    if span is None or found.code not in ("unsupported", "unknown-value"):
        return True
    for statement, held in current().state(Gaps).waiting[-1:]:
        if span.source is statement.source and statement.offsets[0] <= span.offsets[0] < statement.offsets[1]:
            held.append(found)
            return False
    if isinstance(span.node, ast.expr) and (offer := _offer(span)):
        found.hints.append(offer)
    return True


def _target(node: Statement) -> ast.expr | None:
    return node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)


@per_node
def _statements(tree: ast.AST) -> dict[ast.AST, Statement]:
    """For each part of a value, the statement that assigns or returns it."""
    statements = (node for node in ast.walk(tree) if isinstance(node, Statement))
    return {part: node for node in statements if node.value for part in ast.walk(node.value)}


def _offer(span: Span) -> str | None:
    operands = current().operands[isinstance(span.node, ast.Call) and isinstance(span.node.func, ast.Name) :]
    assigned = next((value.assigned for value in operands if isinstance(value, Unknown) and value.assigned), None)
    known = next((value for value in operands if isinstance(value, Tensor) and assigned is None), None)
    sizes = [value for value in values_in(operands) if isinstance(value, Unknown) and value.is_size]
    if sizes and (assigned := sizes[0].assigned) is None:
        return None  # a comment on this statement would say nothing of the size
    if assigned is None:
        around = _statements(span.source.tree).get(span.node)
        if around is None and not span.source.python:
            return None
        assigned = None if around is None else span.of(_target(around) or around)
    subject = assigned.text if assigned and isinstance(assigned.node, ast.expr) else "the result"
    if sizes:
        example = "int64[]"
    elif known is not None:
        example = repr(known) if known.rank else f"{known.dtype}[()]"
    else:
        example = "int64[B, T]" if re.search(r"(^|_)(ids?|idx|tokens?)\b", subject) else "float32[N, D]"
    where = "a line that assigns it"
    if assigned is not None:
        where = f"line {assigned.line}" + f" of {assigned.source.name}" * (assigned.source.name != span.source.name)
    return (
        f"paste `# tensorcli: {example}` at the end of {where}, with the real type of {subject}, to check what follows"
    )


def commented(node: Statement, frame: Frame, compute: Callable[[], Any]) -> Any:
    """The value that `compute` gives for a statement, held to the statement's comments."""
    comments = comments_of(frame.source, node)
    declaring = next(((span, found[1]) for span in comments if (found := DECLARING.search(span.text))), None)
    if declaring is None:
        value = compute()
        if isinstance(value, Tensor):
            _compare(value.shape, comments[-1:], node)
        return value
    where, text = declaring
    try:
        types = _parsed(text.replace("[]", "[()]"))
    except Malformed as problem:
        current().emit(Diagnostic("warning", "declaration", f"in this comment, {problem}", where, hints=[_FORM]))
        return compute()
    waiting, held = current().state(Gaps).waiting, list[Diagnostic]()
    waiting.append((frame.place(node), held))
    try:
        value = resolved(compute())
        result = _held(value, types, node, where, frame)
        if isinstance(value, Unknown) and result is not value:
            # The declaration stands in for this value alone, so other uses of the same gap are still reported.
            excused = [found for found in held if value.gap.reason in found.message]
            held[:] = [found for found in held if found not in excused]
            value.gap.reported &= not excused
        return result
    finally:
        waiting.pop()
        for gap in held:
            current().emit(gap)


def _held(value: Any, types: Sequence[Declared], node: Statement, where: Span, frame: Frame) -> Any:
    target = _target(node)
    place = frame.place(node.value or node)
    names = names_of(frame).for_line(frame, where)
    at(node.value or node, frame, value)

    def held(item: object, declared: Declared, target: ast.expr | None) -> object:
        match = _Commented(frame, names, where, ast.unparse(target) if target else "the result", place)
        if not isinstance(item, Tensor | Unknown) and declared.axes:
            match.refuse_type(item, declared.text)
        return match.held(item, declared)

    targets = getattr(target, "elts", None)
    if len(types) == 1 and (targets is None or isinstance(value, Tensor)):
        return held(value, types[0], target)
    items = (
        tuple(value.derived() for _ in targets or types) if isinstance(value, Unknown) and value.can_open() else value
    )
    if not isinstance(items, list | tuple) or len(items) != len(types):
        count = len(items) if isinstance(items, list | tuple) else 1
        message = f"this comment has {len(types)} type{'s' * (len(types) > 1)}, for {count} value{'s' * (count > 1)}"
        hints = ["give one for each, as in `# tensorcli: float32[B, 3], int64[B]`"]
        current().emit(Diagnostic("warning", "declaration", message, where, hints=hints))
        return value
    written = targets if targets and len(targets) == len(types) else [None] * len(types)
    return with_items(items, [held(*each) for each in zip(items, types, written)])


def _compare(shape: Shape, comments: Sequence[Span], node: Statement) -> None:
    target = _target(node)
    if not comments or not isinstance(target, ast.Name | ast.Attribute | None):
        return
    subject = ast.unparse(target) if target else "the result"
    said = shape_in(comments[0].text, subject)
    if said is None:
        return
    if len(said) != len(shape):
        # It may list the values of a vector, or say what each column holds.
        if said.may_be_items and any(equal(size, len(said)) for size in shape[-1:]):
            return
        problem = f"has {len(shape)} ax{'ies'[len(shape) != 1]}s"
    else:
        wrong = [at for at, word in enumerate(said) if word.isdecimal() and equal(shape[at], int(word)) is False]
        if not wrong or (said.may_be_items and len(shape) == 1):
            return
        problem = f"has {size_text(shape[wrong[0]])} on axis {wrong[0]}"
    message = f"the comment says ({', '.join(said)}), and {subject} {problem}: it is {shape_text(shape)}"
    current().emit(Diagnostic("note", "shape-comment", message, comments[0]))


def report_strays(source: Source) -> None:
    """A declaration on any other line would be passed over in silence."""
    if not DECLARING.search(source.text):
        return
    statements = (node for node in ast.walk(source.tree) if isinstance(node, Statement) and node.value)
    attached = {
        span.offsets for node in statements if node.end_lineno in source.commented for span in comments_of(source, node)
    }
    for span in comments_of(source, source.tree):
        if DECLARING.search(span.text) and span.offsets not in attached:
            message = "this comment declares nothing: it must end an assignment or a return"
            current().emit(Diagnostic("warning", "declaration", message, span))
