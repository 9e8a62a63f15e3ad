"""The hook for failed cells, `%tensor` and `%%shapes`."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator, Mapping
from itertools import islice
from types import TracebackType
from typing import Any

from tensorcli.diagnose.explain.messages import explain_message
from tensorcli.diagnostics import Diagnostic
from tensorcli.notebook.replay import Notebook, Run, cell, statements
from tensorcli.render.diagnostic import draw_diagnostic
from tensorcli.render.export import html_fragment
from tensorcli.render.hints import draw_annotated
from tensorcli.render.ink import Picture
from tensorcli.render.layout import stacked
from tensorcli.render.report import draw_result
from tensorcli.session.models.search import SIZE_CODES
from tensorcli.source import Source, Span

WIDTH = 96
_RAISED_FOR_SHAPES = {"ValueError", "RuntimeError", "IndexError", "TypeError", "InvalidArgumentError"}


def unload(shell: Any) -> None:
    for callback in list(shell.events.callbacks["post_run_cell"]):
        if isinstance(getattr(callback, "__self__", None), Extension):
            shell.events.unregister("post_run_cell", callback)


class Extension:
    """`shell` is IPython's, which is no dependency of ours."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.stopped: dict[int, int] = {}  # by the number of a cell that failed: the line

    def load(self) -> None:
        def tensor(line: str) -> None:
            """Draws an expression over the notebook's variables, without running it: %tensor a @ b.T"""
            self._show(_drawn(self._follow(Source(line))))

        def shapes(line: str, text: str) -> None:
            """Shows the shape after each assignment of this cell, without running it."""
            run = self._follow(cell(text, len(self._inputs) - 1))
            self._show(stacked(draw_annotated(run.report, run.source), _drawn(run)))

        for magic, kind in ((tensor, "line"), (shapes, "cell")):
            vars(magic)["_ipython_magic_no_var_expand"] = True  # or IPython would evaluate what is in braces
            self.shell.register_magic_function(magic, kind)
        self.shell.events.register("post_run_cell", self.after_cell)

    @property
    def _inputs(self) -> list[str]:
        return list(self.shell.history_manager.input_hist_parsed)

    def _variables(self) -> dict[str, object]:
        hidden = self.shell.user_ns_hidden
        return {name: value for name, value in self.shell.user_ns.items() if hidden.get(name, self) is not value}

    def _notebook(self) -> Notebook:
        cells = (cell(text, number) for number, text in enumerate(self._inputs))
        return Notebook([_parts(each, self.stopped.get(each.cell or 0))[0] for each in cells])

    def _follow(self, source: Source) -> Run:
        return self._notebook().follow(source, self._variables())

    def _show(self, picture: Picture) -> None:
        if picture:
            self.shell.display_pub.publish(
                {"text/plain": "\n".join(map(str, picture)), "text/html": html_fragment(picture)}
            )

    def after_cell(self, result: Any) -> None:
        error = result and result.error_in_exec
        frames = [] if error is None else list(self._frames(error.__traceback__))
        if not frames:
            return
        if frames[0][0].source.cell == result.execution_count:
            self.stopped[result.execution_count] = frames[0][0].line
        try:
            if _RAISED_FOR_SHAPES & {kind.__name__ for kind in type(error).__mro__}:
                found = self._reproduced(frames) or _from_message(error)
                self._show(draw_diagnostic(found, WIDTH) if found else [])
        except Exception:  # a fault of ours must not bury the user's traceback under another
            if os.environ.get("TENSORCLI_DEBUG"):
                raise

    def _frames(self, trace: TracebackType | None) -> Iterator[tuple[Span, Mapping[str, object]]]:
        """What each frame in a cell was evaluating, and its local variables. The outermost is first."""
        inputs = self._inputs
        while trace is not None:
            frame = trace.tb_frame
            _, name = self.shell.compile.format_code_name(frame.f_code.co_filename) or ("", "")
            line, end_line, column, end = next(islice(frame.f_code.co_positions(), trace.tb_lasti // 2, None))
            if name and (number := int(name.strip("In[]"))) < len(inputs) and column is not None:
                node = ast.Pass(lineno=line or 1, end_lineno=end_line, col_offset=column, end_col_offset=end)
                own = {} if frame.f_locals is frame.f_globals else dict(frame.f_locals)
                yield Span(cell(inputs[number], number), node), own
            trace = trace.tb_next

    def _reproduced(self, frames: list[tuple[Span, Mapping[str, object]]]) -> Diagnostic | None:
        """From the statement that failed; or else from an expression, for which more of the variables are live."""
        notebook, first, last = self._notebook(), frames[0][0], frames[-1][0]
        tries = [(_parts(first.source, first.line)[1], dict[str, object]())]
        for place, own in (frames[0], *frames[1:][-1:]):
            tries.append((cell("\n" * (place.line - 1) + place.text, place.source.cell), dict(own)))
        for position, (source, own) in enumerate(tries):
            run = notebook.follow(source, self._variables() | own)
            found = next((found for found in run.report.diagnostics if found.severity == "error"), None)
            if found and found.shapes and any(_covers(span, last) for span in (found.span, *found.stack) if span):
                run.explained()
                if position:  # what comes after the expression was not checked, nor what made a function's variables
                    fixes = (fix for fix in found.fixes if not own or all(e.source is source for e in fix.edits))
                    found.fixes = [fix._replace(safe=False) for fix in fixes]
                return found
        return None


def _covers(span: Span, failed: Span) -> bool:
    return span.source.cell == failed.source.cell and span.line <= failed.end.line and failed.line <= span.end.line


def _parts(source: Source, line: int | None) -> tuple[Source, Source]:
    """A cell before the statement that is on `line`, and from there on. Lines keep their numbers."""
    later = (Span(source, node).line for node in statements(source) if line and line <= (node.end_lineno or 0))
    start = next(later, len(source.lines) + 1) - 1
    head, tail = source.lines[:start], [""] * start + source.lines[start:]
    return cell("\n".join(head), source.cell), cell("\n".join(tail), source.cell)


def _from_message(error: BaseException) -> Diagnostic | None:
    found = explain_message(f"{type(error).__name__}: {error}")
    return found if found.severity == "error" and (found.shapes or found.code in SIZE_CODES) else None


def _drawn(run: Run) -> Picture:
    events = run.explained()
    own = (result for result in run.report.results if result.span.source is run.source)
    results = [draw_result(result, WIDTH) for result in own if result.value is not None]
    return stacked(*results, *(draw_diagnostic(event, WIDTH) for event in events if isinstance(event, Diagnostic)))
