"""Moves on a size: solve for it, swap it with its neighbour, or take it from a tensor."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from tensorcli.diagnose import syntax
from tensorcli.diagnose.arithmetic import factors_of
from tensorcli.diagnose.plausibility import Role, is_written_data
from tensorcli.diagnose.reasons import size_reason
from tensorcli.diagnose.scene import Candidate, Scene, Site, is_same
from tensorcli.diagnose.solving import Equation
from tensorcli.diagnose.spelling import size_from
from tensorcli.diagnose.syntax import RESHAPES
from tensorcli.diagnose.variants import Variant, value_of, variants
from tensorcli.diagnose.weights import Cost, Extra, Naming, Resizing
from tensorcli.diagnostics import Clash
from tensorcli.ops.suspicions.history import ancestors, is_batch
from tensorcli.shapes import Traced, origin_of, root_of
from tensorcli.source import Edit, Span
from tensorcli.values.history import Scope

MAX_SOLVED = 48
MAX_PIECES = 8

_NOT_ABOUT_SIZES = ("not-scalar", "batch-of-one")
_RANGES = ("linspace", "arange", "range", "randint")


def _is_adjustable(scene: Scene, site: Site) -> bool:
    """A batch size or a sample count that happens to divide is luck, not a fix."""
    batches = [other for other in scene.sites if other.origin.how == "short-batch"]
    tied = any(is_same(parent, site.size) for other in batches for parent in other.origin.parents)
    return isinstance(site.size, int) and site.size >= 0 and not tied and scene.code not in _NOT_ABOUT_SIZES


def _twins(span: Span, text: str) -> list[Edit]:
    """The same edit wherever else the same size is written out."""
    if (syntax.integer_in(span.node) or 5) < 3:
        return []
    nodes = (node for node in syntax.nodes_in(span.source) if type(node) is type(span.node) and node is not span.node)
    written = ast.dump(span.node)
    return [Edit.replace(span.of(node), text) for node in nodes if ast.dump(node) == written]


def _replacing(scene: Scene, site: Site, text: str, cost: float, value: int | None = None) -> Candidate:
    title = f"change {syntax.brief(site.span, str(site.size))} to {text}"
    edits = [Edit.replace(site.span, text)]
    kind = title if site.span.text == "1" else "size"  # too common a number to have twins
    return Candidate(cost, title, edits, site.span, size_reason(scene, site, value), _twins(site.span, text), kind=kind)


def _written(scene: Scene) -> list[Site]:
    """The sites that are a whole number or expression of the user's, one for each place."""
    found: dict[Span, Site] = {}
    for site in scene.sites:
        node, how = site.span.node, site.origin.how
        counted = how == "length" and isinstance(node, ast.Call) and syntax.name_of(node) == "len"
        read = (counted or how in ("name", "use")) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        computed = isinstance(node, ast.BinOp) and how in ("+", "-", "*", "//") and _is_whole(site)
        if (how == "literal" or read or computed) and isinstance(node, ast.expr) and _is_adjustable(scene, site):
            found.setdefault(site.span, site)
    return list(found.values())[:MAX_SOLVED]


def _is_whole(site: Site) -> bool:
    """Whether an origin is the written operator itself, and not a shape rule's arithmetic at the same place."""
    assert isinstance(site.span.node, ast.BinOp)
    written = {site.span.node.left, site.span.node.right}
    spans = (getattr(origin_of(parent), "span", None) for parent in site.origin.parents)
    return any(span is not None and span.node in written for span in spans) or all(
        isinstance(node, ast.Name | ast.Attribute) for node in written
    )


