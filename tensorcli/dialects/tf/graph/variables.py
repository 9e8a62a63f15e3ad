"""Variables. An eager one holds its values; a graph's has them only in a session that has initialized it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakValueDictionary

from tensorcli.binding.deferred import Node, detached, is_open
from tensorcli.binding.operation import operation, remember
from tensorcli.binding.rows import Property, Routine
from tensorcli.binding.usage import file_usage, needs_version_1
from tensorcli.dialects.tf.fitting import require_shape
from tensorcli.dialects.tf.graph.api import as_tensor, followed_everything, tf
from tensorcli.dialects.tf.graph.graphs import GraphKeys, default_graph, default_session
from tensorcli.dialects.tf.graph.recording import deferred_call, give_name, operation_node, start_recording
from tensorcli.dialects.tf.graph.sessions import running
from tensorcli.dialects.tf.mode import Mode, in_graph_mode, set_graph_mode
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import TensorShape
from tensorcli.lang.calling import is_callable
from tensorcli.lang.protocols import binary, call, listed
from tensorcli.shapes import shape_text
from tensorcli.values import (
    Object,
    Tensor,
    Unknown,
    absent,
    current,
    fail,
    forget,
    from_array,
    operand,
    touch,
    unsupported,
)
from tensorcli.values.tensor import Storage


class Variable(Tensor):
    extras: dict[str, Any]

    def copy(self) -> Tensor:
        """Whatever an op makes of a variable is a plain tensor."""
        twin = object.__new__(Tensor)
        twin.__dict__.update(self.__dict__, extras=None)
        return twin


class VariableNode(Node):
    volatile = True
    title = ""  # what to call it, if the program did not make it itself

    def __init__(self, variable: Variable, initial: Tensor, is_local: bool) -> None:
        super().__init__(None, (), {})
        self.outputs, self.graph = [variable], default_graph()
        self.initial, self.is_local = initial, is_local
        # One stand-in for every value that is not known, so that a training loop leaves the session as it was.
        self.blank = absent(variable.shape, variable.dtype)
        self.blank.dialect, self.blank.step = variable.dialect, variable.step

    def initialize(self) -> None:
        self.store(running().evaluate(self.initial), exactly=True)

    def store(self, value: object = None, exactly: bool = False) -> object:
        """Sets the value in the running session. `check` keeps only a first one, so that loops can be skipped."""
        kept = isinstance(value, Tensor) and value.has_data and (exactly or not current().shapes_only)
        values, value = running().session._values, value if kept else self.blank
        if values.get(self) is not value:
            touch(values)
            values[self] = value
        return value


class Variables:
    """A slice knows the step that it was cut from, and `v[0].assign(x)` must find the variable behind that."""

    def __init__(self) -> None:
        self.by_step: WeakValueDictionary[object, Variable] = WeakValueDictionary()


class Undecided(Object):
    """The variables made while it was open whether the program builds a graph."""

    def __init__(self) -> None:
        self.variables: list[tuple[Variable, Sequence[str]]] = []


def eager_variable(initial: Tensor, name: str = "Variable", trainable: bool = True) -> Variable:
    """A variable that starts as a copy of `initial`."""
    data = initial.data
    array = None if data is None else data.copy()
    variable = Variable(initial.shape, initial.dtype, Storage(array, initial.storage.absence), array)
    variable.dialect = POLICY
    variable.extras = {"name": f"{name}:0", "trainable": trainable}
    return variable


def new_variable(
    initial: Tensor, name: str, trainable: bool = True, collections: Sequence[str] | None = None, graph: bool = False
) -> Variable:
    variable = eager_variable(initial, name, trainable)
    variable.dialect = current().dialect
    remember("variable", initial, variable)
    current().state(Variables).by_step[variable.step] = variable
    keys = [*(collections or [GraphKeys.GLOBAL_VARIABLES]), *[GraphKeys.TRAINABLE_VARIABLES] * trainable]
    if graph or in_graph_mode():
        _join_graph(variable, initial, keys)
    elif current().state(Mode).graph is None and current().calculator:
        waiting = current().state(Undecided).variables
        touch(waiting)
        waiting.append((variable, keys))
    return variable


def _join_graph(variable: Variable, initial: Tensor, keys: Sequence[str]) -> None:
    start_recording()
    variable.node = node = VariableNode(variable, initial, GraphKeys.LOCAL_VARIABLES in keys)
    variable.storage, variable.array = Storage(None, "placeholder"), None
    give_name(variable, variable.extras["name"].removesuffix(":0"))
    for key in dict.fromkeys(keys):
        node.graph.add_to_collection(key, variable)


def begin_graph() -> None:
    """From here on, ops build a graph. The variables that were made before it are its own."""
    mode = current().state(Mode)
    mode.graph, mode.plain_sizes = True, False
    start_recording()
    undecided = current().state(Undecided)
    for waiting, keys in undecided.variables:
        touch(waiting.__dict__)
        _join_graph(waiting, waiting.copy(), keys)
    undecided.variables = []


def _end_eager_execution() -> None:
    """From here on, ops build a graph, and shapes stay as they were."""
    begin_graph()
    used = file_usage()
    current().state(Mode).plain_sizes = "disable_v2_behavior" not in used.words and not needs_version_1(used)


def hidden_variable(like: Tensor, name: str, title: str, collection: str = GraphKeys.GLOBAL_VARIABLES) -> Variable:
    """A variable that an optimizer or a metric keeps for itself."""
    state = eager_variable(absent(like.shape, like.dtype), default_graph().unique_name(name), trainable=False)
    _join_graph(state, state.copy(), [collection])
    state.node.title = title
    return state


def variable(
    initial_value: object = None,
    trainable: object = None,
    collections: Any = None,
    name: str | None = None,
    dtype: object = None,
    shape: object = None,
    validate_shape: object = True,
) -> Variable:
    """A tensor that can be assigned to, of the shape and dtype of its first value.

    >>> tf.Variable([[1.0, 2.0]])
    """
    if shape is not None and not TensorShape(shape).is_fully_defined():
        unsupported("a variable whose shape changes is not supported")
    if initial_value is None:
        fail("arguments", "a variable needs a first value", raises="ValueError")
    with default_graph().control_dependencies(None):
        initial = as_tensor(call(initial_value) if is_callable(initial_value) else initial_value, dtype)
    if isinstance(initial, Unknown):
        raise initial.blocks()
    if validate_shape is False and any(map(is_open, initial.shape)):
        unsupported("a variable whose shape changes is not supported")
    require_static(initial)
    if shape is not None:
        TensorShape(shape).merge_with(initial.shape)
    if (mode := current().state(Mode)).tracing:
        mode.made_variable = True
    bare = current().dialect.name == "bare"
    title = default_graph().unique_name(name or "Variable") if bare or in_graph_mode() else name or "Variable"
    return new_variable(initial, title, trainable is None or bool(trainable), collections, graph=bare)


def require_static(initial: Tensor) -> None:
    fed = initial.storage.absence == "placeholder" or (initial.node is not None and followed_everything())
    if fed and any(map(is_open, initial.shape)):
        message = f"a variable needs every size when it is made, and its first value is {shape_text(initial.shape)}"
        fail("static-size", message, operand(initial, "the first value"), raises="ValueError")


@operation(POLICY, name="assign")
def fitted(target: Tensor, value: object) -> Tensor:
    """`value`, if the variable can hold it."""
    strict = isinstance(value, Tensor) and value.dialect is POLICY
    new = value if isinstance(value, Tensor) and strict else tf.convert_to_tensor(value, target.dtype)
    current().converted.append((new, value))
    wanted, given = operand(target, "the variable"), operand(new, "the new value")
    if new.dtype != target.dtype:
        fail("dtype", f"{wanted.name} holds {target.dtype} and {given.name} is {new.dtype}", wanted, given)
    require_shape("assign-shape", f"{wanted.name} is", wanted, given, "a variable keeps its shape")
    result: Tensor = new.copy()
    result.shape = target.shape
    return result


def update(target: Any, value: object, name: object = None, in_part: bool = False) -> Any:
    """Gives a variable a value of its own shape: now, or in a graph when the result is run.

    After a change `in_part` its values are not known.
    """
    if isinstance(target.node, VariableNode):
        static = detached(target)
        return deferred_call(lambda new: target.node.store(None if in_part else new), static, value, name=name)
    context = current()
    known = isinstance(value, Tensor) and value.data is not None
    if known and not context.shapes_only and not (context.journal and context.journal.merging):
        assert isinstance(value, Tensor) and value.data is not None
        touch(target.__dict__)  # new storage, because what was read from the variable must not change with it
        fresh = from_array(value.data.copy(), target.dtype)
        target.storage, target.array = fresh.storage, fresh.array
    else:
        forget(target)
    return target


def is_variable(value: object) -> bool:
    """A Keras weight is one too."""
    return isinstance(value, Tensor) and "trainable" in (value.extras or ())


def _require_variable(target: Any, verb: str) -> None:
    if isinstance(target, Unknown):
        raise target.blocks()
    if not is_variable(target):
        hints = ["make it with tf.Variable; note that arithmetic on a variable gives a plain tensor"]
        fail("attribute", f"only a variable has {verb}, and this is not one", hints=hints, raises="AttributeError")


def assign(ref: Any, value: object, validate_shape: object = None, name: object = None, how: str = "") -> Any:
    """Sets a variable, or adds to it or subtracts from it. The value must have the variable's shape."""
    step, by_step = getattr(ref, "step", None), current().state(Variables).by_step
    if not how and step is not None and step.op == "getitem" and step.parents and step.parents[0] in by_step:
        part = tf.broadcast_to(as_tensor(value, ref.dtype), tf.shape(ref))
        whole = by_step[step.parents[0]]
        return update(whole, part if whole.node else None, name, in_part=True)
    _require_variable(ref, "assign")
    if validate_shape is False:
        return Unknown("a variable whose shape changes is not supported")
    new = fitted(ref, value)
    return update(ref, binary(how, ref, new) if how else new, name)


