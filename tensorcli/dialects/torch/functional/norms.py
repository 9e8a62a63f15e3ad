"""Norms."""

from __future__ import annotations

from functools import partial

from tensorcli.binding.rows import Row
from tensorcli.ops.axes import axes_of
from tensorcli.ops.casts import copy
from tensorcli.ops.nn import norms
from tensorcli.ops.nn.checks import common_dtype, floating, require_positive, require_rank, wide
from tensorcli.ops.types import Axes, SizeList
from tensorcli.shapes import Size, product
from tensorcli.values import Array, DType, Tensor, build, dtypes, fail, forget, np, unsupported, write

EPSILONS = {"float64": 2.0**-52}


def _dtype(x: Tensor, what: str, *parameters: Tensor | None) -> DType:
    """Half-precision input may have float32 parameters."""
    given = [parameter for parameter in parameters if parameter is not None]
    if 0 in x.shape and (not dtypes.is_float(x.dtype) or any(tensor.dtype != x.dtype for tensor in given)):
        unsupported(f"{what} of this empty tensor is not supported")
    dtype = floating(x, what)
    if dtypes.itemsize(dtype) > 2 or any(parameter.dtype != "float32" for parameter in given):
        for parameter in given:
            common_dtype(x, weight=parameter)
    return dtype


def _track(x: Tensor, mean: Tensor | None, variance: Tensor | None, axes: tuple[int, ...], momentum: float) -> None:
    """Moves the running statistics towards those of this batch."""

    def move(running: Array, a: Array, spread: bool) -> None:
        found, count = norms.mean_over(wide(a), axes), np.prod([a.shape[axis] for axis in axes])
        if spread:
            found = norms.mean_over((a - found) ** 2, axes) * count / (count - 1)
        running[...] = (1 - momentum) * running + momentum * found.mean(0).reshape(running.shape)

    for running, spread in ((mean, False), (variance, True)):
        if running is not None:
            write(running, partial(move, spread=spread), x)


def _channel_norm(
    what: str,
    x: Tensor,
    statistics: tuple[Tensor | None, Tensor | None],
    affine: tuple[Tensor | None, Tensor | None],
    axes: tuple[int, ...] | None,
    momentum: float,
    eps: float,
) -> Tensor:
    missing = sum(tensor is None for tensor in statistics)
    if missing == 1:
        unsupported(f"{what} is supported with both running statistics, or with neither")
    if what == "instance norm" and any(t and t.dtype != x.dtype for t in statistics):
        for tensor in filter(None, statistics):
            forget(tensor)  # PyTorch has updated it
        unsupported("instance norm with statistics of another dtype is not supported")
    if 0 in x.shape:
        vectors = [vector for vector in (*statistics, *affine) if vector is not None]
        if (
            what != "batch norm"
            or x.shape[1] == 0
            or any((vector.dtype, vector.shape) != (x.dtype, x.shape[1:2]) for vector in vectors)
            or not dtypes.is_float(x.dtype)
        ):
            unsupported(f"{what} of this empty tensor is not supported")
        return build(x.shape, x.dtype, lambda a: a, x)
    if missing and axes is None:
        fail("arguments", f"outside training, {what} needs running_mean and running_var")
    result = norms.channel_norm(x, *statistics, *affine, axes, eps, _dtype(x, what, *statistics, *affine))
    if axes is not None:
        _track(x, *statistics, axes, momentum)
    return result


