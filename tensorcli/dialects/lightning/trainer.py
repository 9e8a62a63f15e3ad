"""`Trainer`: it calls the program's hooks in the library's order, in loops that `check` can skip like any other."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from tensorcli.binding.convert import described
from tensorcli.binding.rows import Member
from tensorcli.dialects.lightning import legacy
from tensorcli.dialects.lightning.modules import UNCALLED, Callback, EarlyStopping, LightningModule, Observer
from tensorcli.dialects.torch.gradients import clear_gradients
from tensorcli.dialects.torch.nn import tree
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.training import flow
from tensorcli.dialects.torch.training.environment import logger
from tensorcli.dialects.torch.training.precision import Autocast
from tensorcli.lang.frames import Frame, fresh, seen
from tensorcli.lang.loops import Loop
from tensorcli.lang.protocols import call, get_attribute, get_item, indexed
from tensorcli.shapes import Size, equal, larger, smaller, symbol
from tensorcli.values import Indexed, Object, Tensor, Unknown, current, fail, unsupported
from tensorcli.values.arguments import harmless, require_read

_HARMLESS = (
    "accelerator strategy devices num_nodes logger min_epochs min_steps log_every_n_steps enable_checkpointing"
    " enable_progress_bar enable_model_summary gradient_clip_val gradient_clip_algorithm deterministic benchmark"
    " inference_mode use_distributed_sampler profiler detect_anomaly sync_batchnorm default_root_dir"
)
_DEFAULTS = {
    **dict.fromkeys(f"limit_{stage}_batches" for stage in ("train", "val", "test", "predict")),
    "max_epochs": None,
    "max_steps": -1,
    "fast_dev_run": False,
    "num_sanity_val_steps": 2,
    "precision": None,
    "accumulate_grad_batches": 1,
    "check_val_every_n_epoch": 1,
    "val_check_interval": None,
    "callbacks": None,
}


def _repeat(count: Size, body: Callable[[Size], object]) -> None:
    """`for position in range(count)`, as if the program had written it at the call."""
    context = current()
    span = context.span
    assert span is not None
    assert span.node is not None

    def one_pass(position: Size) -> None:
        context.span = span
        body(position)

    Loop(span.node, [], Frame("function", span.source, None), one_pass).run(Indexed(count, lambda position: position))
    context.span = span


def _written(owner: object, name: str) -> Any:
    """The method, if it is the program's own."""
    owner = getattr(owner, "__dict__", {}).get("_modules", {}).get("_orig_mod", owner)
    found = getattr(type(owner), name, None)
    return get_attribute(owner, name) if hasattr(found, "definition") or isinstance(found, Unknown) else None


def _run(owner: object, name: str, /, *args: object, **kwargs: object) -> Any:
    hook = _written(owner, name)
    return None if hook is None else call(hook, *args, **kwargs)


def _takes(hook: Any, count: int) -> bool:
    """Whether a method takes so many arguments after `self`."""
    function = getattr(hook, "function", None)
    return function is None or len(function.positional) > count or function.definition.args.vararg is not None


def _optimizers(configured: Any) -> Any:
    configured = seen(configured)
    if isinstance(configured, dict):
        return [get_item(configured, "optimizer")]
    if isinstance(configured, list | tuple):
        parts = configured[0] if configured and isinstance(configured[0], list) else configured
        return [optimizer for part in parts for optimizer in _optimizers(part)]
    return [] if configured is None else [configured]


