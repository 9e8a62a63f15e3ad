"""How likely it is that a written size is the mistake. Costs add up, and the cheapest edit is tried first."""

from __future__ import annotations

import ast
import re

from tensorcli.diagnose import syntax
from tensorcli.diagnose.arithmetic import factors_of
from tensorcli.diagnose.scene import FEEDS, INPUTS, Scene, Site, is_same
from tensorcli.diagnose.weights import Extra, Resizing
from tensorcli.ops.suspicions.history import BATCH_NAME, is_weight
from tensorcli.source import Span

_MAKES_DATA = re.compile(
    r"rand(n|int|om|_like)?$|^(normal|uniform|standard_normal|zeros|ones|full|empty|arange|linspace)$"
)
_WINDOW_KEYWORDS = re.compile(r"kernel|stride|pad|dilation|pool|ksize|scale")
_LAYER_CODES = ("features", "channels", "norm-shape")


class Role:
    """What a written size is for, as its uses on the way to the clash show."""

    def __init__(self, scene: Scene, site: Site) -> None:
        self.scene, self.site = scene, site
        kin = [other for other in scene.sites if other.side == site.side and is_same(other.size, site.size)] or [site]
        uses = [(user.span, call) for user in kin if (call := syntax.call_around(user.span)) is not None]
        self.names = {user.origin.name for user in kin if user.origin.name}
        self.is_data = any(_makes_data(call) for _, call in uses)
        self.is_input = any(syntax.name_of(call.node) in INPUTS for _, call in uses)
        self.is_window = any(_is_window(*use) for use in uses)
        self.is_restated = not site.operations or _is_factor(site)
        self.is_restated &= any(syntax.name_of(call.node) in syntax.RESHAPES for _, call in uses)
        self.is_bound = any(isinstance(node, ast.Slice) for node in syntax.around(site.span))
        keyword = getattr(next(syntax.around(site.span), None), "arg", None)
        self.is_batch = any(BATCH_NAME.search(name) for name in filter(None, (keyword, *self.names)))
        self.setting = setting_at(site.span)

    def cost(self) -> float:
        """The model changes before the data does, and what is near the failure before what is far."""
        site = self.site
        cost = Resizing.START + min(site.operations, 8) * Resizing.OPERATION
        cost += (
            Resizing.DATA * self.is_data
            + (Resizing.FED_INPUT if self.scene.code in FEEDS else Resizing.INPUT) * self.is_input
            + Resizing.WINDOW * (self.is_window or self.is_bound)
        )
        # A size in a reshape only repeats what the lines above it made, by its author's arithmetic.
        cost -= Resizing.RESTATED * self.is_restated
        # Of a layer and the one before it, the later one adapts.
        others = [other.span.line for other in self.scene.sites if other.side != site.side and not other.operations]
        rival = max((line for line in others if line != self.scene.place.line), default=0)
        return cost + Extra.SLIGHT * (rival > site.span.line) + confusion(self.scene)

    def cost_of(self, value: int) -> float:
        """Of giving the size this value."""
        site, old = self.site, self.site.size
        assert isinstance(old, int)
        cost = self.cost() + _oddness(value, site.span) - _oddness(old, site.span)
        slight = abs(value - old) == 1 or old in (value * 2, value // 2) or value == old // 2
        if self.is_window:
            cost += _conformity(site.span, value) + Extra.MISFIT * (not slight)
        elif not slight:
            cost += (
                Resizing.DATA_LEAP * self.is_data
                + Resizing.SETTING_LEAP * bool(self.setting)
                + Resizing.COLLAPSED * (site.operations > 0 and value > 4 * old)
            )
        if value <= 1 < old and not self.is_window:
            cost += Resizing.COLLAPSED * bool(self.setting) + Resizing.DATA_LEAP * self.is_data
        cost += Resizing.DATA_LEAP * (self.is_data and old == 1) + Resizing.CONFIRMED * self._is_confirmed()
        # An axis of size 1 fits almost anywhere.
        cost += Extra.MISFIT * (value <= 1 and old > 4 and not self.is_restated)
        if self.setting:
            cost += Resizing.SETTING + Resizing.TWO_SETTINGS * self._meets_another_setting()
        # A batch size that happens to fit is luck.
        return cost + Resizing.BATCH * (self.is_batch and site.origin.how == "literal")

    def _is_confirmed(self) -> bool:
        """Whether the size is one factor of a reshape's target, and the tensor has that factor as often."""
        assert self.scene.clash is not None
        own, other = (factors_of(self.scene.clash[:2][side]) for side in (self.site.side, 1 - self.site.side))
        size = self.site.size
        return self.is_restated and len(own) > 1 and 0 < own.count(size) <= other.count(size)

    def _meets_another_setting(self) -> bool:
        """Where two named sizes clash, one of the names is in the wrong place: they are not meant to be equal."""
        others = (other for other in self.scene.sites if other.side != self.site.side and not other.operations)
        return not self.site.operations and any(setting_at(other.span) for other in others)


def confusion(scene: Scene) -> float:
    """Two sizes that belong to different axes can be made equal, but that only hides the mistake."""
    if scene.clash is None or scene.clash.relation != "equal" or scene.code in ("reshape-size", "batch-changed"):
        return 0
    wanted, given = sides = scene.clash[:2]
    if scene.code == "unpack":
        return Resizing.SAMPLES_AS_FEATURES * bool(scene.finding.operands)
    if scene.has_channels_in_place:
        return 0
    if scene.code in _LAYER_CODES:
        shapes = [operand.shape for operand in scene.finding.operands if operand.step and not is_weight(operand.step)]
        if scene.counts_samples(given) and not scene.counts_samples(wanted):
            return Resizing.SAMPLES_AS_FEATURES
        return Resizing.OTHER_AXIS * any(wanted != 1 and wanted in shape[1:] for shape in shapes)
    first, *others = scene.finding.shapes or [()]
    differences = [sum(a != b for a, b in zip(first, other)) for other in others if len(other) == len(first) > 2]
    # Axes that have changed places differ twice.
    if 1 in sides or (differences == [1] and scene.code == "broadcast"):
        return 0
    if any(all(side in shape for side in sides) for shape in scene.finding.shapes):
        return Resizing.OTHER_AXIS if scene.code == "matmul-size" else Resizing.AXES_OF_ONE_TENSOR
    shapes = [step.shape for lineage in scene.lineages for step in lineage]
    if scene.counts_samples(wanted) != scene.counts_samples(given) or scene.code == "loss-shape":
        return Resizing.AXES_OF_AN_ANCESTOR * any(wanted in shape and given in shape for shape in shapes)
    return 0


def _is_factor(site: Site) -> bool:
    return site.operations < 3 and isinstance(next(syntax.around(site.span)), ast.BinOp)


def _makes_data(call: Span) -> bool:
    holders = (syntax.name_of(node) for node in syntax.around(call))
    weight = any(re.search("Variable|Parameter|get_variable", name) for name in holders)
    return bool(_MAKES_DATA.search(syntax.name_of(call.node))) and not weight


def _is_window(span: Span, call: Span) -> bool:
    """Whether a size is a kernel, a stride or a padding, which are the design of a model."""
    keyword = next((node.arg for node in syntax.around(span) if isinstance(node, ast.keyword)), None)
    if keyword is not None:
        return bool(_WINDOW_KEYWORDS.search(keyword))
    assert isinstance(call.node, ast.Call)
    name = syntax.name_of(call.node)
    counts = 2 if re.match(r"Conv\w*\dd|conv", name) else 1 if name.startswith("Conv") else 0
    return bool(re.search("conv|pool|^pad$|sampl", name, re.IGNORECASE)) and span.node not in call.node.args[:counts]


def setting_at(span: Span, uses: int = 2) -> str | None:
    """The name that a number is assigned to, if that many places use it: it is more likely meant than one use is."""
    holder, target = next(syntax.around(span), None), None
    if isinstance(holder, ast.Tuple):
        assignment = next(syntax.around(span.of(holder)))
        names = getattr(assignment.targets[0], "elts", []) if isinstance(assignment, ast.Assign) else []
        target = next((name for name, item in zip(names, holder.elts) if item is span.node), None)
    elif isinstance(holder, ast.Assign) and holder.value is span.node:
        target = holder.targets[0]
    name = syntax.name_of(target) if target is not None and syntax.integer_in(span.node) is not None else ""
    return name if name and syntax.index_of(span.source).mentions[name] > uses else None


def _oddness(value: int, span: Span) -> float:
    """How unlike the author's other sizes a number is: they are mostly round, and mostly written more than once."""
    written = syntax.index_of(span.source).integers[value]
    round_number = value <= 8 or value % 4 == 0 or value % 5 == 0
    return (0 if round_number else Resizing.ODD) + (
        Resizing.ODD if written <= 1 else Extra.ORDER if written == 2 else 0
    )


def _conformity(span: Span, value: int) -> float:
    """A window's sizes are mostly square and the same in every layer of a kind, so the odd one out is suspect."""
    call, old = syntax.call_around(span), syntax.integer_in(span.node)
    if call is None or not isinstance(call.node, ast.Call):
        return 0
    holder = next(syntax.around(span))
    row = getattr(holder, "elts", [])
    peers = [node for node in (row[1:3] if len(row) == 4 else row) if node is not span.node]
    slot = next(
        (slot for slot, node in _slots(call.node).items() if span.node in (node, *getattr(node, "elts", ()))), 0
    )
    for other in syntax.calls_named(span.source, syntax.name_of(call.node)):
        if other is not call.node and slot in (slots := _slots(other)):
            peers += syntax.spread([slots[slot]])[:1]
    if "pool" in syntax.name_of(call.node).lower() and not row:
        peers += [node for node in _slots(call.node).values() if node is not span.node]
    values = [syntax.integer_in(node) for node in peers]
    balance = values.count(value) - values.count(old)
    return -Resizing.ODD_ONE_OUT if balance > 0 else Resizing.LIKE_ITS_PEERS if balance < 0 else 0


def _slots(call: ast.Call) -> dict[object, ast.expr]:
    return {**dict(enumerate(call.args)), **{keyword.arg: keyword.value for keyword in call.keywords}}
