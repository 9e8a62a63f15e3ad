"""typing, abc and their kin: classes that `isinstance` and annotations look at, and little else."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.lang.attributes import Attributed
from tensorcli.lang.calling import is_callable
from tensorcli.lang.containers import Range
from tensorcli.lang.frames import seen
from tensorcli.lang.iteration import contains
from tensorcli.lang.joining import scalar_kind
from tensorcli.lang.meddling import upset
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Native
from tensorcli.lang.operators import special_method
from tensorcli.lang.protocols import binary, call, text_of
from tensorcli.lang.stdlib.inspection import is_function
from tensorcli.lang.stdlib.records import NamedTuple
from tensorcli.values import Object, OpenList, Tensor
from tensorcli.values.arguments import harmless
from tensorcli.values.callables import Bound


class _TypedDict(Object):
    def __new__(cls, typename: object, fields: object = None, *, total: object = True) -> Any:
        return BUILTINS["dict"]

    @staticmethod
    def _subclassed(kind: type) -> object:
        return BUILTINS["dict"]


class _Abstract(Object):
    """A class that only `isinstance` and annotations look at."""

    def __init__(self, test: Callable[[Any], bool] = lambda _: True) -> None:
        self._has_instance = test

    def __getitem__(self, _: object) -> _Abstract:
        return self

    __or__ = __ror__ = __getitem__


class _Base(Object):
    _complete = True


class _ABC(_Base):
    _abstract = True

    @classmethod
    def register(cls, subclass: object) -> object:
        upset("what is registered as a subclass is not followed")
        return subclass


class _Protocol(_Base):
    _structural = True


def _abstract_method(function: object) -> object:
    if isinstance(function, Attributed):
        function.attributes["__isabstractmethod__"] = True
    return function


class Namespace(Object):
    _complete = _open = True  # the program may see its __dict__

    def __init__(self, /, **values: object) -> None:
        self.__dict__.update(values)

    def __contains__(self, name: object) -> Any:
        return contains(seen(self.__dict__), name)

    def __eq__(self, other: object) -> Any:
        return isinstance(other, Namespace) and binary("eq", seen(self.__dict__), seen(other.__dict__))

    __hash__ = Object.__hash__

    def __repr__(self) -> str:
        return f"Namespace({', '.join(f'{name}={text_of(item, True)}' for name, item in self.__dict__.items())})"


def _is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple | str | Range | OpenList)


def _has_items(method: str) -> _Abstract:
    def test(value: object) -> bool:
        is_array = isinstance(value, Tensor) and (not value.scalar or value.dtype == "string")
        return is_array or _is_sequence(value) or isinstance(value, dict | set) or bool(special_method(value, method))

    return _Abstract(test)


def _number_of(*kinds: type) -> _Abstract:
    def test(value: object) -> bool:
        if isinstance(value, Tensor):
            return value.scalar and ("int" in value.dtype or (float in kinds and "float" in value.dtype))
        return scalar_kind(value) in kinds

    return _Abstract(test)


COLLECTIONS: dict[str, object] = {
    "Sequence": _Abstract(_is_sequence),
    "Iterable": _has_items("__iter__"),
    "Iterator": _Abstract(lambda value: bool(special_method(value, "__next__"))),
    "Sized": _has_items("__len__"),
    "Callable": _Abstract(is_callable),
    **dict.fromkeys(
        ("Mapping", "MutableMapping"), _Abstract(lambda value: isinstance(value, dict) or hasattr(value, "_is_mapping"))
    ),
}
_TYPING: dict[str, object] = {
    **COLLECTIONS,
    **{name: BUILTINS[name.lower()] for name in ("List", "Dict", "Tuple", "Set", "Type")},
    **dict.fromkeys(("Any", "Optional", "Union", "Literal", "Final", "ClassVar"), _Abstract()),
    **dict.fromkeys(("overload", "final", "override", "no_type_check", "runtime_checkable"), lambda function: function),
    "Generic": _Base,
    "Protocol": _Protocol,
    "TypeVar": harmless("...")(lambda: _Abstract()),
    "NewType": lambda name, tp: Native("NewType", lambda value: value),
    "TYPE_CHECKING": False,
    "cast": lambda _, value: value,
    "NamedTuple": NamedTuple,
    "TypedDict": _TypedDict,
}

MODULES: dict[str, dict[str, object]] = {
    "typing": _TYPING,
    "typing_extensions": _TYPING,
    "abc": {
        "ABC": _ABC,
        "ABCMeta": _ABC,
        "abstractmethod": _abstract_method,
        "abstractproperty": BUILTINS["property"],
    },
    "numbers": {
        "Number": _number_of(bool, int, float),
        "Real": _number_of(bool, int, float),
        "Integral": _number_of(bool, int),
    },
    "collections.abc": COLLECTIONS,
    "types": {
        "SimpleNamespace": Namespace,
        **dict.fromkeys(("FunctionType", "LambdaType"), _Abstract(is_function)),
        "MethodType": lambda function, instance: Bound(
            Native("method", lambda *args, **kwargs: call(function, *args, **kwargs)), instance
        ),
    },
}
