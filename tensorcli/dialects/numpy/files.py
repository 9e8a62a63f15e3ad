"""NumPy's readers. Its writers only note what they would write."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn, cast

from tensorcli.binding.convert import wrong_type
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Routine
from tensorcli.diagnostics import Clash
from tensorcli.ops import files
from tensorcli.ops.accepts import need_rank
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, at_most, made, product, symbol
from tensorcli.shapes.algebra import open_size
from tensorcli.values import DType, Object, Tensor, Unknown, absent, build, current, disk, dtypes, fail, np, unsupported
from tensorcli.values.calls import nearest
from tensorcli.values.open_tensor import Choice, open_tensor, rest_on


class NpzFile(Object):
    """The arrays of an archive, each read when it is asked for."""

    def __init__(self, name: str, names: list[str], read: Callable[[str], object]) -> None:
        self._name, self.files, self._read = name, names, read

    def __getitem__(self, name: object) -> object:
        if isinstance(name, Unknown):
            raise name.blocks()
        if name not in self.files:
            hints = nearest(str(name), self.files) or [f"it has {', '.join(self.files[:12])}"]
            fail("key", f"{self._name} has no array called {name!r}", hints=hints, raises="KeyError")
        return self._read(str(name))

    def __contains__(self, name: object) -> bool:
        return name in self.files

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __enter__(self) -> NpzFile:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        """No file is held open."""

    def close(self) -> None:
        """No file is held open."""

    def keys(self) -> list[str]:
        return list(self.files)

    def values(self) -> list[object]:
        return [self[name] for name in self.files]

    def items(self) -> list[tuple[str, object]]:
        return list(zip(self.files, self.values()))


def contents_of(file: object, writer: str = "") -> disk.Saved | disk.OnDisk | Unknown:
    """`check` does not need a program's data to be there."""
    if not isinstance(file, str | os.PathLike | Unknown):
        if isinstance(file, Object | bytes | list):
            unsupported("only a file that is given by its path is read")
        wrong_type("the file", "a path", file)
    found = disk.find(file, writer)
    if isinstance(found, disk.Missing) and not current().shapes_only:
        problem = "is not a file" if os.path.exists(disk.locate(file) or "") else "does not exist"
        files.unreadable(str(disk.name_of(file)), problem, "FileNotFoundError")
    return found


def _copy(value: object) -> object:
    if isinstance(value, Unknown):
        raise value.blocks()
    return resolve("numpy.array")(value)


def load(file: object, allow_pickle: object) -> object:
    """A .npy file gives its array, and a .npz file its arrays by name."""
    found = contents_of(file, "numpy")
    if isinstance(found, disk.Missing) and str(disk.name_of(file)).endswith(".npy") and allow_pickle is False:
        rest_on(file, data := open_tensor(found.gap, current().dialect))
        return data
    if isinstance(found, Unknown):
        return found
    if isinstance(found, disk.Saved):
        if isinstance(arrays := found.contents, dict):
            return NpzFile(str(disk.name_of(file)), list(arrays), lambda name: _copy(arrays[name]))
        return _copy(found.contents)
    kind = files.format_of(found)
    if kind == "safetensors":
        files.unreadable(found.name, "is a .safetensors file, which np.load does not read")
    if kind == "npy":
        return files.npy(found)
    return NpzFile(found.name, files.archive_names(found), partial(files.archive_member, found))


def _bytes_in(file: object, offset: object) -> int | None:
    """How many lie after `offset`, if the file is there."""
    found = disk.find(file)
    return (
        max(os.path.getsize(found.path) - offset, 0)
        if isinstance(found, disk.OnDisk) and isinstance(offset, int)
        else None
    )


