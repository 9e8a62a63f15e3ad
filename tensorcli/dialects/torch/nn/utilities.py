"""`torch.nn.utils`: clipping gradients, and reparametrising weights."""

from __future__ import annotations

from typing import Any

from tensorcli.dialects.rows import Routine
from tensorcli.dialects.torch.nn.containers import ModuleDict, ModuleList
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import as_parameter, blank, method, op
from tensorcli.lang.protocols import call, get_attribute, listed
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


def prune(module: Any, name: str, *args: object, **kwargs: object) -> object:
    """The weight becomes the product of its original and a mask."""
    if f"{name}_orig" not in module.__dict__ and (weight := _split_weight(module, name)) is not None:
        module.register_parameter(f"{name}_orig", weight)
        module.register_buffer(f"{name}_mask", blank(weight.shape, weight.dtype))
    return module


def prune_all(parameters: object, *args: object, **kwargs: object) -> None:
    """Prunes each (module, name)."""
    for pair in listed(parameters):
        prune(*listed(pair))


def unprune(module: Any, name: str) -> object:
    """The pruned weight becomes a parameter again."""
    for table, suffix in ((module._buffers, "mask"), (module._parameters, "orig")):
        touch(table)
        touch(module.__dict__)
        weight = table.pop(f"{name}_{suffix}")
        del module.__dict__[f"{name}_{suffix}"]
    module.register_parameter(name, weight)
    return module


def parametrize(module: Any, tensor_name: str, parametrization: object, unsafe: object = False) -> object:
    """The layer uses what `parametrization` makes of its weight."""
    if (weight := _split_weight(module, tensor_name)) is not None:
        if "parametrizations" not in module._modules:
            module.parametrizations = ModuleDict()
        steps = module.parametrizations[tensor_name] = ModuleList([parametrization])
        steps.original = as_parameter(weight)
        setattr(module, tensor_name, method(call(parametrization, weight), "clone"))
    return module


def skip_init(module_cls: object, /, *args: object, **kwargs: object) -> object:
    """Makes the layer."""
    return call(module_cls, *args, **kwargs)


def unchanged(module: object, name: str = "weight") -> object:
    """The layer keeps its shapes."""
    return module


_PRUNINGS = "l1_unstructured random_unstructured ln_structured random_structured custom_from_mask identity"

ROWS = [
    Routine("nn.utils.clip_grad_norm_ nn.utils.clip_grad_norm nn.utils.clip_grad.clip_grad_norm_", clip_grad_norm),
    Routine("nn.utils.clip_grad_value_ nn.utils.clip_grad.clip_grad_value_", clip_grad_value),
    Routine("nn.utils.parameters_to_vector", parameters_to_vector),
    Routine("nn.utils.vector_to_parameters", vector_to_parameters),
    Routine("nn.utils.weight_norm nn.utils.parametrizations.weight_norm", weight_norm),
    Routine("nn.utils.spectral_norm nn.utils.parametrizations.spectral_norm", spectral_norm),
    Routine(
        "nn.utils.remove_weight_norm nn.utils.remove_spectral_norm nn.utils.parametrizations.orthogonal", unchanged
    ),
    Routine(" ".join(f"nn.utils.prune.{name}" for name in _PRUNINGS.split()), prune),
    Routine("nn.utils.prune.global_unstructured", prune_all),
    Routine("nn.utils.prune.remove", unprune),
    Routine("nn.utils.parametrize.register_parametrization", parametrize),
    Routine("nn.utils.skip_init", skip_init),
]
