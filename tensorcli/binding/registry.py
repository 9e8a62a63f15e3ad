"""The one registry behind calls, help, completion and docs.

The files in index/ say which module has each name, so asking for a name imports that module alone.
`python -m tensorcli.binding.reindex` writes them.

A library is a package or a module of `dialects` that is listed in `LIBRARIES`. It has `POLICY`, and may have

    INHERITS    a library whose rows it also has, under its own policy
    inherits    a function that says whether it has the inherited row at a path
    adapted     a function from such a path and row to the row that it has there
    DROPPED     paths that its newest release no longer has
    spellings   a function from a path to the paths to try for it, in order
"""

from __future__ import annotations

import contextvars
import os
from collections.abc import Iterator
from functools import cache, cached_property
from importlib import import_module
from types import ModuleType
from typing import Any

from tensorcli.binding.operation import Op
from tensorcli.binding.rows import Entry, Link, Member, Property, Row
from tensorcli.binding.usage import predates_strict_numpy
from tensorcli.values import Unknown, current
from tensorcli.values.modules import Module

# import name: (where it is in `dialects`, how its users write it)
LIBRARIES = {
    "bare": ("bare", ""),
    "numpy": ("numpy", "np"),
    "torch": ("torch", "torch"),
    "tensorflow": ("tf", "tf"),
    "keras": ("keras", "keras"),
    "jax": ("jax.core", "jax"),
    "jax.numpy": ("jax.numpy", "jnp"),
    "flax": ("jax.flax", "flax"),
    "optax": ("jax.optax", "optax"),
    "einops": ("einops", "einops"),
    "torchvision": ("torchvision", "torchvision"),
    "safetensors": ("safetensors", "safetensors"),
    "transformers": ("transformers", "transformers"),
    "lightning": ("lightning", "lightning"),
    "pytorch_lightning": ("lightning", "pl"),
    "accelerate": ("accelerate", "accelerate"),
    "torchmetrics": ("torchmetrics", "torchmetrics"),
    "gymnasium": ("gymnasium", "gym"),
    "gym": ("gymnasium", "gym"),
    "tiktoken": ("tiktoken", "tiktoken"),
    "sklearn": ("companions.sklearn", "sklearn"),
    "scipy": ("companions.scipy", "scipy"),
    "pandas": ("companions.pandas", "pd"),
    "cvxopt": ("companions.cvxopt", "cvxopt"),
    "cv2": ("companions.cv2", "cv2"),
    "PIL": ("companions.pil", "PIL"),
}

# What calculator input has without an import.
PRELOADED = {
    "np": "numpy",
    "tf": "tensorflow",
    "keras": "keras",
    "torch": "torch",
    "nn": "torch.nn",
    "F": "torch.nn.functional",
    "jax": "jax",
    "jnp": "jax.numpy",
    "einops": "einops",
}


INDEX = os.path.join(os.path.dirname(__file__), "index")


def package_name(name: str) -> str:
    return f"tensorcli.dialects.{LIBRARIES[name][0]}"


def index_file(name: str) -> str:
    return os.path.join(INDEX, f"{name}.txt")


def _load(module: str, package: str | None = None) -> ModuleType:
    """Imports outside the run in progress, so that no undo reaches what the module makes."""
    return contextvars.Context().run(import_module, module, package)


@cache
def entries_of(module: str, package: str) -> dict[str, Entry]:
    """The rows of one module by path. The first with a name has it."""
    found: dict[str, Entry] = {}
    for entry in getattr(_load(module, package), "ROWS", ()):
        for path in entry.names.split():
            found.setdefault(path, entry)
    return found


def module_order(module: str) -> tuple[bool, str]:
    """Where two modules have one name, the first in this order has it."""
    return module.count(".") > 1, module


