"""Reading a program and running it."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.cli.output import Output
from tensorcli.engine import explained_run
from tensorcli.session import Session
from tensorcli.source import Source, SourceError, Span


def read(path: str, output: Output) -> list[Source] | None:
    """The program at `path`; or None, when the reason has been reported."""
    from tensorcli.source.files import read_sources

    output.protect([path])
    try:
        return read_sources(path)
    except SourceError as error:
        output.refuse(path, error.message, code=error.code)
        return None


def run_sources(
    session: Session, sources: Sequence[Source], output: Output, keep_going: bool = False, echo: bool = False
) -> None:
    def announce(statement: Span) -> None:
        output.presenter.announce(statement.text)

    with output.progress("running", session.context):
        before = announce if echo and output.draws else None
        report = explained_run(session, sources, keep_going=keep_going, listener=output.listen, before=before)
    output.report(report)
