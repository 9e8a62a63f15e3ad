"""How TensorFlow decides each point on which the frameworks differ. `values/traits.py` says what they mean."""

from tensorcli.values import DType
from tensorcli.values.traits import Traits


class TensorFlowTraits(Traits):
    own_signatures = False
    plain_arrays = False
    vector_as_size = True
    bool_as_size = True
    bool_as_index = False
    one_element_is_scalar = False
    tensor_as_list = True
    sizes_in_python_lists = False
    size_lists_become_tensors = True
    axes_as_list = True
    strict_flags = ()
    resizes_out = False

    elementwise_dtypes = "tf"
    float_of_integers = "by-width"
    mixes_dtypes = False
    promotes_products = True
    weak_numbers_in_products = True
    casts_integers = False
    unsigned_sums = True
    booleans_are_numbers = False
    boolean_arithmetic = True
    condition_dtypes = ("bool",)
    object_arrays = False
    half_complex = False
    half_linalg = True
    complex_follows_default_float = False
    device_dependent_products = ("int8", "uint8", "int16")
    empty_tensors_skip_checks = False
    typed_weights = False

    arithmetic_checks_integers = False
    selection_checks_numbers = False
    keeps_numbers_wide = False

    refuses_zero_division = True
    floors_rounded_quotients = True
    negative_integer_powers = False
    sign_of_nan_is_zero = False
    parses_numbers_as_c = True
    widens_half_sums = True
    widens_integer_means = True
    quantile_rounds_in_dtype = False
    pinv_tolerance = None
    negative_tolerances = True
    negative_window_is_empty = False
    odd_periodic_windows = False
    runs_on_devices = True

    scalar_axis = "never"
    no_axes_means_all = False
    empty_extremes = True
    trapezoid_broadcasts = True
    tolerance_adds_axes = True
    einsum_any_label = True
    einsum_booleans = False
    einsum_broadcasts = False
    einsum_implies_ellipsis = False
    einsum_sums_ellipsis = False
    explicit_groups = False
    lenient_windows = True
    checks_output_shape_at_run = True
    infers_beside_open_sizes = False

    has_views = False
    keeps_axis_order = False
    sorts_strides = False
    read_only_diagonal = False
    refuses_overlapping_writes = False
    writes_signed_to_unsigned = False

    empty_is_false = True
    equals_none = True
    formats_as_number = False
    repeats_lists = False
    overloads_builtins = False
    is_any_array = False

    shape_error = None
    float_spelling = "tf.cast({}, tf.float32)"

    def cast_spelling(self, name: str, dtype: DType) -> str:
        return f"tf.cast({name or '...'}, tf.{dtype})"
