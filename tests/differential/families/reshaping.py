"""Reshaping, transposing and stretching."""

from tests.differential.kit import Family, need

case = Family()


def spread(g, x, sizes):
    """A method's sizes, one by one or as one sequence."""
    return g.call(x, *sizes) if sizes and g.flag() else g.call(x, sizes)


def thin(g):
    return g.tensor([g.pick(1, 1, size) for size in g.shape()])


def strided_view(g):
    x = g.tensor(rank=(2, 4), empty=False)
    order = g.axis_list(x, x.rank, 0)
    sizes = [x.shape[axis] for axis in order]
    at = g.int(0, x.rank - 2)
    merged = [*sizes[:at], -1, *sizes[at + 2 :]]
    return g.pick(
        f"{x}.permute({order}).view({g.pick(merged, merged, g.new_shape())})",
        f"{x}[{g.pick('::2', ':, :1', '..., 1:', ':, 0', 'None')}].view({g.pick(-1, (1, -1), (-1, x.shape[-1]))})",
        f"{x}[:1].expand(2, {', '.join(['-1'] * (x.rank - 1))}).view({g.pick(-1, (2, -1))})",
    )


def aliasing(g):
    x = g.tensor(rank=(2, 3), empty=False, dtype="int")
    return f"x = {x}; y = x{g.pick('', '.swapaxes(0, 1)', '[1:]', '[:, ::2]')}.reshape(-1); y[:] = 7; x"


def stretch(g, x):
    sizes = [g.int(0, 3) if size == 1 else size for size in x.shape]
    return g.near([*g.ints(g.int(0, 1), 1, 3), *(g.rarely(-1, size) for size in sizes)], 0.2)


def unflatten(g):
    x = g.tensor(rank=(0, 4))
    axis = g.axis()
    size = x.shape[axis] if -x.rank <= axis < x.rank else 1
    return g.call(x, axis, g.new_shape(g.tensor((size,))))


def move(g):
    x = g.tensor()
    count = g.int(1, 2)
    return g.call(x, *g.pick((g.axis(), g.axis()), (g.axis_list(x, count), g.axis_list(x, g.rarely(3, count)))))


case("{np,torch,tf}.reshape", lambda g: g.call(g.tensor(), g.new_shape()))
case("np.reshape", lambda g: g.call(g.tensor(), g.new_shape(), order=g.pick("C", "F")))
case("np.ndarray.reshape torch.Tensor.{reshape,view}", lambda g: spread(g, g.tensor(), g.new_shape()))
case("{np.ndarray,torch.Tensor}.reshape", aliasing)
case("torch.Tensor.view", strided_view)
case("torch.Tensor.{view_as,reshape_as}", lambda g: g.call(g.tensor(), g.tensor([abs(n) for n in g.new_shape()])))
case("np.ndarray.resize", lambda g: f"x = {g.tensor()}.copy(); x.resize({g.shape((1, 3))}, refcheck=False); x")
case("torch.Tensor.resize_", lambda g: g.call(g.tensor(), g.shape()), values=False)
case("torch.Tensor.resize_as_", lambda g: g.call(x := g.tensor(), g.tensor(dtype=x.dtype)), values=False)
case(
    "{torch,torch.Tensor}.as_strided", lambda g: g.call(g.tensor((4, 6)), g.ints(2, 0, 3), g.ints(g.rarely(1, 2), 0, 5))
)
case(
    "np.lib.stride_tricks.as_strided", lambda g: g.call(g.tensor((4, 6), "int64"), g.ints(2, 0, 3), (g.pick(8, 48), 16))
)
case("np.ravel np.ndarray.{ravel,flatten}", lambda g: g.call(g.tensor(), order=g.pick("C", "F")))
case("{torch,torch.Tensor}.{ravel,t} torch.Tensor.t_ {np,tf.linalg}.matrix_transpose", lambda g: g.call(g.tensor()))
case("{torch,torch.Tensor}.flatten", lambda g: g.call(g.tensor(), start_dim=g.axis(), end_dim=g.axis()))
case("{torch,torch.Tensor}.unflatten", unflatten)
case("{np,np.ndarray,tf}.squeeze", lambda g: g.call(thin(g), axis=g.axes()))
case(
    "{torch,torch.Tensor}.squeeze torch.Tensor.squeeze_", lambda g: g.call(thin(g), dim=g.pick(g.axis(), g.axis_list()))
)
case(
    "{np,tf}.expand_dims",
    lambda g: g.call(x := g.tensor(), axis=need(g.rarely(g.axis_list(x.rank + 2, 2), g.axis(extra=1)))),
)
case("{torch,torch.Tensor}.unsqueeze torch.Tensor.unsqueeze_", lambda g: g.call(g.tensor(), dim=need(g.axis(extra=1))))
case("{np,torch}.atleast_{1,2,3}d", lambda g: g.call(*(g.tensor() for _ in range(g.pick(1, 1, 2)))))

