"""Recurrent layers and their cells."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.layers import variant
from tensorcli.binding.nests import flatten
from tensorcli.binding.rows import Member
from tensorcli.diagnostics import Clash
from tensorcli.dialects.keras.activations import Activating
from tensorcli.dialects.keras.arguments import choice, method, readable, sizes_per_axis
from tensorcli.dialects.keras.calling import at_build, one_tensor
from tensorcli.dialects.keras.checks import defined, differing_axes, expect_size, image_axes, refuse
from tensorcli.dialects.keras.layer import Layer
from tensorcli.dialects.keras.layers.windows import Spatial, ranked
from tensorcli.dialects.keras.static_shapes import sizes_of, static_shape, static_shapes
from tensorcli.dialects.keras.versions import KERAS_3, NEW, OLD, follows
from tensorcli.lang.calling import is_callable
from tensorcli.lang.protocols import call, get_attribute, listed
from tensorcli.ops.axes import counted
from tensorcli.shapes import Shape, Size, shape_text, size_text
from tensorcli.values import Tensor, Unknown, absent, fail, require_equal, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.costs import count_weights, for_each_step


def check_states(layer: Layer, given: object, wanted: list[Shape]) -> None:
    at_build(given, lambda: _check_states(layer, given, wanted))


def _check_states(layer: Layer, given: object, wanted: list[Shape]) -> None:
    states = flatten(given)
    if any(isinstance(state, Unknown) for state in states):
        next(state for state in states if isinstance(state, Unknown)).report()
        return
    if len(states) != len(wanted):
        layer._layer_fail("state-shape", f"has {counted(len(wanted), 'state')}, and was given {len(states)}")
    for state, shape in zip(states, wanted):
        x = one_tensor(layer, state)
        bad = differing_axes(shape, x.shape, 1 if x.shape[:1] == (1,) else 0)
        if bad or x.rank != len(shape):
            message = f"a state of {{layer}} must be {shape_text(shape)}, and {{x}} is {shape_text(x.shape)}"
            clash = Clash(shape[bad[-1]], x.shape[bad[-1]]) if bad else None
            refuse(layer, "state-shape", message, x, shape, bad, clash, role="the initial state")


class Cell(Activating):
    """One step of [batch, features], with states of [batch, units], gives [batch, units] and the new states."""

    _input_axes = ("batch", "features")
    _gates, _states = 1, 1

    @method(output_dim="units")
    def __init__(
        self,
        units: Size,
        activation: object = "tanh",
        *,
        use_bias: bool = True,
        reset_after: bool | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        (self.units,) = sizes_per_axis((units,), 1, "units")
        self.output_size, self.use_bias, self.activation = units, use_bias, activation
        self.state_size = units if self._states == 1 else [units] * self._states
        self.reset_after = self._gates == 3 and (not follows(OLD) if reset_after is None else reset_after)

    def build(self, input_shape: Any) -> None:
        width = self._gates * self.units
        self.kernel = self._weight("kernel", defined(self, input_shape, -1), width)
        self.recurrent_kernel = self._weight("recurrent_kernel", self.units, width)
        self.bias = self._weight("bias", *(2,) * self.reset_after, width) if self.use_bias else None
        self.built = True

    @harmless("* inputs dtype")
    def get_initial_state(self, *given: Any, batch_size: Any = None) -> list[Tensor]:
        batch = sizes_of([given[0] if given and batch_size is None else batch_size])
        return [absent((*batch, self.units), self._compute_dtype) for _ in range(self._states)]

    def call(self, inputs: Tensor, states: object = None) -> Any:
        expect_size(self, inputs, -1, self.kernel.shape[0])
        shape = (inputs.shape[0], self.units)
        check_states(self, states, [shape] * self._states)
        count_weights(shape[:1], [self.kernel, self.recurrent_kernel])
        output, *after = (absent(shape, self._compute_dtype, "random") for _ in range(1 + self._states))
        return output, after if isinstance(states, list | tuple) else after[0]


def _step_of(cell: object) -> object:
    """Keras 2 takes any object with a `call` for a cell."""
    return cell if is_callable(cell) else get_attribute(cell, "call")


class StackedRNNCells(Layer):
    """Each cell's output is the next one's input."""

    def __init__(self, cells: object, **options: Any) -> None:
        super().__init__(**options)
        self.cells = listed(cells)
        self.state_size = [get_attribute(cell, "state_size") for cell in self.cells]

    def call(self, inputs: Any, states: Any = None) -> Any:
        after = []
        for cell, state in zip(self.cells, states):
            inputs, state = call(_step_of(cell), inputs, state if isinstance(state, list | tuple) else [state])
            after.append(state[0] if isinstance(state, list | tuple) and len(state) == 1 else state)
        return inputs, after


class Recurrent(Layer):
    """What every recurrent layer does around its step."""

    supports_masking = True
    _input_axes: tuple[str, ...] | None = ("batch", "steps", "features")
    _given_states: object = None
    _batch: Size | None = None  # that a stateful layer keeps states for

    def _recur(self, options: dict[str, Any]) -> None:
        for name in ("return_sequences", "return_state", "go_backwards", "stateful"):
            value = options.pop(name, False)
            if isinstance(value, Unknown):
                raise value.blocks()
            setattr(self, name, bool(value))
        length, width = options.pop("input_length", None), options.pop("input_dim", None)
        if width is not None:
            options.setdefault("input_shape", (length, width))
        options = {name: value for name, value in options.items() if not name.startswith("dropout_")}
        Layer.__init__(self, **options)

    return_sequences = return_state = stateful = False

    def _accept(self, inputs: Any) -> Any:
        # Keras 2 also takes the initial states after the sequences, in one list.
        several = isinstance(inputs, list | tuple) and len(inputs) > 1 and isinstance(inputs[0], Tensor)
        vars(self)["_given_states"] = list(inputs[1:]) if several else None
        return super()._accept(inputs[0] if several else inputs)

    def _step(self, x: Tensor, initial_state: object) -> tuple[Shape, list[Any]]:
        """The shape of one step's output, and the last states."""
        raise NotImplementedError

    def _check_batch(self, x: Tensor) -> None:
        if self._batch is None:
            self._batch = static_shape(x)[0]
        if self._batch is None:
            message = f"a stateful {type(self).__name__} needs a fixed batch size"
            hints = ["give the input a batch_shape, or in Keras 2 the layer a batch_input_shape"]
            fail("static-size", message, hints=hints, labels=self._layer_made_at(), raises="ValueError")
        if require_equal(self._batch, x.shape[0]) is None:
            message = f"{{layer}} keeps states for {size_text(self._batch)} samples, and this batch has {x.shape[0]}"
            refuse(self, "state-shape", message, x, (self._batch, *x.shape[1:]), [0], Clash(self._batch, x.shape[0]))

    def call(self, inputs: Tensor, initial_state: object = None, mask: object = None) -> Any:
        if isinstance(mask, Tensor) and 1 not in mask.shape and differing_axes(inputs.shape[:2], mask.shape):
            unsupported(f"a mask of {shape_text(mask.shape)} is not supported for {shape_text(inputs.shape)}")
        if self.stateful:
            self._check_batch(inputs)
        shape, states = self._step(inputs, self._given_states if initial_state is None else initial_state)
        shape = (shape[0], inputs.shape[1], *shape[1:]) if self.return_sequences else shape
        output = absent(shape, self._compute_dtype, "random")
        if not self.return_state:
            return output
        return (output, *states) if follows(KERAS_3) else [output, *states]

    def compute_mask(self, inputs: object, mask: object = None) -> object:
        return mask if self.return_sequences else None


