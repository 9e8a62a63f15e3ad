import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers

latent_dim = 3


class Reparameterize(layers.Layer):
    def call(self, inputs):
        mu, log_var = inputs
        return mu + tf.exp(0.5 * log_var) * tf.random.normal(shape=(tf.shape(mu)[0], tf.shape(mu)[1]))


enc_in = keras.Input(shape=(16, 24, 1))
x = layers.Conv2D(6, 3, activation="relu", strides=2, padding="same")(enc_in)
x = layers.Conv2D(10, 3, activation="relu", strides=2, padding="same")(x)
x = layers.Flatten()(x)
mu = layers.Dense(latent_dim, name="mu")(x)
log_var = layers.Dense(latent_dim, name="log_var")(x)
encoder = keras.Model(enc_in, [mu, log_var, Reparameterize()([mu, log_var])], name="encoder")

decoder = keras.Sequential([
    layers.InputLayer(input_shape=(latent_dim,)),
    layers.Dense(units=4 * 6 * 10, activation=tf.nn.relu),
    layers.Reshape(target_shape=(4, 6, 10)),
    layers.Conv2DTranspose(6, 3, activation="relu", strides=2, padding="same"),
    layers.Conv2DTranspose(1, 3, activation="sigmoid", strides=2, padding="same"),
], name="decoder")


class VAE(keras.Model):
    def __init__(self, encoder, decoder, beta=1.0):
        super(VAE, self).__init__()
        self.encoder, self.decoder, self.beta = encoder, decoder, beta
        self.tracker = keras.metrics.Mean(name="loss")

    @property
    def metrics(self):
        return [self.tracker]

    def train_step(self, batch):
        with tf.GradientTape() as tape:
            mu, log_var, z = self.encoder(batch)
            pixels = keras.losses.binary_crossentropy(batch, self.decoder(z))
            kl = -0.5 * tf.reduce_sum(1 + log_var - tf.square(mu) - tf.exp(log_var), axis=1)
            loss = tf.reduce_mean(tf.reduce_sum(pixels, axis=(1, 2)) + self.beta * kl)
        self.optimizer.apply_gradients(zip(tape.gradient(loss, self.trainable_weights), self.trainable_weights))
        self.tracker.update_state(loss)
        return {m.name: m.result() for m in self.metrics}


digits = np.concatenate([np.random.rand(14, 16, 24), np.random.rand(5, 16, 24)], axis=0)
digits = np.expand_dims(digits, -1).astype("float32")
vae = VAE(encoder, decoder)
vae.compile(optimizer=keras.optimizers.Adam())
vae.fit(digits, epochs=1, batch_size=8)
codes, _, _ = vae.encoder.predict(digits, verbose=0)
decoded = vae.decoder(np.array([[0.0, 1.0, -1.0]]))
picture = decoded.numpy()[0].reshape(16, 24)