case("{np.ndarray,torch.Tensor}.{T,mT}", lambda g: g.attribute(g.tensor()))
case("np.ndarray.flat", lambda g: f"{g.attribute(g.tensor())}[::2]")
case("np.transpose", lambda g: g.call(x := g.tensor(), axes=g.axis_list(x, g.rarely(2, x.rank))))
case("{tf,tf.compat.v1}.transpose", lambda g: g.call(x := g.tensor(), perm=g.axis_list(x, g.rarely(2, x.rank))))
case("torch.permute", lambda g: g.call(x := g.tensor(), dims=need(g.axis_list(x, g.rarely(2, x.rank)))))
case(
    "np.ndarray.transpose torch.Tensor.permute",
    lambda g: spread(g, x := g.tensor(), g.axis_list(x, g.rarely(2, x.rank))),
)
case(
    "{np,np.ndarray,torch,torch.Tensor}.swapaxes {torch,torch.Tensor}.transpose torch.Tensor.transpose_ np.rollaxis",
    lambda g: g.call(g.tensor(), g.axis(), g.axis()),
)
case("np.moveaxis {torch,torch.Tensor}.movedim", move)

case("{np,torch,tf}.broadcast_to", lambda g: g.call(x := thin(g), stretch(g, x)))
case("torch.Tensor.expand", lambda g: spread(g, x := thin(g), stretch(g, x)))
case("torch.Tensor.expand_as", lambda g: g.call(x := thin(g), g.tensor([abs(size) for size in stretch(g, x)])))
case("np.broadcast_arrays torch.broadcast_tensors", lambda g: g.call(*g.pair(python=0)))
case("{torch,torch.Tensor}.adjoint", lambda g: g.call(g.tensor()))
case("torch.Tensor.{H,mH}", lambda g: g.attribute(g.tensor()))
case("torch.Tensor.resize", lambda g: g.call(g.tensor(), *(g.new_shape() or [1])))
case("torch.Tensor.resize_as", lambda g: g.call(g.tensor(), g.tensor([abs(n) for n in g.new_shape()])))


@case("tf.space_to_batch_nd tf.batch_to_space")
def blocks(g):
    block = g.ints(g.int(1, 2), 1, 2)
    x = g.tensor(g.near([4, *(g.pick(2, 2, 3) for _ in block), *g.ints(g.int(0, 1), 1, 2)]))
    return g.call(x, block, [g.pick([0, 0], [0, 0], [1, 1], [0, 1]) for _ in range(g.rarely(1, len(block)))])


case("torch.Tensor.swapaxes_", lambda g: g.call(g.tensor(), g.axis(), g.axis()))
case(
    "tf.compat.v1.{space_to_batch,batch_to_space}",
    lambda g: g.call(g.tensor(g.near((4, 2, 2, 1))), [g.pick([0, 0], [1, 1], [0, 1]), [0, 0]], g.rarely(1, 2)),
)