class Library:
    """It depends on no run. Threads may fill its caches together, and all get the op that was stored first."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.prefix = LIBRARIES[name][1]
        self.package = _load(package_name(name))
        self._inherited = library(self.package.INHERITS) if hasattr(self.package, "INHERITS") else None
        self._inherits = getattr(self.package, "inherits", lambda path: True)
        self._adapted = getattr(self.package, "adapted", lambda path, entry: entry)
        self._spellings = getattr(self.package, "spellings", lambda path: (path,))
        self._ops: dict[str, Op] = {}

    @cached_property
    def _homes(self) -> dict[str, str]:
        """The module of each of its own paths, relative to its package."""
        with open(index_file(self.name), encoding="utf-8") as file:
            words = file.read().split()
        return dict(zip(words[::2], words[1::2]))

    @cached_property
    def paths(self) -> list[str]:
        inherited = self._inherited.paths if self._inherited else ()
        return list(dict.fromkeys([*self._homes, *filter(self._inherits, inherited)]))

    @cached_property
    def _namespaces(self) -> set[str]:
        found: set[str] = set()
        parents = set(self.paths)
        while parents := {path.rpartition(".")[0] for path in parents if "." in path}:
            found |= parents
        return found

    def entry(self, path: str) -> Entry | None:
        if path in self._homes:
            return entries_of(self._homes[path], self.package.__name__).get(path)
        found = self._inherited.entry(path) if self._inherited and self._inherits(path) else None
        return found and self._adapted(path, found)

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """Every row by path, module by module in the order written. This imports the whole library."""
        found: dict[str, Entry] = {}
        for home in sorted(set(self._homes.values()), key=module_order):
            found |= {
                path: entry for path, entry in entries_of(home, self.package.__name__).items() if path not in found
            }
        inherited = self._inherited.entries if self._inherited else {}
        return found | {path: entry for path in inherited if path not in found and (entry := self.entry(path))}

    def title(self, path: str) -> str:
        if self.name == "torch" and path.startswith("nn.functional."):
            return "F" + path.removeprefix("nn.functional")
        if self.name.endswith("numpy") and path.startswith("Tensor."):
            path = "ndarray" + path.removeprefix("Tensor")
        return f"{self.prefix}.{path}".strip(".")

    def find(self, path: str) -> Any:
        """The op, member or namespace at `path`, or None."""
        for spelling in self._spellings(path):
            found = self._ops.get(spelling) or self._exactly(spelling, path)
            if found is not None:
                return found
        return None

    def _exactly(self, spelling: str, path: str) -> Any:
        entry = self.entry(spelling)
        if entry is None:
            return Namespace(self, path) if spelling in self._namespaces else None
        if isinstance(entry, Member):
            return _NONE if entry.value is None else entry.value
        if isinstance(entry, Link):
            return resolve(entry.target)
        return self._ops.setdefault(spelling, self.package.POLICY.op(self.title(spelling), entry))

    def children(self, path: str) -> list[str]:
        """The names directly under `path`."""
        starts = [spelling.removesuffix("?") for spelling in self._spellings(f"{path}.?".lstrip("."))]
        inner = (name.removeprefix(start) for start in starts for name in self.paths if name.startswith(start))
        return sorted({name.partition(".")[0] for name in inner})

    def ops(self) -> Iterator[Op]:
        """Each op under each of its names."""
        return (self._exactly(path, path) for path, entry in self.entries.items() if isinstance(entry, Row))


_NONE = object()  # a member whose value is None, as `np.newaxis`
_CLASSES = ("Tensor", "SparseTensor")  # these have methods, and are members themselves


class Namespace(Module):
    """A library, or a part of one such as `torch.nn`."""

    def __init__(self, owner: Library, path: str) -> None:
        self.owner = owner
        self.path = path
        self.name = f"{owner.name}.{path}".strip(".")
        self.framework = True

    def member(self, name: str) -> object:
        path = f"{self.path}.{name}".lstrip(".")
        found = self.owner.find(path)
        if found is None:
            from tensorcli.binding.attributes import require_function

            require_function(self.owner.package.POLICY.name, self.owner.prefix, path)
            return self.missing(name, self.owner.title(path))
        if (
            path in getattr(self.owner.package, "DROPPED", ())
            and current().source.python
            and not predates_strict_numpy()
        ):
            Unknown(f"the newest {self.owner.name} no longer has {path}").report()
        if isinstance(found, Op) and isinstance(found.row, Property) and self.path not in _CLASSES:
            return found()
        return None if found is _NONE else found

    def names(self) -> list[str]:
        return self.owner.children(self.path)


_LOADED: dict[str, Library] = {}


def library(name: str) -> Library:
    return _LOADED.get(name) or _LOADED.setdefault(name, Library(name))


def resolve(dotted: str) -> Any:
    """What an import path such as "torch.nn.functional.relu" names. Layers reach a dialect's ops this way."""
    name, *parts = dotted.split(".")
    if parts and f"{name}.{parts[0]}" in LIBRARIES:
        name = f"{name}.{parts.pop(0)}"
    found: object = Namespace(library(name), "")
    if len(parts) == 2 and parts[0] in _CLASSES:  # the class itself may be a member, as torch.Tensor is
        found = Namespace(library(name), parts.pop(0))
    for part in parts:
        found = found.member(part) if isinstance(found, Module) else Unknown(f"{dotted} is not supported")
    return found
