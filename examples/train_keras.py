"""A classifier whose labels do not suit its loss. Try: tensorcli check examples/train_keras.py"""

import numpy as np
import tensorflow as tf

images = np.random.rand(64, 28, 28, 1)
labels = np.random.randint(0, 10, 64)

model = tf.keras.Sequential(
    [
        tf.keras.Input((28, 28, 1)),
        tf.keras.layers.Conv2D(16, 3, activation="relu"),
        tf.keras.layers.MaxPooling2D(2),
        tf.keras.layers.Flatten(),
        tf.keras.layers.Dense(10, activation="softmax"),
    ]
)
model.compile(optimizer="adam", loss="categorical_crossentropy")
model.fit(images, labels, batch_size=32, epochs=2)
