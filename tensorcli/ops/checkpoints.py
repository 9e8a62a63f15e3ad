"""The index of a file that `torch.save` wrote: its keys, shapes and dtypes.

Unpickling runs code, so the opcodes are only walked. Plain containers and tensors are rebuilt, and any other object is
unknown. The tensors' bytes are never read.
"""

from __future__ import annotations

import io
import pickletools
import zipfile
from itertools import islice
from typing import IO, Any, NamedTuple

from tensorcli.ops.files import reading
from tensorcli.shapes import made
from tensorcli.values import LimitPassed, Unknown, absent, dtypes, unsupported
from tensorcli.values.disk import OnDisk

MAX_INDEX_BYTES = 64 << 20
MAX_OPCODES = 2_000_000
_OLD_MAGIC = 0x1950A86A20F9469CFC6C  # the first of the pickles in a file from before PyTorch 1.6

_STORAGES = {
    "Float": "float32",
    "Double": "float64",
    "Half": "float16",
    "BFloat16": "bfloat16",
    "Long": "int64",
    "Int": "int32",
    "Short": "int16",
    "Char": "int8",
    "Byte": "uint8",
    "Bool": "bool",
    "ComplexFloat": "complex64",
    "ComplexDouble": "complex128",
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}


class Global(Unknown):
    """A class or a function that the pickle names."""

    def __init__(self, module: object, name: object) -> None:
        self.name = f"{module}.{name}" if isinstance(module, str) and isinstance(name, str) else "an object"
        super().__init__(f"the file holds {self.name[:80]}, which is not read")


class Stored(NamedTuple):
    dtype: str | None


def _called(function: object, arguments: Any) -> object:
    if not isinstance(function, Global):
        return Unknown("the file holds an object that is not read")
    if function.name == "collections.OrderedDict" and not arguments:
        return {}
    if function.name in ("torch._utils._rebuild_parameter", "torch._utils._rebuild_parameter_with_state"):
        return arguments[0]
    if function.name.startswith("torch._utils._rebuild_tensor") and isinstance(arguments[0], Stored):
        dtype = arguments[6].name.removeprefix("torch.") if function.name.endswith("v3") else arguments[0].dtype
        if not all(type(size) is int and size >= 0 for size in arguments[2]):
            raise ValueError("a tensor in it has no proper shape")
        if dtype in dtypes.NAMES:
            tensor = absent([made(size, "file") for size in arguments[2]], dtype)
            if len(arguments[3]) == tensor.rank and all(type(step) is int and step >= 0 for step in arguments[3]):
                tensor.strides = tuple(arguments[3])
            return tensor
    return function.derived()


def _stored(key: Any) -> Stored:
    name = key[1].name if isinstance(key[1], Global) else ""
    return Stored(_STORAGES.get(name.removeprefix("torch.").removesuffix("Storage")))


def _extend(target: object, items: list[Any]) -> None:
    if isinstance(target, list):
        target += items
    elif isinstance(target, dict):
        if not all(key is None or isinstance(key, int | float | str | bytes) for key in items[::2]):
            unsupported("the file holds a dict whose keys are neither strings nor numbers")
        target.update(zip(items[::2], items[1::2]))


def _walk(file: IO[bytes]) -> object:
    """The value of the next pickle in `file`."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[object, object] = {}
    for opcode, argument, _ in islice(pickletools.genops(file), MAX_OPCODES):
        name, wanted = opcode.name, opcode.stack_before
        # Each opcode says what it takes from the stack: so many items, or all since the last mark.
        if pickletools.markobject in wanted:
            start = marks.pop() - wanted.index(pickletools.markobject)
        else:
            start = len(stack) - len(wanted)
        if start < 0:
            raise ValueError("its index is damaged")
        taken, stack[start:] = stack[start:], []
        if name == "STOP":
            return taken[0]
        if name == "MARK":
            marks.append(len(stack))
        elif name == "MEMOIZE" or name.endswith("PUT"):
            stack += taken
            memo[len(memo) if name == "MEMOIZE" else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[argument])
        elif opcode.stack_after:
            stack += [_result(name, argument, taken)] * len(opcode.stack_after)
    raise LimitPassed(f"the index of this checkpoint is past the limit of {MAX_OPCODES:,} opcodes")


def _result(name: str, argument: Any, taken: list[Any]) -> object:
    if name in ("APPEND", "APPENDS", "SETITEM", "SETITEMS"):
        _extend(taken[0], taken[1:])
    if name in ("APPEND", "APPENDS", "SETITEM", "SETITEMS", "ADDITEMS", "BUILD", "DUP"):
        return taken[0]
    if name.startswith("TUPLE"):
        return tuple(taken)
    if name.endswith(("LIST", "DICT")):
        container: object = [] if name.endswith("LIST") else {}
        _extend(container, taken)
        return container
    if name.endswith("GLOBAL"):
        return Global(*(taken or argument.split(" ", 1)))
    if name in ("REDUCE", "NEWOBJ"):
        return _called(*taken)
    if name == "BINPERSID":
        return _stored(taken[0])
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    is_literal = not taken and isinstance(argument, int | float | str | bytes) and not name.startswith(("EXT", "PERS"))
    return argument if is_literal else Unknown("the file holds an object that is not read")


def is_checkpoint(source: OnDisk) -> bool:
    with reading(source) as file:
        if file.read(2) == b"PK":
            return any(name.endswith("/data.pkl") for name in zipfile.ZipFile(file).namelist())
        file.seek(0)
        return _OLD_MAGIC.to_bytes(10, "little") in file.read(32)


def index(source: OnDisk) -> object:
    """What the checkpoint holds, with no values. Only for a file of which `is_checkpoint` is true."""
    with reading(source) as file:
        try:
            if file.read(2) != b"PK":
                file.seek(0)
                head = io.BytesIO(file.read(MAX_INDEX_BYTES))
                return [_walk(head) for _ in ("magic", "protocol", "system", "contents")][-1]
            with zipfile.ZipFile(file) as archive:
                if any(name.endswith("/constants.pkl") for name in archive.namelist()):
                    return Unknown(f"{source.name} is a TorchScript archive, which is not read")
                entry = next(each for each in archive.infolist() if each.filename.endswith("/data.pkl"))
                if entry.file_size > MAX_INDEX_BYTES:
                    raise LimitPassed(f"the index of {source.name} is past the limit of {MAX_INDEX_BYTES >> 20} MiB")
                return _walk(io.BytesIO(archive.read(entry)))
        except (IndexError, AttributeError, OverflowError):
            raise ValueError("its index is damaged") from None
