"""`keras.backend`: Keras 2's names for TensorFlow's ops."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from tensorcli.binding.deferred import detached, key_of, replay
from tensorcli.binding.nests import flatten, mapped
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Link, Member, Routine, Row
from tensorcli.dialects.keras.activations import like
from tensorcli.dialects.keras.arguments import data_format_of, no_effect, settings, tf
from tensorcli.dialects.keras.calling import placeholder
from tensorcli.dialects.keras.inputs import check_sizes, conformed
from tensorcli.dialects.keras.layer import Layer, Names
from tensorcli.dialects.keras.layers.merging import batch_dot
from tensorcli.dialects.keras.static_shapes import sizes_of, static_shape
from tensorcli.dialects.keras.versions import KERAS_2_2, possible
from tensorcli.dialects.keras.weights import plain_array
from tensorcli.dialects.tf.graph.aliases import alias
from tensorcli.dialects.tf.graph.variables import eager_variable
from tensorcli.dialects.tf.mode import in_graph_mode
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.training.labelling import batch_of
from tensorcli.lang.calling import is_callable
from tensorcli.lang.protocols import call, listed
from tensorcli.ops.axes import axis_of
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.types import Axes
from tensorcli.shapes import Shape, Size, product
from tensorcli.values import DType, Object, SparseTensor, Tensor, Unknown, absent, current, fail, forget, unsupported
from tensorcli.values.arguments import harmless

_SAME = (
    "abs cos cumsum equal exp greater greater_equal less less_equal maximum minimum not_equal round sign sin sqrt"
    " square cast map_fn name_scope"
)
_RENAMED = {"log": "math.log", "cumprod": "math.cumprod", "get_session": "compat.v1.Session", "tf": ""}
# TensorFlow's op, and Keras's parameters.
_ALIASES = {
    "gather": ("gather", "reference:params indices"),
    "identity": ("identity", "x:input"),
    "ones_like": ("compat.v1.ones_like", "x:tensor dtype"),
    "zeros_like": ("compat.v1.zeros_like", "x:tensor dtype"),
    "pow": ("pow", "x a:y"),
    "reshape": ("reshape", "x:tensor shape"),
    "shape": ("shape", "x:input"),
    "size": ("size", "x:input"),
    "squeeze": ("squeeze", "x:input axis"),
    "stack": ("stack", "x:values axis"),
    "stop_gradient": ("stop_gradient", "variables:input"),
    "transpose": ("transpose", "x:a"),
    "permute_dimensions": ("transpose", "x:a pattern:perm"),
    "slice": ("slice", "x:input_ start:begin size"),
    "update": ("compat.v1.assign", "x:ref new_x:value"),
    "update_add": ("compat.v1.assign_add", "x:ref increment:value"),
    "update_sub": ("compat.v1.assign_sub", "x:ref decrement:value"),
}


def _reduction(name: str) -> Callable[..., Tensor]:
    def reduce(x: Tensor, axis: object = None, keepdims: bool = False) -> Any:
        """Removes the axes, or with `keepdims` leaves them as 1."""
        if name in ("any", "all"):
            x = tf("cast", x, "bool")
        elif x.dtype == "bool" and name in ("mean", "variance", "std"):
            x = tf("cast", x, settings().floatx)
        return tf(f"math.reduce_{name}", x, axis=axis, keepdims=keepdims)

    return reduce


def _with_defaults(name: str, **defaults: object) -> Callable[..., Tensor]:
    """The op of TensorFlow with other defaults, which are for the parameters after its first."""

    def op(x: object, *given: object, **options: object) -> Any:
        """As in TensorFlow, but along the last axis unless another is given."""
        return tf(name, x, **(defaults | dict(zip(defaults, given)) | options))

    return op


def _concatenate(tensors: object, axis: object = -1) -> object:
    """The sizes on `axis` add up."""
    return tf("concat", tensors, axis)


def _dot(x: Tensor, y: Tensor) -> object:
    """Sums the last axis of `x` against the second to last of `y`."""
    if x.rank <= 2 and y.rank <= 2:
        return tf("matmul", x, y)
    return tf("tensordot", x, y, [[x.rank - 1], [max(y.rank - 2, 0)]])


def _batch_dot(x: Tensor, y: Tensor, axes: Axes | None = None) -> Tensor:
    """Sums one axis of each over their products, sample by sample."""
    if max(x.rank, y.rank) > 3 and possible() >= KERAS_2_2:
        unsupported("the versions of Keras 2 differ in batch_dot of more than 3 axes")
    return batch_dot(x, y, axes)


def _flatten(x: Tensor) -> object:
    """One axis of all the elements."""
    return tf("reshape", x, [-1])


def _batch_flatten(x: Tensor) -> object:
    """Keeps the first axis and joins the rest."""
    return tf("reshape", x, [x.shape[0], product(x.shape[1:])])


def _repeat(x: Tensor, n: Size) -> Any:
    """[batch, features] becomes [batch, n, features]."""
    return tf("tile", tf("expand_dims", x, 1), [1, n, 1])


def _repeat_elements(x: Tensor, rep: Size, axis: int) -> object:
    """One axis is multiplied by `rep`."""
    return tf("repeat", x, rep, axis=axis_of(x, axis))


def _tile(x: Tensor, n: Shape) -> object:
    """Each axis is multiplied by its count; missing counts at the front are 1."""
    return tf("tile", x, (1,) * (x.rank - len(n)) + n)


def _one_hot(indices: Tensor, num_classes: Size) -> object:
    """Adds a last axis of `num_classes`."""
    return tf("one_hot", indices, num_classes)


def _arange(start: object, stop: object = None, step: object = 1, dtype: DType = "int32") -> object:
    """The numbers from `start` up to `stop`."""
    return tf("cast", tf("range", *((0, start) if stop is None else (start, stop)), step), dtype)


def _drawn(shape: Shape, dtype: DType | None = None) -> Tensor:
    """Random values of this shape."""
    return absent(shape, dtype or settings().floatx, "random")


def _filled(kind: str) -> Callable[..., Tensor]:
    def filled(shape: object, dtype: DType | None = None, name: object = None) -> Any:
        """A tensor of this shape."""
        return tf(kind, shape, dtype=dtype or settings().floatx)

    return filled


def _constant(value: object, dtype: DType | None = None, shape: object = None) -> Any:
    """A tensor of `value`, which is of floats unless `dtype` says otherwise."""
    return tf("cast", tf("constant", value, shape=shape), dtype or settings().floatx)


def _variable(value: object, dtype: DType | None = None, name: object = None, constraint: object = None) -> Tensor:
    """A variable that starts as `value`."""
    return eager_variable(_constant(value, dtype))


@harmless("* name autocast aggregation")
def _declared_variable(
    initializer: object, shape: Shape | None = None, dtype: DType | None = None, trainable: bool = True
) -> Tensor:
    """A variable that starts as a value, or as what an initializer gives for `shape`."""
    if is_callable(initializer) or isinstance(initializer, str):
        if shape is None:
            fail("arguments", "a variable that is made by an initializer needs a shape", raises="ValueError")
        return eager_variable(absent(shape, dtype or settings().floatx, "random"), trainable=trainable)
    first = POLICY.to_tensor(initializer)
    return eager_variable(tf("cast", first, dtype or first.dtype), trainable=trainable)


def _unchanged(x: Tensor) -> Tensor:
    """Keeps the shape."""
    return like(x)


def _clip(x: Tensor, min_value: object, max_value: object) -> Any:
    """Keeps the shape."""
    return like(x) if min_value is None or max_value is None else tf("clip_by_value", x, min_value, max_value)


def _l2_normalize(x: Tensor, axis: object = None) -> object:
    """Keeps the shape."""
    return tf("math.l2_normalize", x, axis=axis)


def _bias_add(x: Tensor, bias: Tensor, data_format: object = None) -> Tensor:
    """The bias broadcasts along the channels."""
    first = data_format_of(data_format) == "channels_first" and bias.rank == 1 and x.rank > 2
    return absent(broadcast(x, absent(bias.shape + (1,) * (x.rank - 2), bias.dtype) if first else bias), x.dtype)


def _switch(condition: object, then_expression: object, else_expression: object, training: object = None) -> Any:
    """One of two tensors."""
    sides = [call(side) if is_callable(side) else side for side in (then_expression, else_expression)]
    return call(resolve("keras.ops.where"), absent((), "bool"), *sides)


def _placeholder(shape: object = None, ndim: int | None = None, dtype: DType | None = None) -> Tensor:
    """An input of a function."""
    return placeholder(sizes_of([None] * (ndim or 0) if shape is None else shape), dtype or settings().floatx)


def _value(x: object) -> Any:
    """A tensor's values as an array."""
    if not isinstance(x, Tensor):
        return x
    return resolve("numpy.array")(detached(x)) if x.has_data else plain_array(x)


