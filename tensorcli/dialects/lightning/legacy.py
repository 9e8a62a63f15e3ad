"""What only Lightning 1 has. Each use is a gap, since Lightning 2 refuses it, but the program is followed on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tensorcli.lang.frames import seen
from tensorcli.lang.functions import Function
from tensorcli.lang.natives import Native
from tensorcli.lang.stdlib.annotations import Namespace
from tensorcli.lang.stdlib.arguments import ArgumentParser
from tensorcli.lang.stdlib.inspection import unwrapped
from tensorcli.values import Failure, Unknown, current, unsupported

# The trainer's options that change no shape.
OPTIONS = (
    "gpus tpu_cores ipus num_processes auto_select_gpus distributed_backend replace_sampler_ddp checkpoint_callback"
    " progress_bar_refresh_rate weights_summary weights_save_path flush_logs_every_n_steps log_gpu_memory amp_level"
    " amp_backend track_grad_norm terminate_on_nan auto_lr_find move_metrics_to_cpu resume_from_checkpoint"
)


def dropped(what: str) -> None:
    Unknown(f"Lightning 2 no longer has {what}, and the ways of Lightning 1 are followed only in part").report()


@contextmanager
def other_signatures(is_old: bool) -> Iterator[None]:
    """Lightning 1 gives some hooks other arguments, so one that refuses ours is no error."""
    place = current().span
    try:
        yield
    except Failure as failure:
        if is_old and failure.diagnostic.code == "arguments" and failure.diagnostic.span == place:
            unsupported(f"this hook of Lightning 1 is not followed: {failure.diagnostic.message}")
        raise


def constructor_defaults(kind: type) -> dict[str, object]:
    inits = (unwrapped(vars(base).get("__init__")) for base in kind.__mro__)
    init = next((found for found in inits if isinstance(found, Function)), None)
    return {name: init.defaults.get(name, _not_given(name)) for name in init.parameters[1:]} if init else {}


def _not_given(name: str) -> Unknown:
    return Unknown(f"--{name} is read by Lightning 1")


def declare(parser: object, defaults: Mapping[str, object]) -> ArgumentParser:
    """`add_argparse_args`. A default of None is unknown, since a program that reads it counts on a word."""
    if not isinstance(parser, ArgumentParser):
        unsupported("this parser is not known")
    dropped("add_argparse_args")
    taken = {word for names, _ in parser._declared for word in names}
    for name, default in defaults.items():
        unknown = _not_given(name)
        if f"--{name}" not in taken:
            read = Native("type", lambda _, unknown=unknown: unknown)
            parser.add_argument(f"--{name}", default=unknown if default is None else default, type=read)
    return parser


def chosen(args: Any, names: Mapping[str, object]) -> dict[str, object]:
    """For `from_argparse_args`: the parsed options that have these names."""
    if not isinstance(args, Namespace) or not isinstance(values := seen(vars(args)), dict):
        unsupported("these parsed arguments are not known")
    dropped("from_argparse_args")
    return {name: value for name, value in values.items() if name in names}
