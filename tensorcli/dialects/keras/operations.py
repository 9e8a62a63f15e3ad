"""`keras.ops`: NumPy's ops on TensorFlow's tensors, where numbers are 32 bits wide unless a tensor says otherwise."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.nests import flatten, mapped
from tensorcli.binding.policy import DTypeObject
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Link, Member, Routine, Row
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.activations import like
from tensorcli.dialects.keras.arguments import no_effect, settings, step, tf
from tensorcli.dialects.tf.graph.aliases import alias
from tensorcli.lang.operators import binary
from tensorcli.lang.protocols import call, get_item
from tensorcli.ops.transpose import require_rank
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size
from tensorcli.values import DType, Object, SparseTensor, Tensor, absent, dtypes, unsupported
from tensorcli.values.arguments import harmless

_REDUCTIONS = "all amax amin any argmax argmin max mean median min prod std sum var"
_CREATIONS = "arange array empty eye full full_like ones ones_like tri zeros zeros_like"
_NUMPY = (
    f"{_REDUCTIONS} {_CREATIONS} abs absolute add append arccos arcsin arctan arctan2 argsort broadcast_to ceil clip"
    " concatenate cos cosh count_nonzero cumprod cumsum diag diagonal diff divide dot einsum equal exp expand_dims"
    " expm1 flip floor floor_divide greater greater_equal hstack isclose isfinite isinf isnan less less_equal linspace"
    " log log10 log1p log2 logical_and logical_not logical_or logical_xor matmul maximum meshgrid minimum mod moveaxis"
    " multiply nan_to_num negative not_equal outer pad power ravel reciprocal repeat reshape roll round sign sin sinh"
    " size sort split sqrt square squeeze stack subtract swapaxes take take_along_axis tan tensordot tile trace"
    " transpose tril triu true_divide vstack where"
)
_TENSORFLOW = {"cast": "cast", "cond": "cond", "while_loop": "while_loop"} | {
    name: f"math.{name}" for name in ("rsqrt", "erf", "erfc", "erfinv")
}
# TensorFlow's op, and Keras's parameters.
_ALIASES = {
    "stop_gradient": ("stop_gradient", "variable:input"),
    "unstack": ("unstack", "x:value num axis"),
    "slice": ("slice", "inputs:input_ start_indices:begin shape:size"),
    "map": ("vectorized_map", "f:fn xs:elems"),
    "vectorized_map": ("vectorized_map", "function:fn elements:elems"),
    "scatter": ("scatter_nd", "indices values:updates shape"),
    "top_k": ("math.top_k", "x:input k sorted is_stable:"),
    "divide_no_nan": ("math.divide_no_nan", "x1:x x2:y"),
    "logsumexp": ("math.reduce_logsumexp", "x:input_tensor axis keepdims"),
    "norm": ("norm", "x:tensor ord axis keepdims"),
    "linalg.norm": ("norm", "x:tensor ord axis keepdims"),
    "moments": ("nn.moments", "x axes keepdims synchronized:"),
    "image.rgb_to_grayscale": ("image.rgb_to_grayscale", "images"),
    "image.resize": (
        "image.resize",
        "images size interpolation:method antialias: crop_to_aspect_ratio: pad_to_aspect_ratio:",
    ),
}
_NUMPY_NAMES = {("clip", "x_min"): "a_min", ("clip", "x_max"): "a_max", ("tile", "repeats"): "reps"}
_SEGMENTS = "data, segment_ids, num_segments=None, sorted: _ = False"
# Keras's names for the leading parameters, which NumPy calls otherwise.
_FIRST_NAMES = ("x", "xs", "x1", "x2", "array")


def _dtype_for(name: str, found: DType, given: set[DType]) -> DType:
    """Keras's dtype for a result that NumPy gives as `found`. It widens no float, and avoids 64 bits."""
    floats = [dtype for dtype in given if dtypes.is_float(dtype)]
    if dtypes.is_float(found) or name in ("floor", "ceil", "full"):
        wide = "int64" in given and name in ("mean", "std", "var")
        return max(floats, key=dtypes.itemsize) if floats else "float64" if wide else settings().floatx
    return found if found in given and not name.startswith(("arg", "count")) else found.replace("int64", "int32")


