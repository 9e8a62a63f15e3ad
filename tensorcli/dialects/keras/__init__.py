"""Keras 2 and 3. Its tensors are TensorFlow's."""

from tensorcli.dialects.tf.policy import POLICY

__all__ = ["POLICY"]

_IN_SOURCE = "activations callbacks initializers layers losses metrics models ops optimizers regularizers saving utils"

# Where older versions kept things, and where they are here. The longest match wins.
_MOVED = {
    **dict.fromkeys(
        (
            f"layers.{name}"
            for name in [
                "advanced_activations",
                "convolutional",
                "convolutional_recurrent",
                "core",
                "cudnn_recurrent",
                "embeddings",
                "experimental",
                "experimental.preprocessing",
                "local",
                "merging",
                "noise",
                "normalization",
                "normalization.batch_normalization",
                "pooling",
                "preprocessing",
                "recurrent",
                "wrappers",
            ]
        ),
        "layers",
    ),
    **dict.fromkeys(("engine.topology", "engine.base_layer", "engine.input_layer", "engine"), "layers"),
    **dict.fromkeys(("engine.training", "engine.sequential", "engine.network"), "models"),
    **dict.fromkeys(
        (f"utils.{name}_utils" for name in ("np", "vis", "data", "generic", "layer", "image", "multi_gpu")), "utils"
    ),
    **dict.fromkeys(("optimizers.legacy", "optimizers.experimental"), "optimizers"),
    **{f"src.{name}": name for name in _IN_SOURCE.split()},
    "backend.tensorflow_backend": "backend",
    "backend.common": "backend",
    "objectives": "losses",
    "initializations": "initializers",
    "mixed_precision.experimental": "mixed_precision",
}


def spellings(path: str) -> tuple[str, ...]:
    if path == "src":
        return ("layers",)  # any namespace will do: its members are spelled anew
    parts = path.split(".")
    for length in range(min(len(parts), 3), 0, -1):
        moved = _MOVED.get(".".join(parts[:length]))
        if moved is not None:
            return (".".join([moved, *parts[length:]]),)
    return (path,)
