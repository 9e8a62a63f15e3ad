"""TensorFlow's tensors as Python objects, and its strings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.registry import library
from tensorcli.binding.rows import Entry, Property, Routine, Row
from tensorcli.dialects.tf.mode import require_eager
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.ops import casts, scalars
from tensorcli.ops.comparing import same_shape
from tensorcli.values import Array, DType, Tensor, Unknown, absent, build, dtypes, fail, np, operand, unsupported


def numpy(x: Tensor) -> Tensor:
    """A NumPy array of the same shape and dtype, or a NumPy scalar."""
    require_eager(x)
    array = casts.copy(x)
    array.dialect, array.scalar, array.step = library("numpy").package.POLICY, not x.shape, x.step
    return array


def is_tensor(x: object) -> object:
    """Whether this is a TensorFlow tensor or variable."""
    if isinstance(x, Unknown) and x.kind is None:
        return x.derived(bool)
    return getattr(x, "dialect", None) is POLICY


def device(x: Tensor) -> str:
    """Always the CPU."""
    return "/job:localhost/replica:0/task:0/device:CPU:0"


def to_number(x: Tensor, dtype: DType | None = None) -> Tensor:
    """The shape is kept, and each string is read as a number.

    >>> tf.strings.to_number(["1", "2.5"])
    """
    dtype = dtype or "float32"
    if dtype not in ("float32", "float64", "int32", "int64", "uint32", "uint64"):
        fail("dtype", f"strings are read as 32-bit or 64-bit numbers, not as {dtype}", operand(x))
    return casts.to_number(x, dtype)


def as_string(x: Tensor, precision: int, scientific: bool, shortest: bool, width: int, fill: str) -> Tensor:
    """The shape is kept, and each element is written as text.

    >>> tf.as_string([1.5, 2.0], precision=1)
    """
    floating = dtypes.is_float(x.dtype)
    if dtypes.kind(x.dtype) == "c" or fill not in ("", " ", "0", "-", "+") or max(width, precision) > 100:
        unsupported("this form of as_string is not supported")
    if (not floating and (precision >= 0 or scientific or shortest)) or (scientific and shortest):
        message = f"precision and one of scientific and shortest are for floats, and this is {x.dtype}"
        fail("value", message, operand(x), at_run=True)
    if not floating and not dtypes.is_integer(x.dtype) and (width >= 0 or fill):
        unsupported(f"a width is not supported for {x.dtype}")
    letter = "e" if scientific else "g" if shortest else "f" if floating else "d"
    pattern = f"%{fill}{width if width >= 0 else ''}{f'.{precision}' if precision >= 0 else ''}{letter}"

    def text(value: Any) -> str:
        return value if isinstance(value, str) else str(value).lower() if isinstance(value, bool) else pattern % value

    def kernel(a: Array) -> Array:
        return np.array([text(value) for value in a.reshape(-1).tolist()], object).reshape(a.shape)

    return build(x.shape, "string", kernel, x)


def on_text(x: Tensor, change: Callable[[str], object], dtype: DType = "string") -> Tensor:
    """Acts on each string, so the shape is kept."""
    if x.dtype != "string":
        named = operand(x)
        fail("dtype", f"this takes strings, and {named.name} is {x.dtype}", named)
    return build(x.shape, dtype, np.frompyfunc(change, 1, 1) if x.has_data else change, x)


def regex_replace(x: Tensor) -> Tensor:
    """The shape is kept. The text is not computed, since Python's patterns are not TensorFlow's."""
    return absent(on_text(x, str).shape, "string")


def join(inputs: list[Tensor], separator: str = "") -> Tensor:
    """Joins strings element by element. All have one shape, or are scalars."""
    if not inputs:
        fail("join-empty", "join needs at least one tensor", raises="ValueError")
    shaped = [x for x in inputs if x.rank]
    for other in shaped[1:]:
        same_shape(shaped[0], other, "join does not broadcast")
    texts = [on_text(x, str) for x in inputs]

    def kernel(*arrays: Array) -> object:
        return np.frompyfunc(lambda *parts: separator.join(parts), len(arrays), 1)(*arrays)

    return build(shaped[0].shape if shaped else (), "string", kernel, *texts)


def check_numerics(x: Tensor) -> Tensor:
    """The same shape and values, which must be finite floats."""
    named = operand(x)
    if not dtypes.is_float(x.dtype):
        fail("dtype", f"check_numerics takes floats, and {named.name} is {x.dtype}", named)
    if x.data is not None and not np.isfinite(x.data).all():
        fail("value", f"{named.name} holds NaN or an infinity", named, at_run=True)
    return casts.copy(x)


def _on_bytes(method: Callable[[bytes], bytes]) -> Callable[[str], str]:
    return lambda text: method(text.encode()).decode()


ROWS: list[Entry] = [
    Routine("Tensor.numpy", numpy),
    Routine("Tensor.__bool__", scalars.to_bool),
    Routine("Tensor.__int__", scalars.to_int),
    Routine("Tensor.__float__", scalars.to_float),
    Routine("Tensor.__index__", scalars.to_index),
    Property("Tensor.device", device),
    Routine("is_tensor", is_tensor),
    Row("strings.to_number", to_number, "input: x, out_type: dtype = None, name: _ = None"),
    Row(
        "compat.v1.string_to_number compat.v1.strings.to_number",
        to_number,
        "string_tensor: x = None, out_type: dtype = None, name: _ = None, input: x = None",
    ),
    Row(
        "as_string strings.as_string dtypes.as_string",
        as_string,
        "input: x, precision=-1, scientific=False, shortest=False, width=-1, fill='', name: _ = None",
    ),
    *(
        Row(f"strings.{name}", on_text, "input: x", change=_on_bytes(getattr(bytes, name)))
        for name in ("lower", "upper", "strip")
    ),
    Row(
        "strings.length",
        on_text,
        "input: x, unit='BYTE', name: _ = None",
        change=lambda text: len(text.encode()),
        dtype="int32",
    ),
    Row("strings.join compat.v1.string_join", join, "inputs, separator='', name: _ = None"),
    Row(
        "strings.regex_replace",
        regex_replace,
        "input: x, pattern: _, rewrite: _, replace_global: _ = True, name: _ = None",
    ),
    Row("debugging.check_numerics compat.v1.check_numerics", check_numerics, "tensor: x, message: _, name: _ = None"),
]
