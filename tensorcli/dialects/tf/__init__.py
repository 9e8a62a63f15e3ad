"""TensorFlow."""

from tensorcli.dialects.tf.policy import POLICY

__all__ = ["POLICY"]


def spellings(path: str) -> tuple[str, ...]:
    """A 1.x name or signature is a row under "compat.v1."; whatever it lacks is shared with 2.x."""
    if path.startswith("compat.v1."):
        return path, path.removeprefix("compat.v1.")
    return path, f"compat.v1.{path}"
