"""The open documents, their checks, and the answers to an editor's requests."""

from __future__ import annotations

import asyncio
import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from tensorcli import __version__
from tensorcli.engine.checking import Settings
from tensorcli.engine.drafts import Draft, Stale
from tensorcli.lsp.messages import Document, Messages, carried, fenced
from tensorcli.render.diagnostic import draw_diagnostic
from tensorcli.render.hints import draw_assigned, hints_in
from tensorcli.source import Source, SourceError

PAUSE = 0.02  # seconds, in which another key may come
SETTLED = 0.15  # seconds with no edit, after which causes and fixes are looked for
IDLE = 1.0  # seconds with no edit, after which garbage is collected
HOVER_WIDTH = 78


class Check:
    """Of one text of a document. It is stale once another has taken its place."""

    def __init__(self, source: Source, hints: list[types.InlayHint]) -> None:
        self.source = source
        self.hints = hints  # those of the last check, until this one has its own
        self.stale = False
        self.result: tuple[Draft, Messages] | None = None
        self.followed, self.explained = asyncio.Event(), asyncio.Event()


class Server(LanguageServer):
    """`settings_for` takes a file's path, and may raise SourceError."""

    def __init__(self, settings_for: Callable[[str], Settings]) -> None:
        super().__init__("tensorcli", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.settings_for = settings_for
        self.checks: dict[str, Check] = {}  # by URI
        self.tasks: set[asyncio.Task[None]] = set()  # the loop itself holds them only weakly

    def changed(self, uri: str, closed: bool = False) -> None:
        """Checks the document again, and every other that may import it."""
        path = to_fs_path(uri)
        if closed and uri in self.checks:
            self.checks.pop(uri).stale = True
            self._publish(uri, [], None)
        elif not closed:
            text = self.workspace.get_text_document(uri).source
            self._start(uri, Source(text, path or uri, python=not uri.endswith(".tensor"), path=path))
        for other, check in list(self.checks.items()) if path else ():
            if other != uri and (not check.result or os.path.realpath(path or "") in check.result[0].report.imported):
                self._start(other, check.source)

    def _start(self, uri: str, source: Source) -> None:
        last = self.checks.get(uri)
        if last is not None:
            last.stale = True
        self.checks[uri] = check = Check(source, carried(last.hints, last.source, source) if last else [])
        task = asyncio.create_task(self._run(uri, check))
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    async def _run(self, uri: str, check: Check) -> None:
        try:
            await asyncio.sleep(PAUSE)
            if not check.stale:
                await self._follow(uri, check)
        except (Stale, asyncio.CancelledError):
            check.stale = True  # when the server leaves, this ends the thread too
        except Exception as error:  # the next text may fare better
            said = error.message if isinstance(error, SourceError) else f"this could not be followed: {error!r:.200}"
            if not check.stale:
                start = types.Position(0, 0)
                self._publish(uri, [types.Diagnostic(types.Range(start, start), said, source="tensorcli")], None)
                check.hints = []
        finally:
            check.followed.set()
            check.explained.set()
            asyncio.get_running_loop().call_later(IDLE, lambda: check.stale or gc.collect())

    async def _follow(self, uri: str, check: Check) -> None:
        source, opened = check.source, self.workspace.get_text_document
        documents = {each.source: Document(uri=key, version=opened(key).version) for key, each in self.checks.items()}
        unsaved = {os.path.realpath(each.path): each for each in documents if each.path}
        settings = self.settings_for(source.path) if source.path else Settings()
        draft = await asyncio.to_thread(Draft, source, unsaved, settings, lambda: check.stale)
        messages = Messages(draft.report, source, documents, self.workspace.position_codec)

        def publish() -> None:
            if check.stale:
                raise Stale
            self._publish(uri, [messages.diagnostic(*each) for each in messages.findings()], documents[source].version)

        publish()
        check.result = draft, messages
        if not any(found.code == "syntax" for found in draft.report.diagnostics):
            check.hints = messages.hints()
        check.followed.set()
        workspace = self.client_capabilities.workspace
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)
        if draft.report.status != "invalid" and any(f.severity != "unsupported" for f, _ in messages.findings()):
            await asyncio.sleep(SETTLED)
            if not check.stale:
                await asyncio.to_thread(draft.explain)
            publish()

    def _publish(self, uri: str, found: list[types.Diagnostic], version: int | None) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))

    async def current(self, uri: str, explained: bool = False) -> Check | None:
        """The check of the text as it is now, once it is that far; None if the text changes meanwhile."""
        source = self.checks[uri].source if uri in self.checks else None
        while (check := self.checks.get(uri)) is not None and check.source is source:
            await (check.explained if explained else check.followed).wait()
            if not check.stale:
                return check
        return None


async def _hints(ls: Server, params: types.InlayHintParams) -> list[types.InlayHint]:
    check, asked = await ls.current(params.text_document.uri), params.range
    return [hint for hint in check.hints if asked.start <= hint.position <= asked.end] if check else []


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    check = await ls.current(params.text_document.uri)
    if check is None or check.result is None:
        return None
    draft, messages = check.result
    for target, entries in hints_in(draft.report, check.source).items():
        if (place := messages.range(target)).start <= params.position <= place.end:
            with suppress(Stale):
                figure = await asyncio.to_thread(draft.figure, target)
                return types.Hover(fenced(draw_assigned(entries, figure, HOVER_WIDTH)), place)
    for found, place in messages.findings():
        if place.start <= params.position <= place.end:
            await check.explained.wait()
            return types.Hover(fenced(draw_diagnostic(found, HOVER_WIDTH)), place)
    return None


async def _actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    """A fix is offered on the lines of its finding, and on those that it changes."""
    check, asked = await ls.current(params.text_document.uri, explained=True), params.range
    if check is None or check.result is None:
        return []
    messages, actions = check.result[1], []
    for found, place in messages.findings():
        for fix in found.fixes:
            own = [source.between(start, end) for source, start, end, _ in fix.edits if source is check.source]
            places = [place, *map(messages.range, own)]
            if any(each.start.line <= asked.end.line and asked.start.line <= each.end.line for each in places):
                actions.append(messages.action(fix, messages.diagnostic(found, place)))
    return actions


def serve(settings_for: Callable[[str], Settings]) -> None:
    """Speaks on standard input and output until the editor leaves."""
    server = Server(settings_for)
    for method in (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_SAVE):
        server.feature(method)(lambda params: server.changed(params.text_document.uri))
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(lambda params: server.changed(params.text_document.uri, closed=True))
    server.feature(types.TEXT_DOCUMENT_INLAY_HINT)(_hints)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))(_actions)
    # A full collection takes as long as a check, so it waits for a pause in the typing, or for dozens of edits.
    gc.freeze()
    gc.set_threshold(5000, 2, 200)
    server.start_io(stdout=os.fdopen(os.dup(sys.stdout.fileno()), "wb"))  # it closes what it is given
