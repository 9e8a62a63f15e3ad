"""Placeholders, and checking what is fed to them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tensorcli.binding.convert import described, to_shape
from tensorcli.binding.deferred import Node, key_of
from tensorcli.binding.layers import recovered
from tensorcli.binding.operation import remember
from tensorcli.binding.registry import library, resolve
from tensorcli.binding.rows import Routine
from tensorcli.diagnostics import Clash, Label, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.companions.pandas.arrays import values_of
from tensorcli.dialects.tf.graph.recording import add_node, deferred_call, start_recording
from tensorcli.dialects.tf.graph.unranked import sparse_like, static_sizes, unranked
from tensorcli.dialects.tf.mode import set_graph_mode
from tensorcli.lang.protocols import listed
from tensorcli.ops.axes import counted
from tensorcli.ops.casts import cast
from tensorcli.shapes import Expr, Shape, Size, Symbol, size_text, substitute, symbol, symbols_in
from tensorcli.values import DType, NotFollowed, SparseTensor, Tensor, Unknown, Value, absent, current, fail, operand
from tensorcli.values import require_equal as agreed
from tensorcli.values.open_tensor import is_unranked
from tensorcli.values.operands import span_of


def input_of(shape: Shape | None, dtype: DType, name: object = None, sparse: bool = False) -> Any:
    """A new input of the default graph."""
    start_recording()
    if shape is None:
        static: Value = unranked(dtype, sparse)
    else:
        static = sparse_like(shape, dtype, "placeholder") if sparse else absent(shape, dtype, "placeholder")
    remember("placeholder", (), static)
    return add_node(Node(None, (), {}), static, name)


def placeholder(dtype: DType, shape: object = None, name: object = None, sparse: bool = False) -> Any:
    """A tensor that gets its values when the graph runs. None is any size, and no shape is any rank.

    >>> tf.placeholder(tf.float32, [None, 1, 6])
    """
    set_graph_mode()
    return input_of(static_sizes(shape, current().dialect), dtype, name, sparse)


def placeholder_with_default(input: object, shape: object, name: object = None) -> object:
    """A placeholder that is `input` unless it is fed."""
    set_graph_mode()
    default = resolve("tensorflow.convert_to_tensor")(input)
    sizes = static_sizes(shape, current().dialect)
    if isinstance(default, Unknown) and not is_unranked(default):
        raise default.blocks()
    static = unranked(default.dtype) if sizes is None else absent(sizes, default.dtype, "placeholder")
    remember("placeholder", (), static)
    if isinstance(static, Tensor) and isinstance(default, Tensor):
        Feeds().check(static, default, input)
    return deferred_call(lambda value: value, static, default, name=name)


def title_of(value: Any, role: str = "the placeholder") -> str:
    """What the program calls one of its graph's tensors."""
    span = span_of(value)
    if span is not None and len(span.text) <= 28:
        return span.text
    named = (value.extras or {}).get("name", "").removesuffix(":0")
    return (value.step and value.step.name) or named or role


def _pairs(key: object, value: object) -> Iterator[tuple[object, object]]:
    """A key may be a tuple of tensors, as a cell's state is."""
    if not isinstance(key, tuple):
        yield key, value
        return
    parts = [value.derived() for _ in key] if isinstance(value, Unknown) else listed(value)
    if len(parts) != len(key):
        message = f"{counted(len(key), 'tensor')} cannot be fed {counted(len(parts), 'value')}"
        fail("feed-shape", message, raises="ValueError")
    for inner in zip(key, parts):
        yield from _pairs(*inner)


