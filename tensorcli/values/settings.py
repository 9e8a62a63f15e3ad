"""A setting that changes no shape may still be refused, so one that is not known to be accepted leaves a gap."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from functools import cache

from tensorcli.diagnostics import Diagnostic
from tensorcli.values.calls import nearest
from tensorcli.values.context import current
from tensorcli.values.errors import fail
from tensorcli.values.objects import Object
from tensorcli.values.tensor import Tensor
from tensorcli.values.unknown import Unknown

_PLAIN = ["flag", "[0,inf]"]
_KINDS = ("only", "flag", "whole", "fraction", "one", "two", "pair", "list", "array")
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
    if "any" in forms[:1]:
        return True
    if isinstance(value, Tensor):
        return not value.shape or "list" in forms or "array" in forms
    if isinstance(value, tuple | list) and not isinstance(value, Object):
        numbers = [item for item in value[:2] if isinstance(item, int | float)]
        if "pair" in forms or "two" in forms:
            fitting = len(value) == 2 and ("two" in forms or numbers == sorted(numbers))
        else:
            fitting = "list" in forms
        return fitting and all(_fits_one(item, forms) for item in value[:4])
    lone = isinstance(value, int | float) and ("pair" in forms or "two" in forms) and "one" not in forms
    return not lone and _fits_one(value, forms)


def _fits_one(value: object, forms: list[str]) -> bool:
    if isinstance(value, str):
        return "text" in forms or (value in forms and value not in _KINDS and value[0] not in "[(")
    if not isinstance(value, int | float) or (isinstance(value, bool) and "flag" in forms):
        return True
    if "whole" in forms and isinstance(value, float) and not (value < 1 and "fraction" in forms):
        return False
    return any(_is_within(value, form) for form in forms if form[0] in "[(")


def doubt_settings(title: str, settings: Mapping[str, object], unread: Collection[str] = ()) -> None:
    """`settings` are the arguments that the program gave to the function or class `title`.

    Nothing else checks those that are `unread`, so unless the table says more they may only be flags or amounts.
    """
    table = _accepted()
    for low, high in _RISING:
        ends = settings.get(low), settings.get(high)
        if isinstance(ends[0], int | float) and isinstance(ends[1], int | float) and ends[0] > ends[1]:
            current().emit(Diagnostic("unsupported", "setting", f"{low} is above {high}", current().span))
    for name in [name for name in settings if name in table or name in unread]:
        owner, value, listed = title.rpartition(".")[2], settings[name], table.get(name, {})
        if name in unread and hasattr(value, "may_have_run"):
            value.may_have_run(None, Unknown(f"how often {owner} calls its {name} is not followed"))
        forms = listed.get(owner) or listed.get("") or (listed.get("*", _PLAIN) if name in unread else None)
        if forms is not None and not _fits(value, forms):
            given = f"{name}={repr(value)[:40]}"
            known = [form for form in forms if form != "only"]
            hints = nearest(str(value), known) or [f"it is known to accept: {', '.join(known)}"]
            if "only" in forms and isinstance(value, tuple | list if "two" in forms else int | float):
                fail("value", f"{owner} refuses {given}", hints=hints, raises="ValueError")
            message = f"{owner} is not known to accept {given}"
            current().emit(Diagnostic("unsupported", "setting", message, current().span, hints=hints))
