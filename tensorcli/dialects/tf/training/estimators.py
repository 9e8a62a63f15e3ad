"""tf.estimator: each of train, evaluate and predict builds the model's graph anew, and runs it on its input."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.nests import flatten, mapped
from tensorcli.binding.operation import routine
from tensorcli.binding.rows import Member, Property, Routine
from tensorcli.binding.signature import bind_named
from tensorcli.dialects.tf.data.dataset import Dataset
from tensorcli.dialects.tf.data.iterators import Iterator
from tensorcli.dialects.tf.graph.api import tf, tf1
from tensorcli.dialects.tf.graph.graphs import Graph
from tensorcli.dialects.tf.graph.settings import ignored
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.training.columns import input_layer
from tensorcli.dialects.tf.training.train import MonitoredSession, get_or_create_global_step
from tensorcli.lang.iteration import Walk
from tensorcli.lang.loops import FAR
from tensorcli.lang.protocols import call, get_attribute, get_item
from tensorcli.shapes import Size, smaller, symbol
from tensorcli.values import Indexed, Object, Record, Unknown, fail
from tensorcli.values.arguments import harmless


class ModeKeys(Object):
    TRAIN, EVAL, PREDICT = "train", "eval", "infer"


@harmless("export_outputs training_chief_hooks training_hooks scaffold evaluation_hooks prediction_hooks")
def estimator_spec(
    mode: object,
    predictions: object = None,
    loss: Any = None,
    train_op: object = None,
    eval_metric_ops: object = None,
) -> Record:
    """What a model function gives back."""
    if getattr(loss, "count", 1) != 1 and isinstance(loss.count, int):
        fail("not-scalar", f"the loss must be one number, not {loss!r}", raises="ValueError")
    fields = {"predictions": predictions, "loss": loss, "train_op": train_op, "eval_metric_ops": eval_metric_ops or {}}
    for name in {"train": ("train_op", "loss"), "eval": ("loss",), "infer": ("predictions",)}.get(str(mode), ()):
        if fields[name] is None:
            fail("arguments", f"in the mode {mode}, an EstimatorSpec needs {name}", raises="ValueError")
    return Record("EstimatorSpec", mode=mode, **fields)


def numpy_input_fn(x: object, y: object = None, batch_size: object = 128, num_epochs: object = 1) -> object:
    """An input function that gives batches of these arrays."""

    def input_fn() -> object:
        return Dataset.from_tensor_slices(x if y is None else (x, y)).repeat(num_epochs).batch(batch_size)

    return input_fn


class Estimator(Object):
    @harmless("warm_start_from")
    def __init__(self, model_fn: Any, model_dir: object = None, config: object = None, params: object = None):
        self._model_fn, self.params, self.config = model_fn, params or {}, ignored()
        self.model_dir = model_dir or Unknown("it is a temporary folder", str)

    def _called(self, function: Any, **offered: object) -> Any:
        wanted = getattr(function, "parameters", ())
        offered |= {"params": self.params, "config": self.config}
        return call(function, **{name: value for name, value in offered.items() if name in wanted})

    def _spec(self, features: object, labels: object, mode: str) -> Any:
        return self._called(self._model_fn, features=features, labels=labels, mode=mode)

    @harmless("...")
    def _ignore(self) -> Unknown:
        return ignored()

    export_savedmodel = export_saved_model = latest_checkpoint = _ignore

    @routine(POLICY, name="Estimator")
    def _run(self, input_fn: object, mode: str, steps: object = None) -> Any:
        """The fetches of the first batch. The last, which may be short, is run too."""
        with Graph().as_default():
            get_or_create_global_step()
            batch, walker = self._called(input_fn, mode=mode), None
            if isinstance(batch, Dataset):
                walker = Iterator(batch._element, batch, one_shot=True)
                batch = walker.get_next()
            features, labels = batch if type(batch) is tuple else (batch, None)
            spec = self._spec(features, None if mode == "infer" else labels, mode)
            if isinstance(spec, Unknown):
                raise spec.blocks()
            fetches = {"train": spec.train_op, "eval": [spec.loss, spec.eval_metric_ops], "infer": spec.predictions}[
                mode
            ]
            session = MonitoredSession()
            first = session.run(fetches)
            for source, elements in session._sources.items():
                count = smaller(elements._count, steps) if isinstance(steps, int) else elements._count
                if isinstance(count, int) and 1 < count < FAR:
                    session._positions[source] = count - 1
                    session.run(fetches)
            return first

    def train(
        self, input_fn: object, hooks: object = None, steps: object = None, max_steps: object = None
    ) -> Estimator:
        self._run(input_fn, ModeKeys.TRAIN, steps or max_steps)
        return self

    @harmless("hooks checkpoint_path name")
    def evaluate(self, input_fn: object, steps: object = None) -> object:
        fetched = self._run(input_fn, ModeKeys.EVAL, steps)
        if isinstance(fetched, Unknown):
            return fetched
        step = Unknown("it depends on training", int)
        return {
            "loss": fetched[0],
            "global_step": step,
            **{name: flatten(pair)[0] for name, pair in fetched[1].items()},
        }

    @harmless("* hooks checkpoint_path")
    def predict(self, input_fn: object) -> object:
        fetched = self._run(input_fn, ModeKeys.PREDICT)
        count: Size = symbol()
        return Walk(Indexed(count, lambda _: mapped(lambda rows: get_item(rows, 0), fetched)), shared=True)


class Regressor(Estimator):
    """A ready-made estimator. Whatever its layers, only its input and its output have shapes that can be wrong."""

    _signature: str

    def __init__(self, *args: object, **kwargs: object) -> None:
        self._options = bind_named(type(self).__name__, self._signature, POLICY, args, kwargs)
        super().__init__(None, self._options["model_dir"])

    def _outputs(self, x: object, labels: Any) -> tuple[dict[str, object], object]:
        """The predictions, and the loss if there are labels."""
        y = tf1.layers.dense(x, self._options.get("label_dimension", 1))
        if labels is None:
            return {"predictions": y}, None
        return {"predictions": y}, tf1.losses.mean_squared_error(tf.reshape(labels, tf.shape(y)), y)

    def _spec(self, features: object, labels: object, mode: str) -> Record:
        x = input_layer(features, self._options["feature_columns"], dense="hidden_units" in self._options)
        predictions, loss = self._outputs(x, labels)
        return estimator_spec(mode, predictions, loss, loss)

    @harmless("hooks checkpoint_path name")
    def evaluate(self, input_fn: object, steps: object = None) -> object:
        super().evaluate(input_fn, steps)
        return Unknown("it depends on training", harmless=True)


class Classifier(Regressor):
    def _outputs(self, x: object, labels: Any) -> tuple[dict[str, object], object]:
        scores = tf1.layers.dense(x, self._options.get("n_classes", 2))
        best = tf.expand_dims(tf.argmax(scores, 1), 1)
        predictions = {"probabilities": scores, "class_ids": best, "classes": tf.as_string(best)}
        if self._options.get("n_classes", 2) == 2:
            predictions["logistic"] = tf.reduce_max(scores, 1, keepdims=True)
        predictions["logits"] = predictions.get("logistic", scores)
        if labels is None:
            return predictions, None
        ids = tf.zeros_like(labels, "int64") if self._options.get("label_vocabulary") else tf.cast(labels, "int64")
        return predictions, tf1.losses.sparse_softmax_cross_entropy(ids, scores)


def phase(input_fn: object, steps: object = None) -> Record:
    """What `train_and_evaluate` runs in one of its phases."""
    return Record("Spec", input_fn=input_fn, steps=steps)


def train_and_evaluate(estimator: object, train_spec: Any, eval_spec: Any) -> object:
    """Trains, and then evaluates."""
    call(get_attribute(estimator, "train"), train_spec[0], steps=train_spec[1])
    return call(get_attribute(estimator, "evaluate"), *eval_spec), []


_FAMILIES = {"Linear": ("", ""), "DNN": ("hidden_units, ", ", activation_fn: _ = None, dropout: _ = None")}
_HEADS = {
    Regressor: "label_dimension=1, weight_column: _ = None",
    Classifier: "n_classes=2, weight_column: _ = None, label_vocabulary=None",
}


def _ready_made(family: str, base: type[Regressor]) -> Member:
    first, last = _FAMILIES[family]
    signature = f"{first}feature_columns, model_dir=None, {_HEADS[base]}, optimizer: _ = None{last}, config: _ = None"
    name = family + base.__name__
    return Member(f"compat.v1.estimator.{name}", type(name, (base,), {"_signature": signature}))


ROWS = [
    Member("compat.v1.estimator.ModeKeys", ModeKeys),
    Member("compat.v1.estimator.Estimator", Estimator),
    Routine("compat.v1.estimator.EstimatorSpec", estimator_spec),
    Routine(
        "compat.v1.estimator.inputs.numpy_input_fn",
        numpy_input_fn,
        "x, y=None, batch_size=128, num_epochs=1, shuffle: _ = None, queue_capacity: _ = 1000, num_threads: _ = 1",
    ),
    Property("compat.v1.estimator.RunConfig compat.v1.estimator.export", ignored),
    *(_ready_made(family, base) for family in _FAMILIES for base in _HEADS),
    Routine("compat.v1.estimator.TrainSpec", phase, "input_fn, max_steps: steps = None, hooks: _ = None"),
    Routine(
        "compat.v1.estimator.EvalSpec",
        phase,
        "input_fn, steps=100, name: _ = None, hooks: _ = None, exporters: _ = None, start_delay_secs: _ = 120,"
        " throttle_secs: _ = 600",
    ),
    Routine("compat.v1.estimator.train_and_evaluate", train_and_evaluate),
]
