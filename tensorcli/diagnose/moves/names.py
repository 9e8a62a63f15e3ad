"""Moves that put one of the program's own names in the place of another."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from tensorcli.diagnose import syntax
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.shapes import shape_text
from tensorcli.source import Edit, Span
from tensorcli.values import Tensor

MAX_STATEMENTS = 3

# How many results these give depends on a size, which is then the mistake.
_COUNTED_BY_SIZES = ("size", "shape", "split", "chunk", "unbind", "unstack")


def _near(scene: Scene) -> Iterator[tuple[Span, float]]:
    """The failing statement and the few that made its operands, each with the cost of its distance."""
    spans = [scene.place, *(step.span for lineage in scene.lineages for step in lineage[:3] if step.span)]
    statements = dict.fromkeys(map(syntax.statement_of, spans))
    return ((span, Extra.SECOND_CHOICE * position) for position, span in enumerate(islice(statements, MAX_STATEMENTS)))


def use_dropped_result(scene: Scene) -> Iterator[Candidate]:
    """`out = f(x)` and then `g(x)`, where nothing ever reads `out`."""
    for statement, cost in _near(scene) if scene.clash or scene.code == "rank" else ():
        block = getattr(next(syntax.around(statement), None), "body", [])
        above = next((first for first, second in pairwise(block) if second is statement.node), None)
        call = getattr(above, "value", None)
        if above is None or not isinstance(call, ast.Call):
            continue
        given = {node.id for node in syntax.walk(call) if isinstance(node, ast.Name)}
        reads = [node for node in syntax.reads_in(statement.node) if node.id in given]
        if isinstance(above, ast.Expr) and isinstance(call.func, ast.Attribute) and _is_pure(call, reads):
            name = statement.of(call.func.value).text
            reason = f"{call.func.attr} gives a new tensor, and leaves {name} as it is"
            edits = syntax.wrap(statement.of(call), f"{name} = {{}}")
            yield Candidate(
                Cost.OBVIOUS + cost, "keep the result", edits, statement.of(call), reason, repair="keep the result"
            )
        target = above.targets[0] if isinstance(above, ast.Assign) else None
        if isinstance(target, ast.Name) and _is_never_read(target.id, statement):
            for read in (
                read for read in reads if read.id not in ("self", *syntax.modules_in(statement.source).values())
            ):
                span, reason = statement.of(read), f"the line above computes {target.id}, and nothing reads it"
                yield Candidate(
                    Cost.LIKELY + cost, f"use {target.id}, not {read.id}", [Edit.replace(span, target.id)], span, reason
                )


def _is_pure(call: ast.Call, reads: list[ast.Name]) -> bool:
    pure = re.fullmatch(r"reshape|view|(un)?squeeze|flatten|permute|transpose|astype|float|long", syntax.name_of(call))
    return bool(pure and reads) and isinstance(getattr(call.func, "value", None), ast.Name)


def _is_never_read(name: str, statement: Span) -> bool:
    """Whether the value that `name` has before `statement` is overwritten or left unused."""
    scope = next(node for node in syntax.around(statement) if isinstance(node, ast.FunctionDef | ast.Module))
    later = [node for node in syntax.reads_in(scope) if node.id == name and node.lineno >= statement.line]
    stored = [getattr(target, "id", None) for target in getattr(statement.node, "targets", ())]
    return not later or (name in stored and all(node.lineno > statement.end.line for node in later))


def use_idle_twin(scene: Scene) -> Iterator[Candidate]:
    """A copied line still names `self.bn1` or `biases["hidden"]`, while `self.bn2` or `biases["out"]` is never read."""
    nodes = syntax.nodes_in(scene.place.source)
    parts = [node for node in nodes if isinstance(node, ast.Attribute | ast.Subscript | ast.Name)]
    reads = Counter(_key_of(node) for node in parts if isinstance(node.ctx, ast.Load))
    defined = [_key_of(node) for node in parts if isinstance(node.ctx, ast.Store)]
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Dict):
            keys = (key.value for key in node.value.keys if isinstance(key, ast.Constant))
            defined += [(f"{syntax.name_of(node.targets[0])}[", str(key)) for key in keys]
    idle = [key for key in dict.fromkeys(defined) if not reads[key]]
    for statement, cost in _near(scene) if idle and scene.clash else ():
        for node in syntax.walk(statement.node):
            if isinstance(getattr(node, "ctx", None), ast.Load) and reads[key := _key_of(node)] > 1:
                for _, name in (twin for twin in idle if _are_twins(key, twin)):
                    span = statement.of(node)
                    text = name.join(span.text.rsplit(key[1], 1))
                    reason = f"{span.text} is used twice, and {text} never"
                    yield Candidate(
                        Cost.EVIDENT + cost, f"use {text}, not {span.text}", [Edit.replace(span, text)], span, reason
                    )


def _key_of(node: ast.AST) -> tuple[str, str]:
    """What holds a variable, an attribute or an entry, and its own name."""
    if isinstance(node, ast.Subscript):
        return f"{syntax.name_of(node.value)}[", str(node.slice.value) if isinstance(node.slice, ast.Constant) else ""
    return syntax.name_of(node.value) if isinstance(node, ast.Attribute) else "", syntax.name_of(node)


def _are_twins(key: tuple[str, str], other: tuple[str, str]) -> bool:
    numbered = re.sub(r"\d+", "#", key[1]) == re.sub(r"\d+", "#", other[1])
    return bool(key[1]) and key[0] == other[0] and (numbered or key[0].endswith("["))


def swap_feeds(scene: Scene) -> Iterator[Candidate]:
    run = scene.finding.span
    tables = syntax.walk(run.node) if run is not None and scene.code in ("feed-shape", "feed-size") else ()
    for table in (node for node in tables if isinstance(node, ast.Dict) and len(node.values) > 1):
        left, right = map(scene.place.of, table.values[:2])
        title = f"swap {syntax.brief(left)} and {syntax.brief(right)}"
        yield Candidate(Cost.LIKELY, title, syntax.swap(left, right), left, "each is fed to the other's placeholder")


def swap_inputs(scene: Scene) -> Iterator[Candidate]:
    given = getattr(scene.place.node, "args", [])[:1] if scene.code == "input-shape" else []
    for left, right in pairwise(map(scene.place.of, syntax.spread(given))):
        title = f"swap {syntax.brief(left)} and {syntax.brief(right)}"
        yield Candidate(
            Cost.LIKELY, title, syntax.swap(left, right), left, "the model takes its inputs in the other order"
        )


def name_each_result(scene: Scene) -> Iterator[Candidate]:
    """A call gives more or fewer results than there are names."""
    node = scene.place.node
    if scene.code != "unpack" or scene.clash is None or scene.finding.operands or not isinstance(node, ast.Assign):
        return
    names = [scene.place.of(name) for name in getattr(node.targets[0], "elts", ())]
    counts = [size for size in scene.clash[:2] if isinstance(size, int) and size != len(names)]
    if not isinstance(node.value, ast.Call) or len(names) < 2 or syntax.name_of(node.value) in _COUNTED_BY_SIZES:
        return
    reason = f"{syntax.brief(scene.place.of(node.value), 'this call')} gives {counts[0]} results" if counts else ""
    if counts == [len(names) - 1] and len(names) > 2:
        edit = Edit(scene.place.source, names[-2].offsets[1], names[-1].offsets[1], "")
        yield Candidate(Cost.DOUBTFUL, f"leave out {names[-1].text}", [edit], scene.place, reason)
    elif counts == [len(names) + 1]:
        yield Candidate(
            Cost.FAR_FETCHED, "take the last result too", syntax.wrap(names[-1], "{}, _"), scene.place, reason
        )


def reorder_names(scene: Scene) -> Iterator[Candidate]:
    for span, _ in scene.definitions if scene.code == "sample-count" else ():
        holder = next(syntax.around(span))
        names = getattr(holder.targets[0], "elts", []) if isinstance(holder, ast.Assign) else []
        for left, right in pairwise(map(span.of, names)) if isinstance(span.node, ast.Call) else ():
            reason = f"{syntax.name_of(span.node)} gives its results in another order"
            yield Candidate(
                Cost.PLAUSIBLE, f"swap {left.text} and {right.text}", syntax.swap(left, right), span, reason
            )


def use_kindred_variable(scene: Scene) -> Iterator[Candidate]:
    """`y_test` for `y_train`: a variable that shares one word with the operand, and the other with its partner."""
    named = [operand for operand in scene.finding.operands if operand.span]
    if scene.code not in ("sample-count", "loss-shape", "broadcast") or len(named) != 2:
        return
    for position, (partner, own) in enumerate((named, named[::-1])):
        if own.span is None or partner.span is None or not isinstance(own.span.node, ast.Name):
            continue
        words = set(own.name.lower().split("_"))
        others = {word for read in syntax.reads_in(partner.span.node) for word in read.id.lower().split("_")}
        for name, held in scene.variables.items():
            parts = set(name.lower().split("_"))
            kindred = (
                len(parts) == len(words) > 1
                and parts <= words | others
                and parts & words
                and parts & others
                and not parts <= others
                and parts != words
            )
            if kindred and isinstance(held, Tensor) and held.shape[:1] == partner.shape[:1] != own.shape[:1]:
                reason = f"{partner.name} goes with {name}, which is {shape_text(held.shape)}"
                title = f"use {name}, not {own.name}"
                yield Candidate(
                    Cost.PLAUSIBLE + Extra.ORDER * position, title, [Edit.replace(own.span, name)], own.span, reason
                )


MOVES = (
    use_dropped_result,
    use_idle_twin,
    swap_feeds,
    swap_inputs,
    name_each_result,
    reorder_names,
    use_kindred_variable,
)
