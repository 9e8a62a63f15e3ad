import numpy as np
import keras
from keras.layers import Conv2D, Input, MaxPooling2D, UpSampling2D

x_train = np.random.randint(0, 256, (22, 28, 20)).astype('float32') / 255.
x_train = np.reshape(x_train, (len(x_train), 28, 20, 1))
noise_factor = 0.5
x_noisy = np.clip(x_train + noise_factor * np.random.normal(loc=0.0, scale=1.0, size=x_train.shape), 0., 1.)

input_img = Input(shape=(28, 20, 1))
x = input_img
for filters in (8, 6, 4):
    x = Conv2D(filters, (3, 3), activation='relu', padding='same')(x)
    x = MaxPooling2D((2, 2), padding='same')(x)
encoded = x  # (4, 3, 4)

x = Conv2D(4, (3, 3), activation='relu', padding='same')(encoded)
x = UpSampling2D((2, 2))(x)
x = Conv2D(6, (3, 3), activation='relu', padding='same')(x)
x = UpSampling2D((2, 2))(x)
x = Conv2D(8, (3, 3), activation='relu')(x)  # no padding: 16x12 becomes 14x10
x = UpSampling2D((2, 2))(x)
decoded = Conv2D(1, (3, 3), activation='sigmoid', padding='same')(x)

autoencoder = keras.Model(input_img, decoded)
autoencoder.compile(optimizer='adadelta', loss='binary_crossentropy')
for start in range(0, 22, 12):
    loss = autoencoder.train_on_batch(x_noisy[start:start + 12], x_train[start:start + 12])
    print("loss", loss)

restored = autoencoder.predict(x_noisy[:5])
errors = np.mean(np.power(restored - x_train[:5], 2), axis=(1, 2, 3))
codes = keras.Model(input_img, encoded)(x_train[:5]).numpy().reshape(5, 4 * 3 * 4)
strip = np.hstack([image.reshape(28, 20) for image in restored])
