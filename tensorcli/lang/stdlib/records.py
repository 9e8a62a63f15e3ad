"""Classes that are declared by their fields: dataclasses, named tuples and enums."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partialmethod
from typing import TYPE_CHECKING, Any

from tensorcli.lang.attribute_writes import slots_of
from tensorcli.lang.attributes import WRITTEN_BY_PROGRAM
from tensorcli.lang.containers import hashable
from tensorcli.lang.exceptions import built_in, failure_of
from tensorcli.lang.frames import ABSENT, fresh
from tensorcli.lang.natives import Native, type_error
from tensorcli.lang.operators import special_method
from tensorcli.lang.protocols import binary, call, get_attribute, get_item, indexed, listed, text_of, truth
from tensorcli.values import Indexed, Object, Record, Unknown, fail, unsupported
from tensorcli.values.arguments import harmless, require_read
from tensorcli.values.calls import with_items

if TYPE_CHECKING:
    from tensorcli.lang.declared.annotations import Annotation

_FrozenInstanceError = type("FrozenInstanceError", (built_in("AttributeError"),), {})


class Field(Object):
    @harmless("* hash metadata")
    def __init__(
        self,
        *,
        default: object = ABSENT,
        default_factory: object = None,
        init: bool = True,
        repr: bool = True,
        compare: bool = True,
        kw_only: bool | None = None,
    ) -> None:
        self._default, self._factory, self.init, self.repr = default, default_factory, init, repr
        self.compare, self.kw_only = compare, kw_only
        self.name, self.default = "", _MISSING if default is ABSENT else default
        self._shape: Annotation | None = None
        self._annotation = ""
        self._passing = False  # an InitVar, which goes to __post_init__ and is not kept

    def _value(self) -> Any:
        return self._default if self._factory is None else call(self._factory)


def declared_fields(kind: type, kw_only: bool = False) -> dict[str, Field]:
    """The fields of a class: those of the dataclasses that it derives from, then its own."""
    fields: dict[str, Field] = {}
    for owner in reversed(kind.__mro__[1:]):
        fields |= vars(owner).get("_dataclass", {})
    for name, annotation in vars(kind).get("__annotations__", {}).items():
        if "KW_ONLY" in annotation:
            kw_only = True
        elif "ClassVar" not in annotation and not name.startswith("__"):
            default = next(
                (vars(owner)[name] for owner in kind.__mro__ if name in vars(owner).get(WRITTEN_BY_PROGRAM, ())), ABSENT
            )
            field = fields[name] = default if isinstance(default, Field) else Field(default=default)
            field.name, field._annotation, field._passing = name, annotation, "InitVar" in annotation
            field._shape = vars(kind).get("_field_shapes", {}).get(name)
            field.kw_only = kw_only if field.kw_only is None else field.kw_only
    return fields


def _stored(subject: Any) -> dict[str, Field]:
    return {name: field for name, field in subject._dataclass.items() if not field._passing}


def declared_types(subject: Any) -> dict[str, str]:
    """The annotation of each field of a dataclass, as it is written."""
    return {name: field._annotation for name, field in _stored(subject).items()}


def required_types(subject: Any) -> dict[str, str]:
    """Likewise, for the fields that have no default."""
    fields = _stored(subject).items()
    return {name: field._annotation for name, field in fields if field._default is ABSENT and field._factory is None}


def field_values(title: str, fields: dict[str, Field], args: Sequence[Any], named: dict[str, Any]) -> dict[str, Any]:
    given = dict(zip([name for name, field in fields.items() if field.init and not field.kw_only], args))
    if len(given) < len(args) or not named.keys() <= fields.keys() - given.keys():
        type_error(f"{title} takes {', '.join(fields)}, and these arguments do not fit")
    given |= named
    values = {name: given[name] if name in given else field._value() for name, field in fields.items()}
    missing = [name for name, value in values.items() if value is ABSENT and fields[name].init]
    if missing:
        fail("arguments", f"{title} needs {', '.join(missing)}", raises="TypeError")
    if shapes := {name: field._shape for name, field in fields.items() if field._shape}:
        from tensorcli.lang.declared.annotations import hold_fields

        hold_fields(shapes, values)
    return {name: value for name, value in values.items() if value is not ABSENT}


def _as_dict(instance: Any) -> dict[str, Any]:
    return {name: get_attribute(instance, name) for name in _stored(instance)}


def _replace(instance: Any, /, **changes: Any) -> Any:
    kept = {name: get_attribute(instance, name) for name, field in _stored(instance).items() if field.init}
    return call(type(instance), **(kept | changes))


def _set_frozen(instance: Object, kind: type, name: str, value: object) -> None:
    if type(instance) is kind or name in vars(kind)["_dataclass"]:
        raise failure_of(_FrozenInstanceError(f"cannot assign to field {name!r}"))
    Object.__setattr__(instance, name, value)


def _dataclass(kind: Any = None, /, **options: Any) -> Any:
    if kind is None:
        return Native("dataclass", lambda kind: _dataclass(kind, **options))
    if not isinstance(kind, type) or WRITTEN_BY_PROGRAM not in vars(kind):
        return kind
    require_read("dataclass", options, "init repr eq order unsafe_hash frozen match_args kw_only slots weakref_slot")
    fields = declared_fields(kind, options.get("kw_only", False))
    for name, field in fields.items():
        if type(field._default) in (list, dict, set):
            fail("value", f"the default of {name} is mutable: use field(default_factory=...)", raises="ValueError")

    optional = [
        field._default is not ABSENT or field._factory is not None
        for field in fields.values()
        if field.init and not field.kw_only
    ]
    if optional != sorted(optional) and options.get("init", True) and getattr(kind, "_complete", False):
        type_error(f"in {kind.__name__}, a field without a default follows one that has a default")

    def initialize(self: Any, /, *args: Any, **named: Any) -> None:
        if not self._complete and (len(args) > len(fields) or named.keys() - fields.keys()):
            unsupported(f"the fields that {kind.__name__} inherits are not known")
        values = field_values(kind.__name__, fields, args, named)
        for name, value in values.items():
            if not fields[name]._passing:
                (Object.__setattr__ if options.get("frozen") else setattr)(self, name, value)
        if (finish := special_method(self, "__post_init__")) is not None:
            finish(*(value for name, value in values.items() if fields[name]._passing))

    def describe(self: Any) -> str:
        shown = (f"{name}={text_of(item, True)}" for name, item in _as_dict(self).items() if fields[name].repr)
        return f"{type(self).__name__}({', '.join(shown)})"

    def comparing(how: str) -> Callable[[Any, Any], Any]:
        def compare(self: Any, other: Any) -> Any:
            if type(other) is not type(self):
                return NotImplemented
            names = [name for name, field in _stored(self).items() if field.compare]
            return binary(how, *([get_attribute(side, name) for name in names] for side in (self, other)))

        return compare

    orders = ("lt", "le", "gt", "ge") if options.get("order") else ()
    added: dict[str, object] = {f"__{how}__": comparing(how) for how in ("eq", *orders)}
    added |= {"__init__": initialize, "__repr__": describe, "__match_args__": tuple(fields), "_dataclass": fields}
    if options.get("frozen"):
        added["__setattr__"] = partialmethod(_set_frozen, kind)
    if options.get("frozen") or options.get("unsafe_hash"):
        compared = [name for name, field in fields.items() if field.compare and not field._passing]
        added["__hash__"] = lambda self: hash(hashable(tuple(get_attribute(self, name) for name in compared)))
    elif options.get("eq", True):
        added["__hash__"] = None
    if options.get("slots"):
        added["_slots"] = slots_of(kind.__bases__, fields)
    for name, member in added.items():
        if name not in vars(kind) and options.get(name.strip("_"), True):
            setattr(kind, name, member)
    for name, field in fields.items():
        if isinstance(vars(kind).get(name), Field) and field._default is not ABSENT:
            setattr(kind, name, field._default)
    return kind


def _tuple_class(title: str, fields: dict[str, Field], members: dict[str, Any]) -> type:
    def create(kind: Any, /, *args: Any, **named: Any) -> Any:
        return Record.__new__(kind, title, **field_values(title, fields, args, named))

    def take_defaults(values: Any) -> None:
        for field, value in zip(reversed(fields.values()), listed(values)[::-1]):
            field._default = value

    vars(create)["take_defaults"] = take_defaults  # as `__new__.__defaults__`
    helpers = {
        "_fields": tuple(fields),
        "_asdict": lambda self: fresh(dict(zip(fields, self))),
        "_replace": lambda self, **changes: type(self)(**(dict(zip(fields, self)) | changes)),
        "_make": classmethod(lambda kind, items: kind(*listed(items))),
    }
    hidden = {
        "__new__": create,
        "_with_items": lambda self, items: type(self)(*items),
        "_complete": True,
        "_slots": (),
        "__match_args__": tuple(fields),
    }
    return type(title, (Record,), {**members, **helpers, **hidden, WRITTEN_BY_PROGRAM: {*members, *helpers}})


@harmless("* module")
def named_tuple(typename: str, field_names: Any, *, defaults: Any = None) -> type:
    names = field_names.replace(",", " ").split() if isinstance(field_names, str) else listed(field_names)
    given = dict(zip(names[::-1], listed(defaults or ())[::-1]))
    return _tuple_class(typename, {name: Field(default=given.get(name, ABSENT)) for name in names}, {})


def _own_members(kind: type) -> dict[str, Any]:
    return {name: vars(kind)[name] for name in vars(kind) if name in vars(kind)[WRITTEN_BY_PROGRAM]}


class NamedTuple(Object):
    @staticmethod
    def _subclassed(kind: type) -> type:
        fields = declared_fields(kind)
        methods = {name: member for name, member in _own_members(kind).items() if name not in fields}
        return _tuple_class(kind.__name__, fields, methods)


class _Enumeration(Object):
    """What a program's subclass of Enum becomes."""

    def __init__(self, kind: Any) -> None:
        self._kind = kind
        self._members: dict[str, Any] = {}
        if vars(kind).keys() & {"__init__", "__new__", "_missing_", "_generate_next_value_"}:
            unsupported("an enum that makes its own members is not supported")
        plain: Any = next((base for base in (int, str) if issubclass(kind, base)), None)
        for name, value in _own_members(kind).items():
            if not name.startswith("_") and not hasattr(type(value), "__get__"):
                if value is _AUTO:
                    numbers = [member.value for member in self._members.values() if isinstance(member.value, int)]
                    value = name.lower() if plain is str else max(numbers, default=0) + 1
                if plain is not None and not isinstance(value, plain):
                    unsupported(f"{name} is no {plain.__name__}, as the members of this enum must be")
                member = object.__new__(kind) if plain is None else plain.__new__(kind, value)
                member.__dict__.update(name=name, value=value, _name_=name, _value_=value)
                member = next((old for old in self._members.values() if truth(binary("eq", old.value, value))), member)
                self._members[name] = member
                setattr(kind, name, member)
        for name in {"__str__", "__repr__"} - {
            word for owner in kind.__mro__ for word in vars(owner).get(WRITTEN_BY_PROGRAM, ())
        }:
            plainly = name == "__str__" and issubclass(kind, _IntEnum | _StrEnum)
            setattr(kind, name, (lambda member: str(member.value)) if plainly else getattr(_Enum, name))
        kind._shown_as = self
        self.__dict__.update(__members__=self._members, __name__=kind.__name__)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self._kind)[WRITTEN_BY_PROGRAM] or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._kind, name)

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Unknown):
            return value.derived()
        for member in self._members.values():
            if member is value or truth(binary("eq", member.value, value)):
                return member
        return fail("value", f"{text_of(value, True)} is not a {self._kind.__name__}", raises="ValueError")

    def __getitem__(self, name: Any) -> Any:
        return get_item(self._members, name)

    def _indexed(self) -> Indexed | None:
        return indexed([member for name, member in self._members.items() if member.name == name])

    def _has_instance(self, value: object) -> bool:
        return isinstance(value, self._kind)


