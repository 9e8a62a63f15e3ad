"""`Config(**settings)` with settings that are not known, as from a checkpoint that is not there."""

from __future__ import annotations

from typing import Any

from tensorcli.shapes.algebra import local_symbol
from tensorcli.values import Unknown

# A flag gets no type, or a failure in one arm of a test of it would be blamed on the data.
_KINDS: dict[str, type] = {"int": int, "float": float, "str": str}


def is_dataclass(callee: object) -> bool:
    members = vars(callee) if isinstance(callee, type) else {}
    return "_dataclass" in members and not hasattr(members.get("__init__"), "definition")


def open_fields(kind: type, given: int, settings: Unknown) -> dict[str, object]:
    """A value for each field after the first `given`, of the type that it is declared with."""
    settings.report()
    fields = [field for field in vars(kind)["_dataclass"].values() if field.init][given:]
    return {field.name: _any_value(field, settings) for field in fields}


def _any_value(field: Any, settings: Unknown) -> object:
    """An integer is a size of its own name, unless its default shows that it may be none."""
    if field._default is None:
        return settings.derived()
    if field._annotation == "int" and not (isinstance(field._default, int) and field._default < 1):
        return local_symbol(field.name)
    return settings.derived(_KINDS.get(field._annotation))
