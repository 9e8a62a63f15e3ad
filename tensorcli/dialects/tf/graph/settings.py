"""What changes no shape: configuration, logging, summaries, flags and the error classes."""

from __future__ import annotations

import ast
from typing import Any

from tensorcli.binding.rows import Entry, Member, Property, Routine
from tensorcli.binding.usage import usage
from tensorcli.dialects.tf.graph.api import followed_everything
from tensorcli.dialects.tf.mode import in_graph_mode
from tensorcli.lang.frames import Runtime
from tensorcli.lang.protocols import call, set_attribute, text_of
from tensorcli.lang.stdlib.configs import commands
from tensorcli.values import Object, Tensor, Unknown, current, fail, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import nearest


def ignored() -> Unknown:
    """It changes no shape, so it is accepted and does nothing."""
    return Unknown("it is a setting of TensorFlow's that tensorcli does not follow", harmless=True)


def version() -> Unknown | str:
    """Every version's names are accepted, so this is not known. A 1.x program that branches on it gets 1.15."""
    tests = [node for node in ast.walk(current().source.tree) if isinstance(node, ast.If | ast.Assert)]
    tests = [node for node in tests if any(getattr(part, "attr", "") == "__version__" for part in ast.walk(node.test))]
    if tests and not any(map(_stops, tests)) and in_graph_mode() and "v1" not in usage().words:
        return "1.15.5"
    return Unknown("the version of TensorFlow is not known", str)


def _stops(test: ast.If | ast.Assert) -> bool:
    """Whether it may end the program on a release that is not its own."""
    return any(
        isinstance(node, ast.Raise | ast.Assert) or getattr(node, "attr", "") == "exit" for node in ast.walk(test)
    )


@harmless("* output_stream summarize name")
def printed(*inputs: object, sep: str = " ", end: str = "\n") -> None:
    """Prints its arguments, a tensor as its values. It writes to standard error, which a check leaves out."""
    if not current().shapes_only and not any(getattr(value, "node", None) for value in inputs):
        shown = (
            str(value.data) if isinstance(value, Tensor) and value.has_data else text_of(value) for value in inputs
        )
        current().print(sep.join(shown) + end)


class Flags(Object):
    """The values of the flags: their defaults, or the words after `--`. They are absl's own."""

    def __init__(self) -> None:
        object.__setattr__(self, "__dict__", vars(current().state(commands.Flags)))

    def __getattr__(self, name: str) -> object:
        if name == "__flags":
            return dict(self.__dict__)
        if name.startswith("_") or name in ("origin", "definition", "harmless", "needs_frame", "title", "node"):
            raise AttributeError(name)
        if name in ("mark_as_parsed", "flag_values_dict"):
            return lambda: dict(self.__dict__)
        if not followed_everything() or "absl" in usage().words:
            return Unknown(f"the flag {name} is defined somewhere that is not followed")
        return fail(
            "attribute", f"no flag {name} was defined", hints=nearest(name, self.__dict__), raises="AttributeError"
        )

    def __call__(self, argv: object, known_only: object = False) -> object:
        return argv

    def _parse_flags(self) -> None:
        """They are read as they are defined."""


def flag_values() -> Flags:
    """The values of the flags."""
    return current().state(Flags)


class HParams(Object):
    def __init__(self, **values: object) -> None:
        for name, value in values.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: object) -> None:
        set_attribute(self, name, value)

    set_hparam = add_hparam

    def values(self) -> dict[str, object]:
        return dict(self.__dict__)


def run_app(main: object = None, argv: object = None) -> None:
    """Calls the program's `main`."""
    runtime = current().state(Runtime)
    if main is None:
        main = runtime.main.get("main") or unsupported("the program has no function called main")
    call(main, argv or runtime.argv[:1])


def _errors() -> list[Entry]:
    base: Any = type("OpError", (Object,), {})
    names = (
        "OutOfRange InvalidArgument FailedPrecondition NotFound ResourceExhausted Cancelled Unknown Internal DataLoss"
    )
    classes = [type(f"{name}Error", (base,), {}) for name in names.split()]
    return [Member(f"errors.{kind.__name__}", kind) for kind in (base, *classes)]


_IGNORED = (
    "config debugging.set_log_device_placement get_logger autograph.set_verbosity test sysconfig profiler"
    " io.gfile saved_model.save train.Checkpoint train.CheckpointManager train.latest_checkpoint"
    " train.get_checkpoint_state train.write_graph io.write_graph train.ClusterSpec train.CheckpointOptions"
    " debugging.enable_check_numerics debugging.disable_traceback_filtering autograph.to_code"
)
_IGNORED_IN_1 = (
    "ConfigProto GPUOptions OptimizerOptions GraphOptions RunOptions RunMetadata Summary logging gfile"
    " train.start_queue_runners train.checkpoint_exists train.StopAtStepHook train.LoggingTensorHook"
    " train.NanTensorHook train.SaverDef train.Scaffold train.CheckpointSaverHook contrib.tensorboard"
    " disable_resource_variables enable_resource_variables disable_control_flow_v2 disable_v2_tensorshape"
    " enable_control_flow_v2 enable_v2_tensorshape experimental.output_all_intermediates GraphDef NodeDef graph_util"
    " train.Server train.replica_device_setter train.export_meta_graph train.SummarySaverHook train.StepCounterHook"
    " train.ProfilerHook train.init_from_checkpoint train.list_variables train.SessionRunArgs contrib.summary"
    " saved_model.builder saved_model.Builder saved_model.simple_save saved_model.tag_constants saved_model.utils"
    " saved_model.signature_constants saved_model.signature_def_utils contrib.slim.model_analyzer"
    " convert_variables_to_constants device_lib"
)

ROWS: list[Entry] = [
    Property(" ".join([_IGNORED, *(f"compat.v1.{name}" for name in _IGNORED_IN_1.split())]), ignored),
    Property("__version__ version.VERSION compat.v1.VERSION", version),
    Routine("print", printed),
    Property("compat.v1.flags.FLAGS compat.v1.app.flags.FLAGS", flag_values),
    *(
        Routine(
            f"compat.v1.flags.DEFINE_{name} compat.v1.app.flags.DEFINE_{name}",
            commands.define,
            f"name, default, {'enum_values: _ = None, ' * (name == 'enum')}help: _ = None, lower_bound: _ = None,"
            " upper_bound: _ = None, short_name: _ = None",
            kind=kind,
        )
        for name, kind in commands.FLAG_KINDS.items()
    ),
    Routine("compat.v1.app.run", run_app),
    *_errors(),
    Member("compat.v1.contrib.training.HParams", HParams),
    Member("compat.v1.train.SessionRunHook", type("SessionRunHook", (Object,), {})),
]
