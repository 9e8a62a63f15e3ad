"""click, tyro, Fire and absl's flags: the defaults, or the words after `--`, reach the program's function."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from tensorcli.lang.exceptions import built_in, leave
from tensorcli.lang.frames import ABSENT, runtime
from tensorcli.lang.functions import Function
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import call, get_attribute, listed
from tensorcli.lang.stdlib.arguments import BOOLEAN_OPTIONAL, ArgumentParser
from tensorcli.lang.stdlib.configs.nodes import field_values
from tensorcli.lang.stdlib.inspection import unwrapped
from tensorcli.lang.stdlib.records import declared_types
from tensorcli.values import Object, Unknown, current, fail, touch, unsupported
from tensorcli.values.arguments import harmless, require_read

_PLAIN = ("int", "float", "str")


def _unread(reason: str) -> Native:
    return Native("type", lambda _: Unknown(reason))


def _converted(kind: str, optional: bool, word: str) -> object:
    return None if optional and word == "None" else call(BUILTINS[kind], word)


def _declare_fields(parser: ArgumentParser, subject: Any, prefix: str = "") -> Callable[[dict[str, Any]], object]:
    """Gives `parser` an option for each field or parameter, and returns what builds `subject` from their values."""
    if isinstance(subject, Function):
        arguments = (*subject.definition.args.args, *subject.definition.args.kwonlyargs)
        types = {one.arg: ast.unparse(one.annotation) if one.annotation else "" for one in arguments}
        defaults = subject.defaults
    elif hasattr(subject, "_dataclass"):
        types = {name: kind for name, kind in declared_types(subject).items() if subject._dataclass[name].init}
        defaults = field_values(subject)
    else:
        unsupported("tyro.cli is supported only for a dataclass or a function")
    builders: dict[str, Callable[[dict[str, Any]], object]] = {}
    for name, kind in types.items():
        key, default = prefix + name, defaults.get(name, ABSENT)
        inner = runtime().main.get(kind) if default is ABSENT else default
        if hasattr(inner, "_dataclass"):
            builders[name] = _declare_fields(parser, inner, f"{key}.")
            continue
        if "Positional" in kind or (kind.lower().startswith("tyro") and runtime().argv[1:]):
            unsupported(f"the annotation of {name} is not supported")
        options: dict[str, object] = {"type": _unread(f"reading --{key} as {kind} is not followed"), "nargs": "+"}
        if kind == "bool":
            options = {"action": BOOLEAN_OPTIONAL}
        elif found := re.fullmatch(r"(?:Optional\[)?(int|float|str)(?:]| \| None)?|(Literal)\[['\"].*", kind):
            optional = "None" in kind or "Optional" in kind
            options = {"type": Native("type", partial(_converted, found[1] or "str", optional))}
        elif found := re.fullmatch(r"(?i)(list|tuple)\[(int|float|str)(?:, \2|, \.\.\.)*]", kind):
            options = {"type": BUILTINS[found[2]], "nargs": "+"}
        parser.add_argument(*{f"--{key}", f"--{key.replace('_', '-')}"}, dest=key, default=_UNSET, **options)
        default = Unknown(f"--{key} was not given after --") if default is ABSENT else default
        builders[name] = partial(_field_value, key, default, kind)
    maker = subject if isinstance(subject, type | Function) else type(subject)
    return lambda values: call(maker, **{name: build(values) for name, build in builders.items()})


_UNSET = Object()


def _field_value(key: str, default: object, kind: str, values: dict[str, Any]) -> object:
    value = values[key]
    if isinstance(value, list) and isinstance(value[0], Unknown):
        return value[0]
    return default if value is _UNSET else tuple(value) if kind.lower().startswith("tuple") else value


@harmless("* prog description use_underscores console_outputs")
def _tyro_cli(f: object, *, args: object = None, default: object = None) -> object:
    parser = ArgumentParser(allow_abbrev=False)
    build = _declare_fields(parser, f if default is None else default)
    return build(vars(parser.parse_args(runtime().argv[1:] if args is None else args)))


def _fire_value(word: str) -> object:
    """Fire reads a word as Python, and bare names in it as text."""
    try:
        return ast.literal_eval(word)
    except (ValueError, SyntaxError):
        return Unknown(f"how Fire reads {word} is not followed") if re.search(r"[,(\[{'\"#]", word) else word


@harmless("* name")
def _fire(component: Any = None, command: object = None) -> object:
    """A function, or one that the first word picks from a dict or from the script."""
    words = listed(runtime().argv[1:] if command is None else command)
    if component is None or isinstance(component, dict):
        if not words:
            unsupported("no command was given after --")
        component = (component or runtime().main).get(words.pop(0).replace("-", "_"))
    if not isinstance(function := unwrapped(component), Function) or isinstance(command, str):
        unsupported("fire.Fire is supported only for a function")
    given: dict[str, object] = {}
    while words:
        name, equals, word = (flag := words.pop(0)).removeprefix("--").partition("=")
        name = name.replace("-", "_")
        if not flag.startswith("--") or (name not in function.parameters and not function.definition.args.kwarg):
            unsupported(f"Fire is followed only with options of the form --name value, not {flag}")
        if not (equals or (words and not re.match(r"--|-[a-zA-Z]", words[0]))):
            given[name] = not name.startswith("no") or name in function.parameters or unsupported(f"{flag} is not read")
        else:
            given[name] = _fire_value(word if equals else words.pop(0))
    missing = [name for name in function.parameters if name not in function.defaults]
    return call(component, **{name: Unknown(f"--{name} was not given after --") for name in missing} | given)


class _Command(Object):
    def __init__(self, callback: Any, name: object, is_group: bool) -> None:
        self.callback, self._is_group = callback, is_group
        self.name = name or get_attribute(callback, "__name__").lower().replace("_", "-")
        self._commands: dict[object, _Command] = {}

    @harmless("* help short_help epilog no_args_is_help hidden")
    def command(self, name: object = None) -> object:
        return Native("command", lambda function: self.add_command(_Command(function, name, False)))

    def add_command(self, cmd: _Command, name: object = None) -> _Command:
        self._commands = self._commands | {name or cmd.name: cmd}
        return cmd

    @harmless("* prog_name")
    def __call__(self, args: object = None, *, standalone_mode: object = True) -> object:
        words = listed(runtime().argv[1:] if args is None else args)
        own = next((at for at, word in enumerate(words) if word in self._commands), len(words))
        if self._is_group and own == len(words):
            unsupported("no command of this group was given after --")
        parser, many = ArgumentParser(allow_abbrev=False), {}
        for names, options in reversed(getattr(self.callback, "attributes", {}).get("__click_params__", ())):
            action = parser.add_argument(*names, **options)
            if "nargs" in options or options.get("action") == "append":
                many[str(action.dest)] = 0 if "nargs" in options else len(options["default"])  # argparse keeps those
        values = vars(parser.parse_args(words[:own]))
        values |= {
            name: tuple(values[name][kept:] or values[name])
            for name, kept in many.items()
            if isinstance(values[name], list)
        }
        result = call(self.callback, **values)
        if self._is_group:
            result = self._commands[words[own]](words[own + 1 :], standalone_mode=False)
        return leave() if standalone_mode else result


def _command(is_group: bool) -> Callable[..., object]:
    @harmless("* help short_help epilog no_args_is_help hidden context_settings")
    def command(name: object = None) -> object:
        if isinstance(name, Function):
            return _Command(name, None, is_group)
        return Native("command", lambda function: _Command(function, name, is_group))

    return command


@harmless("* help metavar show_default show_choices hidden envvar")
def _parameter(*names: str, default: Any = None, type: Any = None, **options: Any) -> Native:
    require_read("click.option", options, "required is_flag multiple nargs count")
    flags = [name.split("/")[0].strip() for name in names if name.startswith("-")]
    named = [name for name in names if not name.startswith("-")] or [max(flags, key=len).lstrip("-")]
    dest = named[0].replace("-", "_").lower()
    if type is None:
        type = BUILTINS["float" if isinstance(default, float) else "int" if isinstance(default, int) else "str"]
        type = BUILTINS["bool"] if isinstance(default, bool) else type
    if type is BUILTINS["float"] and isinstance(default, int):
        default = float(default)
    elif type is BUILTINS["bool"]:
        type = Native("bool", lambda word: word.lower() in ("1", "true", "t", "yes", "y", "on"))
    elif isinstance(type, tuple) or callable(default):
        type, default = _unread(reason := f"the value of {dest} is not followed"), Unknown(reason)
    declared = {"default": default, "type": type, "required": options.get("required", not flags)}
    if any("/" in name for name in names):
        declared = {"default": default or False, "action": BOOLEAN_OPTIONAL}
    elif options.get("is_flag") or options.get("count"):
        action = "count" if options.get("count") else "store_false" if default else "store_true"
        declared = {"default": default or (0 if action == "count" else False), "action": action}
    elif options.get("multiple"):
        declared |= {"action": "append", "default": listed(default or ())}
    elif options.get("nargs", 1) != 1:
        declared["nargs"] = "*" if options["nargs"] == -1 else options["nargs"]

    def decorate(function: Any) -> object:
        if not isinstance(function, Function):
            unsupported("the function that takes this option is not known")
        entry = (flags, declared | {"dest": dest}) if flags else ([dest], declared)
        function.attributes["__click_params__"] = [*listed(function.attributes.get("__click_params__", ())), entry]
        return function

    return Native("option", decorate)


def _click_type(name: str) -> Callable[..., object]:
    """Bounds and choices only refuse words."""
    accepted = "min max * min_open max_open choices exists file_okay dir_okay readable writable"
    return harmless(accepted)(lambda: BUILTINS[name])


class Flags(Object):
    """The values of absl's flags."""

    def _program_getattr(self, name: str) -> object:
        return Unknown(f"the flag {name} is defined somewhere that is not followed")

    def __call__(self, argv: object, known_only: object = False) -> object:
        return argv


