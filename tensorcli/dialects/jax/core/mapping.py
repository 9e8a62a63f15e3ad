"""vmap: one axis leaves each mapped argument, and returns in each result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tensorcli.binding.rows import Entry, Routine
from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Mapped
from tensorcli.dialects.jax import boundary, trees
from tensorcli.dialects.jax.boundary import Transformed, as_array, one_slice
from tensorcli.dialects.jax.tracing import traces_of, tracing
from tensorcli.lang.protocols import call
from tensorcli.ops.axes import axis_of, counted
from tensorcli.shapes import Size, size_text
from tensorcli.values import Tensor, Unknown, fail, operand, require_equal, show, unsupported

Axis = int | None


def _named(arrays: Sequence[object]) -> list[Operand]:
    return [operand(x, f"argument {n}") for n, x in enumerate(arrays) if isinstance(x, Tensor)]


def _figure(given: Sequence[object], axes: Sequence[Axis], *results: Any) -> Mapped:
    return Mapped(_named(given), [axis for x, axis in zip(given, axes) if isinstance(x, Tensor)], *results)


def mapped_axes(title: str, given: list[Any], axes: list[Any], count: Size | None) -> tuple[list[Axis], Size]:
    """Each axis counted from the front, and the size that they must all have."""
    found: list[Axis] = []
    first: Operand | None = None
    for n, (leaf, axis) in enumerate(zip(given, axes)):
        if axis is not None:
            x = leaf if isinstance(leaf, Tensor) else as_array(leaf)
            if isinstance(x, Unknown) or isinstance(axis, Unknown):
                raise (x if isinstance(x, Unknown) else axis).blocks()
            if not isinstance(x, Tensor) or not isinstance(axis, int):
                unsupported(f"{title} is supported only over arrays, along an axis that is a number")
            named = operand(x, f"argument {n}")
            if not x.rank:
                message = f"{title} needs an axis to run along, and {named.name} is a scalar"
                hints = ["None in in_axes leaves an argument whole"] * (title == "vmap")
                fail("rank", message, named, hints=hints, raises="ValueError")
            axis = axis_of(x, axis)
            if count is not None and require_equal(count, x.shape[axis]) is None:
                wanted = f"{first.name} has {size_text(count)}" if first else f"the length is {size_text(count)}"
                fail(
                    "mapped-size",
                    f"the axes of {title} must be equal: {wanted} and {named.name} has {size_text(x.shape[axis])}",
                    *[first] if first else [],
                    named,
                    figure=_figure(given[: n + 1], [*found, axis], None),
                    clash=Clash(count, x.shape[axis]),
                    hints=["None in in_axes leaves an argument whole"] * (title == "vmap"),
                    raises="ValueError",
                )
            if count is None:
                count, first = x.shape[axis], named
        found.append(axis)
    if count is None:
        fail("arguments", f"{title} has nothing to run along, and no length is given", raises="ValueError")
    return found, count


def vmap(fun: object, in_axes: object, out_axes: object, axis_size: Size | None, title: str = "vmap") -> object:
    """The function gets each argument without its mapped axis, and that axis is added to each result.

    >>> jax.vmap(jnp.dot, in_axes=(0, None))(jnp.ones((8, 3)), jnp.ones((3, 2)))
    """
    in_axes = tuple(in_axes) if isinstance(in_axes, list) else in_axes

    def run(*args: object, **kwargs: object) -> object:
        if isinstance(in_axes, tuple) and len(in_axes) != len(args):
            message = f"in_axes has {counted(len(in_axes), 'entry', 'entries')}, for {counted(len(args), 'argument')}"
            fail(
                "arguments", message, hints=["it has one for each argument that goes by position"], raises="ValueError"
            )
        given = trees.leaves((args, kwargs))
        asked = trees.spread((in_axes, 0), (args, kwargs), ("in_axes", "the argument"))
        axes, count = mapped_axes(title, given, asked, axis_size)

        def one_pass(position: int | None) -> object:
            parts = [
                x if axis is None else one_slice(trace, as_array(x), axis, position) for x, axis in zip(given, axes)
            ]
            by_place, by_name = trees.refilled((args, kwargs), parts)
            return call(fun, *by_place, **by_name)

        with tracing(title, stages=title != "vmap") as trace:
            result = one_pass(None)
            outputs = [as_array(leaf) for leaf in trees.leaves(result)]
            places = trees.spread(out_axes, result, ("out_axes", "the result"))
            for y, place in zip(outputs, places):
                if place is None and isinstance(y, Tensor) and trace in traces_of(y) and not trace.stages:
                    message = "out_axes is None for a result that differs along the mapped axis"
                    fail("arguments", message, operand(y, "the result"), raises="ValueError")
            has_values = boundary.wants_values(count, [x for x, axis in zip(given, axes) if axis is not None])
            with boundary.unseen():
                passes = [one_pass(n) for n in range(count)] if has_values and isinstance(count, int) else []
        places = [
            n if n is None or not isinstance(y, Tensor) else axis_of(y, n, extra=1) for y, n in zip(outputs, places)
        ]
        results = [y if n is None else boundary.with_axis(title, y, n, count) for y, n in zip(outputs, places)]
        if passes:
            boundary.fill_in(results, passes, places)
        shown = [(y.shape, n) for y, n in zip(results, places) if isinstance(y, Tensor)]
        show(lambda: _figure(given, axes, shown))
        return trees.refilled(result, results)

    return Transformed(title, fun, run)


ROWS: list[Entry] = [
    Routine("vmap", vmap, "fun, in_axes=0, out_axes=0, axis_name: _ = None, axis_size=None"),
    Routine(
        "pmap",
        vmap,
        "fun, axis_name: _ = None, *, in_axes=0, out_axes=0, axis_size=None, donate_argnums: _ = (), devices: _ = None",
        "It is followed as vmap, for any number of devices.",
        title="pmap",
    ),
]
