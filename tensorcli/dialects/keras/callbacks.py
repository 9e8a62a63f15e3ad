"""Callbacks. Those that Keras comes with change no shape; the program's own are run for one epoch."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from tensorcli.binding.nests import flatten
from tensorcli.binding.rows import Member
from tensorcli.dialects.keras import saving
from tensorcli.dialects.keras.arguments import no_effect, require_real_arguments
from tensorcli.dialects.keras.calling import parameters_of
from tensorcli.dialects.keras.versions import dropped_in_3
from tensorcli.lang.containers import Range
from tensorcli.lang.joining import join_all, scalar_kind
from tensorcli.lang.protocols import call
from tensorcli.shapes import Size, symbol
from tensorcli.values import Object, OpenList, Tensor, Unknown, current, fail
from tensorcli.values.arguments import require_read
from tensorcli.values.rehearsal import journalled

_STOPPING = ("EarlyStopping", "TerminateOnNaN")
_DIRECTED = re.compile("loss|acc|auc|error|m[as]e|precision|recall|_score")  # Keras knows which way these improve


class Logs(dict[str, Any], Object):
    """Values by the names of metrics. Versions spell those differently, so a missing name is a mistake only if it
    starts with `lacks`."""

    def __init__(self, names: Iterable[str], make: Callable[[], object], lacks: str | None = None) -> None:
        super().__init__({name: make() for name in names})
        self._make, self._lacks = make, lacks

    def _is_absent(self, name: object) -> bool:
        return isinstance(name, str) and name not in self and self._lacks is not None and name.startswith(self._lacks)

    def __missing__(self, name: str) -> object:
        if self._is_absent(name) and name.startswith("val_") and "val_loss" not in self:
            hints = ["give fit validation_data or a validation_split"]
            fail("key", f"there is no {name!r}, because nothing was validated", hints=hints, raises="KeyError")
        if self._is_absent(name):
            fail("key", f"there is no {name!r}: the history has {', '.join(map(repr, self))}", raises="KeyError")
        return self._make()

    def get(self, name: str, default: object = None) -> Any:
        return default if self._is_absent(name) else self[name]


def trained_number() -> Unknown:
    return Unknown("it depends on training", float)


class Callback(Object):
    model: object = None

    def set_model(self, model: object) -> None:
        self.model = model

    set_params = on_train_begin = on_train_end = on_epoch_begin = on_epoch_end = on_batch_begin = no_effect
    on_batch_end = on_train_batch_begin = on_train_batch_end = on_test_begin = on_test_end = no_effect


class Stock(Callback):
    """What it holds after training, such as the best score, is not known and is no tensor."""

    _parameters = ""

    def __init__(self, *given: object, **options: object) -> None:
        require_read(type(self).__name__, options, self._parameters)
        require_real_arguments(self, given, options)
        self._settings = dict(zip(self._parameters.split(), given)) | options
        if "period" in options:
            dropped_in_3("period=", "save_freq counts batches")
        monitor = self._settings.get("monitor") if type(self).__name__ == "EarlyStopping" else None
        if isinstance(monitor, str) and self._settings.get("mode", "auto") == "auto" and not _DIRECTED.search(monitor):
            dropped_in_3(f"monitor={monitor!r} without a mode", "write mode='min' or mode='max'")
        endings = (".weights.h5",) if self._settings.get("save_weights_only") else (".keras", ".h5")
        saving.require_extension(self._settings.get("filepath"), *endings)

    def __getattr__(self, name: str) -> Unknown:
        if name.startswith("_") or name in ("definition", "origin", "title", "shape", "needs_frame", "harmless"):
            raise AttributeError(name)
        return Unknown("it depends on training", harmless=True)

    def _schedule(self) -> None:
        schedule = self._settings.get("schedule")
        if (names := parameters_of(schedule)) is not None:
            with _repeated():
                rate = call(schedule, *[symbol(low=0), trained_number()][: len(names)])
            if rate is None or scalar_kind(rate) is int or isinstance(rate, Tensor):
                dropped_in_3("a schedule that gives no Python float")

    def _checkpoint(self, model: object) -> None:
        if isinstance(path := self._settings.get("filepath"), str) and "{" not in path and current().shapes_only:
            (saving.save_weights if self._settings.get("save_weights_only") else saving.save)(model, path)


class LambdaCallback(Callback):
    def __init__(self, *given: object, **functions: object) -> None:
        vars(self).update(zip(("on_epoch_begin", "on_epoch_end"), given), **functions)


class History(Callback):
    def __init__(self, names: Iterable[str] = (), epochs: Size | None = None, lacks: str | None = None) -> None:
        count = symbol() if epochs is None else epochs
        self.history = Logs(names, lambda: OpenList(count, trained_number()), lacks)
        self.epoch = Range(0, count, 1)
        self.params = Logs((), trained_number)


BEFORE = ("train_begin", "epoch_begin", "train_batch_begin", "batch_begin")
AFTER = ("train_batch_end", "batch_end", "epoch_end", "train_end")
TESTING = ("test_begin", "test_batch_begin", "test_batch_end", "test_end")
PREDICTION = ("predict_begin", "predict_batch_begin", "predict_end")


def _hook(callback: object, moment: str) -> object:
    """The program's own function for this moment, if it has one."""
    found = getattr(callback, f"on_{moment}", None) if isinstance(callback, Callback) else None
    return None if parameters_of(found) is None else found


