"""TensorFlow's new tensors and casts."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.binding.convert import to_shape
from tensorcli.binding.rows import Row
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Reshape
from tensorcli.dialects.tf.mode import in_graph_mode
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.ops import casts, creation
from tensorcli.ops.bytes_view import recast
from tensorcli.ops.literals import Leaves
from tensorcli.ops.promotion import integer_range, tf_converts
from tensorcli.ops.queries import merged
from tensorcli.ops.types import DenseOrSparse, SizeList
from tensorcli.shapes import Shape, Size, all_known, product, shape_text, size_text
from tensorcli.values import (
    Array,
    DType,
    SparseTensor,
    Tensor,
    build,
    current,
    dtypes,
    fail,
    np,
    operand,
    requires,
    unsupported,
)


def convert(value: Tensor, dtype: DType | None = None, dtype_hint: DType | None = None) -> Tensor:
    """The nesting of the lists is the shape. A tensor must already have the dtype that is asked for."""
    if dtype is None:
        dtype = dtype_hint if dtype_hint and tf_converts(value, dtype_hint) else value.dtype
    # 1.x also makes booleans of 0 and 1.
    if not tf_converts(value, dtype) and not (dtype == "bool" and value.literal is not None and in_graph_mode()):
        named = operand(value, "the value")
        hints = [f"tf.cast({named.name}, tf.{dtype}) does"]
        message = f"{named.name} is {value.dtype}, which TensorFlow does not turn into {dtype} unasked"
        fail("dtype", message, named, hints=hints)
    if value.literal is None:
        return value
    if isinstance(value.literal, Tensor):
        return creation.owned(casts.converted(value, dtype))
    return creation.owned(casts.cast(value, dtype))


def constant(value: Tensor, dtype: DType | None = None, shape: Shape | None = None, repeats: bool = False) -> Tensor:
    """The nesting of the lists is the shape; with `shape`, the values are reshaped to it, or one value fills it.

    >>> tf.constant([1, 2, 3, 4, 5, 6], shape=[2, 3])
    """
    if value.literal is None and not in_graph_mode():
        given = next((original for tensor, original in current().converted if tensor is value), None)
        if isinstance(given, list | tuple) and any(leaf.dialect is POLICY for leaf in Leaves(given).tensors):
            fail("argument-type", "tf.constant does not join tensors", hints=["tf.stack does"], raises="ValueError")
    x = casts.alias(convert(value, dtype))
    if shape is None:
        return x
    wanted = product(creation.require_sizes(shape))
    # 1.x repeats the last value of a short list.
    repeats = repeats and in_graph_mode() and not isinstance(value.literal, Tensor)
    fills = x.count == 1 and (x.rank <= 1 or in_graph_mode())
    if not fills and not requires(x.count, "<=" if repeats else "==", wanted):
        named = operand(value, "the value")
        message = f"{named.name} has {size_text(x.count)} elements, and {shape_text(shape)} takes {size_text(wanted)}"
        fail("reshape-size", message, named, figure=Reshape(named, shape, None), clash=Clash(x.count, wanted))

    def kernel(a: Array) -> object:
        assert all_known(shape)
        flat = a.reshape(-1) if a.size else np.zeros(1, a.dtype)
        return flat[np.minimum(np.arange(np.prod(shape, dtype=int)), len(flat) - 1)].reshape(shape)

    return build(shape, x.dtype, kernel, x, on_symbols=True)


def fill(dims: object, value: Tensor) -> Tensor:
    """The given shape, filled with one scalar."""
    if value.rank and not (value.shape == (1,) and not in_graph_mode()):
        fail("not-scalar", f"the fill value must be a scalar, not {value!r}", operand(value))
    if value.rank:
        value = build((), value.dtype, lambda a: a[0], value)
    return creation.full(to_shape(POLICY, dims, "dims"), value)


def eye(rows: Size, columns: Size | None, batch: SizeList | None, dtype: DType | None) -> Tensor:
    """[*batch_shape, rows, columns], with 1 on the diagonal and 0 elsewhere."""
    return creation.eye(rows, columns, 0, dtype, batch)


def cast(x: Tensor, dtype: DType) -> Tensor:
    """The shape is kept. Floats become integers by dropping their fraction.

    >>> tf.cast(tf.constant(2.2), tf.float64)
    """
    if (x.dtype == "string") != (dtype == "string"):
        named = operand(x)
        hints = [f"{'tf.strings.to_number' if x.dtype == 'string' else 'tf.as_string'}({named.name}) does that"]
        fail("dtype", f"cast does not turn {x.dtype} into {dtype}", named, hints=hints, at_run=True)
    return casts.cast(convert(x), dtype)


def saturate_cast(x: Tensor, dtype: DType) -> Tensor:
    """The shape is kept. What an integer dtype cannot hold becomes the nearest end of its range."""
    if not dtypes.is_integer(dtype) or dtypes.itemsize(dtype) > 2 or dtypes.kind(x.dtype) not in "iuf":
        unsupported("saturate_cast is supported from real numbers to integers of 8 or 16 bits")
    return build(x.shape, dtype, lambda a: a.astype(np.float64).clip(*integer_range(dtype)), x)


def bitcast(x: Tensor, dtype: DType) -> Tensor:
    """The same bytes as another dtype. A narrower one adds a last axis, and a wider one uses up the last axis."""
    old, new = dtypes.itemsize(x.dtype), dtypes.itemsize(dtype)
    if old >= new:
        return recast(x, (*x.shape, *[old // new] * (old > new)), dtype)
    hints = [f"{new // old} of {x.dtype} make one {dtype}"]
    return recast(x, merged(x, [*[None] * (x.rank - 1), new // old], "shape-mismatch", hints)[:-1], dtype)


def on_entries(rule: Callable[..., Tensor]) -> Callable[..., Tensor | SparseTensor]:
    """The form of an elementwise rule that also takes a sparse tensor, and acts on its entries."""

    def either(x: DenseOrSparse, dtype: DType = "") -> Tensor | SparseTensor:
        options = {"dtype": dtype} if dtype else {}
        if isinstance(x, SparseTensor):
            return SparseTensor(x.indices, rule(x.values, **options), x.shape)
        return rule(x, **options)

    either.__doc__ = rule.__doc__
    return either


def identity_n(tensors: list[Tensor]) -> list[Tensor]:
    """The same shapes and values."""
    return [identity(x) for x in tensors]


def identity(x: Tensor) -> Tensor:
    """The same shape and values."""
    return casts.copy(x)


_NEW = "shape, dtype=None, name: _ = None"
_LIKE = "dtype=None, name: _ = None, optimize: _ = True"
_OLD_CASTS = {"float": "float32", "double": "float64", "int32": "int32", "int64": "int64", "bfloat16": "bfloat16"}

ROWS = [
    Row("constant", constant, "value, dtype=None, shape=None, name: _ = None"),
    Row(
        "compat.v1.constant",
        constant,
        "value, dtype=None, shape=None, name: _ = None, verify_shape=False",
        repeats=True,
    ),
    Row("convert_to_tensor", convert, "value, dtype=None, dtype_hint=None, name: _ = None"),
    Row(
        "compat.v1.convert_to_tensor",
        convert,
        "value, dtype=None, name: _ = None, preferred_dtype: dtype_hint = None, dtype_hint=None",
    ),
    Row("zeros", creation.zeros, _NEW),
    Row("ones", creation.ones, _NEW),
    Row("zeros_like", creation.zeros_like, f"input: x, {_LIKE}"),
    Row("ones_like", creation.ones_like, f"input: x, {_LIKE}"),
    Row("compat.v1.zeros_like", creation.zeros_like, f"tensor: x, {_LIKE}"),
    Row("compat.v1.ones_like", creation.ones_like, f"tensor: x, {_LIKE}"),
    Row("fill", fill, "dims, value, name: _ = None"),
    Row(
        "eye linalg.eye",
        eye,
        "num_rows: rows, num_columns: columns = None, batch_shape: batch = None, dtype=None, name: _ = None",
    ),
    Row("saturate_cast dtypes.saturate_cast", saturate_cast, "value: x, dtype, name: _ = None"),
    Row("bitcast", bitcast, "input: x, type: dtype, name: _ = None"),
    Row("identity_n", identity_n, "input: tensors, name: _ = None"),
    Row("cast dtypes.cast", on_entries(cast), "x, dtype, name: _ = None"),
    *(
        Row(f"compat.v1.to_{name}", on_entries(cast), "x, name: _ = None", dtype=dtype)
        for name, dtype in _OLD_CASTS.items()
    ),
    Row("identity stop_gradient", on_entries(identity), "input: x, name: _ = None"),
]
