"""argparse: the host's own parser reads the words after `--`, and the program's defaults pass through it."""

from __future__ import annotations

import argparse
import ast
from typing import Any, NoReturn

from tensorcli.lang.exceptions import leave
from tensorcli.lang.frames import runtime, seen
from tensorcli.lang.protocols import call, listed
from tensorcli.lang.stdlib.annotations import Namespace
from tensorcli.source.memo import per_node
from tensorcli.values import Object, Unknown, current, fail, touch, unsupported
from tensorcli.values.arguments import harmless, require_read
from tensorcli.values.calls import PLAIN_TYPES

_ACTIONS = ("store", "store_true", "store_false", "store_const", "append", "extend", "count")
BOOLEAN_OPTIONAL = Object()


class _HostParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        fail("arguments", f"the program refuses the words after --: {message}", raises="SystemExit")


class _Action(Object):
    dest: object

    def __init__(self, dest: object, options: dict[str, object]) -> None:
        self.__dict__.update(dest=dest, _options=options)

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name in ("choices", "const", "default", "dest", "nargs", "required", "type"):
            touch(options := self.__dict__["_options"])
            options[name] = value


class ArgumentParser(Object):
    @harmless("prog usage description epilog * formatter_class conflict_handler add_help exit_on_error help")
    def __init__(self, *, parents: Any = (), argument_default: object = None, allow_abbrev: bool = True) -> None:
        if not all(isinstance(parent, ArgumentParser) for parent in parents):
            unsupported("these parents of a parser are not known")
        self._declared = [entry for parent in parents for entry in parent._declared]
        self._defaults: dict[str, object] = {key: item for parent in parents for key, item in parent._defaults.items()}
        self._commands: _Commands | None = None
        self._fallback, self._abbreviated = argument_default, allow_abbrev

    @harmless("* help metavar version deprecated")
    def add_argument(self, *names: Any, **options: object) -> _Action:
        require_read("add_argument", options, "action choices const default dest nargs required type")
        if self._fallback is not None:
            options.setdefault("default", self._fallback)
        word = next((name for name in names if name.startswith("--")), names[0])
        dest = options.get("dest") or (word.lstrip("-").replace("-", "_") if word.startswith("-") else word)
        if any(set(names) & set(earlier) for earlier, _ in self._declared) and word.startswith("-"):
            Unknown(f"{word} is declared twice, which most parsers refuse").report()
        touch(self._declared)
        self._declared.append((names, options))
        return _Action(dest, options)

    def set_defaults(self, **defaults: object) -> None:
        self._defaults = self._defaults | defaults

    @harmless("title description * required")
    def add_argument_group(self) -> ArgumentParser:
        return self

    add_mutually_exclusive_group = add_argument_group

    @harmless("* title description prog help metavar required")
    def add_subparsers(self, *, dest: str | None = None) -> _Commands:
        self._commands = _Commands(dest)
        return self._commands

    @harmless("...")
    def print_help(self) -> None:
        return None

    print_usage = print_help

    def error(self, message: object) -> None:
        leave(2)

    def exit(self, status: object = 0, message: object = None) -> None:
        leave(status)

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

    def parse_known_args(self, args: object = None, namespace: object = None) -> tuple[Namespace, list[str]]:
        if namespace is not None:
            if isinstance(namespace, Object):
                current().spoil(namespace, Unknown("parsing into a namespace is not supported"))
            unsupported("parsing into a namespace is not supported")
        parser = _HostParser(add_help=False, conflict_handler="resolve", allow_abbrev=self._abbreviated)
        try:
            self._fill(parser, supposing=args is None and current().shapes_only)
        except argparse.ArgumentError as error:
            unsupported(f"these arguments cannot be declared: {error}")
        words = runtime().argv[1:] if args is None else listed(args)
        found, rest = parser.parse_known_args(words)
        parsed = Namespace(**vars(found))
        runtime().not_given |= {name for name, value in vars(found).items() if value is None and args is None}
        if self._commands is not None and not self._commands._parsers.keys() & set(words):
            runtime().exposed[id(parsed)] = parsed  # the program counts on a command, which would add its own options
        return parsed, rest

    def parse_args(self, args: object = None, namespace: object = None) -> Namespace:
        found, rest = self.parse_known_args(args, namespace)
        if rest:
            _HostParser(add_help=False).error(f"it does not know {' '.join(rest)}")
        return found


class _Commands(Object):
    def __init__(self, dest: str | None) -> None:
        self._dest = dest
        self._parsers: dict[str, ArgumentParser] = {}

    def add_parser(self, name: str, *, aliases: object = (), **options: Any) -> ArgumentParser:
        self._parsers = self._parsers | dict.fromkeys([name, *listed(aliases)], ArgumentParser(**options))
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
    if action not in (*_ACTIONS, BOOLEAN_OPTIONAL):
        unsupported("this argparse action is not supported")
    host["action"] = argparse.BooleanOptionalAction if action is BOOLEAN_OPTIONAL else action
    if convert is not None:
        host["type"] = lambda word: call(convert, word)
    positional = not name.startswith("-")
    if not positional and isinstance(choices := seen(options.get("choices")), list | tuple):
        host["choices"] = choices if set(map(type, choices)) <= PLAIN_TYPES else None
    if options.get("required") or (positional and host.get("nargs") not in ("?", "*")):
        # A check goes on without a required word, with the author's example if there is one.
        if host.get("default") is None:
            host["default"] = _not_given(name, options)
        if positional:
            host["nargs"] = "*" if "nargs" in host else "?"
    return host


MODULES: dict[str, dict[str, object]] = {
    "argparse": {
        "ArgumentParser": ArgumentParser,
        "SUPPRESS": argparse.SUPPRESS,
        "REMAINDER": argparse.REMAINDER,
        "Namespace": Namespace,
        "BooleanOptionalAction": BOOLEAN_OPTIONAL,
    }
}
