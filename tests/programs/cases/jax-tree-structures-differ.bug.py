import flax.linen as nn
import jax
import jax.numpy as jnp

model = nn.Sequential([nn.Dense(8), nn.relu, nn.Dense(1)])
x, y = jnp.ones((6, 3)), jnp.zeros((6, 1))
variables = model.init(jax.random.key(0), x)


def loss_fn(params):
    return jnp.mean((model.apply({"params": params}, x) - y) ** 2)


grads = jax.grad(loss_fn)(variables["params"])
params = jax.tree_util.tree_map(lambda p, g: p - 0.01 * g, variables, grads)
