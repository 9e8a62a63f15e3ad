"""The base of every layer, ours and the program's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from tensorcli.binding.convert import to_shape
from tensorcli.binding.deferred import Node
from tensorcli.binding.layers import BaseLayer, in_dialect
from tensorcli.binding.nests import flatten
from tensorcli.binding.rows import Member
from tensorcli.dialects.keras import POLICY, calling
from tensorcli.dialects.keras.arguments import method, readable, settings
from tensorcli.dialects.keras.callbacks import Logs
from tensorcli.dialects.keras.calling import parameters_of
from tensorcli.dialects.keras.checks import expect_axes, snake_case
from tensorcli.dialects.keras.static_shapes import StaticShape, map_shapes, sizes_of, static_shapes
from tensorcli.dialects.keras.versions import NEW, follows
from tensorcli.dialects.keras.weights import assign_weights, new_weight, plain_array, weights_in
from tensorcli.dialects.tf.graph.api import followed_everything
from tensorcli.lang.calling import is_callable
from tensorcli.lang.protocols import call
from tensorcli.shapes import Shape, Size, product, total
from tensorcli.values import DType, Object, Tensor, Unknown, absent, current, fail, operand, unsupported

# Keywords that change no shape, by their endings.
_HARMLESS = re.compile(
    r"(\w+_)?(initializer|regularizer|constraint|dropout|activation|init|seed|epsilon|momentum)|autocast|dynamic"
    r"|implementation|unit_forget_bias|unroll|use_cudnn|consume_less|zero_output_for_mask|lora_\w+|fused|synchronized"
)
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

    _layer_dialect = POLICY
    _named = False  # by the program
    _dtype: DType | None = None
    _declared_input: Shape | None = None  # from `input_shape=`, with the batch
    _first_weights: object = None  # from `weights=`
    _own_weights: tuple[Tensor, ...] = ()
    _regularizers = 0
    _added_losses: tuple[object, ...] = ()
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
        if dtype is not None and not str(dtype).startswith("mixed"):
            self._dtype = POLICY.to_dtype(dtype)
        batch, sample = options.pop("batch_size", None), options.pop("input_shape", None)
        if (width := options.pop("input_dim", None)) is not None and sample is None:
            sample = (width,)
        if (whole := options.pop("batch_input_shape", None)) is not None:
            self._declare(None, whole)
        elif sample is not None:
            self._declare((batch,), sample)
        if options.get("weights") is not None:
            self._first_weights = options["weights"]
        self._regularizers = sum(value is not None for name, value in options.items() if name.endswith("regularizer"))
        for keyword in options:
            if keyword != "weights" and not _HARMLESS.fullmatch(keyword):
                unsupported(f"the keyword {keyword} of {type(self).__name__} is not supported")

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

    def build(self, *shapes: Any, **_: Any) -> None:
        self.built = True

    def call(self, inputs: Any, *_: Any, **__: Any) -> Any:
        return inputs

    def _weight(self, name: str, *shape: Size, trainable: bool = True) -> Tensor:
        weight = new_weight(name, shape, self._dtype or settings().floatx, trainable)
        self._own_weights += (weight,)
        return weight

    @method()
    def add_weight(self, *given: object, **options: Any) -> Tensor:
        # Keras 3 takes the shape first, and Keras 2 the name.
        names = ("name", "shape") if given and isinstance(given[0], str) else ("shape",)
        options |= dict(zip(names, given))
        shape = () if options.get("shape") is None else options["shape"]
        dtype = options.get("dtype")
        weight = new_weight(
            options.get("name") or "variable",
            to_shape(POLICY, shape, "the weight's shape"),
            (self._dtype or settings().floatx) if dtype is None else POLICY.to_dtype(dtype),
            options.get("trainable", True) is not False,
        )
        self._own_weights += (weight,)
        self._regularizers += options.get("regularizer") is not None
        return weight

    add_variable = add_weight

    def _sublayers(self) -> list[Layer]:
        held = (value for name, value in vars(self).items() if isinstance(value, _HOLDERS) and name not in _NOT_PARTS)
        return list({id(leaf): leaf for value in held for leaf in _leaves(value) if isinstance(leaf, Layer)}.values())

    def _all_weights(self) -> list[tuple[Tensor, bool]]:
        """Each weight of this layer and those in it, and whether it is trained."""
        found: dict[int, tuple[Tensor, bool]] = {}
        visited: set[int] = set()

        def visit(layer: Layer, trained: bool) -> None:
            if id(layer) not in visited:
                visited.add(id(layer))
                trained = trained and layer.trainable is not False
                for weight, trainable in weights_in([*layer._own_weights, *_leaves(list(vars(layer).values()))]):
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

    def count_params(self) -> Size:
        return self._layer_count()

    weights = variables = readable(lambda self: [weight for weight, _ in self._all_weights()])
    trainable_weights = trainable_variables = readable(lambda self: [w for w, on in self._all_weights() if on])
    non_trainable_weights = non_trainable_variables = readable(
        lambda self: [weight for weight, trained in self._all_weights() if not trained]
    )

    def get_weights(self) -> list[Tensor]:
        return [plain_array(weight) for weight, _ in self._all_weights()]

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

    def get_input_shape_at(self, node_index: object) -> Any:
        return static_shapes(self.get_input_at(node_index))

    def get_output_shape_at(self, node_index: object) -> Any:
        return static_shapes(self.get_output_at(node_index))

    input = readable(lambda self: Layer.get_input_at(self, 0))
    output = readable(lambda self: Layer.get_output_at(self, 0))
    input_shape = readable(lambda self: static_shapes(self.input))
    output_shape = readable(lambda self: static_shapes(self.output))
    dtype = variable_dtype = readable(lambda self: self._dtype or settings().floatx)
    compute_dtype = readable(lambda self: self._float())
    metrics = readable(lambda self: [])
    updates = readable(lambda self: Unknown("a layer's updates are not followed", harmless=True))

    @readable
    def losses(self) -> list[Any]:
        """A scalar for each regularizer of a built layer, and what the last call added."""
        used = self.built or not followed_everything()
        with in_dialect(POLICY):
            penalties = [absent((), settings().floatx) for _ in range(self._regularizers if used else 0)]
        return [*self._added_losses, *penalties, *(loss for inner in self._sublayers() for loss in inner.losses)]

    def add_loss(self, loss: object, inputs: object = None) -> None:
        self._added_losses += tuple(call(each) if is_callable(each) else each for each in flatten(loss))

    def _float(self) -> DType:
        """The dtype that it computes in."""
        return self._dtype or settings().half or settings().floatx

    @method()
    def compute_output_shape(self, input_shape: object) -> Any:
        inputs = map_shapes(lambda shape: calling.placeholder(sizes_of(shape), self._float()), input_shape)
        return static_shapes(self(inputs))

    def compute_mask(self, inputs: object, mask: object = None) -> object:
        return mask if any(leaf is not None for leaf in flatten(mask)) else None

    def get_config(self) -> dict[str, object]:
        plain = (int, float, str, tuple, type(None))
        config = Logs((), lambda: Unknown("this setting of the layer is not followed", harmless=True))
        config.update((key, value) for key, value in vars(self).items() if key[0] != "_" and isinstance(value, plain))
        return config

    @classmethod
    def from_config(cls, config: object, custom_objects: object = None) -> Any:
        """`get_config` of one of our layers lacks what changes no shape, so only the program's own are made anew."""
        if not isinstance(config, dict) or parameters_of(cls.get_config) is None:
            unsupported(f"making a {cls.__name__} from its configuration is not supported")
        wanted = {*(parameters_of(cls.__init__) or ()), "name", "trainable", "dtype"}
        return call(cls, **{name: value for name, value in config.items() if name in wanted})

    def _ignore(self, *_: object, **__: object) -> None:
        """For what changes no shape."""

    add_metric = add_update = reset_states = reset_state = _ignore

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}>"


_HOLDERS = (Layer, list, tuple, dict)


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, list | tuple | dict) and not isinstance(value, StaticShape):
        yield from flatten(list(value.values()) if isinstance(value, dict) else value)
    else:
        yield value


class InputSpec(Object):
    def __init__(self, *_: object, **facts: object) -> None:
        for name, value in ({"shape": None, "ndim": None, "dtype": None} | facts).items():
            setattr(self, name, value)


ROWS = [Member("Layer layers.Layer", Layer), Member("InputSpec layers.InputSpec", InputSpec)]
