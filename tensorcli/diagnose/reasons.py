"""Why a place is to blame, in words and with the arithmetic done."""

from __future__ import annotations

import ast

from tensorcli.diagnose.arithmetic import factors_of, history_of, history_text, product_text
from tensorcli.diagnose.plausibility import setting_at
from tensorcli.diagnose.scene import ABOUT_DTYPES, INPUTS, Scene, Site, is_same, source_of
from tensorcli.diagnose.syntax import around, call_around, name_of
from tensorcli.diagnostics import Diagnostic
from tensorcli.ops.suspicions.history import is_batch
from tensorcli.shapes import Origin, Size, Step, root_of, shape_text, size_text
from tensorcli.source import Span

_ABOUT_RANKS = ("rank", "permutation", "index-count", "axis-range")
_TAKES_A_COUNT = ("topk", "top_k", "kthvalue")
_OPERATORS = {"getitem": "indexing", "truediv": "division", "mul": "the product", "add": "the sum", "batch": "batching"}
_OPERATORS |= {"c": "joining", "r": "joining", "sub": "the difference"}


def short_batch_reason(origin: Origin, size: Size) -> str:
    count, batch = map(size_text, origin.parents[:2])
    return f"{count} samples in batches of {batch} leave {size_text(size)}"


def size_reason(scene: Scene, site: Site, needed: Size | None = None) -> str:
    """How the size at `site` leads to the clash, and what it would take there to end it."""
    assert scene.clash is not None
    own, other = scene.clash[:2] if site.side == 0 else scene.clash[1::-1]
    origin, value = site.origin, size_text(site.size)
    if origin.how == "short-batch" and origin.parents:
        return short_batch_reason(origin, site.size)
    if origin.how == "index" and origin.parents:
        return f"this loop counts up to {size_text(origin.parents[0])}"
    if scene.code == "unpack" and is_batch(own):
        return f"each batch is one tensor of {size_text(own)} samples, since the data set gives no pairs"
    if origin.how == "length":
        return f"the {value} is the number of items here"
    if (inferred := inferred_reason(scene)) and call_around(site.span) == inferred[0]:
        return inferred[1]
    remedy = "" if needed is None else f"; {size_text(needed)} here would fit"
    if parity := _parity(own, other):
        return f"{parity}{remedy}"
    if _is_about_an_index(scene):
        return f"{_setter(site)} {value}, {_against_an_index(scene, site)}"
    if not site.operations or (site.size == own and len(factors_of(own)) == 1):
        return f"{_setter(site)} {product_text(own)}, {_against(scene, site.side, other)}"
    factors = factors_of(own)
    course = history_text(own) or product_text(own)
    if site.size not in factors and len(factors) > 2:
        grown = next((history_text(factor, 2) for factor in factors[::-1] if history_text(factor, 2)), None)
        course = f"{grown}, and so {course}" if grown else course
    return f"{_setter(site)} {value}, which leads to {course}, {_against(scene, site.side, other)}{remedy}"


def _setter(site: Site) -> str:
    """The subject and verb for a written size."""
    holder, call = next(around(site.span), None), call_around(site.span)
    if isinstance(holder, ast.keyword) and holder.arg:
        return f"{holder.arg} is"
    if call is not None and name_of(call.node):
        return f"{name_of(call.node)} is given"
    if name := setting_at(site.span, uses=0):
        return f"{name} is"
    if isinstance(holder, ast.Assign) and isinstance(holder.targets[0], ast.Name | ast.Attribute):
        return f"{name_of(holder.targets[0])} is"
    if isinstance(holder, ast.arguments):
        return "the default here is"
    return "this line sets"


def _is_about_an_index(scene: Scene) -> bool:
    """The clash is then between the count that the index needs, which nobody wrote, and the count that there is."""
    codes = ("index-range", "clamped-index", "label-range")
    if scene.clash is None or scene.clash.relation != "at-most" or scene.code not in codes:
        return False
    return name_of(scene.place.node) not in _TAKES_A_COUNT


def _against_an_index(scene: Scene, site: Site) -> str:
    assert scene.clash is not None
    needed, count = scene.clash[:2]
    what = "label" if scene.code == "label-range" else "index"
    if site.side == 0:
        return f"but the last {what} is {size_text(count - 1)}"
    leads = f"which leads to {product_text(count)}, " * bool(site.operations)
    return f"{leads}but this {what} needs at least {size_text(needed)}"


