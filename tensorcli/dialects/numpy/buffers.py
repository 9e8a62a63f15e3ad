"""NumPy: arrays as bytes, and bytes as arrays."""

from __future__ import annotations

from tensorcli.dialects.rows import Routine, Row
from tensorcli.ops.bytes_view import view_as_dtype
from tensorcli.shapes import Size, symbol
from tensorcli.values import DType, Tensor, Unknown, absent, build, dtypes, fail, np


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


ROWS = [
    Row("Tensor.view", view_as_dtype, "a: x, dtype=None", note="With another dtype, the result is a copy."),
    Routine("frombuffer", frombuffer),
    Routine("fromfile", unread, "file: _, dtype='float64', count=-1, sep: _ = '', offset: _ = 0"),
    Routine("Tensor.tobytes Tensor.tostring", tobytes, "a, order: _ = 'C'"),
]
