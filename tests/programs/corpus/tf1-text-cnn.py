import datetime

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

config = dict(sequence_length=17, num_classes=2, vocab_size=60, embedding_size=10, filter_sizes="3,4,5", num_filters=6)


class TextCNN(object):
    def __init__(self, sequence_length, num_classes, vocab_size, embedding_size, filter_sizes, num_filters):
        self.tokens = tf.placeholder(tf.int32, [None, sequence_length], name="tokens")
        self.labels = tf.placeholder(tf.float32, [None, num_classes], name="labels")
        table = tf.Variable(tf.random_uniform([vocab_size, embedding_size], -1.0, 1.0), name="table")
        image = tf.expand_dims(tf.nn.embedding_lookup(table, self.tokens), -1)

        branches = []
        for size in map(int, filter_sizes.split(",")):
            with tf.name_scope("branch-%s" % size):
                kernel = tf.Variable(tf.truncated_normal([size, embedding_size, 1, num_filters], stddev=0.1))
                conv = tf.nn.relu(tf.nn.conv2d(image, filter=kernel, strides=[1, 1, 1, 1], padding="VALID"))
                branches.append(tf.nn.max_pool(conv, [1, sequence_length - size + 1, 1, 1], [1, 1, 1, 1], 'VALID'))
        total = num_filters * len(branches)
        flat = tf.reshape(tf.concat(branches, 3), [-1, total])

        W = tf.get_variable("W", shape=[total, num_classes], initializer=tf.glorot_uniform_initializer())
        b = tf.Variable(tf.constant(0.1, shape=[num_classes]), name="b")
        self.scores = tf.nn.xw_plus_b(flat, W, b, name="scores")
        tf.add_to_collection("losses", 0.01 * tf.nn.l2_loss(W))
        tf.add_to_collection("losses", tf.losses.softmax_cross_entropy(self.labels, self.scores))
        self.loss = tf.add_n(tf.get_collection("losses"))


def batch_iter(x, y, batch_size, num_epochs):
    per_epoch = int((len(x) - 1) / batch_size) + 1
    for epoch in range(num_epochs):
        order = np.random.permutation(np.arange(len(x)))
        for n in range(per_epoch):
            rows = order[n * batch_size:min((n + 1) * batch_size, len(x))]
            yield x[rows], y[rows]


x_train = np.random.randint(60, size=(23, 17))
y_train = np.concatenate([[[0, 1] for _ in range(12)], [[1, 0] for _ in range(11)]], 0)

sess = tf.Session(config=tf.ConfigProto(log_device_placement=False))
with sess.as_default():
    cnn = TextCNN(**config)
    global_step = tf.Variable(0, name="global_step", trainable=False)
    optimizer = tf.train.AdamOptimizer(1e-3)
    train_op = optimizer.apply_gradients(optimizer.compute_gradients(cnn.loss), global_step=global_step)
    summary_op = tf.summary.merge([tf.summary.scalar("loss", cnn.loss)])
    saver = tf.train.Saver(tf.global_variables(), max_to_keep=5)
    sess.run(tf.global_variables_initializer())
    for x_batch, y_batch in batch_iter(x_train, y_train, 8, 2):
        _, summaries, loss = sess.run([train_op, summary_op, cnn.loss], {cnn.tokens: x_batch, cnn.labels: y_batch})
        print("{}: step {}, loss {:g}".format(datetime.datetime.now().isoformat(), tf.train.global_step(sess, global_step), loss))
    scores = cnn.scores.eval({cnn.tokens: x_train[:3]})
