import numpy as np
import scipy.sparse as sp
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

num_nodes, num_features, hidden, num_labels = 11, 7, 16, 3


def glorot(shape, name=None):
    limit = np.sqrt(6.0 / (shape[0] + shape[1]))
    return tf.Variable(tf.random_uniform(shape, minval=-limit, maxval=limit, dtype=tf.float32), name=name)


def sparse_to_tuple(mx):
    mx = mx.tocoo()
    return np.vstack((mx.row, mx.col)).transpose(), mx.data, mx.shape


def masked_loss(preds, labels, mask):
    loss = tf.nn.softmax_cross_entropy_with_logits(logits=preds, labels=labels)
    mask = tf.cast(mask, dtype=tf.float32)
    mask /= tf.reduce_mean(mask)
    loss *= mask
    return tf.reduce_mean(loss)


placeholders = {
    'support': tf.sparse_placeholder(tf.float32),
    'labels': tf.placeholder(tf.float32, shape=(None, num_labels)),
    'mask': tf.placeholder(tf.int32),
}
features = tf.SparseTensor(indices=[[0, 1], [2, 6], [5, 0], [10, 3]], values=[1., 2., 3., 4.],
                           dense_shape=[num_nodes, num_features])
dense_features = tf.sparse_tensor_to_dense(features)
top, bottom = tf.sparse_split(sp_input=features, num_split=2, axis=0)

w1, w2 = glorot([num_features, hidden], 'w1'), glorot([hidden, num_labels], 'w2')
projected = tf.sparse_tensor_dense_matmul(features, w1)
h1 = tf.nn.relu(tf.sparse_tensor_dense_matmul(placeholders['support'], projected))
logits = tf.sparse_tensor_dense_matmul(placeholders['support'], tf.matmul(h1, w2))
loss = masked_loss(logits, placeholders['labels'], placeholders['mask']) + 5e-4 * tf.nn.l2_loss(w1)
opt_op = tf.train.AdamOptimizer(learning_rate=0.01).minimize(loss)

adj = np.eye(num_nodes) + np.eye(num_nodes, k=1)
y_train = np.eye(num_labels)[np.arange(num_nodes) % num_labels]
feed_dict = dict()
feed_dict.update({placeholders['support']: sparse_to_tuple(sp.csr_matrix(adj))})
feed_dict.update({placeholders['labels']: y_train, placeholders['mask']: np.arange(num_nodes) < 6})

sess = tf.Session()
sess.run(tf.global_variables_initializer())
for epoch in range(2):
    outs = sess.run([opt_op, loss], feed_dict=feed_dict)
    print("Epoch:", '%04d' % (epoch + 1), "train_loss=", "{:.5f}".format(outs[1]))
upper = sess.run(tf.sparse.to_dense(top))
