"""The attributes that each framework's tensors really have, so that a missing one can be called a mistake.

They are `dir()` of an array and a scalar of NumPy 2.4, a tensor of PyTorch 2.13, and a tensor and a variable of
TensorFlow 2.22, with the few names that only earlier releases have.
"""

from __future__ import annotations

from tensorcli.binding.operators import ARITHMETIC
from tensorcli.values import Tensor, fail, operand
from tensorcli.values.calls import nearest

_REAL = {
    "numpy": """
    T all any argmax argmin argpartition argsort as_integer_ratio astype base bit_count byteswap choose clip
    compress conj conjugate copy ctypes cumprod cumsum data denominator device diagonal dot dtype dump dumps fill
    flags flat flatten fromhex getfield hex imag is_integer item itemset itemsize mT max mean min nbytes ndim
    newbyteorder nonzero numerator partition prod ptp put ravel real repeat reshape resize round searchsorted
    setfield setflags shape size sort squeeze std strides sum swapaxes take to_device tobytes tofile tolist tostring
    trace transpose var view
    """,
    "torch": """
    H T abs abs_ absolute absolute_ acos acos_ acosh acosh_ add add_ addbmm addbmm_ addcdiv addcdiv_ addcmul
    addcmul_ addmm addmm_ addmv addmv_ addr addr_ adjoint all allclose amax amin aminmax angle any apply_ arccos
    arccos_ arccosh arccosh_ arcsin arcsin_ arcsinh arcsinh_ arctan arctan2 arctan2_ arctan_ arctanh arctanh_ argmax
    argmin argsort argwhere as_strided as_strided_ as_strided_scatter as_subclass asin asin_ asinh asinh_ atan atan2
    atan2_ atan_ atanh atanh_ backward baddbmm baddbmm_ bernoulli bernoulli_ bfloat16 bincount bitwise_and
    bitwise_and_ bitwise_left_shift bitwise_left_shift_ bitwise_not bitwise_not_ bitwise_or bitwise_or_
    bitwise_right_shift bitwise_right_shift_ bitwise_xor bitwise_xor_ bmm bool broadcast_to byte cauchy_
    ccol_indices cdouble ceil ceil_ cfloat chalf char cholesky cholesky_inverse cholesky_solve chunk clamp clamp_
    clamp_max clamp_max_ clamp_min clamp_min_ clip clip_ clone coalesce col_indices conj conj_physical
    conj_physical_ const_data_ptr contiguous copy_ copysign copysign_ corrcoef cos cos_ cosh cosh_ count_nonzero cov
    cpu cross crow_indices cuda cummax cummin cumprod cumprod_ cumsum cumsum_ data data_ptr deg2rad deg2rad_
    dense_dim dequantize det detach detach_ device diag diag_embed diagflat diagonal diagonal_scatter diff digamma
    digamma_ dim dim_order dist div div_ divide divide_ dot double dsplit dtype eig element_size eq eq_ equal erf
    erf_ erfc erfc_ erfinv erfinv_ exp exp2 exp2_ exp_ expand expand_as expm1 expm1_ exponential_ fill_
    fill_diagonal_ fix fix_ flatten flip fliplr flipud float float_power float_power_ floor floor_ floor_divide
    floor_divide_ fmax fmin fmod fmod_ frac frac_ frexp gather gcd gcd_ ge ge_ geometric_ geqrf ger get_device grad
    grad_dtype grad_fn greater greater_ greater_equal greater_equal_ gt gt_ half hardshrink hash_tensor heaviside
    heaviside_ histc histogram hsplit hypot hypot_ i0 i0_ igamma igamma_ igammac igammac_ imag index index_add
    index_add_ index_copy index_copy_ index_fill index_fill_ index_put index_put_ index_reduce index_reduce_
    index_select indices inner int int_repr inverse ipu is_coalesced is_complex is_conj is_contiguous is_cpu is_cuda
    is_distributed is_floating_point is_inference is_ipu is_leaf is_maia is_meta is_mkldnn is_mps is_mtia is_neg
    is_nested is_nonzero is_pinned is_quantized is_same_size is_set_to is_shared is_signed is_sparse is_sparse_csr
    is_vulkan is_xla is_xpu isclose isfinite isinf isnan isneginf isposinf isreal istft item itemsize kron kthvalue
    layout lcm lcm_ ldexp ldexp_ le le_ lerp lerp_ less less_ less_equal less_equal_ lgamma lgamma_ log log10 log10_
    log1p log1p_ log2 log2_ log_ log_normal_ log_softmax logaddexp logaddexp2 logcumsumexp logdet logical_and
    logical_and_ logical_not logical_not_ logical_or logical_or_ logical_xor logical_xor_ logit logit_ logsumexp
    long lstsq lt lt_ lu lu_solve mH mT map2_ map_ masked_fill masked_fill_ masked_scatter masked_scatter_
    masked_select matmul matrix_exp matrix_power max maximum mean median min minimum mm mode module_load moveaxis
    movedim msort mtia mul mul_ multinomial multiply multiply_ mv mvlgamma mvlgamma_ name nan_to_num nan_to_num_
    nanmean nanmedian nanquantile nansum narrow narrow_copy nbytes ndim ndimension ne ne_ neg neg_ negative
    negative_ nelement new new_empty new_empty_strided new_full new_ones new_tensor new_zeros nextafter nextafter_
    nonzero nonzero_static norm normal_ not_equal not_equal_ numel numpy orgqr ormqr outer output_nr permute
    pin_memory pinverse polygamma polygamma_ positive pow pow_ prelu prod put put_ q_per_channel_axis
    q_per_channel_scales q_per_channel_zero_points q_scale q_zero_point qr qscheme quantile rad2deg rad2deg_ random_
    ravel real reciprocal reciprocal_ record_stream register_hook register_post_accumulate_grad_hook reinforce relu
    relu_ remainder remainder_ renorm renorm_ repeat repeat_interleave requires_grad requires_grad_ reshape
    reshape_as resize resize_ resize_as resize_as_ resize_as_sparse_ resolve_conj resolve_neg retain_grad
    retains_grad roll rot90 round round_ row_indices rsqrt rsqrt_ scatter scatter_ scatter_add scatter_add_
    scatter_reduce scatter_reduce_ select select_scatter set_ sgn sgn_ shape share_memory_ short sigmoid sigmoid_
    sign sign_ signbit sin sin_ sinc sinc_ sinh sinh_ size slice_inverse slice_scatter slogdet smm softmax solve
    sort sparse_dim sparse_mask sparse_resize_ sparse_resize_and_clear_ split split_with_sizes sqrt sqrt_ square
    square_ squeeze squeeze_ sspaddmm std stft storage storage_offset storage_type stride sub sub_ subtract
    subtract_ sum sum_to_size svd swapaxes swapaxes_ swapdims swapdims_ symeig t t_ take take_along_dim tan tan_
    tanh tanh_ tensor_split tile to to_dense to_mkldnn to_padded_tensor to_sparse to_sparse_bsc to_sparse_bsr
    to_sparse_coo to_sparse_csc to_sparse_csr tolist topk trace transpose transpose_ triangular_solve tril tril_
    triu triu_ true_divide true_divide_ trunc trunc_ type type_as unbind unflatten unfold uniform_ unique
    unique_consecutive unsafe_chunk unsafe_split unsafe_split_with_sizes unsqueeze unsqueeze_ untyped_storage values
    var vdot view view_as vsplit where xlogy xlogy_ xpu zero_
    """,
    "tf": """
    OVERLOADABLE_OPERATORS SaveSliceInfo aggregation assign assign_add assign_sub backing_device
    batch_scatter_update constraint consumers count_up_to cpu create device dtype eval experimental_ref from_proto
    gather_nd get_shape gpu graph handle initial_value initialized_value initializer is_initialized is_packed load
    name ndim numpy op read_value read_value_no_copy ref scatter_add scatter_div scatter_max scatter_min scatter_mul
    scatter_nd_add scatter_nd_max scatter_nd_min scatter_nd_sub scatter_nd_update scatter_sub scatter_update
    set_shape shape sparse_read synchronization to_proto trainable value value_index
    """,
}

