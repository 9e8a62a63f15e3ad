"""Moves that need only the syntax: where the code fits a pattern in rewrites.toml, it is written the other way."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.merging import edit_within
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.diagnose.spelling import modules_for_fixes, table
from tensorcli.diagnose.weights import Cost
from tensorcli.source import Span

Holes = dict[str, list[ast.AST]]

_HOLE = re.compile(r"\b([A-Z]|REST|KEY)\b(\.?)")


class Rewrite(NamedTuple):
    codes: str
    forms: list[list[str]]
    cost: str
    title: str
    reason: str = ""
    near: bool = False
    dialect: str = ""
    neutral: bool = False
    repeats: bool = False
    one_shape: bool = False  # it holds only if the failing operation got tensors of one shape


@cache
def _pattern(text: str) -> ast.AST:
    statement = ast.parse(text).body[0]
    return statement.value if isinstance(statement, ast.Expr) else statement


def _fits(pattern: object, node: object, holes: Holes) -> bool:
    if isinstance(pattern, ast.Name) and _HOLE.fullmatch(pattern.id):
        is_allowed = pattern.id == "KEY" or not isinstance(node, ast.Slice)
        holes[pattern.id] = [node] if isinstance(node, ast.expr) and is_allowed else []
        return bool(holes[pattern.id])
    if isinstance(pattern, ast.Attribute) and isinstance(node, ast.Name) and syntax.name_of(pattern.value) == "M":
        return pattern.attr == node.id
    if isinstance(pattern, ast.Call) and isinstance(node, ast.Call) and "REST" in map(syntax.name_of, pattern.args):
        return _fits([pattern.func, *pattern.args], [node.func, *node.args, *node.keywords], holes)
    if isinstance(pattern, list) and isinstance(node, list) and pattern and syntax.name_of(pattern[-1]) == "REST":
        holes["REST"] = node[len(pattern) - 1 :]
        return _fits(pattern[:-1], node[: len(pattern) - 1], holes)
    if isinstance(pattern, list) and isinstance(node, list):
        return len(pattern) == len(node) and all(_fits(*pair, holes) for pair in zip(pattern, node))
    if isinstance(pattern, ast.AST) and isinstance(node, type(pattern)):
        return all(_fits(part, getattr(node, name), holes) for name, part in ast.iter_fields(pattern) if name != "ctx")
    return pattern == node


def _filled(template: str, holes: Holes, place: Span) -> str:
    def text(hole: re.Match[str]) -> str:
        spans = [place.of(node) for node in holes.get(hole[1], ())]
        if not spans:
            return ""
        written = place.source.text[spans[0].offsets[0] : spans[-1].offsets[1]]
        beside = template[: hole.start()].rstrip()[-1:] + template[hole.end(1) :].lstrip()[:1]
        bare = hole[1] == "REST" or isinstance(spans[0].node, (*syntax.ATOMS, ast.Constant, ast.UnaryOp))
        return (written if bare or not re.search(r"[.*/@&|]", beside) else f"({written})") + hole[2]

    return _HOLE.sub(text, template if holes.get("REST") else re.sub(", REST|REST, ", "", template))


def _is_lost(statement: Span, text: str) -> bool:
    """Whether a write in place becomes an assignment that the owner of the array, such as a caller, would not see."""
    node = statement.node
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    name = syntax.name_of(getattr(target, "value", target) or node)
    if not isinstance(node, ast.Assign | ast.AugAssign) or target is None or statement.text.startswith(f"{name} = "):
        return False
    made = syntax.definition_of(statement.of(target))
    is_borrowed = made is None or isinstance(made.node, ast.Name | ast.Attribute | ast.Subscript)
    function = next((each for each in syntax.around(statement) if isinstance(each, ast.FunctionDef)), node)
    returned = (
        read.id for each in syntax.walk(function) if isinstance(each, ast.Return) for read in syntax.reads_in(each)
    )
    return statement.source.python and text.startswith(f"{name} = ") and is_borrowed and name not in returned


def rewrite(scene: Scene) -> Iterator[Candidate]:
    # A function that was not found fails before its call.
    calls = (node for node in syntax.around(scene.place) if getattr(node, "func", None) is scene.place.node)
    here = {scene.place.of(node): 0.0 for node in (scene.place.node, *calls)}
    near = dict(scene.parts)
    width = next((shape[-1] for shape in scene.finding.shapes if shape and 0 not in shape), 0)
    for row in (Rewrite(**fields) for fields in table("moves/rewrites")["rewrite"]):
        if scene.code not in row.codes.split() or row.dialect not in ("", scene.dialect):
            continue
        if row.one_shape and len({step.shape for step in scene.finding.steps if step.shape}) > 1:
            continue
        for span, distance in (near if row.near else here).items():
            for old, new in row.forms:
                holes: Holes = {}
                words = modules_for_fixes(span.source) | {"width": width}
                if _fits(_pattern(old), span.node, holes) and words.keys() >= set(re.findall(r"{(\w+)}", new)):
                    text = _filled(new.format_map(words), holes, span)
                    if _is_lost(span, text):
                        continue
                    edits = [edit_within(span.source, span.offsets[0], span.text, text)]
                    cost, repair = getattr(Cost, row.cost.upper()) + distance, row.title * row.neutral
                    yield Candidate(
                        cost, row.title, edits, span, row.reason, kind=row.title * row.repeats, repair=repair
                    )


MOVES = (rewrite,)
