"""Recurrent layers and cells. Their results have shapes and no values."""

from __future__ import annotations

from typing import Any, ClassVar

from tensorcli.binding.convert import described
from tensorcli.binding.layers import variant
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.nn.layer import (
    PLACE,
    Layer,
    layer_count,
    require_option,
    require_probability,
    rows,
)
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.packing import PackedSequence, batch_size, swapped_strides
from tensorcli.dialects.torch.nn.weights import blank, within
from tensorcli.ops.suspicions.batches import examine_steps
from tensorcli.shapes import Shape, Size, equal, less
from tensorcli.values import Tensor, Unknown, fail, operand, unsupported
from tensorcli.values.costs import count_weights


class _Recurrent(Layer):
    _layer_gates: ClassVar[int]

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        if not self._layer_signature:
            Module.__init__(self)
            self._layer_unfinished = True
            unsupported("only the concrete layers can be made or derived from, not the base that they share")
        super().__init__(*args, **kwargs)

    def _layer_gate_weights(self, suffix: str, width: Size, state: Size) -> None:
        require_option(self.__dict__.get("nonlinearity", "tanh"), "nonlinearity", ("tanh", "relu"))
        rows, bound = self._layer_gates * self.hidden_size, within(self.hidden_size)
        self._layer_weight(f"weight_ih{suffix}", (rows, width), "uniform", bound)
        self._layer_weight(f"weight_hh{suffix}", (rows, state), "uniform", bound)
        for name in ("bias_ih", "bias_hh") if self.bias or not suffix else ():
            self._layer_weight(name + suffix, (rows,) if self.bias else None, "uniform", bound)

    def _layer_states(self, hx: Any, shapes: list[Shape], axes: list[str], hints: list[str]) -> list[Tensor]:
        """Checks the initial state: one tensor, or for an LSTM two."""
        if hx is None or isinstance(hx, Unknown):
            if hx is not None:
                hx.report()
            return []
        if len(shapes) == 2 and isinstance(hx, Tensor) and hx.rank and equal(hx.shape[0], 2) is not False:
            hx = [blank(hx.shape[1:], hx.dtype)] * 2
        if len(shapes) == 2 and not (isinstance(hx, list | tuple) and len(hx) == 2):
            self._layer_fail("state-shape", f"needs a pair of states (h, c), not {described(hx)}")
        if len(shapes) == 1 and isinstance(hx, list | tuple):
            problem = f"needs one tensor as its state, not {described(hx)}"
            self._layer_fail("state-shape", problem, hints=["only an LSTM has a pair (h, c)"], raises=None)
        states = [self._layer_input(state, shape) for state, shape in zip(hx if len(shapes) == 2 else [hx], shapes)]
        for state, shape, role in zip(states, shapes, ("the hidden state", "the cell state")):
            batch_differs = state.rank != len(shape) or state.shape[-2:-1] != shape[-2:-1]
            rule = f"a state is [{', '.join(axes)}]"
            self._layer_fits(state, shape, "a state", role, rule, hints * batch_differs, "state-shape")
            self._layer_same_dtype(state, next(iter(self._parameters.values())), role)
        return states