def _in_own_words(scene: Scene, site: Site, value: int) -> str | None:
    """`24 * 8 * 8` becomes `24 * 10 * 10` and `hidden` becomes `hidden * 2`, as the other side is made up."""
    for other in (scene.opposite(site), *(other.size for other in scene.sites if other.side != site.side)):
        factors = [factor for factor in factors_of(other) if factor != 1 and isinstance(factor, int)]
        if other == value and 1 < len(factors) <= 4:
            own, parts = factors_of(site.size), site.span.text.split("*")
            words = dict(zip(own, parts)) if len(own) == len(parts) else {site.size: site.span.text}
            if site.origin.how != "*":
                factors.sort(key=lambda factor: factor not in words)
            if site.origin.how == "*" or (words.keys() & factors and isinstance(site.span.node, syntax.ATOMS)):
                times = "*" if re.search(r"\S\*\S", site.span.text) else " * "
                return times.join(words.get(factor, str(factor)).strip() for factor in factors)
    return None


def _guess(scene: Scene, site: Site, text: str, cost: float, value: int | None, forced: bool) -> Candidate:
    made = _replacing(scene, site, text, cost, value)
    return made._replace(repair=f"{made.title} at {site.span.offsets}" * forced, guessed=True)


def _sizes_of(scope: Scope) -> dict[str, int]:
    return {name: size for name, size in scope.items() if isinstance(size, Traced)}


def _rewritten(scene: Scene, site: Site, role: Role) -> Iterator[Candidate]:
    """Another name, a factor more or less, or the very expression that the other side is written as."""
    assert scene.clash is not None and isinstance(site.size, int)
    old, span, equation = int(site.size), site.span, Equation(scene.clash, {site.span})
    found = [
        Variant(span, other.span.text, int(other.size), Naming.MORE if span.text in other.span.text else Naming.COPIED)
        for other in scene.sites
        if other.side != site.side and isinstance(other.span.node, ast.BinOp | ast.Attribute)
        if isinstance(other.size, int) and other.span.source is span.source and syntax.is_in_scope(other.span, span)
    ]
    copied, joined = [each.text for each in found], scene.opposite(site)
    is_part = any(other.side != site.side and is_same(other.size, site.size) for other in scene.sites)
    if is_part and getattr(root_of(joined), "how", "") == "+" and isinstance(joined, int) and joined > old + 1:
        found.append(Variant(span, f"{span.text} + {joined - old}", int(joined), Naming.JOINED))
    # The fields of a configuration are in no scope, but the run has seen those that are written here.
    fields = (span.of(node) for node in syntax.walk(span.node) if isinstance(node, ast.Attribute))
    seen = {field.text: field.last_size for field in fields if isinstance(field.last_size, int)}
    scopes = [seen | _sizes_of(scope) for scope in scene.scopes_at(span)]
    for sizes in scopes:
        found += variants(span, sizes, old) if value_of(span.node, sizes) in (old, None) else ()
    found = [each for each in found if each.value and each.value != old and equation.holds(each.value)]
    # No one value can stand for a name that differs from call to call, or from pass to pass, so it is simply tried.
    counters = (node.target for node in syntax.around(span) if isinstance(node, ast.For))
    varying = {name for sizes in scopes for name in sizes if sizes[name] != scopes[0].get(name)}
    varying |= set(map(syntax.name_of, syntax.spread(list(counters)))) & scopes[0].keys()
    for name in sorted(varying - {span.text}):
        if (name == role.keyword or not site.operations) and "." not in name and syntax.is_bound(name, span):
            found.append(Variant(span, name, None, Naming.VARYING))
    for part, text, value, cost in dict.fromkeys(found):
        cost += role.cost() - role.suitability(text) + role.suitability(part.text)
        cost += Naming.LOOSE * (equation.relation != "equal" and value not in equation.solutions(old))
        cost += Naming.FOR_A_CHOICE * (role.is_parameter and role.is_choice)
        cost += Naming.IN_DATA * ((role.is_data or role.is_input) and part.text in text)
        cost += Resizing.COLLAPSED * (value == 1 and not role.is_window)
        # `kernel_size=groups` fits only because so many of these numbers are 1.
        misplaced = role.is_window and site.origin.how == "literal" and not text.endswith(role.keyword or "stride")
        cost += Resizing.WINDOW * misplaced
        before, after = (set(re.findall(r"[\w.]+", each)) for each in (part.text, text))
        added = {name: sizes[name] for sizes in scopes for name in (after - before) & sizes.keys()}
        by_accident = value is not None and text not in copied and any(map(role.is_stranger, added.values()))
        # A factor that one side lacks may as well be one too many on the other, and a number may be meant.
        renames = isinstance(part.node, ast.Name | ast.Attribute) and not before & after
        forced = renames and not (role.is_choice or by_accident)
        made = _guess(scene, site._replace(span=part), text, cost + Naming.STRANGER * by_accident, value, forced)
        yield made._replace(reason=size_reason(scene, site, value))


