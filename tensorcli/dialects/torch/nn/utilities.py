"""`torch.nn.utils`: clipping gradients, and reparametrising weights."""

from __future__ import annotations

from typing import Any

from tensorcli.dialects.rows import Routine
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import as_parameter, blank, method, op
from tensorcli.lang.protocols import get_attribute, listed
from tensorcli.values import Tensor, forget, touch


def clip_grad_norm(parameters: object, max_norm: object, *args: object, **kwargs: object) -> Tensor:
    """Gives the norm of all the gradients, a scalar."""
    return blank((), "float32")


def clip_grad_value(parameters: object, clip_value: object, foreach: object = None) -> None:
    """Changes only the gradients' values."""


def parameters_to_vector(parameters: object) -> Any:
    """All the parameters, flattened and joined."""
    return op("cat")([method(tensor, "reshape", -1) for tensor in listed(parameters)])


def vector_to_parameters(vec: object, parameters: object) -> None:
    """Changes only the parameters' values."""
    for tensor in listed(parameters):
        if isinstance(tensor, Tensor):
            forget(tensor)


def _split_weight(module: object, name: str) -> Tensor | None:
    """Takes a weight out of a module's parameters, and leaves a tensor of its shape for the layer to use."""
    weight = get_attribute(module, name)
    if not isinstance(module, Module) or not isinstance(weight, Tensor):
        return None
    touch(module._parameters)
    module._parameters.pop(name, None)
    setattr(module, name, blank(weight.shape, weight.dtype))
    return weight


def weight_norm(module: Any, name: str = "weight", dim: int | None = 0) -> object:
    """The weight becomes a length and a direction."""
    if (weight := _split_weight(module, name)) is not None:
        lengths = [] if dim is None else [n if axis == dim % weight.rank else 1 for axis, n in enumerate(weight.shape)]
        module.register_parameter(f"{name}_g", as_parameter(blank(lengths, weight.dtype)))
        module.register_parameter(f"{name}_v", weight)
    return module


def spectral_norm(module: Any, name: str = "weight", *args: object, **kwargs: object) -> object:
    """The weight is divided by its largest singular value."""
    if (weight := _split_weight(module, name)) is not None:
        module.register_parameter(f"{name}_orig", weight)
    return module


def unchanged(module: object, name: str = "weight") -> object:
    """The layer keeps its shapes."""
    return module


ROWS = [
    Routine("nn.utils.clip_grad_norm_ nn.utils.clip_grad_norm nn.utils.clip_grad.clip_grad_norm_", clip_grad_norm),
    Routine("nn.utils.clip_grad_value_ nn.utils.clip_grad.clip_grad_value_", clip_grad_value),
    Routine("nn.utils.parameters_to_vector", parameters_to_vector),
    Routine("nn.utils.vector_to_parameters", vector_to_parameters),
    Routine("nn.utils.weight_norm nn.utils.parametrizations.weight_norm", weight_norm),
    Routine("nn.utils.spectral_norm nn.utils.parametrizations.spectral_norm", spectral_norm),
    Routine("nn.utils.remove_weight_norm nn.utils.remove_spectral_norm", unchanged),
]
