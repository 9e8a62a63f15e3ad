"""The recurrent cells of 1.x, and their wrappers."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_size
from tensorcli.binding.layers import variant
from tensorcli.binding.nests import flatten, is_nested, mapped
from tensorcli.binding.operation import operation
from tensorcli.binding.rows import Member, Routine
from tensorcli.binding.signature import bind_named
from tensorcli.diagnostics import Clash, Operand
from tensorcli.dialects.tf.fitting import require_shape
from tensorcli.dialects.tf.graph.api import tf
from tensorcli.dialects.tf.graph.initializers import constant
from tensorcli.dialects.tf.graph.scopes import variable_scope
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.training.layer import Layer, layer_input, static_size
from tensorcli.lang.protocols import binary, call, listed
from tensorcli.ops.axes import counted
from tensorcli.shapes import Size, shape_text, size_text
from tensorcli.values import Record, Tensor, Unknown, absent, fail, operand, require_equal
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import values_in
from tensorcli.values.costs import count_weights

_LSTM = "forget_bias=1.0, state_is_tuple=True, activation=None, reuse=None, name=None, dtype=None"


def lstm_state(c: object, h: object) -> Record:
    """An LSTM's state: its cell `c` and its output `h`."""
    return Record("LSTMStateTuple", c=c, h=h)


class RNNCell(Layer):
    state_size: Any
    output_size: Any

    def zero_state(self, batch_size: object, dtype: object) -> Any:
        return mapped(lambda size: tf.zeros([batch_size, size], dtype), self.state_size)

    def get_initial_state(self, inputs: Any = None, batch_size: object = None, dtype: object = None) -> object:
        if inputs is not None:
            batch_size, dtype = tf.gather(tf.shape(inputs), 0), inputs.dtype
        return self.zero_state(batch_size, dtype)


@operation(POLICY, name="rnn_cell")
def _step(x: Tensor, states: list[Tensor], sizes: object, kernel: Tensor, others: object) -> list[Tensor]:
    """The shapes of one step. Its values are not computed."""
    assert isinstance(sizes, list)
    named, batch = operand(x, "the input"), x.shape[0]
    if x.rank != 2:
        fail("rank", f"a cell takes one step, [batch, features], and {named.name} is {shape_text(x.shape)}", named)
    built_for = kernel.shape[0] - sizes[-1]
    if require_equal(built_for, x.shape[1]) is None:
        message = f"this cell was built for {size_text(built_for)} features, and gets {size_text(x.shape[1])}"
        hints = ["one cell object has one set of weights: make a new cell for each layer"]
        fail("features", message, named, clash=Clash(built_for, x.shape[1]), hints=hints, raises="ValueError")
    for state, size in zip(states, sizes):
        wanted, given = Operand("the cell's state", (batch, size)), operand(state, "the given state")
        require_shape("state-shape", "for this input the state must be", wanted, given, "a state is [batch, units]")
        if state.dtype != x.dtype:
            fail("dtype", f"{named.name} is {x.dtype} and the state is {state.dtype}", named, given, raises="TypeError")
        batch = require_equal(batch, state.shape[0]) or batch
    count_weights([batch], [kernel, *values_in(others)])
    return [absent((batch, size), x.dtype, x.storage.absence or "unknown") for size in sizes]


