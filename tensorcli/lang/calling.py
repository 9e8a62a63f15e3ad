"""Calling anything: the program's functions, ours, and what is unknown."""

from __future__ import annotations

from types import FunctionType, MethodType
from typing import Any

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.natives import type_error, type_name
from tensorcli.lang.operators import special_method
from tensorcli.shapes import cursor
from tensorcli.values import Failure, LimitPassed, Object, SparseTensor, Tensor, Unknown, current, forget, unsupported
from tensorcli.values.callables import Builtin, Interruption
from tensorcli.values.calls import recover, values_in
from tensorcli.values.modules import Missing, Module


def call(callee: Any, /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(callee, Unknown):
        return _call_unknown(callee, (*args, *kwargs.values()))
    function = callee
    if isinstance(callee, Object):
        function = special_method(callee, "__call__")
        if function is None and not callee._complete:
            unsupported(f"calling a {type_name(callee)} is not supported")
    if not is_callable(function):
        if isinstance(callee, Module) and callee.framework:
            unsupported(f"calling {callee.name} is not supported")
        type_error(f"{'a tensor' if isinstance(callee, Tensor) else type_name(callee)} cannot be called")
    try:
        if isinstance(callee, type) and not isinstance(callee.__dict__.get("__new__"), staticmethod):
            return _instantiate(callee, args, kwargs)
        return seen(function(*args, **kwargs))
    except (Failure, LimitPassed, Interruption, RecursionError):
        raise
    except Exception as error:
        if current().in_op:
            raise
        title = getattr(function, "title", None) or getattr(function, "__qualname__", type_name(callee))
        return recover(error, str(title), (args, kwargs))


def _instantiate(kind: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if type(kind) is not type or issubclass(kind, tuple) or kind.__new__ is not object.__new__:
        return kind(*args, **kwargs)
    instance = object.__new__(kind)
    fresh(instance.__dict__)
    if kind.__init__ is object.__init__:
        if args or kwargs:
            type_error(f"{kind.__name__}() takes no arguments")
        return instance
    outcome = instance.__init__(*args, **kwargs)  # type: ignore[misc]
    # A constructor that was not followed leaves half an object.
    return outcome if isinstance(outcome, Unknown) else instance


def is_callable(value: object) -> bool:
    if isinstance(value, Object):
        return special_method(value, "__call__") is not None
    return isinstance(value, Builtin | FunctionType | MethodType | type)


def _call_unknown(callee: Unknown, arguments: tuple[Any, ...]) -> Unknown:
    if callee.harmless:
        return callee.derived()
    context = current()
    tensors = [value for value in values_in(arguments) if isinstance(value, Tensor | SparseTensor)]
    if isinstance(callee, Missing) and (callee.module.framework or tensors or not context.shapes_only):
        context.emit(Diagnostic("unsupported", "unsupported", callee.gap.reason, cursor.span, hints=callee.hints()))
        callee.gap.reported = True
    elif tensors or not context.shapes_only or any(isinstance(value, Object) for value in arguments):
        callee.report()
    result = Unknown(callee.gap)
    receiver = context.operands[:1] if callee.gap.reported and not isinstance(callee, Missing) else ()
    for value in (*tensors, *receiver):
        if isinstance(value, Tensor):
            forget(value)
    if not (isinstance(callee, Missing) and callee.module.framework):
        for value in arguments:
            if isinstance(value, list | dict | set):
                context.spoil(value, result)
    return result
