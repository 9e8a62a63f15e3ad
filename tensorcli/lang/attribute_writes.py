"""Setting an attribute, on every kind of value."""

from __future__ import annotations

from collections.abc import Iterable
from types import FunctionType
from typing import Any, NoReturn

from tensorcli.lang.attributes import FALLBACK, SPECIAL_METHODS, Attributed
from tensorcli.lang.frames import ABSENT, runtime
from tensorcli.lang.handing import WRITTEN_BY_PROGRAM
from tensorcli.lang.joining import REASON, blurred, join, originals, scalar_kind
from tensorcli.lang.meddling import MODELS, upset
from tensorcli.lang.natives import type_name
from tensorcli.values import (
    Object,
    SparseTensor,
    Tensor,
    Unknown,
    current,
    fail,
    touch,
    unsupported,
)
from tensorcli.values.callables import Builtin
from tensorcli.values.modules import Module
from tensorcli.values.open_tensor import Cases

_BUILT_IN = "hidden_size num_layers bidirectional proj_size out_proj padding_mode"  # the weights are made for these
_FREE = "name trainable stop_training lr learning_rate supports_masking run_eagerly training class_names"
_KEPT_BY_THE_RUN = {("sys", "argv"), ("sys", "path")}


def set_attribute(target: object, name: str, value: object) -> None:
    if isinstance(target, Unknown):
        if isinstance(target, Cases) and name in ("shape", "dtype", "data"):
            current().spoil(target, target.derived())
        for original in originals(target):
            if isinstance(original, Object) and not name.startswith("__"):
                Object.__setattr__(original, name, target.derived())
        return
    if id(target) in runtime().many:  # the others that it stands for keep what they had
        if isinstance(target, Object) and name in vars(target):
            value = join(vars(target)[name], value)
        elif isinstance(target, Tensor) and name in ("shape", "dtype", "data"):
            current().spoil(target, blurred())
            return
    if isinstance(target, Attributed):
        touch(target.attributes)
        target.attributes[name] = value
    elif name == "__dict__" and hasattr(type(target), WRITTEN_BY_PROGRAM) and isinstance(value, dict):
        object.__setattr__(target, name, value)
    elif name == "__defaults__" and isinstance(target, FunctionType) and "take_defaults" in vars(target):
        vars(target)["take_defaults"](value)
    elif name in ("__doc__", "__module__", "__qualname__", "__name__", "__version__", "__all__"):
        return  # no shape depends on these
    elif name[:2] == name[-2:] == "__" and not (name in SPECIAL_METHODS and isinstance(target, type)):
        if name == "__class__":
            current().spoil(target, Unknown("its class has been changed"))
        _cannot_set(name)
    elif isinstance(target, Tensor | SparseTensor):
        if not target.dialect.defines(target, name):
            runtime().tags.add(name)
        if name == "shape" and target.dialect.defines(target, "__set_shape__"):
            target.dialect.operate("__set_shape__", target, value)
        elif target.dialect.defines(target, "__setattr__"):
            target.dialect.operate("__setattr__", target, name, value)
        elif name in ("shape", "dtype", "data"):
            _cannot_set(f"a tensor's {name}")
        else:
            touch(target.__dict__)
            target.extras = {**(target.extras or {}), name: value}
    elif isinstance(target, Module):
        if target.name.endswith(".functional") and target.framework and name in target.names():
            upset(f"the layers that call {target.name}.{name} are followed as if it had not been replaced")
        target.assign(name, value)
        if runtime().modules.get(target.name) is not target and (target.name, name) not in _KEPT_BY_THE_RUN:
            touch(runtime().patches)
            runtime().patches[target.name, name] = value
    elif isinstance(target, Object):
        if name.startswith("_") and _is_machinery(target):
            _cannot_set(f"{name} on a {type_name(target)}")
        if not _has_room(type(target), name):
            fail("attribute", f"a {type_name(target)} has no slot {name} to set", raises="AttributeError")
        if current().muted and name not in vars(target) and scalar_kind(shared := getattr(type(target), name, None)):
            # Only one way hides what its class holds, and joins do not see that.
            value = Unknown(REASON, scalar_kind(join(shared, value)))
        followed = _is_followed(target, name, value)
        try:
            setattr(target, name, value)
        except AttributeError:
            if target._complete:
                fail("attribute", f"the attribute {name} cannot be set", raises="AttributeError")
            followed = False
        if not followed:
            _cannot_set(f"{name} on a {type_name(target)}")
    elif isinstance(target, type) and WRITTEN_BY_PROGRAM in vars(target):
        _set_on_class(target, name, value)
    elif isinstance(target, type | Builtin):
        _cannot_set(f"{name} on a library's own {type_name(target)}")
    else:
        fail("attribute", f"{type_name(target)} has no attribute {name}", raises="AttributeError")


