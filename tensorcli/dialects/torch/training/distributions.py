"""`torch.distributions`: batch and event shapes. Samples and densities have no values."""

from __future__ import annotations

from copy import copy
from typing import Any, ClassVar

from tensorcli.binding.convert import to_shape, to_tensor, wrong_type
from tensorcli.binding.operation import remember
from tensorcli.binding.rows import Member, Routine
from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn.layer import bind
from tensorcli.dialects.torch.nn.real import library_classes
from tensorcli.dialects.torch.nn.weights import blank, op
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.scores import warn_of_scores
from tensorcli.ops.broadcast import broadcast, broadcast_shapes
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.masks import require_classes
from tensorcli.shapes import Shape, shape_text
from tensorcli.values import DType, Object, Tensor, Unknown, current, dtypes, fail, operand, require_equal, unsupported
from tensorcli.values.open_tensor import Trying
from tensorcli.values.settings import doubt_settings
from tensorcli.values.trials import in_each_case

_CHANCES = "probs=None, logits=None"
_LACKING = {
    **dict.fromkeys(
        ("Categorical", "OneHotCategorical", "Bernoulli", "Binomial", "Multinomial", "Geometric"), "rsample"
    ),
    **dict.fromkeys(
        ("TransformedDistribution", "RelaxedBernoulli", "RelaxedOneHotCategorical", "FisherSnedecor"), "entropy"
    ),
    **dict.fromkeys(("Poisson", "NegativeBinomial", "VonMises", "MixtureSameFamily"), "rsample entropy"),
}


