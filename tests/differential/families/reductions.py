"""Reductions, running totals and softmax."""

from tests.differential.kit import OMIT, Code, Family, kw, need

case = Family()
NP, TORCH = "{np,np.ndarray}", "{torch,torch.Tensor}"


def small(g):
    """Products and squares of these stay finite in half precision."""
    return g.tensor(values=g.pick(range(-1, 3), range(1, 3), "ones"), rank=(0, 3))


def floats(g, **options):
    return g.tensor(dtype=g.rarely("any", "float"), **options)


def with_nan(g):
    x = g.tensor(dtype="float64", rank=(1, 3), values=range(-2, 3))
    return Code(f"np.where({x} == 0, np.nan, {x})")


def widening(g):
    return g.rarely(g.dtype_arg("float64"), OMIT, 0.3)


def dim(g):
    return g.rarely(g.axis_list(), g.axis(), 0.4)


case(
    f"{NP}.{{sum,mean}} np.nansum",
    lambda g: g.call(g.tensor(), axis=g.axes(), dtype=widening(g), keepdims=kw(g.flag())),
)
case(f"{NP}.prod np.{{nanprod,nanmean}}", lambda g: g.call(small(g), axis=g.axes(), keepdims=kw(g.flag())))
case(
    f"{NP}.{{max,min,all,any}} np.{{ptp,count_nonzero,median,nanmax,nanmin,nanmedian}}",
    lambda g: g.call(g.tensor(), axis=g.axes(), keepdims=kw(g.flag())),
)
case(f"{NP}.{{argmax,argmin}}", lambda g: g.call(g.tensor(), axis=g.axis(), keepdims=kw(g.flag())))
case(
    f"{NP}.{{var,std}} np.{{nanvar,nanstd}}",
    lambda g: g.call(small(g), axis=g.axes(), ddof=kw(g.int(0, 2)), keepdims=kw(g.flag())),
)
case(
    f"{NP}.{{sum,prod,max,min}} np.{{nansum,nanmax}}",
    lambda g: g.call(
        small(g), axis=g.axes(), initial=kw(g.int(0, 2)), where=kw(g.mask(g.broadcastable(g.first.shape)))
    ),
)
case(
    f"{NP}.{{mean,std,all,any}}",
    lambda g: g.call(small(g), axis=g.axes(), where=kw(need(g.mask(g.broadcastable(g.first.shape))))),
)
case(
    "np.{nanargmax,nanargmin,nancumsum,nancumprod,nanmax,nanmean,nanmedian,nanstd,max,median,argmin}",
    lambda g: g.call(with_nan(g), axis=g.axis()),
)
case(f"{NP}.{{cumsum,cumprod}}", lambda g: g.call(small(g), axis=g.axis(), dtype=widening(g)))

case(
    f"{TORCH}.{{sum,nansum,mean,nanmean}}",
    lambda g: g.call(floats(g), dim=g.axes(), keepdim=g.flag(), dtype=kw(widening(g))),
)
case(f"{TORCH}.sum", lambda g: g.call(g.tensor(), dim=need(g.axes()), keepdim=g.flag()))
case(f"{TORCH}.prod", lambda g: g.call(small(g), dim=g.axis(), keepdim=g.flag(), dtype=kw(widening(g))))
case(f"{TORCH}.{{max,min,argmax,argmin}}", lambda g: g.call(g.tensor(), dim=g.axis(), keepdim=g.flag()))
case(f"{TORCH}.{{max,min}}", lambda g: g.call(*g.pair(python=0)))
case(f"{TORCH}.{{amax,amin,all,any}}", lambda g: g.call(g.tensor(), dim=dim(g), keepdim=g.flag()))
case(f"{TORCH}.aminmax", lambda g: g.call(g.tensor(), dim=kw(g.axis()), keepdim=kw(g.flag())))
case(f"{TORCH}.count_nonzero", lambda g: g.call(g.tensor(), dim=g.axes()))
case(f"{TORCH}.logsumexp", lambda g: g.call(g.tensor(), dim=need(dim(g)), keepdim=g.flag()))
case(
    f"{TORCH}.{{var,std}} torch.{{var_mean,std_mean}}",
    lambda g: g.call(floats(g), dim=g.axes(), unbiased=g.flag(), keepdim=g.flag()),
)
case(
    f"{TORCH}.{{var,std}}", lambda g: g.call(floats(g), dim=g.axes(), correction=kw(g.int(0, 2)), keepdim=kw(g.flag()))
)
case(f"{TORCH}.{{cumsum,cumprod}}", lambda g: g.call(small(g), dim=need(g.axis()), dtype=kw(widening(g))))
case(f"{TORCH}.logcumsumexp", lambda g: g.call(floats(g), dim=need(g.axis())))
case(f"{TORCH}.{{softmax,log_softmax}}", lambda g: g.call(floats(g), dim=need(g.axis()), dtype=widening(g)))
case("torch.special.log_softmax", lambda g: g.call(floats(g), dim=need(g.axis()), dtype=widening(g)))
case("F.{softmax,log_softmax,softmin}", lambda g: g.call(floats(g), dim=g.axis(), dtype=kw(widening(g))))

