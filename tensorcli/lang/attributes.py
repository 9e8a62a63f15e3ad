"""Reading and deleting attributes. Only what is listed for a type can be reached, so no host object leaks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any, NoReturn

from tensorcli.lang import methods
from tensorcli.lang.branches import for_each
from tensorcli.lang.frames import ABSENT, runtime, seen
from tensorcli.lang.handing import OTHER_SPECIALS as OTHER_SPECIALS
from tensorcli.lang.handing import WRITTEN_BY_PROGRAM as WRITTEN_BY_PROGRAM
from tensorcli.lang.item_writes import delete_item
from tensorcli.lang.joining import OneOf, append_to_one, blurred, originals, spoil_aliases
from tensorcli.lang.natives import Method, Native, NativeType, python_error, type_name
from tensorcli.lang.operators import as_text, is_text_scalar, special_method
from tensorcli.lang.templates import brace_format
from tensorcli.lang.unknown_data import attribute_of_unknown
from tensorcli.shapes import Expr
from tensorcli.values import (
    Failure,
    Indexed,
    Object,
    OpenList,
    SparseTensor,
    Tensor,
    Unknown,
    current,
    fail,
    touch,
    unsupported,
)
from tensorcli.values.arguments import harmless
from tensorcli.values.callables import Bound, Builtin
from tensorcli.values.calls import nearest
from tensorcli.values.modules import Missing, Module, ModuleTable
from tensorcli.values.open_tensor import Cases, OpenTensor
from tensorcli.values.receivers import RESHAPING
from tensorcli.values.trials import in_each_case
from tensorcli.values.unknown import Value

_OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
_PROTOCOLS = (
    "init post_init call len getitem getitems setitem delitem contains iter next enter exit repr str format bool int"
    " float index eq ne lt le gt ge hash neg pos abs invert getattr setattr delattr reversed missing round"
    " new init_subclass class_getitem get set delete set_name copy deepcopy"
)
SPECIAL_METHODS = frozenset(
    [f"__{name}__" for name in _PROTOCOLS.split()]
    + [f"__{prefix}{name}__" for name in _OPERATORS.split() for prefix in ("", "r", "i")]
)
# Where a class keeps the program's `__getattr__`. Under that name it would also answer our own `hasattr`.
FALLBACK = "_program_getattr"
INTERCEPTOR = "_program_getattribute"
ANNOTATIONS = "_program_annotations"  # gives the values of a class's annotations, which are evaluated when first read


class Super:
    def __init__(self, owner: type, instance: object) -> None:
        self.owner = owner
        self.instance = instance


class Attributed(Builtin):
    """A callable on which the program may set attributes of its own."""

    attributes: dict[str, object]


def get_attribute(value: object, name: str) -> Any:
    if isinstance(value, (Tensor, SparseTensor)):
        if name == "__class__":
            return TensorClass(value.dialect.type_names(value))
        if is_text_scalar(value) and name in vars(str):
            return get_attribute(as_text(value), name)
        if name in RESHAPING and id(value) in runtime().many:
            current().spoil(value, unknown := blurred())
            unknown.report()
            return unknown
        if value.extras and name in value.extras and name in runtime().tags and runtime().exposed:
            return Unknown(f"code that is not followed may have set the {name} of this tensor")
        return value.dialect.attribute(value, name)
    if name == "append" and isinstance(value, list | OpenList) and originals(value):
        return Native(name, partial(append_to_one, value))
    if name in methods.WRITERS:
        spoil_aliases(value)
    if isinstance(value, Module):
        patched = runtime().patches.get((value.name, name), ABSENT)
        found = value.name if name == "__name__" else seen(value.member(name) if patched is ABSENT else patched)
        if isinstance(found, Missing):
            runtime().unknown_reads += 1
        return found
    if isinstance(value, OpenTensor) and value.per_run:
        return value.in_graph(value, name)
    if isinstance(value, Cases):
        return _of_cases(value, name)
    if isinstance(value, OneOf):
        return for_each(value, lambda option: get_attribute(option, name))
    if isinstance(value, ModuleTable) and name == "pop":
        return Native(name, partial(_unload, value))
    if isinstance(value, Unknown):
        for original in originals(value):  # a method of one of several objects may change any of them
            method: Any = getattr(type(original), name, None)
            if hasattr(method, "may_have_run"):
                method.may_have_run(original, value.derived())
        return attribute_of_unknown(value, name)
    found = find_attribute(value, name)
    if found is ABSENT:
        _missing(value, name)
    return seen(found)


def _unload(table: ModuleTable, name: object, default: object = None) -> Unknown:
    delete_item(table, name)
    return table.derived()


def _of_cases(value: Cases, name: str) -> Any:
    def method(case: object, /, *args: object, **kwargs: object) -> object:
        return get_attribute(case, name)(*args, **kwargs)

    first = value.cases[min(value.cases)]
    if (isinstance(first, Object) and isinstance(getattr(type(first), name, None), FunctionType)) or (
        isinstance(value, OpenTensor) and value.dialect.has_method(value.at(min(value.cases), value.dtypes[0]), name)
    ):
        return Native(name, lambda *args, **kwargs: in_each_case(method, value, *args, kwargs=kwargs))
    return in_each_case(get_attribute, value, name)


# A template's fields read attributes in turn.
_TEMPLATE_METHODS = {
    "format": Method("str.format", partial(brace_format, get_attribute)),
    "format_map": Method("str.format_map", lambda template, names: brace_format(get_attribute, template, **names)),
}


def find_attribute(value: object, name: str) -> Any:
    """The attribute of anything but a tensor, a module or an unknown, or ABSENT."""
    if isinstance(value, OpenList):
        return methods.find(value, name)
    if isinstance(value, Object):
        interceptor = getattr(type(value), INTERCEPTOR, None)
        return _of_object(value, name) if interceptor is None else interceptor(value, name)
    if isinstance(value, type) and issubclass(value, Object):
        return _of_class(value, name)
    if isinstance(value, Super):
        kind = value.instance if isinstance(value.instance, type) else type(value.instance)
        classes = kind.__mro__[kind.__mro__.index(value.owner) + 1 :] if value.owner in kind.__mro__ else ()
        found = _inherited(classes, name, None if kind is value.instance else value.instance, kind)
        return _or_unfollowed(found, kind)
    if isinstance(value, Attributed) and name in value.attributes:
        return value.attributes[name]
    if isinstance(value, Builtin | TensorClass) and name in ("__name__", "__qualname__"):
        return value.title.rpartition(".")[2]
    if isinstance(value, Bound) and name in ("__self__", "__func__"):
        return (
            (value.receiver if name == "__self__" else value.function)
            if hasattr(value.function, "definition")
            else ABSENT
        )
    if isinstance(value, Builtin) and (member := value.member(name)) is not None:
        return member
    if isinstance(value, NativeType):
        if value.host_type is object:
            return _of_builtin_base(object, name, None)
        if value.host_type is str and name in _TEMPLATE_METHODS:
            return _TEMPLATE_METHODS[name]
        return methods.find_unbound(value.host_type, name)
    if isinstance(value, str) and name in _TEMPLATE_METHODS:
        return Bound(_TEMPLATE_METHODS[name], value)
    if name == "value" and isinstance(value, int | Expr):
        return value  # a known size stands in for TensorFlow 1's Dimension
    return methods.find(value, name)


def _of_class(kind: type, name: str) -> Any:
    if name in ("__name__", "__qualname__"):
        return kind.__name__
    if WRITTEN_BY_PROGRAM in vars(kind):
        if name == "__module__":
            return kind.__module__
        if name == "__dict__":
            return {key: member for key, member in vars(kind).items() if key in vars(kind)[WRITTEN_BY_PROGRAM]}
        if name == "__annotations__" and ANNOTATIONS in vars(kind):
            return vars(kind)[ANNOTATIONS]()
        if name == "__bases__" and all(WRITTEN_BY_PROGRAM in vars(base) or base is Object for base in kind.__bases__):
            return tuple(runtime().language.builtins["object"] if base is Object else base for base in kind.__bases__)
    elif name == "__module__":
        return Unknown("the module of a library's class is not known", str)
    return _or_unfollowed(_inherited(kind.__mro__, name, None, kind), kind)


def _or_unfollowed(found: object, kind: type) -> Any:
    """A base class that is not known may have any attribute."""
    unfollowed = getattr(kind, "_unfollowed", None)
    return unfollowed.derived() if found is ABSENT and unfollowed is not None else found


def _of_object(instance: Object, name: str) -> Any:
    kind, own = type(instance), instance.__dict__
    if not hasattr(kind, WRITTEN_BY_PROGRAM) and name in kind._really_lacks:
        fail("attribute", f"{type_name(instance)} has no attribute {name}", raises="AttributeError")
    if isinstance(unsure := seen(own), Unknown) and not name.startswith("__") and not _is_method(kind, name):
        return unsure.derived()  # an attribute whose name is not known has been set
    visible = name in own and (name[:1] != "_" or hasattr(kind, WRITTEN_BY_PROGRAM) or _is_data(own[name]))
    if visible and not any(hasattr(type(vars(owner).get(name)), "__set__") for owner in kind.__mro__[:-2]):
        return own[name]
    if name == "__class__":
        return kind
    if name == "__dict__":
        if instance._complete and (hasattr(kind, WRITTEN_BY_PROGRAM) or hasattr(kind, "_open")):
            return own
        runtime().meddled[id(instance)] = instance, current().span
        unsupported(f"the __dict__ of a {kind.__name__} is not supported")
    try:
        found = _inherited(kind.__mro__, name, instance, kind)
    except Failure as failure:  # of a property
        if failure.raises != "AttributeError" or not hasattr(kind, FALLBACK):
            raise
        found = ABSENT
    if found is not ABSENT or name[:2] == name[-2:] == "__":
        return found
    for owner in kind.__mro__:
        fallback = vars(owner).get(FALLBACK) or vars(owner).get("__getattr__")
        if fallback is not None:
            try:
                return fallback(instance, name)
            except AttributeError:
                break
            except TypeError as error:  # a borrowed method, such as dict.get on what is no dict
                python_error(error)
    return ABSENT


def _is_method(kind: type, name: str) -> bool:
    return any(hasattr(type(vars(owner).get(name)), "__get__") for owner in kind.__mro__)


def spoil_receiver(receiver: object, unknown: Unknown) -> None:
    """A method that is not modelled has been called, which may have changed `receiver`."""
    if hasattr(type(receiver), WRITTEN_BY_PROGRAM) and not special_method(receiver, "__len__"):
        runtime().exposed[id(receiver)] = receiver  # a library does not replace what the program put there
    elif isinstance(receiver, list | dict | set | OpenList) or (
        isinstance(receiver, Object) and not isinstance(receiver, tuple | Indexed) and receiver._listed() is None
    ):
        current().spoil(receiver, unknown)


def _is_data(value: object) -> bool:
    """Whether a private attribute of one of our objects, such as a module's `_modules`, is fit to be seen."""
    return value is None or isinstance(value, int | float | str | list | tuple | dict | Object | Value | Expr | Builtin)


