"""tf.contrib.layers and slim: the layers again, with other defaults and with argument scopes."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.layers import variant
from tensorcli.binding.operation import routine
from tensorcli.binding.rows import Entry, Member, Property, Routine
from tensorcli.binding.signature import bind_named
from tensorcli.dialects.tf.graph.aliases import alias
from tensorcli.dialects.tf.graph.api import as_tensor, tf, tf1
from tensorcli.dialects.tf.graph.graphs import Block, GraphKeys, collection_row, default_graph
from tensorcli.dialects.tf.graph.scopes import get_variable, variable_scope
from tensorcli.dialects.tf.graph.settings import ignored
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.dialects.tf.training import layers
from tensorcli.dialects.tf.training.layer import Layer
from tensorcli.dialects.tf.training.optimizers import OPTIMIZERS
from tensorcli.lang.protocols import call, listed
from tensorcli.values import Object, Unknown, current, unsupported
from tensorcli.values.callables import Builtin

RELU = "relu"


class ArgumentScopes(Object):
    def __init__(self) -> None:
        self.defaults: dict[object, dict[str, object]] = {}


class Scoped(Builtin):
    """A function that takes further keywords from the enclosing `arg_scope`."""

    def __init__(self, function: object, title: str) -> None:
        self.wrapped, self.title = function, title

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return call(self.wrapped, *args, **(current().state(ArgumentScopes).defaults.get(self, {}) | kwargs))


def arg_scope(list_ops_or_scope: Any, **kwargs: object) -> Block:
    """Gives these functions default keywords inside a `with` block."""
    state = current().state(ArgumentScopes)
    if isinstance(list_ops_or_scope, dict):
        return Block(state, list_ops_or_scope, defaults=list_ops_or_scope)
    defaults = state.defaults | {op: state.defaults.get(op, {}) | kwargs for op in listed(list_ops_or_scope)}
    return Block(state, defaults, defaults=defaults)


def add_arg_scope(func: object) -> Scoped:
    """Lets the program's own function take keywords from `arg_scope`."""
    return Scoped(func, getattr(func, "title", "function"))


def _layer(names: str, base: type[Layer], scope: str, signature: str, **members: Any) -> Member:
    title = f"slim.{names.split()[0]}"
    kind = variant(base, scope, _default_name=scope, _names=("weights", "biases"), **members)

    def apply(*args: object, **kwargs: object) -> object:
        settings = bind_named(title, f"inputs, {signature}", POLICY, args, kwargs)
        inputs, collected = settings.pop("inputs"), settings.get("outputs_collections")
        bias = settings.pop("bias_initializer", None)
        settings.update(use_bias=bias is not None, bias_initializer=None if isinstance(bias, str) else bias)
        layer = kind(**settings)
        output = layer(inputs)
        for variable in layer.variables:
            if not layer._scope.reuse:  # type: ignore[attr-defined]
                default_graph().add_to_collection(GraphKeys.MODEL_VARIABLES, variable)
        if isinstance(collected, str):
            default_graph().add_to_collection(collected, output)
            default_graph().add_to_collection(f"{collected} names", layer._scope.name)  # type: ignore[attr-defined]
        return output

    return Member(_in_contrib(names), Scoped(routine(POLICY, name=title)(apply), title))


def _in_contrib(names: str) -> str:
    return " ".join(f"compat.v1.contrib.{space}.{name}" for name in names.split() for space in ("layers", "slim"))


def _in_framework(name: str) -> str:
    return f"compat.v1.contrib.slim.{name} compat.v1.contrib.framework.{name}"


def _repeated(inputs: object, layer: Any, settings: list[Any], default_name: str, kwargs: dict[str, Any]) -> object:
    scope = kwargs.pop("scope", None)
    with variable_scope(scope, default_name):
        for number, args in enumerate(settings, 1):
            inner = f"{scope or getattr(layer, 'title', 'layer').rpartition('.')[2]}_{number}"
            inputs = call(layer, inputs, *args, scope=inner, **kwargs)
    return inputs


def repeat(inputs: object, repetitions: int, layer: object, *args: object, **kwargs: object) -> object:
    """Applies a layer several times, with new variables each time."""
    return _repeated(inputs, layer, [args] * repetitions, "Repeat", kwargs)


def stack(inputs: object, layer: object, stack_args: object, **kwargs: object) -> object:
    """Applies a layer once for each of its argument lists."""
    settings = [args if isinstance(args, list | tuple) else [args] for args in listed(stack_args)]
    return _repeated(inputs, layer, settings, "Stack", kwargs)


