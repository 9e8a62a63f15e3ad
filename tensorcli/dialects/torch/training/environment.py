"""Files, compilers, back ends and logs. None of them is really used."""

from __future__ import annotations

from tensorcli.dialects.rows import Property, Routine
from tensorcli.lang.natives import Native
from tensorcli.values import Unknown, current, unsupported


def save(obj: object, f: object, *args: object, **kwargs: object) -> None:
    """Nothing is written."""
    if not current().shapes_only:
        unsupported("writing a file is not supported")


def load(f: object, *args: object, **kwargs: object) -> Unknown:
    """The file is not read, so what it holds is unknown."""
    return Unknown("a saved PyTorch file is not read")


def download(*args: object, **kwargs: object) -> Unknown:
    """Nothing is downloaded, so the result is unknown."""
    return Unknown("a download is not made")


def compiled(model: object = None, *args: object, **kwargs: object) -> object:
    """Gives the model or the function itself: compiling changes no result."""
    return Native("torch.compile", compiled) if model is None or isinstance(model, bool) else model


def is_compiling() -> bool:
    """Programs are followed as they run eagerly."""
    return False


def logger() -> Unknown:
    """Logging is ignored."""
    return Unknown("logging is not followed", harmless=True)


ROWS = [
    Routine("save jit.save onnx.export", save),
    Routine("load jit.load", load),
    Routine("hub.load hub.load_state_dict_from_url utils.model_zoo.load_url", download),
    Routine(
        "compile jit.script jit.trace jit.export jit.ignore jit.unused jit.script_method compiler.disable", compiled
    ),
    Routine("jit.is_scripting jit.is_tracing onnx.is_in_onnx_export compiler.is_compiling", is_compiling),
    Property("utils.tensorboard.SummaryWriter utils.tensorboard.writer.SummaryWriter profiler.profile", logger),
]
