"""Ops that name their axes in a pattern, as einops does."""