def regularizer(scale: object = 1.0, how: str = "") -> Builtin:
    """A function that gives a penalty for large weights."""

    def penalty(weights: Any) -> object:
        if isinstance(scale, float) and not scale:
            return None
        size = tf.nn.l2_loss(weights) if how == "l2" else tf.reduce_sum(tf.abs(weights))
        return tf.multiply(size, tf.cast(scale, size.dtype))

    return Scoped(penalty, f"{how}_regularizer")


def apply_regularization(regularizer: object, weights_list: object = None) -> object:
    """The sum of a penalty over some weights."""
    weights = default_graph().get_collection(GraphKeys.WEIGHTS) if weights_list is None else listed(weights_list)
    penalty = tf.add_n([call(regularizer, weight) for weight in weights])
    default_graph().add_to_collection(GraphKeys.REGULARIZATION_LOSSES, penalty)
    return penalty


def embed_sequence(
    ids: object, vocab_size: object, embed_dim: object, scope: object = None, reuse: object = None
) -> object:
    """Looks each id up in a new table."""
    with variable_scope(scope, "EmbedSequence", reuse=reuse):
        return tf.nn.embedding_lookup(get_variable("embeddings", [vocab_size, embed_dim]), ids)


def end_points(collection: str) -> dict[str, object]:
    """The outputs that layers have put in a collection, by their scopes."""
    return dict(zip(*map(default_graph().get_collection, (f"{collection} names", collection))))


def one_hot_encoding(labels: object, num_classes: object, on_value: object = 1.0, off_value: object = 0.0) -> object:
    """Adds a last axis of `num_classes`."""
    return tf.one_hot(labels, num_classes, on_value, off_value)


def train_op(total_loss: object, optimizer: Any, global_step: object = None, variables: object = None) -> object:
    """The loss, as a tensor that also makes one step of training."""
    if isinstance(optimizer, Unknown):
        raise optimizer.blocks()
    counter = tf1.train.get_or_create_global_step() if global_step is None else global_step
    updates = default_graph().get_collection(GraphKeys.UPDATE_OPS)
    return tf1.with_dependencies([optimizer.minimize(total_loss, counter, variables), updates], as_tensor(total_loss))


def optimize_loss(
    loss: object, global_step: object, learning_rate: object, optimizer: Any, variables: object = None
) -> object:
    """The loss, as a tensor that also makes one step of training."""
    if isinstance(optimizer, str):
        optimizer = OPTIMIZERS.get("GradientDescent" if optimizer == "SGD" else optimizer) or unsupported(
            f"the optimizer {optimizer} is not supported"
        )
    return train_op(
        loss, optimizer if isinstance(optimizer, Object) else call(optimizer, learning_rate), global_step, variables
    )


_SHARED = "reuse=None, variables_collections=None, outputs_collections=None, trainable=True"
_WEIGHTS = (
    f"activation_fn: activation = '{RELU}', normalizer_fn=None, normalizer_params=None,"
    " weights_initializer: kernel_initializer = None, weights_regularizer: kernel_regularizer = None,"
    f" biases_initializer: bias_initializer = 'zeros', biases_regularizer: bias_regularizer = None, {_SHARED},"
    " scope: name = None"
)
_STEP = "stride: strides = 1, padding='SAME', data_format=None"
_CONV = f"num_outputs: filters, kernel_size, {_STEP}, rate: dilation_rate = 1, {_WEIGHTS}"
_POOL = (
    "kernel_size: pool_size, stride: strides = 2, padding='VALID', data_format=None, outputs_collections=None,"
    " scope: name = None"
)
_BATCH_NORM = (
    "decay=0.999, center=True, scale=False, epsilon=0.001, activation_fn: activation = None, param_initializers=None,"
    " param_regularizers=None, updates_collections='update_ops',"
    f" is_training: training = True, {_SHARED}, batch_weights=None,"
    " fused=None, data_format='NHWC', zero_debias_moving_mean=False, scope: name = None, renorm=False"
)
_NORM = f"center=True, scale=True, activation_fn: activation = None, {_SHARED}, scope: name = None"
_INSTANCE_NORM = (
    "center=True, scale=True, epsilon=1e-06, activation_fn: activation = None, param_initializers=None,"
    f" {_SHARED}, data_format='NHWC', scope: name = None"
)
_DROPOUT = "keep_prob=0.5, noise_shape=None, is_training: training = True, outputs_collections=None, scope: name = None"

