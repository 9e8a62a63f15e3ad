"""Reading tensors from .npy, .npz and .safetensors files. Pickles are never read, and values only if there is room."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import prod
from typing import IO, Any, NoReturn

from tensorcli.shapes import made
from tensorcli.values import Array, DType, Tensor, build, dtypes, fail, np, unsupported
from tensorcli.values.disk import OnDisk

CHECKED_TEXT_BYTES = 32 << 20  # `check` parses no larger text file
MAX_HEADER_BYTES = 100_000_000  # the limit of the safetensors format
SAFETENSORS_DTYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    "C64": "complex64",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"{name[0].upper()}{bits}": f"{name}{bits}" for name in ("int", "uint") for bits in (8, 16, 32, 64)},
}


def unreadable(path: str, problem: str, raises: str = "ValueError") -> NoReturn:
    fail("unreadable", f"{path} {problem}", raises=raises)


@contextmanager
def reading(source: OnDisk) -> Iterator[IO[bytes]]:
    """The open file. Whatever goes wrong while it is read is reported as the file's fault."""
    import zipfile
    import zlib

    try:
        with open(source.path, "rb") as file:
            yield file
    except (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        unreadable(source.name, f"cannot be read: {str(error)[:120]}")


def _tensor(shape: Any, dtype: DType, read: Callable[[], Array]) -> Tensor:
    if not all(type(size) is int and size >= 0 for size in shape):
        raise ValueError(f"its header gives the shape {shape}")
    return build([made(size, "file") for size in shape], dtype, read)


def _npy(file: IO[bytes]) -> Tensor:
    import numpy.lib.format as layout

    first = layout.read_magic(file)[0] == 1
    shape, _, stored = (layout.read_array_header_1_0 if first else layout.read_array_header_2_0)(file)
    if stored.hasobject:
        unsupported("this array holds pickled objects, and pickles are never read")
    dtype = "string" if stored.kind == "U" else stored.name
    if dtype not in dtypes.NAMES:
        unsupported(f"an array of {stored} is not supported")

    def read() -> Array:
        file.seek(0)
        return layout.read_array(file, allow_pickle=False)

    return _tensor(shape, dtype, read)


def archive_names(source: OnDisk) -> list[str]:
    import zipfile

    with reading(source) as file, zipfile.ZipFile(file) as archive:
        names = archive.namelist()
    if any(name.endswith(".pkl") for name in names):
        unsupported(f"{source.name} holds a pickle, and pickles are never read")
    return [name.removesuffix(".npy") for name in names if name.endswith(".npy")]


def archive_member(source: OnDisk, name: str) -> Tensor:
    import zipfile

    with reading(source) as file, zipfile.ZipFile(file) as archive, archive.open(f"{name}.npy") as member:
        return _npy(member)


def _raw(file: IO[bytes], start: int, shape: Any, dtype: DType) -> Array:
    file.seek(start)
    flat = np.fromfile(file, "<u2" if dtype == "bfloat16" else np.dtype(dtype).newbyteorder("<"), prod(shape))
    return ((flat.astype(np.uint32) << 16).view(np.float32) if dtype == "bfloat16" else flat).reshape(shape)


def safetensors(source: OnDisk) -> dict[str, Tensor]:
    import json

    tensors = {}
    with reading(source) as file:
        length = int.from_bytes(file.read(8), "little")
        if length > MAX_HEADER_BYTES:
            raise ValueError("its header is too long")
        for name, facts in dict(json.loads(file.read(length))).items():
            if name == "__metadata__":
                continue
            dtype = SAFETENSORS_DTYPES.get(facts["dtype"]) or unsupported(
                f"the dtype {facts['dtype']} is not supported"
            )
            shape, (start, end) = facts["shape"], facts["data_offsets"]
            if start < 0 or end - start != prod(shape) * dtypes.itemsize(dtype):
                raise ValueError(f"the bytes of {name} do not match its shape")
            tensors[name] = _tensor(shape, dtype, partial(_raw, file, 8 + length + start, shape, dtype))
    return tensors


def format_of(source: OnDisk) -> str:
    """ "npy", "npz" or "safetensors", by what the file begins with."""
    with reading(source) as file:
        start = file.read(9)
    if start.startswith((b"\x93NUMPY", b"PK")):
        return "npz" if start.startswith(b"PK") else "npy"
    if start[8:] != b"{":
        if start.startswith(b"\x80"):
            unsupported(f"{source.name} is a pickle, and pickles are never read")
        unreadable(source.name, "is not a .npy, .npz or .safetensors file, or a PyTorch checkpoint")
    return "safetensors"


def npy(source: OnDisk) -> Tensor:
    with reading(source) as file:
        return _npy(file)
