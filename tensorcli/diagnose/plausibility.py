"""How likely it is that a written size is the mistake. Costs add up, and the cheapest edit is tried first."""

from __future__ import annotations

import ast
import re
from collections import Counter

from tensorcli.diagnose import syntax
from tensorcli.diagnose.arithmetic import factors_of
from tensorcli.diagnose.scene import FEEDS, INPUTS, Candidate, Scene, Site, is_same
from tensorcli.diagnose.weights import Naming, Resizing
from tensorcli.ops.suspicions.history import BATCH_NAME, is_weight
from tensorcli.ops.suspicions.identities import role_named, role_of
from tensorcli.shapes import Size, root_of
from tensorcli.source import Span

_MAKES_DATA = re.compile(
    r"rand(n|int|om|_like)?$|^(normal|uniform|standard_normal|zeros|ones|full|empty|arange|linspace)$"
)
_TAKES_WINDOWS = re.compile(r"(conv|pool)\w*\dd|_pool$|^(pad|upsampl\w+)$", re.IGNORECASE)
_NORMS = re.compile(r"(Batch|Layer|Instance|RMS)Norm(\dd)?$")
_IDLE = re.compile(r"(?:\*|//|%|::) ?1(?![\w.])|\w [-+] 0(?![\w.])|\b(\w+) (?://|-) \1\b")
_READS_ONE_AXIS = ("features", "channels", "norm-shape", "matmul-size", "loss-shape", "input-shape")


