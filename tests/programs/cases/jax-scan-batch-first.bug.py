import jax
import jax.numpy as jnp

BATCH, STEPS, FEATURES, HIDDEN = 4, 9, 3, 16
k1, k2, k3 = jax.random.split(jax.random.key(0), 3)
w_in = jax.random.normal(k1, (FEATURES, HIDDEN))
w_rec = 0.1 * jax.random.normal(k2, (HIDDEN, HIDDEN))


def cell(h, x):
    h = jnp.tanh(x @ w_in + h @ w_rec)
    return h, h


inputs = jax.random.normal(k3, (BATCH, STEPS, FEATURES))
last, states = jax.lax.scan(cell, jnp.zeros((BATCH, HIDDEN)), inputs)
