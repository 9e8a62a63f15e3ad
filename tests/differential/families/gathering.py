"""Gathers, scatters, masks and one-hot codes."""

from tests.differential.kit import Code, Family, kw, need

case = Family()


def with_axis(g, rank=(0, 4)):
    """A tensor, one of its axes, and the size of that."""
    x = g.tensor(rank=rank)
    axis = g.axis()
    return x, axis, x.shape[axis] if -x.rank <= axis < x.rank else 1


def row_indices(g, x, axis, size):
    shape = [g.int(0, 3) if n in (axis, axis + x.rank) else g.rarely(1, other, 0.2) for n, other in enumerate(x.shape)]
    return g.indices(g.near(shape), size)


def take(g):
    x, axis, size = with_axis(g)
    at = g.pick(g.indices(g.shape((0, 2)), size), g.ints(g.int(0, 2), -1, size - 1), g.int(0, size))
    return g.call(x, at, axis=kw(axis), **({"mode": kw(g.pick("wrap", "clip"))} if g.dialect == "np" else {}))


def batched(g):
    x = g.tensor(rank=(2, 4))
    batch = g.int(1, x.rank - 1)
    axis = g.rarely(0, g.int(batch, x.rank - 1))
    at = g.indices(g.near([*x.shape[:batch], *g.shape((0, 1))]), x.shape[axis])
    return g.call(x, at, axis=kw(axis), batch_dims=need(kw(batch)))


def along(g):
    x, axis, size = with_axis(g)
    at = row_indices(g, x, axis, size)
    return g.call(x, axis, at) if g.op == "gather" else g.call(x, at, axis)


def put_along(g):
    x, axis, size = with_axis(g, (1, 3))
    return f"x = {x}; {g.call(Code('x'), row_indices(g, x, axis, size), 5, axis)}; x"


def put(g):
    x = g.tensor()
    return f"x = {x}; {g.call(Code('x'), g.indices((2,), x.size), g.pick(5, [1, 2], [1, 2, 3]))}; x"


def scatter(g):
    x, axis, size = with_axis(g)
    at = row_indices(g, x, axis, size)
    source = g.like(x, g.near(at.shape, 0.2), "ramp")
    if g.op.startswith("scatter_reduce"):
        return g.call(x, axis, at, source, g.pick("sum", "prod", "amax", "amin", "mean"), include_self=kw(g.flag()))
    return g.call(x, axis, at, g.pick(source, source, 2))


def index_write(g):
    x, axis, size = with_axis(g, (1, 3))
    at = g.indices((g.int(0, size),), size)
    shape = [at.shape[0] if n in (axis, axis + x.rank) else other for n, other in enumerate(x.shape)]
    return g.call(x, axis, at, 2 if g.op.startswith("index_fill") else g.like(x, g.near(shape), "ramp"))


def index_put(g):
    x = g.tensor(rank=(1, 3))
    at = tuple(g.indices((2,), size) for size in x.shape[: g.int(1, 2)])
    return g.call(x, at, g.like(x, g.pick((), (2, *x.shape[len(at) :])), "ramp"), accumulate=g.flag())


def under_mask(g):
    x = g.tensor()
    mask = g.tensor(g.broadcastable(x.shape), g.rarely("any", "bool"))
    third = {"fill": [g.pick(0, 2.5, -1e9, Code("float('-inf')"))], "scatter": [g.like(x, values="ramp")], "select": []}
    return g.call(x, mask, *third[g.op.split("_")[1]])


def coordinates(g, shape, leading):
    depth = g.rarely(len(shape) + 1, g.int(1, len(shape)))
    return g.indices((*leading, depth), min(shape[:depth], default=1)), shape[depth:]


def gather_nd(g):
    x = g.tensor(rank=(1, 4))
    batch = g.pick(0, 0, g.int(0, x.rank - 1))
    at, _ = coordinates(g, x.shape[batch:], g.near([*x.shape[:batch], *g.shape((0, 2))]))
    return g.call(x, at, batch_dims=need(kw(batch)))


def scatter_nd(g):
    x, leading = g.tensor(rank=(1, 3), dtype="number"), g.shape((g.rarely(0, 1), 2))
    at, rest = coordinates(g, x.shape, leading)
    updates = g.like(x, g.near([*leading, *rest]), "ramp")
    return g.call(at, updates, list(x.shape)) if g.op == "scatter_nd" else g.call(x, at, updates)


def tf_one_hot(g):
    labels = g.indices(g.shape((0, 3)), 4, 0.3)
    on, off = g.pick((5, 0), (0.9, 0.1), (1.0, 0), (None, None))
    return g.call(labels, g.int(-1, 5), on_value=on, off_value=off, axis=g.axis(extra=1), dtype=g.dtype_arg("number"))


def partition(g):
    x = g.tensor(rank=(1, 3))
    return g.call(x, g.indices(g.near(x.shape[: g.int(1, 2)]), 2), g.int(2, 3))


def choices(g, shape, count):
    return [g.pick(g.scalar(), g.tensor(g.broadcastable(shape), "number")) for _ in range(count)]


def select(g):
    shape = g.shape((0, 3))
    return g.call(
        [g.mask(shape), g.mask(g.broadcastable(shape))], choices(g, shape, g.rarely(1, 2)), default=g.scalar()
    )


def add_at(g):
    x = g.tensor(rank=(1, 3), dtype="float")
    return (
        f"x = {x}; {g.call(Code('x'), g.indices((4,), x.shape[0]), g.pick(1, g.like(x, g.near((4, *x.shape[1:])))))}; x"
    )


