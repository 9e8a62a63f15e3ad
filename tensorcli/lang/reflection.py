"""Python's builtins about types, attributes and scopes."""

from __future__ import annotations

from functools import cache
from typing import Any

from tensorcli.lang import attributes
from tensorcli.lang.attribute_writes import set_attribute
from tensorcli.lang.calling import call
from tensorcli.lang.classes import make_class
from tensorcli.lang.containers import Range
from tensorcli.lang.frames import ABSENT, Frame, fresh, runtime
from tensorcli.lang.guards import check_nested
from tensorcli.lang.imports import UserModule
from tensorcli.lang.iteration import listed
from tensorcli.lang.joining import REASON, OneOf, Table, blurred, join, may_lack, scalar_kind
from tensorcli.lang.natives import Builtins, FrameBuiltin, Function, Native, NativeType, type_error
from tensorcli.lang.operators import truth
from tensorcli.shapes import Expr, Traced, symbol
from tensorcli.values import (
    Failure,
    NotFollowed,
    Object,
    OpenList,
    SparseTensor,
    Tensor,
    Unknown,
    current,
    fail,
    unsupported,
)
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import PLAIN_TYPES
from tensorcli.values.modules import Module
from tensorcli.values.objects import Record, View
from tensorcli.values.open_tensor import OpenTensor, is_unranked
from tensorcli.values.trials import in_each_case
from tensorcli.values.unknown import give_up

BUILTINS = Builtins()
builtin, builtin_type = BUILTINS.function, BUILTINS.constructor


def _with_known_class(value: object) -> object:
    return Unknown("its class is not followed") if isinstance(value, Object) and value._class_is_open else value


@builtin_type(type)
def _type(value: Any, bases: object = ABSENT, members: Any = ABSENT) -> object:
    if bases is not ABSENT:
        if members is ABSENT:
            type_error("type() takes 1 or 3 arguments")
        return make_class(value, listed(bases), {**members})
    value = _with_known_class(value)
    if isinstance(value, Unknown):
        return _native_type(value.kind) if value.kind else value.derived()
    if isinstance(value, Tensor | SparseTensor):
        return attributes.TensorClass(value.dialect.type_names(value))
    if type(value) is Record:
        return Unknown("the class of a library's named tuple is not known")
    if isinstance(value, Object) and not isinstance(value, OpenList | Range):
        return getattr(type(value), "_shown_as", type(value))
    return _native_type({OpenList: list, Range: range, Expr: int, Traced: int}.get(type(value), type(value)))


def _native_type(host_type: type) -> NativeType:
    found = runtime().language.builtins.get(host_type.__name__)
    return found if isinstance(found, NativeType) else _unnamed_type(host_type)


@cache
def _unnamed_type(host_type: type) -> NativeType:
    return NativeType(host_type, _refuse)


@harmless("...")
def _refuse() -> None:
    unsupported("calling this type is not supported")


