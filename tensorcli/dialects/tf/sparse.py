"""TensorFlow's sparse tensors."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from tensorcli.binding.convert import to_int, to_shape, to_sparse, to_tensor
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import ComputedProperty, Member, Property, Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.tf.dtypes import dtype_of
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.sorting import sorted_segments
from tensorcli.ops.accepts import need_kind, need_rank, same_dtype
from tensorcli.ops.counting import data_count, places_for
from tensorcli.ops.reshape import no_negative
from tensorcli.ops.sparse import arithmetic, entries, layout
from tensorcli.ops.split import select
from tensorcli.ops.types import Axes, DenseOrSparse
from tensorcli.shapes import Shape, Size, less, size_text, smaller
from tensorcli.values import (
    Array,
    DType,
    Failure,
    NotFollowed,
    Object,
    SparseTensor,
    Tensor,
    build,
    dtypes,
    fail,
    np,
    operand,
    unsupported,
    view,
)
from tensorcli.values.fetched import SparseRecord
from tensorcli.values.require import unpictured


class KeywordRequired(Object):
    """Holds the first place of `tf.sparse_split`, so that a call by position fails."""

    def __repr__(self) -> str:
        return "KeywordRequired()"


KEYWORDS_USED = KeywordRequired()


def _need_int64(x: Tensor) -> None:
    if x.dtype != "int64" and x.literal is None:
        named = operand(x)
        hints = [f"convert it with tf.cast({named.name}, tf.int64)"]
        fail("dtype", f"a sparse tensor is indexed in int64, and {named.name} is {x.dtype}", named, hints=hints)


def sparse_tensor(indices: Tensor, values: Tensor, dense_shape: object) -> SparseTensor:
    """Row i of the indices is where value i lies. They may be unordered or outside the shape, until to_dense.

    >>> tf.SparseTensor([[0, 2], [0, 4], [1, 0]], [1, 4, 2], [2, 7])
    """
    _need_int64(indices)
    if isinstance(dense_shape, Tensor):
        _need_int64(to_tensor(POLICY, dense_shape, "dense_shape"))
        need_rank(dense_shape, "dense_shape", 1, 1)
    if isinstance(indices.literal, list | tuple) and indices.count != 0 and indices.dtype == "int32":
        indices = POLICY.to_tensor(indices.literal, "int64")
    return entries.assemble(indices, values, to_shape(POLICY, dense_shape, "dense_shape"))


def sparse_tensor_value(indices: object, values: object, dense_shape: object) -> SparseRecord:
    """What running a sparse tensor gives, and what feeds one: (indices, values, dense_shape)."""
    record: Any = SparseRecord("SparseTensorValue", indices=indices, values=values, dense_shape=dense_shape)
    with suppress(Failure, NotFollowed):  # a named tuple checks nothing
        parts = (to_tensor(POLICY, part, "a part") for part in (indices, values))
        record._sparse = sparse_tensor(next(parts), next(parts), dense_shape)
    made: SparseRecord = record
    return made


def old_split(
    keyword_required: object = KEYWORDS_USED,
    sp_input: object = None,
    num_split: object = None,
    axis: object = None,
    name: object = None,
    split_dim: object = None,
) -> list[SparseTensor]:
    """The axis is cut into parts as equal as can be, and the first ones take what is left over.

    >>> tf.sparse_split(sp_input=tf.SparseTensor([[0, 2], [0, 4], [1, 0]], [1, 4, 2], [2, 7]), num_split=2, axis=1)
    """
    usage = "write tf.sparse_split(sp_input=..., num_split=..., axis=...)"
    if not isinstance(keyword_required, KeywordRequired):
        hints = [usage, "its first parameter, keyword_required, is there only to refuse a call by position"]
        hints += ["as that parameter, KeywordRequired needs its brackets"] * (keyword_required is KeywordRequired)
        fail("arguments", "tf.sparse_split takes keyword arguments only", hints=hints, raises="ValueError")
    for keyword, given in (("sp_input", sp_input), ("num_split", num_split), ("axis", axis)):
        if given is None:
            old = keyword == "axis" and split_dim is not None
            hints = (
                ["split_dim is its deprecated name, and no longer stands in for it: write axis="] if old else [usage]
            )
            fail("arguments", f"tf.sparse_split needs {keyword}", hints=hints, raises="ValueError")
    if split_dim is not None:
        hints = ["split_dim is the deprecated name of axis: leave it out"]
        fail("arguments", "tf.sparse_split got both axis and split_dim", hints=hints, raises="ValueError")
    x = to_sparse(POLICY, sp_input, "sp_input")
    return layout.split(x, to_int(POLICY, num_split, "num_split"), to_int(POLICY, axis, "axis"))


def to_dense(x: SparseTensor, default_value: Tensor | None = None, validate_indices: bool = True) -> Tensor:
    """A dense tensor of the same shape. The entries must be inside it, and in row-major order.

    >>> tf.sparse.to_dense(tf.SparseTensor([[0, 2], [1, 0]], [5, 7], [2, 3]))
    """
    if validate_indices:
        entries.need_ordered(x, "tf.sparse.reorder")
    return entries.to_dense(x, default_value)


def scatter_to_dense(
    indices: Tensor, output_shape: Shape, values: Tensor, default_value: Tensor, validate_indices: bool
) -> Tensor:
    """A dense tensor of output_shape. One index may stand for a row of them, and one value for all."""
    rows = indices if indices.rank > 1 else view(indices, (indices.count, 1), lambda a: a.reshape(-1, 1))
    same_dtype("sparse_to_dense", values, default_value)
    if not values.rank:
        count: Any = rows.shape[0]
        values = build((count,), values.dtype, lambda a: np.full(count, a), values)
    return to_dense(entries.assemble(rows, values, output_shape), default_value, validate_indices)


def transpose(x: SparseTensor, perm: Axes | None = None) -> SparseTensor:
    """Axis i of the result is axis perm[i] of the input; without perm their order is reversed."""
    if perm is not None and min(perm, default=0) < 0:
        fail("axis-range", "the axes of a sparse transpose count from 0, and cannot be negative", operand(x))
    if perm is not None and (len(set(perm)) != len(perm) or len(perm) < x.rank):
        unsupported("a sparse transpose that leaves out an axis is not supported")
    return layout.transpose(x, perm)


def _need_order(*sides: SparseTensor) -> None:
    if any(x.indices.data is not None and (entries.steps(x.indices.data) < 1).any() for x in sides):
        unsupported(
            "what TensorFlow gives here for entries that are out of order is not defined",
            "sort them first with tf.sparse.reorder",
        )


def add(a: DenseOrSparse, b: DenseOrSparse, threshold: float = 0) -> Tensor | SparseTensor:
    """Both have one shape. The sum is sparse if both are."""
    sparse = [side for side in (a, b) if isinstance(side, SparseTensor)]
    if not sparse:
        fail("argument-type", "one operand of tf.sparse.add must be sparse", raises="TypeError")
    if len(sparse) == 2:
        _need_order(*sparse)
    return arithmetic.add(a, b, threshold)


def extreme(a: SparseTensor, b: SparseTensor, ufunc: str) -> SparseTensor:
    """Both have one shape. There is an entry wherever either has one, and a missing one counts as 0."""
    _need_order(a, b)
    return arithmetic.extreme(a, b, ufunc)


def softmax(x: SparseTensor) -> SparseTensor:
    """The places stay, and the entries of each row become shares that add up to 1."""
    _need_order(x)
    return arithmetic.softmax(x)


def reset_shape(x: SparseTensor, new_shape: Shape | None = None) -> SparseTensor:
    """The same entries in a shape that is nowhere smaller, or by default in the smallest that holds them."""
    if new_shape is None:
        return entries.assemble(x.indices, x.values, tuple(places_for(select(x.indices, 1, n)) for n in range(x.rank)))
    result = entries.assemble(x.indices, x.values, new_shape)
    for axis, (old, new) in enumerate(zip(x.shape, new_shape)):
        if less(new, old):
            named = operand(x)
            message = f"reset_shape cannot shrink axis {axis} of {named.name} from {size_text(old)} to {size_text(new)}"
            fail("sparse-shape", message, named, clash=Clash(old, new, "at-most"), raises="ValueError")
    return result


def fill_empty_rows(x: SparseTensor, default_value: Tensor) -> tuple[SparseTensor, Tensor]:
    """(the tensor with an entry at the start of each row that had none, a boolean for each row)."""
    need_rank(default_value, "the default value", 0, 0)
    entries.need_inside(x, [0])
    rows: Any = x.shape[0]
    empty = build((rows,), "bool", lambda at: np.bincount(at[:, 0], minlength=rows) == 0, x.indices)

    def kernel(old: entries.Entries, missing: Array, value: Array) -> entries.Entries:
        starts = np.outer(np.flatnonzero(missing), np.arange(x.rank) == 0)
        indices, values = np.concatenate([old[0], starts]), np.concatenate([old[1], value.repeat(len(starts))])
        order = np.argsort(indices[:, 0], kind="stable")
        return indices[order], values[order]

    dtype, count = same_dtype("fill_empty_rows", x.values, default_value), data_count(entries.entry_count(x) + rows)
    return entries.build_sparse(x.shape, dtype, count, kernel, x, empty, default_value), empty


def to_indicator(x: SparseTensor, vocab_size: Size) -> Tensor:
    """Sparse ids [..., length] give dense booleans [..., vocab_size]."""
    need_kind(x, "iu", "to_indicator")
    places = build(x.indices.shape, "int64", lambda at, ids: np.column_stack([at[:, :-1], ids]), x.indices, x.values)
    marks = build(x.values.shape, "bool", np.ones_like, x.values)
    return entries.to_dense(entries.assemble(places, marks, (*x.shape[:-1], vocab_size)))


def segments(data: Tensor, indices: Tensor, segment_ids: Tensor, num_segments: Size | None, how: str) -> Tensor:
    """The rows at `indices` that have the same id are combined: axis 0 becomes num_segments, or the last id plus 1."""
    need_rank(indices, "the indices", 1, 1)
    need_rank(data, "a segment reduction", 1)
    if not dtypes.is_float(data.dtype):
        unsupported("a sparse segment reduction is supported for floats")
    return unpictured(sorted_segments(resolve("tensorflow.gather")(data, indices), segment_ids, how, num_segments))


def reduce(x: SparseTensor, axis: Axes | None, keepdims: bool, ufunc: str, sparse: bool = False) -> object:
    """The axes given, or all of them, are removed. Only the entries take part, not the zeros between them."""
    if axis is not None:
        axis = tuple({one % x.rank if -x.rank <= one < x.rank else one for one in axis})
    return arithmetic.reduce(x, axis, keepdims, not sparse, ufunc)


def scaled(a: object, b: object, name: str) -> SparseTensor:
    """The entries are multiplied or divided by a dense tensor, which broadcasts to the sparse one's shape."""
    if not isinstance(a, SparseTensor):
        a, b = (b, a) if name == "multiply" else unsupported("dividing by a sparse tensor is not supported")
    x, factor = to_sparse(POLICY, a, "the left side"), to_tensor(POLICY, b, "the right side")
    if factor.rank:
        factor = resolve("tensorflow.gather_nd")(resolve("tensorflow.broadcast_to")(factor, x.shape), x.indices)
    if name == "truediv" and factor.data is not None and not factor.data.all():
        fail("value", "an entry of a sparse tensor cannot be divided by 0", operand(x), at_run=True)
    return entries.with_values(x, resolve(f"tensorflow.{name}")(x.values, factor))


