"""Matrix and tensor products, and einsum."""

from tests.differential.kit import OMIT, Code, Family, kw, need

case = Family()
TORCH = "{torch,torch.Tensor}"


def tensors(g, *shapes):
    """Small values, nearly always of these shapes and of one dtype."""
    first = g.tensor(g.near(shapes[0], 0.06), values=range(-2, 4))
    return [first, *(g.like(first, g.near(shape, 0.06), range(-1, 3)) for shape in shapes[1:])]


def factors(g):
    n, k, m = g.shape(3)
    batch = g.shape((0, 2))[:2]
    left, right = (*batch, n, k), (*g.broadcastable(batch, 0.05), k, m)
    return tensors(g, g.rarely((k,), left, 0.15), g.rarely((k,), right, 0.15))


def lettered(g, *terms):
    sizes = {letter: g.rarely(g.size(), g.int(2, 3), 0.3) for letter in "bijkl"}
    batch = g.shape((0, 2), empty=False)
    shapes = [
        [size for letter in term.replace("...", "*") for size in (batch if letter == "*" else [sizes[letter]])]
        for term in terms
    ]
    return tensors(g, *([g.rarely(1, size, 0.04) for size in shape] for shape in shapes))


def fixed(*terms):
    return lambda g: g.call(*lettered(g, *terms))


def added(*terms):
    def generate(g):
        start = g.pick(terms[0], terms[0][-1], "")
        return g.call(*lettered(g, start, *terms[1:]), beta=kw(g.int(0, 2)), alpha=kw(g.pick(1, 2, 0.5)))

    return generate


EQUATIONS = [
    "ij,jk->ik",
    "ij,jk",
    "bij,bjk->bik",
    "ii->i",
    "ii",
    "ij->ji",
    "ji",
    "ij->",
    "i,i->",
    "i,j->ij",
    "...ij,...jk->...ik",
    "...i->...",
    "...i->i",
    "ij,jk,kl->il",
    "ij,ij->i",
    "bi,ij,bj->b",
    "ij->k",
    "ij->ii",
    "i...,i...",
    ",i->i",
]


@case("{np,torch,tf}.einsum")
def einsum(g):
    equation = g.pick(*EQUATIONS)
    return g.call(equation, *lettered(g, *equation.partition("->")[0].split(",")))


@case("{np,torch,tf}.tensordot")
def tensordot(g):
    left, right, axes = g.pick(
        ("ijk", "jkl", 2),
        ("ij", "jk", 1),
        ("i", "j", 0),
        ("ijk", "jil", ([0, 1], [1, 0])),
        ("ij", "kj", [[-1], [1]]),
        ("ij", "jk", g.pick(3, -1, [[0, 0], [0, 1]], [[2], [0]], [[0, 1], [0]])),
    )
    return g.call(*lettered(g, left, right), **{g.by(np="axes", tf="axes", torch="dims"): need(axes)})


case(f"{{np,tf}}.matmul {TORCH}.matmul {{np.ndarray,torch.Tensor,tf.Tensor}}.__matmul__", lambda g: g.call(*factors(g)))
case("tf.matmul", lambda g: g.call(*lettered(g, "ii", "ii"), transpose_a=g.flag(), transpose_b=g.flag()))
case("tf.matmul", lambda g: g.call(*lettered(g, "...ij", "kj"), transpose_b=need(kw(True))))
case("tf.linalg.matvec", lambda g: g.call(*lettered(g, "...ij", g.pick("j", "...j", "i")), transpose_a=g.flag()))
case("{np,np.ndarray}.dot", lambda g: g.call(*g.rarely(tensors(g, (), (2,)), factors(g))))
case(f"np.inner {TORCH}.inner", lambda g: g.call(*lettered(g, g.pick("j", "ij", ""), g.pick("j", "bkj"))))
case("np.{outer,vdot,kron} {torch,torch.Tensor}.kron", lambda g: g.call(*tensors(g, g.shape((0, 2)), g.shape((0, 2)))))
case(f"{TORCH}.{{dot,vdot}} np.vdot", fixed("i", "i"))
case(f"{TORCH}.outer", fixed("i", "j"))
case(f"{TORCH}.mv", fixed("ij", "j"))
case(f"{TORCH}.mm", fixed("ij", "jk"))
case(f"{TORCH}.bmm", fixed("bij", "bjk"))
case(f"{TORCH}.addmm", added("ik", "ij", "jk"))
case(f"{TORCH}.addmv", added("i", "ij", "j"))
case(f"{TORCH}.baddbmm", added("bik", "bij", "bjk"))
case(f"{TORCH}.addbmm", added("ik", "bij", "bjk"))
case(
    f"np.cross {TORCH}.cross {{torch,tf}}.linalg.cross",
    lambda g: g.call(*tensors(g, *g.pick([(3,), (3,)], [(2, 3), (2, 3)], [(4, 3), (1, 3)], [(3, 3), (3,)]))),
)
case("{np,torch}.linalg.multi_dot", lambda g: g.call(lettered(g, g.pick("ij", "j"), "jk", g.pick("kl", "k"))))
case(f"{TORCH}.addr", added("ij", "i", "j"))
case(
    "torch.Tensor.{addmm,addmm_}",
    lambda g: g.call((x := lettered(g, "ik", "ij", "jk"))[0], 2, g.pick(OMIT, -2), *x[1:]),
)
case("torch.addmv", lambda g: g.call(2, (x := lettered(g, "i", "ij", "j"))[0], g.pick(OMIT, -2), *x[1:]))
case("torch.Tensor.addmm_", fixed("ik", "ij", "jk"))
case("np.vecdot torch.linalg.vecdot", lambda g: g.call(*lettered(g, "...i", g.pick("i", "...i"))))
case(
    "np.cross",
    lambda g: g.call(*(g.nested(g.pick((2,), (3,), (2, 3), (3, 2), (3, 3))) for _ in "ab"), axis=kw(g.int(-1, 0))),
)
case("np.cross", lambda g: g.call(*tensors(g, (3, 4), (4, 3)), axisa=need(0), axisb=g.int(-1, 1), axisc=g.int(-1, 0)))
case(
    "{np,torch}.einsum",
    lambda g: g.call((x := lettered(g, "ij", "jk"))[0], [0, 1], x[1], [..., 1, 2], g.pick(OMIT, [2, 0], [..., 0])),
)
case("np.{dot,inner,outer,kron}", lambda g: g.call(g.tensor(dtype="number"), g.scalar()))


@case("tf.{matmul,Tensor.__matmul__,linalg.matvec,tensordot}")
def from_outside(g):
    """Each op decides for itself whether a NumPy array or a list takes the dtype of the tensor beside it."""
    outside = g.pick(Code("np.eye(2)"), Code("np.eye(2, dtype=np.float32)"), [[1, 2], [3, 4]], [[1.0, 2.0], [3.0, 4.0]])
    pair = [outside, g.tensor((2, 2), g.pick("float32", "float64", "int32"))]
    return g.call(*pair[:: g.pick(1, -1)], *[1] * (g.op == "tensordot"))


case.pin("tf.einsum", "tf.einsum('...i,...i', tf.ones([3, 4]), tf.ones([3, 4]))")
case.pin("torch.kron", "torch.kron(torch.ones(2, dtype=torch.int16), torch.tensor(3))")
