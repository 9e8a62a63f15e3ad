"""Optax, as far as shapes go: an optimizer gives updates like its gradients, and a loss has its shape rule."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.dialects.jax import trees
from tensorcli.dialects.jax.boundary import as_array, made
from tensorcli.dialects.jax.core.nn import warn_of_strays
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.lang.natives import Native
from tensorcli.ops.accepts import need_kind, need_rank
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.nn import losses
from tensorcli.values import Object, Tensor, Unknown, absent, fail, unsupported
from tensorcli.values.arguments import harmless

__all__ = ["POLICY"]


class State(Unknown):
    """What an optimizer remembers, of which only the parameters that it was made for are known."""

    def __init__(self, params: object, remembers: bool) -> None:
        super().__init__("what an optimizer's state holds is not followed")
        self.params, self.remembers = params, remembers


def _like(op: str, leaf: Any, *others: Any) -> object:
    x, *rest = map(as_array, (leaf, *others))
    if isinstance(x, Tensor) and any(isinstance(other, Tensor) and other.shape != x.shape for other in rest):
        broadcast(x, *(other for other in rest if isinstance(other, Tensor)), roles=("a parameter", "its update"))
        unsupported("an update that is broadcast to its parameter is not supported")
    return made(op, x.shape, x.dtype, x, *rest) if isinstance(x, Tensor) else x


class GradientTransformation(Object):
    """`remembers` says that its state is like the parameters, and `decays` that an update needs them."""

    _remembers: bool
    _decays: bool

    def __init__(self, remembers: bool, decays: bool) -> None:
        vars(self).update(_remembers=remembers, _decays=decays)

    def init(self, params: object) -> State:
        return State(params, self._remembers)

    def update(self, updates: object, state: object, params: object = None) -> object:
        if self._decays and params is None:
            hints = ["call update(grads, state, params)"]
            fail("arguments", "weight decay needs the parameters too", hints=hints, raises="ValueError")
        if not isinstance(state, Unknown) or (isinstance(state, State) and state.remembers != self._remembers):
            unsupported("the second argument of update is supported only as the state that its init gave")
        others = [state.params] if self._remembers and isinstance(state, State) else []
        roles = ("the gradient", "the optimizer's state")
        return trees.mapped(lambda *leaves: _like("update", *leaves), updates, *others, roles=roles), state


def _optimizers(names: str, remembers: bool, decays: bool) -> Routine:
    @harmless("...")
    def optimizer() -> GradientTransformation:
        """Its updates have the shapes of the gradients."""
        return GradientTransformation(remembers, decays)

    return Routine(names, optimizer)


@harmless("nesterov accumulator_dtype")
def sgd(learning_rate: object, momentum: object = None) -> GradientTransformation:
    """Its updates have the shapes of the gradients."""
    return GradientTransformation(momentum is not None, False)


def chain(*parts: object) -> GradientTransformation:
    """Several transformations in turn."""
    known = [part for part in parts if isinstance(part, GradientTransformation)]
    if len(known) < len(parts):
        unsupported("a part of this chain is not known")
    return GradientTransformation(any(part._remembers for part in known), any(part._decays for part in known))


def inject_hyperparams(inner_factory: object) -> object:
    """The same optimizer."""
    return inner_factory


@harmless("...")
def schedule() -> object:
    """A function from a step to a rate."""
    return Native("schedule", lambda count: made("schedule", getattr(count, "shape", None) or (), "float32", count))


@harmless("end_value exponent")
def warmup_cosine(init_value: object, peak_value: object, warmup_steps: object, decay_steps: object) -> object:
    """A function from a step to a rate. The decay_steps include the warm-up."""
    if isinstance(warmup_steps, int) and isinstance(decay_steps, int) and decay_steps <= warmup_steps:
        message = f"decay_steps includes the warm-up, so {decay_steps} must be more than {warmup_steps}"
        fail("arguments", message, raises="ValueError")
    return schedule()


def apply_updates(params: object, updates: object) -> object:
    """New parameters of the same shapes. The updates must be nested as they are."""
    roles = ("the parameters", "the updates")
    return trees.mapped(lambda *leaves: _like("apply_updates", *leaves), params, updates, roles=roles)


def global_norm(updates: object) -> Tensor:
    """A scalar."""
    return made("global_norm", (), POLICY.default_float, *trees.leaves(updates))


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Logits and probabilities of [..., classes] give [...]."""
    need_rank(logits, "a cross entropy", 1)
    return absent(losses.stretched(logits, labels)[:-1], POLICY.promote(_floats(logits), labels))


def labelled_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Logits of [..., classes] and integer labels of [...] give [...]."""
    need_rank(logits, "a cross entropy", 1)
    need_kind(labels, "iu", "a cross entropy with integer labels")
    if labels.rank == logits.rank - 1 and any(
        1 in sizes for sizes in zip(logits.shape, labels.shape) if len({*sizes}) > 1
    ):
        unsupported("labels that are broadcast against the logits are not supported")
    shape = losses.require_one_label_each(logits, labels, logits.rank - 1)
    warn_of_strays(labels, logits.shape[-1], "such a label makes the loss NaN")
    return absent(shape, _floats(logits).dtype)


def elementwise_loss(predictions: Tensor, targets: Tensor | None, broadcasts: bool) -> Tensor:
    """One loss for each prediction."""
    targets = predictions if targets is None else targets
    shape = (losses.stretched if broadcasts else losses.require_same_shape)(predictions, targets)
    return absent(shape, POLICY.promote(_floats(predictions), targets))


def _floats(x: Tensor) -> Tensor:
    return x if x.dtype in ("float32", "float64") else unsupported(f"a loss of {x.dtype} is not supported")


def _loss(names: str) -> str:
    return " ".join(f"{name} losses.{name}" for name in names.split())


ROWS: list[Entry] = [
    Routine("sgd", sgd),
    _optimizers("clip clip_by_global_norm scale scale_by_schedule", remembers=False, decays=False),
    _optimizers("adam adagrad rmsprop radam nadam adabelief scale_by_adam", remembers=True, decays=False),
    _optimizers("adamw lamb lion", remembers=True, decays=True),
    _optimizers("add_decayed_weights", remembers=False, decays=True),
    Routine("chain", chain),
    Routine("inject_hyperparams", inject_hyperparams),
    Routine(
        "constant_schedule linear_schedule exponential_decay cosine_decay_schedule"
        " join_schedules piecewise_constant_schedule",
        schedule,
    ),
    Routine("warmup_cosine_decay_schedule", warmup_cosine),
    Routine("apply_updates", apply_updates),
    Routine("incremental_update", apply_updates, "new_tensors: params, old_tensors: updates, step_size: _"),
    Routine("global_norm tree.norm", global_norm),
    Row(_loss("softmax_cross_entropy"), cross_entropy),
    Row(_loss("softmax_cross_entropy_with_integer_labels"), labelled_cross_entropy),
    Row(
        _loss("sigmoid_binary_cross_entropy"), elementwise_loss, "logits: predictions, labels: targets", broadcasts=True
    ),
    Row(_loss("huber_loss"), elementwise_loss, "predictions, targets=None, *, delta: _ = 1.0", broadcasts=True),
    Row(_loss("l2_loss squared_error"), elementwise_loss, "predictions, targets=None", broadcasts=False),
]
