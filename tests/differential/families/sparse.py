"""Sparse tensors."""

from itertools import accumulate, product

from tests.differential.kit import Code, Family, kw, need

case = Family()


def sparse(g, shape=None, ordered=0.7):
    """Its shape is remembered as `g.sizes`."""
    g.sizes = shape = list(g.shape((1, 3), empty=False) if shape is None else shape)
    places = [list(place) for place in product(*map(range, shape))]
    places = g.random.sample(places, min(len(places), g.int(1, 5)))
    places = sorted(places) if g.chance(ordered) else places
    values = [float(g.int(-4, 9)) for _ in places]
    if g.dialect == "torch":
        return Code(f"torch.sparse_coo_tensor({[list(row) for row in zip(*places)]}, {values}, {shape})")
    return Code(f"tf.SparseTensor({places}, {values}, {shape})")


def axis(g):
    return g.axis(len(g.sizes))


def ids(g):
    return Code(f"tf.SparseTensor([[0, 0], [0, 1], [{g.int(1, 3)}, 0]], {g.ints(3, 0, 3)}, [4, 2])")


def sizes(g, low, high):
    return g.ints(len(g.near(g.sizes)), low, high)


def joined(g):
    first = sparse(g)
    along, shape = axis(g), list(g.sizes)
    shape[along % len(shape)] = g.int(1, 3)
    return along, [first, sparse(g, g.near(shape, 0.2) or [1])]


def dense(g, shape):
    return g.tensor(g.near(shape), g.rarely("float64", "float32", 0.05))


def regrouped(g):
    x = sparse(g)
    return g.call(x, list(g.new_shape(g.tensor(g.sizes))))


def flipped(g):
    x, swap = sparse(g, (2, 3)), g.flag()
    return g.call(*g.pick((x, dense(g, (3, 3))), (dense(g, (2, 2)), x)), adjoint_a=swap, adjoint_b=g.flag())


case("tf.SparseTensor", lambda g: g.call(g.nested(g.near((2, 2)), 0, 3), g.nested(g.near((2,))), [3] * g.rarely(3, 2)))
case("tf.SparseTensor.{indices,values,dense_shape}", lambda g: g.attribute(sparse(g)))
case("tf.SparseTensor.with_values", lambda g: g.call(Code("tf.sparse.eye(3)"), g.tensor(g.near((3,)))))
case("tf.SparseTensor.__{mul,truediv}__", lambda g: g.call(sparse(g), g.pick(2.0, dense(g, g.sizes[-1:]))))
case(
    "tf.sparse.split tf.compat.v1.sparse_split",
    lambda g: g.call(sp_input=need(kw(sparse(g))), num_split=need(g.int(0, 3)), axis=need(axis(g))),
)
case("tf.sparse.concat", lambda g: g.call(*joined(g), expand_nonconcat_dims=g.flag()))
case("tf.compat.v1.sparse_concat", lambda g: g.call(*joined(g), expand_nonconcat_dim=kw(g.flag())))
case("tf.sparse.reshape", regrouped)
case("tf.sparse.reorder", lambda g: g.call(sparse(g, ordered=0)))
case("tf.sparse.transpose", lambda g: g.call(sparse(g), perm=g.random.sample(range(len(g.sizes)), len(g.sizes))))
case("tf.sparse.slice", lambda g: g.call(sparse(g), sizes(g, 0, 2), sizes(g, 0, 4)))
case("tf.sparse.retain", lambda g: g.call(Code("tf.sparse.eye(3)"), g.mask(g.near((3,)))))
case("tf.sparse.add", lambda g: g.call(sparse(g, ordered=1), g.pick(dense(g, g.sizes), sparse(g, g.near(g.sizes), 1))))
case("tf.sparse.expand_dims", lambda g: g.call(sparse(g), axis=g.axis(len(g.sizes), 1, bad=0)))
case("tf.sparse.eye", lambda g: g.call(g.size(), num_columns=g.size(), dtype=g.dtype_arg()))
case("tf.sparse.from_dense", lambda g: g.call(g.tensor(values="ties")))
case("tf.sparse.to_dense", lambda g: g.call(sparse(g), default_value=g.pick(-1, 0.5), validate_indices=g.flag()))
case(
    "tf.compat.v1.sparse_to_dense",
    lambda g: g.call(g.pick(1, [0, 2], [2, 0], [[1], [2]], [0, 5]), [4], g.pick(7, [3, 4]), default_value=-1),
)
case("tf.sparse.sparse_dense_matmul", flipped)
case(
    "{tf.sparse.,tf.compat.v1.sparse_}reduce_{sum,max} tf.compat.v1.sparse_reduce_{sum,max}_sparse",
    lambda g: g.call(sparse(g), axis=g.axes(len(g.sizes)), keepdims=g.flag()),
)