def _renumbered(scene: Scene, site: Site, role: Role) -> Iterator[Candidate]:
    assert scene.clash is not None and isinstance(site.size, int)
    old, operator = int(site.size), getattr(next(syntax.around(site.span)), "op", None)
    is_written = isinstance(getattr(getattr(root_of(scene.opposite(site)), "span", None), "node", None), ast.BinOp)
    is_flattened = len(factors_of(scene.opposite(site))) > 1 and not is_written
    for rank, value in enumerate(Equation(scene.clash, {site.span}).solutions(old)):
        # One piece always fits, and so does one element in each.
        whole = scene.clash.relation == "divides" and not site.side and value in (1, scene.clash.right * (old > 2))
        if whole or (value == 0 and not (role.is_window or role.is_bound or scene.code == "index-range")):
            continue
        cost = role.cost_of(value) + rank * Resizing.FURTHER
        words, has_names = _in_own_words(scene, site, value), bool(syntax.reads_in(site.span.node))
        # A kernel or a stride is a design, and a number that the other side does not have is an invention.
        is_there = (
            isinstance(operator, ast.Mult | ast.FloorDiv)
            or not site.operations
            or value in (1, *factors_of(scene.opposite(site)))
        )
        is_there &= not (value == 1 and isinstance(operator, ast.Mult))
        stands_out = role.is_window and cost < Cost.PLAUSIBLE and role.votes_for(value) > 1 and value > 0
        forced = not role.is_choice and (scene.clash.relation == "equal" or (stands_out and value == 1))
        # No padding makes an even kernel keep the size.
        follows = role.keyword == "padding" or stands_out or (role.is_kernel and old % 2 < value % 2)
        forced &= follows if role.is_window else is_there or site.origin.how != "literal"
        # A made-up input may be the wrong one, unless both sides come from it, as around a skip connection.
        on_both_sides = any(is_same(own.size, scene.opposite(site)) for own in scene.sites if own.side == site.side)
        forced &= on_both_sides or not is_written_data(scene.opposite(site))
        # A flattened map that is some times too large or too small may lack a stride or a pooling.
        forced &= not (is_flattened and old and value and max(old, value) % min(old, value) == 0)
        if site.origin.how == "literal":
            yield _guess(scene, site, str(value), cost, value, forced)
        elif has_names and is_written and site.origin.how != "*":
            continue  # the other side's own text is tried in its place
        elif words and (re.search("[A-Za-z]", words) or not has_names):
            yield _guess(scene, site, words, cost - Resizing.OWN_WORDS, value, forced and not has_names)
        elif not has_names:  # a number in the place of a name would not survive other sizes
            has_words = origin_of(scene.opposite(site)) is not None
            yield _guess(scene, site, str(value), cost + Resizing.BARE_NUMBER * has_words, value, False)
    if site.origin.how != "literal":
        return
    stretches = Equation(Clash(scene.clash[:2][site.side], 1), {site.span})
    if scene.code == "broadcast" and not role.setting and old in (0, 2, 3) and stretches.holds(1):
        cost = role.cost() + Resizing.STRETCHED + Resizing.DATA_LEAP * role.is_data
        cost += Resizing.TO_ONE * (role.is_parameter and role.is_choice)
        yield _guess(scene, site, "1", cost, None, not role.is_choice)
    # Equal numbers in one list, as the sides of a square image, change together.
    equals = [span for span in _row_of(site.span) if syntax.integer_in(span.node) == old]
    for value in Equation(scene.clash, equals).solutions(old)[:1] if len(equals) > 1 else ():
        edits, reason = [Edit.replace(span, str(value)) for span in equals], size_reason(scene, site, value)
        yield Candidate(role.cost_of(value) + Resizing.TOGETHER, f"change {old} to {value}", edits, site.span, reason)


