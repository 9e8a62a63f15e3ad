"""The one factory of elementwise ops: operands broadcast, and meet in one dtype."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.ops.broadcast import ROLES, broadcast
from tensorcli.ops.casts import cast
from tensorcli.ops.layout import overlap_in_part, overlaps, strides_like
from tensorcli.ops.promotion import category, float_holding, integer_range, is_number, numpy_pair, real_of
from tensorcli.ops.types import TensorOrNumber
from tensorcli.shapes import Shape, shape_text
from tensorcli.values import (
    Dialect,
    DType,
    Tensor,
    absent,
    build,
    current,
    dtypes,
    fail,
    forget,
    np,
    operand,
    require_equal,
    unsupported,
    write,
)
from tensorcli.values.recipes import remember
from tensorcli.values.traits import traits

Kernel = Callable[..., Any]
Unary = Callable[[Tensor], Tensor]
Binary = Callable[[Tensor, Tensor], Tensor]

NUMBERS, REALS, FLOATS, INEXACT, BITS, ANY = "b i u f c", "b i u f", "f", "f c", "b i u", "b i u f c S"
_KIND_WORDS = {"b": "booleans", "i": "integers", "f": "floats", "c": "complex numbers"}


def _from_numpy(name: str) -> Kernel:
    """It is looked up only when it runs, since that loads NumPy."""
    return lambda *arrays: getattr(np, name)(*arrays)


class Elementwise:
    """One function of elements.

    `kernel` is a function or NumPy's name for one. `gives` is "same", "float" (integers become floats), "ratio"
    (likewise, as / does), "number" (NumPy makes booleans int8), "real" or "bool". `takes` lists the kinds and
    dtypes that are accepted, with "-dtype" for an exception; `torch` and `tf` replace it for those dialects.
    """

    def __init__(
        self,
        name: str,
        kernel: Kernel | str | None = None,
        gives: str = "same",
        takes: str = NUMBERS,
        *,
        torch: str | None = None,
        tf: str | None = None,
        on_symbols: bool = False,
    ) -> None:
        self.name = name
        kernel = kernel or name
        self.kernel = _from_numpy(kernel) if isinstance(kernel, str) else kernel
        self.gives = gives
        self.takes = {"numpy": takes, "torch": torch or takes, "tf": tf or takes}
        self.on_symbols = on_symbols
        self._dtypes: dict[tuple[Dialect, DType], tuple[DType, DType]] = {}

    def __call__(self, *operands: Tensor, kernel: Kernel | None = None) -> Tensor:
        dialect = current().dialect
        first = operands[0]
        met = first.dtype
        for other in operands:
            if other.dtype != met:
                met = dialect.promote(*operands)
                if self.gives == "float" and dialect.traits.float_of_integers == "smallest":
                    met = _numpy_float(operands, met)
                break
        inner, dtype = self._dtypes.get((dialect, met)) or self._work_out(met, operands)
        shape = first.shape if len(operands) == 1 else broadcast(*operands)
        if dtypes.is_integer(inner) and len(operands) > 1:
            inner = self._fit_numbers(operands, inner)
        result = self._computed(shape, dtype, inner, operands, kernel)
        if dialect.traits.keeps_axis_order and len(shape) > 1:
            result.strides = strides_like(shape, *operands)
        return result

    def _computed(
        self, shape: Shape, dtype: DType, inner: DType, operands: Sequence[Tensor], kernel: Kernel | None
    ) -> Tensor:
        symbolic = self.on_symbols and any(x.symbols is not None for x in operands)
        if not symbolic:
            for x in operands:
                if x.storage.absence not in (None, "shapes-only"):
                    result = absent(shape, dtype, x.storage.absence)
                    remember(result, kernel or self, operands, False)
                    return result
        return build(shape, dtype, kernel or self.kernel, *(_as(x, inner) for x in operands), on_symbols=symbolic)

    def dtype_for(self, x: Tensor) -> DType:
        return self._work_out(x.dtype, (x,))[1]

    def _work_out(self, met: DType, operands: Sequence[Tensor]) -> tuple[DType, DType]:
        """The dtype to compute in, and that of the result."""
        dialect = current().dialect
        takes = self.takes[dialect.traits.elementwise_dtypes].split()
        if f"-{met}" in takes or not (met in takes or dtypes.kind(met) in takes):
            self._refuse(met, operands, takes)
        inner = met
        if self.gives in ("float", "ratio") and not dtypes.is_inexact(met):
            if dialect.traits.float_of_integers == "default":
                return dialect.default_float, dialect.default_float  # not kept, since a program can change it
            if dialect.traits.float_of_integers == "by-width":
                inner = "float32" if dtypes.itemsize(met) <= 2 else "float64"
            else:
                inner = "float64" if self.gives == "ratio" else float_holding(met)
        elif self.gives == "number" and met == "bool" and dialect.traits.boolean_arithmetic:
            inner = "int8"
        dtype = "bool" if self.gives == "bool" else real_of(inner) if self.gives == "real" else inner
        self._dtypes[dialect, met] = inner, dtype
        return inner, dtype

    def _refuse(self, met: DType, operands: Sequence[Tensor], takes: Sequence[str]) -> NoReturn:
        dialect = current().dialect
        culprit = operand(next((x for x in operands if x.dtype == met), operands[0]))
        kinds = [word for kind, word in _KIND_WORDS.items() if kind in takes]
        hints = [f"it takes {', '.join(kinds)}"] if kinds and dtypes.kind(met) not in takes else []
        if met == "bool" and self.name in ("subtract", "negative"):
            hints.append("for masks, ^ is the difference and ~ the opposite")
        elif "f" in takes and met != "string":
            hints.append(f"convert it first: {dialect.traits.float_spelling.format(culprit.name)}")
        message = f"{dialect.title}'s {self.name} does not take {met}, and {culprit.name} is {culprit.dtype}"
        fail("dtype", message, culprit, hints=hints)

    def _fit_numbers(self, operands: Sequence[Tensor], dtype: DType) -> DType:
        """NumPy refuses a Python integer that the array's dtype cannot hold, but compares with one."""
        for x in operands:
            if isinstance(x.literal, int) and not -1 < x.literal < 128 and traits().arithmetic_checks_integers:
                low, high = integer_range(dtype)
                if not low <= x.literal <= high:
                    if self.gives == "bool":
                        return "float64"
                    message = f"{x.literal} does not fit in {dtype}, which runs from {low} to {high}"
                    fail("cast-value", message, raises="OverflowError")
        return dtype