case("torch.sparse_coo_tensor", lambda g: f"{g.call(g.nested((2, 3), 0, 2), g.nested(g.near((3,))))}.to_dense()")
case(
    "torch.sparse.FloatTensor",
    lambda g: f"{g.call(g.constant(g.nested((2, 3), 0, 2)), g.tensor(g.near((3,)), 'float32'))}.to_dense()",
)
case("torch.Tensor.to_sparse", lambda g: f"{g.call(g.tensor(values='ties', rank=(1, 3)))}.indices()")
case("torch.Tensor.to_dense", lambda g: g.call(g.tensor()))
case("torch.SparseTensor.to_dense", lambda g: g.call(sparse(g)))
case("torch.SparseTensor.coalesce", lambda g: f"{g.call(sparse(g, ordered=0))}.values()")
case("torch.SparseTensor.{indices,values}", lambda g: g.call(Code(f"{sparse(g)}.coalesce()")))
case("torch.SparseTensor.{t,float}", lambda g: f"{g.call(sparse(g, g.shape(2, empty=False)))}.to_dense()")
case("torch.sparse.mm torch.SparseTensor.mm", lambda g: g.call(sparse(g, (2, 3)), dense(g, (3, g.size()))))
case("torch.{mm,matmul}", lambda g: g.call(sparse(g, (2, 3)), dense(g, (3, g.size()))))
case("torch.sparse.sum", lambda g: f"{g.call(sparse(g), dim=g.axes(len(g.sizes)))}.to_dense()")

case("tf.sparse.add", lambda g: g.call(sparse(g, (2, 2), 1), sparse(g, (2, 2), 1), threshold=need(3)))
case("tf.sparse.{maximum,minimum}", lambda g: g.call(sparse(g, ordered=1), sparse(g, g.near(g.sizes) or [1], 1)))
case("tf.sparse.softmax", lambda g: g.call(sparse(g, ordered=1)))
case("tf.sparse.reset_shape", lambda g: g.call(sparse(g), new_shape=sizes(g, 3, 7)))
case("tf.sparse.fill_empty_rows", lambda g: g.call(sparse(g), g.pick(7.0, 7, [7.0])))
case("tf.sparse.to_indicator", lambda g: g.call(ids(g), g.int(3, 5)))
case(
    "{tf.sparse.,tf.compat.v1.sparse_}segment_{sum,mean,sqrt_n}",
    lambda g: g.call(
        dense(g, (4, 2)),
        g.ints(3, 0, g.rarely(4, 3)),
        g.rarely(list, sorted)(g.ints(3, 0, 3)),
        num_segments=kw(g.int(3, 5)),
    ),
)


@case("tf.{,compat.v1.}nn.embedding_lookup_sparse")
def embedding(g):
    bags = ids(g)
    weights = g.pick(None, Code(f"{bags}.with_values([0.5, 2.0, 1.0])"))
    return g.call(dense(g, (g.rarely(3, 4), 2)), bags, weights, combiner=kw(g.pick("mean", "sum", "sqrtn")))


def matrix(g, layout):
    return Code(f"{sparse(g, g.shape(2, empty=False))}.to_sparse_{g.pick(layout, layout, 'csr', 'csc')}()")


def compressed_parts(g):
    rows = [sorted(g.random.sample(range(4), g.int(0, 3))) for _ in range(g.int(1, 3))] + [[g.int(0, 3)]]
    places = [at for row in rows for at in row]
    return [0, *accumulate(map(len, rows))], places, [float(g.int(-4, 9)) for _ in places]


case("torch.sparse_{csr,csc}_tensor", lambda g: f"{g.call(*compressed_parts(g))}.to_dense()")
case("torch.Tensor.to_sparse_{coo,csr,csc}", lambda g: f"{g.call(dense(g, g.shape(2, empty=False)))}.values()")
case("torch.SparseTensor.to_sparse_{csr,csc}", lambda g: f"{g.call(sparse(g, g.shape(2, empty=False)))}.values()")
case("torch.SparseTensor.to_sparse_coo", lambda g: f"{g.call(matrix(g, 'csr'))}.to_dense()")
case("torch.SparseTensor.{crow,col}_indices", lambda g: g.call(matrix(g, "csr")))
case("torch.SparseTensor.{ccol,row}_indices", lambda g: g.call(matrix(g, "csc")))
