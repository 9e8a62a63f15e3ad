import numpy as np
import tensorflow as tf

PARAMS = {'hidden_units': [12, 9], 'n_classes': 3, 'filters': 6}


def input_fn(signals, labels, batch_size):
    dataset = tf.data.Dataset.from_tensor_slices(({'signal': signals}, labels))
    dataset = dataset.shuffle(100).repeat(2).batch(batch_size)
    return dataset.make_one_shot_iterator().get_next()


def model_fn(features, labels, mode, params):
    net = tf.layers.conv1d(features['signal'], filters=params['filters'], kernel_size=5, activation=tf.nn.relu)
    net = tf.layers.max_pooling1d(net, pool_size=2, strides=2, padding='same')
    net = tf.reshape(net, [-1, 13 * params['filters']])
    for units in params['hidden_units']:
        net = tf.layers.dense(net, units=units, activation=tf.nn.relu)
    net = tf.layers.dropout(net, 0.1, training=mode == tf.estimator.ModeKeys.TRAIN)
    logits = tf.layers.dense(net, params['n_classes'], activation=None)
    predictions = {'class_ids': tf.argmax(logits, 1)[:, tf.newaxis], 'probabilities': tf.nn.softmax(logits)}
    if mode == tf.estimator.ModeKeys.PREDICT:
        return tf.estimator.EstimatorSpec(mode, predictions=predictions)
    loss = tf.losses.softmax_cross_entropy(onehot_labels=tf.one_hot(labels, depth=3), logits=logits)
    train_op = tf.train.AdagradOptimizer(0.1).minimize(loss, global_step=tf.train.get_or_create_global_step())
    return tf.estimator.EstimatorSpec(mode, predictions=predictions, loss=loss, train_op=train_op)


train_x = np.random.randn(22, 30, 4).astype(np.float32)
train_y = np.random.randint(0, 3, size=22)

# run the model function by hand, to debug it outside of an Estimator
features, labels = input_fn(train_x, train_y, 8)
spec = model_fn(features, labels, tf.estimator.ModeKeys.TRAIN, PARAMS)
with tf.train.MonitoredTrainingSession() as sess:
    while not sess.should_stop():
        _, loss_value = sess.run([spec.train_op, spec.loss])
        print('loss = %.4f' % loss_value)
