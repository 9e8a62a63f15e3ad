"""`torch.nn.utils`: clipping gradients, and weight and spectral norms."""

from __future__ import annotations

from typing import Any, NoReturn

from tensorcli.binding.convert import to_tensor
from tensorcli.binding.rows import Routine
from tensorcli.dialects.torch.nn.containers import ModuleDict, ModuleList
from tensorcli.dialects.torch.nn.linear import Identity
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import as_parameter, blank, method, op
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.meddling import upset
from tensorcli.lang.protocols import call, get_attribute, get_item, indexed, listed
from tensorcli.ops.accepts import resized
from tensorcli.shapes import Size, product
from tensorcli.values import Tensor, Unknown, current, forget, touch, unsupported


def clip_gradients(parameters: object, gives_norm: bool) -> Tensor | None:
    """Changes only the gradients' values. Clipping by the norm gives that norm, a scalar."""
    if not isinstance(parameters, Tensor | Unknown) and indexed(parameters) is None:
        listed(parameters)  # a generator is used up
    return blank((), POLICY.default_float) if gives_norm else None


def parameters_to_vector(parameters: object) -> object:
    """All the parameters, flattened and joined."""
    return op("cat")([method(tensor, "reshape", -1) for tensor in listed(parameters)])


def vector_to_parameters(vec: Tensor, parameters: object) -> None:
    """Each parameter takes as many of the vector's values as it holds."""
    start: Size = 0
    for tensor in listed(parameters):
        tensor = to_tensor(POLICY, tensor, "each parameter")
        method(get_item(vec, slice(start, start + tensor.count)), "view", tensor.shape)
        start += tensor.count
        forget(tensor)
        if tensor.dtype != vec.dtype:
            upset("a parameter that takes the vector's dtype is not followed")


def _split_weight(module: object, name: str) -> Tensor | None:
    """Takes a weight out of a module's parameters, and leaves a tensor of its shape for the layer to use."""
    weight = get_attribute(module, name)
    if not isinstance(module, Module) or not isinstance(weight, Tensor):
        return None
    touch(module._parameters)
    module._parameters.pop(name, None)
    setattr(module, name, blank(weight.shape, weight.dtype))
    return weight


def _lengths(weight: Tensor, dim: Any) -> Tensor:
    shape = [] if dim is None else [size if axis == dim % weight.rank else 1 for axis, size in enumerate(weight.shape)]
    return blank(shape, weight.dtype)


def _add_singular_vectors(layer: object, weight: Tensor, dim: int | None, holder: Module, prefix: str) -> None:
    axis = int(getattr(layer, "transposed", False) is True) if dim is None else dim % weight.rank
    for suffix, size in (("u", weight.shape[axis]), ("v", product(resized(weight.shape, axis)))):
        holder.register_buffer(f"{prefix}_{suffix}", blank((size,), weight.dtype))


def weight_norm(module: Any, name: str = "weight", dim: int | None = 0) -> object:
    """The weight becomes a length and a direction."""
    if (weight := _split_weight(module, name)) is not None:
        module.register_parameter(f"{name}_g", as_parameter(_lengths(weight, dim)))
        module.register_parameter(f"{name}_v", weight)
    return module


def spectral_norm(module: Any, name: str, dim: int | None) -> object:
    """The weight is divided by its largest singular value."""
    if (weight := _split_weight(module, name)) is not None:
        module.register_parameter(f"{name}_orig", weight)
        _add_singular_vectors(module, weight, dim, module, name)
    return module


def remove_norm(module: Any, name: str = "weight") -> object:
    """The weight becomes a parameter again."""
    if (weight := _split_weight(module, name)) is not None:
        for part in {*module._buffers, *module._parameters} & {f"{name}_{end}" for end in ("orig", "g", "u", "v")}:
            delattr(module, part)
        setattr(module, name, as_parameter(blank(weight.shape, weight.dtype)))
    return module


def parametrized(module: Any, name: str, dim: int | None, spectral: bool) -> object:
    """The layer keeps its shapes, and its weight's parts move to `parametrizations`."""
    if (weight := _split_weight(module, name)) is not None:
        if "parametrizations" not in module._modules:
            module.parametrizations = ModuleDict()
        steps = module.parametrizations[name] = ModuleList([Identity()])
        if spectral:
            steps.original = weight
            _add_singular_vectors(module, weight, dim, steps[0], "")
        else:
            steps.original0, steps.original1 = as_parameter(_lengths(weight, dim)), weight
    return module


def register_parametrization(module: Any, unsafe: object) -> NoReturn:
    """It is not followed. Unless it is `unsafe`, the weight keeps its shape."""
    reason = "a parametrization of the program's own is not supported"
    if unsafe is not False:
        current().spoil(module, Unknown(reason))
    unsupported(reason)


def remove_parametrizations(module: Any, tensor_name: str, leave_parametrized: object = True) -> object:
    """The weight becomes a parameter again."""
    if isinstance(module, Module):
        module.parametrizations.pop(tensor_name)
        if not len(module.parametrizations):
            del module.parametrizations
    return remove_norm(module, tensor_name)


def skip_init(module_cls: object, /, *args: object, **kwargs: object) -> object:
    """Makes the layer."""
    return call(module_cls, *args, **kwargs)


_NORM = "parameters, max_norm: _, norm_type: _ = 2.0, error_if_nonfinite: _ = False, foreach: _ = None"
_VALUE = "parameters, clip_value: _, foreach: _ = None"
_SPECTRAL = "module, name='weight', n_power_iterations: _ = 1, eps: _ = 1e-12, dim=None"

ROWS = [
    Routine(
        "nn.utils.clip_grad_norm_ nn.utils.clip_grad_norm nn.utils.clip_grad.clip_grad_norm_",
        clip_gradients,
        _NORM,
        gives_norm=True,
    ),
    Routine("nn.utils.clip_grad_value_ nn.utils.clip_grad.clip_grad_value_", clip_gradients, _VALUE, gives_norm=False),
    Routine("nn.utils.parameters_to_vector", parameters_to_vector),
    Routine("nn.utils.vector_to_parameters", vector_to_parameters),
    Routine("nn.utils.weight_norm", weight_norm),
    Routine("nn.utils.spectral_norm", spectral_norm, _SPECTRAL),
    Routine("nn.utils.remove_weight_norm nn.utils.remove_spectral_norm", remove_norm),
    Routine("nn.utils.parametrizations.weight_norm", parametrized, "module, name='weight', dim=0", spectral=False),
    Routine("nn.utils.parametrizations.spectral_norm", parametrized, _SPECTRAL, spectral=True),
    Routine(
        "nn.utils.parametrize.register_parametrization",
        register_parametrization,
        "module, tensor_name: _, parametrization: _, *, unsafe=False",
    ),
    Routine("nn.utils.parametrize.remove_parametrizations", remove_parametrizations),
    Routine("nn.utils.skip_init", skip_init),
]
