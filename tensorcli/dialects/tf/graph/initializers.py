"""Initializers: what fills a variable of a given shape."""

from __future__ import annotations

from math import prod, sqrt
from typing import Any

from tensorcli.binding.operation import operation
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.ops.casts import cast
from tensorcli.shapes import Shape, all_known, less, product, shape_text
from tensorcli.values import DType, Object, Tensor, absent, build, current, dtypes, fail, np

# A normal distribution that is cut at two deviations keeps this much of its spread.
TRUNCATED_SPREAD = 0.87962566103423978


class Initializer(Object):
    """`kind` is "constant", "uniform", "normal", "truncated_normal", "scaled" or "orthogonal"."""

    def __init__(self, kind: str, *settings: Any) -> None:
        self._kind, self._settings = kind, settings

    def __call__(self, shape: object, dtype: object = None, partition_info: object = None) -> Any:
        return (_constant if self._kind == "constant" else _drawn)(self, shape, dtype or "float32")


@operation(POLICY, name="initializer")
def _constant(initializer: Any, shape: Shape, dtype: DType) -> Tensor:
    values = resolve("numpy.asarray")(initializer._settings[0])
    padded = initializer._settings[1:] == (True,)  # 1.x repeats the last value
    if (
        values.shape
        and values.count != 1
        and (less(product(shape), values.count) or (less(values.count, product(shape)) and not padded))
    ):
        message = f"{values.count} values do not fill a variable of shape {shape_text(shape)}"
        fail("reshape-size", message, clash=Clash(values.count, product(shape)), raises="ValueError")

    def fill(given: Any) -> Any:
        flat, sizes = given.reshape(-1), [int(size) for size in shape if isinstance(size, int)]
        return flat[np.minimum(np.arange(prod(sizes)), flat.size - 1)].reshape(sizes)  # the last value fills the rest

    return build(shape, dtype, fill, values)


@operation(POLICY, name="random_initializer")
def _drawn(initializer: Any, shape: Shape, dtype: DType) -> Tensor:
    if not all_known(shape) or current().shapes_only or not dtypes.is_float(dtype):
        return absent(shape, dtype, "random" if all_known(shape) else "symbolic")
    kind, settings = initializer._kind, initializer._settings
    if kind == "scaled":
        kind, settings = _scaled(shape, *settings)
    if kind != "orthogonal":
        drawn: Tensor = resolve(f"tensorflow.random.{kind}")(shape, *settings)
        return cast(drawn, dtype)
    rows, columns = prod(shape[:-1]), shape[-1]
    noise = resolve("tensorflow.random.normal")((max(rows, columns), min(rows, columns)))

    def orthogonal(array: Any) -> object:
        basis = np.linalg.qr(array)[0]
        return settings[0] * (basis if rows >= columns else basis.T).reshape(shape)

    return build(shape, dtype, orthogonal, noise)


def _scaled(shape: tuple[int, ...], scale: float, mode: str, distribution: str) -> tuple[str, tuple[float, float]]:
    sizes = (*(1,) * (not shape), *shape)
    fan_in, fan_out = (prod(sizes[:-2]) * size for size in (sizes[-min(2, len(sizes))], sizes[-1]))
    fan = {"fan_in": fan_in, "fan_out": fan_out}.get(mode.lower(), (fan_in + fan_out) / 2)
    spread = sqrt(scale / max(1, fan))
    if distribution == "uniform":
        return "uniform", (-sqrt(3) * spread, sqrt(3) * spread)
    if distribution == "untruncated_normal":
        return "normal", (0, spread)
    return "truncated_normal", (0, spread / TRUNCATED_SPREAD)


def constant(value: object = 0, padded: bool = False) -> Initializer:
    """Fills a variable with one number, or with these values in order."""
    return Initializer("constant", value, padded)


def random(first: object, second: object, kind: str) -> Initializer:
    """Fills a variable with random draws."""
    return Initializer(kind, first, 1 if second is None else second)


def scaled(scale: float = 1.0, mode: str = "fan_in", distribution: str = "", uniform: bool = False) -> Initializer:
    """Fills a variable with random draws whose spread suits the number of its inputs and outputs."""
    return Initializer("scaled", scale, mode, "uniform" if uniform else distribution)


def orthogonal(gain: float = 1.0) -> Initializer:
    """Fills a variable with a random orthogonal matrix."""
    return Initializer("orthogonal", gain)


def _names(short: str, *others: str, shared: bool = False) -> str:
    return " ".join(
        [f"{'' if shared else 'compat.v1.'}{short}_initializer", f"compat.v1.initializers.{short}", *others]
    )


_SEEDED = "seed: _ = None, dtype: _ = None"
_SPREAD = f"mean: first = 0.0, stddev: second = 1.0, {_SEEDED}"
XAVIER = "compat.v1.contrib.layers.xavier_initializer compat.v1.contrib.layers.xavier_initializer_conv2d"

ROWS = [
    Routine(_names("constant"), constant, "value=0, dtype: _ = None, verify_shape=False", padded=True),
    Routine("constant_initializer", constant, "value=0, dtype: _ = None"),
    Routine(_names("zeros", shared=True), constant, "dtype: _ = None", value=0),
    Routine(_names("ones", shared=True), constant, "dtype: _ = None", value=1),
    Routine(_names("random_normal"), random, _SPREAD, kind="normal"),
    Routine("random_normal_initializer", random, _SPREAD.replace("1.0", "0.05"), kind="normal"),
    Routine(_names("truncated_normal"), random, _SPREAD, kind="truncated_normal"),
    Routine(_names("random_uniform"), random, f"minval: first = 0, maxval: second = None, {_SEEDED}", kind="uniform"),
    Routine(
        "random_uniform_initializer", random, f"minval: first = -0.05, maxval: second = 0.05, {_SEEDED}", kind="uniform"
    ),
    Routine(_names("glorot_uniform"), scaled, _SEEDED, mode="fan_avg", uniform=True),
    Routine(_names("glorot_normal"), scaled, _SEEDED, mode="fan_avg"),
    Routine(_names("variance_scaling"), scaled, f"scale=1.0, mode='fan_in', distribution='normal', {_SEEDED}"),
    Routine(_names("uniform_unit_scaling"), scaled, f"factor: scale = 1.0, {_SEEDED}", uniform=True),
    Routine(_names("orthogonal"), orthogonal, f"gain=1.0, {_SEEDED}"),
    *(
        Routine(f"compat.v1.initializers.{family}_{kind}", scaled, _SEEDED, scale=scale, uniform=kind == "uniform")
        for family, scale in (("he", 2.0), ("lecun", 1.0))
        for kind in ("normal", "uniform")
    ),
    Routine(XAVIER, scaled, f"uniform=True, {_SEEDED}", mode="fan_avg"),
    Routine(
        "compat.v1.contrib.layers.variance_scaling_initializer",
        scaled,
        f"factor: scale = 2.0, mode='FAN_IN', uniform=False, {_SEEDED}",
    ),
]
