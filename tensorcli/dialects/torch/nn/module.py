"""`nn.Module`: registration, calls, hooks and modes."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from tensorcli.binding.convert import described
from tensorcli.binding.layers import traced_layer
from tensorcli.binding.policy import DTypeObject
from tensorcli.binding.rows import Member
from tensorcli.dialects.torch.gradients import gradient_of, on_backward
from tensorcli.dialects.torch.nn import state, tree
from tensorcli.dialects.torch.nn.naming import Running
from tensorcli.dialects.torch.nn.weights import is_parameter, set_extra
from tensorcli.lang.frames import fresh
from tensorcli.lang.protocols import call, get_attribute, text_of
from tensorcli.lang.stdlib.structures import OrderedDict
from tensorcli.values import Object, Tensor, Unknown, current, fail, touch, unsupported
from tensorcli.values.calls import nearest

# What real modules have and these lack. Any other missing attribute is the program's mistake.
_NOT_MODELLED = (
    r"register_\w+_hook|_\w+_(hooks?|state_dict)\w*|[gs]et_extra_state|to_empty|ipu|xpu|mtia|dump_patches"
    r"|call_super_init|_(apply|version|non_persistent_buffers_set|named_members|\w*call_impl|slow_forward)"
    r"|cls_to_become|has_uninitialized_params|initialize_parameters|_(infer_parameters|replicate_for_data_parallel)"
    r"|_(get_(item_by_idx|abs_string_index|in_channels|num_spatial_dims|no_batch_dim)|fill_padding_idx_with_zero)"
    r"|_(apply_instance_norm|handle_no_batch_input|check_non_zero_input_channels)"
)
# The private methods of PyTorch's own classes that programs call, which are here under a longer name.
_PRIVATE = re.compile(
    r"_(get_name|conv_forward|(sa|ff|mha)_block|reset_parameters|check_input_dim|forward_impl|make_layer|process_input)"
)


class Handle(Object):
    """What registering a hook gives."""

    def __init__(self, hooks: dict[int, Any]) -> None:
        self._hooks = hooks
        self.id = max(hooks, default=0) + 1

    def remove(self) -> None:
        touch(self._hooks)
        self._hooks.pop(self.id, None)


class Module(Object):
    """Our own private names start with `_layer_`, so that a program's subclass does not override them by chance."""

    _complete = True
    _layer_name: str | None = None  # the attribute or the key under which it was first registered
    _layer_lacks = ""  # a pattern of what the real class has beside
    training: object

    def __init__(self, *args: object, **kwargs: object) -> None:
        if args or kwargs:
            fail("arguments", "nn.Module.__init__ takes no arguments", raises="TypeError")
        touch(self.__dict__ or fresh(self.__dict__))
        tables = {name: fresh({}) for name in ("_parameters", "_buffers", "_modules")}
        self.__dict__.update(tables, training=True, _layer_span=current().span)

    def __setattr__(self, name: str, value: object) -> None:
        own = self.__dict__
        if isinstance(value, Module):
            self._layer_register("_modules", name, value)
        elif is_parameter(value):
            self._layer_register("_parameters", name, value)
        elif "_modules" not in own:
            Object.__setattr__(self, name, value)
        elif isinstance(value, Tensor) and value.extras and value.extras.get("_buffer") == id(value):
            self.register_buffer(name, value, value.extras["persistent"])
        elif name in own["_buffers"]:
            self._layer_register("_buffers", name, value)
        elif name in own["_parameters"] or name in own["_modules"]:
            kind, wanted = ("_modules", "a module") if name in own["_modules"] else ("_parameters", "an nn.Parameter")
            if not (value is None or isinstance(value, Unknown) or value is own[kind][name]):
                message = f"{name} is {wanted}, so it can only be set to another, not to {described(value)}"
                fail("type", message, raises="TypeError")
            self._layer_register(kind, name, value)
        elif isinstance(value, Unknown) and value.kind is None and not value.harmless:
            Object.__setattr__(self, name, value)
            Object.__setattr__(self, "_layer_unsure", value)  # it may be a module, with parameters of its own
        else:
            Object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        for entries in (*(tree.table(self, kind) for kind in ("_parameters", "_buffers", "_modules")), self.__dict__):
            touch(entries)
            entries.pop(name, None)

    def _layer_register(self, kind: str, name: str, value: object) -> None:
        entries = tree.table(self, kind)
        touch(entries)
        touch(self.__dict__)
        entries[name] = self.__dict__[name] = value
        if isinstance(value, Module) and value._layer_name is None:
            value.__dict__["_layer_name"] = name

    def __getattr__(self, name: str) -> Any:
        found = self.__dict__.get("_modules", {}).get(name)  # the program may have put it there itself
        if found is not None:
            return found
        if name in ("_modules", "_parameters", "_buffers"):
            return tree.table(self, name)
        if name in self.__dict__ and not name.startswith("_layer_"):  # private, and either PyTorch's or the program's
            return self.__dict__[name]
        if name in ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks"):
            touch(self.__dict__)
            return self.__dict__.setdefault(name, OrderedDict())
        if name == "training":
            tree.table(self, "_modules")
        if _PRIVATE.fullmatch(name) and hasattr(type(self), f"_layer{name}"):
            return getattr(self, f"_layer{name}")
        if re.fullmatch(_NOT_MODELLED, name) or re.fullmatch(self._layer_lacks, name):
            unsupported(f"the attribute {name} of a module is not supported")
        raise AttributeError(name)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        tree.table(self, "_modules")
        context = current()
        calls = context.state(Running).calls
        calls.append((self, context.span))
        try:
            kind = type(self).__name__
            title = f"{self._layer_name} ({kind})" if self._layer_name else kind
            return traced_layer(
                title,
                lambda: tree.parameter_count(self),
                lambda: self._layer_call(args, kwargs),
                self.__dict__.get("_layer_span"),
            )
        finally:
            calls.pop()

    def _layer_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        own = self.__dict__
        for hook, with_kwargs in list(own.get("_forward_pre_hooks", {}).values()):
            changed = call(hook, self, args, *[kwargs] * with_kwargs)
            if changed is not None and with_kwargs:
                args, kwargs = changed
            elif changed is not None:
                args = changed if isinstance(changed, tuple) else (changed,)
        result = call(get_attribute(self, "forward"), *args, **kwargs)
        for hook, with_kwargs in list(own.get("_forward_hooks", {}).values()):
            changed = call(hook, self, args, *[kwargs] * with_kwargs, result)
            result = result if changed is None else changed
        for hook, with_inputs in own.get("_backward_hooks", {}).values():
            on_backward(partial(self._layer_go_back, hook, [args] * with_inputs, result))
        return result

    def _layer_go_back(self, hook: object, inputs: list[tuple[object, ...]], result: object) -> None:
        outputs = result if isinstance(result, tuple) else (result,)
        call(hook, self, *(tuple(map(gradient_of, part)) for part in (*inputs, outputs)))

    def _layer_get_name(self) -> str:
        return self.__class__.__name__

    def forward(self, /, *args: Any, **kwargs: Any) -> Any:
        kind = type(self)
        close = [hint.replace("did you mean", "did you mean to rename") for hint in nearest("forward", vars(kind))]
        fail("attribute", f"{kind.__name__} is called, but has no forward", hints=close, raises="NotImplementedError")

    def _layer_hook(self, kind: str, hook: object, with_kwargs: object) -> Handle:
        touch(self.__dict__)
        hooks = self.__dict__.setdefault(kind, {})
        handle = Handle(hooks)
        touch(hooks)
        hooks[handle.id] = hook, bool(with_kwargs)
        return handle

    def register_forward_hook(self, hook: object, *, with_kwargs: object = False, **_: object) -> Handle:
        return self._layer_hook("_forward_hooks", hook, with_kwargs)

    def register_forward_pre_hook(self, hook: object, *, with_kwargs: object = False, **_: object) -> Handle:
        return self._layer_hook("_forward_pre_hooks", hook, with_kwargs)

    def register_full_backward_hook(self, hook: object, prepend: object = False) -> Handle:
        return self._layer_hook("_backward_hooks", hook, True)

    def register_full_backward_pre_hook(self, hook: object, prepend: object = False) -> Handle:
        return self._layer_hook("_backward_hooks", hook, False)

    def register_backward_hook(self, hook: object) -> Handle:
        """Its gradients of the inputs are those of the layer's last operation, which are not known."""
        inputs = Unknown("the inputs of a layer's last operation are not known")
        return self._layer_hook("_backward_hooks", lambda layer, outputs: call(hook, layer, inputs, outputs), False)

    def register_buffer(self, name: str, tensor: object, persistent: object = True) -> None:
        if not (tensor is None or isinstance(tensor, Unknown) or _is_torch(tensor)):
            fail("type", f"a buffer must be a PyTorch tensor or None, not {described(tensor)}", raises="TypeError")
        if isinstance(tensor, Tensor) and tensor.step is not None:
            tensor.step.name = tensor.step.name or name
        self._layer_register("_buffers", _checked(name), tensor)
        if not persistent:
            Object.__setattr__(self, "_layer_transient", (*self.__dict__.get("_layer_transient", ()), name))

    def register_parameter(self, name: str, param: object) -> None:
        if not (param is None or isinstance(param, Unknown) or is_parameter(param)):
            fail("type", f"{name} must be an nn.Parameter or None, not {described(param)}", raises="TypeError")
        self._layer_register("_parameters", _checked(name), param)

    def add_module(self, name: str, module: object) -> None:
        self._layer_register("_modules", _checked(name), module if module is None else as_module(module))

    register_module = add_module

    def named_children(self) -> object:
        distinct: dict[int, tuple[str, object]] = {}
        for name, child in tree.table(self, "_modules").items():
            if child is not None:
                distinct.setdefault(id(child), (name, child))
        return tree.iterator(distinct.values())

    def children(self) -> object:
        return tree.iterator(_children(self))

    def named_modules(self, memo: object = None, prefix: str = "", remove_duplicate: bool = True) -> object:
        return tree.iterator(tree.named_modules(self, prefix, set() if remove_duplicate else None))

    def modules(self) -> object:
        return tree.iterator(module for _, module in tree.named_modules(self, "", set()))

    def named_parameters(self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True) -> object:
        return tree.iterator(tree.named_tensors(self, "_parameters", prefix, recurse, not remove_duplicate))

    def parameters(self, recurse: bool = True) -> object:
        return tree.iterator(tensor for _, tensor in tree.named_tensors(self, "_parameters", "", recurse))

    def named_buffers(self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True) -> object:
        return tree.iterator(tree.named_tensors(self, "_buffers", prefix, recurse, not remove_duplicate))

    def buffers(self, recurse: bool = True) -> object:
        return tree.iterator(tensor for _, tensor in tree.named_tensors(self, "_buffers", "", recurse))

    def get_submodule(self, target: str) -> object:
        found: object = self
        for name in filter(None, target.split(".")):
            found = get_attribute(found, name)
        return found

    get_parameter = get_buffer = get_submodule

    def set_submodule(self, target: str, module: object, strict: object = False) -> None:
        parent, _, name = target.rpartition(".")
        setattr(self.get_submodule(parent), name, as_module(module))

    def state_dict(self, destination: object = None, prefix: str = "", keep_vars: object = False) -> object:
        return state.state_dict(self, prefix)

    def load_state_dict(self, state_dict: object, strict: object = True, assign: object = False) -> object:
        return state.load_state_dict(self, state_dict, bool(strict))

    def apply(self, fn: object) -> Module:
        for child in _children(self):
            if isinstance(child, Module):
                Module.apply(child, fn)
        call(fn, self)
        return self

    def train(self, mode: object = True) -> Module:
        if self.training is not mode:
            Object.__setattr__(self, "training", mode)
        for child in tree.table(self, "_modules").values():
            if isinstance(child, Module):
                type(child).train(child, mode)
        return self

    def eval(self) -> object:
        return type(self).train(self, False)

    def requires_grad_(self, requires_grad: object = True) -> Module:
        for _, tensor in tree.named_tensors(self, "_parameters"):
            if isinstance(tensor, Tensor):
                set_extra(tensor, "requires_grad", requires_grad)
        return self

    def zero_grad(self, set_to_none: object = True) -> None:
        """Gradients have shapes here and no values, so there is nothing to clear."""

    def to(self, *args: object, **kwargs: object) -> Module:
        for given in (*args, kwargs.get("dtype")):
            if isinstance(given, DTypeObject | Tensor):
                state.convert(self, given.name if isinstance(given, DTypeObject) else given.dtype)
        return self

    def type(self, dst_type: object) -> Module:
        return state.convert(self, state.dtype_of_type(dst_type))

    def float(self) -> Module:
        return state.convert(self, "float32")

    def double(self) -> Module:
        return state.convert(self, "float64")

    def half(self) -> Module:
        return state.convert(self, "float16")

    def bfloat16(self) -> Module:
        return state.convert(self, "bfloat16")

    def cuda(self, device: object = None) -> Module:
        return self

    cpu = share_memory = cuda

    def compile(self, *args: object, **kwargs: object) -> None:
        """Compiling changes no result."""

    def extra_repr(self) -> str:
        return ""

    def _layer_lines(self) -> list[str]:
        return [f"({name}): {text_of(child, True)}" for name, child in tree.table(self, "_modules").items()]

    def __repr__(self) -> str:
        kind = self.__class__.__name__
        if "_modules" not in self.__dict__:
            return f"{kind}()"
        extra, children = text_of(self.extra_repr()).splitlines(), self._layer_lines()
        if len(extra) <= 1 and not children:
            return f"{kind}({''.join(extra)})"
        body = "\n".join(extra + children).replace("\n", "\n  ")
        return f"{kind}(\n  {body}\n)"


