"""JAX. jax.numpy borrows NumPy's generators, which then draw JAX's arrays."""

from tensorcli.binding.registry import library
from tests.differential.families import family_names, load_family
from tests.differential.kit import OMIT, Code, Family, kw, need, spell, spell_index

case = Family()
LENDERS = {name: family for family in map(load_family, {*family_names()} - {"jax"}) for name in family.names()}
DIVISIONS = ("floor_divide", "__floordiv__", "divmod", "fmod")  # XLA leaves an integer divided by 0 open

for op in library("jax.numpy").ops():
    if op.pure and (sibling := op.title[1:]) in LENDERS and "sort" not in op.name.replace("searchsorted", ""):
        case.share(op.title, LENDERS[sibling], sibling, values=op.name not in DIVISIONS)


def key(g):
    return Code(g.rarely(g.pick("jax.random.split(jax.random.key(0))", "0"), g.pick(*KEYS)))


def floats(g, shape=None, rank=(0, 4)):
    return g.tensor(shape, g.rarely("any", "float"), rank=rank)


def update(g):
    x = g.tensor(rank=(1, 3))
    index = g.pick(g.index(x), g.indices(g.shape((1, 2)), x.shape[0]), g.mask(g.near(x.shape[:1])), g.int(-7, 7))
    values = g.pick(g.scalar(), g.like(x, g.pick((), (1,), (1, 1), x.shape[-1:], x.shape[1:])))
    how = g.pick("set", "set", "add")
    g.values = how == "add" or not isinstance(index, Code)  # which write to one place wins is left open
    return f"{x}.at[{spell_index(index)}].{how}({spell(values)})"


def mixed(g):
    """Two steps, since whether a result is weakly typed shows only in the next."""
    first, last = g.tensor((2,)), g.tensor((2,), g.pick("float16", "int8", "uint8", "any"))
    number = g.pick(2, 2.5, True)
    middle = g.pick(
        f"({first} * {number})",
        f"jnp.asarray({number})",
        f"jnp.full(2, {number})",
        f"jnp.where({first} > 0, {number}, 0)",
        f"jnp.exp({number})",
        f"jnp.sum({first} + {number})",
        f"jnp.array([{number}])",
        f"{first}.astype(jnp.bfloat16)",
        f"({first} + {number}).reshape(-1)[0]",
    )
    return f"({middle} * {last}).astype(jnp.float32), str(({middle} * {last}).dtype)"


def window(g, x):
    return [g.int(-2, size) for size in g.near(x.shape)], tuple(g.int(0, size + g.chance(0.1)) for size in x.shape)


def convolution(g):
    dims, channels, groups = g.int(1, 2), g.int(1, 3), g.rarely(2, 1, 0.2) if "general" in g.op else 1
    sizes, kernel, last = g.ints(dims, 2, 4), g.ints(dims, 1, 2), "general" in g.op and g.flag()
    wide, out = g.rarely(channels + 1, channels) * groups, 2 * g.int(1, 2)
    x = g.tensor((1, *sizes, wide) if last else (1, wide, *sizes), "float32")
    weight = g.tensor((*kernel, channels, out) if last else (out, channels, *kernel), "float32")
    axes = "HW"[-dims:]
    layouts = need(kw((f"N{axes}C", f"{axes}IO", f"N{axes}C"))) if last else OMIT
    padding = g.pick("SAME", "VALID", [(g.int(0, 1), g.int(0, 1)) for _ in sizes])
    options = {"dimension_numbers": layouts, "feature_group_count": need(kw(groups)) if groups > 1 else OMIT}
    return g.call(x, weight, tuple(g.ints(dims, 1, 2)), padding, **options)


def general_dot(g):
    batch, inner = g.shape((0, 1)), g.shape((0, 2))
    left, right = g.shape((0, 1)), g.shape((0, 1))
    x = g.tensor((*batch, *left, *inner), "number")
    y = g.like(x, g.near((*batch, *inner, *right)))
    summed = [tuple(range(len(batch) + skip, len(batch) + skip + len(inner))) for skip in (len(left), 0)]
    return g.call(x, y, (tuple(summed), (tuple(range(len(batch))),) * 2))


def attention(g):
    batch, heads, width = g.shape((0, 1), False), g.int(1, 2), g.int(1, 3)
    query = g.tensor((*batch, length := g.int(1, 3), heads * g.int(1, 2), width), "float32", "unit")
    keys = g.tensor(g.near((*batch, count := g.int(1, 3), heads, width)), "float32", "unit")
    mask = Code(f"jnp.ones({g.broadcastable((length, count))}, bool)")
    return g.call(query, keys, keys, **g.pick({"mask": kw(mask)}, {"is_causal": kw(True)}))


def mapping(g):
    x = g.tensor(rank=(0, 3), dtype="number")
    axis = g.axis(x)
    y = g.like(x, g.pick(g.near(x.shape), x.shape[1:], x.shape[-1:]))
    function = g.pick("jnp.add", "jnp.dot", "lambda a, b: (a.sum(), b)", "lambda a, b: jnp.stack([a, b])")
    axes = g.pick(axis, (axis, None), (None, 0), (0, axis), (0,))
    return f"jax.vmap({function}, {axes}, {g.pick(0, 0, 1, -1, None)})({x}, {y})"


