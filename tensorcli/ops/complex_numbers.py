"""Complex tensors from their parts, and back."""

from __future__ import annotations

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Axes
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.promotion import real_of
from tensorcli.values import DType, Tensor, build, dtypes, fail, np, operand, require_equal, unsupported
from tensorcli.values.traits import traits


def _complex_of(*parts: Tensor) -> DType:
    found = sorted({part.dtype for part in parts})
    if found == ["float16"] and traits().half_complex:
        unsupported("complex numbers of half precision are not supported")
    if found not in (["float32"], ["float64"]):
        message = f"the parts of a complex number are all float32 or all float64, not {' and '.join(found)}"
        fail("dtype", message, *map(operand, parts))
    return f"complex{16 * dtypes.itemsize(found[0])}"


def from_parts(real: Tensor, imag: Tensor) -> Tensor:
    """The real and the imaginary part broadcast."""
    return build(broadcast(real, imag), _complex_of(real, imag), lambda a, b: a + 1j * b, real, imag)


def polar(length: Tensor, angle: Tensor) -> Tensor:
    """The length and the angle broadcast."""
    return build(broadcast(length, angle), _complex_of(length, angle), lambda a, b: a * np.exp(1j * b), length, angle)


def from_pairs(x: Tensor) -> Tensor:
    """The last axis, which must have 2 elements, is dropped."""
    if not x.rank or require_equal(x.shape[-1], 2) is None:
        named = operand(x)
        message = f"the last axis must hold a real and an imaginary part, and {named.name} is {x!r}"
        clash = Clash(x.shape[-1], 2) if x.rank else None
        fail("shape-mismatch", message, named, figure=Axes(named, x.rank - 1, "must be 2"), clash=clash)
    return build(x.shape[:-1], _complex_of(x), lambda a: a[..., 0] + 1j * a[..., 1], x)


def to_pairs(x: Tensor) -> Tensor:
    """A last axis of 2 is added, for the real and the imaginary part."""
    if dtypes.kind(x.dtype) != "c":
        named = operand(x)
        fail("dtype", f"only complex numbers have two parts, and {named.name} is {x.dtype}", named)
    return build((*x.shape, 2), real_of(x.dtype), lambda a: np.stack([a.real, a.imag], -1), x)