# What one framework's users reach for in another, and how that one spells it.
_SPELLINGS = {
    "numpy": {
        "unsqueeze": "np.expand_dims({}, axis)",
        "dim": "{}.ndim",
        "numel": "{}.size",
        "permute": "{}.transpose(axes)",
        "clone": "{}.copy()",
        "abs": "np.abs({})",
        "append": "np.append({}, values)",
        "get_shape": "{}.shape",
        **dict.fromkeys(("to", "float", "long", "double", "int", "type"), "{}.astype(dtype)"),
        **dict.fromkeys(("numpy", "detach", "cpu", "eval"), "{}, which is an array already"),
    },
    "torch": {
        "astype": "{}.to(dtype)",
        "copy": "{}.clone()",
        "get_shape": "{}.shape",
        "expand_dims": "{}.unsqueeze(dim)",
    },
    "tf": {
        **{name: f"tf.{name}({{}}, ...)" for name in ("reshape", "transpose", "squeeze", "argmax", "size")},
        **{name: f"tf.reduce_{name}({{}})" for name in ("sum", "mean", "max", "min", "any", "all")},
        "T": "tf.transpose({})",
        "astype": "tf.cast({}, dtype)",
        "unsqueeze": "tf.expand_dims({}, axis)",
        "flatten": "tf.reshape({}, [-1])",
        "item": "{}.numpy().item()",
        "tolist": "{}.numpy().tolist()",
    },
}


