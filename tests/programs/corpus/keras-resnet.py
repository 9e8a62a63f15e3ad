import numpy as np
from tensorflow import keras
from tensorflow.keras import layers

CONFIG = {"input_shape": (24, 32, 3), "stages": [(8, 1), (16, 2)], "classes": 7, "lr": 0.01}


def residual_block(x, filters, stride=1):
    shortcut = x
    y = layers.Conv2D(filters, 3, strides=stride, padding="same", use_bias=False)(x)
    y = layers.BatchNormalization(axis=3)(y)
    y = layers.ReLU()(y)
    y = layers.Conv2D(filters, 3, padding="same", kernel_initializer="he_normal")(y)
    y = squeeze_excite(y)
    if stride != 1 or x.shape[-1] != filters:
        shortcut = layers.Conv2D(filters, 1, strides=stride)(x)
    return layers.Activation("relu")(layers.Add()([shortcut, y]))


def squeeze_excite(x, ratio=4):
    channels = x.shape[-1]
    s = layers.GlobalAveragePooling2D()(x)
    s = layers.Dense(channels // ratio, activation="relu")(s)
    s = layers.Dense(channels, activation="sigmoid")(s)
    return layers.multiply([x, layers.Reshape((1, 1, channels))(s)])


def build_model(cfg):
    inputs = keras.Input(shape=cfg["input_shape"], name="img")
    x = layers.Rescaling(1.0 / 255)(inputs)
    x = layers.ZeroPadding2D(padding=(3, 3))(x)
    x = layers.Conv2D(8, (7, 7), strides=(2, 2))(x)
    for filters, stride in cfg["stages"]:
        x = residual_block(x, filters, stride)
    x = layers.AveragePooling2D(pool_size=(6, 8))(x)
    outputs = layers.Dense(cfg["classes"])(layers.Flatten()(x))
    return keras.Model(inputs, outputs, name="small_resnet")


model = build_model(CONFIG)
model.compile(
    optimizer=keras.optimizers.SGD(learning_rate=CONFIG["lr"], momentum=0.9),
    loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    metrics=["accuracy"],
)
x_train = np.random.randint(0, 256, (21, 24, 32, 3)).astype("uint8")
y_train = np.random.randint(0, 7, (21, 1))
model.fit(x_train, y_train, batch_size=8, epochs=1, verbose=2)
print("parameters:", model.count_params())
logits = model(x_train[:2].astype("float32"), training=False)
