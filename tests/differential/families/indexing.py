"""Indexing, slicing and item assignment."""

from tests.differential.kit import Family, kw, need

case = Family()


def advanced(g, x):
    """An index that mixes integers, slices, lists, index tensors and masks."""
    picked, parts, axis = g.shape((1, 2)), [], 0
    while axis < x.rank and (not parts or g.chance(0.8)):
        size, width = x.shape[axis], g.pick(1, 1, 2)
        kind = g.pick("int", "slice", "slice", "list", "tensor", "tensor", "mask")
        parts.append(
            {
                "int": g.int(-size, size - 1),
                "slice": g.pick(slice(None), g.slice(size)),
                "list": g.ints(g.rarely(3, picked[-1]), -size, size - 1),
                "tensor": g.indices(g.pick(picked, picked[-1:], ()), size),
                "mask": g.mask(g.near(x.shape[axis : axis + width])),
            }[kind]
        )
        axis += width if kind == "mask" else 1
    for extra in (None, ..., g.flag()):
        if g.chance(0.1):
            parts.insert(g.int(0, len(parts)), extra)
    return parts[0] if len(parts) == 1 else tuple(parts)


def assign(g):
    x = g.tensor(rank=(1, 4))
    key = g.pick(g.index(x), advanced(g, x), g.mask(x.shape))
    if g.flag():
        return g.call(x, key, g.pick(0, 1, 2, 2.5, True))
    g.values = g.dialect == "np"  # PyTorch leaves open which write to a repeated position wins
    return g.call(x, key, g.like(x, g.pick((), (1,), (1, 1), x.shape[-1:], x.shape[1:], g.shape((1, 2))), "ramp"))


def masked(g):
    x = g.tensor(rank=(1, 4))
    axis = g.pick(0, 0, g.int(0, x.rank - 1))
    return g.call(x, g.mask(g.near(x.shape[axis : axis + g.int(1, 2)])), axis=need(kw(axis)))


def cut(g):
    x = g.tensor()
    sizes = g.near(x.shape)
    begin = [g.rarely(-1, g.int(0, size), 0.03) for size in sizes]
    return g.call(x, begin, [g.pick(-1, g.int(0, size - start)) for size, start in zip(sizes, begin)])


def strided(g):
    x = g.tensor(rank=(1, 4))
    count = g.int(1, x.rank)
    masks = {f"{name}_mask": kw(g.int(0, 3)) for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")}
    steps = [g.pick(1, 1, 1, 2, -1) for _ in range(count)]
    return g.call(x, g.ints(count, -2, 2), g.ints(g.rarely(2, count), -3, 4), strides=steps, **masks)


case("{np.ndarray,torch.Tensor,tf.Tensor}.__getitem__", lambda g: g.call(g.tensor(), g.index()))
case("{np.ndarray,torch.Tensor,tf.Tensor}.__getitem__", lambda g: g.call(x := g.tensor(rank=(1, 4)), advanced(g, x)))
case("{np.ndarray,torch.Tensor}.__setitem__", assign)
case("{tf,tf.compat.v1}.boolean_mask", masked)
case("tf.slice", cut)
case("tf.strided_slice", strided)
case("{torch,torch.Tensor}.narrow", lambda g: g.call(g.tensor(), g.axis(), g.int(-3, 2), length=need(g.int(-1, 3))))
case("{torch,torch.Tensor}.select", lambda g: g.call(g.tensor(), g.axis(), index=need(g.int(-3, 2))))
case("torch.Tensor.unfold", lambda g: g.call(g.tensor(), g.axis(), g.int(0, 3), g.rarely(0, g.int(1, 3))))
case(
    "np.lib.stride_tricks.sliding_window_view",
    lambda g: g.call(g.tensor(rank=(1, 2)), g.ints(g.int(1, 2), 1, 3), axis=g.axes()),
)