# Likewise for functions: each library lacks these names in every release.
_FUNCTIONS = {
    "np": {
        "cat": "concatenate",
        "clamp": "clip",
        "permute": "transpose",
        "tensor": "array",
        "constant": "array",
        "unsqueeze": "expand_dims",
        "flatten": "ravel",
        "range": "arange",
        "gather": "take",
        **{name: f"random.{name}" for name in ("rand", "randn", "randint")},
        **{f"reduce_{name}": name for name in ("sum", "mean", "max", "min")},
    },
    "torch": {
        "array": "tensor",
        "constant": "tensor",
        "expand_dims": "unsqueeze",
        "view": "reshape",
        "power": "pow",
        "take_along_axis": "take_along_dim",
        "unstack": "unbind",
        **{f"reduce_{name}": name for name in ("sum", "mean")},
    },
    "tf": {
        "concatenate": "concat",
        "cat": "concat",
        "arange": "range",
        "array": "constant",
        "unsqueeze": "expand_dims",
        "permute": "transpose",
        "clip": "clip_by_value",
        "dot": "tensordot",
        "power": "pow",
        **{name: f"reduce_{name}" for name in ("sum", "mean", "max", "min", "prod")},
    },
}
_OTHER_OPERATORS = ("__array__", "__contains__", "__iter__", "__reversed__", "__deepcopy__", "__format__", "__hash__")


def is_special_method(name: str) -> bool:
    """Whether some framework's tensors have this method, which tensorcli follows only through its syntax."""
    return name in _OTHER_OPERATORS or name.strip("_")[1:] in (*ARITHMETIC, "matmul", "div", "divmod")


def require_function(library: str, name: str) -> None:
    """Fails for a function of another framework that this one is known to lack."""
    if spelling := _FUNCTIONS.get(library, {}).get(name):
        hints = [f"write {library}.{spelling}"]
        fail("attribute", f"{library} has no function {name}", hints=hints, raises="AttributeError")


def require_real(x: Tensor, name: str, framework: str, noun: str) -> None:
    """Fails if `noun`, a tensor of that framework, has no attribute `name`."""
    real = _REAL[framework].split()
    if name in real or name.startswith("_"):
        return
    named, spelling = operand(x, "this"), _SPELLINGS[framework].get(name)
    hints = [f"write {spelling.format(named.name)}"] if spelling else nearest(name, real)
    message = f"{named.name} is {noun}, which has no attribute {name}"
    fail("attribute", message, named, hints=hints, raises="AttributeError")
