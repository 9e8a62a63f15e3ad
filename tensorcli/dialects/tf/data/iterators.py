"""The iterators of 1.x. Each run that needs `get_next` takes one element, until they run out."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.nests import flatten, mapped, require_same_form
from tensorcli.binding.operation import routine
from tensorcli.binding.rows import Member, Routine
from tensorcli.binding.usage import usage
from tensorcli.dialects.tf.data.dataset import Dataset
from tensorcli.dialects.tf.data.sources import specs_of
from tensorcli.dialects.tf.data.streams import is_before
from tensorcli.dialects.tf.fitting import require_dtype, require_shape
from tensorcli.dialects.tf.graph.api import as_tensor
from tensorcli.dialects.tf.graph.recording import deferred_call, is_building, operation_node
from tensorcli.dialects.tf.graph.sessions import running
from tensorcli.dialects.tf.graph.subgraphs import like
from tensorcli.dialects.tf.mode import Mode, looks_eager, set_graph_mode
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.lang.iteration import Walk
from tensorcli.lang.loops import FAR
from tensorcli.lang.protocols import get_attribute
from tensorcli.values import Object, Tensor, Unknown, current, fail, operand, touch, unsupported


class Handles(Object):
    def __init__(self) -> None:
        self.iterators: list[Iterator] = []


class Iterator(Object):
    def __init__(self, element: object, dataset: Dataset | None = None, one_shot: bool = False) -> None:
        self._element, self._dataset, self._one_shot = element, dataset, one_shot
        self._handle: object = None

    @staticmethod
    @routine(POLICY, name="Iterator.from_structure")
    def from_structure(output_types: object, output_shapes: object = None) -> Iterator:
        return Iterator(mapped(lambda spec: spec._stand_in(), specs_of(output_types, output_shapes)))

    @staticmethod
    def from_string_handle(string_handle: object, output_types: object, output_shapes: object = None) -> object:
        chosen = Iterator.from_structure(output_types, output_shapes)
        chosen._handle = string_handle
        return chosen

    @routine(POLICY, name="Iterator.string_handle")
    def string_handle(self) -> object:
        known = current().state(Handles).iterators
        touch(known)
        known.append(self)
        return as_tensor(str(len(known) - 1))

    @routine(POLICY, name="Iterator.make_initializer")
    def make_initializer(self, dataset: Any) -> object:
        require_same_form(self._element, dataset._element, "the iterator's element", "the data set's")
        for own, given in zip(flatten(self._element), flatten(dataset._element)):
            if getattr(own, "dtype", None):
                require_dtype(given, own.dtype, "the iterator")
            if isinstance(own, Tensor) and isinstance(given, Tensor):
                sides = operand(own, "the iterator's element"), operand(given, "the data set's")
                require_shape("input-shape", "the iterator takes", *sides, static=True, raises="TypeError")
        return operation_node(lambda: self._start(dataset), name="MakeIterator")

    @property
    def initializer(self) -> object:
        return self.make_initializer(self._dataset)

    def _start(self, dataset: Any) -> None:
        session = running().session
        elements = dataset._elements()
        for held, value in ((session._sources, elements), (session._positions, 0)):
            touch(held)
            held[self] = value

    def _take(self, handle: Any = None) -> object:
        if handle is not None:
            if not isinstance(handle, Tensor) or handle.data is None:
                unsupported("which iterator this handle names is not known")
            return current().state(Handles).iterators[int(handle.data.item())]._take()
        session = running().session
        if self not in session._sources and self._one_shot:
            self._start(self._dataset)
        if self not in session._sources:
            hints = ["run the iterator's initializer first"]
            fail("uninitialized", "this iterator has not been started", hints=hints, raises="FailedPreconditionError")
        elements, position = session._sources[self], session._positions[self]
        # The last element may be a short batch, so a skip stops before it.
        if elements._count != FAR and is_before(position, elements._count - 1) is False:
            if is_before(position, elements._count) is False:
                session._ran_out = True
                message = f"the data set has run out, after {elements._count} elements"
                fail("index-range", message, hints=["repeat() it, or catch OutOfRangeError"], raises="OutOfRangeError")
        elif not isinstance(elements._count, int) and isinstance(position, int) and position > 2 and _awaits_the_end():
            session._ran_out = True
            fail("index-range", "the data set has run out", raises="OutOfRangeError")
        touch(session._positions)
        session._positions[self] = position + 1
        return flatten(elements._at(position))

    @routine(POLICY, name="Iterator.get_next")
    def get_next(self) -> object:
        static = mapped(like, self._element)
        leaves = iter(deferred_call(self._take, flatten(static), self._handle))
        return mapped(lambda _: next(leaves), static)

    output_shapes = property(lambda self: get_attribute(self._dataset, "output_shapes"))
    output_types = property(lambda self: get_attribute(self._dataset, "output_types"))


def _awaits_the_end() -> bool:
    return "OutOfRangeError" in usage().words


class EagerIterator(Walk):
    _complete = False
    next = get_next = Walk.__next__


def make_iterator(dataset: Any, one_shot: bool = False) -> object:
    """Walks a data set inside a graph."""
    if isinstance(dataset, Unknown):
        raise dataset.blocks()
    if current().state(Mode).graph is None and not looks_eager():
        set_graph_mode()
    if one_shot and is_building() and dataset._is_fed:
        hints = ["make_initializable_iterator takes the feeds when its initializer is run"]
        fail("graph-value", "a one-shot iterator cannot read a placeholder", hints=hints, raises="ValueError")
    return (
        Iterator(dataset._element, dataset, one_shot)
        if is_building()
        else EagerIterator(dataset._indexed(), shared=True)
    )


def _described(name: str) -> Routine:
    def describe(dataset: object) -> object:
        """What is known of each element."""
        return get_attribute(dataset, name)

    return Routine(f"compat.v1.data.get_{name}", describe)


ROWS = [
    Member("compat.v1.data.Iterator", Iterator),
    Routine("compat.v1.data.make_one_shot_iterator", make_iterator, "dataset", one_shot=True),
    Routine("compat.v1.data.make_initializable_iterator", make_iterator, "dataset, shared_name: _ = None"),
    _described("output_shapes"),
    _described("output_types"),
]
