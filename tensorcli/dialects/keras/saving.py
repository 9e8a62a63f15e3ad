"""Saving, loading and copying a model. Nothing is written: a model that the program saves is kept under its path."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Routine
from tensorcli.dialects.keras.layer import Layer
from tensorcli.values import Object, Unknown, current, touch, unsupported


class Saved(Object):
    def __init__(self) -> None:
        self.models: dict[str, Layer] = {}


class Description(Unknown):
    """A model's configuration, as text or as a dict. Only the model that it describes is known."""

    def __init__(self, model: Layer, kind: type | None) -> None:
        super().__init__("a model's configuration is not followed", kind, harmless=True)
        self.model = clone(model)


def clone(model: object, *_: object, **__: object) -> Any:
    """A model of the same shapes."""
    if not isinstance(model, Layer):
        unsupported("cloning this model is not supported")
    twin = object.__new__(type(model))
    vars(twin).update(vars(model))
    return twin


def save_weights(*_: object, **__: object) -> None:
    if not current().shapes_only:
        unsupported("saving a model is not supported", "tensorcli never writes a file")


def save(model: object, filepath: object = None, *_: object, **__: object) -> None:
    """Nothing is written, but `load_model` finds the model under this path."""
    save_weights()
    models = current().state(Saved).models
    touch(models)
    if isinstance(filepath, str) and isinstance(model, Layer):
        models[filepath] = clone(model)
    else:
        models.clear()  # it may have replaced any of them


def load(filepath: object = None, *_: object, **__: object) -> object:
    """The model that the program saved there. No file is read, so any other is unknown."""
    model = current().state(Saved).models.get(filepath) if isinstance(filepath, str) else None
    return Unknown("a saved model is not read") if model is None else clone(model)


def rebuilt(config: object = None, *_: object, **__: object) -> object:
    """The model that this configuration was taken from."""
    return clone(config.model) if isinstance(config, Description) else Unknown("a saved model is not read")


ROWS = [
    Routine("models.load_model saving.load_model", load),
    Routine("models.model_from_json models.model_from_yaml", rebuilt),
    Routine("models.clone_model utils.multi_gpu_model", clone),
    Routine("models.save_model saving.save_model", save),
]
