"""Moves on a tensor: add or drop a size-1 axis, move axes, flatten, cast, or change how labels are written."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tensorcli.diagnose import syntax
from tensorcli.diagnose.causes import step_reason
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.diagnose.spelling import template
from tensorcli.shapes import Shape, Step, equal, product, shape_text
from tensorcli.source import Edit, Span
from tensorcli.values import dtypes

MAX_ENTRIES = 3

_ORDERS = {
    2: [(1, 0)],
    3: [(0, 2, 1), (1, 0, 2), (2, 0, 1), (1, 2, 0)],
    4: [(0, 3, 1, 2), (0, 2, 3, 1), (0, 2, 1, 3), (0, 1, 3, 2), (1, 0, 2, 3)],
    5: [(0, 4, 1, 2, 3), (0, 2, 3, 4, 1), (0, 2, 1, 3, 4)],
}
_TORCH_CASTS = {
    "float32": "float",
    "float64": "double",
    "int64": "long",
    "int32": "int",
    "bool": "bool",
    "float16": "half",
}
_ABOUT_DTYPES = ("dtype", "index-type", "argument-type", "feed-type")
_ABOUT_LABELS = ("loss-shape", "feed-shape", "feed-size", "rank", "shape-mismatch", "broadcast", "input-shape")
_NOT_ABOUT_SHAPES = ("dtype", "index-type", "cast-value", "sparse-order", "view-strides", "uninitialized", "mixed-axes")


class Target(NamedTuple):
    """A written tensor that a move may wrap."""

    span: Span
    step: Step
    cost: float
    others: list[Shape]  # the shapes that it meets at the finding, if it is an operand there


def _targets(scene: Scene) -> Iterator[Target]:
    operands = scene.finding.operands
    for operand in operands:
        if operand.step is None or operand.step.op in ("weight", "Parameter", "placeholder", "Input"):
            continue
        others = [other.shape for other in operands if other is not operand]
        span, maker = operand.span, _last_made(operand.step)
        if span is not None and isinstance(span.node, ast.Name):
            defined = syntax.definition_of(span)
            alone = defined is not None and isinstance(
                getattr(next(syntax.around(defined)), "targets", [0])[0], ast.Name
            )
            maker = defined if alone else maker
        # A variable is mended where it is made, since its other uses will want the same.
        if maker is not None and maker != span:
            yield Target(maker, operand.step, 0.1 * _is_in_function(maker), others)
        if span is not None and isinstance(span.node, ast.expr):
            yield Target(span, operand.step, 0.3 * (maker not in (None, span)), others)
    measured = [data for step in scene.steps for data in scene.measured(step)]
    entries = [step for step in scene.steps if step.shape and _enters_a_function(step, scene)]
    for step in [step for step in measured + entries if _last_made(step)][:MAX_ENTRIES]:
        assert step.span is not None
        yield Target(step.span, step, 0.6 + 0.1 * scene.steps[step], [])


def _last_made(step: Step) -> Span | None:
    written = step.span is not None and isinstance(step.span.node, ast.Call | ast.BinOp | ast.Subscript)
    return step.span if written and step.op not in ("weight", "Parameter", "placeholder", "Input", "batch") else None


def _is_in_function(span: Span) -> bool:
    return any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in syntax.around(span))


def _enters_a_function(step: Step, scene: Scene) -> bool:
    users = (user for user in scene.steps if step in user.parents[:1] and user.span is not None)
    return (
        step.span is not None
        and not _is_in_function(step.span)
        and any(u.span and _is_in_function(u.span) for u in users)
    )


def _wrapping(target: Target, cost: float, title: str, action: str, **arguments: object) -> Iterator[Candidate]:
    text = template(action, target.step.dialect or "numpy", target.span, **arguments)
    if text is not None:
        title = title.format(syntax.brief(target.span, target.step.name or "the tensor"))
        yield Candidate(
            cost + target.cost, title, syntax.wrap(target.span, text), target.span, step_reason(target.step)
        )


def _misfit(scene: Scene, target: Target, shape: Shape) -> float | None:
    """The extra cost of giving the target this shape, or None if that cannot be what was meant."""
    same_rank = [other for other in target.others if len(other) == len(shape)]
    if any(all(equal(*pair) is not False for pair in zip(shape, other)) for other in same_rank):
        return -0.8
    if ("broadcast" in scene.code or scene.code == "all-pairs") and target.others:
        # Stretching both sides would end the error by making a table of all pairs.
        pairs = list(zip(shape[::-1], target.others[0][::-1]))
        if any(a != b and 1 not in (a, b) and equal(a, b) is False for a, b in pairs):
            return None
        return None if any(a == 1 != b for a, b in pairs) and any(b == 1 != a for a, b in pairs) else -0.3
    return 0 if same_rank or not target.others else 0.4


def _rearrangements(shape: Shape) -> Iterator[tuple[Shape, float, str, str, dict[str, object]]]:
    rank = len(shape)
    for axis in dict.fromkeys((0, rank, 1)) if 0 < rank < 6 else ():
        written = -1 if axis == rank > 1 else axis
        yield (
            (*shape[:axis], 1, *shape[axis:]),
            2.2 + 0.1 * bool(axis),
            "add an axis of size 1 to {}",
            "expand",
            {"axis": written},
        )
    for axis in (axis for axis in range(rank) if shape[axis] == 1):
        yield shape[:axis] + shape[axis + 1 :], 2.0, f"drop axis {axis} of {{}}", "squeeze", {"axis": axis}
    if rank > 2:
        rest = product(shape[1:])
        if isinstance(rest, int):
            yield (shape[0], rest), 2.7, "flatten each sample of {}", "flatten", {"rest": rest}
    if rank > 1:
        yield (product(shape),), 2.8, "flatten {}", "reshape", {"shape": -1}
    if rank == 3:
        yield (shape[0], shape[2]), 3.2, "take the last step of {}", "last", {}


def rearrange(scene: Scene) -> Iterator[Candidate]:
    for target in _targets(scene) if scene.code not in _NOT_ABOUT_SHAPES else ():
        ranks_differ = scene.clash is None or any(len(other) != len(target.step.shape) for other in target.others)
        for shape, cost, title, action, arguments in _rearrangements(target.step.shape):
            if action == "flatten" and scene.clash and shape[1] in scene.clash[:2]:
                cost -= 2
            if (misfit := _misfit(scene, target, shape)) is not None:
                yield from _wrapping(target, cost + misfit + (0 if ranks_differ else 0.8), title, action, **arguments)


def permute(scene: Scene) -> Iterator[Candidate]:
    for target in _targets(scene) if scene.code not in _NOT_ABOUT_SHAPES else ():
        old = target.step.shape
        holds_both = scene.clash is not None and all(size in old for size in scene.clash[:2])
        for position, order in enumerate(_ORDERS.get(len(old), ())):
            shape = tuple(old[axis] for axis in order)
            misfit = _misfit(scene, target, shape)
            if (
                shape == old
                or misfit is None
                or (target.others and scene.clash and not holds_both and misfit >= 0 and len(old) > 3)
            ):
                continue
            cost = (1.7 if holds_both else 2.8) + misfit + 0.1 * position
            moved = [axis for axis, source in enumerate(order) if axis != source]
            title = f"move the axes of {{}}, to {shape_text(shape)}"
            if len(old) == 2:
                yield from _wrapping(target, cost, "transpose {}", "transpose")
            elif len(moved) == 2 and target.step.dialect == "torch":
                yield from _wrapping(target, cost, title, "swap", first=moved[0], second=moved[1])
            else:
                yield from _wrapping(target, cost, title, "permute", order=", ".join(map(str, order)))


def fit_the_feed(scene: Scene) -> Iterator[Candidate]:
    """Flat samples take the shape that a model or a placeholder declares."""
    for target in _targets(scene) if scene.code in ("feed-shape", "input-shape") else ():
        old = target.step.shape
        for wanted in target.others:
            if len(old) == 2 < len(wanted) and product(old[1:]) == product(wanted[1:]):
                yield from _wrapping(target, 2.2, "reshape {}", "reshape", shape=", ".join(map(str, (-1, *wanted[1:]))))


def cast(scene: Scene) -> Iterator[Candidate]:
    met = [operand.dtype for operand in scene.finding.operands if operand.dtype]
    for target in _targets(scene) if scene.code in _ABOUT_DTYPES else ():
        own = target.step.dtype
        for position, dtype in enumerate(dict.fromkeys([*met, "float32", "int64", "bool"])):
            if dtype != own and dtype in _TORCH_CASTS and own != "string":
                lossy = dtypes.is_float(own) and not dtypes.is_float(dtype)
                cost = 1 + 0.1 * position + lossy + (dtype == "float64") * 0.5 + (dtype == "bool") * 2
                yield from _wrapping(
                    target, cost, f"cast {{}} to {dtype}", "cast", dtype=dtype, method=_TORCH_CASTS[dtype]
                )


def relabel(scene: Scene) -> Iterator[Candidate]:
    for target in _targets(scene) if scene.code in _ABOUT_LABELS else ():
        own = target.step.shape
        for other in target.others:
            if len(other) == len(own) + 1 and isinstance(other[-1], int) and other[-1] > 1 and own:
                if _holds_labels(target.step):
                    yield from _wrapping(target, 1.9, "write {} one-hot", "one-hot", classes=other[-1])
            elif own[:-1] == other and other and syntax.name_of(scene.place.node) in ("", "eq", "equal"):
                yield from _wrapping(target, 1.2, "take the most likely class of {}", "argmax")
            elif len(own) > 1 and any(step.op in ("one_hot", "to_categorical", "eye") for step in scene.steps):
                yield from _wrapping(target, 2.6, "turn the one-hot {} into class numbers", "argmax")


def _holds_labels(step: Step) -> bool:
    while not dtypes.is_integer(step.dtype) and len(step.parents) == 1:
        step = step.parents[0]
    return dtypes.is_integer(step.dtype)


def put_in_order(scene: Scene) -> Iterator[Candidate]:
    for target in _targets(scene) if scene.code == "sparse-order" else ():
        yield from _wrapping(target, 1, "put the entries of {} in order", "reorder")


def transpose_instead(scene: Scene) -> Iterator[Candidate]:
    """A reshape that mixes axes becomes the transposition that gives the same shape, or comes after one."""
    subject = syntax.subject_of(scene.place)
    if scene.code != "mixed-axes" or subject is None:
        return
    operand, wanted = scene.finding.operands[0], scene.finding.shapes[-1]
    if operand.step is None:
        return
    target = Target(subject, operand.step, 0, [])
    for order in _ORDERS.get(len(operand.shape), ()):
        for candidate in _wrapping(
            target, 1, "move the axes of {} instead", "permute", order=", ".join(map(str, order))
        ):
            if [str(operand.shape[axis]) for axis in order] == list(map(str, wanted)):
                text = template("permute", operand.step.dialect, subject, order=", ".join(map(str, order))) or ""
                yield candidate._replace(cost=0.5, edits=[Edit.replace(scene.place, text.replace("{}", subject.text))])
            else:
                yield candidate._replace(title=candidate.title.replace("instead", "first"))
                yield candidate._replace(cost=1.5, edits=[*candidate.edits, *syntax.rename(scene.place, "reshape")])
    yield from _split_then_swap(scene, operand.step.dialect)


def _split_then_swap(scene: Scene, dialect: str) -> Iterator[Candidate]:
    """`view(B, H, T, D)` becomes `view(B, T, H, D).transpose(1, 2)`."""
    node, subject = scene.place.node, syntax.subject_of(scene.place)
    assert subject is not None
    sizes = [size for size in syntax.spread(getattr(node, "args", [])) if size is not subject.node]
    for first in range(len(sizes) - 1):
        order = [*range(first), first + 1, first, *range(first + 2, len(sizes))]
        text = template("swap", dialect, subject, first=first, second=first + 1)
        text = text or template("permute", dialect, subject, order=", ".join(map(str, order)))
        if text is not None:
            edits = [*syntax.swap(*map(scene.place.of, sizes[first : first + 2])), *syntax.wrap(scene.place, text)]
            yield Candidate(1.2, "reshape in the order of the data, then move the axes", edits, scene.place, "")


MOVES = (rearrange, permute, fit_the_feed, cast, relabel, put_in_order, transpose_instead)
