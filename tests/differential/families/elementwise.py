"""Elementwise functions, operators, in-place forms and activations."""

from tests.differential.kit import OMIT, Code, Family, kw, need

case = Family()
case.unsupported(r"torch.float16\).*j\)")


def braced(words):
    return "{" + ",".join(words.split()) + "}"


def one(g):
    # PyTorch's sinh and cosh overflow a little early.
    return g.call(g.tensor(values="signed" if "sinh" in g.op or "cosh" in g.op else None))


def two(g):
    return g.call(*g.pair())


def either_way(g):
    left, right = g.pair()
    return g.call(*((right, left) if g.chance(0.3) and not isinstance(right, list) else (left, right)))


def small(dtype):
    return lambda g: g.call(*g.pair(dtype if g.chance(0.85) else "any", values=range(4)))


def in_place(g):
    return g.call(*g.pair(values=range(1, 4)))


def bound(g, x):
    return g.pick(g.scalar(), g.scalar(), g.like(x, g.broadcastable(x.shape)))


CIRCULAR = "sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"
SHARED = f"{CIRCULAR} exp expm1 log log1p sqrt square sign floor ceil abs negative logical_not reciprocal"
ORDER = "less less_equal greater greater_equal not_equal"
LOGIC = "logical_and logical_or logical_xor"
BITS = "bitwise_and bitwise_or bitwise_xor"

case("{np.ndarray,torch.Tensor,tf.Tensor}.__{add,sub,mul,truediv,floordiv,mod,eq,ne,lt,le,gt,ge}__", either_way)
case("{np.ndarray,torch.Tensor,tf.Tensor}.__{and,or,xor}__ {np.ndarray,torch.Tensor}.__{l,r}shift__", small("int"))
case("{np.ndarray,torch.Tensor,tf.Tensor}.__pow__ {np,torch,torch.Tensor,tf}.pow np.{power,float_power}", small("any"))
case("{np.ndarray,torch.Tensor,tf.Tensor}.__{neg,abs,invert}__ {np.ndarray,torch.Tensor}.__pos__", one)
case("{np.ndarray,torch.Tensor}.__i{add,sub,mul,truediv,floordiv,mod,pow}__", in_place)
case("{np.ndarray,torch.Tensor}.__i{and,or,xor,lshift,rshift}__", small("int"))

NUMPY_UNARY = "exp2 log2 log10 cbrt fabs deg2rad rad2deg trunc rint positive invert conj real imag signbit"
case(f"np.{braced(f'{SHARED} {NUMPY_UNARY}')} np.is{{nan,inf,finite,posinf,neginf}} np.ndarray.conj", one)
case("np.{absolute,arcsin,arccos,arctan,arcsinh,arccosh,arctanh}", one)
case("np.angle {torch,torch.Tensor,tf.math}.angle", lambda g: g.call(g.tensor(dtype="float")))
case(
    "{np.ndarray,torch.Tensor}.{real,imag}",
    lambda g: g.attribute(g.pick(g.tensor(), Code(f"({g.tensor()} * (1 + 2j))"))),
)
case("torch.imag", lambda g: g.call(Code(f"{g.tensor()} * 2j")))
NUMPY_BINARY = "add subtract multiply divide floor_divide remainder fmod maximum minimum fmax fmin arctan2 hypot equal"
case(f"np.{braced(f'{NUMPY_BINARY} {ORDER} {LOGIC} logaddexp logaddexp2 copysign heaviside divmod')}", either_way)
case(f"np.{braced(f'{BITS} left_shift right_shift gcd lcm')}", small("int"))
case("np.{add,multiply}", lambda g: g.call(*(pair := g.pair("float", python=0)), out=need(g.like(pair[0]))))
case("np.{round,ndarray.round}", lambda g: g.call(g.tensor(dtype=g.pick("float64", "int64")), decimals=g.int(-1, 2)))
case(
    "np.{clip,ndarray.clip}", lambda g: g.call(x := g.tensor(dtype="number"), bound(g, x), g.rarely(None, bound(g, x)))
)
case("{np,torch,torch.Tensor}.{isclose,allclose}", lambda g: g.call(*g.pair("number"), atol=kw(g.pick(0.1, 2.5))))
case("np.array_equal {torch,torch.Tensor}.equal", lambda g: g.call(x := g.tensor(), g.pick(x, g.like(x))))
case(
    "{np,torch,torch.Tensor}.nan_to_num torch.Tensor.nan_to_num_",
    lambda g: g.call(Code(f"({g.tensor(dtype='float', values='signed')} / 0)"), nan=kw(2.0), posinf=kw(9.0)),
)


@case("{np,torch,tf,tf.compat.v1}.where")
def where(g):
    x, y = g.pair(python=0.2 * (g.name != "tf.compat.v1.where"))
    condition = g.rarely(g.tensor(x.shape), g.mask(g.pick(x.shape, g.broadcastable(x.shape), x.shape[:1])))
    return g.call(condition) if g.chance(0.1) else g.call(condition, x, y)


