import tensorflow as tf
import numpy as np

flags = tf.app.flags
flags.DEFINE_integer("batch_size", 6, "Images in a batch")
flags.DEFINE_integer("z_dim", 20, "Size of the noise vector")
flags.DEFINE_float("learning_rate", 0.0002, "Learning rate for Adam")
FLAGS = flags.FLAGS


def lrelu(x, leak=0.2):
    return tf.maximum(x, leak * x)


def generator(z, reuse=False):
    with tf.variable_scope("generator", reuse=reuse):
        x = tf.layers.dense(z, units=4 * 5 * 16)
        x = tf.reshape(x, (-1, 4, 5, 16))
        x = lrelu(tf.layers.batch_normalization(x, training=True))
        x = lrelu(tf.layers.conv2d_transpose(x, 8, 5, strides=2, padding='same'))
        x = tf.layers.conv2d_transpose(x, 3, [4, 4], strides=(2, 2), padding='same')
        return tf.tanh(x)


def discriminator(img):
    with tf.variable_scope("discriminator", reuse=tf.AUTO_REUSE):
        x = tf.layers.conv2d(img, 8, 5, 2, 'same', activation=lrelu, name='conv1')
        x = tf.layers.conv2d(x, 12, 3, 2, 'valid', activation=tf.nn.leaky_relu, name='conv2')
        return tf.layers.dense(tf.layers.flatten(x), 1, name='out')


def main(_):
    real = tf.placeholder(tf.float32, (None, 16, 20, 3), name='input_real')
    z = tf.placeholder(tf.float32, (None, FLAGS.z_dim), name='input_z')
    fake = generator(z)
    d_real, d_fake = discriminator(real), discriminator(fake)
    d_loss = (tf.losses.sigmoid_cross_entropy(tf.ones_like(d_real) * 0.9, d_real)
              + tf.losses.sigmoid_cross_entropy(tf.zeros_like(d_fake), d_fake))
    g_loss = tf.losses.sigmoid_cross_entropy(tf.ones_like(d_fake), d_fake)

    t_vars = tf.trainable_variables()
    d_vars = [var for var in t_vars if var.name.startswith('discriminator')]
    g_vars = tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, scope='generator')
    d_opt = tf.train.AdamOptimizer(FLAGS.learning_rate, beta1=0.5).minimize(d_loss, var_list=d_vars)
    g_opt = tf.train.AdamOptimizer(FLAGS.learning_rate, beta1=0.5).minimize(g_loss, var_list=g_vars)

    data = np.random.rand(18, 960)
    config = tf.ConfigProto(allow_soft_placement=True)
    config.gpu_options.allow_growth = True
    with tf.Session(config=config) as sess:
        sess.run(tf.global_variables_initializer())
        for i in range(data.shape[0] // FLAGS.batch_size):
            batch = data[i * FLAGS.batch_size:(i + 1) * FLAGS.batch_size].reshape(-1, 16, 20, 3) * 2 - 1
            batch_z = np.random.uniform(-1, 1, size=(FLAGS.batch_size, FLAGS.z_dim))
            sess.run(d_opt, feed_dict={real: batch, z: batch_z})
            sess.run(g_opt, feed_dict={z: batch_z})
        print("Generator Loss: {:.4f}".format(g_loss.eval({z: batch_z})))


if __name__ == '__main__':
    main(None)
