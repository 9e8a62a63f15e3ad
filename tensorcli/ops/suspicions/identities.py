"""Which axis a size stands for. Two sizes that are equal by accident are not the same axis."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from tensorcli.ops.suspicions.history import is_batch, is_weight, names_of
from tensorcli.shapes import Origin, Size, Step, origin_of, root_of
from tensorcli.source.tuples import NamedTuple
from tensorcli.values.history import Agreement

_ROLES = {
    "heads": r"(?i)(^|_|^n)heads?$|^nh$",
    "classes": r"(?i)class|vocab|labels",
    "window": r"(?i)kernel|stride|pad|dilation|pool|ksize|scale|^[ksp]$",
    "time": r"(?i)seq|steps|tokens|len(gth)?$|^(?-i:T)$",
    "channels": r"(?i)chan|_ch|dim|hidden|feat|d_model|planes|units|filters|embd",
}
_PASSES_ON = ("name", "use", "solved")
_PRIME = 2**61 - 1


def role_named(name: str) -> str | None:
    return next((role for role, words in _ROLES.items() if re.search(words, name)), None)


def role_of(size: Size) -> str | None:
    """One of `_ROLES` or "batch", by a loader or by the name that it was set under."""
    if is_batch(size):
        return "batch"
    names = [getattr(root_of(size), "name", None) or "", *reversed(list(names_of(size)))]
    return next(filter(None, map(role_named, names)), None)


class Identity(NamedTuple):
    """What a size would be if the independent sizes were others, and which of them it is made of."""

    value: int
    parts: frozenset[Origin] = frozenset()


class Axes:
    """The identities of a run's sizes. The independent ones are the axes of the data, and numbers that have a name.

    Each gets a value far from every other, and the arithmetic behind the rest is done again, modulo a prime so that
    a division undoes a product. Two sizes then have one value only if they are equal by construction.
    """

    def __init__(self, steps: Sequence[Step], agreements: Sequence[Agreement]) -> None:
        self.agreements = [*agreements, *_broadcasts(steps)]
        self._known: dict[Origin, Identity] = {}
        self.data: dict[Origin, tuple[Step, int]] = {}  # the tensor that first had each size, and on which axis
        self.batches: set[Origin] = set()
        self.settings: dict[Origin, str | None] = {}  # with the role of each
        starts: dict[Step, Step] = {}
        for step in steps:
            given = [parent for parent in step.parents if parent.shape and not is_weight(parent)]
            starts[step] = start = starts.get(given[0], given[0]) if given else step
            for axis, root in enumerate(map(root_of, () if step.parents else step.shape)):
                if root is not None and root.how == "literal" and _is_written_in(root, step):
                    self.data.setdefault(root, (step, axis))
            if step.layer is not None and len(start.shape) > 1 and (root := root_of(start.shape[0])):
                self.batches.add(root)
        self._find_settings([size for step in steps for size in step.shape])
        self._find_settings([size for agreement in agreements for size in agreement[:2]])

    def _find_settings(self, sizes: list[Size]) -> None:
        seen: set[Origin] = set()
        for size in sizes:
            origin = origin_of(size)
            if origin is not None and origin not in seen:
                seen.add(origin)
                sizes += origin.parents
                root = root_of(size) if origin.how == "name" else None
                if root is not None and root.how == "literal" and root not in self.data:
                    self.settings.setdefault(root, role_of(size))

    def of(self, size: Size) -> Identity:
        origin = origin_of(size)
        if origin is None or not isinstance(size, int):
            return Identity(int(size) if isinstance(size, int) else hash(size))
        if origin not in self._known:
            self._known[origin] = self._worked_out(int(size), origin)
        return self._known[origin]

    def _worked_out(self, size: int, origin: Origin) -> Identity:
        how, parents = origin.how, origin.parents
        if how in (*_PASSES_ON, "batch", "min", "max") and size in parents:
            found = self.of(parents[parents.index(size)])
            self.batches |= found.parts if how == "batch" else set()
            return found
        if how in ("+", "-", "*", "//", "inferred") and len(parents) == 2:
            (left, some), (right, others) = map(self.of, parents)
            if how in ("+", "-", "*"):
                value = left + right if how == "+" else left - right if how == "-" else left * right
            elif right % _PRIME and isinstance(parents[0], int) and isinstance(parents[1], int):
                value = (left - int(parents[0]) + size * int(parents[1])) * pow(right, -1, _PRIME)
            else:
                value = size
            return Identity(value % _PRIME, some | others)
        if size > 1 and (origin in self.data or origin in self.settings or how in ("data", "file", "short-batch")):
            return Identity(hash((len(self._known), size)) % _PRIME, frozenset({origin}))
        return Identity(size)

    def is_batch(self, size: Size) -> bool:
        """Whether this is the batch itself: neither a part of it, nor merged with another axis."""
        value, parts = self.of(size)
        return is_batch(size) or any(part in self.batches and self._known[part].value == value for part in parts)

    def coincidences(self) -> Iterator[Agreement]:
        """The agreements that would fail with other sizes, once for each pair of identities."""
        seen = set()
        for agreement in self.agreements:
            pair = frozenset(self.of(size).value for size in agreement[:2])
            if len(pair) == 2 and pair not in seen and all(isinstance(size, int) for size in agreement[:2]):
                seen.add(pair)
                yield agreement

    def settings_between(self, left: Size, right: Size) -> list[Origin]:
        """The named numbers that only one side has, if each side has some."""
        some, others = (self.of(size).parts & self.settings.keys() for size in (left, right))
        return [*(some ^ others)] if some - others and others - some else []

    def are_two_axes(self, left: Size, right: Size) -> bool:
        """Whether the two are known to mean different things: by their roles, or as two axes of one tensor."""
        for size, other in ((left, right), (right, left)):
            counts_rows = any(self.data.get(part, (None, 1))[1] == 0 for part in self.of(other).parts)
            if self.is_batch(size) and not (self.is_batch(other) or counts_rows):
                return True
        some, others = self.of(left).parts, self.of(right).parts
        roles = [{self.settings.get(part) for part in side} - {None} for side in (some - others, others - some)]
        tensors = [
            {self.data[part][0] for part in side if part in self.data} for side in (some - others, others - some)
        ]
        return (all(roles) and not roles[0] & roles[1]) or bool(tensors[0] & tensors[1])


def _is_written_in(number: Origin, step: Step) -> bool:
    if number.span is None or step.span is None:
        return False
    arguments = getattr(step.span.node, "args", None)
    listed = (item for node in arguments or () for item in getattr(node, "elts", [node])[:8])
    return isinstance(step.span.node, ast.Call) and number.span.node in listed


def is_elementwise(step: Step) -> bool:
    return step.op in ("add", "sub", "subtract", "mul", "multiply", "truediv", "div", "divide", "eq", "masked_fill")


def _broadcasts(steps: Sequence[Step]) -> Iterator[Agreement]:
    for step in steps:
        if len(step.parents) == 2 and is_elementwise(step):
            for left, right in zip(*(reversed(parent.shape) for parent in step.parents)):
                if left is not right and left == right != 1:
                    yield Agreement(left, right, step.span)