def fromfile(file: object, dtype: DType, count: Size, sep: object, offset: object) -> Tensor:
    """A vector of `count` elements, or of all that the file holds. The data is not read."""
    held = _bytes_in(file, offset) if sep == "" and dtype != "string" else None
    if held is None or not isinstance(count, int):
        return absent((symbol(low=0) if count == -1 else count,), dtype)
    length = made(held // np.dtype(dtype).itemsize, "data", name=disk.name_of(file))
    return absent((length if count < 0 else min(count, length),), dtype)


def open_memmap(filename: object, mode: object) -> NoReturn:
    """It is not followed, and may make the file anew."""
    if mode == "w+":
        disk.write(filename)
    unsupported("np.lib.format.open_memmap is not supported")


def memmap(
    filename: object, dtype: DType = "uint8", mode: str = "r+", offset: object = 0, shape: Shape | None = None
) -> Tensor:
    """An array of `shape` that lies in a file, or else all of the file as a vector. The data is not read."""
    if mode in ("w+", "write") and shape is None:
        fail("arguments", "a new memmap needs a shape", raises="ValueError")
    held = None if mode in ("w+", "write") or dtype == "string" else _bytes_in(filename, offset)
    reads = mode in ("r", "c", "readonly", "copyonwrite")
    if held is not None:
        count, rest = divmod(held, np.dtype(dtype).itemsize)
        length = made(count, "data", name=disk.name_of(filename))
        if shape is None and rest:
            fail("value", f"{held:,} bytes are not a whole number of {dtype} values", raises="ValueError")
        if shape is not None and reads and at_most(needed := product(shape), length) is False:
            message = f"this shape needs {needed} values, and {disk.name_of(filename)} holds {count} of {dtype}"
            fail("value", message, clash=Clash(needed, length, "at-most"), raises="ValueError")
        shape = (length,) if shape is None else shape
    if not reads:
        disk.write(filename)
    data = absent((open_size(),) if shape is None else shape, dtype)
    data.extras = {"flush": lambda: None, "mode": mode}
    if mode not in ("w+", "write") and held is None:
        rest_on(filename, data)
    return data


def _require_room(file: disk.OnDisk) -> None:
    """NumPy unpacks a compressed file, so its size on disk says little."""
    room = files.CHECKED_TEXT_BYTES if current().shapes_only else current().memory // 4
    try:
        with np.lib.npyio.DataSource().open(file.path, "rb") as unpacked:
            unpacked.seek(room)
            too_large = unpacked.read(1)
    except Exception as error:  # each format has errors of its own
        files.unreadable(file.name, f"cannot be read: {str(error)[:120]}")
    if too_large:
        unsupported(f"{file.name} is too large to be parsed", "a .npy file gives its shape without being read")


def read_text(file: object, dtype: DType, usecols: Axes | None, reader: str, **options: Any) -> Tensor | Unknown:
    """A row for each line and a column for each field. A lone row or column gives a vector."""
    if any(not isinstance(option, str | int | float | None) for option in options.values()):
        unsupported(f"{reader} is supported only with plain numbers and text as its options")
    name, source = "the text", file
    if not (isinstance(file, list) and all(isinstance(line, str) for line in file)):
        found = contents_of(file, "text")
        if isinstance(found, disk.Missing) and current().shapes_only and dtype != "string" and usecols is None:
            ranks = Choice(range({1: 1, 2: 2}.get(options.get("ndmin", 0), 0), 3))
            rest_on(file, data := open_tensor(found.gap, current().dialect, [dtype], choice=ranks))
            return cast("Unknown", data)
        if not isinstance(found, disk.OnDisk):
            return found if isinstance(found, Unknown) else Unknown("the program writes this file")
        _require_room(found)
        name, source = found
    try:
        with warnings.catch_warnings(action="ignore"):
            array = getattr(np, reader)(source, dtype=str if dtype == "string" else dtype, usecols=usecols, **options)
    except (ValueError, TypeError, LookupError) as error:
        problem = " ".join(str(error).split())[:140]
        fail("value", f"{name} is not a table of {dtype}: {problem}", raises=type(error).__name__)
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


def _write(file: object, suffix: str = "", contents: object = None) -> None:
    """Nothing is written. `check` notes it, and `eval` and `run` report it."""
    if not current().shapes_only:
        unsupported("tensorcli never writes a file")
    name = disk.name_of(file)
    if name is not None or getattr(file, "kind", str) is str:  # an open file was noted when it was opened
        disk.write(file if name is None else name.removesuffix(suffix) + suffix, "numpy" if suffix else "", contents)


def _saved(value: object) -> object:
    return _copy(value) if isinstance(value, Tensor) else Unknown("what was saved is not an array")


def save(file: object, arr: object) -> None:
    """Nothing is written, but in `check` a later `load` gives the array."""
    _write(file, ".npy", _saved(arr))


def savez(file: object, *args: object, allow_pickle: object = True, **arrays: object) -> None:
    """Nothing is written, but in `check` a later `load` gives the arrays."""
    arrays |= {f"arr_{n}": value for n, value in enumerate(args)}
    _write(file, ".npz", {name: _saved(value) for name, value in arrays.items()})


def savetxt(fname: object, X: Tensor | Unknown) -> None:
    """Nothing is written. It takes 1 or 2 axes."""
    if isinstance(X, Tensor):
        need_rank(X, "savetxt", 1, 2)
    _write(fname)


_LAYOUT = ("fmt", "delimiter", "newline", "header", "footer", "comments", "encoding")

ROWS = [
    Routine("load", load, "file, mmap_mode: _ = None, allow_pickle=False, fix_imports: _ = True, encoding: _ = None"),
    Routine(
        "lib.format.open_memmap",
        open_memmap,
        "filename, mode='r+', dtype: _ = None, shape: _ = None, fortran_order: _ = False, version: _ = None",
    ),
    Routine("memmap", memmap, "filename, dtype='uint8', mode='r+', offset=0, shape=None"),
    Routine("fromfile", fromfile, "file, dtype='float64', count=-1, sep='', offset=0"),
    Routine("loadtxt", loadtxt),
    Routine("genfromtxt", genfromtxt),
    Routine("save", save, "file, arr, allow_pickle: _ = True"),
    Routine("savez savez_compressed", savez),
    Routine("savetxt", savetxt, "fname, X, " + ", ".join(f"{name}: _ = None" for name in _LAYOUT)),
    Routine("Tensor.tofile Tensor.dump", _write, "self: _, file, sep: _ = '', format: _ = '%s'"),
]
