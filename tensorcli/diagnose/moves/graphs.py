"""Moves for graphs: a dynamic size for a static one, a reshape for set_shape, a missing feed or initializer."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import product

from tensorcli.diagnose import syntax
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.diagnose.spelling import size_from, template
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.source import Edit, Span
from tensorcli.values import Tensor

MAX_PLACES = 4

_DYNAMIC = "dynamic size"
_TOO_FEW = "this initializer covers only the variables that it names, or those that exist so far"
_INITIALIZES = re.compile(r"variables_initializer$|initialize_all_variables$")


def _nodes(scene: Scene) -> Iterator[Span]:
    """The expressions of the failing source, those just before the failure first."""
    place = scene.place
    nodes = [node for node in syntax.nodes_in(place.source) if isinstance(node, ast.expr)]
    return map(place.of, sorted(nodes, key=lambda node: (node.lineno > place.end.line, abs(place.line - node.lineno))))


def _static_query(span: Span) -> tuple[Span, Span] | None:
    """The tensor in `x.get_shape().as_list()[0].value` or a part of it, and the whole of that expression."""
    if syntax.name_of(span.node) not in ("shape", "get_shape", "int_shape"):
        return None
    holder = next(syntax.around(span))
    if (isinstance(holder, ast.Call) and holder.func is span.node) or (
        isinstance(span.node, ast.Call) and syntax.name_of(span.node) == "shape"
    ):
        return None
    subject, whole = syntax.subject_of(span), span.node
    for node in syntax.around(span):
        inner = getattr(node, "func", None) or getattr(node, "value", None)
        wrapped = isinstance(node, ast.Call) and syntax.name_of(node) == "int"
        if not wrapped and (
            inner is not whole or not (isinstance(node, ast.Subscript) or syntax.name_of(node) in ("as_list", "value"))
        ):
            break
        whole = node
    return (subject, span.of(whole)) if subject else None


def dynamic_size(scene: Scene) -> Iterator[Candidate]:
    if scene.code not in ("static-size", "none-value", "argument-type", "type"):
        return
    queries = [query for span in _nodes(scene) if (query := _static_query(span))]
    for position, (subject, whole) in enumerate(queries[:MAX_PLACES]):
        dialect = "tf" if whole.source.python or "tf" in syntax.index_of(whole.source).uses else "bare"
        text = (template("shape", dialect, whole) or "{}").replace("{}", subject.text)
        inside = syntax.walk(subject.node)
        indexes = [node for node in syntax.walk(whole.node) if isinstance(node, ast.Subscript) and node not in inside]
        text += "".join(f"[{whole.of(node.slice).text}]" for node in indexes[:1])
        reason = "this is the static shape, in which the open axis is None whatever is fed"
        title, edits = f"use the dynamic size, {text}", [Edit.replace(whole, text)]
        yield Candidate(Cost.EVIDENT + Extra.ORDER * position, title, edits, whole, reason, repair=_DYNAMIC)
    node = scene.place.node
    for size in map(scene.place.of, syntax.spread(node.args[1:]) if isinstance(node, ast.Call) else ()):
        if syntax.integer_in(size.node) is None and not isinstance(size.node, ast.BinOp):
            cost = Cost.OBVIOUS if size.text == "None" else Cost.DOUBTFUL
            if size.text == "None" and isinstance(node, ast.Call) and isinstance(node.args[0], ast.Name):
                text = size_from(node.args[0].id, size, "tf", 0)
                reason = "None is only for declaring a shape: a size that is not known yet must be a tensor"
                title, edits = f"use the dynamic size, {text}", [Edit.replace(size, text)]
                yield Candidate(Cost.EVIDENT, title, edits, size, reason, repair=_DYNAMIC)
            yield Candidate(cost, f"use -1 for {syntax.brief(size)}", [Edit.replace(size, "-1")], size, repair=_DYNAMIC)


def initialize(scene: Scene) -> Iterator[Candidate]:
    run, module = scene.finding.span, syntax.modules_in(scene.place.source).get("tensorflow")
    if scene.code != "uninitialized" or run is None or module is None:
        return
    calls = (span for span in _nodes(scene) if isinstance(span.node, ast.Call))
    earlier = [call for call in calls if _INITIALIZES.search(syntax.name_of(call.node))]
    module = next((call.text.rpartition("(")[0].rpartition(".")[0] for call in earlier), module)
    statements = [run.of(node) for node in (run.node, *syntax.around(run)) if isinstance(node, ast.stmt)]
    # Initializing inside a loop starts training afresh on each pass, so that comes second.
    outside = next((span for span in statements[::-1] if isinstance(span.node, ast.For | ast.While)), statements[0])
    session = syntax.subject_of(run) if syntax.name_of(run.node) == "run" else None
    for start, kind in product(dict.fromkeys((outside, statements[0])), ("global", "local")):
        initializer, inside = f"{module}.{kind}_variables_initializer()", start != outside
        added = syntax.line_before(start, f"{session.text}.run({initializer})" if session else f"{initializer}.run()")
        missing = kind == "local" or not earlier
        options = [(Cost.PLAUSIBLE, f"run the {kind} initializer first", added, start)] if missing else []
        for call in earlier[:2] if kind == "global" else ():
            whole = syntax.statement_of(call)
            removed = syntax.without_line(whole) * isinstance(whole.node, ast.Expr)
            options.append((Cost.CERTAIN, "initialize all the variables", [Edit.replace(call, initializer)], call))
            options.append((Cost.LIKELY, "initialize after every variable exists", [*removed, *added], call))
        for cost, title, edits, place in options:
            reason = "no initializer runs before this" if place is start else _TOO_FEW
            yield Candidate(cost + inside, title, edits, place, reason, repair="initialize once" * (not inside))


def _fed_elsewhere(run: Span) -> Iterator[tuple[str, str]]:
    for node in syntax.nodes_in(run.source):
        if isinstance(node, ast.Dict):
            yield from ((run.of(key).text, run.of(item).text) for key, item in zip(node.keys, node.values) if key)


def _placeholders(run: Span) -> list[str]:
    """The variables that are assigned a placeholder."""
    holders = (next(syntax.around(run.of(call))) for call in syntax.calls_named(run.source, "placeholder"))
    return [run.of(holder.targets[0]).text for holder in holders if isinstance(holder, ast.Assign)]


def feed(scene: Scene) -> Iterator[Candidate]:
    """A placeholder gets what it is fed elsewhere, or else an array of the program's that fits it."""
    run = scene.finding.span
    if scene.code != "feed-missing" or run is None or not isinstance(run.node, ast.Call):
        return
    declared = _placeholders(run)
    fed = {run.of(key).text for node in syntax.walk(run.node) for key in getattr(node, "keys", ()) if key}
    named = [key for key in declared if key.rpartition(".")[2] in re.findall(r"\w+", scene.finding.culprit)]
    mentioned = {syntax.name_of(node) for node in syntax.walk(run.node)}
    arrays = [name for name, held in scene.variables.items() if isinstance(held, Tensor) and held.node is None]
    entries = []
    for key in named or [key for key in declared if key not in fed]:
        # A run that forgets the share to keep is the one that does not train.
        entries += [(Cost.OBVIOUS, key, "1.0")] * ("keep" in key)
        entries += [(Cost.EVIDENT, key, text) for other, text in _fed_elsewhere(run) if other == key]
        likeness = {name: SequenceMatcher(None, name, f"{ast.unparse(run.node)} {key}").ratio() for name in arrays}
        entries += [(Cost.DOUBTFUL - likeness[name], key, name) for name in arrays if name not in mentioned]
    entries.sort()
    arguments = (*run.node.args[1:], *(keyword.value for keyword in run.node.keywords))
    given = next((node for node in arguments if isinstance(node, ast.Dict)), None)
    for cost, key, text in list(dict.fromkeys(entries))[: 2 * MAX_PLACES]:
        if given is not None and given.values:
            edits = syntax.wrap(run.of(given.values[-1]), f"{{}}, {key}: {text}")
        else:
            edits = syntax.with_argument(
                run, f"{'feed_dict=' * isinstance(run.node.func, ast.Attribute)}{{{key}: {text}}}"
            )
        yield Candidate(cost, f"feed {key}", edits, run, f"this run feeds nothing to {key}", kind="feed")


