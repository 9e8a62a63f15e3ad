"""The rest of tf.train: the global step, schedules, moving averages, savers and managed sessions."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.nests import flatten
from tensorcli.binding.operation import routine
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.tf.graph.api import tf
from tensorcli.dialects.tf.graph.graphs import Block, GraphKeys, default_graph
from tensorcli.dialects.tf.graph.recording import deferred_call, group, is_building, operation_node
from tensorcli.dialects.tf.graph.sessions import Session
from tensorcli.dialects.tf.graph.variables import hidden_variable, new_variable, update, variables_initializer
from tensorcli.dialects.tf.mode import set_graph_mode
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.lang.protocols import binary
from tensorcli.values import Object, Tensor, Unknown, absent, current, fail, from_array, touch, unsupported


def get_global_step(graph: Any = None) -> object:
    """The variable that counts steps of training, or None."""
    graph = graph or default_graph()
    return next(iter(graph._collections.get(GraphKeys.GLOBAL_STEP, ())), graph._tensors.get("global_step"))


def get_or_create_global_step(graph: Any = None) -> object:
    """The variable that counts steps of training."""
    found = get_global_step(graph)
    keys = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP]
    return new_variable(from_array(0, "int64"), "global_step", False, keys) if found is None else found


def global_step(sess: Any, global_step_tensor: object) -> object:
    """The step's number in a session."""
    step = sess.run(global_step_tensor)
    return step.data.item() if isinstance(step, Tensor) and step.has_data else Unknown("it depends on training", int)  # type: ignore[union-attr]


def exponential_decay(rate: object, step: object, steps: object, decay: object, staircase: bool = False) -> object:
    """`rate * decay ** (step / steps)`."""
    progress = binary("truediv", tf.cast(step, "float32"), tf.cast(steps, "float32"))
    factor = tf.pow(tf.cast(decay, "float32"), tf.floor(progress) if staircase else progress)
    return tf.multiply(tf.cast(rate, "float32"), factor)


def schedule(*args: object, **kwargs: object) -> object:
    """A learning rate that depends on the step. Its value is not computed."""
    rate = absent((), "float32")
    return deferred_call(lambda *_: rate, rate, args, kwargs) if is_building() else rate


class ExponentialMovingAverage(Object):
    def __init__(self, decay: object, num_updates: object = None, zero_debias: object = False, name: str = "") -> None:
        self._settings = decay, num_updates
        self._averages: dict[Tensor, Any] = {}

    @routine(POLICY, name="ExponentialMovingAverage.apply")
    def apply(self, var_list: object = None) -> object:
        followed = default_graph().get_collection(GraphKeys.TRAINABLE_VARIABLES) if var_list is None else var_list
        if not is_building():
            unsupported("a moving average is supported only in a graph")
        for tensor in flatten(followed):
            if tensor not in self._averages:
                touch(self._averages)
                self._averages[tensor] = hidden_variable(tensor, self.average_name(tensor), "a moving average")
        averages = [self._averages[tensor] for tensor in flatten(followed)]
        return group(
            operation_node(lambda *_: None, followed, averages), self._settings, [update(a, None) for a in averages]
        )

    def average(self, var: Tensor) -> object:
        return self._averages.get(var)

    def average_name(self, var: Tensor) -> str:
        return f"{str((var.extras or {}).get('name', 'tensor')).removesuffix(':0')}/ExponentialMovingAverage"

    def variables_to_restore(self, moving_avg_variables: object = None) -> object:
        return {v.extras["name"]: v for v in default_graph().get_collection(GraphKeys.GLOBAL_VARIABLES)}


def never_written(what: str) -> None:
    if not current().shapes_only:
        unsupported(f"{what} is not written: tensorcli never writes a file")


