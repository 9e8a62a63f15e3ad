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
from tensorcli.shapes import Size, origin_of, root_of
from tensorcli.source import Edit, Span

MAX_SOLVED = 40
MAX_SHARED = 4

_MAKES_DATA = re.compile(
    r"rand(n|int|om|_like)?$|^(normal|uniform|standard_normal|zeros|ones|full|empty|arange|linspace)$"
)
_RESHAPES = ("reshape", "view", "Reshape")
_WINDOW_KEYWORDS = re.compile(r"kernel|stride|pad|dilation|pool|ksize")


def _cost(scene: Scene, site: Site) -> float:
    """The model changes before the data does, and what is near the failure before what is far."""
    cost = 1 + min(site.operations, 10) * 0.25
    users = [other for other in scene.sites if other.side == site.side and root_of(other.size) is root_of(site.size)]
    calls = [call for user in users if (call := syntax.call_around(user.span)) is not None]
    if any(_MAKES_DATA.search(syntax.name_of(call.node)) and not _is_weight(call) for call in calls):
        cost += 1.2
    if any(
        isinstance(node, ast.keyword) and _WINDOW_KEYWORDS.search(node.arg or "") for node in syntax.around(site.span)
    ):
        cost += 0.5
    # Of a layer and the one before it, the later one adapts.
    later = max((other.span.line for other in scene.sites if other.side != site.side), default=0) <= site.span.line
    return cost + (0 if later else 0.2)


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
        node, old, cost = site.span.node, int(site.size), _cost(scene, site)
        equation = Equation(scene.clash, {site.span})
        if isinstance(node, ast.BinOp):
            for operand, size in zip((node.left, node.right), site.origin.parents):
                if isinstance(size, int) and syntax.integer_in(operand) is None and equation.holds(int(size)):
                    yield _replacing(scene, site, site.span.of(operand).text, cost - 0.9)
        for rank, value in enumerate(equation.solutions(old)):
            extra = cost + rank * 0.6 + _oddness(value, site.span) - _oddness(old, site.span)
            names = _names_for(scene, site, value)
            if site.origin.how == "literal":
                factor = isinstance(next(syntax.around(site.span)), ast.BinOp)
                yield _replacing(
                    scene, site, str(value), extra + 0.2 * factor + (value == 0) + _is_setting(scene, site)
                )
            else:
                product = _as_product(scene, site, value) if site.origin.how == "*" else None
                yield from (_replacing(scene, site, name, extra + 0.4) for name in names)
                yield _replacing(scene, site, product or str(value), extra + (-0.1 if product else 1.6))


def _is_setting(scene: Scene, site: Site) -> float:
    """A named size that several lines use is more likely meant than one use of it."""
    holder = next(syntax.around(site.span))
    target = holder.targets[0] if isinstance(holder, ast.Assign) else None
    uses = len(re.findall(rf"\b{target.id}\b", site.span.source.text)) if isinstance(target, ast.Name) else 0
    return 0.6 if uses > 2 else 0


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
                _cost(scene, first), f"change {old} to {value}", edits, first.span, size_reason(scene, first)
            )


def exchange(scene: Scene) -> Iterator[Candidate]:
    for site in _written(scene):
        holder = next(syntax.around(site.span))
        row = holder.args if isinstance(holder, ast.Call) else getattr(holder, "elts", [])
        for pair in pairwise(row):
            left, right = map(site.span.of, pair)
            other = right if left == site.span else left
            if site.span in (left, right) and left.text != right.text and _may_be_size(other.node):
                value = syntax.integer_in(other.node) or scene.variables.get(other.text)
                assert scene.clash is not None
                solves = Equation(scene.clash, {site.span}).holds(int(value)) if isinstance(value, int) else None
                if solves is not False and (solves or site.operations < 2):
                    cost = _cost(scene, site) + (-0.5 if solves else 0.3)
                    title = f"swap {syntax.brief(left)} and {syntax.brief(right)}"
                    yield Candidate(cost, title, syntax.swap(left, right), site.span, size_reason(scene, site))


def _may_be_size(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute | ast.BinOp) or syntax.integer_in(node) is not None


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
                    and not site.operations > 1
                ):
                    yield _replacing(scene, site, size_from(operand.span, _dialect(scene), axes[0]), cost + 0.3)


def _dialect(scene: Scene) -> str:
    return next((step.dialect for step in scene.steps if step.dialect), "bare")


MOVES = (solve, solve_together, exchange, take_from_tensor)
