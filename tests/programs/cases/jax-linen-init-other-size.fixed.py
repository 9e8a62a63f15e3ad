import jax
import jax.numpy as jnp
import optax
from flax import linen as nn
from flax.training.train_state import TrainState


class Classifier(nn.Module):
    hidden: int = 16
    classes: int = 5

    def setup(self):
        self.encoder = nn.Dense(self.hidden)
        self.dropout = nn.Dropout(0.1)
        self.head = nn.Dense(self.classes)

    def __call__(self, x, deterministic=True):
        x = nn.gelu(self.encoder(x.reshape(x.shape[0], -1)))
        return self.head(self.dropout(x, deterministic=deterministic))


@jax.jit
def train_step(state, batch, key):
    def loss_fn(params):
        logits = state.apply_fn({"params": params}, batch["image"], False, rngs={"dropout": key})
        return optax.softmax_cross_entropy_with_integer_labels(logits, batch["label"]).mean()

    loss, grads = jax.value_and_grad(loss_fn)(state.params)
    return state.apply_gradients(grads=grads), loss


key = jax.random.key(0)
model = Classifier()
params = model.init(key, jnp.ones((1, 8, 8, 3)))["params"]
tx = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(optax.cosine_decay_schedule(1e-3, 100)))
state = TrainState.create(apply_fn=model.apply, params=params, tx=tx)
batch = {"image": jax.random.uniform(key, (6, 8, 8, 3)), "label": jnp.arange(6) % 5}
for step in range(4):
    state, loss = train_step(state, batch, jax.random.fold_in(key, step))
