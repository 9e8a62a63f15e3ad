"""JAX, Flax and Optax."""
