"""`nn.Module`: registration, calls, hooks and modes."""

from __future__ import annotations

from functools import partial
from typing import Any

from tensorcli.binding.convert import described
from tensorcli.binding.layers import BaseLayer
from tensorcli.binding.rows import Member, Routine
from tensorcli.dialects.torch.gradients import clear_gradients, gradient_of
from tensorcli.dialects.torch.nn import real, state, tree
from tensorcli.dialects.torch.nn.naming import Running, label
from tensorcli.dialects.torch.nn.weights import is_parameter, set_extra
from tensorcli.dialects.torch.objects import dtype_among
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.training import flow
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.protocols import call, get_attribute, text_of
from tensorcli.lang.stdlib.structures import OrderedDict
from tensorcli.shapes import Size
from tensorcli.values import Object, Tensor, Unknown, current, dtypes, fail, touch, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import nearest

TABLES = ("_parameters", "_buffers", "_modules")
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks")


class Handle(Object):
    """What registering a hook gives."""

    def __init__(self, hooks: dict[int, Any], number: int) -> None:
        self._hooks, self._number = hooks, number

    def remove(self) -> None:
        touch(self._hooks)
        self._hooks.pop(self._number, None)


class Module(BaseLayer):
    """As in PyTorch, parameters, buffers and children are kept in three tables, which `__getattr__` reads."""

    _complete = True
    _library_private = frozenset(
        {"_get_name", "_conv_forward", "_sa_block", "_mha_block", "_ff_block", "_reset_parameters"}
        | {"_check_input_dim", "_forward_impl", "_make_layer", "_process_input"}
    )
    _unseen = ("_layer_name",)  # what may differ between twins
    _layer_dialect = POLICY
    _layer_entry = "forward"
    _layer_channels_last = False
    _layer_name: str | None = None  # the attribute or the key under which it was first registered
    _layer_hook_count = 0
    _layer_unfinished = False  # making it was not followed to the end, so nothing is known to be missing
    _layer_transient: frozenset[str] = frozenset()  # the buffers that are not saved
    training: object

    def __init__(self, *args: object, **kwargs: object) -> None:
        if args or kwargs:
            fail("arguments", "nn.Module.__init__ takes no arguments", raises="TypeError")
        own = self.__dict__
        touch(own or fresh(own))
        own.update({name: fresh({}) for name in TABLES}, training=True, _layer_span=current().span)

    def __setattr__(self, name: str, value: object) -> None:
        own = self.__dict__
        if is_parameter(value):
            self._layer_register("_parameters", name, value)
        elif name in own.get("_parameters", ()):
            self._layer_replace("_parameters", name, value, "an nn.Parameter")
        elif isinstance(value, Module):
            self._layer_register("_modules", name, value)
        elif name in own.get("_modules", ()):
            self._layer_replace("_modules", name, value, "a module")
        elif isinstance(value, Tensor) and value.extras and value.extras.get("_buffer") == id(value):
            self._layer_put_buffer(name, value, value.extras["persistent"])
        elif name in own.get("_buffers", ()):
            self._layer_put_buffer(name, value, name not in self._layer_transient)
        else:
            Object.__setattr__(self, name, value)
            if _may_hold_weights(value) and "_modules" in own:
                Object.__setattr__(self, "_layer_unsure", value if isinstance(value, Unknown) else Unknown(_UNFOLLOWED))

    def __delattr__(self, name: str) -> None:
        get_attribute(self, name)
        for entries in (*(tree.table(self, kind) for kind in TABLES), self.__dict__):
            touch(entries)
            entries.pop(name, None)

    def _layer_replace(self, kind: str, name: str, value: object, wanted: str) -> None:
        if not (
            value is None or _may_hold_weights(value) or isinstance(value, Unknown) or value is getattr(self, name)
        ):
            message = f"{name} is {wanted}, so it can only be set to another, not to {described(value)}"
            fail("type", message, raises="TypeError")
        self._layer_register(kind, name, value)

    def _layer_register(self, kind: str, name: str, value: object) -> None:
        own, entries = self.__dict__, tree.table(self, kind)
        for other in (own, own["_parameters"], own["_buffers"], own["_modules"]):
            if other is not entries and name in other:
                touch(other)
                del other[name]
        touch(entries)
        entries[name] = value
        if isinstance(value, Module) and value._layer_name is None:
            value.__dict__["_layer_name"] = name

    def __getattr__(self, name: str) -> Any:
        own = self.__dict__
        for kind in TABLES:
            if name in own.get(kind, ()):
                return own[kind][name]
        if name.startswith(("__", "_layer_")):
            raise AttributeError(name)
        if name in own:  # private, and either PyTorch's or the program's
            return own[name]
        if name in _HOOKS:
            touch(own)
            return own.setdefault(name, OrderedDict())
        if name == "training" or name in TABLES:
            tree.table(self, "_modules")
        if any(isinstance(seen(own.get(kind)), Unknown) for kind in TABLES):
            unsupported(f"what {self._get_name()} holds is no longer known")
        if name in real.attributes_of(type(self)) or (self._layer_unfinished and name[0] != "_"):
            unsupported(f"the attribute {name} of {self._get_name()} is not supported")
        raise AttributeError(name)

    @classmethod
    def _really_has(cls, name: str) -> bool:
        return real.may_have(cls, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(name for kind in TABLES for name in self.__dict__.get(kind, ()))]

    def _layer_label(self) -> str:
        return label(self)

    def _layer_count(self) -> Size:
        return tree.parameter_count(self)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        tree.table(self, "_modules")
        context = current()
        calls = context.state(Running).calls
        calls.append((self, context.span))
        try:
            kind = type(self).__name__
            title = f"{self._layer_name} ({kind})" if self._layer_name else kind
            return self._layer_traced(title, partial(self._layer_call, args, kwargs))
        finally:
            calls.pop()

    def _layer_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        own = self.__dict__
        for kind, hooks in current().state(Running).hooks.items():
            own = own | {kind: dict(enumerate([*hooks.values(), *own.get(kind, {}).values()]))}
        if own.keys().isdisjoint(_HOOKS):
            return call(own.get("forward") or self.forward, *args, **kwargs)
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
            flow.on_backward(partial(self._layer_go_back, hook, [args] * with_inputs, result))
        return result

    def _layer_go_back(self, hook: object, inputs: list[tuple[object, ...]], result: object) -> None:
        outputs = result if isinstance(result, tuple) else (result,)
        call(hook, self, *(tuple(map(gradient_of, part)) for part in (*inputs, outputs)))

    def _get_name(self) -> str:
        return self.__class__.__name__

    def forward(self, /, *args: Any, **kwargs: Any) -> Any:
        kind = type(self)
        close = [hint.replace("did you mean", "did you mean to rename") for hint in nearest("forward", vars(kind))]
        fail("attribute", f"{kind.__name__} is called, but has no forward", hints=close, raises="NotImplementedError")

    def _layer_hook(self, kind: str, hook: object, with_kwargs: object, prepend: object = False) -> Handle:
        self._layer_hook_count += 1
        hooks = self.__dict__.setdefault(kind, {})
        touch(hooks)
        earlier = list(hooks) if prepend else []
        hooks[self._layer_hook_count] = hook, bool(with_kwargs)
        for number in earlier:
            hooks[number] = hooks.pop(number)
        return Handle(hooks, self._layer_hook_count)

    def register_forward_hook(
        self, hook: object, *, prepend: object = False, with_kwargs: object = False, always_call: object = False
    ) -> Handle:
        return self._layer_hook("_forward_hooks", hook, with_kwargs, prepend)

    def register_forward_pre_hook(
        self, hook: object, *, prepend: object = False, with_kwargs: object = False
    ) -> Handle:
        return self._layer_hook("_forward_pre_hooks", hook, with_kwargs, prepend)

    def register_full_backward_hook(self, hook: object, prepend: object = False) -> Handle:
        return self._layer_hook("_backward_hooks", hook, True)

    def register_full_backward_pre_hook(self, hook: object, prepend: object = False) -> Handle:
        return self._layer_hook("_backward_hooks", hook, False)

    def register_backward_hook(self, hook: object) -> Handle:
        """Its gradients of the inputs are those of the layer's last operation, which are not known."""
        inputs = Unknown("the inputs of a layer's last operation are not known")
        return self._layer_hook("_backward_hooks", lambda layer, outputs: call(hook, layer, inputs, outputs), False)

    def _layer_new_name(self, kind: str, name: object) -> str:
        if isinstance(name, Unknown):
            raise name.blocks()
        if not isinstance(name, str):
            fail("type", f"a name in a module must be a string, not {described(name)}", raises="TypeError")
        if "." in name or not name:
            fail("key", f"a name in a module cannot be empty or hold a dot, as {name!r} does", raises="KeyError")
        own = self.__dict__
        taken = hasattr(type(self), name) or any(name in own.get(other, ()) for other in TABLES if other != kind)
        if name not in tree.table(self, kind) and (taken or (name in own and not isinstance(own[name], Unknown))):
            fail("key", f"{self._get_name()} already has an attribute {name}", raises="KeyError")
        return name

    def register_buffer(self, name: str, tensor: object, persistent: object = True) -> None:
        self._layer_put_buffer(self._layer_new_name("_buffers", name), tensor, persistent)

    def _layer_put_buffer(self, name: str, tensor: object, persistent: object = True) -> None:
        if not (tensor is None or isinstance(tensor, Unknown) or _is_torch(tensor)):
            fail("type", f"a buffer must be a PyTorch tensor or None, not {described(tensor)}", raises="TypeError")
        if isinstance(tensor, Tensor) and tensor.step is not None:
            tensor.step.name = tensor.step.name or name
        self._layer_register("_buffers", name, tensor)
        if bool(persistent) == (name in self._layer_transient):
            self._layer_transient ^= {name}

    def register_parameter(self, name: str, param: object) -> None:
        if not (param is None or isinstance(param, Unknown) or is_parameter(param)):
            fail("type", f"{name} must be an nn.Parameter or None, not {described(param)}", raises="TypeError")
        self._layer_register("_parameters", self._layer_new_name("_parameters", name), param)

    def add_module(self, name: str, module: object) -> None:
        name = self._layer_new_name("_modules", name)
        self._layer_register("_modules", name, module if module is None else as_module(module))

    register_module = add_module

    def named_children(self) -> object:
        return tree.iterator(tree.named_children(self))

    def children(self) -> object:
        return tree.iterator(child for _, child in tree.named_children(self))

    def named_modules(self, memo: object = None, prefix: str = "", remove_duplicate: bool = True) -> object:
        if memo is not None:
            unsupported("the parameter memo of named_modules is not supported")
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

    def _layer_find(self, kind: str, target: str) -> object:
        found: object = self
        for name in filter(None, target.split(".")):
            owner, found = found, get_attribute(found, name)
        if target and isinstance(owner, Module) and name not in tree.table(owner, kind) and type(found) is not Unknown:
            fail("attribute", f"{target} is not one of the {kind[1:]} of {self._get_name()}", raises="AttributeError")
        return found

    def get_submodule(self, target: str) -> object:
        return self._layer_find("_modules", target)

    def get_parameter(self, target: str) -> object:
        return self._layer_find("_parameters", target)

    def get_buffer(self, target: str) -> object:
        return self._layer_find("_buffers", target)

    def set_submodule(self, target: str, module: object, strict: object = False) -> None:
        if strict:
            self.get_submodule(target)
        parent, _, name = target.rpartition(".")
        setattr(self.get_submodule(parent), name, as_module(module))

    def state_dict(self, destination: object = None, prefix: str = "", keep_vars: object = False) -> object:
        entries = state.state_dict(self, prefix, bool(keep_vars))
        if destination is None:
            return entries
        call(get_attribute(destination, "update"), entries)
        return destination

    def load_state_dict(self, state_dict: object, strict: object = True, assign: object = False) -> object:
        return state.load_state_dict(self, state_dict, bool(strict), bool(assign))

    def apply(self, fn: object) -> Module:
        for _, child in tree.named_children(self):
            if isinstance(child, Module):
                type(child).apply(child, fn)
        call(fn, self)
        return self

    def train(self, mode: object = True) -> Module:
        if not isinstance(mode, bool | Unknown):
            fail("value", f"the mode of training is True or False, not {described(mode)}", raises="ValueError")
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
        clear_gradients()

    def to(self, *args: object, **kwargs: object) -> Module:
        dtype = dtype_among((*args, kwargs.get("dtype"), kwargs.get("tensor")))
        if dtype is not None and not dtypes.is_inexact(dtype):
            fail("dtype", f"a module's weights cannot become {dtype}", raises="TypeError")
        return self if dtype is None else state.convert(self, dtype)

    def type(self, dst_type: object) -> Module:
        return state.convert(self, state.dtype_of_type(dst_type), integers=True)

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

    @harmless("...")
    def compile(self) -> None:
        """Compiling changes no result."""

    def extra_repr(self) -> str:
        return ""

    def _layer_lines(self) -> list[str]:
        return [f"({name}): {text_of(child, True)}" for name, child in tree.table(self, "_modules").items()]

    def __repr__(self) -> str:
        kind = self._get_name()
        if "_modules" not in self.__dict__:
            return f"{kind}()"
        extra, children = text_of(self.extra_repr()).splitlines(), self._layer_lines()
        if len(extra) <= 1 and not children:
            return f"{kind}({''.join(extra)})"
        body = "\n".join(extra + children).replace("\n", "\n  ")
        return f"{kind}(\n  {body}\n)"


