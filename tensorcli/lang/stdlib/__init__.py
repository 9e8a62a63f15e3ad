"""The parts of Python's own library, and of a few others, that programs use around their tensors."""

from __future__ import annotations

import sys
from functools import cache
from importlib import import_module
from types import FunctionType, ModuleType

from tensorcli.lang.natives import Native
from tensorcli.values import Unknown, current, unsupported
from tensorcli.values.calls import nearest
from tensorcli.values.modules import Module

# Each file here has MODULES: for each import name, its members. A member that is a property is read at each use.
_FILES = {
    "arithmetic": "math random operator",
    "iteration": "itertools tqdm tqdm.auto tqdm.notebook tqdm.autonotebook tqdm.rich progressbar rich.progress",
    "pools": "multiprocessing multiprocessing.pool multiprocessing.dummy threading",
    "wrappers": "functools contextlib",
    "records": "dataclasses enum",
    "annotations": "typing typing_extensions abc numbers collections.abc types",
    "inspection": "inspect",
    "shape_types": "jaxtyping beartype typeguard",
    "structures": "collections copy heapq bisect",
    "system": "os os.path sys time string glob pathlib shutil pickle importlib warnings datetime",
    "text": "json re ast pprint",
    "compatibility": "builtins six six.moves",
    "arguments": "argparse",
    "configs.files": "yaml tomllib tomli toml",
    "configs.nodes": "omegaconf",
    "configs.composition": "hydra hydra.utils hydra.core hydra.core.config_store",
    "configs.commands": "click tyro fire absl absl.app absl.flags",
}
_PLACES = {name: file for file, names in _FILES.items() for name in names.split()}
# What these lack cannot change a tensor. The second kind acts on the machine, so `run` reports not having done it.
_HARMLESS: tuple[str, ...] = (
    "sys",
    "time",
    "tqdm",
    "string",
    "argparse",
    "typing",
    "types",
    "re",
    "ast",
    "inspect",
    "pprint",
)
_HARMLESS += ("jaxtyping", "beartype", "typeguard", "yaml", "absl", "warnings", "datetime", "progressbar", "rich")
_HARMLESS_IN_CHECK = ("os", "glob", "pathlib", "json", "six", "shutil", "pickle", "multiprocessing", "threading")
_NEWER = {"itertools.batched": (3, 12), "math.sumprod": (3, 12), "copy.replace": (3, 13), "math.fma": (3, 13)}


def _has(real: ModuleType, name: str) -> bool:
    """A package's module is no attribute of it until something imports it."""
    from pkgutil import iter_modules

    return hasattr(real, name) or name in {found.name for found in iter_modules(getattr(real, "__path__", []))}


class Standard(Module):
    def __init__(self, name: str, members: dict[str, object]) -> None:
        self.name = name
        self.members = {
            key: Native(f"{name}.{key}", member) if isinstance(member, FunctionType) else member
            for key, member in members.items()
        }

    def member(self, name: str) -> object:
        if name in self.members:
            found = self.members[name]
            return found.__get__(self) if isinstance(found, property) else found
        title = f"{self.name}.{name}"
        if sys.version_info < (newer := _NEWER.get(title, (3, 0))):
            return Unknown(f"{title} needs Python {newer[0]}.{newer[1]} or later, and is not followed")
        real = import_module(self.name) if self.name.partition(".")[0] in sys.stdlib_module_names else None
        if not (current().muted or real is None or _has(real, name) or name[0] == "_" or module(title)):
            unsupported(f"{self.name} has no {name} in this Python", *nearest(name, self.members))
        harmless = self.name.startswith(_HARMLESS + _HARMLESS_IN_CHECK * current().shapes_only)
        return module(title) or (
            Unknown(f"{title} is not followed", harmless=True) if harmless else self.missing(name, title)
        )

    def assign(self, name: str, value: object) -> None:
        found = self.members.get(name)
        if isinstance(found, property) and found.fset is not None:
            found.fset(self, value)

    def names(self) -> list[str]:
        return list(self.members)


@cache
def module(name: str) -> Module | None:
    name = "typing" if name == "beartype.typing" else name
    return Standard(name, import_module(f"{__name__}.{_PLACES[name]}").MODULES[name]) if name in _PLACES else None
