"""Finding the models that no code reached, and reporting on each."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import inf

from tensorcli.binding.layers import BaseLayer
from tensorcli.diagnostics import Diagnostic
from tensorcli.diagnostics.diagnostic import Severity
from tensorcli.lang.declared.matching import Guesses
from tensorcli.lang.frames import runtime
from tensorcli.lang.functions import Function
from tensorcli.session.models.attempts import Outcome, OverBudget, attempt, budget, show_conflict, without_trace
from tensorcli.session.models.functions import call_as_declared, merged_names
from tensorcli.session.models.search import CERTAIN_IF_DECLARED, Attempt, Plan, Search, untransposed
from tensorcli.session.models.signatures import Signature, collapse, first_unknown, sides_of, squared, tensors_in
from tensorcli.session.models.usage import definitions, mentions, word_of
from tensorcli.session.report import Model
from tensorcli.shapes import Traced, origin_of
from tensorcli.source import Source, Span
from tensorcli.values import Tensor, current

# In the units of `Context.effort`.
EFFORT_FOR_A_MODEL = 120_000
EFFORT_FOR_A_FILE = 300_000
EFFORT_BESIDE_A_PROGRAM = 5000  # which has been checked as it runs, and must not wait for classes that it never uses
MAX_FACTORIES = 2
_ABOUT_DECLARATIONS = ("declaration", "shape-comment")

# The layers that tell the rank of a model's data.
_RANKS = {
    5: r"(conv|pool|norm).*3d",
    4: r"2d|conv\dx\d|^(img|image)s?$",
    3: r"1d|lstm|gru|rnn|att(entio)?n|seq_|transformer",
}


class Models:
    """The models of the `sources`, whose top-level names are `names`."""

    def __init__(self, sources: Sequence[Source], names: Mapping[str, object]) -> None:
        self.names = names
        self.places = {node.name: Span(source, node) for source in sources for node in definitions(source.tree.body)}
        self.found: list[Model] = []
        self.suspects: dict[str, Plan] = {}  # by class: the attempt that a finding is about
        self.operations = self.steps = 0  # of the attempts that are reported
        kinds = {name: names.get(name) for name, place in self.places.items() if isinstance(place.node, ast.ClassDef)}
        self.kinds = {n: kind for n, kind in kinds.items() if isinstance(kind, type) and issubclass(kind, BaseLayer)}
        functions = {name: found for name in self.places if isinstance(found := names.get(name), Function)}
        self.functions = {name: each for name, each in functions.items() if each.declared.keys() - {"return"}}
        self.is_program = any(map(_was_called, [*map(_entry, self.kinds.values()), *self.functions.values()]))
        self.stands = current().operations > 0  # the file's status does not wait for its models

    def check(self) -> None:
        """A model that holds others comes first, since it gives them their real arguments."""
        held = {word for name in self.kinds for word in mentions(self.places[name].node) - {name}}
        context = current()
        end = context.effort + (EFFORT_BESIDE_A_PROGRAM if self.is_program else EFFORT_FOR_A_FILE)
        for name in sorted(self.kinds, key=lambda name: name not in held)[::-1]:
            if self._is_unreached(name) and not any(model.status == "error" for model in self.found):
                try:
                    with budget(min(EFFORT_FOR_A_MODEL, end - context.effort)):
                        self._examine(name)
                except OverBudget:
                    self._give_up(name, Diagnostic("unsupported", "unsupported", "following it takes too long"))
        self._check_functions()
        self.found.sort(key=lambda model: list(self.places).index(model.name))

    def check_again(self, suspects: Mapping[str, Plan]) -> None:
        """For the trial of a fix: what failed must now pass."""
        for name, plan in suspects.items():
            with suppress(OverBudget), budget(EFFORT_FOR_A_MODEL):
                if name in self.kinds and plan.maker in self.names:
                    again = self._search(name, plan.maker).replay(plan)
                    self._count(again)
                    if found := again.outcome.failure or again.outcome.gap:
                        current().emit(found)
                    elif again.inputs and _is_far_fetched(again, tensors_in(again.inputs.given)):
                        current().emit(Diagnostic("warning", "degenerate-input", f"{name} takes only odd inputs"))
        self._check_functions()

    def _check_functions(self) -> None:
        """Those that declare their inputs. One that another has called is still tried, on all that it declares."""
        for name, function in [
            (name, each) for name, each in self.functions.items() if not (_was_called(each) or _is_stub(each))
        ]:
            if not any(model.status == "error" for model in self.found):
                try:
                    with budget(EFFORT_BESIDE_A_PROGRAM if self.is_program else EFFORT_FOR_A_MODEL):
                        self._examine_function(name, function)
                except OverBudget:
                    self._give_up(name, Diagnostic("unsupported", "unsupported", "following it takes too long"))

    def _examine_function(self, name: str, function: Function) -> None:
        context, place, inputs = current(), self.places[name], dict[str, object]()
        with without_trace():
            context.span = place
            outcome = attempt(lambda: call_as_declared(function, inputs))
            unknown = first_unknown(outcome.value)
            remarks = [event for event in context.events if getattr(event, "code", "") in _ABOUT_DECLARATIONS]
            signature = Signature(outcome.store, inputs, outcome.value)
            described = {key: signature.describe(value) for key, value in inputs.items() if key in function.declared}
            model = Model(name, place, "ok", name, described, signature.describe(outcome.value))
            model = model._replace(conditions=signature.conditions(outcome.supposed))
        found = outcome.failure and context.state(Guesses).doubted(outcome.failure)
        if found is not None and (found.severity != "error" or found.code not in CERTAIN_IF_DECLARED):
            return self._give_up(name, found)
        if found is None and (outcome.gap or unknown):
            return self._give_up(
                name, outcome.gap or Diagnostic("unsupported", "unsupported", "its result is not known")
            )
        for remark in remarks:
            context.emit(remark)
        self.operations += max(outcome.operations, 1)
        self.steps += outcome.steps
        runtime().called |= outcome.called
        _adopt_history(outcome)
        if found is not None:
            show_conflict(found, outcome.store)
            found.hints.append(f"nothing calls {name}, so it was given what its annotations declare")
            found.severity = "warning" if self.is_program else "error"
            model = Model(name, place, "error", name, reason=found.message)
        self.found.append(model)
        if found := found or merged_names(inputs, outcome.store, place, name):
            self.suspects[name] = Plan(name, 0)
            found.stack = [span for span in found.stack if span != place]
            context.emit(found)
        return None

    def _count(self, shown: Attempt) -> None:
        self.operations += max(shown.outcome.operations, 1)
        self.steps += shown.outcome.steps
        _adopt_history(shown.outcome)

    def _is_unreached(self, name: str) -> bool:
        kind = self.kinds[name]
        entry = _entry(kind)
        if isinstance(entry, Function):
            last = entry.definition.body[-1] if isinstance(entry.definition, ast.FunctionDef) else None
            if isinstance(last, ast.Pass) or (isinstance(last, ast.Raise) and len(entry.definition.body) < 3):  # type: ignore[arg-type]
                return False  # it is abstract
        elif all(vars(base).get(kind._layer_entry) is None or "_layer_entry" in vars(base) for base in kind.__mro__):
            return False
        own = [
            member for member in map(vars(kind).get, ("__init__", kind._layer_entry)) if isinstance(member, Function)
        ]
        return not all(map(_was_called, own))

    def _makers(self, name: str) -> Iterator[str]:
        """The author's own arguments come before guesses: a model that the file has built, or a function that does."""
        kind = self.kinds[name]
        yield from [key for key, value in self.names.items() if type(value) is kind][:1]
        if not _needs_arguments(kind.__init__, 1):
            yield name
        functions = {key: value for key in self.places if isinstance(value := self.names.get(key), Function)}
        builders = {name}
        for _ in range(2):
            builders |= {key for key, value in functions.items() if builders & mentions(value.definition)}
        ready = [key for key, value in functions.items() if key in builders and not _needs_arguments(value, 0)]
        yield from [key for key in ready if _returns(functions[key])][:MAX_FACTORIES]
        if _needs_arguments(kind.__init__, 1):
            yield name

    def _is_only_a_part(self, name: str, failure: Diagnostic) -> bool:
        """Whether it is a base of other classes, or the failure may rest on defaults that other code replaces."""
        kind = self.kinds[name]
        if any(other is not kind and issubclass(other, kind) for other in self.kinds.values()):
            return True
        others = (node for key, place in self.places.items() if key != name for node in ast.walk(place.node))
        calls = [node for node in others if isinstance(node, ast.Call) and word_of(node.func) == name]
        constructor = kind.__init__
        return (
            isinstance(constructor, Function)
            and any(_replaces_defaults(each, constructor) for each in calls)
            and _may_rest_on_defaults(failure, constructor)
        )

    def _search(self, name: str, maker: str) -> Search:
        return Search(self.kinds[name], self.names[maker], self.places.get(maker, self.places[name]))

    def _likely_rank(self, name: str) -> int:
        words = set(mentions(self.places[name].node))
        for _ in range(3):
            for rank, pattern in _RANKS.items():
                if re.search(pattern, "\n".join(words).lower(), re.MULTILINE):
                    return rank
            words.update(*(mentions(self.places[word].node) for word in words & self.places.keys()))
        return 2

    def _examine(self, name: str) -> None:
        reasons = []
        for maker in self._makers(name):
            search = self._search(name, maker)
            best = search.best(Plan(maker, self._likely_rank(name)))
            if best.followed:
                return self._accept(name, best)
            if (failure := best.outcome.failure) is not None:
                lenient = search.degenerate(best)
                is_certain = search.is_certain(best) and not (maker == name and self._is_only_a_part(name, failure))
                if not lenient.passed and is_certain:
                    return self._refuse(name, best, failure)
                if lenient.followed:
                    return self._accept(name, lenient, best if is_certain else None)
            reasons.append(best.outcome.gap or failure)
            if best.passed and best.inputs is not None and maker == name:
                break  # other arguments would meet the same gap
        return self._give_up(name, reasons[-1])

    def _accept(self, name: str, best: Attempt, failed: Attempt | None = None) -> None:
        assert best.inputs is not None
        inputs, output = best.inputs.given, best.outcome.value
        signature = Signature(squared(best.outcome.store, tensors_in(inputs)), inputs, output)
        conditions = [f"{part} keeps the shape of its input" for part in dict.fromkeys(best.arguments.passed_through)]
        described = {key: signature.describe(value) for key, value in inputs.items()}
        model = Model(name, self.places[name], "ok", _title(best), described, signature.describe(output))
        conditions += [*best.choices.assumed, *signature.conditions(best.outcome.supposed)]
        self.found.append(model._replace(conditions=conditions))
        self._count(best)
        runtime().called |= best.outcome.called
        if best.is_declared and (merged := merged_names(inputs, best.outcome.store, self.places[name], name)):
            current().emit(merged)
        if (tie := collapse(best.outcome.store)) is not None and best.inputs.owners:
            left, _, right = tie.options[0]
            message = f"{left} and {right} must be equal here, so {name} works only on inputs that have shrunk to 1"
            current().emit(Diagnostic("warning", "degenerate-input", message, tie.span))
        elif best.mixes_samples:
            reshapes = [each for each in best.outcome.store.unsolved.values() if each.options[0].kind == "divides"]
            for reshape in reshapes[-1:]:
                message = f"{name} gives one row for each sample at no size of input: this needs that {reshape}"
                current().emit(Diagnostic("warning", "degenerate-input", message, reshape.span))
        elif not best.is_declared and (product := untransposed(best)) is not None:
            message = f"{name} works only if {product}: this product sums a length of its input against a layer's size"
            hints = ["any length would fit with the last two axes of the right side swapped"]
            current().emit(Diagnostic("warning", "degenerate-input", message, product.span, hints=hints))
        if failed is not None and (found := failed.outcome.failure) is not None:
            found.hints.append(f"{_title(failed)} works only if a size is 1, so that it is stretched to fit")
            self._report(name, failed, found, "warning")

    def _refuse(self, name: str, best: Attempt, found: Diagnostic) -> None:
        given = ", ".join(map(repr, tensors_in(best.inputs.given))) if best.inputs else ""
        tried = f"it got furthest with {given}" if given else "it cannot be built"
        found.hints.append(f"nothing calls {_title(best)}, and no input makes it work: {tried}")
        status: Severity = "warning" if self.is_program else "error"
        self.found.append(Model(name, self.places[name], "error", _title(best), reason=found.message))
        self._count(best)
        self._report(name, best, found, status)

    def _report(self, name: str, best: Attempt, found: Diagnostic, severity: Severity) -> None:
        self.suspects[name], found.severity = best.plan, severity
        show_conflict(found, best.outcome.store)
        found.stack = [span for span in found.stack if not isinstance(span.node, ast.ClassDef | ast.FunctionDef)]
        current().emit(found)

    def _give_up(self, name: str, found: Diagnostic | None) -> None:
        assert found is not None
        reason = found.message.removeprefix("not checked, because ")
        if found.severity == "error":
            reason = f"no arguments and inputs were found that it takes: {reason}"
        self.found.append(Model(name, self.places[name], "incomplete", name, reason=reason))
        if not self.stands:
            message = f"{name} was not followed, because {reason}"
            current().emit(Diagnostic("unsupported", "model-not-followed", message, found.span or self.places[name]))


