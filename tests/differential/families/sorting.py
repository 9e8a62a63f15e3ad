"""Sorting, searching, counting and segments."""

from tests.differential.kit import OMIT, Family, kw, need

case = Family()
NP, TORCH = "{np,np.ndarray}", "{torch,torch.Tensor}"
METHODS = ("linear", "lower", "higher", "midpoint", "nearest")


def distinct(g, **options):
    """Which of two equal elements is chosen is left open, so there are none."""
    return g.tensor(dtype="number", values=g.pick("signed", "ramp"), **options)


def ties(g, **options):
    return g.tensor(values="ties", **options)


def labels(g, count=None):
    return g.indices(g.rarely(g.shape((0, 2)), (g.size() if count is None else count,), 0.08), 4, 0.06)


def edges(g, dtype="any"):
    return g.tensor(g.rarely((2, 3), (g.int(1, 5),)), g.rarely("float32", dtype, dtype == "any"), "ramp")


def weighted(g):
    x = labels(g)
    return g.call(x, weights=g.rarely(g.tensor(g.near(x.shape), "number"), OMIT, 0.4), minlength=g.int(0, 7))


def share(g, whole=1):
    return g.pick(0.25 * whole, 0.5 * whole, 0.9 * whole, 1.5 * whole, g.constant([0.1 * whole, 0.75 * whole]))


case(f"np.sort {NP}.argsort", lambda g: g.call(distinct(g), axis=g.rarely(None, g.axis())))
case(f"{NP}.argsort", lambda g: g.call(ties(g), axis=g.axis(), kind=need(kw("stable"))))
case("np.ndarray.sort", lambda g: f"x = {g.tensor()}; x.sort({g.arguments(axis=g.axis())}); x")
case(f"np.partition {NP}.argpartition", lambda g: g.call(g.tensor(), g.int(-2, 2), axis=g.axis()), values=False)
case(
    "np.{quantile,nanquantile,percentile,nanpercentile}",
    lambda g: g.call(
        g.tensor(dtype="number"),
        share(g, 100 if "percent" in g.op else 1),
        axis=g.axes(),
        method=kw(g.pick(*METHODS)),
        keepdims=kw(g.flag()),
    ),
)
case(
    "np.unique",
    lambda g: g.call(ties(g), return_index=g.flag(), return_inverse=g.flag(), return_counts=g.flag(), axis=g.axis()),
)
case(f"np.bincount {TORCH}.bincount tf.math.bincount tf.compat.v1.bincount", weighted)
case(
    "np.histogram",
    lambda g: g.call(g.tensor(dtype="number"), bins=g.pick(0, 1, 4, [0, 1, 5]), range=(-2, 6), density=g.flag()),
)
case(f"{NP}.searchsorted", lambda g: g.call(edges(g), g.tensor(), side=g.pick("left", "right")))
case("np.digitize", lambda g: g.call(g.tensor(), edges(g), right=g.flag()))
case("{np,torch}.isin", lambda g: g.call(g.tensor(), g.tensor(), invert=kw(g.flag())))
case("np.{union1d,intersect1d,setdiff1d,setxor1d}", lambda g: g.call(g.tensor(), g.tensor()))

case(f"{TORCH}.{{sort,argsort}}", lambda g: g.call(distinct(g), dim=g.axis(), descending=g.flag()))
case(f"{TORCH}.sort", lambda g: g.call(ties(g), dim=kw(g.axis()), descending=kw(g.flag()), stable=need(kw(True))))
case(f"{TORCH}.topk", lambda g: g.call(distinct(g), k=need(g.int(0, 3)), dim=g.axis(), largest=g.flag()))
case(f"{TORCH}.kthvalue", lambda g: g.call(distinct(g), k=need(g.int(0, 3)), dim=g.axis(), keepdim=g.flag()))
case(f"{TORCH}.{{median,nanmedian}}", lambda g: g.call(distinct(g), dim=g.axis(), keepdim=g.flag()))
case(f"{TORCH}.mode", lambda g: f"{g.call(ties(g), dim=g.axis(), keepdim=g.flag())}.values")
case(f"{TORCH}.{{cummax,cummin}}", lambda g: g.call(ties(g), dim=need(g.axis())))
case(
    f"{TORCH}.{{quantile,nanquantile}}",
    lambda g: g.call(
        g.tensor(dtype="float"), share(g), dim=g.axis(), keepdim=g.flag(), interpolation=kw(g.pick(*METHODS))
    ),
)
case(
    f"{TORCH}.unique",
    lambda g: g.call(ties(g), return_inverse=kw(g.flag()), return_counts=kw(g.flag()), dim=kw(g.axis())),
)
case(f"{TORCH}.histc", lambda g: g.call(g.tensor(), bins=g.pick(0, 1, 4), min=g.int(-4, 0), max=g.pick(0, 4)))
case("torch.searchsorted", lambda g: g.call(edges(g), g.tensor(dtype="number"), right=kw(g.flag())))
case("torch.bucketize", lambda g: g.call(g.tensor(dtype="number"), edges(g), out_int32=kw(g.flag())))

