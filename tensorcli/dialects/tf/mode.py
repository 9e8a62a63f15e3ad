"""Whether TensorFlow builds a graph, as 1.x does, or runs each op at once."""

from __future__ import annotations

from tensorcli.binding.registry import resolve
from tensorcli.binding.usage import Usage, file_usage, needs_version_1
from tensorcli.values import Object, Tensor, current, fail, operand

# In TensorFlow 1 even the lines above the first placeholder build a graph, so a Python file is judged whole.
_SESSIONS = ("Session", "InteractiveSession", "train.MonitoredSession", "train.MonitoredTrainingSession")
_BUILDS_A_GRAPH = (*_SESSIONS, "placeholder", "estimator.Estimator", "app.run", "contrib", "get_variable", "layers")
_EAGER = frozenset({"enable_eager_execution", "numpy", "GradientTape"})


class Mode(Object):
    graph: bool | None = None  # None until the program has done something that decides it
    plain_sizes = False  # TensorFlow 2 builds the graph, so an open size is None and no Dimension
    tracing = False  # a function of an eager program is being turned into a graph
    made_variable = False  # while it was traced


def looks_eager() -> bool:
    """Whether the running file uses what only eager execution has."""
    used = file_usage()
    return not used.called.isdisjoint(_EAGER) or "function" in used.paths


def _builds_a_graph(used: Usage) -> bool:
    return (not used.paths.isdisjoint(_BUILDS_A_GRAPH) or needs_version_1(used)) and not looks_eager()


def in_graph_mode() -> bool:
    mode = current().state(Mode)
    if mode.graph is None and _builds_a_graph(file_usage()):
        set_graph_mode()
    return bool(mode.graph)


def has_dimensions() -> bool:
    """Whether a shape's items are Dimensions. A program that reads `.value` is taken to be for TensorFlow 1.15."""
    return in_graph_mode() and (not current().state(Mode).plain_sizes or "value" in file_usage().words)


def follows_version_1() -> bool:
    """Whether a name that both versions have means what it does in 1.x."""
    return in_graph_mode() or needs_version_1(file_usage())


def set_graph_mode(graph: bool = True) -> None:
    mode = current().state(Mode)
    if mode.graph is graph:
        return
    mode.graph = graph
    if graph:
        resolve("tensorflow.compat.v1.disable_v2_behavior")()


def require_eager(x: Tensor) -> None:
    """A tensor has no values while a function is traced."""
    if x.node is not None and current().state(Mode).tracing:
        message = f"this code is traced into a graph, where {operand(x).name} has no values"
        hints = ["use TensorFlow's own ops here, or wrap the code in tf.py_function"]
        fail("graph-value", message, hints=hints, raises="AttributeError")