class Saver(Object):
    def __init__(self, var_list: object = None, *_: object, **__: object) -> None:
        given = default_graph().get_collection(GraphKeys.GLOBAL_VARIABLES) if var_list is None else var_list
        if isinstance(given, Unknown):
            given = default_graph()._collections.get(GraphKeys.GLOBAL_VARIABLES, [])
        self._variables = [item for item in flatten(given) if getattr(item, "node", None) and item.node.volatile]
        self.last_checkpoints = self.saver_def = self.export_meta_graph = Unknown(
            "no checkpoint is written", harmless=True
        )

    def save(self, sess: Any, save_path: object = None, *_: object, **__: object) -> Unknown:
        if isinstance(sess, Session):
            sess.run(operation_node(lambda _: None, self._variables))
        never_written("the checkpoint")
        return Unknown("no checkpoint is written", str)

    def restore(self, sess: Any, save_path: object = None) -> None:
        if save_path is None:
            fail("value", "there is no checkpoint to restore: its path is None", raises="ValueError")
        if isinstance(sess, Session):
            touch(sess._values)
            sess._values.update({variable.node: variable.node.blank for variable in self._variables})


def import_meta_graph(*_: object, **__: object) -> Saver:
    """The graph is in a file that is not read, so whatever is looked up in it is unknown."""
    set_graph_mode()
    default_graph()._restored = Unknown("the graph comes from a file that is not read")
    return Saver()


class MonitoredSession(Session):
    """It initializes every variable itself, and ends quietly when its input runs out."""

    def __init__(self, *_: object, hooks: object = None, **__: object) -> None:
        Session.__init__(self)
        self._has_hooks = hooks is not None
        keys = (GraphKeys.GLOBAL_VARIABLES, GraphKeys.LOCAL_VARIABLES)
        self.run(variables_initializer([each for key in keys for each in default_graph()._collections.get(key, ())]))

    def should_stop(self) -> object:
        return Unknown("a hook decides when to stop", bool) if self._has_hooks else False

    def __exit__(self, *details: object) -> Any:
        super().__exit__()
        return self._ran_out


class Supervisor(Object):
    def __init__(self, *_: object, **__: object) -> None:
        self.saver = Saver()

    def managed_session(self, *_: object, **__: object) -> Session:
        return MonitoredSession()

    prepare_or_wait_for_session = managed_session

    def should_stop(self) -> object:
        return Unknown("it depends on other threads", bool)

    def stop(self, *_: object, **__: object) -> None:
        """There are no threads to stop."""

    request_stop = stop


class Coordinator(Supervisor):
    def __init__(self, *_: object, **__: object) -> None:
        """It has no state, since no thread is started."""

    join = Supervisor.stop

    def stop_on_exception(self) -> Block:
        return Block()


_SCHEDULES = (
    "polynomial_decay piecewise_constant piecewise_constant_decay natural_exp_decay inverse_time_decay cosine_decay"
    " cosine_decay_restarts linear_cosine_decay"
)

ROWS: list[Entry] = [
    Routine("compat.v1.train.get_global_step", get_global_step),
    Routine("compat.v1.train.get_or_create_global_step compat.v1.train.create_global_step", get_or_create_global_step),
    Routine("compat.v1.train.global_step", global_step),
    Routine(
        "compat.v1.train.exponential_decay",
        exponential_decay,
        "learning_rate: rate, global_step: step, decay_steps: steps, decay_rate: decay, staircase=False,"
        " name: _ = None",
    ),
    Routine(" ".join(f"compat.v1.train.{name}" for name in _SCHEDULES.split()), schedule),
    Member("train.ExponentialMovingAverage", ExponentialMovingAverage),
    Member("compat.v1.train.Saver", Saver),
    Routine("compat.v1.train.import_meta_graph compat.v1.import_graph_def", import_meta_graph),
    Member(
        "compat.v1.train.MonitoredTrainingSession compat.v1.train.MonitoredSession"
        " compat.v1.train.SingularMonitoredSession",
        MonitoredSession,
    ),
    Member("compat.v1.train.Supervisor", Supervisor),
    Member("train.Coordinator", Coordinator),
]