class Feeds:
    """What one run is fed: the values by their tensors' keys, and the size that each symbol has in this run."""

    def __init__(self) -> None:
        self.values: dict[int, object] = {}
        self.bindings: dict[Symbol, Size] = {}
        self.unknown: Unknown | None = None  # there may be feeds that were not followed
        self._bound_by: dict[Symbol, Operand] = {}

    def take(self, feed_dict: object, names: Any, graph: Any) -> None:
        """`names` is the graph in which to look up a key that is text; with `graph`, every key must be in that."""
        if isinstance(feed_dict, Unknown):
            self.unknown = feed_dict
            return
        if feed_dict is not None and not isinstance(feed_dict, dict):
            fail("feed-type", f"the feeds must be a dict, not {described(feed_dict)}", raises="TypeError")
        for entry in (feed_dict or {}).items():
            for key, value in _pairs(*entry):
                target = names.get_tensor_by_name(key) if isinstance(key, str) else key
                if isinstance(target, Unknown) and target.node is None:
                    self.unknown = target
                else:
                    self._feed(target, value, graph)

    def _feed(self, target: Any, value: object, graph: Any) -> None:
        if not isinstance(target, Value) or (target.node is None and getattr(target, "dialect").name != "tf"):  # noqa: B009
            hints = ["was the placeholder's variable given another value later?"]
            message = f"only a graph's tensor can be fed, and one key here is {described(target)}"
            fail("feed-type", message, hints=hints, raises="TypeError")
        if target.node is None:
            raise NotFollowed("feeding a tensor that was made before graph mode began is not supported")
        require_graph(target, graph)
        if isinstance(target, Unknown) and not is_unranked(target):
            return
        sparse = isinstance(target, SparseTensor) or getattr(target, "sparse", False)
        given = _sparse_value(target, value) if sparse else _dense_value(target, values_of(value))
        if isinstance(target, Tensor | SparseTensor) and not isinstance(given, Unknown):
            self.check(target, given, value)
        self.values[key_of(target)] = given

    def check(self, target: Tensor | SparseTensor, given: Tensor | SparseTensor, written: object) -> None:
        def refuse(code: str, problem: str, axis: int | None = None, clash: Clash | None = None) -> None:
            current().converted.append((given, written))
            wanted, fed = operand(target)._replace(name=title_of(target)), operand(given, "the value")
            fed = fed._replace(dtype=written.dtype) if isinstance(written, Tensor) else fed
            hints = _advice(target.shape, given.shape, fed.name)
            figure = Comparison(wanted, fed, () if axis is None else (axis,))
            message = problem.format(x=wanted.name, v=fed.name)
            fail(code, message, wanted, fed, figure=figure, clash=clash, hints=hints, raises="ValueError")

        if given.rank != target.rank:
            refuse("feed-shape", f"{{x}} takes {counted(target.rank, 'axis', 'axes')} and {{v}} has {given.rank}")
        for axis, (want, size) in enumerate(zip(target.shape, given.shape)):
            lone = want.symbol if isinstance(want, Expr) else None
            if any(found.name is None for found in symbols_in(want)):
                # Only a bare function can have kept an unnamed size as an argument.
                if lone is not None and target.dialect.name == "bare":
                    self.bindings.setdefault(lone, size)
            elif lone is not None and lone not in self.bindings:
                self.bindings[lone] = size
                self._bound_by[lone] = Operand(title_of(target), given.shape)
            elif agreed(bound := substitute(want, self.bindings), size) is None:
                takes = size_text(want) if isinstance(want, int) else f"{size_text(want)} = {size_text(bound)}"
                source = f" (as fed to {self._bound_by[lone].name})" if lone in self._bound_by else ""
                problem = f"on axis {axis}, {{x}} takes {takes}{source} and {{v}} has {size_text(size)}"
                refuse("feed-size", problem, axis, Clash(bound, size))


def _advice(wanted: Shape, given: Shape, name: str) -> list[str]:
    def fits(shape: Shape) -> bool:
        return len(shape) == len(wanted) and all(not isinstance(w, int) or w == n for w, n in zip(wanted, shape))

    if wanted and fits((wanted[0], *given)) and (wanted[0] == 1 or not isinstance(wanted[0], int)) and given:
        return [f"if {name} is one sample, it needs a batch axis of 1 in front"]
    if len(wanted) == 2 and len(given) == 1 and isinstance(wanted[1], int) and wanted[1] > 1:
        return [f"if {name} holds class numbers, the placeholder wants them as one-hot rows of {wanted[1]}"]
    return []