def solve(scene: Scene) -> Iterator[Candidate]:
    for site in _written(scene):
        role, holder = Role(scene, site), next(syntax.around(site.span))
        statement = syntax.statement_of(site.span).node
        is_kept = isinstance(statement, ast.Assign) and not isinstance(statement.targets[0], ast.Name)
        if is_kept and isinstance(site.span.node, ast.Name) and not syntax.call_around(site.span):
            continue  # `self.width = width` only hands a size on
        if site.origin.how == "literal" or not isinstance(holder, ast.BinOp):
            yield from _renumbered(scene, site, role)
        if not role.setting and not isinstance(holder, ast.BinOp | ast.arguments):
            yield from _rewritten(scene, site, role)


def _row_of(span: Span) -> list[Span]:
    """The sizes that are written side by side with this one."""
    holder = next(syntax.around(span))
    if isinstance(holder, ast.keyword):
        return [span.of(keyword.value) for keyword in getattr(next(syntax.around(span.of(holder))), "keywords", [])]
    return [span.of(node) for node in (holder.args if isinstance(holder, ast.Call) else getattr(holder, "elts", []))]


def exchange(scene: Scene) -> Iterator[Candidate]:
    for site in _written(scene):
        assert scene.clash is not None
        role, call, row = Role(scene, site), syntax.call_around(site.span), _row_of(site.span)
        is_bound = call and syntax.name_of(call.node) in _RANGES and row[:1] == [syntax.subject_of(call)]
        if role.setting or role.keyword or is_bound:
            continue
        for left, right in (pair for pair in pairwise(row) if site.span in pair):
            other = right if left == site.span else left
            value = other.last_size or value_of(other.node, _sizes_of(scene.scopes_at(other)[0]))
            equation = Equation(scene.clash, {site.span})
            if isinstance(value, int) and 0 < value != site.size and equation.holds(int(value)):
                # Numbers that stand for a data set are facts, and the code around them is the likelier mistake.
                cost = Resizing.SWAPPED + Resizing.SWAPPED_DATA * (role.is_data and site.origin.how == "literal")
                cost += Resizing.OPERATION * min(site.operations, 8) + Resizing.SWAPPED_WINDOW * (
                    role.is_window or role.is_parameter
                )
                cost += Resizing.SWAPPED_LOOSELY * (scene.clash.relation != "equal")
                pair = f"{syntax.brief(left)} and {syntax.brief(right)}"
                reason = f"{pair} are in the wrong order: {size_reason(scene, site)}"
                repair = f"swap at {left.offsets}" * (not (role.is_data or role.is_input))
                edits = syntax.swap(left, right)
                yield Candidate(cost, f"swap {pair}", edits, site.span, reason, repair=repair, guessed=True)


def _measures(scene: Scene, site: Site, batch: bool) -> list[str]:
    """Ways to read the size that is needed at `site` from a tensor that is at hand there."""
    needed = scene.opposite(site)
    call = syntax.call_around(site.span)
    subject = call and syntax.subject_of(call)
    own = [subject.text] if subject and isinstance(subject.node, ast.Name) and subject != site.span else []
    operands = [(operand.span.text, operand.shape) for operand in scene.finding.operands if operand.span]
    earlier = [(step.name, step.shape) for lineage in scene.lineages for step in lineage if step.name]
    behind = (step for given in scene.finding.steps for step in ancestors(given))
    earlier += [
        (step.name, step.shape) for step in behind if step.name and any(is_same(needed, size) for size in step.shape)
    ]
    texts = [
        size_from(name, site.span, scene.dialect, list(shape).index(needed))
        for name, shape in operands + earlier
        if needed in (shape[:1] if batch else shape) and name.isidentifier() and syntax.is_bound(name, site.span)
    ]
    function = next((node for node in syntax.around(site.span) if isinstance(node, ast.FunctionDef)), None)
    if function is not None and is_batch(needed):
        is_method = isinstance(syntax.index_of(site.span.source).parents[function], ast.ClassDef)
        given = [argument.arg for argument in function.args.args[is_method:]]
        texts += [size_from(name, site.span, scene.dialect, 0) for name in given[:1]]
    if call is not None and syntax.name_of(call.node) in RESHAPES:
        texts = [size_from(name, site.span, scene.dialect, 0) for name in own]
    return list(dict.fromkeys(texts))[:2]


