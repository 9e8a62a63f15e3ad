"""NNX: modules that hold their variables, and its layers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar

from tensorcli.binding.convert import to_size
from tensorcli.binding.layers import BaseLayer, in_dialect, variant
from tensorcli.binding.operators import ARITHMETIC
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.jax import trees
from tensorcli.dialects.jax.boundary import made
from tensorcli.dialects.jax.flax import rules
from tensorcli.dialects.jax.flax.calls import applied, call_options, in_turn, layer_options, new_key, wrap_methods
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.dialects.jax.tracing import innermost
from tensorcli.lang.attributes import FALLBACK
from tensorcli.lang.frames import fresh
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import binary, call, get_attribute, get_item, listed
from tensorcli.shapes import Shape, Size, symbol, total
from tensorcli.values import Object, Tensor, Unknown, absent, current, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.costs import take_mult_adds


class Variable(Object):
    """A box around an array, which stands for it in arithmetic."""

    def __init__(self, value: object, **metadata: object) -> None:
        fresh(vars(self)).update(metadata)
        self.value = value

    def __array__(self) -> object:
        return self.value

    def __getitem__(self, key: object) -> object:
        return self.value if key is ... else get_item(self.value, key)

    def __setitem__(self, key: object, value: object) -> None:
        self.value = call(get_attribute(get_item(get_attribute(self.value, "at"), key), "set"), value)

    def _flattened(self) -> trees.Node:
        if current().state(Marks).are_changed:
            unsupported("what a variable is after var_defaults is not known")
        return trees.Node(f"a {type(self).__name__}", [self.value], lambda parts: _changed(self, value=parts[0]))


for _name in (*ARITHMETIC, "matmul"):
    setattr(Variable, f"__{_name}__", lambda self, other, how=_name: binary(how, self.value, _unboxed(other)))
    setattr(Variable, f"__r{_name}__", lambda self, other, how=_name: binary(how, other, self.value))
    setattr(Variable, f"__i{_name}__", lambda self, other: unsupported("change a Variable through its [...]"))
setattr(Variable, FALLBACK, lambda self, name: get_attribute(self.value, name))
Param, BatchStat, Cache, Intermediate = (
    type(name, (Variable,), {}) for name in ("Param", "BatchStat", "Cache", "Intermediate")
)


def _unboxed(value: object) -> object:
    return value.value if isinstance(value, Variable) else value


def _changed(original: Object, **attributes: object) -> Any:
    twin = object.__new__(type(original))
    fresh(vars(twin)).update(vars(original), **attributes)
    lend(twin)
    return twin


def lend(*nodes: object) -> None:
    """A module may change only under the transformation that it was made in or passed to."""
    if trace := innermost():
        trace.modules += nodes


class Rngs(Object):
    """Streams of random keys. Each is a function, as are `normal`, `uniform` and their kin."""

    _passes_transformations = True

    def __init__(self, default: object = None, **streams: object) -> None:
        self._streams = None if default is not None else tuple(streams)

    def __call__(self) -> object:
        return call(self._stream("default"))

    def _stream(self, name: str) -> object:
        if name in ("normal", "uniform", "randint", "bernoulli", "categorical", "permutation", "choice"):
            return Native(name, partial(resolve(f"jax.random.{name}"), self()))
        if name not in (self._streams or ("default", "params", "dropout", "noise", "sample")):
            unsupported(f"whether Rngs has a stream {name} is not known")
        return Native(name, new_key)


setattr(Rngs, FALLBACK, Rngs._stream)


def holds_state(value: object) -> bool:
    return any(isinstance(leaf, Tensor) or is_graph_node(leaf) for leaf in trees.leaves(value, is_graph_node))


def is_graph_node(value: object) -> bool:
    return isinstance(value, Module | Variable)


class List(list[Any], Object):
    """A list that may hold layers."""

    def __init__(self, items: object = ()) -> None:
        super().__init__(listed(items))

    def _flattened(self) -> trees.Node:
        return trees.Node(f"a List of {len(self)}", [*self], lambda parts: fresh(List(parts)))


class Marks:
    data: object = None  # the last that nnx.data gave
    are_changed = False  # by var_defaults, after which a variable may be no pytree


class Module(BaseLayer):
    """Its constructor makes its layers and variables, and it is called directly."""

    _layer_dialect = POLICY
    _layer_entry = "__call__"
    _layer_channels_last = True
    _layer_name = ""
    _layer_harmless = ("rngs",)
    _layer_plain: tuple[str, ...] = ()  # its containers that are not marked as data
    _subclassed = staticmethod(wrap_methods)

    def __setattr__(self, name: str, value: object) -> None:
        if isinstance(value, Module) and not value._layer_name:
            value._layer_name = name
        is_plain = type(value) in (list, dict, tuple) and name not in vars(self) and not name.startswith("_layer_")
        super().__setattr__(name, value)
        if is_plain and value is not current().state(Marks).data:
            self._layer_plain += (name,)

    @classmethod
    def _layer_supplied(cls) -> dict[str, object]:
        return {"rngs": Rngs(0)}

    def _layer_tried(self, /, *args: object, **kwargs: object) -> object:
        takes = getattr(type(self).__call__, "parameters", ())
        return call(
            self, *args, **kwargs, **{name: given for name, given in self._layer_supplied().items() if name in takes}
        )

    def _layer_run(self, method: str, is_compact: bool, run: Callable[[], object]) -> Any:
        kind = type(self).__name__
        title = f"{self._layer_name} ({kind})" if self._layer_name else kind
        result = self._layer_traced(title, run) if method == "__call__" else run()
        for name in self._layer_plain if method == "__init__" else ():
            if holds_state(vars(self).get(name)):
                Unknown(
                    f"{kind}.{name} holds layers or arrays, for which Flax 0.12 wants nnx.List or nnx.data"
                ).report()
        return result

    def _layer_parts(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in sorted(vars(self)) if holds_state(vars(self)[name])}

    def _flattened(self) -> trees.Node:
        parts = self._layer_parts()
        return trees.Node(type(self), [*parts.values()], lambda new: _changed(self, **dict(zip(parts, new))))

    def _layer_nodes(self, visited: dict[int, object]) -> Iterator[Any]:
        """Itself, and each module and variable within it, once."""
        yield visited.setdefault(id(self), self)
        for leaf in trees.leaves([*self._layer_parts().values()], is_graph_node):
            if is_graph_node(leaf) and id(leaf) not in visited:
                yield from (
                    leaf._layer_nodes(visited) if isinstance(leaf, Module) else [visited.setdefault(id(leaf), leaf)]
                )

    def _layer_count(self) -> Size:
        weights = (_unboxed(node) for node in self._layer_nodes({}) if isinstance(node, Param))
        return total(x.count for x in weights if isinstance(x, Tensor))

    def _layer_set_mode(self, is_fixed: bool) -> None:
        for node in self._layer_nodes({}):
            for flag in {"deterministic", "use_running_average"} & vars(node).keys():
                setattr(node, flag, is_fixed)

    def train(self) -> None:
        self._layer_set_mode(False)

    def eval(self) -> None:
        self._layer_set_mode(True)


class Layer(Module):
    """Its weights are made by running its rule once, on an input of the size that it is told."""

    _layer_title: ClassVar[str]
    _layer_signature: ClassVar[str]
    _layer_call_signature: ClassVar[str] = "inputs"
    _layer_rule: ClassVar[rules.Rule]
    _layer_is_made = False
    _layer_has_stream = False

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        options = layer_options(self, f"flax.nnx.{self._layer_title}", args, kwargs)
        self._layer_has_stream = (rngs := options.pop("rngs")) is not None
        lend(self)
        vars(self).update(options, _layer_span=current().span)
        if "in_features" in options or "num_embeddings" in options:
            get_attribute(rngs, "params")
            is_table, window = "num_embeddings" in options, options.get("kernel_size", 1)
            sizes = [symbol() for _ in range(1 + (len(window) if isinstance(window, tuple | list) else 1))]
            shape = () if is_table else (*sizes, to_size(POLICY, options["in_features"], "in_features"))
            quiet = {"deterministic": True, "use_running_average": True, "decode": False, "padding": "SAME"}
            with in_dialect(POLICY):
                sample = absent(shape, "int32" if is_table else "float32")
                type(self)._layer_rule(self, self._layer_options() | quiet, sample)
                take_mult_adds()
        self._layer_is_made = True

    def _layer_options(self) -> rules.Options:
        return {"features": vars(self).get("out_features"), **vars(self)}

    def _layer_weight(self, path: str, shape: Shape, x: Tensor, collection: str = "params") -> Tensor:
        inner, _, name = path.rpartition("/")
        holder = vars(self).setdefault(inner, Module()) if inner else self
        if not self._layer_is_made:
            dtype = POLICY.to_dtype((collection == "params" and vars(self).get("param_dtype")) or "float32")
            vars(holder)[name] = (Param if collection == "params" else BatchStat)(made("param", shape, dtype))
        found = POLICY.to_tensor(_unboxed(vars(holder)[name]))
        rules.require_weight(self, path, found, shape, x)
        return found

    def _layer_uses(self, stream: str | None = None, collection: str | None = None) -> None:
        if stream is not None and not self._layer_has_stream:
            hints = ["give it rngs= when it is made or called, or call eval() on the model"]
            self._layer_fail(
                "variables", "is not deterministic, and has no random stream", hints=hints, raises="ValueError"
            )
        if (trace := innermost()) and not any(node is self for node in trace.modules):
            Unknown(f"{self._layer_label()} changes its state under {trace.title}, which was not given it").report()

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        x, own = call_options(self, args, kwargs)
        return self._layer_run(
            "__call__", False, partial(applied, self, type(self)._layer_rule, self._layer_options() | own, x)
        )


class Sequential(Module):
    """Each layer or function gets the result of the one before."""

    def __init__(self, *layers: object) -> None:
        self.layers = List(layers)

    def __call__(self, /, *args: object) -> Any:
        return self._layer_run("__call__", False, lambda: in_turn(listed(self.layers), args, {}))


def _layer(name: str, rule: rules.Rule, signature: str, call: str = "inputs") -> Member:
    members = {"_layer_title": name, "_layer_rule": rule, "_layer_signature": signature, "_layer_call_signature": call}
    return Member(f"nnx.{name}", variant(Layer, name, rule.__doc__ or "", **members))


@harmless("...")
def var_defaults() -> None:
    """From here on, variables are not followed into pytrees."""
    current().state(Marks).are_changed = True


def data(value: object) -> object:
    """The value itself."""
    current().state(Marks).data = value
    return value


_WEIGHTS = "dtype=None, param_dtype=None, rngs"
_CONV = "in_features, out_features, kernel_size, strides=1, *, padding='SAME', kernel_dilation=1, use_bias=True"
_NORM = f"epsilon: _ = 0, use_scale=True, {_WEIGHTS}"
_SIZED = "num_features: in_features"

ROWS: list[Entry] = [
    *(Member(f"nnx.{kind.__name__}", kind) for kind in (Module, Variable, Param, BatchStat, Cache, Intermediate)),
    Member("nnx.Rngs", Rngs),
    Member("nnx.Sequential", Sequential),
    Member("nnx.List", List),
    Routine("nnx.var_defaults", var_defaults),
    Routine("nnx.data nnx.static", data),
    _layer("Linear", rules.dense, f"in_features, out_features, *, use_bias=True, {_WEIGHTS}"),
    _layer("Conv", rules.conv, f"{_CONV}, feature_group_count=1, {_WEIGHTS}"),
    _layer("ConvTranspose", rules.conv_transpose, f"{_CONV}, {_WEIGHTS}"),
    _layer("Embed", rules.embed, f"num_embeddings, features, *, {_WEIGHTS}"),
    _layer("LayerNorm", rules.layer_norm, f"{_SIZED}, *, use_bias=True, {_NORM}", "x"),
    _layer("RMSNorm", rules.layer_norm, f"{_SIZED}, *, {_NORM}", "x"),
    _layer("GroupNorm", rules.group_norm, f"{_SIZED}, num_groups=32, *, use_bias=True, {_NORM}", "x"),
    _layer(
        "BatchNorm",
        rules.batch_norm,
        f"{_SIZED}, *, use_running_average=False, use_bias=True, {_NORM}",
        "x, use_running_average=None",
    ),
    _layer(
        "Dropout",
        rules.dropout,
        "rate, *, broadcast_dims: _ = (), deterministic=False, rngs=None",
        "inputs, *, deterministic=None, rngs: rng = None",
    ),
    _layer(
        "MultiHeadAttention",
        rules.attention,
        "num_heads, in_features, qkv_features=None, out_features=None, *, broadcast_dropout: _ = True,"
        f" dropout_rate=0.0, deterministic=None, use_bias=True, decode=None, {_WEIGHTS}",
        "inputs_q, inputs_k=None, inputs_v=None, *, mask=None, deterministic=None, rngs: rng = None, decode=None",
    ),
]
