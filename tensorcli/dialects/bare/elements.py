"""The calculator's casts, activations and random tensors."""

from __future__ import annotations

from tensorcli.binding.rows import Routine, Row
from tensorcli.dialects.numpy import sampling
from tensorcli.dialects.numpy.creation import array
from tensorcli.ops import activations, arithmetic, casts, selection
from tensorcli.ops.literals import Leaves
from tensorcli.values import DType, Tensor

_AS_WRITTEN = "relu relu6 sigmoid leaky_relu elu selu gelu silu softplus softsign mish glu"


def tensor(data: object, dtype: DType | None = None) -> Tensor:
    """As `array`, but Python's floats become float32, so that PyTorch's printout of a tensor can be pasted."""
    x = array(data, dtype)
    return casts.cast(x, "float32") if dtype is None and x.dtype == "float64" and not Leaves(data).tensors else x


ROWS = [
    Row("cast", casts.cast),
    Row("to_number", casts.to_number),
    *(Row(name, getattr(activations, name)) for name in _AS_WRITTEN.split()),
    Row("rsqrt", arithmetic.rsqrt),
    Row("erf", arithmetic.erf),
    Row("clamp", selection.clip),
    Row("rand", sampling.from_shape, "*shape", normal=False),
    Row("randn", sampling.from_shape, "*shape", normal=True),
    Row("randint", sampling.integers, "low, high=None, size=None, dtype=None", stream=None),
    Routine("seed", sampling.seed, "seed=None", stream=None),
    Row("tensor", tensor, "data, dtype=None, device: _ = None, requires_grad: _ = False, grad_fn: _ = None"),
]
