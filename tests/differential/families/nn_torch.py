"""The layers of torch.nn.functional."""

from tests.differential.kit import OMIT, Code, Family, kw, need

case = Family()


def floats(g, shape, values=None):
    """Half precision is compared on its shape alone: sums of it depend on the order of the terms."""
    x = g.tensor(shape, g.rarely("any", "float", 0.2), values or g.pick("fractions", "unit"))
    g.values &= x.dtype not in ("float16", "bfloat16")
    return x


def partner(g, x, shape, values=None, bad=0.05):
    other = g.tensor(g.near(shape, bad), g.rarely("any", x.dtype, bad), values or g.pick("fractions", "unit"))
    g.values &= other.dtype not in ("float16", "bfloat16")
    return other


def dims(g):
    return next((n for n in (1, 2, 3) if f"{n}d" in g.op), 2)


def image(g, n, channels=None, unbatched=0.2):
    batch = [] if g.chance(unbatched) else [g.rarely(0, g.int(1, 2), 0.03)]
    sizes = g.ints(n, g.rarely(1, 3), 7 - n)
    shape = [*batch, channels or g.int(1, 2), *sizes]
    shape[g.int(0, len(shape) - 1)] *= not g.chance(0.04)
    return floats(g, g.near(shape, 0.05))


def each(g, n, low, high):
    low -= g.chance(0.03)
    return g.int(low, high) if g.flag() else g.sequence(g.ints(g.rarely(g.int(1, 4), n, 0.05), low, high))


@case("F.linear")
def linear(g):
    x, out = floats(g, g.shape((0, 4))), g.int(1, 4)
    weight = partner(g, x, g.rarely(x.shape[-1:], (out, *x.shape[-1:])), bad=0.1)
    return g.call(x, weight, bias=partner(g, x, (out,), bad=0.1))


@case("F.bilinear")
def bilinear(g):
    x = floats(g, g.shape((1, 3), empty=False))
    return g.call(x, partner(g, x, (*x.shape[:-1], 2)), partner(g, x, (3, x.shape[-1], 2)), bias=partner(g, x, (3,)))


@case("F.conv{1,2,3}d F.conv_transpose{1,2,3}d")
def conv(g):
    n, groups, depth, filters = dims(g), g.pick(1, 1, 2), g.int(1, 2), g.int(1, 2)
    x, window = image(g, n, depth * groups), g.ints(n, 1, 3)
    bias = partner(g, x, (filters * groups,))
    common = {"bias": bias, "stride": each(g, n, 1, 2)}
    grouped = need(groups) if groups > 1 else 1
    if "transpose" in g.op:
        weight = partner(g, x, (depth * groups, filters, *window))
        padding, extra = each(g, n, 0, 1), g.rarely(each(g, n, 0, 1), OMIT, 0.5)
        return g.call(
            x, weight, **common, padding=padding, output_padding=extra, groups=grouped, dilation=each(g, n, 1, 2)
        )
    padding = g.rarely(g.pick("same", "same", "valid", "SAME"), each(g, n, 0, 2), 0.25)
    weight = partner(g, x, (filters * groups, depth, *window))
    return g.call(x, weight, **common, padding=padding, dilation=each(g, n, 1, 2), groups=grouped)


@case("F.{max,avg}_pool{1,2,3}d F.max_pool{1,2,3}d_with_indices torch.max_pool{1,2,3}d")
def pool(g):
    n = dims(g)
    x, window = image(g, n), {"stride": each(g, n, 1, 3), "padding": each(g, n, 0, 1)}
    if "max" in g.op:
        more = {"dilation": each(g, n, 1, 2), "ceil_mode": g.flag()}
        more |= {"return_indices": g.flag()} if g.name.startswith("F.") else {}
    else:
        more = {
            "ceil_mode": g.flag(),
            "count_include_pad": g.flag(),
            "divisor_override": g.rarely(3, OMIT, 0.2 * (n > 1)),
        }
    return g.call(x, each(g, n, g.pick(1, 2, 2), 3), **window, **more)


case(
    "F.lp_pool{1,2,3}d",
    lambda g: g.call(image(g, dims(g)), g.pick(1, 2), g.int(1, 3), stride=g.int(1, 3), ceil_mode=g.flag()),
)


@case("F.adaptive_{avg,max}_pool{1,2,3}d")
def adaptive(g):
    n = dims(g)
    size = g.rarely(tuple(g.pick(None, 2) for _ in range(n)), each(g, n, 1, 4))
    return g.call(image(g, n), size, return_indices=g.flag() if "max" in g.op else OMIT)


