"""Files, compilers, processes and logs. None of them is really used."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Member, Property, Routine
from tensorcli.binding.settings import no_effect
from tensorcli.lang import stdlib
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.joining import without_values
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import call
from tensorcli.lang.stdlib.workers import Process
from tensorcli.values import Object, Tensor, Unknown, current, disk, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.callables import Builtin
from tensorcli.values.calls import with_items


class _Pickled(Unknown):
    """An object that was saved whole."""


def _snapshot(value: Any) -> object:
    value = seen(value)
    if isinstance(value, Tensor):
        return without_values(value)
    if isinstance(value, dict):
        return fresh({key: _snapshot(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return with_items(value, list(map(_snapshot, value)))
    return _Pickled("a saved object is not read") if isinstance(value, Object) else value


def write(f: object, writer: str = "", contents: object = None) -> None:
    """Nothing is written, but the run notes it for a later read."""
    if not current().shapes_only:
        unsupported("writing a file is not supported")
    disk.write(f, writer, contents)


def save(obj: object, f: object) -> None:
    """Nothing is written, but `check` remembers the shapes for a later `load`."""
    write(f, "torch", _snapshot(obj))


def load(f: object, weights_only: object) -> object:
    """What the program saved there, or else the keys and shapes in the file. Nothing is unpickled."""
    found = disk.find(f, "torch")
    if isinstance(found, disk.OnDisk):
        from tensorcli.ops import checkpoints, files

        if found.name.endswith(".safetensors"):
            return files.safetensors(found)
        if checkpoints.is_checkpoint(found):
            return checkpoints.index(found)
        return Unknown(f"{found.name} was not written by torch.save: it may be a Git LFS pointer")
    if isinstance(found, disk.Saved) and isinstance(found.contents, _Pickled) and weights_only is not False:
        Unknown("from PyTorch 2.6 on, loading a whole model needs weights_only=False").report()
    return _snapshot(found.contents) if isinstance(found, disk.Saved) else found


def annotate(the_type: object, the_value: object) -> object:
    """Gives the value."""
    return the_value


def spawn(fn: object, args: tuple[object, ...]) -> None:
    """Calls the function as the first process would."""
    call(fn, 0, *args)


@harmless("...")
def download() -> Unknown:
    """Nothing is downloaded, so the result is unknown."""
    return Unknown("a download is not made")


def from_hub(repo_or_dir: object, model: object, *args: object, **kwargs: object) -> object:
    """One of torchvision's classifiers is made as `torchvision.models` makes it. Any other model is unknown."""
    ours = isinstance(repo_or_dir, str) and repo_or_dir.partition(":")[0] == "pytorch/vision" and isinstance(model, str)
    make = resolve(f"torchvision.models.{model}") if ours else None
    own = ("source", "trust_repo", "force_reload", "verbose", "skip_validation")
    options = {name: value for name, value in kwargs.items() if name not in own}
    return make(*args, **options) if isinstance(make, Builtin) else download()


@harmless("* drop recursive reason device_type cast_inputs")
def marked(fn: object = None) -> object:
    """A decorator that only a compiler reads: it gives the function itself."""
    return Native("decorator", marked) if fn is None or isinstance(fn, bool) else fn


def is_compiling() -> bool:
    """Programs are followed as they run eagerly, in one process."""
    return False


def set_seed(seed: object) -> None:
    """Seeds NumPy and PyTorch."""
    resolve("numpy.random.seed")(seed)
    resolve("torch.manual_seed")(seed)


def logger() -> Unknown:
    """Logging is ignored."""
    return Unknown("logging is not followed", harmless=True)


_COMPILERS = (
    "jit.export jit.ignore jit.unused jit.script_method jit._script_if_tracing jit._overload_method"
    " jit.script_if_tracing jit.freeze compiler.disable _dynamo.disable fx.wrap amp.custom_fwd amp.custom_bwd"
    " cuda.amp.custom_fwd cuda.amp.custom_bwd autograd.function.once_differentiable"
)
_PICKLING = "pickle_module: _ = None, pickle_protocol: _ = 2"
_LOAD = "f, map_location: _ = None, pickle_module: _ = None, *, weights_only=None, mmap: _ = None"


def _container_classes() -> object:
    """`collections.abc`, as PyTorch 1 handed it on."""
    return stdlib.module("collections.abc")


ROWS = [
    Routine("save", save, f"obj, f, {_PICKLING}, _use_new_zipfile_serialization: _ = True"),
    Routine("load", load, _LOAD),
    Routine("jit.save", write, "m: _, f"),
    Routine("jit.annotate", annotate),
    Routine("hub.load", from_hub),
    Routine("hub.load_state_dict_from_url utils.model_zoo.load_url jit.load", download),
    Routine(_COMPILERS, marked),
    Routine(
        "jit.is_scripting jit.is_tracing onnx.is_in_onnx_export compiler.is_compiling compiler.is_exporting"
        " _C._are_functorch_transforms_active",
        is_compiling,
    ),
    Property("_six.container_abcs", _container_classes),
    Member("_six.inf", float("inf")),
    Member("multiprocessing.Process", Process),
    Routine(
        "multiprocessing.spawn",
        spawn,
        "fn, args=(), nprocs: _ = 1, join: _ = True, daemon: _ = False, start_method: _ = 'spawn'",
    ),
    Routine("_C._log_api_usage_once _assert_async", no_effect),
    Property("utils.tensorboard.SummaryWriter utils.tensorboard.writer.SummaryWriter profiler.profile", logger),
]
