"""Callbacks. Those that Keras comes with change no shape; the program's own are run for one epoch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from tensorcli.binding.nests import flatten
from tensorcli.binding.rows import Member
from tensorcli.dialects.keras.calling import parameters_of
from tensorcli.lang.containers import Range
from tensorcli.lang.joining import join_all
from tensorcli.lang.protocols import call
from tensorcli.shapes import Size, symbol
from tensorcli.values import Object, OpenList, Unknown, current, fail
from tensorcli.values.journal import Journal


class Logs(dict[str, Any], Object):
    """Values by the names of metrics. Versions spell those differently, so no name is taken for a mistake."""

    def __init__(self, names: Iterable[str], make: Callable[[], object]) -> None:
        super().__init__({name: make() for name in names})
        self._make = make

    def __missing__(self, name: str) -> object:
        return self._make()

    def get(self, name: str, default: object = None) -> Any:
        return self[name]


class TrainingLogs(Logs):
    """Those of a `fit` without validation data."""

    def __missing__(self, name: str) -> object:
        if isinstance(name, str) and name.startswith("val_"):
            hints = ["give fit validation_data or a validation_split"]
            fail("key", f"there is no {name!r}, because nothing was validated", hints=hints, raises="KeyError")
        return self._make()

    def get(self, name: str, default: object = None) -> Any:
        return default if isinstance(name, str) and name.startswith("val_") else self[name]


def _number() -> Unknown:
    return Unknown("it depends on training", float)


class Callback(Object):
    model: object = None

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def set_model(self, model: object) -> None:
        self.model = model

    def _ignore(self, *_: object, **__: object) -> None:
        pass

    set_params = on_train_begin = on_train_end = on_epoch_begin = on_epoch_end = on_batch_begin = _ignore
    on_batch_end = on_train_batch_begin = on_train_batch_end = on_test_begin = on_test_end = _ignore


class Stock(Callback):
    """What it holds after training, such as the best score, is not known and is no tensor."""

    def __getattr__(self, name: str) -> Unknown:
        if name.startswith("_") or name in ("definition", "origin", "title", "shape", "needs_frame", "harmless"):
            raise AttributeError(name)
        return Unknown("it depends on training", harmless=True)


class LambdaCallback(Callback):
    def __init__(self, *given: object, **functions: object) -> None:
        vars(self).update(zip(("on_epoch_begin", "on_epoch_end"), given), **functions)


class History(Callback):
    def __init__(self, names: Iterable[str] = (), epochs: Size | None = None, validated: bool = True) -> None:
        count = symbol() if epochs is None else epochs
        self.history = (Logs if validated else TrainingLogs)(names, lambda: OpenList(count, _number()))
        self.epoch = Range(0, count, 1)
        self.params = Logs((), _number)


BEFORE = ("train_begin", "epoch_begin")
AFTER = ("train_batch_end", "batch_end", "epoch_end", "train_end")


def _hook(callback: object, moment: str) -> object:
    """The program's own function for this moment, if it has one."""
    found = getattr(callback, f"on_{moment}", None) if isinstance(callback, Callback) else None
    return None if parameters_of(found) is None else found


@contextmanager
def _repeated() -> Iterator[None]:
    """For code that runs once here, and really for each epoch or batch: a list that it grows has no known length."""
    context = current()
    context.journal = journal = Journal(context.journal, bool(context.journal and context.journal.merging))
    try:
        yield
    finally:
        context.journal = journal.outer
        changed = list(journal.containers.values())
        journal.keep()
    for container, before in changed:
        if type(container) is list and len(container) > len(before):
            context.spoil(container, OpenList(symbol(), join_all(container)))


def run_callbacks(model: object, callbacks: object, names: list[str], moments: tuple[str, ...]) -> bool:
    """Whether training is sure to run for all its epochs."""
    complete = True
    for callback in [] if callbacks is None else flatten(callbacks):
        hooks = [hook for hook in moments if _hook(callback, hook) is not None]
        complete &= not hooks and isinstance(callback, Callback) and type(callback).__name__ != "EarlyStopping"
        if not hooks or not isinstance(callback, Callback):
            continue
        callback.model, callback.params = model, Logs((), _number)
        for hook in hooks:
            position = [] if hook in ("train_begin", "train_end") else [symbol(low=0)]
            with _repeated() if position else nullcontext():
                call(_hook(callback, hook), *position, Logs(names, _number))
    return complete


_STOCK = (
    "BackupAndRestore BaseLogger CSVLogger EarlyStopping LearningRateScheduler ModelCheckpoint"
    " ProgbarLogger ReduceLROnPlateau RemoteMonitor SwapEMAWeights TensorBoard TerminateOnNaN"
)

ROWS = [
    Member("callbacks.Callback", Callback),
    Member("callbacks.History", History),
    Member("callbacks.LambdaCallback", LambdaCallback),
    *(Member(f"callbacks.{name}", type(name, (Stock,), {})) for name in _STOCK.split()),
]
