"""Gymnasium's and Gym's spaces, and environments by their spaces. Nothing is simulated."""

from tensorcli.dialects.numpy.policy import POLICY

__all__ = ["POLICY"]
