"""`keras.ops`: NumPy's ops on TensorFlow's tensors, where numbers are 32 bits wide unless a tensor says otherwise."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.nests import flatten, mapped
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Link, Member, Routine, Row
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.arguments import settings, step, tf
from tensorcli.dialects.tf.graph.aliases import alias
from tensorcli.lang.operators import binary
from tensorcli.lang.protocols import call, get_item
from tensorcli.ops.transpose import require_rank
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size
from tensorcli.values import DType, Object, SparseTensor, Tensor, absent, dtypes, unsupported

_NUMPY = (
    "abs absolute add all amax amin any append arange arccos arcsin arctan arctan2 argmax argmin argsort array average"
    " broadcast_to ceil clip concatenate cos cosh count_nonzero cumprod cumsum diag diagonal diff divide dot einsum"
    " empty arccosh arcsinh arctanh bincount cross digitize dstack identity inner logaddexp quantile rot90 trunc vdot"
    " equal exp expand_dims expm1 eye flip floor floor_divide full full_like greater greater_equal hstack isclose"
    " isfinite isinf isnan less less_equal linspace log log10 log1p log2 logical_and logical_not logical_or logical_xor"
    " matmul max maximum mean median meshgrid min minimum mod moveaxis multiply nan_to_num negative not_equal ones"
    " ones_like outer pad power prod ravel reciprocal repeat reshape roll round sign sin sinh size sort split sqrt"
    " array_split column_stack deg2rad empty_like fabs fliplr flipud fmax fmin fmod hypot isin nanmax nanmean nanmin"
    " nanstd nansum percentile ptp rad2deg bartlett blackman hamming hanning heaviside copysign sinc select"
    " square linalg.det linalg.inv linalg.solve linalg.cholesky"
    " squeeze stack std subtract sum swapaxes take take_along_axis tan tensordot tile trace transpose tri tril triu"
    " true_divide var vstack where zeros zeros_like"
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
    "image.resize": ("image.resize", "images size interpolation:method antialias: crop_to_aspect_ratio:"),
}
_NUMPY_NAMES = {("clip", "x_min"): "a_min", ("clip", "x_max"): "a_max", ("tile", "repeats"): "reps"}
_SEGMENTS = "data, segment_ids, num_segments=None, sorted: _ = False"
# Keras's names for the leading parameters, which NumPy calls otherwise.
_FIRST_NAMES = ("x", "xs", "x1", "x2", "array")


def _narrowed(result: object, given: set[DType]) -> object:
    if not isinstance(result, Tensor):
        return result
    tensor = POLICY.to_tensor(result)
    if tensor.dtype in ("float64", "int64") and tensor.dtype not in given:
        wide = [dtype for dtype in given if dtypes.kind(dtype) == dtypes.kind(tensor.dtype) == "f"]
        narrow = max(wide, key=dtypes.itemsize) if wide else "int32" if tensor.dtype == "int64" else settings().floatx
        tensor = tf("cast", tensor, narrow)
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
            args = (args[0], mapped(lambda size: -1 if size is None else size, (*args, *options.values())[1]))
            options = {}
        given = {leaf.dtype for leaf in flatten(args) if isinstance(leaf, Tensor)}
        if options.get("dtype") is not None:
            options["dtype"] = POLICY.to_dtype(options["dtype"])
            given.add(str(options["dtype"]))
        if name in ("argmax", "argmin", "argsort"):
            given -= {"int64"}
        result = step(f"numpy.{name}", *args, **options)
        return mapped(lambda leaf: _narrowed(leaf, given), result)

    op.__doc__ = f"As np.{name}."
    return op


def _shape(x: Tensor) -> Any:
    """A tuple of sizes, with a scalar tensor for each that is left open."""
    if x.node is None:
        return tuple(x.shape)
    sizes = resolve("tensorflow.shape")(x)
    return tuple(size if isinstance(size, int) else get_item(sizes, axis) for axis, size in enumerate(x.shape))


def _to_tensor(x: object, dtype: DType | None = None, sparse: object = None) -> Any:
    """A tensor of `x`."""
    tensor = POLICY.to_tensor(x)
    return tensor if dtype is None else tf("cast", tensor, dtype)


def _one_hot(x: Tensor, num_classes: Size, axis: int = -1, dtype: DType | None = None) -> Any:
    """Adds an axis of `num_classes`."""
    return tf("one_hot", tf("cast", x, "int64"), num_classes, axis=axis, dtype=dtype or settings().floatx)


def _normalize(x: Tensor, axis: Axes = (-1,), order: object = 2, epsilon: object = None) -> Any:
    """Keeps the shape."""
    return tf("math.l2_normalize", x, axis=axis) if order == 2 else absent(x.shape, x.dtype)


def _patches(images: Tensor, size: Shape, strides: Shape | None = None, padding: str = "valid") -> Tensor:
    """One row for each position of the window, of all the values under it."""
    if len(size) > 2:
        unsupported("patches of volumes are not supported")
    window = size * (2 // len(size))
    moves = window if strides is None else strides * (2 // len(strides))
    batched = images if images.rank != 3 else tf("expand_dims", images, 0)
    rows = tf("nn.avg_pool2d", absent(batched.shape, "float32"), window, moves, padding.upper()).shape[1:3]
    return absent((*images.shape[:-3], *rows, window[0] * window[1] * images.shape[-1]), images.dtype)


def _segments(data: Tensor, segment_ids: Tensor, num_segments: Size | None, name: str) -> Any:
    """One row for each segment."""
    if num_segments is None:
        return tf(f"math.segment_{name}", data, segment_ids)
    return tf(f"math.unsorted_segment_{name}", data, segment_ids, num_segments)


def _randint(shape: Shape, minval: object, maxval: object, dtype: DType = "int32", seed: object = None) -> Any:
    """Random integers of this shape."""
    return tf("random.uniform", shape, minval, maxval, dtype=dtype)


def _categorical(logits: Tensor, num_samples: Size, dtype: DType = "int32", seed: object = None) -> Any:
    """`num_samples` classes for each row."""
    return tf("random.categorical", logits, num_samples, dtype=dtype)


def _attention(query: Tensor, key: Tensor, value: Tensor, *_: object, **__: object) -> Tensor:
    """[batch, steps, heads, features] three times gives the query's shape."""
    for x in (query, key, value):
        require_rank(x, "dot_product_attention", 4, 4)
    scores = tf("einsum", "bth,bsh->bts", *(absent((*x.shape[:2], x.shape[3]), x.dtype) for x in (query, key)))
    mixed = tf("matmul", scores, absent((*value.shape[:2], value.shape[3]), value.dtype))
    return absent((*query.shape[:3], mixed.shape[-1]), query.dtype)


