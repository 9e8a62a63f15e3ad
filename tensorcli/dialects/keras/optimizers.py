"""Optimizers and their schedules. A step changes values and no shapes."""

from __future__ import annotations

from tensorcli.binding.layers import in_dialect
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Member, Routine
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.arguments import method
from tensorcli.dialects.keras.weights import new_weight
from tensorcli.lang.calling import is_callable
from tensorcli.lang.protocols import call, listed
from tensorcli.ops.broadcast import broadcast
from tensorcli.values import Object, Tensor, Unknown, absent, fail, forget


class Optimizer(Object):
    def __init__(self, *_: object, **__: object) -> None:
        self.learning_rate = self.lr = new_weight("learning_rate", (), "float32", False)
        self.iterations = new_weight("iterations", (), "int64", False)

    @method()
    def apply_gradients(self, grads_and_vars: object, *_: object, **__: object) -> None:
        if isinstance(grads_and_vars, Unknown):
            return
        pairs = [listed(pair) for pair in listed(grads_and_vars) if not isinstance(pair, Unknown)]
        if pairs and all(pair[0] is None for pair in pairs):
            hints = ["the loss must be computed from the variables, by TensorFlow's ops, inside the tape"]
            fail("no-gradient", "none of the variables has a gradient", hints=hints, raises="ValueError")
        for gradient, variable in pairs:
            if isinstance(gradient, Tensor) and isinstance(variable, Tensor):
                broadcast(gradient, variable, roles=("the gradient", "its variable"))
            if isinstance(variable, Tensor):
                forget(variable)

    def apply(self, grads: object, trainable_variables: object = None) -> None:
        if trainable_variables is not None and not isinstance(grads, Unknown):
            self.apply_gradients(list(zip(listed(grads), listed(trainable_variables))))

    def minimize(self, loss: object, var_list: object = (), *_: object, **__: object) -> None:
        if is_callable(loss):
            call(loss)
        variables = call(var_list) if is_callable(var_list) else var_list
        for variable in variables if isinstance(variables, list | tuple) else [variables]:
            if isinstance(variable, Tensor):
                forget(variable)

    def build(self, *_: object) -> None:
        pass

    def get_config(self) -> Unknown:
        return Unknown("an optimizer's settings are not followed", harmless=True)

    def get_updates(self, *_: object, **__: object) -> Unknown:
        return Unknown("an optimizer's updates are not followed", harmless=True)

    def get_gradients(self, loss: object, params: object) -> object:
        return call(resolve("keras.backend.gradients"), loss, params)

    def scale_loss(self, loss: object) -> object:
        return loss

    get_scaled_loss = get_unscaled_gradients = scale_loss


class LearningRateSchedule(Object):
    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __call__(self, step: object) -> Tensor:
        with in_dialect(POLICY):
            return absent(getattr(step, "shape", None) or (), "float32")


def optimizer_for(identifier: object) -> object:
    """An optimizer by its name."""
    return Optimizer() if isinstance(identifier, str) else identifier


_NAMES = "SGD Adam AdamW RMSprop Adadelta Adagrad Adamax Adafactor Nadam Ftrl Lion Lamb Muon LossScaleOptimizer"
_SCHEDULES = "CosineDecay CosineDecayRestarts ExponentialDecay InverseTimeDecay PiecewiseConstantDecay PolynomialDecay"

ROWS = [
    Member("Optimizer optimizers.Optimizer", Optimizer),
    *(Member(f"optimizers.{name} optimizers.{name.lower()}", type(name, (Optimizer,), {})) for name in _NAMES.split()),
    Member("optimizers.schedules.LearningRateSchedule", LearningRateSchedule),
    *(Member(f"optimizers.schedules.{name}", type(name, (LearningRateSchedule,), {})) for name in _SCHEDULES.split()),
    Routine("optimizers.get", optimizer_for),
]
