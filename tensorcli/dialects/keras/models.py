"""Models: functional, sequential and subclassed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tensorcli.binding.convert import described
from tensorcli.binding.deferred import Node
from tensorcli.binding.nests import flatten
from tensorcli.binding.rows import Member
from tensorcli.dialects.keras import saving
from tensorcli.dialects.keras.arguments import method, readable
from tensorcli.dialects.keras.calling import is_unchecked, parameters_of, placeholder, quietly
from tensorcli.dialects.keras.graph import Graph, InputLayer, input_layer, layer_of, name_of, require_distinct_names
from tensorcli.dialects.keras.inputs import check_sizes, conformed, in_order
from tensorcli.dialects.keras.layer import Layer, automatic_name
from tensorcli.dialects.keras.static_shapes import is_shape, map_shapes, sizes_of, static_shapes
from tensorcli.dialects.keras.summary import summary_text
from tensorcli.dialects.keras.training import Trainer
from tensorcli.dialects.keras.versions import KERAS_2, KERAS_2_2, KERAS_3, OLD, follows, only_in, possible
from tensorcli.dialects.tf.graph.api import followed_everything
from tensorcli.lang.protocols import call, listed
from tensorcli.shapes import Shape, Size, symbol
from tensorcli.values import DType, Failure, NotFollowed, OpenList, Tensor, Unknown, current, fail, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import nearest
from tensorcli.values.objects import Tail


class Model(Trainer):
    """Layers from `inputs` to `outputs`, or those that a subclass's `call` applies."""

    _graph: Graph | None = None
    _listed_layers: list[Layer] | None = None

    def __init__(self, *args: Any, **options: Any) -> None:
        inputs = options.pop("inputs", options.pop("input", args[0] if args else None))
        outputs = options.pop("outputs", options.pop("output", args[1] if len(args) > 1 else None))
        super().__init__(**dict(zip(("name",), args[2:])), **options)
        if inputs is not None and outputs is not None:
            if type(self) is Model and not self._named and follows(KERAS_3):
                self.name = automatic_name("Functional")
            self._graph, self.built = Graph(inputs, outputs), True
            require_distinct_names(self._graph.layers())
            self._graph.warn_of_bare_ops()

    def _accept(self, inputs: Any) -> Any:
        if self._graph is None or parameters_of(self.call) is not None:
            return inputs
        declared = flatten(self._graph.inputs)
        values = [conformed(self, *pair) for pair in zip(declared, in_order(inputs, self._graph.inputs))]
        self._check_sizes(declared, values)
        return values

    def _check_sizes(self, declared: list[Any], values: list[Any]) -> None:
        for wanted, x in zip(declared, values):
            if not is_unchecked(x):
                check_sizes(wanted, x)

    def call(self, inputs: Any, training: object = None, mask: object = None) -> Any:
        if self._graph is None:
            fail("arguments", f"{type(self).__name__} has no call method", raises="NotImplementedError")
        return self._graph.run(in_order(inputs, self._graph.inputs))

    def build(self, *shapes: Any, **named: Any) -> None:
        """Calling this from outside runs `call` on inputs of that shape."""
        shape = next(iter([*shapes, *named.values()]), None)
        if not self.built and shape is not None and parameters_of(self.build) is None and not self._running:
            self.built = True
            if not follows(KERAS_3):
                self(map_shapes(lambda each: placeholder(sizes_of(each), self._compute_dtype), shape))
        self.built = True

    def _sublayers(self) -> list[Layer]:
        return (self._graph.layers() if self._graph else []) + super()._sublayers()

    def _holds_unknown(self) -> bool:
        return super()._holds_unknown() or (self._graph is not None and self._graph.has_gap)

    def _known_graph(self) -> Graph:
        if self._graph is None:
            unsupported("this model has no inputs or outputs of its own until it is built from an Input")
        return self._graph

    def _declared(self) -> tuple[object, object]:
        return (self._graph.inputs, self._graph.outputs) if self._graph else (None, None)

    @readable
    def layers(self) -> Any:
        """Keras 2.2 hands out its own list, so `layers.pop()` lasts, though the model computes what it did."""
        known = self._sublayers()
        if networks := [position for position, layer in enumerate(known) if layer._stands_for_many]:
            layers = OpenList(symbol(low=0), _inner_layer())
            layers._appended = Tail(known[networks[-1] :])
            return layers
        if self._graph is None or not follows(KERAS_2_2):
            return known
        if self._listed_layers is None:
            self._listed_layers = known
        return self._listed_layers

    inputs = readable(lambda self: flatten(self._known_graph().inputs))
    outputs = readable(lambda self: flatten(self._known_graph().outputs))
    input = readable(lambda self: _single(self._known_graph().inputs))
    output = readable(lambda self: _single(self._known_graph().outputs))
    input_shape = readable(lambda self: static_shapes(self.input))
    output_shape = readable(lambda self: static_shapes(self.output))
    input_names = readable(lambda self: [name_of(x, "input") for x in self.inputs])
    output_names = readable(lambda self: [name_of(x, "output") for x in self.outputs])

    @method()
    def get_layer(self, name: str | None = None, index: int | None = None) -> object:
        layers = self.layers
        if isinstance(layers, OpenList):
            return next((layer for layer in self._sublayers() if layer.name == name), _inner_layer())
        if index is not None and -len(layers) <= index < len(layers):
            return layers[index]
        found = next((layer for layer in layers if getattr(layer, "name", None) == name), None)
        if found is not None:
            return found
        names = [layer.name for layer in layers if isinstance(layer, Layer)]
        # Automatic names are numbered differently by each version, and by each run of a notebook's cell.
        stems = {layer.name.rstrip("_0123456789") for layer in layers if isinstance(layer, Layer) and not layer._named}
        whole = len(names) == len(layers) and followed_everything()
        if name is not None and whole and name.rstrip("_0123456789") not in stems:
            fail("key", f"the model has no layer {name!r}", hints=nearest(name, names), raises="ValueError")
        raise NotFollowed(f"which layer is {name or index} is not known")

    @harmless("...")
    def summary(self, *, print_fn: object = None) -> None:
        if print_fn is None:
            current().print(summary_text(self))

    @harmless("...")
    def to_json(self) -> Unknown:
        return saving.Description(self, str)

    def _call_at(self, position: object) -> tuple[Node, object]:
        """In Keras 2, a functional model's own graph counts as its first call."""
        if self._declared()[0] is None or not isinstance(position, int) or position < 0:
            return super()._call_at(position)
        return super()._call_at(position - 1) if position else (Node(None, (self.input,), {}), self.output)

    def get_config(self) -> Any:
        return super().get_config() if self._declared()[0] is None else saving.Description(self, None)

    @classmethod
    def from_config(cls, config: object, custom_objects: object = None) -> Any:
        return saving.rebuilt(config) if isinstance(config, Unknown) else super().from_config(config)

    load_weights = saving.load_weights
    save = saving.save
    save_weights = saving.save_weights
    export = saving.export


