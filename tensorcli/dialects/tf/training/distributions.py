"""tf.distributions: the shapes of samples, densities and moments."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.operation import operation
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.tf.graph.api import as_tensor, tf
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.shapes import Shape
from tensorcli.values import DType, Object, Tensor, absent, fail


@operation(POLICY, name="random_sample")
def _drawn(batch: Tensor, count: Shape = (), dtype: DType | None = None) -> Tensor:
    return absent((*count, *batch.shape), dtype or batch.dtype, "random")


class Distribution(Object):
    """`_batch` has one element for each independent distribution."""

    _parameters: tuple[str, ...] = ()
    _sample_dtype: DType | None = None

    def __init__(self, *given: object, **named: object) -> None:
        found = dict(zip(self._parameters, given)) | named
        parts = {name: found[name] for name in self._parameters if found.get(name) is not None}
        if not parts:
            fail("arguments", f"{type(self).__name__} needs {self._parameters[0]}", raises="TypeError")
        vars(self).update({name: as_tensor(part) for name, part in parts.items()})
        first, *others = parts.values()
        self._batch = self._batch_of(tf.add(first, others[0]) if others else as_tensor(first))

    def _batch_of(self, parameter: Any) -> Any:
        return parameter

    def sample(self, sample_shape: object = (), seed: object = None, name: object = None) -> object:
        return _drawn(self._batch, sample_shape, self._sample_dtype)

    def log_prob(self, value: object, name: object = None) -> object:
        values = value if self._sample_dtype is None else tf.cast(value, self._batch.dtype)
        return _drawn(tf.add(self._batch, values))

    prob = cdf = log_cdf = log_prob

    def entropy(self, name: object = None) -> object:
        return _drawn(self._batch)

    mean = stddev = variance = entropy

    def mode(self, name: object = None) -> object:
        return self.sample()

    def kl_divergence(self, other: Distribution, name: object = None) -> object:
        return _drawn(tf.add(self._batch, other._batch))


class Bernoulli(Distribution):
    _parameters, _sample_dtype = ("logits", "probs"), "int32"


class Categorical(Bernoulli):
    def _batch_of(self, parameter: Any) -> Any:
        return tf.reduce_sum(parameter, -1)


class MultivariateNormalDiag(Distribution):
    """The last axis of its parameters is one event."""

    _parameters = ("loc", "scale_diag")

    def log_prob(self, value: object, name: object = None) -> object:
        return tf.reduce_sum(super().log_prob(value), -1)

    prob = log_prob

    def entropy(self, name: object = None) -> object:
        return tf.reduce_sum(super().entropy(), -1)

    def kl_divergence(self, other: Distribution, name: object = None) -> object:
        return tf.reduce_sum(super().kl_divergence(other), -1)


def kl_divergence(distribution_a: Any, distribution_b: Any) -> object:
    """One number for each pair of distributions."""
    return distribution_a.kl_divergence(distribution_b)


_CONTINUOUS = {
    "Normal": ("loc", "scale"),
    "Laplace": ("loc", "scale"),
    "Beta": ("concentration1", "concentration0"),
    "Gamma": ("concentration", "rate"),
    "Exponential": ("rate",),
}
_CLASSES = [
    Bernoulli,
    Categorical,
    *(type(name, (Distribution,), {"_parameters": parameters}) for name, parameters in _CONTINUOUS.items()),
]


def _names(name: str) -> str:
    return f"compat.v1.distributions.{name} compat.v1.contrib.distributions.{name}"


ROWS: list[Entry] = [
    *(Member(_names(kind.__name__), kind) for kind in _CLASSES),
    Member("compat.v1.contrib.distributions.MultivariateNormalDiag", MultivariateNormalDiag),
    Routine(_names("kl_divergence"), kl_divergence),
]
