"""Conditions on sizes that their symbols leave open: assuming them, keeping them, and saying so."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from tensorcli.diagnostics import Diagnostic, Label
from tensorcli.shapes import Expr, Size, made, root_of, symbols_in
from tensorcli.shapes.compare import decide
from tensorcli.shapes.conditions import recorded
from tensorcli.shapes.relations import Constraint, Kind, Relation, either
from tensorcli.values import disk
from tensorcli.values.context import current, touch
from tensorcli.values.data_sizes import doubt_equality, doubt_last_batch, doubt_multiple, doubt_room
from tensorcli.values.tensor import Tensor

if TYPE_CHECKING:
    from tensorcli.shapes.constraints import Constraints
    from tensorcli.source import Span

MAX_SHOWN = 6  # conditions in one note


class Preferences:
    """How open sizes are read while a model is tried on inputs of our own making."""

    stretching = True  # a broadcast may rest on a symbol's being 1
    hasty = False  # this is one of many cases of an op, whose alternatives would be solved only to be forgotten
    choose: Callable[[object], bool | None] | None = None  # may decide a condition that is not known
    settle: Callable[[Size], Size] | None = None  # gives a number for a size that an op cannot take as a symbol
    supposed: tuple[Constraint, ...] | None = None  # collects the conditions that the store cannot keep


def requires(left: Size, kind: Kind, right: Size) -> bool:
    """False only if no sizes can meet this and what was assumed before. What is undecided is assumed.

    `if not requires(2, "divides", n): fail(...)`
    """
    answer = decide(left, kind, right)
    if answer is None and kind == "<=":
        doubt_room(left, right)
    if answer is None and kind == "divides":
        doubt_multiple(left, right)
    if answer is None and kind == "==" and any(found.cause for found in symbols_in(left) | symbols_in(right)):
        doubt_equality(left, right)
    return assume(Relation(left, kind, right)) if answer is None else answer


def assume(*options: Relation) -> bool:
    """Goes on as if one of `options` holds, though none is decided. False if none can."""
    if len(options) > 1 and not current().state(Preferences).stretching:
        unstretched = tuple(option for option in options if option.right != 1)
        options = unstretched if unstretched and can_keep(Constraint(options)) else options
    constraint = Constraint(options, current().span)
    if not can_keep(constraint):
        suppose(*options)
        return True
    note_assumption()
    if current().state(Preferences).hasty and sum(decide(*option) is not False for option in options) > 1:
        return True
    return keep(constraint)


def suppose(*options: Relation) -> None:
    """Likewise, but nothing is concluded from it. It is shown, and checked when a name gets a value."""
    context = current()
    constraint = Constraint(options, context.span)
    note_assumption()
    doubt_last_batch(options)
    disk.assume_one_of(options)
    preferences = context.state(Preferences)
    if preferences.supposed is not None and constraint not in preferences.supposed:
        preferences.supposed += (constraint,)
    if all(found.name for found in constraint.symbols):
        context.emit(Diagnostic("note", "assumption", f"assuming that {constraint}", context.span))
        if all(options != earlier.options for earlier in context.assumptions):
            touch(context.assumptions)
            context.assumptions.append(constraint)


def note_assumption(place: Span | None = None) -> None:
    """Tells a loop that is being skipped that something was taken on trust here."""
    if (record := recorded()) is not None:
        record.assumed.add(place or current().span)


def can_keep(constraint: Constraint) -> bool:
    """Each run of a graph gives its symbols new values, so what its nodes need is not kept."""
    context = current()
    return context.solving and context.interceptor is None and all(found.fixed for found in constraint.symbols)


def adding(store: Constraints | None, *constraints: Constraint) -> Constraints | None:
    """`store`, or an empty one, with `constraints`; None for a contradiction. Most runs never load the solver."""
    from tensorcli.shapes.constraints import store_of

    return store_of(constraints, store)


def keep(constraint: Constraint) -> bool:
    """Adds `constraint` to the run's store, unless that is a contradiction."""
    store = adding(current().constraints, constraint)
    if store is not None and store.stated:
        restore(store)
    return store is not None


def restore(store: Constraints | None) -> None:
    """Makes `store` the run's. An older one forgets what only some paths through the program need."""
    context = current()
    if (before := context.constraints) is not store:
        context.on_undo(restore, lambda: setattr(context, "constraints", before))
        context.constraints = store


def common_to(first: Constraints | None, second: Constraints | None) -> Constraints | None:
    """The run's store, with what both of two later ones know."""
    store = current().constraints
    if first is second or first is None or second is None:
        return first if first is second else store
    for one, other in ((first, second), (second, first)):
        for constraint in since(current().constraints, one):
            if other.adding(constraint) is other:
                store = adding(store, constraint) or store
    return store


