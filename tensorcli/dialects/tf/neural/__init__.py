"""The layers and losses of `tf.nn`, and `tf.image`."""
