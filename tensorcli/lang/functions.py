"""The program's own functions and classes."""

from __future__ import annotations

import ast
from typing import Any

from tensorcli.lang.attributes import SPECIAL_METHODS, WRITTEN_BY_PROGRAM, Attributed
from tensorcli.lang.calling import call
from tensorcli.lang.expressions import at, evaluate, evaluates
from tensorcli.lang.frames import Frame, fresh
from tensorcli.lang.generators import Generator, contains_yield
from tensorcli.lang.joining import join
from tensorcli.lang.natives import NativeType, python_error
from tensorcli.lang.statements import execute, executes
from tensorcli.shapes import cursor
from tensorcli.values import Failure, LimitPassed, Object, Unknown, current, fail, limits, unsupported
from tensorcli.values.callables import Bound
from tensorcli.values.calls import nearest

# Names that the interpreter looks for on any value, which a catch-all `__getattr__` must not answer.
_PROBED = ("origin", "definition", "harmless", "needs_frame", "title")


class Function(Attributed):
    """A `def` or a `lambda`. Our own code can call it, and make it a method, like any Python function."""

    def __init__(self, definition: ast.FunctionDef | ast.Lambda, frame: Frame) -> None:
        self.definition = definition
        self.name = self.title = self.__name__ = getattr(definition, "name", "<lambda>")
        self.source = frame.source
        self.closure = frame.parent if frame.kind == "class" else frame
        self.class_frame = next((scope for scope in frame.outward() if scope.kind == "class"), None)
        if self.class_frame is None and frame.function is not None:
            self.class_frame = frame.function.class_frame
        self.attributes = {"__doc__": None}
        arguments = definition.args
        self.positional = [parameter.arg for parameter in arguments.posonlyargs + arguments.args]
        self.parameters = self.positional + [parameter.arg for parameter in arguments.kwonlyargs]
        written = [*zip(self.positional[::-1], arguments.defaults[::-1])]
        written += [(name.arg, node) for name, node in zip(arguments.kwonlyargs, arguments.kw_defaults) if node]
        self.defaults = {name: evaluate(node, frame) for name, node in written}
        self.takes_keywords = arguments.kwarg is not None

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else Bound(self, instance)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        context = current()
        frame = Frame("function", self.source, self.closure, self)
        frame.names = fresh(self._bind(args, kwargs))
        frame.runtime.called.add(self.definition)
        if len(context.stack) >= limits.CALL_DEPTH:
            raise LimitPassed(f"calls are nested past the call depth limit of {limits.CALL_DEPTH}")
        outer = cursor.span, context.operands, context.in_op, context.guessing
        context.stack.append(cursor.span or frame.place(self.definition))
        context.in_op = context.guessing = False
        try:
            if isinstance(self.definition, ast.Lambda):
                return evaluate(self.definition.body, frame)
            if contains_yield(self.definition):
                return Generator(self.definition.body, frame)
            signal = execute(self.definition.body, frame)
            result = signal and signal.value
            return join(frame.returns[0], result) if frame.returns else result
        except Failure:
            frame.runtime.failed_in = frame.runtime.failed_in or frame
            raise
        finally:
            context.stack.pop()
            cursor.span, context.operands, context.in_op, context.guessing = outer

    def _bind(self, args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, Any]:
        arguments = self.definition.args
        names: dict[str, Any] = dict(zip(self.positional, args))
        surplus: dict[str, object] = {}
        if len(args) > len(self.positional) and arguments.vararg is None:
            self._refuse(f"takes {len(self.positional)} positional arguments, not {len(args)}")
        for name, value in kwargs.items():
            if name in names:
                self._refuse(f"got {name} twice")
            if name not in self.parameters and arguments.kwarg is None:
                self._refuse(f"has no parameter {name}", *nearest(name, self.parameters))
            (names if name in self.parameters else surplus)[name] = value
        if len(names) < len(self.parameters):
            names = self.defaults | names
            if len(names) < len(self.parameters):
                self._refuse(f"needs {', '.join(name for name in self.parameters if name not in names)}")
        if arguments.vararg:
            names[arguments.vararg.arg] = args[len(self.positional) :]
        if arguments.kwarg:
            names[arguments.kwarg.arg] = fresh(surplus)
        return names

    def _refuse(self, problem: str, *hints: str) -> None:
        fail("arguments", f"{self.name} {problem}", hints=hints, raises="TypeError")


