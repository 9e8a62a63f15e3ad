import numpy as np
from keras.models import Model
from keras.layers import Input, LSTM, Dense

pairs = [("go", "va"), ("run", "cours"), ("hello", "salut"), ("stop", "arrete"), ("wait", "attends")]
sources = [s for s, _ in pairs]
targets = ["\t" + t + "\n" for _, t in pairs]
src_index = {c: i for i, c in enumerate(sorted(set("".join(sources))))}
tgt_index = {c: i for i, c in enumerate(sorted(set("".join(targets))))}
n_src, n_tgt = len(src_index), len(tgt_index)
max_src = max(len(s) for s in sources)
max_tgt = max([len(t) for t in targets])
latent_dim = 18

enc_data = np.zeros((len(pairs), max_src, n_src), dtype="float32")
dec_data = np.zeros((len(pairs), max_tgt, n_tgt), dtype="float32")
for i, (source, target) in enumerate(zip(sources, targets)):
    for t, char in enumerate(source):
        enc_data[i, t, src_index[char]] = 1.0
    for t, char in enumerate(target):
        dec_data[i, t, tgt_index[char]] = 1.0

encoder_inputs = Input(shape=(None, n_src))
_, state_h, state_c = LSTM(latent_dim, return_state=True)(encoder_inputs)
encoder_states = [state_h, state_c]

decoder_inputs = Input(shape=(None, n_tgt))
decoder_lstm = LSTM(latent_dim, return_sequences=True, return_state=True)
decoder_dense = Dense(n_tgt, activation="softmax")
decoded, _, _ = decoder_lstm(decoder_inputs, initial_state=encoder_states)
model = Model([encoder_inputs, decoder_inputs], decoder_dense(decoded))
model.compile(optimizer="rmsprop", loss="categorical_crossentropy")
model.fit([enc_data, dec_data[:, :-1]], dec_data[:, 1:], batch_size=3, epochs=1)

# inference: one character at a time
encoder_model = Model(encoder_inputs, encoder_states)
state_inputs = [Input(shape=(latent_dim,)), Input(shape=(latent_dim,))]
step_out, h, c = decoder_lstm(decoder_inputs, initial_state=state_inputs)
decoder_model = Model([decoder_inputs] + state_inputs, [decoder_dense(step_out), h, c])

states = encoder_model.predict(enc_data[0:1], verbose=0)
token = tgt_index["\t"]
for _ in range(3):
    step = np.zeros((1, 1, n_tgt))
    step[0, 0, token] = 1.0
    probs, *states = decoder_model.predict([step] + list(states), verbose=0)
    token = int(np.argmax(probs[0, -1, :]))
