import jax
import jax.numpy as jnp


@jax.jit
def step(position, action):
    moved = position + 0.1 * action
    done = jnp.linalg.norm(moved) > 1.0
    position = jax.lax.cond(done, lambda: jnp.zeros(2), lambda: moved)
    return position, done


position = jnp.zeros(3)
key = jax.random.key(0)
for t in range(5):
    key, subkey = jax.random.split(key)
    position, done = step(position, jax.random.uniform(subkey, (3,), minval=-1, maxval=1))
