"""What every part of scikit-learn asks of its data: samples along the first axis."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.companions.labels import class_count
from tensorcli.dialects.companions.pandas.arrays import values_of
from tensorcli.dialects.companions.scipy.sparse import dense
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.lang.joining import scalar_kind
from tensorcli.lang.protocols import length
from tensorcli.ops.axes import counted
from tensorcli.shapes import Size, shape_text, size_text, symbol
from tensorcli.values import (
    OpenList,
    Tensor,
    Unknown,
    absent,
    current,
    dtypes,
    fail,
    np,
    operand,
    require_equal,
    unsupported,
)

_PICKS = ("getitem", "reshape", "ravel", "flatten", "squeeze", "numpy", "detach", "cpu")  # these keep the values


def common_count(arrays: Sequence[object]) -> Size:
    """The number of samples, which all the arrays must share."""
    arrays = [dense(array) for array in arrays]
    counts = [length(array) for array in arrays]
    named = [
        operand(array, f"array {n}") if isinstance(array, Tensor) else Operand(f"array {n}", (count,))
        for n, (array, count) in enumerate(zip(arrays, counts))
    ]
    holder = next((n for n, count in enumerate(counts) if isinstance(count, int)), 0)
    for other, count in zip(named, counts):
        if require_equal(counts[holder], count) is None:
            first = named[holder]
            fail(
                "sample-count",
                f"{first.name} has {size_text(counts[holder])} samples, and {other.name} has {size_text(count)}",
                first,
                other,
                figure=Comparison(first, other, [0], "axis 0 counts the samples"),
                clash=Clash(counts[holder], count),
                raises="ValueError",
            )
    return counts[holder] if counts else 0


def weigh(samples: object, weights: object) -> None:
    """There is one weight for each sample."""
    if scalar_kind(weights):
        unsupported("one weight for all the samples is not supported")
    if weights is not None:
        common_count([samples, weights])


def array_of(value: object) -> Tensor:
    value = values_of(dense(value))
    if isinstance(value, OpenList) and scalar_kind(value.sample) is not None:
        value = Unknown("the items of this list are not known", shape=(value._count,))
    if isinstance(value, Unknown) and value.shape is not None:
        return POLICY.to_tensor(absent(value.shape, "float64"))
    array = POLICY.to_tensor(value)
    current().converted.append((array, value))
    return array


def table(value: object, title: str) -> Tensor:
    """[samples, features]."""
    x = array_of(value)
    if x.rank != 2:
        given = operand(x, "the data")
        wanted = Operand(f"{title} takes", (symbol("samples"), symbol("features")))
        hints = ["reshape(-1, 1) makes it one feature, and reshape(1, -1) one sample"] * (x.rank == 1)
        message = f"{title} takes 2 axes, and {given.name} has {counted(x.rank, 'axis', 'axes')}: {shape_text(x.shape)}"
        fail("rank", message, given, figure=Comparison(wanted, given), hints=hints, raises="ValueError")
    if 0 in x.shape:
        given = operand(x, "the data")
        fail("value", f"{title} needs some data, and {given.name} is {shape_text(x.shape)}", given, raises="ValueError")
    return x


def check_features(x: Tensor, fitted: Size | None, title: str) -> None:
    if fitted is not None and require_equal(fitted, x.shape[1]) is None:
        given, wanted = operand(x, "the data"), counted(size_text(fitted), "feature")
        fail(
            "features",
            f"{title} was fitted on {wanted}, and {given.name} has {size_text(x.shape[1])}",
            given,
            figure=Comparison(Operand("fitted on", (symbol("samples"), fitted)), given, [1]),
            clash=Clash(fitted, x.shape[1]),
            raises="ValueError",
        )


def distinct_count(y: Tensor) -> Size:
    """How many different labels there are."""
    if y.data is not None:
        return len(np.unique(y.data.astype(str) if y.dtype == "string" else y.data))
    count = class_count(y)
    return count - y.draws.low if count is not None and y.draws is not None else symbol(low=0)


def require_labels(y: Tensor) -> None:
    """Classes are whole numbers or texts."""
    step = y.step
    while step and step.op in _PICKS and step.parents:
        step = step.parents[0]
    if dtypes.is_float(y.dtype) and step and re.search("rand|normal|uniform|predict|sigmoid|Regr|Ridge", step.op):
        Unknown(f"classes are needed, and {step.op} may give fractions").report()
    if y.data is not None and dtypes.is_float(y.dtype) and (y.data != y.data.round()).any():
        given = operand(y, "the labels")
        fail("dtype", f"classes are needed, and {given.name} holds fractions", given, raises="ValueError")
