"""Kernels of the special functions that NumPy lacks."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

from tensorcli.values import Array, np

ERF_STEPS = 256  # table entries for each unit; past 6, erf is 1
SHIFT = 10  # from here on, the asymptotic series of the gamma function are good to a float64


@cache
def _erf_table() -> Array:
    return np.array([math.erf(step / ERF_STEPS) for step in range(6 * ERF_STEPS + 1)])


def erf(a: Array) -> Any:
    """A Taylor series about the nearest entry of a table: good to the last digit or two of a float64."""
    size = np.minimum(np.abs(a.astype(np.float64)), 6)
    nearest = np.rint(np.nan_to_num(size) * ERF_STEPS)
    x = nearest / ERF_STEPS
    h, square = size - x, x * x
    series = 1 + h * (
        -x + h * ((2 * square - 1) / 3 + h * (x * (3 - 2 * square) / 6 + h * ((square - 3) * square * 4 + 3) / 30))
    )
    return np.copysign(_erf_table()[nearest.astype(np.intp)] + 2 / math.sqrt(math.pi) * np.exp(-square) * h * series, a)


def erfc(a: Array) -> Any:
    """In the tail, where 1 - erf has no digits left, a continued fraction."""
    x = fraction = a.astype(np.float64)
    for term in range(60, 0, -1):
        fraction = x + term / 2 / fraction
    return np.where(x > 2, np.exp(-x * x) / math.sqrt(math.pi) / fraction, 1 - erf(x))


def erfinv(a: Array) -> object:
    """Newton's method, from Winitzki's approximation."""
    y = np.abs(a.astype(np.float64))
    log = np.log1p(-y * y)
    middle = 2 / (math.pi * 0.147) + log / 2
    x = np.sqrt(np.sqrt(middle * middle - log / 0.147) - middle)
    for _ in range(4):
        x = x - np.where(y < 0.5, erf(x) - y, 1 - y - erfc(x)) * np.exp(x * x) * math.sqrt(math.pi) / 2
    return np.copysign(np.where(y == 1, np.inf, x), a)


def _poles(x: Array) -> Any:
    return (x <= 0) & (x == np.floor(x))


def lgamma(a: Array) -> object:
    """Stirling's series, after reflecting what is below 1/2 and stepping up by `SHIFT`."""
    given = a.astype(np.float64)
    x = np.where(given < 0.5, 1 - given, given)
    far = x + SHIFT
    series = np.polyval([1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12], 1 / far**2) / far
    value = (far - 0.5) * np.log(far) - far + math.log(2 * math.pi) / 2 + series
    value = np.where((x == 1) | (x == 2), 0, value - sum(np.log(x + step) for step in range(SHIFT)))
    reflected = np.log(math.pi / np.abs(np.sin(math.pi * np.fmod(given, 1)))) - value
    return np.where(_poles(given) | np.isinf(given), np.inf, np.where(given < 0.5, reflected, value))


def digamma(a: Array, at_zero: float = math.nan) -> Any:
    """Likewise. It is NaN at the negative integers."""
    given = a.astype(np.float64)
    x = np.where(given < 0.5, 1 - given, given)
    far = x + SHIFT
    series = np.polyval([1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12, 0], 1 / far**2)
    value = np.log(far) - 0.5 / far - series - sum(1 / (x + step) for step in range(SHIFT))
    value = np.where(given < 0.5, value - math.pi / np.tan(math.pi * np.fmod(given, 1)), value)
    return np.where(given == 0, np.copysign(1, given) * at_zero, np.where(_poles(given), np.nan, value))
