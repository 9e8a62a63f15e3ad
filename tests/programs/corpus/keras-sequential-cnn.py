import numpy as np
import tensorflow as tf
from tensorflow.keras.models import Sequential
from tensorflow.keras.layers import Conv2D, MaxPooling2D, Flatten, Dense, Dropout, BatchNormalization
from tensorflow.keras.utils import to_categorical
from sklearn.model_selection import train_test_split
from sklearn.metrics import confusion_matrix

IMG_H, IMG_W = 20, 28
class_names = ['cat', 'dog', 'bird', 'fish', 'frog']

X = np.random.randint(0, 256, size=(60, IMG_H * IMG_W))
y = np.arange(60) % len(class_names)
X = X.reshape(-1, IMG_H, IMG_W, 1).astype('float32') / 255.0
y = to_categorical(y, num_classes=5)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=2)
print("X_train shape:", X_train.shape)

model = Sequential()
model.add(Conv2D(8, kernel_size=(5, 5), activation='relu', input_shape=(IMG_H, IMG_W, 1)))
model.add(BatchNormalization())
model.add(MaxPooling2D(pool_size=(2, 2)))
model.add(Conv2D(filters=12, kernel_size=3, activation='relu'))
model.add(MaxPooling2D(2, 2))
model.add(Dropout(0.25))
model.add(Flatten())
model.add(Dense(32, activation='relu', kernel_regularizer=tf.keras.regularizers.l2(0.001)))
model.add(Dense(5, activation='softmax'))
model.summary()

model.compile(optimizer='adam', loss='categorical_crossentropy', metrics=['accuracy'])
early_stop = tf.keras.callbacks.EarlyStopping(monitor='val_loss', patience=3)
history = model.fit(X_train, y_train, epochs=1, batch_size=16, validation_data=(X_test, y_test), callbacks=[early_stop])

test_loss, test_acc = model.evaluate(X_test, y_test, verbose=0)
print(f"Test accuracy: {test_acc * 100:.2f}%", history.history['val_loss'][-1])
y_prob = model.predict(X_test)
y_pred = np.argmax(y_prob, axis=1)
print(confusion_matrix(y_test.argmax(axis=1), y_pred))
print(class_names[y_pred[0]])
