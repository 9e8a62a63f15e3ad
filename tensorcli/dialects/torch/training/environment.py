"""Files, compilers, processes and logs. None of them is really used."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Member, Property, Routine
from tensorcli.binding.settings import no_effect
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.joining import without_values
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import call
from tensorcli.values import Object, Tensor, Unknown, current, unsupported
from tensorcli.values.callables import Builtin
from tensorcli.values.calls import with_items


class _Saved(Object):
    """What the program has saved, as an attribute for each file's name."""


def _snapshot(value: Any) -> object:
    value = seen(value)
    if isinstance(value, Tensor):
        return without_values(value)
    if isinstance(value, dict):
        return fresh({key: _snapshot(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return with_items(value, list(map(_snapshot, value)))
    return Unknown("a saved object is not read") if isinstance(value, Object) else value


def write(*args: object, **kwargs: object) -> None:
    """Nothing is written."""
    if not current().shapes_only:
        unsupported("writing a file is not supported")


def save(obj: object, f: object, *args: object, **kwargs: object) -> None:
    """Nothing is written, but `check` remembers the shapes for a later `load`."""
    write()
    if isinstance(f, str):
        setattr(current().state(_Saved), f"file {f}", _snapshot(obj))


def load(f: object, *args: object, **kwargs: object) -> object:
    """The file is not read, so what it holds is unknown unless the program saved it."""
    unread = Unknown("a saved PyTorch file is not read")
    return _snapshot(vars(current().state(_Saved)).get(f"file {f}", unread)) if isinstance(f, str) else unread


def trace(func: object, example_inputs: object = None, *args: object, **kwargs: object) -> object:
    """Calls the model on the example, and gives the model itself."""
    if example_inputs is not None:
        call(func, *(example_inputs if isinstance(example_inputs, list | tuple) else [example_inputs]))
    return func


def export(model: object, args: object = None, *others: object, **options: object) -> None:
    """Calls the model on the example. Nothing is written."""
    if isinstance(args, Tensor) or (isinstance(args, tuple) and args and not isinstance(args[-1], dict)):
        trace(model, args)
    write()


def annotate(the_type: object, the_value: object) -> object:
    """Gives the value."""
    return the_value


def process_count(group: object = None) -> int:
    """There is one process."""
    return 1


def process_number(group: object = None) -> int:
    """There is one process."""
    return 0


def spawn(fn: object, args: tuple[object, ...] = (), *others: object, **options: object) -> None:
    """Calls the function as the first process would."""
    call(fn, 0, *args)


def download(*args: object, **kwargs: object) -> Unknown:
    """Nothing is downloaded, so the result is unknown."""
    return Unknown("a download is not made")


def from_hub(repo_or_dir: object, model: object, *args: object, **kwargs: object) -> object:
    """One of torchvision's classifiers is made as `torchvision.models` makes it. Any other model is unknown."""
    ours = isinstance(repo_or_dir, str) and repo_or_dir.partition(":")[0] == "pytorch/vision" and isinstance(model, str)
    make = resolve(f"torchvision.models.{model}") if ours else None
    own = ("source", "trust_repo", "force_reload", "verbose", "skip_validation")
    options = {name: value for name, value in kwargs.items() if name not in own}
    return make(*args, **options) if isinstance(make, Builtin) else download()


def compiled(model: object = None, *args: object, **kwargs: object) -> object:
    """Gives the model or the function itself: compiling changes no result."""
    return Native("torch.compile", compiled) if model is None or isinstance(model, bool) else model


def is_compiling() -> bool:
    """Programs are followed as they run eagerly, in one process."""
    return False


def logger() -> Unknown:
    """Logging is ignored."""
    return Unknown("logging is not followed", harmless=True)


_COMPILERS = (
    "compile jit.script jit.export jit.ignore jit.unused jit.script_method jit._script_if_tracing jit._overload_method"
    " jit.script_if_tracing jit.freeze compiler.disable _dynamo.disable fx.wrap amp.custom_fwd amp.custom_bwd"
    " cuda.amp.custom_fwd cuda.amp.custom_bwd autograd.function.once_differentiable"
)
_COLLECTIVES = "init_process_group destroy_process_group barrier all_reduce broadcast reduce all_gather"

ROWS = [
    Routine("save", save),
    Routine("load", load),
    Routine("jit.save", write),
    Routine("onnx.export", export),
    Routine("jit.trace", trace),
    Routine("jit.annotate", annotate),
    Routine("hub.load", from_hub),
    Routine("hub.load_state_dict_from_url utils.model_zoo.load_url jit.load", download),
    Routine(_COMPILERS, compiled),
    Routine(
        "jit.is_scripting jit.is_tracing onnx.is_in_onnx_export compiler.is_compiling distributed.is_available",
        is_compiling,
    ),
    Routine(" ".join(f"distributed.{name}" for name in _COLLECTIVES.split()), no_effect),
    Routine("distributed.get_world_size", process_count),
    Routine("distributed.get_rank", process_number),
    Routine("multiprocessing.spawn", spawn),
    Routine("_C._log_api_usage_once", no_effect),
    *(Member(f"distributed.ReduceOp.{name}", name) for name in ("SUM", "AVG", "MIN", "MAX")),
    Property("utils.tensorboard.SummaryWriter utils.tensorboard.writer.SummaryWriter profiler.profile", logger),
]
