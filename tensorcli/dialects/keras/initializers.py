"""Initializers, regularizers and constraints: what a layer is told about the values of its weights."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.keras.arguments import method, settings
from tensorcli.dialects.keras.checks import snake_case
from tensorcli.shapes import Shape
from tensorcli.values import DType, Object, Tensor, absent


class Setting(Object):
    def __init__(self, *_: object, **__: object) -> None:
        pass

    def get_config(self) -> dict[str, object]:
        return {}


class Initializer(Setting):
    @method()
    def __call__(self, shape: Shape, dtype: DType | None = None, **_: object) -> Tensor:
        return absent(shape, dtype or settings().floatx, "random")


class Constant(Initializer):
    def __init__(self, value: object = 0, **_: object) -> None:
        self.value = value


class Regularizer(Setting):
    @method()
    def __call__(self, x: Tensor) -> Tensor:
        return absent((), x.dtype)


class Constraint(Setting):
    @method()
    def __call__(self, w: Tensor) -> Tensor:
        return absent(w.shape, w.dtype)


def _family(namespace: str, base: type[Setting], names: str) -> list[Entry]:
    """Each class is also known in snake case, and in older versions in lower case."""

    def get(identifier: object = None, *_: object, **__: object) -> Any:
        """One of these by its name."""
        return base() if isinstance(identifier, str | dict) else identifier

    spellings = {name: {name, snake_case(name), name.lower()} for name in names.split()}
    return [
        Member(f"{base.__name__} {namespace}.{base.__name__}", base),
        Routine(f"{namespace}.get {namespace}.serialize {namespace}.deserialize", get),
        *(
            Member(" ".join(f"{namespace}.{each}" for each in sorted(known)), type(name, (base,), {}))
            for name, known in spellings.items()
        ),
    ]


ROWS = [
    Member("initializers.Constant initializers.constant", Constant),
    *_family(
        "initializers",
        Initializer,
        "GlorotNormal GlorotUniform HeNormal HeUniform Identity LecunNormal LecunUniform Normal Ones Orthogonal"
        " RandomNormal RandomUniform TruncatedNormal Uniform VarianceScaling Zeros",
    ),
    *_family("regularizers", Regularizer, "L1 L2 L1L2 L1_L2 OrthogonalRegularizer ActivityL1 ActivityL2"),
    *_family("constraints", Constraint, "MaxNorm MinMaxNorm NonNeg UnitNorm"),
]
