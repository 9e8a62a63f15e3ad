"""Callbacks. Those that Keras comes with change no shape; the program's own are run for one epoch."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from tensorcli.dialects.keras.calling import parameters_of
from tensorcli.dialects.keras.nests import flattened
from tensorcli.dialects.rows import Member
from tensorcli.lang.containers import Range
from tensorcli.lang.joining import join_all
from tensorcli.shapes import Size, symbol
from tensorcli.values import Object, OpenList, Unknown, current


class Logs(dict[str, Any], Object):
    """Values by the names of metrics. Versions spell those differently, so no name is taken for a mistake."""

    def __init__(self, names: Iterable[str], make: Callable[[], object]) -> None:
        super().__init__({name: make() for name in names})
        self._make = make

    def __missing__(self, name: str) -> object:
        return self._make()

    def get(self, name: str, default: object = None) -> Any:
        return self[name]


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


class History(Callback):
    def __init__(self, names: Iterable[str] = (), epochs: Size | None = None) -> None:
        count = symbol() if epochs is None else epochs
        self.history = Logs(names, lambda: OpenList(count, _number()))
        self.epoch = Range(0, count, 1)
        self.params = Logs((), _number)


BEFORE = ("train_begin", "epoch_begin")
AFTER = ("train_batch_end", "batch_end", "epoch_end", "train_end")


def run_callbacks(model: object, callbacks: object, names: list[str], moments: tuple[str, ...]) -> bool:
    """Whether training is sure to run for all its epochs."""
    complete = True
    for callback in [] if callbacks is None else flattened(callbacks):
        hooks = [hook for hook in moments if parameters_of(getattr(type(callback), f"on_{hook}", None)) is not None]
        complete &= not hooks and isinstance(callback, Callback) and type(callback).__name__ != "EarlyStopping"
        if not hooks or not isinstance(callback, Callback):
            continue
        callback.model, callback.params = model, Logs((), _number)
        for hook in hooks:
            position = [] if hook in ("train_begin", "train_end") else [symbol(low=0)]
            getattr(callback, f"on_{hook}")(*position, Logs(names, _number))
        for held in vars(callback).values() if moments is AFTER else ():
            if type(held) is list and held:  # it grows with each epoch or batch
                current().spoil(held, OpenList(symbol(), join_all(held)))
    return complete


_STOCK = (
    "BackupAndRestore BaseLogger CSVLogger EarlyStopping LambdaCallback LearningRateScheduler ModelCheckpoint"
    " ProgbarLogger ReduceLROnPlateau RemoteMonitor SwapEMAWeights TensorBoard TerminateOnNaN"
)

ROWS = [
    Member("callbacks.Callback", Callback),
    Member("callbacks.History", History),
    *(Member(f"callbacks.{name}", type(name, (Stock,), {})) for name in _STOCK.split()),
]
