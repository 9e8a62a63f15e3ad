"""safetensors, for PyTorch's tensors."""

from __future__ import annotations

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Member, Routine
from tensorcli.binding.settings import no_effect
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.shapes import is_contiguous
from tensorcli.lang.frames import fresh
from tensorcli.lang.protocols import call, get_attribute, get_item
from tensorcli.ops import files
from tensorcli.values import Object, Tensor, Unknown, disk, fail, unsupported
from tensorcli.values.arguments import harmless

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


def load_model(model: object, filename: object) -> Unknown:
    """The file's tensors must fit the model's. It may lack those that the model shares."""
    call(get_attribute(model, "load_state_dict"), state := load_file(filename), strict=False)
    if (
        isinstance(state, dict)
        and isinstance(own := call(get_attribute(model, "state_dict")), dict)
        and own.keys() != state.keys()
    ):
        Unknown("the file has other keys than the model, which only shared weights excuse").report()
    return Unknown("the keys of the state are not known", harmless=True)


def save_model(model: object, filename: object) -> None:
    """As `save_file`, of the model's state."""
    state = call(get_attribute(model, "state_dict"))
    disk.write(filename, "safetensors", dict(state) if isinstance(state, dict) else None)


class Opened(Object):
    """The tensors of a file, one at a time."""

    @harmless("device")
    def __init__(self, filename: object, framework: object) -> None:
        if framework not in ("pt", "torch"):
            unsupported("safe_open is supported only for PyTorch")
        self._tensors = resolve("safetensors.torch.load_file")(filename)

    def __enter__(self) -> Opened:
        return self

    __exit__ = no_effect

    def keys(self) -> object:
        return fresh(sorted(self._tensors)) if isinstance(self._tensors, dict) else self._tensors

    def get_tensor(self, name: object) -> object:
        return get_item(self._tensors, name)


ROWS = [
    Member("safe_open torch.safe_open", Opened),
    Routine("torch.load_model", load_model, "model, filename, strict: _ = True, device: _ = 'cpu'"),
    Routine("torch.save_model", save_model, "model, filename, metadata: _ = None, force_contiguous: _ = True"),
    Routine("torch.load_file", load_file, "filename, device: _ = 'cpu'"),
    Routine("torch.save_file", save_file, "tensors, filename, metadata: _ = None"),
]
