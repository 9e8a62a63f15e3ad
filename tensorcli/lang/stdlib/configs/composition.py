"""Hydra: composing a config from its defaults and the words after `--`, and making the objects that it names."""

from __future__ import annotations

import os
import posixpath
import re
from functools import partial
from typing import Any, NamedTuple

from tensorcli.lang.frames import ABSENT, runtime
from tensorcli.lang.imports import UserModule, import_module
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import call, get_attribute
from tensorcli.lang.stdlib.configs import files, nodes
from tensorcli.lang.stdlib.configs.nodes import DictConfig, ListConfig
from tensorcli.values import NotFollowed, Object, Unknown, current, disk, fail, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.unknown import give_up

MAX_CONFIGS = 200


class ConfigStore(Object):
    """The configs that the program has registered, by their paths, each with its package."""

    def __init__(self) -> None:
        self._stored: dict[str, tuple[object, str | None]] = {}

    @staticmethod
    def instance() -> ConfigStore:
        return current().state(ConfigStore)

    @harmless("provider")
    def store(self, name: str, node: object, group: str | None = None, package: str | None = None) -> None:
        self._stored = self._stored | {posixpath.join(group or "", name): (node, package)}


class _Part(NamedTuple):
    package: str  # the dotted key under which it goes
    content: DictConfig


def _within(package: str, inner: str) -> str:
    return ".".join(
        word for word in f"{package}.{inner}".rpartition("_global_")[2].split(".") if word not in ("", "_here_")
    )


class _Composer:
    def __init__(self, folder: str) -> None:
        self.folder, self.count = folder, 0
        self.choices: dict[str, object] = {}  # the option that replaces each group's default
        self.used: set[str] = set()

    def is_group(self, name: str) -> bool:
        stored = any(path.startswith(f"{name}/") for path in ConfigStore.instance()._stored)
        return stored or os.path.isdir(os.path.join(self.folder, name))

    def _read(self, path: str, optional: bool) -> tuple[DictConfig, str | None] | None:
        """A config, and the package that it asks for."""
        self.count += 1
        if self.count > MAX_CONFIGS:
            unsupported(f"these defaults are past the limit of {MAX_CONFIGS} configs, or include themselves")
        source = files.source_at(os.path.join(self.folder, f"{path}.yaml"))
        if isinstance(source, disk.Missing) and (stored := ConfigStore.instance()._stored.get(path)):
            return DictConfig(stored[0]), stored[1]
        if isinstance(source, disk.Missing) and optional:
            return None
        if isinstance(source, Unknown):  # a plugin or the search path may have it
            unsupported(f"the config {path}.yaml is not there to be read, or is past the size limit")
        content = files.parsed(source, nodes.parse) or {}
        if not isinstance(content, dict):
            unsupported(f"{source.name} is not a mapping")
        header = re.match(r"\s*#[ \t]*@package[ \t]+(\S+)", source.text)
        return DictConfig(content), header[1] if header else None

    def parts(
        self, path: str, package: str, fixed: bool = False, optional: bool = False, added: Any = ()
    ) -> list[_Part]:
        """A config and those of its defaults, in the order of merging. `fixed` overrules its own package."""
        path = path.removesuffix(".yaml")
        if (found := self._read(path, optional)) is None:
            return []
        content, header = found
        if header not in (None, "_group_") and not fixed:
            package = _within("", str(header))
        defaults = nodes.to_container(content._items.pop("defaults", None)) or []
        if not isinstance(defaults, list) or "${" in str(defaults) or "_name_" in package:
            unsupported(f"the defaults of {path}.yaml are not supported")
        entries = []
        for entry in [*defaults, *["_self_"] * ("_self_" not in defaults), *added]:
            ((key, option),) = entry.items() if isinstance(entry, dict) and len(entry) == 1 else [(str(entry), ABSENT)]
            *words, name = str(key).split() or [""]
            name, at, inner = name.partition("@")
            group = posixpath.join("/", posixpath.dirname(path), name).lstrip("/")
            usual = posixpath.dirname(name) if option is ABSENT else name
            place = _within(package, inner if at else usual.replace("/", "."))
            choice = group if place == group.replace("/", ".") else f"{group}@{place}"
            if group.partition("/")[0] == "hydra":  # its own settings are not given to the program
                continue
            if "override" in words:
                self.choices.setdefault(choice, option)
            else:
                entries.append((name, group, place, choice, option, bool(at), "optional" in words))
        parts: list[_Part] = []
        for name, group, place, choice, option, moved, may_lack in reversed(entries):  # later ones override earlier
            if name == "_self_":
                parts.insert(0, _Part(package, content))
            elif option is ABSENT:
                parts[:0] = self.parts(group, place, moved)
            else:
                self.used.add(choice)
                option = self.choices.get(choice, option)
                if option == nodes.MISSING:
                    unsupported(f"{choice}=... was not given after --")
                for one in reversed(option if isinstance(option, list) else [] if option is None else [option]):
                    parts[:0] = self.parts(f"{group}/{one}", place, moved, may_lack)
        return parts


