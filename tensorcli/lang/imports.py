"""Imports: frameworks, Python's own modules, the user's, installed packages, and everything else, which is unknown."""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tensorcli.lang import stdlib
from tensorcli.lang.attributes import get_attribute
from tensorcli.lang.calling import call
from tensorcli.lang.expressions import at
from tensorcli.lang.frames import Frame, Handlers, runtime, seen
from tensorcli.lang.meddling import upset
from tensorcli.lang.natives import Native
from tensorcli.lang.statements import execute
from tensorcli.source.roots import import_folders
from tensorcli.values import Failure, LimitPassed, Tensor, Unknown, current, disk, fail, limits, touch, unsupported
from tensorcli.values.callables import Builtin
from tensorcli.values.calls import nearest
from tensorcli.values.modules import Missing, Module, ModuleTable
from tensorcli.values.rehearsal import rehearsal

if TYPE_CHECKING:
    from tensorcli.lang.libraries.modules import Installed

HANDLERS = Handlers()

# Libraries that only show or record what they are given.
_OBSERVERS = frozenset(
    "matplotlib pylab mpl_toolkits seaborn plotly bokeh visdom wandb tensorboard tensorboardX mlflow loguru rich"  # noqa: SIM905
    " IPython ipywidgets termcolor colorama tabulate torchsummary torchinfo google labml"
    " __future__ logging warnings pprint traceback gc datetime timeit pdb".split()
)
_HOLDERS = ("weakref", "shelve", "contextvars")  # they give back what the program has put there
_CALCULATORS = ("statistics", "fractions", "decimal", "cmath", "struct", "array")
_PLAIN_NAMES = ("transformers", "lightning", "accelerate", "gym", "progressbar")
_PYTHON_2 = ("cPickle", "urllib2", "StringIO", "cStringIO", "Queue", "ConfigParser")


class UserModule(Module):
    """One of the program's own. A package has a `folder`, and one with no `__init__.py` has no `frame`."""

    def __init__(self, name: str, frame: Frame | None, folder: str | None, checked: bool = False) -> None:
        self.name = name
        self.frame = frame
        self.folder = folder
        self.portions: list[str] = []  # the further folders of a namespace package
        self.running = False  # its top level has not come to its end
        self.checked = checked  # it is the file under check, which its package would have run to its end by now

    def member(self, name: str, raises: str = "AttributeError") -> object:
        names = self.frame.names if self.frame else {}
        if name == "__dict__" and self.frame is not None:
            runtime().scopes[id(names)] = self.frame
            return names
        if name in names:
            return names[name]
        loaded = f"{self.name}.{name}" in runtime().modules
        if (found := self.submodule(name)) is not None:
            if raises == "AttributeError" and not (self.checked or loaded or "__getattr__" in names):
                Unknown(f"no import of {self.name}.{name} was followed before this").report()
            return found
        if "__getattr__" in names:
            return call(names["__getattr__"], name)
        # A package would have imported the checked file on its way, so a cycle may be met in another order.
        unsure = self.checked or (self.running and any(getattr(m, "checked", 0) for m in runtime().modules.values()))
        if self.frame is None or self.frame.wildcard is not None or unsure or name.startswith("__"):
            return Unknown(f"{self.name}.{name} was not found")
        return fail("attribute", f"the module {self.name} has no {name}", hints=nearest(name, names), raises=raises)

    def submodule(self, name: str) -> Module | None:
        dotted = f"{self.name}.{name}"
        found = runtime().modules.get(dotted)
        if found is None and self.folder is not None and name.isidentifier():
            if (
                self.frame is not None
                and re.search(r"^__path__\b", self.frame.source.text, re.M)
                and not self.frame.source.library
            ):
                upset(f"the __path__ of {self.name} is not followed")
            loaded = (_load(dotted, os.path.join(folder, name)) for folder in (self.folder, *self.portions))
            found = next(filter(None, loaded), None)
            if found is not None and not self.checked:
                self.assign(name, found)
        return found

    def names(self) -> list[str]:
        return list(self.frame.names) if self.frame else []

    def assign(self, name: str, value: object) -> None:
        if self.frame is not None:
            self.frame.store(name, value)


