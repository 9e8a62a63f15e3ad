"""The kit from which every framework's layers are built. docs/architecture.md has a recipe."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, wraps
from types import FunctionType
from typing import Any, ClassVar, NoReturn, TypeVar

from tensorcli.diagnostics import Label, Operand
from tensorcli.diagnostics.figures import Layers
from tensorcli.lang.calling import call
from tensorcli.shapes import Size, Step, symbol
from tensorcli.source import Span
from tensorcli.values import (
    Dialect,
    DType,
    Failure,
    NotFollowed,
    Object,
    Tensor,
    TraceRow,
    Unknown,
    absent,
    current,
    fail,
    operand,
)
from tensorcli.values.calls import recover, values_in
from tensorcli.values.costs import take_mult_adds
from tensorcli.values.open_tensor import type_of
from tensorcli.values.require import is_displayed
from tensorcli.values.trials import can_try, in_each_case

LayerT = TypeVar("LayerT", bound="BaseLayer")

# The methods in which a layer makes tensors, by each framework's name for them.
_RULES = ("forward", "call", "build", "_layer_setup")


class BaseLayer(Object):
    """What a framework's base class derives from. The rules of its subclasses run in its dialect, however they are
    reached. Private names start with `_layer_`, so that a program's subclass does not override one by chance."""

    _layer_dialect: ClassVar[Dialect]
    _layer_entry: ClassVar[str]  # the method that a call runs
    _layer_channels_last: ClassVar[bool]  # in the images that it takes by default
    _layer_harmless: ClassVar[tuple[str, ...]] = ()  # keywords of a call that a rule need not take
    _layer_span: Span | None = None  # where the program made it

    def __init_subclass__(cls, **keywords: object) -> None:
        later = cls.__mro__[cls.__mro__.index(BaseLayer) + 1 : -1]
        # Keywords that no class takes are meant for a base that was not followed.
        super().__init_subclass__(**(keywords if any("__init_subclass__" in vars(base) for base in later) else {}))
        for name in _RULES:
            if isinstance(rule := vars(cls).get(name), FunctionType):
                setattr(cls, name, _in_own_dialect(rule))

    @classmethod
    def _layer_supplied(cls) -> dict[str, object]:
        """For a model that nothing builds: the arguments that are not guessed, if its constructor needs them."""
        return {}

    def _layer_tried(self, /, *args: object, **kwargs: object) -> object:
        """For a model that nothing calls: its result, as the framework's users would get it."""
        return call(self, *args, **kwargs)

    def _layer_label(self) -> str:
        """What messages call it."""
        return type(self).__name__

    def _layer_count(self) -> Size:
        """The number of its parameters."""
        raise NotImplementedError

    def _layer_traced(self, title: str, call: Callable[[], object]) -> Any:
        """`call()`, with a row for the layer in the trace, above the rows of what it does."""
        return traced_layer(title, self._layer_count, call, self._layer_span)

    def _layer_made_at(self) -> list[Label]:
        """Points at its constructor, unless that is on the line that is running."""
        made, here = self._layer_span, current().span
        if made is None or here is None or (made.source is here.source and made.line == here.line):
            return []
        return [Label(made, f"{self._layer_label()} is made here")]

    def _layer_fail(self, code: str, problem: str, *operands: Operand, **more: Any) -> NoReturn:
        """`problem` is a sentence that lacks its subject, the layer."""
        fail(code, f"{self._layer_label()} {problem}", *operands, labels=self._layer_made_at(), **more)

    @contextmanager
    def _layer_blamed(self) -> Iterator[None]:
        """Names the layer in a failure of the op that does its work."""
        try:
            yield
        except Failure as failure:
            found = failure.diagnostic
            found.message = f"in {self._layer_label()}, {found.message}"
            found.labels += self._layer_made_at()
            raise


