import numpy as np
import keras
from keras import layers

VOCAB, N_TAGS, N_TEAMS, N = 200, 12, 4, 37

text_in = keras.Input(shape=(None,), dtype="int32", name="text")
photo_in = keras.Input(shape=(10, 14, 3), name="photo")
tags_in = keras.Input(shape=(N_TAGS,), name="tags")

text = layers.Embedding(VOCAB, 16)(text_in)
text = layers.Conv1D(9, 3, activation="relu")(text)
text = layers.GlobalMaxPooling1D()(text)

photo = layers.DepthwiseConv2D(3, depth_multiplier=2)(photo_in)
photo = layers.MaxPool2D()(photo)
photo = layers.GlobalMaxPool2D()(photo)

features = layers.Concatenate(axis=-1)([text, photo, tags_in])
features = layers.Dense(20, activation="relu", name="shared")(features)
urgency = layers.Dense(1, activation="sigmoid", name="urgency")(features)
team = layers.Dense(N_TEAMS, activation="softmax", name="team")(features)

model = keras.Model(inputs={"text": text_in, "photo": photo_in, "tags": tags_in},
                    outputs={"urgency": urgency, "team": team})
model.compile(
    optimizer=keras.optimizers.RMSprop(1e-3),
    loss={"urgency": "binary_crossentropy", "team": "sparse_categorical_crossentropy"},
    loss_weights={"urgency": 1.0, "team": 0.2},
    metrics={"urgency": ["mae"], "team": ["accuracy"]},
)

rng = np.random.default_rng(0)
inputs = {
    "text": rng.integers(VOCAB, size=(N, 11)),
    "photo": rng.random((N, 10, 14, 3)),
    "tags": rng.integers(2, size=(N, N_TAGS)).astype("float32"),
}
urgency_targets = rng.random(size=(N, 1))
team_targets = rng.integers(N_TEAMS, size=N)
model.fit(inputs, {"urgency": urgency_targets, "team": team_targets}, epochs=1, batch_size=16)

predictions = model.predict({name: value[:5] for name, value in inputs.items()})
team_scores = predictions["team"]
kernel, bias = model.get_layer("shared").get_weights()
