"""Lessons: calculator scripts whose comments are the narration."""

# In the order in which to take them. Each is NAME.tensor in this folder.
NAMES = (
    "broadcasting",
    "reshape",
    "indexing",
    "strides",
    "reductions",
    "einsum",
    "placeholders",
    "sparse-split",
    "batches",
    "casting",
    "convolution",
    "layers",
    "attention",
    "vmap",
)
