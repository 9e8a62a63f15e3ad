import time

import tensorflow as tf
from tensorflow.keras import layers

BATCH_SIZE = 8
EPOCHS = 1
noise_dim = 20


def build_generator():
    model = tf.keras.Sequential()
    model.add(layers.Dense(3 * 5 * 16, use_bias=False, input_shape=(noise_dim,)))
    model.add(layers.BatchNormalization(momentum=0.8))
    model.add(layers.LeakyReLU())
    model.add(layers.Reshape((3, 5, 16)))
    model.add(layers.Conv2DTranspose(6, (5, 5), strides=(2, 2), padding='same'))
    assert model.output_shape == (None, 6, 10, 6)
    model.add(layers.UpSampling2D())
    model.add(layers.Conv2D(1, 3, padding='same', activation='tanh'))
    return model


def build_discriminator():
    return tf.keras.Sequential([
        layers.Conv2D(6, (5, 5), strides=(2, 2), padding='same', input_shape=[12, 20, 1]),
        layers.LeakyReLU(0.2),
        layers.Dropout(0.3),
        layers.Flatten(),
        layers.Dense(1),
    ])


G, D = build_generator(), build_discriminator()
bce = tf.keras.losses.BinaryCrossentropy(from_logits=True)
g_opt, d_opt = tf.keras.optimizers.Adam(1e-4), tf.keras.optimizers.Adam(2e-4, beta_1=0.5)


@tf.function(reduce_retracing=True)
def train_step(real):
    n = tf.shape(real)[0]
    with tf.GradientTape() as g_tape, tf.GradientTape() as d_tape:
        fake = G(tf.random.normal([n, noise_dim]), training=True)
        scores = D(tf.concat([real, fake], axis=0), training=True)
        labels = tf.concat([tf.ones((n, 1)), tf.zeros((n, 1))], axis=0)
        d_loss = bce(labels, scores)
        g_loss = bce(tf.ones_like(scores[n:]), scores[n:])
    g_opt.apply_gradients(zip(g_tape.gradient(g_loss, G.trainable_variables), G.trainable_variables))
    d_opt.apply_gradients(zip(d_tape.gradient(d_loss, D.trainable_variables), D.trainable_variables))
    return g_loss, d_loss


train_images = tf.random.uniform([19, 12, 20, 1], -1, 1)
dataset = tf.data.Dataset.from_tensor_slices(train_images).shuffle(100).batch(BATCH_SIZE)
for epoch in range(EPOCHS):
    start = time.time()
    for image_batch in dataset:
        g_loss, d_loss = train_step(image_batch)
    print('Epoch {} took {:.1f} s: G {:.3f}, D {:.3f}'.format(epoch + 1, time.time() - start, g_loss, d_loss))

samples = G(tf.random.normal([4, noise_dim]), training=False)
first = samples[0, :, :, 0] * 127.5 + 127.5
