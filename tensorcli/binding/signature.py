"""Binding a call's arguments to a function's parameters, as a row describes."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NoReturn

from tensorcli.binding import real
from tensorcli.binding.convert import Conversions, Converter, converter_for, require_python_sizes, wrong_type
from tensorcli.diagnostics import Diagnostic, Suggestion
from tensorcli.ops.axes import counted
from tensorcli.ops.literals import items_of
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import Dialect, Failure, Object, Tensor, Unknown, current, fail, unsupported
from tensorcli.values.arguments import HAS_KEYWORDS, HAS_VARARGS, Harmless, written_function
from tensorcli.values.calls import nearest
from tensorcli.values.settings import doubt_settings

REQUIRED: Any = object()
IGNORED = "_"
_SIZES = ("shape", "dims", "reps")
_NONE_HARMLESS = Harmless([], frozenset(), False)

# Names that the frameworks give to one parameter.
_SYNONYMS = (
    ("axis", "dim", "dims", "axes", "perm"),
    ("keepdims", "keepdim", "keep_dims"),
    ("shape", "size"),
    ("descending", "reverse", "direction"),
)
_NOT_IN_NUMPY = ("dim", "keepdim", "keep_dims")  # not even where its signature ends in **kwargs
Named = dict[str, object]


class Parameter(NamedTuple):
    name: str
    target: str
    default: object = REQUIRED


class Signature:
    def __init__(self, function: Callable[..., object], text: str | None) -> None:
        inner = written_function(function)
        self.harmless: Harmless = getattr(function, "harmless", _NONE_HARMLESS)
        code = inner.__code__
        self.targets: tuple[str, ...] = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        self.targets += getattr(function, "further_parameters", ())  # a wrapper's own
        self.annotations: dict[str, str] = inner.__annotations__
        self.converters: dict[str, Converter | None] = {
            name: converter_for(annotation) for name, annotation in inner.__annotations__.items()
        }
        self.takes_keywords = bool(code.co_flags & HAS_KEYWORDS)
        self.rest: Parameter | None = None
        self.spreads = text is None and bool(code.co_flags & HAS_VARARGS)  # the function has *args of its own
        if text is None:
            defaults = dict(zip(reversed(self.targets[: code.co_argcount]), reversed(inner.__defaults__ or ())))
            defaults |= inner.__kwdefaults__ or {}
            parameters = [Parameter(name, name, defaults.get(name, REQUIRED)) for name in self.targets]
            self.positional = parameters[: code.co_argcount]
            if self.spreads:
                name = code.co_varnames[len(self.targets)]
                self.rest = Parameter(name, name)
        else:
            parameters = self._parse(text)
        self.parameters = {parameter.name: parameter for parameter in parameters}
        self._unread = self.harmless.names | {name for name, target, _ in parameters if target == IGNORED}
        self._in_order = [parameter.name for parameter in self.positional]

    def _parse(self, text: str) -> list[Parameter]:
        definition: Any = ast.parse(f"def f({text}): 0").body[0]
        arguments = definition.args

        def parameter(node: Any, default: ast.expr | None) -> Parameter:
            value = REQUIRED if default is None else ast.literal_eval(default)
            return Parameter(node.arg, node.annotation.id if node.annotation else node.arg, value)

        positional = arguments.posonlyargs + arguments.args
        defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
        self.positional = list(map(parameter, positional, defaults))
        self.takes_keywords |= arguments.kwarg is not None
        if arguments.vararg:
            self.rest = parameter(arguments.vararg, None)
        return self.positional + list(map(parameter, arguments.kwonlyargs, arguments.kw_defaults))

    def __str__(self) -> str:
        def shown(parameter: Parameter) -> str:
            return parameter.name + (
                "" if parameter.default is REQUIRED else f"={parameter.default!r}".replace("Ellipsis", "...")
            )

        by_keyword = list(self.parameters.values())[len(self.positional) :]
        star = [f"*{self.rest.name}"] if self.rest else ["*"] * bool(by_keyword)
        return f"({', '.join([*map(shown, self.positional), *star, *map(shown, by_keyword)])})"

    def bind(
        self, title: str, policy: Conversions, args: tuple[object, ...], kwargs: dict[str, object]
    ) -> tuple[list[object], dict[str, object]]:
        """The converted arguments with which to call the function."""
        try:
            return self._bind(Call(title, policy, self, args, kwargs), policy)
        except Failure as failure:
            if hint := self._missing_brackets(args):
                failure.diagnostic.hints = [hint]
            raise

    def _missing_brackets(self, args: tuple[object, ...]) -> str | None:
        """A hint for `np.ones(3, 4)` and `np.vstack(a, b)`, whose items spill into the next parameter."""
        for position, (name, target, _) in enumerate(self.positional):
            items, wanted = args[position:], self.annotations.get(target)
            sizes = wanted in ("Shape", "SizeList", "AxisList", "Axes | None") or target == "data"
            if len(items) > 1 and sizes and all(isinstance(item, int | float) for item in items):
                return f"{name} is one argument, so it needs brackets of its own: {items}"
            joined = wanted in ("Joined", "list[Tensor]") or target in ("data", "values")
            if len(items) > 1 and not position and joined and all(isinstance(x, Tensor | list) for x in items[:2]):
                return f"{name} is one argument, so it needs brackets of its own: [first, second]"
        return None

    def _bind(self, call: Call, policy: Conversions) -> tuple[list[object], dict[str, object]]:
        given, surplus, bound = self._match(call, policy)
        owner = type(call.args[0]).__name__ if call.constructs() else call.title
        settings = given | call.kwargs if call.kwargs else given
        if surplus and self.rest is None:
            settings = settings | dict(zip(self.harmless.positional, surplus))
        doubt_settings(owner, settings, self._unread)
        if self.harmless.anything or (self.spreads and self.takes_keywords and not self.positional):
            call.doubt_unread()
        self._assign(call, given, bound)
        if self.rest is not None and not self.spreads:
            bound[self.rest.target] = self._gathered(call, policy, self.rest, surplus)
        for target, value in bound.items():
            convert = self.converters.get(target)
            if convert is not None:
                bound[target] = convert(policy, value, target)
        if self.rest is None or not self.spreads:
            return [], bound
        convert = self.converters.get(self.rest.name)
        leading = [bound.pop(parameter.name) for parameter in self.positional]
        return leading + [convert(policy, item, self.rest.name) if convert else item for item in surplus], bound

    def _match(self, call: Call, policy: Conversions) -> tuple[Named, tuple[object, ...], Named]:
        """The arguments by parameter, those for `*rest`, and those for `**options`."""
        given = dict(zip(self._in_order, call.args))
        surplus = call.args[len(self.positional) :]
        if len(surplus) > len(self.harmless.positional) and self.rest is None and not self.harmless.anything:
            call.too_many()
        options: dict[str, object] = {}
        for keyword, value in call.kwargs.items():
            name = keyword if keyword in self.parameters else policy.keyword_aliases.get(keyword, keyword)
            if name in given:
                call.repeated(name)
            if name in self.parameters:
                given[name] = value
            elif self.rest is not None and name == self.rest.name and not surplus:
                call.require_keyword(keyword)
                if policy.traits.sizes_in_python_lists and isinstance(value, int):
                    wrong_type(name, "a list or a tuple", value)
                surplus = (value,)
            elif keyword in self.harmless.names:
                continue
            elif self.takes_keywords:
                options[keyword] = value
            elif keyword not in policy.ignored_keywords and not self.harmless.anything:
                call.unknown_keyword(keyword)
        return given, surplus, options

    def _assign(self, call: Call, given: dict[str, object], bound: dict[str, object]) -> None:
        """Gives each of the function's parameters its argument or its default."""
        for name, value in given.items():
            _, target, default = self.parameters[name]
            if target in self.targets:
                if value is not None or target not in bound:
                    bound[target] = value
            elif target != IGNORED and value is not default and value != default:
                call.unread(name)
        for name, target, default in self.parameters.values():
            if name not in given and target not in bound:
                if default is REQUIRED:
                    call.missing(name)
                if target in self.targets:
                    bound[target] = default

    def _gathered(self, call: Call, policy: Conversions, rest: Parameter, surplus: tuple[object, ...]) -> object:
        """`f(2, 3)` and `f((2, 3))` as one sequence."""
        packed = len(surplus) == 1 and _is_sequence(surplus[0])
        if policy.traits.sizes_in_python_lists and rest.target in _SIZES:
            if not surplus:
                call.refuse(f"needs {rest.name}", [f"it takes {self}"])
            if packed:
                require_python_sizes(rest.name, surplus[0])
        return surplus[0] if packed else surplus