def _narrowed(name: str, result: object, given: set[DType], asked: DType | None) -> object:
    if not isinstance(result, Tensor):
        return result
    tensor = POLICY.to_tensor(result)
    if (dtype := asked or _dtype_for(name, tensor.dtype, given)) != tensor.dtype:
        tensor = tf("cast", tensor, dtype)
    tensor = tensor.copy()
    tensor.scalar, tensor.strides, tensor.step, tensor.node = False, None, None, None
    return tensor


def _like_numpy(name: str) -> Callable[..., object]:
    def op(*args: object, **options: object) -> Any:
        args += tuple(options.pop(keyword) for keyword in _FIRST_NAMES if keyword in options)
        options = {_NUMPY_NAMES.get((name, keyword), keyword): value for keyword, value in options.items()}
        if options.pop("sparse", False):
            unsupported(f"a sparse result of {name} is not supported")
        if name == "reshape":
            args, options = (*args, *options.values()), {}
            args = (*args[:1], *(mapped(lambda size: -1 if size is None else size, shape) for shape in args[1:2]))
        given = {leaf.dtype for leaf in flatten(args) if isinstance(leaf, Tensor)}
        if name in _REDUCTIONS.split() and len(args) == 3:
            args, options["keepdims"] = args[:2], args[-1]
        if name in _CREATIONS.split() and len(args) > 1 and isinstance(args[-1], str | DTypeObject):
            args, options["dtype"] = args[:-1], args[-1]
        asked = None if options.get("dtype") is None else POLICY.to_dtype(options["dtype"])
        result = step(f"numpy.{name}", *args, **(options | ({"dtype": asked} if asked else {})))
        return mapped(lambda leaf: _narrowed(name, leaf, given, asked), result)

    op.__doc__ = f"As np.{name}."
    return op


def _shape(x: Tensor) -> Any:
    """A tuple of sizes, with a scalar tensor for each that is left open."""
    if x.node is None:
        return tuple(x.shape)
    sizes = resolve("tensorflow.shape")(x)
    return tuple(size if isinstance(size, int) else get_item(sizes, axis) for axis, size in enumerate(x.shape))


def _to_tensor(x: object, dtype: DType | None = None, sparse: object = None) -> object:
    """A tensor of `x`."""
    tensor = POLICY.to_tensor(x)
    return tensor if dtype is None else tf("cast", tensor, dtype)


def _one_hot(x: Tensor, num_classes: Size, axis: int = -1, dtype: DType | None = None) -> object:
    """Adds an axis of `num_classes`."""
    return tf("one_hot", tf("cast", x, "int64"), num_classes, axis=axis, dtype=dtype or settings().floatx)


def _normalize(x: Tensor, axis: Axes = (-1,), order: object = 2, epsilon: object = None) -> object:
    """Keeps the shape."""
    return tf("math.l2_normalize", x, axis=axis) if order == 2 else absent(x.shape, x.dtype)


