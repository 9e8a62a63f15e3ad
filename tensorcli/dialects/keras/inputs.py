"""Matching what a model is given to the inputs that it declares."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tensorcli.binding.layers import recovered
from tensorcli.binding.nests import flatten
from tensorcli.diagnostics import Clash, Label
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.companions.pandas.arrays import values_of
from tensorcli.dialects.keras.arguments import tf
from tensorcli.dialects.keras.calling import is_plain_data, is_unchecked, one_tensor
from tensorcli.dialects.keras.checks import differing_axes
from tensorcli.dialects.keras.graph import name_of
from tensorcli.dialects.keras.static_shapes import static_shape, unseen_sizes
from tensorcli.dialects.keras.versions import ALL, OLD, only_in
from tensorcli.lang.frames import seen
from tensorcli.ops.axes import counted
from tensorcli.shapes import made, shape_text, size_text
from tensorcli.values import Tensor, Unknown, absent, current, dtypes, fail, operand
from tensorcli.values.calls import nearest
from tensorcli.values.open_tensor import OpenTensor
from tensorcli.values.trials import in_each_case

if TYPE_CHECKING:
    from tensorcli.dialects.keras.layer import Layer


def in_order(given: object, declared: object, what: str = "input") -> list[Any]:
    """One value for each of the `declared` tensors, from a value, a list, or a dict by their names."""
    given, wanted = seen(given), flatten(declared)
    if isinstance(given, Unknown):
        return [given if len(wanted) == 1 else given.derived() for _ in wanted]
    if isinstance(given, dict):
        names = sorted(declared, key=str) if isinstance(declared, dict) else [name_of(x, "") for x in wanted]
        missing = [name for name in names if name not in given]
        if not missing:
            return [leaf for name in names for leaf in _leaves(given[name])]
        if all(names) and len(given) != len(wanted):
            message = f"there is no data for the {what} {missing[0]!r}: the keys are {', '.join(map(repr, given))}"
            fail("key", message, hints=nearest(str(missing[0]), map(str, given)), raises="ValueError")
    values = _leaves(given, len(wanted))
    vague = next((leaf for leaf in wanted if isinstance(leaf, Unknown)), None)
    if len(values) != len(wanted) and vague is not None:  # it may stand for a list
        raise vague.blocks()
    if len(values) != len(wanted):
        hints = ["a list is read as one array for each input: np.array makes one array of it"] * (len(wanted) == 1)
        message = f"the model has {counted(len(wanted), what)}, and was given {counted(len(values), 'array')}"
        fail("input-shape", message, hints=hints, raises="ValueError")
    return values


def _leaves(given: object, count: int = 1) -> list[Any]:
    given = seen(given)
    if isinstance(given, dict):
        given = [given[key] for key in sorted(given, key=str)]
    if not isinstance(given, list | tuple) or (is_plain_data(given) and not 1 < count == len(given)):
        return [given]
    return [leaf for part in given for leaf in _leaves(part)]


def _refuse(declared: Tensor, x: Tensor, bad: list[int]) -> None:
    wanted = operand(declared, "the model's input")._replace(name="the model's input", span=None)
    given = operand(x, "the data")
    if bad:
        problem = f"has {size_text(declared.shape[bad[0]])} on axis {bad[0]}, and {given.name} has {x.shape[bad[0]]}"
    else:
        problem = f"has {counted(declared.rank, 'axis', 'axes')}, and {given.name} has {x.rank}: {shape_text(x.shape)}"
    hints = []
    if x.rank == declared.rank - 1 and not differing_axes(declared.shape[1:], x.shape):
        hints = ["one sample needs a batch axis in front, of size 1"]
    elif x.rank == declared.rank - 1:
        hints = ["an input's shape is that of one sample: Keras adds the batch axis itself"]
    fail(
        "input-shape",
        f"the model's input, {shape_text(declared.shape)}, {problem}",
        wanted,
        given,
        figure=Comparison(wanted, given, bad),
        clash=Clash(declared.shape[bad[0]], x.shape[bad[0]]) if bad else None,
        hints=hints,
        labels=[Label(declared.node.span, "the input")] if declared.node and declared.node.span else [],
        raises="ValueError",
    )


def check_sizes(declared: object, x: object, start: int = 1) -> None:
    both = isinstance(declared, Tensor) and isinstance(x, Tensor)
    if both and (bad := differing_axes(declared.shape, x.shape, start)):  # type: ignore[attr-defined]
        _refuse(declared, x, bad)  # type: ignore[arg-type]


def conformed(model: Layer, declared: object, value: object) -> object:
    """`value` with the rank and dtype of the input that it is for. Keras adds or drops a last axis of size 1."""
    if not isinstance(declared, Tensor) or value is None:
        return value
    if isinstance(value, OpenTensor):
        value = in_each_case(conformed, model, declared, value)
    if isinstance(value := values_of(value), Unknown):
        value = recovered(value, declared.dtype, unseen_sizes(static_shape(declared)))
    original = x = one_tensor(model, value)
    if x.rank != declared.rank and not is_unchecked(x):
        grows = x.rank == declared.rank - 1 and declared.shape[-1] == 1
        shrinks = x.rank == declared.rank + 1 and x.shape[-1] == 1
        refusing = ALL if not (grows or shrinks) else OLD if x.rank > 1 and x.node is None else ALL - ALL
        only_in(refusing, lambda: _refuse(declared, original, []), minor=True)
        x = absent((*x.shape, made(1, "newaxis")) if grows else x.shape[:-1], x.dtype)
    if x.dtype != declared.dtype and "string" not in (x.dtype, declared.dtype):
        x = tf("cast", x, declared.dtype).copy()
    if x is not original:
        x.step, x.node = original.step, original.node
        x.draws = original.draws if not dtypes.is_float(original.dtype) else x.draws
        current().converted.append((x, value))
    return x
