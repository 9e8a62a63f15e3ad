"""New tensors, random ones, casts, and tensors as Python values."""

from tests.differential.kit import OMIT, Code, Family, kw, need

case = Family()


def size(g):
    shape = list(g.shape())
    if shape and g.chance(0.07):
        shape[0] = -1
    return g.rarely(g.size(), g.sequence(shape), 0.15)


def sizes(g):
    """PyTorch takes a shape, or its sizes one by one."""
    return g.shape((1, 3)) if g.flag() else (size(g),)


def data(g):
    rows = g.nested(g.shape((0, 3)), 0, 5)
    return g.pick(rows, rows, g.scalar(), [g.int(0, 3), 2.5], [[1, 2], [3]], [True, False], g.tensor(rank=(0, 2)))


case("{np,tf}.{zeros,ones}", lambda g: g.call(size(g), dtype=g.dtype_arg()))
case("np.empty", lambda g: g.call(size(g), dtype=g.dtype_arg()), values=False)
case("torch.{zeros,ones}", lambda g: g.call(*sizes(g), dtype=kw(g.dtype_arg()), requires_grad=kw(g.flag())))
case("torch.{empty,rand,randn}", lambda g: g.call(*sizes(g), dtype=kw(g.dtype_arg("float"))), values=False)
case("{np,torch,tf,tf.compat.v1}.{zeros,ones}_like", lambda g: g.call(g.tensor(), dtype=kw(g.dtype_arg())))
case("{np,torch}.empty_like torch.{rand,randn}_like", lambda g: g.call(g.tensor(), dtype=kw(g.dtype_arg())), False)
case("{np,torch}.full", lambda g: g.call(size(g), g.scalar(), dtype=kw(g.dtype_arg())))
case("np.full", lambda g: g.call(shape := g.shape(), g.tensor(g.broadcastable(shape))))
case("{np,torch}.full_like", lambda g: g.call(g.tensor(), g.scalar(), dtype=kw(g.dtype_arg())))
case("tf.fill", lambda g: g.call(size(g), g.rarely([1, 2], g.scalar())))
case("torch.Tensor.new_{zeros,ones}", lambda g: g.call(g.tensor(), *sizes(g), dtype=kw(g.dtype_arg())))
case("torch.Tensor.{new_empty,new}", lambda g: g.call(g.tensor(), *g.shape((1, 3))), values=False)
case("torch.Tensor.new_full", lambda g: g.call(g.tensor(), size(g), g.scalar()))
case("torch.Tensor.new_tensor", lambda g: g.call(g.tensor(), data(g)))
case("torch.scalar_tensor", lambda g: g.call(g.scalar(), dtype=kw(g.dtype_arg())))
case("np.eye", lambda g: g.call(g.int(-1, 4), M=g.size(), k=g.int(-2, 2), dtype=g.dtype_arg()))
case("np.identity", lambda g: g.call(g.size(), dtype=g.dtype_arg()))
case("torch.eye", lambda g: g.call(g.int(-1, 4), m=g.size(), dtype=kw(g.dtype_arg())))
case("tf.eye", lambda g: g.call(g.size(), num_columns=g.size(), batch_shape=list(g.shape((0, 2))), dtype=g.dtype_arg()))
case("np.array", lambda g: g.call(data(g), dtype=g.dtype_arg(), ndmin=kw(g.int(0, 3))))
case(
    "np.{asarray,ascontiguousarray} {tf,tf.compat.v1}.convert_to_tensor", lambda g: g.call(data(g), dtype=g.dtype_arg())
)
case("torch.{tensor,as_tensor}", lambda g: g.call(data(g), dtype=kw(g.dtype_arg())))
case("torch.{FloatTensor,LongTensor}", lambda g: g.call(g.nested(g.shape((1, 3)), 0, 5)))
case("torch.from_numpy", lambda g: g.call(Code(g.rarely("[1]", f"np.ones({g.shape()}, np.{g.dtype('int')})"))))
case("{tf,tf.compat.v1}.constant", lambda g: g.call(data(g), dtype=g.dtype_arg()))
case(
    "tf.constant",
    lambda g: g.call(g.pick(g.scalar(), [1, 2, 3, 4], [[1.5]]), shape=need(kw(g.pick([2, 2], [4], [3], [])))),
)

