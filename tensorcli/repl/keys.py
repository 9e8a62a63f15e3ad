"""Short questions: one key, yes or no, or a line. Without a terminal, answers are lines of standard input."""

from __future__ import annotations

import sys

from tensorcli.render.ink import Line, ink
from tensorcli.render.screen import Screen


def attended(screen: Screen) -> bool:
    """Whether somebody is there to press a key."""
    return sys.stdin.isatty() and screen.stream.isatty()


def read_key(hint: Line, screen: Screen) -> str:
    """Shows `hint` until a key is pressed. Ctrl-C and Ctrl-D give "q"."""
    from prompt_toolkit import Application
    from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
    from prompt_toolkit.layout import FormattedTextControl, Layout, Window

    from tensorcli.repl.styles import STYLE, fragments

    keys = KeyBindings()

    @keys.add("<any>")
    def _(event: KeyPressEvent) -> None:
        event.app.exit(result="q" if event.data in ("\x03", "\x04") else event.data.lower())

    control = FormattedTextControl(fragments(hint.cut(screen.width - 1), screen), show_cursor=False)
    layout = Layout(Window(control, height=1))
    return Application[str](layout, key_bindings=keys, style=STYLE, erase_when_done=True).run()


def read_answer(question: Line, screen: Screen) -> str | None:
    """None when there is no more input."""
    if not attended(screen):
        answer = sys.stdin.readline()
        if answer:
            screen.show([question + answer.strip()])
        return answer.strip() if answer else None
    from prompt_toolkit import prompt

    from tensorcli.repl.styles import STYLE, fragments

    try:
        return prompt(fragments(question, screen), style=STYLE).strip()
    except EOFError:
        return None


def confirm(question: str, screen: Screen) -> bool:
    return (read_answer(ink(f"{question} [y/N] "), screen) or "").lower() in ("y", "yes")