def scatter(ref: Any, indices: object, updates: object, name: object = None, how: str = "", nd: bool = False) -> Any:
    """Sets, adds to or subtracts from the rows of a variable that `indices` names."""
    _require_variable(ref, "scatter updates")
    if not nd:
        indices = tf.expand_dims(indices, -1)
        if not isinstance(updates, Tensor) or not updates.shape:
            rows = tf.gather_nd(ref, indices)
            updates = tf.broadcast_to(as_tensor(updates, ref.dtype), tf.shape(rows))
    return update(ref, getattr(tf, f"tensor_scatter_nd_{how}")(ref, indices, updates), name)


def variables_initializer(var_list: object, name: str = "init") -> object:
    """An operation that gives these variables their first values."""
    nodes = [item.node for item in listed(var_list) if isinstance(item, Variable) and item.node is not None]

    def initialize() -> None:
        running().session._initializes_itself = False
        for node in nodes:
            node.initialize()

    return operation_node(initialize, name=name)


def collection_initializer(key: str) -> Callable[[], object]:
    def initializer() -> object:
        """An operation that gives first values to the variables that exist now, and not to later ones."""
        if current().dialect is POLICY and current().state(Mode).graph is None:
            set_graph_mode()
        return variables_initializer(default_graph().get_collection(key))

    return initializer


