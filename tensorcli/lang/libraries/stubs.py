"""What stands in for the parts of a package that cannot be followed, or would take long to no purpose."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from tensorcli.lang.attributes import get_attribute, set_attribute
from tensorcli.lang.calling import call
from tensorcli.lang.imports import import_module
from tensorcli.lang.natives import Method, Native
from tensorcli.values import Tensor, Unknown, forget, unsupported
from tensorcli.values.arguments import harmless

if TYPE_CHECKING:
    from tensorcli.lang.libraries.modules import LibraryModule

_TIMM_REGISTRY = ("timm.models._registry", "timm.models.registry")
# They loop over each pair of pixels.
_INDEXED_BIASES = {("timm.models.tiny_vit", "Attention"), ("timm.models.efficientvit_msra", "CascadedGroupAttention")}


@harmless("...")
def _refill(tensor: object) -> object:
    if isinstance(tensor, Tensor):
        forget(tensor)
    return tensor


def _lookup_table(length: Any, max_relative_position: Any = None, **options: object) -> object:
    reach = length - 1 if max_relative_position is None else max_relative_position
    return _refill(call(get_attribute(import_module("torch"), "empty"), length, length, 2 * reach + 1, **options))


def _refill_indices(layer: object) -> None:
    _refill(get_attribute(layer, "attention_bias_idxs"))
    set_attribute(layer, "attention_bias_cache", {})


# By package and name.
_STUBS: dict[tuple[str, str], Any] = {
    # Weights from a hub change no shape.
    ("timm", "load_pretrained"): harmless("...")(lambda: None),
    ("timm", "load_custom_pretrained"): harmless("...")(lambda: None),
    # These only give values to tensors.
    ("timm", "generate_lookup_tensor"): _lookup_table,
    **{("timm", name): _refill for name in ("trunc_normal_", "trunc_normal_tf_", "variance_scaling_", "lecun_normal_")},
}


def fills(module: LibraryModule) -> bool:
    """Whether a stub sees to the registries of `module`."""
    return module.name in _TIMM_REGISTRY


def over(module: LibraryModule, name: str, value: Any) -> object:
    """What the top-level `name` is taken to be, in place of `value`."""
    if (module.name, name) in _INDEXED_BIASES and "_init_buffers" in getattr(value, "__dict__", ()):
        value._init_buffers = Method("_init_buffers", _refill_indices)
    if getattr(value, "source", None) is not module.source or not hasattr(value, "definition"):
        return value
    if (stub := _STUBS.get((module.source.library, name))) is not None:
        return Native(name, stub)
    if fills(module) and name.startswith(("list_", "get_deprecated")):
        return Unknown(f"timm's {name} is not followed")
    if fills(module) and name.startswith(("is_model", "model_entrypoint", "get_pretrained", "get_arch_pretrained")):
        return Native(name, lambda model_name, *args, **kwargs: _ask_timm(module, value, model_name, *args, **kwargs))
    return value


def _ask_timm(registry: LibraryModule, question: object, name: Any, /, *args: object, **kwargs: object) -> object:
    """timm registers over a thousand models as it is imported. Here only the one that is asked about is."""
    if isinstance(name, Unknown):
        raise name.blocks()
    model, known = str(name).partition(".")[0], registry.member("_model_entrypoints")
    if isinstance(known, dict) and model not in known:
        word = re.escape(model)
        for module, position in registry.search(model, rf"\ndef {word}\(|\n    '{word}': '"):  # or by a former name
            module.run(position)
        if model not in known:  # no error, since code that was not followed may have registered it
            unsupported(f"no model of timm is named {model}")
    return call(question, name, *args, **kwargs)