case("torch.Tensor.where", lambda g: g.call(x := g.tensor(), g.mask(g.broadcastable(x.shape)), bound(g, x)))


def torch_forms(words):
    return f"{{torch,torch.Tensor}}.{braced(words)} torch.Tensor.{braced(words)}_"


TORCH_UNARY = "exp2 log2 log10 deg2rad rad2deg trunc frac rsqrt erf erfc lgamma bitwise_not neg round relu sigmoid"
case(torch_forms(f"{SHARED} {TORCH_UNARY}"), one)
case("{torch,torch.Tensor}.{isnan,isinf,isfinite,isposinf,isneginf,signbit,positive,conj} torch.{real,imag}", one)
case(
    torch_forms(f"mul true_divide floor_divide remainder fmod xlogy atan2 hypot copysign eq ne lt le gt ge {LOGIC}"),
    two,
)
case("{torch,torch.Tensor}.{maximum,minimum,fmax,fmin,logaddexp,logaddexp2}", two)
case(torch_forms(f"{BITS} bitwise_left_shift bitwise_right_shift gcd lcm"), small("int"))
case("torch.Tensor.pow_", small("any"))
case(torch_forms("add sub"), lambda g: g.call(*g.pair("number"), alpha=kw(g.pick(2, -1, 0.5))))
case(torch_forms("add sub"), two)
case(torch_forms("div"), lambda g: g.call(*g.pair(), rounding_mode=kw(g.pick(None, "floor", "trunc"))))
case(torch_forms("clamp"), lambda g: g.call(g.tensor(dtype="number"), min=g.scalar(), max=g.scalar()))
case(torch_forms("clamp"), lambda g: g.call(x := g.tensor(), min=g.like(x), max=g.like(x, g.broadcastable(x.shape))))
case(torch_forms("clamp_min clamp_max"), lambda g: g.call(x := g.tensor(dtype="number"), bound(g, x)))
case(torch_forms("round"), lambda g: g.call(g.tensor(dtype="float64"), decimals=kw(g.int(-1, 1))))
case(torch_forms("lerp"), lambda g: g.call(x := g.tensor(dtype="float"), g.like(x), g.pick(0.25, g.like(x))))
case(torch_forms("addcmul addcdiv"), lambda g: g.call(x := g.tensor(dtype="number"), g.like(x), g.like(x), value=kw(2)))
case(torch_forms("logit"), lambda g: g.call(g.tensor(values="unit", dtype="float"), eps=0.2))

TF_UNARY = (
    "rsqrt erf erfc lgamma rint round is_nan is_inf is_finite conj real imag sigmoid log_sigmoid softplus softsign"
)
case(f"tf.math.{braced(f'{SHARED} {TF_UNARY}')} tf.bitwise.invert", one)
TF_BINARY = (
    "add subtract multiply divide truediv floordiv floormod maximum minimum equal atan2 xlogy squared_difference"
)
case(f"tf.math.{braced(f'{TF_BINARY} {ORDER} divide_no_nan multiply_no_nan')}", two)
case("tf.{realdiv,truncatediv,truncatemod,compat.v1.div}", two)
case(f"tf.math.{braced(LOGIC)}", lambda g: g.call(*g.pair(g.rarely("any", "bool"))))
case(f"tf.bitwise.{braced(BITS)}", small("int"))
case("tf.scalar_mul", lambda g: g.call(g.scalar(), g.tensor(dtype="float")))
case("tf.add_n", lambda g: g.call(list(g.tensors(dtype="number"))))
case("tf.clip_by_value", lambda g: g.call(x := g.tensor(dtype="number"), bound(g, x), bound(g, x)))
case("tf.complex", lambda g: f"tf.abs({g.call(*g.pair('float'))})")


def floats(g, **named):
    return g.call(g.tensor(dtype=g.rarely("any", "float", 0.2)), **named)


case("F.{relu,relu6,selu,silu,mish,hardsigmoid,hardswish}", lambda g: floats(g, inplace=g.flag()))
case("F.{sigmoid,tanh,softsign,tanhshrink,logsigmoid} torch.{selu,special.erf,special.expm1,special.log1p}", floats)
case("torch.relu_", lambda g: f"x = {g.tensor()}; torch.relu_(x); x")
case("F.leaky_relu", lambda g: floats(g, negative_slope=0.3))
case("F.{elu,celu} tf.nn.leaky_relu", lambda g: floats(g, alpha=0.5))
case("F.hardtanh", lambda g: floats(g, min_val=0.0, max_val=2.0))
case("F.threshold", lambda g: floats(g, threshold=need(1.0), value=need(3.0)))
case("F.rrelu", lambda g: floats(g, lower=0.1, upper=0.4))
case("F.gelu", lambda g: floats(g, approximate=kw(g.pick("none", "tanh", "fast"))))
case("F.softplus", lambda g: floats(g, beta=2.0, threshold=3.0))
case("F.{hardshrink,softshrink}", lambda g: floats(g, lambd=1.0))
case("F.glu", lambda g: g.call(g.tensor(dtype="float"), dim=g.axis()))
case("F.prelu", lambda g: g.call(x := g.tensor(dtype="float"), g.like(x, g.pick((1,), g.near(x.shape[1:2])))))
case("tf.nn.{relu,relu6,selu,elu}", floats)
case("tf.nn.gelu", lambda g: floats(g, approximate=g.flag()))
case("tf.nn.silu", lambda g: floats(g, beta=g.pick(2.0, OMIT)))
case("tf.nn.crelu", lambda g: g.call(g.tensor(dtype="float", rank=(1, 4)), axis=g.axis()))