class Role:
    """What a written size is for, as its uses on the way to the clash show."""

    def __init__(self, scene: Scene, site: Site) -> None:
        self.scene, self.site = scene, site
        kin = [other for other in scene.sites if other.side == site.side and is_same(other.size, site.size)] or [site]
        uses = [(user.span, call) for user in kin if (call := syntax.call_around(user.span)) is not None]
        is_number = site.origin.how == "literal"
        self.names = {user.origin.name for user in kin if user.origin.name}
        self.is_data = any(makes_data(call) for _, call in uses) and (is_number or not syntax.is_in_function(site.span))
        self.is_input = any(syntax.name_of(call.node) in INPUTS for _, call in uses)
        if is_number and any(syntax.name_of(node) == "init" for node in syntax.around(site.span)):
            self.is_data, self.is_input = False, True  # the sample that a model is made with only declares a shape
        self.is_window = any(_is_window(*use) for use in uses)
        self.is_restated = site.operations < 3 and any(syntax.name_of(call.node) in syntax.RESHAPES for _, call in uses)
        taker = syntax.call_around(site.span)
        is_norm = bool(taker and _NORMS.search(syntax.name_of(taker.node)))
        self.follows = is_number and is_norm and not is_written_data(scene.opposite(site))
        self.is_bound = any(isinstance(node, ast.Slice) for node in syntax.around(site.span))
        holder = next((node for node in syntax.around(site.span) if not isinstance(node, ast.Tuple)), None)
        self.keyword = getattr(holder, "arg", None) or ""
        self.is_kernel = any("kernel" in name for name in (self.keyword, *self.names)) or any(
            re.fullmatch(r"Conv\dd", syntax.name_of(call.node))
            and span.node in syntax.spread(getattr(call.node, "args", [])[2:3])
            for span, call in uses
        )
        self.is_batch = is_number and any(BATCH_NAME.search(name) for name in (self.keyword, *self.names))
        self.setting = setting_at(site.span)
        self.is_parameter = is_number and bool(self.names) and not self.setting
        roles = {role_named(name) for name in (self.keyword, *self.names)}
        self.is_count = is_number and bool(roles & {"heads", "classes"})

    @property
    def is_choice(self) -> bool:
        """Whether the author decided on the size, rather than wrote down what follows from other lines."""
        span, call = self.site.span, syntax.call_around(self.site.span)
        is_width = call and syntax.is_in_function(span)  # of an inner block
        is_passed = call and isinstance(getattr(call.node, "func", None), ast.Name) and not syntax.reads_in(span.node)
        is_default = isinstance(next(syntax.around(span)), ast.arguments)
        named = self.setting or ((self.is_parameter or is_passed) and not is_width) or self.is_count or is_default
        return bool(named) or self.is_data or self.is_input or self.is_bound or self.is_batch

    def suitability(self, text: str) -> float:
        """How well the names in `text` suit this place."""
        roles = {role_named(name) for name in re.findall(r"[^\W\d]\w*", text)} - {None}
        miscast = bool(roles) and (roles == {"window"}) != self.is_window
        # Every layer of a block may take its stride, but only the first takes its `in_channels`.
        echoes = text.removeprefix("self.") == self.keyword and (self.is_window or not self._is_passed_above(text))
        is_width = not self.is_window and bool(roles & {"channels", "classes"})
        return Naming.SAME_AS_KEYWORD * echoes + Naming.WIDTH * is_width - Naming.MISCAST * miscast

    def _is_passed_above(self, name: str) -> bool:
        span, index = self.site.span, syntax.index_of(self.site.span.source)
        uses = (use for use in index.uses.get(name, ()) if index.function_of(use) is index.function_of(span.node))
        return any(getattr(index.parents[use], "arg", None) == self.keyword and use.lineno < span.line for use in uses)

    def is_stranger(self, size: Size) -> bool:
        """Whether a name could end the clash only because two numbers that were set apart happen to be equal."""
        others = [site for site in self.scene.sites if site.side != self.site.side]
        # A name may well stand for a number that is written out again, in the data or in a layer.
        numbers = [site.size for site in others if site.origin.how == "literal"]
        is_bare = not any(site.origin.name for site in others) or all(map(is_written_data, numbers))
        suits = self.is_window and role_of(size) == "window"
        # A reshape restates the sizes of its tensor, whatever the result then meets.
        call = syntax.call_around(self.site.span)
        restates = call is not None and syntax.name_of(call.node) in syntax.RESHAPES
        suits |= restates and any(is_same(size, site.size) for site in self.scene.sites if site.side == self.site.side)
        shared = any(is_same(part, site.size) for part in (size, *factors_of(size)) for site in others)
        # A factor that both sides have already, such as the batch, explains nothing more.
        counts = [sum(is_same(size, part) for part in factors_of(side)) for side in (self.scene.clash or ())[:2]]
        # A layer on the way has taken this very size under that name.
        pairs = (pair for left, right, _ in self.scene.history.agreements for pair in ((left, right), (right, left)))
        suits |= any(is_same(own, size) and is_same(other, self.scene.opposite(self.site)) for own, other in pairs)
        return not ((is_bare and not self.site.operations) or suits or (shared and not counts[0] == counts[1] > 0))

    def votes_for(self, value: int) -> int:
        """A map that was pooled to one pixel leaves a kernel no choice."""
        room = self.scene.opposite(self.site)
        ones = (site for site in self.scene.sites if site.side != self.site.side and site.size == 1)
        calls = (syntax.call_around(site.span) for site in ones if site.origin.how == "literal")
        is_pooled = any(call and "adaptive" in syntax.name_of(call.node).lower() for call in calls)
        is_pixel = self.scene.code == "window-size" and value == room == 1 and is_pooled
        return 2 if is_pixel else _votes(self.site.span, value)

    def cost(self) -> float:
        """The model changes before the data does, and what is near the failure before what is far."""
        cost = min(self.site.operations, 8) * Resizing.OPERATION + Resizing.DATA * self.is_data
        cost += (Resizing.FED_INPUT if self.scene.code in FEEDS else Resizing.INPUT) * self.is_input
        cost -= Resizing.FOLLOWS * self.follows
        return cost + Resizing.BOUND * self.is_bound + Resizing.OTHER_AXIS * has_it_elsewhere(self.scene)

    def cost_of(self, value: int) -> float:
        """Of giving the size this value."""
        site, old = self.site, self.site.size
        assert isinstance(old, int)
        cost = Resizing.START + self.cost()
        # An input that is halved again and again is rounded to a size that divides.
        rounded = site.operations > 4 and value % 8 == 0 != old % 8 and 6 * abs(value - old) < old
        leap = old not in (value * 2, value // 2) and abs(value - old) > max(1, old // 32) and not rounded
        if self.is_window:
            votes = self.votes_for(value)
            cost += Resizing.WINDOW + Resizing.WINDOW_LEAP * leap
            cost += Resizing.LIKE_ITS_PEERS * (votes < 0) - Resizing.ODD_ONE_OUT * (votes > 0)
            cost += Resizing.EVEN_KERNEL * self.is_kernel * (old % 2 - value % 2)
        else:
            cost += _oddness(value, site.span) - _oddness(old, site.span)
        if leap and not self.is_window:
            is_flattened = len(factors_of(self.scene.opposite(site))) > 1
            cost += Resizing.LEAP + Resizing.COUNT * self.is_count - Resizing.FLATTENED * is_flattened
            cost += Resizing.COLLAPSED * (site.operations > 0 and value > 4 * old)
        cost -= Resizing.ROUNDED * rounded
        cost += Resizing.DATA_LEAP * (self.is_data and (leap or 1 in (old, value)))
        # An axis of size 1 fits almost anywhere, a ratio of 1 turns a choice off, and a batch size that fits is luck.
        collapses = old > 4 or (self.is_parameter and self.is_choice and site.operations > 0 and not self.is_window)
        cost += Resizing.TO_ONE * (value <= 1 and collapses and not self.is_restated) + Resizing.BATCH * self.is_batch
        return cost + Resizing.SETTING * bool(self.setting) + Resizing.PARAMETER * self.is_parameter


def with_wording(candidate: Candidate) -> Candidate:
    """Adds what the text says of an edit: a program reads what it defines, and writes like things alike."""
    source, (first, *_) = candidate.span.source, candidate.edits
    edits = sorted(edit[1:] for edit in candidate.edits if edit.source is source)
    if first.source is not source:
        return candidate
    start = source.text.rfind("\n", 0, edits[0][0]) + 1
    old = new = source.text[start : (source.text + "\n").find("\n", edits[-1][1])]
    for begin, end, text in reversed(edits):
        new = new[: begin - start] + text + new[end - start :]
    index = syntax.index_of(source)
    before, after = (Counter(syntax.runs_of_words(text)) for text in (old, new))
    lost, gained = before - after, after - before
    echoes = [sum(index.runs_of_words[run] > lost[run] for run in runs) / max(len(runs), 1) for runs in (lost, gained)]
    cost = candidate.cost + Naming.ECHO * (echoes[0] - echoes[1]) * bool(lost)
    cost += Naming.IDLE * (len(_IDLE.findall(new)) - len(_IDLE.findall(old)))
    before_words, after_words = (Counter(re.findall(r"\w+", re.sub("#.*", "", text))) for text in (old, new))
    for owner in dict.fromkeys((index.function_of(candidate.span.node), index.family_of(candidate.span.node))):
        cost -= Naming.READS_UNREAD * any(word in index.unread.get(owner, ()) for word in after_words - before_words)
        dropped = (before_words - after_words).items()
        lone = (word for word, count in dropped if index.reads[owner, word] <= count == 1)
        cost += Naming.LEAVES_UNREAD * any((owner, word) in index.defined for word in lone)
    call = syntax.call_around(candidate.span)
    for argument in map(candidate.span.of, getattr(call and call.node, "args", ())):
        written = next((text for begin, end, text in edits if (begin, end) == argument.offsets), None)
        if written is not None and (name := syntax.parameter_of(argument)):
            cost += Naming.NAMESAKE * ((syntax.name_of(argument.node) == name) - (written.rpartition(".")[2] == name))
    return candidate._replace(cost=cost)


def has_loose_ends(place: Span, of_a_size: bool) -> bool:
    """Whether a layer of this class is never called, or a size of this function sets nothing: a line may be missing."""
    index = syntax.index_of(place.source)
    function = index.function_of(place.node)
    reads = syntax.reads_in(function or ast.Pass())
    used = {read.id for read in reads if not isinstance(index.parents[read], ast.Compare)}
    given = (name for owner, name in index.defined if function and owner is function and name not in used)
    return bool(syntax.uncalled_layers(place)) or (of_a_size and any(map(role_named, given)))


def has_it_elsewhere(scene: Scene) -> bool:
    """Whether an operand has the size that is wanted of it on another axis, which no new size would put right."""
    if scene.clash is None or scene.code not in _READS_ONE_AXIS or 1 in scene.clash[:2] or scene.has_channels_in_place:
        return False
    shapes = (operand.shape for operand in scene.finding.operands if operand.step and not is_weight(operand.step))
    return any(all(side in shape[len(shape) > 2 :] for side in scene.clash[:2]) for shape in shapes)


def makes_data(call: Span) -> bool:
    holders = (syntax.name_of(node) for node in syntax.around(call))
    weight = any(re.search("Variable|Parameter|get_variable", name) for name in holders)
    return bool(_MAKES_DATA.search(syntax.name_of(call.node))) and not weight and not _is_worked_on(call)


def _is_worked_on(call: Span) -> bool:
    """An array that is scaled as it is made, or updated or filled later, is a weight or a buffer."""
    index, holder = syntax.index_of(call.source), next(syntax.around(call))
    if isinstance(holder, ast.BinOp) and isinstance(holder.op, ast.Mult):
        return any(
            isinstance(side, ast.Constant) and repr(side.value).startswith("0.") for side in (holder.left, holder.right)
        )
    name = getattr(holder.targets[0], "id", "") if isinstance(holder, ast.Assign) else ""
    users = (
        index.parents[use] for use in index.uses.get(name, ()) if index.function_of(use) is index.function_of(holder)
    )
    updates = (getattr(user, "target", user) if isinstance(user, ast.AugAssign) else user for user in users)
    return any(
        isinstance(getattr(node, "ctx", None), ast.Store)
        and name in (syntax.name_of(node), syntax.name_of(getattr(node, "value", node)))
        for node in updates
    )


def is_written_data(size: Size) -> bool:
    """The size of a made-up input is one written number, and as easily wrong as any other."""
    root = root_of(size)
    call = root and root.how == "literal" and root.span and syntax.call_around(root.span)
    return isinstance(call, Span) and makes_data(call) and not syntax.is_in_function(call)


def _is_window(span: Span, call: Span) -> bool:
    """Whether a size is a kernel, a stride or a padding, which are the design of a model."""
    keyword = next((node.arg for node in syntax.around(span) if isinstance(node, ast.keyword)), None)
    if keyword is not None:
        return role_named(keyword) == "window"
    assert isinstance(call.node, ast.Call)
    name = syntax.name_of(call.node)
    if isinstance(call.node.func, ast.Name) and name in syntax.index_of(span.source).parameters:
        return False  # the program's own `BasicConv2d` takes what the layers within make of it
    counts = 2 if re.match(r"Conv\w*\dd|conv", name) else 1 if name.startswith("Conv") else 0
    return bool(_TAKES_WINDOWS.search(name)) and span.node not in call.node.args[:counts]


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
    index = syntax.index_of(span.source)
    return name if name and sum(len(index.uses.get(text, ())) for text in (name, f"self.{name}")) > uses else None


def _oddness(value: int, span: Span) -> float:
    """How unlike the author's other sizes a number is: they are mostly round, and mostly written more than once."""
    written = syntax.index_of(span.source).integers[value]
    round_number = value <= 8 or value % 4 == 0 or value % (5 if value < 100 else 10) == 0
    rarity = Resizing.RARE if written <= 1 else Resizing.WRITTEN_TWICE if written == 2 else 0
    return rarity + (0 if round_number else Resizing.ODD)


def _votes(span: Span, value: int) -> int:
    """How many more of its peers have the new size than the old. Windows are mostly square, and alike in each layer."""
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
    # A layer that is called `conv3x3` has said what its kernel is.
    named = re.findall(r"(?<=\D)(\d)x\1", ast.unparse(syntax.statement_of(span).node)) * (slot in (2, "kernel_size"))
    values = [*map(int, named[:1] * 4), *map(syntax.integer_in, peers)]
    return values.count(value) - values.count(old)


def _slots(call: ast.Call) -> dict[object, ast.expr]:
    return {**dict(enumerate(call.args)), **{keyword.arg: keyword.value for keyword in call.keywords}}
