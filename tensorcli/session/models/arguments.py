"""Guessing the arguments that a constructor requires, from their annotations, their uses and their names."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from tensorcli.lang.functions import Function
from tensorcli.session.models.usage import Usage, mentions, usage_of
from tensorcli.shapes import made, symbol
from tensorcli.source import Span
from tensorcli.values import Object, Tensor, Unknown, current
from tensorcli.values.calls import values_in


class Guess(NamedTuple):
    """A "size" is a symbol, so it is no guess at all. "sizes" and "counts" are lists of `value` items."""

    kind: Literal["default", "size", "number", "setting", "sizes", "counts", "stand-in", "key", "unknown"]
    value: int | float | str | None = None
    is_tuple: bool = False


DEFAULT, SIZE, STAND_IN, UNKNOWN = Guess("default"), Guess("size"), Guess("stand-in"), Guess("unknown")
NONE, KEY = Guess("setting"), Guess("key")

LENGTHS = (2, 4, 3, 5, 6)  # of a list

# The first of these patterns that a name has decides.
_FLAG = re.compile(
    r"^(is|use|has|with|do|return|apply|add|output_att\w+)(_|$)|^(bias|affine|training|\w+_first|causal)$"
)
_REAL = re.compile(r"drop|prob|(^|_)(p|eps|epsilon|alpha|beta|gamma|momentum|std|temperature|tau|lr|decay|coef+)($|_)")
_OBJECT = re.compile(
    r"(^|(?<!\bd)_)(config|configs|cfg|args|opts?|h?params|hps|envs?|fn|module|model|net|encoder|decoder)$"
)
_NUMBERS = {
    r"kernel|ksize|^k$": (3, 1),
    r"stride|dilation|^groups$|ratio$|mult$|multiplier$": (1, 2),
    r"pad|(^|_)(idx|index|id)$": (1, 0),
    r"^axis$": (-1, 1),
    r"(^|_)depth$|(^|_)(n|num|[ed])_?(\w+_)?(layers?|blocks?)$|scale|factor": (2, 1, 3),
}
# For a model that cannot be followed with symbols.
_TYPICAL = {r"head|group|patch|window|factor|reduction": 4, r"(image|img|input)_(size|res)|height|width": 32, "": 64}


def guesses_for(name: str, annotation: str, usage: Usage) -> Sequence[Guess]:
    """The likeliest first."""
    word, declared = name.lower(), set(re.findall(r"\w+", annotation.lower())) - {"optional", "union", "none", "typing"}
    is_plain = declared in ({"int"}, {"float"}, {"bool"}, {"str"}) or {"int", "tuple", "union"} <= declared
    if "bool" in declared or (not declared and _FLAG.search(word)):
        return Guess("setting", False), Guess("setting", True)
    if listed := re.search(r"Literal\[([^]]*)]", annotation):
        values = re.findall(r"'(\w*)'|(\d+)", listed[1])
        return [Guess("number", int(digits)) if digits else Guess("setting", text) for text, digits in values] or [
            UNKNOWN
        ]
    if usage.texts and "int" not in declared:
        return [*(Guess("setting", text) for text in dict.fromkeys(usage.texts)), SIZE]
    if word in ("activation", "act") and not usage.called:
        return Guess("setting", "relu"), STAND_IN
    if word == "device":
        return [Guess("setting", "cpu")]
    if "str" in declared or word == "dtype":
        return [UNKNOWN]
    if _REAL.search(word) and declared <= {"float"} and not usage.called:
        return [Guess("setting", 0.1), Guess("number", 2)]
    if declared == {"float"}:
        return Guess("number", 1.0), Guess("number", 0.5)
    numbers = next((found for pattern, found in _NUMBERS.items() if re.search(pattern, word)), ())
    numbers = (2, 1, 3) if usage.counts else numbers
    typical = next(number for pattern, number in _TYPICAL.items() if re.search(pattern, word))
    scalars = [Guess("number", number) for number in numbers] or [SIZE, Guess("number", typical)]
    if is_plain:
        return scalars
    if usage.called or usage.keys or usage.members - {"append", "copy", "insert"} or _OBJECT.search(word):
        return [STAND_IN, *scalars[:1]] if not usage.computed else [*scalars, STAND_IN]
    if usage.walked or usage.length or usage.holds_objects or declared & {"list", "tuple", "sequence", "iterable"}:
        lengths = [max(usage.length, length) for length in LENGTHS]
        lists = [
            Guess("counts" if numbers or "layers" in word else "sizes", length, usage.is_tuple) for length in lengths
        ]
        is_either = "int" in declared and "[int" not in annotation
        if usage.holds_objects:
            return [STAND_IN, *lists]
        return [*scalars, *lists] if is_either else [*lists, *scalars[:1], STAND_IN]
    if usage.tested and not usage.computed and not numbers and not re.search(r"dim|size|chan|feat|num|^n_", word):
        return Guess("setting", False), Guess("setting", True), SIZE
    return [STAND_IN, scalars[0]] if declared - {"int"} else [*scalars, STAND_IN]


class Arguments:
    """The arguments of one attempt. `picks` says which guess to take for a name, where it is not the first."""

    def __init__(self, picks: Mapping[str, int], least: int) -> None:
        self.picks, self.least = picks, least
        self.offered: dict[str, Sequence[Guess]] = {}  # for each name that was asked for
        self.passed_through: list[str] = []  # the stand-ins that were called on a tensor

    def taken(self, name: str) -> Guess:
        guesses = self.offered[name]
        return guesses[min(self.picks.get(name, 0), len(guesses) - 1)]

    def has_symbol(self, word: str) -> bool:
        return any(word.partition("[")[0] in name.split(".") for name in self.offered)

    def for_call(self, function: Function, skipped: int, supplied: Mapping[str, object]) -> dict[str, object]:
        """By keyword, for the parameters after the first `skipped`. A default of None or [] may be replaced."""
        given: dict[str, object] = {}
        for name, annotation in list(annotations_of(function).items())[skipped:]:
            if name in supplied:
                given[name] = supplied[name]
            elif name == "pretrained" and function.defaults.get(name):
                given[name] = False if function.defaults[name] is True else None  # weights change no shape
            elif (default := function.defaults.get(name)) is None or (type(default) is list and not default):
                usage = usage_of(name, function.definition, function.source.tree)
                guesses = [*guesses_for(name, annotation, usage), *[NONE] * usage.may_be_none]
                self.offered[name] = [DEFAULT, guesses[0]] if name in function.defaults else guesses
                if self.taken(name) != DEFAULT:
                    given[name] = self.value(name)
        return given

    def for_signature(self, text: str) -> dict[str, object]:
        """For a constructor that is inherited from one of the library's layers."""
        return self.for_fields({name: "int" for name in text.split(", ") if name.isidentifier()})

    def for_fields(self, required: Mapping[str, str]) -> dict[str, object]:
        """For arguments of which only the annotations are known."""
        self.offered |= {name: guesses_for(name, annotation, Usage()) for name, annotation in required.items()}
        return {name: self.value(name) for name in required}

    def value(self, name: str) -> object:
        kind, value, is_tuple = self.taken(name)
        word = name.rpartition(".")[2]
        if kind == "size":
            return symbol(word, self.least)
        if kind in ("sizes", "counts") and isinstance(value, int):
            items = [symbol(f"{word}[{n}]", self.least) if kind == "sizes" else 2 for n in range(value)]
            return tuple(items) if is_tuple else items
        if kind == "stand-in":
            return StandIn(name, self)
        if kind == "key":
            return name.replace(".", "_")
        if kind == "unknown":
            return Unknown(f"the argument {name} is not known")
        return made(value, "guess") if type(value) is int else value

    def keys(self) -> tuple[str, ...]:
        """The names that stand-ins were asked for, by which a model may look up its inputs."""
        return tuple(str(self.value(name)) for name in self.offered if self.taken(name) == KEY)

    def words(self) -> list[str]:
        """Each argument as a call shows it. A symbol stands for itself."""
        shown = []
        for name in self.offered:
            kind, value, _ = self.taken(name)
            if kind in ("number", "setting", "counts"):
                given = [2] * value if kind == "counts" and isinstance(value, int) else value
                shown.append(f"{name.rpartition('.')[2]}={given!r}")
            elif kind != "default" and "." not in name:
                shown.append(f"{name}=[{value} sizes]" if kind == "sizes" else name)
        return shown


