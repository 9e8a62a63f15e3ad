import jax.numpy as jnp
from jax import random


def init_layer(key, fan_in, fan_out):
    return {"w": random.normal(key, (fan_in, fan_out)) * jnp.sqrt(2 / fan_in), "b": jnp.zeros(fan_out)}


key = random.PRNGKey(42)
layers = []
for fan_in, fan_out in [(10, 32), (32, 4)]:
    subkey = random.split(key)
    layers.append(init_layer(subkey, fan_in, fan_out))
hidden = jnp.ones((5, 10)) @ layers[0]["w"] + layers[0]["b"]