@evaluates(ast.Lambda)
def _lambda(node: ast.Lambda, frame: Frame) -> Function:
    return Function(node, frame)


def _decorated(value: Any, decorators: list[ast.expr], frame: Frame) -> Any:
    for node in reversed(decorators):
        decorator = evaluate(node, frame)
        at(node, frame)
        value = call(decorator, value)
    return value


@executes(ast.FunctionDef)
def _define(node: ast.FunctionDef, frame: Frame) -> None:
    owner = frame.names.get("__qualname__") if frame.kind == "class" else None
    frame.runtime.defined.setdefault(node, (f"{owner}.{node.name}" if owner else node.name, frame.source))
    frame.store(node.name, _decorated(Function(node, frame), node.decorator_list, frame))


def _unfollowed_base(base: Unknown) -> type:
    """Stands in for a class that is not known: it has every attribute, and none of them is known."""

    def anything(_: object, /, *args: object, **kwargs: object) -> Unknown:
        return call(base.derived(), *args, **kwargs)  # type: ignore[no-any-return]

    def attribute(_: object, name: str) -> Unknown:
        if name.startswith("_") or name in _PROBED:
            raise AttributeError(name)
        return base.derived()

    members = {"__init__": lambda *_, **__: None, "__call__": anything, "__getattr__": attribute}
    return type("Unknown", (Object,), members)


def _bases(node: ast.ClassDef, frame: Frame) -> list[type]:
    bases: list[type] = []
    for written in node.bases:
        base = evaluate(written, frame)
        at(written, frame)
        if isinstance(base, Unknown):
            bases.append(_unfollowed_base(base))
        elif isinstance(base, type) and issubclass(base, Object):
            bases.append(base)
        elif isinstance(base, NativeType) and base.host_type in (list, dict):
            bases += [base.host_type, *([] if len(node.bases) > 1 else [Object])]
        elif not (isinstance(base, NativeType) and base.host_type in (object, str, int)) or (
            len(node.bases) == 1 and base.host_type is not object
        ):
            bases.append(_unfollowed_base(Unknown(f"a subclass of {frame.place(written).text} is not supported")))
    return bases if any(issubclass(base, Object) for base in bases) else [*bases, Object]


def _guarded_lookup(function: Function) -> Any:
    """The program's `__getattr__`, in the form that the host expects."""

    def lookup(instance: object, name: str) -> object:
        if name.startswith("_") or name in _PROBED:
            raise AttributeError(name)
        try:
            return function(instance, name)
        except Failure as failure:
            if failure.raises == "AttributeError":
                raise AttributeError(name) from None
            raise

    return lookup


@executes(ast.ClassDef)
def _class(node: ast.ClassDef, frame: Frame) -> None:
    bases = _bases(node, frame)
    body = Frame("class", frame.source, frame.parent if frame.kind == "class" else frame, frame.function)
    body.names["__qualname__"] = node.name
    execute(node.body, body)
    at(node, frame)
    members = {
        name: value
        for name, value in body.names.items()
        if not (name.startswith("__") and name.endswith("__")) or name in SPECIAL_METHODS or name == "__annotations__"
    }
    refused = {"__new__", "__getattribute__", "__get__", "__init_subclass__"} & body.names.keys()
    if refused:
        frame.store(node.name, Unknown(f"a class that defines {refused.pop()} is not supported"))
        return
    if "__getattr__" in members:
        members["__getattr__"] = _guarded_lookup(members["__getattr__"])
    members[WRITTEN_BY_PROGRAM] = set(members)
    members["_complete"] = all(base is Object or getattr(base, "_complete", True) for base in bases)
    try:
        kind: Any = type(node.name, tuple(bases), members)
    except TypeError as error:
        if not members["_complete"]:
            unsupported(f"the bases of {node.name} cannot be combined here")
        python_error(error)
    body.names["__class__"] = kind
    if hasattr(kind, "_subclassed"):
        kind = next(base for base in bases if hasattr(base, "_subclassed"))._subclassed(kind)
    frame.store(node.name, _decorated(kind, node.decorator_list, frame))