@case("F.max_unpool{1,2,3}d")
def unpool(g):
    n = dims(g)
    x = image(g, n)
    call = g.call(Code("y"), Code("at"), g.rarely(3, 2), output_size=kw(g.near(x.shape[-n:], 0.3)))
    return f"y, at = F.max_pool{n}d({x}, 2, return_indices=True); {call}"


@case("F.{interpolate,upsample,upsample_nearest,upsample_bilinear}")
def interpolate(g):
    n = g.pick(1, 2, 2, 2, 3)
    x, factors = image(g, n, unbatched=0.05), (0.5, 0.7, 1, 1.5, 1.7, 2, 2.0, 3)
    target = g.pick(
        {"size": need(each(g, n, 1, 7))},
        {"size": OMIT, "scale_factor": need(g.pick(g.pick(*factors), tuple(g.pick(*factors) for _ in range(n))))},
    )
    if "_" in g.op:
        return g.call(x, **target)
    smooth = g.rarely("bilinear", ("linear", g.pick("bilinear", "bicubic"), "trilinear")[n - 1])
    mode = g.pick(smooth, smooth, smooth, "nearest", "nearest-exact", "area")
    options = {"mode": kw(need(mode)), "align_corners": kw(g.flag() if mode == smooth or g.chance(0.1) else None)}
    if g.op == "interpolate":
        options |= {"recompute_scale_factor": kw(g.rarely(True, None, 0.3)), "antialias": kw(g.chance(0.4))}
    return g.call(x, **target, **options)


@case("F.grid_sample")
def grid_sample(g):
    n = g.pick(2, 2, 3)
    x = image(g, n, unbatched=0.05)
    grid = Code(f"{partner(g, x, (x.shape[0], *g.ints(n, 1, 2), n), 'fractions')} * 0.37 + 0.013")
    modes = {"mode": g.pick("bilinear", "nearest", "bicubic"), "padding_mode": g.pick("zeros", "border", "reflection")}
    return g.call(x, grid, **modes, align_corners=g.flag())


@case("F.affine_grid")
def affine_grid(g):
    n = g.pick(2, 3)
    return g.call(floats(g, g.near((2, n, n + 1))), list(g.near([2, 1, *g.ints(n, 1, 3)])), align_corners=g.flag())


def window(g):
    return {"dilation": each(g, 2, 1, 2), "padding": each(g, 2, 0, 1), "stride": each(g, 2, 1, 2)}


case("F.unfold", lambda g: g.call(image(g, 2), each(g, 2, 1, 3), **window(g)))


@case("F.fold")
def fold(g):
    x, options = image(g, 2), g.arguments(each(g, 2, 1, 3), **window(g))
    return f"F.fold(F.unfold({x}, {options}), {g.near(x.shape[-2:], 0.2)}, {options})"


case(
    "F.pixel_shuffle",
    lambda g: g.call(g.tensor((*g.shape((0, 2)), g.pick(4, 8, 9), *g.shape((1, 2)))), g.pick(0, 1, 2, 2, 2, 3)),
)
case("F.pixel_unshuffle", lambda g: g.call(g.tensor(g.near((*g.shape((1, 2)), 2, 4), 0.2)), g.pick(0, 1, 2, 2, 2, 3)))
case("F.channel_shuffle", lambda g: g.call(g.tensor((2, g.pick(4, 6), *g.shape((0, 2), empty=False))), g.int(0, 3)))


@case("F.{batch,instance}_norm")
def channel_norm(g):
    x = floats(g, g.shape((1, 4), empty=g.chance(0.2)))
    vectors = [partner(g, x, x.shape[1:2] or (2,), "unit", 0.04) for _ in range(4)]
    mean, variance = g.rarely((None, None), vectors[:2], 0.3)
    flag = {"training" if "batch" in g.op else "use_input_stats": g.flag()}
    call = g.call(x, Code("m"), Code("v"), weight=vectors[2], bias=vectors[3], **flag, momentum=0.3, eps=0.01)
    return f"m = {mean}; v = {variance}; y = {call}; " + ("y" if mean is None else "[y, m, v]")


@case("{F,torch}.group_norm")
def group_norm(g):
    x = floats(g, g.rarely(g.shape(), (g.int(1, 2), g.pick(2, 4, 6), *g.shape((0, 2), empty=False)), 0.2))
    weight, bias = (partner(g, x, x.shape[1:2]) for _ in range(2))
    return g.call(x, g.pick(1, 2, 2, 3), weight=weight, bias=bias, eps=0.01)


