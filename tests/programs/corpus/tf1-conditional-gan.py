import tensorflow.compat.v1 as tf
import numpy as np
tf.disable_v2_behavior()

mb_size = 12
Z_dim, X_dim, y_dim, h_dim = 10, 48, 5, 32


def linear(input_, output_size, scope=None):
    shape = input_.get_shape().as_list()
    with tf.variable_scope(scope or "Linear"):
        matrix = tf.get_variable("Matrix", [shape[1], output_size], tf.float32, tf.random_normal_initializer(stddev=0.02))
        bias = tf.get_variable("bias", [output_size], initializer=tf.constant_initializer(0.0))
        return tf.matmul(input_, matrix) + bias


def generator(z, y):
    h = tf.nn.relu(linear(tf.concat(axis=1, values=[z, y]), h_dim, 'h0'))
    return tf.nn.sigmoid(linear(h, X_dim, 'h1'))


def discriminator(x, y):
    h = tf.nn.softplus(linear(tf.concat([x, y], 1), h_dim, 'h0'))
    return linear(h, 1, 'h1')


def sample_Z(m, n):
    return np.random.uniform(-1., 1., size=[m, n])


X = tf.placeholder(tf.float32, shape=[None, X_dim])
y = tf.placeholder(tf.float32, shape=[None, y_dim])
Z = tf.placeholder(tf.float32, shape=[None, Z_dim])

with tf.variable_scope('G'):
    G_sample = generator(Z, y)
eps = tf.random_uniform([mb_size, 1], minval=0., maxval=1.)
X_inter = eps * X + (1. - eps) * G_sample
with tf.variable_scope('D') as scope:
    D_real = discriminator(X, y)
    scope.reuse_variables()
    D_fake = discriminator(G_sample, y)
    grad = tf.gradients(discriminator(X_inter, y), [X_inter])[0]

grad_norm = tf.sqrt(tf.reduce_sum(grad**2, axis=1))
D_loss = tf.reduce_mean(D_fake) - tf.reduce_mean(D_real) + 10 * tf.reduce_mean((grad_norm - 1)**2)
G_loss = -tf.reduce_mean(D_fake)
D_solver = tf.train.RMSPropOptimizer(1e-4).minimize(D_loss, var_list=tf.trainable_variables('D'))
G_solver = tf.train.RMSPropOptimizer(1e-4).minimize(G_loss, var_list=[v for v in tf.global_variables() if v.name.startswith('G/')])

sess = tf.Session()
sess.run(tf.global_variables_initializer())
for it in range(3):
    X_mb = np.random.rand(mb_size, X_dim)
    y_mb = np.eye(y_dim)[np.random.randint(0, y_dim, mb_size)]
    _, D_loss_curr = sess.run([D_solver, D_loss], feed_dict={X: X_mb, Z: sample_Z(mb_size, Z_dim), y: y_mb})
    _, G_loss_curr = sess.run([G_solver, G_loss], feed_dict={Z: sample_Z(mb_size, Z_dim), y: y_mb})
    print('Iter: {}; D loss: {:.4}; G_loss: {:.4}'.format(it, D_loss_curr, G_loss_curr))

y_sample = np.zeros(shape=[7, y_dim])
y_sample[:, 2] = 1
samples = sess.run(G_sample, feed_dict={Z: sample_Z(7, Z_dim), y: y_sample}).reshape(7, 6, 8)
