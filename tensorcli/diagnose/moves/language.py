"""Moves on the Python around a tensor: brackets, division, unpacking and spelling."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.scene import Candidate, Scene, neutral
from tensorcli.diagnose.weights import Cost
from tensorcli.source import Edit, Span

_ABOUT_TYPES = ("argument-type", "arguments", "index-type", "type", "attribute", "not-scalar", "dtype")
_TAKES_ONE_TUPLE = ("zeros", "ones", "empty", "concatenate", "stack", "vstack", "hstack", "cat", "column_stack")
MAX_DEPTH = 3


def _expressions(span: Span, depth: int = MAX_DEPTH) -> Iterator[Span]:
    """The parts of an expression, and of those that its variables were assigned."""
    for part in (span.of(node) for node in syntax.walk(span.node) if isinstance(node, ast.expr)):
        yield part
        if depth and isinstance(part.node, ast.Name) and (defined := syntax.definition_of(part)):
            yield from _expressions(defined, depth - 1)


@neutral
def add_brackets(scene: Scene) -> Iterator[Candidate]:
    node, place = scene.place.node, scene.place
    name = syntax.name_of(node)
    if scene.code in _ABOUT_TYPES and isinstance(node, ast.Call) and len(node.args) > 1 and name in _TAKES_ONE_TUPLE:
        start, end = place.of(node.args[0]).offsets[0], place.of(node.args[-1]).offsets[1]
        edits = [Edit(place.source, start, start, "("), Edit(place.source, end, end, ")")]
        yield Candidate(Cost.EVIDENT, "pass one tuple", edits, place, f"{name} takes one tuple, not several arguments")


def divide_whole(scene: Scene) -> Iterator[Candidate]:
    for span in _expressions(scene.place) if scene.code in _ABOUT_TYPES[:4] and scene.place.source.python else ():
        if isinstance(span.node, ast.BinOp) and isinstance(span.node.op, ast.Div):
            reason = "/ gives a float even where it divides evenly"
            yield Candidate(Cost.EVIDENT, "use //, not /", syntax.with_operator(span, "/", "//"), span, reason)


@neutral
def assign_anew(scene: Scene) -> Iterator[Candidate]:
    """An update in place keeps the dtype, and an assignment need not."""
    node, place = scene.place.node, scene.place
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name) and scene.code == "dtype":
        value = place.of(node.value)
        operator = place.text.removeprefix(node.target.id).partition("=")[0].strip()
        right = value.text if isinstance(node.value, (*syntax.ATOMS, ast.Constant)) else f"({value.text})"
        edit = Edit.replace(place, f"{node.target.id} = {node.target.id} {operator} {right}")
        yield Candidate(
            Cost.EVIDENT, "assign a new array", [edit], place, f"{operator}= keeps the dtype of {node.target.id}"
        )


def _meets_a_tuple(scene: Scene) -> bool:
    """A missing attribute names no operand unless its owner is a tensor."""
    return scene.was_given(tuple) or (scene.code in ("attribute", "type") and not scene.finding.operands)


def take_first_result(scene: Scene) -> Iterator[Candidate]:
    """A recurrent layer, attention, and `max` along an axis give a pair."""
    if scene.code not in _ABOUT_TYPES:
        return
    called = getattr(scene.place.node, "func", None)
    for span in _expressions(scene.place, 1):
        holder = next(syntax.around(span), None)
        name = holder.targets[0] if isinstance(holder, ast.Assign) else None
        if not isinstance(span.node, ast.Call) or not isinstance(name, ast.Name) or span == scene.place:
            continue
        if syntax.name_of(span.node) in ("max", "min", "topk", "sort") and "torch" in syntax.modules_in(span.source):
            reason = f"along an axis, {syntax.name_of(span.node)} gives a pair: the values, and their positions"
            form = "_, {}" if re.search("pred|ind|idx|label|class|action", name.id) else "{}, _"
            yield Candidate(Cost.EVIDENT, "unpack the pair", syntax.wrap(span.of(name), form), span, reason)
        elif _meets_a_tuple(scene) and getattr(called, "id", None) != name.id:
            reason = f"{syntax.brief(span, 'this call')} gives a pair, of which the output is the first"
            yield Candidate(Cost.EVIDENT, "unpack the pair", syntax.wrap(span.of(name), "{}, _"), span, reason)


def take_hidden_state(scene: Scene) -> Iterator[Candidate]:
    """The second result of an LSTM is itself a pair."""
    for span in _expressions(scene.place, 0) if scene.code in _ABOUT_TYPES and _meets_a_tuple(scene) else ():
        made = syntax.definition_of(span)
        names = getattr(next(syntax.around(made)), "targets", [made.node])[0] if made else None
        if made and isinstance(names, ast.Tuple) and made.of(names.elts[-1]).text == span.text:
            reason = f"{span.text} is a pair here: the hidden state, and the cell state"
            yield Candidate(
                Cost.EVIDENT, "unpack the state", syntax.wrap(made.of(names.elts[-1]), "({}, _)"), made, reason
            )


def unpack_fewer(scene: Scene) -> Iterator[Candidate]:
    """The height and width of an image that has channels too."""
    node = scene.place.node
    if scene.code != "unpack" or not isinstance(node, ast.Assign) or syntax.name_of(node.value) != "shape":
        return
    if len(getattr(node.targets[0], "elts", ())) == 2 and [len(shape) for shape in scene.finding.shapes] == [3]:
        channels_last = scene.finding.shapes[0][-1] in (1, 3, 4)
        edits = syntax.wrap(scene.place.of(node.value), "{}[:2]" if channels_last else "{}[-2:]")
        reason = "the shape has a third size, which has no name here"
        yield Candidate(
            Cost.POSSIBLE if channels_last else Cost.FAR_FETCHED, "take two of the sizes", edits, scene.place, reason
        )


@neutral
def start_with_no_rows(scene: Scene) -> Iterator[Candidate]:
    """Rows can only be added to an empty array that has their width."""
    rows = [shape for shape in scene.finding.shapes if shape and 0 not in shape]
    for span in _expressions(scene.place, 1) if scene.code == "join-shape" and rows else ():
        if isinstance(span.node, ast.Call) and span.text.endswith("array([])"):
            sizes = ", ".join(map(str, (0, *rows[0][len(rows[0]) > 1 :])))
            edit = Edit.replace(span, span.text.replace("array([])", f"empty(({sizes}))"))
            yield Candidate(
                Cost.OBVIOUS, "start with no rows", [edit], span, "this empty array is flat, so it has no width"
            )


def correct_spelling(scene: Scene) -> Iterator[Candidate]:
    node = scene.place.node
    node = node.func if isinstance(node, ast.Call) else node
    meant = (scene.suggested or "").rpartition(".")[2]
    if meant and scene.code in ("undefined-name", "attribute") and isinstance(node, ast.Name | ast.Attribute):
        span, old = scene.place.of(node), syntax.name_of(node)
        edit = Edit(span.source, span.offsets[1] - len(old), span.offsets[1], meant)
        yield Candidate(Cost.PLAUSIBLE, f"write {meant}, not {old}", [edit], span)


MOVES = (
    start_with_no_rows,
    correct_spelling,
    add_brackets,
    divide_whole,
    assign_anew,
    take_first_result,
    take_hidden_state,
    unpack_fewer,
)