def keep_the_node(scene: Scene) -> Iterator[Candidate]:
    """`loss = sess.run(loss)` leaves a number where the next pass wants the tensor."""
    statement = syntax.statement_of(scene.place)
    node, block = statement.node, next(syntax.around(statement), None)
    if scene.code != "argument-type" or syntax.name_of(scene.place.node) != "run" or not isinstance(node, ast.Assign):
        return
    fetched = {part.id for part in syntax.walk(node.value) if isinstance(part, ast.Name)}
    lost = [name for name in syntax.spread(node.targets) if isinstance(name, ast.Name) and name.id in fetched]
    names = {name.id for name in lost}
    later = [
        use
        for use in syntax.walk(block or node)
        if isinstance(use, ast.Name) and use.id in names and use.lineno > statement.end.line
        if not any(syntax.name_of(outer) == "run" for outer in syntax.around(statement.of(use)))
    ]
    edits = [edit for name in (*lost, *later) for edit in syntax.wrap(statement.of(name), "{}_value")]
    reason = f"the first pass replaces the tensor {' and '.join(sorted(names))} with its value"
    yield Candidate(Cost.EVIDENT, "give the value a name of its own", edits, statement, reason, repair="rename")


MOVES = (initialize, keep_the_node, dynamic_size, feed)