class _Holder(Object):
    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def value(self) -> object:
        return vars(current().state(Flags))[self.name]


def define(name: str, default: Any, kind: Any = str) -> _Holder:
    """Defines a flag."""
    words = [part for word in runtime().argv[1:] for part in word.split("=", 1)]
    value = default
    if kind is bool and (f"--{name}" in words or f"--no{name}" in words):
        following = [*words, ""][words.index(f"--{name}") + 1] if f"--{name}" in words else "false"
        value = following.lower() not in ("false", "0")
    elif f"--{name}" in words[:-1]:
        value = words[words.index(f"--{name}") + 1]
    if isinstance(value, str) and kind is not str:
        try:
            value = value.split(",") if kind is list else value.lower() == "true" if kind is bool else kind(value)
        except ValueError:
            fail("value", f"the flag {name} cannot be {value!r}", raises="ValueError")
    flags = vars(current().state(Flags))
    touch(flags)
    flags[name] = float(value) if kind is float and isinstance(value, int) else value
    return _Holder(name)


def _defining(kind: type) -> Callable[..., object]:
    @harmless("...")
    def defined(name: str, default: object, *, required: object = False) -> _Holder:
        holder = define(name, default, kind)
        _require_flags([name] if required else [])
        return holder

    return defined


def _require_flags(flag_names: object) -> None:
    touch(flags := vars(current().state(Flags)))
    flags |= {
        name: Unknown(f"--{name} was not given after --") for name in listed(flag_names) if flags.get(name) is None
    }


def _run_app(main: object) -> None:
    leave(call(main, runtime().argv[:1]))


FLAG_KINDS = {"string": str, "enum": str, "integer": int, "float": float, "bool": bool, "boolean": bool, "list": list}

MODULES: dict[str, dict[str, object]] = {
    "fire": {"Fire": _fire},
    "tyro": {"cli": _tyro_cli},
    "click": {
        "command": _command(False),
        "group": _command(True),
        **dict.fromkeys(("option", "argument"), _parameter),
        **{name: _click_type("str") for name in ("Choice", "Path")},
        "IntRange": _click_type("int"),
        "FloatRange": _click_type("float"),
        **{name.upper().replace("STR", "STRING"): BUILTINS[name] for name in (*_PLAIN, "bool")},
    },
    "absl": {},
    "absl.app": {"run": _run_app, "UsageError": built_in("SystemExit")},  # `run` prints the usage, and exits
    "absl.flags": {
        "FLAGS": property(lambda _: current().state(Flags)),
        **{f"DEFINE_{name}": _defining(kind) for name, kind in FLAG_KINDS.items()},
        "mark_flag_as_required": lambda flag_name: _require_flags([flag_name]),
        "mark_flags_as_required": _require_flags,
    },
}
