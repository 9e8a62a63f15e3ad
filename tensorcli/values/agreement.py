"""One value for the results that an operation gave in each case of its open tensors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tensorcli.shapes import Expr, Size, bounds
from tensorcli.shapes.algebra import open_size
from tensorcli.shapes.relations import Relation
from tensorcli.values.calls import with_items
from tensorcli.values.open_tensor import Cases, Choice, OpenTensor, blank
from tensorcli.values.tensor import Tensor
from tensorcli.values.unknown import Gap, Unknown


class Disagreement(Exception):
    """No one value stands for these results, and there are tensors in them."""


def _is_size(value: object) -> bool:
    return isinstance(value, int | Expr) and not isinstance(value, bool)


def _any_of(sizes: Sequence[Size]) -> Size:
    return sizes[0] if len(set(sizes)) == 1 else open_size(min(bounds(size)[0] for size in sizes))


def _merged(tensors: Sequence[Tensor]) -> Tensor:
    """A tensor without values that may be any of these, which have one rank."""
    first = tensors[0]
    tensor = blank([_any_of(sizes) for sizes in zip(*(each.shape for each in tensors))], first.dtype, first.dialect)
    tensor.step, tensor.scalar = first.step, all(each.scalar for each in tensors)
    if all(each.shape == first.shape for each in tensors):
        tensor.strides = first.strides if all(each.strides == first.strides for each in tensors) else None
    elif tensor.step is not None:
        tensor.step.shape = tensor.shape
    return tensor


def _by_rank(tensors: Sequence[Tensor]) -> dict[int, Tensor]:
    ranks = dict.fromkeys(tensor.rank for tensor in tensors)
    return {rank: _merged([tensor for tensor in tensors if tensor.rank == rank]) for rank in ranks}


def by_rank(tensor: OpenTensor, choice: Choice) -> OpenTensor:
    """The same tensor under a `choice` whose cases are ranks, so that it can be tried along with others."""
    if tensor.shape is not None:
        return tensor
    return OpenTensor(tensor.gap, choice, _by_rank([tensor.cases[key] for key in tensor.possible()]), tensor.dtypes)


class Outcomes:
    """`keys` has, for each result, its case of each of `choices`. `beyond` says that higher ranks may work too."""

    def __init__(self, gap: Gap, choices: Sequence[Choice], keys: Sequence[tuple[int, ...]], beyond: bool) -> None:
        self.gap, self.choices, self.keys, self.beyond = gap, choices, keys, beyond

    @cached_property
    def _choice(self) -> Choice | None:
        """The one choice that tells the results apart, if one does."""
        varying = [choice for choice, keys in zip(self.choices, zip(*self.keys)) if len(set(keys)) > 1]
        return varying[0] if len(varying) == 1 else None

    def _in_cases(self, results: Sequence[Any]) -> dict[int, list[Any]]:
        assert self._choice is not None
        position, cases = self.choices.index(self._choice), dict[int, list[Any]]()
        for keys, result in zip(self.keys, results):
            cases.setdefault(keys[position], []).append(result)
        return cases

    def agreed(self, results: Sequence[Any]) -> Any:
        first = results[0]
        if all(result is first for result in results):
            return first
        if all(isinstance(result, Tensor) and result.dialect is first.dialect for result in results):
            return self._tensor(results)
        if all(map(_is_size, results)):
            return self._size(results)
        if all(isinstance(result, list | tuple) and type(result) is type(first) for result in results):
            if len(set(map(len, results))) == 1:
                return with_items(first, [self.agreed(items) for items in zip(*results)])
            if self._choice is not None and all(_is_size(item) for result in results for item in result):
                return Cases(self.gap, self._choice, {key: own[0] for key, own in self._in_cases(results).items()})
        if hasattr(first, "_in_cases") and all(type(result) is type(first) for result in results):
            cases = self._in_cases(results) if self._choice else {0: results} if len({*self.keys}) == 1 else None
            if cases is not None:  # an object that never changes, such as a distribution
                return Cases(self.gap, self._choice or Choice([0]), {key: own[0] for key, own in cases.items()})
        if all(isinstance(result, Unknown) and result.kind is first.kind for result in results):
            return first.derived(None if first.kind is bool else first.kind)
        if any(isinstance(result, Tensor) for result in results):
            raise Disagreement
        same = all(type(result) is type(first) and result == first for result in results)
        return first if same else Unknown(self.gap)

    def _size(self, sizes: Sequence[Size]) -> Size:
        if len(set(sizes)) == 1 or self._choice is None:
            return _any_of(sizes)
        cases = self._in_cases(sizes)
        if any(len(set(own)) > 1 for own in cases.values()):
            return _any_of(sizes)
        offset, *others = {own[0] - key for key, own in cases.items()}
        if not others:  # a rank
            rank: Size = self._choice.which + offset
            return rank
        size = _any_of(sizes)
        for key, own in cases.items():
            self._choice.unless(key, Relation(size, "==", own[0]))
        return size

    def _tensor(self, tensors: Sequence[Tensor]) -> object:
        ranks: dict[tuple[int, ...], int] = {}
        if any(ranks.setdefault(keys, tensor.rank) != tensor.rank for keys, tensor in zip(self.keys, tensors)):
            raise Disagreement  # the dtype decides the rank, as that of an index does
        columns = [set(sizes) for sizes in zip(*(tensor.shape for tensor in tensors))]
        loses = any(len(sizes) > 1 and any(isinstance(size, int) for size in sizes) for sizes in columns)
        if self._choice is not None and (loses or len({*ranks.values()}) > 1):
            choice, cases = self._choice, {key: _merged(own) for key, own in self._in_cases(tensors).items()}
        else:
            cases = _by_rank(tensors)
            choice = Choice([*cases], max(cases) if self.beyond and len(cases) > 1 else None)
        return OpenTensor(self.gap, choice, cases, [*dict.fromkeys(tensor.dtype for tensor in tensors)]).learnt()
