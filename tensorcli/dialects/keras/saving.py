"""Saving, loading and copying a model. Nothing is written: a model that the program saves is kept under its path."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.deferred import Node
from tensorcli.binding.rows import Routine
from tensorcli.binding.usage import usage
from tensorcli.dialects.keras.arguments import settings
from tensorcli.dialects.keras.calling import parameters_of
from tensorcli.dialects.keras.graph import Graph
from tensorcli.dialects.keras.layer import Layer
from tensorcli.dialects.keras.versions import dropped_in_3
from tensorcli.dialects.keras.weights import assign_weights
from tensorcli.shapes import Shape
from tensorcli.values import Tensor, Unknown, Value, current, disk, unsupported
from tensorcli.values.arguments import harmless

_REGISTER = "register_keras_serializable"


class Description(Unknown):
    """A model's configuration, as text or as a dict. Only the model that it describes is known."""

    def __init__(self, model: Layer, kind: type | None) -> None:
        super().__init__("a model's configuration is not followed", kind, harmless=True)
        self.model: Layer | None = clone(model)

    def derived(self, kind: type | None = None, shape: Shape | None = None) -> Unknown:
        if self.kind is None:
            self.model = None  # the program has a part of the dict, and may change it
        return super().derived(kind, shape)


@harmless("* gpus cpu_merge cpu_relocation")
def clone(model: object) -> Any:
    """A model of the same shapes, with layers and weights of its own."""
    if not isinstance(model, Layer):
        unsupported("copying this model is not supported")
    twins: dict[int, Any] = {}
    unfilled: list[object] = []  # a graph is too deep for recursion

    def twin_of(part: Any) -> Any:
        if type(part) in (list, tuple):
            return type(part)(map(twin_of, part))
        if type(part) is dict:
            return {key: twin_of(item) for key, item in part.items()}
        if not _is_part(part):
            return part
        if id(part) not in twins:
            twins[id(part)] = object.__new__(type(part))
            unfilled.append(part)
        return twins[id(part)]

    copy = twin_of(model)
    for part in unfilled:
        vars(twins[id(part)]).update(twin_of(vars(part)))
    return copy


def _is_part(value: object) -> bool:
    """The placeholders and variables of a TensorFlow 1 graph belong to no model."""
    if isinstance(value, Node):
        return value.function is not None or value.graph is None
    if isinstance(value, Value) and value.node is not None:
        return _is_part(value.node)
    return isinstance(value, Layer | Graph | Tensor)


def _write(filepath: object, writer: str, model: object) -> None:
    if not current().shapes_only:
        unsupported("saving a model is not supported", "tensorcli never writes a file")
    if isinstance(model, Layer):
        disk.write(filepath, writer, clone(model))
    else:
        disk.write(filepath)


@harmless("...")
def save_weights(model: object, filepath: object = None) -> None:
    require_extension(filepath, ".weights.h5")
    _write(filepath, "keras weights", model)


@harmless("...")
def export(model: object, filepath: object = None) -> None:
    _write(filepath, "keras weights", model)


def require_extension(filepath: object, *endings: str) -> None:
    if isinstance(filepath, str) and not filepath.endswith(endings):
        dropped_in_3(f"a file name that does not end in {' or '.join(endings)}")


@harmless("...")
def save(model: object, filepath: object = None) -> None:
    """Nothing is written, but `load_model` finds the model under this path."""
    require_extension(filepath, ".keras", ".h5", ".hdf5")
    _write(filepath, "keras", model)


def load_weights(model: Layer, filepath: object, *lenient: object, **options: object) -> None:
    """Weights that the program has saved must fit, unless `by_name` or `skip_mismatch` is set."""
    found = disk.find(filepath, "keras weights")
    if isinstance(found, disk.OnDisk):
        unsupported(f"the weights in {found.name} are not read")
    if isinstance(found, disk.Saved) and isinstance(saved := found.contents, Layer):
        wanted, given = model.get_weights(), saved.get_weights()
        alike = isinstance(wanted, list) and isinstance(given, list) and len(wanted) == len(given)
        if alike and not any([*lenient, *options.values()]):
            assign_weights(model, given)


@harmless("compile safe_mode * options")
def load(filepath: object, custom_objects: object = None) -> object:
    """The model that the program saved there. No file is read, so any other is unknown."""
    found = disk.find(filepath, "keras")
    if not isinstance(found, disk.Saved):
        return Unknown("a saved model is not read")
    model = clone(found.contents)
    own = [type(layer).__name__ for layer in model._family() if parameters_of(layer.call) is not None]
    if own and custom_objects is None and not settings().custom_objects and _REGISTER not in usage().called:
        Unknown(f"loading {own[0]} needs custom_objects, unless it is registered").report()
    return model


@harmless("custom_objects")
def rebuilt(json_string: object) -> object:
    """The model that this configuration was taken from."""
    model = json_string.model if isinstance(json_string, Description) else None
    return Unknown("a saved model is not read") if model is None else clone(model)


ROWS = [
    Routine("models.load_model saving.load_model", load),
    Routine("models.model_from_json", rebuilt),
    Routine("models.clone_model utils.multi_gpu_model", clone),
    Routine("models.save_model saving.save_model", save),
]
