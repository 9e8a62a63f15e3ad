"""Losses and distances, in PyTorch and TensorFlow."""

from tests.differential.families.nn_torch import floats, partner
from tests.differential.kit import OMIT, Code, Family, kw, need

case = Family()


def reduction(g, *more):
    old = {"size_average": kw(g.flag()), "reduce": kw(g.flag())} if g.chance(0.1) and g.op not in NEW else {}
    return {**old, "reduction": kw(need(g.rarely("all", g.pick("none", "none", "mean", "sum", *more), 0.02)))}


NEW = ("huber_loss", "gaussian_nll_loss", "ctc_loss")


def signs(g, shape):
    return Code(f"({g.tensor(shape, g.pick('float32', 'int64'), range(2))} * 2 - 1)")


@case("F.{cross_entropy,nll_loss}")
def labelled(g):
    x = floats(g, g.shape((0, 4)))
    axis = max(min(x.rank - 1, 1), 0)
    classes = x.shape[axis] if x.rank else 1
    labels = g.indices(g.near(x.shape[:axis] + x.shape[axis + 1 :], 0.15), classes, 0.2)
    target = g.rarely(partner(g, x, x.shape, "unit", 0.2), labels, 0.3)
    smoothing = kw(0.1) if g.op == "cross_entropy" else OMIT
    options = {"weight": partner(g, x, (classes,), "unit"), "ignore_index": kw(g.pick(-100, 0, 1, -1))}
    return g.call(x, target, **options, **reduction(g), label_smoothing=smoothing)


@case("F.{mse,l1,smooth_l1,huber,poisson_nll}_loss F.kl_div")
def regression(g):
    x = floats(g, g.shape((0, 3)))
    target = partner(g, x, g.rarely(g.broadcastable(x.shape), x.shape, 0.4), "unit", 0.15)
    options = {
        "smooth_l1_loss": {"beta": kw(g.pick(0.0, 0.5, -1.0))},
        "huber_loss": {"delta": kw(g.pick(0.0, 0.5, 2.0))},
        "poisson_nll_loss": {"full": kw(g.flag())},
        "kl_div": {"log_target": kw(g.flag())},
    }.get(g.op, {})
    return g.call(x, target, **reduction(g, *["batchmean"] * (g.op == "kl_div")), **options)


@case("F.binary_cross_entropy{,_with_logits}")
def binary(g):
    x = floats(g, g.shape((0, 3)), g.rarely("fractions", "unit"))
    target = partner(g, x, x.shape, g.rarely("fractions", "unit"), 0.15)
    weight, positive = (partner(g, x, g.broadcastable(x.shape), "unit") for _ in range(2))
    return g.call(x, target, weight=weight, **reduction(g), pos_weight=kw(positive) if "logits" in g.op else OMIT)


@case("F.gaussian_nll_loss")
def gaussian(g):
    x = floats(g, g.shape((1, 3)))
    variance = partner(g, x, g.pick(x.shape, x.shape[:-1], (*x.shape[:-1], 1)), "unit", 0.1)
    return g.call(x, partner(g, x, x.shape), variance, full=g.flag(), **reduction(g))


@case("F.{cosine_similarity,pairwise_distance}")
def distance(g):
    x = floats(g, g.shape((0, 3)))
    options = {"dim": g.axis()} if "cosine" in g.op else {"p": g.pick(1.0, 2.0, 3.0), "keepdim": kw(g.flag())}
    return g.call(x, partner(g, x, g.broadcastable(x.shape), bad=0.1), **options)


@case("F.{hinge_embedding,soft_margin,multilabel_soft_margin}_loss")
def signed(g):
    x = floats(g, g.shape((0, 3)))
    return g.call(x, signs(g, g.rarely(g.broadcastable(x.shape), x.shape, 0.3)), **reduction(g))


@case("F.{margin_ranking,cosine_embedding,triplet_margin}_loss")
def compared(g):
    x = floats(g, g.shape((1, 2)))
    third = {"m": signs(g, g.near(x.shape)), "c": signs(g, g.near(x.shape[:-1])), "t": partner(g, x, x.shape)}[g.op[0]]
    swap = kw(g.flag()) if g.op[0] == "t" else OMIT
    return g.call(x, partner(g, x, x.shape, bad=0.1), third, margin=0.3, swap=swap, **reduction(g))


