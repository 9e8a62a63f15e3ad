"""What `finfo` and `iinfo` give."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.ops.promotion import integer_range, real_of
from tensorcli.values import DType, Object, dtypes, fail

# dtype: (bits of the fraction, the largest exponent, decimal digits)
_FLOATS = {"float16": (10, 15, 3), "bfloat16": (7, 127, 2), "float32": (23, 127, 6), "float64": (52, 1023, 15)}


class Limits(Object):
    """`scalar` makes the framework's own kind of number, where it does not give Python's."""

    def __init__(self, dtype: DType, floating: bool, scalar: Callable[[float], object] | None = None) -> None:
        dtype = real_of(dtype)
        if not (dtypes.is_float(dtype) if floating else dtypes.is_integer(dtype)):
            name, kind = ("finfo", "floats") if floating else ("iinfo", "integers")
            fail("dtype", f"{name} describes {kind}, not {dtype}")
        facts: dict[str, float]
        if floating:
            fraction, exponent, digits = _FLOATS[dtype]
            eps, tiny = 2.0**-fraction, 2.0 ** (1 - exponent)
            top = (2 - eps) * 2.0**exponent
            facts = {"eps": eps, "max": top, "min": -top, "tiny": tiny, "smallest_normal": tiny}
            facts["resolution"] = 10.0**-digits
        else:
            facts = dict(zip(("min", "max"), integer_range(dtype)))
        self.__dict__.update({name: scalar(value) if scalar else value for name, value in facts.items()})
        self.bits = 8 * dtypes.itemsize(dtype)
