"""Findings, hints and fixes in the protocol's terms."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from operator import eq

from lsprotocol import types
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec

from tensorcli.diagnostics import Diagnostic, Fix
from tensorcli.engine.checking import imports_tensors
from tensorcli.render.hints import hint_text, hints_in
from tensorcli.render.ink import Picture
from tensorcli.session import Report
from tensorcli.source import Source, Span

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "unsupported": types.DiagnosticSeverity.Hint,
}

Document = types.OptionalVersionedTextDocumentIdentifier


class Messages:
    """About one report on `home`. `documents` are the open ones, as they were when it was checked."""

    def __init__(self, report: Report, home: Source, documents: Mapping[Source, Document], codec: PositionCodec):
        self.report, self.home, self.documents, self.codec = report, home, documents, codec

    def range(self, span: Span) -> types.Range:
        start, end = (
            types.Position(line - 1, self.codec.client_num_units(span.source.lines[line - 1][: column - 1]))
            for line, column in (span.start, span.end)
        )
        return types.Range(start, end)

    def _document(self, source: Source) -> Document:
        return self.documents.get(source) or Document(uri=from_fs_path(os.path.abspath(source.path or "")) or "")

    def findings(self) -> Iterator[tuple[Diagnostic, types.Range]]:
        """One in an imported module stands at the call that led to it. A file with no tensor code has none."""
        if not (imports_tensors(self.report) or self.report.history.steps):
            return
        for found in self.report.diagnostics:
            if found.severity == "error" or (found.severity in _SEVERITIES and found.span is not None):
                own = (span for span in (found.span, *reversed(found.stack)) if span and span.source is self.home)
                yield found, self.range(next(own, self.home.between(0, len(self.home.lines[0]))))

    def diagnostic(self, found: Diagnostic, place: types.Range) -> types.Diagnostic:
        places = [(found.span, "it is here")] if found.span and found.span.source is not self.home else []
        places += [(cause.span, f"cause: {cause.message}") for cause in found.causes]
        related = [
            types.DiagnosticRelatedInformation(types.Location(self._document(span.source).uri, self.range(span)), text)
            for span, text in places
        ]
        message = "\n".join([found.message, *dict.fromkeys(found.hints)])
        severity = _SEVERITIES[found.severity]
        return types.Diagnostic(place, message, severity, found.code, source="tensorcli", related_information=related)

    def hints(self) -> list[types.InlayHint]:
        return [
            types.InlayHint(self.range(target).end, f": {hint_text(entries)}", types.InlayHintKind.Type)
            for target, entries in hints_in(self.report, self.home).items()
        ]

    def action(self, fix: Fix, mended: types.Diagnostic) -> types.CodeAction:
        edits: dict[Source, list[types.TextEdit]] = {}
        for source, start, end, text in fix.edits:
            edits.setdefault(source, []).append(types.TextEdit(self.range(source.between(start, end)), text))
        changes = [types.TextDocumentEdit(self._document(source), own) for source, own in edits.items()]
        return types.CodeAction(
            fix.title if fix.safe else f"{fix.title} (unsafe)",
            types.CodeActionKind.QuickFix,
            [mended],
            is_preferred=fix.safe,
            edit=types.WorkspaceEdit(document_changes=changes),
        )


def _alike(old: list[str], new: list[str]) -> int:
    return len(list(takewhile(bool, map(eq, old, new))))


def carried(hints: list[types.InlayHint], old: Source, new: Source) -> list[types.InlayHint]:
    """The hints of `old` that are on lines before or after all that differs in `new`."""
    before = _alike(old.lines, new.lines)
    after = _alike(old.lines[before:][::-1], new.lines[before:][::-1])
    kept = []
    for hint in hints:
        line = hint.position.line
        if not before <= line < len(old.lines) - after:
            line += 0 if line < before else len(new.lines) - len(old.lines)
            kept.append(types.InlayHint(types.Position(line, hint.position.character), hint.label, hint.kind))
    return kept


def fenced(picture: Picture) -> types.MarkupContent:
    """The fence is longer than any in the user's text, which therefore stays text."""
    text = "\n".join(map(str, picture))
    fence = "``" + max(re.findall("`+", text), key=len, default="`")
    return types.MarkupContent(types.MarkupKind.Markdown, f"{fence}text\n{text}\n{fence}")
