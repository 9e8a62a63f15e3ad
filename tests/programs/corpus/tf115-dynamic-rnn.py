import tensorflow as tf
import numpy as np

n_steps = 12
n_inputs = 5
n_neurons = 20
n_layers = 2
n_outputs = 3

tf.reset_default_graph()
X = tf.placeholder(tf.float32, [None, n_steps, n_inputs], name="X")
y = tf.placeholder(tf.int32, [None], name="y")
seq_length = tf.placeholder(tf.int32, [None])
keep_prob = tf.placeholder_with_default(1.0, shape=())


def make_cell():
    cell = tf.nn.rnn_cell.LSTMCell(num_units=n_neurons, state_is_tuple=True)
    return tf.nn.rnn_cell.DropoutWrapper(cell, output_keep_prob=keep_prob)


multi_cell = tf.nn.rnn_cell.MultiRNNCell([make_cell() for _ in range(n_layers)])
outputs, states = tf.nn.dynamic_rnn(multi_cell, X, sequence_length=seq_length, dtype=tf.float32)

# the output at the last real step of every sequence
index = tf.range(0, tf.shape(outputs)[0]) * n_steps + (seq_length - 1)
last = tf.gather(tf.reshape(outputs, [-1, n_neurons]), index)
features = tf.concat([last, states[-1].c], axis=1)

weight = tf.Variable(tf.truncated_normal([2 * n_neurons, n_outputs], stddev=0.1))
bias = tf.Variable(tf.constant(0.1, shape=[n_outputs]))
logits = tf.matmul(features, weight) + bias
xentropy = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=logits)
loss = tf.reduce_mean(xentropy, name="loss")
training_op = tf.train.RMSPropOptimizer(0.01).minimize(loss)
correct = tf.nn.in_top_k(logits, y, 1)
accuracy = tf.reduce_mean(tf.cast(correct, tf.float32))

X_train = np.random.randn(38, n_steps, n_inputs)
y_train = np.random.randint(n_outputs, size=38)
lengths = np.random.randint(4, n_steps + 1, size=38)

init = tf.global_variables_initializer()
with tf.Session() as sess:
    init.run()
    for epoch in range(2):
        for idx in np.array_split(np.random.permutation(len(X_train)), 4):
            sess.run(training_op, feed_dict={X: X_train[idx], y: y_train[idx], seq_length: lengths[idx], keep_prob: 0.5})
        acc_train = accuracy.eval(feed_dict={X: X_train, y: y_train, seq_length: lengths})
        print(epoch, "Train accuracy:", acc_train)
    outputs_val = outputs.eval({X: X_train[:6], seq_length: lengths[:6]})
