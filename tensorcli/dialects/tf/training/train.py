"""The rest of tf.train: the global step, schedules, moving averages, savers and managed sessions."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.nests import flatten
from tensorcli.binding.operation import routine
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.binding.usage import usage
from tensorcli.dialects.tf.graph.api import followed_everything, tf
from tensorcli.dialects.tf.graph.graphs import Block, GraphKeys, default_graph
from tensorcli.dialects.tf.graph.recording import deferred_call, group, is_building, operation_node
from tensorcli.dialects.tf.graph.sessions import Session
from tensorcli.dialects.tf.graph.variables import hidden_variable, new_variable, update, variables_initializer
from tensorcli.dialects.tf.mode import set_graph_mode
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.lang.protocols import binary, listed
from tensorcli.values import Object, Tensor, Unknown, absent, current, fail, from_array, touch, unsupported
from tensorcli.values.arguments import harmless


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


def schedule(learning_rate: object, global_step: object, decay_steps: object) -> object:
    """A learning rate that depends on the step. Its value is not computed."""
    rate = absent((), "float32")
    return deferred_call(lambda _: rate, rate, [learning_rate, global_step, decay_steps]) if is_building() else rate


def piecewise_constant(x: object, boundaries: object, values: object) -> object:
    """One of the values, by the boundaries between which `x` lies."""
    counts = len(listed(boundaries)), len(listed(values))
    if counts[1] != counts[0] + 1:
        fail("value", f"{counts[0]} boundaries need {counts[0] + 1} values, not {counts[1]}", raises="ValueError")
    return schedule(values, x, boundaries)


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
            operation_node(lambda _: None, [followed, averages]), self._settings, [update(a, None) for a in averages]
        )

    def average(self, var: Tensor) -> object:
        return self._averages.get(var)

    def variables_to_restore(self, moving_avg_variables: object = None) -> Unknown:
        return Unknown("only a Saver reads these names", harmless=True)

    def average_name(self, var: Tensor) -> str:
        return f"{str((var.extras or {}).get('name', 'tensor')).removesuffix(':0')}/ExponentialMovingAverage"


def never_written(what: str) -> None:
    if not current().shapes_only:
        unsupported(f"{what} is not written: tensorcli never writes a file")


class Saver(Object):
    @harmless("* sharded max_to_keep keep_checkpoint_every_n_hours name write_version save_relative_paths")
    def __init__(self, var_list: object = None, *, allow_empty: object = False) -> None:
        given = default_graph().get_collection(GraphKeys.GLOBAL_VARIABLES) if var_list is None else var_list
        if given == [] and is_building() and not allow_empty and followed_everything() and "keras" not in usage().words:
            fail(
                "value", "there are no variables to save yet", hints=["make the Saver after them"], raises="ValueError"
            )
        if isinstance(given, Unknown):
            given = default_graph()._collections.get(GraphKeys.GLOBAL_VARIABLES, [])
        self._variables = [item for item in flatten(given) if getattr(item, "node", None) and item.node.volatile]
        self.last_checkpoints = self.saver_def = self.export_meta_graph = Unknown(
            "no checkpoint is written", harmless=True
        )

    @harmless("global_step latest_filename meta_graph_suffix write_meta_graph write_state")
    def save(self, sess: Any, save_path: object = None) -> Unknown:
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


@harmless("...")
def import_meta_graph() -> Saver:
    """The graph is in a file that is not read, so whatever is looked up in it is unknown."""
    set_graph_mode()
    default_graph()._restored = Unknown("the graph comes from a file that is not read")
    return Saver()


class MonitoredSession(Session):
    """It initializes every variable itself, and ends quietly when its input runs out."""

    @harmless("...")
    def __init__(self, *, hooks: object = None) -> None:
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
    @harmless("...")
    def __init__(self) -> None:
        self.saver = Saver(allow_empty=True)

    @harmless("master config start_standard_services")
    def managed_session(self) -> Session:
        return MonitoredSession()

    prepare_or_wait_for_session = managed_session

    def should_stop(self) -> object:
        return Unknown("it depends on other threads", bool)

    @harmless("...")
    def stop(self) -> None:
        """There are no threads to stop."""

    request_stop = stop


class Coordinator(Supervisor):
    @harmless("clean_stop_exception_types")
    def __init__(self) -> None:
        """It has no state, since no thread is started."""

    join = Supervisor.stop

    def stop_on_exception(self) -> Block:
        return Block()


_SCHEDULES = {
    "polynomial_decay": "end_learning_rate: _ = 0.0001, power: _ = 1.0, cycle: _ = False",
    "natural_exp_decay": "decay_rate: _, staircase: _ = False",
    "inverse_time_decay": "decay_rate: _, staircase: _ = False",
    "cosine_decay": "alpha: _ = 0.0",
}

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
    *(
        Routine(f"compat.v1.train.{name}", schedule, f"learning_rate, global_step, decay_steps, {rest}")
        for name, rest in _SCHEDULES.items()
    ),
    Routine("compat.v1.train.piecewise_constant compat.v1.train.piecewise_constant_decay", piecewise_constant),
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