def index_select(g):
    x, axis, size = with_axis(g)
    return g.call(x, axis, g.indices(g.shape(g.rarely((0, 2), 1, 0.3)), size))


case("{np,np.ndarray}.take {tf,tf.compat.v1}.gather", take)
case("tf.gather", batched)
case(
    "tf.compat.v1.batch_gather",
    lambda g: g.call(x := g.tensor(rank=(2, 3)), g.indices(g.near((x.shape[0], 2)), x.shape[1])),
)
case("{torch,torch.Tensor}.take", lambda g: g.call(x := g.tensor(), g.indices(g.shape((0, 2)), x.size, 0.3)))
case("{torch,torch.Tensor}.index_select", index_select)
case("np.take_along_axis {torch,torch.Tensor}.{gather,take_along_dim}", along)
case("{tf,tf.compat.v1}.gather_nd", gather_nd)
case("np.compress", lambda g: g.call(g.mask(g.shape(1)), x := g.tensor(), axis=g.axis(x)))
case("np.extract", lambda g: g.call(mask := g.mask(), g.tensor(g.near(mask.shape))))
case(
    "np.ix_", lambda g: g.call(*(g.pick(g.ints(g.int(0, 3), 0, 3), g.tensor(rank=(1, 2))) for _ in range(g.int(1, 3))))
)
case(
    "{np,torch,tf}.unravel_index",
    lambda g: g.call(g.indices(g.shape((0, 2)), 6), g.pick((2, 3), (6,), (3, 1, 2), (2, 2))),
)
case("{np,np.ndarray}.nonzero np.flatnonzero {np,torch,torch.Tensor}.argwhere", lambda g: g.call(g.tensor()))
case("{torch,torch.Tensor}.nonzero", lambda g: g.call(g.tensor(), as_tuple=kw(g.flag())))

case("np.choose", lambda g: g.call(at := g.indices(g.shape((0, 3)), 2), choices(g, at.shape, 2)))
case("np.select", select)
case("np.diag_indices", lambda g: g.call(g.int(0, 4), ndim=g.int(1, 3)))
case("np.ravel_multi_index", lambda g: g.call((g.indices((3,), 2, 0), g.ints(g.rarely(2, 3), 0, 3)), (2, 4)))

case("np.add.at", add_at)
case("np.put_along_axis", put_along)
case("{np,np.ndarray}.put", put)
case("{torch,torch.Tensor}.scatter{,_add,_reduce} torch.Tensor.scatter{,_add,_reduce}_", scatter)
case("{torch,torch.Tensor}.index_{add,copy,fill} torch.Tensor.index_{add,copy,fill}_", index_write)
case("{torch,torch.Tensor}.index_put torch.Tensor.index_put_", index_put)
case("{torch,torch.Tensor}.masked_{fill,select,scatter} torch.Tensor.masked_{fill,scatter}_", under_mask)
case("tf.scatter_nd tf.tensor_scatter_nd_{update,add,sub,max,min}", scatter_nd)
case("tf.dynamic_partition", partition)

case("F.one_hot", lambda g: g.call(g.indices(g.shape((0, 3)), 4), num_classes=g.int(-1, 5)))
case("tf.one_hot", tf_one_hot)
case("tf.sequence_mask", lambda g: g.call(g.indices(g.shape((0, 2)), 4), maxlen=g.int(-1, 5), dtype=g.dtype_arg()))


def put_under_mask(g):
    x = g.tensor(dtype="number")
    return f"x = {x}; {g.call(Code('x'), g.mask(g.near(x.shape)), g.pick(5, [1, 2], g.like(x, values='ramp')))}; x"


def replace_part(g):
    x, axis, size = with_axis(g, (1, 3))
    kept = [] if g.op == "select_scatter" else [len(range(size)[1::2])]
    shape = [*x.shape[: axis % x.rank], *kept, *x.shape[axis % x.rank + 1 :]]
    return g.call(x, g.like(x, g.near(shape), "ramp"), axis, *([1, None, 2] if kept else [g.int(-1, size)]))


def stitch(g):
    order, rest = g.random.sample(range(4), 4), g.shape((0, 2))
    return g.call([order[:1], order[1:]], [x := g.tensor((1, *rest)), g.like(x, g.near((3, *rest)))])


case("np.{putmask,place}", put_under_mask)
case("np.ndarray.compress", lambda g: g.call(g.tensor(), g.mask(g.shape(1)), axis=g.axis()))
case("np.ndarray.choose", lambda g: g.call(at := g.indices(g.shape((0, 3)), 2), choices(g, at.shape, 2)))
case("{torch,torch.Tensor}.{select,slice}_scatter", replace_part)
case("tf.dynamic_stitch", stitch)
case("tf.math.invert_permutation", lambda g: g.call(g.random.sample(range(g.rarely(5, 4, 0.3)), 4)))
case("np.diag_indices_from", lambda g: g.call(g.tensor(g.near([g.size()] * g.int(1, 3)))))
case(
    "{torch,torch.Tensor}.put torch.Tensor.put_",
    lambda g: g.call(x := g.tensor(), g.indices((2,), x.size), g.like(x, g.near((2,)), "ramp"), accumulate=g.flag()),
)
case(
    "tf.tensor_scatter_nd_update",
    lambda g: g.call(
        x := g.tensor(rank=(1, 3), empty=False), g.ints(g.int(1, 2), 0, 0), g.like(x, g.pick(x.shape[1:], (2,), (1,)))
    ),
)
case(
    "tf.scatter_nd",
    lambda g: g.call(g.ints(g.int(1, 2), 0, 1), g.tensor(g.pick((1,), (2,), (2, 2)), "float32"), [2] * g.int(1, 3)),
)
