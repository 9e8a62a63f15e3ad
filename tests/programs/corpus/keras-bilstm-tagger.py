import numpy as np
from tensorflow.keras.models import Sequential
from tensorflow.keras.layers import Embedding, Bidirectional, LSTM, TimeDistributed, Dense, SpatialDropout1D, Input
from tensorflow.keras.preprocessing.sequence import pad_sequences
from tensorflow.keras.utils import to_categorical

sentences = [
    [("Paris", "LOC"), ("is", "O"), ("lovely", "O")],
    [("Ann", "PER"), ("flew", "O"), ("to", "O"), ("Rome", "LOC")],
    [("Acme", "ORG"), ("hired", "O"), ("Bob", "PER")],
    [("Bob", "PER"), ("left", "O")],
    [("Rome", "LOC"), ("is", "O"), ("far", "O"), ("from", "O"), ("Paris", "LOC")],
]
words = sorted({w for s in sentences for w, _ in s})
tags = ["O", "PER", "LOC", "ORG"]
word2idx = {w: i + 1 for i, w in enumerate(words)}
tag2idx = {t: i for i, t in enumerate(tags)}
max_len = 7

X = [[word2idx[w[0]] for w in s] for s in sentences]
X = pad_sequences(maxlen=max_len, sequences=X, padding="post", value=0)
y = [[tag2idx[w[1]] for w in s] for s in sentences]
y = pad_sequences(maxlen=max_len, sequences=y, padding="post", value=tag2idx["O"])
y = np.array([to_categorical(i, num_classes=len(tags)) for i in y])

model = Sequential([
    Input(shape=(max_len,)),
    Embedding(input_dim=len(words) + 1, output_dim=10, mask_zero=True),
    SpatialDropout1D(0.1),
    Bidirectional(LSTM(units=6, return_sequences=True), merge_mode="concat"),
    TimeDistributed(Dense(4, activation="softmax")),
])
model.compile(optimizer="adam", loss="categorical_crossentropy", metrics=["accuracy"])
history = model.fit(X, y, batch_size=3, epochs=1, verbose=1)

p = model.predict(np.array([X[1]]))
p = np.argmax(p, axis=-1)
print("{:15}{}".format("Word", "Pred"))
for (word, _), pred in zip(sentences[1], p[0]):
    print("{:15}{}".format(word, tags[pred]))
