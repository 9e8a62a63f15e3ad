"""Reading tensors from a file."""

from __future__ import annotations

from tensorcli.binding.rows import Routine
from tensorcli.dialects.numpy.files import contents_of
from tensorcli.ops import checkpoints, files
from tensorcli.values.disk import OnDisk


def load(path: object) -> object:
    """A .npy file gives a tensor, and a .npz or .safetensors file a dict of them. Of a checkpoint, only shapes."""
    found = contents_of(path)
    if not isinstance(found, OnDisk):
        return found
    if checkpoints.is_checkpoint(found):
        return checkpoints.index(found)
    kind = files.format_of(found)
    if kind == "npz":
        return {name: files.archive_member(found, name) for name in files.archive_names(found)}
    return files.npy(found) if kind == "npy" else files.safetensors(found)


ROWS = [Routine("load", load, note="Nothing is unpickled.")]
