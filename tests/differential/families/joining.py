"""Joining and splitting."""

from tests.differential.kit import Family, kw, need, spell

case = Family()


def along(g, axis):
    return {"dim" if g.dialect == "torch" else "axis": axis}


def concat(g):
    shape = g.shape()
    axis = g.axis(len(shape))
    tensors = list(g.tensors(shape, axis))
    if g.chance(0.1):
        tensors.insert(g.int(0, 1), g.like(tensors[0], (0,)))
    return g.call(tensors, **along(g, need(g.rarely(None, axis) if g.dialect == "np" else axis)))


def pieces(g):
    x = g.tensor(rank=(0, 4))
    axis = g.axis()
    size = x.shape[axis] if -x.rank <= axis < x.rank else 2
    first = g.int(0, size)
    sections = g.pick(g.int(0, 4), g.int(1, 3), [first, size - first], [first, -1], g.ints(g.int(0, 3), -2, 5))
    return g.call(x, sections, **along(g, axis))


def blocks(g):
    def row(height):
        return [g.tensor(g.near((height, width))) for width in widths]

    widths = g.ints(g.int(1, 2), 1, 3)
    return g.call(g.pick([row(2), row(1)], row(2), [g.tensor(rank=1), 3], [row(1), g.tensor()]))


def positions(g):
    return g.pick(g.int(-3, 3), g.int(0, 1), g.ints(g.int(0, 3), -2, 2))


def insert(g):
    x = g.tensor(rank=(1, 3))
    values = g.pick(7, g.like(x, x.shape[1:], "ramp"), g.like(x, g.shape((1, 2)), "ramp"))
    return g.call(x, positions(g), values, axis=g.axis())


def sequences(g):
    tensors = list(g.tensors(g.shape((0, 3)), 0))
    side = g.pick("left", "right")
    return g.call(tensors, batch_first=g.flag(), padding_value=g.pick(0.0, 1.0, 2), padding_side=side)


def trick(g):
    items = [*g.tensors(g.shape((1, 2)), g.pick(0, -1)), *g.pick([], [], [2], [0.5], [[1, 2]])]
    return f"{g.name}[{', '.join([*map(spell, items), *g.pick([], [], ['0:2'])])}]"


case("np.concatenate torch.cat tf.concat", concat)
case("{np,torch,tf}.stack", lambda g: g.call(g.tensors(), **along(g, g.axis(extra=1))))
case("{np,torch}.{hstack,vstack,dstack,column_stack}", lambda g: g.call(g.tensors(g.shape((0, 3)), g.int(0, 2))))
case("torch.block_diag", lambda g: g.call(*(g.tensor(rank=g.rarely(3, (0, 2))) for _ in range(g.int(1, 3)))))
case("torch.nn.utils.rnn.pad_sequence", sequences)
case("np.block", blocks)
case("np.{r_,c_}", trick)
case("np.append", lambda g: g.call(x := g.tensor(), g.like(x, g.near(x.shape, 0.5)), axis=g.axis()))
case("np.delete", lambda g: g.call(g.tensor(), g.pick(positions(g), g.slice(3), g.mask((3,))), axis=g.axis()))
case("np.insert", insert)

case("np.{split,array_split} tf.split {torch,torch.Tensor}.{split,tensor_split}", pieces)
case("{torch,torch.Tensor}.split_with_sizes", lambda g: g.call(g.tensor((3, 4)), g.ints(2, 1, 2), dim=g.axis()))
case("{np,torch,torch.Tensor}.{h,v,d}split", lambda g: g.call(g.tensor(), g.pick(g.int(0, 3), g.ints(2, 0, 3))))
case("{torch,torch.Tensor}.chunk", lambda g: g.call(g.tensor(), g.int(0, 5), dim=g.axis()))
case("{torch,torch.Tensor}.unbind np.unstack", lambda g: g.call(g.tensor(), **along(g, kw(g.axis()))))
case("tf.unstack", lambda g: g.call(g.tensor(), num=g.pick(None, None, 2, 3), axis=g.axis()))
case("{torch,torch.Tensor}.narrow_copy", lambda g: g.call(g.tensor(), g.axis(), g.int(-1, 2), g.int(0, 2)))