def eye(num_rows: Size, num_columns: Size | None = None, dtype: DType = "float32") -> SparseTensor:
    """[rows, columns], with a 1 on each place of the diagonal."""
    shape = (num_rows, num_rows if num_columns is None else num_columns)
    no_negative(shape, "a size")
    count: Any = smaller(*shape)
    indices = build((count, 2), "int64", lambda: np.arange(count).repeat(2).reshape(-1, 2))
    return entries.assemble(indices, build((count,), dtype, lambda: np.ones(count)), shape)


NAME = "name: _ = None"
INPUT = "sp_input: x"
REDUCE = f"{INPUT}, axis=None, keepdims=None, output_is_sparse: sparse = False, {NAME}"
OLD_REDUCE = f"{INPUT}, axis=None, keepdims=None, reduction_axes: axis = None, keep_dims: keepdims = None"
SEGMENTS = "data, indices, segment_ids"
COMBINERS = ("sum", "mean", "sqrt_n")
CONCAT = "axis=None, sp_inputs: tensors = None"


def _names(name: str, *others: str) -> str:
    return " ".join([f"sparse.{name}", f"compat.v1.sparse_{name}", *others])


def _reduce_rows(name: str, ufunc: str) -> list[Row]:
    old = f"compat.v1.sparse_{name}{{0}} compat.v1.sparse.{name}{{0}}"
    return [
        Row(f"sparse.{name}", reduce, REDUCE, ufunc=ufunc),
        Row(old.format(""), reduce, OLD_REDUCE, ufunc=ufunc),
        Row(old.format("_sparse"), reduce, OLD_REDUCE, ufunc=ufunc, sparse=True),
    ]


