"""Training and running a model. Each shape of batch is run once, whatever the number of epochs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from tensorcli.binding.nests import flatten, mapped
from tensorcli.binding.registry import resolve
from tensorcli.dialects.keras import feeding
from tensorcli.dialects.keras.arguments import method, no_effect, readable, settings
from tensorcli.dialects.keras.callbacks import (
    AFTER,
    BEFORE,
    PREDICTION,
    TESTING,
    History,
    Logs,
    run_callbacks,
    trained_number,
)
from tensorcli.dialects.keras.calling import parameters_of
from tensorcli.dialects.keras.compiled import Compiled
from tensorcli.dialects.keras.feeding import Batches
from tensorcli.dialects.keras.graph import source_of
from tensorcli.dialects.keras.inputs import check_sizes, in_order
from tensorcli.dialects.keras.layer import Layer
from tensorcli.dialects.keras.metrics import Metric
from tensorcli.dialects.keras.optimizers import Optimizer, optimizer_for
from tensorcli.dialects.keras.versions import KERAS_3, NEW, OLD, dropped_in_3, follows, only_in
from tensorcli.dialects.keras.weights import plain_array
from tensorcli.dialects.tf.graph.tracing import trace, twice
from tensorcli.lang.protocols import call
from tensorcli.shapes import Size, equal, less, symbol
from tensorcli.values import OpenList, Tensor, Unknown, absent, fail, unsupported
from tensorcli.values.arguments import harmless, require_read

_OLD_NAMES = {"generator": "x", "nb_epoch": "epochs"}
_LOADING = "* workers use_multiprocessing max_queue_size max_q_size samples_per_epoch nb_val_samples val_samples"
_COMPILING = (
    "loss_weights weighted_metrics run_eagerly target_tensors steps_per_execution jit_compile auto_scale_loss"
    " sample_weight_mode experimental_run_tf_function options run_metadata"
)


def _batch_number() -> object:
    """One batch's loss or metric is a NumPy scalar in the old versions."""
    if not follows(OLD):
        return trained_number()
    number = plain_array(absent((), settings().floatx))
    number.scalar = True
    return number


