"""NumPy: arrays as bytes, and bytes as arrays."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.binding.rows import Routine, Row
from tensorcli.ops.accepts import need_choice, need_kind, resized
from tensorcli.ops.axes import axis_of
from tensorcli.ops.bytes_view import view_as_dtype
from tensorcli.ops.reshape import flatten
from tensorcli.shapes import Size, symbol
from tensorcli.values import DType, Tensor, Unknown, absent, build, dtypes, fail, np, operand
from tensorcli.values.building import Kernel


def frombuffer(buffer: object, dtype: DType = "float64", count: Size = -1, offset: Size = 0) -> Tensor:
    """A vector of `count` elements, or of as many as the bytes hold."""
    if not (isinstance(buffer, bytes) and isinstance(count, int) and isinstance(offset, int)) or dtype == "string":
        return unread(dtype, count)
    room, width = len(buffer) - offset, dtypes.itemsize(dtype)
    if offset < 0 or room < max(count, 0) * width or (count < 0 and room % width):
        wanted = "a whole number of" if count < 0 else count
        message = f"{len(buffer)} bytes from offset {offset} on do not hold {wanted} {dtype}, of {width} bytes each"
        fail("reshape-size", message, raises="ValueError")
    length = room // width if count < 0 else count
    return build((length,), dtype, lambda: np.frombuffer(buffer[offset:], dtype, length))


def unread(dtype: DType, count: Size) -> Tensor:
    """A vector of `count` elements, or of a length that is not known. The data is not read."""
    return absent((symbol(low=0) if count == -1 else count,), dtype)


def tobytes(a: Tensor) -> Unknown:
    """The bytes of the elements, which are not followed."""
    return Unknown("the bytes of an array are not followed", str)


def packbits(x: Tensor, axis: int | None, bitorder: str) -> Tensor:
    """Each 8 entries of an axis, or of the flattened array, become one byte."""
    need_kind(x, "biu", "packbits")
    return _bits(x, axis, bitorder, np.packbits, lambda size: (size + 7) // 8)


def unpackbits(x: Tensor, axis: int | None, bitorder: str) -> Tensor:
    """Each byte along an axis, or of the flattened array, becomes 8 entries."""
    if x.dtype != "uint8":
        named = operand(x)
        fail("dtype", f"unpackbits takes uint8, and {named.name} is {x.dtype}", named, raises="TypeError")
    return _bits(x, axis, bitorder, np.unpackbits, lambda size: size * 8)


def _bits(x: Tensor, axis: int | None, bitorder: str, kernel: Kernel, resize: Callable[[Size], Size]) -> Tensor:
    need_choice(bitorder, "bitorder", "big", "little")
    x = flatten(x) if axis is None or not x.rank else x
    along = axis_of(x, axis or 0)
    shape = resized(x.shape, along, resize(x.shape[along]))
    return build(shape, "uint8", lambda a: kernel(a, along, bitorder=bitorder), x)


ROWS = [
    Row("packbits", packbits, "a: x, axis=None, bitorder='big'"),
    Row("unpackbits", unpackbits, "a: x, axis=None, count=None, bitorder='big'"),
    Row("Tensor.view", view_as_dtype, "a: x, dtype=None", note="With another dtype, the result is a copy."),
    Routine("frombuffer", frombuffer),
    Routine("Tensor.tobytes Tensor.tostring", tobytes, "a, order: _ = 'C'"),
]