class BasicRNNCell(RNNCell):
    """One step of [batch, features], with a state of [batch, units], gives [batch, units] and the new state."""

    _blocks: tuple[tuple[str, int], ...] = (("", 1),)  # each kernel's prefix, and how many gates it serves

    _layer_signature = "num_units, activation=None, reuse=None, name=None, dtype=None"

    def __init__(self, *args: object, **kwargs: object) -> None:
        title = next(kind.__name__ for kind in type(self).__mro__ if "_layer_signature" in vars(kind))
        settings = bind_named(title, self._layer_signature, POLICY, args, kwargs)
        super().__init__(**settings)
        self._units = self._num_units = to_size(POLICY, settings["num_units"], "num_units")
        self.output_size = self.state_size = self._units

    def _advance(self, inputs: object, states: list[Any], sizes: list[Size]) -> list[Any]:
        x = layer_input(inputs, "a cell", 2)
        rows, weights = static_size(x, 1, "a cell") + sizes[-1], []
        for prefix, gates in self._blocks:
            weights.append(self.add_variable(f"{prefix}kernel", [rows, gates * self._units], x.dtype))
            weights.append(self.add_variable(f"{prefix}bias", [gates * self._units], x.dtype, constant(0)))
        if self._settings.get("use_peepholes"):
            weights += [self.add_variable(f"w_{gate}_diag", [self._units], x.dtype) for gate in "fio"]
        if self._settings.get("num_proj"):
            weights.append(self.add_variable("projection/kernel", [self._units, sizes[-1]], x.dtype))
        stepped = _step(x, states, sizes, weights[0], weights[1:])
        return stepped if isinstance(stepped, list) else [stepped for _ in sizes]

    def call(self, inputs: object, state: object) -> Any:
        if is_nested(state):
            message = f"a {type(self).__name__} has one state tensor, and got {len(flatten(state))}"
            fail("state-shape", message, raises="ValueError")
        (output,) = self._advance(inputs, [state], [self._units])
        return output, output


class GRUCell(BasicRNNCell):
    """One step of [batch, features], with a state of [batch, units], gives [batch, units] and the new state."""

    _blocks = (("gates/", 2), ("candidate/", 1))
    _layer_signature = (
        "num_units, activation=None, reuse=None, kernel_initializer=None, bias_initializer=None, name=None, dtype=None"
    )


class BasicLSTMCell(BasicRNNCell):
    """One step of [batch, features], with a state (c, h), gives [batch, units] and the new state."""

    _blocks = (("", 4),)

    _layer_signature = f"num_units, {_LSTM}"

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **kwargs)
        self.output_size = to_size(POLICY, self._settings.get("num_proj") or self._units, "num_proj")
        self._tupled = self._settings.get("state_is_tuple", True)
        self.state_size = lstm_state(self._units, self.output_size) if self._tupled else self._units + self.output_size

    def call(self, inputs: object, state: Any) -> Any:
        sizes = [self._units, self.output_size]
        if isinstance(state, Unknown) and state.node is None:
            raise state.blocks()
        if self._tupled and (not is_nested(state) or len(state) != 2):
            hints = ["make it with cell.zero_state(batch, dtype) or LSTMStateTuple(c, h)"]
            fail("state-shape", "an LSTM's state is a pair, (c, h)", hints=hints, raises="TypeError")
        c, h = self._advance(inputs, list(state if self._tupled else tf.split(state, sizes, 1)), sizes)
        return h, lstm_state(c, h) if self._tupled else tf.concat([c, h], 1)


LSTMCell = variant(
    BasicLSTMCell,
    "LSTMCell",
    _layer_signature="num_units, use_peepholes=False, cell_clip=None, initializer=None, num_proj=None, proj_clip=None,"
    f" num_unit_shards=None, num_proj_shards=None, {_LSTM}",
)
LSTMBlockCell = variant(
    BasicLSTMCell,
    "LSTMBlockCell",
    _layer_signature="num_units, forget_bias=1.0, cell_clip=None, use_peephole: use_peepholes = False, dtype=None,"
    " reuse=None, name='lstm_cell'",
)


def require_cell(cell: Any) -> Any:
    if isinstance(cell, Unknown):
        raise cell.blocks()
    if isinstance(cell, list | tuple | Tensor | type) or cell is None:
        hints = ["MultiRNNCell makes one cell of a list of them"] * isinstance(cell, list)
        fail("argument-type", "this needs one recurrent cell", hints=hints, raises="TypeError")
    return cell


