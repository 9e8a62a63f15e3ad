"""JSON, TOML and YAML, each parsed by its library. An integer keeps its place in the file, for causes and fixes."""

from __future__ import annotations

import ast
import json
import os
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.calling import may_run
from tensorcli.lang.exceptions import built_in
from tensorcli.lang.frames import fresh, runtime
from tensorcli.lang.imports import as_shown
from tensorcli.lang.natives import Raised
from tensorcli.lang.text_files import TextFile
from tensorcli.lang.unknown_data import OpenFile
from tensorcli.shapes import made
from tensorcli.source import Source, SourceError, Span
from tensorcli.values import Object, Unknown, current, disk, unsupported

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000  # counted with YAML's aliases written out
MAX_DEPTH = 50

Parser = Callable[[str], Any]

_INTEGER = re.compile(r"(?<![\w.+\\-])-?(?:0|[1-9][\d_]{0,17})(?![\w.:-])")
_FIRST_MARK = 7_310_000_000

JSONDecodeError = type("JSONDecodeError", (built_in("ValueError"),), {})
_TOMLDecodeError = type("TOMLDecodeError", (built_in("ValueError"),), {})
_YAMLError = type("YAMLError", (built_in("Exception"),), {})


class Malformed(Exception):
    """The text is not of its format. Its arguments are the class of the library's exception, and the problem."""


