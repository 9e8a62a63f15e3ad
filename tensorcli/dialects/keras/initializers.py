"""Initializers, regularizers and constraints: what a layer is told about the values of its weights."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.keras.arguments import Configured, method, settings
from tensorcli.dialects.keras.checks import snake_case
from tensorcli.shapes import Shape
from tensorcli.values import DType, Tensor, Unknown, absent, unsupported

_INITIALIZERS = (
    "GlorotNormal GlorotUniform HeNormal HeUniform Identity LecunNormal LecunUniform Normal Ones Orthogonal"
    " RandomNormal RandomUniform TruncatedNormal Uniform VarianceScaling Zeros"
)


def require_initializer(name: object) -> None:
    known = f"{_INITIALIZERS} Constant Zero One".lower().split()
    if isinstance(name, str) and name.replace("_", "").lower() not in known:
        Unknown(f"the initializer {name!r} is not known").report()
    if hasattr(name, "definition"):
        Unknown("the shape that this initializer gives is not followed").report()


def _serialized(setting: object) -> Unknown:
    """Its configuration."""
    return Unknown("a configuration is not followed", harmless=True)


class Initializer(Configured):
    @method()
    def __call__(self, shape: Shape, dtype: DType | None = None) -> Tensor:
        if len(shape) != 2 and type(self).__name__ == "Identity":
            unsupported("an identity is supported only for a matrix")
        return absent(shape, dtype or settings().floatx, "random")


class Constant(Initializer):
    def __init__(self, value: object = 0, dtype: object = None) -> None:
        self.value = value


class Regularizer(Configured):
    @method()
    def __call__(self, x: Tensor) -> Tensor:
        return absent((), x.dtype)


class Constraint(Configured):
    @method()
    def __call__(self, w: Tensor) -> Tensor:
        return absent(w.shape, w.dtype)


def _family(namespace: str, base: type[Configured], names: str) -> list[Entry]:
    """Each class is also known in snake case, and in older versions in lower case."""

    def get(identifier: object) -> Any:
        """One of these by its name."""
        return base() if isinstance(identifier, str | dict) else identifier

    spellings = {name: {name, snake_case(name), name.lower()} for name in names.split()}
    return [
        Member(f"{base.__name__} {namespace}.{base.__name__}", base),
        Routine(f"{namespace}.get", get),
        Routine(f"{namespace}.serialize", _serialized),
        *(
            Member(" ".join(f"{namespace}.{each}" for each in sorted(known)), type(name, (base,), {}))
            for name, known in spellings.items()
        ),
    ]


ROWS = [
    Member("initializers.Constant initializers.constant", Constant),
    *_family("initializers", Initializer, _INITIALIZERS),
    *_family("regularizers", Regularizer, "L1 L2 L1L2 L1_L2"),
    *_family("constraints", Constraint, "MaxNorm MinMaxNorm NonNeg UnitNorm"),
]
