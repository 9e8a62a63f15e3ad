"""The layers that Keras comes with. They give shapes; only those that merely move values also give values."""
