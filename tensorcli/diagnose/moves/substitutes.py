"""Moves that put a function, a loss, a keyword or a mode in the place of one that it is easily taken for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.diagnose.spelling import table
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.source import Edit, Span


class Substitute(NamedTuple):
    words: dict[str, str]
    cost: str
    reason: str
    codes: str = ""
    anywhere: bool = False
    neutral: bool = False

    def for_word(self, word: str) -> str | None:
        return next((found.expand(new) for old, new in self.words.items() if (found := re.fullmatch(old, word))), None)


def _word_in(node: ast.AST) -> str:
    if isinstance(node, ast.Constant | ast.keyword):
        return str(getattr(node, "arg", None) or node.value)
    return syntax.name_of(node) if isinstance(node, ast.Name | ast.Attribute) else ""


def _renamed(span: Span, new: str) -> list[Edit]:
    old = _word_in(span.node)
    start = span.offsets[0] + (span.text.rfind(old) if isinstance(span.node, ast.Attribute) else span.text.find(old))
    return [*syntax.import_beside(span, new), Edit(span.source, start, start + len(old), new)]


def _is_odd_one_out(scene: Scene, old: str, new: str) -> bool:
    """The only 1d layer among 2d ones, say. Axes of size 1 in its input may rather lack a squeeze."""
    if not re.search(r"\d[dD]$", old):
        return False
    names = (_word_in(node) for node in syntax.nodes_in(scene.place.source) if not isinstance(node, ast.Constant))
    kinds = [name[-2:].lower() for name in names if re.search(r"\d[dD]$", name)]
    is_pooled = any(1 in shape[2:] for shape in scene.finding.shapes[:1])
    return kinds.count(old[-2:].lower()) == 1 and new[-2:].lower() in kinds and not is_pooled


def substitute(scene: Scene) -> Iterator[Candidate]:
    near: dict[Span, float] = {}
    for call, (_, distance) in [*scene.calls.items(), *((call, (None, 0)) for call in scene.finding.stack)]:
        if isinstance(call.node, ast.Call):
            given = [*call.node.args, *(keyword.value for keyword in call.node.keywords)]
            for node in (call.node.func, *call.node.keywords, *(n for n in given if isinstance(n, ast.Constant))):
                near.setdefault(call.of(node), Extra.DISTANCE * min(distance, 8))
    for row in (Substitute(**fields) for fields in table("moves/substitutes")["row"]):
        if scene.code not in row.codes.split() and (row.codes or scene.finding.severity != "error"):
            continue
        places = dict.fromkeys(map(scene.place.of, syntax.nodes_in(scene.place.source)), 0.0) if row.anywhere else near
        found = {span: new for span in places if (word := _word_in(span.node)) and (new := row.for_word(word))}
        for span, new in found.items():
            # A metric beside a loss takes the same targets.
            beside = [other for other in found if syntax.statement_of(other) == syntax.statement_of(span)]
            edits = [edit for other in (beside if row.anywhere else [span]) for edit in _renamed(other, found[other])]
            old, cost = _word_in(span.node), getattr(Cost, row.cost.upper()) + places[span]
            title, reason = f"use {new}, not {old}", row.reason.format(old=old, new=new)
            kind = row.reason if scene.code == "rank" else ""  # the layers after it are likely to have the same fault
            neutral = row.neutral and not (scene.code == "rank" and any(step.op == "squeeze" for step in scene.steps))
            made = Candidate(cost, title, edits, span, reason, kind=kind, repair=title * neutral)
            odd = _is_odd_one_out(scene, old, new)
            yield made._replace(cost=Cost.CERTAIN + places[span], repair=title, guessed=True) if odd else made


MOVES = (substitute,)
