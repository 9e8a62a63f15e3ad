"""The classes that a program derives from: modules, data modules and callbacks."""

from __future__ import annotations

import ast
from typing import Any

from tensorcli.binding.convert import described
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Member, Property, Routine
from tensorcli.binding.settings import no_effect
from tensorcli.dialects.lightning import legacy
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import op
from tensorcli.dialects.torch.training.environment import logger
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.functions import Function
from tensorcli.lang.protocols import call, get_attribute, get_item, set_item
from tensorcli.lang.stdlib.inspection import unwrapped
from tensorcli.shapes import shape_text
from tensorcli.values import Object, Tensor, Unknown, fail, operand, require_equal, unsupported
from tensorcli.values.arguments import harmless

_EVENTS = ("start", "end", "epoch_start", "epoch_end", "batch_start", "batch_end")
_HOOKS = [f"on_{stage}_{event}" for stage in ("train", "validation", "test", "predict") for event in _EVENTS]
_MORE_HOOKS = (
    "setup teardown on_fit_start on_fit_end on_before_zero_grad on_before_backward on_after_backward"
    " on_before_optimizer_step on_save_checkpoint on_load_checkpoint on_sanity_check_start on_sanity_check_end"
)
# Hooks that change how a step is run, which the trainer here does not call.
UNCALLED = (
    "backward optimizer_step optimizer_zero_grad configure_gradient_clipping configure_callbacks lr_scheduler_step"
    " training_epoch_end validation_epoch_end test_epoch_end training_step_end validation_step_end test_step_end"
    " on_validation_model_eval on_validation_model_train on_test_model_eval on_predict_model_eval"
)
_UNMODELLED = (
    "all_gather device_mesh fabric on_gpu hparams_initial prepare_data_per_node strict_loading to_onnx"
    " to_tensorrt to_torchscript toggled_optimizer remove_ignored_hparams configure_sharded_model training_step"
    " validation_step test_step configure_optimizers train_dataloader val_dataloader test_dataloader predict_dataloader"
    " allow_zero_length_dataloader_with_multiple_devices on_test_model_train on_validation_model_zero_grad"
)
_LOGGING = (
    "prog_bar logger on_step on_epoch reduce_fx enable_graph sync_dist sync_dist_group add_dataloader_idx batch_size"
    " metric_attribute rank_zero_only"
)

_Hooks: Any = type("_Hooks", (Object,), dict.fromkeys([*_HOOKS, *_MORE_HOOKS.split()], no_effect))