case(
    "{np,np.ndarray}.astype torch.Tensor.{to,type} tf.cast", lambda g: g.call(g.tensor(values=range(6)), g.dtype_arg())
)
case("torch.Tensor.{to,type_as}", lambda g: g.call(g.tensor(values=range(6)), g.tensor()))
case(
    "torch.Tensor.{float,double,half,bfloat16,long,int,short,char,byte,bool}",
    lambda g: g.call(g.tensor(values=range(6))),
)
case("tf.compat.v1.to_{float,double,int32,int64,bfloat16}", lambda g: g.call(g.tensor()))
case("{np,np.ndarray}.copy {torch,torch.Tensor}.{clone,detach} tf.identity", lambda g: g.call(g.tensor()))
case("{torch,tf}.Tensor.numpy", lambda g: g.call(g.tensor(dtype=g.pick("int", "float32"))))
case("torch.Tensor.zero_", lambda g: g.call(g.tensor()))
case("torch.Tensor.fill_", lambda g: g.call(g.tensor(), g.rarely(g.tensor(rank=(0, 1), values=range(6)), g.scalar())))
case("torch.Tensor.copy_", lambda g: g.call(x := g.tensor(), g.tensor(g.broadcastable(x.shape), values=range(6))))
case("{np.ndarray,torch.Tensor}.{item,tolist}", lambda g: g.call(g.tensor(g.pick((), (1,), (1, 1), (2,), (0,)))))
case(
    "{np.ndarray,torch.Tensor,tf.Tensor}.__{bool,int,float}__",
    lambda g: f"{g.op.strip('_')}({g.tensor(g.pick((), (), (1,), (1, 1), (2,), (0,)), g.pick('int', 'float32'))})",
)
case("tf.debugging.check_numerics", lambda g: g.call(g.tensor(), "bad"))

TEXTS = ("1", "-7", "2.5", " 3 ", "1e3", "", "abc", "+4", "inf", "3000000000", "1,5", ".5")
case(
    "tf.strings.to_number tf.compat.v1.string_to_number",
    lambda g: g.call(g.pick(g.pick(*TEXTS), [g.pick(*TEXTS[:4]), g.pick(*TEXTS)]), out_type=g.dtype_arg("number")),
)
case("tf.as_string", lambda g: g.call(g.tensor(rank=(0, 2)), precision=g.pick(-1, 2), scientific=g.chance(0.2)))
case("tf.as_string", lambda g: g.call(g.tensor(rank=(0, 2), dtype="number"), width=kw(5), fill=kw("0")))


def seeded(g, *positional, **named):
    """The call on NumPy's global stream, a RandomState or a Generator; the draw after it checks the stream."""
    call, seed = g.arguments(*positional, **named), g.int(0, 99)
    start = f"np.random.seed({seed}); r = np.random"
    if g.chance(0.2):
        start = f"r = np.random.RandomState({seed})"
    elif g.chance(0.25) and g.op not in ("rand", "randn", "randint"):
        start = f"r = np.random.default_rng({seed})"
    return f"{start}; [r.{g.op}({call}), r.random()]"


def parameter(g):
    return g.pick(0.5, 0.25, 1, g.rarely(-1, 2), [0.5, 0.75])


case("np.random.{rand,randn}", lambda g: seeded(g, *sizes(g)))
case("np.random.{random,standard_normal}", lambda g: seeded(g, size=size(g)))
case("np.random.{ranf,sample,random_sample}", lambda g: f"np.random.seed(3); {g.call(size(g))}")
case(
    "np.random.{normal,laplace,logistic,gumbel,lognormal,gamma,beta}",
    lambda g: seeded(g, parameter(g), parameter(g), size=size(g)),
)
case("np.random.uniform", lambda g: seeded(g, parameter(g), 3, size=size(g)))
case(
    "np.random.{exponential,rayleigh,chisquare,standard_t,weibull,pareto,poisson,geometric}",
    lambda g: seeded(g, parameter(g), size=size(g)),
)
case("np.random.binomial", lambda g: seeded(g, g.int(1, 9), parameter(g), size=size(g)))
case("np.random.triangular", lambda g: seeded(g, 0, parameter(g), 3, size=size(g)))
case("np.random.randint", lambda g: seeded(g, g.int(0, 4), high=g.int(2, 9), size=size(g), dtype=g.dtype_arg("int")))
case("np.random.permutation", lambda g: seeded(g, g.pick(g.size(), g.tensor(rank=(1, 3)))))
case(
    "np.random.shuffle",
    lambda g: f"np.random.seed(1); x = {g.pick([1, 2, 3, 4], g.tensor(rank=(1, 3)))}; np.random.shuffle(x); x",
)
case(
    "np.random.choice",
    lambda g: seeded(
        g,
        g.pick(3, 3, [4.5, 5, 6], g.tensor(rank=(1, 2))),
        size=g.shape((1, 2)),
        replace=g.flag(),
        p=kw([0.5, 0.25, 0.25]),
    ),
)
case("np.random.multinomial", lambda g: seeded(g, 5, [0.5, 0.25, 0.25], size=size(g)))
case("np.random.dirichlet", lambda g: seeded(g, [1, 2, 3], size=size(g)))
case("np.random.multivariate_normal", lambda g: seeded(g, g.rarely([0], [0, 1]), [[2, 0], [0, 1]], size=size(g)))