@builtin("isinstance")
def _isinstance(value: Any, kind: object) -> Any:
    if isinstance(kind, tuple):
        check_nested(kind)
        answers = [value is None if inner is None else _isinstance(value, inner) for inner in kind]
        return next((answer for answer in (*filter(truth, answers), *answers) if answer is not False), False)
    if is_unranked(value):
        return value.derived() if value.sparse else _isinstance(value.cases[0], kind)
    value = _with_known_class(value)
    if isinstance(value, OpenTensor) and not isinstance(kind, Unknown):
        return in_each_case(_isinstance, value, kind)
    if isinstance(value, OneOf):
        answers = [_isinstance(option, kind) for option in value.options]
        return answers[0] if all(answer is answers[0] for answer in answers) else value.derived()
    if isinstance(kind, str | Tensor | list) or getattr(kind, "title", "") in ("np.array", "torch.tensor"):
        type_error("isinstance takes a class, such as np.ndarray or torch.Tensor")
    if isinstance(value, Table) and kind is _native_type(dict):
        return True
    if isinstance(value, Unknown) and (value.kind is None or isinstance(kind, Unknown)):
        return value.derived()
    if isinstance(value, Unknown) and value.gap.reason == REASON and value.kind in (int, float):
        return value.derived(bool)  # a join of numbers, any of which may be of another type or a tensor
    if isinstance(kind, Unknown):
        # An instance of another library's class would be unknown itself. Python's or a framework's may be a base.
        foreign = kind.gap.module and not kind.harmless and not hasattr(type(value), "_unfollowed")
        return False if foreign and not isinstance(value, Tensor | SparseTensor | tuple) else kind.derived()
    if isinstance(kind, Object) and hasattr(kind, "_has_instance"):
        return kind._has_instance(value)
    if isinstance(kind, type) and any("_structural" in vars(base) for base in kind.__bases__):
        return isinstance(value, kind) or Unknown("whether it has the members of this protocol is not followed", bool)
    if isinstance(value, Tensor | SparseTensor):
        if isinstance(kind, NativeType):
            return kind.host_type is object or (
                kind.host_type is float and getattr(value, "scalar", False) and value.dtype == "float64"
            )
        return attributes.class_path(kind) in value.dialect.type_names(value) or (
            isinstance(kind, type) and isinstance(value, kind)
        )
    if isinstance(kind, type) and isinstance(value, kind):
        return True
    if hasattr(type(value), "_unfollowed") and not hasattr(kind, attributes.WRITTEN_BY_PROGRAM):
        return value._unfollowed.derived()
    if isinstance(kind, NativeType):
        if isinstance(value, View) or hasattr(type(value), "_not_a_list"):
            return kind.host_type is object
        if kind.host_type is type:
            return isinstance(value, type | NativeType)
        stand_in = {OpenList: list, Range: range, Expr: int}.get(type(value)) or scalar_kind(value) or type(value)
        return issubclass(stand_in, kind.host_type)
    return False


@builtin("issubclass")
def _issubclass(kind: object, base: object) -> Any:
    if isinstance(base, tuple):
        check_nested(base)
        answers = [_issubclass(kind, inner) for inner in base]
        return any(answer is True for answer in answers) or next((a for a in answers if a is not False), False)
    kind, base = (getattr(side, "host_type", side) for side in (kind, base))
    return issubclass(kind, base) if isinstance(kind, type) and isinstance(base, type) else blurred()


def _attribute_name(name: object) -> str:
    if isinstance(name, Unknown):
        raise name.blocks()
    return name if isinstance(name, str) else type_error("an attribute's name must be a string")


@builtin("getattr")
def _getattr(value: object, name: object, default: object = ABSENT) -> Any:
    if isinstance(name, Unknown) and isinstance(value, Object):
        member = give_up(name.blocks())
        runtime().aliases[id(member)] = member, value, value  # it may be a method, which changes the object
        return member
    try:
        found = attributes.get_attribute(value, _attribute_name(name))
    except (Failure, NotFollowed) as missing:
        if default is ABSENT or getattr(missing, "raises", "AttributeError") != "AttributeError":
            raise
        return Unknown(f"whether it has {name} is not known") if isinstance(missing, NotFollowed) else default
    unsure = default is not ABSENT and isinstance(value, Object) and may_lack(value.__dict__, name)
    return join(found, default) if unsure else found


@builtin("hasattr")
def _hasattr(value: object, name: Any) -> object:
    if type(value) in (*PLAIN_TYPES, list, tuple, dict, set) and isinstance(name, str):
        return hasattr(+value if isinstance(value, Traced) else value, name)
    if isinstance(name, Unknown):
        return name.derived(bool)
    if isinstance(value, Object) and may_lack(value.__dict__, _attribute_name(name)):
        return Unknown(REASON, bool)
    nothing = object()
    found = _getattr(value, name, nothing)
    uncertain = isinstance(found, Unknown) and not (isinstance(value, Object) and value.__dict__.get(name) is found)
    return found.derived() if uncertain else found is not nothing