class Function(Object):
    """Runs part of a model's graph."""

    @harmless("updates name")
    def __init__(self, inputs: object, outputs: object) -> None:
        self._inputs, self._outputs = flatten(inputs), outputs

    def __call__(self, values: object) -> Any:
        given = listed(values) if isinstance(values, list | tuple) else [values]
        feeds = {}
        for declared, value in zip(self._inputs, given):
            if isinstance(declared, Tensor) and declared.node is not None:
                feeds[key_of(declared)] = fed = conformed(Layer(name="function"), declared, value)
                check_sizes(declared, fed)
        results = replay(self._outputs, feeds, lambda node: node.outputs, innermost=True)
        return mapped(lambda y: plain_array(y) if isinstance(y, Tensor) else y, results)


def _gradients(loss: object, variables: object) -> list[object]:
    """Each gradient has the shape of its variable."""
    return [resolve("tensorflow.zeros_like")(x) for x in flatten(variables)]


def _learning_phase() -> object:
    """Whether a model is training. A graph may be fed this, which changes no shape."""
    return resolve("tensorflow.compat.v1.placeholder_with_default")(False, ()) if in_graph_mode() else 0


def _ctc_batch_cost(y_true: Tensor, y_pred: Tensor, input_length: Tensor, label_length: Tensor) -> Tensor:
    """Scores of [batch, time, classes] give a loss for each sample, as [batch, 1]."""
    lengths = [tf("squeeze", column, [-1]) for column in (input_length, label_length)]
    return absent((batch_of(y_pred, lengths[0], False), 1), y_pred.dtype)


