"""The program's own functions and classes."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.attributes import Attributed
from tensorcli.lang.calling import call
from tensorcli.lang.expressions import at, evaluate
from tensorcli.lang.frames import ABSENT, Frame, Handlers, fresh, held
from tensorcli.lang.generators import Generator, contains_yield
from tensorcli.lang.handing import Coroutine
from tensorcli.lang.joining import join
from tensorcli.lang.liveness import scope_of
from tensorcli.lang.methods import WRITERS
from tensorcli.lang.natives import Raised
from tensorcli.lang.snapshots import note_call
from tensorcli.lang.statements import declare, execute, spoil_owner
from tensorcli.source.memo import per_node
from tensorcli.values import Failure, LimitPassed, NotFollowed, Unknown, assuming, current, fail, limits
from tensorcli.values.callables import Bound
from tensorcli.values.calls import nearest
from tensorcli.values.unknown import give_up

if TYPE_CHECKING:
    from tensorcli.lang.declared.annotations import Annotation

HANDLERS = Handlers()

UNDECIDED_RECURSION = 2  # how deep a function is followed into itself, when data decides whether it goes on


def docstring(definition: ast.FunctionDef | ast.ClassDef | ast.Lambda) -> str | None:
    return None if isinstance(definition, ast.Lambda) else ast.get_docstring(definition, clean=False)


@per_node
def _last_resorts(definition: ast.AST) -> set[ast.AST]:
    """Each `raise` that is there for when none of the returns before it is taken."""
    blocks = (getattr(node, field, None) for node in ast.walk(definition) for field in ("body", "orelse"))
    return {
        block[-1]
        for block in blocks
        if isinstance(block, list) and block and isinstance(block[-1], ast.Raise)
        if any(isinstance(node, ast.Return) for statement in block for node in ast.walk(statement))
    }


@per_node
def _writes_and_calls(definition: ast.AST) -> list[ast.AST | tuple[str, str]]:
    """Each place that it may write, each name that it calls, and each `owner.name`, which may be a method."""
    found: list[ast.AST | tuple[str, str]] = []
    for node in ast.walk(definition):
        match node:
            case ast.Call(ast.Name("setattr" | "delattr"), [owner, ast.Constant(str(name)), *_]):
                found.append(ast.Attribute(owner, name, ast.Store()))
            case ast.Call(ast.Name()):
                found.append(node.func)
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                found.append(node)
            case ast.Attribute() if node.attr in WRITERS:
                found.append(node)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            found.append((node.value.id, node.attr))
    return list(dict.fromkeys(found))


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
        self.attributes = {"__doc__": docstring(definition), "__module__": frame.outward()[-1].names.get("__name__")}
        self._entered: dict[Frame, int] = {}  # for each call in progress, how many undecided branches were open
        arguments = definition.args
        self.positional = [parameter.arg for parameter in arguments.posonlyargs + arguments.args]
        self.parameters = self.positional + [parameter.arg for parameter in arguments.kwonlyargs]
        written = [*zip(self.positional[::-1], arguments.defaults[::-1])][::-1]
        written += [(name.arg, node) for name, node in zip(arguments.kwonlyargs, arguments.kw_defaults) if node]
        self.defaults = {name: evaluate(node, frame) for name, node in written}
        self.takes_keywords = arguments.kwarg is not None
        self.declared: dict[str, Annotation] = {}  # the shapes of its parameters, and of "return"
        if frame.reads_annotations and isinstance(definition, ast.FunctionDef):
            from tensorcli.lang.declared.annotations import of_function

            self.declared = of_function(definition, frame)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else Bound(self, instance)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        context = current()
        if self.source.library and context.within is None:
            from tensorcli.lang.libraries.calls import call_library

            return call_library(self, args, kwargs)
        context.spend(2)
        frame = Frame("function", self.source, self.closure, self)
        frame.names = names = fresh(self._bind(args, kwargs))
        if Unknown in map(type, names.values()):
            names.update({name: held(value) for name, value in names.items()})
        frame.runtime.called.add(self.definition)
        if len(context.stack) >= limits.CALL_DEPTH:
            if frame.runtime.branching:
                return give_up(NotFollowed(f"{self.name} calls itself without end, if an unknown condition leads here"))
            raise LimitPassed(f"calls are nested past the call depth limit of {limits.CALL_DEPTH}")
        if self._entered and self._undecided_depth(frame) > UNDECIDED_RECURSION:
            return give_up(NotFollowed(f"how deep {self.name} calls itself depends on data"))
        if self.declared:
            from tensorcli.lang.declared.annotations import ENFORCED, hold_arguments

            hold_arguments(self.declared, frame, ENFORCED in self.attributes)
        self._entered[frame] = frame.runtime.branching
        outer = context.span, context.within, context.operands, context.in_op, context.guessing
        context.stack.append(context.span or frame.place(self.definition))
        context.in_op = context.guessing = False
        try:
            if isinstance(self.definition, ast.Lambda):
                return evaluate(self.definition.body, frame)
            self._open_scope(self.definition, frame)
            if contains_yield(self.definition):
                return Generator(self.definition.body, frame)
            signal = execute(self.definition.body, frame)
            result = signal and signal.value
            if not frame.returns:
                return result
            assuming.restore(frame.assumed)
            return join(frame.returns[0], result)
        except Failure as failure:
            if frame.returns and isinstance(failure, Raised):
                return self._returned_instead(failure, frame)
            if not self.source.library:
                frame.runtime.failed_in = frame.runtime.failed_in or frame
            raise
        finally:
            if not self.source.library:
                note_call(self.definition, frame.names)
            del self._entered[frame]
            context.stack.pop()
            context.span, context.within, context.operands, context.in_op, context.guessing = outer

    def _undecided_depth(self, frame: Frame) -> int:
        """How many of the calls in progress go on only for some data: in a branch or a loop, or after a return."""
        in_branches = len({*self._entered.values(), frame.runtime.branching}) - 1
        return max(in_branches, sum(bool(caller.returns) or caller.open_ended for caller in self._entered))

    @staticmethod
    def _open_scope(definition: ast.FunctionDef, frame: Frame) -> None:
        frame.locals, declarations = scope_of(definition)
        for declaration in declarations:
            declare(declaration, frame)

    def may_have_run(
        self, receiver: object, unknown: Unknown, depth: int = 2, argument: object = None, keeps_parts: bool = False
    ) -> None:
        """Code that was not followed has got hold of it, so what it would change outside itself is unknown.

        So is what the functions that it calls would change, to a `depth`. Any parameter may have been `argument`.
        With `keeps_parts`, an attribute that holds an object or a tensor is taken not to be replaced.
        """
        frame = Frame("function", self.source, self.closure, self)
        frame.names = dict.fromkeys(self.parameters, argument)
        frame.names.update(dict.fromkeys(self.positional[: receiver is not None], receiver))
        if not isinstance(self.definition, ast.Lambda):
            self._open_scope(self.definition, frame)
        for name in frame.declared or ():
            frame.store(name, unknown)
        for node in _writes_and_calls(self.definition):
            if isinstance(node, ast.Subscript | ast.Attribute):
                spoil_owner(node, unknown, frame, keeps_parts)
            elif isinstance(node, ast.Name) and depth:
                if isinstance(function := frame.lookup(node.id), Function):
                    function.may_have_run(None, unknown, depth - 1, argument, keeps_parts)
            elif isinstance(node, tuple) and depth:
                owner = frame.lookup(node[0])
                if isinstance(method := getattr(type(owner), node[1], None), Function):
                    method.may_have_run(owner, unknown, depth - 1, argument, keeps_parts)

    def _returned_instead(self, failure: Raised, frame: Frame) -> object:
        """A branch on unknown data may have returned before the program raised."""
        diagnostic = failure.diagnostic
        if diagnostic.span is None or diagnostic.span.node not in _last_resorts(self.definition):
            diagnostic.severity = "warning"
            diagnostic.hints.append(f"{self.name} may return before this, on a condition that is not known")
            current().emit(diagnostic)
        frame.runtime.failed_in = None
        return frame.returns[0]

    def _bind(self, args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, Any]:
        arguments = self.definition.args
        names: dict[str, Any] = dict(zip(self.positional, args))
        surplus: dict[str, object] = {}
        if len(args) > len(self.positional) and arguments.vararg is None:
            self._refuse(f"takes {len(self.positional)} positional arguments, not {len(args)}")
        for name, value in kwargs.items():
            if arguments.posonlyargs and any(name == parameter.arg for parameter in arguments.posonlyargs):
                if arguments.kwarg is None:
                    self._refuse(f"takes {name} only by position")
                surplus[name] = value
                continue
            if name in names:
                self._refuse(f"got {name} twice")
            if name not in self.parameters and arguments.kwarg is None:
                self._refuse(f"has no parameter {name}", *nearest(name, self.parameters))
            (names if name in self.parameters else surplus)[name] = value
        if len(names) < len(self.parameters):
            known = self.defaults | names
            names = {name: known[name] for name in self.parameters if name in known}
            if len(names) < len(self.parameters):
                self._refuse(f"needs {', '.join(name for name in self.parameters if name not in names)}")
        if arguments.vararg:
            names[arguments.vararg.arg] = args[len(self.positional) :]
        if arguments.kwarg:
            names[arguments.kwarg.arg] = fresh(surplus)
        return names

    def _refuse(self, problem: str, *hints: str) -> None:
        fail("arguments", f"{self.name} {problem}", hints=hints, raises="TypeError")


@HANDLERS.of(ast.AsyncFunctionDef)
def _coroutine(node: Any, frame: Frame) -> None:
    frame.store(node.name, Coroutine(Function(node, frame)))


@HANDLERS.of(ast.Lambda)
def _lambda(node: ast.Lambda, frame: Frame) -> Function:
    return Function(node, frame)


def decorated(make: Callable[[], object], nodes: list[ast.expr], frame: Frame) -> object:
    decorators = [(node, evaluate(node, frame)) for node in nodes]
    value = make()
    for node, decorator in reversed(decorators):
        at(node, frame)
        value = call(decorator, value)
    return value


def _check_annotations(node: ast.FunctionDef, frame: Frame) -> None:
    """They are not evaluated, as in Python 3.14, but an earlier one needs their names."""
    for name in [node.returns, *(parameter.annotation for parameter in (*node.args.args, *node.args.kwonlyargs))]:
        while isinstance(name, ast.Subscript | ast.Attribute):
            name = name.value
        if isinstance(name, ast.Name) and frame.lookup(name.id) is ABSENT and name.id not in vars(builtins):
            message = f"{name.id} is not defined, which fails in an annotation before Python 3.14"
            current().emit(Diagnostic("warning", "undefined-name", message, frame.place(name)))


@HANDLERS.of(ast.FunctionDef)
def _define(node: ast.FunctionDef, frame: Frame) -> None:
    if not frame.source.library:
        if frame.source.python and not ("annotations" in frame.outward()[-1].names or frame.outward()[-1].wildcard):
            _check_annotations(node, frame)
        owner = frame.names.get("__qualname__") if frame.kind == "class" else None
        frame.runtime.defined.setdefault(node, (f"{owner}.{node.name}" if owner else node.name, frame.source))
    frame.store(node.name, decorated(lambda: Function(node, frame), node.decorator_list, frame))
