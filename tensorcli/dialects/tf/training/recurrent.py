"""Running a cell over a sequence: dynamic and static, in one direction or both."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.nests import flatten, mapped, require_same_form
from tensorcli.binding.operation import operation
from tensorcli.binding.rows import Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.tf.graph.api import tf
from tensorcli.dialects.tf.graph.mapping import any_row, stacked_like, walk_rows
from tensorcli.dialects.tf.graph.recording import is_building
from tensorcli.dialects.tf.graph.scopes import variable_scope
from tensorcli.dialects.tf.graph.subgraphs import Subgraph, like, node_over, tensors_in
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import static_sizes
from tensorcli.dialects.tf.training.cells import require_cell
from tensorcli.dialects.tf.training.layer import layer_input
from tensorcli.lang.protocols import call, get_attribute, listed
from tensorcli.shapes import shape_text, size_text
from tensorcli.values import Tensor, fail, operand, require_equal, unsupported


def _first_state(cell: Any, x: Tensor, batch_axis: int, initial_state: object, dtype: object) -> Any:
    if initial_state is not None:
        return tensors_in(initial_state)
    if dtype is None:
        fail("arguments", "without an initial_state, the dtype must be given", raises="ValueError")
    batch = static_sizes(x)[batch_axis]
    size = tf.gather(tf.shape(x), batch_axis) if batch is None else batch
    if not hasattr(cell, "zero_state") and hasattr(cell, "state_size"):  # a Keras cell
        sizes = cell.state_size
        return [tf.zeros([size, units], dtype) for units in flatten(sizes)]
    return call(get_attribute(cell, "zero_state"), size, dtype)


@operation(POLICY, name="sequence_length")
def _cut(x: Tensor, lengths: Tensor, batch_axis: int) -> Tensor:
    """`x`, if there is one length for each of its sequences."""
    inputs, given = operand(x, "the input"), operand(lengths, "sequence_length")
    if lengths.rank != 1:
        message = f"sequence_length is one number for each sequence, not {shape_text(lengths.shape)}"
        fail("rank", message, given, raises="ValueError")
    if require_equal(x.shape[batch_axis], lengths.shape[0]) is None:
        message = f"there are {size_text(lengths.shape[0])} lengths for {size_text(x.shape[batch_axis])} sequences"
        clash = Clash(x.shape[batch_axis], lengths.shape[0])
        fail("sample-count", message, inputs, given, clash=clash, at_run=True)
    result: Tensor = like(x, why=x.storage.absence or "unknown")
    return result


def swap_time(x: Any) -> Any:
    return tf.transpose(x, [1, 0, *range(2, x.rank)]) if isinstance(x, Tensor) else x


def unrolled(step: object, state: Any, rows: Tensor) -> tuple[Any, Any]:
    """The stacked outputs and last state of `step(row, state)`, over the first axis of `rows`."""

    def run(function: object, first: object, steps: object) -> tuple[Any, Any]:
        return walk_rows(lambda before, row: tuple(call(function, row, before))[::-1], first, steps)[::-1]

    if not is_building():
        return run(step, state, rows)
    body = Subgraph(step, any_row(rows), state)
    output, after = body.outputs
    require_same_form(flatten(state), flatten(after), "the initial state", "the cell's state")
    result: tuple[Any, Any] = node_over(
        [body], run, (stacked_like(rows.shape[0], output), mapped(like, after)), state, rows
    )
    return result


def dynamic_rnn(
    cell: object,
    inputs: object,
    sequence_length: object = None,
    initial_state: object = None,
    dtype: object = None,
    time_major: bool = False,
    scope: object = None,
) -> tuple[Any, Any]:
    """[batch, time, features] gives the outputs [batch, time, units] and the last state."""
    require_cell(cell)
    if isinstance(inputs, list | tuple):
        if all(isinstance(step, Tensor) and step.rank < 3 for step in inputs):
            hints = ["static_rnn takes a list of steps; dynamic_rnn takes them stacked"]
            fail("rank", "dynamic_rnn takes one tensor of [batch, time, features]", hints=hints, raises="ValueError")
        unsupported("dynamic_rnn of several inputs is not supported")
    x = layer_input(inputs, "dynamic_rnn", least=3, floats=False)
    with variable_scope(scope or "rnn"):
        state = _first_state(cell, x, int(time_major), initial_state, dtype)
        if sequence_length is not None:
            x = _cut(x, sequence_length, int(time_major))
        outputs, state = unrolled(cell, state, layer_input(x if time_major else swap_time(x), "", floats=False))
    return outputs if time_major else mapped(swap_time, outputs), state


def static_rnn(
    cell: object,
    inputs: object,
    initial_state: object = None,
    dtype: object = None,
    sequence_length: object = None,
    scope: object = None,
) -> tuple[Any, Any]:
    """A list of [batch, features] steps gives a list of [batch, units] outputs and the last state."""
    require_cell(cell)
    if isinstance(inputs, Tensor):
        hints = ["tf.unstack(x, axis=1) makes such a list; dynamic_rnn takes the tensor itself"]
        fail("argument-type", "static_rnn takes a list with one tensor for each step", hints=hints, raises="TypeError")
    steps, outputs = [layer_input(step, "static_rnn", least=2, floats=False) for step in listed(inputs)], []
    with variable_scope(scope or "rnn"):
        state = _first_state(cell, steps[0], 0, initial_state, dtype)
        if sequence_length is not None:
            steps[0] = _cut(steps[0], sequence_length, 0)
        for step in steps:
            output, state = call(cell, step, state)
            outputs.append(output)
    return outputs, state


def _both_ways(
    one_way: Callable[..., tuple[Any, Any]], cells: Any, inputs: Any, states: Any, scope: object, **shared: Any
) -> Any:
    results = []
    with variable_scope(scope or "bidirectional_rnn"):
        for way, cell, state in zip(("fw", "bw"), cells, states):
            results.append(one_way(cell, inputs, initial_state=state, scope=way, **shared))
    return tuple(zip(*results))


def bidirectional_dynamic_rnn(
    cell_fw: object,
    cell_bw: object,
    inputs: object,
    sequence_length: object = None,
    initial_state_fw: object = None,
    initial_state_bw: object = None,
    dtype: object = None,
    time_major: bool = False,
    scope: object = None,
) -> Any:
    """Gives (forward outputs, backward outputs) and (forward state, backward state)."""
    shared = {"sequence_length": sequence_length, "dtype": dtype, "time_major": time_major}
    return _both_ways(dynamic_rnn, (cell_fw, cell_bw), inputs, (initial_state_fw, initial_state_bw), scope, **shared)


def static_bidirectional_rnn(
    cell_fw: object,
    cell_bw: object,
    inputs: object,
    initial_state_fw: object = None,
    initial_state_bw: object = None,
    dtype: object = None,
    sequence_length: object = None,
    scope: object = None,
) -> object:
    """Gives a list of outputs, each of both directions side by side, and the two last states."""
    cells, states = (cell_fw, cell_bw), (initial_state_fw, initial_state_bw)
    outputs, last = _both_ways(static_rnn, cells, inputs, states, scope, sequence_length=sequence_length, dtype=dtype)
    return [tf.concat(list(pair), 1) for pair in zip(*outputs)], *last


def stack_bidirectional_dynamic_rnn(
    cells_fw: object, cells_bw: object, inputs: object, *, dtype: object = None, sequence_length: object = None
) -> object:
    """Layers of bidirectional cells, each of which reads both outputs of the one below."""
    states = []
    for number, cells in enumerate(zip(listed(cells_fw), listed(cells_bw))):
        scope = f"stack_bidirectional_rnn/cell_{number}"
        outputs, last = bidirectional_dynamic_rnn(*cells, inputs, sequence_length, dtype=dtype, scope=scope)
        inputs = tf.concat(list(outputs), 2)
        states.append(last)
    return inputs, *zip(*states)


_END = "dtype=None, parallel_iterations: _ = None, swap_memory: _ = False, time_major=False, scope=None"

ROWS = [
    Routine("compat.v1.nn.dynamic_rnn", dynamic_rnn, f"cell, inputs, sequence_length=None, initial_state=None, {_END}"),
    Routine(
        "compat.v1.nn.bidirectional_dynamic_rnn",
        bidirectional_dynamic_rnn,
        f"cell_fw, cell_bw, inputs, sequence_length=None, initial_state_fw=None, initial_state_bw=None, {_END}",
    ),
    Routine("compat.v1.nn.static_rnn compat.v1.contrib.rnn.static_rnn", static_rnn),
    Routine(
        "compat.v1.nn.static_bidirectional_rnn compat.v1.contrib.rnn.static_bidirectional_rnn", static_bidirectional_rnn
    ),
    Routine("compat.v1.contrib.rnn.stack_bidirectional_dynamic_rnn", stack_bidirectional_dynamic_rnn),
]
