import os

os.environ["KERAS_BACKEND"] = "tensorflow"

import keras
import numpy as np
from keras import layers, ops

num_classes = 10
input_shape = (12, 20, 3)
patch_size = 4
num_patches = (input_shape[0] // patch_size) * (input_shape[1] // patch_size)
projection_dim = 16


class Patchify(layers.Layer):
    def __init__(self, size, **kwargs):
        super().__init__(**kwargs)
        self.size = size

    def call(self, images):
        _, h, w, c = images.shape
        p = self.size
        x = ops.reshape(images, (-1, h // p, p, w // p, p, c))
        x = ops.transpose(x, (0, 1, 3, 2, 4, 5))
        return ops.reshape(x, (-1, (h // p) * (w // p), p * p * c))

    def get_config(self):
        return {**super().get_config(), "size": self.size}


class AddTokenAndPosition(layers.Layer):
    def build(self, shape):
        self.token = self.add_weight(shape=(1, 1, shape[-1]), initializer="zeros", name="cls")
        self.position = self.add_weight(shape=(1, num_patches + 1, shape[-1]), initializer="random_normal")

    def call(self, x):
        token = ops.tile(self.token, [ops.shape(x)[0], 1, 1])
        return ops.concatenate([token, x], axis=1) + self.position


def create_vit(depth=1):
    inputs = keras.Input(shape=input_shape)
    x = layers.Dense(projection_dim)(Patchify(patch_size)(inputs))
    x = AddTokenAndPosition()(x)
    for _ in range(depth):
        y = layers.LayerNormalization(epsilon=1e-6)(x)
        x = x + layers.MultiHeadAttention(num_heads=2, key_dim=6, dropout=0.1)(y, y)
        y = layers.LayerNormalization(epsilon=1e-6)(x)
        for units in [projection_dim * 2, projection_dim]:
            y = layers.Dense(units, activation=keras.activations.gelu)(y)
        x = layers.Add()([x, y])
    return keras.Model(inputs=inputs, outputs=layers.Dense(num_classes)(x[:, 0]))


x_train = np.random.rand(14, 12, 20, 3).astype("float32")
y_train = keras.utils.to_categorical(np.random.randint(num_classes, size=14), num_classes)
vit = create_vit()
vit.compile(
    optimizer=keras.optimizers.AdamW(learning_rate=1e-3, weight_decay=1e-4),
    loss=keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.1),
    metrics=[keras.metrics.TopKCategoricalAccuracy(5, name="top-5")],
)
vit.fit(x=x_train, y=y_train, batch_size=9, epochs=1)
patches = Patchify(patch_size)(x_train[:1])
print(f"Patches per image: {patches.shape[1]}, elements per patch: {patches.shape[-1]}")
