"""`torch.nn.utils`: clipping gradients, and reparametrising weights."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Routine
from tensorcli.dialects.torch.nn import tree
from tensorcli.dialects.torch.nn.containers import ModuleDict, ModuleList
from tensorcli.dialects.torch.nn.linear import Identity
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import as_parameter, blank, method, op
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.protocols import call, get_attribute, listed
from tensorcli.ops.accepts import resized
from tensorcli.shapes import product
from tensorcli.values import Tensor, Unknown, forget, touch


def clip_grad_norm(parameters: object, max_norm: object, *args: object, **kwargs: object) -> Tensor:
    """Gives the norm of all the gradients, a scalar."""
    return blank((), POLICY.default_float)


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


def _lengths(weight: Tensor, dim: Any) -> Tensor:
    shape = [] if dim is None else [size if axis == dim % weight.rank else 1 for axis, size in enumerate(weight.shape)]
    return blank(shape, weight.dtype)


def _add_singular_vectors(layer: object, weight: Tensor, holder: Module, prefix: str) -> None:
    axis = int(getattr(layer, "transposed", False) is True)
    for suffix, size in (("u", weight.shape[axis]), ("v", product(resized(weight.shape, axis)))):
        holder.register_buffer(f"{prefix}_{suffix}", blank((size,), weight.dtype))


def weight_norm(module: Any, name: str = "weight", dim: int | None = 0) -> object:
    """The weight becomes a length and a direction."""
    if (weight := _split_weight(module, name)) is not None:
        module.register_parameter(f"{name}_g", as_parameter(_lengths(weight, dim)))
        module.register_parameter(f"{name}_v", weight)
    return module


def spectral_norm(module: Any, name: str = "weight", *args: object, **kwargs: object) -> object:
    """The weight is divided by its largest singular value."""
    if (weight := _split_weight(module, name)) is not None:
        module.register_parameter(f"{name}_orig", weight)
        _add_singular_vectors(module, weight, module, name)
    return module


def remove_norm(module: Any, name: str = "weight") -> object:
    """The weight becomes a parameter again."""
    if isinstance(module, Module) and isinstance(weight := get_attribute(module, name), Tensor):
        _restore(module, name, as_parameter(blank(weight.shape, weight.dtype)))
    return module


def _restore(module: Any, name: str, weight: object) -> None:
    touch(module.__dict__)
    for table in (module._buffers, module._parameters):
        touch(table)
        for part in table.keys() & {f"{name}_{suffix}" for suffix in ("orig", "mask", "g", "u", "v")}:
            del table[part], module.__dict__[part]
    module.register_parameter(name, weight)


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
    _restore(module, name, get_attribute(module, f"{name}_orig"))
    return module


def _register(module: Any, name: str, step: object, originals: dict[str, Tensor]) -> None:
    if "parametrizations" not in module._modules:
        module.parametrizations = ModuleDict()
    steps = module.parametrizations[name] = ModuleList([step])
    for key, tensor in originals.items():
        setattr(steps, key, as_parameter(tensor))


def parametrize(module: Any, tensor_name: str, parametrization: object, unsafe: object = False) -> object:
    """The layer uses what `parametrization` makes of its weight."""
    chained = is_parametrized(module, tensor_name) is True
    if (weight := _split_weight(module, tensor_name)) is not None:
        if chained:
            module.parametrizations[tensor_name].append(parametrization)
        else:
            _register(module, tensor_name, parametrization, {"original": weight})
        setattr(module, tensor_name, method(call(parametrization, weight), "clone"))
    return module


def parametrized(module: Any, name: str = "weight", *args: object, kind: str, **kwargs: Any) -> object:
    """The layer keeps its shapes, and its weight's parts move to `parametrizations`."""
    if (weight := _split_weight(module, name)) is not None:
        step, originals = Identity(), {"original": weight}
        if kind == "weight_norm":
            originals = {"original0": _lengths(weight, args[0] if args else kwargs.get("dim", 0)), "original1": weight}
        elif kind == "spectral_norm":
            _add_singular_vectors(module, weight, step, "")
        _register(module, name, step, originals)
    return module


def is_parametrized(module: object, tensor_name: str | None = None) -> object:
    """Whether that tensor of the module, or any, is made by a parametrization."""
    if not isinstance(module, Module):
        return Unknown("the module is not known", bool)
    names = module._modules.get("parametrizations", ())
    return bool(len(names)) if tensor_name is None else tensor_name in names


def remove_parametrizations(module: Any, tensor_name: str, leave_parametrized: object = True) -> object:
    """The weight becomes a parameter again."""
    if is_parametrized(module, tensor_name) is True:
        module.parametrizations.pop(tensor_name)
        if not len(module.parametrizations):
            del module.parametrizations
    return remove_norm(module, tensor_name)


def skip_init(module_cls: object, /, *args: object, **kwargs: object) -> object:
    """Makes the layer."""
    return call(module_cls, *args, **kwargs)


def update_bn(loader: object, model: object, device: object = None) -> None:
    """Changes only the values of the running statistics."""
    for _, tensor in tree.named_tensors(model, "_buffers"):
        if isinstance(tensor, Tensor):
            forget(tensor)


_PRUNINGS = "l1_unstructured random_unstructured ln_structured random_structured custom_from_mask identity"

ROWS = [
    Routine("nn.utils.clip_grad_norm_ nn.utils.clip_grad_norm nn.utils.clip_grad.clip_grad_norm_", clip_grad_norm),
    Routine("nn.utils.clip_grad_value_ nn.utils.clip_grad.clip_grad_value_", clip_grad_value),
    Routine("nn.utils.parameters_to_vector", parameters_to_vector),
    Routine("nn.utils.vector_to_parameters", vector_to_parameters),
    Routine("nn.utils.weight_norm", weight_norm),
    Routine("nn.utils.spectral_norm", spectral_norm),
    Routine("nn.utils.remove_weight_norm nn.utils.remove_spectral_norm", remove_norm),
    *(
        Routine(f"nn.utils.parametrizations.{kind}", parametrized, "module, name='weight', *args, **kwargs", kind=kind)
        for kind in ("weight_norm", "spectral_norm", "orthogonal")
    ),
    Routine("nn.utils.parametrize.is_parametrized", is_parametrized),
    Routine("nn.utils.parametrize.remove_parametrizations", remove_parametrizations),
    Routine("optim.swa_utils.update_bn", update_bn),
    Routine(" ".join(f"nn.utils.prune.{name}" for name in _PRUNINGS.split()), prune),
    Routine("nn.utils.prune.global_unstructured", prune_all),
    Routine("nn.utils.prune.remove", unprune),
    Routine("nn.utils.parametrize.register_parametrization", parametrize),
    Routine("nn.utils.skip_init", skip_init),
]
