"""Code that is not followed may change what no value here stands for: a layer's parts, a tensor's shape, a library.

The program is followed as if it had not, and a failure that may rest on that is no error.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tensorcli.diagnostics import Diagnostic, Label
from tensorcli.lang.frames import runtime
from tensorcli.source import Span
from tensorcli.source.memo import per_node
from tensorcli.values import Object, Tensor, Unknown, current
from tensorcli.values.operands import called_name

# A call that is named for one of these has that as its effect.
_KEEPS_SHAPES = re.compile(
    "save|log|print|show|plot|summar|export|write|dump|add|watch|check|assert|clip|draw|vis|report|record|count|profil"
    "|update|step|fit|train|eval|test|valid|load|init|copy|freeze|reduce|broadcast|gather|sync|put|append|send|shuffle",
    re.IGNORECASE,
)

_CHANGES = re.compile(r"set_(config|params|output)|config_context|resize_|insert|__set\w+")
MODELS = tuple(f"tensorcli.dialects.{name}" for name in ("torch", "keras", "tf.data", "companions"))
# Classes that are made to be derived from, so that their models call what a program overrides.
_EXTENDED = (
    "Module Layer Model Dataset IterableDataset Sampler Function Optimizer LRScheduler Callback Loss Metric Sequence"
    " PyDataset Wrapper ModuleList ModuleDict"
)
_HOOKS_OF_ALL = "_call_impl _wrapped_call_impl make_train_function make_test_function make_predict_function"
_HOOKS = f"{_HOOKS_OF_ALL} get_params make_params convolution_op"


@per_node
def _statements(tree: ast.AST) -> set[ast.AST]:
    return {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}


def _is_for_effect() -> bool:
    """Whether the call at the cursor is made for an effect that its name does not tell."""
    span, name = current().within or current().span, called_name("")
    if span is None or _KEEPS_SHAPES.search(name):
        return False
    return name.startswith("register") or span.node in _statements(span.source.tree)


def may_meddle(arguments: Sequence[object], *, hooks: bool) -> None:
    """A call that is not followed gets `arguments`. With `hooks`, a framework keeps the program's code to run."""
    waiting = [value for value in arguments if hasattr(type(value), "_layer_entry")]
    tensor = arguments[0] if len(arguments) == 1 and isinstance(arguments[0], Tensor) else None
    if not (waiting or tensor is not None or hooks) or not _is_for_effect():
        return
    state, span = runtime(), current().span
    if hooks and not waiting:
        state.upset = span
    if tensor is not None and tensor.step is not None:
        state.meddled[id(tensor.step)] = tensor.step, span
    while waiting:
        part = waiting.pop()
        if hasattr(type(part), "_layer_entry") and id(part) not in state.meddled:
            state.meddled[id(part)] = part, span
            waiting += vars(part).values()
        elif type(part) in (list, dict) and not isinstance(part, Object):
            items = dict.values(part) if isinstance(part, dict) else part
            waiting += [item for item in items if isinstance(item, Object)]  # type: ignore[attr-defined]


@per_node
def _changes(tree: ast.AST) -> set[ast.AST]:
    """The parts of each target of an assignment, and of each call that is named for a change."""
    found: list[ast.AST] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            found.append(node.value)
        elif isinstance(node, ast.Call):
            name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
            if _CHANGES.fullmatch(name) or any(keyword.arg == "out" for keyword in node.keywords):
                found.append(node)
    parts = set()
    while found:
        parts.add(part := found.pop())
        if isinstance(part, ast.Call | ast.Attribute | ast.Subscript):
            found.append(part.func if isinstance(part, ast.Call) else part.value)
    return parts


def _was_a_change(gap: Span) -> bool:
    return gap.node in _changes(gap.source.tree)


def doubted(failure: Diagnostic) -> Diagnostic:
    state = runtime()
    handed = (state.meddled[id(step)][1] for step in failure.steps if id(step) in state.meddled)
    gaps = (span for code, span in current().reported if code == "unsupported" and isinstance(span, Span))
    changes = sorted(filter(_was_a_change, gaps), key=lambda span: (span.source.name, span.start))
    if place := next(handed, state.upset) or next(iter(changes), None):
        failure.severity = "unsupported"
        failure.labels.append(Label(place, "this is not followed"))
        failure.hints.append("it is an error unless what was not followed has changed what it rests on")
    return failure


def upset(reason: str) -> None:
    """The program changes a library in a way that its model does not see."""
    runtime().upset = current().span
    Unknown(reason).report()


def unheard_hook(kind: type, methods: Iterable[str]) -> str | None:
    """One of the program's `methods` that the real base of `kind` may call, though our model of it does not."""
    base: Any = next((base for base in kind.__mro__ if base.__module__.startswith(MODELS)), None)
    if base is None or any(own.__module__.startswith("tensorcli.dialects") for own in _before(kind, base)):
        return None
    extended = base.__name__ in _EXTENDED.split()
    for name in methods:
        if extended:
            unheard = name in _HOOKS_OF_ALL.split()
        elif ".companions." in base.__module__:
            unheard = name != "__init__"
        elif name in _HOOKS.split():
            unheard = True
        elif hasattr(base, name) or name.startswith(("__", "_load_", "_save_")):
            unheard = name == "__iter__" and base.__name__ == "Sequential"
        else:
            unheard = base._really_has(name) if hasattr(base, "_really_has") else name.startswith("_")
        if unheard:
            return f"how {base.__name__} uses the {name} of {kind.__name__} is not followed"
    return None


def _before(kind: type, base: type) -> Sequence[type]:
    return kind.__mro__[: kind.__mro__.index(base)]
