"""NumPy's readers. Its writers are never run."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from typing import Any

from tensorcli.binding.convert import wrong_type
from tensorcli.binding.rows import Routine
from tensorcli.ops import files
from tensorcli.ops.types import Axes
from tensorcli.values import DType, Object, Tensor, Unknown, build, current, dtypes, fail, np, unsupported
from tensorcli.values.calls import nearest

CHECKED_TEXT_BYTES = 32 << 20  # `check` parses no larger text file


class NpzFile(Object):
    """The arrays of an archive, each read when it is asked for."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.files = files.archive_names(path)

    def __getitem__(self, name: object) -> Tensor:
        if isinstance(name, Unknown):
            raise name.blocks()
        if name not in self.files:
            hints = nearest(str(name), self.files) or [f"it has {', '.join(self.files[:12])}"]
            fail("key", f"{self._path} has no array called {name!r}", hints=hints, raises="KeyError")
        return files.archive_member(self._path, str(name))

    def __contains__(self, name: object) -> bool:
        return name in self.files

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __enter__(self) -> NpzFile:
        return self

    def __exit__(self, *_: object) -> None:
        """No file is held open."""

    def close(self) -> None:
        """No file is held open."""

    def keys(self) -> list[str]:
        return list(self.files)

    def values(self) -> list[Tensor]:
        return [self[name] for name in self.files]

    def items(self) -> list[tuple[str, Tensor]]:
        return list(zip(self.files, self.values()))


def path_of(file: object) -> str | Unknown:
    """The path to read, or what stands for its contents: `check` does not need a program's data to be there."""
    if isinstance(file, Unknown):
        return Unknown("it is read from a file whose name is not known")
    if isinstance(file, os.PathLike):
        file = os.fspath(file)
    if not isinstance(file, str):
        wrong_type("the file", "a path", file)
    if current().shapes_only and not os.path.isfile(files.located(file)):
        return Unknown(f"{file} is not there to be read")
    return file


def load(file: object) -> object:
    """A .npy file gives its array, and a .npz file its arrays by name."""
    path = path_of(file)
    if isinstance(path, Unknown):
        return path
    kind = files.format_of(path)
    if kind == "safetensors":
        files.unreadable(path, "is a .safetensors file, which np.load does not read")
    return files.npy(path) if kind == "npy" else NpzFile(path)


def read_text(file: object, dtype: DType, usecols: Axes | None, reader: str, **options: Any) -> Tensor | Unknown:
    """A row for each line and a column for each field. A lone row or column gives a vector."""
    if any(not isinstance(option, str | int | float | None) for option in options.values()):
        unsupported(f"{reader} is supported only with plain numbers and text as its options")
    if isinstance(file, list) and all(isinstance(line, str) for line in file):
        path, text = "the text", "\n".join(line.rstrip("\n") for line in file)
    else:
        found, context = path_of(file), current()
        if isinstance(found, Unknown):
            return found
        with files.reading(path := found) as source:
            room = CHECKED_TEXT_BYTES if context.shapes_only else context.memory // 4
            if os.fstat(source.fileno()).st_size > room:
                unsupported(f"{path} is too large to be parsed", "a .npy file gives its shape without being read")
            text = source.read().decode(options.pop("encoding", None) or "utf-8", "replace")
    try:
        kind = str if dtype == "string" else dtype
        array = getattr(np, reader)(io.StringIO(text, None), dtype=kind, usecols=usecols, **options)
    except (ValueError, TypeError, IndexError) as error:
        fail("value", f"{path} is not a table of {dtype}: {' '.join(str(error).split())[:140]}", raises="ValueError")
    return build(array.shape, dtypes.of_array(array), lambda: array)


def loadtxt(
    fname: object,
    dtype: DType = "float64",
    comments: object = "#",
    delimiter: object = None,
    converters: object = None,
    skiprows: int = 0,
    usecols: Axes | None = None,
    unpack: bool = False,
    ndmin: int = 0,
    encoding: object = None,
    max_rows: int | None = None,
) -> Tensor | Unknown:
    """A row for each line and a column for each field. A lone row or column gives a vector."""
    layout = {"comments": comments, "delimiter": delimiter, "converters": converters, "encoding": encoding}
    extent = {"skiprows": skiprows, "unpack": unpack, "ndmin": ndmin, "max_rows": max_rows}
    return read_text(fname, dtype, usecols, "loadtxt", **layout, **extent)


def genfromtxt(
    fname: object,
    dtype: DType | None = "float64",
    comments: object = "#",
    delimiter: object = None,
    skip_header: int = 0,
    *,
    usecols: Axes | None = None,
    **options: object,
) -> Tensor | Unknown:
    """Like loadtxt, and a field that is missing is NaN."""
    if dtype is None or options.get("usemask") or options.get("names"):
        unsupported("genfromtxt is supported with one dtype, and without names or a mask")
    layout = {"comments": comments, "delimiter": delimiter, "skip_header": skip_header}
    return read_text(fname, dtype, usecols, "genfromtxt", **layout, **options)


def save(*arguments: object, **options: object) -> None:
    """Nothing is written. `check` passes over it, and `eval` and `run` report it."""
    if not current().shapes_only:
        unsupported("tensorcli never writes a file")


ROWS = [
    Routine(
        "load", load, "file, mmap_mode: _ = None, allow_pickle: _ = False, fix_imports: _ = True, encoding: _ = None"
    ),
    Routine("loadtxt", loadtxt),
    Routine("genfromtxt", genfromtxt),
    Routine("save savez savez_compressed savetxt Tensor.tofile Tensor.dump", save),
]
