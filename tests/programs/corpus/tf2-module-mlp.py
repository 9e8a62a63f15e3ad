import numpy as np
import tensorflow as tf


class Linear(tf.Module):
    def __init__(self, n_in, n_out, activation=tf.identity, name=None):
        super().__init__(name=name)
        self.w = tf.Variable(tf.random.normal([n_in, n_out], stddev=0.1), name='w')
        self.b = tf.Variable(tf.zeros([n_out]), name='b')
        self.activation = activation

    def __call__(self, x):
        return self.activation(tf.matmul(x, self.w) + self.b)


class MLP(tf.Module):
    def __init__(self):
        super().__init__()
        self.stack = [Linear(35, 20, tf.nn.relu), Linear(20, 12, tf.nn.tanh), Linear(12, 4)]

    @tf.function(input_signature=[tf.TensorSpec(shape=[None, 5, 7], dtype=tf.float32)])
    def __call__(self, x):
        x = tf.reshape(x, [-1, 35])
        for layer in self.stack:
            x = layer(x)
        return x


def accuracy(logits, y):
    return tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, axis=1), y), tf.float32))


x_train = np.random.rand(43, 5, 7).astype(np.float32)
y_train = np.random.randint(0, 4, 43)
train_data = tf.data.Dataset.from_tensor_slices((x_train, y_train)).shuffle(50).batch(16)

model = MLP()
for epoch in range(2):
    losses = []
    for x_batch, y_batch in train_data:
        with tf.GradientTape() as tape:
            logits = model(x_batch)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y_batch, logits=logits))
        for variable, grad in zip(model.trainable_variables, tape.gradient(loss, model.trainable_variables)):
            variable.assign_sub(0.1 * grad)
        losses.append(loss.numpy())
    tf.print("epoch", epoch, "loss", np.mean(losses), "accuracy", accuracy(model(x_train), y_train))
