"""Frozen TensorFlow graphs: their shapes, why a runtime refuses one, and the repair."""