def _inherited(classes: tuple[type, ...], name: str, instance: Any, kind: type) -> Any:
    for owner in classes:
        members = vars(owner)
        if name in members.get(OTHER_SPECIALS, ()):
            return members[OTHER_SPECIALS][name].__get__(instance, kind)
        key = FALLBACK if name == "__getattr__" and FALLBACK in members else name
        if key not in members:
            continue
        if owner is object or owner.__module__ in ("builtins", "collections"):
            return _of_builtin_base(owner, name, instance)
        private = members.get(WRITTEN_BY_PROGRAM, getattr(owner, "_library_private", ()))  # those that a program sees
        if name.startswith("_") and name not in SPECIAL_METHODS and name not in private:
            return members[name] if name == "__doc__" else ABSENT
        member = members[key]
        if name == "__setattr__" and owner is Object:
            return _of_builtin_base(object, name, instance)
        if name == "__getattr__" and key == name and instance is not None:
            return Native(name, partial(_asked_of, member, instance))
        binder = getattr(type(member), "__get__", None)
        try:
            return member if binder is None else binder(member, instance, kind)
        except AttributeError:
            unsupported(f"the attribute {name} of this {kind.__name__} is not known")
    return ABSENT


def _asked_of(fallback: Any, instance: Object, name: str) -> object:
    """A framework's own `__getattr__`, which finds what we keep among the instance's attributes."""
    if _is_data(instance.__dict__.get(name, ABSENT)):
        return instance.__dict__[name]
    try:
        return fallback(instance, name)
    except AttributeError:
        _missing(instance, name)