def _writing(write: Function) -> Function:
    def apply(target: object, name: object, *value: object) -> None:
        if not isinstance(name, Unknown):
            write(target, _attribute_name(name), *value)
        elif isinstance(target, type) and attributes.WRITTEN_BY_PROGRAM in vars(target):
            for known in list(vars(target)[attributes.WRITTEN_BY_PROGRAM]):
                if not known.startswith("__") and not hasattr(type(vars(target)[known]), "__get__"):
                    set_attribute(target, known, Unknown(name.gap))
            set_attribute(target, "__getattr__", Native("setattr", lambda instance, key: Unknown(name.gap)))
            runtime().exposed[id(target)] = target
        elif isinstance(target, Object | Module):
            current().spoil(target, Unknown(name.gap))

    return apply


builtin("setattr")(_writing(set_attribute))
builtin("delattr")(_writing(attributes.delete_attribute))
builtin("vars")(lambda value: attributes.get_attribute(value, "__dict__"))


class _Names(OpenList):
    """What `dir` gives for a library, in which programs look for a name to tell releases apart."""

    _known: list[str]

    def __contains__(self, name: object) -> Any:
        return name in self._known or Unknown(f"whether the library has {name} is not known", bool)


@builtin("dir")
def _dir(value: object) -> object:
    if isinstance(value, UserModule) and value.frame is not None and value.frame.wildcard is None:
        return fresh(sorted(value.names()))
    names = _Names(symbol(), Unknown("dir() is followed only for the program's modules", str))
    vars(names)["_known"] = value.names() if isinstance(value, Module) and value.framework else []
    return names


class _Property(Object):
    _complete = True

    def __init__(self, fget: object = None, fset: object = None, fdel: object = None, doc: object = None) -> None:
        self.fget, self.fset, self.fdel = fget, fset, fdel

    def getter(self, function: object) -> _Property:
        return _Property(function, self.fset, self.fdel)

    def setter(self, function: object) -> _Property:
        return _Property(self.fget, function, self.fdel)

    def deleter(self, function: object) -> _Property:
        return _Property(self.fget, self.fset, function)

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else call(self.fget, instance)

    def __set__(self, instance: object, value: object) -> None:
        if self.fset is None:
            raise AttributeError("this property has no setter")
        call(self.fset, instance, value)

    def __delete__(self, instance: object) -> None:
        call(self.fdel, instance)


BUILTINS["property"] = _Property
builtin("staticmethod")(lambda function: staticmethod(function))
builtin("classmethod")(lambda function: classmethod(lambda *args, **kwargs: call(function, *args, **kwargs)))


def _scope(frame: Frame) -> dict[str, Any]:
    if not frame.source.python:
        unsupported("calculator input has no dict of its names")
    if frame.kind != "module":
        return (frame.executed or {}) | frame.names
    frame.runtime.scopes[id(frame.names)] = frame
    return frame.names


BUILTINS["locals"] = FrameBuiltin("locals", _scope)
BUILTINS["globals"] = FrameBuiltin("globals", lambda frame: _scope(frame.outward()[-1]))


def _super(frame: Frame, owner: object = ABSENT, instance: object = ABSENT) -> object:
    if owner is ABSENT:
        method = next((scope for scope in frame.outward() if scope.kind == "function"), None)
        function = method.function if method else None
        if method is None or function is None or function.class_frame is None or not function.positional:
            fail("type", "super() is used outside a method", raises="RuntimeError")
        owner, instance = function.class_frame.names.get("__class__"), method.names.get(function.positional[0])
    if isinstance(owner, Unknown) or isinstance(instance, Unknown):
        return owner if isinstance(owner, Unknown) else instance
    if not isinstance(owner, type):
        unsupported("super() is not supported with this class")
    return attributes.Super(owner, instance)


BUILTINS["super"] = FrameBuiltin("super", _super)