def parse_json(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError as error:
        raise Malformed(JSONDecodeError, f"JSON: {error}") from None


def parse_toml(text: str) -> object:
    import tomllib

    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise Malformed(_TOMLDecodeError, f"TOML: {error}") from None


@cache
def _yaml_loader(omegaconf: bool) -> Any:
    import yaml

    def scan(self: Any) -> None:
        if self.flow_level + len(self.indents) > MAX_DEPTH:  # the scanner slows with each level
            raise RecursionError
        yaml.SafeLoader.fetch_more_tokens(self)

    loader: Any = type("Loader", (yaml.SafeLoader,), {"fetch_more_tokens": scan})
    if omegaconf:  # for PyYAML itself, 1e-3 is a string
        exponent = re.compile(r"[-+]?\d[\d_]*(\.[\d_]*)?[eE][-+]?\d+$")
        loader.add_implicit_resolver("tag:yaml.org,2002:float", exponent, list("-+0123456789"))
    return loader


def parse_yaml(text: str, omegaconf: bool = False) -> object:
    import yaml

    try:
        loader = _yaml_loader(omegaconf)(text)
        root = loader.get_single_node()
        waiting = [root]  # aliases can make a short text huge, so it is measured before it is built
        for node in waiting:
            if len(waiting) > 2 * MAX_VALUES:
                unsupported(f"this YAML is past the limit of {MAX_VALUES:,} values")
            if isinstance(node, yaml.CollectionNode):
                waiting += node.value if isinstance(node, yaml.SequenceNode) else [n for p in node.value for n in p]
        return root and loader.construct_document(root)
    except (yaml.constructor.ConstructorError, ValueError, LookupError, AttributeError) as error:
        unsupported(f"this YAML has a value that is not read: {getattr(error, 'problem', error)}"[:200])
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f": line {mark.line + 1} column {mark.column + 1}" if mark else ""
        raise Malformed(_YAMLError, f"YAML: {getattr(error, 'problem', error)}{place}") from None


class _Placer:
    """The parsers give no positions. So the text is parsed again, with each integer replaced by its serial number."""

    def __init__(self, source: Source, parse: Parser) -> None:
        self.source, self.count = source, 0
        self.found = list(_INTEGER.finditer(source.text)) if source.path else []
        earlier = vars(source).get("tree")  # a file that is read again keeps its places
        self.statements = {(each.lineno, each.col_offset): each for each in (earlier.body if earlier else ())}
        serials = iter(range(_FIRST_MARK, _FIRST_MARK + len(self.found)))
        try:
            self.marked = self.found and parse(_INTEGER.sub(lambda _: str(next(serials)), source.text))
        except Malformed:
            self.marked = None

    def placed(self, value: Any, twin: Any, key: object = "", depth: int = 0) -> Any:
        self.count += 1
        if self.count > MAX_VALUES or depth > MAX_DEPTH:
            unsupported(f"{self.source.name} is past the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels")
        if type(value) is int and type(twin) is int and 0 <= twin - _FIRST_MARK < len(self.found):
            return made(value, "literal", span=self._span(value, twin - _FIRST_MARK, key))
        if not isinstance(value, list | dict):
            plain = isinstance(value, str | int | float | None)
            return value if plain else Unknown(f"a {type(value).__name__} in {self.source.name} is not followed")
        twin = twin if type(twin) is type(value) and len(twin) == len(value) else value
        if isinstance(value, list):
            return fresh([self.placed(item, other, key, depth + 1) for item, other in zip(value, twin)])
        pairs = zip(value.items(), twin.values())
        return fresh(
            {self.placed(name, None): self.placed(item, other, name, depth + 1) for (name, item), other in pairs}
        )

    def _span(self, value: int, serial: int, key: object) -> Span:
        """To the search for causes, the file is a list of assignments such as `hidden = 64`."""
        line, column = self.source.position(self.found[serial].start())
        start = len(self.source.lines[line - 1][: column - 1].encode())
        end = start + len(self.found[serial][0])
        at: Any = {"lineno": line, "end_lineno": line, "col_offset": start, "end_col_offset": end}
        statement = ast.Assign([ast.Name(str(key), ast.Store(), **at)], ast.Constant(value, **at), **at)
        return Span(self.source, self.statements.setdefault((line, start), statement).value, None, runtime().facts)


def parsed(source: Source, parse: Parser) -> Any:
    try:
        if len(source.text) > MAX_BYTES:
            unsupported(f"{source.name} is past the limit of {MAX_BYTES // 1024} KiB for a config")
        value, placer = parse(source.text), _Placer(source, parse)
    except RecursionError:
        unsupported(f"{source.name} is past the limit of {MAX_DEPTH} levels")
    except Malformed as malformed:
        kind, problem = malformed.args
        message = f"{source.name} is not valid {' '.join(problem.split())[:200]}"
        raise Raised(kind(message), Diagnostic("error", "value", message)) from None
    value = placer.placed(value, placer.marked)
    source.tree = ast.Module(list(placer.statements.values()), [])
    return value


def source_at(file: object) -> Source | Unknown:
    """The text of a config file, or what a fix on trial has made of it."""
    found = disk.find(file)
    if not isinstance(found, disk.OnDisk):
        return found if isinstance(found, Unknown) else Unknown("the program writes this file")
    if os.path.getsize(found.path) > MAX_BYTES or found.path.endswith((".py", ".ipynb")):
        return Unknown(f"{found.name} is not read: a config may have {MAX_BYTES // 1024} KiB")
    try:
        return runtime().host.read(as_shown(found.path))
    except SourceError as error:
        return Unknown(error.message)


def load(parse: Parser, stream: object) -> Any:
    """`stream` is an open file, all of its text, or other text."""
    stream = stream.read() if isinstance(stream, TextFile) else stream
    if isinstance(stream, str):
        current().spend(len(stream) // 16)
        return parsed(Source(stream, "this text"), parse)
    if not isinstance(stream, Unknown):
        unsupported("a config is read only from text, or from a file that `open` gave")
    source = source_at(stream.file) if isinstance(stream, OpenFile) else Unknown(stream.gap)
    return source if isinstance(source, Unknown) else parsed(source, parse)


_LOADER = Object()  # they differ only in the tags that they allow, and no such tag is read


def _load_yaml(stream: object, Loader: object = None) -> object:
    if Loader is None:
        Unknown("PyYAML 6 no longer loads without a Loader").report()
    if Loader not in (_LOADER, None):
        unsupported("this YAML loader is not supported")
    return load(parse_yaml, stream)


def _load_toml(f: object) -> object:
    """The `toml` package also takes a path."""
    return load(parse_toml, OpenFile(f) if disk.name_of(f) else f)


def reader(parse: Parser) -> Callable[..., Any]:
    """An option such as `object_hook` may change what is read."""

    def read(stream: object, **options: object) -> Any:
        if not options:
            return load(parse, stream)
        unknown = Unknown(f"reading with {min(options)}= is not followed")
        for option in options.values():
            may_run(option, unknown)
        return unknown

    return read


_TOML = {"load": reader(parse_toml), "loads": reader(parse_toml), "TOMLDecodeError": _TOMLDecodeError}

MODULES: dict[str, dict[str, object]] = {
    "yaml": {
        **dict.fromkeys(("safe_load", "full_load", "unsafe_load"), reader(parse_yaml)),
        **dict.fromkeys(("Loader", "SafeLoader", "FullLoader", "UnsafeLoader", "CLoader", "CSafeLoader"), _LOADER),
        "load": _load_yaml,
        "YAMLError": _YAMLError,
    },
    **dict.fromkeys(("tomllib", "tomli"), _TOML),
    "toml": {"load": _load_toml, "loads": reader(parse_toml)},
}