def _sizes_in(call: Span) -> list[Span]:
    assert isinstance(call.node, ast.Call)
    given = map(call.of, syntax.spread([*call.node.args, *(keyword.value for keyword in call.node.keywords)]))
    return [span for span in given if span.last_size is not None or syntax.integer_in(span.node) is not None]


def take_from_tensor(scene: Scene) -> Iterator[Candidate]:
    """A fixed count of samples gives way to the tensor's own."""
    # Where a full batch and a short one pass, no one number is right.
    short_sides = {site.side for site in scene.sites if site.origin.how == "short-batch"}
    varies = bool(short_sides) or any(site.origin.how == "index" for site in scene.sites)
    for site in scene.sites:
        call = syntax.call_around(site.span)
        if call is None or site.origin.how not in ("literal", "name") or site.side in short_sides:
            continue
        name, written = syntax.name_of(call.node), _sizes_in(call)
        if site.span not in written or name in ("DataLoader", "batch", "fit", "predict", "evaluate"):
            continue
        first, batch = site.span == written[0], is_batch(site.size) or is_batch(scene.opposite(site))
        counts = batch or (varies and (name == "range" or (first and not name[:1].isupper())))
        cost = Cost.OBVIOUS if counts else Cost.LAST_RESORT
        repair = "follow the batch" * (bool(short_sides) and first and (name == "range" or not site.operations))
        if name in RESHAPES and first and all(size.text != "-1" for size in written):
            rows = [operand.shape[0] for operand in scene.finding.operands if operand.shape]
            equation = scene.clash and Equation(scene.clash, {site.span})
            fits = equation and rows and isinstance(rows[0], int) and equation.holds(int(rows[0]))
            # A size that was read from a shape is no fixed number, and -1 would only hide why it is wrong.
            fixed = site.origin.how == "literal" or not syntax.is_in_function(site.span)
            texts, cost = ["-1"], Cost.OBVIOUS if fits and fixed else cost
            repair = "follow the batch" if (fits and batch) or scene.code == "negative-size" else repair
        elif name == "placeholder":
            texts, cost = ["None"] * (_row_of(site.span)[:1] == [site.span] and not site.operations), Cost.EVIDENT
        else:
            readable = first if name in RESHAPES else site.operations < 2 or name == "range"
            texts, cost = _measures(scene, site, batch) if readable else [], cost + Extra.SECOND_CHOICE
        yield from (_replacing(scene, site, text, cost)._replace(repair=repair) for text in texts)


def split_unevenly(scene: Scene) -> Iterator[Candidate]:
    """TensorFlow has no array_split, but it takes the size of each piece."""
    clash = scene.clash if scene.code == "split-size" and scene.dialect == "tf" else None
    if clash and clash.relation == "divides" and isinstance(clash.left, int) and isinstance(clash.right, int):
        for site in scene.sites if 1 < clash.left <= min(MAX_PIECES, clash.right) else ():
            if site.side == 0 and not site.operations and syntax.call_around(site.span) == scene.place:
                each, extra = divmod(int(clash.right), int(clash.left))
                sizes = str([each + (piece < extra) for piece in range(clash.left)])
                cost = Cost.UNLIKELY if site.span.source.python else Cost.CERTAIN
                yield Candidate(cost, f"split into {sizes}", [Edit.replace(site.span, sizes)], site.span)


MOVES = (split_unevenly, solve, exchange, take_from_tensor)
