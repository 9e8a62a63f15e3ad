"""Sessions: running part of a graph on what is fed, with the values of its variables."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import described
from tensorcli.binding.deferred import Node, ancestors, replay, substituted
from tensorcli.binding.operation import routine
from tensorcli.binding.registry import library, resolve
from tensorcli.binding.rows import Member, Routine
from tensorcli.diagnostics import Label
from tensorcli.dialects.tf.graph.api import constructor, followed_everything
from tensorcli.dialects.tf.graph.graphs import Block, Defaults, Graph, Operation, default_graph, default_session, tokens
from tensorcli.dialects.tf.graph.placeholders import Feeds, require_graph, title_of
from tensorcli.dialects.tf.graph.recording import Unfinished
from tensorcli.dialects.tf.mode import set_graph_mode
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.lang.protocols import listed
from tensorcli.values import Indexed, Object, SparseTensor, Tensor, Unknown, Value, absent, current, fail, from_array
from tensorcli.values.building import from_sizes
from tensorcli.values.calls import with_items


class Run:
    """One call of `run`, while it lasts."""

    def __init__(self, session: Session, feeds: Feeds) -> None:
        self.session = session
        self.feeds = feeds

    def evaluate(self, fetches: object) -> Any:
        return replay(fetches, self.feeds.values, self.unfed, self.feeds.bindings)

    def unfed(self, node: Node) -> object:
        value: Any = node.outputs[0]
        if node.volatile:
            return self.session._read(value)
        if self.feeds.unknown is not None:
            self.feeds.unknown.report()
            return self.feeds.unknown.derived()
        name = title_of(value, "a placeholder")
        hints = [f"add {name} to the feeds: it takes {value!r}"]
        message = f"this run needs {name}, which was not fed"
        return fail("feed-missing", message, culprit=name, hints=hints, raises="InvalidArgumentError")


class Running:
    run: Run | None = None


def running() -> Run:
    """The run in progress. Keras walks a graph's data set outside any, so that gets one of its own."""
    return current().state(Running).run or Run(current().state(ImplicitSession), Feeds())


class Session(Object):
    @constructor("tf.Session", "self, target: _ = '', graph=None, config: _ = None")
    def __init__(self, graph: object = None) -> None:
        set_graph_mode()
        self._open(graph if isinstance(graph, Graph) else default_graph())

    def _open(self, graph: Graph | None) -> None:
        self.graph = graph
        self.graph_def = Unknown("a graph's definition is not made", harmless=True)
        self._values: dict[Node, object] = {}  # of the variables that have been initialized
        self._sources: dict[object, Any] = {}  # of the iterators that have been
        self._positions: dict[object, Any] = {}
        self._ran_out = False
        self._closed = False
        self._initializes_itself = False

    def __enter__(self) -> Session:
        self._block = Block(current().state(Defaults), session=self, graph=self.graph)
        self._block.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._block.__exit__()
        self.close()

    def as_default(self) -> Block:
        return Block(current().state(Defaults), self, session=self)

    def close(self) -> None:
        self._closed = True

    @routine(POLICY, "self, fetches, feed_dict=None, options: _ = None, run_metadata: _ = None", "Session.run")
    def run(self, fetches: object, feed_dict: object = None) -> Any:
        return self._run(fetches, feed_dict, as_array)

    def make_callable(self, fetches: object, feed_list: object = None) -> object:
        return lambda *values: self.run(fetches, dict(zip(listed(feed_list or ()), values)))

    def _run(self, fetches: object, feed_dict: object, convert: Any) -> Any:
        if self._closed:
            hints = ["a session is closed at the end of its `with` block"]
            fail("value", "this session has been closed", hints=hints, raises="RuntimeError")
        context, feeds = current(), Feeds()
        wanted = self._resolved(fetches)
        feeds.take(feed_dict, self.graph or default_graph(), self.graph)
        if not context.state(Unfinished).any_run:
            context.state(Unfinished).any_run = True
        state = context.state(Running)
        outer, state.run = state.run, Run(self, feeds)
        try:
            needed = tokens(wanted)
            _refuse_missing(needed, state.run)
            values = iter(state.run.evaluate(needed))
        finally:
            state.run = outer
        return _refilled(wanted, lambda: convert(next(values)))

    def _resolved(self, fetch: object) -> object:
        """`fetch` as lists, tuples and dicts of tensors and operations."""
        if isinstance(fetch, str):
            graph = self.graph or default_graph()
            fetch = graph.get_tensor_by_name(fetch) if ":" in fetch else graph.get_operation_by_name(fetch)
        if isinstance(fetch, Indexed):
            fetch = listed(fetch)
        if isinstance(fetch, list | tuple):
            return with_items(fetch, [self._resolved(item) for item in fetch])
        if isinstance(fetch, dict):
            return {key: self._resolved(item) for key, item in fetch.items()}
        value = fetch._token if isinstance(fetch, Operation) else fetch
        array = isinstance(value, Tensor) and value.node is None and value.dialect.name == "numpy"
        if not isinstance(value, Value) or (array and self.graph is not None):
            hints = ["was its variable overwritten with what an earlier run gave?"] * (fetch is not None)
            what = "a NumPy value" if array else described(fetch)
            message = f"only tensors and operations can be run, not {what}"
            fail("argument-type", message, hints=hints, raises="TypeError")
        require_graph(value, self.graph)
        if isinstance(value, Unknown) and value.node is None and not value.harmless:
            value.report()
        return fetch

    def _read(self, variable: Any) -> object:
        node = variable.node
        if node not in self._values and self._initializes_itself:
            node.initialize()
        if node not in self._values and not followed_everything():
            return node.blank
        if node not in self._values:
            name, local = node.title or title_of(variable, "a variable"), node.is_local
            remedy = f"tf.{'local' if local else 'global'}_variables_initializer()"
            late = self._values and not local and all(known.serial < node.serial for known in self._values)
            why = "it was made after the initializer" if late else "no initializer that has run covers it"
            hints = [f"make {remedy} after the last variable{' or optimizer' * bool(node.title)}, and run it"]
            labels = [Label(node.span, "made here")] if node.span else []
            message = f"{name} has no value yet: {why}"
            fail("uninitialized", message, labels=labels, hints=hints, raises="FailedPreconditionError")
        return self._values[node]


