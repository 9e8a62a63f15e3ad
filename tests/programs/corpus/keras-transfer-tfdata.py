import numpy as np
import tensorflow as tf

AUTOTUNE = tf.data.AUTOTUNE
IMG_SIZE = (18, 26)
IMG_SHAPE = IMG_SIZE + (3,)


def prepare(image, label):
    image = tf.image.resize(tf.cast(image, tf.float32), IMG_SIZE) / 255.0
    return tf.image.random_flip_left_right(image), tf.one_hot(label, 4)


images = np.random.randint(0, 256, (30, 32, 40, 3), dtype=np.uint8)
labels = np.random.randint(0, 4, 30)
full_ds = tf.data.Dataset.from_tensor_slices((images, labels)).map(prepare, num_parallel_calls=AUTOTUNE)
train_ds = full_ds.take(23).cache().shuffle(23).batch(10).prefetch(buffer_size=AUTOTUNE)
val_ds = full_ds.skip(23).batch(10)

base_model = tf.keras.Sequential([
    tf.keras.Input(IMG_SHAPE),
    tf.keras.layers.Conv2D(8, 3, strides=2, activation='relu'),
    tf.keras.layers.SeparableConv2D(12, 3, activation='relu', name='last_conv'),
])
base_model.trainable = False
image_batch, label_batch = next(iter(train_ds))
feature_batch = base_model(image_batch)
print(feature_batch.shape)

x = tf.keras.layers.GlobalAveragePooling2D()(base_model.outputs[0])
x = tf.keras.layers.Dropout(0.2)(x)
outputs = tf.keras.layers.Dense(4, activation='softmax')(x)
model = tf.keras.Model(base_model.inputs[0], outputs)
for layer in model.layers[-3:]:
    layer.trainable = True
model.compile(optimizer=tf.keras.optimizers.Adam(learning_rate=1e-4),
              loss=tf.keras.losses.CategoricalCrossentropy(), metrics=[tf.keras.metrics.CategoricalAccuracy()])
history = model.fit(train_ds, validation_data=val_ds, epochs=1)

# which pixels decided the class?
grad_model = tf.keras.Model(model.input, [model.get_layer('last_conv').output, model.output])
with tf.GradientTape() as tape:
    activations, preds = grad_model(image_batch[:1])
    top = preds[:, tf.argmax(preds[0])]
pooled = tf.reduce_mean(tape.gradient(top, activations), axis=(0, 1, 2))
heatmap = tf.squeeze(activations[0] @ pooled[..., tf.newaxis]).numpy()