class RNN(Recurrent):
    """Runs a cell over [batch, steps, features], and gives its last output or with `return_sequences` all."""

    _constants: object = None

    def __init__(
        self, cell: Any, return_sequences: object = False, return_state: object = False, **options: Any
    ) -> None:
        self._recur({"return_sequences": return_sequences, "return_state": return_state} | options)
        self.cell = StackedRNNCells(cell) if isinstance(cell, list | tuple) else cell

    def call(self, inputs: Tensor, initial_state: object = None, mask: object = None, constants: object = None) -> Any:
        vars(self)["_constants"] = constants
        return super().call(inputs, initial_state, mask)

    def _zeros(self, batch: Size, size: object) -> Any:
        if isinstance(size, list | tuple):
            return [self._zeros(batch, part) for part in size]
        return absent((batch, *sizes_of(size, "state_size")), self._compute_dtype)

    def _step(self, x: Tensor, initial_state: object) -> tuple[Shape, list[Any]]:
        states = self._zeros(x.shape[0], get_attribute(self.cell, "state_size"))
        states = states if isinstance(states, list) else [states]
        if initial_state is not None:
            check_states(self, initial_state, [state.shape for state in flatten(states)])
        row = absent((x.shape[0], *x.shape[2:]), x.dtype)
        options = {} if self._constants is None else {"constants": flatten(self._constants)}
        if options and isinstance(self.cell, Layer) and not self.cell.built and not follows(NEW):
            self.cell.build(static_shapes([row, *options["constants"]]))  # the old versions give it every shape
            self.cell.built = True
        with for_each_step(x.shape[1]):
            output, after = listed(call(_step_of(self.cell), row, states, **options))
        return one_tensor(self, output).shape, list(after) if isinstance(after, list | tuple) else [after]


