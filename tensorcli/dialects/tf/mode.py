"""Whether TensorFlow builds a graph, as 1.x does, or runs each op at once."""

from __future__ import annotations

import re
from functools import lru_cache

from tensorcli.source import Source
from tensorcli.values import Object, Tensor, current, fail, operand

# In TensorFlow 1 even the lines above the first placeholder build a graph, so a Python file is judged whole.
_BUILDS_A_GRAPH = (
    r"(?m)^[^#\n]*\btf\.(\w*Session|placeholder|train\.Monitored\w+|estimator\.Estimator|app\.run"
    r"|contrib\.[\w.]+|get_variable|layers\.[a-z]\w+)\("
)
_NEEDS_VERSION_1 = r"\btf\.(\w*Session|placeholder|contrib)\b|\b(np_utils|fit_generator|nb_epoch|predict_classes)\b"
_IS_EAGER = r"(?m)^[^#\n]*(enable_eager_execution\(|\.numpy\(\)|GradientTape\(|@tf\.function)"


class Mode(Object):
    graph: bool | None = None  # None until the program has done something that decides it
    tracing = False  # a function of an eager program is being turned into a graph


@lru_cache(maxsize=8)
def _says(source: Source, pattern: str) -> bool:
    return source.python and re.search(pattern, source.text) is not None


def looks_eager() -> bool:
    """Whether the running file uses what only eager execution has."""
    return _says(current().source, _IS_EAGER)


def predates_strict_numpy() -> bool:
    """Whether the running file needs TensorFlow 1 itself or an early Keras, and so a NumPy that takes ragged lists."""
    source = current().source
    return _says(source, _NEEDS_VERSION_1) and not _says(source, r"compat\.v1")


def in_graph_mode() -> bool:
    context = current()
    mode = context.state(Mode)
    if mode.graph is None and _says(context.source, _BUILDS_A_GRAPH) and not looks_eager():
        set_graph_mode()
    return bool(mode.graph)


def set_graph_mode(graph: bool = True) -> None:
    mode = current().state(Mode)
    if mode.graph is graph:
        return
    mode.graph = graph
    if graph:
        from tensorcli.dialects.tf.graph.recording import start_recording
        from tensorcli.dialects.tf.graph.variables import adopt_variables

        start_recording()
        adopt_variables()


def require_eager(x: Tensor) -> None:
    """A tensor has no values while a function is traced."""
    if x.node is not None and current().state(Mode).tracing:
        message = f"this code is traced into a graph, where {operand(x).name} has no values"
        hints = ["use TensorFlow's own ops here, or wrap the code in tf.py_function"]
        fail("graph-value", message, hints=hints, raises="AttributeError")
