"""The files of one run: where its paths start, what it has saved, and what it asks of files that were not read.

Nothing is ever written. Every reader asks `find` first, so a file that the program has saved is read as saved.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from tensorcli.diagnostics import Diagnostic
from tensorcli.shapes import Size, Symbol, substitute, symbol, symbols_in
from tensorcli.shapes.relations import Relation
from tensorcli.source import Span
from tensorcli.source.roots import project_root
from tensorcli.source.tuples import NamedTuple
from tensorcli.values.context import current
from tensorcli.values.tensor import Tensor
from tensorcli.values.unknown import Unknown

_WRITES = r">|\b(?:cp|mv|rm|ln|tee|sed|dd|sort|python[\d.]*|bash|sh|convert|ffmpeg)\b"
_DROPPED = 64  # how many rows or columns a program may drop or add, for their number to be worked out


class Saved(NamedTuple):
    """What the program wrote. `writer` names the format, so that a reader takes only its own."""

    writer: str
    contents: object
    span: Span | None


class OnDisk(NamedTuple):
    """A regular file that the program has not written."""

    name: str  # as the program gave it
    path: str


class Missing(Unknown):
    """The contents of a file that is not there. A FIFO, a device and a folder count as missing."""


class Access:
    """A run may be kept from some files, which then count as missing."""

    def __init__(self) -> None:
        self.may_read: Callable[[str], bool] = lambda path: True


class Disk:
    """It is kept out of the journal: a write in code that may not run leaves the file in doubt instead."""

    def __init__(self) -> None:
        self.folder: str | None = current().folder  # None after a change to a folder that is not known
        self.root = project_root(current().folder) if current().source.path else None
        self.moved = False  # the program has chosen its own working folder
        self.saved: dict[str, Saved] = {}
        self.blind_writers: set[str] = set()  # those that wrote to a name that is not known
        self.sizes: dict[Symbol, tuple[str, str]] = {}  # the file that decides each, and what it counts
        self.needed: dict[Symbol, int] = {}  # what the program has taken each to be
        self.conditions: dict[str, None] = {}  # what the files that were not read must hold, in order


def name_of(file: object) -> str | None:
    """The text of a path, if it is known."""
    name = file.__fspath__() if isinstance(file, os.PathLike) else file
    return name if isinstance(name, str) and "\0" not in name else None


def locate(file: object) -> str | None:
    """A relative path starts beside the program or, if only that leads somewhere, at the root of its project."""
    name, disk = name_of(file), current().state(Disk)
    if name is None or (disk.folder is None and not os.path.isabs(name)):
        return None
    starts = [disk.folder or ""] if disk.moved or disk.root is None else [disk.folder or "", disk.root]
    paths = [os.path.realpath(os.path.join(start, os.path.expanduser(name))) for start in starts]
    return next(filter(os.path.exists, paths), paths[0])


def untouched(file: object) -> str | None:
    """The path of a file or a folder that is there, and that the program has not written, moved or removed."""
    disk, path = current().state(Disk), locate(file)
    if path is None or any(f"{path}{os.sep}".startswith(f"{saved}{os.sep}") for saved in disk.saved):
        return None
    return path if file != "" and os.path.exists(path) and current().state(Access).may_read(path) else None


def chdir(folder: object) -> None:
    disk = current().state(Disk)
    disk.folder, disk.moved = None if current().muted else locate(folder), True


def write(file: object, writer: str = "", contents: object = None) -> None:
    """Notes a write, a move or a removal. Without `writer` and `contents`, what the file now holds is unknown."""
    context, path = current(), locate(file)
    disk = context.state(Disk)
    if isinstance(file, Tensor | int | float | list | tuple | dict):
        Unknown("this is neither a path nor a file").report()
    if path is None:
        disk.blind_writers.add(writer)
        return
    earlier = disk.saved.get(path)
    if context.muted and (os.path.exists(path) if earlier is None else earlier.span != context.span):
        writer = ""
    elif context.muted and earlier is not None:
        writer = earlier.writer
    disk.saved[path] = Saved(writer, contents, context.span)


def command(words: object) -> None:
    """Another program is run, and may write any file that its command line names."""
    parts = words if isinstance(words, list | tuple) else [words]
    text = " ".join(filter(None, map(name_of, parts)))[:10_000]
    if re.search(_WRITES, text):
        for word in re.findall(r"[\w./-]+\.\w+", text):
            if not word.endswith(".py") and os.path.isfile(locate(word) or ""):
                write(word)


def find(file: object, writer: str = "") -> Saved | OnDisk | Unknown:
    """What a reader of `writer`'s format would meet."""
    disk, name, path = current().state(Disk), name_of(file), locate(file)
    if writer and writer in disk.blind_writers:
        return _rewritten(f"what may be {name or 'this file'}", writer)
    if name is None or path is None:
        return Unknown("it is read from a file whose path is not known")
    if (saved := disk.saved.get(path)) is not None:
        return saved if writer and saved.writer == writer else _rewritten(name, writer)
    if f"{path}.npy" in disk.saved and not os.path.isfile(path):
        return _rewritten(f"{name}.npy, and not {name}", writer)
    is_there = os.path.isfile(path) and current().state(Access).may_read(path)
    return OnDisk(name, path) if is_there else Missing(f"{name} is not there to be read")