ROWS: list[Entry] = [
    _layer("fully_connected", layers.Dense, "fully_connected", f"num_outputs: units, {_WEIGHTS}"),
    _layer("linear", layers.Dense, "fully_connected", f"num_outputs: units, {_WEIGHTS.replace(repr(RELU), 'None')}"),
    _layer("conv2d convolution2d", layers.Conv, "Conv", _CONV),
    _layer("conv1d convolution1d", layers.Conv, "Conv", _CONV, _rank=1),
    _layer("conv3d convolution3d", layers.Conv, "Conv", _CONV, _rank=3),
    _layer("convolution", layers.Conv, "Conv", _CONV, _rank=None),
    _layer(
        "conv2d_transpose convolution2d_transpose",
        layers.Conv,
        "Conv2d_transpose",
        f"num_outputs: filters, kernel_size, {_STEP}, {_WEIGHTS}",
        _kind="transpose",
    ),
    _layer(
        "separable_conv2d separable_convolution2d",
        layers.Conv,
        "SeparableConv2d",
        _CONV.replace("kernel_size,", "kernel_size, depth_multiplier=1,"),
        _kind="separable",
    ),
    _layer("max_pool2d", layers.Pooling, "MaxPool2D", _POOL),
    _layer("avg_pool2d", layers.Pooling, "AvgPool2D", _POOL, _kind="avg"),
    _layer("flatten", layers.Flatten, "Flatten", "outputs_collections=None, scope: name = None"),
    _layer("dropout", layers.Dropout, "Dropout", f"{_DROPOUT}, seed=None"),
    _layer(
        "batch_norm", layers.BatchNormalization, "BatchNorm", _BATCH_NORM, _affine=layers.LayerNormalization._affine
    ),
    _layer("layer_norm", layers.LayerNormalization, "LayerNorm", f"{_NORM}, begin_norm_axis=1, begin_params_axis=-1"),
    Routine(f"{_in_contrib('arg_scope')} compat.v1.contrib.framework.arg_scope", arg_scope),
    Routine(f"{_in_contrib('add_arg_scope')} compat.v1.contrib.framework.add_arg_scope", add_arg_scope),
    Routine(_in_contrib("repeat"), repeat),
    Routine(_in_contrib("stack"), stack),
    *(
        Routine(_in_contrib(f"{how}_regularizer"), regularizer, "scale, scope: _ = None", how=how)
        for how in ("l1", "l2")
    ),
    Routine(_in_contrib("apply_regularization"), apply_regularization),
    Routine(
        _in_contrib("embed_sequence"),
        embed_sequence,
        "ids, vocab_size, embed_dim, unique=False, initializer: _ = None, regularizer=None,"
        " trainable=True, scope=None, reuse=None",
    ),
    Routine(_in_contrib("one_hot_encoding"), one_hot_encoding),
    Routine(
        _in_contrib("optimize_loss"),
        optimize_loss,
        "loss, global_step, learning_rate, optimizer, gradient_noise_scale: _ = None, gradient_multipliers: _ = None,"
        " clip_gradients: _ = None, learning_rate_decay_fn: _ = None, update_ops: _ = None, variables=None,"
        " *, summaries: _ = None",
    ),
    Routine(
        "compat.v1.contrib.slim.learning.create_train_op compat.v1.contrib.training.create_train_op",
        train_op,
        "total_loss, optimizer, global_step=None, update_ops: _ = None, variables_to_train: variables = None,"
        " clip_gradient_norm: _ = 0, summarize_gradients: _ = False",
    ),
    Routine(
        " ".join(f"compat.v1.contrib.{name}" for name in ("slim.model_variable", "slim.variable")),
        get_variable,
        "name, shape=None, dtype=None, initializer=None, regularizer=None, trainable=True, collections=None,"
        " *, device: _ = None",
    ),
    Routine(
        "compat.v1.contrib.slim.utils.convert_collection_to_dict", end_points, "collection, clear_collection: _ = False"
    ),
    alias(_in_contrib("softmax"), "tensorflow.nn.softmax", "logits scope:"),
    collection_row(_in_framework("get_variables"), GraphKeys.GLOBAL_VARIABLES),
    collection_row(_in_framework("get_model_variables"), GraphKeys.MODEL_VARIABLES),
    collection_row(_in_framework("get_trainable_variables"), GraphKeys.TRAINABLE_VARIABLES),
    Property(_in_framework("get_variables_to_restore"), ignored),  # only a Saver reads it
    _layer("instance_norm", layers.InstanceNormalization, "InstanceNorm", _INSTANCE_NORM),
    _layer("max_pool3d", layers.Pooling, "MaxPool3D", _POOL, _rank=3),
    _layer("avg_pool3d", layers.Pooling, "AvgPool3D", _POOL, _rank=3, _kind="avg"),
]
