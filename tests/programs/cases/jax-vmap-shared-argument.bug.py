import jax
import jax.numpy as jnp


def mahalanobis(x, precision):
    return jnp.sqrt(x @ precision @ x)


samples = jax.random.normal(jax.random.key(1), (30, 4))
centred = samples - samples.mean(axis=0)
precision = jnp.linalg.inv(centred.T @ centred / 30)
distances = jax.vmap(mahalanobis)(centred, precision)
outliers = distances > 3.0