class Trainer(Object):
    """`fit`, `validate`, `test` and `predict` call the steps and the hooks with the loaders' batches."""

    global_rank = local_rank = 0
    world_size = num_devices = 1
    is_global_zero = True
    _is_old = False  # the program is written for Lightning 1
    logger = loggers = callback_metrics = logged_metrics = property(lambda self: logger())
    estimated_stepping_batches = property(lambda self: symbol())
    model = property(lambda self: self.lightning_module)
    checkpoint_callback = property(lambda self: Observer())
    max_epochs: Any
    max_steps: Any
    fast_dev_run: Any
    precision: Any
    num_sanity_val_steps: Any
    accumulate_grad_batches: Any
    check_val_every_n_epoch: Any
    val_check_interval: Any

    @harmless(f"* {_HARMLESS}")
    def __init__(self, **options: Any) -> None:
        require_read("Trainer", options, " ".join([*_DEFAULTS, legacy.OPTIONS]))
        for name in [name for name in options if name not in _DEFAULTS][:1]:
            legacy.dropped(f"the option {name}")
            self._is_old = True
        vars(self).update(_DEFAULTS | options, sanity_checking=False)
        if self.max_steps is None:
            legacy.dropped("max_steps=None")
            self.max_steps, self._is_old = -1, True
        given = seen(options.get("callbacks")) or []
        self.callbacks: list[Any] = fresh([*given] if isinstance(given, list) else [given])
        self.current_epoch: Size = 0
        self.global_step: Size = 0
        self.lightning_module: Any = None
        self.datamodule: Any = None
        if self.fast_dev_run:
            limits = {name: int(self.fast_dev_run) for name in _DEFAULTS if name.startswith("limit")}
            vars(self).update(limits, max_epochs=1, num_sanity_val_steps=0, check_val_every_n_epoch=1)

    @classmethod
    @harmless("* use_argument_group")
    def add_argparse_args(cls, parent_parser: object) -> object:
        names = [*_DEFAULTS, *_HARMLESS.split(), *legacy.OPTIONS.split()]
        return legacy.declare(parent_parser, {name: _DEFAULTS.get(name) for name in names if name != "callbacks"})

    @classmethod
    def from_argparse_args(cls, args: object, **options: Any) -> Any:
        parsed = {name: each for name, each in legacy.chosen(args, _DEFAULTS).items() if not isinstance(each, Unknown)}
        trainer = call(cls, **parsed | options)
        if isinstance(trainer, Trainer):
            trainer._is_old = True
        return trainer

    def _hook(self, name: str, /, *args: object, **kwargs: object) -> None:
        for callback in self.callbacks:
            _run(callback, name, self, self.lightning_module, *args, **kwargs)
        _run(self.lightning_module, name, *args, **kwargs)

    @contextmanager
    def _attached(self, stage: str, model: Any, loaders: Any, datamodule: Any) -> Iterator[None]:
        model = seen(self.lightning_module if model is None else model)
        model = getattr(model, "__dict__", {}).get("_modules", {}).get("_orig_mod", model)
        if not isinstance(model, LightningModule):
            if isinstance(model, Module) and model._complete:
                fail("type", f"a Trainer needs a LightningModule, not {described(model)}", raises="TypeError")
            raise (model if isinstance(model, Unknown) else Unknown("this model's class is not followed")).blocks()
        if _written(loaders, "setup") or any(_written(loaders, f"{n}_dataloader") for n in ("train", "val", "test")):
            datamodule = loaders
        for doubt in (
            *(part for part in (seen(datamodule), *self.callbacks) if isinstance(part, Unknown) and not part.harmless),
            *(Unknown(f"the hook {name} is not followed") for name in UNCALLED.split() if _written(model, name)),
            *(
                Unknown("a callback's class is not followed")
                for part in self.callbacks
                if not isinstance(part, Callback | Unknown)
            ),
        ):
            doubt.report()
        if self.precision not in (None, 32, "32", "32-true", 16, "16", "bf16", "16-mixed", "bf16-mixed"):
            unsupported(f"the precision {self.precision} is not supported")
        if "optimizer_idx" in getattr(getattr(_written(model, "training_step"), "function", None), "parameters", ()):
            legacy.dropped("optimizer_idx")
            self._is_old = True
        self.lightning_module, self.datamodule = model, seen(datamodule) or self.datamodule
        owners = [owner for owner in (self.datamodule, model) if isinstance(owner, Object)]
        for owner in owners:
            owner.trainer = self
            _run(owner, "prepare_data")
        with legacy.other_signatures(self._is_old):
            _run(self.datamodule, "setup", stage=stage)
            self._hook("setup", stage=stage)
            _run(model, "configure_model")
            yield
            _run(self.datamodule, "teardown", stage=stage)
            self._hook("teardown", stage=stage)

    def _loaders(self, stage: str, given: object) -> Any:
        """Those that were given, or else those of the data module or of the model."""
        if given is not None and given is not self.datamodule:
            return given
        if isinstance(self.datamodule, Unknown):
            return self.datamodule.derived()
        name = f"{stage}_dataloader"
        return _run(self.datamodule if _written(self.datamodule, name) else self.lightning_module, name)

    def _batches(self, stage: str, loader: object) -> Indexed:
        if loader is None:
            unsupported(f"no {stage}_dataloader was found")
        items = None if isinstance(seen(loader), list | tuple | dict) else indexed(loader)
        if items is None:
            unsupported(f"a Trainer is not followed with {described(loader)} as its loader")
        count, limit = items._count, getattr(self, f"limit_{stage}_batches")
        if self.sanity_checking and self.num_sanity_val_steps != -1:
            count = smaller(count, self.num_sanity_val_steps)
        if isinstance(limit, float) and limit != 1:
            limit = int(items._count * limit) if isinstance(items._count, int) else symbol()
        return Indexed(count if limit is None or isinstance(limit, float) else smaller(count, limit), items._at)

    def _moved(self, batch: object, which: int) -> object:
        for name in ("on_before_batch_transfer", "transfer_batch_to_device", "on_after_batch_transfer"):
            if hook := _written(self.datamodule, name) or _written(self.lightning_module, name):
                batch = call(hook, batch, *[self.lightning_module.device] * ("device" in name), which)
        return batch

    def _step(self, name: str, batch: object, position: Size, *which: int) -> Any:
        step = _written(self.lightning_module, name)
        with ExitStack() as blocks:
            if "16" in str(self.precision):
                blocks.enter_context(Autocast())
            if step is None:
                return self.lightning_module.predict_step(batch)
            return call(step, batch, *[position] * _takes(step, 2), *which)

    def _evaluate(self, stage: str, loaders: Any, results: list[object] | None = None) -> None:
        model, title = self.lightning_module, "validation" if stage == "val" else stage
        if stage != "predict" and not _written(model, f"{title}_step"):
            unsupported(f"{type(model).__name__} has no {title}_step")

        def one_batch(batches: Indexed, which: tuple[int, ...], position: Size) -> None:
            batch = self._moved(batches._at(position), sum(which))
            self._hook(f"on_{title}_batch_start", batch, position, *which)
            output = self._step(f"{title}_step", batch, position, *which)
            self._hook(f"on_{title}_batch_end", output, batch, position, *which)
            if results is not None:
                call(get_attribute(seen(results), "append"), output)

        each = seen(loaders) if isinstance(seen(loaders), list | tuple) else [loaders]
        modes = [(part, part.training) for _, part in tree.named_modules(model) if isinstance(part, Module)]
        call(get_attribute(model, "eval"))
        with flow.not_recording():
            self._hook(f"on_{title}_start")
            self._hook(f"on_{title}_epoch_start")
            for number, loader in enumerate(each):
                batches = self._batches(stage, loader)
                _repeat(batches._count, partial(one_batch, batches, (number,) * (len(each) > 1)))
            self._hook(f"on_{title}_epoch_end")
            self._hook(f"on_{title}_end")
        for part, mode in modes:
            part.training = mode

    def _train_on(self, batches: Indexed, position: Size) -> None:
        batch = self._moved(batches._at(position), 0)
        self._hook("on_train_batch_start", batch, position)
        output = seen(self._step("training_step", batch, position))
        if self.lightning_module.automatic_optimization and output is not None:
            if not isinstance(output, Tensor | Unknown | dict):
                fail("type", f"training_step must give a loss or a dict with one, not {described(output)}")
            loss = get_item(output, "loss") if isinstance(output, dict) else output
            for optimizer in self.optimizers:
                self._hook("on_before_zero_grad", optimizer)
            clear_gradients()
            self._hook("on_before_backward", loss)
            call(get_attribute(loss, "backward"))
            self._hook("on_after_backward")
            for optimizer in self.optimizers:
                self._hook("on_before_optimizer_step", optimizer)
                call(get_attribute(optimizer, "step"))
            output = output if isinstance(output, dict) else fresh({"loss": call(get_attribute(loss, "detach"))})
        steady = self.accumulate_grad_batches == 1 and self.lightning_module.automatic_optimization
        self.global_step += 1 if steady else symbol(low=0)
        self._hook("on_train_batch_end", output, batch, position)

    def _epochs(self, batches: Size) -> Size:
        count = self.max_epochs
        if self.max_steps != -1:
            by_steps = (self.max_steps * self.accumulate_grad_batches + batches - 1) // larger(batches, 1)
            count = by_steps if count in (None, -1) else smaller(count, by_steps)
        if count in (None, -1) or any(isinstance(callback, EarlyStopping) for callback in self.callbacks):
            return symbol()
        return larger(count - self.current_epoch, 0)

    @harmless("weights_only")
    def fit(
        self,
        model: Any,
        train_dataloaders: object = None,
        val_dataloaders: object = None,
        datamodule: object = None,
        ckpt_path: object = None,
    ) -> None:
        with self._attached("fit", model, train_dataloaders, datamodule):
            model = self.lightning_module
            if not (_written(model, "training_step") and _written(model, "configure_optimizers")):
                unsupported(f"{type(model).__name__} lacks training_step or configure_optimizers")
            if ckpt_path is not None:
                Unknown("resuming from a checkpoint is not followed").report()
            self.optimizers = fresh(_optimizers(_run(model, "configure_optimizers")))
            self._hook("on_fit_start")
            validates = _written(model, "validation_step") and self.limit_val_batches != 0  # type: ignore[attr-defined]
            held_out = self._loaders("val", val_dataloaders) if validates else None
            if held_out is not None and self.num_sanity_val_steps != 0:
                self.sanity_checking = True
                self._hook("on_sanity_check_start")
                self._evaluate("val", held_out)
                self._hook("on_sanity_check_end")
                self.sanity_checking = False
            loader = self._loaders("train", train_dataloaders)

            def one_epoch(number: Size) -> None:
                batches = self._batches("train", loader)
                count = batches._count
                if self.max_steps != -1:
                    count = smaller(count, self.max_steps * self.accumulate_grad_batches - number * count)
                self._hook("on_train_epoch_start")
                _repeat(count, partial(self._train_on, batches))
                due = (self.current_epoch + 1) % (self.check_val_every_n_epoch or 1)
                whole = equal(count, batches._count) is not False or self.val_check_interval is not None
                if held_out is not None and whole and equal(due, 0) is not False:
                    self._evaluate("val", held_out)
                self._hook("on_train_epoch_end")
                self.current_epoch += 1

            self._hook("on_train_start")
            _repeat(self._epochs(self._batches("train", loader)._count), one_epoch)
            self._hook("on_train_end")
            self._hook("on_fit_end")

    def _score(self, stage: str, model: object, loaders: object, datamodule: object) -> Unknown:
        with self._attached("validate" if stage == "val" else stage, model, loaders, datamodule):
            self._evaluate(stage, self._loaders(stage, loaders))
        return Unknown("logged metrics are not known", harmless=True)

    @harmless("ckpt_path verbose * weights_only")
    def validate(self, model: object = None, dataloaders: object = None, *, datamodule: object = None) -> Unknown:
        return self._score("val", model, dataloaders, datamodule)

    @harmless("ckpt_path verbose * weights_only")
    def test(self, model: object = None, dataloaders: object = None, *, datamodule: object = None) -> Unknown:
        return self._score("test", model, dataloaders, datamodule)

    @harmless("* ckpt_path weights_only")
    def predict(self, model: object = None, dataloaders: object = None, datamodule: object = None) -> object:
        results: list[object] = fresh([])
        with self._attached("predict", model, dataloaders, datamodule):
            loaders = seen(self._loaders("predict", dataloaders))
            self._evaluate("predict", loaders, results)
        return Unknown("the results of several loaders are not known") if isinstance(loaders, list) else results

    @harmless("...")
    def save_checkpoint(self) -> None:
        """Nothing is written."""


ROWS = [Member("Trainer trainer.Trainer", Trainer)]
