import jax
import jax.numpy as jnp


def augment(key, image):
    flip_key, noise_key = jax.random.split(key)
    image = jnp.where(jax.random.bernoulli(flip_key), image[:, ::-1], image)
    return image + 0.05 * jax.random.normal(noise_key, image.shape)


images = jnp.ones((6, 8, 8, 3))
keys = jax.random.split(jax.random.PRNGKey(0))
augmented = jax.vmap(augment)(keys, images)
