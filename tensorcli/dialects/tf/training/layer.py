"""The base of the 1.x layers and cells, whose variables live in a variable scope."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.layers import BaseLayer, recovered
from tensorcli.binding.operation import routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.tf.graph.api import as_tensor, followed_everything, snake_case
from tensorcli.dialects.tf.graph.scopes import get_variable, variable_scope
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.static_shapes import static_sizes
from tensorcli.lang.protocols import call
from tensorcli.ops.axes import counted
from tensorcli.shapes import Size, symbol, total
from tensorcli.values import Tensor, Unknown, current, dtypes, fail, operand, touch, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.open_tensor import is_unranked

# Settings that would change a shape, a variable or a collection, with the value at which they do not.
_NOT_MODELLED = {
    "activity_regularizer": None,
    "param_regularizers": None,
    "variables_collections": None,
    "batch_weights": None,
    "renorm": False,
    "zero_debias_moving_mean": False,
    "begin_params_axis": -1,
    "num_unit_shards": None,
    "num_proj_shards": None,
}


class Layer(BaseLayer):
    _layer_dialect = POLICY
    _layer_entry = "call"
    _layer_channels_last = True

    def __init__(self, trainable: object = True, name: object = None, dtype: object = None, **settings: Any) -> None:
        for setting, neutral in _NOT_MODELLED.items():
            if settings.get(setting, neutral) != neutral:
                unsupported(f"the parameter {setting} of {type(self).__name__} is not supported")
        self._settings, self._layer_span = settings, current().span
        self._default_name: str = vars(type(self)).get("_default_name") or snake_case(type(self).__name__)
        self._scope: object = None
        self._name, self._reuse = name, settings.get("_reuse") or settings.get("reuse")
        self._made: dict[str, Any] = {}
        self.trainable, self.built = trainable, False
        self.name = name or self._default_name

    @routine(POLICY, name="layer")
    def __call__(self, *args: object, **kwargs: object) -> Any:
        if "_made" not in self.__dict__:  # the program's own __init__ did not call ours
            Layer.__init__(self)
        named = self._scope or kwargs.pop("scope", None) or self._name
        kwargs.pop("scope", None)
        with variable_scope(named, self._default_name, reuse=self._reuse or (self.built and "AUTO_REUSE")) as scope:
            if not self.built:
                self._scope = scope
                self.build(getattr(args[0], "dialect", None) and args[0].dialect.attribute(args[0], "shape"))  # type: ignore[attr-defined]
            result = self._layer_traced(type(self).__name__, lambda: call(self.call, *args, **kwargs))
        self.built = True
        return result

    apply = __call__

    def build(self, input_shape: object) -> None:
        """For the program's own layers. Ours make their variables as they need them."""

    def call(self, *args: Any, **kwargs: Any) -> Any:
        unsupported(f"{type(self).__name__} has no call method of its own, which is not supported")

    @harmless("constraint use_resource")
    def add_variable(
        self,
        name: str,
        shape: object,
        dtype: Any = None,
        initializer: object = None,
        regularizer: object = None,
        trainable: object = True,
    ) -> Any:
        if name not in self._made:
            dtype = None if dtype is None else POLICY.to_dtype(dtype)
            made = get_variable(name, shape, dtype, initializer, regularizer, self.trainable and trainable)
            touch(self._made)
            self._made[name] = made
        return self._made[name]

    add_weight = add_variable

    def _layer_count(self) -> Size:
        return total(variable.count for variable in self._made.values())

    @property
    def variables(self) -> list[Any]:
        return list(self._made.values())

    @property
    def trainable_variables(self) -> list[Any]:
        return [variable for variable in self.variables if variable.extras["trainable"]]

    weights, trainable_weights = variables, trainable_variables


def layer_input(value: object, title: str, rank: int | None = None, least: int = 0, floats: bool = True) -> Tensor:
    """The input of a layer that takes `rank` axes, or at least `least`."""
    x: Tensor | Unknown = as_tensor(value)
    if is_unranked(x) and getattr(x.node.function, "name", "") == "squeeze":
        hints = ["tf.squeeze without an axis loses the rank where a size is None: name the axes to remove"]
        fail("static-size", f"{title} must know its input's rank when the graph is built", hints=hints)
    if is_unranked(x) and x.node.function is None:
        hints = ["give the placeholder a shape"]
        fail("static-size", f"{title} must know its input's rank when the graph is built", hints=hints)
    if isinstance(x, Unknown):
        x = recovered(x, "float32")
    named = operand(x, "the input")
    if x.rank < least or rank not in (None, x.rank):
        wanted = counted(rank, "axis", "axes") if rank else f"at least {least} axes"
        message = f"{title} takes {wanted}, and {named.name} has {x.rank}"
        fail("rank", message, named, clash=Clash(x.rank, rank or least), raises="ValueError")
    if floats and not dtypes.is_inexact(x.dtype):
        fail("dtype", f"{title} takes floats, and {named.name} is {x.dtype}", named, raises="TypeError")
    return x


def static_size(x: Tensor, axis: int, title: str) -> Size:
    """A size that a layer's variables are made from."""
    size = static_sizes(x)[axis]
    if size is None and not followed_everything():
        return symbol(low=0)
    if size is None:
        named = operand(x, "the input")
        message = f"{title} makes its variables from axis {axis % x.rank} of {named.name}, which is None"
        hints = ["give that size as a number, in the placeholder, a reshape or set_shape"]
        fail("static-size", message, named, hints=hints, raises="ValueError")
    return size
