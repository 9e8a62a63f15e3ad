"""The functions of einops."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_list, to_shape, to_size, to_str, to_tensor
from tensorcli.binding.registry import library
from tensorcli.binding.rows import Routine, Row
from tensorcli.diagnostics import Clash
from tensorcli.dialects.einops.policy import POLICY, enter_backend
from tensorcli.lang.protocols import listed
from tensorcli.ops import einsum as summation
from tensorcli.ops.accepts import need_kind, need_rank, resized
from tensorcli.ops.join import concat, stack
from tensorcli.ops.patterns.parsing import DOTS, Side, bad_pattern, both_sides, group_text
from tensorcli.ops.patterns.transform import matched, solved, transform
from tensorcli.ops.reshape import reshape
from tensorcli.ops.split import split_sizes
from tensorcli.shapes import Shape, Size, less, product, size_text, total
from tensorcli.values import Tensor, fail, operand, require_equal, unsupported
from tensorcli.values.calls import values_in

REDUCTIONS = ("min", "max", "sum", "mean", "prod", "any", "all")


def _input(tensor: object) -> Tensor:
    """A list of tensors is stacked first."""
    backend = enter_backend(tensor)
    if isinstance(tensor, list) and any(values_in(tensor, 1)):
        return stack(to_list(to_tensor, "tensors")(backend, tensor, "tensor"), 0)
    return backend.to_tensor(tensor)


def _sizes(axes_lengths: dict[str, object]) -> dict[str, Size]:
    return {name: to_size(POLICY, size, name) for name, size in axes_lengths.items()}


def rearrange(tensor: object, pattern: str, **axes_lengths: object) -> Tensor:
    """The left of the pattern names the axes and the right reorders them. Brackets split an axis, or merge several.

    >>> rearrange(zeros([2, 3, 4, 6]), "b c h (w p) -> b (h w) (p c)", p=2)
    """
    return transform(_input(tensor), pattern, _sizes(axes_lengths), "rearrange")


def repeat(tensor: object, pattern: str, **axes_lengths: object) -> Tensor:
    """Like rearrange, and a name that is only on the right is a new axis of the size given.

    >>> einops.repeat(arange(3), "w -> h (w 2)", h=2)
    """
    return transform(_input(tensor), pattern, _sizes(axes_lengths), "repeat")


def reduce(tensor: object, pattern: str, reduction: object, **axes_lengths: object) -> Tensor:
    """Like rearrange, and a name that is only on the left is reduced away.

    >>> reduce(ones([2, 4, 6]), "b (h 2) w -> b h", "sum")
    """
    if not isinstance(reduction, str):
        unsupported("a reduction is supported only by its name")
    if reduction not in REDUCTIONS:
        bad_pattern(f"{reduction!r} is not a reduction: they are {', '.join(REDUCTIONS)}")

    def reducer(x: Tensor, axes: tuple[int, ...]) -> Any:
        backend: Any = x.dialect
        if reduction == "mean":
            need_kind(x, "f", "the mean of einops")
        if backend.name == "torch" and reduction == "prod":
            x, axes = reshape(x, (*x.shape[: axes[0]], product(x.shape[axes[0] :]))), axes[:1]
        prefix = {"tf": "reduce_", "torch": "a" * (reduction in ("min", "max"))}.get(backend.name, "")
        return library(backend.library).find(prefix + reduction)(x, axes if len(axes) > 1 else axes[0])

    return transform(_input(tensor), pattern, _sizes(axes_lengths), "reduce", reducer)


def einsum(*tensors_and_pattern: object) -> Tensor:
    """A name is one size everywhere. The result has the names after ->, and the others are summed."""
    if len(tensors_and_pattern) < 2:
        bad_pattern("einsum takes one or more tensors, and then the pattern")
    *tensors, pattern = tensors_and_pattern
    inputs, output = both_sides(to_str(POLICY, pattern, "the last argument"))
    sides = [*(Side(text, blanks=True, repeats=True) for text in inputs.split(",")), Side(output, blanks=True)]
    for group in (group for side in sides for group in side.groups):
        if len(group) != 1 or "#" in group[0]:
            bad_pattern(f"einsum takes only plain names, not {group_text(group)}")
    operands = to_list(to_tensor, "tensors")(enter_backend(tensors), tensors, "an operand")
    return summation.summation([side.names for side in sides[:-1]], sides[-1].names, operands)


def parse_shape(x: object, pattern: str) -> dict[str, Size]:
    """A dict with the size of each name in the pattern. An underscore skips an axis."""
    tensor, side = _input(x), Side(pattern, blanks=True)
    if any(len(group) > 1 for group in side.groups) or side.dots_merge:
        bad_pattern("parse_shape cannot split an axis in brackets")
    sizes = solved(tensor, matched(tensor, side)[0], dict(side.numbers))
    return {name: size for name, size in sizes.items() if name.isidentifier() and name != "_"}


def _around_star(pattern: str) -> tuple[int, int]:
    """How many axes come before the * of a packing pattern, and how many after it."""
    names = pattern.split()
    if names.count("*") != 1 or len(Side(pattern.replace("*", DOTS)).names) != len(names):
        bad_pattern(f"{pattern!r} must be names with one * among them")
    return names.index("*"), len(names) - names.index("*") - 1


def pack(tensors: object, pattern: str) -> tuple[Tensor, list[Shape]]:
    """In each tensor the axes under * are merged, and all are joined there. Also gives the shapes that were merged."""
    before, after = _around_star(pattern)
    flat, shapes = [], []
    for x in to_list(to_tensor, "a list of tensors")(enter_backend(tensors), tensors, "tensors"):
        need_rank(x, f"the pattern {pattern!r}", before + after)
        shapes.append(x.shape[before : x.rank - after])
        flat.append(reshape(x, (*x.shape[:before], product(shapes[-1]), *x.shape[x.rank - after :])))
    return concat(flat, before), shapes


def unpack(tensor: object, packed_shapes: object, pattern: str) -> list[Tensor]:
    """The axis under * is cut into pieces of the shapes given, of which one may hold a -1."""
    x, (before, after) = _input(tensor), _around_star(pattern)
    need_rank(x, f"the pattern {pattern!r}", before + after + 1, before + after + 1)
    shapes = [to_shape(POLICY, shape, "packed_shapes") for shape in listed(packed_shapes)]
    if sum(-1 in shape for shape in shapes) > 1:
        bad_pattern("only one of the packed shapes can hold a -1")
    whole, fixed = x.shape[before], total(product(shape) for shape in shapes if -1 not in shape)
    lengths = [whole - fixed if -1 in shape else product(shape) for shape in shapes]
    if require_equal(whole, total(lengths)) is None or less(whole, fixed):
        named = operand(x)
        message = f"the shapes hold {size_text(fixed)} elements, and {named.name} has {size_text(whole)} under *"
        fail("pattern", message, named, clash=Clash(whole, fixed), raises="EinopsError")
    pieces = split_sizes(x, tuple(lengths), before)
    return [reshape(piece, resized(x.shape, before, *shape)) for piece, shape in zip(pieces, shapes)]


def asnumpy(tensor: Tensor) -> Tensor:
    """The same values as a NumPy array."""
    array: Tensor = library("numpy").package.POLICY.to_tensor(tensor)
    return array


ROWS = [
    Routine("asnumpy", asnumpy),
    Row("rearrange", rearrange),
    Row("reduce", reduce),
    Row("repeat", repeat),
    Row("einsum", einsum),
    Row("pack", pack),
    Row("unpack", unpack),
    Routine("parse_shape", parse_shape),
]
