"""How each dialect writes the operations that a fix may add."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Sequence
from functools import cache
from typing import Any

from tensorcli.diagnose.syntax import calls_named, modules_in
from tensorcli.source import Source, Span


@cache
def table(name: str) -> dict[str, Any]:
    """One of this package's tables, by its path without .toml."""
    with open(os.path.join(os.path.dirname(__file__), f"{name}.toml"), "rb") as file:  # pathlib is slow to import
        return tomllib.load(file)


def modules_for_fixes(source: Source) -> dict[str, str]:
    """What the program calls each module, with a name that has no dots for those that the tables use."""
    modules = modules_in(source)
    if "torch" in modules:
        modules["functional"] = modules.get("torch.nn.functional", f"{modules['torch']}.nn.functional")
    if "jax.numpy" in modules:
        modules["jnp"] = modules["jax.numpy"]
    return modules


def template(action: str, dialect: str, span: Span, **arguments: object) -> str | None:
    """Text with {} for the tensor, or None if the dialect has no such thing or the program has not imported it."""
    spellings = table("spelling")[action]
    text: str | None = spellings.get(dialect) or spellings.get("any")
    modules = modules_for_fixes(span.source)
    if dialect == "tf" and "tensorflow" not in modules and "keras.backend" in modules:
        text, modules["backend"] = spellings.get("backend", text), modules["keras.backend"]
    if action == "one-hot" and dialect == "numpy" and (used := calls_named(span.source, "to_categorical")):
        text = f"{span.of(used[0].func).text}(@, {{classes}})"
    try:
        return text and text.format_map(modules | arguments).replace("@", "{}")
    except KeyError:
        return None


def size_from(tensor: str, place: Span, dialect: str, axis: int) -> str:
    if dialect == "torch":
        return f"{tensor}.size({axis})"
    return f"{(template('shape', dialect, place) or '{}.shape').replace('{}', tensor)}[{axis}]"


def transposition(order: Sequence[int], dialect: str) -> tuple[str, dict[str, object]]:
    """The shortest action that puts axes in this order, and its arguments."""
    moved = [axis for axis, source in enumerate(order) if axis != source]
    if len(order) == 2:
        return "transpose", {}
    if len(moved) == 2 and dialect == "torch":
        return "swap", {"first": moved[0], "second": moved[1]}
    return "permute", {"order": ", ".join(map(str, order))}
