"""Calling anything: the program's functions, ours, and what is unknown."""

from __future__ import annotations

import builtins
import re
import sys
from collections.abc import Iterable, Sequence
from types import FunctionType, MethodType
from typing import Any, cast

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.branches import for_each
from tensorcli.lang.exceptions import ExceptionObject
from tensorcli.lang.frames import fresh, runtime, seen
from tensorcli.lang.handing import Coroutine, hand_over, is_setter, kept_by, may_be_finalized, may_call_back
from tensorcli.lang.joining import REASON, OneOf, one_of, originals, scalar_kind, spoil_aliases
from tensorcli.lang.meddling import may_meddle, upset
from tensorcli.lang.natives import Native, type_error, type_name
from tensorcli.lang.operators import special_method
from tensorcli.values import (
    Failure,
    Indexed,
    LimitPassed,
    NotFollowed,
    Object,
    OpenList,
    SparseTensor,
    Tensor,
    Unknown,
    current,
    disk,
    forget,
    limits,
    touch,
    unsupported,
)
from tensorcli.values.callables import Bound, Builtin, Interruption
from tensorcli.values.calls import recover, values_in
from tensorcli.values.modules import Missing, Module
from tensorcli.values.open_tensor import OpenTensor
from tensorcli.values.operands import called_name
from tensorcli.values.receivers import RESHAPING, spoil_changed

# What ends an evaluation on purpose. Any other exception is a call that cannot be followed.
STOPS = (Failure, LimitPassed, Interruption, RecursionError)
# Functions that find the program's code by themselves and run it, as `unittest.main` does.
_RUNNERS = frozenset(
    {"main", "Fire", "TextTestRunner", "run_code", "run_cell", "run_module", "run_path", "runctx", "testmod"}
)
_RUN_TEXT = ("timeit", "cProfile", "profile", "asyncio")  # modules that run text or a coroutine
_SET_NAMES = ("run_cell", "push", "ex", "reset")  # methods of IPython's shell
_KEEPERS = ("queue", "contextvars")  # modules that give a thing back, as an unknown through which it may be changed


def call(callee: Any, /, *args: object, **kwargs: object) -> Any:
    if isinstance(callee, Object):
        callee = seen(callee)  # a container of layers holds the layer itself
    if isinstance(callee, OneOf):
        return for_each(callee, lambda option: call(option, *args, **kwargs))
    if isinstance(callee, Unknown):
        result = _call_unknown(callee, (*args, *kwargs.values()))
        if kwargs.get("inplace") is True and args and isinstance(args[0], Object) and not callee.harmless:
            current().spoil(args[0], result)
        return result
    function = callee
    if isinstance(callee, Object):
        if id(callee) in runtime().meddled:
            runtime().upset = runtime().meddled[id(callee)][1]
        function = special_method(callee, "__call__")
        if function is None and not callee._complete:
            unsupported(f"calling a {type_name(callee)} is not supported")
    if not is_callable(function):
        if isinstance(callee, Module) and callee.framework:
            unsupported(f"calling {callee.name} is not supported")
        type_error(f"{'a tensor' if isinstance(callee, Tensor) else type_name(callee)} cannot be called")
    context = current()
    if context.calls >= 3 * limits.CALL_DEPTH:  # wrappers such as `partial` nest too, and use the host's own stack
        raise LimitPassed(f"calls are nested past the call depth limit of {limits.CALL_DEPTH}")
    context.calls += 1
    try:
        if isinstance(callee, type) and not isinstance(callee.__dict__.get("__new__"), staticmethod):
            return seen(_instantiate(callee, args, kwargs))
        if isinstance(body := type(function).__call__, FunctionType):  # called directly, it spares the C stack
            return seen(body(function, *args, **kwargs))
        return seen(function(*args, **kwargs))
    except STOPS:
        raise
    except Exception as error:
        if context.in_op:
            raise
        title = getattr(function, "title", None) or getattr(function, "__qualname__", type_name(callee))
        if _is_pythons(function):
            return _not_followed(error, str(title), function, args, kwargs)
        unknown = recover(error, str(title), (args, kwargs))
        if isinstance(function, MethodType):
            spoil_changed(function.__name__, [function.__self__], unknown)
        return unknown
    finally:
        context.calls -= 1


def _is_pythons(function: object) -> bool:
    function = function.function if isinstance(function, Bound) else function
    home = function.__module__ if isinstance(function, type | FunctionType | MethodType) else ""
    return isinstance(function, Native) or (home or "").startswith("tensorcli.lang.stdlib")