class Trainer(Layer):
    stop_training = False
    run_eagerly: object = False
    _compiled: Compiled | None = None
    _targets: object = None  # tensors of a graph that stand in for the targets that are not given

    def _declared(self) -> tuple[object, object]:
        """The tensors that stand for its inputs and its outputs, where it has them."""
        raise NotImplementedError

    @method()
    def compile(
        self, optimizer: object = "rmsprop", loss: object = None, *more: object, metrics: object = None, **options: Any
    ) -> None:
        require_read("compile", options, _COMPILING)
        if more and metrics is None and any(isinstance(leaf, str | Metric) for leaf in flatten(more[0])):
            metrics = more[0]
        if isinstance(metrics, str | Metric):
            dropped_in_3("a metric that is not in a list")
        if options.get("weighted_metrics") and not isinstance(metrics, dict):
            metrics = [*flatten(metrics or []), *flatten(options["weighted_metrics"])]
        self.run_eagerly = options.get("run_eagerly", False)
        self.optimizer = optimizer_for(optimizer)
        if loss is not None or not hasattr(self, "loss"):
            self.loss = loss
        count = len(loss) if isinstance(loss, list) else len(flatten(self._declared()[1])) if loss else 0
        if isinstance(shares := options.get("loss_weights"), list) and count and len(shares) != count:
            unsupported("loss_weights is not supported unless it has one number for each loss")
        self._compiled = self.compiled_loss = self.compiled_metrics = Compiled(loss, metrics, self._declared()[1])
        self._targets = mapped(feeding.batch_of, options.get("target_tensors"))
        if self._targets is not None and self._declared()[1] is not None:
            self._compiled.build_on(self._targets)

    def _needs_compiling(self) -> Compiled:
        if self._compiled is None:
            fail("value", "the model must be compiled before it is trained or evaluated", raises="ValueError")
        return self._compiled

    def _trackers(self: Layer) -> list[Metric]:
        return [leaf for leaf in flatten(list(vars(self).values())) if isinstance(leaf, Metric)]

    def _has_more_metrics(self) -> bool:
        """Than those that it is compiled with."""
        return any(layer._adds_metrics or Trainer._trackers(layer) for layer in self._family())

    @readable
    def metrics(self) -> list[Any]:
        return [Metric(name=name) for name in self._reported()] + self._trackers()

    def _reported(self) -> list[str]:
        return ["loss", *(self._compiled._names if self._compiled else ())]

    @readable
    def metrics_names(self) -> object:
        """Keras 3 has one name for all the metrics that it is compiled with."""
        if follows(KERAS_3) and self._reported()[1:]:
            return OpenList(symbol(), Unknown("the versions name these differently", str))
        return self._reported()

    reset_metrics = no_effect

    @method()
    @harmless("training")
    def compute_loss(
        self, x: object = None, y: object = None, y_pred: object = None, sample_weight: object = None
    ) -> Any:
        return self._needs_compiling()(y, y_pred, sample_weight)

    @method()
    def compute_metrics(self, x: object, y: object, y_pred: object, sample_weight: object = None) -> Any:
        self._needs_compiling().update_state(y, y_pred)
        return {name: absent((), settings().floatx) for name in ["loss", *self._needs_compiling()._names]}

    def _scored(self, data: object, training: bool) -> Any:
        x, y, weights = feeding.unpacked(data)
        y_pred = call(self, x, training=training)
        phase = {"training": training} if "training" in (parameters_of(self.compute_loss) or ()) else {}
        self.compute_loss(x=x, y=y, y_pred=y_pred, sample_weight=weights, **phase)
        return self.compute_metrics(x, y, y_pred, sample_weight=weights)

    def train_step(self, data: object) -> Any:
        return self._scored(data, True)

    def test_step(self, data: object) -> Any:
        return self._scored(data, False)

    def predict_step(self, data: object) -> Any:
        return call(self, feeding.unpacked(data)[0], training=False)

    def _arrays(self, x: object, y: object, weights: object) -> tuple[Any, Any, Any]:
        declared = self._declared()[0]
        x = self._with_sources(feeding.as_arrays(_old_lists(x, declared), len(flatten(declared))))
        if isinstance(x, list | tuple) and declared is not None:
            in_order(x, declared)
        return x, self._targets if y is None else feeding.as_arrays(y), feeding.as_arrays(weights)

    def _with_sources(self, x: object) -> object:
        """`x`, with a batch for each input that reads a tensor of a graph and so is not fed."""
        sources = [source_of(leaf) for leaf in flatten(self._declared()[0])]
        given = [] if x is None else flatten(x)
        if isinstance(x, dict) or not any(sources) or len(given) != sources.count(None):
            return x
        return [feeding.batch_of(source) if source else given.pop(0) for source in sources]

    def _batches(self, x: object, y: object, weights: object, batch_size: Size | None, steps: Size | None) -> Batches:
        if isinstance(x, Unknown) and x.shape is None and y is None:
            # It may be an array or a stream of pairs, which only the program's own step would tell apart.
            return Batches([x.derived() if parameters_of(self.train_step) else (x, x.derived())], symbol())
        if feeding.is_stream(x):
            if y is not None:
                fail("arguments", "the targets must come from the same dataset or generator as x", raises="ValueError")
            return feeding.from_stream(x, steps)
        data = self._arrays(x, y, weights)
        if x is None and data[0] is not None:
            batch = feeding.packed(*data)
            return Batches([batch], symbol() if steps is None else steps * feeding.size_of(batch))
        return self._fitting(feeding.from_arrays(data, feeding.sample_count(data), batch_size, steps))

    def _fitting(self, batches: Batches) -> Batches:
        """Keras 2 feeds an input whose batch size is fixed as it does any other placeholder."""
        declared = self._declared()[0]
        if isinstance(declared, Tensor) and isinstance(declared.shape[0], int):
            for item in batches.items:
                only_in(OLD, lambda item=item: check_sizes(declared, feeding.unpacked(item)[0], 0))  # type: ignore[misc]
        return batches

    def _trace(self, batches: Batches) -> None:
        """Keras makes a graph of its step. That matters only where the program's own code is a part of it."""

        def opened(x: object) -> object:
            return absent((symbol(), *x.shape[1:]), x.dtype) if isinstance(x, Tensor) and x.rank else x

        own = [self.train_step, *self._needs_compiling()._functions(), *(part.call for part in self._family())]
        if self._needs_compiling()._loss is None and not any(map(parameters_of, [*own, self.compute_loss])):
            dropped_in_3("a model that is compiled without a loss")
        if not self.run_eagerly and not follows(OLD) and any(parameters_of(each) is not None for each in own):
            trace(
                partial(twice, self.train_step, "the model"),
                mapped(opened, batches.items[0]) if batches.open else batches.items[0],
            )

    def _split(self, data: tuple[Any, Any, Any], share: float, batch_size: Size | None) -> tuple[Batches, Batches]:
        first = next((leaf for leaf in flatten(data) if isinstance(leaf, Tensor) and leaf.rank), None)
        count = first.shape[0] if first else symbol()
        # Every array is cut where the first one is, so a longer one passes.
        leaves = mapped(lambda x: feeding.batch_of(x, count) if _is_longer(x, count) and follows(KERAS_3) else x, data)
        feeding.sample_count(leaves)
        kept = int(count * (1 - share)) if isinstance(count, int) else symbol()
        rest = count - kept if isinstance(count, int) else symbol()
        train, held_out = (self._fitting(feeding.from_arrays(data, part, batch_size, None)) for part in (kept, rest))
        return train, held_out

    @method(**_OLD_NAMES)
    @harmless("* validation_batch_size")
    def fit(
        self,
        x: object = None,
        y: object = None,
        batch_size: Size | None = None,
        epochs: Size = 1,
        verbose: object = 1,
        callbacks: object = None,
        validation_split: object = 0.0,
        validation_data: object = None,
        shuffle: object = True,
        class_weight: object = None,
        sample_weight: object = None,
        initial_epoch: Size = 0,
        steps_per_epoch: object = None,
        validation_steps: object = None,
        *,
        validation_freq: object = 1,
        **loading: object,
    ) -> History:
        require_read("fit", loading, _LOADING)
        for keyword in loading:
            dropped_in_3(f"{keyword}= in fit")
        self._needs_compiling()
        if isinstance(class_weight, dict) and any(isinstance(key, str) and key.isalpha() for key in class_weight):
            dropped_in_3("a class_weight whose keys are not the numbers of classes")
        if isinstance(class_weight, list | tuple | Tensor):
            hints = ["write dict(enumerate(weights))"]
            only_in(NEW, lambda: fail("argument-type", "class_weight must be a dict", hints=hints, raises="ValueError"))
        if isinstance(self.optimizer, Optimizer) and parameters_of(self.train_step) is None:
            self.optimizer._build_for(self.trainable_weights)
        held_out, runs_through = None, run_callbacks(self, callbacks, [], BEFORE)
        if isinstance(validation_split, float) and validation_split and validation_data is None:
            if feeding.is_stream(x):
                fail("arguments", "validation_split works only with arrays", raises="ValueError")
            train, held_out = self._split(self._arrays(x, y, sample_weight), validation_split, batch_size)
        else:
            train = self._batches(x, y, sample_weight, batch_size, _steps(steps_per_epoch))
        names = _names([self.train_step(item) for item in train.items])
        self._trace(train)
        if validation_data is not None:
            parts = feeding.unpacked(validation_data)
            held_out = self._batches(*parts, batch_size, _steps(validation_steps))
        if held_out is not None:
            scores = _names([self.test_step(item) for item in held_out.items])
            names += [f"val_{name}" for name in scores]
            run_callbacks(self, callbacks, scores, TESTING, each_epoch=True)
        runs_through &= run_callbacks(self, callbacks, names, AFTER) and validation_freq == 1
        count = epochs - initial_epoch if runs_through else symbol()
        # A callback may log what it likes.
        self.history = History(names, count, None if callbacks is not None else self._unlogged(held_out is not None))
        return self.history

    def _unlogged(self, validated: bool) -> str | None:
        """How the names start that the history is sure to lack, unless we know them. The program's code may add any."""
        steps = (self.train_step, self.test_step, self.compute_loss, self.compute_metrics)
        code = [*steps, *(layer.call for layer in self._family())]
        is_plain = self._needs_compiling()._has_plain_names() and not self._has_more_metrics()
        if follows(NEW) and is_plain and not any(map(parameters_of, code)):
            return ""
        return None if validated else "val_"

    @method(**_OLD_NAMES)
    def fit_generator(
        self, x: object, steps_per_epoch: object = None, epochs: object = 1, *more: object, **options: Any
    ) -> History:
        options |= zip(("verbose", "callbacks", "validation_data", "validation_steps"), more)
        return self.fit(x, steps_per_epoch=steps_per_epoch, epochs=epochs, **options)  # type: ignore[arg-type]

    def _results(self, logs: list[Any], as_dict: object, number: Callable[[], object] = trained_number) -> Any:
        names = _names(logs)
        if as_dict:
            return Logs(names, number)
        if self._has_more_metrics() or not isinstance(logs[0], dict):
            return Unknown("how many values this model reports is not known", harmless=True)
        return [number() for _ in names] if len(names) > 1 else number()

    @method(**_OLD_NAMES)
    @harmless(_LOADING)
    def evaluate(
        self,
        x: object = None,
        y: object = None,
        batch_size: Size | None = None,
        verbose: object = 1,
        sample_weight: object = None,
        steps: object = None,
        callbacks: object = None,
        return_dict: object = False,
    ) -> Any:
        self._needs_compiling()
        run_callbacks(self, callbacks, [], TESTING)
        batches = self._batches(x, y, sample_weight, batch_size, _steps(steps))
        return self._results([self.test_step(item) for item in batches.items], return_dict)

    @method(**_OLD_NAMES)
    @harmless(f"{_LOADING} verbose")
    def evaluate_generator(self, x: object, steps: object = None) -> Any:
        return self.evaluate(x, steps=steps)

    def _one_batch(self, x: object, y: object, weights: object) -> object:
        data = self._arrays(x, y, weights)
        return feeding.packed(*mapped(feeding.batch_of, data))

    @method()
    @harmless("class_weight * reset_metrics")
    def train_on_batch(
        self, x: object, y: object = None, sample_weight: object = None, *, return_dict: object = False
    ) -> Any:
        self._needs_compiling()
        return self._results([self.train_step(self._one_batch(x, y, sample_weight))], return_dict, _batch_number)

    @method()
    @harmless("* reset_metrics")
    def test_on_batch(
        self, x: object, y: object = None, sample_weight: object = None, *, return_dict: object = False
    ) -> Any:
        self._needs_compiling()
        return self._results([self.test_step(self._one_batch(x, y, sample_weight))], return_dict, _batch_number)

    @method(**_OLD_NAMES)
    @harmless(_LOADING)
    def predict(
        self,
        x: object,
        batch_size: Size | None = None,
        verbose: object = 1,
        steps: object = None,
        callbacks: object = None,
    ) -> Any:
        run_callbacks(self, callbacks, [], PREDICTION)
        batches = self._batches(x, None, None, batch_size, _steps(steps))
        first = batches.items[0]
        results = [self.predict_step(item) for item in batches.items]

        def gathered(y: object) -> object:
            if not isinstance(y, Tensor):
                return y
            per_sample = y.rank and equal(y.shape[0], feeding.size_of(first)) is not False
            return plain_array(y, (batches.samples if per_sample else symbol(), *y.shape[1:]))

        return mapped(gathered, results[0])

    def predict_proba(self, *args: Any, **options: Any) -> Any:
        dropped_in_3("predict_proba", "write predict")
        return self.predict(*args, **options)

    @method(**_OLD_NAMES)
    @harmless(f"{_LOADING} verbose")
    def predict_generator(self, x: object, steps: object = None) -> Any:
        return self.predict(x, steps=steps)

    @method()
    def predict_on_batch(self, x: object) -> Any:
        result = self.predict_step(self._one_batch(x, None, None))
        return mapped(lambda y: plain_array(y) if isinstance(y, Tensor) else y, result)

    @method()
    def predict_classes(self, x: object, *given: Any, **options: Any) -> Any:
        scores = self.predict(x, *given, **options)
        if not isinstance(scores, Tensor):
            return scores
        if equal(scores.shape[-1], 1) is None:
            unsupported("the number of classes is not known")
        if scores.shape[-1] == 1:
            return resolve("numpy.Tensor.astype")(scores, "int32")
        return resolve("numpy.argmax")(scores, axis=-1)


def _old_lists(x: object, declared: object) -> object:
    """The old versions read a list as one array for each input, so `[rows]` is the rows themselves."""
    if not (isinstance(x, list) and len(x) == 1 and isinstance(declared, Tensor) and follows(OLD)):
        return x
    whole = feeding.as_arrays(x)
    return x[0] if isinstance(whole, Tensor) and whole.rank > declared.rank else x


def _is_longer(x: object, count: Size) -> bool:
    return isinstance(x, Tensor) and x.rank > 0 and less(count, x.shape[0]) is True


def _steps(steps: object) -> Size | None:
    if isinstance(steps, Tensor) and steps.count == 1 and steps.data is not None:
        steps = steps.data.item()
    if isinstance(steps, float):
        return -int(-steps // 1)
    return steps if isinstance(steps, int) and steps > 0 else None if steps in (None, 0, -1) else symbol()


def _names(logs: list[Any]) -> list[str]:
    return [name for name in logs[0] if isinstance(name, str)] if isinstance(logs[0], dict) else ["loss"]