case("tf.{sort,argsort}", lambda g: g.call(distinct(g), axis=g.axis(), direction=g.pick("ASCENDING", "DESCENDING")))
case("tf.math.top_k", lambda g: g.call(ties(g), k=g.int(0, 3)))
case("tf.math.in_top_k", lambda g: g.call(labels(g, 3), g.tensor(g.near((3, 4)), "float32"), g.int(1, 3)))
case("tf.compat.v1.nn.in_top_k", lambda g: g.call(g.tensor(g.near((3, 4)), "float32"), labels(g, 3), g.int(1, 3)))
case("tf.{unique,unique_with_counts}", lambda g: g.call(ties(g, rank=g.rarely(2, 1)), out_idx=g.dtype_arg("int64")))
case("tf.histogram_fixed_width", lambda g: g.call(g.tensor(dtype="float32"), [-2.0, 6.0], nbins=g.pick(0, 1, 4)))
case(
    "tf.searchsorted", lambda g: g.call(edges(g), g.tensor(dtype="float32", rank=(1, 2)), side=g.pick("left", "right"))
)
case(
    "{tf.math,tf.compat.v1}.confusion_matrix",
    lambda g: g.call(labels(g, 5), labels(g, g.rarely(4, 5)), num_classes=g.int(3, 6)),
)
case(
    "tf.math.segment_{sum,mean,max,min,prod}",
    lambda g: g.call(g.tensor(g.near((4, 2)), "number"), g.rarely(list, sorted)(g.ints(4, 0, 3))),
)
case(
    "tf.math.unsorted_segment_{sum,mean,max,min,prod,sqrt_n}",
    lambda g: g.call(g.tensor(g.near((4, 2)), g.pick("float32", "int32")), g.ints(4, -1, 3), g.int(3, 5)),
)

case("np.lexsort", lambda g: g.call(ties(g, rank=(1, 3)), axis=g.axis(2)))
case(
    "np.histogram2d",
    lambda g: g.call(g.tensor((5,), "float64"), g.tensor(g.near((5,)), "float64"), bins=g.pick(0, 2, (2, 3))),
)
case(
    "{np,torch}.searchsorted",
    lambda g: g.call(
        g.constant([3, 1, 2]), g.tensor(dtype="int64"), sorter=kw(need(g.constant(g.rarely([1, 2], [1, 2, 0]))))
    ),
)
case(
    "{torch,tf}.searchsorted",
    lambda g: g.call(
        g.tensor((2, g.int(1, 9)), "float32", "ramp"),
        g.tensor(g.near((2, 4)), "float32", range(-1, 12)),
        side=kw(g.pick("left", "right")),
    ),
)
case(f"{TORCH}.msort", lambda g: g.call(g.tensor()))
case(
    f"{TORCH}.unique_consecutive",
    lambda g: g.call(g.tensor(dtype=g.pick("bool", "number")), return_inverse=kw(g.flag()), return_counts=kw(g.flag())),
)
case(f"{TORCH}.unique_consecutive", lambda g: g.call(ties(g), return_inverse=kw(True), dim=need(kw(g.axis()))))
case("np.unique_{counts,inverse,all}", lambda g: g.call(ties(g)))
case("np.intersect1d", lambda g: g.call(ties(g), g.tensor(), return_indices=kw(g.flag())))
case("np.setdiff1d", lambda g: g.call(distinct(g), distinct(g), assume_unique=True))
case("np.histogram{,_bin_edges}", lambda g: g.call(g.tensor(dtype="number"), bins=g.pick(3, "auto", "sqrt")))
case("np.quantile", lambda g: g.call(g.tensor(dtype="number"), g.pick(0, 1, [0, 1]), axis=g.axis()))
case(
    "np.percentile",
    lambda g: g.call(
        g.tensor(dtype="number"), 30, method=need(kw(g.pick("hazen", "inverted_cdf", "closest_observation", "weibull")))
    ),
)
case("tf.math.bincount", lambda g: g.call(g.indices(g.shape((1, 2)), 4), maxlength=kw(g.int(1, 5)), axis=need(kw(-1))))
case.pin("tf.compat.v1.bincount", "tf.compat.v1.bincount([1, 2], axis=-1)")
case.pin("tf.math.in_top_k", "tf.math.in_top_k(tf.zeros([2], tf.int8), tf.ones([2, 3]), 1)")