def random_case(names, generator):
    case(names, generator, values=False)


random_case(
    "torch.randint", lambda g: g.call(g.pick(OMIT, 0, 2), g.int(1, 5), size(g), dtype=kw(g.dtype_arg("number")))
)
random_case("torch.randint_like", lambda g: g.call(g.tensor(dtype="number"), g.pick(OMIT, 0, 2), g.int(1, 5)))
random_case("torch.randperm", lambda g: g.call(g.int(-1, 6)))
random_case("torch.normal", lambda g: g.call(*g.pair("float32", values="positive", python=0)))
random_case("torch.normal", lambda g: g.call(0, 1.5, size=list(g.shape())))
random_case("{torch,torch.Tensor}.bernoulli torch.poisson", lambda g: g.call(g.tensor(dtype="float", values="unit")))
random_case(
    "{torch,torch.Tensor}.multinomial",
    lambda g: g.call(
        g.tensor(dtype="float32", values="positive", rank=(0, 3), empty=False), g.size(), replacement=g.flag()
    ),
)
random_case(
    "torch.Tensor.{normal,uniform}_", lambda g: g.call(g.tensor(dtype="number", empty=False), *g.pick((), (0, 2)))
)
random_case("torch.Tensor.random_", lambda g: g.call(g.tensor(dtype="number"), *g.pick((), (5,), (1, 5))))
random_case("torch.Tensor.{bernoulli,exponential}_", lambda g: g.call(g.tensor(dtype="float"), 0.5))
random_case(
    "tf.random.{normal,truncated_normal}",
    lambda g: g.call(size(g), mean=g.scalar(), stddev=g.pick(0.5, [1.0, 2.0]), dtype=g.dtype_arg("float")),
)
random_case(
    "tf.random.uniform", lambda g: g.call(size(g), minval=0, maxval=g.pick(5, 2.5), dtype=g.dtype_arg("number"))
)
random_case("tf.random.stateless_{normal,uniform}", lambda g: g.call(list(g.shape()), [1, 2]))
random_case("tf.random.shuffle", lambda g: g.call(g.tensor()))
random_case(
    "tf.random.categorical tf.compat.v1.multinomial",
    lambda g: g.call(g.tensor(dtype="float32", rank=g.rarely(1, 2), empty=False), g.size()),
)
random_case("tf.random.{gamma,poisson}", lambda g: g.call(list(g.shape((0, 2))), g.pick(2.0, [1.0, 2.0])))


def words(g):
    return g.pick(" Ab", ["É a ", "b"], [["x"], ["Yz"]], ["q", "r", "s"], g.rarely(3, ""))


case("tf.strings.{lower,upper,strip,length}", lambda g: g.call(words(g)))
case("tf.strings.join", lambda g: g.call([words(g), words(g)], separator="-"))
case("tf.strings.regex_replace", lambda g: g.call(words(g), "a", "b"), values=False)

case("np.asfortranarray", lambda g: g.call(data(g), dtype=g.dtype_arg()))
case("np.tri", lambda g: g.call(g.int(-1, 4), M=g.size(), k=g.int(-2, 2), dtype=g.dtype_arg()))
case("np.ndarray.view tf.bitcast", lambda g: g.call(g.tensor(dtype="number", rank=(0, 3)), g.dtype_arg("int")))
case("torch.Tensor.{cfloat,cdouble}", lambda g: f"{g.call(g.tensor())}.real")
case("tf.saturate_cast", lambda g: g.call(g.tensor(dtype="number"), g.dtype_arg(g.pick("uint8", "int8", "int16"))))
case("tf.identity_n", lambda g: g.call([g.tensor(), g.tensor()]))
case("torch.fill", lambda g: g.call(g.tensor(), g.scalar()))
case("torch.Tensor.set_", lambda g: g.call(x := g.tensor(), g.like(x, g.shape())))
case("np.packbits", lambda g: g.call(g.tensor(), axis=g.axis(), bitorder=kw("little")))
case("np.unpackbits", lambda g: g.call(g.tensor(dtype=g.rarely("any", "uint8"), rank=(0, 2)), axis=g.axis()))
case(
    "np.ndarray.astype",
    lambda g: g.call(g.tensor(values=range(6)), g.dtype_arg(), casting=kw(g.pick("safe", "same_kind"))),
)
case("np.random.hypergeometric", lambda g: seeded(g, 5, 4, g.pick(3, [1, 2], 12), size=size(g)))
random_case("{torch,torch.Tensor}.bernoulli", lambda g: g.call(g.tensor(dtype="float", values="unit"), p=0.5))
