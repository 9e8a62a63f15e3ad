"""Moves for graphs: a dynamic size for a static one, a reshape for set_shape, a missing feed or initializer."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from tensorcli.diagnose import syntax
from tensorcli.diagnose.scene import Candidate, Scene, neutral
from tensorcli.diagnose.spelling import size_from, template
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.source import Edit, Span
from tensorcli.values import Tensor
from tensorcli.values.unknown import Unranked

MAX_PLACES = 4

_DYNAMIC, _INITIALIZED = "dynamic size", "initialize once"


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
        dialect = "tf" if whole.source.python or any(word == "tf" for _, word in syntax.words_in(whole)) else "bare"
        text = (template("shape", dialect, whole) or "{}").replace("{}", subject.text)
        indexes = [
            node
            for node in syntax.walk(whole.node)
            if isinstance(node, ast.Subscript) and node not in syntax.walk(subject.node)
        ]
        text += "".join(f"[{whole.of(node.slice).text}]" for node in indexes[:1])
        reason = "this is the static shape, in which the open axis is None whatever is fed"
        yield Candidate(
            Cost.EVIDENT + Extra.ORDER * position,
            f"use the dynamic size, {text}",
            [Edit.replace(whole, text)],
            whole,
            reason,
            repair=_DYNAMIC,
        )
    node = scene.place.node
    for size in map(scene.place.of, syntax.spread(node.args[1:]) if isinstance(node, ast.Call) else ()):
        if syntax.integer_in(size.node) is None and not isinstance(size.node, ast.BinOp):
            cost = Cost.OBVIOUS if size.text == "None" else Cost.DOUBTFUL
            if size.text == "None" and isinstance(node, ast.Call) and isinstance(node.args[0], ast.Name):
                text = size_from(node.args[0].id, size, "tf", 0)
                reason = "None is only for declaring a shape: a size that is not known yet must be a tensor"
                yield Candidate(
                    Cost.EVIDENT,
                    f"use the dynamic size, {text}",
                    [Edit.replace(size, text)],
                    size,
                    reason,
                    repair=_DYNAMIC,
                )
            yield Candidate(cost, f"use -1 for {syntax.brief(size)}", [Edit.replace(size, "-1")], size, repair=_DYNAMIC)


@neutral
def measure_in_the_graph(scene: Scene) -> Iterator[Candidate]:
    node = scene.place.node
    if scene.code == "graph-value" and isinstance(node, ast.Call) and syntax.name_of(node) == "len":
        text = size_from(scene.place.of(node.args[0]).text, scene.place, "tf", 0)
        yield Candidate(Cost.EVIDENT, f"use the dynamic size, {text}", [Edit.replace(scene.place, text)], scene.place)


@neutral
def keep_the_width(scene: Scene) -> Iterator[Candidate]:
    """With the batch as a tensor, the graph cannot work out what -1 comes to."""
    for span in _nodes(scene) if scene.code in ("static-size", "none-value") else ():
        subject = syntax.subject_of(span) if syntax.name_of(span.node) == "reshape" else None
        sizes = syntax.spread(getattr(span.node, "args", [])[1:])
        if subject and [syntax.integer_in(size) for size in sizes] == [None, -1]:
            texts = "-1", syntax.wrapped(subject, "{}.shape[1:].num_elements()")
            edits = [Edit.replace(span.of(size), text) for size, text in zip(sizes, texts)]
            reason = "beside a size that is known only in a run, -1 stays None in the static shape"
            yield Candidate(Cost.LIKELY, "give the width, and leave the batch to -1", edits, span, reason)


def keep_the_rank(scene: Scene) -> Iterator[Candidate]:
    """An open size may be 1, so a squeeze without an axis leaves even the rank open."""
    unranked = scene.was_given(Unranked) or any(isinstance(held, Unranked) for held in scene.variables.values())
    for span in _nodes(scene) if scene.code in ("static-size", "none-value") else ():
        node = span.node
        if (
            not isinstance(node, ast.Call)
            or syntax.name_of(node) != "squeeze"
            or len(node.args) + len(node.keywords) != 1
        ):
            continue
        reason = "squeeze is given no axis, and an open size may be 1, so the rank of its result is open"
        for position, axis in enumerate((-1, 1, 2, [1, 2])):
            edits = syntax.with_argument(span, f"axis={axis}")
            yield Candidate(
                Cost.LIKELY - Extra.TELLING * unranked + Extra.ORDER * position,
                "give squeeze its axis",
                edits,
                span,
                reason,
            )
        yield Candidate(
            Cost.POSSIBLE,
            "leave out squeeze",
            syntax.keep_only(span, span.of(node.args[0])) if node.args else [],
            span,
            reason,
        )


@neutral
def reshape_for_set_shape(scene: Scene) -> Iterator[Candidate]:
    node, subject = scene.place.node, syntax.subject_of(scene.place)
    module = syntax.modules_in(scene.place.source).get("tensorflow")
    if isinstance(node, ast.Call) and syntax.name_of(node) == "set_shape" and subject and node.args and module:
        shape = scene.place.of(node.args[0]).text.replace("None", "-1")
        edit = Edit.replace(scene.place, f"{subject.text} = {module}.reshape({subject.text}, {shape})")
        yield Candidate(Cost.OBVIOUS, "reshape, since set_shape only declares a shape", [edit], scene.place)


def initialize(scene: Scene) -> Iterator[Candidate]:
    run, module = scene.finding.span, syntax.modules_in(scene.place.source).get("tensorflow")
    if scene.code != "uninitialized" or run is None or module is None:
        return
    calls = [span for span in _nodes(scene) if isinstance(span.node, ast.Call)]
    earlier = [
        call
        for call in calls
        if syntax.name_of(call.node).endswith(("variables_initializer", "initialize_all_variables"))
    ]
    module = next((call.text.rpartition("(")[0].rpartition(".")[0] for call in earlier), module)
    statements = [run.of(node) for node in (run.node, *syntax.around(run)) if isinstance(node, ast.stmt)]
    # Initializing inside a loop starts training afresh on each pass, so that comes second.
    outside = next((span for span in reversed(statements) if isinstance(span.node, ast.For | ast.While)), statements[0])
    subject = syntax.subject_of(run)
    for extra, start in enumerate(dict.fromkeys((outside, statements[0]))):
        for kind in ("global", "local"):
            initializer = f"{module}.{kind}_variables_initializer()"
            by_session = subject is not None and syntax.name_of(run.node) == "run"
            added = syntax.line_before(
                start, f"{subject.text}.run({initializer})" if subject and by_session else f"{initializer}.run()"
            )
            if kind == "local" or not earlier:
                yield Candidate(
                    Cost.PLAUSIBLE + extra,
                    f"run the {kind} initializer first",
                    added,
                    start,
                    "no initializer runs before this",
                    repair=_INITIALIZED * (not extra),
                )
            for call in earlier[:2] if kind == "global" else ():
                yield from _initialize_later(call, initializer, added, extra)


def _initialize_later(call: Span, initializer: str, added: list[Edit], extra: float) -> Iterator[Candidate]:
    reason = "this initializer covers only the variables that it names, or those that exist so far"
    if call.text != initializer:
        yield Candidate(
            Cost.OBVIOUS,
            "initialize all the variables",
            [Edit.replace(call, initializer)],
            call,
            reason,
            repair=_INITIALIZED,
        )
    whole = syntax.statement_of(call)
    if isinstance(whole.node, ast.Expr) and whole.line > 1:
        added = [Edit(whole.source, whole.offsets[0] - whole.start.column, whole.offsets[1], ""), *added]
    yield Candidate(
        Cost.EVIDENT + extra,
        "initialize after every variable exists",
        added,
        call,
        reason,
        repair=_INITIALIZED * (not extra),
    )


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
    given = next(
        (node for node in (*run.node.args[1:], *(k.value for k in run.node.keywords)) if isinstance(node, ast.Dict)),
        None,
    )
    for cost, key, text in list(dict.fromkeys(entries))[: 2 * MAX_PLACES]:
        if given is not None and given.values:
            edits = syntax.wrap(run.of(given.values[-1]), f"{{}}, {key}: {text}")
        else:
            edits = syntax.with_argument(
                run, f"{'feed_dict=' * isinstance(run.node.func, ast.Attribute)}{{{key}: {text}}}"
            )
        yield Candidate(cost, f"feed {key}", edits, run, f"this run feeds nothing to {key}", kind="feed")


@neutral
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
    yield Candidate(Cost.EVIDENT, "give the value a name of its own", edits, statement, reason)


def reuse_variables(scene: Scene) -> Iterator[Candidate]:
    if scene.code not in ("variable-exists", "variable-missing"):
        return
    blocks = [node for span in (scene.place, *scene.finding.stack[::-1]) for node in syntax.around(span)]
    for item in (item for block in blocks if isinstance(block, ast.With) for item in block.items):
        scope = scene.place.of(item.context_expr)
        if syntax.name_of(scope.node) == "variable_scope":
            edits = syntax.with_argument(scope, f"reuse={scope.text.partition('variable_scope')[0]}AUTO_REUSE")
            reason = "this scope either makes its variables or reuses them, and AUTO_REUSE does whichever is needed"
            yield Candidate(Cost.EVIDENT, "share the variables of the scope", edits, scope, reason)


MOVES = (
    keep_the_node,
    reuse_variables,
    dynamic_size,
    measure_in_the_graph,
    keep_the_width,
    keep_the_rank,
    reshape_for_set_shape,
    initialize,
    feed,
)
