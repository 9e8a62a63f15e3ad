"""The calculator's casts, activations and random tensors."""

from __future__ import annotations

from tensorcli.dialects.numpy import sampling
from tensorcli.dialects.numpy.creation import array
from tensorcli.dialects.rows import Routine, Row
from tensorcli.ops import activations, arithmetic, casts, selection

_AS_WRITTEN = "relu relu6 sigmoid leaky_relu elu selu gelu silu softplus softsign mish glu"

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
    Row("tensor", array),
]