def scanning(g):
    xs = g.tensor(rank=(0, 3), dtype="number")
    start = g.pick(0, 0.0, g.like(xs, g.near(xs.shape[1:], 0.3)))
    body = g.pick("(c + x, c)", "(c * 2, x)", "(c + x.sum(), None)", "(x, (c, x))", "(c / 2, c)")
    return g.call(Code(f"lambda c, x: {body}"), start, xs, reverse=kw(g.flag()), length=kw(g.rarely(2, None)))


def carried(g):
    x = g.tensor(rank=(0, 2), dtype="number")
    step = g.pick("c + 1", "c * 0.5", "c.T", "c.sum()", f"c + {g.like(x, g.broadcastable(x.shape))}")
    return g.pick(
        f"jax.lax.fori_loop(0, {g.int(1, 3)}, lambda i, c: {step}, {x})",
        f"jax.lax.while_loop(lambda s: s[0] < 2, lambda s: (s[0] + 1, (lambda c: {step})(s[1])), (0, {x}))",
        f"jax.lax.cond({g.flag()}, lambda c: {step}, lambda c: c, {x})",
    )


def gradient(g):
    g.values = False
    x = g.tensor(rank=(0, 2), dtype=g.rarely("int", "float"))
    result = g.pick("(a * b).sum()", "(a * b).mean()", "a * b", "a.sum(keepdims=True)", "(a > 0).sum()")
    name = g.pick("grad", "value_and_grad")
    return f"jax.{name}(lambda a, b: {result}, {g.pick(0, 1, (0, 1), 2)})({x}, {g.like(x, g.broadcastable(x.shape))})"


def compiled(g):
    body = g.pick("x * n", "x if n else -x", "x.reshape(n, -1)", "x[:n]", "x[n]", "x[x > n]", "x[: x.shape[0] // 2]")
    static = g.pick("", "", ", static_argnums=1", ", static_argnames='n'")
    return f"jax.jit(lambda x, n: {body}{static})({g.tensor(rank=(1, 2), dtype='number')}, {g.int(1, 2)})"


KEYS = ("jax.random.key(0)", "jax.random.PRNGKey(1)")
ACTIVATIONS = (
    "relu,relu6,sigmoid,log_sigmoid,mish,selu,tanh,silu,swish,softplus,soft_sign,hard_sigmoid,hard_swish,hard_silu,"
    "hard_tanh,gelu,elu,celu,leaky_relu"
)

