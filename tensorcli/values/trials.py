"""An operation on open tensors is tried in each of their cases. Those in which it fails are ruled out, and if it
fails in all of them, it fails for any data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any

from tensorcli.diagnostics import Diagnostic
from tensorcli.shapes import all_known
from tensorcli.shapes.relations import Constraint, either
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import assuming, disk
from tensorcli.values.agreement import Disagreement, Outcomes, by_rank
from tensorcli.values.callables import Interruption
from tensorcli.values.calls import values_in, with_items
from tensorcli.values.context import TraceRow, current
from tensorcli.values.dtypes import DType, kind
from tensorcli.values.errors import Failure, NotFollowed
from tensorcli.values.journal import Journal
from tensorcli.values.objects import Object, OpenList
from tensorcli.values.open_tensor import (
    DTYPES,
    MAY_BE_WORDS,
    Cases,
    Choice,
    FileDecides,
    OpenTensor,
    Trying,
    any_rank,
    open_tensor,
    teach,
    type_of,
)
from tensorcli.values.tensor import Tensor
from tensorcli.values.unknown import TensorNeeded, Unknown, Value, give_up, resolved

if TYPE_CHECKING:
    from tensorcli.shapes.constraints import Constraints

MAX_COMBINATIONS = 100  # of ranks, and of dtypes
MAX_STEPS = 40_000  # for all the trials of a run; after that an open tensor is merely unknown
CHEAP_STEPS = 1000  # for all the trials at one place
MAX_OWN_STEPS = 20_000  # for what the rule and the solver do in the trials of one operation
MAX_JOINED = 32  # open tensors in one operation, past the first budget; each adds conditions to solve in every case
MAX_THOROUGH = 4  # cases; among more, a condition with alternatives is hardly ever common to all
MAX_KEPT = 3  # conditions of one operation in one case
MAX_UNSOLVED = 64  # in the store, past which no more such are kept
MAX_REMEMBERED = 12  # of those, once the data is a gap
TRIAL_STEPS, SOLVING_STEPS = 8, 24  # what a trial costs, and each condition that it states
_OF_RANK = ("rank", "axis-range")

Keys = tuple[int, ...]  # a case of each choice
Typing = tuple[DType, ...]  # a dtype for each open tensor


class _Blocked(Interruption):
    """A trial has met a further unknown, which must be opened before all is tried again."""

    def __init__(self, stopped: NotFollowed) -> None:
        self.stopped = stopped


class Trial(NamedTuple):
    keys: Keys
    typing: Typing
    result: Any
    store: Constraints | None
    found: list[Diagnostic]
    operations: int
    trace: list[TraceRow]
    acted: bool  # it changed something besides its result
    reshaped: list[Cases]  # in place


def can_try(error: Exception) -> bool:
    """Whether `error` stopped on a value that has cases, or that can be given some."""
    because = getattr(error, "because", None)
    return isinstance(because, Cases) or (isinstance(error, TensorNeeded) and error.because.can_open())


def replaced(item: Any, replace: Callable[[Any], object], depth: int = 6) -> Any:
    if isinstance(item, Value):
        return replace(item)
    if not any(isinstance(value, Unknown) for value in values_in(item, depth)):
        return item
    if isinstance(item, OpenList):
        return OpenList(item._count, replaced(item.sample, replace, depth - 1))
    if isinstance(item, dict):
        return {key: replaced(part, replace, depth - 1) for key, part in item.items()}
    if isinstance(item, slice):
        return item
    return with_items(item, [replaced(part, replace, depth - 1) for part in item])


def _apart(value: Value) -> object:
    """Two places may hold one unknown and mean two values by it."""
    known = resolved(value)
    if isinstance(known, Unknown) and known.can_open() and not known.single:
        known = known.copy()
    if known is not value:
        current().converted.append((known, value))
    return known


def opened(need: TensorNeeded, choice: Choice | None = None) -> object:
    """An open tensor in place of an unknown."""
    value = need.because
    value.report()
    dtypes = [value.dtype] if value.dtype else None
    shape = value.measured if value.shape is None and need.sure else value.shape
    tensor = open_tensor(value.gap, need.dialect, dtypes, shape, choice)
    if need.sure and value.single and choice is None:
        teach(value, tensor)
    return tensor


def in_each_case(
    function: Callable[..., object],
    /,
    *args: object,
    stopped: NotFollowed | None = None,
    kwargs: dict[str, object] | None = None,
    one_rank: bool = False,
) -> Any:
    """`function(*args, **kwargs)`, which has `stopped` on an unknown. `one_rank` says that it joins tensors of one."""
    context = current()
    trying = context.state(Trying)
    if trying.depth and stopped is not None:
        raise _Blocked(stopped)
    if stopped is not None and _out_of_steps(stopped.because):
        return give_up(stopped)
    _forget_old_conditions(args)
    started = trying.steps
    conversions = len(context.converted)
    arguments = replaced((args, kwargs or {}), _apart)
    joined = [x for x in values_in(arguments[0][:1] or arguments, 6) if isinstance(x, Unknown)] if one_rank else []
    choice = any_rank() if joined[1:] else None
    if choice is not None:
        arguments = replaced(arguments, lambda x: by_rank(x, choice) if isinstance(x, OpenTensor) else x)
    try:
        while True:
            try:
                return _Trials(function, arguments).run()
            except _Blocked as blocked:
                need, unknown = blocked.stopped.with_traceback(None), blocked.stopped.because
                given = [x for x in values_in(arguments, 6) if isinstance(x, Unknown)]
                if _out_of_steps(unknown):
                    return give_up(need)
                if not isinstance(need, TensorNeeded) or not any(x is unknown and x.can_open() for x in given):
                    return give_up(need)
                wanted = {
                    id(x): x for x in given if x is unknown or (choice and id(x) in map(id, joined) and x.can_open())
                }
                made = {key: opened(TensorNeeded(x, need.dialect, need.sure), choice) for key, x in wanted.items()}
                context.converted += zip(made.values(), wanted.values())
                arguments = replaced(arguments, lambda x: made.get(id(x), x))  # noqa: B023
    finally:
        del context.converted[conversions:]
        for place in (context.span, _place()):
            trying.places[place] = trying.places.get(place, 0) + trying.steps - started


def _forget_old_conditions(args: object) -> None:
    """Each slows every trial, and old ones seldom tell. Never for data on which an `ok` may still rest."""
    store, outermost = current().constraints, not current().state(Trying).depth
    if store is not None and outermost and len(store.unsolved) > MAX_REMEMBERED:
        unknowns = [value for value in values_in(args, 6) if isinstance(value, Unknown)]
        if unknowns and all(value.gap.reported for value in unknowns):
            assuming.restore(store.forgetting(MAX_REMEMBERED // 2))


def _place() -> object:
    """With the calls that lead to it, so that a model's first loop cannot use up the share of its later uses."""
    return *current().stack, current().span


