import numpy as np
import tensorflow as tf

n_users, n_items, rank = 13, 9, 4
n_ratings = 40

users = tf.constant(np.random.randint(n_users, size=n_ratings))
items = tf.constant(np.random.randint(n_items, size=n_ratings))
ratings = tf.convert_to_tensor(np.random.randint(1, 6, n_ratings), dtype=tf.float32)
indices = tf.stack([users, items], axis=1)

init = tf.initializers.GlorotNormal()
U = tf.Variable(init(shape=(n_users, rank)))
V = tf.Variable(init(shape=(n_items, rank)))
user_bias = tf.Variable(tf.zeros((n_users, 1)))
item_bias = tf.Variable(tf.zeros(n_items))
params = [U, V, user_bias, item_bias]
opt = tf.optimizers.SGD(learning_rate=0.05)


def predict():
    return tf.linalg.matmul(U, V, transpose_b=True) + user_bias + item_bias


@tf.function
def step():
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.math.squared_difference(tf.gather_nd(predict(), indices), ratings))
        loss += 1e-3 * tf.add_n([tf.nn.l2_loss(p) for p in params])
    grads, _ = tf.clip_by_global_norm(tape.gradient(loss, params), 1.0)
    opt.apply_gradients(zip(grads, params))
    return loss


for i in range(1, 51):
    loss = step()
    if i % 25 == 0:
        print("step: %i, loss: %f" % (i, loss))

seen = tf.scatter_nd(indices, tf.ones_like(ratings), shape=[n_users, n_items]) > 0
ranking = tf.argsort(tf.where(seen, -np.inf, predict()), direction="DESCENDING")[:, :3]
# a new user's factors, by ridge regression on their ratings of every item
new_ratings = tf.random.uniform([n_items, 1], 1, 5)
gram = tf.transpose(V) @ V + 0.1 * tf.eye(rank)
new_user = tf.linalg.solve(gram, tf.matmul(V, new_ratings, transpose_a=True))
new_scores = tf.linalg.matvec(V, tf.squeeze(new_user))
