"""Reading programs from files, and writing edits back."""

from __future__ import annotations

import sys

from tensorcli.source.text import Source, SourceError


def read_sources(path: str) -> list[Source]:
    """The program at `path`, or on standard input for "-". A notebook gives one source for each code cell."""
    try:
        if path == "-":
            return [Source(sys.stdin.buffer.read().decode("utf-8-sig"), "<stdin>")]
        with open(path, encoding="utf-8-sig") as file:
            return [Source(file.read(), path, python=path.endswith(".py"), path=path)]
    except (OSError, UnicodeDecodeError) as error:
        raise SourceError("unreadable", f"{path} cannot be read: {error}") from None
