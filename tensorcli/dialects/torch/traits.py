"""How PyTorch decides each point on which the frameworks differ. `values/traits.py` says what they mean."""

from tensorcli.values import DType
from tensorcli.values.traits import Traits


class TorchTraits(Traits):
    own_signatures = False
    plain_arrays = False
    vector_as_size = True
    bool_as_size = False
    bool_as_index = True
    one_element_is_scalar = True
    tensor_as_list = False
    sizes_in_python_lists = True
    size_lists_become_tensors = False
    axes_as_list = True
    strict_flags = ("keepdim", "keepdims", "descending", "largest")
    resizes_out = True

    elementwise_dtypes = "torch"
    float_of_integers = "default"
    mixes_dtypes = True
    promotes_products = False
    weak_numbers_in_products = True
    casts_integers = False
    unsigned_sums = False
    booleans_are_numbers = False
    boolean_arithmetic = False
    condition_dtypes = ("bool", "uint8")
    object_arrays = False
    half_complex = True
    half_linalg = False
    complex_follows_default_float = True
    device_dependent_products = ()
    empty_tensors_skip_checks = True
    typed_weights = True

    arithmetic_checks_integers = False
    selection_checks_numbers = True
    keeps_numbers_wide = True

    refuses_zero_division = True
    floors_rounded_quotients = False
    negative_integer_powers = True
    sign_of_nan_is_zero = True
    parses_numbers_as_c = False
    widens_half_sums = True
    widens_integer_means = False
    quantile_rounds_in_dtype = True
    pinv_tolerance = None
    negative_tolerances = False
    negative_window_is_empty = False
    odd_periodic_windows = True
    runs_on_devices = True

    scalar_axis = "always"
    no_axes_means_all = True
    empty_extremes = False
    trapezoid_broadcasts = False
    tolerance_adds_axes = False
    einsum_any_label = False
    einsum_booleans = True
    einsum_broadcasts = True
    einsum_implies_ellipsis = True
    einsum_sums_ellipsis = True
    explicit_groups = True
    lenient_windows = False
    checks_output_shape_at_run = False
    infers_beside_open_sizes = True

    has_views = True
    keeps_axis_order = True
    sorts_strides = True
    read_only_diagonal = False
    refuses_overlapping_writes = True
    writes_signed_to_unsigned = True

    empty_is_false = False
    equals_none = True
    formats_as_number = True
    repeats_lists = True
    overloads_builtins = False
    is_any_array = False

    shape_error = "RuntimeError"
    float_spelling = "{}.float()"

    def cast_spelling(self, name: str, dtype: DType) -> str:
        method = {"float32": "float()", "float64": "double()", "int64": "long()"}.get(dtype, f"to(torch.{dtype})")
        return f"{name}.{method}"
