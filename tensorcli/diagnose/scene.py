"""Everything that led to one finding: the origins of its sizes, and the steps that made its tensors."""

from __future__ import annotations

import ast
import re
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import dropwhile, islice
from typing import NamedTuple

from tensorcli.diagnose.syntax import (
    around,
    attributes_behind,
    call_around,
    definition_of,
    head_of,
    name_of,
    reads_in,
    spread,
    statement_of,
    walk,
)
from tensorcli.diagnose.weights import Extra
from tensorcli.diagnostics import Clash, Diagnostic, Operand, Suggestion
from tensorcli.diagnostics.figures import Reshape
from tensorcli.lang.snapshots import snapshot
from tensorcli.ops.suspicions.history import is_weight
from tensorcli.shapes import Origin, Shape, Size, Step, origin_of, product, root_of, shape_text
from tensorcli.source import Edit, Span
from tensorcli.values import Tensor
from tensorcli.values.history import History, Scope

MAX_ORIGINS = 800
MAX_STEPS = 150
MAX_STATEMENTS = 14

ABOUT_DTYPES = ("dtype", "cast-value", "index-type", "feed-type")
FEEDS = ("feed-shape", "feed-size", "input-shape")
INPUTS = ("Input", "placeholder")
_CREATES = re.compile(r"^(zeros|ones|fill|full|range|constant)$|normal$|uniform$")


class Candidate(NamedTuple):
    """An edit that may be a fix. Those of less `cost` keep more of the author's meaning, and are tried first.

    Only an edit that keeps all the data and every choice of the author's has a `repair`, and only such an edit can
    be safe. Edits with the same `repair` are ways of writing one thing.
    """

    cost: float
    title: str
    edits: Sequence[Edit]
    span: Span  # the place that is to blame if it works
    reason: str = ""
    shared: Sequence[Edit] = ()  # the same edit in other places, which is made only if it is needed there
    outcome: str = ""
    kind: str = ""  # edits of one kind mend one mistake, which may have been made several times
    tensor: Step | None = None  # the one that it wraps
    repair: str = ""
    assumes: bool = False  # it may add an assumption, as that the heads divide the width
    guessed: bool = False  # nothing but its success speaks for it, so it needs more evidence to be safe


def reshaped_to(shape: Shape) -> str:
    """The repair that only adds or drops axes of size 1, however it is written."""
    return f"reshape to {shape_text(tuple(dropwhile(lambda size: size == 1, shape)))}"


class Site(NamedTuple):
    """One size among those that a clashing size was computed from."""

    size: Size
    origin: Origin
    span: Span
    side: int  # 0 or 1: which size of the clash it leads to
    operations: int  # how much arithmetic lies between them


