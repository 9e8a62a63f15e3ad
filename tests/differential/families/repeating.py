"""Repeating, flipping, rolling and padding."""

from tests.differential.kit import OMIT, Family, kw, need

case = Family()


def counts(g, x):
    return g.sequence(g.rarely(-1, g.int(0, 2), 0.03) for _ in range(g.rarely(g.int(0, 4), x.rank, 0.4)))


def repeat(g):
    x = g.tensor(rank=(0, 3))
    axis = g.axis()
    size = x.shape[axis] if -x.rank <= axis < x.rank else 2
    each = g.tensor(g.near((size,)), g.rarely("any", g.by(np="int64", torch="int64", tf="int32")), range(3))
    return g.call(x, g.pick(g.int(-1, 3), 2, each), **{"dim" if g.dialect == "torch" else "axis": axis})


def roll(g):
    x = g.tensor()
    shift, axis = g.pick((g.int(-4, 4), g.axis()), (g.ints(2, -2, 2), g.axis_list(x, g.rarely(1, 2))))
    return g.call(x, shift, **{"dims" if g.dialect == "torch" else "axis": need(axis) if g.dialect == "tf" else axis})


def pairs(g, count):
    return [[g.rarely(-1, g.int(0, 2), 0.03), g.int(0, 3)] for _ in range(g.rarely(g.int(1, 3), count))]


def numpy_pad(g):
    x = g.tensor(rank=(1, 3), dtype="number")
    mode = g.pick("constant", "constant", "edge", "reflect", "symmetric", "wrap", "maximum", "mean", "linear_ramp")
    fill = g.pick(1, 2.5, (1, 2)) if mode == "constant" or g.chance(0.1) else OMIT
    widths = g.pick(pairs(g, x.rank), pairs(g, x.rank), g.int(0, 2), (1, 2), (1,), [[1]] * x.rank, (1, 2, 3))
    return g.call(x, widths, mode=need(mode), constant_values=kw(fill))


def torch_pad(g):
    x = g.tensor(rank=(1, 5))
    mode = g.pick("constant", "constant", "reflect", "replicate", "circular")
    widths = g.ints(g.rarely(3, 2 * g.int(max(x.rank - 2, 1), x.rank - 1)), g.pick(0, 0, -2), 2)
    return g.call(x, widths, mode=need(mode), value=g.pick(1, 2.5) if mode == "constant" or g.chance(0.1) else OMIT)


def tf_pad(g):
    x = g.tensor(rank=(1, 4))
    mode = g.pick("CONSTANT", "CONSTANT", "REFLECT", "symmetric")
    return g.call(x, pairs(g, x.rank), mode=mode, constant_values=kw(g.pick(0, 1, 2.5)))


def reverse_sequence(g):
    x = g.tensor(rank=(2, 3), empty=False)
    return g.call(x, g.indices(g.near(x.shape[:1]), x.shape[1] + 1), seq_axis=need(1), batch_axis=0)


case("{np,torch,tf}.tile torch.Tensor.{tile,repeat}", lambda g: g.call(x := g.tensor(rank=(0, 3)), counts(g, x)))
case("{np,np.ndarray,tf}.repeat {torch,torch.Tensor}.repeat_interleave", repeat)
case("np.resize", lambda g: g.call(g.tensor(), g.shape()))
case("np.flip", lambda g: g.call(g.tensor(), axis=g.axes()))
case("{torch,torch.Tensor}.flip tf.reverse", lambda g: g.call(g.tensor(), g.rarely(g.axis(), g.axis_list())))
case("tf.reverse_sequence", reverse_sequence)
case("{np,torch,torch.Tensor}.{flipud,fliplr}", lambda g: g.call(g.tensor()))
case(
    "{np,torch,torch.Tensor}.rot90",
    lambda g: g.call(x := g.tensor(), g.int(-2, 4), g.rarely(OMIT, g.axis_list(x, 2), 0.4)),
)
case("{np,torch,torch.Tensor,tf}.roll", roll)
case("np.pad", numpy_pad)
case("F.pad", torch_pad)
case("{tf,tf.compat.v1}.pad", tf_pad)
case("torch.constant_pad_nd", lambda g: g.call(g.tensor(), g.ints(g.pick(2, 2, 3, 4), -1, 2), value=g.scalar()))
case("np.trim_zeros", lambda g: g.call(g.tensor(values="ties", rank=1), trim=g.pick("fb", "f", "b")))
case(
    "torch.combinations",
    lambda g: g.call(g.tensor(rank=g.rarely(2, 1)), r=g.int(0, 3), with_replacement=g.flag()),
)
case("torch.Tensor.__reversed__", lambda g: f"reversed({g.tensor()})")
