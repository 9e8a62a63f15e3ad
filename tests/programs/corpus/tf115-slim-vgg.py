import numpy as np
import tensorflow as tf
import tensorflow.contrib.slim as slim

HEIGHT, WIDTH, NUM_CLASSES = 24, 32, 7


def inception_block(net, scope):
    with tf.variable_scope(scope):
        branch_0 = slim.conv2d(net, 4, [1, 1], scope='b0')
        branch_1 = slim.conv2d(net, 6, [1, 5], scope='b1')
        branch_2 = slim.avg_pool2d(net, [3, 3], stride=1, padding='SAME', scope='b2')
        return tf.concat(axis=3, values=[branch_0, branch_1, branch_2])


def tiny_vgg(inputs, is_training=True):
    end_points = {}
    with slim.arg_scope([slim.conv2d, slim.fully_connected],
                        activation_fn=tf.nn.relu,
                        weights_initializer=tf.truncated_normal_initializer(0.0, 0.01),
                        weights_regularizer=slim.l2_regularizer(0.0005)):
        net = slim.repeat(inputs, 2, slim.conv2d, 8, [3, 3], scope='conv1')
        net = slim.max_pool2d(net, [2, 2], scope='pool1')
        net = end_points['mixed'] = inception_block(net, 'mixed')
        with slim.arg_scope([slim.conv2d], padding='VALID', normalizer_fn=slim.batch_norm):
            net = slim.conv2d(net, 10, 3, stride=2, scope='conv2')
            net = slim.conv2d(net, 20, [5, 7], scope='fc3')
        net = tf.squeeze(net, [1, 2], name='squeezed')
        net = slim.dropout(slim.flatten(net), 0.5, is_training=is_training)
        net = slim.stack(net, slim.fully_connected, [16, 12], scope='fc')
        net = slim.fully_connected(net, NUM_CLASSES, activation_fn=None, scope='logits')
    return net, end_points


with tf.Graph().as_default():
    images = tf.placeholder(tf.float32, shape=(None, HEIGHT, WIDTH, 3))
    labels = tf.placeholder(tf.int32, shape=(None,))
    logits, end_points = tiny_vgg(images)
    one_hot_labels = slim.one_hot_encoding(labels, NUM_CLASSES)
    tf.losses.softmax_cross_entropy(one_hot_labels, logits)
    total_loss = tf.losses.get_total_loss()
    tf.summary.scalar('losses/total', total_loss)
    train_op = slim.learning.create_train_op(total_loss, tf.train.MomentumOptimizer(0.01, 0.9))
    saver = tf.train.Saver(slim.get_model_variables())

    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        feed = {images: np.random.rand(5, HEIGHT, WIDTH, 3), labels: [0, 3, 6, 1, 2]}
        for step in range(2):
            print('step', step, 'loss', sess.run(train_op, feed))
        mixed = sess.run(end_points['mixed'], feed)
