# predict the next value of a sine wave, time-major
import numpy as np
import tensorflow as tf

num_steps, batch_size, state_size = 10, 5, 14
t = np.linspace(0, 30, 101)
series = np.column_stack([np.sin(t), np.cos(t), t / 30])

x_batches = series[:-1].reshape(-1, num_steps, 3)
y_batches = series[1:, 0].reshape(-1, num_steps, 1)

graph = tf.Graph()
with graph.as_default():
    x = tf.placeholder(tf.float32, [batch_size, num_steps, 3], name='x')
    y = tf.placeholder(tf.float32, [batch_size, num_steps, 1], name='y')
    init_state = tf.placeholder(tf.float32, [2, batch_size, state_size])
    c, h = tf.unstack(init_state, axis=0)

    cell = tf.contrib.rnn.OutputProjectionWrapper(tf.nn.rnn_cell.BasicLSTMCell(state_size), output_size=1)
    outputs, final_state = tf.nn.dynamic_rnn(cell, tf.transpose(x, perm=[1, 0, 2]), time_major=True,
                                             initial_state=tf.nn.rnn_cell.LSTMStateTuple(c, h))
    predictions = tf.transpose(outputs, [1, 0, 2], name='predictions')
    loss = tf.losses.mean_squared_error(labels=y, predictions=predictions)

    global_step = tf.Variable(0, trainable=False)
    lr = tf.train.exponential_decay(0.01, global_step, 100, 0.96, staircase=True)
    train_step = tf.train.AdamOptimizer(lr).minimize(loss, global_step=global_step)
    saver = tf.train.Saver(max_to_keep=3)
    init = tf.global_variables_initializer()

with tf.Session(graph=graph) as session:
    session.run(init)
    current = np.zeros((2, batch_size, state_size))
    for i in range(0, len(x_batches), batch_size):
        mse, current, _ = session.run([loss, final_state, train_step], feed_dict={
            x: x_batches[i:i + batch_size], y: y_batches[i:i + batch_size], init_state: current})
        print(i, "\tMSE:", mse)
    out = graph.get_tensor_by_name('predictions:0')
    y_pred = session.run(out, {'x:0': x_batches[-batch_size:], init_state: current})
residual = y_pred.ravel() - y_batches[-batch_size:].ravel()
