"""Shapes that people declare, in jaxtyping annotations and in comments. They supply shapes, and are checked."""
