"""Shape queries, shape objects, ranges and grids."""

from tests.differential.kit import Code, Family, kw, need

case = Family()


def ends(g):
    start, stop = g.pick((0, 5), (2, 11), (-3, 4), (5, 0), (3, 3), (0.5, 3), (0, 2.5), (1.0, -2.0), (0.0, 1.0))
    return start, stop, g.pick(1, 1, 2, 3, -1, -2, 0.5, 0.25, 0.1, 0.3, -0.5, 0)


def arange(g):
    return g.call(
        *g.pick(ends(g), ends(g)[:2], ends(g)[1:2]), dtype=kw(g.dtype_arg(g.pick("float32", "int64", "float64")))
    )


def vectors(g):
    dtype = g.dtype()
    return [g.tensor(dtype=g.rarely("any", dtype), rank=g.rarely((0, 2), 1)) for _ in range(g.int(1, 3))]


def static(g, shape):
    return Code(f"tf.TensorShape({[g.rarely(None, size, 0.25) for size in shape]})")


def shape_method(g):
    shape = g.shape()
    one, other = static(g, shape), static(g, g.near(shape, 0.3))
    return g.pick(
        f"{one}.as_list()",
        f"{one}[{g.axis(len(shape))}]",
        f"{one}[1:].as_list()",
        f"{one}.num_elements()",
        f"({one}.rank, len({one}), {one}.is_fully_defined())",
        f"{one}.is_compatible_with({other})",
        f"{one}.merge_with({other}).as_list()",
        f"({one} + {other}).as_list()",
        f"{one} == {other}",
        f"{one}.with_rank({g.int(0, 3)}).as_list()",
        f"(str({one}), repr({one}))",
    )


def broadcast_pair(g):
    shape = g.shape()
    return shape, g.broadcastable(shape)


def along_axis(g):
    x = g.tensor(rank=(1, 3), dtype="float64")
    return g.call(Code(g.pick("np.sum", "lambda v: v[:2]", "lambda v: np.outer(v, [1, 2])")), g.axis(), x)


def asserted(g):
    x = g.tensor(rank=2)
    y = g.tensor(g.near(g.pick(x.shape[:1], x.shape)))
    return g.call([(x, g.pick(("N",), ("N", "M"), ("N", "M"), ("N", 2))), (y, g.pick(("N",), (None, "M"), (..., "N")))])


def laid_out(g):
    x = g.tensor(rank=(1, 4), empty=False)
    return g.pick(f"{x}", f"{x}.permute({g.axis_list(x, x.rank, 0)})", f"{x}[..., ::2]", f"{x}[1:]", f"{x}[..., 0]")


case("{np.ndarray,torch.Tensor,tf.Tensor}.{shape,ndim} np.ndarray.{size,nbytes}", lambda g: g.attribute(g.tensor()))
case("{np.ndarray,torch.Tensor,tf.Tensor}.__len__ np.{shape,ndim} tf.rank", lambda g: g.call(g.tensor()))
case("torch.Tensor.{dim,numel} torch.numel", lambda g: g.call(g.tensor()))
case("np.size", lambda g: g.call(g.tensor(), axis=g.axis()))
case("torch.Tensor.size", lambda g: g.call(g.tensor(), dim=g.axis()))
case("torch.Tensor.is_contiguous", lambda g: f"{laid_out(g)}.is_contiguous()")
case("torch.Tensor.contiguous", lambda g: f"{laid_out(g)}.contiguous().view(-1)")
case("torch.Size", lambda g: f"s = torch.Size({g.shape()}); (s[{g.axis(2)}], s[1:] + (2,), s.numel(), str(s[:2]))")
case("tf.TensorShape", shape_method)
case("tf.{shape,size}", lambda g: g.call(g.tensor(), out_type=g.dtype_arg(g.pick("int32", "int64"))))
case("tf.compat.v1.{shape,size}", lambda g: g.call(g.tensor(), out_type=kw(g.dtype_arg("int64"))))
case("tf.debugging.assert_rank{,_at_least}", lambda g: g.call(g.tensor(), g.int(0, 3)))
case("tf.debugging.assert_shapes", asserted)
case("tf.shape_n", lambda g: g.call(list(g.tensors())))
case("tf.ensure_shape", lambda g: g.call(x := g.tensor(), [g.rarely(None, n, 0.3) for n in g.near(x.shape, 0.3)]))
case("{np,torch}.broadcast_shapes", lambda g: g.call(*broadcast_pair(g)))
case("tf.broadcast_dynamic_shape", lambda g: g.call(*(g.constant(list(shape), "int32") for shape in broadcast_pair(g))))
case("tf.broadcast_static_shape", lambda g: f"{g.call(*(static(g, shape) for shape in broadcast_pair(g)))}.as_list()")

case("{np,torch}.arange tf.range", arange)
case("torch.range", lambda g: g.call(*ends(g)[:2], g.pick(1, 2, 0.5, -1)))
case(
    "np.{linspace,logspace}",
    lambda g: g.call(*ends(g)[:2], num=g.int(-1, 6), endpoint=g.flag(), dtype=kw(g.dtype_arg("float"))),
)
case("np.linspace", lambda g: g.call(*ends(g)[:2], g.int(2, 5), retstep=need(kw(True))))
case("np.linspace", lambda g: g.call(*g.pair("float", python=0), g.int(0, 3), axis=kw(g.axis(extra=1))))
case(
    "torch.{linspace,logspace}",
    lambda g: g.call(*ends(g)[:2], steps=need(g.int(-1, 6)), dtype=kw(g.dtype_arg("float64"))),
)
case("tf.linspace", lambda g: g.call(*ends(g)[:2], g.int(0, 6)))
case("np.meshgrid", lambda g: g.call(*vectors(g), indexing=kw(g.pick("xy", "ij", "yx")), sparse=kw(g.flag())))
case("{torch,tf}.meshgrid", lambda g: g.call(*vectors(g), indexing=kw(g.pick("xy", "ij"))))
case("torch.cartesian_prod", lambda g: g.call(*vectors(g)))
case("np.geomspace", lambda g: g.call(g.pick(1, 0.01), g.pick(8, 1000.0), num=g.int(-1, 5), endpoint=g.flag()))
case("np.ndindex", lambda g: f"list({g.call(*g.shape((0, 3)))})")
case("np.ndenumerate", lambda g: f"list({g.call(g.tensor(rank=(0, 2)))})")
case("np.fromfunction", lambda g: g.call(Code("lambda i, j: 2 * i + j"), g.shape(2), dtype=kw(g.dtype_arg("number"))))
case("np.apply_along_axis", along_axis)
case("np.indices", lambda g: g.call(g.shape((0, 3))))
case(
    "np.{mgrid,ogrid}",
    lambda g: f"{g.name}[{', '.join(g.pick('0:3', ':2', '1:6:2', '0:1:3j') for _ in range(g.int(1, 3)))}]",
)
