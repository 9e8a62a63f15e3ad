"""OmegaConf: nested settings that are read as attributes, with `${...}` worked out at each reading."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from tensorcli.lang.frames import ABSENT, fresh, runtime, seen
from tensorcli.lang.protocols import binary, call, get_attribute, listed, text_of
from tensorcli.lang.stdlib.configs import files
from tensorcli.lang.stdlib.records import declared_types
from tensorcli.lang.unknown_data import OpenFile
from tensorcli.source import Source
from tensorcli.values import Object, Unknown, current, disk, fail, touch, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import nearest

MISSING = "???"
parse = partial(files.parse_yaml, omegaconf=True)


class Resolvers(dict[str, object]):
    """Those that the program has registered."""

    depth = 0  # of the interpolations being worked out


def field_values(subject: Any) -> dict[str, Any]:
    """Those of an instance of a dataclass, or the defaults of the class."""
    fields = subject._dataclass
    if isinstance(subject, type):
        return {name: fields[name]._value() for name in declared_types(subject)}
    return {name: get_attribute(subject, name) for name in declared_types(subject)}


def is_missing(value: object) -> bool:
    return isinstance(value, str) and value == MISSING


class ListConfig(list[Any], Object):
    _not_a_list = True


class DictConfig(Object):
    """`_items` holds plain values and lists as they were written, and a DictConfig for each dict."""

    _is_mapping = True
    _items: dict[Any, Any]
    _parent: DictConfig | None
    _struct: bool | None  # whether new keys are refused. None leaves that to the parent.
    _types: dict[str, str]  # the annotations of a structured config

    def __init__(self, content: Any, parent: DictConfig | None = None) -> None:
        content = seen(content)
        if isinstance(content, Unknown):
            raise content.blocks()
        fresh(self.__dict__).update(_parent=parent, _struct=None, _types={}, _items=fresh({}))
        if isinstance(content, DictConfig):
            self.__dict__.update(_struct=content._struct, _types=content._types)
            if isinstance(content := seen(content._items), Unknown):
                raise content.blocks()
        elif hasattr(content, "_dataclass"):
            self.__dict__.update(_struct=True, _types=declared_types(content))
            content = {name: MISSING if item is ABSENT else item for name, item in field_values(content).items()}
        self._items.update({key: self._held(key, value) for key, value in content.items()})

    def _held(self, key: object, value: Any) -> Any:
        current().spend(1)
        value, kind = seen(value), self._types.get(str(key))
        if isinstance(value, dict | DictConfig) or hasattr(value, "_dataclass"):
            node = DictConfig(value, self)
            node.__dict__["_struct"] = False if kind and isinstance(value, dict) else node._struct
            return node
        if type(value) in (list, tuple, ListConfig):
            return ListConfig(self._held(None, item) for item in value)
        if kind == "float" and isinstance(value, int):
            return float(value)
        if kind in ("int", "float", "bool") and isinstance(value, str) and value != MISSING and "${" not in value:
            return Unknown(f"converting {key} to {kind} is not followed")
        return value

    def _is_closed(self) -> bool:
        return bool(self._parent is not None and self._parent._is_closed() if self._struct is None else self._struct)

    def _may_have_grown(self) -> bool:
        """Whether code that was not followed has got hold of it."""
        return id(self) in runtime().exposed or (self._parent is not None and self._parent._may_have_grown())

    def _lacks(self, key: object, raises: str) -> Unknown:
        if isinstance(key, Unknown) or self._may_have_grown():
            return Unknown(f"whether the config has {key} is not known")
        hints = nearest(str(key), map(str, self._items))
        return fail("key", f"the config has no key {key}", hints=hints, raises=raises)

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, ListConfig) and "${" in text_of(value):
            return ListConfig(map(self._resolved, value))
        return _interpolated(value, self) if isinstance(value, str) and "${" in value else seen(value)

    def __getitem__(self, key: object, raises: str = "KeyError") -> Any:
        if isinstance(unsure := seen(self._items), Unknown):
            return unsure.derived()
        if key not in self._items:
            return self._lacks(key, raises)
        if is_missing(self._items[key]):
            return Unknown(f"{key} is {MISSING} in the config, and was not given after --")
        return self._resolved(self._items[key])

    def _program_getattr(self, name: str) -> Any:
        if name not in self._items and (hasattr(dict, name) or re.match(r"_\w*[^_]$|items_ex$", name)):
            unsupported(f"the attribute {name} of a DictConfig is not supported")
        return self.__getitem__(name, "AttributeError")

    def __setitem__(self, key: object, value: object, raises: str = "KeyError") -> None:
        if isinstance(key, Unknown):
            current().spoil(self, key.derived())
        elif key not in self._items and self._is_closed():
            self._lacks(key, raises)
        touch(self._items)
        self._items[key] = self._held(key, value)

    def __setattr__(self, name: str, value: object) -> None:
        self.__setitem__(name, value, "AttributeError")

    def __contains__(self, key: object) -> Any:
        if isinstance(key, Unknown) or isinstance(seen(self._items), Unknown):
            return Unknown(f"whether the config has {key} is not known", bool)
        return not is_missing(self._items.get(key, MISSING))

    def __delitem__(self, key: object) -> None:
        self.pop(key)

    __delattr__ = __delitem__

    def __iter__(self) -> Iterator[Any]:
        return iter(list(self._items))

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> Any:
        return binary("eq", to_container(self, resolve=True), to_container(other, resolve=True))

    __hash__ = Object.__hash__

    def __repr__(self) -> str:
        return text_of(to_container(self), True)

    def get(self, key: object, default_value: object = None) -> Any:
        return self[key] if self.__contains__(key) is not False else default_value

    def pop(self, key: object, default: object = ABSENT) -> Any:
        if isinstance(key, Unknown):
            raise key.blocks()
        value = self[key] if default is ABSENT else self.get(key, default)
        touch(self._items)
        self._items.pop(key, None)
        return value

    def merge_with(self, *others: object) -> None:
        for other in others:
            merge_into(self, other)

    def keys(self) -> list[Any]:
        return list(self._items)

    def values(self) -> list[Any]:
        return [self[key] for key in self._items]

    def items(self) -> list[tuple[Any, Any]]:
        return [(key, self[key]) for key in self._items]

    def copy(self) -> DictConfig:
        return DictConfig(self, self._parent)

    @harmless("memo")
    def __deepcopy__(self) -> DictConfig:
        return self.copy()


def _pieces(text: str, separators: str) -> list[str]:
    """`text` split at those separators that are outside brackets and quotes."""
    pieces, depth, quote = [""], 0, ""
    for letter in text:
        quote = "" if letter == quote else quote or letter * (letter in "'\"")
        depth += 0 if quote else (letter in "{[") - (letter in "}]")
        pieces[-1:] = [pieces[-1], ""] if letter in separators and not depth and not quote else [pieces[-1] + letter]
    return pieces


def _interpolated(text: str, node: DictConfig) -> Any:
    start = text.find("${")
    if start < 0:
        return text
    state, depth, end = current().state(Resolvers), 0, start
    for end in range(start + 1, len(text)):
        if not (depth := depth + (text[end] == "{") - (text[end] == "}")):
            break
    current().spend(len(text) // 8 + 1)
    if depth or "\\" in text or state.depth > 30 or len(text) > 10_000:
        unsupported(f"the interpolation {text[:60]} is not supported, or leads back to itself")
    state.depth += 1
    try:
        value = _looked_up(text[start + 2 : end].strip(), node)
        if end - start + 1 == len(text):
            return value
        rest = _interpolated(text[end + 1 :], node)
    finally:
        state.depth -= 1
    unknown = next((part for part in (value, rest) if isinstance(part, Unknown)), None)
    return unknown.derived(str) if unknown else binary("add", text[:start] + text_of(value), text_of(rest))


def word_value(word: str) -> Any:
    """What a word of the command line or the argument of a resolver stands for."""
    return word if "${" in word or not word else files.parsed(Source(word, repr(word)), parse)


def _looked_up(inside: str, node: DictConfig) -> Any:
    if called := re.match(r"(?s)([\w.-]+):(.*)", inside):
        name, words = called[1], [word.strip() for word in _pieces(called[2], ",") if word.strip()]
        resolver = current().state(Resolvers).get(name)
        if resolver is None:
            default = name == "oc.env" and len(words) == 2 and words[1] != "null"
            if default:
                return _interpolated(words[1].strip("'\""), node)
            return Unknown(f"${{{name}:...}} is not followed", str if name in ("oc.env", "now") else None)
        return call(resolver, *(node._resolved(word_value(w.strip("'\"") if "${" in w else w)) for w in words))
    path = _interpolated(inside, node)
    if not isinstance(path, str):
        return Unknown(f"the key {inside} is not known")
    dots, start = len(path) - len(path.lstrip(".")), node
    while start._parent is not None and dots != 1:
        start, dots = start._parent, dots - 1
    found = select(start, path.lstrip("."), default=ABSENT)
    if found is ABSENT:
        fail("key", f"the config has no key {path}, which ${{{inside}}} needs", raises="ValueError")
    return found


def select(cfg: Any, key: str, *, default: object = None) -> Any:
    for part in re.findall(r"[^.\[\]]+", key):
        if isinstance(cfg, Unknown):
            return cfg.derived()
        if isinstance(cfg, DictConfig) and (part in cfg._items or cfg._may_have_grown()):
            cfg = cfg[part]
        elif isinstance(cfg, list) and part.isdecimal() and int(part) < len(cfg):
            cfg = cfg[int(part)]
        else:
            return default
    return cfg


def nested(key: str, value: object) -> Any:
    """`value` under the dotted `key`."""
    if re.search(r"\[|(^|\.)\d+(\.|$)", key):
        unsupported(f"setting an item of a list, as {key} does, is not supported")
    for part in reversed(key.split(".") if key else ()):
        value = {part: value}
    return value


def merge_into(cfg: DictConfig, other: Any) -> None:
    other = DictConfig(other)
    cfg.__dict__["_types"] = cfg._types or other._types
    for key, value in other._items.items():
        if isinstance(value, DictConfig) and key in cfg and isinstance(inner := cfg[key], DictConfig):
            if inner is not cfg._items[key]:  # an interpolation is replaced by what it stood for
                cfg[key] = inner
            merge_into(cfg._items[key], value)
        elif not is_missing(value) or key not in cfg._items:
            cfg[key] = value


def _merge(first: object, *others: object) -> DictConfig:
    merged = DictConfig(first)
    merged.merge_with(*others)
    return merged


def _create(obj: object = None) -> object:
    content = files.load(parse, obj) if isinstance(obj, str | Unknown) else obj
    if isinstance(content, list | tuple):
        return DictConfig({"": content})[""]
    return content if isinstance(content, Unknown) else DictConfig({} if content is None else content)


def _from_words(words: object = None) -> DictConfig:
    pairs = (word.partition("=") for word in listed(runtime().argv[1:] if words is None else words))
    return _merge({}, *(nested(key, word_value(word) if word else None) for key, _, word in pairs))


@harmless("* throw_on_missing enum_to_str")
def to_container(cfg: Any, *, resolve: object = False) -> Any:
    current().spend(1)
    if isinstance(cfg, DictConfig):
        pairs = cfg.items() if resolve else cfg._items.items()
        return fresh({key: to_container(value, resolve=resolve) for key, value in pairs})
    return fresh([to_container(item, resolve=resolve) for item in cfg]) if isinstance(cfg, ListConfig) else cfg


def set_struct(conf: object, value: bool | None) -> None:
    if isinstance(conf, DictConfig):
        Object.__setattr__(conf, "_struct", value)


class _Opened(Object):
    def __init__(self, config: object) -> None:
        self._config, self._before = config, getattr(config, "_struct", None)

    def __enter__(self) -> object:
        set_struct(self._config, False)
        return self._config

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        set_struct(self._config, self._before)


def _resolve(cfg: Any) -> None:
    for key, value in cfg.items() if isinstance(cfg, DictConfig) else ():
        _resolve(value)
        if value is not cfg._items[key]:
            cfg[key] = value


class OmegaConf(Object):
    create = structured = staticmethod(_create)
    merge = unsafe_merge = staticmethod(_merge)
    from_cli = from_dotlist = staticmethod(_from_words)
    to_container = staticmethod(to_container)
    select = staticmethod(select)
    set_struct = staticmethod(set_struct)
    resolve = staticmethod(_resolve)

    @staticmethod
    def load(file_: object) -> object:
        return _create(file_ if isinstance(file_, OpenFile) else OpenFile(file_))

    @staticmethod
    def update(cfg: object, key: object, value: object = None, **options: object) -> None:
        if isinstance(cfg, DictConfig) and isinstance(key, str) and not options and not re.search(r"\[|\.\d", key):
            merge_into(cfg, nested(key, value))
        elif isinstance(cfg, DictConfig):
            current().spoil(cfg, Unknown("this use of OmegaConf.update is not followed"))

    @staticmethod
    @harmless("resolve")
    def save(config: object, f: object) -> None:
        if not isinstance(f, OpenFile):
            disk.write(f)

    @staticmethod
    @harmless("...")
    def to_yaml() -> Unknown:
        return Unknown("the text of a config is not followed", str, harmless=True)

    @staticmethod
    @harmless("* replace use_cache")
    def register_new_resolver(name: str, resolver: object) -> None:
        touch(resolvers := current().state(Resolvers))
        resolvers[name] = resolver


MODULES: dict[str, dict[str, object]] = {
    "omegaconf": {
        "OmegaConf": OmegaConf,
        "DictConfig": DictConfig,
        "ListConfig": ListConfig,
        "MISSING": MISSING,
        "open_dict": _Opened,
    }
}
