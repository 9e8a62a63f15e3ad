import tensorflow.compat.v1 as tf
import numpy as np

tf.disable_v2_behavior()

T, D, H = 6, 4, 9
inputs = tf.placeholder(tf.float32, [None, T, D])
is_training = tf.placeholder(tf.bool, [])

noisy = tf.cond(is_training, lambda: inputs + tf.random_normal(tf.shape(inputs), stddev=0.1), lambda: inputs)
time_major = tf.transpose(noisy, [1, 0, 2])

W_x = tf.get_variable("W_x", shape=[D, H])
W_h = tf.get_variable("W_h", initializer=tf.eye(H))
h0 = tf.zeros(tf.stack([tf.shape(inputs)[0], H]))


def step(h, x_t):
    return tf.tanh(tf.matmul(x_t, W_x) + tf.matmul(h, W_h))


# the same recurrence twice: with scan, and with while_loop
scanned = tf.scan(step, time_major, initializer=h0)


def body(t, h, history):
    h = step(h, time_major[t])
    return t + 1, h, history.write(t, h)


_, h_last, history = tf.while_loop(lambda t, *_: t < T, body, [tf.constant(0), h0, tf.TensorArray(tf.float32, size=T)])
looped = history.stack()
looped.set_shape([T, None, H])
difference = tf.reduce_max(tf.abs(scanned - looped))

W_out = tf.get_variable("W_out", [H, 3])
per_step = tf.map_fn(lambda h: tf.matmul(h, W_out), scanned)
grams = tf.map_fn(lambda m: tf.matmul(m, m, transpose_a=True), inputs)

i0, rows0 = tf.constant(0), tf.ones([1, D])
_, rows = tf.while_loop(lambda i, m: tf.less(i, 3), lambda i, m: [i + 1, tf.concat([m, m], axis=0)],
                        loop_vars=[i0, rows0], shape_invariants=[i0.get_shape(), tf.TensorShape([None, D])])

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    feed = {inputs: np.random.randn(5, T, D), is_training: True}
    diff, steps, gram_values, last = sess.run([difference, per_step, grams, h_last], feed)
    print(diff, steps.shape, gram_values.shape, rows.eval().shape)