def _set_data_format(data_format: object) -> None:
    settings().data_format = data_format_of(data_format)


def _set_floatx(value: DType) -> None:
    settings().floatx = value


def _clear_session(free_memory: object = True) -> None:
    current().state(Names).taken = {}


def _backend() -> str:
    """The name of what Keras runs on: TensorFlow, unless the program raises an error for that."""
    refusal = r"""backend\(\) *(?:== *['"]tensorflow['"]|!= *['"](theano|cntk)['"]) *:\s*raise\b"""
    found = re.search(refusal, current().source.text)
    return "tensorflow" if found is None else found[1] or "theano"


def _set_epsilon(value: object) -> None:
    settings().epsilon = value


def _set_value(x: object, value: object) -> None:
    """The variable's values are no longer known."""
    if isinstance(x, Tensor):
        forget(x)


def _both(name: str) -> str:
    return f"backend.{name} config.{name}"


_DRAW = "dtype=None, seed: _ = None"
_REDUCTIONS = {name: name for name in ("sum", "mean", "max", "min", "prod", "std", "any", "all", "logsumexp")}

ROWS: list[Entry] = [
    Row("backend.argmax", _with_defaults("argmax", axis=-1)),
    Row("backend.argmin", _with_defaults("argmin", axis=-1)),
    Row("backend.expand_dims", _with_defaults("expand_dims", axis=-1)),
    Row("backend.concatenate", _concatenate),
    Row("backend.reverse", lambda x, axes: tf("reverse", x, flatten(axes))),
    *(Link(f"backend.{name}", f"tensorflow.{name}") for name in _SAME.split()),
    *(Link(f"backend.{name}", f"tensorflow.{target}".strip(".")) for name, target in _RENAMED.items()),
    *(alias(f"backend.{name}", f"tensorflow.{op}", parameters) for name, (op, parameters) in _ALIASES.items()),
    *(Row(f"backend.{name}", _reduction(target)) for name, target in (_REDUCTIONS | {"var": "variance"}).items()),
    Row("backend.dot", _dot),
    Row("backend.batch_dot", _batch_dot),
    Row("backend.flatten", _flatten),
    Row("backend.batch_flatten", _batch_flatten),
    Row("backend.repeat", _repeat),
    Row("backend.repeat_elements", _repeat_elements),
    Row("backend.tile", _tile),
    Row("backend.one_hot", _one_hot),
    Row("backend.arange", _arange),
    Row("backend.zeros", _filled("zeros")),
    Row("backend.ones", _filled("ones")),
    Row("backend.eye", _filled("eye")),
    Row("backend.constant", _constant),
    Row("backend.cast_to_floatx", lambda x: tf("cast", x, settings().floatx)),
    Row("backend.l2_normalize", _l2_normalize),
    Row("backend.bias_add", _bias_add),
    Row("backend.clip", _clip),
    Row("backend.dropout", _unchanged, "x, level: _, noise_shape=None, seed: _ = None"),
    Row("backend.print_tensor", _unchanged, "x, message: _ = ''"),
    Row("random.dropout", _unchanged, "inputs: x, rate: _, noise_shape=None, seed: _ = None"),
    Row("random.shuffle", _unchanged, "x, axis: _ = 0, seed: _ = None"),
    Row(
        "backend.random_normal backend.truncated_normal random.normal random.truncated_normal",
        _drawn,
        f"shape, mean: _ = 0.0, stddev: _ = 1.0, {_DRAW}",
    ),
    Row("backend.random_uniform random.uniform", _drawn, f"shape, minval: _ = 0.0, maxval: _ = 1.0, {_DRAW}"),
    Row("backend.random_binomial", _drawn, f"shape, p: _ = 0.0, {_DRAW}"),
    Routine("backend.switch", _switch),
    Routine("backend.in_train_phase", lambda x, alt, training=None: _switch(training, x, alt)),
    Routine("backend.variable", _variable),
    Routine("Variable", _declared_variable),
    Routine("backend.placeholder", _placeholder),
    Routine("backend.eval backend.get_value ops.convert_to_numpy", _value),
    Routine("backend.gradients", _gradients),
    Routine("backend.int_shape", lambda x: static_shape(x)),
    Routine("backend.ndim ops.ndim", lambda x: len(static_shape(x))),
    Routine("backend.dtype", lambda x: x.dtype),
    Routine("backend.count_params", lambda x: x.count),
    Routine("backend.is_keras_tensor", lambda x: getattr(x, "node", None) is not None),
    Routine("backend.learning_phase", _learning_phase),
    Row("backend.ctc_batch_cost", _ctc_batch_cost),
    Routine("backend.get_uid", lambda prefix="": Unknown("it depends on what was made before", int)),
    Routine("backend.batch_get_value", lambda tensors: [_value(x) for x in listed(tensors)]),
    Routine("backend.is_sparse", lambda x: isinstance(x, SparseTensor)),
    Routine(_both("backend"), _backend),
    Routine(_both("epsilon"), lambda: settings().epsilon),
    Routine(_both("set_epsilon"), _set_epsilon),
    Routine(_both("floatx"), lambda: settings().floatx),
    Routine(_both("set_floatx"), _set_floatx),
    Routine(_both("image_data_format"), lambda: settings().data_format),
    Routine("backend.image_dim_ordering", lambda: "tf" if settings().data_format == "channels_last" else "th"),
    Routine(f"{_both('set_image_data_format')} backend.set_image_dim_ordering", _set_data_format),
    Routine("backend.clear_session utils.clear_session", _clear_session),
    Routine("backend.set_value", _set_value),
    Routine("backend.set_session backend.set_learning_phase backend.manual_variable_initialization", no_effect),
    Routine("config.disable_traceback_filtering config.enable_unsafe_deserialization", no_effect),
    Member("backend.function", Function),
]
