"""A command's parameters, read from its signature, and the parser for command lines that are plainly right.

Importing Typer takes longer than a whole calculation, so it is loaded only when this parser declines: for help, and
to explain bad usage. `app` builds it from the same signatures.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

Command = Callable[..., int]

REQUIRED: Any = object()


class Parameter:
    """Goes in an `Annotated` type. `flags` are an option's spellings; without any it is an argument.

    `completes` is "files", "lessons", or "asked" for what the command prints with --complete.
    `parse` converts a value, or raises ValueError.
    `dashes` lets an argument start with "-", as an expression may.
    """

    def __init__(
        self,
        *flags: str,
        help: str,
        metavar: str | None = None,
        parse: Callable[[str], object] | None = None,
        completes: str = "",
        dashes: bool = False,
        hidden: bool = False,
    ) -> None:
        self.flags = flags
        self.help = help
        self.metavar = metavar
        self.parse = parse
        self.completes = completes
        self.dashes = dashes
        self.hidden = hidden


def parameters(command: Command) -> Iterator[tuple[str, Any, Parameter, Any]]:
    """The name, type, description and default of each parameter. A command takes keywords only."""
    for name, annotation in command.__annotations__.items():
        if name != "return":
            default = (command.__kwdefaults__ or {}).get(name, REQUIRED)
            yield name, annotation.__origin__, annotation.__metadata__[0], default


def is_many(kind: object) -> bool:
    return "list[" in str(kind)


def _looks_like_option(word: str, dashes: bool) -> bool:
    if not dashes:
        return word.startswith("-") and word != "-"
    return word == "-h" or (word.startswith("--") and word[2:].partition("=")[0].replace("-", "").isalpha())


def parse(command: Command, words: Sequence[str]) -> dict[str, Any] | None:
    """The keywords with which to call `command`, or None if `words` ask for help or have a mistake."""
    described = list(parameters(command))
    options = {flag: (name, kind, about) for name, kind, about, _ in described for flag in about.flags}
    dashes = any(about.dashes for _, _, about, _ in described)
    given: dict[str, Any] = {}
    loose: list[str] = []
    remaining = iter(words)
    for word in remaining:
        flag, equals, attached = word.partition("=") if word.startswith("--") else (word, "", "")
        if word == "--":
            loose += remaining
        elif flag in options:
            name, kind, about = options[flag]
            text = attached if equals else "" if kind is bool else next(remaining, None)
            if text is None or (kind is bool and equals):
                return None
            try:
                value = True if kind is bool else (about.parse or str)(text)
            except ValueError:
                return None
            given[name] = [*given.get(name, ()), value] if is_many(kind) else value
        elif _looks_like_option(word, dashes):
            return None
        else:
            loose.append(word)
    for name, kind, about, default in described:
        if not about.flags and loose:
            given[name], loose = (loose, []) if is_many(kind) else (loose[0], loose[1:])
        elif not about.flags and default is REQUIRED:
            return None
    return None if loose else given