@case("F.{layer,rms}_norm")
def layer_norm(g):
    x = floats(g, g.shape((0, 4)))
    shape = g.near(x.shape[-g.int(1, 2) :])
    bias = partner(g, x, shape) if "layer" in g.op else OMIT
    return g.call(x, g.sequence(shape), weight=partner(g, x, shape), bias=bias, eps=kw(0.01))


case("F.normalize", lambda g: g.call(floats(g, g.shape((0, 4))), p=g.pick(1, 2, 3.0, float("inf")), dim=g.axis()))
case("F.local_response_norm", lambda g: g.call(floats(g, g.shape((2, 5))), g.int(1, 4), alpha=0.5, beta=0.6, k=2.0))


@case("F.embedding")
def embedding(g):
    table = floats(g, g.near((4, g.int(1, 3))))
    options = {"padding_idx": g.pick(None, 0, 1, -1, 4, -4, -5), "max_norm": g.rarely(1.0, None, 0.3), "norm_type": 1.0}
    return g.call(g.indices(g.shape((0, 3)), 4, 0.2), table, **options)


@case("F.embedding_bag")
def embedding_bag(g):
    table, flat = floats(g, (4, 2)), g.flag()
    ids, mode = g.indices((5,) if flat else (2, 3), 4), g.pick("sum", "mean", "max")
    offsets = need(g.constant(g.pick([0, 2], [0, 0, 3], [0, 1, 5]))) if flat != g.chance(0.1) else None
    scales = kw(partner(g, table, ids.shape) if mode == "sum" else None)
    more = {"include_last_offset": kw(g.flag()), "padding_idx": kw(g.pick(1, -1)), "max_norm": kw(1.0)}
    return g.call(ids, table, offsets=offsets, mode=kw(need(mode)), per_sample_weights=scales, **more)


@case("F.{dropout,dropout1d,dropout2d,dropout3d,alpha_dropout,feature_alpha_dropout}", values=False)
def dropout(g):
    return g.call(floats(g, g.shape()), p=g.pick(0.0, 0.3, 0.5, 1.5), training=g.flag())


case("torch.dropout", lambda g: g.call(floats(g, g.shape()), g.pick(0.0, 1.0, -0.5), g.flag()))


@case("F.scaled_dot_product_attention")
def attention(g):
    batch, length, keys, width = g.shape((0, 2), empty=False), g.int(1, 3), g.int(1, 3), g.int(1, 3)
    query, grouped = floats(g, (*batch, length, width)), bool(batch) and g.chance(0.2)
    other = (*batch[:-1], g.int(1, 2)) if grouped else g.rarely(g.broadcastable(batch), batch, 0.2)
    key, value = partner(g, query, (*other, keys, width)), partner(g, query, (*other, keys, 2))
    shape = g.broadcastable((*batch, length, keys))
    mask = g.pick(None, g.mask(shape), partner(g, query, shape))
    options = {"is_causal": kw(mask is None), "scale": kw(0.5), "enable_gqa": kw(need(grouped))}
    return g.call(query, key, value, attn_mask=mask, **options)


@case("F.multi_head_attention_forward", values=False)
def multi_head_attention(g):
    def ones(*shape):
        return g.tensor(g.near(shape, 0.03), "float32", "ones")

    batch, separate = [2] * g.chance(0.8), g.flag()
    inputs = ones(3, *batch, 4), ones(5, *batch, 4), ones(5, *batch, 4), 4, g.rarely(3, 2)
    weights = None if separate else ones(12, 4), ones(12), None, None, g.flag(), 0.0, ones(6, 4), ones(6)
    options = {f"{letter}_proj_weight": need(ones(4, 4)) for letter in "qkv" * separate}
    options |= {"use_separate_proj_weight": need(separate), "need_weights": g.flag(), "average_attn_weights": g.flag()}
    options |= {"key_padding_mask": ones(*batch, 5), "attn_mask": ones(*[2 * (1 + len(batch))] * g.flag(), 3, 5)}
    return g.call(*inputs, *weights, **{name: kw(value) for name, value in options.items()})


@case("F.{elu,selu,hardtanh,threshold}_")
def in_place(g):
    return f"x = {floats(g, g.shape())}; {g.call(Code('x'), *[0.25, 2.0] * ('h' in g.op))}; x"


case.pin("torch.group_norm", "torch.group_norm(torch.ones(1, 2), 2)")
