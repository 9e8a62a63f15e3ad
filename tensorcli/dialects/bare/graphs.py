"""Graphs in bare names: placeholders, variables and `run`, with no session to manage."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from tensorcli.binding.rows import Link, Routine
from tensorcli.values import DType, SparseTensor, current


def _part(name: str) -> Any:
    """The machinery is TensorFlow's, and is imported only when a graph is used."""
    return import_module(f"tensorcli.dialects.tf.graph.{name}")


def placeholder(shape: object = None, dtype: DType = "float32", name: str | None = None) -> object:
    """A tensor that gets its values from `run`. None is any size, and a symbol is one size across a run's feeds.

    >>> placeholder([None, 1, k])
    """
    return _part("placeholders").input_of(_part("unranked").static_sizes(shape, current().dialect), dtype, name)


def run(fetches: object, feeds: object = None) -> object:
    """The values of `fetches` when the placeholders are fed. Variables start by themselves until `initialize` is run.

    >>> x = placeholder([None, 2]); run(x * 2, {x: [[1, 2], [3, 4]]})
    """
    sessions = _part("sessions")
    session = current().state(sessions.ImplicitSession)
    return session._run(fetches, feeds, lambda v: v if isinstance(v, SparseTensor) else sessions.as_array(v, "bare"))


def variable(initial: object, name: str | None = None) -> object:
    """A graph's variable, of the shape and dtype of its first value.

    >>> run(variable([1.0, 2.0]) * 2)
    """
    return _part("variables").variable(initial, name=name)


def get_variable(name: str, shape: object = None, dtype: DType | None = None, initializer: object = None) -> object:
    """A graph's variable, made or shared by its name.

    >>> get_variable("w", [features, 4], initializer=xavier_initializer())
    """
    return _part("scopes").get_variable(name, shape, dtype, initializer)


def assign(target: object, value: object) -> object:
    """A tensor that sets a variable when it is run."""
    return _part("variables").assign(target, value)


def initialize() -> object:
    """An operation that gives first values to the variables that exist now, and not to later ones."""
    return _part("variables").collection_initializer("variables")()


def graph() -> object:
    """A graph of its own, in which variable names start afresh: `with graph():`."""
    graphs = _part("graphs")
    fresh = graphs.Graph(implicit=True)
    return graphs.Block(current().state(graphs.Defaults), fresh, graph=fresh)


def map_fn(function: object, elements: object) -> object:
    """Applies a function to each row and stacks the results, even where the number of rows is open.

    >>> map_fn(lambda row: row * 2, placeholder([None, 3]))
    """
    return _part("mapping").map_fn(function, elements)


_INITIALIZERS = ("constant", "zeros", "ones", "random_normal", "random_uniform", "truncated_normal", "glorot_uniform")

ROWS = [
    Routine("placeholder", placeholder),
    Routine("run", run),
    Routine("variable", variable),
    Routine("get_variable", get_variable),
    Routine("assign", assign),
    Routine("initialize global_variables_initializer", initialize),
    Routine("graph", graph),
    Routine("map_fn", map_fn),
    Link("variable_scope", "tensorflow.compat.v1.variable_scope"),
    Link("xavier_initializer", "tensorflow.compat.v1.contrib.layers.xavier_initializer"),
    *(Link(f"{kind}_initializer", f"tensorflow.compat.v1.{kind}_initializer") for kind in _INITIALIZERS),
]
