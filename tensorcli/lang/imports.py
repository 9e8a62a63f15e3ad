"""Imports: frameworks, Python's own modules, the user's modules, and everything else, which is unknown."""

from __future__ import annotations

import ast
import os
import sys
from typing import Any

from tensorcli.lang import stdlib
from tensorcli.lang.attributes import get_attribute
from tensorcli.lang.expressions import at
from tensorcli.lang.frames import ABSENT, Frame, Handlers, Runtime
from tensorcli.lang.statements import execute
from tensorcli.values import Unknown, current, fail, touch
from tensorcli.values.calls import nearest
from tensorcli.values.modules import Missing, Module

HANDLERS = Handlers()

# Libraries that only show or record what they are given.
_OBSERVERS = frozenset(
    "matplotlib pylab mpl_toolkits seaborn plotly bokeh visdom wandb tensorboard tensorboardX mlflow loguru rich"  # noqa: SIM905
    " IPython ipywidgets termcolor colorama tabulate torchsummary torchinfo absl yaml google"
    " __future__ logging warnings pprint traceback gc datetime timeit pdb".split()
)
_PYTHON_2 = ("cPickle", "urllib2", "StringIO", "cStringIO", "Queue", "ConfigParser")


class UserModule(Module):
    def __init__(self, name: str, frame: Frame | None, folder: str | None) -> None:
        self.name = name
        self.frame = frame
        self.folder = folder  # of a package

    def member(self, name: str) -> object:
        found = self.frame.names.get(name, ABSENT) if self.frame else ABSENT
        if name == "__dict__" and self.frame is not None:
            return self.frame.names
        if found is ABSENT and self.folder is not None:
            found = _from_folder(f"{self.name}.{name}", os.path.join(self.folder, name)) or ABSENT
        if found is ABSENT:
            if self.frame is None or self.frame.wildcard is not None:
                return Unknown(f"{self.name}.{name} was not found")
            message = f"the module {self.name} has no {name}"
            fail("attribute", message, hints=nearest(name, self.names()), raises="ImportError")
        return found

    def names(self) -> list[str]:
        return list(self.frame.names) if self.frame else []

    def assign(self, name: str, value: object) -> None:
        if self.frame is not None:
            self.frame.store(name, value)


def _from_folder(name: str, stem: str) -> UserModule | None:
    runtime, context = current().state(Runtime), current()
    package = os.path.isdir(stem)
    path = os.path.join(stem, "__init__.py") if package and not os.path.isfile(f"{stem}.py") else f"{stem}.py"
    known = runtime.modules.get(path)
    if isinstance(known, UserModule):
        return known
    if not os.path.isfile(path):
        return UserModule(name, None, stem) if package else None
    source = runtime.host.read(path)
    runtime.sources.append(source)
    frame = Frame("module", source, None)
    frame.names.update(__name__=name, __file__=path)
    touch(runtime.modules)
    module = runtime.modules[path] = UserModule(name, frame, stem if path.endswith("__init__.py") else None)
    place = current().span
    context.stack += [place] if place else []
    try:
        execute(source.tree.body, frame)
    finally:
        del context.stack[len(context.stack) - bool(place) :]
        current().span = place
    return module


def import_module(dotted: str, frame: Frame) -> Any:
    top, *parts = dotted.split(".")
    runtime = frame.runtime
    found: Any = runtime.host.library(top)
    if found is None and (known := stdlib.module(dotted)) is not None:
        return known
    found = found or stdlib.module(top)
    if found is None and top not in sys.stdlib_module_names:
        own = (_from_folder(top, os.path.join(folder, top)) for folder in runtime.search_path)
        found = next(filter(None, own), None)
    if found is None:
        # `run` says that it has not written the file or started the process. `check` has no need to.
        pythons = top in sys.stdlib_module_names or top in _PYTHON_2
        harmless = top in _OBSERVERS or (pythons and current().shapes_only)
        return Unknown(f"{dotted} is not a module that tensorcli follows", harmless=harmless)
    for part in parts:
        found = get_attribute(found, part)
    return found


def _note_import(frame: Frame) -> None:
    touch(frame.runtime.flags)
    frame.runtime.flags.add("imported")


@HANDLERS.of(ast.Import)
def _import(node: ast.Import, frame: Frame) -> None:
    _note_import(frame)
    for alias in node.names:
        at(node, frame)
        module = import_module(alias.name, frame)
        top = alias.name.partition(".")[0]
        frame.store(alias.asname or top, module if alias.asname else import_module(top, frame))


@HANDLERS.of(ast.ImportFrom)
def _import_from(node: ast.ImportFrom, frame: Frame) -> None:
    _note_import(frame)
    at(node, frame)
    module = _relative(node, frame) if node.level else import_module(node.module or "", frame)
    for alias in node.names:
        if alias.name != "*":
            frame.store(alias.asname or alias.name, get_attribute(module, alias.name))
            continue
        if not isinstance(module, UserModule):
            frame.wildcard = (
                Missing(module, "*", f"a name from {module.name}")
                if isinstance(module, Module)
                else module
                if isinstance(module, Unknown)
                else Unknown("it comes from a star import")
            )
        elif module.frame is not None:
            frame.wildcard = module.frame.wildcard or frame.wildcard
        for name in module.names() if isinstance(module, Module) else ():
            # NumPy's star does not replace Python's own max, min, round, abs or bool.
            if not name.startswith("_") and not (module.name == "numpy" and name in ("max", "min", "round", "bool")):
                frame.store(name, module.member(name))


def _relative(node: ast.ImportFrom, frame: Frame) -> Any:
    folder = frame.source.path or os.path.join(current().folder, "_")
    for _ in range(node.level):
        folder = os.path.dirname(folder) or "."
    module: Any = UserModule("." * node.level, None, folder)
    for part in node.module.split(".") if node.module else ():
        module = get_attribute(module, part)
    return module
