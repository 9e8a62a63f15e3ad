"""Where a data set's elements come from: tensors, ranges, generators, files and other data sets."""

from __future__ import annotations

from functools import partial, reduce
from itertools import islice
from typing import Any

from tensorcli.binding.deferred import ancestors
from tensorcli.binding.nests import flatten, mapped, packed
from tensorcli.binding.rows import Link, Member, Property, Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.tf.data import streams
from tensorcli.dialects.tf.data.dataset import (
    INFINITE,
    UNKNOWN,
    Dataset,
    components,
    dataset,
    now,
    shapes_for,
    size_now,
)
from tensorcli.dialects.tf.data.streams import without_values
from tensorcli.dialects.tf.graph.functions import TensorSpec
from tensorcli.dialects.tf.graph.mapping import any_row
from tensorcli.dialects.tf.graph.settings import ignored
from tensorcli.dialects.tf.graph.subgraphs import either_of, like
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.lang.containers import Range
from tensorcli.lang.loops import FAR
from tensorcli.lang.protocols import call, iterate, listed
from tensorcli.shapes import Size, size_text, smaller, symbol
from tensorcli.values import Draws, Indexed, Tensor, Unknown, absent, current, dtypes, fail, operand, require_equal
from tensorcli.values.arguments import harmless
from tensorcli.values.building import from_sizes
from tensorcli.values.tensor import TableDraws


def sample_count(tensors: object) -> Size:
    known = [leaf for leaf in flatten(tensors) if isinstance(leaf, Tensor)]
    for leaf in known:
        named = operand(leaf, "one part")
        if not leaf.shape:
            fail("rank", f"{named.name} is a scalar, so it cannot be sliced", named, raises="ValueError")
        if require_equal(known[0].shape[0], leaf.shape[0]) is None:
            first, sizes = operand(known[0], "another"), (known[0].shape[0], leaf.shape[0])
            message = f"{first.name} has {size_text(sizes[0])} samples and {named.name} has {size_text(sizes[1])}"
            fail("sample-count", message, first, named, clash=Clash(*sizes), raises="ValueError")
    return next(
        (leaf.shape[0] for leaf in known if isinstance(leaf.shape[0], int)), known[0].shape[0] if known else symbol()
    )


def any_sample(leaf: Any) -> object:
    if not isinstance(leaf, Tensor):
        return like(leaf)
    row = any_row(leaf, "unknown")
    if leaf.data is not None and leaf.data.size and dtypes.is_integer(leaf.dtype):
        kind = Draws if row.count == 1 else TableDraws
        row.draws = kind(int(leaf.data.min()), int(leaf.data.max()), FAR)  # both ends are certain to come
    return row


def from_tensor_slices(tensors: object) -> Dataset:
    """One element for each row. All the parts must have the same number of rows.

    >>> [batch.shape[0] for batch in tf.data.Dataset.from_tensor_slices(tf.zeros([100, 3])).batch(32)]
    """
    parts = components(tensors)
    current().converted += list(zip(flatten(parts), flatten(tensors))) if isinstance(tensors, tuple) else []
    sample_count(parts)

    def recipe() -> Indexed:
        actual = now(parts)
        count, typical = sample_count(actual), mapped(any_sample, actual)

        def row(leaf: Any, stand_in: Any, position: Size) -> object:
            if not (isinstance(position, int) and isinstance(leaf, Tensor) and leaf.has_data):
                return without_values(stand_in)
            found: Any = POLICY.operate("__getitem__", leaf, position)
            found.draws = stand_in.draws if current().shapes_only else None
            return found

        return Indexed(count, lambda position: mapped(partial(row, position=position), actual, typical))

    sliced = dataset(mapped(any_sample, parts), recipe)
    vars(sliced)["_is_fed"] = any(node.function is None and not node.volatile for node in ancestors(parts, {}))
    return sliced


def from_tensors(tensors: object) -> Dataset:
    """One element."""
    parts = components(tensors)

    def recipe() -> Indexed:
        actual = now(parts)
        return Indexed(1, lambda _: actual)

    return dataset(mapped(like, parts), recipe)


def from_range(*args: object, output_type: object = "int64") -> Dataset:
    """The integers of Python's `range`."""
    dtype = POLICY.to_dtype(output_type)

    def recipe() -> Indexed:
        ends = [size_now(end, "the range") for end in args]
        numbers = Range(*([0, *ends, 1] if len(ends) == 1 else [*ends, 1][:3]))
        return Indexed(
            numbers._count, lambda position: from_sizes([size_now(numbers._at(position), "the range")], (), dtype)
        )

    return dataset(absent((), dtype), recipe)


def zipped(*datasets: object) -> Dataset:
    """Elements side by side, for as long as the shortest data set lasts."""
    nest = datasets[0] if len(datasets) == 1 else datasets
    for leaf in flatten(nest):
        if isinstance(leaf, Unknown):
            raise leaf.blocks()
        if not isinstance(leaf, Dataset):
            fail("argument-type", "only data sets can be zipped", raises="TypeError")

    def recipe() -> Indexed:
        sources = [part._elements() for part in flatten(nest)]
        count = reduce(smaller, [source._count for source in sources])
        return Indexed(count, lambda position: packed(nest, iter([source._at(position) for source in sources])))

    return dataset(mapped(lambda part: part._element, nest), recipe, any(part._uncounted for part in flatten(nest)))


