"""The `jax` package itself: transformations, pytrees, and its random, nn and lax."""

from tensorcli.dialects.jax.policy import POLICY

__all__ = ["POLICY"]
