"""Flax: linen, NNX and the training state."""

from tensorcli.dialects.jax.policy import POLICY

__all__ = ["POLICY"]
