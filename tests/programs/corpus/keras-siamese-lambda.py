import numpy as np
import tensorflow as tf
import tensorflow.keras.backend as K
from tensorflow.keras.layers import Conv1D, Dense, Dot, Flatten, Input, Lambda, MaxPooling1D, Permute, Subtract
from tensorflow.keras.models import Model


def euclidean_distance(vectors):
    a, b = vectors
    return K.sqrt(K.maximum(K.sum(K.square(a - b), axis=1, keepdims=True), K.epsilon()))


def contrastive_loss(margin):
    def loss(y_true, distance):
        y_true = tf.cast(y_true, distance.dtype)
        return K.mean(y_true * K.square(distance) + (1 - y_true) * K.square(K.maximum(margin - distance, 0)))
    return loss


def base_network(shape):
    signal = Input(shape=shape)
    x = Permute((2, 1))(signal)  # channels last
    x = Conv1D(8, 5, strides=2, activation='relu')(x)
    x = MaxPooling1D(3)(x)
    x = Dense(10)(Flatten()(x))
    x = Lambda(lambda v: tf.math.l2_normalize(v, axis=1))(x)
    return Model(signal, x)


pairs = np.random.randn(26, 2, 3, 40).astype('float32')
same = np.random.randint(0, 2, (26, 1)).astype('float32')

base = base_network(pairs.shape[2:])
left, right = Input(shape=(3, 40)), Input(shape=(3, 40))
emb_left, emb_right = base(left), base(right)
distance = Lambda(euclidean_distance, output_shape=lambda shapes: (shapes[0][0], 1))([emb_left, emb_right])
cosine = Dot(axes=1, normalize=True)([emb_left, emb_right])
gap = Lambda(lambda t: K.abs(t))(Subtract()([emb_left, emb_right]))
match = Dense(1, activation='sigmoid')(tf.keras.layers.concatenate([gap, cosine]))

model = Model([left, right], [distance, match])
model.compile(loss=[contrastive_loss(margin=1.0), 'binary_crossentropy'], optimizer='adam')
model.fit([pairs[:, 0], pairs[:, 1]], [same, same], batch_size=12, epochs=1)
distances, matches = model.predict([pairs[:6, 0], pairs[:6, 1]])
accuracy = np.mean((distances.ravel() < 0.5) == same[:6, 0])
print('* Accuracy: %0.2f%%' % (100 * accuracy))