def _has_two_ranks(value: Unknown) -> bool:
    """As what a convolution gives has, with a batch or without."""
    return isinstance(value, OpenTensor) and len(value.possible()) == 2


def _out_of_steps(*values: Unknown | None) -> bool:
    """Past the first budget, a second is for operations that have cost little so far. A third is for those that are
    new, or whose ranks are few, so that the first loops cannot starve the code after them."""
    trying = current().state(Trying)
    ranked = all(value is not None and (value.shape is not None or _has_two_ranks(value)) for value in values)
    if ranked or not trying.places.get(current().span):
        return trying.steps > MAX_STEPS * 3
    return trying.steps > MAX_STEPS * (2 if trying.places.get(_place(), 0) < CHEAP_STEPS else 1)


class _Trials:
    def __init__(self, function: Callable[..., object], arguments: Any) -> None:
        self.function, self.arguments, self.store = function, arguments, current().constraints
        self.values = list({id(x): x for x in values_in(arguments, 6) if isinstance(x, Cases)}.values())
        self.tensors = [value for value in self.values if isinstance(value, OpenTensor)]
        self.choices = list(dict.fromkeys(value.choice for value in self.values if value.choice.keys[1:]))
        self.of_tables = {type(value.gap) for value in self.values} == {FileDecides}
        self.texts = [x.gap for x in self.tensors if isinstance(x.gap, FileDecides) and x.gap.text]
        self.steps = 0
        self.tried: dict[tuple[Keys, Typing], Trial] = {}
        self.stores: dict[Keys, Constraints | None] = {}

    def run(self) -> object:
        if not self.values:
            return self._conclude([self._try((), ())])
        if any(value.node is not None for value in self.values):
            return self._give_up()
        options = [
            [key for key in choice.possible() if all(key in x.cases for x in self.values if x.choice is choice)]
            for choice in self.choices
        ]
        if prod(map(len, options)) > MAX_COMBINATIONS or _out_of_steps(*self.values):
            return self._give_up()
        if len(self.values) > MAX_JOINED and current().state(Trying).steps > MAX_STEPS:
            return self._give_up()
        self.stores = {keys: self._store_in(keys) for keys in product(*options)}
        cases = [keys for keys, store in self.stores.items() if store is not None or not keys]
        typings = self._typings()
        # Ranks and dtypes are tried apart. One dtype of each kind will do to find the ranks, as a rule.
        usual = list({tuple(map(kind, typing)): typing for typing in typings[::-1]}.values())
        usual = sorted(usual, key=typings.index)[:4]
        working = self._search(cases, usual) or self._search(cases, typings)
        places = [trial.keys for trial in working]
        for typing in typings:
            known = {pair for trial in working for pair in enumerate(trial.typing)}
            if not known.issuperset(enumerate(typing)):
                working += _first_working(self._wherever(typing, places))
        return self._conclude(working or list(self.tried.values()))

    def _store_in(self, keys: Keys) -> Constraints | None:
        store = self.store
        for choice, key in zip(self.choices, keys):
            if (store := choice.store_in(key, store)) is None:
                break
        return store

    def _typings(self) -> list[Typing]:
        options = [tensor.dtypes for tensor in self.tensors]
        names = dict.fromkeys(name for own in options for name in own)
        alike = [tuple(name if name in own else own[0] for own in options) for name in names]
        return list(
            dict.fromkeys([*alike, *(product(*options) if prod(map(len, options)) <= MAX_COMBINATIONS else ())])
        )

    def _search(self, cases: list[Keys], typings: list[Typing]) -> list[Trial]:
        working: list[Trial] = []
        for keys in cases:
            order = [*(trial.typing for trial in working[-1:]), *typings]
            working += _first_working(self._followed(keys, typing) for typing in order)
        return working

    def _wherever(self, typing: Typing, places: list[Keys]) -> Iterator[Trial]:
        for keys in places:
            yield (trial := self._followed(keys, typing))
            if isinstance(trial.result, Failure) and trial.result.diagnostic.code == "dtype":
                return

    def _followed(self, keys: Keys, typing: Typing) -> Trial:
        """A dtype for which the rule has no model, such as complex numbers, is taken to do to shapes what others do."""
        trial = self._try(keys, typing)
        if type(trial.result) is not Unknown or not trial.found:
            return trial
        for other in [other for other in self.tried.values() if other.keys == keys]:
            if isinstance(result := other.result, Tensor):
                result = result.copy()
                result.dtype = next(own for own, usual in zip(typing, other.typing) if own != usual)
            elif not isinstance(result, Failure) or result.diagnostic.code == "dtype":
                continue
            trial = self.tried[keys, typing] = other._replace(typing=typing, result=result)
            break
        return trial

    def _try(self, keys: Keys, typing: Typing, lasting: bool = False) -> Trial:
        """With `lasting`, what it does to the program's state is not undone."""
        if (keys, typing) in self.tried and not lasting:
            return self.tried[keys, typing]
        context = current()
        trying = context.state(Trying)
        if self.steps > MAX_OWN_STEPS and not lasting:
            raise _Blocked(self.values[0].blocks())
        trying.spend(TRIAL_STEPS + (len(self.store.unsolved) if self.store else 0))
        chosen = {
            id(x): keys[self.choices.index(x.choice)] if x.choice in self.choices else next(iter(x.cases))
            for x in self.values
        }
        assuming.restore(self.stores.get(keys, self.store))
        given = {id(x): x.cases[chosen[id(x)]] for x in self.values}
        given |= {id(x): x.at(chosen[id(x)], dtype) for x, dtype in zip(self.tensors, typing)}
        shapes = {}
        for x in self.tensors:
            shapes[id(x)] = given[id(x)].shape = tuple(map(assuming.simplify, given[id(x)].shape))
        args, kwargs = replaced(self.arguments, lambda x: given.get(id(x), x))
        outer = context.events, context.reported, context.trace, context.operations, context.converted, context.muted
        context.events, context.reported, context.trace = [], set(), None if context.trace is None else []
        context.converted = [*context.converted, *((given[id(x)], x) for x in self.tensors)]
        context.muted |= not self.of_tables  # whose sizes are real, and may be doubted
        journal = context.journal = Journal(context.journal, merging=True)
        preferences = context.state(assuming.Preferences)
        hasty, preferences.hasty = preferences.hasty, self._may_be_hasty()
        trying.depth += 1
        started = context.steps
        try:
            try:
                result = self.function(*args, **kwargs)
            except Failure as failure:
                result = failure.with_traceback(None)  # whose frames would make a cycle
            except NotFollowed as stopped:
                if can_try(stopped):
                    raise _Blocked(stopped) from None
                result = give_up(stopped)
            for made in result if isinstance(result, tuple) else [result]:
                if isinstance(made, Object) and not journal.containers.get(id(vars(made)), (0, True))[1]:
                    del journal.containers[id(vars(made))]  # it is new, as a device is, and an undo would empty it
            found = [event for event in context.events if isinstance(event, Diagnostic)]
            acted = bool(journal.containers or journal.storages) or any(map(_is_gap, found))
            reshaped: list[Cases] = [x for x in self.tensors if given[id(x)].shape != shapes[id(x)]]
            if reshaped and result is given[id(reshaped[0])]:
                result = result.copy()
            counted, rows = context.operations - outer[3], context.trace or []
            trial = Trial(keys, typing, result, context.constraints, found, counted, rows, acted, reshaped)
        finally:
            trying.depth -= 1
            self.steps += context.steps - started
            trying.steps += 0 if trying.depth else context.steps - started
            preferences.hasty = hasty
            (journal.keep if lasting else journal.undo)()
            context.journal = journal.outer
            context.events, context.reported, context.trace, context.operations = outer[:4]
            context.converted, context.muted = outer[4:]
            assuming.restore(self.store)
        self.tried[keys, typing] = trial
        return trial

    def _may_be_hasty(self) -> bool:
        """Never for data on which an `ok` may still rest."""
        return len(self.stores) > MAX_THOROUGH and all(value.gap.reported for value in self.values)

    def _give_up(self) -> Unknown:
        unknown = self.values[0].derived()
        unknown.report()
        return unknown

    def _conclude(self, trials: list[Trial]) -> object:
        if not trials:
            return self._give_up()
        if isinstance(trials[0].result, Failure):
            if (shown := self._certain(trials)) is None:
                return self._give_up()
            assuming.restore(shown.store)
            assuming.show_conflict(shown.result.diagnostic)
            assuming.restore(self.store)
            raise shown.result
        context, first = current(), trials[0]
        for value in self.values:
            if value.gap.all_occur:
                value.report()
        beyond = [trial for trial in trials if self._is_beyond(trial)]
        if len(beyond) == len(trials):
            return self._give_up()
        if self.texts and any(map(_needs_numbers, values_in(first.result))):
            return give_up(Unknown("the table holds text, so its array is one of objects").blocks())
        if first.acted:
            self._try(first.keys, first.typing, lasting=True)
        self._rule_out(trials)
        self._emit(trials)
        context.operations += first.operations
        if not self.values:
            result = first.result
        else:
            gap = self.texts[0] if self.texts else self.values[0].gap
            outcomes = Outcomes(gap, self.choices, [trial.keys for trial in trials], bool(beyond))
            try:
                result = outcomes.agreed([trial.result for trial in trials])
            except Disagreement:
                result = self._give_up()
        if isinstance(result, Tensor) and result.dtype != "bool" and any(x.has_words for x in self.tensors):
            Unknown(MAY_BE_WORDS).report()
        for x in self.tensors if isinstance(result, OpenTensor) else ():
            if x.per_run:  # no summary says what it has had to be like
                x.report()
        for value in {id(x): x for trial in trials for x in trial.reshaped}.values():
            context.spoil(value, result if isinstance(result, Value) else value.derived())
        if context.trace is not None and first.trace:
            row = first.trace[-1]._replace(outputs=list(map(type_of, values_in(result))))
            alike = all(trial.trace[-1].mult_adds == row.mult_adds for trial in trials if trial.trace)
            context.trace.append(row if alike else row._replace(mult_adds=None))
        return result

    def _is_beyond(self, trial: Trial) -> bool:
        return any(key == choice.beyond for choice, key in zip(self.choices, trial.keys))

    def _certain(self, trials: list[Trial]) -> Trial | None:
        """The failure to show, unless a rank or a dtype that was not tried might avoid it."""
        if not any(map(self._is_beyond, trials)):  # of the few ranks that are left, the highest has a batch
            trials = sorted(trials, key=lambda trial: trial.keys, reverse=True)
        found: dict[int, Diagnostic] = {id(trial): trial.result.diagnostic for trial in trials}
        shaped = [trial for trial in trials if found[id(trial)].code != "dtype"]
        within = [trial for trial in trials if not self._is_beyond(trial)]
        clashes = [clash[:2] for trial in within if (clash := found[id(trial)].clash) is not None]
        of_rank = [trial for trial in shaped if found[id(trial)].code in _OF_RANK]
        telling = [trial for trial in within if id(trial) not in map(id, of_rank)]
        for trial in filter(self._is_beyond, shaped):
            clash, message = found[id(trial)].clash, found[id(trial)].message
            at_any_rank = clash is not None and (clash[:2] in clashes or not all_known(clash[:2]))
            at_any_rank |= any(found[id(other)].message == message for other in within)
            if not at_any_rank and not (found[id(trial)].code == "rank" and telling):
                return None
        shown = [trial for trial in telling if found[id(trial)].clash is not None]
        if self.tensors and all(map(_lists_its_dtypes, self.tensors)):
            shown += telling  # else the data may be text, or records
        shown += of_rank if len(of_rank) == len(trials) else []
        return shown[0] if shown else None

    def _rule_out(self, trials: list[Trial]) -> None:
        """Keeps what the operation has shown of its inputs."""
        needs: dict[Keys, list[Constraint]] = {}
        for trial in trials:
            stated = assuming.since(self.stores.get(trial.keys, self.store), trial.store) if trial.store else ()
            needs[trial.keys] = [each for each in needs.get(trial.keys, stated) if _has(stated, each)]
            current().state(Trying).spend(SOLVING_STEPS * len(stated))
        for position, choice in enumerate(self.choices):
            for key in {keys[position] for keys in self.stores} - {keys[position] for keys in needs}:
                choice.unless(key)
        common = [each for each in needs[trials[0].keys] if all(_has(others, each) for others in needs.values())]
        for constraint in common:
            assuming.keep(constraint)
        for trial in trials if len(self.choices) == 1 else ():
            self._keep_in_case(trial, [each for each in needs.pop(trial.keys, ()) if not _has(common, each)])
        for position, tensor in enumerate(self.tensors):
            left = [name for name in tensor.dtypes if any(trial.typing[position] == name for trial in trials)]
            if len(left) < len(tensor.dtypes) and len(self.tensors) < 3:
                teach(tensor, OpenTensor(tensor.gap, tensor.choice, tensor.cases, left))
            if len(left) < len(tensor.dtypes) and isinstance(tensor.gap, FileDecides) and (span := current().span):
                disk.assume("the table", f"gives line {span.line} {either(left)}")

    def _keep_in_case(self, trial: Trial, constraints: list[Constraint]) -> None:
        """Only a few plain conditions are worth what they cost each later solving. To forget one is safe."""
        store = current().constraints
        if len(constraints) <= MAX_KEPT and (store is None or len(store.unsolved) < MAX_UNSOLVED):
            for constraint in constraints:
                if len(constraint.options) == 1:
                    self.choices[0].unless(trial.keys[0], *constraint.options)

    @staticmethod
    def _emit(trials: list[Trial]) -> None:
        """A warning counts only if no data would avoid it."""
        for trial in trials:
            for found in trial.found:
                if _is_gap(found) or all(any(found.code == each.code for each in other.found) for other in trials):
                    current().emit(found)


def _has(constraints: Iterable[Constraint], wanted: Constraint) -> bool:
    return any(each.options == wanted.options for each in constraints)


def _needs_numbers(value: Value) -> bool:
    return isinstance(value, Tensor) and not value.dialect.traits.plain_arrays


def _lists_its_dtypes(tensor: OpenTensor) -> bool:
    return len(tensor.dtypes) < len(DTYPES) and not isinstance(tensor.gap, FileDecides)


def _is_gap(found: Diagnostic) -> bool:
    return found.severity == "unsupported"


def _first_working(trials: Iterable[Trial]) -> Sequence[Trial]:
    return next(([trial] for trial in trials if not isinstance(trial.result, Failure)), [])
