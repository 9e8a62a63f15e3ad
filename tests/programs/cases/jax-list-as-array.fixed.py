import jax
import jax.numpy as jnp

key = jax.random.key(3)
weights = jax.random.normal(key, (5, 2))
errors = []
for fold in range(3):
    x = jax.random.normal(jax.random.fold_in(key, fold), (8, 5))
    errors.append(jnp.square(x @ weights).mean())
average = jnp.mean(jnp.array(errors))
