"""Modules that wrap a whole model: to spread it over devices, to average it, or to compile it."""

from __future__ import annotations

from copy import copy
from functools import partial
from typing import Any

from tensorcli.binding.rows import Member, Routine
from tensorcli.binding.settings import Block
from tensorcli.dialects.torch.nn import tree
from tensorcli.dialects.torch.nn.layer import bind
from tensorcli.dialects.torch.nn.module import Module, as_module
from tensorcli.dialects.torch.nn.weights import blank
from tensorcli.dialects.torch.training.environment import write
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import call, get_attribute
from tensorcli.values import Tensor, Unknown, unsupported
from tensorcli.values.arguments import harmless

_OF_SCRIPTS = ("code", "graph", "inlined_graph", "original_name", "save_to_buffer", "_save_for_lite_interpreter")


class _Wrapping(Module):
    def __init__(self, module: object) -> None:
        Module.__init__(self)
        self.module = as_module(module)

    def forward(self, /, *args: object, **kwargs: object) -> Any:
        return call(self.module, *args, **kwargs)


class DataParallel(_Wrapping):
    """There is one device, so the batch is not split."""

    def __init__(self, module: object, device_ids: object = None, output_device: object = None, dim: int = 0) -> None:
        super().__init__(module)
        self.device_ids = device_ids or []


class DistributedDataParallel(_Wrapping):
    """There is one process, so no option changes a shape."""

    @harmless("...")
    def __init__(self, module: object) -> None:
        super().__init__(module)

    def no_sync(self) -> Block:
        return Block()


class AveragedModel(_Wrapping):
    """An average of a model's weights has the model's shapes."""

    _layer_signature = "model, device=None, avg_fn=None, multi_avg_fn=None, use_buffers=False"

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        super().__init__(bind("AveragedModel", self._layer_signature, args, kwargs)["model"])
        self.register_buffer("n_averaged", blank((), "int64"))

    def update_parameters(self, model: object) -> None:
        tree.forget_values(self, "_parameters")


class OptimizedModule(Module):
    """What `torch.compile` gives. The keys of its state start with "_orig_mod"."""

    def __init__(self, model: Module) -> None:
        Module.__init__(self)
        self._layer_register("_modules", "_orig_mod", model)
        self.__dict__["training"] = model.training

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            return Module.__getattr__(self, name)
        return getattr(self._orig_mod, name)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> Any:
        return call(get_attribute(self._orig_mod, "__len__"))

    def __setattr__(self, name: str, value: object) -> None:
        Module.__setattr__(self, name, value) if name.startswith("_") else setattr(self._orig_mod, name, value)

    def forward(self, /, *args: object, **kwargs: object) -> Any:
        return call(self._orig_mod, *args, **kwargs)


@harmless("* fullgraph dynamic backend mode options name")
def compiled(model: object = None, *, disable: object = False) -> object:
    """Compiling changes no result."""
    if model is None:
        return Native("torch.compile", partial(compiled, disable=disable))
    return OptimizedModule(model) if isinstance(model, Module) and not disable else model


def scripted(obj: object, *, example_inputs: object = None) -> object:
    """A function stays as it is. A module gets a twin that shares its weights and can be saved."""
    if not isinstance(obj, Module):
        return obj
    twin = copy(obj)
    twin.__dict__.update(dict.fromkeys(_OF_SCRIPTS, Unknown("TorchScript is not followed")), save=Native("save", write))
    twin.__dict__["_class_is_open"] = True
    return twin


def trace(func: object, example_inputs: object = None, example_kwarg_inputs: Any = None) -> object:
    """Calls the model on the example, and gives it as `jit.script` does."""
    inputs = example_inputs if isinstance(example_inputs, list | tuple) else [example_inputs]
    call(func, *(() if example_inputs is None else inputs), **(example_kwarg_inputs or {}))
    return scripted(func)


@harmless("...")
def export(model: object, args: object = (), f: object = None, *, kwargs: object = None) -> None:
    """Calls the model on the example. The options are about the file, which is not written."""
    if not isinstance(args, Tensor | tuple) or (isinstance(args, tuple) and (not args or isinstance(args[-1], dict))):
        unsupported("an export is followed only with its inputs given by position")
    trace(model, args, kwargs)
    write(f)


_TRACE = (
    "func, example_inputs=None, optimize: _ = None, check_trace: _ = True, check_inputs: _ = None,"
    " check_tolerance: _ = 1e-05, strict: _ = True, *, example_kwarg_inputs=None"
)

ROWS = [
    Member("nn.DataParallel nn.parallel.DataParallel", DataParallel),
    Member(
        "nn.parallel.DistributedDataParallel nn.parallel.distributed.DistributedDataParallel", DistributedDataParallel
    ),
    Member("optim.swa_utils.AveragedModel", AveragedModel),
    Routine("compile", compiled),
    Routine("jit.script", scripted),
    Routine("jit.trace", trace, _TRACE),
    Routine("onnx.export", export),
]
