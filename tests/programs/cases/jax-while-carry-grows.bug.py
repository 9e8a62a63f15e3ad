import jax.numpy as jnp
from jax import lax


def square_roots(targets):
    def unfinished(state):
        guess, count = state
        return (jnp.abs(guess**2 - targets).max() > 1e-4) & (count < 20)

    def improve(state):
        guess, count = state
        return (guess + targets / guess) / 2, count + 1

    return lax.while_loop(unfinished, improve, (1.0, 0))


roots, steps = square_roots(jnp.array([2.0, 9.0, 30.0]))
