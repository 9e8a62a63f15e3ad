"""Whether a gradient can reach a tensor, as far as the history of a result shows."""

from __future__ import annotations

from collections.abc import Iterator

from tensorcli.binding.nests import flatten
from tensorcli.binding.operation import MAX_PARENTS
from tensorcli.shapes import Step
from tensorcli.values import Tensor, dtypes

WITHOUT_GRADIENT = {"stop_gradient", "round", "floor", "ceil", "rint", "zeros_like", "ones_like", "one_hot", "detach"}
CREATORS = {"variable", "constant", "ones", "zeros", "fill", "eye", "normal", "uniform", "linspace"}
CREATORS |= {"tensor", "rand", "randn", "full"}


def steps_behind(target: object) -> Iterator[Step | None]:
    """Those that a gradient of `target` reaches. None stands for a part of the history that is not known."""
    pending: list[Step | None] = [getattr(leaf, "step", None) for leaf in flatten(target)]
    visited: set[Step | None] = set()
    while pending:
        if (step := pending.pop()) in visited:
            continue
        visited.add(step)
        yield step
        if step is not None and dtypes.is_inexact(step.dtype) and step.op not in WITHOUT_GRADIENT:
            lost = len(step.parents) == MAX_PARENTS or not (step.parents or step.op in CREATORS)
            pending += [*step.parents, *[None] * lost]


def is_cut_off(target: object, source: Tensor) -> bool:
    """Whether the whole history of `target` is known, and no gradient flows along it to `source`."""
    return source.step is not None and not any(step is None or step is source.step for step in steps_behind(target))