def _rewritten(name: str, writer: str) -> Unknown:
    unknown = Unknown(f"the program writes {name}")
    if writer:  # what the program gives its own reader is part of the program
        unknown.report()
    return unknown


def size(file: object, noun: str) -> Size:
    """The number of rows, columns or the like of a file that is not read."""
    disk = current().state(Disk)
    if locate(file) in disk.saved:
        return symbol(low=0)  # the program decides it, so it is no condition on the file
    count = symbol(low=1 if noun == "columns" else 0)
    disk.sizes.update(dict.fromkeys(symbols_in(count), (name_of(file) or "the file", noun)))
    return count


def assume(file: object, fact: str) -> None:
    disk = current().state(Disk)
    saved = disk.saved.get(locate(file) or "")
    if saved and isinstance(saved.contents, set) and fact not in saved.contents:  # the facts of a written table
        Unknown(f"the program writes {name_of(file)}, and whether it {fact} is not known").report()
    else:
        disk.conditions[f"{name_of(file) or 'the file'} {fact}"] = None


def _named(size: Size) -> Size:
    """`size` in terms such as rows(data.csv)."""
    sizes = current().state(Disk).sizes
    return substitute(size, {one: symbol("{1}({0})".format(*sizes[one]), low=0) for one in symbols_in(size)})


def assume_one_of(options: tuple[Relation, ...]) -> None:
    """Notes an undecided condition, if it is about the sizes of files. That a size may also be 1 is left out."""
    left, kind, right = max(options, key=lambda option: option.right != 1)
    disk, found = current().state(Disk), symbols_in(left) | symbols_in(right)
    if not found or not found <= disk.sizes.keys():
        return
    one, *others = found
    if kind == "==" and not others and isinstance(right, int):
        near = range(max(right - _DROPPED, 0), right + _DROPPED)
        if len(fitting := [count for count in near if substitute(left, {one: count}) == right]) == 1:
            file, noun = disk.sizes[one]
            earlier = fitting[0] if current().muted else disk.needed.setdefault(one, fitting[0])
            if earlier != fitting[0]:
                message = f"this needs {file} to have {fitting[0]} {noun}, and an earlier line needs {earlier}"
                current().emit(Diagnostic("warning", "data-size", message, current().span))
                return
            assume(file, f"has {fitting[0]} {noun.replace('s', '', 1) if fitting == [1] else noun}")
            return
    disk.conditions[str(Relation(_named(left), kind, _named(right)))] = None
