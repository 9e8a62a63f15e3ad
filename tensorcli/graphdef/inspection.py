"""The `graph` command from start to end: read, follow the shapes, judge, repair."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from tensorcli.diagnostics import Diagnostic
from tensorcli.graphdef import repair, runtime_report, shape_report
from tensorcli.graphdef.compatibility import Judge, Verdict
from tensorcli.graphdef.endpoints import endpoints, feeds
from tensorcli.graphdef.graph import Graph
from tensorcli.graphdef.inference import Inference
from tensorcli.graphdef.reading import Model, read_model
from tensorcli.graphdef.refusal import Refusal
from tensorcli.graphdef.registry import Exporter, releases, runtime_named
from tensorcli.session import Report


def inspect(path: str, inputs: Sequence[str], runtime: str | None, strip_defaults: bool, output: str | None) -> Report:
    if strip_defaults != (output is not None):
        message = (
            "--strip-defaults needs -o OUT" if strip_defaults else "-o writes a repair, and needs --strip-defaults"
        )
        raise Refusal("usage", message, "as in: --runtime 1.15 --strip-defaults -o repaired.pb")
    model = read_model(path)
    registry = None if runtime is None else runtime_named(runtime)
    if output is not None:
        repair.check_output(model, path, output, runtime)

    graph, exporter = Graph(model.graph), Exporter(model.meta, registry)
    ends = endpoints(graph, model.meta)
    shapes, sources = feeds(inputs, graph, ends), {source.node for source in ends.inputs.values()}
    inference = Inference(graph, exporter, shapes, sources | {*shapes})
    # A repair must hold for every input, not only for those of --input.
    unfed = cache(lambda: Inference(graph, exporter, {}, ()) if shapes else inference)
    judge = Judge(graph, exporter, lambda source: edge.shape if (edge := unfed().edge(source)) else None)
    verdicts = [judge.verdict(release) for release in releases()]
    as_it_is, repaired = runtime_report.oldest(verdicts)

    report = Report(path)
    report.figures.append(shape_report.overview(path, model, graph, ends, inference))
    report.events += shape_report.shape_findings(graph, inference)
    report.events += _other_graphs(model)
    report.extra = shape_report.shapes_json(model, graph, ends, inference) | {
        "releases": {verdict.runtime.name: runtime_report.verdict_json(verdict) for verdict in verdicts},
        "oldest_release": as_it_is and as_it_is.runtime.name,
        "oldest_release_after_repair": repaired and repaired.runtime.name,
    }
    if registry is None and output is None:
        report.figures.append(shape_report.node_table(inference))
        _report_releases(report, verdicts)
        return report
    verdict = repaired or verdicts[-1] if registry is None else judge.verdict(registry)
    report.extra["runtime"] = {"name": verdict.runtime.name, **runtime_report.verdict_json(verdict)}
    report.events += _unchecked_versions(graph, verdict)
    if output is None:
        _report_runtime(report, verdict, verdicts)
    else:
        _repair(report, model, graph, verdict, verdicts, output)
    return report


def _other_graphs(model: Model) -> list[Diagnostic]:
    total = len(model.whole.meta_graphs) if model.kind == "SavedModel" else 1
    if total == 1:
        return []
    tags = ", ".join(model.meta.meta_info_def.tags) or "nothing"
    return [Diagnostic("note", "assumption", f"of {total} MetaGraphs, only the one tagged {tags} is read")]


def _unchecked_versions(graph: Graph, verdict: Verdict) -> list[Diagnostic]:
    versions = graph.proto.versions
    if verdict.runtime.version is not None or not (versions.min_consumer or versions.bad_consumers):
        return []
    message = (
        f"assuming that the runtime meets the graph's min_consumer of {versions.min_consumer} and is no bad consumer"
    )
    hint = 'to check, start the registry with "# GraphDef version N", from its tensorflow/core/public/version.h'
    return [Diagnostic("note", "assumption", message, hints=[hint])]


def _report_releases(report: Report, verdicts: Sequence[Verdict]) -> None:
    """With no runtime to go by, only what no release accepts is an error."""
    if report.status != "error" and runtime_report.oldest(verdicts)[1] is not None:
        report.figures.append(runtime_report.release_table(verdicts))
    if verdicts[-1].loads or not any(verdict.loads for verdict in verdicts):
        report.events += runtime_report.obstacle_findings(verdicts[-1])


def _report_runtime(report: Report, verdict: Verdict, verdicts: Sequence[Verdict]) -> None:
    faulty, sound = report.status == "error", not any(found.severity != "note" for found in report.diagnostics)
    report.events += runtime_report.obstacle_findings(verdict)
    if faulty:
        return
    if not verdict.obstacles:
        report.figures.append(runtime_report.outcome(verdict))
    elif not verdict.loads:
        report.events.append(runtime_report.advice(report.file, verdict, verdicts, sound))


def _repair(
    report: Report, model: Model, graph: Graph, verdict: Verdict, verdicts: Sequence[Verdict], output: str
) -> None:
    if verdict.lasting or report.status == "error":
        report.events += runtime_report.obstacle_findings(verdict)
        reason = runtime_report.advice(report.file, verdict, verdicts, False)
        if verdict.lasting:
            message, hints = f"nothing was written: {reason.message}", reason.hints
        else:
            message, hints = "nothing was written: the graph has an error of its own, which no repair removes", []
        report.events.append(Diagnostic("error", "repair", message, hints=hints))
        report.extra |= {"written": None, "changes": []}
        return
    constants = repair.repair(graph, verdict)
    repair.write(model, report.file, output)
    report.figures += runtime_report.change_tables(verdict, constants, output)
    report.extra |= {"written": output, "changes": runtime_report.changes_json(verdict, constants)}
