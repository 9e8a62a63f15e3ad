"""Moves that put one of the program's own names in the place of another, or two neighbours in each other's."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise, product

from tensorcli.diagnose import syntax
from tensorcli.diagnose.plausibility import makes_data, setting_at
from tensorcli.diagnose.scene import FEEDS, INPUTS, Candidate, Scene
from tensorcli.diagnose.weights import Cost, Extra, Naming
from tensorcli.shapes import Step, shape_text
from tensorcli.source import Edit, Span

_PURE = re.compile(r"reshape|view|(un)?squeeze|flatten|permute|transpose|astype|float|long")
_VALUES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call)
_SYNONYMS = ({"axis", "dim"}, {"keepdim", "keepdims", "keep_dims"})


def _above(statement: Span) -> ast.AST | None:
    block = getattr(next(syntax.around(statement), None), "body", [])
    return next((first for first, second in pairwise(block) if second is statement.node), None)


def keep_the_result(scene: Scene) -> Iterator[Candidate]:
    for statement, cost in scene.statements.items():
        above = _above(statement)
        if isinstance(above, ast.Expr) and _PURE.fullmatch(name := syntax.name_of(above.value)):
            call = statement.of(above.value)
            if (subject := syntax.subject_of(call)) and isinstance(subject.node, ast.Name):
                reason = f"{name} gives a new tensor, and leaves {subject.text} as it is"
                edits = syntax.wrap(call, f"{subject.text} = {{}}")
                yield Candidate(Cost.OBVIOUS + cost, "keep the result", edits, call, reason, repair="keep the result")


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", name.lower())) - {"self"}


def _renaming(span: Span, text: str, cost: float, reason: str) -> Candidate:
    cost -= Naming.KINDRED * bool(_words(span.text) & _words(text))
    edits = [Edit.replace(span, text)]
    return Candidate(cost, f"use {text}, not {span.text}", edits, span, reason, repair=str(edits[0][1:]), guessed=True)


def _may_fit(scene: Scene, old: Step, new: Step) -> bool:
    """Whether the new tensor has a size that clashed, or differs from the old one by as much as they do."""
    if scene.clash is None:
        return True
    left, right = scene.clash[:2]
    gaps = [size - other for size, other in zip(old.shape, new.shape)]
    return left in new.shape or right in new.shape or left - right in gaps or right - left in gaps


def use_other_tensor(scene: Scene) -> Iterator[Candidate]:
    """`y_test` for `y_train`, or the result of the line above for its input."""
    clashing = {operand.name for operand in scene.finding.operands}  # a tensor always fits itself
    for statement, cost in scene.statements.items():
        held = {name: step for scope in scene.scopes_at(statement) for name, step in scope.items()}
        tensors = {name: step for name, step in held.items() if isinstance(step, Step)}
        parents = syntax.index_of(statement.source).parents
        just_made = {syntax.name_of(node) for node in syntax.spread(getattr(_above(statement), "targets", []))}
        reads = [read for read in syntax.reads_in(syntax.head_of(statement.node)) if read.id in tensors]
        for name, step in tensors.items() if reads else ():
            if not syntax.is_bound(name, statement):
                continue
            here = name in (*(read.id for read in reads), syntax.name_of(getattr(statement.node, "target", ast.Pass())))
            waiting = syntax.is_waiting(name, statement) and not here
            for read in reads:
                own = tensors[read.id]
                if read.id == name or {read.id, name} <= clashing or not (waiting or _may_fit(scene, own, step)):
                    continue
                alike = (len(own.shape), own.dtype) == (len(step.shape), step.dtype)
                extra = Naming.TENSOR - Naming.WAITING * waiting - Naming.JUST_MADE * (name in just_made)
                extra += Naming.OTHER_KIND * (not alike)
                beside = any(other.id == name and parents[other] is parents[read] for other in reads)
                extra += Naming.WAITING * syntax.is_waiting(read.id, statement) + Naming.READ_TWICE * beside
                reason = f"{name}, which is {shape_text(step.shape)}, fits where {read.id} does not"
                made = _renaming(statement.of(read), name, cost + extra, reason)
                yield made._replace(repair=made.repair * (alike and waiting))


def use_unread(scene: Scene) -> Iterator[Candidate]:
    """A copied line still names `self.bn1` or `biases["hidden"]`, while `self.bn2` or `biases["out"]` is never read."""
    for span, cost in scene.parts:
        index = syntax.index_of(span.source)
        owner, name = key = index.key_of(span.node)
        if isinstance(getattr(span.node, "ctx", None), ast.Load) and key in index.defined and name not in ("self", ""):
            scopes = scene.scopes_at(span) if index.unread.get(owner) else []
            is_called = getattr(index.parents[span.node], "func", None) is span.node
            is_spare = (
                is_called and [index.key_of(n.func) for n in syntax.calls_named(span.source, name)].count(key) > 1
            )
            for other in index.unread.get(owner, ()):
                text = other.join(span.text.rsplit(name, 1))
                is_bound = not isinstance(span.node, ast.Name) or syntax.is_bound(other, span)
                # What a script leaves unread at its top level is its results.
                if owner is None and not (is_called and _words(name) & _words(other)):
                    continue
                if is_bound and not (is_called and any(text in scope for scope in scopes)):
                    extra = Naming.UNREAD_NAME + Naming.BLIND * (isinstance(span.node, ast.Name) and bool(scene.clash))
                    extra += -Naming.CALLED_TWICE if is_spare else Naming.CALLED_TWICE * is_called
                    extra = Cost.POSSIBLE if getattr(index.parents[span.node], "arg", None) == other else extra
                    made = _renaming(span, text, cost + extra, f"nothing reads {text}")
                    # A weight that was never used may be dead code, and only a later line can be the copy.
                    reads = (use for use in index.uses.get(span.text, ()) if use.lineno < span.line)
                    is_copy = any(isinstance(getattr(use, "ctx", None), ast.Load) for use in reads)
                    forced = is_spare if is_called else is_copy or not isinstance(span.node, ast.Attribute)
                    yield made._replace(repair=made.repair * forced)


def swap_neighbours(scene: Scene) -> Iterator[Candidate]:
    """Two arguments, indexes, feeds, inputs, results or layers."""
    for span, cost in scene.parts:
        node = span.node
        row = node.values if isinstance(node, ast.Dict) else getattr(node, "elts", None) or getattr(node, "args", [])
        stored = isinstance(getattr(node, "ctx", None), ast.Store)
        if stored and not isinstance(getattr(next(syntax.around(span)), "value", None), ast.Call | ast.Attribute):
            continue
        listed = scene.code == "sample-count" if stored else scene.code in FEEDS and not isinstance(node, ast.Call)
        in_index = getattr(next(syntax.around(span), None), "slice", None) is node
        cost += Naming.SWAPPED_INDEXES if in_index else Naming.SWAPPED_INPUTS if listed else Naming.SWAPPED_ARGUMENTS
        # Of a row of layers, only the one that fails may be out of place.
        layers = [label.span for label in scene.finding.labels if scene.clash and syntax.name_of(node) == "Sequential"]
        cost -= Naming.SWAPPED_LAYERS * bool(layers)
        for left, right in pairwise(map(span.of, row if isinstance(row, list) and (layers or len(row) < 9) else ())):
            movable = (isinstance(n, _VALUES) and syntax.name_of(n) not in INPUTS for n in (left.node, right.node))
            if left.text != right.text and ({left, right} & {*layers} if layers else in_index or all(movable)):
                pair = " and ".join(syntax.brief(side, syntax.name_of(side.node) or "this") for side in (left, right))
                # Moving a new axis reads the same elements, and any other swap is a guess.
                moves_none = in_index and "None" in (left.text, right.text)
                edits, reason = syntax.swap(left, right), f"{pair} are in the wrong order"
                repair = f"swap at {left.offsets}"
                yield Candidate(cost, f"swap {pair}", edits, left, reason, repair=repair, guessed=not moves_none)


def _assigned(statement: ast.AST) -> tuple[str, str]:
    """The `x` and the `norm` of `x = self.norm(x)`, or of `x = relu(self.norm(x))`."""
    if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call):
        calls = [node for node in syntax.walk(statement.value) if isinstance(node, ast.Call)]
        layers = (call for call in calls if syntax.name_of(getattr(call.func, "value", call)) == "self")
        return getattr(statement.targets[0], "id", ""), syntax.name_of(next(layers, statement.value))
    return "", ""


def _is_made_before(first: str, second: str, place: Span) -> bool:
    """Layers are mostly called in the order in which their class makes them."""
    index = syntax.index_of(place.source)
    return (first, second) in pairwise(name for owner, name in index.defined if owner is index.family_of(place.node))


def swap_lines(scene: Scene) -> Iterator[Candidate]:
    """The failing one of a run of lines such as `x = self.norm(x)` comes a line too early or too late."""
    for here in map(syntax.statement_of, (scene.finding.span or scene.place, *scene.finding.stack)):
        for first, second in pairwise(getattr(next(syntax.around(here), None), "body", []) if scene.clash else []):
            (name, layer), (other, later) = _assigned(first), _assigned(second)
            in_order = name == other != "" and here.node in (first, second) and _is_made_before(later, layer, here)
            if in_order or (first is here.node and name == other != ""):
                edits, reason = syntax.swap(here.of(first), here.of(second)), "this line belongs after the next one"
                cost = Cost.LIKELY if in_order else Cost.DOUBTFUL
                yield Candidate(cost, "swap this line and the next", edits, here.of(first), reason)


def _calls_one_twice(place: Span) -> bool:
    function = syntax.index_of(place.source).function_of(place.node) or place.node
    called = [node.func for node in syntax.walk(function) if isinstance(node, ast.Call)]
    layers = [node.attr for node in called if isinstance(node, ast.Attribute) and syntax.name_of(node.value) == "self"]
    return len(set(layers)) < len(layers)


def call_unused(scene: Scene) -> Iterator[Candidate]:
    """A layer is made, and the line that calls it is missing."""
    for statement, cost in scene.statements.items():
        tensors = {name for scope in scene.scopes_at(statement) for name in scope if isinstance(scope[name], Step)}
        for name, read in product(syntax.uncalled_layers(statement), syntax.reads_in(syntax.head_of(statement.node))):
            taker = syntax.name_of(next(syntax.around(span := statement.of(read))))
            if read.id in tensors and taker not in ("shape", "size"):
                edits, title = syntax.wrap(span, f"self.{name}({{}})"), f"pass {read.id} through self.{name}"
                total = Cost.REMOTE + cost - Extra.TYPICAL * _is_made_before(name, taker, span)
                total += Naming.CALLED_TWICE * _calls_one_twice(span)
                yield Candidate(total, title, edits, span, f"self.{name} is made, and nothing calls it")


def nudge_number(scene: Scene) -> Iterator[Candidate]:
    """An index, a count or a bound leaves no origin in the sizes that it decides, so its neighbours are tried."""
    unsolvable = scene.code in ("unpack", "index-range", "negative-size")
    solved = set() if unsolvable else {site.span for site in scene.sites}
    for span, cost in scene.parts if scene.code != "view-strides" else ():
        old, call = syntax.integer_in(span.node), syntax.call_around(span)
        is_size = call and syntax.name_of(call.node) in syntax.RESHAPES and next(syntax.around(span)) is call.node
        if is_size and call == scene.place and old is not None and -1 != old <= 0:
            edits, reason = [Edit.replace(span, "-1")], "only -1 stands for the size that is left"
            yield Candidate(Cost.CERTAIN, f"change {span.text} to -1", edits, span, reason, repair="-1" * (old < 0))
        if old is None or span in solved or isinstance(holder := next(syntax.around(span)), ast.UnaryOp | ast.Assign):
            continue
        # Shapes cannot confirm a number that decides only a value.
        is_choice = setting_at(span, uses=0) is not None or scene.code == "value"
        counted = scene.code == "unpack" and scene.clash is not None
        is_padding = getattr(holder, "arg", "") == "padding"  # one of 0 leaves no origin either
        is_width = (
            not is_padding and call and syntax.name_of(call.node)[:1].isupper() and not isinstance(holder, ast.BinOp)
        )
        if is_width or (call and makes_data(call)):
            continue
        values = [size for size in scene.clash[:2] if isinstance(size, int)] if scene.clash and counted else []
        values += [old + sign * (values[0] - values[1]) for sign in (-1, 1)] if len(values) == 2 else []
        values += [old - 1, old + 1, *[old // 2, old * 2] * (old > 2), *[0, 2, -1] * (0 <= old < 4)]
        measures = counted or "shape" in map(syntax.name_of, ast.iter_child_nodes(holder))
        extra = Naming.MEASURED if measures or is_padding else Naming.NUDGE
        for rank, new in enumerate(new for new in dict.fromkeys(values) if new != old and (new or abs(old) < 4)):
            title, edits = f"change {old} to {new}", [Edit.replace(span, str(new))]
            reason = f"this is {old}, where {new} would fit"
            total = cost + extra + Extra.ORDER * rank
            yield Candidate(total, title, edits, span, reason, repair=str(edits[0][1:]) * (not is_choice), guessed=True)


def correct_spelling(scene: Scene) -> Iterator[Candidate]:
    """The finding has offered another name for a keyword, a variable or an attribute."""
    node, meant = scene.place.node, (scene.suggested or "").rpartition(".")[2]
    if isinstance(node, ast.Call) and (keyword := syntax.keyword_in(node, scene.finding.culprit)):
        span, old = scene.place.of(keyword), scene.finding.culprit
        start = span.offsets[0]
    else:
        span, old = scene.place.of(getattr(node, "func", node)), syntax.name_of(node)
        start = span.offsets[1] - len(old)
    if meant and old:
        # Any other name is a guess from its spelling.
        repair = "keyword" * any({old, meant} <= names for names in _SYNONYMS)
        edits = [Edit(span.source, start, start + len(old), meant)]
        yield Candidate(Cost.EVIDENT, f"write {meant}, not {old}", edits, span, repair=repair)


MOVES = (
    *(correct_spelling, keep_the_result, use_other_tensor, use_unread, call_unused),
    *(swap_neighbours, swap_lines, nudge_number),
)
