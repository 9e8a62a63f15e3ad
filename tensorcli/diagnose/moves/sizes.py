"""Moves on a size: solve for it, swap it with its neighbour, or take it from a tensor."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from tensorcli.diagnose import syntax
from tensorcli.diagnose.arithmetic import factors_of
from tensorcli.diagnose.causes import size_reason
from tensorcli.diagnose.scene import Candidate, Scene, Site
from tensorcli.diagnose.solving import Equation
from tensorcli.diagnose.spelling import size_from
from tensorcli.lang.frames import last_size
from tensorcli.shapes import Size, origin_of, root_of
from tensorcli.source import Edit, Span

MAX_SOLVED = 40
MAX_SHARED = 4

_MAKES_DATA = re.compile(
    r"rand(n|int|om|_like)?$|^(normal|uniform|standard_normal|zeros|ones|full|empty|arange|linspace)$"
)
_RESHAPES = ("reshape", "view", "Reshape")
_OWN_KEYWORDS = ("in_features", "out_features", "in_channels", "out_channels", "filters", "units", "size", "shape")
_WINDOW_KEYWORDS = re.compile(r"kernel|stride|pad|dilation|pool|ksize")


def _cost(scene: Scene, site: Site) -> float:
    """The model changes before the data does, and what is near the failure before what is far."""
    cost = 1 + min(site.operations, 10) * 0.15
    users = [other for other in scene.sites if other.side == site.side and root_of(other.size) is root_of(site.size)]
    calls = [(user.span, call) for user in users if (call := syntax.call_around(user.span)) is not None]
    if any(_MAKES_DATA.search(syntax.name_of(call.node)) and not _is_weight(call) for _, call in calls):
        cost += 0.7
    if any(_is_window(*use) for use in calls) or any(isinstance(node, ast.Slice) for node in syntax.around(site.span)):
        cost += 1.2
    # Of a layer and the one before it, the later one adapts.
    later = max((other.span.line for other in scene.sites if other.side != site.side), default=0) <= site.span.line
    return cost + (0 if later else 0.2)


def _is_window(span: Span, call: Span) -> bool:
    """Whether a size is a kernel, a stride or a padding, which are the design of a model."""
    keyword = next((node.arg for node in syntax.around(span) if isinstance(node, ast.keyword)), None)
    if keyword is not None:
        return bool(_WINDOW_KEYWORDS.search(keyword))
    assert isinstance(call.node, ast.Call)
    name = syntax.name_of(call.node)
    counts = 2 if re.match(r"Conv\w*\dd", name) else 1 if name.startswith("Conv") else 0
    return bool(re.search("conv|pool", name, re.IGNORECASE)) and span.node not in call.node.args[:counts]


def _confusion(scene: Scene) -> float:
    """Two sizes that belong to different axes can be made equal, but that only hides the mistake."""
    assert scene.clash is not None
    sides = [side for side in scene.clash[:2] if isinstance(side, int) and side > 1]
    if len(sides) < 2:
        return 0
    if scene.code != "reshape-size" and any(all(side in shape for side in sides) for shape in scene.finding.shapes):
        return 1.6 if scene.code in ("matmul-size", "features", "channels") else 2.4
    inputs = [
        step.shape for step in scene.steps if not step.parents and step.op not in ("weight", "Parameter", "variable")
    ]
    batches = {shape[0] for shape in inputs if len(shape) > 2}
    return 2.4 if len(batches & {*sides}) == 1 and scene.code == "loss-shape" and len(batches) == 1 else 0


def _is_weight(call: Span) -> bool:
    return any(re.search("Variable|Parameter|get_variable", syntax.name_of(node)) for node in syntax.around(call))


def _oddness(value: int, span: Span) -> float:
    """How unlike the author's other sizes a number is: they are mostly round, and mostly written more than once."""
    written = len(re.findall(rf"(?<![\w.]){value}(?![\w.])", span.source.text))
    round_number = value <= 8 or value % 4 == 0 or value % 5 == 0
    return (0 if round_number else 0.3) + (0.3 if written <= 1 else 0.1 if written == 2 else 0)


def _is_adjustable(scene: Scene, site: Site) -> bool:
    """A batch size or a sample count that happens to divide is luck, not a fix."""
    batches = [other for other in scene.sites if other.origin.how == "short-batch"]
    tied = any(root_of(parent) is root_of(site.size) for other in batches for parent in other.origin.parents)
    return isinstance(site.size, int) and site.size >= 0 and not tied


def _twins(span: Span, text: str) -> list[Edit]:
    """The same edit wherever else the same size is written out."""
    if (syntax.integer_in(span.node) or 5) < 3:
        return []
    written = ast.dump(span.node)
    nodes = (node for node in syntax.parents_in(span.source) if type(node) is type(span.node) and node is not span.node)
    twins = [span.of(node) for node in nodes if ast.dump(node) == written]
    return [Edit.replace(twin, text) for twin in twins] if len(twins) <= MAX_SHARED else []


