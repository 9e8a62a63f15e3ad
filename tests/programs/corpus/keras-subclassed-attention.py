import tensorflow as tf

vocab_in, vocab_out = 31, 27
embedding_dim, units = 10, 14
BATCH_SIZE = 6


class Encoder(tf.keras.Model):
    def __init__(self, vocab_size, dim, units):
        super().__init__()
        self.embed = tf.keras.layers.Embedding(vocab_size, dim)
        self.rnn = tf.keras.layers.GRU(units, return_sequences=True, return_state=True)

    def call(self, tokens):
        sequence, state = self.rnn(self.embed(tokens))
        return sequence, state


class AdditiveScore(tf.keras.layers.Layer):
    def __init__(self, units):
        super().__init__()
        self.Wq = tf.keras.layers.Dense(units)
        self.Wk = tf.keras.layers.Dense(units)
        self.v = tf.keras.layers.Dense(1)

    def call(self, query, values):
        score = self.v(tf.nn.tanh(self.Wq(tf.expand_dims(query, 1)) + self.Wk(values)))
        weights = tf.nn.softmax(score, axis=1)
        return tf.reduce_sum(weights * values, axis=1), weights


class Decoder(tf.keras.Model):
    def __init__(self, vocab_size, dim, units):
        super().__init__()
        self.embed = tf.keras.layers.Embedding(vocab_size, dim)
        self.attention = AdditiveScore(9)
        self.cell = tf.keras.layers.GRUCell(units)
        self.fc = tf.keras.layers.Dense(vocab_size)

    def call(self, token, state, memory):
        context, weights = self.attention(state, memory)
        output, (state,) = self.cell(tf.concat([context, self.embed(token)], axis=-1), [state])
        return self.fc(output), state, weights


encoder, decoder = Encoder(vocab_in, embedding_dim, units), Decoder(vocab_out, embedding_dim, units)
optimizer = tf.keras.optimizers.Adam()
loss_object = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction='none')
train_loss = tf.keras.metrics.Mean(name='train_loss')

source = tf.random.uniform((11, 8), 1, vocab_in, dtype=tf.int32)
target = tf.random.uniform((11, 4), 0, vocab_out, dtype=tf.int32)
dataset = tf.data.Dataset.from_tensor_slices((source, target)).batch(BATCH_SIZE)

for (batch, (inp, targ)) in enumerate(dataset):
    loss = 0
    with tf.GradientTape() as tape:
        memory, state = encoder(inp)
        for t in range(1, targ.shape[1]):
            logits, state, weights = decoder(targ[:, t - 1], state, memory)
            mask = tf.cast(tf.math.not_equal(targ[:, t], 0), tf.float32)
            loss += tf.reduce_mean(loss_object(targ[:, t], logits) * mask)
    variables = encoder.trainable_variables + decoder.trainable_variables
    optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables))
    train_loss(loss)
    print(f'Batch {batch} Loss {train_loss.result():.4f}')