@contextmanager
def nested() -> Iterator[None]:
    """Another source runs inside this, as if it were called from the cursor."""
    context = current()
    place, depth = context.span, len(context.stack)
    if depth >= limits.CALL_DEPTH // 4:  # each takes the host more frames than a call does
        raise LimitPassed(f"imports and exec are nested past the depth limit of {limits.CALL_DEPTH // 4}")
    context.stack += [place] if place else []
    try:
        yield
    finally:
        del context.stack[depth:]
        context.span = place


def as_shown(path: str) -> str:
    """Paths are relative if the checked file's is."""
    return os.path.normpath(path) if os.path.isabs(current().folder) else os.path.relpath(path)


def _load(name: str, stem: str) -> Module | None:
    """Runs the package or the file at `stem`, and enters it in the table first, so that a cycle finds it."""
    state = runtime()
    if (saved := current().state(disk.Disk).saved) and os.path.realpath(f"{stem}.py") in saved:
        unsupported(f"the program writes the module {name}, which is not followed")
    path = next(filter(os.path.isfile, (os.path.join(stem, "__init__.py"), f"{stem}.py")), None)
    if path is None and not os.path.isdir(stem):
        return None
    folder = stem if path != f"{stem}.py" else None
    touch(state.modules)
    if path is None:
        return state.modules.setdefault(name, UserModule(name, None, folder))
    main = current().source
    if (folder or "." in name) and main.path is not None and os.path.abspath(main.path) == os.path.abspath(path):
        frame = Frame("module", main, None)
        frame.names = state.main
        return state.modules.setdefault(name, UserModule(name, frame, folder, checked=True))
    source = state.host.read(as_shown(path))
    state.sources.append(source)
    frame = Frame("module", source, None)
    package = name if folder else name.rpartition(".")[0]
    frame.names.update(__name__=name, __file__=os.path.abspath(path), __package__=package)
    module = state.modules[name] = UserModule(name, frame, folder)
    module.running = True
    try:
        with nested():
            execute(source.tree.body, frame)
    except Failure:
        del state.modules[name]
        raise
    finally:
        module.running = False
    return module


def _installed() -> Installed:
    from tensorcli.lang.libraries.modules import Installed

    return current().state(Installed)


def _enclosing_packages(folder: str) -> list[str]:
    """`folder` and those around it, for as long as they are packages."""
    folder = os.path.abspath(folder)
    if not os.path.isfile(os.path.join(folder, "__init__.py")) or folder == os.path.dirname(folder):
        return []
    return [folder, *_enclosing_packages(os.path.dirname(folder))]


def _wraps_its_namesake(stem: str) -> bool:
    """Whether it is such as a package's `loggers/wandb.py`, whose own `import wandb` means the library."""
    if not (os.path.isfile(f"{stem}.py") and _enclosing_packages(os.path.dirname(stem))):
        return False
    own = rf"^\s*(import|from) {os.path.basename(stem)}\b"
    return re.search(own, runtime().host.read(as_shown(f"{stem}.py")).text, re.MULTILINE) is not None


def _own_module(top: str) -> Module | None:
    """Looks along `sys.path`, from the project's root, and beside the package that the checked file is part of."""
    state, start = runtime(), current().folder
    if top in state.modules or not top.isidentifier():
        return state.modules.get(top)
    entries = filter(None, (disk.name_of(entry) for entry in state.search_path))
    stems = [os.path.join(entry if entry == start else os.path.join(start, entry), top) for entry in entries]
    stems += [os.path.join(folder, top) for folder in import_folders(current().state(disk.Disk).root)]
    for package in _enclosing_packages(start)[-1:]:
        stems = [stem for stem in stems if not _wraps_its_namesake(stem)]
        # A package's own name means the package, even if one of its modules has that name too.
        stems.insert(0 if os.path.basename(package) == top else len(stems), os.path.join(os.path.dirname(package), top))
    # A folder with no __init__.py gives way to a real module anywhere on the path.
    real = [stem for stem in stems if os.path.isfile(f"{stem}.py") or os.path.isfile(f"{stem}/__init__.py")]
    if not real and (library := _installed().package(top, top in _OBSERVERS)) is not None:
        return library
    found = real or [stem for stem in stems if os.path.isdir(stem) and top not in _OBSERVERS]
    module = _load(top, found[0]) if found else None
    if isinstance(module, UserModule) and not real:
        module.portions = found[1:]
    return module


