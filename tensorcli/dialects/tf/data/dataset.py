"""tf.data.Dataset. It has a static element, and a recipe that gives its elements once any feeds are known."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, NoReturn

from tensorcli.binding.convert import to_size
from tensorcli.binding.deferred import is_deferred
from tensorcli.binding.nests import flatten, mapped, packed
from tensorcli.binding.operation import Op, routine
from tensorcli.dialects.companions.pandas.arrays import values_of
from tensorcli.dialects.tf.data import streams
from tensorcli.dialects.tf.data.streams import without_values
from tensorcli.dialects.tf.graph.api import as_tensor, tf
from tensorcli.dialects.tf.graph.functions import TensorSpec
from tensorcli.dialects.tf.graph.recording import at_once, is_building
from tensorcli.dialects.tf.graph.sessions import as_array, running
from tensorcli.dialects.tf.graph.subgraphs import Subgraph, either_of, like
from tensorcli.dialects.tf.graph.tracing import trace
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import is_open, partial_shape, shape_of
from tensorcli.lang.containers import Walk
from tensorcli.lang.frames import seen
from tensorcli.lang.loops import FAR
from tensorcli.lang.protocols import call, listed, truth
from tensorcli.shapes import Size, all_known, equal, larger, less, size_text, symbol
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
from tensorcli.values.building import from_sizes
from tensorcli.values.calls import with_items

Recipe = Callable[[], Indexed]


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


class Dataset(Object):
    _element: Any  # what is known of every element
    _recipe: Recipe
    _is_fed = False  # its elements are cut from a placeholder
    from_tensor_slices: ClassVar[Any]  # these three are among the constructors that `sources` adds
    zip: ClassVar[Any]
    range: ClassVar[Any]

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

    def _then(self, change: Callable[[Indexed], Indexed], element: object = None) -> Dataset:
        changed = dataset(self._element if element is None else element, lambda: change(self._elements()))
        vars(changed)["_is_fed"] = self._is_fed
        return changed

    def __iter__(self) -> Walk:
        return Walk(self._indexed(), shared=True)

    def __len__(self) -> Any:
        count = self._indexed()._count
        return (
            fail("type", "this data set never ends, so it has no length", raises="TypeError") if count == FAR else count
        )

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
        return f"<Dataset element_spec={self.element_spec!r}>"

    def _described(self, describe: Callable[[Any, Any], object]) -> Any:
        def one(leaf: Any) -> object:
            if getattr(leaf, "dtype", None) is None:
                return Unknown("the data set's elements are not known")
            sizes = None if leaf.shape is None else [None if is_open(size) else size for size in leaf.shape]
            return describe(shape_of(sizes), tf.as_dtype(leaf.dtype))

        return mapped(one, self._element)

    element_spec = property(lambda self: self._described(TensorSpec))
    output_shapes = property(lambda self: self._described(lambda shape, _: shape))
    output_types = property(lambda self: self._described(lambda _, dtype: dtype))

    @method()
    def cardinality(self) -> Tensor:
        count = self._indexed()._count
        return from_sizes([-1 if count == FAR else count], (), "int64")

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
        pad = streams.padded(shapes)
        join = pad if padding_values is None else lambda *args: without_values(pad(*args))
        return self._batch(batch_size, drop_remainder, packed(self._element, iter(static)), join)

    @method()
    def unbatch(self) -> Any:
        whole = type(self._element) is tuple
        return self.flat_map(lambda *parts: Dataset.from_tensor_slices(parts if whole else parts[0]))

    @method("self, buffer_size: _ = None, seed: _ = None, reshuffle_each_iteration: _ = True")
    def shuffle(self) -> Dataset:
        return self._then(streams.shuffled)

    @method()
    def repeat(self, count: object = None) -> Dataset:
        return self._then(lambda source: streams.repeated(source, None if count is None else size_now(count, "count")))

    @method()
    def take(self, count: object) -> Dataset:
        return self._then(lambda source: streams.sliced(source, 0, size_now(count, "count")))

    @method()
    def skip(self, count: object) -> Dataset:
        return self._then(lambda source: streams.sliced(source, size_now(count, "count")))

    @method()
    def shard(self, num_shards: Size, index: Size) -> Dataset:
        return self._then(lambda source: streams.sliced(source, index, None, num_shards))

    @method()
    def concatenate(self, dataset: Any) -> Dataset:
        element = mapped(either_of, self._element, dataset._element)
        return self._then(lambda source: streams.chained(source, dataset._elements(), element), element)

    @method()
    def enumerate(self, start: Size = 0) -> Any:
        return Dataset.zip((Dataset.range(start, start + FAR), self))

    def prefetch(self, *_: object, **__: object) -> Dataset:
        return self

    cache = with_options = ignore_errors = prefetch

    def apply(self, transformation_func: object) -> object:
        return call(transformation_func, self)

    @method()
    def filter(self, predicate: object) -> Dataset:
        verdicts = self.map(predicate)

        def change(source: Indexed) -> Indexed:
            count, answers = source._count, verdicts._elements()
            if not current().shapes_only and isinstance(count, int) and count <= streams.LISTED:
                kept = [truth(answers._at(position)) for position in range(count)]
                if None not in kept:
                    return streams.listing([source._at(at) for at in range(count) if kept[at]], self._element)
            return Indexed(count if count == FAR else symbol(low=0), lambda _: self._element)

        return self._then(change)

    @method()
    def window(self, size: Size, shift: Size | None = None, stride: Size = 1, drop_remainder: bool = False) -> Dataset:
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

    @method("self, map_func, cycle_length=None, block_length: _ = None, num_parallel_calls: _ = None")
    def flat_map(self, map_func: object, cycle_length: object = None) -> Dataset:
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

        flat = self._then(change, typical._element)
        return flat if cycle_length is None else flat.shuffle()

    def interleave(self, map_func: object, *_: object, **__: object) -> Any:
        return self.flat_map(map_func, True)

    @method()
    def reduce(self, initial_state: object, reduce_func: object) -> object:
        state, elements = components(initial_state), self._indexed()
        if current().shapes_only or not isinstance(elements._count, int) or elements._count > streams.LISTED:
            return without_values(components(call(reduce_func, without_values(state), self._element)))
        for element in elements:
            state = components(call(reduce_func, state, element))
        return state

    @method()
    def get_single_element(self) -> object:
        elements = self._indexed()
        if equal(elements._count, 1) is False:
            fail("value", "get_single_element needs a data set of one element", raises="InvalidArgumentError")
        return elements._at(0)

    def _thinned(self, source: Indexed) -> Indexed:
        return Indexed(symbol(low=0), lambda _: self._element)

    def unique(self, name: object = None) -> Dataset:
        return self._then(self._thinned)

    def take_while(self, predicate: object, name: object = None) -> Dataset:
        self.map(predicate)
        return self._then(self._thinned)

    def rebatch(self, batch_size: object, drop_remainder: object = False, name: object = None) -> Any:
        if isinstance(batch_size, list):
            unsupported("rebatching into several sizes is not supported")
        return self.unbatch().batch(batch_size, drop_remainder)

    @method()
    def scan(self, initial_state: object, scan_func: object) -> Dataset:
        state = without_values(components(initial_state))
        element = without_values(components(listed(call(scan_func, state, self._element))[1]))
        return self._then(lambda source: Indexed(source._count, lambda _: element), element)

    @method()
    def bucket_by_sequence_length(self, element_length_func: object, *_: object, **options: object) -> Dataset:
        self.map(element_length_func)
        element = self.padded_batch(1, options.get("padded_shapes"))._element
        return self._then(lambda _: Indexed(symbol(low=0), lambda _: element), element)

    def make_one_shot_iterator(self) -> Any:
        return tf.compat.v1.data.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: object = None) -> Any:
        return tf.compat.v1.data.make_initializable_iterator(self)


def dataset(element: object, recipe: Recipe) -> Dataset:
    made = object.__new__(Dataset)
    made.__dict__.update(_element=element, _recipe=recipe, _in_graph=is_building())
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
