"""os, sys, time and their kin. Nothing here changes the machine, and most of what it would say is unknown."""

from __future__ import annotations

import os
import posixpath
import string
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from tensorcli.lang.builtins import StandardOutput, plain
from tensorcli.lang.environment import assumed
from tensorcli.lang.frames import Frame, runtime
from tensorcli.lang.guards import check_length
from tensorcli.lang.imports import UserModule, import_module, reload
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Native, type_error
from tensorcli.lang.protocols import binary, call, get_attribute, get_item, listed
from tensorcli.lang.unknown_data import OpenFile
from tensorcli.shapes import symbol
from tensorcli.values import Object, OpenList, Record, Unknown, current, disk, touch, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.journal import restore
from tensorcli.values.modules import ModuleTable
from tensorcli.values.numbers import PlainNumber

_VARIABLE = "it is an environment variable"
_FILES = "it depends on the files"


def _unknown(reason: str, kind: type) -> Callable[..., Unknown]:
    return harmless("...")(lambda: Unknown(reason, kind))


@harmless("...")
def _file_names() -> OpenList:
    return OpenList(symbol(low=0), Unknown(_FILES, str))


def _list_folder(path: object = ".") -> object:
    """A folder of modules is part of the program. One of data may hold more on another day."""
    folder = disk.untouched(path)
    written = any(os.path.dirname(saved) == folder for saved in current().state(disk.Disk).saved)
    names = sorted(os.listdir(folder)) if folder and os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    return names if not written and 2 * sum(name.endswith(".py") for name in names) > len(names) else _file_names()


def _is_there(test: Callable[[str], bool]) -> Callable[[object], object]:
    """What is missing here may well be there when the program runs."""
    return lambda path: bool((found := disk.untouched(path)) and test(found)) or Unknown(_FILES, bool)


def _acting(title: str, note: Callable[[object], None], *positions: int) -> Callable[..., Unknown]:
    """A change to files. It is not made, but later reads of the paths at `positions` know of it."""

    def act(*args: object, **named: object) -> Unknown:
        if not current().shapes_only:
            unsupported(f"{title} is not followed: tensorcli never changes a file")
        for path in (*(args[position] for position in positions if position < len(args)), *named.values()):
            note(path)
        return Unknown(f"{title} is not followed", harmless=True)

    return act


@harmless("...")
def _unpickle(file: object = None) -> Unknown:
    """What comes back may be a model, so calling it is not harmless."""
    if isinstance(file, OpenFile):
        file.doubt_use(False, True)
    elif isinstance(file, str):
        unsupported("pickle takes an open file or bytes, and this is a text")
    return Unknown("pickle.load is not followed")


@harmless("protocol")
def _pickle(obj: object, file: object) -> None:
    if not isinstance(file, Unknown) or not current().shapes_only:
        unsupported("pickle.dump is not followed")
    if isinstance(file, OpenFile):
        file.doubt_use(True, True)


def _sleep(seconds: object) -> None:
    if isinstance(seconds, str):
        unsupported("time.sleep is not supported with a text")


def _import_unknown() -> Unknown:
    """A module whose name is not known may add to any registry: a dict of nothing but classes and functions."""
    unknown = Unknown("which module this imports is not known")
    frames = (module.frame for module in runtime().modules.values() if isinstance(module, UserModule))
    values = [value for frame in frames if frame is not None for value in frame.names.values()]
    values += [inner for value in values if isinstance(value, Object | type) for inner in vars(value).values()]
    for value in values:
        if isinstance(value, dict) and all(map(callable, dict.values(value))):
            current().spoil(value, unknown)
    return unknown


def _import_module(name: object, package: object = None) -> object:
    if isinstance(name, str) and name.startswith(".") and isinstance(package, str):
        name = f"{package}{name}" if not name.startswith("..") else None
    return import_module(name) if isinstance(name, str) and not name.startswith(".") else _import_unknown()


def _absolute(path: object) -> object:
    name, folder = disk.name_of(path), disk.locate(".")
    return Unknown(_FILES, str) if name is None or folder is None else posixpath.normpath(posixpath.join(folder, name))


