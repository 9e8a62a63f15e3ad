"""TensorFlow 2 traces a function into a graph, where an open size is None and a tensor has no values.

Such a function is followed eagerly, which gives its shapes. Running it once more on stand-ins finds what only
tracing breaks.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from tensorcli.binding.deferred import Node, attach, is_deferred, record, substituted
from tensorcli.binding.operation import Op
from tensorcli.binding.usage import usage
from tensorcli.dialects.tf.graph.api import followed_everything
from tensorcli.dialects.tf.graph.recording import refuse_numpy
from tensorcli.dialects.tf.graph.subgraphs import like
from tensorcli.dialects.tf.mode import Mode, in_graph_mode
from tensorcli.dialects.tf.open_sizes import refuses_open_size
from tensorcli.lang.frames import runtime
from tensorcli.shapes import all_known, shape_text
from tensorcli.values import Failure, NotFollowed, Tensor, Value, current, fail
from tensorcli.values.rehearsal import rehearsal


def runs_eagerly() -> bool:
    return not usage().called.isdisjoint(("run_functions_eagerly", "experimental_run_functions_eagerly"))


def _only_in_a_graph(failure: Failure) -> bool:
    """AutoGraph rewrites `len`, `int` and conditions, so their TypeErrors do not arise."""
    code = failure.diagnostic.code
    if refuses_open_size(failure.diagnostic):
        return True
    return code == "static-size" or (code == "graph-value" and failure.raises != "TypeError")


def _stand_in(value: Value) -> object:
    return attach(Node(None, (), {}), like(value)) if isinstance(value, Tensor) else value


def _record(op: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    if op.policy.name == "numpy" and is_deferred((args, kwargs)):
        refuse_numpy(op)
    return record(op, args, kwargs)


def _require_kept(source: Tensor, name: str, before: object, after: object) -> None:
    """AutoGraph makes a graph's loop of one over a tensor, and that has one static shape for each variable."""
    if source.dialect.name != "tf" or not (isinstance(before, Tensor) and isinstance(after, Tensor)):
        return
    if before.shape != after.shape and all_known((*before.shape, *after.shape)):
        message = f"{name} enters this traced loop as {shape_text(before.shape)}, and the loop changes its shape"
        hints = ["collect the parts in a tf.TensorArray, or loop over Python's range"]
        fail("graph-value", message, hints=hints, raises="ValueError")


def twice(function: Callable[..., object], title: str, *arguments: object) -> None:
    """TensorFlow traces again if the first time made a variable, and then no more may be made."""
    mode = current().state(Mode)
    for _ in range(2):
        mode.made_variable = False
        function(*arguments)
        if not mode.made_variable:
            return
    hints = ["make the variable outside the function, or only in its first call"]
    fail("graph-value", f"{title} makes a new variable in every call", hints=hints, raises="ValueError")


def trace(function: Callable[..., object], *arguments: object) -> None:
    """Fails where `function` takes None for a size or reads a tensor's values. It leaves no other mark."""
    context = current()
    mode = context.state(Mode)
    if mode.tracing or in_graph_mode() or not followed_everything() or runs_eagerly():
        return
    outer = context.operations, context.interceptor
    with rehearsal(), suppress(NotFollowed):
        context.interceptor, mode.tracing, runtime().carried = _record, True, _require_kept
        try:
            function(*substituted(arguments, _stand_in))
        except Failure as failure:
            if _only_in_a_graph(failure) and followed_everything():
                raise
        finally:
            context.operations, context.interceptor = outer
            runtime().carried = None
