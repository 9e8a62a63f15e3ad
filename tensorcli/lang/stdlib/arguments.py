"""argparse: the host's own parser reads the words after `--`, and the program's defaults pass through it."""

from __future__ import annotations

import argparse
from typing import Any, NoReturn

from tensorcli.lang.frames import runtime
from tensorcli.lang.protocols import call, listed
from tensorcli.lang.stdlib.records import Namespace
from tensorcli.values import Object, Unknown, fail, touch, unsupported

_ACTIONS = ("store", "store_true", "store_false", "store_const", "append", "extend", "count")
_BOOLEAN_OPTIONAL = Object()


class _HostParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        fail("arguments", f"the program refuses the words after --: {message}", raises="SystemExit")


class ArgumentParser(Object):
    def __init__(self, *_: Any, **options: Any) -> None:
        self._declared = [entry for parent in options.get("parents", ()) for entry in parent._declared]
        self._defaults: dict[str, Any] = {}

    def add_argument(self, *names: Any, **options: Any) -> None:
        touch(self._declared)
        self._declared.append((names, options))

    def set_defaults(self, **defaults: Any) -> None:
        self._defaults = self._defaults | defaults

    def add_argument_group(self, *_: Any, **__: Any) -> ArgumentParser:
        return self

    add_mutually_exclusive_group = add_argument_group

    def print_help(self, *_: Any) -> None:
        return None

    def parse_known_args(self, args: Any = None) -> tuple[Namespace, list[str]]:
        parser = _HostParser(add_help=False, conflict_handler="resolve")
        for names, options in self._declared:
            parser.add_argument(*names, **_host_options(names[0], options))
        parser.set_defaults(**self._defaults)
        found, rest = parser.parse_known_args(runtime().argv[1:] if args is None else listed(args))
        return Namespace(**vars(found)), rest

    def parse_args(self, args: Any = None) -> Namespace:
        found, rest = self.parse_known_args(args)
        if rest:
            _HostParser(add_help=False).error(f"it does not know {' '.join(rest)}")
        return found


def _host_options(name: str, options: dict[str, Any]) -> dict[str, Any]:
    host: dict[str, Any] = {key: options[key] for key in ("default", "dest", "nargs", "const") if key in options}
    action, convert = options.get("action", "store"), options.get("type")
    if action not in (*_ACTIONS, _BOOLEAN_OPTIONAL):
        unsupported("this argparse action is not supported")
    host["action"] = argparse.BooleanOptionalAction if action is _BOOLEAN_OPTIONAL else action
    if convert is not None:
        host["type"] = lambda word: call(convert, word)
    positional = not name.startswith("-")
    if options.get("required") or (positional and host.get("nargs") not in ("?", "*")):
        # A check goes on without a required word.
        kind = None if "nargs" in host else getattr(convert, "host_type", None) if convert else str
        host["default"] = Unknown(f"{name} was not given after --", kind)
        if positional:
            host["nargs"] = "*" if "nargs" in host else "?"
    return host


MODULES: dict[str, dict[str, object]] = {
    "argparse": {"ArgumentParser": ArgumentParser, "Namespace": Namespace, "BooleanOptionalAction": _BOOLEAN_OPTIONAL}
}
