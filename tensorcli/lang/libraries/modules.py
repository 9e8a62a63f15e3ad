"""The modules of installed packages. Importing one runs nothing: a name is bound when it is first read."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from glob import glob

from tensorcli.lang.calling import STOPS
from tensorcli.lang.environment import assumed
from tensorcli.lang.frames import ABSENT, Frame, runtime
from tensorcli.lang.imports import UserModule
from tensorcli.lang.libraries import stubs
from tensorcli.lang.libraries.outline import Outline, outline_of
from tensorcli.lang.natives import Exited
from tensorcli.lang.statements import execute
from tensorcli.source import Source, SourceError, Span
from tensorcli.source.installed import extended_in, is_about_tensors, library_source, modules_in
from tensorcli.values import NotFollowed, Object, Unknown, current, fail, unsupported
from tensorcli.values.callables import Interruption
from tensorcli.values.calls import values_in
from tensorcli.values.disk import Disk
from tensorcli.values.modules import Missing, Module

MAX_REGISTERING_MODULES = 8  # that are read to fill one registry
# Parts of the frameworks that have models. Following a framework's own source gives false errors.
_FRAMEWORKS = re.compile(r"jax|jaxlib|flax|optax|functorch|torchgen|tf_keras|lightning_fabric")


class Installed:
    """The packages that one session has opened. No undo reaches them: any import might have come first."""

    def __init__(self) -> None:
        self.packages: dict[str, LibraryModule | None] = {}
        self.modules: dict[str, LibraryModule] = {}
        self.frames: dict[Frame, LibraryModule] = {}
        self.unfilled: list[tuple[LibraryModule, str]] = []  # registries that have been bound
        self.without_tensors: set[str] = set()  # their state rests on files and clocks, so no failure in them is sure
        self.binding = 0  # how many statements are running

    @cached_property
    def sites(self) -> list[str]:
        return runtime().host.installed(current().folder)

    def has(self, top: str) -> bool:
        """Whether it is there at all, compiled perhaps."""
        return any(glob(pattern, root_dir=site) for site in self.sites for pattern in (top, f"{top}.*"))

    def package(self, top: str, observer: bool = False) -> LibraryModule | None:
        """The package, if it is installed and is worth following. An `observer` is known to show or record."""
        if top not in self.packages:
            files = (f"{top}/__init__.py", f"{top}.py")
            site = next((site for site in self.sites for f in files if os.path.isfile(os.path.join(site, f))), None)
            self.packages[top] = self.open(top, site) if site and self._is_wanted(top, site, observer) else None
        return self.packages[top]

    def _is_wanted(self, top: str, site: str, observer: bool) -> bool:
        if _FRAMEWORKS.fullmatch(top):
            return False
        if not observer and is_about_tensors(os.path.join(site, top)):
            return True
        self.without_tensors.add(top)
        return top in extended_in(current().state(Disk).root or current().folder)

    def open(self, name: str, site: str) -> LibraryModule | None:
        stem = os.path.join(site, *name.split("."))
        if name not in self.modules and (os.path.isdir(stem) or os.path.isfile(f"{stem}.py")):
            self.modules[name] = LibraryModule(name, site, stem)
        return self.modules.get(name)

    def import_all(self, module: Module, node: ast.ImportFrom, frame: Frame) -> None:
        """A star import by a package waits until a name is sought. One from a package gives what the file reads."""
        if frame.source.library:
            self.frames[frame].stars[node.lineno] = module
            return
        for name in sorted({inner.id for inner in ast.walk(frame.source.tree) if isinstance(inner, ast.Name)}):
            if (found := _exported(module, name)) is not ABSENT:
                frame.store(name, found)
        frame.wildcard = Unknown(f"it comes from {module.name}")


@contextmanager
def _as_on_import(place: Span) -> Iterator[None]:
    """What runs here is no part of the branch or the op that first needs it, and reports nothing."""
    context, state = current(), runtime()
    aside: dict[str, object] = {"journal": None, "trace": None, "muted": True, "held_gaps": {}, "within": place}
    aside |= {"in_op": False, "span": context.span, "operands": (), "interceptor": None, "caster": None}
    aside["operations"] = context.operations
    outer = {name: getattr(context, name) for name in aside}
    doubts = state.unfollowed, state.unknown_reads, state.unfound_imports, state.failed_in
    vars(context).update(aside)
    try:
        yield
    finally:
        vars(context).update(outer)
        state.unfollowed, state.unknown_reads, state.unfound_imports, state.failed_in = doubts


def holds_tensors(value: object) -> bool:
    """A plain unknown is none: it reports its own gap where it is used."""
    return any(type(part) not in (Unknown, Missing) for part in values_in(value))


def module_of(frame: Frame) -> LibraryModule:
    return current().state(Installed).frames[frame.outward()[-1]]


def _exported(module: Module, name: str) -> object:
    if isinstance(module, LibraryModule):
        return module.exported(name)
    return module.member(name) if name in module.names() else ABSENT


class LibraryModule(UserModule):
    frame: Frame

    def __init__(self, name: str, site: str, stem: str) -> None:
        self.site = site
        initial = os.path.join(stem, "__init__.py")
        folder = stem if os.path.isfile(initial) or not os.path.isfile(f"{stem}.py") else None
        self.source = library_source(initial if folder else f"{stem}.py", site)
        super().__init__(name, Frame("module", self.source, None), folder)
        package = name if self.folder else name.rpartition(".")[0]
        self.frame.names.update(__name__=name, __file__=self.source.path, __package__=package)
        self._bound: dict[str, object] = {}  # kept apart from the frame, which an undo may set back
        self._started: set[int] = set()
        self._sought: set[str] = set()  # in its star imports
        self.stars: dict[int, Module] = {}  # by line
        self._installed = current().state(Installed)
        self._installed.frames[self.frame] = self

    @cached_property
    def outline(self) -> Outline:
        try:
            return outline_of(self.source)
        except SourceError:
            self.frame.wildcard = Unknown(f"{self.source.name} cannot be parsed")
            return Outline(Source(""))

    def submodule(self, name: str) -> LibraryModule | None:
        return self._installed.open(f"{self.name}.{name}", self.site) if self.folder and name.isidentifier() else None

    def member(self, name: str, raises: str = "AttributeError") -> object:
        if (found := self._value(name)) is not ABSENT:
            return assumed(found) if name == "__version__" else found
        if (found := self.submodule(name)) is not None:
            return found
        is_open = self.frame.wildcard or "__getattr__" in self.outline.writers or name == "__dict__"
        if current().within and not is_open and raises == "AttributeError":  # a package asks what it has itself
            fail("attribute", f"the module {self.name} has no {name}", raises=raises)
        runtime().unfound_imports += 1
        return Unknown(f"{self.name}.{name} was not found")

    def names(self) -> list[str]:
        unsupported(f"the names in {self.name} are not listed")

    def assign(self, name: str, value: object) -> None:
        self._value(name)
        self.frame.store(name, value)

    def exported(self, name: str) -> object:
        """What a star import gives for `name`, or ABSENT."""
        text = self.source.text
        if not ("import *" in text or (name in text and re.search(rf"{name}\b(?<![\w.]{name})", text))):
            return ABSENT  # and it need not be parsed
        found = self._value(name)  # first, since a decorator may add it to `__all__`
        public = ABSENT if found is ABSENT else self._value("__all__")
        return found if (name in public if isinstance(public, list | tuple) else name[0] != "_") else ABSENT

    def _value(self, name: str) -> object:
        return self.frame.names[name] if name in self.frame.names else self.bind(name)

    def bind(self, name: str) -> object:
        """Runs what gives `name` its value, which is ABSENT if nothing does."""
        writers = self.outline.writers.get(name, [])
        if name not in self._bound:
            self._bind_starred(name, after=max(writers, default=-1))
        if name not in self._bound and writers:
            self.run(writers[0])
            if name not in self._bound:
                self._bind_starred(name, after=-1)
        return self.frame.names.setdefault(name, self._bound[name]) if name in self._bound else ABSENT

    def _bind_starred(self, name: str, after: int) -> None:
        stars = [position for position in self.outline.writers.get("*", ()) if position > after]
        if not stars or name in self._sought or name.startswith("__"):
            return
        self._sought.add(name)  # modules may import one another
        try:
            for position in sorted(set(stars) - self._started):
                self.run(position)
            first = self.outline.statements[stars[0]].lineno
            for module in (self.stars[line] for line in sorted(self.stars, reverse=True) if line >= first):
                if (found := _exported(module, name)) is not ABSENT:
                    self._bound[name] = found
                    return
        finally:
            self._sought.remove(name)

    def run(self, position: int) -> bool:
        """Runs a statement, unless it has been run, and says whether all went well."""
        group = [each for each in self.outline.group(position) if each not in self._started]
        self._started.update(group)
        installed = self._installed
        installed.binding += 1
        try:
            followed = [self._execute(each) for each in group]
        except Interruption:
            self._started.difference_update(group)
            raise
        finally:
            installed.binding -= 1
        for name in self.frame.names.keys() - self._bound.keys():
            if self.outline.writers.get(name, [None])[-1] in group:
                self._bound[name] = self.frame.names[name] = stubs.over(self, name, self.frame.names[name])
                installed.unfilled.append((self, name))
        # Not sooner, since what registers itself may derive from what was being defined.
        while installed.unfilled and not installed.binding:
            module, name = installed.unfilled.pop()
            module._fill(name)
        return all(followed)

    def _execute(self, position: int) -> bool:
        statement = self.outline.statements[position]
        with _as_on_import(Span(self.source, statement)):
            try:
                execute([statement], self.frame)
                if current().held_gaps and self._hides_a_gap(position):
                    unsupported("a part of it is unknown")
            except Exception as error:
                if isinstance(error, Interruption) and not isinstance(error, Exited):
                    raise
                if os.environ.get("TENSORCLI_DEBUG") and not isinstance(error, (*STOPS, NotFollowed)):
                    raise
                unknown = Unknown(f"{self.source.name}:{statement.lineno} is not followed: {error}"[:200])
                self.frame.names.update(dict.fromkeys(self.outline.written_by(position), unknown))
                return False
        return True

    def _hides_a_gap(self, position: int) -> bool:
        """Whether what a statement has left could pass for known, when it was not all followed."""
        targets = getattr(self.outline.statements[position], "targets", ())
        values = [self.frame.names.get(name) for name in self.outline.written_by(position)]
        return ast.Attribute in map(type, targets) or holds_tensors(values)

    @cached_property
    def _sources(self) -> list[Source]:
        return [library_source(path, self.site) for path in modules_in(os.path.join(self.site, self.name))]

    def search(self, word: str, pattern: str) -> Iterator[LibraryModule]:
        """The modules of its whole package whose text has `pattern`, of which `word` is a part. None is parsed."""
        for source in self._installed.modules[self.source.library]._sources:
            if word in source.text and re.search(pattern, source.text):
                name = source.name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
                yield from filter(None, [self._installed.open(name, self.site)])

    def _fill(self, name: str) -> None:
        """Other statements may register things in what `name` holds. If not all of those are run, it is unknown."""
        value, outline = self._bound[name], self.outline
        if stubs.fills(self) or isinstance(outline.statements[outline.writers[name][0]], ast.ImportFrom):
            return
        patterns = {word: rf"\n@?(?:\w+\.)*{word}\b" for word in sorted(outline.changers.get(name, ()))}
        if isinstance(value, Object) or (isinstance(value, dict | list) and not value):
            patterns[name] = rf"\n@?(?:\w+\.)*{name}[.\[]"
        uses = [(module, pattern) for word, pattern in patterns.items() for module in self.search(word, pattern)]
        others = ((module, n) for module, pattern in uses for n in module.outline.matching(pattern))
        if len(uses) > MAX_REGISTERING_MODULES or not all(module.run(n) for module, n in others):
            self._bound[name] = self.frame.names[name] = Unknown(f"what {self.name}.{name} holds is not followed")