def _in_own_dialect(rule: Callable[..., object]) -> Callable[..., object]:
    @wraps(rule)
    def run(layer: BaseLayer, /, *args: object, **kwargs: object) -> object:
        if kwargs and layer._layer_harmless:
            unread = {*layer._layer_harmless} - {*rule.__code__.co_varnames}
            kwargs = {name: value for name, value in kwargs.items() if name not in unread}
        context = current()
        outer, context.dialect = context.dialect, layer._layer_dialect
        try:
            return rule(layer, *args, **kwargs)
        except NotFollowed as stopped:
            if rule.__name__ != "forward" or not can_try(stopped):
                raise
            return in_each_case(partial(rule, layer), *args, kwargs=kwargs, stopped=stopped)
        except TypeError as error:
            if error.__traceback__ is None or error.__traceback__.tb_next is not None:
                raise
            return recover(error, type(layer).__name__, (args, kwargs))  # the arguments do not fit the rule
        finally:
            context.dialect = outer

    return run


@contextmanager
def in_dialect(dialect: Dialect) -> Iterator[None]:
    """Tensors that are made here belong to `dialect`."""
    context = current()
    outer, context.dialect = context.dialect, dialect
    try:
        yield
    finally:
        context.dialect = outer


def variant(base: type[LayerT], name: str, doc: str = "", /, **members: object) -> type[LayerT]:
    """A subclass that differs only in `members`. Help shows `doc`, or else the shape rule of `base`."""
    return type(name, (base,), {"__module__": base.__module__, "__doc__": doc or base.__doc__, **members})


def traced_layer(
    title: str, parameters: Callable[[], Size], call: Callable[[], object], made_at: Span | None = None
) -> Any:
    """`call()`, with a row for the layer in the trace, above the rows of what it does."""
    context = current()
    if context.trace is not None:
        start, result = len(context.trace), _with_row(title, parameters, call)
        if is_displayed() and any(row.parameters is not None for row in context.trace[start + 1 :]):
            context.figure = None  # the trace has its layers
    else:
        result = _with_figure(title, parameters, call) if is_displayed() and not context.previewing else call()
    step = getattr(result[0] if isinstance(result, tuple) and result else result, "step", None)
    if isinstance(step, Step) and step.layer is None and step.span is current().span:
        step.layer = made_at
    return result


def _with_figure(title: str, parameters: Callable[[], Size], call: Callable[[], object]) -> Any:
    """A layer that holds others is drawn as their rows of the trace, not as its last op."""
    context = current()
    given = next((operand(value, "input") for value in context.operands if isinstance(value, Tensor)), None)
    rows: list[TraceRow] = []
    context.trace = rows
    try:
        result = _with_row(title, parameters, call)
    finally:
        context.trace = None
    inner = [row for row in rows if row.depth == 1 and (row.parameters is not None or row.span != rows[0].span)]
    if any(row.parameters is not None for row in inner):
        context.figure = Layers(given, [rows[0], *inner])
    return result


def _with_row(title: str, parameters: Callable[[], Size], call: Callable[[], object]) -> Any:
    context = current()
    assert context.trace is not None
    position, row = len(context.trace), TraceRow(title, context.span, (), 0, context.layer_depth)
    context.trace.append(row)
    context.layer_depth += 1
    try:
        result = call()
    finally:
        context.layer_depth -= 1
    outputs = list(map(type_of, values_in(result)))
    context.trace[position] = row._replace(outputs=outputs, parameters=parameters(), mult_adds=take_mult_adds())
    return result


def recovered(value: Unknown, dtype: DType, expected: Sequence[Size | None] | None = None) -> Tensor:
    """A tensor to go on with in place of an unknown one: of its shape if that is known, or else of the shape that
    the consumer expects, with None for each size that it leaves open. Only the latter leaves a check incomplete."""
    if value.shape is not None:
        return absent(value.shape, dtype)
    if expected is None:
        raise value.blocks()
    value.report()
    return absent([symbol() if size is None else size for size in expected], dtype)