ROWS = [
    Row("SparseTensor sparse.SparseTensor", sparse_tensor),
    Routine("compat.v1.SparseTensorValue", sparse_tensor_value),
    Member("compat.v1.KeywordRequired", KeywordRequired),
    ComputedProperty("SparseTensor.indices", entries.part, "x", name="indices"),
    ComputedProperty("SparseTensor.values", entries.part, "x", name="values"),
    ComputedProperty("SparseTensor.dense_shape", entries.part, "x", name="dense_shape"),
    Property("SparseTensor.dtype", dtype_of),
    Row("SparseTensor.with_values", entries.with_values, "x, new_values: values"),
    Row("SparseTensor.__mul__", scaled, "a, b", name="multiply"),
    Row("SparseTensor.__truediv__", scaled, "a, b", name="truediv"),
    Row("sparse.split", layout.split, f"{INPUT}, num_split: parts, axis, {NAME}"),
    Row("compat.v1.sparse_split compat.v1.sparse.split", old_split, note="Takes keywords only."),
    Row("sparse.concat", layout.concat, f"axis, sp_inputs: tensors, expand_nonconcat_dims: widen = False, {NAME}"),
    Row(
        "compat.v1.sparse_concat compat.v1.sparse.concat",
        layout.concat,
        f"{CONCAT}, {NAME}, expand_nonconcat_dim: widen = False, concat_dim: axis = None,"
        " expand_nonconcat_dims: widen = None",
    ),
    Row(_names("reshape"), layout.reshape, f"{INPUT}, shape, {NAME}"),
    Row(_names("reorder"), layout.reorder, f"{INPUT}, {NAME}"),
    Row(_names("transpose"), transpose, f"{INPUT}, perm=None, {NAME}"),
    Row(_names("slice"), layout.window, f"{INPUT}, start, size, {NAME}"),
    Row(_names("retain"), layout.retain, f"{INPUT}, to_retain: keep"),
    Row(_names("add"), add, "a, b, threshold=0, *, thresh: threshold = None"),
    *(Row(_names(name), extreme, f"sp_a: a, sp_b: b, {NAME}", ufunc=name) for name in ("maximum", "minimum")),
    Row(_names("softmax"), softmax, f"{INPUT}, {NAME}"),
    Row(_names("reset_shape"), reset_shape, f"{INPUT}, new_shape=None"),
    Row(_names("fill_empty_rows"), fill_empty_rows, f"{INPUT}, default_value, {NAME}"),
    Row(_names("to_indicator"), to_indicator, f"{INPUT}, vocab_size, {NAME}"),
    *(Row(f"sparse.segment_{how}", segments, f"{SEGMENTS}, num_segments=None, {NAME}", how=how) for how in COMBINERS),
    *(
        Row(f"compat.v1.sparse_segment_{how}", segments, f"{SEGMENTS}, {NAME}, num_segments=None", how=how)
        for how in COMBINERS
    ),
    Row("sparse.expand_dims", layout.expand_dims, f"{INPUT}, axis=-1, {NAME}"),
    Row("sparse.eye", eye, f"num_rows, num_columns=None, dtype='float32', {NAME}"),
    Row("sparse.from_dense", entries.from_dense, f"tensor: x, {NAME}"),
    Row(
        "sparse.to_dense compat.v1.sparse_tensor_to_dense",
        to_dense,
        f"{INPUT}, default_value=None, validate_indices=True, {NAME}",
    ),
    Row(
        "compat.v1.sparse_to_dense",
        scatter_to_dense,
        f"sparse_indices: indices, output_shape, sparse_values: values, default_value=0, validate_indices=True, {NAME}",
    ),
    Row(
        "sparse.sparse_dense_matmul compat.v1.sparse_tensor_dense_matmul compat.v1.sparse.matmul",
        arithmetic.matmul,
        f"sp_a: a, b, adjoint_a: swap_a = False, adjoint_b: swap_b = False, {NAME}",
    ),
    *_reduce_rows("reduce_sum", "add"),
    *_reduce_rows("reduce_max", "maximum"),
]
