"""builtins and six, which programs from the time of Python 2 import."""

from __future__ import annotations

from typing import Any

from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import call, get_attribute
from tensorcli.lang.stdlib import module


def _walking(method: str) -> Any:
    return lambda mapping: call(BUILTINS["iter"], call(get_attribute(mapping, method)))


def _from(name: str, member: str) -> property:
    return property(lambda _: get_attribute(module(name), member))


MODULES: dict[str, dict[str, object]] = {
    "builtins": dict(BUILTINS),
    "six": {
        **{f"iter{method}": _walking(method) for method in ("keys", "values", "items")},
        "PY2": False,
        "PY3": True,
        "string_types": (BUILTINS["str"],),
        "integer_types": (BUILTINS["int"],),
        "text_type": BUILTINS["str"],
        "binary_type": BUILTINS["bytes"],
        "next": BUILTINS["next"],
        "add_metaclass": lambda _: Native("add_metaclass", lambda kind: kind),
        "with_metaclass": lambda _, base=BUILTINS["object"]: base,
    },
    "six.moves": {
        **{name: BUILTINS[name] for name in ("range", "zip", "map", "filter", "input")},
        "xrange": BUILTINS["range"],
        "reduce": _from("functools", "reduce"),
        "zip_longest": _from("itertools", "zip_longest"),
    },
}
