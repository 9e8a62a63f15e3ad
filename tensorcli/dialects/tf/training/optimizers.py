"""The optimizers of 1.x. A step needs the loss, the variables and the optimizer's own, and makes values unknown."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.nests import flatten
from tensorcli.binding.operation import routine
from tensorcli.binding.rows import Member
from tensorcli.binding.signature import bind_named
from tensorcli.binding.usage import usage
from tensorcli.dialects.tf.graph.api import as_tensor, followed_everything
from tensorcli.dialects.tf.graph.graphs import GraphKeys, Operation, default_graph
from tensorcli.dialects.tf.graph.recording import is_building, operation_node
from tensorcli.dialects.tf.graph.variables import Variable, VariableNode, assign, fitted, hidden_variable, update
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.training.gradients import gradients
from tensorcli.lang.calling import is_callable
from tensorcli.lang.protocols import call, listed
from tensorcli.values import Object, Tensor, Unknown, absent, fail, touch
from tensorcli.values.calls import values_in

_STEP = "global_step=None, var_list=None, gate_gradients: _ = 1, aggregation_method: _ = None"
_REST = "colocate_gradients_with_ops: _ = False, name: _ = None, grad_loss: _ = None"


class Optimizer(Object):
    _slot_names: tuple[str, ...] = ()

    _signature = "use_locking, name"

    def __init__(self, *args: object, **kwargs: object) -> None:
        title = next(kind.__name__ for kind in type(self).__mro__ if "_signature" in vars(kind))
        self._settings = bind_named(title, self._signature, POLICY, args, kwargs)
        self._slot_names = ("mg",) * bool(self._settings.get("centered")) + self._slot_names
        self._slots: dict[tuple[Tensor | None, str], Variable] = {}
        self._lr = self._learning_rate = self._settings.get("learning_rate")

    @routine(POLICY, f"self, loss, {_STEP}, {_REST}", "minimize")
    def minimize(self, loss: object, global_step: object = None, var_list: object = None) -> object:
        return self.apply_gradients(self.compute_gradients(loss, var_list), global_step)

    @routine(POLICY, f"self, loss, {_STEP.removeprefix('global_step=None, ')}, {_REST}", "compute_gradients")
    def compute_gradients(self, loss: object, var_list: object = None) -> object:
        if var_list is None:
            var_list = default_graph().get_collection(GraphKeys.TRAINABLE_VARIABLES)
        if isinstance(var_list, Unknown):
            raise var_list.blocks()
        variables = flatten(var_list)
        if not variables and is_building() and _is_all_ours():
            fail("no-gradient", "there are no trainable variables to optimize", raises="ValueError")
        loss = call(loss) if is_callable(loss) else as_tensor(loss)
        if isinstance(loss, Tensor) and loss.dtype.startswith(("int", "bool")):
            fail("dtype", f"a loss must be of floats, and this one is {loss.dtype}", raises="ValueError")
        self._loss = loss
        return list(zip(gradients(loss, variables), variables))

    @routine(POLICY, "self, grads_and_vars, global_step=None, name: _ = None", "apply_gradients")
    def apply_gradients(self, grads_and_vars: object, global_step: Any = None) -> object:
        pairs = [(grad, variable) for grad, variable in map(listed, listed(grads_and_vars)) if grad is not None]
        if not pairs and is_building() and _is_all_ours():
            hints = ["argmax, round, comparisons and casts to integers have no gradient"]
            fail("no-gradient", "the loss does not depend on any of the variables", hints=hints, raises="ValueError")
        for grad, variable in pairs:
            if isinstance(grad, Tensor) and (grad.shape, grad.dtype) != (variable.shape, variable.dtype):
                fitted(variable, grad)
        if not is_building():
            for _, variable in pairs:
                update(variable, None)
            if global_step is not None:
                assign(global_step, 1, how="add")
            return None
        trained = [variable for _, variable in pairs if isinstance(variable.node, VariableNode)]
        slots = [self._slot(None, f"{name}_power") for name in ("beta1", "beta2") if name in self._settings]
        slots += [self._slot(variable, name) for variable in trained for name in self._slot_names]

        def step(needed: object) -> None:
            for variable in trained:
                variable.node.store()

        needed = [[grad for grad, _ in pairs], list(values_in(self._settings)), slots, trained]
        if not pairs:
            needed.append([getattr(self, "_loss", None)])
        counted = () if global_step is None else assign(global_step, 1, how="add")
        operation: Operation = operation_node(step, needed, after=[needed[0], counted], name=type(self).__name__)
        return operation

    def _slot(self, variable: Any, name: str) -> Variable:
        """What it keeps for a variable or, given None, a scalar that it keeps for them all."""
        if (variable, name) not in self._slots:
            kind = type(self).__name__
            like, path, title = absent((), "float32"), name, f"the state that {kind} keeps"
            if variable is not None:
                own = variable.extras["name"].removesuffix(":0")
                like, path = variable, f"{own}/{kind.removesuffix('Optimizer')}"
                title += f" for {(variable.step and variable.step.name) or own}"
            touch(self._slots)
            self._slots[variable, name] = hidden_variable(like, path, title)
        return self._slots[variable, name]

    def variables(self) -> list[Variable]:
        return list(self._slots.values())

    def get_slot_names(self) -> list[str]:
        return list(self._slot_names)

    def get_slot(self, var: Tensor, name: str) -> Variable | None:
        return self._slots.get((var, name))


def _is_all_ours() -> bool:
    """Keras keeps its weights outside the graph's collections."""
    return followed_everything() and "keras" not in usage().words


_END = "use_locking=False, name=None"
_ADAM = f"learning_rate=0.001, beta1=0.9, beta2=0.999, epsilon=1e-08, {_END}"
_L1_L2 = "l1_regularization_strength=0.0, l2_regularization_strength=0.0"
_KINDS = {  # the slots of each, and its signature
    "GradientDescent": ("", f"learning_rate, {_END}"),
    "ProximalGradientDescent": ("", f"learning_rate, {_L1_L2}, {_END}"),
    "Momentum": ("momentum", f"learning_rate, momentum, {_END}, use_nesterov=False"),
    "Adam": ("m v", _ADAM),
    "Adagrad": ("accumulator", f"learning_rate, initial_accumulator_value=0.1, {_END}"),
    "ProximalAdagrad": ("accumulator", f"learning_rate, initial_accumulator_value=0.1, {_L1_L2}, {_END}"),
    "Adadelta": ("accum accum_update", f"learning_rate=0.001, rho=0.95, epsilon=1e-08, {_END}"),
    "RMSProp": (
        "momentum rms",
        "learning_rate, decay=0.9, momentum=0.0, epsilon=1e-10, use_locking=False, centered=False, name=None",
    ),
    "Ftrl": (
        "accum linear",
        f"learning_rate, learning_rate_power=-0.5, initial_accumulator_value=0.1, {_L1_L2}, {_END}",
    ),
}
OPTIMIZERS = {
    name: type(f"{name}Optimizer", (Optimizer,), {"_slot_names": tuple(slots.split()), "_signature": signature})
    for name, (slots, signature) in _KINDS.items()
}

ROWS = [
    Member("compat.v1.train.Optimizer", Optimizer),
    *(Member(f"compat.v1.train.{name}Optimizer", kind) for name, kind in OPTIMIZERS.items()),
    *(Member(f"compat.v1.contrib.opt.{name}Optimizer", OPTIMIZERS["Adam"]) for name in ("Nadam", "LazyAdam")),
]
