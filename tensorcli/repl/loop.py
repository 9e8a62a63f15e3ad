"""Read, evaluate, draw, and again."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

from tensorcli import __version__
from tensorcli.render.ink import BLANK, dim, ink
from tensorcli.repl.commands import submit
from tensorcli.repl.entry import is_complete
from tensorcli.repl.workspace import Workspace


def greet(space: Workspace) -> None:
    space.say(
        ink("tensorcli", "note") + dim(f" {__version__}  a tensor calculator. :help for commands, :demo for lessons")
    )
    space.say(dim("Try ") + "reshape(arange(12), [3, -1])" + dim(" or ") + "ones([2, 1]) + ones([3])")
    space.screen.show([BLANK])


def _read_piped() -> str:
    text = sys.stdin.readline()
    if not text:
        raise EOFError
    while not is_complete(text.removesuffix("\n")) and (more := sys.stdin.readline()):
        text += more
    return text


def _reader(space: Workspace) -> Callable[[], str]:
    if not sys.stdin.isatty():
        return _read_piped
    from tensorcli.repl.editor import Editor

    return Editor(space).read


def loop(space: Workspace) -> None:
    read, space.prompt = _reader(space), loop
    while True:
        try:
            text = read()
            submit(space, text)
            if text.strip():
                space.screen.show([BLANK])
        except EOFError:
            return
        except KeyboardInterrupt:
            continue
        except Exception as error:  # a fault of ours must not cost the user's variables
            if os.environ.get("TENSORCLI_DEBUG") or isinstance(error, BrokenPipeError):
                raise
            space.complain(f"tensorcli could not finish that: {error!r:.300}")