case("np.sinc", lambda g: g.call(g.tensor(dtype=g.pick("float32", "float64", "int64"))))
case(torch_forms("sinc") + " tf.math.reciprocal_no_nan", one)
case("tf.math.xdivy", two)
case(
    "np.{add,subtract,multiply,maximum,minimum,equal}.outer",
    lambda g: g.call(g.tensor(rank=(0, 2)), g.tensor(rank=(0, 1))),
)
case(
    "np.select",
    lambda g: g.call([g.mask(s := g.shape()), g.mask(g.broadcastable(s))], [g.tensor(s), g.scalar()], default=2),
)
case("tf.clip_by_norm", lambda g: g.call(g.tensor(dtype="float32", rank=(1, 3)), 2.0, axes=list(g.axis_list(bad=0))))
case(
    "torch.{complex,polar}",
    lambda g: f"torch.view_as_real({g.call(x := g.tensor(dtype='float32'), g.like(x, g.broadcastable(x.shape)))})",
)
case("torch.view_as_complex", lambda g: f"{g.call(g.tensor(g.near((*g.shape((0, 2), False), 2)), 'float32'))}.imag")
case("torch.view_as_real", lambda g: g.call(Code(f"{g.tensor(dtype='float32')} * {g.rarely(2, 2j)}")))
case("F.leaky_relu_", lambda g: f"x = {g.tensor(dtype='float')}; F.leaky_relu_(x, 0.2); x")
case(
    "F.gumbel_softmax",
    lambda g: g.call(g.tensor(dtype="float", rank=(1, 3), empty=False), tau=0.5, hard=g.flag(), dim=kw(g.axis())),
    False,
)
case.pin("torch.Tensor.add_", "x = torch.ones(2); x.add_(-0.5, torch.arange(2.)); x")
case.pin("torch.addcmul", "torch.addcmul(torch.ones(2), 0.5, torch.arange(2.), torch.ones(3, 1))")
case.pin("np.ndarray.__eq__", "np.ones(2) == None", "np.ones(2) == 'a'")
case.pin(
    "np.add",
    "x = np.zeros((2, 3)); np.add.at(x, (slice(None), [0, 0, 2]), [1, 2, 3]); x",
    "x = np.zeros(3); np.add.at(x, [0, 1], [1, 2, 3]); x",
    "np.add.reduce(np.ones((2, 3)))",
    "np.add.accumulate(np.ones((2, 3)))",
    "np.fromfunction(lambda i, j: i + 2 * j, (2, 3), dtype=int)",
    "np.vectorize(lambda a, b: a + b if a > 1 else 0)([1, 2], [[0.5], [1.5]])",
    "np.fromiter((n + n for n in range(3)), float)",
    "np.testing.assert_allclose(np.ones(2), np.ones((2, 1))); 1",
    "np.testing.assert_array_equal(np.ones(2), 1); 1",
    "np.testing.assert_almost_equal(np.ones(2), 1.1); 1",
)


case(torch_forms("erfinv digamma") + " torch.special.{erfinv,digamma,gammaln} tf.math.{digamma,erfinv}", one)
case("np.{modf,isreal,iscomplex} {torch,torch.Tensor}.isreal", one)
case(torch_forms("heaviside nextafter") + " np.nextafter tf.math.{nextafter,xlog1py}", two)
case(
    "np.ldexp", lambda g: g.call(x := g.tensor(), g.tensor(g.broadcastable(x.shape), g.rarely("any", "int"), range(4)))
)
case("{torch,torch.Tensor}.float_power", small("any"))
case("torch.rsub", lambda g: g.call(*g.pair("number"), alpha=kw(g.pick(2, 0.5))))
case("tf.bitwise.{left,right}_shift", small("int"))
case("tf.math.accumulate_n", lambda g: g.call(list(g.tensors(dtype="number"))))
case("np.frexp {torch,torch.Tensor}.frexp torch.special.{entr,ndtr}", one)
case("torch.special.xlog1py", two)
case(
    "{torch,torch.Tensor}.ldexp", lambda g: g.call(x := g.tensor(dtype="float"), g.indices(g.broadcastable(x.shape), 4))
)
case("torch.{exp,log,sqrt,floor,ceil,tanh,zero}_", lambda g: f"x = {g.tensor()}; {g.call(Code('x'))}; x")
case("torch.clamp_", lambda g: f"x = {g.tensor(dtype='number')}; {g.call(Code('x'), min=g.scalar(), max=2)}; x")
case("np.{maximum,minimum}.accumulate", lambda g: g.call(g.tensor(), axis=g.axis()))
