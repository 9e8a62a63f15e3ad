"""The parts of TensorFlow that are Keras."""

from tensorcli.binding.rows import Link

_LOSSES = (
    "BinaryCrossentropy BinaryFocalCrossentropy CategoricalCrossentropy CategoricalFocalCrossentropy CategoricalHinge"
    " CosineSimilarity Hinge Huber KLDivergence LogCosh Loss MeanAbsoluteError MeanAbsolutePercentageError"
    " MeanSquaredError MeanSquaredLogarithmicError Poisson SparseCategoricalCrossentropy SquaredHinge KLD MAE MAPE MSE"
    " MSLE binary_crossentropy categorical_crossentropy categorical_hinge cosine_similarity hinge huber kl_divergence"
    " kld log_cosh logcosh mae mape mse msle mean_absolute_error mean_absolute_percentage_error"
    " mean_squared_logarithmic_error poisson sparse_categorical_crossentropy squared_hinge"
)

ROWS = [
    Link("keras python.keras compat.v1.contrib.keras", "keras"),
    Link("optimizers", "keras.optimizers"),
    Link("metrics", "keras.metrics"),
    Link("initializers", "keras.initializers"),
    Link("losses.Reduction", "keras.losses.Reduction"),
    *(Link(f"losses.{name}", f"keras.losses.{name}") for name in _LOSSES.split()),
]
