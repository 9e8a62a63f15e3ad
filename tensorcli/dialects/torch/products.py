"""PyTorch's matrix and tensor products."""

from __future__ import annotations

from functools import reduce

from tensorcli.binding.convert import to_list, to_tensor
from tensorcli.binding.pairs import paired_axes
from tensorcli.binding.rows import Row
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.elementwise import in_place
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.ops import einsum as summation
from tensorcli.ops import matmul as ops
from tensorcli.ops.accepts import need_at_least, need_kind, need_rank, same_dtype, same_size, working
from tensorcli.ops.axes import axes_of
from tensorcli.ops.broadcast import meet
from tensorcli.ops.expand import broadcast_all
from tensorcli.ops.reductions import SUM
from tensorcli.ops.reductions import reduce as reduce_axes
from tensorcli.ops.types import DenseOrSparse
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


def matmul(a: DenseOrSparse, b: DenseOrSparse) -> Tensor:
    """[..., n, k] times [..., k, m] is [..., n, m]. Leading dims broadcast, and a vector has no n or no m.

    >>> torch.ones(5, 2, 3) @ torch.ones(3, 4)
    """
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return ops.matmul(a, b)
    if type(a) is type(b) or a.rank != 2 or b.rank != 2:
        unsupported("a sparse product is supported for one sparse and one dense matrix")
    from tensorcli.ops.sparse import arithmetic

    return arithmetic.matmul(a, b)


def mm(a: DenseOrSparse, b: DenseOrSparse) -> Tensor:
    """[n, k] times [k, m] is a dense [n, m]. One operand may be sparse."""
    return fixed_product(a, b, "mm") if isinstance(a, Tensor) and isinstance(b, Tensor) else matmul(a, b)


def vecdot(a: Tensor, b: Tensor, dim: int = -1) -> Tensor:
    """The two sides broadcast, and the dim is summed."""
    for x in (a, b):
        need_kind(x, "fc", "vecdot")
    if a.rank == b.rank == 1:
        return vectors(a, b, "vdot")
    if not a.rank and not b.rank:
        unsupported("vecdot of two scalars is not supported")
    same_dtype("vecdot", a, b)
    a, b = broadcast_all([a, b])
    return ops.vecdot(a, b, dim)


def _add_product(x: Tensor, a: Tensor, b: Tensor, beta: float, alpha: float, name: str, summed: bool) -> Tensor:
    made = vectors(a, b, name) if name == "outer" else fixed_product(a, b, name)
    made = reduce_axes(SUM, made, (0,), False, made.dtype) if summed else made
    if name == "outer" and (len({x.dtype, a.dtype, b.dtype}) > 1 or not dtypes.is_float(x.dtype)):
        unsupported("addr is supported for floats of one dtype")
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
    if name == "mv" and made.shape == (0,) and x.shape != (0,):
        unsupported("addmv of a matrix without rows is not supported")
    if dtypes.is_integer(dtype) and not (isinstance(alpha, int) and isinstance(beta, int)):
        alpha, beta = int(alpha), int(beta)

    def kernel(start: Array, product: Array) -> Array:
        return np.asarray(np.asarray(alpha) * working(product) + (np.asarray(beta) * working(start) if beta else 0))

    return build(made.shape, dtype, kernel, x, made)


def add_product(
    x: object, a: object, b: object, older: object, beta: float, alpha: float, name: str, summed: bool = False
) -> Tensor:
    """beta * input + alpha * product. The input broadcasts to the product's shape, and may not widen it."""
    given = [x, a, b, *(older if isinstance(older, tuple) else [older])]
    if len(given) > 3:  # the deprecated form, in which beta and perhaps alpha stand among the tensors
        scales = [item for item in given if isinstance(item, int | float)]
        given = [item for item in given if not isinstance(item, int | float)]
        if len(given) != 3 or len(scales) > 2:
            unsupported("this call is supported with three tensors, and with beta and alpha as Python numbers")
        beta, alpha = (*scales, alpha)[:2]
    start, left, right = (to_tensor(POLICY, item, "an operand") for item in given)
    return _add_product(start, left, right, beta, alpha, name, summed)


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
    if a.dtype == b.dtype == "bool":
        unsupported("whether PyTorch takes booleans in tensordot depends on the shapes")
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
    text, given = (equation, operands) if isinstance(equation, str) else summation.from_sublists((equation, *operands))
    listed = given[0] if len(given) == 1 and isinstance(given[0], list | tuple) else given
    return summation.einsum(text, *to_list(to_tensor, "tensors")(POLICY, listed, "operands"))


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


SCALES = "*older, beta=1, alpha=1, out=None"

ROWS = [
    Row("matmul linalg.matmul Tensor.matmul Tensor.__matmul__", matmul, "input: a, other: b, *, out=None"),
    Row("mm Tensor.mm", mm, "input: a, mat2: b, *, out=None"),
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
    Row("Tensor.addmm_", in_place(add_product), "input: x, mat1: a, mat2: b, *older, beta=1, alpha=1", name="mm"),
    Row("addr Tensor.addr", add_product, f"input: x, vec1: a, vec2: b, {SCALES}", name="outer"),
    Row("linalg.vecdot", vecdot, "x: a, y: b, *, dim=-1"),
]