def _adopt_history(outcome: Outcome) -> None:
    history = current().history
    # The inputs of an attempt that failed are a mere guess, so its shapes are no hints.
    assigned = history.assigned if outcome.failure else outcome.history.assigned
    vars(history).update(vars(outcome.history), assigned=assigned)


def _entry(kind: type[BaseLayer]) -> object:
    return getattr(kind, kind._layer_entry, None)


def _is_stub(function: Function) -> bool:
    body = function.definition.body if isinstance(function.definition, ast.FunctionDef) else []
    return all(
        isinstance(node, ast.Pass | ast.Raise) or isinstance(getattr(node, "value", None), ast.Constant)
        for node in body
    )


def _was_called(function: object) -> bool:
    return isinstance(function, Function) and function.definition in runtime().called


def _needs_arguments(function: object, skipped: int) -> bool:
    return isinstance(function, Function) and not function.defaults.keys() >= set(function.parameters[skipped:])


def _is_far_fetched(passed: Attempt, inputs: Sequence[Tensor]) -> bool:
    """Whether it works only as no author would mean, such as for images of any height but just one width."""
    store = passed.outcome.store
    bounded = ({store.range_of(side)[1] < inf for side in sides} for sides in map(sides_of, inputs))
    is_odd = passed.mixes_samples or collapse(store) is not None or untransposed(passed) is not None
    return is_odd or any(len(answers) > 1 for answers in bounded)


def _replaces_defaults(call: ast.Call, constructor: Function) -> bool:
    given = {*constructor.positional[1 : len(call.args) + 1], *(keyword.arg for keyword in call.keywords)}
    is_spread = None in given or any(isinstance(node, ast.Starred) for node in call.args)
    return is_spread or not given.isdisjoint(constructor.defaults)


def _may_rest_on_defaults(failure: Diagnostic, constructor: Function) -> bool:
    if failure.clash is None or any(type(value) not in (Traced, float) for value in constructor.defaults.values()):
        return bool(constructor.defaults)
    defaults = {id(origin_of(value)) for value in constructor.defaults.values() if isinstance(value, Traced)}
    origins = [origin_of(size) for size in failure.clash[:2]]
    for origin in origins:
        origins += [parent for size in (origin.parents if origin else ()) if (parent := origin_of(size)) not in origins]
    return any(id(origin) in defaults for origin in origins)


def _returns(function: Function) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in ast.walk(function.definition))


def _title(best: Attempt) -> str:
    words = best.arguments.words()
    return f"{best.plan.maker}({', '.join(words)})" if words else best.plan.maker
