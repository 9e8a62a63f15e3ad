"""Graphs, the default one, and what a graph keeps: names, collections and variables."""

from __future__ import annotations

import re
from typing import Any

from tensorcli.binding.rows import Member, Routine
from tensorcli.dialects.tf.graph.api import followed_everything
from tensorcli.dialects.tf.mode import in_graph_mode, looks_eager, set_graph_mode
from tensorcli.lang.protocols import get_attribute, listed
from tensorcli.values import Object, Unknown, Value, current, fail, touch, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import values_in


class Block(Object):
    """What a `with` statement enters: it sets attributes of `owner` for a while, and gives `value`."""

    def __init__(self, owner: object = None, value: object = None, **changes: object) -> None:
        self._owner, self._value, self._changes = owner, value, changes
        self._saved: dict[str, object] = {}

    def __enter__(self) -> object:
        self._saved = {name: getattr(self._owner, name) for name in self._changes}
        for name, value in self._changes.items():
            setattr(self._owner, name, value)
        return self._value

    def __exit__(self, *_: object) -> None:
        for name, value in self._saved.items():
            setattr(self._owner, name, value)


class Operation(Object):
    """A node that is run for its effect. `_token` stands for it in the graph."""

    def __init__(self, token: Value, name: str = "") -> None:
        self._token = token
        self.name = name
        self.graph = token.node and token.node.graph

    @property
    def inputs(self) -> Unknown:
        return Unknown("an operation's own inputs are not followed")

    type = property(lambda _: Unknown("TensorFlow's name for this kind of operation is not known", str))

    def run(self, feed_dict: object = None, session: Any = None) -> None:
        default_session(session, "run").run(self, feed_dict)

    def __repr__(self) -> str:
        return f"<Operation {self.name}>"


def tokens(items: object) -> list[Value]:
    """The graph's values behind some tensors and operations."""
    if isinstance(items, Operation):
        return [items._token]
    if isinstance(items, list | tuple | dict):
        return [token for item in (items.values() if isinstance(items, dict) else items) for token in tokens(item)]
    return list(values_in(items))


class GraphKeys(Object):
    GLOBAL_VARIABLES = VARIABLES = "variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    LOCAL_VARIABLES = "local_variables"
    METRIC_VARIABLES = "metric_variables"
    MODEL_VARIABLES = "model_variables"
    MOVING_AVERAGE_VARIABLES = "moving_average_variables"
    REGULARIZATION_LOSSES = "regularization_losses"
    LOSSES = "losses"
    UPDATE_OPS = "update_ops"
    SUMMARIES = "summaries"
    GLOBAL_STEP = "global_step"
    WEIGHTS = "weights"
    BIASES = "biases"
    ACTIVATIONS = "activations"
    QUEUE_RUNNERS = "queue_runners"
    TRAIN_OP = "train_op"


_FILLED_BY_LAYERS = (GraphKeys.LOSSES, GraphKeys.REGULARIZATION_LOSSES, GraphKeys.TRAINABLE_VARIABLES)


class Graph(Object):
    def __init__(self, implicit: bool = False) -> None:
        self._collections: dict[str, list[Any]] = {}
        self._variables: dict[str, Any] = {}  # those of get_variable, by full name
        self._tensors: dict[str, Any] = {}  # those that the program named
        self._taken: dict[str, int] = {}
        self._scope_uses: dict[str, int] = {}
        self._name_scope = ""
        self._variable_scope: Any = None
        self._controls: tuple[Value, ...] = ()
        self._restored: Unknown | None = None  # it has nodes from a file that was not read
        self.seed = None
        if not implicit and not looks_eager():
            set_graph_mode()

    def as_default(self) -> Block:
        return _AsDefault(current().state(Defaults), self, graph=self)

    def unique_name(self, name: str) -> str:
        full = self._name_scope + name
        uses = self._taken.get(full, 0)
        touch(self._taken)
        self._taken[full] = uses + 1
        return f"{full}_{uses}" if uses else full

    def name_scope(self, name: object) -> Block:
        if not isinstance(name, str):
            return Block(self, "", _name_scope="") if name is None else Block(value=name)
        prefix = name if name.endswith("/") or not name else f"{self.unique_name(name)}/"
        return Block(self, prefix, _name_scope=prefix)

    def device(self, _: object) -> Block:
        return Block()

    def control_dependencies(self, control_inputs: object) -> Block:
        added = () if control_inputs is None else (*self._controls, *tokens(listed(control_inputs)))
        return Block(self, _controls=tuple(token for token in added if token.node is not None))

    def add_to_collection(self, name: str, value: object) -> None:
        items = self.get_collection_ref(name)
        touch(items)
        items.append(value)

    def get_collection_ref(self, name: str) -> list[Any]:
        if name not in self._collections:
            touch(self._collections)
            self._collections[name] = []
        return self._collections[name]

    def get_collection(self, name: str, scope: object = None) -> Any:
        if self._restored is not None:
            return self._restored
        items = self._collections.get(name, [])
        if not items and name in _FILLED_BY_LAYERS and not followed_everything():
            return Unknown("what was not followed may have added to this collection", reported=True)
        if scope is None:
            return list(items)
        if not isinstance(scope, str):
            unsupported("this scope is not known")
        pattern = re.escape(scope).replace(r"\.\*", ".*").replace(r"\|", "|")
        return [item for item in items if re.match(pattern, str(get_attribute(item, "name")))]

    def get_tensor_by_name(self, name: object) -> object:
        if isinstance(name, str) and ":" not in name and name in self._tensors:
            fail("value", f"{name} names an operation: its tensor is {name}:0", raises="ValueError")
        found = self._tensors.get(name.removesuffix(":0")) if isinstance(name, str) else None
        if found is None:
            return self._restored or unsupported(f"the tensor {name} was not found by its name")
        return found

    def get_operation_by_name(self, name: str) -> object:
        found = self.get_tensor_by_name(f"{name}:0")
        return Operation(found, name) if isinstance(found, Value) and found.node is not None else found

    def get_operations(self) -> Unknown:
        return Unknown("a graph's own list of operations is not made", harmless=True)

    @harmless("from_version add_shapes")
    def as_graph_def(self) -> Unknown:
        return Unknown("a graph's definition is not made", harmless=True)


