"""os, sys, time and their kin. Nothing here touches the machine: what it would say is unknown."""

from __future__ import annotations

import posixpath
import string
import sys
from collections.abc import Callable
from typing import Any

from tensorcli.lang.builtins import plain
from tensorcli.lang.frames import runtime
from tensorcli.lang.names import BUILTINS
from tensorcli.shapes import symbol
from tensorcli.values import Object, OpenList, Unknown, current


def _unknown(reason: str, kind: type) -> Callable[..., Unknown]:
    return lambda *_, **__: Unknown(reason, kind)


def _file_names(*_: Any, **__: Any) -> OpenList:
    return OpenList(symbol(), Unknown("it depends on the files", str))


class _Environment(dict[str, Any], Object):
    """A program is followed with its defaults, as if no variable were set."""

    def __missing__(self, name: str) -> Unknown:
        return Unknown("it is an environment variable", str)


_PATH_TO_PATH = ("join", "dirname", "basename", "normpath")
_CLOCKS = ("time", "perf_counter", "process_time", "monotonic", "clock")

MODULES: dict[str, dict[str, object]] = {
    "os": {
        "sep": "/",
        "environ": property(lambda _: current().state(_Environment)),
        "getenv": lambda key, default=None: current().state(_Environment).get(key, default),
        "getcwd": lambda: ".",
        "listdir": _file_names,
        "cpu_count": _unknown("it depends on the machine", int),
    },
    "os.path": {
        **{name: plain(getattr(posixpath, name), str) for name in _PATH_TO_PATH},
        **{name: plain(getattr(posixpath, name), None) for name in ("split", "splitext")},
        **dict.fromkeys(("abspath", "realpath", "expanduser"), lambda path: path),
        **dict.fromkeys(("exists", "isfile", "isdir"), _unknown("it depends on the files", bool)),
    },
    "glob": {"glob": _file_names},
    "sys": {
        "argv": property(lambda _: runtime().argv),
        "path": property(lambda _: runtime().search_path),
        "exit": BUILTINS["exit"],
        "maxsize": sys.maxsize,
    },
    "time": {**dict.fromkeys(_CLOCKS, _unknown("it depends on the clock", float)), "sleep": lambda _: None},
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
