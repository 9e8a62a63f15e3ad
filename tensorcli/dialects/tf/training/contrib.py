"""Names in tf.contrib for what is defined elsewhere."""

from tensorcli.binding.rows import Link

_LINKS = {
    # Programs also import names from the modules that define them.
    "layers.python.layers layers.layers layers.initializers layers.regularizers": "compat.v1.contrib.layers",
    "layers.utils": "compat.v1.contrib.slim.utils",
    "framework.python.ops": "compat.v1.contrib.framework",
    "rnn.python.ops rnn.rnn rnn.rnn_cell rnn.core_rnn_cell": "compat.v1.contrib.rnn",
    "slim.xavier_initializer slim.xavier_initializer_conv2d": "compat.v1.contrib.layers.xavier_initializer",
    "slim.variance_scaling_initializer": "compat.v1.contrib.layers.variance_scaling_initializer",
    "slim.get_or_create_global_step framework.get_or_create_global_step": "compat.v1.train.get_or_create_global_step",
    "slim.create_global_step framework.create_global_step": "compat.v1.train.create_global_step",
    "slim.get_global_step framework.get_global_step": "compat.v1.train.get_global_step",
    "eager.Variable": "compat.v2.Variable",
    "eager.GradientTape": "GradientTape",
    "eager.defun": "function",
    "eager.enable_eager_execution": "compat.v1.enable_eager_execution",
    "eager.Iterator": "compat.v1.data.make_one_shot_iterator",
}
ROWS = [
    Link(" ".join(f"compat.v1.contrib.{name}" for name in names.split()), f"tensorflow.{target}")
    for names, target in _LINKS.items()
]