case("jnp.ndarray.at", update)
case("jnp.ndarray.__mul__", mixed)
case("{jnp,jnp.ndarray}.{sort,argsort}", lambda g: g.call(g.tensor(), axis=g.axis(), descending=kw(g.flag())))
case(f"jax.nn.{{{ACTIVATIONS}}} jax.lax.{{rsqrt,stop_gradient}}", lambda g: g.call(floats(g)))
case("jax.nn.{softmax,log_softmax}", lambda g: g.call(floats(g, rank=(1, 4)), axis=g.axis()))
case("jax.{nn,scipy.special}.logsumexp", lambda g: g.call(floats(g), axis=g.axes(), keepdims=kw(g.flag())))
case("jax.nn.one_hot", lambda g: g.call(g.indices(g.shape(), 3), g.int(3, 4), axis=kw(g.axis(extra=1))))
case("jax.nn.dot_product_attention", attention)
case("jax.nn.initializers.{zeros,ones}", lambda g: g.call(key(g), g.shape(), dtype=g.dtype_arg()))
case("jax.random.{key,PRNGKey}", lambda g: g.call(g.pick(0, 7, 0.5, g.tensor(rank=(0, 1), dtype="int"))), values=False)
case("jax.random.split", lambda g: g.call(key(g), num=g.pick(2, 3, (2, 2))), values=False)
case("jax.random.fold_in", lambda g: g.call(key(g), g.int(0, 9)), values=False)
case(
    "jax.random.{normal,gumbel,exponential,laplace,uniform}",
    lambda g: g.call(key(g), shape=g.shape((0, 2)), dtype=g.dtype_arg("float")),
    values=False,
)
case("jax.random.truncated_normal", lambda g: g.call(key(g), -1, 1, shape=g.shape((0, 2))), values=False)
case("jax.random.bernoulli", lambda g: g.call(key(g), p=floats(g, rank=(0, 1)), shape=g.shape((0, 2))), values=False)
case("jax.random.randint", lambda g: g.call(key(g), g.shape((0, 2)), 0, g.int(1, 5)), values=False)
case("jax.random.permutation", lambda g: g.call(key(g), g.pick(g.tensor(rank=(1, 2)), 4), axis=0), values=False)
case(
    "jax.random.choice",
    lambda g: g.call(key(g), g.pick(g.tensor(rank=(1, 2)), 4), shape=g.shape((0, 1), False), replace=g.flag()),
    values=False,
)
case("jax.random.categorical", lambda g: g.call(key(g), floats(g, rank=(1, 3)), axis=g.axis()), values=False)
case("jax.lax.dynamic_slice", lambda g: g.call(x := g.tensor(rank=(1, 3)), *window(g, x)))
case(
    "jax.lax.dynamic_update_slice",
    lambda g: g.call(x := g.tensor(rank=(1, 3)), g.like(x, window(g, x)[1]), window(g, x)[0]),
)
case("jax.lax.dynamic_slice_in_dim", lambda g: g.call(g.tensor(rank=(1, 3)), g.int(-2, 3), g.int(1, 3), axis=g.axis()))
case(
    "jax.lax.dynamic_update_slice_in_dim",
    lambda g: g.call(x := g.tensor(rank=(1, 3)), g.like(x, window(g, x)[1]), g.int(-2, 3), g.axis()),
)
case("jax.lax.select", lambda g: g.call(g.mask(g.near((x := g.tensor()).shape)), x, g.like(x)))
case("jax.lax.top_k", lambda g: g.call(g.tensor(dtype="number"), g.int(0, 3)))
case("jax.lax.dot_general", general_dot)
case("jax.lax.{conv,conv_general_dilated}", convolution)
case("jax.lax.scan", scanning)
case("jax.lax.while_loop", carried)
case("jax.vmap", mapping)
case("jax.grad", gradient)
case("jax.jit", compiled)
case.pin(
    "jax.jit",
    "jax.jit(lambda x, n: jnp.roll(x, n))(jnp.arange(4), 1)",
    "jax.jit(lambda x, n: jnp.roll(x, n, 0))(jnp.arange(4), 1)",
    "jax.vmap(lambda x, n: jnp.roll(x, n, 0))(jnp.ones((2, 3)), jnp.arange(2))",
    "jax.jit(lambda n: jnp.linspace(0, n, 3))(1)",
    "jax.jit(lambda n: jnp.linspace(0, 1, n))(3)",
    "jax.jit(lambda n: jnp.arange(0, 3, n))(1.)",
    "jax.jit(lambda n: jnp.repeat(jnp.ones(3), n))(2)",
    "jax.jit(lambda n: jax.nn.one_hot(1, n))(3)",
    "jax.jit(lambda n: jax.nn.one_hot(n, 3))(1)",
    "jax.jit(lambda n: jnp.ones(3) ** n)(3)",
    "jax.jit(lambda n: jnp.trim_zeros(n))(jnp.arange(3))",
    "jax.jit(lambda n: jnp.unique_counts(n)[0])(jnp.arange(3))",
    "jax.jit(lambda n: max(n, 1))(3)",
    "jax.jit(lambda n: np.arange(5)[n])(3)",
)

case.unsupported(r"jnp\.select\(.*uint8\)+, -\d")  # JAX wraps a negative choice around, and NumPy refuses it
case.unsupported(r"^jnp\.(block|float_power)\(.*(int8|int16|float16)")
case.pin("jnp.block", "jnp.block([jnp.arange(2, dtype=jnp.uint8), 3])")
case.pin("jnp.float_power", "jnp.float_power(jnp.ones(2, jnp.float16), jnp.ones(2, jnp.float16))")
case.pin("jnp.ndarray.at", "jnp.ones((1, 2, 2)).at[:2, 3:0].set(jnp.ones((2, 2)))")
case.unsupported(r"^jnp\.(clip\(.*uint8\)+, -\d|unpackbits\(jnp\.ones)|attention\(jnp\.ones")
case.unsupported(r"^jnp\.clip\(.*int8\), None, 200")
case.pin(
    "jnp.clip",
    "jnp.clip(jnp.arange(3, dtype=jnp.uint8), -2, None)",
    "jnp.clip(jnp.arange(3, dtype=jnp.int8), None, 200)",
)
case.pin("jnp.unpackbits", "jnp.unpackbits(jnp.ones((4, 0), jnp.uint8), 0)")
case.pin(
    "jax.nn.dot_product_attention",
    "jax.nn.dot_product_attention(jnp.ones((2, 2, 2)), jnp.ones((2, 2)), jnp.ones((2, 2)))",
    "jax.nn.dot_product_attention(jnp.ones((1, 2, 1)), *[jnp.ones((1, 2, 1))] * 2, mask=jnp.ones((1, 3), bool))",
)
case.unsupported(r"^jnp\.(repeat|pad|fft\.irfft)\(jnp\.ones")
case.pin("jnp.repeat", "jnp.repeat(jnp.ones(()), 2, 1)", "jnp.repeat(jnp.ones(1), jnp.zeros(1))")
case.pin("jnp.convolve", "jnp.convolve(jnp.asarray(1), jnp.arange(5))")
case.pin("jnp.pad", "jnp.pad(jnp.ones((4, 0)), (1, 2), 'mean')")
case.pin("jnp.fft.irfft", "jnp.fft.irfft(jnp.ones((2, 0)), 4)")