class _Environment(dict[str, Any], Object):
    """A variable has what the program set, or else the default that it gives, or else is unknown. A package's
    switches are taken to be unset."""

    def __missing__(self, name: str) -> Unknown:
        return Unknown(_VARIABLE, str)

    def __setitem__(self, name: str, value: object) -> None:
        if value is None or isinstance(value, int | float | list | tuple):
            type_error("an environment variable must be a text")
        touch(self)
        dict.__setitem__(self, name, value)

    def __contains__(self, name: object) -> Any:
        return dict.__contains__(self, name) or (not current().within and Unknown(_VARIABLE, bool))

    def get(self, key: Any, default: object = None) -> Any:
        return dict.get(self, key, Unknown(_VARIABLE, harmless=True) if default is None else assumed(default))


def _own_module(name: str) -> object:
    if name != "__main__":
        return runtime().patches.get((ModuleTable.NAME, name), runtime().modules.get(name))
    frame = Frame("module", current().source, None)
    frame.names = runtime().main
    return UserModule("__main__", frame, None)


class _Modules(Object):
    """`sys.modules`, in which a package finds the module of a function that registers itself."""

    def __getitem__(self, name: object) -> object:
        return (_own_module(name) or import_module(name)) if isinstance(name, str) else _import_unknown()

    def __contains__(self, name: object) -> Any:
        return Unknown("which modules have been imported is not known", bool)


class _Words(list[Any], Object):
    """`sys.argv` in a check, which goes on without a word that the program counts on."""

    def __getitem__(self, position: object) -> Any:
        if isinstance(position, int) and position >= len(self):
            return Unknown(f"sys.argv[{position}] was not given after --", str)
        return get_item(list(self), position)


class _Path(Object):
    """A path is text. What is at it is unknown."""

    def __init__(self, *parts: object) -> None:
        self._text = _on_paths(lambda *words: str(PurePosixPath(*words)), str)(*parts)

    def __truediv__(self, other: object) -> _Path:
        return _Path(self, other)

    def __rtruediv__(self, other: object) -> _Path:
        return _Path(other, self)

    def __repr__(self) -> Any:
        return self._text

    __fspath__ = __repr__

    def __eq__(self, other: object) -> Any:
        return isinstance(other, _Path) and binary("eq", self._text, other._text)

    def __hash__(self) -> int:
        return hash(self._text)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(Path, name):
            raise AttributeError(name)
        if name in ("name", "stem", "suffix", "parts", "parent"):
            part = _on_paths(
                lambda text: _as_plain(getattr(PurePosixPath(text), name)), None if name == "parts" else str
            )(self)
            return _Path(part) if name == "parent" else part
        if name == "parents" and isinstance(self._text, str):
            return tuple(_Path(str(folder)) for folder in PurePosixPath(self._text).parents)
        if name == "open":
            return Native(name, partial(call, BUILTINS["open"], self))
        if name == "read_text":
            return Native(
                name, lambda encoding=None: call(get_attribute(call(BUILTINS["open"], self, encoding=encoding), "read"))
            )
        if name in ("write_text", "write_bytes", "unlink", "rmdir", "rename", "replace"):
            moved = (0, 1) if name in ("rename", "replace") else (0,)
            return Native(name, partial(_acting(f"Path.{name}", disk.write, *moved), self))
        if name in ("with_suffix", "with_name", "with_stem", "joinpath"):
            change = _on_paths(lambda text, *words: str(getattr(PurePosixPath(text), name)(*words)), str)
            return Native(name, lambda *words: _Path(change(self, *words)))
        if name in ("resolve", "absolute", "expanduser"):
            return Native(name, lambda strict=False: self if name == "expanduser" else _Path(_absolute(self)))
        if name in ("exists", "is_file", "is_dir"):
            return Native(name, partial(_is_there(getattr(os.path, name.replace("_", ""))), self))
        return Unknown("tensorcli does not read or write a file through a Path", harmless=current().shapes_only)

    @staticmethod
    def cwd() -> _Path:
        return _Path(Unknown("it depends on the machine", str))

    home = cwd


