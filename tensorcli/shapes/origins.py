"""Where a size or a tensor came from. Origins hold spans and sizes, never arrays."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar, cast

if TYPE_CHECKING:
    from tensorcli.shapes.algebra import Shape, Size
    from tensorcli.shapes.constraints import Constraints
    from tensorcli.source import Span

# A counter that is bumped in a long loop must not keep its whole past alive.
MAX_DEPTH = 250

SizeT = TypeVar("SizeT", bound="Size")


class Run:
    """What sizes need of the run in progress: `span` is the user's expression that is being evaluated now."""

    span: Span | None = None
    constraints: Constraints | None = None  # what has been assumed of its symbols

    def spend(self, steps: int = 1) -> None:
        """Counts work against its budgets."""


# Each thread sees its own run.
ACTIVE: ContextVar[Run] = ContextVar("run")


def here() -> Span | None:
    run = ACTIVE.get(None)
    return None if run is None else run.span


class Origin:
    """How one size was made.

    `how` is "literal" (written at `span`), "name" (passed through the variable `name`), "use" (passed on by the
    expression at `span`), an operator ("+", "-", "*", "//", "%", "min", "max") over `parents`, or a word given to
    `made`.
    """

    __slots__ = ("depth", "how", "merged", "name", "parents", "span")
    merged: Shape  # set when a reshape makes one axis of this size out of several

    def __init__(self, how: str, span: Span | None, parents: tuple[Size, ...] = (), name: str | None = None) -> None:
        depth = 0
        for parent in parents:
            origin = getattr(parent, "origin", None)
            if origin is not None and origin.depth >= depth:
                depth = origin.depth + 1
        self.how = how
        self.span = span
        self.name = name
        self.parents = parents if depth < MAX_DEPTH else ()
        self.depth: int = depth if depth < MAX_DEPTH else 0


def _tracing(how: str, compute: Callable[[int, int], int], reflected: bool = False) -> Any:
    def operate(self: int, other: Any) -> Any:
        if not isinstance(other, int):
            return NotImplemented
        result = Traced(compute(self, other))
        result.origin = Origin(how, here(), (other, self) if reflected else (self, other))
        return result

    return operate


class Traced(int):
    """An integer that remembers its origin, so plain arithmetic in a shape rule records how a size came about.

    NumPy does not treat a subclass of int as a weak scalar: pass `int(size)` where promotion matters.
    """

    origin: Origin

    __add__ = _tracing("+", int.__add__)
    __radd__ = _tracing("+", int.__radd__, True)
    __sub__ = _tracing("-", int.__sub__)
    __rsub__ = _tracing("-", int.__rsub__, True)
    __mul__ = _tracing("*", int.__mul__)
    __rmul__ = _tracing("*", int.__rmul__, True)
    __floordiv__ = _tracing("//", int.__floordiv__)
    __rfloordiv__ = _tracing("//", int.__rfloordiv__, True)
    __mod__ = _tracing("%", int.__mod__)
    __rmod__ = _tracing("%", int.__rmod__, True)

    def __neg__(self) -> int:
        return made(-int(self), "-", 0, self)

    def with_origin(self, origin: Origin) -> Traced:
        copy = Traced(self)
        copy.origin = origin
        return copy


def made(size: SizeT, how: str, *parents: Size, name: str | None = None, span: Span | None = None) -> SizeT:
    """`size`, marked as made here from `parents`.

    Words that the diagnosis reads: "newaxis" (a 1 inserted on purpose by None, unsqueeze or expand_dims),
    "kept" (a 1 left by keepdims), "inferred" (what -1 came to; its parents are the element count and the
    product of the other sizes), "length" (of a list), "batch" (a batch's size), "short-batch" (the last one's;
    its parents are the sample count and the batch size), "solved" (what its parent is, by what has been assumed) and
    "index" (a loop's counter; its parent is the end).
    """
    origin = Origin(how, span or here(), parents, name)
    if isinstance(size, int):
        traced = Traced(size)
        traced.origin = origin
        return cast("SizeT", traced)
    return cast("SizeT", size.with_origin(origin))


def origin_of(size: object) -> Origin | None:
    return getattr(size, "origin", None)


def root_of(size: object) -> Origin | None:
    """The origin behind the variables and calls that a size has passed through unchanged."""
    origin: Origin | None = getattr(size, "origin", None)
    while origin is not None and origin.how in ("name", "use") and origin.parents:
        inner = getattr(origin.parents[0], "origin", None)
        if inner is None:
            break
        origin = inner
    return origin


step_serials = count()


class Step:
    """One tensor's place in the flow of a program: the op or the class of layer that made it, and from what."""

    __slots__ = (
        "depth",
        "dialect",
        "dtype",
        "hidden",
        "label",
        "layer",
        "name",
        "op",
        "parents",
        "serial",
        "shape",
        "span",
    )

    def __init__(self, op: str, span: Span | None, shape: Shape, dtype: str, parents: tuple[Step, ...] = ()) -> None:
        depth = 0
        for parent in parents:
            if parent.depth >= depth:
                depth = parent.depth + 1
        self.op = op
        self.span = span
        self.shape = shape
        self.dtype = dtype
        self.serial = next(step_serials)  # which of two steps came first
        self.dialect = ""
        self.hidden = False  # it has not left the installed package that made it
        self.label: str | None = None  # what the program calls the layer, which is only for showing
        self.layer: Span | None = None  # where the layer that made the tensor was constructed
        self.name: str | None = None  # the first variable that held the tensor
        self.parents = parents if depth < MAX_DEPTH else ()
        self.depth: int = depth if depth < MAX_DEPTH else 0
