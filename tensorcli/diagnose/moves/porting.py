"""Moves for a call that is written as another library, or an older release, would have it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.scene import Candidate, Scene, neutral
from tensorcli.diagnose.spelling import template
from tensorcli.diagnose.weights import Cost
from tensorcli.source import Edit

_ABOUT_CALLS = ("arguments", "argument-type", "type", "attribute")
# The parameters in the order of TensorFlow 0.x, by today's names.
_OLD_ORDERS = {
    "concat": ("axis", "values"),
    "split": ("axis", "num_or_size_splits", "value"),
    "sparse_split": ("axis", "num_split", "sp_input"),
}
_SYNONYMS = ({"axis", "dim"}, {"keepdim", "keepdims", "keep_dims"})
_OTHER_METHODS = {"transpose": "permute", "permute": "transpose", "view": "reshape"}


def _call(scene: Scene) -> ast.Call | None:
    """The failing call, or the one whose function was not found."""
    nodes = (scene.place.node, next(syntax.around(scene.place), None))
    call = next((node for node in nodes if isinstance(node, ast.Call)), None)
    return call if call and scene.code in _ABOUT_CALLS and scene.place.node in (call, call.func) else None


def rename_keyword(scene: Scene) -> Iterator[Candidate]:
    call, old, new = _call(scene), scene.finding.culprit, scene.suggested
    if call and old and new and (keyword := syntax.keyword_in(call, old)):
        span = scene.place.of(keyword)
        edit = Edit(span.source, span.offsets[0], span.offsets[0] + len(old), new)
        # Any other name is a guess from its spelling.
        repair = "keyword" if any({old, new} <= names for names in _SYNONYMS) else ""
        yield Candidate(Cost.EVIDENT, f"write {new}, not {old}", [edit], span, repair=repair)


@neutral
def reorder_arguments(scene: Scene) -> Iterator[Candidate]:
    call = _call(scene)
    names = _OLD_ORDERS.get(syntax.name_of(call), ()) if call else ()
    if call is None or len(call.args) != len(names) or not names or syntax.integer_in(call.args[0]) is None:
        return
    given = [scene.place.of(node) for node in call.args]
    texts = [
        f"{name}={span.text}" if "sparse" in syntax.name_of(call) else span.text for name, span in zip(names, given)
    ]
    edit = Edit(scene.place.source, given[0].offsets[0], given[-1].offsets[1], ", ".join(texts[::-1]))
    reason = "the axis came first only before TensorFlow 1.0"
    yield Candidate(Cost.EVIDENT, "give the tensor first and the axis last", [edit], scene.place, reason)


@neutral
def use_own_method(scene: Scene) -> Iterator[Candidate]:
    call = _call(scene)
    span = scene.place.of(call or scene.place.node)
    subject, name = syntax.subject_of(span), syntax.name_of(span.node)
    if call is None or subject is None or not syntax.is_method(span):
        return
    given = ", ".join(span.of(node).text for node in call.args)
    if name in _OTHER_METHODS:
        new = _OTHER_METHODS[name]
        yield Candidate(Cost.LIKELY, f"use {new}, not {name}", syntax.rename(span, new), span)
    elif name in ("size", "shape") and scene.code == "type":
        text = syntax.wrapped(subject, "{}.shape" + f"[{given}]" * bool(given))
        yield Candidate(Cost.EVIDENT, f"write {text}", [Edit.replace(span, text)], span)
    elif name == "unsqueeze" and (spelled := template("expand", scene.dialect, span, axis=given)):
        yield Candidate(
            Cost.EVIDENT, "use expand_dims", [Edit.replace(span, spelled.replace("{}", subject.text))], span
        )


MOVES = (rename_keyword, reorder_arguments, use_own_method)
