import numpy as np
import tensorflow.compat.v1 as tf
tf.disable_eager_execution()


class DataSet(object):
    def __init__(self, images, labels):
        self.images, self.labels = images, labels
        self._index = 0

    @property
    def num_examples(self):
        return self.images.shape[0]

    def next_batch(self, batch_size):
        start = self._index
        self._index = end = min(start + batch_size, self.num_examples)
        if end == self.num_examples:
            self._index = 0
        return self.images[start:end], self.labels[start:end]


def weight_variable(shape):
    return tf.Variable(tf.truncated_normal(shape, stddev=0.1))

def bias_variable(shape):
    return tf.Variable(tf.constant(0.1, shape=shape))

def conv2d(x, W):
    return tf.nn.conv2d(x, W, strides=[1, 1, 1, 1], padding='SAME')

def max_pool_2x2(x):
    return tf.nn.max_pool(x, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding='SAME')


train = DataSet(np.random.rand(35, 468), np.identity(10)[np.random.randint(10, size=35)])

x = tf.placeholder(tf.float32, shape=[None, 468])
y_ = tf.placeholder(tf.float32, shape=[None, 10])
x_image = tf.reshape(x, [-1, 18, 26, 1])

W_conv1 = weight_variable([5, 5, 1, 6])
b_conv1 = bias_variable([6])
h_pool1 = max_pool_2x2(tf.nn.relu(conv2d(x_image, W_conv1) + b_conv1))
norm1 = tf.nn.lrn(h_pool1, 4, bias=1.0, alpha=0.001 / 9.0, beta=0.75)

W_conv2 = weight_variable([3, 3, 6, 12])
b_conv2 = bias_variable([12])
h_pool2 = max_pool_2x2(tf.nn.relu(tf.nn.bias_add(conv2d(norm1, W_conv2), b_conv2)))

W_fc1 = weight_variable([5 * 7 * 12, 32])
b_fc1 = bias_variable([32])
h_pool2_flat = tf.reshape(h_pool2, [-1, W_fc1.get_shape().as_list()[0]])
h_fc1 = tf.nn.relu(tf.matmul(h_pool2_flat, W_fc1) + b_fc1)
keep_prob = tf.placeholder(tf.float32)
h_fc1_drop = tf.nn.dropout(h_fc1, keep_prob)
y_conv = tf.add(tf.matmul(h_fc1_drop, weight_variable([32, 10])), bias_variable([10]))

cross_entropy = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(labels=y_, logits=y_conv))
train_step = tf.train.AdamOptimizer(1e-4).minimize(cross_entropy)
accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(y_conv, 1), tf.argmax(y_, 1)), tf.float32))

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for i in range(6):
        batch = train.next_batch(16)
        if i % 3 == 0:
            print('step %d, training accuracy %g' % (i, accuracy.eval({x: batch[0], y_: batch[1], keep_prob: 1.0})))
        train_step.run(feed_dict={x: batch[0], y_: batch[1], keep_prob: 0.5})