def since(before: Constraints | None, store: Constraints) -> tuple[Constraint, ...]:
    return store.stated[len(before.stated) if before else 0 :]


def simplify(size: Size) -> Size:
    """`size` in its plainest form under what has been assumed."""
    store = current().constraints
    plain = size if store is None else store.simplify(size)
    return size if plain is size else made(plain, "solved", size)


def refresh(values: Iterable[object]) -> None:
    """Gives each tensor among `values` its plainest shape. Only for where no branch is open."""
    context = current()
    for tensor in values:
        if isinstance(tensor, Tensor) and tensor.node is None and any(isinstance(n, Expr) for n in tensor.shape):
            old = {"shape": tensor.shape, "strides": tensor.strides}
            context.on_undo((Tensor, id(tensor)), partial(vars(tensor).update, old))
            tensor.shape = tuple(map(simplify, tensor.shape))
            tensor.strides = tensor.strides and tuple(map(simplify, tensor.strides))


def announce(before: Constraints | None) -> None:
    """One note for all that has been assumed of named symbols since the store was `before`."""
    context = current()
    store = context.constraints
    if store is None or store is before:
        return
    known = {text for text, _ in before.in_words()} if before else set()
    new = [text for text, symbols in store.in_words() if text not in known and all(each.name for each in symbols)]
    stated = [each for each in since(before, store) if not each.chosen]
    if new and stated:
        shown = new if len(new) <= MAX_SHOWN else [*new[: MAX_SHOWN - 1], f"{len(new) - MAX_SHOWN + 1} more"]
        text = either(shown, "and") if all(" or " not in each for each in shown) else "; ".join(shown)
        context.emit(Diagnostic("note", "assumption", f"assuming that {text}", stated[0].span))


def bind(name: str, value: int) -> None:
    """The symbol `name` gets a value, which is checked against its conditions and put in its place."""
    context = current()
    size = context.symbols[name]
    binding = Constraint((Relation(size, "==", value),), context.span, chosen=True)
    broken = [
        each for each in context.assumptions if each.symbols & symbols_in(size) and not adding(None, each, binding)
    ]
    if not broken and value > 0 and can_keep(binding):
        if keep(binding):
            touch(context.symbols)
            del context.symbols[name]
        elif context.constraints is not None:
            broken = sorted(context.constraints.reasons(binding), key=lambda each: not each.chosen)
    if broken and value > 0:
        place = broken[-1].span
        where = f"`{place.text}`" if place is not None and len(place.text) < 40 else "an earlier line"
        message = f"{where} needs {_need(broken[-1])}, which {name} = {value} breaks"
        labels = _labels(broken)
        context.emit(Diagnostic("warning", "assumption-broken", message, context.span, labels=labels))


def _labels(reasons: Sequence[Constraint]) -> list[Label]:
    placed = ((each, each.span) for each in reasons[-3:] if each.span)
    return [Label(span, f"{'sets' if each.chosen else 'needs'} {_need(each)}") for each, span in placed]


def _need(constraint: Constraint) -> str:
    """In words that can follow "needs"."""
    alone = adding(None, constraint)
    words = [text for text, _ in alone.in_words()] if alone else []
    text = (words[0] if len(words) == 1 else str(constraint)).replace("None", "this size")
    return text if " = " in text else f"that {text}"


def show_conflict(found: Diagnostic) -> Diagnostic:
    """Adds to a failure the earlier lines whose conditions it contradicts."""
    if found.clash is None or not current().solving:
        return found
    left, right = _as_stated(found.clash.left), _as_stated(found.clash.right)
    kinds: dict[str, Kind] = {"equal": "==", "at-most": "<=", "divides": "divides"}
    refused = Constraint((Relation(left, kinds[found.clash.relation], right),))
    if isinstance(gap := left - right, int) and repr(left) == "None" and found.clash.relation == "equal":
        found.hints.append(f"whatever the data, these two sizes differ by {abs(gap)}")
    if not refused.symbols or not all(each.fixed for each in refused.symbols):
        return found
    store = current().constraints
    reasons = [each for each in store.reasons(refused) if each.span != found.span] if store else []
    found.labels += _labels(reasons)
    if not reasons and adding(None, refused) is None and all(each.name for each in refused.symbols):
        found.hints.append(f"there are no sizes for which {refused}")
    return found


def _as_stated(size: Size) -> Size:
    """A size as it was before the store simplified it."""
    while (origin := root_of(size)) is not None and origin.how == "solved" and origin.parents:
        size = origin.parents[0]
    return size
