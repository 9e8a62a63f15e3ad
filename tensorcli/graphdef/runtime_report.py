"""What the report says about runtimes: which load the graph, why one does not, and what a repair changes."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from tensorcli.diagnostics import Diagnostic
from tensorcli.diagnostics.figures import Table
from tensorcli.graphdef.compatibility import Obstacle, Verdict
from tensorcli.graphdef.graph import Node
from tensorcli.graphdef.registry import newest_facts, releases
from tensorcli.graphdef.wording import count, short, some
from tensorcli.values.calls import nearest

MAX_ROWS = 40

# For one node, and for a summary of all: what the runtime has against them.
_COMPLAINTS = {
    "unknown-op": ("does not have the op {op}", "it lacks {ops}"),
    "removed-op": ("no longer has the op {op}", "it no longer has {ops}"),
    "unknown-attr": ("does not know the attr {attr} of {op}", "it lacks {attrs}"),
    "missing-attr": ("needs the attr {attr} of {op}", "it needs {attrs}"),
    "attr-value": ("does not allow {attr} = {value} in {op}", "it does not allow the value of {attrs}"),
}


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _where(nodes: Sequence[Node]) -> str:
    return short(nodes[0].name, 18) if len(nodes) == 1 else count(len(nodes), "node")


def _listing(nodes: Sequence[Node]) -> str:
    names = ", ".join(node.name for node in nodes[:12])
    return names if len(names) <= 32 and len(nodes) <= 12 else _where(nodes)


def _subject(obstacle: Obstacle) -> str:
    return f"{obstacle.attr} = {obstacle.value}" if obstacle.value else obstacle.attr


def _outlook(obstacle: Obstacle) -> str:
    if obstacle.remedy is None:
        return f"✗ {obstacle.detail}"
    return f"✓ {obstacle.remedy.older.op} is the same" if obstacle.remedy.older else "✓ a default: can go"


def _table(obstacles: dict[Obstacle, list[Node]]) -> Table:
    with_attrs = any(obstacle.attr for obstacle in obstacles)
    ranked = sorted(obstacles.items(), key=lambda item: item[0].remedy is not None)
    rows = [
        [each.op, *[_subject(each)] * with_attrs, _where(nodes), _outlook(each)] for each, nodes in ranked[:MAX_ROWS]
    ]
    if len(ranked) > MAX_ROWS:
        rows.append([f"{len(ranked) - MAX_ROWS:,} more", *[""] * (2 + with_attrs)])
    return Table(["op", *["attr"] * with_attrs, "in", "repair"], rows)


def _hints(code: str, obstacles: Sequence[Obstacle], verdict: Verdict) -> Iterator[str]:
    first, runtime = obstacles[0], verdict.runtime
    if code == "unknown-attr":
        if not verdict.is_fatal(first):
            yield "from 2.5 on, TensorFlow only logs such an attr, and computes as if it were not there"
            return
        yield f"its own message is \"NodeDef mentions attr '{first.attr}' not in Op<name={first.op}; …>\""
        if any(obstacle.remedy is None for obstacle in obstacles):
            yield "an attr that does not hold its default is never removed: the graph could load and be silently wrong"
    elif code == "unknown-op":
        yield f"its own message is \"Op type not registered '{first.op}'\""
        foreign = [obstacle.op for obstacle in obstacles if newest_facts(obstacle.op) is None]
        if foreign:
            yield f"neither TensorFlow nor the graph's library has {some(foreign)}: a custom op must be linked in"
            yield from nearest(foreign[0], releases()[-1].ops)
        if runtime.lists_python_ops_only:
            yield "this registry of 0.12 lists only the ops that Python sees, so the runtime itself may have more"


def _entry(obstacle: Obstacle, node: Node, verdict: Verdict) -> dict[str, object]:
    complaint = _COMPLAINTS[obstacle.code][0].format(**obstacle._asdict())
    entry: dict[str, object] = {
        "message": f"{node.title}: {verdict.runtime.title} {complaint}",
        "node": node.title,
        "op": obstacle.op,
    }
    if obstacle.attr:
        entry |= {"attr": obstacle.attr, "value": obstacle.value}
    if obstacle.code == "unknown-attr":
        entry["strippable"] = obstacle.remedy is not None
    elif not obstacle.attr:
        entry["replacement"] = obstacle.remedy.older.op if obstacle.remedy and obstacle.remedy.older else None
    return entry


def _named(noun: str, names: Sequence[str]) -> str:
    return f"the {noun}{'s' * (len(set(names)) > 1)} {some(names)}"


def obstacle_findings(verdict: Verdict) -> Iterator[Diagnostic]:
    """One for each kind of obstacle. In JSON it becomes one for each node."""
    title = verdict.runtime.title
    for obstacle in verdict.obstacles:
        if obstacle.code == "graph-version":
            yield Diagnostic("error", obstacle.code, f"{title} refuses this graph: {obstacle.detail}")
    for code, (_, summary) in _COMPLAINTS.items():
        found = {obstacle: nodes for obstacle, nodes in verdict.obstacles.items() if obstacle.code == code}
        if found:
            fatal = verdict.is_fatal(next(iter(found)))
            ops, attrs = _named("op", [each.op for each in found]), _named("attr", [each.attr for each in found])
            message = f"{title} {'refuses this graph:' if fatal else 'loads this graph, but'} "
            diagnostic = Diagnostic(
                "error" if fatal else "warning",
                code,
                message + summary.format(ops=ops, attrs=attrs),
                figure=_table(found),
                hints=list(_hints(code, list(found), verdict)),
            )
            diagnostic.extra["each"] = [_entry(each, node, verdict) for each, nodes in found.items() for node in nodes]
            yield diagnostic


def _culprits(obstacles: Sequence[Obstacle]) -> str:
    ranked = sorted(obstacles, key=lambda obstacle: bool(obstacle.attr))
    names = list(dict.fromkeys(_culprit(obstacle) for obstacle in ranked))
    shown = 2 if len(", ".join(names[:2])) <= 22 else 1
    return ", ".join(names[:shown]) + (f" (+{len(names) - shown})" if len(names) > shown else "")


def _culprit(obstacle: Obstacle) -> str:
    return f"{obstacle.op} with {obstacle.value}" if obstacle.code == "attr-value" else obstacle.attr or obstacle.op


def oldest(verdicts: Sequence[Verdict]) -> tuple[Verdict | None, Verdict | None]:
    """The first that loads the graph as it is, and the first that does after repair."""
    as_it_is = next((verdict for verdict in verdicts if verdict.loads), None)
    return as_it_is, next((verdict for verdict in verdicts if verdict.loads or not verdict.lasting), None)


def release_table(verdicts: Sequence[Verdict]) -> Table:
    """Each release, with what it lacks."""
    as_it_is, repaired = oldest(verdicts)
    title = "No release loads it as it is"
    if as_it_is is not None:
        title = f"The oldest release that loads it is {as_it_is.runtime.name}"
    if repaired is not None and repaired is not as_it_is:
        title += f"; after repair, {repaired.runtime.name}"
    rows = [
        [
            verdict.runtime.name,
            "✓ loads" if verdict.loads else f"✗ {_culprits(list(verdict.obstacles))}",
            "" if verdict.loads else f"✗ {_culprits(verdict.lasting)}" if verdict.lasting else "✓ loads",
        ]
        for verdict in verdicts
    ]
    return Table(("TensorFlow", "as it is", "after repair"), rows, title)


def verdict_json(verdict: Verdict) -> dict[str, object]:
    return {"loads": verdict.loads, "loads_after_repair": verdict.loads or not verdict.lasting}


def outcome(verdict: Verdict) -> Table:
    return Table(("",), [[f"✓ {_capital(verdict.runtime.title)} loads this graph as it is"]])


def _repair_flags(path: str, verdict: Verdict) -> str:
    source, name = Path(path), verdict.runtime.name
    label = name if verdict.runtime in releases() else "repaired"
    output = f"{source.resolve().name}-{label}" if source.is_dir() else f"{source.stem}-{label}{source.suffix}"
    return shlex.join(["--strip-defaults", "-o", output])


def advice(path: str, verdict: Verdict, verdicts: Sequence[Verdict], sound: bool) -> Diagnostic:
    """What to do about a runtime that refuses the graph. `sound` says that the graph has no fault of its own."""
    if not verdict.lasting:
        message = "the model is fine; the runtime is just older than its exporter" if sound else "this can be repaired"
        return Diagnostic("note", "repair", message, hints=[f"to repair it, add {_repair_flags(path, verdict)}"])
    as_it_is, repaired = oldest(verdicts)
    hints = []
    if repaired is not None and repaired is not as_it_is:
        hints.append(f"{repaired.runtime.title} loads it after repair")
    if as_it_is is not None:
        hints.append(f"{as_it_is.runtime.title} loads it as it is")
    if any(newest_facts(each.op) for each in verdict.lasting):
        hints.append("to keep this runtime, export the model without what is marked ✗")
    return Diagnostic(
        "note",
        "repair",
        f"{some(map(_culprit, verdict.lasting), 2)} cannot be repaired for {verdict.runtime.title}",
        hints=hints,
    )


def changes_json(verdict: Verdict, constants: Sequence[Node]) -> list[dict[str, object]]:
    changes: list[dict[str, object]] = [
        {
            "node": node.title,
            "op": obstacle.op,
            "removed": list(obstacle.remedy.removed),
            "new_op": obstacle.remedy.older.op if obstacle.remedy.older else None,
        }
        for obstacle, nodes in verdict.obstacles.items()
        if obstacle.remedy is not None
        for node in nodes
    ]
    return changes + [{"node": node.title, "op": node.op, "removed": [], "new_op": None} for node in constants]


def change_tables(verdict: Verdict, constants: Sequence[Node], output: str) -> list[Table]:
    rows = []
    for obstacle, nodes in verdict.obstacles.items():
        change = f"removed {_subject(obstacle)}"
        if obstacle.remedy and obstacle.remedy.older:
            change = f"now {obstacle.remedy.older.op}"
            change += f", without {some(obstacle.remedy.removed)}" if obstacle.remedy.removed else ""
        rows.append([obstacle.op, change, _listing(nodes)])
    if constants:
        rows.append(["Const", "wrote out implied values", _listing(constants)])
    changed = len({node for nodes in (*verdict.obstacles.values(), constants) for node in nodes})
    ending = f"✓ Wrote {output}, which {verdict.runtime.title} loads" + ("" if rows else "; nothing had to change")
    title = f"Changed {count(changed, 'node')}; the model computes the same"
    return [*[Table(("op", "change", "in"), rows, title)] * bool(rows), Table(("",), [[ending]])]