class Scene:
    def __init__(self, finding: Diagnostic, variables: Mapping[str, object], history: History) -> None:
        assert finding.span is not None
        self.finding = finding
        self.code = finding.code
        self.clash = _per_sample(finding) or finding.clash
        self.place: Span = finding.built_at or finding.span
        self.variables = variables
        self.history = history

    def scopes_at(self, span: Span) -> list[Scope]:
        """What the variables held there, for each call of the function."""
        function = next((node for node in around(span) if isinstance(node, ast.FunctionDef)), span.node)
        top = snapshot(self.variables)
        sizes: Scope = {name: held for name, held in top.items() if isinstance(held, int)}
        return [sizes | scope for scope in self.history.scopes.get(function, ())] or [top]

    @cached_property
    def statements(self) -> dict[Span, float]:
        """Those that had a part in the finding, nearest first, each with the cost of its distance."""
        spans = [self.place, *(label.span for label in self.finding.labels)]
        spans += [span for step in islice(self.steps, MAX_STATEMENTS) for span in (step.span, step.layer) if span]
        spans[3:3] = self.finding.stack[::-1][:4]
        spans += [site.span for site in self.sites if site.origin.how == "index"]
        spans += [site.span for site in self.sites if isinstance(getattr(site.span.node, "ctx", None), ast.Store)][:3]
        spans += [self.place.of(node) for node in around(self.place) if isinstance(node, ast.For | ast.With)][:2]
        found = list(dict.fromkeys(map(statement_of, spans)))
        # Numbers, pairs and data sets leave no steps, so their variables are followed in the text.
        reading = found[:1]
        for statement in islice(reading, MAX_STATEMENTS // 2):
            defined = (definition_of(statement.of(read)) for read in reads_in(head_of(statement.node)))
            reading += [made for made in map(statement_of, filter(None, defined)) if made not in reading]
        # A float is no size, so it has no origin.
        reading[1:1] = attributes_behind(found[0]) if self.clash is None else []
        nearest = dict.fromkeys([*found[:4], *reading[:3], *found, *reading])
        return {span: Extra.STATEMENT * position for position, span in enumerate(nearest)}

    @cached_property
    def parts(self) -> list[tuple[Span, float]]:
        """Each node of those statements."""
        return [(span.of(node), cost) for span, cost in self.statements.items() for node in walk(head_of(span.node))]

    @cached_property
    def sites(self) -> list[Site]:
        """Nearest first."""
        found: list[Site] = []
        seen: set[tuple[int, int]] = set()
        pending = deque((size, side, 0) for side, size in enumerate(self.clash[:2] if self.clash else ()))
        while pending and len(seen) < MAX_ORIGINS:
            size, side, operations = pending.popleft()
            origin = origin_of(size)
            if origin is None or (id(origin), side) in seen:
                continue
            seen.add((id(origin), side))
            if origin.span is not None:
                found.append(Site(size, origin, origin.span, side, operations))
            if origin.how in ("name", "use", "batch"):
                pending.extendleft((parent, side, operations) for parent in origin.parents)
            elif origin.how != "kept":
                pending.extend((parent, side, operations + 1) for parent in origin.parents)
        return found

    @cached_property
    def steps(self) -> dict[Step, int]:
        """The steps behind the operands, nearest first, with how many changes of shape lie in between."""
        found: dict[Step, int] = {}
        first = [operand.step for operand in self.finding.operands if operand.step is not None]
        # What a run fetches has no part in what it is fed.
        related = not first or not (self.finding.built_at or self.code.startswith("feed"))
        pending = deque((step, 0) for step in first + self.finding.steps * related)
        while pending and len(found) < MAX_STEPS:
            step, distance = pending.popleft()
            if step not in found:
                found[step] = distance
                if changes_shape(step):
                    pending.extend((parent, distance + 1) for parent in step.parents or self.measured(step))
                else:
                    pending.extendleft((parent, distance) for parent in step.parents)
        return found

    def measured(self, step: Step) -> list[Step]:
        """The data from whose shape a model's input took its own."""
        sizes = [root_of(size) for size in step.shape[1:]]
        read = any(getattr(origin_of(size), "how", "") != "literal" for size in step.shape[1:])
        if step.op not in INPUTS or not sizes or not read:
            return []
        data = [held.step for held in self.variables.values() if isinstance(held, Tensor) and held.node is None]
        return [other for other in data if other and [root_of(size) for size in other.shape[1:]] == sizes][:1]

    @cached_property
    def lineages(self) -> list[list[Step]]:
        """For each operand, the steps that its data came through, the latest first."""
        found = []
        for operand in self.finding.operands:
            lineage: list[Step] = []
            step = operand.step
            while step is not None and not is_weight(step) and len(lineage) < MAX_STEPS:
                lineage.append(step)
                data = [parent for parent in step.parents if not is_weight(parent)]
                step = max(data, key=lambda parent: (bool(parent.shape), parent.depth), default=None)
            found += [lineage] * bool(lineage)
        return found

    @cached_property
    def definitions(self) -> list[tuple[Span, Step]]:
        """Where each operand that is a variable got its value, and each tensor that was passed on the way there."""
        named = [(operand.span, operand.step) for operand in self.finding.operands if operand.span and operand.step]
        for step in (step for lineage in self.lineages for step in lineage[:1] + lineage[-1:]):
            named += [(span, step) for span in self.uses(step)]
        return [(found, step) for span, step in dict.fromkeys(named) if (found := definition_of(span))]

    def uses(self, step: Step) -> list[Span]:
        """Where the tensor that `step` made is written as an argument on its way to the finding, outermost first."""
        users = [user.span for user in self.steps if step in user.parents and user.span is not None]
        calls = [*self.finding.stack, self.finding.span, *users]
        found = []
        for call in dict.fromkeys(call for call in calls if call is not None and isinstance(call.node, ast.Call)):
            assert isinstance(call.node, ast.Call)
            for node in spread([*call.node.args, *(keyword.value for keyword in call.node.keywords)]):
                if (step.span and step.span.node is node) or (isinstance(node, ast.Name) and node.id == step.name):
                    found.append(call.of(node))
        return found

    @cached_property
    def calls(self) -> dict[Span, tuple[Step | None, int]]:
        """Each place that had a say in the shapes, nearest first: the failing one, steps, and layers' constructors."""
        found: dict[Span, tuple[Step | None, int]] = {self.place: (None, 0)}
        for label in self.finding.labels:
            found.setdefault(label.span, (None, 0))
        for step, distance in self.steps.items():
            if changes_shape(step) or self.code == "dtype" or (step.span and isinstance(step.span.node, ast.Call)):
                for span in filter(None, (step.layer, step.span)):
                    found.setdefault(span, (step, distance + 1))
        for site in self.sites:
            holder = next(around(site.span), None)
            stored = holder.value if isinstance(holder, ast.Assign) and site.origin.how == "name" else site.span.node
            for span in filter(None, (site.span.of(stored), call_around(site.span))):
                if isinstance(span.node, ast.Call | ast.Subscript):
                    found.setdefault(span, (None, 1 + site.operations // 4))
        within = map(self.place.of, walk(self.place.node) if isinstance(self.place.node, ast.stmt) else ())
        for span in (*within, *(part for part, _ in self.parts if self.code == "unpack")):
            if isinstance(span.node, ast.Call):
                found.setdefault(span, (None, 1))
        for span, (made, distance) in list(found.items()):
            inner = [span.node.func, *span.node.args] if isinstance(span.node, ast.Call) else []
            for call in (span.of(node) for node in inner if isinstance(node, ast.Call) and name_of(node)[:1].isupper()):
                found.setdefault(call, (made, distance))
        return dict(sorted(found.items(), key=lambda item: item[1][1]))

    @cached_property
    def dialect(self) -> str:
        return next((step.dialect for step in self.steps if step.dialect), "bare")

    @cached_property
    def has_channels_in_place(self) -> bool:
        """Whether a layer is given the wrong count of channels by a convolution, which cannot have misplaced them."""
        if self.code not in ("channels", "norm-shape") or self.clash is None or not self.lineages:
            return False
        shape = self.lineages[0][0].shape
        if len(shape) < 3 or shape[1 if self.dialect == "torch" else -1] not in self.clash[:2]:
            return False
        names = (step.op for step in self.lineages[0] if changes_shape(step))
        last = next((name for name in names if not name.lower().startswith(("cat", "concat"))), "")
        return bool(re.search("conv(?!ert)|pool|sampl|interpolate", last, re.IGNORECASE))

    @property
    def suggested(self) -> str | None:
        """The name that the finding offers for one that does not exist."""
        return next((hint.name for hint in self.finding.hints if isinstance(hint, Suggestion)), None)

    def was_given(self, kind: type) -> bool:
        return any(issubclass(given, kind) for given in self.finding.given)

    def opposite(self, site: Site) -> Size:
        assert self.clash is not None
        return self.clash.right if site.side == 0 else self.clash.left

    def holder_of(self, size: Size) -> tuple[Operand, int] | None:
        """The operand that has this very size, and on which axis."""
        held = ((operand, axis, own) for operand in self.finding.operands for axis, own in enumerate(operand.shape))
        return next(((operand, axis) for operand, axis, own in held if own is size and origin_of(own)), None)


def is_same(size: Size, other: Size) -> bool:
    """Whether two sizes are one, and not merely equal."""
    return root_of(size) is not None and root_of(size) is root_of(other)


def source_of(step: Step) -> Step | None:
    """The tensor that a step reshapes or computes from. One that only gives it a shape or a value is none."""
    return step.parents[0] if step.parents and not _CREATES.search(step.op) else None


def changes_shape(step: Step) -> bool:
    return not step.hidden and (not step.parents or step.shape != step.parents[0].shape)


def _per_sample(finding: Diagnostic) -> Clash | None:
    """A leading -1 is meant to be the batch, so the other sizes are meant to hold one sample."""
    figure = finding.figure
    if finding.code != "reshape-size" or not isinstance(figure, Reshape) or figure.target[:1] != (-1,):
        return None
    sample = figure.operand.shape[1:]
    if len(sample) > 1 or len(figure.target) > len(sample) + 1 > 1:
        return Clash(product(figure.target[1:]), product(sample))
    return None
