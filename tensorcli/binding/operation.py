"""The boundary around each call of a framework's function: binding, unknowns, history and tracing."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeGuard

from tensorcli.binding import real
from tensorcli.binding.convert import Conversions
from tensorcli.binding.rows import ComputedProperty, Property, Routine, Row
from tensorcli.binding.signature import Signature
from tensorcli.lang.branches import for_each
from tensorcli.lang.frames import runtime
from tensorcli.lang.joining import OneOf, may_be_none
from tensorcli.ops.suspicions import watch
from tensorcli.shapes import Step, symbol
from tensorcli.values import (
    Failure,
    LimitPassed,
    NotFollowed,
    OpenList,
    SparseTensor,
    Tensor,
    TraceRow,
    Unknown,
    costs,
    current,
)
from tensorcli.values.callables import Bound, Builtin, Interruption
from tensorcli.values.calls import recover, values_in
from tensorcli.values.open_tensor import Cases
from tensorcli.values.unknown import TensorNeeded

# Their results have one row for each input, so one unknown can stand for many.
_STACKS = frozenset({"stack", "array", "asarray", "tensor", "as_tensor", "pad_sequence"})
_CONCATS = frozenset({"cat", "concat", "concatenate"})
# Their inputs all have one rank.
_JOINS = _STACKS | _CONCATS
# They give an array whatever they get. Most functions of NumPy would hand back a table or another library's tensor.
_CONVERSIONS = _JOINS | {"ascontiguousarray", "expand_dims", "vstack", "hstack", "dot", "convert_to_tensor", "cast"}


class OpHooks(Conversions):
    """The part of a policy that acts around each op."""

    keeps_its_tensors = False  # whatever an op gets, it gives this dialect's tensors
    own_methods: frozenset[str] = frozenset()  # to call one of these on an unknown shows it to be such a tensor

    def finish(self, result: object) -> None:
        """The last word on each op's result."""

    def hand_back(self, op: Op, args: tuple[object, ...], result: object) -> None:
        """May give the result to the dialect of an argument."""

    def observe(self, name: str, args: tuple[object, ...], kwargs: dict[str, object], result: object) -> None:
        """Sees each op that the program calls, before its results get their history."""

    def inner_function(self, owner: str, name: str) -> object:
        """A function that is an attribute of another, or None."""
        return None


