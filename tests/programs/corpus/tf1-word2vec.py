import collections
import math
import random

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

words = ("the king is a strong man and the queen is a wise woman while the boy is a young man "
         "and the girl is a young woman who will be queen one day").split()
count = [['UNK', -1]] + collections.Counter(words).most_common(14)
dictionary = {word: i for i, (word, _) in enumerate(count)}
data = [dictionary.get(word, 0) for word in words]

vocabulary_size = 15
batch_size = 8
embedding_size = 12
num_sampled = 5
valid_examples = np.random.choice(10, 3, replace=False)


def generate_batch(batch_size):
    batch = np.ndarray(shape=(batch_size), dtype=np.int32)
    labels = np.ndarray(shape=(batch_size, 1), dtype=np.int32)
    for i in range(batch_size):
        center = random.randint(1, len(data) - 2)
        batch[i] = data[center]
        labels[i, 0] = data[center + random.choice([-1, 1])]
    return batch, labels


graph = tf.Graph()
with graph.as_default(), tf.device('/cpu:0'):
    train_inputs = tf.placeholder(tf.int32, shape=[batch_size])
    train_labels = tf.placeholder(tf.int32, shape=[batch_size, 1])
    valid_dataset = tf.constant(valid_examples, dtype=tf.int32)

    embeddings = tf.Variable(tf.random_uniform([vocabulary_size, embedding_size], -1.0, 1.0))
    embed = tf.nn.embedding_lookup(embeddings, train_inputs)
    nce_weights = tf.Variable(tf.truncated_normal([vocabulary_size, embedding_size], stddev=1.0 / math.sqrt(embedding_size)))
    nce_biases = tf.Variable(tf.zeros([vocabulary_size]))
    loss = tf.reduce_mean(tf.nn.nce_loss(weights=nce_weights, biases=nce_biases, labels=train_labels, inputs=embed,
                                         num_sampled=num_sampled, num_classes=vocabulary_size))
    optimizer = tf.train.GradientDescentOptimizer(1.0).minimize(loss)

    norm = tf.sqrt(tf.reduce_sum(tf.square(embeddings), 1, keep_dims=True))
    normalized = embeddings / norm
    similarity = tf.matmul(tf.nn.embedding_lookup(normalized, valid_dataset), normalized, transpose_b=True)
    init = tf.global_variables_initializer()

with tf.Session(graph=graph) as session:
    init.run()
    average_loss = 0
    for step in range(20):
        batch_inputs, batch_labels = generate_batch(batch_size)
        _, loss_val = session.run([optimizer, loss], {train_inputs: batch_inputs, train_labels: batch_labels})
        average_loss += loss_val
    sim = similarity.eval()
    for i in range(len(valid_examples)):
        nearest = (-sim[i, :]).argsort()[1:5]
        print('Nearest to %s:' % count[valid_examples[i]][0], [count[k][0] for k in nearest])
    final_embeddings = normalized.eval()