def require_graph(value: Value, graph: Any) -> None:
    if graph is not None and value.node is not None and value.node.graph not in (None, graph):
        labels = [Label(value.node.span, "built in another graph")] if value.node.span else []
        hints = ["pass that graph to the session, as tf.Session(graph=g)"]
        message = f"{title_of(value, 'this tensor')} is not in the session's graph"
        fail("graph-mixed", message, labels=labels, hints=hints, raises="ValueError")


def _dense_value(target: Any, value: object) -> Tensor | Unknown:
    if isinstance(value, Unknown) and value.node is None and value.kind is None:
        if value.shape is None and is_unranked(target):
            return value
        expected = [size if isinstance(size, int) else None for size in target.shape or ()]
        tensor = recovered(value, target.dtype or "float32", expected)
    elif isinstance(value, SparseTensor) or (isinstance(value, Value) and value.node is not None):
        what = "sparse" if isinstance(value, SparseTensor) else "a graph's tensor"
        message = f"{title_of(target)} must be fed numbers or an array, and {title_of(value, 'the value')} is {what}"
        hints = [] if isinstance(value, SparseTensor) else ["run that tensor first, and feed what comes back"]
        fail("feed-type", message, hints=hints, raises="TypeError")
    elif value is None:
        tensor = absent((), "float32")  # NumPy makes NaN of it
    else:
        tensor = value.copy() if isinstance(value, Tensor) else _array(value)
        if isinstance(tensor, Unknown):
            return _dense_value(target, tensor)
    return _as_dtype(target, tensor)


def _array(value: object) -> Any:
    """A feed is read with its placeholder's dtype, so even an old NumPy refuses ragged lists."""
    if isinstance(value, list | tuple):
        with suppress(NotFollowed):
            library("numpy").package.POLICY.to_tensor(value)
    return resolve("numpy.array")(value)


def _as_dtype(target: Any, tensor: Tensor) -> Tensor:
    dtype, step = target.dtype or tensor.dtype, tensor.step
    if tensor.dtype == "string" and dtype != "string":
        texts = () if tensor.data is None else tensor.data.flat
        word = next((text for text in texts if not _is_number(text)), None)
        if word is not None:
            fail("feed-type", f"{title_of(target)} takes {dtype}, and was fed the text {word!r}", raises="ValueError")
        tensor = absent(tensor.shape, dtype)
    elif tensor.dtype != dtype:
        tensor = absent(tensor.shape, dtype) if dtype == "string" else cast(tensor, dtype).copy()
    tensor.array = tensor.data
    tensor.dialect, tensor.step, tensor.literal, tensor.scalar = target.dialect, step, None, False
    return tensor


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _sparse_value(target: Any, value: object) -> SparseTensor | Unknown:
    if isinstance(value, SparseTensor) and value.node is None:
        return value
    if isinstance(value, Unknown):
        value.report()
        return value.derived()
    if not isinstance(value, list | tuple) or len(value) != 3:
        message = f"{title_of(target)} is sparse, so it takes (indices, values, dense_shape), not {described(value)}"
        fail("feed-type", message, raises="TypeError")
    indices, values, shape = value
    if isinstance(shape, Unknown):
        return _sparse_value(target, shape)
    sizes = to_shape(target.dialect, shape, "dense_shape")
    if isinstance(indices, Unknown) or isinstance(values, Unknown):
        return sparse_like(sizes, target.dtype)
    positions = _dense_value(absent((symbol(), len(sizes)), "int64"), indices)
    made: SparseTensor = resolve("tensorflow.SparseTensor")(positions, _dense_value(target, values), sizes)
    return made


ROWS = [
    Routine("compat.v1.placeholder", placeholder, "dtype, shape=None, name=None"),
    Routine(
        "compat.v1.sparse_placeholder compat.v1.sparse.placeholder",
        placeholder,
        "dtype, shape=None, name=None",
        sparse=True,
    ),
    Routine("compat.v1.placeholder_with_default", placeholder_with_default),
]
