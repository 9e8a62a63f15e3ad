"""The line editor: highlighting, keys, history, completion and the toolbar."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from functools import cache

from platformdirs import user_state_dir
from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import Condition, emacs_insert_mode, has_focus, vi_insert_mode
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout.processors import HighlightMatchingBracketProcessor
from prompt_toolkit.lexers import Lexer

from tensorcli.render.ink import BLANK, Line, dim, ink
from tensorcli.render.words import tokens
from tensorcli.repl.commands import COMMANDS
from tensorcli.repl.completion import offers
from tensorcli.repl.entry import INDENT, is_complete, next_indent
from tensorcli.repl.preview import Previewer, describe
from tensorcli.repl.styles import STYLE, fragments
from tensorcli.repl.workspace import Workspace

HINT = "Tab completes   :help lists commands   Ctrl-D leaves"
MAX_DETAIL = 48


class Highlighter(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        def highlighted(number: int) -> StyleAndTextTuples:
            text = document.lines[number]
            name = text.partition(" ")[0] if number == 0 and text.startswith(":") else ""
            return [("class:note", name), *((f"class:{role}", part) for part, role in tokens(text[len(name) :]))]

        return highlighted


class SavedHistory(FileHistory):
    """History that goes on in memory when its file cannot be used. `trouble` says why, once."""

    def __init__(self) -> None:
        super().__init__(os.path.join(user_state_dir("tensorcli"), "history"))
        self.trouble = ""
        self._usable = True

    def _give_up(self, error: OSError) -> None:
        self._usable, self.trouble = False, f"history is not saved: {self.filename!s}: {error.strerror}"

    def load_history_strings(self) -> list[str]:
        try:
            return list(super().load_history_strings())
        except OSError as error:
            self._give_up(error)
            return []

    def store_string(self, string: str) -> None:
        try:
            if self._usable:
                os.makedirs(os.path.dirname(self.filename), mode=0o700, exist_ok=True)
                super().store_string(string.encode(errors="replace").decode())
        except OSError as error:
            self._give_up(error)


@cache
def history() -> SavedHistory:
    return SavedHistory()


class Offers(Completer):
    def __init__(self, space: Workspace, lock: threading.Lock) -> None:
        self.space = space
        self.lock = lock

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        before, asked = document.text_before_cursor, complete_event.completion_requested
        # Unasked, the menu opens only for a command, after a dot, or two letters into a name.
        if not (
            asked or before.startswith(":") or before.endswith(".") or before[-2:].replace(".", "_").isidentifier()
        ):
            return
        with self.lock:
            found = offers(self.space.session, before)
        if asked or not any(before.endswith(offer.text) and offer.replaces == len(offer.text) for offer in found):
            for text, replaces, detail in found:
                if asked or replaces > 1 or not before[-1].isalnum() or before[-2:-1] in ".:":
                    shown = self.space.screen.plain(str(ink(detail).cut(MAX_DETAIL)))
                    yield Completion(text, -replaces, display_meta=shown)


def _bindings(editor: Editor) -> KeyBindings:
    keys = KeyBindings()
    focused = has_focus(DEFAULT_BUFFER)
    typing = focused & (emacs_insert_mode | vi_insert_mode)

    @Condition
    def in_margin() -> bool:
        document = editor.prompt.default_buffer.document
        return document.cursor_position_row > 0 and not document.current_line_before_cursor.strip()

    def new_line(event: KeyPressEvent) -> None:
        buffer, queued = event.current_buffer, event.key_processor.input_queue
        margin = next_indent(buffer.document.text_before_cursor)
        # Keys that are already waiting were pasted, with their own indents.
        if queued and (queued[0].data.isspace() or not buffer.document.text_before_cursor.endswith(":")):
            margin = ""
        buffer.insert_text("\n" + margin)

    @keys.add("enter", filter=typing)
    def _(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_complete(buffer.text) and (
            buffer.document.on_last_line or not buffer.document.text_after_cursor.strip()
        ):
            buffer.text = buffer.text.rstrip()
            buffer.validate_and_handle()
        else:
            new_line(event)

    keys.add("escape", "enter", filter=focused & emacs_insert_mode)(new_line)

    @keys.add("tab", filter=typing & in_margin)
    def _(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text(INDENT)

    @keys.add("backspace", filter=typing & in_margin)
    def _(event: KeyPressEvent) -> None:
        column = event.current_buffer.document.cursor_position_col
        event.current_buffer.delete_before_cursor((column - 1) % len(INDENT) + 1 if column else 1)

    return keys


class Editor:
    """Previews and completions use the session from other threads, but only while `read` waits for input."""

    def __init__(self, space: Workspace) -> None:
        self.space = space
        self.lock = threading.Lock()
        self.lock.acquire()
        self.prompt: PromptSession[str] = PromptSession(
            fragments(ink("› ", "note"), space.screen),
            prompt_continuation=lambda *_: fragments(dim("· "), space.screen),
            multiline=True,
            vi_mode=space.vi,
            lexer=Highlighter(),
            style=STYLE,
            history=history(),
            auto_suggest=AutoSuggestFromHistory(),
            completer=Offers(space, self.lock),
            complete_in_thread=True,
            reserve_space_for_menu=6,
            input_processors=[HighlightMatchingBracketProcessor()],
            bottom_toolbar=self._toolbar,
            key_bindings=_bindings(self),
        )
        self.previewer = Previewer(self._describe, self.lock, self.prompt.app.invalidate)
        self.prompt.default_buffer.on_text_changed += self._edited
        self.prompt.default_buffer.on_cursor_position_changed += self._edited

    def _edited(self, buffer: Buffer) -> None:
        self.previewer.ask(buffer.text, buffer.cursor_position)

    def _describe(self, text: str, cursor: int) -> Line:
        if not text.startswith(":"):
            return describe(self.space.session, text, cursor)
        name = text.partition(" ")[0]
        about = COMMANDS.get(name)
        return ink(f"{name} {about.argument}", "strong") + dim(f"  {about.summary}") if about else BLANK

    def _toolbar(self) -> StyleAndTextTuples:
        last = self.space.last_result
        idle = dim(f"{last} is the last result   {HINT}" if last else HINT)
        shown = self.previewer.shown if self.prompt.default_buffer.text else idle
        return fragments(("  " + shown).cut(self.space.screen.width - 1), self.space.screen)

    def read(self) -> str:
        """Raises EOFError for Ctrl-D. Ctrl-C gives no input."""
        self.lock.release()
        try:
            return self.prompt.prompt()
        except KeyboardInterrupt:
            return ""
        finally:
            self.previewer.ask("", 0)
            self.lock.acquire()
            if history().trouble:
                self.space.say(ink("note", "note") + f": {history().trouble}")
                history().trouble = ""
