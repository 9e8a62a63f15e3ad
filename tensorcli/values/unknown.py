"""The base of values that the interpreter asks about, and the value that is not known."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tensorcli.diagnostics import Diagnostic, Label
from tensorcli.shapes import Shape
from tensorcli.source import Span
from tensorcli.values.context import current
from tensorcli.values.errors import NotFollowed

if TYPE_CHECKING:
    from tensorcli.values.dialect import Dialect


class Value:
    """A tensor, a sparse tensor or an unknown. `node` is set when it is an output of a deferred graph."""

    node: Any = None

    def copy(self) -> Any:
        """Another handle on the same thing."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin


class Reporting:
    again = False  # a gap is reported even if it has been before, since the findings are being kept apart


class Gap:
    """Why some values are unknown. It is reported once, when one of them first matters."""

    by_skip = False  # only the skipping of a loop has lost it, so a branch on it is not one on data
    module = ""  # the dotted name of the module that is not followed, if that is the reason
    all_occur = False  # each case of such an open tensor may be real, so to rule one out is to leave it unchecked
    may_refuse = False  # it is a library's method, so a call with arguments matters too

    def __init__(self, reason: str, reported: bool) -> None:
        self.reason = reason
        self.span = current().span
        self.reported = reported and not current().holds_gaps


class TensorNeeded(NotFollowed):
    """An unknown is where a tensor of `dialect` goes. It is `sure` to be one if nothing else would be converted."""

    because: Unknown

    def __init__(self, because: Unknown, dialect: Dialect, sure: bool = False, holder: object = None) -> None:
        super().__init__(because.gap.reason, because=because)
        self.dialect, self.sure = dialect, sure
        self.holder = holder  # the nested list that it is in, and that was to become one tensor


class Unknown(Value):
    """`kind` is int, float, bool or str when the type is known: `loss.item()` in `check` is an unknown float.

    `shape` is set for a tensor of which nothing else is known, as after a reshape of unread data.
    `harmless` marks plotting and logging: calling it neither changes its arguments nor leaves a check incomplete.
    """

    dtype: str | None = None  # that it has, if it is a tensor
    letters: int | None = None  # how many it has, if it is a text
    measured: Shape | None = None  # its unpacked `shape`, which holds if it turns out to be a tensor
    single = False  # it is one value, and not each item of a list or each pass of a loop, so it can be learnt about
    lessons: tuple[tuple[Any, object], ...] = ()  # what it is, on the paths whose constraints bind each symbol

    assigned: Span | None = None  # the last variable that was set to it
    is_size = False  # an op has taken it for one

    def __init__(
        self,
        reason: str | Gap,
        kind: type | None = None,
        *,
        shape: Shape | None = None,
        harmless: bool = False,
        reported: bool = False,
    ) -> None:
        self.gap = Gap(reason, reported) if isinstance(reason, str) else reason
        self.kind = kind
        self.shape = shape
        self.harmless = harmless

    def derived(self, kind: type | None = None, shape: Shape | None = None) -> Unknown:
        """Something computed from this, and unknown for the same reason."""
        return Unknown(self.gap, kind, shape=shape, harmless=self.harmless)

    def lettered(self, letters: int | None) -> Unknown:
        """A text that is made from this, of which at most the length is known."""
        text = self.derived(str)
        text.letters = letters
        return text

    def known_item(self, key: object) -> object:
        """`self[key]`, where a subclass knows it."""
        return None

    def can_open(self) -> bool:
        """Whether it may be a tensor, and is not yet followed as one."""
        return self.kind is None and self.node is None and not hasattr(self, "dialect") and not hasattr(self, "cases")

    def learnt(self) -> object:
        """What its uses have shown it to be."""
        store = current().constraints if self.lessons else None
        for taken, known in reversed(self.lessons) if store else ():
            if store and taken in store.bindings:
                return known
        return self

    def report(self) -> None:
        """Says that the operation at the cursor was not checked because of this value."""
        gap = self.gap
        if not (before := gap.reported) or current().state(Reporting).again:
            gap.reported = not current().holds_gaps
            current().on_undo(gap, lambda: setattr(gap, "reported", before))
            elsewhere = [Label(gap.span, "unknown from here")] if gap.span and gap.span != current().span else []
            message = f"not checked, because {gap.reason}"
            current().emit(Diagnostic("unsupported", "unknown-value", message, current().span, labels=elsewhere))

    def blocks(self) -> NotFollowed:
        """Raise this when an operation needs the value."""
        return NotFollowed(self.gap.reason, because=self)

    def __repr__(self) -> str:
        return "?"


def resolved(value: Any) -> Any:
    """What is known of `value` by now."""
    spoiled = current().spoiled
    while True:
        if id(value) in spoiled:
            value = spoiled[id(value)][1]
        if not isinstance(value, Unknown) or (known := value.learnt()) is value:
            return value
        value = known


def give_up(stopped: NotFollowed, code: str = "unsupported") -> Unknown:
    """Reports an operation that could not be followed, and returns its result."""
    if stopped.because is not None:
        stopped.because.report()
        return Unknown(stopped.because.gap)
    current().emit(Diagnostic("unsupported", code, stopped.message, current().span, hints=stopped.hints))
    return Unknown(stopped.message, reported=True)
