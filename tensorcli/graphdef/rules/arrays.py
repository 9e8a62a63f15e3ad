"""Making, reshaping, joining, slicing and gathering."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tensorcli.dialects.tf.indexing import require_one_each
from tensorcli.graphdef.constants import constant
from tensorcli.graphdef.edges import open_sizes, opened
from tensorcli.graphdef.rules.call import (
    Call,
    Open,
    Outputs,
    Rule,
    any_integer,
    data_sized,
    like,
    passed_on,
    shape_of,
    shaped_by,
    tf,
    with_range,
)
from tensorcli.ops import queries
from tensorcli.shapes import Shape, Size, all_known, larger, product, symbol
from tensorcli.values import Tensor, absent, dtypes, np
from tensorcli.values.building import MAX_SYMBOLS, from_sizes

LAST_WITHOUT_SCALAR_PLACEHOLDERS = 21  # up to this GraphDef version, an empty shape meant an open rank


def placeholder(c: Call) -> Shape | None:
    legacy = c.op == "Placeholder" and c.producer <= LAST_WITHOUT_SCALAR_PLACEHOLDERS
    return None if legacy and not c["shape"] else opened(c["shape"])


def vector(sizes: Sequence[Size], dtype: str) -> Tensor:
    return from_sizes(sizes, (len(sizes),), dtype)


def shapes(c: Call) -> Outputs:
    return [data_sized() if edge.shape is None else vector(edge.shape, c.dtypes[0]) for edge in c.inputs]


def reshape(c: Call) -> Any:
    target = c.sizes(1)
    if not c.ranked(0):
        return opened(target)
    x, unknown = c.x(), [size for size in target if not isinstance(size, int)]
    if len(unknown) == 1 and -1 not in target and 0 not in target and isinstance(x.count, int):
        target = tuple(size if isinstance(size, int) else -1 for size in target)
    return tf("reshape", x, list(target))


def squeeze(c: Call) -> Any:
    if not c["squeeze_dims"] and not all_known(c.shape()):
        raise Open
    return tf("squeeze", c.x(), list(c["squeeze_dims"]))


def expand_dims(c: Call) -> Any:
    return open_sizes(c.x().rank + 1) if c.known(1) is None else tf("expand_dims", c.x(), c.axis(1))


def transpose(c: Call) -> Any:
    order = c.known(1)
    if order is None:
        return open_sizes(c.x().rank if c.ranked(0) else len(c.sizes(1)))
    return tf("transpose", c.x(0, len(order)), list(order))


def _parts(c: Call, places: Sequence[int]) -> list[Tensor]:
    """Tensors to join. Where they make a shape, a size that is not known must not hide the others."""
    parts = c.alike(places)
    if not any(map(c.has_values, places)) or not dtypes.is_integer(parts[0].dtype):
        return parts
    for at, part in enumerate(parts):
        if not part.has_data and part.symbols is None and isinstance(part.count, int) and part.count <= MAX_SYMBOLS:
            parts[at] = from_sizes([any_integer() for _ in range(part.count)], part.shape, part.dtype)
            parts[at].step = part.step
    return parts


def concat(c: Call) -> Any:
    first = int(c.op != "ConcatV2")
    parts, axis = _parts(c, range(first, first + c["N"])), c.known(0 if first else -1)
    if axis is None:
        return open_sizes(parts[0].rank)
    return tf("concat", parts, axis[0])


def split(c: Call) -> Any:
    count = c["num_split"]
    x, axis = (c.x(1), c.known(0)) if c.op == "Split" else (c.x(0), c.known(2))
    if axis is None:
        return [open_sizes(x.rank) for _ in range(count)]
    return tf("split", x, count if c.op == "Split" else list(c.sizes(1, count)), axis[0])


def slice_of(c: Call) -> Any:
    rank = c.x().rank if c.ranked(0) else len(c.sizes(2))
    return tf("slice", c.x(0, rank), c.sizes(1, rank), c.sizes(2, rank)) if rank else c.x(0, 0)


def strided_slice(c: Call) -> Any:
    x, strides = c.x(), c.sizes(3)
    masks = [c[f"{name}_mask"] for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")]
    begin, end = c.sizes(1, len(strides)), c.sizes(2, len(strides))
    if not all_known(strides):  # any size may come of it, and the rank is as for a stride of 1
        return open_sizes(tf("strided_slice", absent(open_sizes(x.rank), x.dtype), begin, end, None, *masks).rank)
    return tf("strided_slice", x, begin, end, strides, *masks) if strides else x


def pad(c: Call) -> Any:
    x = c.x() if c.ranked(0) else c.x(0, len(c.sizes(1)) // 2)
    sides = c.sizes(1, 2 * x.rank)
    pairs = [list(pair) for pair in zip(sides[::2], sides[1::2])]
    return tf("pad", x if c.op == "Pad" and x.has_data else c.real(0, x.rank), pairs) if pairs else x.shape


def tile(c: Call) -> Any:
    multiples = c.sizes(1, c.x().rank if c.ranked(0) else None)
    return tf("tile", c.x(0, len(multiples)), list(multiples))


def fill(c: Call) -> Any:
    shape = c.sizes(0)
    return tf("fill", list(shape), c.x(1)) if c.has_values(1) and c.dtypes[0] in ("int32", "int64") else shape


def number_range(c: Call) -> Any:
    if all(c.ranked(at) and c.x(at).has_data for at in range(3)):
        return tf("range", c.x(0), c.x(1), c.x(2))
    if dtypes.is_integer(c.x(0, 0).dtype) and c.known(0) == (0,) and c.known(2) == (1,):
        return (c.size(1),)
    return data_sized()


def gather(c: Call) -> Any:
    if c.op == "GatherV2" and c.known(2) is None:
        return open_sizes(c.x(0).rank + c.x(1).rank - 1 - c["batch_dims"])
    axis = c.axis(2) if c.op == "GatherV2" else 0
    return tf("gather", c.x(0), c.x(1), axis=axis, batch_dims=c.attrs.get("batch_dims", 0))


def gather_nd(c: Call) -> Shape:
    if not all_known(c.shape(1)[-1:]):
        raise Open
    return shape_of("gather_nd", c.x(0), c.x(1))


def one_hot(c: Call) -> Shape:
    return shape_of("one_hot", absent(c.shape(), "int32"), c.size(1), None, None, c["axis"])


def stitch(c: Call) -> Any:
    count = c["N"]
    indices = [c.known(at) for at in range(count)]
    places = [place for part in indices for place in part or ()]
    length = symbol(low=0) if None in indices else max(places, default=-1) + 1
    ranked = next((at for at in range(count) if c.ranked(at) and c.ranked(count + at)), 0)
    shape = (length, *c.shape(count + ranked)[c.x(ranked).rank :])
    data = range(count, 2 * count)
    if len(shape) == 1 and c.dtypes[0] == "int32" and None not in indices and all(map(c.has_values, data)):
        sizes = dict(zip(places, (size for at in data for size in c.sizes(at))))
        if sorted(sizes) == list(range(len(sizes))):
            return vector([sizes[place] for place in range(len(sizes))], "int32")
    return shape


def broadcast_args(c: Call) -> Outputs:
    if c.has_values(0) and c.has_values(1):
        return vector(queries.common_shape([c.sizes(0), c.sizes(1)]), c.dtypes[0])
    return (larger(c.of_rank(0, 1).shape[0], c.of_rank(1, 1).shape[0]),)


def stretched_axes(c: Call) -> Outputs:
    """For each of two shapes, the axes over which its gradient is summed."""
    first, second = c.known(0), c.known(1)
    if first is None or second is None:
        return [data_sized(), data_sized()]
    rank = max(len(first), len(second))
    padded = [(1,) * (rank - len(shape)) + shape for shape in (first, second)]
    if first != second and padded[0] == padded[1]:  # releases differ on axes that are 1 on both sides
        return [data_sized(), data_sized()]
    return [vector([at for at in range(rank) if shape[at] == 1 and first != second], c.dtypes[0]) for shape in padded]


def invert_permutation(c: Call) -> Outputs:
    order = c.known(0)
    return c.of_rank(0, 1).shape if order is None else vector(np.argsort(order).tolist(), c.dtypes[0])


def reverse(c: Call) -> Any:
    axes = c.known(1)
    return c.shape() if axes is None else tf("reverse", c.x(), list(axes))


def broadcast_to(c: Call) -> Shape:
    return shape_of("broadcast_to", c.x(), list(c.sizes(1))) if c.ranked(0) else c.sizes(1)


def ensure_shape(c: Call) -> Any:
    if not c.ranked(0):
        return opened(c["shape"])
    return c.x() if c["shape"] is None else tf("ensure_shape", c.x(), [None if n < 0 else n for n in c["shape"]])


def unpadded(c: Call) -> Shape:
    sides = c.sizes(1, 2 * c.x().rank)
    require_one_each(c.x(), sides[::2], "paddings")
    return tuple(size - before - after for size, before, after in zip(c.shape(), sides[::2], sides[1::2]))


ROWS: dict[str, Rule] = {
    "Const HostConst": lambda c: constant(c["value"].proto),
    "Placeholder PlaceholderV2 PlaceholderWithDefault": placeholder,
    "ImmutableConst": lambda c: opened(c["shape"]),
    "Identity RefIdentity StopGradient PreventGradient Snapshot DeepCopy GuaranteeConst Print DebugIdentity"
    " DebugGradientIdentity DebugGradientRefIdentity Copy CopyHost": passed_on,
    "IdentityN": lambda c: list(c.inputs),
    "ZerosLike OnesLike Reverse ReverseSequence Roll RandomShuffle TensorScatterUpdate TensorScatterAdd"
    " TensorScatterSub TensorScatterMax TensorScatterMin TensorStridedSliceUpdate ScatterNdNonAliasingAdd InplaceAdd"
    " InplaceSub InplaceUpdate": like(0),
    "EnsureShape": ensure_shape,
    "Shape ShapeN": shapes,
    "Size": lambda c: from_sizes([product(c.shape())], (), c.dtypes[0]) if c.ranked(0) else (),
    "Rank": lambda c: from_sizes([c.x().rank], (), "int32") if c.ranked(0) else (),
    "Reshape": reshape,
    "QuantizedReshape": with_range(reshape),
    "Squeeze": squeeze,
    "ExpandDims": expand_dims,
    "Transpose ConjugateTranspose": transpose,
    "Concat ConcatV2": concat,
    "QuantizedConcat": with_range(concat),
    "ConcatOffset": lambda c: [c.shape(at, 1) for at in range(1, len(c.inputs))],
    "Pack": lambda c: tf("stack", _parts(c, range(c["N"])), c["axis"]),
    "Unpack": lambda c: tf("unstack", c.x(), c["num"], c["axis"]),
    "Split SplitV": split,
    "Slice": slice_of,
    "StridedSlice": strided_slice,
    "Pad PadV2 MirrorPad": pad,
    "MirrorPadGrad": unpadded,
    "Tile": tile,
    "ReverseV2": reverse,
    "BroadcastTo": broadcast_to,
    "BroadcastArgs": broadcast_args,
    "BroadcastGradientArgs": stretched_axes,
    "Fill": fill,
    "Range": number_range,
    "LinSpace": lambda c: (c.size(2),),
    "Empty StridedSliceGrad RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal"
    " ParameterizedTruncatedNormal StatelessRandomUniform StatelessRandomUniformV2 StatelessRandomUniformInt"
    " StatelessRandomUniformIntV2 StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2 StatelessRandomNormal"
    " StatelessRandomNormalV2 StatelessTruncatedNormal StatelessTruncatedNormalV2": shaped_by(0),
    "RandomGamma RandomPoisson RandomPoissonV2": lambda c: (*c.sizes(0), *c.shape(1)),
    "Multinomial StatelessMultinomial": lambda c: (c.of_rank(0, 2).shape[0], c.size(1)),
    "StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg": lambda c: [(1,), (2,), ()],
    "Gather GatherV2": gather,
    "GatherNd": gather_nd,
    "ScatterNd": shaped_by(2),
    "OneHot": one_hot,
    "Where": lambda c: (*data_sized(), c.x().rank) if c.ranked(0) else data_sized(2),
    "DynamicStitch ParallelDynamicStitch": stitch,
    "DynamicPartition": lambda c: [(*data_sized(), *c.shape()[c.x(1).rank :]) for _ in c.dtypes],
    "InvertPermutation": invert_permutation,
}