class MultiRNNCell(RNNCell):
    """Each cell's output is the next one's input, and the state is a tuple of theirs."""

    def __init__(self, cells: object, state_is_tuple: object = True) -> None:
        super().__init__()
        self._cells, self._tupled = [require_cell(cell) for cell in listed(cells)], state_is_tuple
        sizes = tuple(cell.state_size for cell in self._cells)
        self.state_size, self.output_size = sizes if state_is_tuple else sum(sizes), self._cells[-1].output_size

    def call(self, inputs: object, state: Any) -> Any:
        if isinstance(state, Unknown) and state.node is None:
            raise state.blocks()
        if not self._tupled:
            state = tf.split(state, [cell.state_size for cell in self._cells], 1)
        if not is_nested(state) or len(state) < len(self._cells):
            message = f"{counted(len(self._cells), 'cell')} need a tuple with a state for each"
            fail("state-shape", message, raises="ValueError")
        states = []
        for number, (cell, own) in enumerate(zip(self._cells, state)):
            with variable_scope(f"cell_{number}"):
                inputs, after = call(cell, inputs, own)
            states.append(after)
        return inputs, tuple(states) if self._tupled else tf.concat(states, 1)

    @property
    def variables(self) -> list[Any]:
        return [variable for cell in self._cells for variable in cell.variables]


class Wrapper(RNNCell):
    def __init__(self, cell: object) -> None:
        super().__init__()
        self._cell = require_cell(cell)
        self.state_size, self.output_size = self._cell.state_size, self._cell.output_size

    def __call__(self, inputs: object, state: object, scope: object = None) -> Any:
        output, state = call(self._cell, inputs, state)
        return self._changed(inputs, output), state

    def zero_state(self, batch_size: object, dtype: object) -> Any:
        return self._cell.zero_state(batch_size, dtype)

    def _changed(self, inputs: object, output: object) -> object:
        raise NotImplementedError


class DropoutWrapper(Wrapper):
    @harmless("variational_recurrent input_size dtype seed")
    def __init__(
        self, cell: object, input_keep_prob: object = 1.0, output_keep_prob: object = 1.0, state_keep_prob: object = 1.0
    ) -> None:
        super().__init__(cell)
        self._chances = [input_keep_prob, output_keep_prob, state_keep_prob]

    def _changed(self, inputs: object, output: object) -> object:
        with tf.control_dependencies(self._chances):  # they may have to be fed
            return tf.identity(output)


class ResidualWrapper(Wrapper):
    def _changed(self, inputs: object, output: object) -> object:
        return binary("add", inputs, output)


class OutputProjectionWrapper(Wrapper):
    def __init__(self, cell: object, output_size: object, activation: object = None, reuse: object = None) -> None:
        super().__init__(cell)
        self.output_size = to_size(POLICY, output_size, "output_size")

    def _changed(self, inputs: object, output: Any) -> object:
        with variable_scope("output_projection_wrapper"):
            kernel = self.add_variable("kernel", [self._cell.output_size, self.output_size], output.dtype)
            bias = self.add_variable("bias", [self.output_size], output.dtype, constant(0))
        return tf.add(tf.matmul(output, kernel), bias)


def in_rnn(names: str, public: bool = True) -> str:
    spaces = ("contrib.rnn", "nn.rnn_cell")[: 1 + public]
    return " ".join(f"compat.v1.{space}.{name}" for name in names.split() for space in spaces)


ROWS = [
    *(
        Member(in_rnn(kind.__name__), kind)
        for kind in (RNNCell, BasicRNNCell, GRUCell, BasicLSTMCell, LSTMCell, MultiRNNCell)
    ),
    *(Member(in_rnn(kind.__name__), kind) for kind in (DropoutWrapper, ResidualWrapper)),
    Member(in_rnn("LSTMBlockCell", public=False), LSTMBlockCell),
    Member(in_rnn("OutputProjectionWrapper", public=False), OutputProjectionWrapper),
    Routine(in_rnn("LSTMStateTuple"), lstm_state),
    Member(in_rnn("LayerRNNCell", public=False), RNNCell),
]