@case("F.multi_margin_loss")
def multi_margin(g):
    x = floats(g, g.near((3, 4)))
    return g.call(x, g.indices(g.near((3,)), 4), p=g.int(1, 2), margin=0.5, weight=partner(g, x, (4,)), **reduction(g))


@case("F.ctc_loss", values=False)
def ctc(g):
    targets = g.tensor(g.near(g.pick((2, 2), (4,))), "int64", range(1, 3))
    lengths = [g.pick(tuple, g.constant)(g.near([size, size], 0.15)) for size in (5, 2)]
    return g.call(floats(g, g.near((5, 2, 3))), targets, *lengths, **reduction(g))


@case("tf.{,compat.v1.}nn.softmax_cross_entropy_with_logits tf.compat.v1.nn.softmax_cross_entropy_with_logits_v2")
def softmax(g):
    x = floats(g, g.shape((0, 3)))
    labels = partner(g, x, g.rarely(g.broadcastable(x.shape), x.shape, 0.3), "unit", 0.1)
    axis = {"dim" if "v1" in g.name else "axis": kw(g.rarely(g.axis(x), -1, 0.5))}
    return g.call(labels=kw(need(labels)), logits=kw(need(x)), **axis)


@case("tf.nn.sparse_softmax_cross_entropy_with_logits")
def sparse(g):
    x = floats(g, g.shape((0, 3)))
    return g.call(labels=need(g.indices(g.near(x.shape[:-1], 0.15), x.shape[-1] if x.rank else 1, 0.2)), logits=need(x))


@case("tf.nn.sigmoid_cross_entropy_with_logits tf.{,compat.v1.}nn.weighted_cross_entropy_with_logits")
def sigmoid(g):
    x = floats(g, g.shape((0, 3)))
    weight = need(g.pick(2.0, partner(g, x, g.broadcastable(x.shape)))) if "weighted" in g.op else OMIT
    return g.call(labels=need(partner(g, x, x.shape, "unit", 0.2)), logits=need(x), pos_weight=weight)


case("tf.nn.l2_loss", lambda g: g.call(floats(g, g.shape())))


@case("tf.nn.{nce_loss,sampled_softmax_loss}", values=False)
def sampled(g):
    weights = g.tensor((6, 3), "float32")
    labels, inputs = g.tensor(g.near((2, 1), 0.2), "int64", range(6)), partner(g, weights, (2, 3), bad=0.2)
    return g.call(weights, g.tensor((6,), "float32"), labels, inputs, g.rarely(8, 3), 6)


case("tf.nn.log_poisson_loss", lambda g: g.call(partner(g, x := floats(g, g.shape((0, 3))), x.shape, "unit", 0.2), x))
case("F.pdist", lambda g: g.call(floats(g, g.near(g.shape(2))), p=g.pick(0, 1, 2, 3.5)))
case(
    "F.gaussian_nll_loss", lambda g: g.call(x := floats(g, g.shape((1, 3))), partner(g, x, x.shape), g.pick(0.5, -1.0))
)


@case("F.{mse,l1,huber}_loss")
def weighted(g):
    x = floats(g, g.shape((0, 3)))
    return g.call(x, partner(g, x, x.shape), **reduction(g), weight=kw(need(partner(g, x, x.shape, "unit", 0.1))))


@case("F.multilabel_margin_loss")
def multilabel_margin(g):
    x = floats(g, g.near(g.pick((4,), (3, 4))))
    return g.call(x, g.tensor(g.near(x.shape), "int64", range(-1, g.rarely(5, 3))), **reduction(g))


case.pin("F.kl_div", "F.kl_div(torch.ones(2, 3), torch.ones(2, 3), size_average=True, reduction='batchmean')")
case.pin("F.smooth_l1_loss", "F.smooth_l1_loss(torch.arange(3), torch.arange(3) * 2, reduction='none', beta=0.0)")
case.pin(
    "F.binary_cross_entropy_with_logits",
    "F.binary_cross_entropy_with_logits(torch.ones(2), torch.ones(2), pos_weight=torch.ones(2).bool())",
)