def _is_followed(target: Any, name: str, value: object) -> bool:
    """A model of a library's class reads only the settings that it keeps, in the form in which it keeps them."""
    kind = type(target)
    if hasattr(kind, WRITTEN_BY_PROGRAM) or not kind.__module__.startswith(MODELS) or name.lstrip("_") in _FREE.split():
        return True
    learnt = ".companions." in kind.__module__ and (name.endswith("_") or name == "shape") and not hasattr(kind, "iloc")
    if learnt or (name in _BUILT_IN.split() and hasattr(target, name)):
        return False
    if name in vars(target):
        forms = {_form(side) for side in (vars(target)[name], value)}
        return len(forms) == 1 or None in forms
    if hasattr(kind, "_really_has"):
        return not isinstance(value, int | float | str) or not kind._really_has(name)
    takes_any = hasattr(kind, "iloc") or isinstance(target, Builtin)  # a table's columns, or a class's methods
    return takes_any or hasattr(kind, name) or name in getattr(kind, "_READ", ())


def _form(setting: object) -> object:
    if isinstance(setting, tuple) and all(map(scalar_kind, setting)):
        return len(setting)
    return float if (kind := scalar_kind(setting)) in (bool, int) else kind


def _cannot_set(what: str) -> NoReturn:
    runtime().upset = current().span
    unsupported(f"setting {what} is not supported")


def slots_of(bases: tuple[type, ...], own: Iterable[object]) -> tuple[object, ...]:
    """All that instances of a class with `__slots__` can hold. One base without them gives it a `__dict__`."""
    inherited = (vars(base).get("_slots", ["__dict__"]) for base in bases if base is not Object)
    return (*own, *(name for names in inherited for name in names))


def _has_room(kind: type, name: str) -> bool:
    slots = vars(kind).get("_slots", ["__dict__"])
    return "__dict__" in slots or name in slots or name.startswith("_") or hasattr(kind, name)


def _is_machinery(target: Object) -> bool:
    """An iterator or another object of the interpreter's own, whose private attributes it relies on."""
    kind = type(target)
    return kind.__module__.startswith(("tensorcli.lang", "tensorcli.values")) and not hasattr(kind, "_open")


def _set_on_class(kind: type, name: str, value: object) -> None:
    name = FALLBACK if name == "__getattr__" else name
    before = vars(kind).get(name, ABSENT)
    if (
        current().muted
        and current().shapes_only
        and before is not ABSENT
        and before is not value
        and scalar_kind(before)
    ):
        # Branches and skipped passes do not join what classes hold, so it stays unknown after them.
        before = Unknown(f"{kind.__name__}.{name} is set in a branch or a loop")
        before.gap.by_skip = bool(runtime().skipping)
        value = before
    current().on_undo((kind, name), lambda: delattr(kind, name) if before is ABSENT else setattr(kind, name, before))
    vars(kind)[WRITTEN_BY_PROGRAM].add(name)
    setattr(kind, name, value)