class Distribution(Object):
    _signature: ClassVar[str] = ""
    _event_axes: ClassVar[dict[str, int]] = {}  # of each parameter that has any
    _batch: Shape
    _event: Shape
    _dtype: DType
    _validates = False
    _in_cases = True

    def __new__(cls, /, *args: object, **kwargs: object) -> Any:
        """Of open tensors, it is one distribution for each of their cases."""
        given = (value for value in (*args, *kwargs.values()) if isinstance(value, Unknown) and value.kind is None)
        if cls.__module__ == __name__ and not current().state(Trying).depth and any(given):
            return in_each_case(cls, *args, kwargs=kwargs)
        return super().__new__(cls)

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        if not self._signature:
            unsupported("a distribution of the program's own is not supported")
        given = bind(type(self).__name__, f"{self._signature}, validate_args=None", args, kwargs)
        del given["validate_args"]
        if "temperature" in given:
            self.temperature = given.pop("temperature")
        self._validates = "validate_args" not in kwargs
        for name, least in given.items() if self._validates else ():
            if isinstance(least, Tensor) and least.data is not None and least.data.size:
                least = least.data.min().item()
            if name == "probs" and not self._event_axes:
                doubt_settings(type(self).__name__, {name: least})
            positive = name.startswith(("scale", "concentration", "df")) and name != "scale_tril"
            if isinstance(least, int | float) and (least <= 0 if positive else least < 0 and name in ("rate", "probs")):
                fail("value", f"{name} must be above 0, not {least}", raises="ValueError")
        tensors = {name: to_tensor(POLICY, value, name, True) for name, value in given.items() if value is not None}
        for choices in (("probs", "logits"), ("covariance_matrix", "precision_matrix", "scale_tril")):
            if choices[0] in given and len(tensors.keys() & choices) != 1:
                fail("arguments", f"{type(self).__name__} needs either {' or '.join(choices)}", raises="ValueError")
        if "probs" in tensors and "validate_args" not in kwargs:
            warn_of_scores(tensors["probs"], "probs", "for raw scores, write logits=")
        batches = []
        for name, tensor in tensors.items():
            axes = self._event_axes.get(name, 0)
            if tensor.rank < axes:
                message = f"{name} needs {axes} or more axes, and is {shape_text(tensor.shape)}"
                fail("rank", message, operand(tensor), raises="ValueError")
            batches.append(operand(tensor, name)._replace(shape=tensor.shape[: tensor.rank - axes]))
        self._batch = broadcast_shapes([batch.shape for batch in batches], lambda: batches)
        self._inputs = list(tensors.values())
        floats = [tensor.dtype for tensor in self._inputs if dtypes.is_float(tensor.dtype) and tensor.literal is None]
        self._dtype = floats[0] if floats else POLICY.default_float
        self._event = self._event_of([tensor for name, tensor in tensors.items() if name in self._event_axes])
        for name in given:
            twin = tensors.get(name, self._inputs[-1])
            self.__dict__[name] = blank(
                self._batch + twin.shape[twin.rank - self._event_axes.get(name, 0) :], self._dtype
            )

    def _event_of(self, tensors: list[Tensor]) -> Shape:
        for tensor in tensors[1:]:
            if require_equal(tensors[0].shape[-1], tensor.shape[-1]) is None:
                first, other = operand(tensors[0], "the mean"), operand(tensor, "the matrix")
                message = f"{first.name} has {first.shape[-1]} elements, and {other.name} is {shape_text(other.shape)}"
                fail("shape-mismatch", message, first, other, clash=Clash(first.shape[-1], other.shape[-1]))
        return tensors[0].shape[-1:] if tensors else ()

    def _made(self, name: str, shape: Shape, *others: object, dtype: DType | None = None) -> Tensor:
        result = blank(shape, dtype or self._dtype, "random" if name == "sample" else "unknown")
        remember(name, (*others, *self._inputs), result)
        return result

    batch_shape = property(lambda self: op("Size")(self._batch))
    event_shape = property(lambda self: op("Size")(self._event))
    mean = mode = variance = stddev = property(lambda self: self._made("moment", self._batch + self._event))

    def sample(self, sample_shape: object = ()) -> Tensor:
        return self._made("sample", to_shape(POLICY, sample_shape, "sample_shape") + self._batch + self._event)

    def _require(self, name: str) -> None:
        """The base class has every method, and each family implements only some."""
        kind = library_classes(type(self))[0]
        if name in _LACKING.get(kind, "").split():
            fail("attribute", f"{kind} does not implement {name}", raises="NotImplementedError")

    def rsample(self, sample_shape: object = ()) -> Tensor:
        self._require("rsample")
        return Distribution.sample(self, sample_shape)

    def log_prob(self, value: object) -> Tensor:
        x = to_tensor(POLICY, value, "value")
        if self._validates and type(self).__name__ == "Categorical" and dtypes.is_integer(x.dtype):
            require_classes(x, self._inputs[0].shape[-1])
        split = x.rank - len(self._event)
        named, own = operand(x, "the value"), Operand("the distribution", self._batch + self._event)
        if split < 0 or (self._event and require_equal(self._event[-1], x.shape[-1]) is None):
            fail(
                "shape-mismatch",
                f"an event is {shape_text(self._event)}, and {named.name} is {shape_text(x.shape)}",
                named,
                figure=Comparison(own, named, [], "a value ends in the shape of an event"),
                clash=Clash(self._event[-1], x.shape[-1]) if x.rank else None,
                raises="ValueError",
            )
        parts = [named._replace(shape=x.shape[:split]), own._replace(shape=self._batch)]
        return self._made("log_prob", broadcast_shapes([part.shape for part in parts], lambda: parts), x)

    def cdf(self, value: object) -> Tensor:
        if not type(self).__name__.endswith(("Normal", "Laplace", "Cauchy", "Uniform")) or self._event:
            unsupported(f"the cdf of {type(self).__name__} is not supported")
        return Distribution.log_prob(self, value)

    icdf = cdf

    def expand(self, batch_shape: object) -> Distribution:
        twin = copy(self)
        twin._batch = to_shape(POLICY, batch_shape, "batch_shape")
        require_stretch(blank(self._batch, self._dtype), twin._batch, place="the new batch")
        for name, held in vars(self).items():
            if isinstance(held, Tensor) and name != "temperature":
                vars(twin)[name] = blank(twin._batch + held.shape[len(self._batch) :], held.dtype)
        return twin

    def entropy(self) -> Tensor:
        self._require("entropy")
        return self._made("entropy", self._batch)


