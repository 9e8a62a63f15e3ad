"""A three-layer network in course notation: one example per column."""
import math
import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.framework import ops

tf.disable_eager_execution()


def initialize_parameters(layer_dims):
    parameters = {}
    for l in range(1, len(layer_dims)):
        parameters['W' + str(l)] = tf.get_variable('W' + str(l), [layer_dims[l], layer_dims[l - 1]])
        parameters['b' + str(l)] = tf.get_variable('b' + str(l), [layer_dims[l], 1], initializer=tf.zeros_initializer())
    return parameters


def forward_propagation(X, parameters):
    A1 = tf.nn.relu(tf.add(tf.matmul(parameters['W1'], X), parameters['b1']))
    A2 = tf.nn.relu(tf.add(tf.matmul(parameters['W2'], A1), parameters['b2']))
    return tf.add(tf.matmul(parameters['W3'], A2), parameters['b3'])


def random_mini_batches(X, Y, size):
    m = X.shape[1]
    permutation = list(np.random.permutation(m))
    X, Y = X[:, permutation], Y[:, permutation].reshape((Y.shape[0], m))
    full = math.floor(m / size)
    batches = [(X[:, k * size:(k + 1) * size], Y[:, k * size:(k + 1) * size]) for k in range(full)]
    if m % size != 0:
        batches.append((X[:, full * size:], Y[:, full * size:]))
    return batches


def model(X_train, Y_train, learning_rate=0.0001, num_epochs=2, minibatch_size=16, print_cost=True):
    ops.reset_default_graph()
    (n_x, m) = X_train.shape
    X = tf.placeholder(tf.float32, [n_x, None], name="X")
    Y = tf.placeholder(tf.float32, [Y_train.shape[0], None], name="Y")
    parameters = initialize_parameters([n_x, 25, 12, 6])
    Z3 = forward_propagation(X, parameters)
    cost = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(logits=tf.transpose(Z3), labels=tf.transpose(Y)))
    optimizer = tf.train.AdamOptimizer(learning_rate=learning_rate).minimize(cost)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for epoch in range(num_epochs):
            epoch_cost = 0.
            for (mb_X, mb_Y) in random_mini_batches(X_train, Y_train, minibatch_size):
                _, mb_cost = sess.run([optimizer, cost], feed_dict={X: mb_X, Y: mb_Y})
                epoch_cost += mb_cost / int(m / minibatch_size)
            if print_cost == True:
                print("Cost after epoch %i: %f" % (epoch, epoch_cost))
        return sess.run(parameters)


X_orig = np.random.randint(0, 255, (42, 4, 5, 3))
Y_orig = np.random.randint(0, 6, (1, 42))
X_train = X_orig.reshape(X_orig.shape[0], -1).T / 255.
Y_train = np.eye(6)[Y_orig.reshape(-1)].T
parameters = model(X_train, Y_train)
W1 = parameters['W1']