class _Enum(Object):
    _subclassed = _Enumeration
    _mixes = True  # with str or int

    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.__dict__['name']}"

    def __repr__(self) -> str:
        return f"<{_Enum.__str__(self)}: {text_of(self.__dict__['value'], True)}>"


class _IntEnum(int, _Enum):
    pass


class _StrEnum(str, _Enum):
    pass


def _is_dataclass(subject: object) -> bool:
    return hasattr(subject, "_dataclass")


def _nested(value: Any, pack: Callable[[dict[str, Any]], object]) -> Any:
    if _is_dataclass(value) and not isinstance(value, type):
        return pack({name: _nested(item, pack) for name, item in _as_dict(value).items()})
    if isinstance(value, list | tuple):
        return with_items(value, [_nested(item, pack) for item in value])
    return {key: _nested(item, pack) for key, item in value.items()} if type(value) is dict else value


_AUTO, _MISSING = Object(), Object()

MODULES: dict[str, dict[str, object]] = {
    "dataclasses": {
        "dataclass": _dataclass,
        "field": Field,
        "fields": lambda subject: tuple(_stored(subject).values()),
        "is_dataclass": _is_dataclass,
        "asdict": lambda instance: _nested(instance, fresh),
        "astuple": lambda instance: _nested(instance, lambda values: tuple(values.values())),
        "replace": _replace,
        "MISSING": _MISSING,
        "FrozenInstanceError": _FrozenInstanceError,
    },
    "enum": {
        "Enum": _Enum,
        "IntEnum": _IntEnum,
        "StrEnum": _StrEnum,
        "auto": lambda: _AUTO,
        "unique": lambda kind: kind,
    },
}
