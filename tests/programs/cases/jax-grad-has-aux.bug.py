import jax
import jax.numpy as jnp
import optax


def loss_fn(params, x, labels):
    logits = x @ params["w"] + params["b"]
    loss = optax.softmax_cross_entropy(logits, jax.nn.one_hot(labels, 3)).mean()
    return loss, (logits.argmax(-1) == labels).mean()


@jax.jit
def update(params, opt_state, x, labels):
    (loss, accuracy), grads = jax.value_and_grad(loss_fn)(params, x, labels)
    updates, opt_state = optimizer.update(grads, opt_state)
    return optax.apply_updates(params, updates), opt_state, loss


x = jax.random.normal(jax.random.key(0), (12, 5))
labels = jnp.arange(12) % 3
params = {"w": jnp.zeros((5, 3)), "b": jnp.zeros(3)}
optimizer = optax.adam(1e-2)
opt_state = optimizer.init(params)
for epoch in range(50):
    params, opt_state, loss = update(params, opt_state, x, labels)
    if epoch % 10 == 0:
        print(f"epoch {epoch}: {loss:.3f}")
