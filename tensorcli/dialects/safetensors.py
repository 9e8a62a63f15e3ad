"""safetensors, for PyTorch's tensors."""

from __future__ import annotations

from tensorcli.binding.rows import Routine
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.shapes import is_contiguous
from tensorcli.ops import files
from tensorcli.values import Tensor, Unknown, disk, fail

__all__ = ["POLICY"]


def load_file(filename: object) -> object:
    """The tensors that the file's header lists, by name."""
    found = disk.find(filename, "safetensors")
    if isinstance(found, disk.Saved):
        return dict(found.contents) if isinstance(found.contents, dict) else Unknown("what was saved is not known")
    return found if isinstance(found, Unknown) else files.safetensors(found)


def save_file(tensors: object, filename: object) -> None:
    """Nothing is written, but a later `load_file` gets these tensors."""
    for name, x in tensors.items() if isinstance(tensors, dict) else ():
        if isinstance(x, Tensor) and is_contiguous(x) is False:
            fail("value", f"{name!r} is not contiguous", hints=["write .contiguous()"], raises="ValueError")
    disk.write(filename, "safetensors", dict(tensors) if isinstance(tensors, dict) else None)


ROWS = [
    Routine("torch.load_file", load_file, "filename, device: _ = 'cpu'"),
    Routine("torch.save_file", save_file, "tensors, filename, metadata: _ = None"),
]