def batch_norm(
    x: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    """[batch, channels, ...] keeps its shape; each parameter has one value for each channel.

    >>> F.batch_norm(torch.tensor([[1., 10.], [3., 30.]]), None, None, training=True)
    """
    if x.shape == (0,):
        return copy(x)
    require_rank(x, range(2, 65), "the input", "[batch, channels, ...]")
    if training:
        hints = ["call .eval() before predicting for one sample; if this is a last, short batch, use drop_last=True"]
        norms.require_several(x, product((x.shape[0], *x.shape[2:])), "in training, batch norm", hints)
    if eps < 0 or (training and eps == 0):
        fail("value", f"eps must be positive, not {eps:g}")
    axes = (0, *range(2, x.rank)) if training else None
    return _channel_norm("batch norm", x, (running_mean, running_var), (weight, bias), axes, momentum, eps)


def instance_norm(
    x: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    use_input_stats: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    """[batch, channels, ...] keeps its shape; each channel of each sample is standardised by itself."""
    require_rank(x, range(2, 65), "the input", "[batch, channels, ...]")
    if use_input_stats:
        norms.require_several(x, product(x.shape[2:]), "instance norm")
    if running_mean is not None and running_var is not None:
        dtypes_given = {part.dtype for part in (running_mean, running_var, weight, bias) if part is not None}
        if 0 in (running_mean.rank, running_var.rank) or (len(dtypes_given) > 1 and x.dtype in ("float16", "bfloat16")):
            unsupported(
                "instance norm with running statistics that are scalars, or of mixed precision, is not supported"
            )
    axes = tuple(range(2, x.rank)) if use_input_stats else None
    return _channel_norm("instance norm", x, (running_mean, running_var), (weight, bias), axes, momentum, eps)


def group_norm(
    x: Tensor, num_groups: Size, weight: Tensor | None, bias: Tensor | None, eps: float, several: bool = True
) -> Tensor:
    """[batch, channels, ...] keeps its shape; `num_groups` must divide the channels."""
    result = norms.group_norm(x, num_groups, weight, bias, eps, _dtype(x, "group norm", weight, bias))
    if several:
        norms.require_several(x, x.count // num_groups, "group norm")
    return result


def layer_norm(x: Tensor, normalized_shape: SizeList, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    """The last axes must be `normalized_shape`, and are standardised together. The shape stays.

    >>> F.layer_norm(torch.tensor([[1., 2., 3.]]), [3])
    """
    return norms.layer_norm(x, normalized_shape, weight, bias, eps, _dtype(x, "layer norm", weight, bias))


def rms_norm(x: Tensor, normalized_shape: SizeList, weight: Tensor | None, eps: float | None) -> Tensor:
    """The last axes must be `normalized_shape`, and are divided by their root mean square. The shape stays."""
    dtype = _dtype(x, "RMS norm")
    epsilon = EPSILONS.get(dtype, 2.0**-23) if eps is None else eps
    return norms.layer_norm(x, normalized_shape, weight, None, epsilon, dtype, centred=False)


def normalize(x: Tensor, p: float, dim: Axes | None, eps: float) -> Tensor:
    """Divides by the length along `dim`. The shape stays.

    >>> F.normalize(torch.tensor([[3., 4.]]))
    """
    if 0 in x.shape and not 0 <= p < float("inf"):
        unsupported("this norm of an empty tensor is not supported")
    axes = axes_of(x, dim, extra=not x.rank)[: x.rank] if dim else tuple(range(x.rank))
    dtype = floating(x, "normalize")
    return norms.unit_length(x, p, axes, 0 if dtype == "float16" and eps < 1e-8 else eps, dtype)


def local_response_norm(x: Tensor, size: int, alpha: float, beta: float, k: float) -> Tensor:
    """[batch, channels, ...] keeps its shape."""
    require_rank(x, range(3, 65), "the input", "[batch, channels, 1 or more spatial axes]")
    if 0 in x.shape:
        return x
    if x.dtype not in ("float32", "float64"):
        unsupported("local_response_norm is supported for float32 and float64")
    require_positive([size], "size")
    return norms.response_norm(x, 1, size // 2, (size - 1) // 2, k, alpha / size, beta)


AFFINE = "weight=None, bias=None"

ROWS = [
    Row(
        "nn.functional.batch_norm",
        batch_norm,
        f"input: x, running_mean, running_var, {AFFINE}, training=False, momentum=0.1, eps=1e-5",
    ),
    Row(
        "nn.functional.instance_norm",
        instance_norm,
        f"input: x, running_mean=None, running_var=None, {AFFINE}, use_input_stats=True, momentum=0.1, eps=1e-5",
    ),
    Row("nn.functional.group_norm", group_norm, f"input: x, num_groups, {AFFINE}, eps=1e-5"),
    Row("group_norm", group_norm, f"input: x, num_groups, {AFFINE}, eps=1e-5", several=False),
    Row("nn.functional.layer_norm layer_norm", layer_norm, f"input: x, normalized_shape, {AFFINE}, eps=1e-5"),
    Row("nn.functional.rms_norm rms_norm", rms_norm, "input: x, normalized_shape, weight=None, eps=None"),
    Row("nn.functional.normalize", normalize, "input: x, p=2.0, dim=1, eps=1e-12, out=None"),
    Row("nn.functional.local_response_norm", local_response_norm, "input: x, size, alpha=1e-4, beta=0.75, k=1.0"),
]
