import numpy as np
import tensorflow as tf
from tensorflow.contrib import layers
from tensorflow.contrib.layers import fully_connected as fc


class VariationalAutoencoder(object):
    def __init__(self, n_z=5, learning_rate=1e-3):
        self.n_z = n_z
        self.x = tf.placeholder(name='x', dtype=tf.float32, shape=[None, 192])
        self.z_mu, self.z_log_var = self._encode(self.x)
        eps = tf.random_normal(shape=tf.shape(self.z_mu), mean=0, stddev=1, dtype=tf.float32)
        self.z = self.z_mu + tf.sqrt(tf.exp(self.z_log_var)) * eps
        self.x_hat = self._decode(self.z)

        recon = -tf.reduce_sum(self.x * tf.log(1e-10 + self.x_hat) + (1 - self.x) * tf.log(1e-10 + 1 - self.x_hat), 1)
        latent = -0.5 * tf.reduce_sum(1 + self.z_log_var - tf.square(self.z_mu) - tf.exp(self.z_log_var), axis=1)
        self.loss = tf.reduce_mean(recon + latent)
        self.train_op = layers.optimize_loss(self.loss, tf.train.get_or_create_global_step(), learning_rate, 'Adam')
        self.sess = tf.Session()
        self.sess.run(tf.global_variables_initializer())

    def _encode(self, x):
        net = tf.reshape(x, [-1, 12, 16, 1])
        net = layers.conv2d(net, 6, 5, stride=2, weights_initializer=layers.xavier_initializer_conv2d())
        net = layers.batch_norm(net, decay=0.9, updates_collections=None)
        net = layers.max_pool2d(net, 2)
        net = fc(layers.flatten(net), 24, scope='enc_fc', activation_fn=tf.nn.elu)
        return fc(net, self.n_z, activation_fn=None), fc(net, self.n_z, activation_fn=None)

    def _decode(self, z):
        net = tf.expand_dims(tf.expand_dims(z, 1), 1)
        net = layers.conv2d_transpose(net, 10, [3, 4], padding='VALID')
        net = layers.conv2d_transpose(net, 6, 3, stride=2)
        net = layers.conv2d_transpose(net, 1, 3, stride=2, activation_fn=tf.nn.sigmoid)
        return layers.flatten(net)

    def partial_fit(self, x):
        return self.sess.run(self.train_op, feed_dict={self.x: x})

    def generate(self, z):
        return self.sess.run(self.x_hat, feed_dict={self.z: z})

    def transform(self, x):
        return self.sess.run(self.z_mu, feed_dict={self.x: x})


data = (np.random.rand(27, 192) > 0.5).astype('float32')
vae = VariationalAutoencoder()
for offset in range(0, 27, 10):
    cost = vae.partial_fit(data[offset:offset + 10])
codes = vae.transform(data)
samples = vae.generate(np.random.normal(size=[6, vae.n_z]))
canvas = np.empty((2 * 12, 3 * 16))
for i in range(2):
    for j in range(3):
        canvas[i * 12:(i + 1) * 12, j * 16:(j + 1) * 16] = samples[i * 3 + j].reshape(12, 16)
