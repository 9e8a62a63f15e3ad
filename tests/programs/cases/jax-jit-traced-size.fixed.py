import jax
import jax.numpy as jnp


def class_means(features, labels, num_classes):
    members = jax.nn.one_hot(labels, num_classes)
    return members.T @ features / jnp.maximum(members.sum(0), 1)[:, None]


fast_means = jax.jit(class_means, static_argnums=2)
features = jax.random.normal(jax.random.key(0), (10, 6))
labels = jnp.arange(10) % 4
prototypes = fast_means(features, labels, 4)
