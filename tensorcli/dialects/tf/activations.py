"""TensorFlow's activation functions."""

from __future__ import annotations

from tensorcli.binding.rows import Row
from tensorcli.ops import activations
from tensorcli.ops.axes import axis_of
from tensorcli.ops.casts import cast
from tensorcli.values import Tensor, build, dtypes, np


def leaky_relu(x: Tensor, alpha: float = 0.2) -> Tensor:
    """The shape is kept; negative elements are multiplied by alpha. Integers become float32."""
    return activations.leaky_relu(cast(x, "float32") if dtypes.is_integer(x.dtype) else x, alpha)


def crelu(x: Tensor, axis: int = -1) -> Tensor:
    """The axis is doubled: the positive parts, then the negative parts."""
    axis = axis_of(x, axis)
    shape = (*x.shape[:axis], x.shape[axis] * 2, *x.shape[axis + 1 :])
    return activations.relu(build(shape, x.dtype, lambda a: np.concatenate([a, -a], axis), x))


ROWS = [
    *(
        Row(f"nn.{name}", getattr(activations, name), "features: x, name: _ = None")
        for name in ("relu", "relu6", "selu")
    ),
    Row("nn.elu", activations.elu, "features: x, name: _ = None"),
    Row("nn.softplus math.softplus", activations.softplus, "features: x, name: _ = None"),
    Row("nn.softsign math.softsign", activations.softsign, "features: x, name: _ = None"),
    Row("sigmoid nn.sigmoid math.sigmoid", activations.sigmoid, "x, name: _ = None"),
    Row("math.log_sigmoid compat.v1.log_sigmoid", activations.log_sigmoid, "x, name: _ = None"),
    Row("nn.leaky_relu", leaky_relu, "features: x, alpha=0.2, name: _ = None"),
    Row("nn.gelu", activations.gelu, "features: x, approximate=False, name: _ = None"),
    Row("nn.silu nn.swish", activations.silu, "features: x, beta=1.0"),
    Row("nn.crelu", crelu, "features: x, axis=-1, name: _ = None"),
]