def initializer_of(tensor: object) -> object:
    """The operation that gives this variable its first value."""
    _require_variable(tensor, "an initializer")
    return variables_initializer([tensor])


def initialized_value(tensor: Any) -> object:
    """A variable's first value, for use in another's."""
    _require_variable(tensor, "a first value")
    return tensor if tensor.node is None else deferred_call(_initialized(tensor), detached(tensor))


def _initialized(tensor: Variable) -> Callable[[], object]:
    def read() -> object:
        if tensor.node not in running().session._values:
            tensor.node.initialize()
        return running().session._read(tensor)

    return read


def read_value(tensor: object) -> object:
    """A variable's value, as a plain tensor."""
    return tf.identity(tensor)


def load(tensor: object, value: object, session: Any = None) -> None:
    """Sets a graph's variable in a session."""
    default_session(session, "load").run(assign(tensor, value))


def _augmented(x: object, y: object, how: str) -> object:
    """A tensor gives a new one. An eager variable refuses."""
    if is_variable(x) and getattr(x, "step", None) and x.step.op != "weight" and not in_graph_mode():  # type: ignore[attr-defined]
        hints = ["write assign_add, assign_sub or assign"]
        fail("type", "a variable cannot be changed by an operator such as +=", hints=hints, raises="RuntimeError")
    return binary(how, x, y)


