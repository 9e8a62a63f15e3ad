"""Short lists on disk, such as the names of classes, whose length a program takes for a size."""

from __future__ import annotations

import os
from collections.abc import Iterator

from tensorcli.lang.frames import fresh
from tensorcli.values import Object, Unknown, disk, fail

MAX_BYTES = 32 * 1024  # a longer text is data, and its length stays open
_SUFFIXES = (".txt", ".names", ".labels", ".list", ".lst", ".vocab")


def require_open(closed: object) -> None:
    if closed is True:
        fail("value", "this file has been closed", raises="ValueError")


class TextFile(Object):
    closed = False

    def __init__(self, text: str) -> None:
        self._rest = text

    def read(self) -> str:
        require_open(self.closed)
        text, self._rest = self._rest, ""
        return text

    def readline(self) -> str:
        require_open(self.closed)
        line, end, self._rest = self._rest.partition("\n")
        return line + end

    def __next__(self) -> str:
        return next(iter(self))

    def readlines(self) -> list[str]:
        lines: list[str] = fresh(list(self))
        return lines

    def __iter__(self) -> Iterator[str]:
        return iter(self.readline, "")

    def __enter__(self) -> TextFile:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.close()

    def close(self) -> None:
        self.closed = True


def opened(file: object, encoding: object) -> TextFile | None:
    found = disk.find(file)
    if not isinstance(found, disk.OnDisk) or not found.path.endswith(_SUFFIXES) or not isinstance(encoding, str | None):
        return None
    try:
        with open(found.path, encoding=encoding or "utf-8") as stream:
            return TextFile(stream.read()) if os.path.getsize(found.path) <= MAX_BYTES else None
    except (OSError, ValueError, LookupError) as error:
        if encoding and not isinstance(error, OSError):
            Unknown(f"{found.name} cannot be read as {encoding}").report()
        return None
