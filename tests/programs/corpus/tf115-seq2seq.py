import numpy as np
import tensorflow as tf
from tensorflow.python.layers.core import Dense

PAD, GO, EOS = 0, 1, 2
src_vocab, tgt_vocab = 30, 26
embed_dim, rnn_size = 10, 12

source = tf.placeholder(tf.int32, [None, None], name='source')
target = tf.placeholder(tf.int32, [None, 6], name='target')
source_len = tf.placeholder(tf.int32, (None,), name='source_len')
batch_size = tf.shape(source)[0]
target_len = tf.fill([batch_size], 6)

with tf.variable_scope('encoder'):
    enc_input = tf.contrib.layers.embed_sequence(source, src_vocab, embed_dim)
    (out_fw, out_bw), (state_fw, state_bw) = tf.nn.bidirectional_dynamic_rnn(
        tf.contrib.rnn.LSTMCell(rnn_size), tf.contrib.rnn.LSTMCell(rnn_size),
        enc_input, sequence_length=source_len, dtype=tf.float32)
    memory = tf.concat((out_fw, out_bw), 2)
    enc_state = tf.contrib.rnn.LSTMStateTuple(c=tf.concat((state_fw.c, state_bw.c), 1),
                                              h=tf.concat((state_fw.h, state_bw.h), 1))

with tf.variable_scope('decoder'):
    dec_ids = tf.concat([tf.fill([batch_size, 1], GO), target[:, :-1]], 1)
    dec_embeddings = tf.Variable(tf.random_uniform([tgt_vocab, embed_dim], -1.0, 1.0))
    dec_input = tf.nn.embedding_lookup(dec_embeddings, dec_ids)
    helper = tf.contrib.seq2seq.TrainingHelper(dec_input, target_len, time_major=False)
    decoder = tf.contrib.seq2seq.BasicDecoder(tf.contrib.rnn.LSTMCell(rnn_size * 2), helper, enc_state,
                                              output_layer=Dense(tgt_vocab))
    decoded, _, _ = tf.contrib.seq2seq.dynamic_decode(decoder, impute_finished=True)

logits = tf.identity(decoded.rnn_output, 'logits')
masks = tf.sequence_mask(target_len, 6, dtype=tf.float32)
cost = tf.contrib.seq2seq.sequence_loss(logits, target, masks)
optimizer = tf.train.AdamOptimizer(0.001)
capped = [(tf.clip_by_value(g, -5., 5.), v) for g, v in optimizer.compute_gradients(cost) if g is not None]
train_op = optimizer.apply_gradients(capped)


def get_batches(sources, targets, size):
    for i in range(0, len(sources), size):
        batch = sources[i:i + size]
        yield batch, targets[i:i + size], [batch.shape[1]] * len(batch)


sources = np.random.randint(3, src_vocab, (19, 9))
targets = np.random.randint(3, tgt_vocab, (19, 6))
sess = tf.InteractiveSession()
tf.global_variables_initializer().run()
for i, (src, tgt, lens) in enumerate(get_batches(sources, targets, 8)):
    _, loss = sess.run([train_op, cost], {source: src, target: tgt, source_len: lens})
    print('Batch {:>3} - Loss: {:>6.3f}'.format(i, loss))
sess.close()