def _compose(folder: str, name: str | None, words: list[str]) -> DictConfig:
    composer, added, settings = _Composer(folder), [], []
    for word in words:
        found = re.fullmatch(r"(\+{0,2}|~)(\w[\w./@-]*)(?:=(.*))?", word)
        if found is None or (found[3] is None) != (found[1] == "~") or re.match(r"[^\[{'\"]*[,(]", found[3] or ""):
            unsupported(f"the word {word} after -- is not supported")
        sign, key, value = found[1], found[2], None if found[3] is None else nodes.word_value(found[3])
        if re.match(r"hydra[./]", key):
            continue
        if not composer.is_group(key.partition("@")[0]) or isinstance(value, dict):
            settings.append((sign, key, value))
        elif sign == "+":
            added.append({key: value})
        else:
            composer.choices[key] = value
    cfg = DictConfig({})
    for package, content in composer.parts(name, "", added=added) if name else ():
        nodes.merge_into(cfg, nodes.nested(package, content))
    for group in composer.choices.keys() - composer.used:
        unsupported(f"{group} is overridden, but is not among the defaults")
    cfg._items.pop("hydra", None)
    for sign, key, value in settings:
        holder, _, last = key.rpartition(".")
        inner = nodes.select(cfg, holder)
        known = isinstance(inner, DictConfig) and last in inner._items
        if sign == "~" and known:
            del inner._items[last]
            continue
        change = nodes.nested(key, value)
        if not known and "+" not in sign:
            fail(
                "arguments", f"the config has no key {key} to override", hints=[f"+{key} adds it"], raises="SystemExit"
            )
        nodes.merge_into(cfg, change)
    nodes.set_struct(cfg, True)
    return cfg


def _main(config_path: object = ".", config_name: str | None = None, version_base: object = "1.1") -> Native:
    span = current().span
    home = os.path.dirname(span.source.path) if span and span.source.path else current().folder

    def start(task: object, cfg_passthrough: object = None) -> object:
        if cfg_passthrough is not None:
            return call(task, cfg_passthrough)
        name, words = config_name, []
        given = iter(runtime().argv[1:])
        for word in given:
            flag, _, value = word.partition("=")
            if flag in ("--config-name", "-cn"):
                name = value or next(given, "")
            else:
                words.append(word)
        try:
            folder = disk.name_of(config_path or ".")
            if folder is None or isinstance(name, Unknown):
                unsupported("the path of this config is not known")
            cfg: object = _compose(os.path.abspath(os.path.join(home, folder)), name, words)
        except NotFollowed as stopped:
            cfg = give_up(stopped)
        if version_base == "1.1":  # it runs the task in a new folder
            disk.chdir(None)
        call(task, cfg)
        return None

    return Native("hydra.main", lambda task: Native("main", partial(start, task)))


def _locate(path: object) -> object:
    if not isinstance(path, str):
        return path
    top, *names = path.split(".")
    found = import_module(top)
    for count, name in enumerate(names, 2):
        submodule = isinstance(found, UserModule) and found.folder is not None and name not in found.names()
        found = import_module(".".join(path.split(".")[:count])) if submodule else get_attribute(found, name)
    return found


def _made(value: Any, args: tuple[object, ...] = (), recursive: object = True, convert: object = "none") -> Any:
    if isinstance(value, ListConfig):
        items = [_made(item, (), recursive, convert) for item in value]
        return ListConfig(items) if convert == "none" else items
    if not isinstance(value, DictConfig):
        return value
    named = dict(value.items())
    recursive, convert = named.pop("_recursive_", recursive), named.pop("_convert_", convert)
    target, deferred = named.pop("_target_", None), named.pop("_partial_", False)
    args = args or tuple(_made(named.get("_args_", ()), (), recursive, convert))
    named.pop("_args_", None)
    if recursive:
        named = {key: _made(item, (), recursive, convert) for key, item in named.items()}
    elif convert != "none":
        named = {key: nodes.to_container(item, resolve=True) for key, item in named.items()}
    if target is None:
        return DictConfig(named) if convert == "none" else named
    if deferred:
        return call(get_attribute(import_module("functools"), "partial"), _locate(target), *args, **named)
    return call(_locate(target), *args, **named)


def _instantiate(config: Any, /, *args: object, **named: object) -> Any:
    if isinstance(config, Unknown):
        raise config.blocks()
    if config is None or isinstance(config, list):
        return _made(config if config is None else DictConfig({"": config})[""])
    config = DictConfig(config, getattr(config, "_parent", None))
    nodes.set_struct(config, False)
    nodes.merge_into(config, named)
    return _made(config, args)


def _original(path: object = ".") -> object:
    name = disk.name_of(path)
    return (
        Unknown("the path is not known", str) if name is None else os.path.abspath(os.path.join(current().folder, name))
    )


MODULES: dict[str, dict[str, object]] = {
    "hydra": {"main": _main},
    "hydra.core": {},
    "hydra.core.config_store": {"ConfigStore": ConfigStore},
    "hydra.utils": {
        **dict.fromkeys(("instantiate", "call"), _instantiate),
        **dict.fromkeys(("get_class", "get_method", "get_object"), _locate),
        **dict.fromkeys(("get_original_cwd", "to_absolute_path"), _original),
    },
}
