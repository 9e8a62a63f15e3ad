"""Connects the interpreter, which knows no framework, to the dialects and the user's files."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from tensorcli.binding import registry
from tensorcli.binding.operation import Op
from tensorcli.lang.frames import ABSENT
from tensorcli.source import Source
from tensorcli.source.files import read_sources
from tensorcli.values import Dialect, Tensor
from tensorcli.values.modules import Module

_SIZE_PARAMETERS = ("Shape", "Axes")


class DialectHost:
    def __init__(self) -> None:
        self.edited: dict[str, Source] = {}  # by real path: modules to use in place of what is on disk
        self.installed: Callable[[str], list[str]] = lambda folder: []
        self.imported: set[str] = set()
        self._libraries: set[str] = set()
        self._read: dict[tuple[str, int], Source] = {}

    def library(self, name: str) -> Module | None:
        self._libraries.add(name)
        return registry.Namespace(registry.library(name), "") if name in registry.LIBRARIES and name != "bare" else None

    def owner_of_method(self, name: str) -> Dialect | None:
        policy = registry.library("torch").package.POLICY if "torch" in self._libraries else None
        return policy if policy and name in policy.own_methods else None

    def calculator_name(self, name: str) -> object:
        if name in registry.PRELOADED:
            return registry.resolve(registry.PRELOADED[name])
        bare = registry.library("bare")
        # One-letter names, as NumPy's `e`, are more use as symbolic sizes.
        if len(name) == 1 or bare.find(name) is None:
            return ABSENT
        return registry.Namespace(bare, "").member(name)

    def dialect(self, library: str) -> Dialect | None:
        return registry.library(library).package.POLICY if library in registry.LIBRARIES else None

    def calculator_names(self) -> list[str]:
        return [*registry.PRELOADED, *registry.library("bare").children("")]

    def tensor(self, value: object) -> Tensor:
        tensor: Tensor = registry.library("bare").package.POLICY.to_tensor(value)
        tensor.literal = None
        return tensor

    def keeps_lists(self, callee: Any, argument: int | str) -> bool:
        op = getattr(callee, "function", callee)
        if not isinstance(op, Op):
            return isinstance(callee, type)
        if op.policy.name != "bare":
            return True
        signature = op.signature
        if isinstance(argument, str):
            parameter = signature.parameters.get(argument)
        else:
            position = argument + (op is not callee)
            parameter = signature.positional[position] if position < len(signature.positional) else signature.rest
        if parameter is None:
            return False
        annotation = str(signature.annotations.get(parameter.target))
        return annotation.startswith(_SIZE_PARAMETERS) or parameter.name in ("shape", "axis", "axes", "reps", "size")

    def read(self, path: str) -> Source:
        path, real = os.path.normpath(path), os.path.realpath(path)
        self.imported.add(real)
        if real in self.edited:
            return self.edited[real]
        key = path, os.stat(path).st_mtime_ns
        if key not in self._read:
            (self._read[key],) = read_sources(path)
            self._read[key].imported = self._read[key].python
        return self._read[key]
