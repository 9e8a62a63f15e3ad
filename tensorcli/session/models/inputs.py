"""The inputs that a model may take: their likely ranks and dtypes, and tensors of symbolic sizes for them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tensorcli.lang.functions import Function
from tensorcli.session.models.arguments import annotations_of, guesses_for
from tensorcli.session.models.usage import Usage, usages
from tensorcli.shapes import Size, Step, symbol
from tensorcli.values import DType, Tensor, absent, current

BATCH = "B"
RANKS = (2, 3, 4, 1, 5, 6)
_AXES = ("", "", "C", "TC", "CHW", "CDHW", "CEDHW")  # the names of those after the batch, by rank
_DTYPES = {
    r"(^|_)(ids?|idx|ind(ex|ices)|tokens?|labels?|targets?|len|lens|lengths?|text|words?|classes)$": "int64",
    r"mask": "bool",
    "": "float32",
}
_PER_SAMPLE = re.compile(r"^(t|times?|timesteps?|labels?|classes|sigmas?)$|(len|lens|lengths?)$")
_EXTENT = re.compile(r"^([hw]|height|width|n|\w*(size|_len|_dim))$", re.IGNORECASE)


class Reading(NamedTuple):
    """One way to give an input: a tensor, a list of so many `items`, a dict with `keys`, or a plain `value`."""

    dtype: DType | None = None
    rank: int = 0
    items: int = 0
    value: object = None
    keys: tuple[str, ...] = ()


ABSENT, SIZE = Reading(value=...), Reading(value=int)
DECLARED = Reading("float32", value="declared")  # its annotation says what it is


class Slot(NamedTuple):
    """A parameter of `forward`, and the ways to give it, the likeliest first."""

    name: str
    readings: Sequence[Reading]


def slots_of(entry: object, rank: int, skipped: Sequence[str], keys: tuple[str, ...]) -> list[Slot]:
    """`rank` is the likeliest for the model's data. The framework itself gives the `skipped` parameters.

    The first input may be a dict with the `keys`.
    """
    ranks = list(dict.fromkeys([rank, *RANKS]))
    if not isinstance(entry, Function) or not entry.parameters[1:]:
        takes_input = not isinstance(entry, Function) or entry.definition.args.vararg
        return [Slot("input", _readings("input", "", Usage(), ranks))] if takes_input else []
    slots: list[Slot] = []
    for name, annotation in list(annotations_of(entry).items())[1:]:
        if name in entry.declared:
            slots.append(Slot(name, [ABSENT, DECLARED] if name in entry.defaults and slots else [DECLARED]))
        elif name not in skipped and entry.defaults.get(name) is None:
            readings = _readings(name, annotation, usages(entry.definition)[name], ranks)
            if keys and not slots:
                readings += [each._replace(keys=keys) for each in readings if each.dtype and not each.items]
            if slots and name not in entry.defaults and usages(entry.definition)[name].may_be_none:
                readings.insert(1, Reading(value=None))
            slots.append(Slot(name, [ABSENT, *readings] if name in entry.defaults and slots else readings))
        elif name not in skipped and isinstance(flag := entry.defaults[name], bool) and slots:
            slots.append(Slot(name, [ABSENT, Reading(value=not flag)]))
    return slots


def _readings(name: str, annotation: str, usage: Usage, ranks: list[int]) -> list[Reading]:
    dtype = next(found for pattern, found in _DTYPES.items() if re.search(pattern, name.lower()))
    first = [1] if _PER_SAMPLE.search(name) else [2] if dtype == "int64" else []
    tensors = [Reading(dtype, rank) for rank in dict.fromkeys([*first, *ranks])]
    for other in _DTYPES.values():
        tensors += [Reading(other, rank) for rank in RANKS if other != dtype]
    if usage.keys:
        return [tensor._replace(keys=tuple(usage.keys)) for tensor in tensors]
    listed = re.match(r"(typing\.)?(list|tuple|sequence)", annotation.lower())
    if listed or usage.walked or usage.length:
        lists = [
            tensor._replace(items=count) for count in (usage.length or 2, 4, 5, 6) for tensor in tensors[: len(RANKS)]
        ]
        return [*tensors, *lists] if usage.members - {"append"} and not listed else [*lists, *tensors]
    if "Tensor" in annotation or usage.members:
        return tensors
    kind, value, _ = guesses_for(name, annotation, usage)[0]
    if kind == "setting":
        return [Reading(value=value), *tensors] if annotation or dtype == "float32" else tensors
    pairs = [tensor._replace(items=2) for tensor in tensors[:3]]
    return [SIZE, *tensors] if annotation == "int" or _EXTENT.search(name) else [*tensors, *pairs, SIZE]


class Inputs:
    """Makes the inputs of one call. No two share a size: the model shows which must be equal."""

    def __init__(self, least_batch: int, channels_last: bool) -> None:
        self.least_batch, self.channels_last = least_batch, channels_last
        self.given: dict[str, object] = {}
        self.owners: dict[Step, int] = {}  # the position of the slot for which each tensor was made

    def add(self, position: int, name: str, reading: Reading) -> None:
        if reading.dtype is None or reading == DECLARED:
            if reading != ABSENT:
                self.given[name] = symbol(name) if reading == SIZE else reading.value
            return
        count = len(reading.keys) or reading.items or 1
        tensors = [self._tensor(position, name, reading.dtype, reading.rank) for _ in range(count)]
        self.given[name] = (
            dict(zip(reading.keys, tensors)) if reading.keys else tensors if reading.items else tensors[0]
        )

    def _tensor(self, position: int, name: str, dtype: DType, rank: int) -> Tensor:
        axes = _AXES[rank] if dtype == "float32" or rank != 2 else "T"
        axes = axes[1:] + axes[0] if self.channels_last and rank > 3 else axes
        suffix = str(len(self.owners) + 1) if self.owners else ""
        shape: list[Size] = [symbol(BATCH + suffix, 1 if suffix else self.least_batch)]
        tensor = absent(shape + [symbol(axis + suffix) for axis in axes], dtype)
        tensor.step = Step("input", current().span, tensor.shape, dtype)
        tensor.step.name = name
        self.owners[tensor.step] = position
        return tensor