def _refuse_missing(needed: list[Value], run: Run) -> None:
    """A missing feed stops a run before any op does."""
    if run.feeds.unknown is None:
        for node in ancestors(needed, run.feeds.values):
            if node.function is None and not node.volatile:
                run.evaluate(node.outputs)


def _refilled(wanted: object, take: Any) -> object:
    if isinstance(wanted, list | tuple):
        return with_items(wanted, [_refilled(item, take) for item in wanted])
    if isinstance(wanted, dict):
        return {key: _refilled(item, take) for key, item in wanted.items()}
    value = take()
    return None if isinstance(wanted, Operation) else value


def as_array(value: Any, dialect: str = "numpy") -> Any:
    """A tensor as a run gives it: a NumPy array or scalar of its own."""
    if isinstance(value, SparseTensor):
        shape = from_sizes(value.shape, (value.rank,), "int64")
        parts = substituted([value.indices, value.values, shape], as_array)
        return resolve("tensorflow.compat.v1.SparseTensorValue")(*parts)
    if not isinstance(value, Tensor):
        return value.derived() if isinstance(value, Unknown) else value
    why = "unknown" if value.storage.absence == "placeholder" else value.storage.absence
    array = (
        absent(value.shape, value.dtype, why or "")
        if value.data is None
        else from_array(value.data.copy(), value.dtype)
    )
    array.shape, array.step, array.symbols, array.draws = value.shape, value.step, value.symbols, value.draws
    array.dialect, array.scalar = library(dialect).package.POLICY, not value.shape
    return array


class InteractiveSession(Session):
    @constructor("tf.InteractiveSession", "self, target: _ = '', graph=None, config: _ = None")
    def __init__(self, graph: Any = None) -> None:
        Session.__init__(self, graph=graph)
        defaults = current().state(Defaults)
        defaults.session, defaults.graph = self, self.graph or defaults.graph


class ImplicitSession(Session):
    """The one behind the bare `run`. It runs any graph."""

    def __init__(self) -> None:
        self._open(None)
        self._initializes_itself = True


def evaluated(tensor: object, feed_dict: object = None, session: object = None) -> object:
    """Runs one tensor in the default session. A variable takes the session first."""
    if isinstance(feed_dict, Session) and "trainable" in (getattr(tensor, "extras", None) or ()):
        feed_dict, session = None, feed_dict
    return default_session(session, "eval").run(tensor, feed_dict)


ROWS = [
    Member("compat.v1.Session", Session),
    Member("compat.v1.InteractiveSession", InteractiveSession),
    Routine("Tensor.eval SparseTensor.eval", evaluated),
]
