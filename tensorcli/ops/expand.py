"""Stretching axes of size 1."""

from __future__ import annotations

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Axes, Broadcast, Comparison
from tensorcli.ops.axes import counted
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.layout import alias, numbers, stretched_strides
from tensorcli.ops.reshape import no_negative
from tensorcli.shapes import Shape, shape_text, size_text
from tensorcli.values import Array, Tensor, fail, np, operand, show
from tensorcli.values.require import stretches


def require_stretch(x: Tensor, shape: Shape, code: str = "expand-size", place: str = "the target") -> None:
    """Fails unless `x` broadcasts to exactly `shape`."""
    extra = len(shape) - x.rank
    bad = [] if extra < 0 else [n for n, size in enumerate(x.shape) if not stretches(size, shape[extra + n])]
    if extra >= 0 and not bad:
        return
    named, wanted = operand(x, "the value" if code == "assign-shape" else "the tensor"), Operand(place, shape)
    rule = "only a size of 1 can stretch"
    if extra < 0:
        message = f"{named.name} has {counted(x.rank, 'axis', 'axes')}, and {place} has only {len(shape)}"
        fail(
            code,
            message,
            named,
            wanted,
            figure=Axes(named, 0, f"does not fit in {shape_text(shape)}, which is matched from the right"),
        )
    given, size = x.shape[bad[-1]], shape[extra + bad[-1]]
    sizes = [None if axis - extra in bad else each for axis, each in enumerate(shape)]
    fail(
        code,
        f"on axis {extra + bad[-1]}, {place} has {size_text(size)} and {named.name} has {size_text(given)}: {rule}",
        named,
        wanted,
        figure=Broadcast([wanted, named], sizes) if extra else Comparison(wanted, named, bad, rule),
        clash=Clash(given, size),
    )


def stretched(x: Tensor, shape: Shape) -> Tensor:
    def kernel(a: Array) -> Array:
        wide = np.broadcast_to(a, numbers(shape))
        # That view is read-only, and this one is not.
        return wide if a.dtype == object else np.lib.stride_tricks.as_strided(a, wide.shape, wide.strides)

    return alias(x, shape, kernel, stretched_strides(x, shape))


def broadcast_to(x: Tensor, shape: Shape) -> Tensor:
    """Axes of size 1 stretch to `shape`, and new axes are added in front.

    >>> broadcast_to([1, 2, 3], [2, 3])
    """
    no_negative(shape, "a size", x)
    require_stretch(x, shape)
    show(lambda: Broadcast([operand(x), Operand("the target", shape)], shape))
    return stretched(x, shape)


def expand(x: Tensor, shape: Shape) -> Tensor:
    """Axes of size 1 stretch to `shape`, where -1 keeps a size; new axes are added in front.

    >>> torch.ones(3, 1).expand(-1, 4)
    """
    extra = len(shape) - x.rank
    if extra < 0:
        require_stretch(x, shape)
    return broadcast_to(
        x, tuple(x.shape[n - extra] if size == -1 and n >= extra else size for n, size in enumerate(shape))
    )


def broadcast_all(tensors: list[Tensor]) -> tuple[Tensor, ...]:
    """Every tensor stretches to the shape that they all broadcast to."""
    shape = broadcast(*tensors)
    return tuple(stretched(x, shape) for x in tensors)