class Call(NamedTuple):
    """What to say when arguments do not fit our signature. It is an error only if they fit no real one either."""

    title: str
    dialect: Dialect
    signature: Signature
    args: tuple[object, ...]
    kwargs: dict[str, object]

    def _overloads(self) -> list[real.Overload]:
        """Our classes inherit methods that the library's define anew."""
        owner, _, name = self.title.rpartition(".")
        kind = type(self.args[0]) if owner.isidentifier() and self._receivers() else None
        if kind and kind.__name__ != owner and kind.__module__.startswith("tensorcli.dialects.companions"):
            return real.overloads(self.dialect.name, f"{kind.__name__}.{name}")
        return real.overloads(self.dialect.name, self.title)

    def _receivers(self) -> int:
        """1 if the first argument is an object's `self`, which the program did not write."""
        first = self.signature.positional[:1]
        return int(bool(first and self.args) and first[0].name == "self" and isinstance(self.args[0], Object))

    def constructs(self) -> bool:
        return self.title[:1].isupper() and "." not in self.title and bool(self._receivers())

    def _count(self) -> int:
        return len(self.args) - self._receivers()

    def _all_refuse(self, accepts: Callable[[real.Overload], bool]) -> bool:
        return bool(self._overloads()) and not any(map(accepts, self._overloads()))

    def doubt_unread(self) -> None:
        """Our function takes anything, so only the recorded signatures can tell."""
        count, given = self._count(), self.kwargs
        forms = [form for form in self._overloads() if form.takes_count(count) and form.is_satisfied(count, given)]
        if self._overloads() and not any(all(map(form.takes_keyword, given)) for form in forms):
            message = f"{self.title} is not known to accept these arguments"
            current().emit(Diagnostic("unsupported", "setting", message, current().span))
        for form in forms[:1]:
            doubt_settings(self.title, dict(zip(form.positional, self.args[self._receivers() :])))

    def _defines_itself(self) -> bool:
        return self.dialect.traits.own_signatures and not self._overloads()

    def refuse(self, problem: str, hints: Sequence[str] = (), culprit: str = "") -> NoReturn:
        fail("arguments", f"{self.title} {problem}", culprit=culprit, hints=hints, raises="TypeError")

    def missing(self, name: str) -> NoReturn:
        hint = f"it takes {self.signature}"
        if self._defines_itself() or self._all_refuse(lambda form: form.is_satisfied(self._count(), self.kwargs)):
            self.refuse(f"needs {name}", [hint])
        unsupported(f"{self.title} is not supported without {name}", hint)

    def repeated(self, name: str) -> NoReturn:
        count = self._count()
        if self._defines_itself() or self._all_refuse(
            lambda form: form.takes_count(count) and form.takes_keyword(name) and name not in form.positional[:count]
        ):
            self.refuse(f"got {name} twice")
        unsupported(f"{self.title} is not supported with {name} after {counted(count, 'argument')}")

    def require_keyword(self, keyword: str) -> None:
        """The name of our `*rest` was given as a keyword."""
        if self._all_refuse(lambda form: form.takes_keyword(keyword)):
            self.refuse(f"takes {keyword} by position only")

    def unread(self, name: str) -> NoReturn:
        """Our signature lists `name`, but takes only its default."""
        if name in self.kwargs and self._all_refuse(lambda form: form.takes_keyword(name)):
            self.refuse(f"has no keyword {name}", culprit=name)
        unsupported(f"the parameter {name} of {self.title} is not supported")

    def unknown_keyword(self, keyword: str) -> NoReturn:
        parameters, rest = self.signature.parameters, self.signature.rest
        others = next((names for names in _SYNONYMS if keyword in names), ())
        synonyms = [name for name in others if name in parameters or (rest and name == rest.name)]
        meant: list[str] = [Suggestion.of(name, f"here it is called {name}") for name in synonyms]
        hints = meant[:1] or nearest(keyword, parameters) or [f"it takes {self.signature}"]
        foreign = self.title.startswith("np.") and keyword in _NOT_IN_NUMPY
        if foreign or self._all_refuse(lambda form: form.takes_keyword(keyword)):
            self.refuse(f"has no keyword {keyword}", hints, keyword)
        unsupported(f"the keyword {keyword} of {self.title} is not supported", *hints)

    def too_many(self) -> NoReturn:
        count, hint = self._count(), f"it takes {self.signature}"
        by_keyword = list(self.signature.parameters)[len(self.signature.positional) :]
        if not (by_keyword and self._defines_itself()) and not self._all_refuse(lambda form: form.takes_count(count)):
            unsupported(f"{self.title} is not supported with {count} arguments", hint)
        if by_keyword:
            most = len(self.signature.positional) - self._receivers()
            keywords = ", ".join(f"{name}=" for name in by_keyword)
            problem = f"takes {most} by position, not {count}: give the rest by keyword"
            self.refuse(problem, [f"its keywords are {keywords}"])
        self.refuse(f"does not take {counted(count, 'argument')}", [hint])


@cache
def written_signature(text: str) -> Signature:
    """One that no function stands behind: each parameter is kept, but for those marked `: _`."""
    signature = Signature(lambda: None, text)
    signature.targets = tuple(target for _, target, _ in signature.parameters.values() if target != IGNORED)
    return signature


def bind_named(
    title: str, text: str, policy: Conversions, args: tuple[object, ...], kwargs: dict[str, object]
) -> dict[str, Any]:
    """A call's arguments by their names in the signature `text`, with defaults and unconverted.

    `title` names the library's own class or method, as "nn.Linear" or "MSELoss.forward": see `real.overloads`.
    """
    return written_signature(text).bind(title, policy, args, kwargs)[1]


def _is_sequence(value: object) -> bool:
    if isinstance(value, Unknown):
        return value.kind is None
    return value is None or items_of(value) is not None or (isinstance(value, Tensor) and value.rank == 1)
