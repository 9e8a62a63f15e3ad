"""How NumPy decides each point on which the frameworks differ. `values/traits.py` says what they mean."""

from tensorcli.values import DType
from tensorcli.values.traits import Traits


class NumPyTraits(Traits):
    own_signatures = False
    plain_arrays = True
    vector_as_size = False
    bool_as_size = False
    bool_as_index = False
    one_element_is_scalar = False
    tensor_as_list = True
    sizes_in_python_lists = False
    size_lists_become_tensors = False
    axes_as_list = False
    strict_flags = ()
    resizes_out = False

    elementwise_dtypes = "numpy"
    float_of_integers = "smallest"
    mixes_dtypes = True
    promotes_products = True
    weak_numbers_in_products = False
    casts_integers = True
    unsigned_sums = True
    booleans_are_numbers = True
    boolean_arithmetic = True
    condition_dtypes = None
    object_arrays = True
    half_complex = False
    half_linalg = False
    complex_follows_default_float = False
    device_dependent_products = ()
    empty_tensors_skip_checks = False
    typed_weights = False

    arithmetic_checks_integers = True
    selection_checks_numbers = False
    keeps_numbers_wide = False

    refuses_zero_division = False
    floors_rounded_quotients = False
    negative_integer_powers = False
    sign_of_nan_is_zero = False
    parses_numbers_as_c = False
    widens_half_sums = False
    widens_integer_means = False
    quantile_rounds_in_dtype = False
    pinv_tolerance = 1e-15
    negative_tolerances = True
    negative_window_is_empty = True
    odd_periodic_windows = True
    runs_on_devices = False

    scalar_axis = "lone"
    no_axes_means_all = False
    empty_extremes = False
    trapezoid_broadcasts = True
    tolerance_adds_axes = True
    einsum_any_label = False
    einsum_booleans = True
    einsum_broadcasts = True
    einsum_implies_ellipsis = True
    einsum_sums_ellipsis = False
    explicit_groups = False
    lenient_windows = False
    checks_output_shape_at_run = False
    infers_beside_open_sizes = True

    has_views = True
    keeps_axis_order = True
    sorts_strides = False
    read_only_diagonal = True
    refuses_overlapping_writes = False
    writes_signed_to_unsigned = False

    empty_is_false = False
    equals_none = False
    formats_as_number = False
    repeats_lists = True
    overloads_builtins = False
    is_any_array = False

    shape_error = "ValueError"
    float_spelling = "{}.astype(float)"

    def cast_spelling(self, name: str, dtype: DType) -> str:
        return f"cast({name or '...'}, {dtype})"