def _updated(inputs: Tensor, *_: object, **__: object) -> Tensor:
    """Keeps the shape."""
    return absent(inputs.shape, inputs.dtype)


def _glu(x: Tensor, axis: int = -1) -> Any:
    """Halves one axis."""
    return _updated(tf("split", x, 2, axis)[0])


def _multi_hot(inputs: Tensor, num_classes: Size, dtype: DType | None = None) -> Tensor:
    """The last axis, of class numbers, becomes one of `num_classes`."""
    return absent((*inputs.shape[:-1], num_classes), dtype or settings().floatx)


def _fori_loop(lower: object, upper: object, body_fun: object, init_val: object) -> Any:
    """Carries a value through `body_fun(i, value)` for each i of the range."""

    def advance(position: object, value: object) -> object:
        return binary("add", position, 1), call(body_fun, position, value)

    loop = resolve("tensorflow.while_loop")
    return get_item(loop(lambda position, _: binary("lt", position, upper), advance, (lower, init_val)), 1)


class SeedGenerator(Object):
    def __init__(self, *_: object, **__: object) -> None:
        pass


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
    Row("ops.slice_update ops.scatter_update ops.rms_normalization ops.layer_normalization", _updated),
    Row("ops.batch_normalization ops.image.rgb_to_hsv ops.image.hsv_to_rgb ops.image.affine_transform", _updated),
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