def _inner_layer() -> Unknown:
    return Unknown("the layers inside a network are not followed")


def _single(nest: Any) -> Any:
    return nest[0] if isinstance(nest, list | tuple) and len(nest) == 1 else nest


@contextmanager
def _at(layer: object) -> Iterator[None]:
    """Runs one layer of a Sequential model as if at its constructor, so that its output has that place."""
    context, here = current(), current().span
    outer = context.operands
    context.span, context.operands = getattr(layer, "_layer_span", None) or here, ()
    try:
        yield
    except Failure as failure:
        found = failure.diagnostic
        if here is not None and found.span is not None and len(found.stack) <= len(context.stack):
            start, end = here.offsets
            if found.span.source is not here.source or not start <= found.span.offsets[0] < end:
                found.built_at, found.span = found.built_at or found.span, here
        raise
    finally:
        context.span, context.operands = here, outer


class Sequential(Model):
    """Each layer's output is the next one's input."""

    _chain: tuple[Any, ...] = ()
    _start: Tensor | None = None
    _ends: tuple[Any, ...] = ()  # the output of each layer of the chain, once there is a start
    _guessed = False  # the start has the shape of the first data, which later data need not have

    def __init__(self, layers: object = None, *more: object, **options: Any) -> None:
        options |= zip(("trainable", "name") if follows(KERAS_3) else ("name",), more)
        super().__init__(**options)
        for layer in [] if layers is None else [layers] if isinstance(layers, Layer) else listed(layers):
            self.add(layer)

    def add(self, layer: Any) -> None:
        if isinstance(layer, Tensor) and layer.node is not None and isinstance(layer_of(layer.node), InputLayer):
            layer = layer_of(layer.node)
        if not isinstance(layer, Layer | Unknown):
            hints = [f"write {layer.__name__}() to make one"] if isinstance(layer, type) else []
            fail("argument-type", f"a Sequential model takes layers, not {described(layer)}", hints=hints)
        if isinstance(layer, InputLayer):
            if self._start is not None and not self._guessed:
                only_in(KERAS_3, lambda: fail("value", "this model already has an input", raises="ValueError"))
            elif not self._chain:
                self._begin(layer.output)
            return
        if isinstance(layer, Layer) and layer._named:
            require_distinct_names([*self._sublayers(), layer])
        if self._start is None and not self._chain and (first := _first_input(layer)) is not None:
            with _at(layer):
                self._begin(input_layer(*first).output)
        self._chain += (layer,)
        if self._start is not None:
            self._extend(layer)

    def _begin(self, start: Tensor) -> None:
        self._start, self._ends, self.built = start, (), True
        for layer in self._chain:
            self._extend(layer)

    def _extend(self, layer: object) -> None:
        with _at(layer):
            self._ends += (call(layer, self._ends[-1] if self._ends else self._start),)
        self._graph = None

    def pop(self) -> Any:
        last = self._chain[-1]
        self._chain, self._ends, self._graph = self._chain[:-1], self._ends[:-1], None
        return last

    def build(self, *shapes: Any, **named: Any) -> None:
        shape = next(iter([*shapes, *named.values()]), None)
        if self._start is None and is_shape(shape):
            sizes = sizes_of(shape)
            self._guessed = True
            dtype = (
                "string"
                if type(self._chain[0]).__name__ in ("TextVectorization", "StringLookup")
                else self._compute_dtype
            )
            if not self._running:
                self._begin(input_layer(sizes, dtype).output)

    def _assume_input(self) -> None:
        """Keras 2 builds a model that starts with an embedding at once, and Keras 3 when it sees data."""
        if self._start is None and self._chain and possible() & KERAS_2 and (first := _embedding_input(self._chain[0])):
            only_in(KERAS_2, lambda: self._begin(input_layer(*first).output))
            self._guessed = True

    def _known_graph(self) -> Graph:
        self._assume_input()
        if self._graph is None and self._start is not None:
            self._graph = Graph(self._start, self._ends[-1] if self._ends else self._start)
        return super()._known_graph()

    def _declared(self) -> tuple[object, object]:
        return None if self._guessed else self._start, self._ends[-1] if self._ends else None

    def _sublayers(self) -> list[Layer]:
        return [layer for layer in self._chain if isinstance(layer, Layer)]

    layers = readable(lambda self: list(self._chain))

    def _accept(self, inputs: Any) -> Any:
        if self._start is None or (self._guessed and not follows(KERAS_3)):
            return inputs
        x = conformed(self, self._start, in_order(inputs, self._start)[0])
        if follows(OLD):
            self._check_sizes([self._declared()[0]], [x])
        return x

    def call(self, inputs: Any, training: object = None, mask: object = None) -> Any:
        declared = self._declared()[0]
        checked = declared is not None and not follows(OLD)
        x = inputs
        try:
            for layer in self._chain:
                with _at(layer):
                    x = call(layer, x)
        except Failure as failure:
            if checked and len(failure.diagnostic.stack) <= len(current().stack):
                check_sizes(declared, inputs)  # the plainer reason
            raise
        # Keras 3 leaves it to the layers of a Sequential model to refuse a size.
        if checked:
            only_in(KERAS_2, lambda: check_sizes(declared, inputs))
        elif self._start is None and isinstance(inputs, Tensor) and inputs.rank:
            self._start_like(inputs)
        return x

    def _start_like(self, x: Tensor) -> None:
        """Gives the layers their `input` and `output`, after the first data has built them."""
        self._guessed = True
        try:
            with quietly():
                self._begin(input_layer((symbol(), *x.shape[1:]), x.dtype).output)
        except Failure:  # a layer needs the batch size
            self._start, self._ends = None, ()

    def summary(self, *args: object, **options: object) -> None:
        self._assume_input()
        super().summary(*args, **options)

    def count_params(self) -> Size | Unknown:
        self._assume_input()
        return super().count_params()


def _embedding_input(layer: object) -> tuple[Shape, DType] | None:
    if not isinstance(layer, Layer) or not hasattr(layer, "_length"):
        return None
    return (symbol(), symbol() if layer._length is None else layer._length), "float32"


def _first_input(layer: object) -> tuple[Shape, DType] | None:
    """The input that a first layer declares."""
    if isinstance(layer, Model) and isinstance(inner := _single(layer._declared()[0]), Tensor):
        return inner.shape, inner.dtype
    if isinstance(layer, Layer) and layer._declared_input is not None:
        return layer._declared_input, layer._dtype or "float32"
    return None if follows(KERAS_3) else _embedding_input(layer)


ROWS = [
    Member("Model models.Model", Model),
    Member("Sequential models.Sequential", Sequential),
]
