'''
Reads every image row by row with a bidirectional LSTM.
'''
from __future__ import print_function
import tensorflow as tf
from tensorflow.contrib import rnn
import numpy as np

batch_size = 8
num_input = 14   # columns
timesteps = 6    # rows
num_hidden = 16
num_classes = 10

X = tf.placeholder("float", [None, timesteps, num_input])
Y = tf.placeholder("float", [None, num_classes])

weights = {'out': tf.Variable(tf.random_normal([2*num_hidden, num_classes]))}
biases = {'out': tf.Variable(tf.random_normal([num_classes]))}


def BiRNN(x, weights, biases):
    x = tf.transpose(x, [1, 0, 2])
    x = tf.reshape(x, [-1, num_input])
    x = tf.split(x, timesteps, 0)
    first, _ = rnn.static_rnn(rnn.GRUCell(9), x, dtype=tf.float32)
    fw = rnn.BasicLSTMCell(num_hidden, forget_bias=1.0)
    bw = rnn.BasicLSTMCell(num_hidden, forget_bias=1.0)
    outputs, _, _ = rnn.static_bidirectional_rnn(fw, bw, first, dtype=tf.float32)
    return tf.matmul(outputs[-1], weights['out']) + biases['out']


logits = BiRNN(X, weights, biases)
prediction = tf.nn.softmax(logits)
loss_op = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(logits=logits, labels=Y))
train_op = tf.train.GradientDescentOptimizer(learning_rate=0.001).minimize(loss_op)
correct_pred = tf.equal(tf.argmax(prediction, 1), tf.argmax(Y, 1))
accuracy = tf.reduce_mean(tf.cast(correct_pred, tf.float32))

data = np.random.rand(32, 84)
targets = np.eye(num_classes)[np.random.randint(0, num_classes, 32)]

with tf.Session() as sess:
    sess.run(tf.initialize_all_variables())
    step = 0
    while step * batch_size < len(data):
        batch_x = data[step*batch_size:(step+1)*batch_size]
        batch_y = targets[step*batch_size:(step+1)*batch_size]
        batch_x = batch_x.reshape((batch_size, timesteps, num_input))
        sess.run(train_op, feed_dict={X: batch_x, Y: batch_y})
        step += 1
    print("Optimization Finished!")
    test_data = data[:5].reshape((-1, timesteps, num_input))
    print("Testing Accuracy:", sess.run(accuracy, feed_dict={X: test_data, Y: targets[:5]}))