@harmless("...")
def _blank(kind: object, /) -> object:
    if not isinstance(kind, type) or WRITTEN_BY_PROGRAM not in vars(kind):
        unsupported("__new__ is supported only for the program's own classes")
    base: Any = next(base for base in (dict, list, object) if issubclass(kind, base))
    return base.__new__(kind)


def _of_builtin_base(owner: type, name: str, instance: object) -> Any:
    if name == "__new__":
        return Native("object.__new__", _blank)
    if name in ("__init__", "__init_subclass__") and not isinstance(instance, list | dict):
        return Native(f"object.{name}", harmless("...")(lambda: None))
    if owner is object and name in _OF_OBJECT:
        return Method(name, _OF_OBJECT[name]).__get__(instance)
    return methods.find_unbound(owner, name) if instance is None else methods.find(instance, name)


def _missing(value: object, name: str) -> NoReturn:
    kind = value if isinstance(value, type) else type(value.instance if isinstance(value, Super) else value)
    what = "None" if value is None else kind.__name__ if issubclass(kind, Object) else type_name(value)
    hints = [] if current().within else nearest(name, attribute_names(value))
    if issubclass(kind, Object):
        inherited = any(hasattr(base, name) for base in kind.__mro__ if base.__module__ == "builtins")
        certain = kind._complete and not name.startswith("__") and not inherited and not hasattr(kind, "_partial")
        certain &= not (name.startswith("_") and kind.__module__.startswith("tensorcli.lang.stdlib"))
        if certain and isinstance(value, type) and any(hasattr(base, name) for base in (type, kind)):
            certain = False
        if certain and hasattr(kind, "_really_has"):  # the library's own class may have more than our model of it
            certain = not kind._really_has(name)
    else:
        plain = value is None or isinstance(value, int | float | str | list | tuple | dict | set | Expr)
        certain = plain and not hasattr(0 if isinstance(value, Expr) else value, name)
    if hasattr(value, "definition") and isinstance(value, Attributed):
        certain = not name.startswith("__")
    if certain and id(value) not in runtime().exposed:
        fail("attribute", f"{what} has no attribute {name}", hints=hints, raises="AttributeError")
    unsupported(f"the attribute {name} of {getattr(value, 'title', what)} is not supported", *hints)


