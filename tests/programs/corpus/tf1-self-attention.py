import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


class Hyperparams:
    vocab_size = 37
    maxlen = 9
    d_model = 24
    num_heads = 4
    num_blocks = 2


hp = Hyperparams()


def shape_list(x):
    dynamic = tf.shape(x)
    return [dynamic[i] if s is None else s for i, s in enumerate(x.shape.as_list())]


def project(x, units, scope):
    *start, nx = shape_list(x)
    w = tf.get_variable(scope, [nx, units])
    return tf.reshape(tf.matmul(tf.reshape(x, [-1, nx]), w), start + [units])


def normalize(x, epsilon=1e-8):
    mean, variance = tf.nn.moments(x, [-1], keep_dims=True)
    gamma = tf.Variable(tf.ones(x.get_shape()[-1:]))
    return gamma * (x - mean) * tf.rsqrt(variance + epsilon)


def multihead_attention(x, num_heads):
    Q, K, V = [tf.concat(tf.split(project(x, hp.d_model, n), num_heads, axis=2), axis=0) for n in "qkv"]
    scores = tf.matmul(Q, tf.transpose(K, [0, 2, 1])) / (K.get_shape().as_list()[-1] ** 0.5)
    tril = tf.matrix_band_part(tf.ones_like(scores[0, :, :]), -1, 0)
    masks = tf.tile(tf.expand_dims(tril, 0), [tf.shape(scores)[0], 1, 1])
    scores = tf.where(tf.equal(masks, 0), tf.ones_like(scores) * -1e9, scores)
    out = tf.matmul(tf.nn.softmax(scores), V)
    return normalize(x + tf.concat(tf.split(out, num_heads, axis=0), axis=2))


ids = tf.placeholder(tf.int32, shape=(None, hp.maxlen))
next_ids = tf.placeholder(tf.int32, shape=(None, hp.maxlen))
wte = tf.get_variable('wte', [hp.vocab_size, hp.d_model])
wpe = tf.get_variable('wpe', [hp.maxlen, hp.d_model])
h = tf.gather(wte, ids) + wpe
for i in range(hp.num_blocks):
    with tf.variable_scope("block_{}".format(i)):
        h = multihead_attention(h, hp.num_heads)
        h += project(tf.nn.relu(project(h, 40, 'ff1')), hp.d_model, 'ff2')

logits = tf.einsum('ntd,vd->ntv', h, wte)
istarget = tf.to_float(tf.not_equal(next_ids, 0))
ce = tf.nn.softmax_cross_entropy_with_logits_v2(logits=logits, labels=tf.one_hot(next_ids, depth=hp.vocab_size))
mean_loss = tf.reduce_sum(ce * istarget) / tf.reduce_sum(istarget)
train_op = tf.train.GradientDescentOptimizer(0.01).minimize(mean_loss)
sample = tf.multinomial(logits[:, -1, :], num_samples=1)

corpus = np.random.randint(1, hp.vocab_size, (5, hp.maxlen + 1))
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    sess.run(train_op, {ids: corpus[:, :-1], next_ids: corpus[:, 1:]})
    drawn = sess.run(sample, {ids: corpus[:2, 1:]})