class _AsDefault(Block):
    def __enter__(self) -> object:
        self._was_eager = not in_graph_mode()
        set_graph_mode()
        return super().__enter__()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        if self._was_eager and looks_eager():
            set_graph_mode(False)


class Defaults(Object):
    def __init__(self) -> None:
        self.graph = Graph(implicit=True)
        self.session: Any = None


def default_graph() -> Graph:
    """The graph to which new ops are added."""
    return current().state(Defaults).graph


def default_session(session: Any, verb: str) -> Any:
    session = session or current().state(Defaults).session
    if session is None:
        hints = [f"call it inside `with tf.Session():`, or pass session=sess to {verb}"]
        fail("value", f".{verb}() needs a session, and none is the default here", hints=hints, raises="ValueError")
    return session


def reset_default_graph() -> None:
    """Starts an empty default graph."""
    current().state(Defaults).graph = Graph(implicit=True)


def name_scope(name: object, default_name: object = None, values: object = None) -> Block:
    """Prefixes the names of the ops that are made inside it."""
    return default_graph().name_scope(name or default_name) if in_graph_mode() else Block(value=name)


def control_dependencies(control_inputs: object) -> Block:
    """The ops that are made inside it first run these."""
    return default_graph().control_dependencies(control_inputs)


def add_to_collection(name: str, value: object) -> None:
    """Adds a value to a collection of the default graph."""
    default_graph().add_to_collection(name, value)


def get_collection(key: str, scope: object = None) -> Any:
    """The members of one of the default graph's collections, whose names start with `scope`."""
    return default_graph().get_collection(key, scope)


def get_collection_ref(key: str) -> object:
    """The list that holds a collection."""
    return default_graph().get_collection_ref(key)


def collection_row(names: str, key: str) -> Routine:
    return Routine(names, get_collection, "scope=None", key=key)


def enable_eager_execution() -> None:
    """From here on, ops run at once."""
    set_graph_mode(False)


def executing_eagerly() -> bool:
    """Whether ops run at once."""
    return not in_graph_mode()


def get_default_session() -> object:
    """The session that `.eval` and `.run` use, or None."""
    return current().state(Defaults).session


@harmless("op ignore_existing")
def _placed() -> Block:
    """Places ops, which changes no shape."""
    return Block()


ROWS = [
    Member("Graph", Graph),
    Member("Operation", Operation),
    Member("compat.v1.GraphKeys", GraphKeys),
    Routine("compat.v1.get_default_graph", default_graph),
    Routine("compat.v1.get_default_session", get_default_session),
    Routine("compat.v1.reset_default_graph", reset_default_graph),
    Routine("name_scope", name_scope),
    Routine("compat.v1.enable_eager_execution compat.v1.enable_v2_behavior", enable_eager_execution),
    Routine("executing_eagerly", executing_eagerly),
    Routine("device", _placed, "device_name: _"),
    Routine("control_dependencies", control_dependencies),
    Routine("compat.v1.add_to_collection", add_to_collection),
    Routine("compat.v1.get_collection", get_collection),
    Routine("compat.v1.get_collection_ref", get_collection_ref),
    collection_row("compat.v1.global_variables compat.v1.all_variables", GraphKeys.GLOBAL_VARIABLES),
    collection_row("compat.v1.trainable_variables", GraphKeys.TRAINABLE_VARIABLES),
    collection_row("compat.v1.local_variables", GraphKeys.LOCAL_VARIABLES),
    collection_row("compat.v1.model_variables", GraphKeys.MODEL_VARIABLES),
    collection_row("compat.v1.moving_average_variables", GraphKeys.MOVING_AVERAGE_VARIABLES),
    Routine("init_scope compat.v1.colocate_with", _placed),
]