_UNFOLLOWED = "the class of one of its attributes is not known"


def _may_hold_weights(value: object) -> bool:
    """Whether it may be a module or a parameter, of a class that is not followed."""
    if isinstance(value, Unknown):
        return value.kind is None and not value.harmless
    return hasattr(type(value), "_unfollowed")


def _is_torch(value: object) -> bool:
    return getattr(getattr(value, "dialect", None), "name", None) in ("torch", "bare")


def as_module(value: object) -> object:  # noqa: RET503
    """`value`, which must be a module."""
    if isinstance(value, Module | Unknown) or (
        isinstance(value, Object) and not value._complete and not hasattr(value, "_is_no_module")
    ):
        return value
    hints = []
    if isinstance(value, list | tuple):
        hints = ["spread a list of layers with a star: nn.Sequential(*layers)"]
    elif isinstance(value, type):
        hints = [f"make an instance of it: {value.__name__}()"]
    what = f"the class {value.__name__}" if isinstance(value, type) else getattr(value, "title", described(value))
    fail("type", f"only a module can be registered as one, not {what}", hints=hints, raises="TypeError")


def hook_all(hook: object, kind: str) -> Handle:
    """The hook runs for every module, before that module's own."""
    shared = current().state(Running).hooks
    touch(shared)
    touch(hooks := shared.setdefault(kind, {}))
    hooks[id(hook)] = hook, False
    return Handle(hooks, id(hook))


ROWS = [
    Member("nn.Module nn.modules.Module nn.modules.module.Module jit.ScriptModule", Module),
    Routine("nn.modules.module.register_module_forward_hook", hook_all, "hook", kind="_forward_hooks"),
    Routine("nn.modules.module.register_module_forward_pre_hook", hook_all, "hook", kind="_forward_pre_hooks"),
]
