import argparse

import numpy as np
import tensorflow as tf
from tensorflow.contrib import legacy_seq2seq, rnn

parser = argparse.ArgumentParser()
parser.add_argument('--rnn_size', type=int, default=16, help='size of the hidden state')
parser.add_argument('--num_layers', type=int, default=2)
parser.add_argument('--model', type=str, default='gru', help='rnn, gru or lstm')
parser.add_argument('--batch_size', type=int, default=4)
parser.add_argument('--seq_length', type=int, default=7)
args = parser.parse_args()


class Model():
    def __init__(self, args):
        cell_fn = {'rnn': rnn.BasicRNNCell, 'gru': rnn.GRUCell, 'lstm': rnn.BasicLSTMCell}[args.model]
        self.cell = cell = rnn.MultiRNNCell([cell_fn(args.rnn_size) for _ in range(args.num_layers)])
        self.input_data = tf.placeholder(tf.int32, [args.batch_size, args.seq_length])
        self.targets = tf.placeholder(tf.int32, [args.batch_size, args.seq_length])
        self.initial_state = state = cell.zero_state(args.batch_size, tf.float32)

        with tf.device("/cpu:0"):
            embedding = tf.get_variable("embedding", [args.vocab_size, 11])
            inputs = tf.nn.embedding_lookup(embedding, self.input_data)
        outputs = []
        with tf.variable_scope("RNN"):
            for t in range(args.seq_length):
                if t > 0:
                    tf.get_variable_scope().reuse_variables()
                out, state = cell(inputs[:, t, :], state)
                outputs.append(out)
        self.final_state = state
        output = tf.reshape(tf.concat(outputs, 1), [-1, args.rnn_size])
        softmax_w = tf.get_variable("softmax_w", [args.rnn_size, args.vocab_size])
        softmax_b = tf.get_variable("softmax_b", [args.vocab_size])
        self.logits = tf.nn.xw_plus_b(output, softmax_w, softmax_b)
        loss = legacy_seq2seq.sequence_loss_by_example(
            [self.logits], [tf.reshape(self.targets, [-1])], [tf.ones([args.batch_size * args.seq_length])])
        self.cost = tf.reduce_sum(loss) / args.batch_size / args.seq_length
        self.lr = tf.Variable(0.0, trainable=False)
        tvars = tf.trainable_variables()
        grads, _ = tf.clip_by_global_norm(tf.gradients(self.cost, tvars), 5.)
        self.train_op = tf.train.AdamOptimizer(self.lr).apply_gradients(zip(grads, tvars))


text = "the quick brown fox jumps over the lazy dog. " * 2
chars = sorted(set(text))
vocab = dict(zip(chars, range(len(chars))))
args.vocab_size = len(chars)
tensor = np.array(list(map(vocab.get, text)))
num_batches = int(tensor.size / (args.batch_size * args.seq_length))
xdata = tensor[:num_batches * args.batch_size * args.seq_length]
ydata = np.roll(xdata, -1)
x_batches = np.split(xdata.reshape(args.batch_size, -1), num_batches, 1)
y_batches = np.split(ydata.reshape(args.batch_size, -1), num_batches, 1)

model = Model(args)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for e in range(2):
        sess.run(tf.assign(model.lr, 0.002 * (0.97 ** e)))
        state = sess.run(model.initial_state)
        for x, y in zip(x_batches, y_batches):
            feed = {model.input_data: x, model.targets: y, model.initial_state: state}
            train_loss, state, _ = sess.run([model.cost, model.final_state, model.train_op], feed)
        print("epoch %d, train_loss = %.3f" % (e, train_loss))
