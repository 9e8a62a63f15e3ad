"""What a model was found to accept and to give, in its plainest form."""

from __future__ import annotations

import re
from collections.abc import Iterable
from math import inf

from tensorcli.session.report import Described
from tensorcli.shapes import Expr, Size, Symbol, shape_text, size_json, symbols_in
from tensorcli.shapes.algebra import Applied, terms_of
from tensorcli.shapes.constraints import Constraints
from tensorcli.shapes.relations import Constraint, Kind, Relation
from tensorcli.values import Object, Tensor, Unknown
from tensorcli.values.calls import values_in
from tensorcli.values.open_tensor import OpenTensor


def tensors_in(value: object) -> list[Tensor]:
    return [found for found in values_in(value) if isinstance(found, Tensor)]


def _adding(store: Constraints | None, left: Size, kind: Kind, right: Size) -> Constraints | None:
    return store and store.adding(Constraint((Relation(left, kind, right),), chosen=True))


def keeping_batch(store: Constraints, batch: Size, output: object) -> Constraints | None:
    """`x.view(-1, 400)` takes many sizes of image, and is meant for those that leave the batch as it is, if any do."""
    for tensor in tensors_in(output)[:1]:
        rows = store.simplify(tensor.shape[0]) if tensor.rank else 1
        for atom in (atom for atoms in terms_of(rows) for atom in atoms if isinstance(atom, Applied)):
            if atom.how == "//" and symbols_in(batch) <= symbols_in(atom.left) and rows == Expr({(atom,): 1}):
                return _adding(store, atom.left, "==", batch * atom.right)
    return store


def collapse(store: Constraints) -> Constraint | None:
    """An equation, such as `H//2 = H//4`, that holds only for inputs so small that both of its sides are 1."""
    for constraint in store.stated:
        (left, kind, right), *others = constraint.options
        is_tie = kind == "==" and not (others or constraint.chosen) and symbols_in(left) & symbols_in(right)
        if is_tie and store.simplify(left) == 1:
            return constraint
    return None


def sides_of(tensor: Tensor) -> list[Size]:
    """Its height and width, if it is an input that was made as an image."""
    return [size for size in tensor.shape if (found := _symbol(size)) and re.fullmatch(r"[HW]\d*", found.name or "")]


def squared(store: Constraints, inputs: Iterable[Tensor]) -> Constraints:
    """Where only the area of an image is fixed, the range of square ones says more than the equation does."""
    for tensor in inputs:
        if len(sides := sides_of(tensor)) != 2 or not store.unsolved:
            continue
        height, width = sides
        low, high = square.range_of(height) if (square := _adding(store, height, "==", width)) else (1, inf)
        boxed: Constraints | None = store if high < inf else None
        for side in (height, width) if boxed else ():
            boxed = _adding(_adding(boxed, int(low), "<=", side), side, "<=", int(high))
        store = boxed if boxed and len(boxed.unsolved) < len(store.unsolved) else store
    return store


def _symbol(size: Size) -> Symbol | None:
    return size.symbol if isinstance(size, Expr) else None


class Signature:
    """Describes values under a store. A size with a short range is written as that range, if it stands only once."""

    def __init__(self, store: Constraints, inputs: dict[str, object], output: object) -> None:
        self.store = store
        axes = [size for tensor in tensors_in(inputs) for size in tensor.shape]
        sizes = [store.simplify(size) for size in axes + [n for tensor in tensors_in(output) for n in tensor.shape]]
        uses = [found for size in sizes for found in symbols_in(size)]
        uses += [found for constraint in store.unsolved.values() for found in constraint.symbols & set(uses)]
        self.axes = {found for size in axes for found in symbols_in(size)}
        tied = (size for found, size in store.bindings.items() if found not in self.axes)
        uses += [found for size in tied for found in symbols_in(size)]
        self.ranges = {
            found: f"{domain[0].first}..{domain[0].last}"
            for found, domain in store.domains.items()
            if found in self.axes and uses.count(found) == 1 and len(domain) == domain[0].step == 1
            if domain[0].last < inf
        }

    def describe(self, value: object, depth: int = 3) -> Described:
        if isinstance(value, Tensor):
            sizes = map(self.store.simplify, value.shape)
            shape = [self.ranges[found] if (found := _symbol(n)) in self.ranges else size_json(n) for n in sizes]
            return Described("tensor", value.dtype, shape)
        if isinstance(value, OpenTensor):
            return Described("python", text=shape_text(value.open_shape()))
        if isinstance(value, list | tuple | dict) and depth:
            items = dict.values(value) if isinstance(value, dict) else value
            return Described("list", items=[self.describe(item, depth - 1) for item in items])
        if isinstance(value, Expr):
            return Described("python", text=repr(self.store.simplify(value)))
        if value is None or isinstance(value, int | float | str):
            return Described("python", text=repr(value)[:40])
        return Described("python", text=type(value).__name__) if isinstance(value, Object) else Described("unknown")

    def conditions(self, supposed: Iterable[Constraint]) -> list[str]:
        """Those that the shapes do not show already. One on a size that has no name can only be pointed to."""
        shown = {*self.ranges, *(self.axes & self.store.bindings.keys())}
        said = (text for text, symbols in self.store.in_words() if not symbols & shown and all(s.name for s in symbols))
        unnamed = [each for each in self.store.stated if not all(found.name for found in each.symbols)]
        places = (each.span for each in (*unnamed, *supposed) if each.span)
        further = [f"further conditions apply, such as that of `{' '.join(at.text.split())[:60]}`" for at in places]
        return [*further[:1], *dict.fromkeys(said)]


def first_unknown(output: object) -> Unknown | None:
    unknowns = (found for found in values_in(output) if isinstance(found, Unknown) and found.kind is None)
    return next((found for found in unknowns if not isinstance(found, OpenTensor)), None)
