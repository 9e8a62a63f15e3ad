"""Fully connected layers."""

from __future__ import annotations

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Matmul
from tensorcli.ops.accepts import working
from tensorcli.ops.nn.checks import common_dtype, require_rank, require_shape
from tensorcli.shapes import equal, product, shape_text, size_text
from tensorcli.values import Array, Tensor, build, fail, np, operand, require_equal, show, unsupported
from tensorcli.values.costs import count_mult_adds


def _transposed(weight: Tensor) -> Operand:
    """A matrix of weights as it stands in the product."""
    named = operand(weight, "the weight")
    return named._replace(name=f"{named.name}.T", shape=weight.shape[::-1]) if weight.rank == 2 else named


def _require_features(x: Tensor, weight: Tensor, axis: int) -> None:
    """The last axis of `x` is as long as `axis` of the weight."""
    given, wanted = x.shape[-1], weight.shape[axis]
    if require_equal(given, wanted) is None:
        left, right = operand(x, "the input"), operand(weight, "the weight")
        hints = []
        if x.rank > 2 and equal(product(x.shape[1:]), wanted):
            hints.append(f"each sample has {size_text(wanted)} elements in all: flatten it first")
        elif weight.rank == 2 and equal(given, weight.shape[0]):
            hints.append("the weight is laid out [out, in]")
        fail(
            "features",
            f"the layer takes {size_text(wanted)} features, and {left.name} has {size_text(given)} on its last axis",
            left,
            right,
            figure=Matmul(left, _transposed(weight), x.rank - 1, 0 if weight.rank == 2 else axis, None),
            clash=Clash(given, wanted),
            hints=hints,
            raises="RuntimeError",
        )


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """[..., in] with a weight [out, in] and a bias [out] gives [..., out].

    >>> linear(ones([2, 3]), ones([4, 3]))
    """
    require_rank(x, range(1, 65), "the input", "[..., features]")
    require_rank(weight, (1, 2), "the weight", "[out, in]")
    dtype = common_dtype(x, weight=weight)
    _require_features(x, weight, weight.rank - 1)
    if dtype == "bool":
        unsupported("a linear layer of booleans is not supported")
    shape = (*x.shape[:-1], *weight.shape[:-1])
    if bias is not None and (bias.rank != 1 or weight.rank != 2 or bias.dtype != dtype or bias.shape != shape[-1:]):
        if weight.rank != 2 or bias.rank > 1 or (bias.dtype != dtype and x.rank != 2):
            unsupported(f"a bias of {bias.dtype}{shape_text(bias.shape)} is not supported with this weight")
        dtype = common_dtype(x, weight=weight, bias=bias)
        if bias.shape not in ((), (1,)):
            require_shape(bias, shape[-1:], "the bias", "one for each output feature", "features")
    show(lambda: Matmul(operand(x, "the input"), _transposed(weight), x.rank - 1, 0, shape))

    def kernel(a: Array, w: Array, b: Array | None) -> Array:
        result: Array = working(a) @ working(w).T
        return result if b is None else result + b

    count_mult_adds(*shape, x.shape[-1])
    return build(shape, dtype, kernel, x, weight, bias, work=product(shape) * x.shape[-1])


def bilinear(x1: Tensor, x2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """[..., a] and [..., b] with a weight [out, a, b] give [..., out].

    >>> bilinear(ones([2, 3]), ones([2, 4]), ones([5, 3, 4]))
    """
    require_rank(x1, range(1, 65), "the first input", "[..., features]")
    require_rank(weight, (3,), "the weight", "[out, in1, in2]")
    dtype = common_dtype(x1, second=x2, weight=weight)
    if dtype == "bool" or (bias is not None and bias.dtype != dtype):
        unsupported("a bilinear layer of booleans, or with a bias of another dtype, is not supported")
    _require_features(x1, weight, 1)
    wanted = (*x1.shape[:-1], weight.shape[2])
    require_shape(x2, wanted, "the second input", "the first one's batch and the weight's last size", "features")
    if bias is not None:
        require_shape(bias, weight.shape[:1], "the bias", "one for each output feature", "features")
    shape = (*x1.shape[:-1], weight.shape[0])

    def kernel(a: Array, b: Array, w: Array, shift: Array | None) -> Array:
        result: Array = np.einsum("...i,oij,...j->...o", a, w, b, optimize=True)
        return result if shift is None else result + shift

    count_mult_adds(*shape, *weight.shape[1:])
    return build(shape, dtype, kernel, x1, x2, weight, bias, work=product(shape) * product(weight.shape[1:]))


def bias_add(x: Tensor, bias: Tensor, channels_last: bool = True) -> Tensor:
    """The bias has one value for each channel, and does not broadcast. The shape stays.

    >>> bias_add(zeros([2, 3]), [1, 2, 3])
    """
    require_rank(x, range(2, 65), "the input", "[batch, ..., channels]")
    dtype = common_dtype(x, bias=bias)
    axis = x.rank - 1 if channels_last else 1
    named = operand(x, "the input")
    require_shape(bias, (x.shape[axis],), "the bias", f"one for each channel of {named.name}", "channels", named)
    if dtype in ("bool", "string"):
        fail("dtype", f"a bias cannot be added to {dtype} values", named)
    size = x.shape[axis] if isinstance(x.shape[axis], int) or not isinstance(bias.shape[0], int) else bias.shape[0]
    shape = (*x.shape[:axis], size, *x.shape[axis + 1 :])
    return build(shape, dtype, lambda a, b: a + b.reshape(b.shape + (1,) * (x.rank - 1 - axis)), x, bias)
