"""ResNet-50 as a functional Keras model, trained for 90 epochs."""

import keras
import numpy as np
from keras import layers


def conv_norm(x, filters, kernel, stride=1):
    return layers.BatchNormalization()(layers.Conv2D(filters, kernel, strides=stride, padding="same")(x))


def bottleneck(x, width, stride):
    y = layers.ReLU()(conv_norm(x, width, 1))
    y = layers.ReLU()(conv_norm(y, width, 3, stride))
    shortcut = x if x.shape[-1] == 4 * width else conv_norm(x, 4 * width, 1, stride)
    return layers.ReLU()(layers.Add()([conv_norm(y, 4 * width, 1), shortcut]))


images = keras.Input((224, 224, 3))
x = layers.MaxPooling2D(3, 2, "same")(layers.ReLU()(conv_norm(images, 64, 7, 2)))
for stage, blocks in enumerate([3, 4, 6, 3]):
    for block in range(blocks):
        x = bottleneck(x, 64 * 2**stage, 2 if stage and not block else 1)
model = keras.Model(images, layers.Dense(1000, activation="softmax")(layers.GlobalAveragePooling2D()(x)))
assert model.count_params() == 25_636_712

model.compile("sgd", "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(np.zeros((50_000, 224, 224, 3)), np.random.randint(0, 1000, 50_000), batch_size=256, epochs=90)
