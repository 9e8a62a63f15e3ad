import jax
import jax.numpy as jnp
import numpy as np


def predict(params, x):
    return 1 / (1 + jnp.exp(-(x @ params["w"] + params["b"])))


def loss_fn(params, x, y):
    p = predict(params, x)
    return -jnp.mean(y * jnp.log(p) + (1 - y) * jnp.log(1 - p))


rng = np.random.default_rng(0)
x = rng.normal(size=(20, 3))
y = (x[:, 0] > 0).astype(np.float32)
params = {"w": jnp.zeros(3), "b": 0.0}
for step in range(10):
    grads = jax.grad(loss_fn)(params, x, y)
    params = jax.tree.map(lambda p, g: p - 0.1 * g, params, grads)