def _against(scene: Scene, side: int, other: Size) -> str:
    """What a size on one `side` of the clash runs into."""
    assert scene.clash is not None
    text = product_text(other)
    if scene.clash.relation == "divides":
        return f"which is no multiple of {text}" if side else f"which does not divide {text}"
    if scene.clash.relation == "at-most":
        return f"but at least {text} is needed" if side else f"but there is room for only {text}"
    root = root_of(other)
    if root is not None and root.how == "short-batch" and root.parents:
        return f"but {short_batch_reason(root, other)}"
    if scene.code == "features" and other is scene.clash.left:
        return f"and the layer expects {text}"
    if (holder := scene.holder_of(other)) and holder[0].step is not None:
        return f"but {holder[0].name} has {text} on axis {holder[1]}"
    return f"but {text} is needed" if scene.holder_of(scene.clash[:2][side]) else f"but it must match {text}"


def _parity(own: Size, other: Size) -> str | None:
    """For a size that was halved and then doubled."""
    for size, whole in ((own, other), (other, own)):
        values = history_of(size)
        if not isinstance(size, int) or whole != size + 1 or size % 2:
            continue
        told = whole in values and values[-2] == size // 2
        if told or (factors_of(size) == [size // 2, 2] and len(values) > 1):
            course = history_text(size) if told else f"{whole} → {size // 2} → {size}"
            return f"{course}: {whole} is odd, so halving and doubling do not bring it back"
    return None


def warning_reason(warning: Diagnostic) -> str:
    return "; ".join([warning.message, *warning.hints[:1]])


def inferred_reason(scene: Scene) -> tuple[Span, str] | None:
    """For a -1 that took up a wrong sample size, and so changed the batch."""
    for step in scene.steps if scene.clash else ():
        root = root_of(step.shape[0]) if len(step.shape) > 1 and step.parents and step.parents[0].shape else None
        if root is None or root.how != "inferred" or step.span is None or root.span != step.span or not root.parents:
            continue
        before, after, (count, rest) = step.parents[0].shape[0], step.shape[0], root.parents
        if size_text(rest) == "None":
            continue
        if before not in (after, 0) and scene.clash and {before, after} == {*scene.clash[:2]}:
            whole = isinstance(after, int) and isinstance(before, int) and after % before == 0
            change = f"multiplied the batch by {after // before}" if whole else f"made the batch {after}, not {before}"
            return step.span, f"-1 {change}, because each sample has {count // before} elements, not {rest}"
    return None


def _made_reason(step: Step) -> str:
    verb = "declared" if step.op in INPUTS else "made"
    name = step.name or ("the input" if step.op in INPUTS else "the tensor")
    return f"{name} is {verb} here, as {step.dtype}{shape_text(step.shape)}"


def _may_be(size: Size, other: Size) -> bool:
    return is_same(size, other) or (size == other and None in (root_of(size), root_of(other)))


def origin_reason(scene: Scene, step: Step) -> str:
    """What a tensor brings to the finding from the place where it is made, or nothing if it brings nothing."""
    name = step.name or ("the input" if step.op in INPUTS else "this tensor")
    if step.op == "batch" and step.parents and len(step.parents[0].shape) == len(step.shape):
        step = step.parents[0]
    shape, operands = shape_text(step.shape), scene.finding.operands
    if scene.code in ABOUT_DTYPES:
        return f"{name} is {step.dtype} from here on" if any(step.dtype == other.dtype for other in operands) else ""
    ranks = {len(other.shape) for other in operands}
    about_ranks = (len(ranks) > 1 and scene.code != "matmul-size") or scene.clash is None or scene.code in _ABOUT_RANKS
    if scene.clash is not None and not about_ranks:
        sides = [size for size in scene.clash[:2] if scene.code != "unpack" or root_of(size)]
        axes = [axis for axis, size in enumerate(step.shape) if any(_may_be(size, side) for side in sides)]
        if axes:
            return f"the {size_text(step.shape[axes[0]])} comes from axis {axes[0]} of {name}, {shape}"
    named = (step.name or step.op in INPUTS) and scene.code not in ("mixed-axes", "view-strides")
    if named and any(step.shape[1:] == other.shape[1:] for other in operands):
        count = f"{len(step.shape)} {'axis' if len(step.shape) == 1 else 'axes'}"
        return f"{name} has {count} from here on: {shape}" if about_ranks else ""
    return ""


def step_reason(step: Step) -> str:
    before = source_of(step)
    if before is None or (step.shape == before.shape and step.dtype == before.dtype):
        return _made_reason(step)
    what = step.label or _OPERATORS.get(step.op, step.op)
    if step.shape == before.shape:
        return f"{what} turns {before.dtype} into {step.dtype}"
    return f"{what} turns {shape_text(before.shape)} into {shape_text(step.shape)}"
