import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

NUM_CLASSES = 4


def add_noise(image):
    return (image + np.random.normal(0, 0.01, image.shape)).astype(np.float32)


def preprocess(image, mask):
    image = tf.image.convert_image_dtype(image, tf.float32)
    image = tf.py_func(add_noise, [image], tf.float32)
    image.set_shape([20, 30, 3])
    image = tf.image.resize_images(image, [16, 24])
    return tf.image.per_image_standardization(image), mask


def conv_bn(x, channels, stride, name):
    with tf.variable_scope(name):
        kernel = tf.get_variable('weights', [3, 3, x.get_shape()[-1], channels])
        x = tf.nn.conv2d(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), kernel, [1, stride, stride, 1], 'VALID')
        mean, variance = tf.nn.moments(x, axes=[0, 1, 2])
        beta = tf.get_variable('beta', [channels], initializer=tf.zeros_initializer())
        return tf.nn.relu(tf.nn.batch_normalization(x, mean, variance, beta, None, 1e-5))


def upsample(x, like, name):
    kernel = tf.get_variable(name, [4, 4, like.get_shape()[3].value, x.get_shape()[3].value])
    return tf.nn.conv2d_transpose(x, kernel, output_shape=tf.shape(like), strides=[1, 2, 2, 1], padding='SAME')


images = np.random.randint(0, 255, (13, 20, 30, 3), dtype=np.uint8)
masks = np.random.randint(0, NUM_CLASSES, (13, 16, 24, 1)).astype(np.int32)
dataset = tf.data.Dataset.from_tensor_slices((images, masks)).map(preprocess).batch(5).prefetch(1)
iterator = tf.data.make_initializable_iterator(dataset)
image_batch, mask_batch = iterator.get_next()

down1 = conv_bn(image_batch, 6, 1, 'down1')
down2 = conv_bn(down1, 10, 2, 'down2')
fused = tf.add(upsample(down2, down1, 'up1'), down1, name='fuse')
logits = tf.nn.atrous_conv2d(fused, tf.get_variable('score', [3, 3, 6, NUM_CLASSES]), rate=2, padding='SAME')
annotation = tf.expand_dims(tf.argmax(logits, dimension=3), dim=3)
loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(
    logits=logits, labels=tf.squeeze(mask_batch, squeeze_dims=[3])))
train_op = tf.train.MomentumOptimizer(0.01, momentum=0.9).minimize(loss)
tf.summary.image('input', image_batch, max_outputs=2)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for epoch in range(2):
        sess.run(iterator.initializer)
        while True:
            try:
                _, loss_value, predicted = sess.run([train_op, loss, annotation])
            except tf.errors.OutOfRangeError:
                break
        print('epoch', epoch, loss_value)
