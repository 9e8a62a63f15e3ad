"""The search for arguments and inputs with which one model works, and the verdict when there are none."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple, cast

from tensorcli.binding.layers import BaseLayer, in_dialect
from tensorcli.diagnostics import Diagnostic
from tensorcli.diagnostics.diagnostic import Suggestion
from tensorcli.lang.attributes import get_attribute
from tensorcli.lang.calling import call
from tensorcli.lang.frames import runtime
from tensorcli.lang.functions import Function
from tensorcli.lang.joining import REASON as JOINED
from tensorcli.lang.stdlib.records import required_types
from tensorcli.session.models.arguments import DEFAULT, LENGTHS, NONE, SIZE, Arguments
from tensorcli.session.models.attempts import DECIDING, Choices, Outcome, attempt, without_trace
from tensorcli.session.models.functions import declared_inputs
from tensorcli.session.models.inputs import ABSENT, BATCH, DECLARED, Inputs, Reading, Slot, slots_of
from tensorcli.session.models.signatures import first_unknown, keeping_batch, tensors_in
from tensorcli.session.models.usage import mentions, word_of
from tensorcli.shapes import Step, symbol, symbols_in
from tensorcli.shapes.constraints import Constraints, store_of
from tensorcli.shapes.relations import Constraint
from tensorcli.source import Span
from tensorcli.values import Unknown, current, unsupported
from tensorcli.values.assuming import Preferences

MAX_CALLS = 48  # of one built model
MAX_BUILDS = 24
FIRST_OPERATIONS = 8
EVALUATING = "eval()"  # among the picks: a PyTorch model is not in training mode

# The failures that are about sizes, and those about the number of axes. Any other may come from a guess of a type.
SIZE_CODES = frozenset(
    "features channels matmul-size broadcast reshape-size reshape-infer join-shape norm-shape groups heads einsum"  # noqa: SIM905
    " shape-mismatch expand-size split-size state-shape view-strides loss-shape window-size assign-shape".split()
)
RANK_CODES = frozenset(
    {"rank", "axis-range", "axis-repeated", "permutation", "unpack", "index-count", "index-range", "pattern"}
)
_DTYPE_CODES = frozenset({"dtype", "index-type"})
CERTAIN_IF_DECLARED = SIZE_CODES | RANK_CODES | _DTYPE_CODES | {"declared-shape"}


class Plan(NamedTuple):
    """All that is guessed for one attempt. It holds nothing of a run, so an edited file can be tried with it."""

    maker: str  # the name of the class, of a function that builds the model, or of the model itself
    rank: int  # the likeliest for its data
    picks: Mapping[str, int] = {}  # by argument or condition, where the first guess is not taken
    readings: tuple[Reading, ...] | None = None
    degenerate: bool = False  # a symbol may be 1, and so be stretched by a broadcast


class Attempt(NamedTuple):
    plan: Plan
    arguments: Arguments
    choices: Choices
    outcome: Outcome
    inputs: Inputs | None = None  # None if the constructor failed
    slots: Sequence[Slot] = ()
    mixes_samples: bool = False  # no size of input gives a row for each sample

    @property
    def passed(self) -> bool:
        return self.outcome.failure is None

    @property
    def followed(self) -> bool:
        return self.passed and self.outcome.gap is None

    @property
    def is_declared(self) -> bool:
        """Whether annotations gave every tensor among its inputs."""
        return DECLARED in (self.plan.readings or ()) and self.inputs is not None and not self.inputs.owners

    @property
    def has_batch(self) -> bool:
        """Whether the first axis of the input may be any size."""
        store, batch = self.outcome.store, symbol(BATCH)
        axes = [size for tensor in tensors_in(self.inputs and self.inputs.given)[:1] for size in tensor.shape[1:]]
        return batch.symbol not in store.bindings and batch not in map(store.simplify, axes)

    @property
    def keeps_batch(self) -> bool:
        sizes = [self.outcome.store.simplify(n) for tensor in tensors_in(self.outcome.value) for n in tensor.shape]
        shown = any(found.name == BATCH for size in sizes for found in symbols_in(size))
        return (
            self.has_batch
            and not self.mixes_samples
            and (shown or not sizes or not (self.inputs and self.inputs.owners))
        )

    @property
    def merit(self) -> tuple[int, ...]:
        if self.passed:
            return 2, self.followed, self.keeps_batch, self.has_batch
        return self.inputs is not None, self.has_batch, self.outcome.operations, self.outcome.steps

    @property
    def reads_mode(self) -> bool:
        return any("training" in mentions(function) for function in self.outcome.called)

    @property
    def fault(self) -> tuple[object, ...] | None:
        """What tells one failure from another."""
        found = self.outcome.failure
        return None if found is None else (found.span, found.code, str(found.clash))


class Search:
    """`maker` is what `plan.maker` names, and `place` is where that is defined."""

    def __init__(self, kind: type[BaseLayer], maker: object, place: Span) -> None:
        self.kind, self.maker, self.place = kind, maker, place
        self.tried: list[Attempt] = []
        self.exhausted = True  # no attempt was left out

    def best(self, start: Plan) -> Attempt:
        """Changes one guess at a time, and goes on from any change that gets further."""
        best = self._with_best_inputs(start)
        waiting, seen = list(self._variations(best)), [start.picks]
        while waiting and not best.followed:
            picks = {name: pick for name, pick in waiting.pop(0).items() if pick}
            if picks in seen:
                continue
            if len(seen) == MAX_BUILDS:
                self.exhausted = False
                break
            seen.append(picks)
            other = self._with_best_inputs(best.plan._replace(picks=picks), known=best)
            is_blind = other.outcome.gap is not None and other.outcome.operations <= best.outcome.operations
            if (
                other.followed
                or (DECIDING in picks and best.outcome.gap and not other.outcome.gap)
                or (other.merit > best.merit and not is_blind and not _is_about_sizes(best))
            ):
                best, waiting = other, list(self._variations(other))
        return best

    def degenerate(self, failed: Attempt) -> Attempt:
        return self._with_best_inputs(failed.plan._replace(degenerate=True))

    def replay(self, plan: Plan) -> Attempt:
        return self._with_best_inputs(plan, once=True)

    def _variations(self, last: Attempt) -> Iterator[dict[str, int]]:
        """Other guesses, first for the names on the lines that went wrong."""
        picks, offered = last.plan.picks, last.arguments.offered
        found = last.outcome.failure or last.outcome.gap
        if found is None:
            return
        if last.outcome.gap and last.choices.left_open:
            yield {**picks, DECIDING: 1}
        places = [found.span, *found.stack[-1:], *(label.span for label in found.labels)]
        words = {word for span in places if span for word in re.findall(r"\w+", span.source.lines[span.line - 1])}
        named = [name for name in offered if name.rpartition(".")[2] in words]
        symbols = [name for name in offered if last.arguments.taken(name) == SIZE and len(offered[name]) > 1]
        about_sizes = _is_about_sizes(last)
        lists = [name for name in offered if last.arguments.taken(name).kind in ("sizes", "counts")]
        for pick in range(len(LENGTHS)) if len(lists) > 1 and not last.passed else ():
            yield {**picks, **dict.fromkeys(lists, pick)}

        def others(name: str) -> Iterator[dict[str, int]]:
            taken = last.arguments.taken(name)
            for pick, guess in enumerate(offered[name]):
                # A clash of sizes shows that each argument is of a kind that the code takes.
                is_alike = guess.kind == taken.kind and taken != DEFAULT
                if is_alike or not (about_sizes or (taken == SIZE and name not in named and guess != NONE)):
                    yield {**picks, name: pick}

        yield from chain.from_iterable(map(others, named))
        optional = [name for name in offered if last.arguments.taken(name) == DEFAULT]
        if len(optional) > 1 and not about_sizes and not last.passed:
            yield {**picks, **dict.fromkeys(optional, 1)}
        if symbols and not about_sizes:
            yield {**picks, **dict.fromkeys(symbols, 1)}
        yield from chain.from_iterable(map(others, () if last.passed else offered))
        if not last.passed and last.inputs is not None and last.reads_mode:
            yield {**picks, EVALUATING: not picks.get(EVALUATING)}
        for choice in () if last.passed else reversed(last.choices.made):
            yield {**picks, choice: not picks.get(choice)}

    def _with_best_inputs(self, plan: Plan, known: Attempt | None = None, once: bool = False) -> Attempt:
        """Builds the model once. A failure that is `known` already needs no other inputs."""
        context = current()
        arguments = Arguments(plan.picks, 1 if plan.degenerate else 2)
        choices = Choices(plan.picks, lambda word: DECIDING in plan.picks or arguments.has_symbol(word))
        with without_trace():
            preferences = context.state(Preferences)
            preferences.stretching, preferences.choose, preferences.settle = (
                plan.degenerate,
                choices.choose,
                choices.settle,
            )
            context.span = self.place
            built = Attempt(plan, arguments, choices, attempt(partial(self._build, arguments)))
            if not isinstance(model := built.outcome.value, BaseLayer):
                self.tried.append(built)
                return built
            choices.building = False
            entry = getattr(type(model), model._layer_entry)
            slots = slots_of(entry, plan.rank, model._layer_harmless, arguments.keys())
            built = built._replace(slots=slots)
            fits = plan.readings is not None and len(plan.readings) == len(slots)
            best = self._call(built, plan.readings if plan.readings and fits else tuple(s.readings[0] for s in slots))
            if once or (known and best.fault and best.fault == known.fault):
                return best
            slots = slots_of(entry, plan.rank, model._layer_harmless, arguments.keys())  # the call may have named more
            return self._climb(built._replace(slots=slots), best._replace(slots=slots))

    def _build(self, arguments: Arguments) -> object:
        if isinstance(self.maker, BaseLayer):
            return self.maker
        function = self.maker if isinstance(self.maker, Function) else self.kind.__init__
        if isinstance(function, Function):
            given = arguments.for_call(function, function is not self.maker, self.kind._layer_supplied())
        elif getattr(self.kind, "_dataclass", None):
            given = arguments.for_fields(required_types(self.kind))
        else:
            given = arguments.for_signature(getattr(self.kind, "_layer_signature", ""))
        model = call(self.maker, **given)
        if isinstance(model, Unknown):
            raise model.blocks()
        if arguments.picks.get(EVALUATING) and hasattr(model, "eval"):
            call(get_attribute(model, "eval"))
        return model if isinstance(model, self.kind) else unsupported(f"{self.place.text[:40]} gives no model")

    def _climb(self, built: Attempt, best: Attempt) -> Attempt:
        calls, waiting = [best], list(_neighbours(best))
        while waiting and not (best.passed and best.keeps_batch and not _is_stopped_early(best, built)):
            readings = waiting.pop(0)
            if any(readings == earlier.plan.readings for earlier in calls):
                continue
            if len(calls) == MAX_CALLS:
                self.exhausted = False
                break
            calls.append(other := self._call(built, readings))
            if other.merit > best.merit:
                best, waiting = other, [*_neighbours(other), *waiting * (len(best.slots) == 1)]
            elif other.outcome.failure and other.outcome.failure.code in _DTYPE_CODES and not best.passed:
                waiting += _neighbours(other, dtypes_only=True)
        if best.passed and not best.has_batch and (meant := _batched_twin(best, calls)):
            self.tried = [each for each in self.tried if each.outcome is not best.outcome]
            return meant
        return best

    def _call(self, built: Attempt, readings: tuple[Reading, ...]) -> Attempt:
        model, plan = cast("BaseLayer", built.outcome.value), built.plan._replace(readings=readings)
        inputs = Inputs(1 if plan.degenerate else 2, self.kind._layer_channels_last)

        def run() -> object:
            entry = getattr(type(model), self.kind._layer_entry)
            current().span = Span(entry.source, entry.definition) if isinstance(entry, Function) else self.place
            with in_dialect(self.kind._layer_dialect):
                for position, (slot, reading) in enumerate(zip(built.slots, readings)):
                    inputs.add(position, slot.name, reading)
            if DECLARED in readings and isinstance(entry, Function):
                supplied = declared_inputs(entry, {"self": model, **inputs.given})
                inputs.given = {name: supplied[name] for name in inputs.given}
            by_position = entry.positional[1:] if isinstance(entry, Function) and entry.parameters[1:] else ["input"]
            first = [slot.name for slot in built.slots[:1] if slot.name in by_position[:1]]
            others = {name: value for name, value in inputs.given.items() if name not in first}
            output = call(model._layer_tried, *(inputs.given[name] for name in first), **others)
            if (unknown := first_unknown(output)) and unknown.gap.reason != JOINED:  # each arm has been checked
                Unknown(unknown.gap.reason).report()
            return output

        with without_trace():
            outcome = attempt(run)
            store = keeping_batch(outcome.store, symbol(BATCH, inputs.least_batch), outcome.value)
        outcome = outcome._replace(gap=built.outcome.gap or outcome.gap, store=store or outcome.store)
        self.tried.append(built._replace(plan=plan, outcome=outcome, inputs=inputs, mixes_samples=store is None))
        return self.tried[-1]

    def is_certain(self, failed: Attempt) -> bool:
        """Whether the model would fail whatever had been guessed."""
        found, arguments = failed.outcome.failure, failed.arguments
        if found is None or not self.exhausted or not _is_about_sizes(failed) or arguments.passed_through:
            return False
        if (
            failed.choices.settled
            or DECIDING in failed.plan.picks
            or any(other.passed for other in self.tried if not other.plan.degenerate)
        ):
            return False
        for name in arguments.offered:
            if arguments.taken(name).kind in ("number", "sizes", "counts"):
                # A clash that changes with a number may go away with the right one.
                alike = {each.plan.picks.get(name, 0) for each in self.tried if each.fault == failed.fault}
                if arguments.offered[name][0].kind != arguments.taken(name).kind or len(alike) < 2:
                    return False
        if failed.inputs is None:
            return found.code in SIZE_CODES or _is_miswritten(found)
        if _is_miswritten(found):
            return True
        entry = getattr(self.kind, self.kind._layer_entry)
        if isinstance(entry, Function) and entry.definition.args.vararg:
            return False  # it may take any number of inputs
        if found.code == "unpack" and not re.search(r"ax[ie]s", found.message):
            is_open = isinstance(entry, Function) and entry.definition.args.kwarg
            if is_open or any(arguments.taken(name).kind == "number" for name in arguments.offered):
                return False  # a guess may have set the length of a list
        if failed.is_declared:
            return True
        sources, steps = _sources(found, failed.inputs), _steps(found)
        sizes = [size for size in found.clash[:2] if not isinstance(size, str)] if found.clash else []
        if len(failed.inputs.owners) > 1 and len(sources) != 1 and (not sizes or any(map(symbols_in, sizes))):
            return False  # it may be that two inputs are both misread
        if any(step.op in _TAKING_APART and failed.inputs.owners.keys() & step.parents for step in steps):
            return False  # the input may be a list
        if found.code in SIZE_CODES:
            return failed.outcome.operations > 0
        return not sources or any(step.layer is not None or step.op in _SETTING_RANK for step in steps)


_PRODUCTS = ("matmul", "bmm", "mm")
_SETTING_RANK = ("view", "reshape", "rearrange")
_TAKING_APART = ("getitem", "index", "unbind", "unstack", "__getitem__", "__iter__")


def _is_stopped_early(last: Attempt, built: Attempt) -> bool:
    """A gap among the first operations of a call may come from the kind of input."""
    return built.outcome.gap is None and last.outcome.gap is not None and last.outcome.operations < FIRST_OPERATIONS


def _is_about_sizes(last: Attempt) -> bool:
    found = last.outcome.failure
    if found is None:
        return False
    if last.is_declared:
        return found.code in CERTAIN_IF_DECLARED - _DTYPE_CODES
    if found.code == "argument-type" and any(
        issubclass(kind, tuple) for kind in found.given
    ):  # the pair that a recurrent layer gives
        return any(step.layer is not None for step in found.steps)
    about_ranks = found.code in RANK_CODES and last.inputs is not None and bool(_steps(found))
    return found.code in SIZE_CODES or about_ranks or _is_miswritten(found)


def _is_miswritten(found: Diagnostic) -> bool:
    """Whether the line fails on any values: for the numbers that it spells out, or for a name that nothing sets."""
    match found.code, found.span and found.span.node:
        case "negative-size", ast.Call(ast.Attribute(attr="view" | "reshape"), given):
            return any(number < -1 for number in _written_numbers(given))
        case "permutation" | "axis-repeated", ast.Call(ast.Attribute(attr="permute"), given):
            return len(set(axes := _written_numbers(given))) < len(axes)
        case "attribute", ast.Attribute(ast.Name("self"), name) if any(isinstance(h, Suggestion) for h in found.hints):
            nodes = (node for source in runtime().sources for node in ast.walk(source.tree))
            return not any(
                word_of(node) == name and isinstance(getattr(node, "ctx", None), ast.Store) for node in nodes
            )
    return found.code == "undefined-name"


def _written_numbers(nodes: Sequence[ast.expr]) -> list[int]:
    return [int(text) for text in map(ast.unparse, nodes) if re.fullmatch(r"-?\d+", text)]


def _steps(found: Diagnostic) -> set[Step]:
    """Those that led to the failure."""
    return _ancestry([*found.steps, *(operand.step for operand in found.operands if operand.step)])


def _ancestry(waiting: list[Step]) -> set[Step]:
    steps = set(waiting)
    for step in waiting:
        waiting += (new := set(step.parents) - steps)
        steps |= new
    return steps


def untransposed(passed: Attempt) -> Constraint | None:
    """The `T = D` that `q @ k` needs, where both are [..., T, D] and come from the inputs."""
    stated, owners = passed.outcome.store.stated, passed.inputs.owners.keys() if passed.inputs else set[Step]()
    axes = {found for step in owners for size in step.shape for found in symbols_in(size)}
    steps = _ancestry([tensor.step for tensor in tensors_in(passed.outcome.value) if tensor.step])
    products = {step.span: step.parents for step in steps if step.op in _PRODUCTS and len(step.parents) == 2}
    for position, constraint in enumerate(stated):
        sides = products.get(constraint.span, ())
        if not sides or any(len(side.shape) < 2 or owners.isdisjoint(_ancestry([side])) for side in sides):
            continue
        if any("softmax" in step.op.lower() for step in (sides[0], *sides[0].parents)):
            continue  # weights that a layer gives for a fixed length
        plain = (store_of(stated[:position]) or Constraints()).simplify
        width, length, other = map(plain, (sides[0].shape[-1], *sides[1].shape[-2:]))
        is_tie = {plain(side) for side in (constraint.options[0].left, constraint.options[0].right)} == {width, length}
        if is_tie and width == other and axes & symbols_in(length) and not axes & symbols_in(width):
            return constraint
    return None


def _sources(found: Diagnostic, inputs: Inputs) -> set[Step]:
    return inputs.owners.keys() & _steps(found)


def _neighbours(last: Attempt, dtypes_only: bool = False) -> Iterator[tuple[Reading, ...]]:
    """The inputs with one change, first to those that the failure came from."""
    readings, found = last.plan.readings or (), last.outcome.failure
    assert last.inputs is not None
    blamed = {last.inputs.owners[step] for step in _sources(found, last.inputs)} if found else {0}
    line = re.findall(r"\w+", found.span.text) if found and found.span else []
    blamed |= {position for position, slot in enumerate(last.slots) if slot.name in line}

    def changed(position: int, reading: Reading) -> tuple[Reading, ...]:
        return (*readings[:position], reading, *readings[position + 1 :])

    order = sorted(range(len(readings)), key=lambda position: (position not in blamed, -position))
    for position in order if found and found.code in _DTYPE_CODES else ():
        now = readings[position]
        for other in last.slots[position].readings if position in blamed and now.dtype else ():
            if (
                other.dtype not in (None, now.dtype)
                and other.rank in (2, now.rank)
                and (other.dtype != "bool" or position)
            ):
                yield changed(position, other._replace(items=now.items))
    for position in () if dtypes_only else order if found else order[:1]:
        now, options = readings[position], last.slots[position].readings
        dtype = now.dtype or next((other.dtype for other in options if other.dtype), None)
        others = [other for other in options if other.dtype in (None, dtype) and other != now]
        for other in others[:2] if now == ABSENT else others:
            if other.dtype and now.dtype and [each[:2] for each in readings].count(now[:2]) > 1:
                yield tuple(each._replace(rank=other.rank) if each[:2] == now[:2] else each for each in readings)
            yield changed(position, other)


def _batched_twin(passed: Attempt, calls: Sequence[Attempt]) -> Attempt | None:
    """A convolution takes a lone image too. If its channels then pass for the batch, that is no way to make it work."""
    store, outputs = passed.outcome.store, tensors_in(passed.outcome.value)
    if not passed.plan.readings or not outputs or not outputs[0].rank:
        return None
    first, *others = passed.plan.readings
    if first.rank < 2 or store.simplify(outputs[0].shape[0]) == store.simplify(symbol(BATCH)):
        return None
    batched = (first._replace(rank=first.rank + 1), *others)
    return next((each for each in calls if each.plan.readings == batched and each.has_batch and not each.passed), None)
