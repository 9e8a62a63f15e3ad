"""Convolutions, pooling, normalisation, activations, losses and recurrent cells."""

from __future__ import annotations

from tensorcli.dialects.tf.neural.windows import layout_of, spatial
from tensorcli.graphdef.edges import both, open_sizes
from tensorcli.graphdef.rules.call import (
    Call,
    Outputs,
    Rule,
    common_shape,
    data_sized,
    like,
    shape_of,
    shaped_by,
    with_range,
)
from tensorcli.ops.accepts import need_rank
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.nn import convolution
from tensorcli.ops.nn.patches import quotient
from tensorcli.ops.nn.windows import Layout, Padding, plan
from tensorcli.ops.queries import merged
from tensorcli.shapes import Shape, Size, product
from tensorcli.values import Tensor, fail, unsupported


def _layout(c: Call, dims: int) -> Layout:
    if c.attrs.get("data_format") == "NCHW_VECT_C":
        unsupported("the layout NCHW_VECT_C is not supported")
    return layout_of(c.attrs.get("data_format"), dims)


def _padding(c: Call, layout: Layout) -> Padding:
    if c["padding"] != "EXPLICIT":
        return str(c["padding"]).lower()
    sides = c["explicit_paddings"]
    return list(zip(layout.split(sides[::2])[2], layout.split(sides[1::2])[2]))


def conv(dims: int) -> Rule:
    def rule(c: Call) -> Shape:
        x, filters = c.real(0, dims + 2), c.real(1, dims + 2)
        sides = c.attrs.get("explicit_paddings", ())
        padding = [list(pair) for pair in zip(sides[::2], sides[1::2])] if c["padding"] == "EXPLICIT" else c["padding"]
        _layout(c, dims)
        layout = c.attrs.get("data_format")
        return shape_of(f"nn.conv{dims}d", x, filters, c["strides"], padding, layout, c.attrs.get("dilations"))

    return rule


def depthwise(c: Call) -> Shape:
    layout = _layout(c, 2)
    c.of_rank(0, 4), c.of_rank(1, 4)
    strides, dilations = spatial(c["strides"], layout, "strides"), spatial(c["dilations"], layout, "dilations")
    return convolution.depthwise(c.real(0, 4), c.real(1, 4), layout, strides, _padding(c, layout), dilations).shape


def conv_input(dims: int) -> Rule:
    """A transposed convolution, or a gradient: its first input is the shape of the result."""

    def rule(c: Call) -> Shape:
        layout = _layout(c, dims)
        batch = layout.split(c.of_rank(2, dims + 2).shape)[0]
        channels, sizes = c.of_rank(1, dims + 2).shape[-2], c.sizes(0, dims + 2)
        if len(sizes) == dims:
            return layout.join(batch, channels, sizes)
        return both(sizes, layout.join(batch, channels, open_sizes(dims))) or sizes

    return rule


def _slid(c: Call, x: Tensor, layout: Layout, window: Shape, strides: Shape, rates: Shape | None = None) -> Shape:
    """The spatial sizes after a window has slid over `x`."""
    steps, gaps = spatial(strides, layout, "strides"), spatial(rates, layout, "rates")
    return tuple(slide.result for slide in plan(x, layout.split(x.shape)[2], window, steps, _padding(c, layout), gaps))