def _numpy_float(operands: Sequence[Tensor], met: DType) -> DType:
    """NumPy picks the first float that holds each operand, which may be narrower than what holds their mix."""
    if dtypes.is_integer(met) and not any(map(is_number, operands)):
        return numpy_pair(*(float_holding(x.dtype) for x in operands))
    return met


def _as(x: Tensor, dtype: DType) -> Tensor:
    if dtype in ("float16", "bfloat16") and is_number(x) and traits().keeps_numbers_wide:
        dtype = "float32"  # PyTorch does not round a Python number to half precision
    return cast(x, dtype)


def unary(name: str, *spec: Any, **options: Any) -> Unary:
    """The rule of `Elementwise(name, ...)` for one operand."""
    function = Elementwise(name, *spec, **options)

    def rule(x: Tensor) -> Tensor:
        return function(x)

    rule.__name__, rule.__doc__ = name, "Acts on each element, so the shape is kept."
    return rule


def binary(name: str, *spec: Any, **options: Any) -> Binary:
    """Likewise for two."""
    function = Elementwise(name, *spec, **options)

    def rule(x: TensorOrNumber, y: TensorOrNumber) -> Tensor:
        return function(x, y)

    rule.__name__ = name
    rule.__doc__ = "The shapes broadcast: lined up from the right, sizes must be equal or one of them 1."
    return rule


def require_fits(target: Tensor, shape: Shape, source: Tensor | None = None) -> None:
    """An op in place cannot change the shape of `target`, so the broadcast `shape` must be its own."""
    if shape == target.shape:
        return
    bad = [axis for axis in range(-target.rank, 0) if require_equal(target.shape[axis], shape[axis]) is None]
    if bad or len(shape) != target.rank:
        named = operand(target, ROLES[0])
        other = operand(source, ROLES[1]) if source else named._replace(name="the result", shape=shape, span=None)
        fail(
            "broadcast",
            f"{named.name} is {shape_text(target.shape)}, and cannot hold a result of {shape_text(shape)} in place",
            named,
            other,
            figure=Comparison(named, other, [target.rank + axis for axis in bad], "in place, the target cannot grow"),
            clash=Clash(target.shape[bad[0]], shape[bad[0]]) if bad else None,
            hints=["the form that is not in place, as x = x + y, gives a result of the larger shape"],
        )


def require_writable(target: Tensor) -> None:
    checks = target.dialect.traits.refuses_overlapping_writes
    if not checks and (target.storage.read_only or (target.data is not None and not target.data.flags.writeable)):
        named = operand(target, ROLES[0])
        hints = [f"write to a copy: {named.name}.copy()"]
        fail("value", f"{named.name} is a read-only view", named, hints=hints, raises="ValueError")
    if target.strides is not None and overlaps(target):
        if not checks:
            forget(target)
            unsupported("writing into a broadcast array is not supported")
        named = operand(target, ROLES[0])
        message = f"{named.name} is expanded, so several of its elements are one place in memory, and cannot be written"
        fail("value", message, named, hints=[f"write to a copy: {named.name}.clone()"], raises="RuntimeError")


def require_apart(target: Tensor, source: Tensor) -> None:
    """PyTorch refuses to write to memory that it is reading from, unless both are the very same elements."""
    if target.dialect.traits.refuses_overlapping_writes and overlap_in_part(target, source):
        named, other = operand(target, "the place"), operand(source, ROLES[1])
        message = f"{other.name} shares memory with {named.name}, so writing would change it while it is read"
        fail("value", message, named, other, hints=[f"copy it first: {other.name}.clone()"], raises="RuntimeError")


def overwrite(target: Tensor, result: Tensor, source: Tensor | None = None) -> Tensor:
    """Puts the `result` of an op into `target`, as `x += source` does."""
    require_fits(target, result.shape, source)
    require_writable(target)
    if source is not None:
        require_apart(target, source)
    if result.dtype != target.dtype:
        signed = dtypes.kind(result.dtype) + dtypes.kind(target.dtype) == "iu"
        if (signed and not traits().writes_signed_to_unsigned) or category(result.dtype) > category(target.dtype):
            named = operand(target, ROLES[0])
            message = (
                f"the result is {result.dtype}, which cannot be stored in place in {named.name}, of {target.dtype}"
            )
            hints = [f"the form that is not in place, as x = x + y, gives {result.dtype}"]
            fail("dtype", message, named, hints=hints)
    return store(target, result)


def store(target: Tensor, source: Tensor) -> Tensor:
    """Gives `target` the values of `source`, which broadcasts to it, in its own dtype."""
    dtype, draws = target.dtype, source.draws
    write(target, lambda old, new: np.copyto(old, dtypes.stored(new, dtype)), source)
    target.draws = draws if (dtype, target.shape) == (source.dtype, source.shape) else None
    return target
