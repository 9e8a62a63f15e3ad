"""Classes that are declared by their fields, and what typing and abc need to be harmless."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tensorcli.lang.attributes import WRITTEN_BY_PROGRAM
from tensorcli.lang.calling import is_callable
from tensorcli.lang.containers import Range
from tensorcli.lang.frames import ABSENT, fresh
from tensorcli.lang.joining import scalar_kind
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Native, type_error
from tensorcli.lang.operators import special_method
from tensorcli.lang.protocols import binary, call, get_item, indexed, listed, text_of, truth
from tensorcli.values import Indexed, Object, OpenList, Record, Tensor, fail


class _Field(Object):
    def __init__(self, *, default: Any = ABSENT, default_factory: Any = None, init: bool = True, **_: Any) -> None:
        self._default, self._factory, self.init = default, default_factory, init
        self.name = ""

    def _value(self) -> Any:
        return self._default if self._factory is None else call(self._factory)


def _declared(kind: type) -> dict[str, _Field]:
    fields = {}
    for owner in reversed(kind.__mro__):
        members = vars(owner)
        for name, annotation in members.get("__annotations__", {}).items() if WRITTEN_BY_PROGRAM in members else ():
            if "ClassVar" not in annotation:
                default = members.get(name, ABSENT)
                fields[name] = default if isinstance(default, _Field) else _Field(default=default)
                fields[name].name = name
    return fields


def _values(title: str, fields: dict[str, _Field], args: Sequence[Any], named: dict[str, Any]) -> dict[str, Any]:
    given = dict(zip([name for name, field in fields.items() if field.init], args))
    if len(given) < len(args) or not named.keys() <= fields.keys() - given.keys():
        type_error(f"{title} takes {', '.join(fields)}, and these arguments do not fit")
    given |= named
    values = {name: given[name] if name in given else field._value() for name, field in fields.items()}
    missing = [name for name, value in values.items() if value is ABSENT and fields[name].init]
    if missing:
        fail("arguments", f"{title} needs {', '.join(missing)}", raises="TypeError")
    return {name: value for name, value in values.items() if value is not ABSENT}


def _as_dict(instance: Any) -> dict[str, Any]:
    return {name: getattr(instance, name) for name in _declared(type(instance))}


def _dataclass(kind: Any = None, **_: Any) -> Any:
    if kind is None:
        return Native("dataclass", _dataclass)
    if not isinstance(kind, type) or WRITTEN_BY_PROGRAM not in vars(kind):
        return kind
    fields = _declared(kind)

    def initialize(self: Any, /, *args: Any, **named: Any) -> None:
        for name, value in _values(kind.__name__, fields, args, named).items():
            setattr(self, name, value)
        if (finish := special_method(self, "__post_init__")) is not None:
            finish()

    def describe(self: Any) -> str:
        return f"{kind.__name__}({', '.join(f'{name}={text_of(item, True)}' for name, item in _as_dict(self).items())})"

    def equals(self: Any, other: Any) -> Any:
        return type(other) is type(self) and binary("eq", *(list(_as_dict(side).values()) for side in (self, other)))

    for name, method in (("__init__", initialize), ("__repr__", describe), ("__eq__", equals)):
        if name not in vars(kind):
            setattr(kind, name, method)
    return kind


def _tuple_class(title: str, fields: dict[str, _Field], members: dict[str, Any]) -> type:
    def create(kind: Any, /, *args: Any, **named: Any) -> Any:
        return Record.__new__(kind, title, **_values(title, fields, args, named))

    helpers = {
        "_fields": tuple(fields),
        "_asdict": lambda self: fresh(dict(zip(fields, self))),
        "_replace": lambda self, **changes: type(self)(**(dict(zip(fields, self)) | changes)),
        "_make": classmethod(lambda kind, items: kind(*listed(items))),
    }
    hidden = {"__new__": create, "_with_items": lambda self, items: type(self)(*items), "_complete": True}
    return type(title, (Record,), {**members, **helpers, **hidden, WRITTEN_BY_PROGRAM: {*members, *helpers}})


def named_tuple(typename: str, field_names: Any, *, defaults: Any = None) -> type:
    names = field_names.replace(",", " ").split() if isinstance(field_names, str) else listed(field_names)
    given = dict(zip(names[::-1], listed(defaults or ())[::-1]))
    return _tuple_class(typename, {name: _Field(default=given.get(name, ABSENT)) for name in names}, {})


def _own_members(kind: type) -> dict[str, Any]:
    return {name: vars(kind)[name] for name in vars(kind) if name in vars(kind)[WRITTEN_BY_PROGRAM]}


class _NamedTuple(Object):
    @staticmethod
    def _subclassed(kind: type) -> type:
        fields = _declared(kind)
        methods = {name: member for name, member in _own_members(kind).items() if name not in fields}
        return _tuple_class(kind.__name__, fields, methods)


class _TypedDict(Object):
    @staticmethod
    def _subclassed(kind: type) -> object:
        return BUILTINS["dict"]


class _Enumeration(Object):
    """What a program's subclass of Enum becomes."""

    def __init__(self, kind: Any) -> None:
        self._kind = kind
        self._members: dict[str, Any] = {}
        for name, value in _own_members(kind).items():
            if not name.startswith("_") and not hasattr(type(value), "__get__"):
                member = self._members[name] = self.__dict__[name] = object.__new__(kind)
                member.__dict__.update(name=name, value=len(self._members) if value is _AUTO else value)

    def __call__(self, value: Any) -> Any:
        for member in self._members.values():
            if member is value or truth(binary("eq", member.value, value)):
                return member
        return fail("value", f"{text_of(value, True)} is not a {self._kind.__name__}", raises="ValueError")

    def __getitem__(self, name: Any) -> Any:
        return get_item(self._members, name)

    def _indexed(self) -> Indexed | None:
        return indexed(list(self._members.values()))

    def _has_instance(self, value: object) -> bool:
        return isinstance(value, self._kind)


