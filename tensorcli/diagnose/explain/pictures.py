"""Pictures of what a message states. Where it states enough, the failing op is replayed through our own shape rule.

Each function takes the names of the operands, then facts. It gives None when the facts do not show the failure, so
no picture has a size that the message lacks.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial

from tensorcli.diagnostics import Diagnostic, Figure, Operand
from tensorcli.diagnostics.figures import Axes, Comparison, Split, Table, Window, WindowAxis
from tensorcli.ops import join
from tensorcli.ops.broadcast import broadcast_shapes
from tensorcli.ops.expand import require_stretch
from tensorcli.ops.matmul import inner_size
from tensorcli.ops.reshape import fitted
from tensorcli.session import Session
from tensorcli.shapes import Shape, Size, Step, equal
from tensorcli.values import Failure, LimitPassed, NotFollowed, Tensor, absent, unsupported

Names = Sequence[str]
Drawn = Diagnostic | Figure | None

MAX_RANK = 32
MAX_PIECES = 1000
_LAYOUTS = (
    (r"conv.?lstm", ""),
    (r"lstm|gru|rnn|bidirectional|1d", "batch steps features"),
    (r"2d", "batch height width channels"),
    (r"3d", "batch depth height width channels"),
)


def _replayed(rule: Callable[..., object], names: Names, *shapes: Shape) -> Diagnostic | None:
    """The failure of `rule` on tensors of these shapes."""

    def tensor(name: str, shape: Shape) -> Tensor:
        made = absent(shape, "float32")
        made.step = Step("", None, shape, "")
        made.step.name = name
        return made

    if any(len(shape) > MAX_RANK or any(isinstance(size, int) and size < 0 for size in shape) for shape in shapes):
        return None
    with Session(shapes_only=True).context.active():
        try:
            rule(*map(tensor, _named(names, len(shapes)), shapes))
        except Failure as failure:
            return failure.diagnostic
        except (NotFollowed, LimitPassed):
            pass
    return None


def _named(names: Names, count: int) -> Names:
    if len(names) >= count:
        return names[:count]
    return ("the left side", "the right side") if count == 2 else [f"item {at}" for at in range(count)]


def _differing(left: Shape, right: Shape) -> list[int]:
    return [axis for axis, sizes in enumerate(zip(left, right)) if equal(*sizes) is False]


def broadcast(names: Names, *shapes: Shape) -> Drawn:
    operands = list(map(Operand, _named(names, len(shapes)), shapes))
    return _replayed(lambda: broadcast_shapes(shapes, lambda: operands), ())


def broadcast_all(names: Names, shapes: list[Shape]) -> Drawn:
    return broadcast(names, *shapes)


def stretch(names: Names, shape: Shape, target: Shape) -> Drawn:
    return _replayed(partial(require_stretch, shape=target, place=names[1]), names, shape)


def dot(names: Names, left: Shape, right: Shape, left_axis: int, right_axis: int) -> Drawn:
    if not (0 <= left_axis < len(left) and 0 <= right_axis < len(right)):
        return None
    return _replayed(partial(inner_size, left_axis=left_axis, right_axis=right_axis), names, left, right)


def matmul(names: Names, left: Shape, right: Shape) -> Drawn:
    return dot(names, left, right, len(left) - 1, max(len(right) - 2, 0))


def transposable(names: Names, left: Shape, right: Shape, left_size: int, right_size: int) -> Drawn:
    """A product that may have been told to transpose. The two sizes that clash show which axes met."""
    for left_axis, right_axis in ((-1, -2), (-1, -1), (-2, -2), (-2, -1)):
        if min(len(left), len(right)) >= 2 and (left[left_axis], right[right_axis]) == (left_size, right_size):
            return dot(names, left, right, len(left) + left_axis, len(right) + right_axis)
    return None


def batches_of(names: Names, left: Shape, right: Shape) -> Drawn:
    return broadcast(["the left batch", "the right batch"], left[:-2], right[:-2])


def reshape(names: Names, count: int, target: Shape) -> Drawn:
    return _replayed(lambda x: fitted(x, target, count), ["the input"], (count,))


def reshape_sample(names: Names, shape: Shape, target: Shape) -> Drawn:
    return _replayed(lambda x: fitted(x, target, x.count), ["each sample"], shape)


def rows(names: Names, count: int, row: int) -> Drawn:
    return reshape(names, count, (-1, row))


def places(names: Names, count: int, room: int) -> Drawn:
    return Table(["", "elements"], [["the input", str(count)], ["asked for", str(room)]], marked=[(1, 1)])


def stack(names: Names, *shapes: Shape) -> Drawn:
    return _replayed(lambda *tensors: join.agreed_sizes(tensors, 0, True), names or ["one", "another"], *shapes)


def concat_node(names: Names, inputs: list[Shape], text: str) -> Drawn:
    """The last input of the node is the axis, whose value follows the shapes."""
    axis = re.search(r"input\[\d+\]\s*=\s*<(-?\d{1,2})>", text)
    if axis is None or len(inputs) < 3:
        return None
    return _replayed(lambda *tensors: join.concat([*tensors], int(axis[1])), ["item 0", "item 1"], *inputs[:-1])


def joined(names: Names, shapes: list[Shape]) -> Drawn:
    """A join whose axis is not stated, and so is not marked."""
    rank = max(map(len, shapes))
    cells = [[f"item {at}", *map(repr, shape), *[""] * (rank - len(shape))] for at, shape in enumerate(shapes[:8])]
    return Table(["axis", *map(str, range(rank))], cells)


def joined_pair(names: Names, first: Shape, other: Shape) -> Drawn:
    return Comparison(Operand("one", first), Operand("another", other), (), "only the axis of the join may differ")


def split(names: Names, size: int, count: int, axis: int) -> Drawn:
    if not (0 < count <= min(size, MAX_PIECES) and 0 <= axis < MAX_RANK and size % count):
        return None
    return split_sizes(names, size, (size // count,) * count, axis)


def split_sizes(names: Names, size: int, sizes: Shape, axis: int) -> Drawn:
    if not 0 <= axis < MAX_RANK or not all(isinstance(each, int) and each >= 0 for each in (size, *sizes)):
        return None
    return Split(Operand("the input", (size,) * (axis + 1)), axis, sizes, size - sum(sizes))


def compare(names: Names, wanted: Shape, given: Shape) -> Drawn:
    return Comparison(Operand(names[0], wanted), Operand(names[1], given), _differing(wanted, given))


def size_on_axis(names: Names, given: Shape, axis: int, size: Size) -> Drawn:
    if not -len(given) <= axis < len(given):
        return None
    wanted = list(given)
    wanted[axis] = size
    return compare(names, tuple(wanted), given)


def last_axes(names: Names, given: Shape, last: Shape) -> Drawn:
    return compare(names, given[: max(len(given) - len(last), 0)] + last, given)


def convolved(names: Names, given: Shape, weight: Shape, channels: int) -> Drawn:
    return size_on_axis(names, given, 1 - len(weight), channels)


def filter_depth(names: Names, images: Shape, filters: Shape, given: int) -> Drawn:
    return size_on_axis(names, images, -1, filters[-2]) if len(filters) > 2 and images[-1:] == (given,) else None


def layout(names: Names, given: Shape, rank: int, layer: str) -> Drawn:
    """The axes that a Keras layer takes, going by the default name of its kind."""
    axes = next((axes.split() for kind, axes in _LAYOUTS if re.search(kind, layer, re.IGNORECASE)), [])
    if len(axes) != rank:
        return None
    return Table([], [[f"{layer} takes", f"[{', '.join(axes)}]"], ["and got", f"[{', '.join(map(repr, given))}]"]])


def axis_of(names: Names, shape: Shape, axis: int) -> Drawn:
    return Axes(Operand("the input", shape), axis) if len(shape) <= MAX_RANK else None


def axis_range(names: Names, rank: int, axis: int) -> Drawn:
    """The axes that there are. Their sizes are not stated."""
    if not 0 < rank <= MAX_RANK:
        return None
    forward, backward = ["axis", *map(str, range(rank)), ""], ["from the end", *map(str, range(-rank, 0)), ""]
    (backward if axis < 0 else forward)[-1] = str(axis)
    return Table([], [forward, backward], marked=[(int(axis < 0), rank + 1)])


def sizes(names: Names, axis: int, left: int, right: int) -> Drawn:
    return Table(["", f"axis {axis}"], [[names[0], str(left)], [names[1], str(right)]], marked=[(1, 1)])


def window(names: Names, padded: Shape | int, kernel: Shape | int) -> Drawn:
    """For sizes that include padding and dilation. The stride is not stated, and cannot make a window fit."""
    pairs = list(zip(*(each if isinstance(each, tuple) else (each,) for each in (padded, kernel))))
    titles = ("length",) if len(pairs) == 1 else ("depth", "height", "width")[-len(pairs) :]
    axes = [WindowAxis(title, size, reach, 1, 0, 1, size - reach + 1) for title, (size, reach) in zip(titles, pairs)]
    return Window(Operand("the input", tuple(size for size, _ in pairs)), axes) if axes else None


def pattern(names: Names, shape: Shape, text: str) -> Drawn:
    """The pattern is read from the message as it was written, since its spaces matter."""
    from tensorcli.ops.patterns.transform import transform

    call = re.search(r'\b(\w{1,9})-reduction pattern "([^"\n]{1,300})"', text)
    known = re.search(r"Additional info: \{((?:'\w{1,50}': \d{1,19}(?:, )?){0,30})}", text)
    if call is None or known is None:
        return None
    kind = call[1] if call[1] in ("rearrange", "repeat") else "reduce"
    given: dict[str, Size] = {name: int(size) for name, size in re.findall(r"'(\w+)': (\d+)", known[1])}
    rule = partial(transform, pattern=call[2], given=given, kind=kind, reducer=lambda *_: unsupported(kind))
    return _replayed(rule, ["the input"], shape)
