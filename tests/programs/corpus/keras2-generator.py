import numpy as np
from keras import layers, models, optimizers
from keras.callbacks import EarlyStopping, ReduceLROnPlateau
from keras.layers.advanced_activations import LeakyReLU
from keras.preprocessing.image import ImageDataGenerator
import keras.backend as K

img_height, img_width = 26, 20
batch_size = 8

x_train = np.random.rand(28, img_height, img_width, 3) * 255
y_train = np.random.randint(0, 2, 28)


def val_generator(size):
    while True:
        rows = np.random.choice(len(x_train), size)
        yield x_train[rows] / 255., y_train[rows]


model = models.Sequential()
model.add(layers.Conv2D(6, (3, 3), input_shape=(img_height, img_width, 3), name='conv1'))
model.add(LeakyReLU(alpha=0.1))
model.add(layers.MaxPool2D((2, 2)))
model.add(layers.SeparableConv2D(10, (3, 3), activation='relu'))
model.add(layers.AveragePooling2D((2, 2)))
model.add(layers.Flatten())
model.add(layers.Dense(14, activation='relu'))
model.add(layers.Dense(1, activation='sigmoid'))
model.compile(loss='binary_crossentropy', optimizer=optimizers.RMSprop(lr=1e-4), metrics=['acc'])

datagen = ImageDataGenerator(rescale=1. / 255, rotation_range=20, horizontal_flip=True, fill_mode='nearest')
train_generator = datagen.flow(x_train, y_train, batch_size=batch_size)
history = model.fit_generator(train_generator,
                              steps_per_epoch=len(x_train) // batch_size + 1,
                              epochs=1,
                              validation_data=val_generator(5),
                              validation_steps=2,
                              callbacks=[EarlyStopping(patience=2), ReduceLROnPlateau(factor=0.5)])

img = np.expand_dims(x_train[0], axis=0) / 255.
proba = model.predict_proba(img)
get_features = K.function([model.layers[0].input], [model.get_layer('conv1').output])
features = get_features([img])[0]
filters, biases = model.layers[0].get_weights()
K.clear_session()
