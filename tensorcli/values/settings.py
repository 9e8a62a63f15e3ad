"""A setting that changes no shape may still be refused, so one that is not known to be accepted leaves a gap."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cache

from tensorcli.diagnostics import Diagnostic
from tensorcli.values.calls import nearest
from tensorcli.values.context import current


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
    if isinstance(value, tuple | list):
        return all(isinstance(item, str) or _fits(item, forms) for item in value[:4])
    if isinstance(value, bool) or not isinstance(value, int | float):
        return True
    number = float(max(-1e300, min(value, 1e300)))
    within = any(_is_within(number, form) for form in forms if form[0] in "[(")
    return within and (isinstance(value, int) or "whole" not in forms)


def doubt_settings(title: str, settings: Mapping[str, object]) -> None:
    """`settings` are the arguments that the program gave to the function or class `title`."""
    table = _accepted()
    for name in [name for name in settings if name in table]:
        owner, value = title.rpartition(".")[2], settings[name]
        forms = table[name].get(owner) or table[name].get("")
        if forms is not None and not _fits(value, forms):
            hints = nearest(value, forms) if isinstance(value, str) else []
            message = f"{owner} is not known to accept {name}={repr(value)[:40]}"
            hints = hints or [f"it is known to accept: {', '.join(forms)}"]
            current().emit(Diagnostic("unsupported", "setting", message, current().span, hints=hints))
