"""A Const node's tensor. Only small ones, which may be shapes or axes, are decoded."""

from __future__ import annotations

from math import prod

from tensorcli.graphdef.attrs import dtype_name, stated_shape
from tensorcli.graphdef.edges import blank
from tensorcli.graphdef.protos import Proto
from tensorcli.values import Array, Tensor, fail, from_array, np

# dtype: the field that lists its values, and the most elements that are decoded.
_DECODED = {
    "int32": ("int_val", 256),
    "int64": ("int64_val", 256),
    "bool": ("bool_val", 8),
    "float32": ("float_val", 2),
    "float64": ("double_val", 2),
}


def small_values(proto: Proto) -> Array | None:
    shape, dtype = stated_shape(proto.tensor_shape), dtype_name(proto.dtype)
    if shape is None or min(shape, default=0) < 0:
        fail("value", "the constant does not state its whole shape")
    field, most = _DECODED.get(dtype, ("", -1))
    if prod(size or 1 for size in shape) > most:
        return None
    count, content = prod(shape), proto.tensor_content
    if content:
        stored = np.dtype(dtype).newbyteorder("<")
        if len(content) != count * stored.itemsize:
            fail("value", f"the constant has {len(content)} bytes, and its shape needs {count * stored.itemsize}")
        values = np.frombuffer(content, stored)
    else:
        listed = getattr(proto, field)[:count] or [0]
        values = np.array([*listed, *listed[-1:] * count][:count], dtype)  # the last value stands for the rest
    return values.reshape(shape)


def spell_out(proto: Proto) -> bool:
    """Lists every value of a small integer constant that leaves some implied, and says whether it did."""
    dtype = dtype_name(proto.dtype)
    values = small_values(proto) if dtype in ("int32", "int64") else None
    if values is None or proto.tensor_content:
        return False
    listed = getattr(proto, _DECODED[dtype][0])
    if len(listed) in (1, values.size):
        return False
    listed[:] = values.ravel().tolist()
    return True


def constant(proto: Proto) -> Tensor | None:
    values, dtype = small_values(proto), dtype_name(proto.dtype)
    return blank(stated_shape(proto.tensor_shape), dtype) if values is None else from_array(values, dtype)
