"""tf.data.Dataset. It has a static element, and a recipe that gives its elements once any feeds are known."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from tensorcli.binding.convert import to_size
from tensorcli.binding.deferred import is_deferred
from tensorcli.binding.nests import flatten, mapped, packed, require_same_form
from tensorcli.binding.operation import Op, routine
from tensorcli.binding.registry import library
from tensorcli.binding.usage import usage
from tensorcli.dialects.companions.pandas.arrays import values_of
from tensorcli.dialects.tf.data import streams
from tensorcli.dialects.tf.data.streams import without_values
from tensorcli.dialects.tf.fitting import require_dtype
from tensorcli.dialects.tf.graph.api import as_tensor, tf
from tensorcli.dialects.tf.graph.functions import TensorSpec
from tensorcli.dialects.tf.graph.recording import at_once, is_building
from tensorcli.dialects.tf.graph.sessions import as_array, running
from tensorcli.dialects.tf.graph.subgraphs import Subgraph, either_of, like
from tensorcli.dialects.tf.graph.tracing import trace
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import is_open, partial_shape, shape_of
from tensorcli.lang.frames import seen
from tensorcli.lang.iteration import Walk
from tensorcli.lang.loops import FAR
from tensorcli.lang.protocols import call, truth
from tensorcli.shapes import Size, all_known, equal, larger, less, shape_text, size_text, symbol
from tensorcli.values import (
    Indexed,
    Object,
    Tensor,
    Unknown,
    absent,
    current,
    fail,
    operand,
    unsupported,
)
from tensorcli.values.arguments import harmless
from tensorcli.values.building import from_sizes
from tensorcli.values.calls import with_items

Recipe = Callable[[], Indexed]
INFINITE, UNKNOWN = -1, -2  # as cardinalities


def method(signature: str | None = None) -> Callable[[Callable[..., object]], Op]:
    return routine(POLICY, signature)


def now(value: Any) -> Any:
    """What a recipe's argument is in this run."""
    return running().evaluate(value) if is_deferred(value) else value


def size_now(value: object, name: str) -> Size:
    return to_size(POLICY, now(value), name)


def components(nest: object) -> Any:
    """In a data set, tuples and dicts are structure, and a list is one tensor."""
    nest = values_of(seen(nest))
    if isinstance(nest, dict):
        return {key: components(part) for key, part in nest.items()}
    if isinstance(nest, tuple):
        return with_items(nest, [components(part) for part in nest])
    return nest if isinstance(nest, Dataset) or hasattr(nest, "indices") else as_tensor(nest)


def applied(function: object, element: object) -> Any:
    result = call(function, *(element if type(element) is tuple else (element,)))
    return components(tuple(result) if isinstance(result, list) else result)


def _is_uniform(element: object) -> bool:
    return all(isinstance(leaf, Tensor) and all_known(leaf.shape) for leaf in flatten(element))


