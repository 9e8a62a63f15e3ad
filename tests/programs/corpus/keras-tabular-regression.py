import numpy as np
import tensorflow as tf
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler
from tensorflow.keras import callbacks, layers, models, regularizers

tf.keras.utils.set_random_seed(42)

table = np.random.rand(52, 10)
X = table[:, 0:8]
Y = table[:, 8:]
X = StandardScaler().fit_transform(X)


def rmse(y_true, y_pred):
    return tf.sqrt(tf.reduce_mean(tf.square(y_pred - y_true)))


def build_model(hidden=(24, 12)):
    model = models.Sequential()
    model.add(layers.Dense(hidden[0], input_dim=8, kernel_initializer='normal', activation='relu'))
    for width in hidden[1:]:
        model.add(layers.Dense(width, kernel_regularizer=regularizers.l1_l2(l1=1e-5, l2=1e-4)))
        model.add(layers.PReLU())
        model.add(layers.GaussianNoise(0.01))
    model.add(layers.Dense(2, activation='linear'))
    model.compile(optimizer='rmsprop', loss='mean_squared_error', metrics=[rmse])
    return model


class PrintDot(callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        print('.', end='')


scores = []
for fold, (train, test) in enumerate(KFold(n_splits=2, shuffle=True).split(X), 1):
    model = build_model()
    weights = np.ones(len(train))
    model.fit(X[train], Y[train], sample_weight=weights, epochs=2, batch_size=10, verbose=0,
              callbacks=[PrintDot(), callbacks.LearningRateScheduler(lambda epoch, lr: lr * 0.9)])
    mse, score = model.evaluate(X[test], Y[test], verbose=0)
    scores.append(score)
print("RMSE: %.2f (+/- %.2f)" % (np.mean(scores), np.std(scores)))

Xnew = np.array([[0.2, 0.1, 0.7, 0.4, 0.9, 0.3, 0.5, 0.6]])
ynew = model.predict(Xnew)
residuals = model.predict(X) - Y
