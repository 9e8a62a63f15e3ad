import jax
import jax.numpy as jnp

MAX_LENGTH, WIDTH = 12, 6
token_key, position_key = jax.random.split(jax.random.key(0))
token_table = jax.random.normal(token_key, (50, WIDTH))
position_table = jax.random.normal(position_key, (MAX_LENGTH, WIDTH))


def embed(tokens):
    return token_table[tokens] + position_table[jnp.arange(tokens.shape[1])]


embedded = embed(jnp.ones((2, 12), dtype=jnp.int32))
