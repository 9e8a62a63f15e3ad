"""Finding a model by its name, and a model's inner results by theirs."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.registry import library, resolve
from tensorcli.binding.rows import Property, Routine
from tensorcli.dialects.torch.nn import tree
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.protocols import call, listed
from tensorcli.values import unsupported
from tensorcli.values.callables import Bound, Interruption

_NOT_MODELLED = (
    *("maxvit_t", "vit_h_14", "regnet_y_128gf"),
    *(f"mnasnet{width}" for width in ("0_5", "0_75", "1_0", "1_3")),
    *(f"regnet_{kind}_{size}gf" for kind in "xy" for size in (16, 32)),
    *(f"swin_v2_{size}" for size in "tsb"),
)


def get_model(name: str, **config: object) -> object:
    """Makes the classifier of that name."""
    return call(resolve(f"torchvision.models.{name.lower()}"), **config)


def by_name() -> object:
    """The module's names, for `models.__dict__[arch]`. A classifier that is not modelled is an unknown."""
    names = {*library("torchvision").children("models"), *_NOT_MODELLED} - {"__dict__"}
    return fresh({name: resolve(f"torchvision.models.{name}") for name in sorted(names)})


class _AllFound(Interruption):
    """The rest of the model is cut off, so it must not run."""


class FeatureExtractor(Module):
    """Holds the model's children, and runs it as far as the last layer that is asked for."""

    def __init__(self, model: Module, wanted: dict[str, str]) -> None:
        super().__init__()
        layers = dict(tree.named_modules(model))
        for name in wanted.keys() - layers.keys():
            unsupported(f"only the result of a layer can be extracted, and {name!r} is not one")
        for name, child in tree.table(model, "_modules").items():
            self.add_module(name, child)
        self.__dict__.update(_layer_model=model, _layer_wanted={key: layers[name] for name, key in wanted.items()})

    def forward(self, /, *args: object, **kwargs: object) -> Any:
        found: dict[str, object] = {}

        def keep(key: str, _layer: object, _inputs: object, result: object) -> None:
            found.setdefault(key, result)
            if len(found) == len(self._layer_wanted):
                raise _AllFound

        handles = [part.register_forward_hook(Bound(keep, key)) for key, part in self._layer_wanted.items()]
        try:
            call(self._layer_model, *args, **kwargs)
        except _AllFound:
            return fresh(found)
        finally:
            for handle in handles:
                handle.remove()
        return unsupported("a layer to extract from was not reached")


def create_feature_extractor(model: object, return_nodes: object) -> FeatureExtractor:
    """A model that gives a dict with the results of the named layers."""
    if not isinstance(model, Module):
        unsupported("features are extracted only from a known model")
    nodes = seen(return_nodes)
    return FeatureExtractor(model, nodes if isinstance(nodes, dict) else {name: name for name in listed(nodes)})


ROWS = [
    Property("models.__dict__", by_name),
    Routine("models.get_model", get_model),
    Routine("models.feature_extraction.create_feature_extractor", create_feature_extractor),
]