def attribute_names(value: object) -> list[str]:
    """The public attributes of a value, for hints and completion."""
    if isinstance(value, Module):
        return value.names()
    if isinstance(value, Tensor | SparseTensor):
        return list(getattr(value.dialect, "attribute_names", lambda _: [])(value))
    if isinstance(value, Object) or (isinstance(value, type) and issubclass(value, Object)):
        return [name for name in dir(value) if not name.startswith("_")]
    return methods.names(value)


def _set_directly(instance: object, name: str, value: object) -> None:
    if name.startswith("__") or not isinstance(instance, Object):
        unsupported(f"setting {name} is not supported")
    Object.__setattr__(instance, name, value)


def _delete_directly(instance: object, name: str) -> None:
    if name.startswith("__") or not isinstance(instance, Object):
        unsupported(f"deleting {name} is not supported")
    touch(instance.__dict__)
    try:
        object.__delattr__(instance, name)
    except AttributeError:
        if instance._complete:
            _missing(instance, name)


def delete_attribute(target: object, name: str) -> None:
    if (special := special_method(target, "__delattr__")) is not None:
        special(name)
    elif not isinstance(target, Unknown | Module):
        _delete_directly(target, name)


def _get_directly(instance: Object, name: str | Unknown) -> object:
    if isinstance(name, Unknown):
        raise name.blocks()
    found = _of_object(instance, name)
    return _missing(instance, name) if found is ABSENT else found


_OF_OBJECT: dict[str, Callable[..., Any]] = {
    "__getattribute__": _get_directly,
    "__setattr__": _set_directly,
    "__delattr__": _delete_directly,
    "__eq__": lambda left, right: left is right,
    "__repr__": lambda instance: f"<{type(instance).__name__}>",
    "__str__": lambda instance: f"<{type(instance).__name__}>",
}


class TensorClass:
    """What `type(tensor)` gives."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
        self.title = names[0]

    def __eq__(self, other: object) -> bool:
        return class_path(other) == self.title

    def __hash__(self) -> int:
        return hash(self.title)

    def __repr__(self) -> str:
        return f"<class '{self.title}'>"


def class_path(kind: object) -> str | None:
    """The dotted name by which a tensor's dialect knows a class."""
    if isinstance(kind, TensorClass):
        return kind.title
    if isinstance(kind, Module):
        return kind.name
    if isinstance(kind, Builtin) and not isinstance(kind, Native):
        library, _, rest = kind.title.partition(".")
        return f"{ {'np': 'numpy', 'tf': 'tensorflow'}.get(library, library) }.{rest}"
    return getattr(kind, "_type_name", None)
