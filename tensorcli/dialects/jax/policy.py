"""What JAX decides for all its ops."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import described
from tensorcli.binding.operation import Op
from tensorcli.binding.policy import DTypeObject, Policy
from tensorcli.binding.rows import Row
from tensorcli.dialects.jax import promotion, tracing
from tensorcli.dialects.jax.corners import decline_corners, is_shared_failure
from tensorcli.dialects.numpy.policy import POLICY as NUMPY
from tensorcli.dialects.numpy.traits import NumPyTraits
from tensorcli.ops.casts import cast, converted
from tensorcli.ops.creation import owned
from tensorcli.ops.literals import items_of
from tensorcli.values import (
    DType,
    Failure,
    NotFollowed,
    SparseTensor,
    Tensor,
    current,
    dtypes,
    fail,
    forget,
    np,
    operand,
    unsupported,
)
from tensorcli.values.calls import values_in
from tensorcli.values.unknown import give_up

# The parameters, by the rules' names for them, at which a list is refused, and those at which it is converted.
_ARRAYS = frozenset(
    {"x", "y", "a", "b", "x1", "x2", "condition", "tensors", "a choice", "the value", "indices", "key", "operands"}
)
_TAKE_LISTS = frozenset({"fill_value", "repeats", "pad_width"})
_KEEP_WEAK = frozenset(
    "array asarray full where clip reshape ravel flatten transpose T squeeze expand_dims broadcast_to swapaxes"  # noqa: SIM905
    " zeros_like ones_like stop_gradient".split()
)
# Integers that decide no shape in some op, so that JAX takes a tracer there.
_MAY_BE_TRACED = frozenset({"shift", "k", "offset", "decimals", "ddof", "n", "minlength"})
# The arguments whose values decide the shape of the result.
_SHAPED_BY_DATA = {
    **dict.fromkeys(("nonzero", "argwhere", "flatnonzero", "bincount", "trim_zeros"), slice(1)),
    **dict.fromkeys(("unique", "unique_all", "unique_counts", "unique_inverse"), slice(1)),
    "arange": slice(3),
    "repeat": slice(1, 2),
}
_DIVISIONS = frozenset({"floor_divide", "__floordiv__", "divmod", "fmod"})
# XLA may pick by a boolean operand instead of computing with it, and so give 0 for NaN.
_SELECTS = frozenset({"divide", "true_divide", "__truediv__", "multiply", "__mul__"})
# NumPy calls an array's own method for these.
_DEFERRED = frozenset(
    "sum prod mean std var max min amax amin any all argmax argmin argsort cumsum cumprod clip round around"  # noqa: SIM905
    " reshape squeeze transpose swapaxes moveaxis repeat real imag".split()
)


class JaxTraits(NumPyTraits):
    plain_arrays = False
    axes_as_list = True
    float_of_integers = "default"  # type: ignore[assignment]
    weak_numbers_in_products = True
    object_arrays = False
    complex_follows_default_float = True
    arithmetic_checks_integers = False
    widens_half_sums = True
    scalar_axis = "never"  # type: ignore[assignment]
    einsum_sums_ellipsis = True
    keeps_axis_order = False
    repeats_lists = False
    equals_none = True
    shape_error = None  # type: ignore[assignment]

    def cast_spelling(self, name: str, dtype: DType) -> str:
        return f"{name or 'x'}.astype(jnp.{dtype})"


class Primitive(Op):
    """An op that says where it cannot vouch for NumPy's rule."""

    def apply(self, args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
        if current().in_op or not self.pure:
            return super().apply(args, kwargs)
        try:
            decline_corners(self, args, kwargs)
            return super().apply(args, kwargs)
        except NotFollowed as stopped:
            return give_up(stopped)
        except Failure as failure:
            if is_shared_failure(self, kwargs, failure.diagnostic):
                raise
            return give_up(NotFollowed(f"{self.title} is not supported here", [f"in NumPy, {failure}"]))


class JaxPolicy(Policy):
    name = "jax"
    title = "JAX"
    library = "jax.numpy"
    classes = ("jax.Array",)
    priority = 2
    traits = JaxTraits()
    keeps_its_tensors = True
    ignored_keywords = frozenset({"device", "precision", "out_sharding"})

    @property
    def default_float(self) -> DType:  # type: ignore[override]
        return promotion.canonical("float64")

    @property
    def default_int(self) -> DType:  # type: ignore[override]
        return promotion.canonical("int64")

    def op(self, title: str, row: Row) -> Op:
        return Primitive(title, row, self)

    def promote(self, *operands: Tensor) -> DType:
        return promotion.promote(operands)

    def to_dtype(self, value: object) -> DType:
        return promotion.canonical(NUMPY.to_dtype(value))

    def to_tensor(self, value: object, dtype: DType | None = None) -> Tensor:
        x = super().to_tensor(value, dtype)
        if x is not value and isinstance(value, Tensor):  # NumPy's array may change later
            step, x = x.step, owned(converted(x, promotion.canonical(x.dtype)))
            x.dialect, x.step = self, step
        return x

    def tensor_argument(self, value: object, name: str, numbers: bool) -> Tensor:
        if items_of(value) is not None and name not in _TAKE_LISTS:
            if name not in _ARRAYS:
                unsupported(f"{described(value)} is not supported as {name}")
            message = f"JAX does not take {described(value)} as an array"
            fail("argument-type", message, hints=["convert it with jnp.array(...)"], raises="TypeError")
        return super().tensor_argument(value, name, numbers)

    def require_concrete(self, tensor: Tensor, purpose: str) -> None:
        if purpose in _MAY_BE_TRACED and any(trace.hides_values for trace in tracing.traces_of(tensor)):
            return None if purpose == "shift" else unsupported(f"a traced {purpose} is not supported")
        return tracing.require_concrete(tensor, purpose)

    def finish(self, result: object) -> None:
        for x in values_in(result, 2):
            if isinstance(x, Tensor) and x.step is None:
                x.dialect = self
                _retype(owned(x), promotion.canonical(x.dtype))
                tracing.mark(x, ())

    def hand_back(self, op: Op, args: tuple[object, ...], result: object) -> None:
        if deciding := _SHAPED_BY_DATA.get("nonzero" if op.name == "where" and len(args) == 1 else op.name):
            for given in values_in(args[deciding]):
                if isinstance(given, Tensor):
                    tracing.require_concrete(given, "a mask" if given.dtype == "bool" else op.title)
        if op.name in _DIVISIONS and not _is_nonzero(args[-1]):  # XLA leaves an integer divided by 0 open
            for x in values_in(result):
                if isinstance(x, Tensor) and dtypes.is_integer(x.dtype):
                    forget(x)
        may_pick = op.name in _SELECTS and "bool" in (getattr(x, "dtype", None) for x in args)
        if may_pick and isinstance(result, Tensor) and result.data is not None and np.isnan(result.data).any():
            forget(result)

    def observe(self, name: str, args: tuple[object, ...], kwargs: dict[str, object], result: object) -> None:
        given = [*args, *kwargs.values()]
        inputs = [x for x in values_in(given, 3) if isinstance(x, Tensor)]
        typed = kwargs.get("dtype") is not None or any(isinstance(x, DTypeObject | str) or callable(x) for x in given)
        keeps = name in _KEEP_WEAK or name.startswith("__") or name in _ufuncs()
        numbers = [x for x in given if isinstance(x, int | float | complex) and keeps]
        listed = name in ("array", "asarray") and items_of(given[0]) is not None
        arrays = [x for x in inputs if x.dtype != dtypes.KEY]
        weak = False if typed or listed else promotion.joined_weakness(arrays, numbers)
        is_narrow = arrays and not typed and weak is False and all(x.dtype not in promotion.NARROW for x in arrays)
        for x in values_in(result, 2):
            if isinstance(x, Tensor) and x.step is None and all(x is not each for each in inputs):
                if is_narrow and dtypes.is_inexact(x.dtype):
                    _retype(x, promotion.NARROW.get(x.dtype, x.dtype))
                if x.dtype == "int8" and not typed and all(each.dtype == "bool" for each in arrays):
                    _retype(x, "int32")
                promotion.set_weakness(x, False if x.dtype == "bool" else weak if keeps else weak and None)
                tracing.mark(x, () if name == "stop_gradient" and _only_graded(inputs) else inputs)

    def lend_to_numpy(self, op: Op, given: Tensor, result: Tensor) -> None:
        if op.name not in _DEFERRED:
            tracing.require_concrete(given, "NumPy")
        elif result.step is None:
            self.finish(result)
            tracing.mark(result, [given])

    def missing_attribute(self, tensor: Tensor | SparseTensor, name: str) -> None:
        from tensorcli.binding.attributes import require_real

        if isinstance(tensor, Tensor) and not tracing.traces_of(tensor):
            require_real(tensor, name, "jax", "a JAX array")
        super().missing_attribute(tensor, name)

    def operate(self, method: str, *operands: object) -> object:
        if method in ("__eq__", "__ne__") and any(side is None or isinstance(side, str) for side in operands):
            return method == "__ne__"
        if any(side is None for side in operands) and method not in ("__getitem__", "__setitem__"):
            tensor = next(side for side in operands if isinstance(side, Tensor))
            fail("none-value", "an array cannot be combined with None", operand(tensor), raises="TypeError")
        return super().operate(method, *operands)

    def text(self, tensor: Tensor | SparseTensor, quoted: bool) -> str:
        if not isinstance(tensor, Tensor) or tensor.data is None or tracing.traces_of(tensor):
            return repr(tensor)
        if not quoted:
            return str(tensor.data)
        end = f"dtype={tensor.dtype}{', weak_type=True' * bool(promotion.weakness(tensor))})"
        return f"Array({np.array2string(tensor.data, separator=', ', prefix='Array(', suffix=',')}, {end}"


def _retype(x: Tensor, dtype: DType) -> None:
    if dtype != x.dtype:
        vars(x).update({"array": None, "recipe": None, "symbols": None, **vars(cast(x, dtype)), "dialect": x.dialect})


def _is_nonzero(divisor: object) -> bool:
    return bool(divisor.data is not None and divisor.data.all()) if isinstance(divisor, Tensor) else divisor != 0


def _only_graded(inputs: list[Tensor]) -> bool:
    return not any(trace.hides_values for x in inputs for trace in tracing.traces_of(x))


def _ufuncs() -> frozenset[str]:
    from tensorcli.dialects.numpy.elementwise import UFUNCS

    return UFUNCS


POLICY = JaxPolicy()
