import numpy as np
import tensorflow as tf
from tensorflow.contrib.rnn import GRUCell
from tensorflow.python.ops.rnn import bidirectional_dynamic_rnn as bi_rnn

NUM_WORDS = 80
SEQUENCE_LENGTH = 15
EMBEDDING_DIM = 10
HIDDEN_SIZE = 12
ATTENTION_SIZE = 7


def attention(inputs, attention_size):
    if isinstance(inputs, tuple):
        inputs = tf.concat(inputs, 2)
    depth = inputs.shape[2].value
    w = tf.Variable(tf.random_normal([depth, attention_size], stddev=0.1))
    b = tf.Variable(tf.zeros([attention_size]))
    u = tf.Variable(tf.random_normal([attention_size], stddev=0.1))
    hidden = tf.tanh(tf.tensordot(inputs, w, axes=1) + b)
    alphas = tf.nn.softmax(tf.tensordot(hidden, u, axes=1), name='alphas')
    return tf.reduce_sum(inputs * tf.expand_dims(alphas, -1), 1), alphas


with tf.name_scope('Inputs'):
    batch_ph = tf.placeholder(tf.int32, [None, SEQUENCE_LENGTH], name='batch_ph')
    target_ph = tf.placeholder(tf.float32, [None], name='target_ph')
    keep_prob_ph = tf.placeholder(tf.float32, name='keep_prob_ph')

embeddings = tf.get_variable('embeddings', shape=[NUM_WORDS, EMBEDDING_DIM],
                             initializer=tf.contrib.layers.xavier_initializer())
embedded = tf.nn.embedding_lookup(embeddings, batch_ph)
lengths = tf.to_int32(tf.reduce_sum(tf.sign(batch_ph), reduction_indices=1))
rnn_outputs, _ = bi_rnn(GRUCell(HIDDEN_SIZE), GRUCell(HIDDEN_SIZE),
                        inputs=embedded, sequence_length=lengths, dtype=tf.float32)
tf.summary.histogram('RNN_outputs', rnn_outputs)
context, alphas = attention(rnn_outputs, ATTENTION_SIZE)
drop = tf.nn.dropout(context, keep_prob_ph)

W = tf.Variable(tf.truncated_normal([HIDDEN_SIZE * 2, 1], stddev=0.1))
y_hat = tf.squeeze(tf.matmul(drop, W), axis=1)
loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(logits=y_hat, labels=target_ph))
optimizer = tf.train.AdamOptimizer(learning_rate=1e-3).minimize(loss)
merged = tf.summary.merge_all()

reviews = [[4, 8, 15], [16, 23, 42, 7, 9], [3, 3], [61, 2, 5, 70]]
X_train = np.array([r + [0] * (SEQUENCE_LENGTH - len(r)) for r in reviews])
y_train = np.array([1, 0, 0, 1])

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for epoch in range(2):
        loss_tr, _, summary = sess.run([loss, optimizer, merged],
                                       feed_dict={batch_ph: X_train, target_ph: y_train, keep_prob_ph: 0.8})
    weights = sess.run(alphas, {batch_ph: X_train[:1]})
