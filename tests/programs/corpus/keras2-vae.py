import numpy as np

from keras.layers import Input, Dense, Lambda
from keras.models import Model
from keras import backend as K
from keras import metrics, regularizers

original_dim = 63
intermediate_dim = 24
latent_dim = 2


def sampling(args):
    mean, log_var = args
    noise = K.random_normal(shape=(K.shape(mean)[0], K.int_shape(mean)[1]))
    return mean + K.exp(log_var / 2) * noise


x = Input(shape=(original_dim,))
h = Dense(intermediate_dim, activation='relu', W_regularizer=regularizers.l2(1e-4))(x)
z_mean = Dense(latent_dim)(h)
z_log_var = Dense(latent_dim)(h)
z = Lambda(sampling, output_shape=(latent_dim,))([z_mean, z_log_var])

decoder_h = Dense(intermediate_dim, activation='relu')
decoder_mean = Dense(original_dim, activation='sigmoid')
x_decoded = decoder_mean(decoder_h(z))


def vae_loss(y_true, y_pred):
    xent_loss = original_dim * metrics.binary_crossentropy(y_true, y_pred)
    kl_loss = -0.5 * K.sum(1 + z_log_var - K.square(z_mean) - K.exp(z_log_var), axis=-1)
    return K.mean(xent_loss + kl_loss)


vae = Model(input=x, output=x_decoded)
vae.compile(optimizer='rmsprop', loss=vae_loss)
vae.summary()

x_train = np.random.rand(50, 7, 9)
x_train = x_train.reshape((len(x_train), np.prod(x_train.shape[1:])))
vae.fit(x_train, x_train, shuffle=True, epochs=1, batch_size=16, validation_split=0.2)

encoder = Model(x, z_mean)
encoded = encoder.predict(x_train, batch_size=16)

decoder_input = Input(shape=(latent_dim,))
generator = Model(decoder_input, decoder_mean(decoder_h(decoder_input)))
digit = generator.predict(np.array([[0.5, -1.0]]))[0].reshape(7, 9)