def _replacing(scene: Scene, site: Site, text: str, cost: float) -> Candidate:
    title = f"change {syntax.brief(site.span, str(site.size))} to {text}"
    edits = [Edit.replace(site.span, text)]
    return Candidate(cost, title, edits, site.span, size_reason(scene, site), _twins(site.span, text))


def _written(scene: Scene) -> list[Site]:
    """The sites that are a whole number or expression of the user's, one for each place."""
    found: dict[Span, Site] = {}
    for site in scene.sites:
        node, how = site.span.node, site.origin.how
        read = how in ("name", "use") and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        computed = isinstance(node, ast.BinOp) and how in ("+", "-", "*", "//") and _is_whole(site)
        if (how == "literal" or read or computed) and _is_adjustable(scene, site):
            found.setdefault(site.span, site)
    return list(found.values())[:MAX_SOLVED]


def _is_whole(site: Site) -> bool:
    """Whether an origin is the written operator itself, and not a shape rule's arithmetic at the same place."""
    assert isinstance(site.span.node, ast.BinOp)
    written = {site.span.node.left, site.span.node.right}
    spans = (getattr(origin_of(parent), "span", None) for parent in site.origin.parents)
    return any(span is not None and span.node in written for span in spans) or all(
        isinstance(n, ast.Name | ast.Attribute) for n in written
    )


def _names_for(scene: Scene, site: Site, value: int) -> list[str]:
    """How the program itself writes `value`, on the other side of the clash or at its top level."""
    others = [other for other in scene.sites if other.side != site.side and other.size == value]
    texts = [
        other.span.text for other in others if other.origin.how == "name" or isinstance(other.span.node, ast.BinOp)
    ]
    texts += [name for name, held in scene.variables.items() if isinstance(held, int) and held == value > 4]
    return [text for text in dict.fromkeys(texts) if text != site.span.text and "\n" not in text][:2]


def _as_product(scene: Scene, site: Site, value: int) -> str | None:
    """`24 * 8 * 8` becomes `24 * 10 * 10`, where that is what the other side is made of."""
    for other in scene.sites:
        factors = [factor for factor in factors_of(other.size) if factor != 1]
        if other.side != site.side and other.size == value and 1 < len(factors) <= 4:
            old = {
                int(part): text
                for part, text in zip(factors_of(site.size), site.span.text.split("*"))
                if isinstance(part, int)
            }
            return " * ".join(
                old.get(factor, str(factor)).strip(" ()") for factor in factors if isinstance(factor, int)
            )
    return None


def solve(scene: Scene) -> Iterator[Candidate]:
    for site in _written(scene):
        assert scene.clash is not None and isinstance(site.size, int)
        node, old, cost = site.span.node, int(site.size), _cost(scene, site) + _confusion(scene)
        equation, holder = Equation(scene.clash, {site.span}), next(syntax.around(site.span))
        if isinstance(node, ast.BinOp) and any(syntax.integer_in(operand) for operand in (node.left, node.right)):
            for operand, size in zip((node.left, node.right), site.origin.parents):
                if isinstance(size, int) and syntax.integer_in(operand) is None and equation.holds(int(size)):
                    yield _replacing(scene, site, site.span.of(operand).text, 0.4 + 0.1 * site.operations)
        for rank, value in enumerate(equation.solutions(old)):
            extra = cost + rank * 0.4 + _oddness(value, site.span) - _oddness(old, site.span)
            if value <= 1 < old and site.operations + (scene.clash.relation == "divides"):
                continue  # a factor of 1 always fits
            if site.origin.how == "literal":
                yield _replacing(
                    scene, site, str(value), extra + 0.2 * isinstance(holder, ast.BinOp) + _is_setting(site)
                )
                yield from _with_neighbours(scene, site, value, extra + 0.1)
            elif not isinstance(holder, ast.BinOp):
                product = _as_product(scene, site, value) if site.origin.how == "*" else None
                yield from (_replacing(scene, site, name, extra + 0.3) for name in _names_for(scene, site, value))
                yield _replacing(scene, site, product or str(value), extra + (-0.1 if product else 1.6))


def _with_neighbours(scene: Scene, site: Site, value: int, cost: float) -> Iterator[Candidate]:
    """The other side of a square, which will clash next."""
    holder = next(syntax.around(site.span))
    row = holder.args if isinstance(holder, ast.Call) else getattr(holder, "elts", [])
    equals = [site.span.of(node) for node in row if syntax.integer_in(node) == site.size]
    if len(equals) > 1:
        edits = [Edit.replace(span, str(value)) for span in equals]
        yield Candidate(cost, f"change {site.size} to {value}", edits, site.span, size_reason(scene, site))