def pool(dims: int) -> Rule:
    def rule(c: Call) -> Shape:
        layout, x = _layout(c, dims), c.of_rank(0, dims + 2)
        window, strides = (c.sizes(1, 4), c.sizes(2, 4)) if c.op == "MaxPoolV2" else (c["ksize"], c["strides"])
        if len(window) != x.rank or len(strides) != x.rank:
            fail("value", f"ksize and strides need a value for each axis of {layout.text()}")
        (batch, channels, _), (_, depth, steps) = layout.split(x.shape), layout.split(strides)
        sizes = _slid(c, x, layout, layout.split(window)[2], steps)
        return layout.join(batch, channels // depth, sizes)

    return rule


def dilation(c: Call) -> Shape:
    x = c.of_rank(0, 4)
    sizes = _slid(c, x, _layout(c, 2), c.of_rank(1, 3).shape[:2], c["strides"], c["rates"])
    return (x.shape[0], *sizes, x.shape[3])


def patches(c: Call) -> Shape:
    return shape_of("image.extract_patches", c.real(0, 4), c["ksizes"], c["strides"], c["rates"], c["padding"])


def bias_add(c: Call) -> Shape:
    return shape_of("nn.bias_add", c.real(0), c.real(1, 1), c.attrs.get("data_format"))


def _per_channel(c: Call, x: Tensor, places: range) -> Shape:
    """The shape of `x`, whose channels must match the vectors at `places`."""
    shape = x.shape
    for at in places:
        shape = shape_of("nn.bias_add", c.real(0, x.rank), c.real(at, 1), c.attrs.get("data_format"))
    return shape


def batch_norm(c: Call) -> Outputs:
    x = c.of_rank(0, len(c["data_format"]))
    shape = _per_channel(c, x, range(1, 3 if c["is_training"] else 5))
    channels = shape[1 if c["data_format"].startswith("NC") else -1]
    return [shape, *[(channels,)] * 4]


def batch_norm_gradient(c: Call) -> Outputs:
    shape = c.of_rank(0, len(c["data_format"])).shape
    return [both(shape, c.inputs[1].shape), c.shape(2, 1), c.shape(2, 1), *[(0,)] * (2 * c["is_training"])]


def softmax(c: Call) -> Shape:
    need_rank(c.x(), c.op, 1)
    return c.shape()


def cross_entropy(c: Call) -> Outputs:
    logits = c.x(0, 2)
    if c.op.startswith("Sparse"):
        need_rank(logits, c.op, 2, 2)
        shape = (*merged(c.x(1, 1), logits.shape[:1], "loss-shape"), logits.shape[1])
    else:
        shape = broadcast(logits, c.x(1, 2))
    return [shape[:1], shape]


def _blocks(c: Call) -> tuple[Tensor, Shape, list[Size]]:
    """The input, the block's sizes, and what is added to or cut from each axis that the block covers."""
    block = c.sizes(1) if c.op.endswith("ND") else (c["block_size"],) * 2
    x, sides = c.x() if c.op.endswith("ND") else c.of_rank(0, 4), c.sizes(-1, 2 * len(block))
    need_rank(x, c.op, len(block) + 1)
    return x, block, [before + after for before, after in zip(sides[::2], sides[1::2])]


def space_to_batch(c: Call) -> Shape:
    x, block, added = _blocks(c)
    sizes = [
        quotient(x, axis, n, "the block size", x.shape[axis] + more)
        for axis, (n, more) in enumerate(zip(block, added), 1)
    ]
    return (x.shape[0] * product(block), *sizes, *x.shape[len(block) + 1 :])


def batch_to_space(c: Call) -> Shape:
    x, block, cut = _blocks(c)
    sizes = [size * n - less for size, n, less in zip(x.shape[1:], block, cut)]
    return (quotient(x, 0, product(block), "the places in a block"), *sizes, *x.shape[len(block) + 1 :])


def between_depth_and_space(path: str) -> Rule:
    def rule(c: Call) -> Shape:
        _layout(c, 2)
        return shape_of(path, c.real(0, 4), c["block_size"], c["data_format"])

    return rule


def _sparse_labels(c: Call, count: int) -> list[Shape]:
    return [*[(*data_sized(), 2) for _ in range(count)], *[data_sized() for _ in range(count)], *[(2,)] * count]


def ctc_decoder(c: Call) -> Outputs:
    paths = c.attrs.get("top_paths", 1)
    return [*_sparse_labels(c, paths), (c.of_rank(0, 3).shape[1], paths)]


def block_lstm(c: Call) -> Outputs:
    return [(*c.of_rank(1, 3).shape[:2], c.of_rank(8, 1).shape[0] // 4)] * 7


def sampler(c: Call) -> Outputs:
    return [(c["num_sampled"],), (c.of_rank(0, 2).shape[0], c["num_true"]), (c["num_sampled"],)]


def quantize(c: Call) -> Outputs:
    return [c.inputs[0].shape, *[() if c.attrs.get("axis", -1) == -1 else c.shape(1, 1)] * 2]


ROWS: dict[str, Rule] = {
    "Relu Relu6 Elu Selu LeakyRelu Softplus Softsign Dequantize FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars"
    " FakeQuantWithMinMaxVarsPerChannel FakeQuantWithMinMaxArgsGradient QuantizeAndDequantize QuantizeAndDequantizeV2"
    " QuantizeAndDequantizeV3 QuantizeAndDequantizeV4": like(0),
    "FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient": like(0, 2, 3),
    "ReluGrad Relu6Grad EluGrad SeluGrad LeakyReluGrad SoftplusGrad SoftsignGrad": lambda c: common_shape(c, (0, 1)),
    "Softmax LogSoftmax": softmax,
    "BiasAdd BiasAddV1": bias_add,
    "BiasAddGrad": lambda c: (c.shape(0, 2)[1 if c["data_format"] == "NCHW" else -1],),
    "Conv2D _FusedConv2D": conv(2),
    "Conv3D": conv(3),
    "DepthwiseConv2dNative _FusedDepthwiseConv2dNative": depthwise,
    "Conv2DBackpropInput DepthwiseConv2dNativeBackpropInput": conv_input(2),
    "Conv3DBackpropInputV2": conv_input(3),
    "Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter": shaped_by(1, 4),
    "Conv3DBackpropFilterV2": shaped_by(1, 5),
    "MaxPool MaxPoolV2 AvgPool": pool(2),
    "MaxPool3D AvgPool3D": pool(3),
    "MaxPoolWithArgmax": lambda c: [pool(2)(c)] * 2,
    "MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax LRN LRNGrad Dilation2DBackpropInput": lambda c: (
        c.of_rank(0, 4).shape
    ),
    "MaxPool3DGrad": lambda c: c.of_rank(0, 5).shape,
    "AvgPoolGrad": shaped_by(0, 4),
    "AvgPool3DGrad": shaped_by(0, 5),
    "Dilation2D": dilation,
    "ExtractImagePatches": patches,
    "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx": batch_norm,
    "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3": batch_norm_gradient,
    "BatchNormWithGlobalNormalization": lambda c: _per_channel(c, c.of_rank(0, 4), range(1, 5)),
    "SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits": cross_entropy,
    "SpaceToBatch SpaceToBatchND": space_to_batch,
    "BatchToSpace BatchToSpaceND": batch_to_space,
    "SpaceToDepth": between_depth_and_space("nn.space_to_depth"),
    "DepthToSpace": between_depth_and_space("nn.depth_to_space"),
    "CTCLoss CTCLossV2": lambda c: [c.of_rank(0, 3).shape[1:2], c.shape(0, 3)],
    "CTCGreedyDecoder CTCBeamSearchDecoder": ctc_decoder,
    "BlockLSTM BlockLSTMV2": block_lstm,
    "LSTMBlockCell": lambda c: [(c.of_rank(0, 2).shape[0], c.of_rank(1, 2).shape[1])] * 7,
    "GRUBlockCell": lambda c: [(c.of_rank(0, 2).shape[0], c.of_rank(1, 2).shape[1])] * 4,
    "LogUniformCandidateSampler UniformCandidateSampler FixedUnigramCandidateSampler LearnedUnigramCandidateSampler"
    " AllCandidateSampler": sampler,
    "ComputeAccidentalHits": lambda c: [data_sized()] * 3,
    "QuantizeV2": quantize,
    "QuantizedConv2D": with_range(conv(2)),
    "QuantizedMaxPool QuantizedAvgPool": with_range(pool(2)),
    "QuantizedBiasAdd": with_range(bias_add),
    "QuantizedRelu QuantizedRelu6 QuantizedReluX Requantize QuantizeDownAndShrinkRange QuantizedInstanceNorm"
    " QuantizedBatchNormWithGlobalNormalization": with_range(lambda c: c.inputs[0].shape),
    "RequantizationRange": lambda c: [(), ()],
}
