"""The commands that wait for their user: lessons, stepping, and the prompt."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tensorcli.cli.output import Output
from tensorcli.lessons.catalog import draw_lessons, find_lesson
from tensorcli.render.deck import to_deck
from tensorcli.repl.loop import loop
from tensorcli.repl.player import Player
from tensorcli.repl.workspace import Entry, Workspace
from tensorcli.session import Session
from tensorcli.source import Source, SourceError


def _play(player: Player, sources: Sequence[Source], output: Output) -> None:
    try:
        player.play(sources)
    except SourceError as error:
        output.refuse(sources[0].name, error.message, code=error.code, span=error.span)


def teach(name: str | None, output: Output, quiz: bool, vi: bool) -> None:
    """A lesson's errors are deliberate, so they leave the exit code alone."""
    if name is None:
        output.screen.show(draw_lessons(output.screen.width, "tensorcli demo"))
        return
    try:
        sources = find_lesson(name)
    except SourceError as error:
        output.refuse(name, error.message, code=error.code)
        return
    space = Workspace(Session(undoable=True), output.screen, vi=vi)
    player = Player(space, None if output.export else loop, quiz)
    _play(player, sources, output)
    if player.slides:
        output.page = partial(to_deck, player.slides)


def step_through(sources: Sequence[Source], space: Workspace, output: Output) -> None:
    player = Player(space, loop)
    _play(player, sources, output)
    output.statuses += map(output.status_of, player.reports)


def prompt_after(sources: Sequence[Source], space: Workspace, output: Output) -> None:
    session = space.session
    failed = any(status in ("error", "invalid") for status in output.statuses)
    if not failed and not space.entries:
        space.entries.append(Entry(sources))
    frame = session.runtime.failed_in
    session.enter_failure()
    where = f", inside {frame.function.name}" if frame is not None and frame.function is not None else ""
    space.screen.record = None
    space.say(f"The variables of {sources[0].name} are here{where}. :vars lists them.")
    loop(Workspace(session, space.screen, vi=space.vi, entries=space.entries))