class Gated(Recurrent):
    """[batch, steps, features] gives [batch, units], or with `return_sequences` [batch, steps, units]."""

    _cell: type[Cell]

    def __init__(self, *args: Any, **options: Any) -> None:
        own = ("units", "output_dim", "activation", "use_bias", "reset_after")
        cell_options = {name: options.pop(name) for name in own if name in options}
        self._recur(options)
        self.cell = self._cell(*args, name=f"{self.name}_cell", **cell_options)
        self.units = self.cell.units

    @readable
    def states(self) -> list[object]:
        kept = Unknown("the states that a layer keeps are not followed") if self.stateful else None
        return [kept] * self.cell._states

    def build(self, input_shape: Any) -> None:
        defined(self, input_shape, -1)
        self.cell.build(input_shape)
        self.built = True

    def _step(self, x: Tensor, initial_state: object) -> tuple[Shape, list[Any]]:
        expect_size(self, x, -1, self.cell.kernel.shape[0])
        shape = (x.shape[0], self.units)
        if initial_state is not None:
            check_states(self, initial_state, [shape] * self.cell._states)
        count_weights(x.shape[:2], [self.cell.kernel, self.cell.recurrent_kernel])
        return shape, [absent(shape, self._compute_dtype, "random") for _ in range(self.cell._states)]


class ConvLSTM(Recurrent, Spatial):
    """[batch, steps, *spatial, channels] gives the last step's convolution, or with `return_sequences` all."""

    @method(nb_filter="filters", border_mode="padding", dim_ordering="data_format")
    def __init__(
        self,
        filters: Size,
        kernel_size: Shape,
        strides: Shape = (1,),
        padding: object = "valid",
        data_format: object = None,
        dilation_rate: Shape = (1,),
        *,
        use_bias: bool = True,
        **options: Any,
    ) -> None:
        self._recur(options)
        self._lay_out(data_format)
        self._input_axes = ("batch", "steps", *image_axes(self._rank, self.data_format)[1:])
        self.filters, self.use_bias, self.padding = filters, use_bias, choice(padding, "padding", "valid", "same")
        self.kernel_size = sizes_per_axis(kernel_size, self._rank, "kernel_size")
        self.strides = sizes_per_axis(strides, self._rank, "strides")
        self.dilation_rate = sizes_per_axis(dilation_rate, self._rank, "dilation_rate")

    def build(self, input_shape: Any) -> None:
        channels = defined(self, input_shape, self._channel_axis)
        self._frame = tuple(input_shape[2:])
        self.kernel = self._weight("kernel", *self.kernel_size, channels, 4 * self.filters)
        self.recurrent_kernel = self._weight("recurrent_kernel", *self.kernel_size, self.filters, 4 * self.filters)
        self.bias = self._weight("bias", 4 * self.filters) if self.use_bias else None
        self.built = True

    def _step(self, x: Tensor, initial_state: object) -> tuple[Shape, list[Any]]:
        expect_size(self, x, self._channel_axis, self.kernel.shape[-2], "channels")
        for axis, size in enumerate(self._frame, 2):
            if size is not None:
                expect_size(self, x, axis, size, "positions")
        spatial = self._slide(x, self.kernel_size, self.strides, self.padding, self.dilation_rate)
        batch, _, *inner = self._shape(x, spatial, self.filters)
        if initial_state is not None:
            check_states(self, initial_state, [(batch, *inner)] * 2)
        count_weights([*x.shape[:2], *spatial], [self.kernel, self.recurrent_kernel])
        return (batch, *inner), [absent((batch, *inner), self._compute_dtype, "random") for _ in range(2)]


def _family(name: str, gates: int, states: int, *aliases: str) -> list[Member]:
    cell = variant(Cell, f"{name}Cell", _gates=gates, _states=states)
    names = " ".join(f"layers.{each}" for each in (name, *aliases))
    return [Member(f"layers.{name}Cell", cell), Member(names, variant(Gated, name, _cell=cell))]


ROWS = [
    *_family("SimpleRNN", 1, 1),
    *_family("GRU", 3, 1, "CuDNNGRU"),
    *_family("LSTM", 4, 2, "CuDNNLSTM"),
    Member("layers.RNN", RNN),
    Member("layers.StackedRNNCells", StackedRNNCells),
    Member("layers.AbstractRNNCell", Layer),
    *(Member(f"layers.ConvLSTM{rank}D", ranked(ConvLSTM, "ConvLSTM{}D", rank)) for rank in (1, 2, 3)),
]