def _children(module: Module) -> list[object]:
    return list({id(child): child for child in tree.table(module, "_modules").values() if child is not None}.values())


def _is_torch(value: object) -> bool:
    return getattr(getattr(value, "dialect", None), "name", None) in ("torch", "bare")


def _checked(name: object) -> str:
    if isinstance(name, Unknown):
        raise name.blocks()
    if not isinstance(name, str):
        fail("type", f"a name in a module must be a string, not {described(name)}", raises="TypeError")
    if "." in name or not name:
        fail("key", f"a name in a module cannot be empty or hold a dot, as {name!r} does", raises="KeyError")
    return name


def as_module(value: object) -> object:  # noqa: RET503
    """`value`, which must be a module."""
    if isinstance(value, Module | Unknown) or (isinstance(value, Object) and not value._complete):
        return value
    hints = []
    if isinstance(value, list | tuple):
        hints = ["spread a list of layers with a star: nn.Sequential(*layers)"]
    elif isinstance(value, type):
        hints = [f"make an instance of it: {value.__name__}()"]
    what = f"the class {value.__name__}" if isinstance(value, type) else getattr(value, "title", described(value))
    fail("type", f"only a module can be registered as one, not {what}", hints=hints, raises="TypeError")


ROWS = [Member("nn.Module nn.modules.Module nn.modules.module.Module jit.ScriptModule", Module)]