def _not_followed(error: Exception, title: str, function: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """One of Python's own functions got what our model of it cannot take."""
    from traceback import walk_tb

    if any(frame.f_code.co_name in ("execute", "evaluate") for frame, _ in walk_tb(error.__traceback__)):
        return recover(error, title, ())  # the fault came out of the program's code, so it is not about the arguments
    receiver = function.receiver if isinstance(function, Bound) else getattr(function, "__self__", None)
    given = [seen(value) for value in (receiver, *args, *kwargs.values())]
    cause = next((value for value in values_in(given) if isinstance(value, Unknown)), None)
    if _is_about(error, given):
        if isinstance(error, TypeError) and _python_refuses(title, len(args) + isinstance(function, Bound), kwargs):
            type_error(f"{title} does not take these arguments")
        error = cause.blocks() if cause else NotFollowed(f"{title} is not supported with these arguments")
    # A call on an unknown, with no tensor and none of the program's code, leaves a check complete for now.
    quiet = isinstance(error, NotFollowed) and cause is not None and current().shapes_only and not matters(given)
    because = getattr(error, "because", None)
    result = Unknown(because.gap if because else str(error)) if quiet else recover(error, title, given)
    if isinstance(receiver, list | dict | set) or (isinstance(function, MethodType) and isinstance(receiver, Object)):
        current().spoil(receiver, result)
    return result


def _is_about(error: Exception, arguments: list[object]) -> bool:
    """Whether the host refused an argument, or how many there are. Anything else is our fault."""
    given = (*arguments, *values_in(arguments))
    if isinstance(error, AttributeError):
        return any(error.obj is value for value in given)
    if isinstance(error, TypeError):
        items = (
            item for group in arguments if type(group) in (list, tuple) for item in cast("list[object]", group)[:64]
        )
        kinds = {name for value in (*given, *items) for name in (type(value).__name__, type_name(value))}
        return bool(set(re.findall(r"\w+", str(error))) & {*kinds, "argument", "arguments", "unhashable"})
    return isinstance(error, ValueError | ArithmeticError | IndexError) and "to unpack" not in str(error)


def _python_refuses(title: str, count: int, keywords: Iterable[str]) -> bool:
    """Whether the signature of the real function, where the host has one, rejects the call."""
    from inspect import signature

    home, _, name = title.rpartition(".")
    try:
        real = signature(getattr(sys.modules.get(home or "builtins") or getattr(builtins, home), name))
    except (AttributeError, TypeError, ValueError):
        return False
    try:
        real.bind(*range(count), **dict.fromkeys(keywords))
    except TypeError:
        return True
    return False


def matters(arguments: Sequence[object]) -> bool:
    """Whether a call that is not followed may hide a tensor operation."""
    inert = (Indexed, ExceptionObject, list, tuple, dict)
    return any(isinstance(value, Tensor | SparseTensor | OpenTensor) for value in values_in(arguments)) or any(
        (isinstance(value, Object) and not isinstance(value, inert)) or hasattr(value, "definition")
        for value in arguments
    )


def _instantiate(kind: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    plain = (object.__new__, dict.__new__, list.__new__, set.__new__)
    if type(kind) is not type or kind.__new__ not in plain or kind in (dict, list, set):
        return kind(*args, **kwargs)
    if hasattr(kind, "_abstract") and (lacking := _abstract_methods(kind)):
        type_error(f"{kind.__name__} is abstract: it does not define {', '.join(lacking)}")
    if hasattr(kind, "_unheard"):
        upset(kind._unheard)
    instance: Any = kind.__new__(kind)  # type: ignore[call-overload]
    fresh(instance.__dict__)
    if kind.__init__ is object.__init__:  # type: ignore[misc]
        if args or kwargs:
            type_error(f"{kind.__name__}() takes no arguments")
        may_be_finalized(instance)
        return instance
    outcome = instance.__init__(*args, **kwargs)
    if outcome is not None and not isinstance(outcome, Unknown) and _programs_code(instance.__init__)[0]:
        type_error("__init__ must give None")
    may_be_finalized(instance)
    # A constructor that was not followed leaves half an object.
    return outcome if isinstance(outcome, Unknown) else instance


def _abstract_methods(kind: type) -> list[str]:
    members = {name: member for owner in reversed(kind.__mro__) for name, member in vars(owner).items()}
    functions = {name: member for name, member in members.items() if isinstance(member, Builtin)}
    return [name for name, member in functions.items() if "__isabstractmethod__" in getattr(member, "attributes", ())]


def is_callable(value: object) -> bool:
    if isinstance(value, Object):
        return special_method(value, "__call__") is not None
    return isinstance(value, (Builtin, MethodType, FunctionType, type))


def _call_unknown(callee: Unknown, arguments: tuple[Any, ...]) -> Unknown:
    runtime().unfollowed += 1
    if callee.gap.reason != REASON:  # a method found by a name that is not known, rather than one of several layers
        spoil_aliases(callee, by_method=True)
    context, module = current(), callee.gap.module
    callbacks = [
        (function, owner)
        for function, owner in map(_programs_code, (*arguments, *originals(callee), callee))
        if function is not None
    ]
    if module == "IPython.core.magic":
        callbacks = []  # a magic runs only where a cell uses it, and that is reported
    runs_code = callbacks or called_name("") in _RUNNERS or (module in _RUN_TEXT and arguments)
    runs_code = runs_code or any(map(is_setter, arguments))
    for instance in (*context.operands[:1], *arguments):
        if hasattr(type(instance), "_unfollowed"):
            may_call_back(instance, Unknown(callee.gap))  # as a thread calls `run`, and a logger `emit`
    if module in ("unittest", "unittest.mock", "mock") and arguments:
        _patch(called_name(""), arguments[0], Unknown(callee.gap))
    if module == "subprocess" and arguments:
        disk.command(arguments[0])
    if called_name("").endswith("enable_numpy_behavior"):
        upset("NumPy's behaviour in TensorFlow is not followed")
    if module == "IPython" and called_name("") in _SET_NAMES and _has_settings(runtime().main):
        upset("what this does to the notebook's variables is not followed")
    if module in _KEEPERS:
        for kept in arguments:
            if isinstance(kept, list | dict | set):
                context.spoil(kept, Unknown(callee.gap))
            elif isinstance(kept, Object) and kept._complete and not is_callable(kept):
                context.spoil(vars(kept), Unknown(callee.gap))
    for method in arguments:
        method = vars(method).get("func") if isinstance(method, Object) else method
        if (container := _container_of(method)) is not None:
            context.spoil(container, Unknown(callee.gap))  # it may be called, as a thread's target is
    if runs_code:
        callee = Unknown(callee.gap) if callee.harmless else callee  # a timer or a thread pool runs what it is given
    for scope in filter(None, (runtime().scopes.get(id(value)) for value in arguments)):
        scope.wildcard = scope.wildcard or Unknown(callee.gap)  # it may define names, as protobuf's builder does
    for earlier in kept_by(callee.gap, ()):
        may_run(earlier, Unknown(callee.gap))
    if callee.harmless:
        return callee.derived()
    tensors = [value for value in values_in(arguments) if isinstance(value, Tensor | SparseTensor | OpenTensor)]
    if isinstance(callee, Missing) and (callee.module.framework or tensors or not context.shapes_only):
        context.emit(Diagnostic("unsupported", "unsupported", callee.gap.reason, context.span, hints=callee.hints()))
        callee.gap.reported = not context.holds_gaps
    elif tensors or runs_code or not context.shapes_only or matters(arguments) or (arguments and callee.gap.may_refuse):
        callee.report()
    result = Unknown(callee.gap)
    receiver = context.operands[:1] if callee.gap.reported and not isinstance(callee, Missing) else ()
    for value in (*tensors, *receiver):
        if isinstance(value, Tensor):
            forget(value)
    name = callee.name if isinstance(callee, Missing) else called_name("")
    if name == "swap_tensors" or (name in RESHAPING and name.endswith("_")):
        for value in tensors:
            context.spoil(value, result)
    framework = isinstance(callee, Missing) and callee.module.framework
    if module or isinstance(callee, Missing) or not tensors:
        may_meddle(arguments, hooks=framework and bool(callbacks))
    if not framework:
        given = [*receiver, *arguments, *(item for group in arguments if type(group) is tuple for item in group)]
        for function, owner in callbacks:
            function.may_have_run(owner, result)
            for value in given:
                if isinstance(value, Object):
                    function.may_have_run(owner, result, argument=value)
        hand_over((*arguments, *kept_by(callee.gap, arguments)), result)
    return one_of(arguments[:1], result) if module == "weakref" else result


def _has_settings(names: dict[str, object]) -> bool:
    return any(scalar_kind(value) for name, value in names.items() if not name.startswith("_"))


def may_run(callback: object, unknown: Unknown) -> None:
    """A library may call `callback` any number of times, so what that changes is `unknown`."""
    function, owner = _programs_code(callback)
    if function is not None:
        function.may_have_run(owner, unknown)
    elif (container := _container_of(callback)) is not None:
        current().spoil(container, unknown)


def _container_of(method: object) -> object:
    """The list, dict or set whose method it is, or None."""
    receiver = method.receiver if isinstance(method, Bound) else None
    return receiver if isinstance(receiver, list | dict | set | OpenList) else None


def _patch(how: str, target: object, unknown: Unknown) -> None:
    """`patch.object` and `patch.dict` replace a part of `target`, and `patch` the name at that dotted path."""
    if how in ("object", "dict"):
        current().spoil(target, unknown)
    if how != "patch" or not isinstance(target, str):
        return
    home, _, name = target.rpartition(".")
    if home == "__main__":
        touch(runtime().main)
        runtime().main[name] = unknown
    elif home in runtime().modules:
        runtime().modules[home].assign(name, unknown)


def _programs_code(value: object) -> tuple[Any, object]:
    """The program's function within a wrapper or a callable object, if there is one, and its receiver."""
    receiver = None
    if isinstance(value, Object | Coroutine):
        value = value.__dict__.get("func") or special_method(value, "__call__")
    while isinstance(value, Builtin) and not hasattr(value, "definition"):
        value, receiver = getattr(value, "function", None), getattr(value, "receiver", receiver)
    return value if isinstance(value, Builtin) else None, receiver
