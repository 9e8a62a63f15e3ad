import jax
import jax.numpy as jnp
import optax


@jax.jit
def token_loss(logits, targets):
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, targets)
    real = targets != 0
    return losses[real].mean()


logits = jax.random.normal(jax.random.key(0), (3, 5, 11))
targets = jnp.array([[4, 2, 9, 0, 0], [1, 1, 3, 7, 0], [5, 0, 0, 0, 0]])
loss = token_loss(logits, targets)
