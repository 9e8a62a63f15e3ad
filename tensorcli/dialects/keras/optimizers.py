"""Optimizers and their schedules. A step changes values and no shapes."""

from __future__ import annotations

from tensorcli.binding.layers import in_dialect
from tensorcli.binding.rows import Member, Routine
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.arguments import Configured, method, readable
from tensorcli.dialects.keras.versions import dropped_in_3
from tensorcli.dialects.keras.weights import new_weight
from tensorcli.dialects.tf.graph.variables import is_variable
from tensorcli.lang.protocols import indexed, listed
from tensorcli.ops.broadcast import broadcast
from tensorcli.values import Indexed, Tensor, Unknown, absent, fail, forget, unsupported
from tensorcli.values.arguments import harmless, require_read

_NAMES = "SGD Adam AdamW RMSprop Adadelta Adagrad Adamax Adafactor Nadam Ftrl Lion Lamb LossScaleOptimizer"
_SETTINGS = (
    "learning_rate lr momentum nesterov beta_1 beta_2 epsilon amsgrad rho centered decay schedule_decay weight_decay"
    " clipnorm clipvalue global_clipnorm use_ema ema_momentum ema_overwrite_frequency loss_scale_factor name"
    " gradient_accumulation_steps initial_accumulator_value jit_compile inner_optimizer initial_scale"
)


class Optimizer(Configured):
    _weights: tuple[Tensor, ...] | None = None  # those that it was built for

    def __init__(self, *args: object, **options: object) -> None:
        super().__init__(*args, **options)
        require_read(type(self).__name__, options, _SETTINGS)
        if isinstance(args[0] if args else options.get("learning_rate"), str):
            fail("argument-type", "the learning rate must be a number, not a text", raises="ValueError")
        momentum = args[1] if len(args) > 1 else options.get("momentum")
        if type(self).__name__ == "SGD" and isinstance(momentum, int | float) and not 0 <= momentum <= 1:
            fail("value", f"momentum must be from 0 to 1, and is {momentum}", raises="ValueError")
        if sum(options.get(name) is not None for name in ("clipnorm", "clipvalue", "global_clipnorm")) > 1:
            dropped_in_3("two ways of clipping at once")
        self.learning_rate = new_weight("learning_rate", (), "float32", False)
        self.iterations = new_weight("iterations", (), "int64", False)

    @readable
    def lr(self) -> Tensor:
        dropped_in_3("an optimizer's lr", "write learning_rate")
        return self.learning_rate

    def _build_for(self, weights: object) -> None:
        known = tuple(weight for weight in weights if isinstance(weight, Tensor)) if isinstance(weights, list) else ()
        if not isinstance(self._weights, tuple) or not self._weights:
            self._weights = known
        elif {id(weight.storage) for weight in known} - {id(weight.storage) for weight in self._weights}:
            dropped_in_3("an optimizer that has already trained other weights", "give each model its own")

    @method()
    @harmless("name * experimental_aggregate_gradients skip_gradients_aggregation")
    def apply_gradients(self, grads_and_vars: object) -> None:
        positions = indexed(grads_and_vars)
        if isinstance(grads_and_vars, Unknown) or (positions is not None and not isinstance(positions._count, int)):
            return
        pairs = [
            listed(pair)
            for pair in listed(grads_and_vars if positions is None else positions)
            if not isinstance(pair, Unknown)
        ]
        if pairs and all(pair[0] is None for pair in pairs):
            hints = ["the loss must be computed from the variables, by TensorFlow's ops, inside the tape"]
            fail("no-gradient", "none of the variables has a gradient", hints=hints, raises="ValueError")
        self._build_for([pair[-1] for pair in pairs])
        for gradient, variable in pairs:
            if isinstance(gradient, Tensor) and isinstance(variable, Tensor):
                broadcast(gradient, variable, roles=("the gradient", "its variable"))
            if isinstance(variable, Tensor) and not is_variable(variable):
                Unknown("an optimizer changes only variables, and this is not known to be one").report()
            if isinstance(variable, Tensor):
                forget(variable)

    def apply(self, grads: object, trainable_variables: object = None) -> None:
        if trainable_variables is not None and not isinstance(grads, Unknown | Indexed):
            self.apply_gradients(list(zip(listed(grads), listed(trainable_variables))))

    def build(self, var_list: object) -> None:
        self._build_for(var_list)


class LearningRateSchedule(Configured):
    def __init__(self, *args: object, **options: object) -> None:
        super().__init__(*args, **options)
        lists = [part for part in (*args, options.get("boundaries"), options.get("values")) if isinstance(part, list)]
        if len(lists) == 2 and len(lists[0]) + 1 != len(lists[1]) and type(self).__name__.startswith("Piecewise"):
            fail("value", "there must be one more value than boundaries", raises="ValueError")

    def __call__(self, step: object) -> Tensor:
        with in_dialect(POLICY):
            return absent(getattr(step, "shape", None) or (), "float32")


_KINDS = {name.lower(): type(name, (Optimizer,), {}) for name in _NAMES.split()}


def optimizer_for(identifier: object) -> object:
    """An optimizer by its name."""
    if isinstance(identifier, str) and identifier.lower() not in _KINDS:
        unsupported(f"the optimizer {identifier!r} is not supported")
    return _KINDS[identifier.lower()]() if isinstance(identifier, str) else identifier


_SCHEDULES = "CosineDecay CosineDecayRestarts ExponentialDecay InverseTimeDecay PiecewiseConstantDecay PolynomialDecay"

ROWS = [
    Member("Optimizer optimizers.Optimizer", Optimizer),
    *(Member(f"optimizers.{kind.__name__} optimizers.{name}", kind) for name, kind in _KINDS.items()),
    Member("optimizers.schedules.LearningRateSchedule", LearningRateSchedule),
    *(Member(f"optimizers.schedules.{name}", type(name, (LearningRateSchedule,), {})) for name in _SCHEDULES.split()),
    Routine("optimizers.get", optimizer_for),
]
