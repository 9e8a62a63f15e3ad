"""PyTorch's matrix and tensor products."""

from __future__ import annotations

from functools import reduce

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.convert import to_list, to_tensor
from tensorcli.dialects.pairs import paired_axes
from tensorcli.dialects.rows import Row
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.ops import einsum as summation
from tensorcli.ops import matmul as ops
from tensorcli.ops.accepts import need_at_least, need_rank, same_dtype, same_size, working
from tensorcli.ops.axes import axes_of
from tensorcli.ops.broadcast import meet
from tensorcli.ops.reductions import SUM
from tensorcli.ops.reductions import reduce as reduce_axes
from tensorcli.shapes import equal, shape_text
from tensorcli.values import Array, Tensor, build, dtypes, fail, np, operand, unsupported

RANKS = {"dot": (1, 1), "mv": (2, 1), "mm": (2, 2), "bmm": (3, 3)}


def fixed_product(a: Tensor, b: Tensor, name: str) -> Tensor:
    """matmul for operands of exactly these ranks: dot 1 and 1, mv 2 and 1, mm 2 and 2, bmm 3 and 3."""
    for factor, rank in zip((a, b), RANKS[name]):
        need_rank(factor, name, rank, rank, "matmul, or @, takes other ranks and broadcasts")
    if a.rank == 3:
        same_size(name, a, 0, b, 0)
    return ops.matmul(a, b)


def add_product(x: Tensor, a: Tensor, b: Tensor, beta: float, alpha: float, name: str, summed: bool = False) -> Tensor:
    """beta * input + alpha * product. The input broadcasts to the product's shape, and may not widen it."""
    made = fixed_product(a, b, name)
    made = reduce_axes(SUM, made, (0,), False, made.dtype) if summed else made
    dtype = same_dtype(f"add{name}", x, made)
    clashes = [
        (n, m)
        for n, m in zip(x.shape[::-1], made.shape[::-1])
        if meet(n, m) is None or (m == 1 and equal(n, 1) is False)
    ]
    if clashes or x.rank > made.rank:
        named, wanted = operand(x, "the input"), operand(made, "the product")
        message = f"{named.name} is {shape_text(x.shape)}, which does not broadcast to the product's"
        clash = Clash(*clashes[0]) if clashes else None
        fail("broadcast", f"{message} {shape_text(made.shape)}", named, figure=Comparison(wanted, named), clash=clash)
    if dtypes.is_integer(dtype) and not (isinstance(alpha, int) and isinstance(beta, int)):
        unsupported("a fractional alpha or beta is not supported with integers")

    def kernel(start: Array, product: Array) -> Array:
        return np.asarray(np.asarray(alpha) * working(product) + (np.asarray(beta) * working(start) if beta else 0))

    return build(made.shape, dtype, kernel, x, made)


def vectors(a: Tensor, b: Tensor, name: str) -> Tensor:
    """Both operands are vectors: outer gives [n, m], and vdot a scalar."""
    for factor in (a, b):
        need_rank(factor, name, 1, 1, "NumPy would flatten it")
    return ops.outer(a, b) if name == "outer" else ops.vdot(a, b)


def inner(a: Tensor, b: Tensor) -> Tensor:
    """The last axes are summed together, and the others are listed in turn."""
    return ops.inner(a, b) if a.rank and b.rank else ops.contract(a, b, (), (), POLICY.promote(a, b))


def tensordot(a: Tensor, b: Tensor, dims: object = 2) -> Tensor:
    """Pairs of dims are summed together; a number n pairs the last n of a with the first n of b."""
    pairs = paired_axes(POLICY, dims)
    if isinstance(pairs, int):
        need_at_least(pairs, 0, "dims")
        pairs = ops.last_and_first(a, b, pairs)
    dtype = ops.product_dtype("tensordot", a, b)
    if len(pairs[0]) != len(pairs[1]):
        return ops.contract(a, b, *pairs, dtype)
    left, right = axes_of(a, pairs[0]), axes_of(b, pairs[1])
    # A dim of 1 broadcasts here, which comes to summing its partner alone.
    lone_left = tuple(i for i, j in zip(left, right) if b.shape[j] == 1 and a.shape[i] != 1)
    lone_right = tuple(j for i, j in zip(left, right) if a.shape[i] == 1 and b.shape[j] != 1)
    a = reduce_axes(SUM, a, lone_left, True, dtype) if lone_left else a
    b = reduce_axes(SUM, b, lone_right, True, dtype) if lone_right else b
    return ops.contract(a, b, left, right, dtype)


def einsum(equation: object, *operands: object) -> Tensor:
    """A letter is one size everywhere. The result has the letters after ->, and the others are summed."""
    if not isinstance(equation, str):
        unsupported("einsum is supported only with an equation as text")
    listed = operands[0] if len(operands) == 1 and isinstance(operands[0], list | tuple) else operands
    return summation.einsum(equation, *to_list(to_tensor, "tensors")(POLICY, listed, "operands"))


def cross(a: Tensor, b: Tensor, dim: int | None = None) -> Tensor:
    """Vectors of 3 lie along the dim. The operands have equally many dims, and the others broadcast."""
    need_rank(b, "cross", a.rank, a.rank)
    if dim is None:
        dim = next((axis for axis, size in enumerate(a.shape) if size == 3), -1)
    return ops.cross(a, b, dim)


def multi_dot(tensors: list[Tensor]) -> Tensor:
    """The product of a chain of matrices. The first and the last may be vectors."""
    need_at_least(len(tensors), 2, "the number of matrices")
    for position, x in enumerate(tensors):
        need_rank(x, "multi_dot", 1 if position in (0, len(tensors) - 1) else 2, 2)
    return reduce(ops.matmul, tensors)


SCALES = "*, beta=1, alpha=1, out=None"

ROWS = [
    Row("matmul linalg.matmul Tensor.matmul Tensor.__matmul__", ops.matmul, "input: a, other: b, *, out=None"),
    Row("mm Tensor.mm", fixed_product, "input: a, mat2: b, *, out=None", name="mm"),
    Row("bmm Tensor.bmm", fixed_product, "input: a, mat2: b, *, out=None", name="bmm"),
    Row("mv Tensor.mv", fixed_product, "input: a, vec: b", name="mv"),
    Row("dot Tensor.dot", fixed_product, "input: a, tensor: b", "Takes only vectors.", name="dot"),
    Row("addmm Tensor.addmm", add_product, f"input: x, mat1: a, mat2: b, {SCALES}", name="mm"),
    Row("addmv Tensor.addmv", add_product, f"input: x, mat: a, vec: b, {SCALES}", name="mv"),
    Row("baddbmm Tensor.baddbmm", add_product, f"input: x, batch1: a, batch2: b, {SCALES}", name="bmm"),
    Row("addbmm Tensor.addbmm", add_product, f"input: x, batch1: a, batch2: b, {SCALES}", name="bmm", summed=True),
    Row("inner Tensor.inner", inner, "input: a, other: b"),
    Row("outer ger Tensor.outer Tensor.ger", vectors, "input: a, vec2: b", name="outer"),
    Row("vdot Tensor.vdot", vectors, "input: a, other: b", name="vdot"),
    Row("kron Tensor.kron", ops.kron, "input: a, other: b"),
    Row("cross Tensor.cross", cross, "input: a, other: b, dim=None", "The default dim is the first of size 3."),
    Row("linalg.cross", cross, "input: a, other: b, *, dim=-1"),
    Row("tensordot", tensordot),
    Row("einsum", einsum),
    Row("linalg.multi_dot", multi_dot),
]
