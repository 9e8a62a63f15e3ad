"""A report on the screen: each event in its turn, then what concerns the whole."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.diagnostics import Diagnostic, Figure
from tensorcli.diagnostics.figures import Reduction, SparseSplit
from tensorcli.render.figures import draw_figure
from tensorcli.render.ink import BLANK, Picture, dim, ink, wrap
from tensorcli.render.layout import indent
from tensorcli.render.outline import outline, shows_data
from tensorcli.render.screen import Screen
from tensorcli.render.values import draw_value, holds_tensors
from tensorcli.render.words import code
from tensorcli.session import Printed, Report, Result
from tensorcli.session.report import Event
from tensorcli.shapes import equal
from tensorcli.values import SparseTensor, Tensor, Unknown

SHORT = 3  # lines


def explains(result: Result) -> bool:
    """A figure that ends in another shape is of some step inside the op."""
    value, shape = result.value, getattr(result.figure, "result", None)
    if isinstance(value, tuple) and value and isinstance(result.figure, Reduction):
        value = value[0]  # values and indices
    if shape is None or isinstance(value, Unknown):
        return True
    return (
        isinstance(value, Tensor | SparseTensor)
        and len(shape) == value.rank
        and False not in map(equal, shape, value.shape)
    )


def draw_result(result: Result, width: int) -> Picture:
    if isinstance(result.figure, SparseSplit):
        return draw_figure(result.figure, width)  # it shows every piece
    value = draw_value(result.value, width)
    figure = indent(draw_figure(result.figure, width - 4), 4) if result.figure and explains(result) else []
    return [*value, BLANK, *figure] if figure else value


def draw_input(text: str, width: int) -> Picture:
    """A statement as if it had been typed at the prompt."""
    rows = text.expandtabs(4).splitlines()
    leads = [ink("› ", "note"), *[dim("· ")] * len(rows)]
    return [part for lead, row in zip(leads, rows) for part in wrap(lead + code(row), width, "      ")]


class Presenter:
    """Shows a run's events as they happen. Errors and warnings wait for `finish`, by when they have their causes.

    `quiet` leaves out what a Python program prints and evaluates, as `check` does. Without `data`, a tensor is shown as
    its dtype and shape.
    """

    def __init__(self, out: Screen, err: Screen, quiet: bool = False, data: bool = True) -> None:
        self.out = out
        self.err = err
        self.quiet = quiet
        self.data = data
        self._seen: set[int] = set()
        self._waiting: list[Callable[[], None] | Diagnostic] = []
        self._after_error = False  # whatever follows an error waits with it, to stay in order
        self._heights: dict[object, int] = {}  # of the last picture in each place that a reader sees

    def start_afresh(self) -> None:
        """Nothing stands above the next picture, and nothing waits."""
        self._seen, self._waiting, self._after_error, self._heights = set(), [], False, {}

    def _show(self, screen: Screen, picture: Picture, apart: bool = False) -> None:
        """Tall pictures stand apart from their neighbours."""
        if not picture:
            return
        place = screen.destination
        if screen is not self.out and place == self.out.destination and self.out.mid_line:
            self.out.write("\n")
        above = self._heights.get(place, 0)
        screen.show([BLANK, *picture] if above and (apart or max(above, len(picture)) > SHORT) else picture)
        self._heights[place] = 0 if apart else len(picture)

    def _in_turn(self, action: Callable[[], None]) -> None:
        if self._after_error:
            self._waiting.append(action)
        else:
            action()

    def _diagnostic(self, found: Diagnostic) -> None:
        from tensorcli.render.diagnostic import draw_diagnostic

        self._show(self.err, draw_diagnostic(found, self.err.width))

    def announce(self, statement: str) -> None:
        self._in_turn(lambda: self._show(self.out, draw_input(statement, self.out.width), apart=True))

    def draw(self, result: Result) -> Picture:
        """A result as it is now. A Python file shows only tensors, and no figures."""
        if not self.data and shows_data(result.value):
            return [] if self.quiet and result.span.source.python else wrap(outline(result.value), self.out.width, "  ")
        if not result.span.source.python:
            return draw_result(result, self.out.width)
        return [] if self.quiet or not holds_tensors(result.value) else draw_value(result.value, self.out.width)

    def listen(self, event: Event | Picture) -> None:
        if isinstance(event, Diagnostic):
            self._seen.add(id(event))
            self._after_error |= event.severity == "error"
            if self._after_error or event.severity == "warning":
                self._waiting.append(event)
            else:
                self._diagnostic(event)
        elif isinstance(event, Printed):
            if not self.quiet:
                self._in_turn(lambda: self.out.write(event.text))
        elif isinstance(event, Figure):
            drawn = indent(draw_figure(event, self.out.width - 4), 4)
            self._in_turn(lambda: self._show(self.out, drawn))
        else:
            picture = self.draw(event) if isinstance(event, Result) else event
            self._in_turn(lambda: self._show(self.out, picture))

    def finish(self, report: Report) -> None:
        if report.trace:
            from tensorcli.render.trace import draw_trace

            self._show(self.out, draw_trace(report, self.out.width))
        for figure in report.figures:
            self._show(self.out, draw_figure(figure, self.out.width))
        standing = set(map(id, report.diagnostics))  # a warning may since have become an error's cause
        for waiting in self._waiting:
            if not isinstance(waiting, Diagnostic):
                waiting()
            elif id(waiting) in standing:
                self._diagnostic(waiting)
        for found in report.diagnostics:
            if id(found) not in self._seen:
                self._diagnostic(found)
        self._seen, self._waiting, self._after_error = set(), [], False

    def conclude(self, picture: Picture, spaced: bool = False) -> None:
        """What follows a `spaced` picture stands apart from it, however short both are."""
        self._show(self.out, picture)
        self._heights[self.out.destination] = SHORT + 1 if spaced else len(picture)