class Op(Builtin):
    """A row, ready to be called with the framework's arguments."""

    def __init__(self, title: str, row: Row, policy: OpHooks) -> None:
        self.title = title
        self.name = title.rpartition(".")[2]
        self.row = row
        self.policy = policy
        self.pure = isinstance(row, ComputedProperty) or not isinstance(row, Routine | Property)

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.row.function, self.row.signature)

    @cached_property
    def _lends_out(self) -> bool:
        """Whether the framework's function takes `out=`, and the rule leaves that to this boundary."""
        if not self.pure or "out" in self.signature.targets:
            return False
        forms = real.overloads(self.policy.name, self.title)
        if "out" in self.signature.parameters:  # a row may serve a function that has it and a method that does not
            return not forms or any(form.takes_keyword("out") for form in forms)
        return any("out" in form.names for form in forms)

    def member(self, name: str) -> object:
        return self.policy.inner_function(self.name, name)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else Bound(self, instance)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        context = current()
        if (hook := context.interceptor or context.caster) is not None and self.pure and not context.in_op:
            return hook(self, args, kwargs)
        return self.apply(args, kwargs)

    def apply(self, args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
        """Calls the function now, whether or not a graph is being built."""
        context = current()
        outer = context.dialect, context.in_op, context.guessing, len(context.converted)
        context.dialect = self.policy
        context.in_op = context.in_op or self.pure
        stopped = None
        try:
            out = kwargs["out"] if (lent := "out" in kwargs and self._lends_out) else None
            given = {key: value for key, value in kwargs.items() if key != "out"} if lent else kwargs
            positional, named = self.signature.bind(self.title, self.policy, args, given)
            context.guessing &= context.in_op
            traced = len(context.trace or ())
            result = self.row.function(*positional, **(self.row.fixed | named))
            if context.trace and len(context.trace) > traced and self.name in costs.SAMPLING:
                costs.leave_uncounted(f"{self.name} is not followed step by step")
            if out is not None:
                from tensorcli.binding.writes import into

                result = into(out, result)
        except (Failure, LimitPassed, Interruption, RecursionError):
            raise
        except Exception as error:
            if outer[1]:
                raise
            from tensorcli.binding.writes import forget_targets

            if not (isinstance(error, NotFollowed) and self._can_try(error, args, kwargs)):
                unknown = recover(error, self.title, (args, kwargs))
                forget_targets(self.title, args, kwargs, unknown)
                return unknown
            stopped = error.with_traceback(None)  # whose frames would make a cycle
        finally:
            context.dialect, context.in_op, context.guessing, converted = outer
            del context.converted[converted:]
        if stopped is not None:
            if retry := getattr(stopped.because, "retry", None):  # a table has the op applied to its array
                return retry(self, args, kwargs)
            if isinstance(stopped.because, OneOf):
                return self._for_each(stopped.because, args, kwargs)
            if (items := self._unknown_list(stopped, args)) is not None:
                items.report()
                return self.apply((OpenList(symbol(low=1), items.derived()), *args[1:]), kwargs)
            if (holder := self._holder(stopped, args)) is not None:
                numpy: Any = runtime().host.library("numpy")
                made = numpy.member("array")(holder)
                return self.apply(tuple(made if given is holder else given for given in args), kwargs)
            return self._in_each_case(stopped, args, kwargs)
        if self.pure and not context.in_op:
            self.policy.finish(result)
            self.policy.hand_back(self, args, result)
            self.policy.observe(self.name, args, kwargs, result)
            remember(self.name.strip("_"), (args, kwargs), result)
        return result

    def _can_try(self, stopped: NotFollowed, args: tuple[object, ...], kwargs: dict[str, object]) -> bool:
        if hasattr(stopped.because, "retry"):
            return True
        if not self.pure or "out" in kwargs or any(value.node is not None for value in values_in((args, kwargs), 6)):
            return False
        if isinstance(stopped.because, OneOf):
            return any(value is stopped.because for value in values_in((args, kwargs), 6))
        if isinstance(stopped.because, Cases) or self._unknown_list(stopped, args):
            return True
        if not isinstance(stopped, TensorNeeded) or not stopped.because.can_open():
            return False
        if self.name == "__setitem__" and stopped.because is args[-1]:
            return not any(isinstance(part, Unknown) and part.kind is None for part in values_in(args[1]))
        if self.policy.keeps_its_tensors:
            return not self.name.endswith("etitem__")  # an index may as well be a slice or a tuple
        if self._holder(stopped, args) is not None:
            return True
        return self.name in _CONVERSIONS and (self.policy.traits.plain_arrays or current().interceptor is None)

    def _unknown_list(self, stopped: NotFollowed, args: tuple[object, ...]) -> Unknown | None:
        """The unknown that is being joined, which can only be a sequence of tensors."""
        items, joins = stopped.because, self.policy.keeps_its_tensors and self.name in (*_CONCATS, "stack")
        return items if joins and items and args and items is args[0] and items.can_open() else None

    def _holder(self, stopped: NotFollowed, args: tuple[object, ...]) -> object:
        """The list of unknowns that NumPy was making an array of, if any. Unlike one unknown, it cannot be a table."""
        holder = getattr(stopped, "holder", None)
        is_plain = self.policy.traits.plain_arrays and self.name not in _CONVERSIONS
        return holder if is_plain and any(given is holder for given in args) else None

    def _for_each(self, value: OneOf, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        from tensorcli.values.trials import replaced

        def apply(option: object) -> object:
            return self.apply(*replaced((args, kwargs), lambda x: option if x is value else x))

        try:
            return for_each(value, apply)
        except Failure:
            if not may_be_none(value):
                raise
            return value.derived()  # the op may well take None

    def _in_each_case(self, stopped: NotFollowed, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        from tensorcli.binding.writes import forget_targets
        from tensorcli.values.trials import in_each_case

        def apply(*given: object, **named: object) -> object:
            return self.apply(given, named)

        if self.name in _STACKS and args and _is_many_unknowns(items := args[0]):
            args = OpenList(len(items), items[0].derived()), *args[1:]
        result = in_each_case(apply, *args, kwargs=kwargs, stopped=stopped, one_rank=self.name in _JOINS)
        if type(result) is Unknown and result.kind is None:
            forget_targets(self.title, args, kwargs, result)
        return result


def _is_many_unknowns(items: object) -> TypeGuard[list[Unknown]]:
    if type(items) is not list or len(items) <= FEW_UNKNOWNS:
        return False
    return all(type(item) is Unknown and item.can_open() and not (item.shape or item.lessons) for item in items)


def remember(op: str, arguments: object, result: object, label: str | None = None) -> None:
    """Gives each new tensor in `result` its history, and adds the op to the trace."""
    context = current()
    if isinstance(result, Tensor):
        tensors: list[Tensor | SparseTensor] = [result]
    elif not (tensors := [output for output in values_in(result, 2) if isinstance(output, (Tensor, SparseTensor))]):
        return
    context.operations += 1
    parents: list[Step] = []
    for value in values_in(arguments, 3):
        if isinstance(value, (Tensor, SparseTensor)) and value.step is not None:
            parents.append(value.step)
            if len(parents) == MAX_PARENTS:
                break
    for tensor in tensors:
        if tensor.step is None:
            tensor.step = Step(op, context.span, tensor.shape, tensor.dtype, tuple(parents))
            tensor.step.dialect, tensor.step.label = tensor.dialect.name, label
            tensor.step.hidden = context.within is not None
            watch(tensor.step)
    if context.trace is not None:
        shapes = [(tensor.dtype, tensor.shape) for tensor in tensors]
        built = op in ("Input", "placeholder") or any(value.node is not None for value in values_in(arguments, 3))
        row = TraceRow(label or op, context.span, shapes, None, context.layer_depth, costs.take_mult_adds(), built)
        context.trace.append(row)


MAX_PARENTS = 6
FEW_UNKNOWNS = 4


def operation(policy: OpHooks, signature: str | None = None, name: str = "") -> Callable[[Callable[..., object]], Op]:
    """Makes an op of a function or a method that is not a row, such as a layer's `forward`."""
    return lambda function: Op(name or function.__qualname__, Row("", function, signature), policy)


def routine(policy: OpHooks, signature: str | None = None, name: str = "") -> Callable[[Callable[..., object]], Op]:
    """Likewise for one that has effects or calls the user's code, such as a layer's `__init__`."""
    return lambda function: Op(name or function.__qualname__, Routine("", function, signature), policy)