class Categorical(Distribution):
    _signature = _CHANCES
    _event_axes: ClassVar[dict[str, int]] = {"probs": 1, "logits": 1}

    mode = property(lambda self: self._made("mode", self._batch, dtype="int64"))

    def _event_of(self, tensors: list[Tensor]) -> Shape:
        return ()

    def sample(self, sample_shape: object = ()) -> Tensor:
        return self._made("sample", to_shape(POLICY, sample_shape, "sample_shape") + self._batch, dtype="int64")


class Independent(Distribution):
    def __init__(self, base_distribution: object, reinterpreted_batch_ndims: int, validate_args: object = None) -> None:
        base = _distribution(base_distribution)
        split = len(base._batch) - reinterpreted_batch_ndims
        if split < 0:
            message = f"the batch is {shape_text(base._batch)}, so {reinterpreted_batch_ndims} axes cannot be events"
            fail("rank", message, raises="ValueError")
        self.base_dist, self._dtype, self._inputs = base, base._dtype, base._inputs
        self._batch, self._event = base._batch[:split], base._batch[split:] + base._event

    mode = property(lambda self: self.base_dist.mode)

    def sample(self, sample_shape: object = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def log_prob(self, value: object) -> Tensor:
        inner = self.base_dist.log_prob(value)
        return self._made("log_prob", inner.shape[: inner.rank - len(self.base_dist._batch) + len(self._batch)], inner)


class TransformedDistribution(Distribution):
    def __init__(self, base_distribution: object, transforms: object, validate_args: object = None) -> None:
        base = self.base_dist = _distribution(base_distribution)
        self.transforms = transforms if isinstance(transforms, list) else [transforms]
        self._dtype, self._inputs, self._event = base._dtype, base._inputs, base._event
        drawn = base.sample()
        for transform in self.transforms:
            if not isinstance(transform, Transform):
                unsupported("only elementwise transforms of a distribution are supported")
            drawn = transform(drawn)
        self._batch = drawn.shape[: drawn.rank - len(self._event)]


class Transform(Object):
    """One that works on each element. Its tensor arguments broadcast with what it gets."""

    _signature: ClassVar[str] = "cache_size: _ = 0"

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        given = bind(type(self).__name__, self._signature, args, kwargs)
        if given.get("event_dim"):
            unsupported("a transform of whole events is not supported")
        self._operands = [value for value in given.values() if isinstance(value, Tensor)]

    inv = property(lambda self: self)

    def __call__(self, x: Tensor) -> Tensor:
        return blank(broadcast(x, *self._operands), x.dtype)

    def log_abs_det_jacobian(self, x: Tensor, y: object) -> Tensor:
        return self(x)


class MixtureSameFamily(Distribution):
    def __init__(
        self, mixture_distribution: object, component_distribution: object, validate_args: object = None
    ) -> None:
        weights, parts = _distribution(mixture_distribution), _distribution(component_distribution)
        self.mixture_distribution, self.component_distribution = weights, parts
        count, held = weights._inputs[0].shape[-1], parts._batch[-1] if parts._batch else 1
        if require_equal(count, held) is None:
            message = (
                f"there are weights for {count} components, and the components' batch is {shape_text(parts._batch)}"
            )
            fail("shape-mismatch", message, clash=Clash(count, held), raises="ValueError")
        self._dtype, self._inputs, self._batch, self._event = (
            parts._dtype,
            parts._inputs,
            parts._batch[:-1],
            parts._event,
        )


def _distribution(value: object) -> Distribution:
    return value if isinstance(value, Distribution) else wrong_type("a distribution", "a distribution", value)


def kl_divergence(p: object, q: object) -> Tensor:
    """The batch shapes of two distributions broadcast."""
    left, right = _distribution(p), _distribution(q)
    if type(left) is not type(right) or len(left._event) != len(right._event):
        unsupported("the divergence is supported between two distributions of one family")
    if isinstance(left, Categorical) or left._event:
        broadcast(left._inputs[0], right._inputs[0])
    parts = [Operand("p", left._batch), Operand("q", right._batch)]
    return left._made("kl_divergence", broadcast_shapes([left._batch, right._batch], lambda: parts), *right._inputs)


_FAMILIES = {
    "Normal normal": "loc, scale",
    "LogNormal log_normal": "loc, scale",
    "Laplace laplace": "loc, scale",
    "Cauchy cauchy": "loc, scale",
    "Gumbel gumbel": "loc, scale",
    "HalfNormal half_normal": "scale",
    "StudentT studentT": "df, loc=0.0, scale=1.0",
    "Uniform uniform": "low, high",
    "Beta beta": "concentration1, concentration0",
    "Gamma gamma": "concentration, rate",
    "Exponential exponential": "rate",
    "Poisson poisson": "rate",
    "Bernoulli bernoulli": _CHANCES,
    "ContinuousBernoulli continuous_bernoulli": _CHANCES,
    "NegativeBinomial negative_binomial": f"total_count, {_CHANCES}",
    "RelaxedBernoulli relaxed_bernoulli": f"temperature, {_CHANCES}",
    "RelaxedOneHotCategorical relaxed_categorical": f"temperature, {_CHANCES}",
    "OneHotCategoricalStraightThrough one_hot_categorical": _CHANCES,
    "HalfCauchy half_cauchy": "scale",
    "Chi2 chi2": "df",
    "Weibull weibull": "scale, concentration",
    "InverseGamma inverse_gamma": "concentration, rate",
    "Kumaraswamy kumaraswamy": "concentration1, concentration0",
    "FisherSnedecor fishersnedecor": "df1, df2",
    "Pareto pareto": "scale, alpha",
    "VonMises von_mises": "loc, concentration",
    "Geometric geometric": _CHANCES,
    "Binomial binomial": f"total_count=1, {_CHANCES}",
    "Dirichlet dirichlet": "concentration",
    "OneHotCategorical one_hot_categorical": _CHANCES,
    "Multinomial multinomial": f"total_count=1, {_CHANCES}",
    "MultivariateNormal multivariate_normal": "loc, covariance_matrix=None, precision_matrix=None, scale_tril=None",
}
_EVENT_AXES = {
    "Dirichlet": {"concentration": 1},
    "OneHotCategorical": Categorical._event_axes,
    "RelaxedOneHotCategorical": Categorical._event_axes,
    "OneHotCategoricalStraightThrough": Categorical._event_axes,
    "Multinomial": Categorical._event_axes,
    "MultivariateNormal": {"loc": 1, "covariance_matrix": 2, "precision_matrix": 2, "scale_tril": 2},
}


def _row(module: str, kind: type) -> Member:
    return Member(f"distributions.{kind.__name__} distributions.{module}.{kind.__name__}", kind)


def _family(name: str, module: str, signature: str) -> Member:
    members = {"_signature": signature, "_event_axes": _EVENT_AXES.get(name, {}), "__module__": __name__}
    return _row(module, type(name, (Distribution,), members))


ROWS = [
    _row("distribution", Distribution),
    _row("categorical", Categorical),
    _row("independent", Independent),
    _row("transformed_distribution", TransformedDistribution),
    _row("mixture_same_family", MixtureSameFamily),
    *(
        _row("transforms", type(f"{name}Transform", (Transform,), {}))
        for name in ("Tanh", "Sigmoid", "Exp", "Softplus")
    ),
    _row("transforms", type("AffineTransform", (Transform,), {"_signature": "loc, scale, event_dim=0, cache_size=0"})),
    *(_family(*names.partition(" ")[::2], signature) for names, signature in _FAMILIES.items()),
    Routine("distributions.kl_divergence distributions.kl.kl_divergence", kl_divergence),
]
