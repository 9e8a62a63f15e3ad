"""Scopes, and what the interpreter needs from the world around it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from tensorcli.source import Facts, Source, Span
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import Dialect, Failure, Tensor, Unknown, current
from tensorcli.values.context import fresh as fresh
from tensorcli.values.modules import Module
from tensorcli.values.unknown import resolved

if TYPE_CHECKING:
    from tensorcli.lang.declared.matching import Names
    from tensorcli.lang.exits import Exits
    from tensorcli.lang.functions import Function
    from tensorcli.shapes.constraints import Constraints

ABSENT: Any = object()

HandlerT = TypeVar("HandlerT", bound=Callable[..., Any])


class Host(Protocol):
    """The dialects and the file system, as the interpreter sees them."""

    def library(self, name: str) -> Module | None: ...

    def calculator_name(self, name: str) -> object:
        """A bare or preloaded name, or ABSENT."""

    def owner_of_method(self, name: str) -> Dialect | None:
        """The dialect in use whose tensors alone have such a method."""

    def dialect(self, library: str) -> Dialect | None: ...

    def calculator_names(self) -> list[str]: ...

    def tensor(self, value: object) -> Tensor:
        """A list of numbers as a tensor of the calculator's own dialect."""

    def keeps_lists(self, callee: object, argument: int | str) -> bool:
        """Whether `+` and `*` on lists keep Python's meaning in this argument."""

    def read(self, path: str) -> Source: ...

    @property
    def installed(self) -> Callable[[str], list[str]]:
        """Gives the folders of the packages that a program in some folder can import."""


class Handlers(dict[type, Callable[[Any, "Frame"], Any]]):
    """The kinds of syntax that one module runs."""

    def of(self, *kinds: type) -> Callable[[HandlerT], HandlerT]:
        def enter(handler: HandlerT) -> HandlerT:
            self.update(dict.fromkeys(kinds, handler))
            return handler

        return enter


class Language(NamedTuple):
    """The parts that `interpreter` puts together. They reach one another through this, not by importing."""

    handlers: Mapping[type, Callable[[Any, Frame], Any]]
    builtins: Mapping[str, object]


class Runtime:
    """What the interpreter keeps for one session."""

    host: Host
    language: Language

    def __init__(self) -> None:
        self.facts = Facts()
        self.argv: list[str] = []
        self.not_given = {"argv"}  # that name, and the options that the words left at None
        self.main: dict[str, Any] = {}  # the names of the __main__ module
        self.annotating = False  # what each assignment binds is recorded
        self.symbols = False  # undefined names are sizes in Python files too
        self.modules: dict[str, Module] = {}  # the program's own, by dotted name
        self.search_path: list[object] = []
        self.flags: set[str] = set()  # "imported", "list-note": what has happened once
        self.defined: dict[ast.AST, tuple[str, Source]] = {}  # each function, with its name
        self.called: set[ast.AST] = set()
        self.failed_in: Frame | None = None
        self.sources: list[Source] = []  # those that this run has entered
        self.unset: dict[str, Span] = {}  # each name whose statement failed, in a run that keeps going
        self.by_machine = False  # the arms that are being joined differ in what the machine has, not in data
        self.branching = 0  # how many branches on unknown data are being explored
        self.arms = 0  # how many have been
        self.handling: Failure | None = None  # what an `except` block is handling
        self.unknown_reads = 0  # of an item or a member that may not be there, or a number in unknown text
        self.unfound_imports = 0  # of modules that the machine may or may not have
        self.exposed: dict[int, object] = {}  # by id: objects to which code that was not followed may have added
        self.meddled: dict[int, tuple[object, Span | None]] = {}  # by id: a layer or a step that it got, and where
        self.upset: Span | None = None  # where such code may have changed what has been used since
        self.lent: dict[object, dict[int, object]] = {}  # by a library's gap, then by id: what it has been given
        self.tags: set[str] = set()  # the attributes of its own that the program has set on tensors
        self.aliases: dict[int, tuple[object, ...]] = {}  # by id: a join, and those that it may be
        self.many: dict[int, object] = {}  # by id: what stands for the items of many skipped passes
        self.unsure_keys: dict[tuple[int, object], object] = {}  # by a dict's id and a key that it may lack: the dict
        self.patches: dict[tuple[str, str], object] = {}  # by module and name: what the program has put in a library
        self.scopes: dict[int, Frame] = {}  # by the id of its names: each module whose `globals()` the program holds
        self.unsure_items = 0  # that `next` has taken from iterators that may have had none left
        self.draining = False  # such an iterator now has none
        self.unfollowed = 0  # calls of what is not known, any of which may raise or leave
        self.passed_over: list[Any] | None = (
            None  # during a symbolic pass: the older iterators that it has asked for items
        )
        self.unwinding: object = None  # a token of the generator that is being run to its end on trial
        self.carried: Any = None  # while a function is traced: checks what a tensor's loop does to a variable
        self.skipping: list[Any] = []  # the counters of the loops whose middle is being skipped


