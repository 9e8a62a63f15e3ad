"""Convolutional classifier with the tf.layers API."""
from __future__ import absolute_import, division, print_function

import numpy as np
import tensorflow as tf

tf.logging.set_verbosity(tf.logging.ERROR)

learning_rate = 0.001
batch_size = 16
num_input = 20 * 28
num_classes = 10


def conv_net(x, n_classes, dropout, reuse, is_training):
    with tf.variable_scope('ConvNet', reuse=reuse):
        x = tf.reshape(x, shape=[-1, 20, 28, 1])
        conv1 = tf.layers.conv2d(x, 8, 5, padding='same', activation=tf.nn.relu)
        pool1 = tf.layers.max_pooling2d(conv1, 2, 2)
        conv2 = tf.layers.conv2d(inputs=pool1, filters=12, kernel_size=[3, 3], use_bias=False)
        conv2 = tf.nn.relu(tf.layers.batch_normalization(conv2, training=is_training))
        pool2 = tf.layers.average_pooling2d(inputs=conv2, pool_size=[2, 2], strides=2)
        flat = tf.reshape(pool2, [-1, 4 * 6 * 12])
        fc1 = tf.layers.dense(flat, 32, activation=tf.nn.relu)
        fc1 = tf.layers.dropout(fc1, rate=dropout, training=is_training)
        return tf.layers.dense(fc1, n_classes)


X = tf.placeholder(tf.float32, [None, num_input])
Y = tf.placeholder(tf.int64, [None])
logits_train = conv_net(X, num_classes, 0.25, reuse=False, is_training=True)
logits_test = conv_net(X, num_classes, 0.25, reuse=True, is_training=False)

loss_op = tf.losses.sparse_softmax_cross_entropy(labels=Y, logits=logits_train)
with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
    train_op = tf.train.AdamOptimizer(learning_rate).minimize(loss_op, global_step=tf.train.get_or_create_global_step())
pred_classes = tf.argmax(logits_test, axis=1)
acc, acc_update = tf.metrics.accuracy(labels=Y, predictions=pred_classes)

images = np.random.rand(41, num_input).astype(np.float32)
labels = np.random.randint(0, num_classes, 41)

with tf.Session() as sess:
    sess.run(tf.group(tf.global_variables_initializer(), tf.local_variables_initializer()))
    for epoch in range(2):
        for start in range(0, len(images), batch_size):
            end = start + batch_size
            _, loss = sess.run([train_op, loss_op], feed_dict={X: images[start:end], Y: labels[start:end]})
        print("Epoch " + str(epoch) + ", Minibatch Loss= " + "{:.4f}".format(loss))
    predictions, _ = sess.run([pred_classes, acc_update], feed_dict={X: images[:7], Y: labels[:7]})
    print("Testing Accuracy:", sess.run(acc))
