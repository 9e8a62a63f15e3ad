"""Where JAX departs from NumPy's rules: it refuses the call, or does something that is not modelled."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from tensorcli.binding.operation import Op
from tensorcli.diagnostics import Diagnostic
from tensorcli.dialects.jax.tracing import traces_of
from tensorcli.values import Tensor, Unknown, dtypes, fail, np, unsupported
from tensorcli.values.calls import values_in

Given = dict[str, Any]  # the arguments, by JAX's names for them

_MOVE_KEYS = frozenset(
    "getitem reshape ravel flatten stack concatenate squeeze expand_dims array asarray split broadcast_to".split()  # noqa: SIM905
)
# NumPy refuses some values for which JAX gives NaN, or wraps around.
_ABOUT_VALUES = ("value", "cast-value", "singular", "index-range")
_LENIENT = {
    **dict.fromkeys(("linalg", "select", "repeat"), "dtype"),
    **dict.fromkeys(("linspace", "logspace", "geomspace"), "axis-range"),
    "moveaxis": "axis-repeated",
}
# JAX builds these otherwise than NumPy, which shows in dtypes of under 32 bits.
_COMPOSITE = """fft ifft rfft irfft fft2 ifft2 fftn ifftn rfft2 irfft2 rfftn irfftn lstsq solve matrix_norm angle
    average block corrcoef cov cross diff digitize float_power frexp interp isin kron median modf nanmean nanprod nanstd
    nansum nanvar percentile quantile"""
_NOT_ON_EMPTY = "median quantile percentile bincount set add pow power packbits unpackbits pad irfft irfft2 irfftn"
_STATISTICS = "median quantile percentile nanmean nansum nanprod nanmax nanmin nanstd nanvar"


def _arrays(test: Callable[[Tensor], object]) -> Callable[[Given], bool]:
    return lambda given: any(isinstance(x, Tensor) and test(x) for x in values_in(given, 2))


def _numbers(test: Callable[[float], object]) -> Callable[[Given], bool]:
    return lambda given: any(isinstance(x, int | float) and test(x) for x in given.values())


def _option(name: str, *usual: object) -> Callable[[Given], bool]:
    return lambda given: not isinstance(given.get(name), Unknown) and given.get(name) not in (None, *usual)


def _is_small(x: Tensor) -> bool:
    return x.dtype.endswith(("int8", "int16", "float16"))


def _has_number_and_odd_dtype(given: Given) -> bool:
    is_odd = _arrays(lambda x: x.dtype not in ("int32", "float32"))
    return _numbers(lambda _: True)(given) and is_odd(given)


def _has_number_out_of_range(given: Given) -> bool:
    """JAX wraps it around."""

    def cannot_hold(x: Tensor) -> bool:
        if not dtypes.is_integer(x.dtype) or x.dtype in ("int32", "int64"):  # these often meet -1e9 or inf
            return False
        held = np.iinfo(x.dtype)
        return _numbers(lambda n: n < held.min or n > held.max)(given)

    return _arrays(cannot_hold)(given)


def _is_scalar_with_axis(given: Given) -> bool:
    first = next(iter(given.values()))
    return _option("axis")(given) and isinstance(first, Tensor) and not first.rank


def _is_scalar_exponent(given: Given) -> bool:
    base, exponent, *_ = *given.values(), None, None
    if not isinstance(exponent, Tensor) or exponent.rank or traces_of(exponent):
        return False
    return exponent.dtype != getattr(base, "dtype", None)


def _has_lone_width(given: Given) -> bool:
    widths = given.get("pad_width")
    return isinstance(widths, list | tuple) and any(
        isinstance(pair, list | tuple) and len(pair) != 2 for pair in widths
    )


def _has_listed_axes(given: Given) -> bool:
    return isinstance(given.get("axis", given.get("axes")), list)


Corner = tuple[str, Callable[[Given], bool], str]  # what it is, whether a call is in it, and the ops that have it
_METHODS = ("linear", "lower", "higher", "midpoint", "nearest", "inverted_cdf")

_REFUSED: list[Corner] = [
    ("fewer than two axes", _arrays(lambda x: x.rank < 2), "tril triu"),
    ("anything but vectors", _arrays(lambda x: x.rank != 1), "meshgrid convolve correlate"),
    ("a list of axes", _has_listed_axes, f"{_STATISTICS} count_nonzero norm rot90"),
    ("this method", _option("method", *_METHODS), "quantile percentile"),
]
_DECLINED: list[Corner] = [
    ("an empty array", _arrays(lambda x: 0 in x.shape), _NOT_ON_EMPTY),
    ("a number that its dtype cannot hold", _has_number_out_of_range, "clip where select pad full_like nan_to_num"),
    ("a scalar", _arrays(lambda x: not x.rank), "cumsum cumprod unpackbits packbits"),
    ("booleans", _arrays(lambda x: x.dtype == "bool"), "kron positive pos conj conjugate"),
    ("floats", _arrays(lambda x: dtypes.is_inexact(x.dtype)), "unravel_index"),
    ("under 32 bits", _arrays(_is_small), _COMPOSITE),
    ("a Python number and an unusual dtype", _has_number_and_odd_dtype, "outer kron inner vdot dot append"),
    ("an axis of a scalar", _is_scalar_with_axis, "squeeze repeat"),
    ("a negative number", _numbers(lambda n: n < 0), "hamming hanning round around"),
    ("a negative size", lambda given: _numbers(lambda n: n < 0)(given | {"k": 0}), "tri"),
    ("a scalar exponent of another dtype", _is_scalar_exponent, "pow power"),
    ("an integer as the quantile", lambda given: isinstance(given.get("q"), int), "quantile"),
    ("this method", _option("method", "linear"), "quantile percentile"),
    ("one width for an axis", _has_lone_width, "pad"),
    ("this ddof", _option("ddof", 0, 1), "var std nanvar nanstd"),
    ("initial=", _option("initial", 0), "sum"),
    ("weights", _option("weights"), "bincount"),
]


@cache
def _corners_of(name: str) -> list[Corner]:
    return [corner for corner in (*_REFUSED, *_DECLINED) if name in corner[2].split()]


def _given(op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> Given:
    return {parameter.name: value for parameter, value in zip(op.signature.positional, args)} | {"*": args} | kwargs


def decline_corners(op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
    name = op.name.strip("_")
    moves_keys = name in _MOVE_KEYS or op.title.startswith(("jax.random.", "jax.nn.initializer"))
    for x in values_in((args, kwargs), 3):
        if isinstance(x, Tensor) and (x.dtype == "string" or (x.dtype == dtypes.KEY and not moves_keys)):
            unsupported(f"{op.title} is not supported on {x.dtype}")
    for corner in () if op.title == "jnp.add" or op.name == "__add__" else _corners_of(name):
        what, applies, _ = corner
        if applies(_given(op, args, kwargs)):
            if corner in _REFUSED:
                fail("arguments", f"{op.title} does not take {what}, though NumPy's does", raises="ValueError")
            unsupported(f"{op.title} is not supported with {what}")


def is_shared_failure(op: Op, kwargs: dict[str, object], found: Diagnostic) -> bool:
    """A reduction's `where` may be larger than its array, and a `sorter` shorter."""
    is_masked = (found.code == "broadcast" and kwargs.get("where") is not None) or "sorter" in kwargs
    is_lenient = found.code == _LENIENT.get("linalg" if ".linalg." in op.title else op.name)
    return not op.title.startswith("jnp.") or not (found.code in _ABOUT_VALUES or is_masked or is_lenient)