def runtime() -> Runtime:
    return current().state(Runtime)


class Frame:
    """One scope. `kind` is "module", "function", "class" or "comprehension"."""

    __slots__ = (
        "arguments",
        "assumed",
        "branching",
        "declared",
        "executed",
        "function",
        "journal",
        "kind",
        "locals",
        "loops",
        "names",
        "open_ended",
        "parent",
        "returns",
        "runtime",
        "sizes",
        "source",
        "wildcard",
        "yielded",
    )

    def __init__(self, kind: str, source: Source, parent: Frame | None, function: Function | None = None) -> None:
        self.kind = kind
        self.source = source
        self.parent = parent
        self.function = function
        self.runtime: Runtime = parent.runtime if parent else runtime()
        self.names: dict[str, Any] = fresh({}) if kind == "comprehension" else {}
        self.journal = None if kind == "module" else current().journal  # it has no past in that journal to restore
        self.declared: dict[str, Frame] | None = None  # by global and nonlocal
        self.executed: dict[str, Any] | None = None  # what `exec` has set in a function: only `locals()` shows it
        self.branching = self.runtime.branching  # when it began
        self.sizes: Names | None = None  # what the names in its declared shapes stand for
        self.wildcard: Unknown | None = None  # a star import that could not be followed
        self.arguments: list[tuple[object, int | str]] = []  # the calls whose arguments are being evaluated
        self.loops: list[tuple[Exits, Exits]] = []  # where `break` and `continue` lead
        self.open_ended = False  # it has entered a loop of which data decides the length
        self.returns: list[object] = []  # what may have been returned already, by branches on unknown data
        self.assumed: Constraints | None = None  # before the first of those: what follows is not needed on every path
        self.locals: frozenset[str] = (
            frozenset()
        )  # a function's own names, which hide outer ones even before they are set
        self.yielded: list[object] | None = None  # for a generator that is run to its end at once

    def lookup(self, name: str) -> Any:
        frame: Frame | None = self
        while frame is not None:
            if frame.declared:
                frame = frame.declared.get(name, frame)
            found = frame.names.get(name, ABSENT)
            if found is not ABSENT or name in frame.locals:
                return found
            frame = frame.parent
        return ABSENT

    def store(self, name: str, value: object) -> None:
        frame = self.declared.get(name, self) if self.declared else self
        journal = current().journal
        if journal is not None and journal is not frame.journal:
            journal.touch(frame.names)
        frame.names[name] = value

    @property
    def reads_annotations(self) -> bool:
        return not self.source.library and (self.source.names_jaxtyping or "jaxtyping" in self.runtime.flags)

    def outward(self) -> list[Frame]:
        return [self, *self.parent.outward()] if self.parent else [self]

    def place(self, node: ast.AST) -> Span:
        if self.source.library:  # the cursor stays at the program's call, so nothing is ever blamed on a library
            context = current()
            context.within = Span(self.source, node)
            return context.span or context.within
        facts = self.runtime.facts
        span = facts.places.get(node)
        if span is None:
            span = facts.places[node] = Span(self.source, node, None, facts)
        return span


def held(value: Any) -> Any:
    """What a variable gets. One unknown may stand for every item of a list, but a variable holds one value."""
    if type(value) is not Unknown or value.single or value.kind is not None or id(value) in runtime().aliases:
        return value
    own = value.copy()
    own.single = True
    return own


def seen(value: Any) -> Any:
    """What is known by now of a container that code which was not followed may have changed, or of an unknown."""
    if isinstance(value, Unknown):
        return resolved(value)
    spoiled = current().spoiled
    if spoiled and id(value) in spoiled:
        return spoiled[id(value)][1]
    return value