@contextmanager
def _repeated() -> Iterator[None]:
    """For code that runs once here, and really for each epoch or batch: what it counts or collects is not known."""
    context = current()
    with journalled(bool(context.journal and context.journal.merging)) as journal:
        try:
            yield
        finally:
            journal.keep()
    for container, before in list(journal.containers.values()):
        if type(container) is list and len(container) > len(before):
            context.spoil(container, OpenList(symbol(), join_all(container)))
        elif type(container) is dict and isinstance(before, dict) and "storage" not in container:
            for name, now in container.items():
                if (kind := scalar_kind(now)) in (int, float) and before.get(name, now) is not now:
                    container[name] = Unknown("it depends on training", kind)


def run_callbacks(
    model: object, callbacks: object, names: list[str], moments: tuple[str, ...], each_epoch: bool = False
) -> bool:
    """Whether training is sure to run for all its epochs."""
    complete = True
    for callback in [] if callbacks is None else flatten(callbacks):
        if isinstance(callback, type):
            hints = [f"write {callback.__name__}() to make one"]
            fail("argument-type", "a callback must be an object, and this is a class", hints=hints, raises="TypeError")
        hooks = [hook for hook in moments if _hook(callback, hook) is not None]
        complete &= not hooks and isinstance(callback, Callback) and type(callback).__name__ not in _STOPPING
        if isinstance(callback, Stock) and moments is AFTER:
            callback._schedule()
            callback._checkpoint(model)
        if not hooks or not isinstance(callback, Callback):
            continue
        callback.model, callback.params = model, Logs((), trained_number)
        for hook in hooks:
            position = [symbol(low=0)] if "batch" in hook or "epoch" in hook else []
            with _repeated() if position or each_epoch else nullcontext():
                call(_hook(callback, hook), *position, Logs(names, trained_number))
    return complete


_STOCK = {
    "CSVLogger": "filename separator append",
    "EarlyStopping": "monitor min_delta patience verbose mode baseline restore_best_weights start_from_epoch",
    "LearningRateScheduler": "schedule verbose",
    "ModelCheckpoint": "filepath monitor verbose save_best_only save_weights_only mode save_freq period"
    " initial_value_threshold",
    "ReduceLROnPlateau": "monitor factor patience verbose mode min_delta cooldown min_lr epsilon",
    "TensorBoard": "log_dir histogram_freq write_graph write_images write_steps_per_second update_freq profile_batch"
    " embeddings_freq embeddings_metadata embeddings_layer_names embeddings_data batch_size write_grads",
    "TerminateOnNaN": "",
}

ROWS = [
    Member("callbacks.Callback", Callback),
    Member("callbacks.History", History),
    Member("callbacks.LambdaCallback", LambdaCallback),
    *(Member(f"callbacks.{name}", type(name, (Stock,), {"_parameters": each})) for name, each in _STOCK.items()),
]