case("tf.reduce_{sum,mean,max,min}", lambda g: g.call(g.tensor(), axis=g.axes(), keepdims=g.flag()))
case("tf.reduce_{sum,mean}", lambda g: g.call(g.tensors(), axis=g.axis()))
case("tf.reduce_prod", lambda g: g.call(small(g), axis=g.axes(), keepdims=g.flag()))
case("tf.reduce_{all,any}", lambda g: g.call(g.tensor(dtype=g.rarely("any", "bool")), axis=g.axes(), keepdims=g.flag()))
case(
    "tf.reduce_logsumexp tf.math.reduce_{std,variance,euclidean_norm}",
    lambda g: g.call(floats(g, rank=(0, 3)), axis=g.axes(), keepdims=g.flag()),
)
case(
    "tf.compat.v1.reduce_sum",
    lambda g: g.call(g.tensor(), reduction_indices=kw(g.axes()), keep_dims=kw(g.flag())),
)
case("tf.{argmax,argmin}", lambda g: g.call(g.tensor(), axis=g.axis(), output_type=g.dtype_arg("int32")))
case("tf.compat.v1.{argmax,argmin}", lambda g: g.call(g.tensor(), **{g.pick("axis", "dimension"): kw(g.axis())}))
case("tf.compat.v1.{arg_max,arg_min}", lambda g: g.call(g.tensor(), dimension=need(g.axis())))
case(
    "{tf.math,tf.compat.v1}.count_nonzero",
    lambda g: g.call(g.tensor(), axis=g.axes(), keepdims=g.flag(), dtype=g.dtype_arg("number")),
)
case("tf.nn.moments", lambda g: g.call(floats(g), axes=need(g.axis_list()), keepdims=kw(g.flag())))
case("tf.compat.v1.nn.moments", lambda g: g.call(floats(g), axes=need(g.axis_list()), keep_dims=kw(g.flag())))
case("tf.math.zero_fraction", lambda g: g.call(g.tensor()))
case("tf.cumsum tf.math.cumprod", lambda g: g.call(small(g), axis=g.axis(), exclusive=g.flag(), reverse=g.flag()))
case("tf.math.cumulative_logsumexp", lambda g: g.call(floats(g), axis=g.axis(), reverse=kw(g.flag())))
case("tf.nn.{softmax,log_softmax}", lambda g: g.call(floats(g), axis=g.axis()))
case.pin("torch.max", "torch.max(torch.arange(3), np.int32(-1))", "torch.max(torch.ones(2), torch.tensor(0), True)")
case.pin("torch.special.log_softmax", "torch.special.log_softmax(torch.ones(2), 0, torch.float64)")
case.pin("torch.softmax", "torch.softmax(torch.ones(2), 0, torch.bool)")
case.pin("np.nanvar", "np.nanvar([1, 2], ddof=2)", "np.nanvar([1., 2.], ddof=2)")