class RNNBase(_Recurrent):
    """[steps, batch, input_size] gives [steps, batch, directions * hidden_size] and a state of
    [layers * directions, batch, hidden_size], or for an LSTM a pair of them. batch_first does not change the state.
    """

    _layer_shown = "input_size hidden_size proj_size? num_layers? bias? batch_first? dropout? bidirectional?"

    @property
    def mode(self) -> str:
        return {3: "GRU", 4: "LSTM"}.get(self._layer_gates) or f"RNN_{self.nonlinearity.upper()}"

    @property
    def all_weights(self) -> list[list[object]]:
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    def _layer_setup(self) -> None:
        self.__dict__.setdefault("proj_size", 0)
        for name in ("hidden_size", "num_layers"):
            if less(self.__dict__[name], 1):
                fail("value", f"{name} must be at least 1", raises="ValueError")
        if self.proj_size != 0 and less(self.proj_size, self.hidden_size) is False:
            clash = Clash(self.proj_size + 1, self.hidden_size, "at-most")
            fail("value", "proj_size must be smaller than hidden_size", clash=clash, raises="ValueError")
        require_probability(self.dropout)
        for flag in (self.bidirectional, self.batch_first):
            if isinstance(flag, Unknown):
                raise flag.blocks()
        self.__dict__["_all_weights"] = []
        for layer in range(layer_count(self.num_layers)):
            for suffix in (f"_l{layer}", f"_l{layer}_reverse")[: 1 + bool(self.bidirectional)]:
                width = self._layer_both(self._layer_emitted()) if layer else self.input_size
                self._layer_gate_weights(suffix, width, self._layer_emitted())
                if self.proj_size != 0:
                    shape = self.proj_size, self.hidden_size
                    self._layer_weight(f"weight_hr{suffix}", shape, "uniform", within(self.hidden_size))
                self._all_weights.append([name for name in self._parameters if name.endswith(suffix)])

    def _layer_emitted(self) -> Any:
        return self.hidden_size if self.proj_size == 0 else self.proj_size

    def _layer_both(self, size: Size) -> Size:
        return 2 * size if self.bidirectional else size

    def flatten_parameters(self) -> None:
        """Only the layout in a GPU's memory would change."""

    def forward(self, input: object, hx: object = None) -> Any:
        packed = input if isinstance(input, PackedSequence) else None
        order = "batch, steps" if self.batch_first else "steps, batch"
        if packed is not None:
            x, batch = self._layer_input(packed.data, [None, self.input_size]), [batch_size(packed)]
            self._layer_rank(x, {2: "packed steps, features"})
        else:
            x = self._layer_input(input)
            self._layer_rank(x, {3: f"{order}, features", 2: "steps, features"}, raises="ValueError")
            batch = [x.shape[0 if self.batch_first else 1]] if x.rank == 3 else []
            if batch:
                examine_steps(x, int(bool(self.batch_first)), type(self).__name__)
        x = self._layer_same_dtype(x, self.weight_ih_l0)
        self._layer_width(x, -1, self.input_size, "feature", "features")
        if packed is None and x.shape[int(bool(batch and self.batch_first))] == 0:
            self._layer_fail("empty-reduction", "needs at least one step", operand(x))
        widths = [self._layer_emitted(), self.hidden_size][: 1 + (self._layer_gates == 4)]
        shapes = [(self._layer_both(self.num_layers), *batch, width) for width in widths]
        axes = ["layers * directions", *["batch"] * len(batch), "hidden size"]
        hint = f"the input is read as [{order}, features], and batch_first never changes the state's order"
        hints = [hint if batch else "an input of 2 axes is one sequence without a batch, so its state has 2 axes too"]
        states = self._layer_states(hx, shapes, axes, hints)
        output = blank((*x.shape[:-1], self._layer_both(self._layer_emitted())), x.dtype)
        if packed is None and batch and self.batch_first:
            output.strides = swapped_strides(output.shape)
        final = tuple(blank(shape, x.dtype) for shape in shapes)
        count_weights(x.shape[:-1], self._parameters.values())
        self._layer_made((x, states, self.weight_ih_l0), (output, *final))
        return output if packed is None else PackedSequence(output, *packed[1:]), final if len(final) == 2 else final[0]


class RNNCellBase(_Recurrent):
    """[batch, input_size] and a state [batch, hidden_size] give the next state. An LSTM's state is a pair."""

    _layer_shown = "input_size hidden_size bias? nonlinearity?"

    def _layer_setup(self) -> None:
        self._layer_gate_weights("", self.input_size, self.hidden_size)

    def forward(self, input: object, hx: object = None) -> Any:
        x = self._layer_input(input)
        self._layer_rank(x, {2: "batch, features", 1: "features"}, raises="ValueError")
        self._layer_width(x, -1, self.input_size, "feature", "features")
        x = self._layer_same_dtype(x, self.weight_ih)
        shapes = [(*x.shape[:-1], self.hidden_size)] * (1 + (self._layer_gates == 4))
        states = self._layer_states(hx, shapes, ["batch", "hidden size"][-x.rank :], [])
        count_weights(x.shape[:-1], self._parameters.values())
        final = self._layer_made((x, states, self.weight_ih), tuple(blank(shape, x.dtype) for shape in shapes))
        return final if len(final) == 2 else final[0]


def _gated(base: type[Layer], name: str, gates: int, options: str) -> type[Layer]:
    return variant(base, name, _layer_gates=gates, _layer_signature=f"{_SIZES}, {options}, {PLACE}")


_SIZES = "input_size, hidden_size"
_OPTIONS = "bias=True, batch_first=False, dropout=0.0, bidirectional=False"

ROWS = rows(
    "rnn",
    RNNBase,
    RNNCellBase,
    _gated(RNNBase, "RNN", 1, f"num_layers=1, nonlinearity='tanh', {_OPTIONS}"),
    _gated(RNNBase, "GRU", 3, f"num_layers=1, {_OPTIONS}"),
    _gated(RNNBase, "LSTM", 4, f"num_layers=1, {_OPTIONS}, proj_size=0"),
    _gated(RNNCellBase, "RNNCell", 1, "bias=True, nonlinearity='tanh'"),
    _gated(RNNCellBase, "GRUCell", 3, "bias=True"),
    _gated(RNNCellBase, "LSTMCell", 4, "bias=True"),
)
