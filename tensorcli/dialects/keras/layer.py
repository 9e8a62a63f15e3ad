"""The base of every layer, ours and the program's."""

from __future__ import annotations

import re
from typing import Any, ClassVar, NoReturn

from tensorcli.binding.convert import to_shape
from tensorcli.binding.deferred import Node
from tensorcli.binding.layers import BaseLayer, in_dialect
from tensorcli.binding.nests import flatten
from tensorcli.binding.rows import Member
from tensorcli.diagnostics import Operand
from tensorcli.dialects.keras import POLICY, calling
from tensorcli.dialects.keras.arguments import DTypePolicy, method, no_effect, readable, settings
from tensorcli.dialects.keras.calling import parameters_of
from tensorcli.dialects.keras.checks import expect_axes, expect_size, snake_case
from tensorcli.dialects.keras.initializers import require_initializer
from tensorcli.dialects.keras.static_shapes import map_shapes, sizes_of, static_shapes
from tensorcli.dialects.keras.versions import KERAS_2_2, KERAS_3, NEW, dropped_in_3, follows
from tensorcli.dialects.keras.weights import MANY, assign_weights, new_weight, plain_array, weights_in
from tensorcli.lang.calling import is_callable
from tensorcli.lang.joining import join_all
from tensorcli.lang.protocols import call
from tensorcli.shapes import Shape, Size, product, symbol, total
from tensorcli.values import DType, Object, OpenList, Tensor, Unknown, absent, current, fail, operand, unsupported
from tensorcli.values.arguments import harmless, require_read
from tensorcli.values.settings import doubt_settings

# Keywords that change no shape, by their endings.
_HARMLESS = re.compile(
    r"(\w+_)?(initializer|regularizer|constraint|dropout|activation|init|seed|epsilon|momentum)|autocast|dynamic"
    r"|implementation|unit_forget_bias|unroll|use_cudnn|consume_less|zero_output_for_mask|fused|synchronized"
)
# Features that are not modelled, and so are accepted only when they are turned off.
_OFF = ("sparse", "ragged", "renorm", "rms_scaling", "time_major", "use_gate", "lora_rank", "quantization_config")
_NOT_PARTS = ("_calls", "_output_shapes", "_listed_layers", "_own_weights")


class Names(Object):
    def __init__(self) -> None:
        self.taken: dict[str, int] = {}


def automatic_name(kind: str) -> str:
    stem = snake_case(kind)
    names = current().state(Names).taken
    count = names.get(stem, 0)
    current().on_undo((Names, stem), lambda: names.update({stem: count}))
    names[stem] = count + 1
    return f"{stem}_{count}" if count else stem


