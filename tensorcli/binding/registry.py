"""The one registry behind calls, help, completion and docs. A library's modules are imported as names are asked for.

A library is a package or a module of `dialects` that is listed in `LIBRARIES`. It has `POLICY`, and may have

    FIRST       module names to search before the rest, which are searched in alphabetical order
    INHERITS    a library whose rows it also has, under its own policy
    spellings   a function from a path to the paths to try for it, in order
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

from tensorcli.binding.operation import Op
from tensorcli.binding.rows import Entry, Link, Member, Property
from tensorcli.values import Unknown
from tensorcli.values.modules import Module

# import name: (where it is in `dialects`, how its users write it)
LIBRARIES = {
    "bare": ("bare", ""),
    "numpy": ("numpy", "np"),
    "torch": ("torch", "torch"),
    "tensorflow": ("tf", "tf"),
    "keras": ("keras", "keras"),
    "einops": ("einops", "einops"),
    "torchvision": ("torchvision", "torchvision"),
    "sklearn": ("companions.sklearn", "sklearn"),
    "scipy": ("companions.scipy", "scipy"),
    "pandas": ("companions.pandas", "pd"),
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
    "einops": "einops",
}


def _module_names(package: Any) -> list[str]:
    found = []
    for root in getattr(package, "__path__", ()):
        for folder, _, files in os.walk(root):
            inner = os.path.relpath(folder, root).replace(os.sep, ".") + "." if folder != root else ""
            found += [inner + file[:-3] for file in files if file.endswith(".py") and not file.startswith("_")]
    first = [name for name in getattr(package, "FIRST", ()) if name in found]
    rest = sorted(set(found) - set(first), key=lambda name: ("." in name, name))
    return [package.__name__, *(f"{package.__name__}.{name}" for name in first + rest)]


class Library:
    def __init__(self, name: str) -> None:
        self.name = name
        place, self.prefix = LIBRARIES[name]
        self.package = import_module(f"tensorcli.dialects.{place}")
        self.entries: dict[str, Entry] = {}
        self._namespaces: set[str] = set()
        self._ops: dict[str, Op] = {}
        self._waiting = _module_names(self.package)
        if hasattr(self.package, "INHERITS"):
            self._waiting += _module_names(library(self.package.INHERITS).package)

    def _add(self, module: Any) -> None:
        for entry in getattr(module, "ROWS", ()):
            for path in entry.names.split():
                self.entries.setdefault(path, entry)
                while "." in path:
                    path = path.rpartition(".")[0]
                    self._namespaces.add(path)

    def _load_until(self, path: str | None) -> None:
        while self._waiting and path not in self.entries and (path not in self._namespaces or path in _CLASSES):
            self._add(import_module(self._waiting[0]))
            del self._waiting[0]

    def title(self, path: str) -> str:
        if self.name == "torch" and path.startswith("nn.functional."):
            return "F" + path.removeprefix("nn.functional")
        if self.name == "numpy" and path.startswith("Tensor."):
            path = "ndarray" + path.removeprefix("Tensor")
        return f"{self.prefix}.{path}".strip(".")

    def find(self, path: str) -> Any:
        """The op, member or namespace at `path`, or None."""
        spellings = getattr(self.package, "spellings", None)
        for spelling in spellings(path) if spellings else (path,):
            found = self._ops.get(spelling) or self._exactly(spelling, path)
            if found is not None:
                return found
        return None

    def _exactly(self, spelling: str, path: str) -> Any:
        self._load_until(spelling)
        entry = self.entries.get(spelling)
        if entry is None:
            return Namespace(self, path) if spelling in self._namespaces else None
        if isinstance(entry, Member):
            return _NONE if entry.value is None else entry.value
        if isinstance(entry, Link):
            return resolve(entry.target)
        self._ops[spelling] = Op(self.title(spelling), entry, self.package.POLICY)
        return self._ops[spelling]

    def children(self, path: str) -> list[str]:
        """The names directly under `path`."""
        self._load_until(None)
        spellings = getattr(self.package, "spellings", lambda path: (path,))
        starts = [spelling.removesuffix("?") for spelling in spellings(f"{path}.?".lstrip("."))]
        inner = (name.removeprefix(start) for start in starts for name in self.entries if name.startswith(start))
        return sorted({name.partition(".")[0] for name in inner})

    def ops(self) -> Iterator[Op]:
        """Each op under each of its names."""
        self._load_until(None)
        return (found for path in self.entries if isinstance(found := self._own_op(path), Op))

    def _own_op(self, path: str) -> Any:
        return (
            None if isinstance(self.entries[path], Member | Link) else self._ops.get(path) or self._exactly(path, path)
        )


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

            require_function(self.owner.prefix, path)
            return self.missing(name, self.owner.title(path))
        if isinstance(found, Op) and isinstance(found.row, Property) and self.path not in _CLASSES:
            return found()
        return None if found is _NONE else found

    def names(self) -> list[str]:
        return self.owner.children(self.path)


@cache
def library(name: str) -> Library:
    return Library(name)


def resolve(dotted: str) -> Any:
    """What an import path such as "torch.nn.functional.relu" names. Layers reach a dialect's ops this way."""
    name, *parts = dotted.split(".")
    found: object = Namespace(library(name), "")
    if len(parts) == 2 and parts[0] in _CLASSES:  # the class itself may be a member, as torch.Tensor is
        found = Namespace(library(name), parts.pop(0))
    for part in parts:
        found = found.member(part) if isinstance(found, Module) else Unknown(f"{dotted} is not supported")
    return found


def op_names() -> list[list[str]]:
    """The spellings of each op of the three frameworks and einops. A method is listed apart from its function."""
    names: dict[tuple[int, bool], list[str]] = {}
    for name in ("numpy", "torch", "tensorflow", "einops"):
        for op in library(name).ops():
            if op.pure:
                is_method = "Tensor." in op.title or ".ndarray." in op.title
                names.setdefault((id(op.row), is_method), []).append(op.title)
    return list(names.values())
