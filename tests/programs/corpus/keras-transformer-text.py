from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from tensorflow import keras


@dataclass
class Config:
    vocab_size: int = 50
    max_len: int = 11
    embed_dim: int = 12
    num_heads: int = 3
    ff_dim: int = 20


class SelfAttention(keras.layers.Layer):
    def __init__(self, cfg):
        super().__init__()
        if cfg.embed_dim % cfg.num_heads != 0:
            raise ValueError(f"{cfg.embed_dim} cannot be split over {cfg.num_heads} heads")
        self.heads, self.depth = cfg.num_heads, cfg.embed_dim // cfg.num_heads
        self.qkv = keras.layers.Dense(3 * cfg.embed_dim)
        self.out = keras.layers.Dense(cfg.embed_dim)

    def split_heads(self, x, n):
        return tf.transpose(tf.reshape(x, (n, -1, self.heads, self.depth)), perm=[0, 2, 1, 3])

    def call(self, x):
        n = tf.shape(x)[0]
        q, k, v = (self.split_heads(t, n) for t in tf.split(self.qkv(x), 3, axis=-1))
        scores = tf.matmul(q, k, transpose_b=True) / tf.math.sqrt(tf.cast(self.depth, tf.float32))
        mixed = tf.transpose(tf.nn.softmax(scores, axis=-1) @ v, perm=[0, 2, 1, 3])
        return self.out(tf.reshape(mixed, (n, -1, self.heads * self.depth)))


class Classifier(keras.Model):
    def __init__(self, cfg):
        super().__init__()
        self.tok = keras.layers.Embedding(cfg.vocab_size, cfg.embed_dim)
        self.pos = keras.layers.Embedding(input_dim=cfg.max_len, output_dim=cfg.embed_dim)
        self.att = SelfAttention(cfg)
        self.ffn = keras.Sequential([keras.layers.Dense(cfg.ff_dim, activation="relu"), keras.layers.Dense(cfg.embed_dim)])
        self.norms = [keras.layers.LayerNormalization() for _ in range(2)]
        self.drop = keras.layers.Dropout(0.1)
        self.pool = keras.layers.GlobalAveragePooling1D()
        self.head = keras.layers.Dense(2, activation="softmax")

    def call(self, ids, training=False):
        x = self.tok(ids) + self.pos(tf.range(start=0, limit=tf.shape(ids)[-1], delta=1))
        x = self.norms[0](x + self.drop(self.att(x), training=training))
        x = self.norms[1](x + self.ffn(x))
        return self.head(self.pool(x))


cfg = Config()
texts = ["a fine film", "dull and far too long", "loved every minute", "what a mess", "not bad at all"] * 3
labels = np.array([1, 0, 1, 0, 1] * 3)
vectorize = keras.layers.TextVectorization(max_tokens=cfg.vocab_size, output_sequence_length=cfg.max_len)
vectorize.adapt(texts)
ids = vectorize(texts)

model = Classifier(cfg)
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(ids, labels, batch_size=8, epochs=1)
probs = model(vectorize(["a long film"]))