class _Enum(Object):
    _subclassed = _Enumeration

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.__dict__['name']}"


class _Abstract(Object):
    """A class that only `isinstance` and annotations look at."""

    def __init__(self, test: Callable[[Any], bool] = lambda _: True) -> None:
        self._has_instance = test

    def __getitem__(self, _: object) -> _Abstract:
        return self

    __or__ = __ror__ = __getitem__


class _Base(Object):
    _complete = True


class Namespace(Object):
    _complete = True

    def __init__(self, /, **values: Any) -> None:
        self.__dict__.update(values)

    def __contains__(self, name: object) -> bool:
        return name in self.__dict__

    def __repr__(self) -> str:
        return f"Namespace({', '.join(f'{name}={text_of(item, True)}' for name, item in self.__dict__.items())})"


def _is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple | str | Range | OpenList)


def _has_items(method: str) -> _Abstract:
    return _Abstract(lambda v: _is_sequence(v) or isinstance(v, dict | set | Tensor) or bool(special_method(v, method)))


def _number_of(*kinds: type) -> _Abstract:
    def test(value: object) -> bool:
        if isinstance(value, Tensor):
            return value.scalar and ("int" in value.dtype or (float in kinds and "float" in value.dtype))
        return scalar_kind(value) in kinds

    return _Abstract(test)


_AUTO = Object()
_COLLECTIONS: dict[str, object] = {
    "Sequence": _Abstract(_is_sequence),
    "Iterable": _has_items("__iter__"),
    "Sized": _has_items("__len__"),
    "Callable": _Abstract(is_callable),
    **dict.fromkeys(("Mapping", "MutableMapping"), _Abstract(lambda value: isinstance(value, dict))),
}
_TYPING: dict[str, object] = {
    **_COLLECTIONS,
    **{name: BUILTINS[name.lower()] for name in ("List", "Dict", "Tuple", "Set", "Type")},
    **dict.fromkeys(("Any", "Optional", "Union", "Literal", "Iterator", "Final", "ClassVar"), _Abstract()),
    **dict.fromkeys(("overload", "final", "override", "no_type_check"), lambda function: function),
    **dict.fromkeys(("Generic", "Protocol"), _Base),
    "TYPE_CHECKING": False,
    "cast": lambda _, value: value,
    "NamedTuple": _NamedTuple,
    "TypedDict": _TypedDict,
}

MODULES: dict[str, dict[str, object]] = {
    "dataclasses": {
        "dataclass": _dataclass,
        "field": _Field,
        "fields": lambda subject: tuple(_declared(subject if isinstance(subject, type) else type(subject)).values()),
        "asdict": _as_dict,
        "astuple": lambda instance: tuple(_as_dict(instance).values()),
        "replace": lambda instance, /, **changes: call(type(instance), **(_as_dict(instance) | changes)),
    },
    "enum": {"Enum": _Enum, "auto": lambda: _AUTO, "unique": lambda kind: kind},
    "typing": _TYPING,
    "typing_extensions": _TYPING,
    "abc": {"ABC": _Base, "ABCMeta": _Base, "abstractmethod": lambda function: function},
    "numbers": {
        "Number": _number_of(bool, int, float),
        "Real": _number_of(bool, int, float),
        "Integral": _number_of(bool, int),
    },
    "collections.abc": _COLLECTIONS,
    "types": {"SimpleNamespace": Namespace},
}
