"""Binding a call's arguments to a function's parameters, as a row describes."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from tensorcli.binding import real_signatures
from tensorcli.binding.convert import Converter, converter_for, require_python_sizes, wrong_type
from tensorcli.diagnostics import Suggestion
from tensorcli.ops.literals import items_of
from tensorcli.values import Failure, Tensor, Unknown, fail, unsupported
from tensorcli.values.calls import nearest

if TYPE_CHECKING:
    from tensorcli.binding.policy import Policy

REQUIRED: Any = object()
IGNORED = "_"
_SIZES = ("shape", "dims", "reps")
_HAS_VARARGS, _HAS_KEYWORDS = 0x04, 0x08


class Parameter(NamedTuple):
    name: str
    target: str
    default: object = REQUIRED


class Signature:
    def __init__(self, function: Callable[..., object], text: str | None) -> None:
        inner: Any = function
        while hasattr(inner, "__wrapped__"):
            inner = inner.__wrapped__
        code = inner.__code__
        self.targets: tuple[str, ...] = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        self.targets += getattr(function, "further_parameters", ())  # a wrapper's own
        self.annotations: dict[str, str] = inner.__annotations__
        self.converters: dict[str, Converter | None] = {
            name: converter_for(annotation) for name, annotation in inner.__annotations__.items()
        }
        self.takes_keywords = bool(code.co_flags & _HAS_KEYWORDS)
        self.rest: Parameter | None = None
        self.spreads = text is None and bool(code.co_flags & _HAS_VARARGS)  # the function has *args of its own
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

    def _parse(self, text: str) -> list[Parameter]:
        definition: Any = ast.parse(f"def f({text}): 0").body[0]
        arguments = definition.args

        def parameter(node: Any, default: ast.expr | None) -> Parameter:
            value = REQUIRED if default is None else ast.literal_eval(default)
            return Parameter(node.arg, node.annotation.id if node.annotation else node.arg, value)

        positional = arguments.posonlyargs + arguments.args
        defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
        self.positional = list(map(parameter, positional, defaults))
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
        self, title: str, policy: Policy, args: tuple[object, ...], kwargs: dict[str, object]
    ) -> tuple[list[object], dict[str, object]]:
        """The converted arguments with which to call the function."""
        try:
            return self._bind(title, policy, args, kwargs)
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

    def _bind(
        self, title: str, policy: Policy, args: tuple[object, ...], kwargs: dict[str, object]
    ) -> tuple[list[object], dict[str, object]]:
        given = {parameter.name: value for parameter, value in zip(self.positional, args)}
        surplus = args[len(self.positional) :]
        if surplus and self.rest is None:
            self._too_many(title, len(args))
        bound: dict[str, object] = {}
        for keyword, value in kwargs.items():
            name = keyword if keyword in self.parameters else policy.keyword_aliases.get(keyword, keyword)
            if name in given:
                fail("arguments", f"{title} got {name} twice", raises="TypeError")
            if name in self.parameters:
                given[name] = value
            elif self.rest is not None and name == self.rest.name and not surplus:
                if policy.name == "torch" and isinstance(value, int):
                    wrong_type(name, "a list or a tuple", value)
                if title == "np.ndarray.reshape":
                    fail("arguments", f"{title} takes {name} by position only", raises="TypeError")
                surplus = (value,)
            elif self.takes_keywords:
                bound[keyword] = value
            elif keyword not in policy.ignored_keywords:
                self._unknown_keyword(title, keyword)
        for name, value in given.items():
            _, target, default = self.parameters[name]
            if target in self.targets:
                if value is not None or target not in bound:
                    bound[target] = value
            elif target != IGNORED and value is not default and value != default:
                unsupported(f"the parameter {name} of {title} is not supported")
        for name, target, default in self.parameters.values():
            if name not in given and target not in bound:
                if default is REQUIRED:
                    fail("arguments", f"{title} needs {name}", hints=[f"it takes {self}"], raises="TypeError")
                if target in self.targets:
                    bound[target] = default
        if self.rest is not None and not self.spreads:
            if not surplus and policy.name == "torch" and self.rest.target in _SIZES:
                fail("arguments", f"{title} needs {self.rest.name}", hints=[f"it takes {self}"], raises="TypeError")
            packed = len(surplus) == 1 and _is_sequence(surplus[0])
            if packed and policy.name == "torch" and self.rest.target in _SIZES:
                require_python_sizes(self.rest.name, surplus[0])
            bound[self.rest.target] = surplus[0] if packed else surplus
        for target, value in bound.items():
            convert = self.converters.get(target)
            if convert is not None:
                bound[target] = convert(policy, value, target)
        if self.rest is None or not self.spreads:
            return [], bound
        convert = self.converters.get(self.rest.name)
        leading = [bound.pop(parameter.name) for parameter in self.positional]
        return leading + [convert(policy, item, self.rest.name) if convert else item for item in surplus], bound

    def _unknown_keyword(self, title: str, keyword: str) -> None:
        names = [*self.parameters, *([self.rest.name] if self.rest else [])]
        synonyms = [name for name in real_signatures.synonyms(keyword) if name in names]
        meant: list[str] = [Suggestion.of(name, f"here it is called {name}") for name in synonyms]
        hints = meant[:1] or nearest(keyword, self.parameters) or [f"it takes {self}"]
        if real_signatures.lacks_keyword(title, keyword):
            fail("arguments", f"{title} has no keyword {keyword}", culprit=keyword, hints=hints, raises="TypeError")
        unsupported(f"the keyword {keyword} of {title} is not supported", *hints)

    def _too_many(self, title: str, count: int) -> None:
        if len(self.parameters) > len(self.positional):
            keywords = ", ".join(f"{name}=" for name in list(self.parameters)[len(self.positional) :])
            message = f"{title} takes {len(self.positional)} by position, not {count}: give the rest by keyword"
            fail("arguments", message, hints=[f"its keywords are {keywords}"], raises="TypeError")
        if real_signatures.takes_fewer(title, count):
            fail(
                "arguments", f"{title} does not take {count} arguments", hints=[f"it takes {self}"], raises="TypeError"
            )
        unsupported(f"{title} is not supported with {count} arguments", f"it takes {self}")


def _is_sequence(value: object) -> bool:
    if isinstance(value, Unknown):
        return value.kind is None
    return value is None or items_of(value) is not None or (isinstance(value, Tensor) and value.rank == 1)