def copy_count(scene: Scene) -> Iterator[Candidate]:
    """A count that left no origin, as that of a split's pieces, is looked for in the failing statement."""
    sides = scene.clash[:2] if scene.clash and scene.code == "unpack" else ()
    for node in ast.walk(syntax.statement_of(scene.place).node) if sides else ():
        if isinstance(node, ast.Constant) and syntax.integer_in(node) == sides[0]:
            span = scene.place.of(node)
            yield Candidate(1, f"change {sides[0]} to {sides[1]}", [Edit.replace(span, str(sides[1]))], span, "")


def _is_setting(site: Site) -> float:
    """A named size that several lines use is more likely meant than one use of it."""
    holder = next(syntax.around(site.span))
    target = holder.targets[0] if isinstance(holder, ast.Assign) else None
    name = (
        holder.arg
        if isinstance(holder, ast.keyword) and holder.arg not in _OWN_KEYWORDS
        else getattr(target, "id", None)
    )
    return 0.8 if name and len(re.findall(rf"\b{name}\b", site.span.source.text)) > 2 else 0


def solve_together(scene: Scene) -> Iterator[Candidate]:
    """Equal numbers on one line, as the sides of a square image, change together."""
    groups: dict[tuple[Span, Size], list[Site]] = {}
    for site in _written(scene):
        if site.origin.how == "literal":
            groups.setdefault((syntax.statement_of(site.span), site.size), []).append(site)
    for (_, old), (first, *others) in groups.items():
        assert scene.clash is not None and isinstance(old, int)
        spans = [first.span, *(site.span for site in others)]
        for value in Equation(scene.clash, spans).solutions(int(old))[:1] if others else ():
            edits = [Edit.replace(span, str(value)) for span in spans]
            yield Candidate(
                _cost(scene, first) + _confusion(scene),
                f"change {old} to {value}",
                edits,
                first.span,
                size_reason(scene, first),
            )


def exchange(scene: Scene) -> Iterator[Candidate]:
    for site in _written(scene):
        assert scene.clash is not None
        holder = next(syntax.around(site.span))
        row = holder.args if isinstance(holder, ast.Call) else getattr(holder, "elts", [])
        for left, right in pairwise(map(site.span.of, row)):
            value = last_size((right if left == site.span else left).node)
            if site.span not in (left, right) or not isinstance(value, int) or value == site.size or value < 1:
                continue
            if Equation(scene.clash, {site.span}).holds(int(value)):
                cost = 0.5 + 0.15 * min(site.operations, 10) + (value == 1) * site.operations
                title = f"swap {syntax.brief(left)} and {syntax.brief(right)}"
                yield Candidate(cost, title, syntax.swap(left, right), site.span, size_reason(scene, site))


def take_from_tensor(scene: Scene) -> Iterator[Candidate]:
    """A fixed batch size gives way to the tensor's own."""
    short = (
        any(site.origin.how in ("short-batch", "index") for site in scene.sites) or scene.finding.built_at is not None
    )
    for site in scene.sites:
        call = syntax.call_around(site.span)
        if call is None or not isinstance(call.node, ast.Call) or site.origin.how not in ("literal", "name"):
            continue
        name, written = syntax.name_of(call.node), syntax.spread(call.node.args)
        if site.span.node not in written:
            continue
        cost = 0.4 if short or re.search("batch", site.span.text, re.IGNORECASE) else 3.2
        subject = syntax.subject_of(call)
        if name in _RESHAPES:
            first = site.span.node is next(
                (node for node in written if subject is None or node is not subject.node), None
            )
            if not any(syntax.integer_in(node) == -1 for node in written):
                yield _replacing(scene, site, "-1", cost if first else 3.4)
            elif first and subject is not None and isinstance(subject.node, ast.Name):
                yield _replacing(scene, site, size_from(subject, _dialect(scene), 0), cost)
        elif name == "placeholder":
            if site.span.node in written[:2]:
                yield _replacing(scene, site, "None", cost + 0.2)
        else:
            for operand in scene.finding.operands:
                axes = [axis for axis, size in enumerate(operand.shape) if size == scene.opposite(site)]
                if (
                    axes
                    and operand.span is not None
                    and isinstance(operand.span.node, ast.Name)
                    and (site.operations < 2 or name == "range")
                ):
                    yield _replacing(scene, site, size_from(operand.span, _dialect(scene), axes[0]), cost + 0.3)


def _dialect(scene: Scene) -> str:
    return next((step.dialect for step in scene.steps if step.dialect), "bare")


MOVES = (solve, copy_count, solve_together, exchange, take_from_tensor)
