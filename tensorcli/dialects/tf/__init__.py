"""TensorFlow."""

from functools import cache

from tensorcli.dialects.tf.mode import follows_version_1
from tensorcli.dialects.tf.policy import POLICY

__all__ = ["POLICY"]

_V1, _V2 = "compat.v1", "compat.v2"

# TensorFlow's private modules, and the public namespace that has their names. "*" is any other module.
_PRIVATE = {
    "python.ops.nn python.ops.nn_ops python.ops.nn_impl python.ops.gen_nn_ops python.ops.embedding_ops": "nn",
    "python.ops.rnn": "nn",
    "python.ops.rnn_cell python.ops.rnn_cell_impl": "nn.rnn_cell",
    "python.ops.image_ops": "image",
    "python.ops.losses python.ops.losses.losses": "losses",
    "python.ops.metrics": "metrics",
    "python.layers.*": "layers",
    "python.training.*": "train",
    "python.platform.flags": "flags",
    "python.platform.app": "app",
    "python.platform.gfile": "gfile",
    "python.platform.tf_logging": "logging",
    "python.util.nest contrib.framework.nest": "nest",
    "python.keras contrib.keras": "keras",
    "python.data python.data.ops.dataset_ops": "data",
    "python.framework.errors": "errors",
    "python.ops.* python.framework.* python.client.* python.eager.*": "",
}
_PUBLIC = {module: public for modules, public in _PRIVATE.items() for module in modules.split()}
_PACKAGES = {module.rsplit(".", depth)[0] for module in _PUBLIC for depth in (1, 2) if module.startswith("python")}


def spellings(path: str) -> tuple[str, ...]:
    """A 1.x name or signature is a row under "compat.v1."; whatever it lacks is shared with 2.x."""
    return _spellings(path, follows_version_1())


@cache
def _spellings(path: str, prefer_old: bool) -> tuple[str, ...]:
    for version in (_V1, _V2):
        if path.startswith(f"{version}."):
            return _spellings(path.removeprefix(f"{version}."), version == _V1)
    parts = path.split(".")
    for length in range(len(parts), 1, -1):
        for module in (parts[:length], [*parts[: length - 1], "*"]):
            if (public := _PUBLIC.get(".".join(module))) is not None:
                inner = ".".join([public, *parts[length:]]).strip(".")
                return _spellings(inner, True) if inner else (_V1,)
    if path == _V2 or path in _PACKAGES:
        return (_V1,)  # any namespace will do: its members are spelled anew
    return (f"{_V1}.{path}", path) if prefer_old else (path, f"{_V1}.{path}")