def _as_plain(part: object) -> object:
    return str(part) if isinstance(part, PurePosixPath) else part


def _on_paths(function: Callable[..., Any], kind: type | None) -> Callable[..., Any]:
    def apply(*parts: object) -> object:
        texts = [part._text if isinstance(part, _Path) else part for part in parts]
        check_length(sum(len(text) for text in texts if isinstance(text, str)), "string")
        return plain(function, kind)(*texts)

    return apply


def _argv(_: object) -> list[str]:
    state = runtime()
    if current().shapes_only and not isinstance(state.argv, _Words):
        state.argv = _Words(state.argv)
    return state.argv


def _replace_list(field: str, _: object, items: object) -> None:
    held = getattr(runtime(), field)
    touch(held)
    restore(held, listed(items))


def _version(_: object) -> Record:
    """The program may be meant for another Python than the host's."""
    return Record("version_info", major=3, minor=symbol(None, 6, 99), micro=symbol(low=0))


@harmless("...")
def _filter_warnings(action: object) -> None:
    if action == "error":
        unsupported("warnings are not followed, and from here on one may be an error")


_PATH_TO_PATH = ("join", "dirname", "basename", "normpath")
_CLOCKS = ("time", "perf_counter", "process_time", "monotonic", "clock")

MODULES: dict[str, dict[str, object]] = {
    "os": {
        "sep": "/",
        "environ": property(lambda _: current().state(_Environment)),
        "getenv": lambda key, default=None: current().state(_Environment).get(key, default),
        "getcwd": lambda: _absolute("."),
        "fspath": _on_paths(str, str),
        "chdir": _acting("os.chdir", disk.chdir, 0),
        **{
            name: _acting(f"os.{name}", disk.write, 0, 1)
            for name in ("remove", "unlink", "rmdir", "rename", "replace", "symlink", "link")
        },
        "system": _acting("os.system", disk.command, 0),
        "listdir": _list_folder,
        "makedirs": harmless("name mode exist_ok")(lambda: _acting("os.makedirs", disk.write)()),
        "cpu_count": _unknown("it depends on the machine", int),
    },
    "os.path": {
        **{name: _on_paths(getattr(posixpath, name), str) for name in _PATH_TO_PATH},
        **{name: _on_paths(getattr(posixpath, name), None) for name in ("split", "splitext")},
        **dict.fromkeys(("abspath", "realpath"), _absolute),
        "expanduser": lambda path: path,
        **{name: _is_there(getattr(os.path, name)) for name in ("exists", "isfile", "isdir")},
    },
    "pathlib": dict.fromkeys(("Path", "PurePath", "PosixPath"), _Path),
    "shutil": {
        **{name: _acting(f"shutil.{name}", disk.write, 1) for name in ("copy", "copy2", "copyfile")},
        "rmtree": _acting("shutil.rmtree", disk.write, 0),
        "move": _acting("shutil.move", disk.write, 0, 1),
    },
    "pickle": {"load": _unpickle, "loads": _unpickle, "dump": _pickle},
    "datetime": {},
    "importlib": {"import_module": _import_module, "reload": reload},
    "glob": {"glob": _file_names},
    "warnings": dict.fromkeys(("simplefilter", "filterwarnings"), _filter_warnings),
    "sys": {
        "argv": property(_argv, partial(_replace_list, "argv")),
        "path": property(lambda _: runtime().search_path, partial(_replace_list, "search_path")),
        "exit": BUILTINS["exit"],
        "maxsize": sys.maxsize,
        "version_info": property(_version),
        "modules": property(lambda _: _Modules() if current().within else ModuleTable(_own_module)),
        "stdout": property(lambda _: current().state(StandardOutput)),
        "__stdout__": property(lambda _: current().state(StandardOutput)),
    },
    "time": {**dict.fromkeys(_CLOCKS, lambda: PlainNumber("it depends on the clock", float)), "sleep": _sleep},
    "string": {
        name: getattr(string, name)
        for name in (
            "ascii_letters",
            "ascii_lowercase",
            "ascii_uppercase",
            "digits",
            "punctuation",
            "printable",
            "whitespace",
        )
    },
}