def _patches(images: Tensor, size: Shape, strides: Shape | None = None, *, padding: str = "valid") -> Tensor:
    """One row for each position of the window, of all the values under it."""
    if len(size) > 2:
        unsupported("patches of volumes are not supported")
    window = size * (2 // len(size))
    moves = window if strides is None else strides * (2 // len(strides))
    batched = images if images.rank != 3 else tf("expand_dims", images, 0)
    rows = tf("nn.avg_pool2d", absent(batched.shape, "float32"), window, moves, padding.upper()).shape[1:3]
    return absent((*images.shape[:-3], *rows, window[0] * window[1] * images.shape[-1]), images.dtype)


def _segments(data: Tensor, segment_ids: Tensor, num_segments: Size | None, name: str) -> object:
    """One row for each segment."""
    if num_segments is None:
        return tf(f"math.segment_{name}", data, segment_ids)
    return tf(f"math.unsorted_segment_{name}", data, segment_ids, num_segments)


def _randint(shape: Shape, minval: object, maxval: object, dtype: DType = "int32", seed: object = None) -> object:
    """Random integers of this shape."""
    return tf("random.uniform", shape, minval, maxval, dtype=dtype)


def _categorical(logits: Tensor, num_samples: Size, dtype: DType = "int32", seed: object = None) -> object:
    """`num_samples` classes for each row."""
    return tf("random.categorical", logits, num_samples, dtype=dtype)


@harmless("* scale is_causal flash_attention")
def _attention(query: Tensor, key: Tensor, value: Tensor) -> object:
    """[batch, steps, heads, features] three times gives the query's shape."""
    for x in (query, key, value):
        require_rank(x, "dot_product_attention", 4, 4)
    if query.shape[2] != key.shape[2]:
        unsupported("dot_product_attention is not supported with fewer heads for the keys")
    scores = tf("einsum", "btnh,bsnh->bnts", like(query), like(key))
    return tf("einsum", "bnts,bsnh->btnh", scores, like(value))


def _slice_update(inputs: Tensor, start_indices: object, updates: Tensor) -> Tensor:
    """Keeps the shape."""
    require_rank(updates, "slice_update", inputs.rank, inputs.rank)
    return like(inputs)


def _glu(x: Tensor, axis: int = -1) -> Tensor:
    """Halves one axis."""
    return like(tf("split", x, 2, axis)[0])


def _multi_hot(inputs: Tensor, num_classes: Size, *, dtype: DType | None = None) -> Tensor:
    """The last axis, of class numbers, becomes one of `num_classes`."""
    return absent((*inputs.shape[:-1], num_classes), dtype or settings().floatx)


def _fori_loop(lower: object, upper: object, body_fun: object, init_val: object) -> object:
    """Carries a value through `body_fun(i, value)` for each i of the range."""

    def advance(position: object, value: object) -> object:
        return binary("add", position, 1), call(body_fun, position, value)

    loop = resolve("tensorflow.while_loop")
    return get_item(loop(lambda position, _: binary("lt", position, upper), advance, (lower, init_val)), 1)


class SeedGenerator(Object):
    __init__ = no_effect


ROWS: list[Entry] = [
    *(Row(f"ops.{name} ops.numpy.{name}", _like_numpy(name)) for name in _NUMPY.split()),
    *(Link(f"ops.{name}", f"tensorflow.{target}") for name, target in _TENSORFLOW.items()),
    *(alias(f"ops.{name}", f"tensorflow.{op}", parameters) for name, (op, parameters) in _ALIASES.items()),
    Routine("ops.shape", _shape),
    Routine("ops.is_tensor", lambda x: isinstance(x, Tensor | SparseTensor) and x.dialect is POLICY),
    Row("ops.convert_to_tensor", _to_tensor),
    Row("ops.one_hot ops.nn.one_hot", _one_hot),
    Row("ops.normalize", _normalize),
    Row("ops.image.extract_patches", _patches),
    Row("ops.dot_product_attention ops.nn.dot_product_attention", _attention),
    Row("ops.slice_update", _slice_update),
    Row("ops.glu activations.glu", _glu),
    Row("ops.multi_hot", _multi_hot),
    Routine("ops.fori_loop", _fori_loop),
    Row("random.randint", _randint),
    Row("random.categorical", _categorical),
    Member("random.SeedGenerator", SeedGenerator),
    Row("ops.segment_sum", _segments, _SEGMENTS, name="sum"),
    Row("ops.segment_max", _segments, _SEGMENTS, name="max"),
    Routine("ops.dtype", lambda x: x.dtype),
    Link("ops.rearrange", "einops.rearrange"),
]
