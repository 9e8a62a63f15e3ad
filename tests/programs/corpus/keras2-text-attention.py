import numpy as np
from keras import backend as K
from keras.engine.topology import Layer
from keras.layers import *
from keras.models import Model
from keras.preprocessing import sequence
from keras.preprocessing.text import Tokenizer
from keras.utils.np_utils import to_categorical

MAX_NB_WORDS = 40
MAXLEN = 9


class AttLayer(Layer):
    def build(self, input_shape):
        assert len(input_shape) == 3
        self.W = self.add_weight(name='W', shape=(input_shape[-1], 1), initializer='glorot_uniform')
        self.b = self.add_weight(name='b', shape=(input_shape[1], 1), initializer='zeros')
        super(AttLayer, self).build(input_shape)

    def call(self, x, mask=None):
        e = K.squeeze(K.tanh(K.dot(x, self.W) + self.b), axis=-1)
        a = K.expand_dims(K.softmax(e))
        return K.sum(x * a, axis=1)

    def compute_output_shape(self, input_shape):
        return input_shape[0], input_shape[-1]


texts = ['well done', 'great effort and nice work', 'weak', 'poor effort', 'not good at all', 'it was fine', 'so so']
labels = to_categorical(np.asarray([2, 2, 0, 0, 0, 1, 1]))
tokenizer = Tokenizer(num_words=MAX_NB_WORDS)
tokenizer.fit_on_texts(texts)
data = sequence.pad_sequences(tokenizer.texts_to_sequences(texts), maxlen=MAXLEN)
embedding_matrix = np.random.random((MAX_NB_WORDS, 12))

inp = Input(shape=(MAXLEN,), dtype='int32')
emb = Embedding(MAX_NB_WORDS, 12, weights=[embedding_matrix], input_length=MAXLEN, trainable=False)(inp)
emb = SpatialDropout1D(0.2)(emb)
gru = Bidirectional(GRU(5, return_sequences=True))(emb)
conv = Convolution1D(nb_filter=6, filter_length=4, activation='relu')(gru)
conv = MaxPooling1D(pool_length=2)(conv)
merged = concatenate([AttLayer()(gru), Flatten()(conv)])
preds = Dense(3, activation='softmax')(merged)

model = Model(inputs=inp, outputs=preds)
model.compile(loss='categorical_crossentropy', optimizer='rmsprop', metrics=['acc'])
history = model.fit(data, labels, epochs=1, batch_size=4)
print(history.history['acc'])
probabilities = model.predict(data[:2])