def _is_shadowed(top: str) -> bool:
    """Whether a script has a module beside it by a library's name, which is also a plain word."""
    folder, main = current().folder, current().source.path
    beside = top in _PLAIN_NAMES and os.path.isfile(os.path.join(folder, f"{top}.py"))
    return beside and os.path.basename(main or "") != f"{top}.py" and not _enclosing_packages(folder)


def import_module(dotted: str) -> object:
    top, *parts = dotted.split(".")
    if any(runtime().patches.get((ModuleTable.NAME, name), name) is None for name in (top, dotted)):
        fail("undefined-name", f"sys.modules holds None for {dotted}", raises="ModuleNotFoundError")
    if (ModuleTable.NAME, dotted) in runtime().patches:
        return seen(runtime().patches[ModuleTable.NAME, dotted])
    if top == "jaxtyping":  # another module may pass its names on
        runtime().flags.add(top)
    found: object = None
    if not _is_shadowed(top):
        found = runtime().host.library(top)
        runtime().flags.update([top] if found else [])
        if found is None and (known := stdlib.module(dotted)) is not None:
            return known
        found = found or stdlib.module(top)
    if top == "__main__" and current().within is None:
        upset("what a module does with __main__ is not followed")
    within = current().within is not None
    if found is None and top not in sys.stdlib_module_names:
        found = _installed().package(top, top in _OBSERVERS) if within else None
        found = found or _own_module(top)
        if found is None and within and not _installed().has(top):  # so a package's optional helpers are settled
            fail("undefined-name", f"{top} is not installed", raises="ModuleNotFoundError")
    if found is None:
        # `run` says that it has not written the file or started the process. `check` has no need to.
        pythons = top in sys.stdlib_module_names or top in _PYTHON_2
        harmless = top in _OBSERVERS or (pythons and current().shapes_only and top not in _HOLDERS + _CALCULATORS)
        runtime().unfound_imports += not (pythons or within)
        missing = Unknown(f"{dotted} is not a module that tensorcli follows", harmless=harmless)
        missing.gap.module, missing.gap.may_refuse = dotted, top in _CALCULATORS
        return missing if harmless or pythons else _unfound(missing, top, current().folder)
    return _descend(found, parts)


def _unfound(missing: Unknown, name: str, folder: str | None) -> Unknown:
    """A name that is nearly that of a file beside it is more likely misspelt than installed."""
    from glob import iglob

    stems = (
        [path[:-3] for path in iglob("*.py", root_dir=folder) if abs(len(path) - 3 - len(name)) < 2] if folder else []
    )
    if name not in stems and nearest(name, stems, 0.8):
        missing.report()
    return missing


def reload(module: object) -> object:
    if isinstance(module, UserModule) and module.frame is not None and not module.checked:
        with nested():
            execute(module.frame.source.tree.body, module.frame)
    return module


def _descend(module: object, parts: list[str]) -> object:
    for part in parts:
        if not isinstance(module, UserModule):
            module = get_attribute(module, part)
            _note_missing(module)
            if isinstance(module, type | Builtin):
                Unknown(f"{part} is not known to be a module").report()
        elif (inner := module.submodule(part)) is not None:
            module = inner
        else:  # it may be compiled, or written when the package is installed
            runtime().unfound_imports += 1
            return _unfound(Unknown(f"the module {module.name}.{part} was not found"), part, module.folder)
    return module