def is_variable_initialized(variable: Any) -> object:
    """Whether the session has a value for this variable."""
    static = absent((), "bool", "placeholder")
    return deferred_call(lambda: from_array(variable.node in running().session._values), static)


def assign_moving_average(variable: object, value: object, decay: object) -> object:
    """Moves a variable towards a value of its shape."""
    return assign(variable, tf.multiply(tf.subtract(variable, value), binary("sub", 1, decay)), how="sub")


def _assigners(how: str, suffix: str) -> list[Routine]:
    checked = "" if how else "validate_shape=None, "
    return [
        Routine(f"compat.v1.assign{suffix}", assign, f"ref, value, {checked}use_locking: _ = None, name=None", how=how),
        Routine(
            f"Tensor.assign{suffix}",
            assign,
            f"ref, {'delta: ' * bool(how)}value, use_locking: _ = None, name=None, read_value: _ = True",
            how=how,
        ),
    ]


_SCATTER = "ref, indices, updates, use_locking: _ = None, name=None"
_IGNORED = "validate_shape=True, caching_device: _ = None, name=None, variable_def=None, dtype=None"
_LATER = "constraint: _ = None, synchronization: _ = None, aggregation: _ = None, shape=None"

ROWS = [
    Routine("compat.v1.disable_v2_behavior", begin_graph),
    Routine("compat.v1.disable_eager_execution", _end_eager_execution),
    Routine("Variable", variable, f"initial_value=None, trainable=None, {_IGNORED}, import_scope=None, {_LATER}"),
    Routine(
        "compat.v1.Variable",
        variable,
        f"initial_value=None, trainable=None, collections=None, {_IGNORED}, expected_shape: _ = None,"
        f" *, use_resource: _ = None, {_LATER}",
    ),
    *_assigners("", ""),
    *_assigners("add", "_add"),
    *_assigners("sub", "_sub"),
    *(Routine(f"compat.v1.scatter_{how}", scatter, _SCATTER, how=how) for how in ("update", "add", "sub")),
    *(
        Routine(f"compat.v1.scatter_nd_{how} Tensor.scatter_nd_{how}", scatter, _SCATTER, how=how, nd=True)
        for how in ("update", "add", "sub")
    ),
    Routine("compat.v1.variables_initializer compat.v1.initialize_variables", variables_initializer),
    Routine(
        "compat.v1.global_variables_initializer compat.v1.initialize_all_variables"
        " compat.v1.initializers.global_variables",
        collection_initializer(GraphKeys.GLOBAL_VARIABLES),
    ),
    Routine(
        "compat.v1.local_variables_initializer compat.v1.initialize_local_variables"
        " compat.v1.initializers.local_variables",
        collection_initializer(GraphKeys.LOCAL_VARIABLES),
    ),
    Routine("compat.v1.tables_initializer compat.v1.initialize_all_tables", collection_initializer("tables")),
    Routine("compat.v1.is_variable_initialized", is_variable_initialized),
    Property("Tensor.initializer", initializer_of),
    Routine("Tensor.initialized_value", initialized_value),
    Routine("Tensor.read_value Tensor.value", read_value),
    Routine("Tensor.load", load),
    *(Routine(f"Tensor.__i{how}__", _augmented, "x, y", how=how) for how in ("add", "sub", "mul", "truediv")),
    Routine(
        "compat.v1.train.assign_moving_average",
        assign_moving_average,
        "variable, value, decay, zero_debias: _ = True, name: _ = None",
    ),
]
