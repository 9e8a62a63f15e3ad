"""argparse: the host's own parser reads the words after `--`, and the program's defaults pass through it."""

from __future__ import annotations

import argparse
import ast
from typing import Any, NoReturn

from tensorcli.lang.frames import runtime
from tensorcli.lang.natives import Exited
from tensorcli.lang.protocols import call, listed
from tensorcli.lang.stdlib.annotations import Namespace
from tensorcli.source.memo import per_node
from tensorcli.values import Object, Unknown, current, fail, touch, unsupported

_ACTIONS = ("store", "store_true", "store_false", "store_const", "append", "extend", "count")
_BOOLEAN_OPTIONAL = Object()


class _HostParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        fail("arguments", f"the program refuses the words after --: {message}", raises="SystemExit")


class ArgumentParser(Object):
    def __init__(self, *_: Any, **options: Any) -> None:
        self._declared = [entry for parent in options.get("parents", ()) for entry in parent._declared]
        self._defaults: dict[str, Any] = {}
        self._commands: _Commands | None = None

    def add_argument(self, *names: Any, **options: Any) -> None:
        touch(self._declared)
        self._declared.append((names, options))

    def set_defaults(self, **defaults: Any) -> None:
        self._defaults = self._defaults | defaults

    def add_argument_group(self, *_: Any, **__: Any) -> ArgumentParser:
        return self

    add_mutually_exclusive_group = add_argument_group

    def add_subparsers(self, dest: str | None = None, **_: Any) -> _Commands:
        self._commands = _Commands(dest)
        return self._commands

    def print_help(self, *_: Any) -> None:
        return None

    print_usage = register = print_help

    def error(self, *_: Any) -> None:
        raise Exited

    exit = error

    def _fill(self, parser: argparse.ArgumentParser, supposing: bool) -> None:
        for names, options in self._declared:
            action = parser.add_argument(*names, **_host_options(names[0], options))
            needed = supposing and action.default is None and action.nargs != 0 and not _is_tested(action.dest)
            if needed:
                action.default = _not_given(names[-1], options)
        parser.set_defaults(**self._defaults)
        if self._commands is not None:
            commands = parser.add_subparsers(dest=self._commands._dest or argparse.SUPPRESS)
            for name, inner in self._commands._parsers.items():
                inner._fill(commands.add_parser(name, add_help=False, conflict_handler="resolve"), supposing)

    def parse_known_args(self, args: Any = None) -> tuple[Namespace, list[str]]:
        parser = _HostParser(add_help=False, conflict_handler="resolve")
        try:
            self._fill(parser, supposing=args is None and current().shapes_only)
        except argparse.ArgumentError as error:
            unsupported(f"these arguments cannot be declared: {error}")
        found, rest = parser.parse_known_args(runtime().argv[1:] if args is None else listed(args))
        return Namespace(**vars(found)), rest

    def parse_args(self, args: Any = None) -> Namespace:
        found, rest = self.parse_known_args(args)
        if rest:
            _HostParser(add_help=False).error(f"it does not know {' '.join(rest)}")
        return found


class _Commands(Object):
    def __init__(self, dest: str | None) -> None:
        self._dest = dest
        self._parsers: dict[str, ArgumentParser] = {}

    def add_parser(self, name: str, **options: Any) -> ArgumentParser:
        self._parsers = {**self._parsers, name: ArgumentParser(**options)}
        return self._parsers[name]


def _is_tested(option: str) -> bool:
    """Whether the program asks if an option was given. If it never does, it counts on getting it."""
    return any(option in _tested_attributes(source.tree) for source in runtime().sources)


@per_node
def _tested_attributes(tree: ast.Module) -> set[str]:
    nodes = list(ast.walk(tree))
    tests = [node.test for node in nodes if isinstance(node, ast.If | ast.IfExp | ast.While)]
    tests += [node for node in nodes if isinstance(node, ast.BoolOp)]
    return {node.attr for test in tests for node in ast.walk(test) if isinstance(node, ast.Attribute)}


def _not_given(name: str, options: dict[str, Any]) -> Unknown:
    convert = options.get("type")
    many = options.get("nargs", "?") != "?" or options.get("action") in ("append", "extend")
    kind = None if many else str if convert is None else getattr(convert, "host_type", None)
    return Unknown(f"{name} was not given after --", kind if kind in (int, float, bool, str) else None)


def _host_options(name: str, options: dict[str, Any]) -> dict[str, Any]:
    host: dict[str, Any] = {key: options[key] for key in ("default", "dest", "nargs", "const") if key in options}
    action, convert = options.get("action", "store"), options.get("type")
    if action in ("version", "help"):
        return {"action": "store_true", "default": argparse.SUPPRESS}
    if action not in (*_ACTIONS, _BOOLEAN_OPTIONAL):
        unsupported("this argparse action is not supported")
    host["action"] = argparse.BooleanOptionalAction if action is _BOOLEAN_OPTIONAL else action
    if convert is not None:
        host["type"] = lambda word: call(convert, word)
    positional = not name.startswith("-")
    if options.get("required") or (positional and host.get("nargs") not in ("?", "*")):
        # A check goes on without a required word.
        host["default"] = _not_given(name, options)
        if positional:
            host["nargs"] = "*" if "nargs" in host else "?"
    return host


MODULES: dict[str, dict[str, object]] = {
    "argparse": {"ArgumentParser": ArgumentParser, "Namespace": Namespace, "BooleanOptionalAction": _BOOLEAN_OPTIONAL}
}
