import numpy as np
import tensorflow as tf

WINDOW, HORIZON = 8, 2


def windowed(series, batch_size):
    ds = tf.data.Dataset.from_tensor_slices(series)
    ds = ds.window(WINDOW + HORIZON, shift=1, drop_remainder=True)
    ds = ds.flat_map(lambda w: w.batch(WINDOW + HORIZON))
    ds = ds.map(lambda w: (w[:-HORIZON], w[-HORIZON:, 0]))
    return ds.batch(batch_size).prefetch(1)


series = np.random.randn(30, 3).astype("float32")
kernel = tf.Variable(tf.random.normal((WINDOW, 3, HORIZON)))
for past, future in windowed(series, 6):
    error = tf.einsum("btf,tfh->bh", past, kernel) - future
    print(past.shape, float(tf.norm(error)))


def sentences():
    for length in [3, 7, 4, 5, 2]:
        yield np.arange(1, length + 1), length % 2


text_ds = tf.data.Dataset.from_generator(sentences, output_signature=(
    tf.TensorSpec(shape=(None,), dtype=tf.int32), tf.TensorSpec(shape=(), dtype=tf.int32)))
table = tf.random.uniform([20, 5])
for ids, label in text_ds.padded_batch(2, padded_shapes=([9], [])):
    mask = tf.cast(ids > 0, tf.float32)[:, :, None]
    mean_vector = tf.reduce_sum(tf.nn.embedding_lookup(table, ids) * mask, axis=1) / tf.reduce_sum(mask, axis=1)

records = tf.data.Dataset.from_tensor_slices({"age": tf.range(14.0), "scores": tf.ones([14, 4])})
zipped = tf.data.Dataset.zip((records, tf.data.Dataset.range(14))).repeat(2).batch(5, drop_remainder=True)
for record, index in zipped.take(2).as_numpy_iterator():
    row = np.concatenate([record["age"][:, None], record["scores"]], axis=1)
print(zipped.element_spec, len(zipped))
