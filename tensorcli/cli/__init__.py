"""Arguments and exit codes."""

from __future__ import annotations

import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

from tensorcli.cli.commands import COMMANDS, prompt
from tensorcli.cli.parameters import parse

INVALID, INTERRUPTED, PIPE_CLOSED = 2, 130, 141
ABOUT_ITSELF = ("--help", "-h", "--version")
GARBAGE_INTERVAL = 200_000  # new objects, or some 25 MB


def arranged(words: Sequence[str], piped: bool) -> list[str]:
    """`words` with the command first, and with each word for the program's own `sys.argv` made an option."""
    words = list(words)
    position = next((at for at, word in enumerate(words) if word in COMMANDS), None)
    if not words or (words[0].startswith("-") and words[0] not in ABOUT_ITSELF):
        if position is not None:
            words.insert(0, words.pop(position))
        elif piped and not set(words) & set(ABOUT_ITSELF):
            words = ["run", "-", *words]
    if words[:1] in (["run"], ["check"], ["debug"]) and "--" in words:
        end = words.index("--")
        if any(word == "-" or not word.startswith("-") for word in words[1:end]):
            words[end:] = [f"--argv={word}" for word in words[end + 1 :]]
    return words


def dispatch(words: Sequence[str]) -> int:
    words = arranged(words, piped=not sys.stdin.isatty())
    command, rest = (COMMANDS[words[0]], words[1:]) if words and words[0] in COMMANDS else (prompt, words)
    given = parse(command, rest)
    if given is not None:
        return command(**given)
    if command is prompt and words and not re.fullmatch(r"-.*|[a-z]+", words[0]):
        return _refuse(words, f"{words[0]} is not a command", f"try {_likely_command(words[0])}")
    from tensorcli.cli.app import build_app

    boxes = sys.stdout.isatty() and "--ascii" not in words and not os.environ.get("NO_COLOR")
    try:
        build_app(boxes)(words, prog_name="tensorcli")
    except SystemExit as leaving:
        if leaving.code == INVALID and "--json" in words:
            return _refuse(words, "this is not a valid command line; standard error says why")
        return int(leaving.code or 0)
    return 0


def _likely_command(word: str) -> str:
    import shlex

    by_ending = {".py": "check", ".ipynb": "check", ".tensor": "run", ".pb": "graph", ".pbtxt": "graph"}
    return f"tensorcli {by_ending.get(os.path.splitext(word)[1], 'eval')} {shlex.quote(word)}"


def _refuse(words: Sequence[str], message: str, *hints: str) -> int:
    from tensorcli.cli.output import Output

    return Output("--json" in words, "--ascii" in words, diagnostics_to=sys.stderr).refuse("<usage>", message, *hints)


def _leave(code: int) -> None:
    """Spares taking each module apart, which costs a tenth of a short run. Threads and later handlers are done."""
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)


def main() -> None:
    code = 1  # that of an uncaught exception
    atexit.register(lambda: _leave(code))
    # Start-up makes many objects that last and almost no garbage, so early collections are wasted.
    gc.set_threshold(GARBAGE_INTERVAL, 20, 20)
    if "debug" not in sys.argv:  # the program that it starts gets the user's own environment
        # NumPy's idle threads would spin for 2**28 cycles once it loads, which is longer than most runs take.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = dispatch(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = INTERRUPTED
    except BrokenPipeError:
        code = PIPE_CLOSED
    except Exception as error:
        if os.environ.get("TENSORCLI_DEBUG"):
            raise
        print(f"error[internal]: tensorcli could not go on: {error!r:.300}", file=sys.stderr)
        code = INVALID
    sys.exit(code)