class Layer(BaseLayer):
    """The base of a program's own layers: `build` gets the first input's shape, and `call` each input."""

    name: str = "layer"
    built = False
    trainable: object = True
    supports_masking = False
    input_spec: object = None
    _layer_harmless: ClassVar[tuple[str, ...]] = ("training", "mask")
    _harmless = ""  # further settings that change no shape

    _layer_dialect = POLICY
    _layer_entry = "call"
    _layer_channels_last = True
    _named = False  # by the program
    _dtype: DType | None = None  # as the program gave it
    _variable_dtype: DType = "float32"
    _compute_dtype: DType = "float32"
    _declared_input: Shape | None = None  # from `input_shape=`, with the batch
    _first_weights: object = None  # from `weights=`
    _own_weights: tuple[Tensor, ...] = ()
    _regularizers = 0
    _adds_metrics = False
    _added_losses: tuple[object, ...] = ()
    _stands_for_many = False  # layers of a network, which are not followed one by one
    _built_alone = False  # by a call of `build`, which does not reach the layers in it here
    _running = False  # it is being built for its first input
    _calls: tuple[tuple[Node, object], ...] = ()  # on a model's tensors, each with its result
    _output_shapes: object = None  # of its first call, for the summary

    # One of our layers names the axes that it takes; with `_more_axes` they are the fewest.
    _input_axes: tuple[str, ...] | None = None
    _more_axes = False

    @method()
    def __init__(self, trainable: object = True, name: object = None, dtype: object = None, **options: Any) -> None:
        self.trainable, self._layer_span = trainable, current().span
        self._named = isinstance(name, str)
        self.name = name if isinstance(name, str) else automatic_name(type(self).__name__)
        if "/" in self.name:
            dropped_in_3("a layer's name with a slash")
        unread = [name for name in options if name.endswith(("regularizer", "constraint", "seed"))]
        doubt_settings(type(self).__name__, options, [*unread, *self._harmless.split()])
        self._choose_dtypes(dtype.name if isinstance(dtype, DTypePolicy) else dtype)
        batch, sample = options.pop("batch_size", None), options.pop("input_shape", None)
        if (width := options.pop("input_dim", None)) is not None and sample is None:
            sample = (width,)
        if (whole := options.pop("batch_input_shape", None)) is not None:
            self._declare(None, whole)
        elif sample is not None:
            self._declare((batch,), sample)
        self._first_weights = options.pop("weights", None)
        self._regularizers = sum(value is not None for name, value in options.items() if name.endswith("regularizer"))
        for option, value in options.items():
            if option.endswith("_initializer"):
                require_initializer(value)
        read = [name for name, value in options.items() if _HARMLESS.fullmatch(name) or (name in _OFF and not value)]
        require_read(type(self).__name__, options, " ".join([*read, self._harmless]))

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "trainable" and self._sublayers() and not follows(KERAS_2_2):
            for inner in self._family()[1:]:
                Object.__setattr__(inner, name, value)

    def _choose_dtypes(self, policy: object) -> None:
        if isinstance(policy, str) and policy.startswith("mixed_"):
            self._compute_dtype = policy.removeprefix("mixed_")
            return
        self._dtype = None if policy is None else POLICY.to_dtype(policy)
        self._variable_dtype = self._dtype or settings().floatx
        self._compute_dtype = self._dtype or settings().half or settings().floatx

    def _declare(self, batch: tuple[object] | None, shape: object) -> None:
        if isinstance(shape, int):
            fail("argument-type", f"input_shape must be a tuple: write ({shape},)", raises="TypeError")
        if isinstance(shape, Unknown):
            shape.report()
        else:
            self._declared_input = sizes_of(batch or ()) + sizes_of(shape, "input_shape")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return calling.call_layer(self, args, kwargs)

    def _accept(self, inputs: Any) -> Any:
        """The first argument, checked before the layer is built for it."""
        if isinstance(self.input_spec, InputSpec) and isinstance(inputs, Tensor):
            self.input_spec._check(self, inputs)
        if self._input_axes is None:
            return inputs
        x = calling.one_tensor(self, inputs, None if self._more_axes else len(self._input_axes))
        expect_axes(self, x, self._input_axes, self._more_axes)
        if x.dtype == "string" and follows(NEW):  # Keras 2.2 lets NumPy read numbers out of the texts
            given = operand(x, "its input")
            fail(
                "dtype",
                f"{self._layer_label()} takes numbers, and {given.name} holds texts",
                given,
                raises="ValueError",
            )
        return x

    @harmless("...")
    def build(self, *shapes: Any, **named: Any) -> None:
        self.built, self._built_alone = True, not self._running

    def call(self, inputs: Any) -> Any:
        if type(self).__name__ != "InputLayer" and not hasattr(self, "_unfollowed"):
            dropped_in_3(f"a {type(self).__name__} that has no call method", "Keras runs call, and not forward")
        return inputs

    def _weight(self, name: str, *shape: Size, trainable: bool = True) -> Tensor:
        weight = new_weight(name, shape, self._variable_dtype, trainable)
        self._own_weights += (weight,)
        return weight

    @method()
    def add_weight(self, *given: object, **options: Any) -> Tensor:
        # Keras 3 takes the shape first, and Keras 2 the name.
        older = bool(given) and isinstance(given[0], str)
        if older:
            dropped_in_3("the name of a weight by position", "write name=")
        options |= zip(("name", "shape", "dtype", "initializer") if older else ("shape", "initializer", "dtype"), given)
        require_read("add_weight", options, "name shape dtype initializer regularizer trainable constraint autocast")
        if len(given) > 3 + older:
            unsupported("add_weight is not supported with so many arguments")
        shape = () if options.get("shape") is None else options["shape"]
        dtype = options.get("dtype")
        weight = new_weight(
            options.get("name") or "variable",
            to_shape(POLICY, shape, "the weight's shape"),
            self._variable_dtype if dtype is None else POLICY.to_dtype(dtype),
            options.get("trainable", True) is not False,
        )
        self._own_weights += (weight,)
        self._regularizers += options.get("regularizer") is not None
        return weight

    add_variable = add_weight

    def _sublayers(self) -> list[Layer]:
        held = (value for name, value in vars(self).items() if isinstance(value, _HOLDERS) and name not in _NOT_PARTS)
        return list({id(leaf): leaf for value in held for leaf in flatten(value) if isinstance(leaf, Layer)}.values())

    def _family(self) -> list[Layer]:
        """This layer, and those in it at any depth."""
        found: dict[int, Layer] = {}
        waiting: list[Layer] = [self]
        for layer in waiting:
            if id(layer) not in found:
                found[id(layer)] = layer
                waiting += layer._sublayers()
        return list(found.values())

    def _holds_unknown(self) -> bool:
        """Whether a part that was not followed may be a layer, with weights of its own."""
        if self._built_alone and not all(inner.built for inner in self._sublayers()):
            return True
        held = flatten([value for name, value in vars(self).items() if name not in _NOT_PARTS])
        return any(isinstance(part, Unknown) and part.kind is None and not part.harmless for part in held)

    def _all_weights(self) -> list[tuple[Tensor, bool]]:
        """Each weight of this layer and those in it, and whether it is trained."""
        found: dict[int, tuple[Tensor, bool]] = {}
        visited: set[int] = set()

        def visit(layer: Layer, trained: bool) -> None:
            if id(layer) not in visited:
                visited.add(id(layer))
                trained = trained and layer.trainable is not False
                own = weights_in([*layer._own_weights, *flatten(list(vars(layer).values()))])
                for weight, trainable in sorted(own, key=lambda pair: not pair[1]):
                    found.setdefault(id(weight), (weight, trained and trainable))
                for inner in layer._sublayers():
                    visit(inner, trained)

        visit(self, True)
        return list(found.values())

    def _layer_label(self) -> str:
        kind = type(self).__name__
        return f"{kind} {self.name!r}" if self._named else kind

    def _layer_count(self) -> Size:
        return total(product(weight.shape) for weight, _ in self._all_weights())

    def _layer_fail(self, code: str, problem: str, *operands: Operand, **more: Any) -> NoReturn:
        super()._layer_fail(code, problem, *operands, **({"raises": "ValueError"} | more))

    def count_params(self) -> Size | Unknown:
        if not self.built:
            unsupported(f"{self._layer_label()} has not been built, so its parameters are not known")
        count = self._layer_count()
        if isinstance(count, int) and not any(layer._holds_unknown() for layer in self._family()):
            return count
        return Unknown(f"the weights of {self._layer_label()} are not all known", int)

    def _weights(self, *trained: bool) -> list[Tensor] | OpenList:
        found = [weight for weight, is_trained in self._all_weights() if is_trained in trained]
        if any(MANY in (weight.extras or ()) for weight in found) or any(
            layer._holds_unknown() for layer in self._family()
        ):
            return OpenList(symbol(low=0), Unknown(f"the weights of {self._layer_label()} are not all known"))
        return found

    weights = variables = readable(lambda self: self._weights(True, False))
    trainable_weights = trainable_variables = readable(lambda self: self._weights(True))
    non_trainable_weights = non_trainable_variables = readable(lambda self: self._weights(False))

    def get_weights(self) -> list[Tensor] | OpenList:
        weights = self._weights(True, False)
        return weights if isinstance(weights, OpenList) else [plain_array(weight) for weight in weights]

    def set_weights(self, weights: object) -> None:
        with in_dialect(POLICY):
            assign_weights(self, weights)

    def _call_at(self, position: object) -> tuple[Node, object]:
        if not isinstance(position, int) or not -len(self._calls) <= position < len(self._calls):
            unsupported(f"{self._layer_label()} has not been called on a model's input, so it has no input or output")
        return self._calls[position]

    def get_input_at(self, node_index: object) -> Any:
        node, result = self._call_at(node_index)
        return node.args[0] if node.args else result

    def get_output_at(self, node_index: object) -> Any:
        return self._call_at(node_index)[1]

    def get_input_shape_at(self, node_index: object) -> object:
        return static_shapes(self.get_input_at(node_index))

    def get_output_shape_at(self, node_index: object) -> object:
        return static_shapes(self.get_output_at(node_index))

    input = readable(lambda self: Layer.get_input_at(self, 0))
    output = readable(lambda self: Layer.get_output_at(self, 0))
    input_shape = readable(lambda self: _own_shapes(self.input, "input"))
    output_shape = readable(lambda self: _own_shapes(self.output, "output"))
    dtype = variable_dtype = readable(lambda self: self._variable_dtype)
    compute_dtype = readable(lambda self: self._compute_dtype)
    metrics = readable(lambda self: [])
    updates = readable(lambda self: Unknown("a layer's updates are not followed", harmless=True))

    @readable
    def losses(self) -> list[Any] | OpenList:
        """What regularizers and calls have added. How many depends on the version, and on the last call."""
        family = self._family()
        added = [loss for layer in family for loss in layer._added_losses]
        with in_dialect(POLICY):
            added += [absent((), settings().floatx)] * any(layer._regularizers for layer in family)
        if any(layer._holds_unknown() for layer in family):
            return OpenList(symbol(low=0), Unknown(f"the losses of {self._layer_label()} are not all known"))
        return OpenList(symbol(low=0), join_all(added)) if added else []

    def add_loss(self, loss: object, inputs: object = None) -> None:
        self._added_losses += tuple(call(each) if is_callable(each) else each for each in flatten(loss))

    @method()
    def compute_output_shape(self, input_shape: object) -> object:
        if parameters_of(self.call) is not None and follows(KERAS_3):
            unsupported("Keras 3 does not work out the output shape of the program's own layer")
        inputs = map_shapes(lambda shape: calling.placeholder(sizes_of(shape), self._compute_dtype), input_shape)
        return static_shapes(self(inputs))

    def compute_mask(self, inputs: object, mask: object = None) -> object:
        return mask if any(leaf is not None for leaf in flatten(mask)) else None

    def get_config(self) -> Any:
        """Only the base of a configuration that the program writes itself is known."""
        unknown = Unknown("a layer's settings are not followed", harmless=True)
        if parameters_of(self.get_config) is None or parameters_of(self.call) is None:
            return unknown
        return {"name": self.name, "trainable": self.trainable, "dtype": self._variable_dtype}

    @classmethod
    def from_config(cls, config: object, custom_objects: object = None) -> Any:
        """`get_config` of one of our layers lacks what changes no shape, so only the program's own are made anew."""
        if not isinstance(config, dict) or parameters_of(cls.get_config) is None:
            unsupported(f"making a {cls.__name__} from its configuration is not supported")
        wanted = {*(parameters_of(cls.__init__) or ()), "name", "trainable", "dtype"}
        return call(cls, **{name: value for name, value in config.items() if name in wanted})

    @harmless("...")
    def add_metric(self) -> None:
        self._adds_metrics = True

    add_update = reset_state = no_effect

    def reset_states(self) -> None:
        if self._sublayers():
            dropped_in_3("a model's reset_states", "call it on each recurrent layer")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}>"


_HOLDERS = (Layer, list, tuple, dict)


def _own_shapes(tensors: object, side: str) -> Any:
    dropped_in_3(f"a layer's {side}_shape", f"write .{side}.shape")
    return static_shapes(tensors)


class InputSpec(Object):
    """What a program's own layer says that it takes."""

    @harmless("* max_ndim allow_last_axis_squeeze name optional")
    def __init__(
        self, dtype: object = None, shape: Any = None, ndim: object = None, *, min_ndim: object = None, axes: Any = None
    ) -> None:
        self.dtype, self.shape, self.min_ndim, self.axes = dtype, shape, min_ndim, axes or {}
        self.ndim = len(shape) if isinstance(shape, list | tuple) else ndim

    def _check(self, layer: Layer, x: Tensor) -> None:
        if isinstance(rank := self.ndim or self.min_ndim, int):
            expect_axes(layer, x, ["any"] * rank, at_least=self.ndim is None)
        for axis, size in self.axes.items():
            if isinstance(size, int):
                expect_size(layer, x, axis, size)


ROWS = [Member("Layer layers.Layer", Layer), Member("InputSpec layers.InputSpec", InputSpec)]
