import numpy as np
from tensorflow.keras import Model
from tensorflow.keras.layers import (Input, Conv2D, Conv2DTranspose, MaxPooling2D, UpSampling2D, Cropping2D,
                                     Dropout, concatenate)
from tensorflow.keras.optimizers import Adam
from tensorflow.keras import backend as K

IMG_HEIGHT = 24
IMG_WIDTH = 40
IMG_CHANNELS = 3


def dice_coef(y_true, y_pred, smooth=1.0):
    y_true_f = K.flatten(y_true)
    y_pred_f = K.flatten(y_pred)
    intersection = K.sum(y_true_f * y_pred_f)
    return (2. * intersection + smooth) / (K.sum(y_true_f) + K.sum(y_pred_f) + smooth)


def get_unet():
    inputs = Input((IMG_HEIGHT, IMG_WIDTH, IMG_CHANNELS))
    c1 = Conv2D(4, (3, 3), activation='relu', padding='same')(inputs)
    p1 = MaxPooling2D((2, 2))(c1)
    c2 = Conv2D(8, (3, 3), activation='relu', padding='same')(p1)
    p2 = MaxPooling2D((2, 2))(c2)

    c3 = Conv2D(16, (3, 3), activation='relu')(p2)
    c3 = Dropout(0.3)(c3)

    u4 = Conv2DTranspose(8, (2, 2), strides=(2, 2), padding='same')(c3)
    u4 = concatenate([u4, Cropping2D(cropping=((2, 2), (2, 2)))(c2)], axis=3)
    c4 = Conv2D(8, (3, 3), activation='relu', padding='same')(u4)
    u5 = concatenate([UpSampling2D(size=(2, 2))(c4), Cropping2D(4)(c1)])
    c5 = Conv2D(4, (3, 3), activation='relu', padding='same')(u5)
    outputs = Conv2D(1, (1, 1), activation='sigmoid')(c5)
    return Model(inputs=[inputs], outputs=[outputs])


X_train = np.zeros((7, IMG_HEIGHT, IMG_WIDTH, IMG_CHANNELS), dtype=np.float32)
Y_train = np.zeros((7, 16, 32, 1), dtype=np.float32)
for n in range(len(X_train)):
    img = np.random.rand(IMG_HEIGHT, IMG_WIDTH, IMG_CHANNELS)
    X_train[n] = img
    Y_train[n] = np.expand_dims(img[4:-4, 4:-4, 0] > 0.5, axis=-1)

model = get_unet()
model.compile(optimizer=Adam(1e-4), loss='binary_crossentropy', metrics=[dice_coef])
results = model.fit(X_train, Y_train, batch_size=5, epochs=1)
preds = model.predict(X_train[:2], verbose=1)
mask = np.squeeze((preds > 0.5).astype(np.uint8)[0])