class AttributeDict(dict[str, Any], Object):
    _complete = True

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return get_item(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        set_item(self, name, value)


def _arguments(instance: object, args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, object] | None:
    """What the constructors have been given. Those of the bases, and any that is assigned anew, are unknown."""
    found: dict[str, Any] = {}
    lost = Unknown("this hyperparameter is not followed")
    inits = [unwrapped(vars(kind).get("__init__")) for kind in type(instance).__mro__]
    inits = [init for init in inits if isinstance(init, Function)]
    for init in inits[:1]:
        if not init.positional:  # a decorator hides the constructor
            return None
        found = init._bind((instance, *args), kwargs)
        written = init.definition.args
        for name in (init.positional[0], written.vararg and written.vararg.arg):
            found.pop(name or "", None)
        found |= found.pop(written.kwarg.arg) if written.kwarg else {}
        names = (node for node in ast.walk(init.definition) if isinstance(node, ast.Name))
        found |= {node.id: lost for node in names if isinstance(node.ctx, ast.Store) and node.id in found}
    return {name: lost for init in inits[1:] for name in init.parameters[1:]} | found


class _Configured(_Hooks):  # type: ignore[misc]
    """What modules and data modules share."""

    trainer: Any = Unknown("no trainer is attached")
    prepare_data = no_effect

    def __new__(cls, /, *args: object, **kwargs: object) -> Any:
        instance = object.__new__(cls)
        fresh(instance.__dict__).update(_layer_given=(args, kwargs), hparams=fresh(AttributeDict()))
        return instance

    @harmless("* logger")
    def save_hyperparameters(self, *names: Any, ignore: Any = None) -> None:
        if len(names) == 1 and not isinstance(names[0], str):
            self.hparams: Any = fresh(AttributeDict(names[0])) if type(seen(names[0])) is dict else names[0]
            return
        left_out = [ignore] if isinstance(ignore, str) else ignore or ()
        if (given := _arguments(self, *self._layer_given)) is None:
            self.hparams = Unknown("the hyperparameters of a decorated constructor are not followed")
            return
        kept = {name: value for name, value in given.items() if name not in left_out and (name in names or not names)}
        self.hparams = fresh(AttributeDict(self.hparams | kept))

    @harmless("device dataloader_idx")
    def transfer_batch_to_device(self, batch: object) -> object:
        return batch

    on_before_batch_transfer = on_after_batch_transfer = transfer_batch_to_device

    @classmethod
    @harmless("...")
    def load_from_checkpoint(cls) -> Unknown:
        return unsupported("a model that is made from a checkpoint's hyperparameters is not followed")


class LightningDataModule(_Configured):
    """Its hooks and loaders are called by `Trainer`."""

    def __init__(self) -> None:
        pass

    @classmethod
    @harmless("* use_argument_group")
    def add_argparse_args(cls, parent_parser: object) -> object:
        return legacy.declare(parent_parser, legacy.constructor_defaults(cls))

    @classmethod
    def from_argparse_args(cls, args: object, **options: object) -> Any:
        return call(cls, **legacy.chosen(args, legacy.constructor_defaults(cls)) | options)


def _of_trainer(name: str, default: object) -> property:
    return property(lambda self: default if isinstance(self.trainer, Unknown) else getattr(self.trainer, name))


class LightningModule(_Configured, Module):
    """A module whose steps and hooks are called by `Trainer`."""

    _complete = automatic_optimization = True
    global_rank = local_rank = 0
    example_input_array = None
    current_epoch, global_step = _of_trainer("current_epoch", 0), _of_trainer("global_step", 0)
    logger = loggers = property(lambda self: logger())
    device = property(lambda self: op("device")("cpu"))
    dtype = property(lambda self: get_attribute(next(self.parameters(), op("zeros")(())), "dtype"))
    configure_model = toggle_optimizer = untoggle_optimizer = clip_gradients = print = no_effect

    @classmethod
    def _really_has(cls, name: str) -> bool:
        return (
            name.startswith(("_", "CHECKPOINT"))
            or name in f"{UNCALLED} {_UNMODELLED}".split()
            or (Module._really_has(name))
        )

    @harmless(_LOGGING)
    def log(self, name: object, value: object) -> None:
        """Only a single number can be logged. Without a trainer nothing is."""
        if isinstance(self.trainer, Unknown) or getattr(self.trainer, "_is_old", False):
            return
        value = seen(value)
        if isinstance(value, Tensor) and value.dialect.name == "torch" and require_equal(value.count, 1) is None:
            message = f"only one number can be logged as {name}, and this is {shape_text(value.shape)}"
            fail("rank", message, operand(value, "the value"), hints=["log its .mean()"], raises="ValueError")
        if value is None or isinstance(value, list | tuple | dict | str):
            fail("argument-type", f"{described(value)} cannot be logged as {name}", raises="ValueError")

    @harmless(_LOGGING)
    def log_dict(self, dictionary: object) -> None:
        for name, value in dict.items(dictionary) if isinstance(dictionary, dict) else ():
            LightningModule.log(self, name, value)

    def predict_step(self, batch: object, batch_idx: object = 0, dataloader_idx: object = 0) -> Any:
        return call(self, batch)

    def manual_backward(self, loss: object, /, *args: object, **kwargs: object) -> None:
        call(get_attribute(loss, "backward"), *args, **kwargs)

    @harmless("use_pl_optimizer")
    def optimizers(self) -> Any:
        found = get_attribute(self.trainer, "optimizers")
        return found[0] if isinstance(found, list) and len(found) == 1 else found

    def lr_schedulers(self) -> Unknown:
        return Unknown("a schedule changes no shape", harmless=True)

    def freeze(self) -> None:
        Module.train(Module.requires_grad_(self, False), False)

    def unfreeze(self) -> None:
        Module.train(Module.requires_grad_(self), True)


class Callback(_Hooks):  # type: ignore[misc]
    """Its hooks are called by `Trainer`."""


class Observer(Callback):
    """A callback of the library's that changes no shape."""

    best_model_path = last_model_path = property(lambda self: Unknown("no checkpoint is written", str))

    @harmless("...")
    def __init__(self) -> None:
        pass


class EarlyStopping(Observer):
    """The number of epochs is then not known."""


def seed_everything(seed: object) -> object:
    """Seeds NumPy and PyTorch."""
    for path in ("numpy.random.seed", "torch.manual_seed") if seed is not None else ():
        resolve(path)(seed)
    return Unknown("the seed is drawn at random", int) if seed is None else seed


class _RankZeroOnly(Object):
    """A decorator. The one process is the first, so it gives the function itself."""

    rank = 0

    def __call__(self, fn: object, default: object = None) -> object:
        return fn


_OBSERVERS = (
    "ModelCheckpoint LearningRateMonitor ModelSummary RichModelSummary RichProgressBar TQDMProgressBar"
    " DeviceStatsMonitor"
)
_LOGGERS = "Logger CSVLogger TensorBoardLogger WandbLogger MLFlowLogger CometLogger NeptuneLogger"

ROWS = [
    Member("LightningModule core.LightningModule", LightningModule),
    Member("LightningDataModule core.LightningDataModule", LightningDataModule),
    Member("Callback callbacks.Callback", Callback),
    Member("callbacks.EarlyStopping callbacks.early_stopping.EarlyStopping", EarlyStopping),
    *(Member(f"callbacks.{name}", type(name, (Observer,), {})) for name in _OBSERVERS.split()),
    Member("utilities.rank_zero_only utilities.rank_zero.rank_zero_only", _RankZeroOnly()),
    Member(
        " ".join(f"utilities.{inner}rank_zero_{level}" for inner in ("", "rank_zero.") for level in ("info", "warn")),
        no_effect,
    ),
    Property(" ".join(f"loggers.{name}" for name in [*_LOGGERS.split(), "csv_logs", "tensorboard", "wandb"]), logger),
    Routine("seed_everything", seed_everything, "seed=None, workers: _ = False, verbose: _ = True"),
]