def specs_of(types: object, shapes: object) -> Any:
    sizes = [None] * len(flatten(types)) if shapes is None else shapes_for(types, shapes)
    return packed(types, iter([TensorSpec(*pair) for pair in zip(sizes, flatten(types))]))


def from_generator(
    generator: object,
    output_types: object = None,
    output_shapes: object = None,
    args: object = None,
    output_signature: object = None,
) -> Dataset:
    """What a Python generator yields, which must fit the declared shapes. `check` reads only its first elements."""
    specs = specs_of(output_types, output_shapes) if output_signature is None else output_signature
    element = mapped(lambda spec: spec._stand_in(), specs)

    def admitted(spec: Any, value: Any) -> Any:
        if isinstance(spec, dict):
            return {key: admitted(part, value[key]) for key, part in spec.items()}
        if not isinstance(spec, TensorSpec):
            parts = listed(value)
            if len(parts) != len(spec):
                fail("unpack", f"the generator yields {len(parts)} values, where {len(spec)} were declared")
            return tuple(map(admitted, spec, parts))
        loose = POLICY.to_tensor(value, spec.dtype.name) if isinstance(value, Tensor) else value
        return spec._admit(loose, "the data set")

    def recipe() -> Indexed:
        most = streams.CHECK_BATCH if current().shapes_only else streams.LISTED
        items = islice(iterate(call(generator, *now(listed(args or ())))), most + 1)
        elements = [admitted(specs, item) for item in items]
        typical = without_values(reduce(lambda a, b: mapped(either_of, a, b), elements or [element]))
        if len(elements) <= most:
            return streams.listing(elements, typical)
        return Indexed(symbol(None, most), lambda at: elements[at] if isinstance(at, int) and at < most else typical)

    return dataset(element, recipe, uncounted=True)


def _strings() -> Indexed:
    return Indexed(symbol(low=0), lambda _: absent((), "string"))


@harmless("...")
def from_files() -> Dataset:
    """Strings from files that are not read, so their number is not known."""
    return dataset(absent((), "string"), _strings, uncounted=True)


@harmless("file_pattern shuffle seed name")
def list_files() -> Dataset:
    """The names of files, in a folder that is not read."""
    return dataset(absent((), "string"), _strings)


def counter(start: Size = 0, step: Size = 1, dtype: object = "int64") -> Dataset:
    """The integers from `start`, without end."""
    kind = POLICY.to_dtype(dtype)
    return dataset(absent((), kind), lambda: Indexed(FAR, lambda at: from_sizes([start + at * step], (), kind)))


def cardinality(dataset: Any) -> object:
    """The number of elements, or -1 if they never end."""
    return dataset.cardinality()


def shuffle_and_repeat(count: object = None) -> object:
    """For `Dataset.apply`."""
    return lambda source: source.shuffle(UNKNOWN).repeat(count)


def map_and_batch(batch_size: object, map_func: object = None, drop_remainder: object = False) -> object:
    """For `Dataset.apply`."""
    return lambda source: (source if map_func is None else source.map(map_func)).batch(batch_size, drop_remainder)


ROWS = [
    Routine("data.Dataset.from_tensor_slices", from_tensor_slices),
    Routine("data.Dataset.from_tensors", from_tensors),
    Routine("data.Dataset.range", from_range),
    Routine("data.Dataset.zip", zipped),
    Routine("data.Dataset.from_generator", from_generator),
    Routine("data.Dataset.list_files", list_files),
    Member("data.Dataset", Dataset),
    Member("data.AUTOTUNE data.experimental.AUTOTUNE", -1),
    Member("data.INFINITE_CARDINALITY data.experimental.INFINITE_CARDINALITY", INFINITE),
    Member("data.UNKNOWN_CARDINALITY data.experimental.UNKNOWN_CARDINALITY", UNKNOWN),
    Routine("data.Dataset.counter data.experimental.Counter", counter),
    Routine("data.TFRecordDataset data.TextLineDataset data.FixedLengthRecordDataset", from_files),
    Routine("data.experimental.cardinality", cardinality),
    Property("data.Options data.experimental.AutoShardPolicy", ignored),
    Routine("data.experimental.shuffle_and_repeat", shuffle_and_repeat, "buffer_size: _, count=None, seed: _ = None"),
    Routine(
        "data.experimental.map_and_batch",
        map_and_batch,
        "map_func, batch_size, num_parallel_batches: _ = None, drop_remainder=False, num_parallel_calls: _ = None",
    ),
    Link("compat.v1.contrib.data.Dataset", "tensorflow.data.Dataset"),
    Link("compat.v1.contrib.data.Iterator", "tensorflow.compat.v1.data.Iterator"),
    Link("compat.v1.contrib.data.shuffle_and_repeat", "tensorflow.data.experimental.shuffle_and_repeat"),
    Link("compat.v1.contrib.data.map_and_batch", "tensorflow.data.experimental.map_and_batch"),
    Routine("compat.v1.contrib.data.batch_and_drop_remainder", map_and_batch, "batch_size", drop_remainder=True),
]
