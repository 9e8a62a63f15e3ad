"""Where the frameworks differ within one rule. A rule asks for a trait, never for the name of its dialect."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Literal

from tensorcli.values.context import current
from tensorcli.values.dtypes import DType


class Traits(ABC):
    """None has a default: a new dialect must decide each, or its module does not load."""

    def __init_subclass__(cls) -> None:
        if undecided := [name for name in Traits.__annotations__ if not hasattr(cls, name)]:
            raise TypeError(f"{cls.__name__} does not decide {', '.join(undecided)}")

    # Arguments
    own_signatures: bool  # there is no library behind it, so its rows' signatures are the real ones
    plain_arrays: bool  # its tensors are NumPy's own arrays, which other libraries convert
    vector_as_size: bool  # a vector of one element may stand for a size
    bool_as_size: bool
    bool_as_index: bool  # a boolean tensor may stand where Python needs an integer
    one_element_is_scalar: bool  # of any rank, for Python's int() and indexing
    tensor_as_list: bool  # a tensor may stand for the list of its rows
    sizes_in_python_lists: bool  # several sizes come one by one or in a list, never in a tensor
    size_lists_become_tensors: bool  # so their items must share a dtype
    axes_as_list: bool  # a reduction takes its axes in a list as well as in a tuple
    strict_flags: tuple[str, ...]  # the parameters that take no number for True
    resizes_out: bool  # a tensor given as out= takes the shape of the result

    # Dtypes
    elementwise_dtypes: Literal["numpy", "torch", "tf"]  # which of an `Elementwise`'s lists of dtypes it follows
    float_of_integers: Literal["smallest", "default", "by-width"]  # the float in which sqrt takes an integer
    mixes_dtypes: bool  # tensors of two dtypes may be joined, or listed together
    promotes_products: bool  # a product or a comparison for closeness promotes as arithmetic does
    weak_numbers_in_products: bool  # in dot, a Python number yields to the tensor's dtype
    casts_integers: bool  # an op that needs floats converts integers unasked
    unsigned_sums: bool  # unsigned integers add up to uint64
    booleans_are_numbers: bool  # they can be rounded, and multiplied as matrices
    boolean_arithmetic: bool  # subtraction, powers and running totals leave booleans to the list of dtypes
    condition_dtypes: tuple[DType, ...] | None  # what `where` takes as its condition, or None for any
    object_arrays: bool  # a tensor may hold None, and arithmetic may take text
    half_complex: bool  # there are complex numbers of half precision
    half_linalg: bool  # some devices factor matrices of half precision
    complex_follows_default_float: bool
    device_dependent_products: tuple[DType, ...]  # the dtypes that only some devices multiply
    empty_tensors_skip_checks: bool  # some dtype checks are not made on an empty tensor
    typed_weights: bool  # a covariance takes integers as frequencies and floats as weights

    # Python's numbers
    arithmetic_checks_integers: bool  # arithmetic refuses an integer that the dtype cannot hold
    selection_checks_numbers: bool  # where and clip refuse such a number
    keeps_numbers_wide: bool  # a number is not rounded to half precision before it is used

    # Values
    refuses_zero_division: bool  # of integers
    floors_rounded_quotients: bool  # a // b of floats is floor(a / b)
    negative_integer_powers: bool  # a tensor of negative exponents is allowed, and only a Python one refused
    sign_of_nan_is_zero: bool
    parses_numbers_as_c: bool  # text may be hexadecimal, and may not have underscores
    widens_half_sums: bool  # squares of float16 add up in float32
    widens_integer_means: bool
    quantile_rounds_in_dtype: bool  # its position is rounded in the tensor's dtype
    pinv_tolerance: float | None  # its default, or None if that depends on the dtype and the size
    negative_tolerances: bool  # isclose takes them
    negative_window_is_empty: bool
    odd_periodic_windows: bool  # a window of odd length can be periodic
    runs_on_devices: bool  # so a transform of half precision or of nothing has no one answer

    # Shapes
    scalar_axis: Literal["never", "lone", "always"]  # when a scalar has an axis 0: "lone" is outside a tuple
    no_axes_means_all: bool  # a reduction over () reduces everything
    empty_extremes: bool  # the maximum of nothing is the lowest value of the dtype
    trapezoid_broadcasts: bool
    tolerance_adds_axes: bool  # a tolerance may have more axes than the batch of matrices
    einsum_any_label: bool  # digits are labels too
    einsum_booleans: bool
    einsum_broadcasts: bool  # a label of size 1 stretches
    einsum_implies_ellipsis: bool  # the result of several operands with ... may be left out
    einsum_sums_ellipsis: bool  # when the result lacks ...
    explicit_groups: bool  # a grouped convolution must say so
    lenient_windows: bool  # a known kernel may be larger than the input
    checks_output_shape_at_run: bool  # a transposed convolution's, in a graph
    infers_beside_open_sizes: bool  # a graph works out a reshape's -1 though another size is open

    # Memory
    has_views: bool
    keeps_axis_order: bool  # an elementwise result lies in memory as its operands do
    sorts_strides: bool  # operands that disagree on that order are ranked, and other new tensors keep it too
    read_only_diagonal: bool
    refuses_overlapping_writes: bool  # it checks each write, rather than marking views as read-only
    writes_signed_to_unsigned: bool  # in place

    # As Python objects
    empty_is_false: bool
    equals_none: bool  # x == None is one bool, not a tensor
    formats_as_number: bool  # format() of a scalar is that of its number, even without a spec
    repeats_lists: bool  # an integer scalar times a list repeats the list
    overloads_builtins: bool  # Python's sum, min and max of one are the calculator's
    is_any_array: bool  # one passes where an annotation names another library's class

    # Messages
    shape_error: str | None  # the exception for sizes that do not fit, or None if that varies
    float_spelling: str  # how to make a float of {}

    @abstractmethod
    def cast_spelling(self, name: str, dtype: DType) -> str:
        """How to convert the tensor `name`, which is empty if it has none."""


def traits() -> Traits:
    """Those of the op that is running."""
    return current().dialect.traits
