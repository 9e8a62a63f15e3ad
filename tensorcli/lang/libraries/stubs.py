"""What stands in for the parts of a package that cannot be followed, or would take long to no purpose."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from tensorcli.lang.attribute_writes import set_attribute
from tensorcli.lang.attributes import WRITTEN_BY_PROGRAM, get_attribute
from tensorcli.lang.calling import call
from tensorcli.lang.imports import import_module
from tensorcli.lang.iteration import listed
from tensorcli.lang.joining import scalar_kind
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Method, Native
from tensorcli.values import Tensor, Unknown, forget, unsupported
from tensorcli.values.arguments import harmless

if TYPE_CHECKING:
    from tensorcli.lang.libraries.modules import LibraryModule

_TIMM_REGISTRY = ("timm.models._registry", "timm.models.registry")


@harmless("...")
def _refill(tensor: object) -> object:
    if isinstance(tensor, Tensor):
        forget(tensor)
    return tensor


@harmless("...")
def _refill_weights(model: object) -> None:
    for kind in ("parameters", "buffers"):
        for tensor in listed(call(get_attribute(model, kind))):
            _refill(tensor)


def _refill_indices(layer: object) -> None:
    _refill_weights(layer)
    set_attribute(layer, "attention_bias_cache", {})


def _lookup_table(length: Any, max_relative_position: Any = None, **options: object) -> object:
    reach = length - 1 if max_relative_position is None else max_relative_position
    return _refill(call(get_attribute(import_module("torch"), "empty"), length, length, 2 * reach + 1, **options))


def _configure(conf: object, overrides: object = None) -> None:
    if overrides is not None:
        call(get_attribute(conf, "update" if isinstance(conf, dict) else "_set_values"), overrides)


@harmless("...")
def _shown(name: object, iterable: object = None) -> object:
    """The items under a progress bar, or the range of a number."""
    items = name if iterable is None else iterable
    return call(BUILTINS["range"], items) if scalar_kind(items) is int else items


# By the dotted names of functions and methods. None of these decides a shape.
_STUBS: dict[str, Callable[..., object]] = {
    r"timm\..*\.(load_pretrained|load_custom_pretrained|init_weights|efficientnet_init_weights)": _refill_weights,
    r"timm\..*\.(trunc_normal_|trunc_normal_tf_|variance_scaling_|lecun_normal_)": _refill,
    r"timm\..*\.generate_lookup_tensor": _lookup_table,
    r"timm\.models\.(tiny_vit|efficientvit_msra)\.\w*Attention\._init_buffers": _refill_indices,
    r"timm\.data\.auto_augment\.(RandAugment|AutoAugment|AugMixAugment)\.__call__": lambda _, img: img,
    r"x_transformers\..*\.has_forward_ad": harmless("...")(lambda: False),
    r"labml\.experiment\.configs": _configure,
    r"labml\.monit\.(iterate|loop)": _shown,
    r"labml\.monit\.enum": lambda *args, **kwargs: call(BUILTINS["enumerate"], _shown(*args, **kwargs)),
    r"labml\.(experiment|lab|logger|tracker|utils\.\w+|monit(?!\.mix|\.func))\.\w+": harmless("...")(
        lambda: Unknown("what labml records is not followed", harmless=True)
    ),
}


def _stub(dotted: str) -> Callable[..., object] | None:
    return next((stub for pattern, stub in _STUBS.items() if re.fullmatch(pattern, dotted)), None)


def fills(module: LibraryModule) -> bool:
    """Whether a stub sees to the registries of `module`."""
    return module.name in _TIMM_REGISTRY


def over(module: LibraryModule, name: str, value: Any) -> object:
    """What the top-level `name` is taken to be, in place of `value`."""
    if isinstance(value, type) and value.__module__ == module.name:
        for method in vars(value).get(WRITTEN_BY_PROGRAM, ()):
            if stub := _stub(f"{module.name}.{name}.{method}"):
                setattr(value, method, Method(method, stub))
    if not hasattr(value, "definition") or value.source is not module.source:
        return value
    if stub := _stub(f"{module.name}.{name}"):
        return Native(name, stub)
    if (module.source.library, name) == ("timm", "named_apply"):
        return Native(name, partial(_apply_in_timm, value))
    if fills(module) and name.startswith(("list_", "get_deprecated")):
        return Unknown(f"timm's {name} is not followed")
    if fills(module) and name.startswith(("is_model", "model_entrypoint", "get_pretrained", "get_arch_pretrained")):
        return Native(name, partial(_ask_timm, module, value))
    return value


def _apply_in_timm(walk: object, fn: object, module: object, *args: object, **kwargs: object) -> object:
    if "init_weights" not in getattr(getattr(fn, "func", fn), "title", ""):
        return call(walk, fn, module, *args, **kwargs)
    _refill_weights(module)
    return module


def _ask_timm(registry: LibraryModule, question: object, model_name: Any, *args: object, **kwargs: object) -> object:
    """timm registers over a thousand models as it is imported. Here only the one that is asked about is."""
    if isinstance(model_name, Unknown):
        raise model_name.blocks()
    model, known = str(model_name).partition(".")[0], registry.member("_model_entrypoints")
    if isinstance(known, dict) and model not in known:
        pattern = r"\ndef {0}\(|\n    '{0}': '".format(re.escape(model))  # or in a table of former names
        for module in registry.search(model, pattern):
            for position in module.outline.matching(pattern):
                module.run(position)
        if model not in known:  # no error, since code that was not followed may have registered it
            unsupported(f"no model of timm is named {model}")
    return call(question, model_name, *args, **kwargs)