def annotations_of(function: Function) -> dict[str, str]:
    """The text of each parameter's annotation, which is empty if it has none."""
    written = function.definition.args
    parameters = written.posonlyargs + written.args + written.kwonlyargs
    return {each.arg: ast.unparse(each.annotation) if each.annotation else "" for each in parameters}


def _here() -> Span:
    place = current().span
    assert place is not None
    return place


class StandIn(Object):
    """A configuration, whose attributes are guessed as arguments are, or a module, which gives back its input."""

    _name: str
    _arguments: Arguments

    def __init__(self, name: str, arguments: Arguments) -> None:
        vars(self).update(_name=name, _arguments=arguments)

    def __getattr__(self, word: str) -> object:
        if word.startswith("_") or word not in mentions(_here().source.tree):  # our own code asks too
            raise AttributeError(word)
        return self[word]

    def __getitem__(self, word: object) -> object:
        if not isinstance(word, str):
            is_item = isinstance(word, int) and 0 <= word < len(self)
            return StandIn(f"{self._name}[{word}]", self._arguments) if is_item else self
        name, place = f"{self._name}.{word}", _here()
        if name not in self._arguments.offered:
            usage, method = (usage_of(key, place.node, place.source.tree) for key in (word, f".{word}"))
            guesses = [STAND_IN] if method.called else guesses_for(word, "", usage)
            guesses = [KEY] if word == "name" and not usage.texts else guesses
            self._arguments.offered[name] = [*guesses, *[NONE] * usage.may_be_none]
        return self._arguments.value(name)

    def __len__(self) -> int:
        return 2

    def __iter__(self) -> Iterator[object]:
        return (StandIn(f"{self._name}[{n}]", self._arguments) for n in range(len(self)))

    def __next__(self) -> object:
        return self

    def __add__(self, other: object) -> object:
        return [*self, *other] if isinstance(other, StandIn | list) else NotImplemented

    def keys(self) -> list[str]:
        return []

    def __call__(self, /, *args: object, **kwargs: object) -> object:
        first = next(values_in([args, kwargs]), None)
        if not isinstance(first, Tensor):
            return self  # it stands for a class, and this for the layer
        self._arguments.passed_through.append(self._name)
        return first