def _relative(node: ast.ImportFrom, frame: Frame) -> object:
    parts = node.module.split(".") if node.module else []
    package = frame.outward()[-1].names.get("__package__")
    names = package.split(".") if isinstance(package, str) and package else []
    if frame.source.library:
        return import_module(".".join([*names[: len(names) - node.level + 1], *parts]))
    known = frame.runtime.modules.get(".".join(names[: len(names) - node.level + 1]))
    if known is not None and node.level <= len(names):
        return _descend(known, parts)
    if names and node.level > len(names) and frame.source is not current().source:
        Unknown(f"this import reaches above the package {names[0]}").report()
    # The file was not imported as part of a package, so the folders tell which that is.
    here = os.path.dirname(frame.source.path) if frame.source.path else current().folder
    folder = os.path.abspath(os.path.join(here, *[os.pardir] * (node.level - 1)))
    frame.runtime.unfound_imports += 1  # it fails if the file is run as a script
    root, *inner = reversed(_enclosing_packages(folder) or [folder])
    name = os.path.basename(root)
    taken = frame.runtime.modules.get(name)
    if isinstance(taken, UserModule) and os.path.abspath(taken.folder or "") != root:
        name = root.replace(".", "_")
    top = frame.runtime.modules.get(name) or _load(name, root)
    return _descend(top, [*map(os.path.basename, inner), *parts])


def _note_import(frame: Frame) -> None:
    touch(frame.runtime.flags)
    frame.runtime.flags.add("imported")


@HANDLERS.of(ast.Import)
def _import(node: ast.Import, frame: Frame) -> None:
    _note_import(frame)
    for alias in node.names:
        at(node, frame)
        module = import_module(alias.name)
        top = alias.name.partition(".")[0]
        frame.store(alias.asname or top, module if alias.asname else import_module(top))


@HANDLERS.of(ast.ImportFrom)
def _import_from(node: ast.ImportFrom, frame: Frame) -> None:
    _note_import(frame)
    at(node, frame)
    module = _relative(node, frame) if node.level else import_module(node.module or "")
    for alias in node.names:
        if alias.name == "*":
            _import_all(module, node, frame)
        elif isinstance(module, UserModule):
            frame.store(alias.asname or alias.name, module.member(alias.name, "ImportError"))
        else:
            frame.store(alias.asname or alias.name, found := get_attribute(module, alias.name))
            _note_missing(found)


def _note_missing(found: object) -> None:
    """Another release may have it, unless it is nearly a name that this one has."""
    runtime().unfound_imports += isinstance(found, Missing)
    if (
        isinstance(found, Missing)
        and not current().muted
        and nearest(found.name.lower(), map(str.lower, found.module.names()), 0.94)
    ):
        found.report()


def _import_all(module: object, node: ast.ImportFrom, frame: Frame) -> None:
    if not isinstance(module, Module):
        frame.wildcard = module if isinstance(module, Unknown) else Unknown("it comes from a star import")
        return
    if frame.source.library or (isinstance(module, UserModule) and module.frame and module.frame.source.library):
        _installed().import_all(module, node, frame)
        return
    names = [name for name in module.names() if not name.startswith("_")]
    if not isinstance(module, UserModule):
        frame.wildcard = Missing(module, "*", f"a name from {module.name}")
    elif module.checked or module.frame is None:
        frame.wildcard = Unknown(f"it comes from {module.name}")
    else:
        frame.wildcard = module.frame.wildcard or frame.wildcard
        exported = seen(module.frame.names.get("__all__"))
        if isinstance(exported, list | tuple) and all(isinstance(name, str) for name in exported):
            names = list(exported)
    for name in names:
        if isinstance(module, UserModule):
            frame.store(name, module.member(name, "ImportError"))
        elif module.name == "numpy" and name in ("max", "min", "round"):
            frame.store(name, _numpys_or_pythons(module, name))
        elif (module.name, name) != ("numpy", "bool"):
            with rehearsal() as doubts:
                found = module.member(name)
            if not doubts:  # a name that the newest release lacks is unknown, which matters only if it is used
                frame.store(name, found)


def _numpys_or_pythons(numpy: Module, name: str) -> Native:
    """NumPy's star replaces these only since version 2, so the first argument tells which one the program means."""

    def chosen(*args: object, **kwargs: object) -> object:
        is_array = bool(args) and isinstance(args[0], Tensor) and args[0].rank > 0
        return call(numpy.member(name) if is_array else runtime().language.builtins[name], *args, **kwargs)

    return Native(name, chosen)
