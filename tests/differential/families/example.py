"""A few ops that show each part of the kit."""

from tests.differential.kit import Family, kw, need

case = Family()

case("{np,np.ndarray}.sum", lambda g: g.call(g.tensor(), axis=g.axes(), dtype=g.dtype_arg(), keepdims=kw(g.flag())))
case("{torch,torch.Tensor}.sum", lambda g: g.call(g.tensor(), dim=g.axes(), keepdim=g.flag(), dtype=kw(g.dtype_arg())))
case("tf.reduce_sum", lambda g: g.call(g.tensor(), axis=g.axes(), keepdims=g.flag()))
case("{np,torch,tf}.add {np.ndarray,torch.Tensor,tf.Tensor}.__{add,radd}__", lambda g: g.call(*g.pair()))
case("{np.ndarray,torch.Tensor}.__iadd__ torch.Tensor.add_", lambda g: g.call(*g.pair()))
case("{np,torch,tf}.reshape", lambda g: g.call(g.tensor(), shape=need(g.new_shape())))
case("{np,torch,tf}.stack", lambda g: g.call(g.tensors(), **{g.by(np="axis", tf="axis", torch="dim"): g.axis(extra=1)}))
case("{np.ndarray,torch.Tensor,tf.Tensor}.__getitem__", lambda g: g.call(g.tensor(), g.index()))
case("{np.ndarray,torch.Tensor}.__setitem__", lambda g: g.call(g.tensor(), g.index(), g.scalar()))
case("{np.ndarray,torch.Tensor,tf.Tensor}.shape", lambda g: g.attribute(g.tensor()))
case("torch.randn tf.random_normal", lambda g: g.call(g.shape()), values=False)
case("einops.rearrange", lambda g: g.call(g.tensor(rank=(2, 3)), g.pick("a b -> b a", "a ... -> (...) a")))

case.pin("torch.sum", "torch.sum(torch.ones((2,), dtype=torch.int8))")
