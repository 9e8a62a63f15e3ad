from functools import partial

import jax
import jax.numpy as jnp


@jax.jit
def forward(w, x, key, training):
    h = jax.nn.relu(x @ w)
    if training:
        keep = jax.random.bernoulli(key, 0.9, h.shape)
        h = jnp.where(keep, h / 0.9, 0.0)
    return h


w_key, drop_key = jax.random.split(jax.random.PRNGKey(0))
w = jax.random.normal(w_key, (7, 12))
out = forward(w, jnp.ones((5, 7)), drop_key, training=True)
