"""A setting that changes no shape may still be refused, so one that is not known to be accepted leaves a gap."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cache

from tensorcli.diagnostics import Diagnostic
from tensorcli.values.calls import nearest
from tensorcli.values.context import current
from tensorcli.values.errors import fail

_RISING = (("lower", "upper"), ("min_val", "max_val"), ("low", "high"))


@cache
def _accepted() -> dict[str, dict[str, list[str]]]:
    """By a parameter's name and then by its owner, which is "" for any."""
    table: dict[str, dict[str, list[str]]] = {}
    with open(os.path.join(os.path.dirname(__file__), "settings.txt"), encoding="utf-8") as lines:
        for keys, _, forms in (line.partition(":") for line in lines if not line.startswith("#")):
            for owner, _, name in (key.rpartition(".") for key in keys.split()):
                table.setdefault(name, {})[owner] = forms.split()
    return table


def _is_within(number: float, interval: str) -> bool:
    low, high = map(float, interval[1:-1].split(","))
    return low < number < high or (number == low and interval[0] == "[") or (number == high and interval[-1] == "]")


def _fits(value: object, forms: list[str]) -> bool:
    if isinstance(value, str):
        return value in forms
    items = value[:4] if isinstance(value, tuple | list) else [value]
    numbers = [item for item in items if isinstance(item, int | float) and not isinstance(item, bool)]
    if "pair" in forms and numbers and (len(items) != 2 or numbers != sorted(numbers)):
        return False
    if "whole" in forms and any(isinstance(n, float) and not (n < 1 and "fraction" in forms) for n in numbers):
        return False
    return all(any(_is_within(number, form) for form in forms if form[0] in "[(") for number in numbers)


def doubt_settings(title: str, settings: Mapping[str, object]) -> None:
    """`settings` are the arguments that the program gave to the function or class `title`."""
    table = _accepted()
    for low, high in _RISING:
        ends = settings.get(low), settings.get(high)
        if isinstance(ends[0], int | float) and isinstance(ends[1], int | float) and ends[0] > ends[1]:
            current().emit(Diagnostic("unsupported", "setting", f"{low} is above {high}", current().span))
    for name in filter(table.__contains__, settings):
        owner, value = title.rpartition(".")[2], settings[name]
        forms = table[name].get(owner) or table[name].get("")
        if forms is not None and not _fits(value, forms):
            given, known = f"{name}={repr(value)[:40]}", [form for form in forms if form != "only"]
            hints = nearest(str(value), known) or [f"it is known to accept: {', '.join(known)}"]
            if "only" in forms and not isinstance(value, str):
                fail("value", f"{owner} refuses {given}", hints=hints, raises="ValueError")
            message = f"{owner} is not known to accept {given}"
            current().emit(Diagnostic("unsupported", "setting", message, current().span, hints=hints))