class _Source:
    """A static method that makes a data set. It is a row of `sources`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._path = f"data.Dataset.{name}"

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return library("tensorflow").find(self._path)


class Dataset(Object):
    _element: Any  # what is known of every element
    _recipe: Recipe
    _is_fed = False  # its elements are cut from a placeholder
    _uncounted = False  # TensorFlow cannot tell how many there are without walking them, though we may
    from_tensor_slices, from_tensors, from_generator = _Source(), _Source(), _Source()
    range, zip, list_files, counter = _Source(), _Source(), _Source(), _Source()

    def _elements(self) -> Indexed:
        """In eager mode they are worked out once."""
        if "_known" in self.__dict__:
            return self.__dict__["_known"]  # type: ignore[no-any-return]
        elements = self._recipe()
        if not self.__dict__["_in_graph"]:
            self.__dict__["_known"] = elements
        return elements

    def _indexed(self) -> Indexed:
        elements = _in_tensorflow(self._elements)
        return Indexed(elements._count, lambda position: _in_tensorflow(elements._at, position))

    def _then(
        self, change: Callable[[Indexed], Indexed], element: object = None, uncounted: bool | None = None
    ) -> Dataset:
        uncounted = self._uncounted if uncounted is None else uncounted
        changed = dataset(self._element if element is None else element, lambda: change(self._elements()), uncounted)
        vars(changed)["_is_fed"] = self._is_fed
        return changed

    def _cardinality(self) -> Size:
        if self._uncounted:
            return UNKNOWN
        count = self._indexed()._count
        return INFINITE if count == FAR else count

    def __iter__(self) -> Walk:
        return Walk(self._indexed(), shared=True)

    def __len__(self) -> Any:
        count = self._cardinality()
        if count == UNKNOWN:
            hints = ["after a filter, a flat_map, a generator or a file, only walking it counts its elements"]
            fail("type", "TensorFlow does not know the length of this data set", hints=hints, raises="TypeError")
        if count == INFINITE:
            fail("type", "this data set never ends, so it has no length", raises="TypeError")
        return count

    def __getitem__(self, key: object) -> NoReturn:
        hints = ["take and skip choose elements, and next(iter(dataset)) gives the first"]
        fail("type", "a data set cannot be indexed", hints=hints, raises="TypeError")

    def __getattr__(self, name: str) -> NoReturn:
        # Our own code asks any value for its shape and dtype, so only what a program alone would ask is refused here.
        if name in ("numpy", "reshape", "astype"):
            hints = ["a data set is not a tensor: map applies a function to each element"]
            fail("attribute", f"a data set has no attribute {name}", hints=hints, raises="AttributeError")
        raise AttributeError(name)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Dataset of {self._element!r}>"

    def _described(self, describe: Callable[[Any, Any], object]) -> Any:
        def one(leaf: Any) -> object:
            if getattr(leaf, "dtype", None) is None:
                return Unknown("the data set's elements are not known")
            sizes = None if leaf.shape is None else [None if is_open(size) else size for size in leaf.shape]
            return describe(shape_of(sizes), tf.as_dtype(leaf.dtype))

        return mapped(one, self._element)

    @property
    def element_spec(self) -> object:
        if not usage().called.isdisjoint({"numpy_function", "py_function"}):
            return Unknown("TensorFlow does not know the shapes that a Python function gives")
        return self._described(TensorSpec)

    output_shapes = property(lambda self: self._described(lambda shape, _: shape))
    output_types = property(lambda self: self._described(lambda _, dtype: dtype))

    @method()
    def cardinality(self) -> Tensor:
        return from_sizes([self._cardinality()], (), "int64")

    @method()
    def as_numpy_iterator(self) -> Walk:
        elements = self._indexed()
        return Walk(Indexed(elements._count, lambda position: mapped(as_array, elements._at(position))), shared=True)

    @method("self, map_func, num_parallel_calls: _ = None, deterministic: _ = None")
    def map(self, map_func: object) -> Dataset:
        if is_building():
            graph = Subgraph(lambda element: applied(map_func, element), self._element)

            def in_graph(source: Indexed) -> Indexed:
                function = graph.bound(now(graph.captures))
                return Indexed(source._count, lambda position: function(source._at(position)))

            return self._then(in_graph, mapped(like, graph.outputs))
        ranked = all(getattr(leaf, "shape", ()) is not None for leaf in flatten(self._element))
        if ranked:
            trace(lambda stand_in: applied(map_func, stand_in), self._element)
        element = applied(map_func, self._element if ranked else without_values(self._elements()._at(0)))
        settled = current().shapes_only and _is_uniform(self._element) and _is_uniform(element)

        def eagerly(source: Indexed) -> Indexed:
            def at(position: Size) -> object:
                return without_values(element) if settled else _quietly(applied, map_func, source._at(position))

            return Indexed(source._count, at)

        loose = element if ranked else without_values(element, lambda leaf: [symbol() for _ in leaf.shape])
        return self._then(eagerly, without_values(loose))

    def _batch(self, size: object, drop: object, element: object, join: Any = None) -> Dataset:
        rows = to_size(POLICY, size, "batch_size") if truth(drop) and not is_deferred(size) else symbol()

        def change(source: Indexed) -> Indexed:
            count = size_now(size, "batch_size")
            if less(count, 1):
                fail("value", f"a batch must have at least one element, not {size_text(count)}")
            return streams.batched(source, count, bool(truth(drop)), _is_uniform(self._element), join)

        return self._then(change, without_values(element, lambda leaf: (rows, *leaf.shape)))

    @method("self, batch_size, drop_remainder=False, num_parallel_calls: _ = None, deterministic: _ = None")
    def batch(self, batch_size: object, drop_remainder: object = False) -> Dataset:
        return self._batch(batch_size, drop_remainder, self._element)

    @method("self, batch_size, padded_shapes=None, padding_values=None, drop_remainder=False")
    def padded_batch(
        self, batch_size: object, padded_shapes: object, padding_values: object, drop_remainder: object
    ) -> Dataset:
        leaves = flatten(self._element)
        shapes = [None] * len(leaves) if padded_shapes is None else shapes_for(self._element, padded_shapes)
        for leaf, shape in zip(leaves, shapes):
            if isinstance(leaf, Tensor) and shape is not None and len(shape) != leaf.rank:
                message = f"this padded shape has {len(shape)} axes, and the element has {leaf.rank}"
                fail("rank", message, operand(leaf, "the element"), raises="ValueError")
        static = [
            leaf if shape is None else like(absent((), leaf.dtype), [symbol() if n is None else n for n in shape])
            for leaf, shape in zip(leaves, shapes)
        ]
        for leaf, value in zip(leaves, flatten(padding_values)):
            if isinstance(leaf, Tensor):
                require_dtype(value, leaf.dtype, "the padding of this element")
        pad = streams.padded([[None if not isinstance(n, int) else n for n in leaf.shape or ()] for leaf in static])
        join = pad if padding_values is None else lambda *args: without_values(pad(*args))
        return self._batch(batch_size, drop_remainder, packed(self._element, iter(static)), join)

    @method()
    def unbatch(self) -> object:
        whole = type(self._element) is tuple
        rows = self.flat_map(lambda *parts: Dataset.from_tensor_slices(parts if whole else parts[0]))
        even = any(isinstance(leaf, Tensor) and all_known(leaf.shape[:1]) for leaf in flatten(self._element))
        return (
            rows
            if isinstance(rows, Unknown)
            else rows._then(lambda source: source, uncounted=self._uncounted or not even)
        )

    @method("self, buffer_size, seed: _ = None, reshuffle_each_iteration: _ = True")
    def shuffle(self, buffer_size: object) -> Dataset:
        if isinstance(buffer_size, int) and buffer_size < 1 and buffer_size != UNKNOWN:
            fail("value", f"a buffer must hold at least one element, not {buffer_size}", raises="InvalidArgumentError")
        return self._then(streams.shuffled)

    @method()
    def repeat(self, count: object = None) -> Dataset:
        times = INFINITE if count is None else count
        settled = isinstance(times, int) and times <= 0
        return self._then(
            lambda source: streams.repeated(source, size_now(times, "count")), uncounted=self._uncounted and not settled
        )

    @method()
    def take(self, count: object) -> Dataset:
        return self._then(lambda source: streams.sliced(source, 0, size_now(count, "count")))

    @method()
    def skip(self, count: object) -> Any:
        if isinstance(count, int) and count < 0:
            return self.take(0)
        return self._then(lambda source: streams.sliced(source, size_now(count, "count")))

    @method()
    def shard(self, num_shards: Size, index: Size) -> Dataset:
        if less(index, num_shards) is False or less(index, 0):
            fail("index-range", f"there is no shard {index} among {num_shards}", raises="InvalidArgumentError")
        return self._then(lambda source: streams.sliced(source, index, None, num_shards))

    @method()
    def concatenate(self, dataset: Any) -> Dataset:
        if isinstance(dataset, Unknown):
            raise dataset.blocks()
        require_same_form(self._element, dataset._element, "the first data set's element", "the second's")
        for first, second in zip(flatten(self._element), flatten(dataset._element)):
            if isinstance(first, Tensor):
                require_dtype(second, first.dtype, "the first data set")
        element, parts = mapped(either_of, self._element, dataset._element), (self, dataset)
        uncounted = any(part._uncounted for part in parts)
        if uncounted and not is_building():
            uncounted = all(part._cardinality() != INFINITE for part in parts)
        return self._then(lambda source: streams.chained(source, dataset._elements(), element), element, uncounted)

    @method()
    def enumerate(self, start: Size = 0) -> Any:
        return Dataset.zip((Dataset.range(start, start + FAR), self))

    @method("self, buffer_size: _")
    def prefetch(self) -> Dataset:
        return self

    @harmless("filename * name")
    def cache(self) -> Dataset:
        return self

    @harmless("options * name")
    def with_options(self) -> Dataset:
        return self

    def apply(self, transformation_func: object) -> object:
        return call(transformation_func, self)

    @method()
    def filter(self, predicate: object) -> Dataset:
        verdicts = self.map(predicate)
        require_dtype(verdict := verdicts._element, "bool", "filter", "ValueError")
        if isinstance(verdict, Tensor) and verdict.shape:
            message = f"filter needs one boolean for each element, and gets {shape_text(verdict.shape)}"
            fail("not-scalar", message, operand(verdict, "the condition"), raises="ValueError")

        def change(source: Indexed) -> Indexed:
            count, answers = source._count, verdicts._elements()
            if not current().shapes_only and isinstance(count, int) and count <= streams.LISTED:
                kept = [truth(answers._at(position)) for position in range(count)]
                if None not in kept:
                    return streams.listing([source._at(at) for at in range(count) if kept[at]], self._element)
            return Indexed(count if count == FAR else symbol(low=0), lambda _: self._element)

        return self._then(change, uncounted=True)

    @method()
    def window(self, size: Size, shift: Size | None = None, stride: Size = 1, drop_remainder: bool = False) -> Dataset:
        if any(less(number, 1) for number in (size, 1 if shift is None else shift, stride)):
            fail("value", "a window's size, shift and stride must be at least 1", raises="InvalidArgumentError")
        step, span = size if shift is None else shift, (size - 1) * stride + 1
        width = size if drop_remainder else symbol()

        def parts(elements: Indexed) -> object:
            def part(number: int, leaf: object) -> Dataset:
                return dataset(leaf, lambda: Indexed(elements._count, lambda at: flatten(elements._at(at))[number]))

            return packed(self._element, iter([part(*pair) for pair in enumerate(flatten(self._element))]))

        def change(source: Indexed) -> Indexed:
            total = source._count
            count = larger((total - span) // step + 1, 0) if drop_remainder else (total + step - 1) // step

            def at(position: Size) -> object:
                own = streams.sliced(source, position * step, size, stride)
                return parts(Indexed(size, own._at) if drop_remainder else own)

            return Indexed(FAR if total == FAR else count, at)

        return self._then(change, parts(Indexed(width, lambda _: self._element)))

    @method()
    def flat_map(self, map_func: object) -> Dataset:
        def inner(element: object) -> Dataset:
            with at_once():
                found = applied(map_func, element)
            return found if isinstance(found, Dataset) else unsupported("what this function gives is not a data set")

        typical = inner(self._element)

        def change(source: Indexed) -> Indexed:
            each, count = typical._elements()._count, source._count
            if isinstance(each, int) and each:
                total = FAR if FAR in (each, count) else count * each
                return Indexed(total, lambda at: inner(source._at(at // each))._elements()._at(at % each))
            if isinstance(count, int) and count <= (streams.CHECK_BATCH if current().shapes_only else streams.LISTED):
                parts = [inner(source._at(position))._elements() for position in range(count)]
                if all_known(counts := [part._count for part in parts]) and sum(counts) <= 100 * streams.LISTED:
                    places = [(part, at) for part, own in zip(parts, counts) for at in range(own)]
                    return Indexed(
                        len(places),
                        lambda n: places[n][0]._at(places[n][1]) if isinstance(n, int) else typical._element,
                    )
            return Indexed(count if count == FAR else symbol(low=0), lambda _: typical._element)

        return self._then(change, typical._element, uncounted=True)

    @harmless("cycle_length block_length num_parallel_calls deterministic name")
    def interleave(self, map_func: object) -> object:
        flat = self.flat_map(map_func)
        return flat if isinstance(flat, Unknown) else flat._then(streams.reordered)

    @method()
    def reduce(self, initial_state: object, reduce_func: object) -> object:
        state, elements = components(initial_state), self._indexed()
        if current().shapes_only or not isinstance(elements._count, int) or elements._count > streams.LISTED:
            after = without_values(components(call(reduce_func, without_values(state), self._element)))
            for old, new in zip(flatten(state), flatten(after)):
                if isinstance(old, Tensor) and isinstance(new, Tensor):
                    require_dtype(new, old.dtype, "the state of this reduction")
                    if old.shape != new.shape:
                        unsupported("a reduction whose state changes shape is not supported")
            return after
        for element in elements:
            state = components(call(reduce_func, state, element))
        return state

    @method()
    def get_single_element(self) -> object:
        elements = self._indexed()
        if equal(elements._count, 1) is False:
            fail("value", "get_single_element needs a data set of one element", raises="InvalidArgumentError")
        return elements._at(0)

    def make_one_shot_iterator(self) -> Any:
        return tf.compat.v1.data.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: object = None) -> Any:
        return tf.compat.v1.data.make_initializable_iterator(self)


def dataset(element: object, recipe: Recipe, uncounted: bool = False) -> Dataset:
    made = object.__new__(Dataset)
    made.__dict__.update(_element=element, _recipe=recipe, _in_graph=is_building(), _uncounted=uncounted)
    return made


@routine(POLICY, name="Dataset")
def _in_tensorflow(function: Any, *args: object) -> Any:
    with at_once():
        return function(*args)


def _quietly(function: Callable[..., object], *args: object) -> object:
    """TensorFlow runs a mapped function's Python only once, so it prints only once."""
    context = current()
    muted, context.muted = context.muted, True
    try:
        return function(*args)
    finally:
        context.muted = muted


def shapes_for(nest: object, shapes: Any) -> list[Any]:
    """One shape for each leaf of `nest`, from a nest of shapes in which None and -1 are open."""
    if isinstance(nest, dict):
        return [shape for key in sorted(nest, key=str) for shape in shapes_for(nest[key], shapes[key])]
    if isinstance(nest, list | tuple):
        return [shape for pair in zip(nest, shapes) for shape in shapes_for(*pair)]
    items = [shapes] if isinstance(shapes, int) else shapes
    return [partial_shape([None if n == -1 else n for n in items] if isinstance(items, list | tuple) else items)]
