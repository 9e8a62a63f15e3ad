"""Moves on a size: solve for it, swap it with its neighbour, or take it from a tensor."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from tensorcli.diagnose import syntax
from tensorcli.diagnose.arithmetic import factors_of
from tensorcli.diagnose.plausibility import Role, confusion
from tensorcli.diagnose.reasons import size_reason
from tensorcli.diagnose.scene import Candidate, Scene, Site, is_same
from tensorcli.diagnose.solving import Equation
from tensorcli.diagnose.spelling import size_from
from tensorcli.diagnose.syntax import RESHAPES
from tensorcli.diagnose.weights import Cost, Extra, Resizing
from tensorcli.ops.suspicions.history import ancestors, is_batch
from tensorcli.shapes import Size, at_most, origin_of, root_of
from tensorcli.source import Edit, Span

MAX_SOLVED = 48
MAX_PIECES = 8

_NOT_ABOUT_SIZES = ("not-scalar", "batch-of-one")
_FOLLOW_THE_BATCH = "follow the batch"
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
    kind = title if site.span.text == "1" else ""  # too common a number to have twins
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


def _names_for(scene: Scene, site: Site, value: int, anywhere: bool) -> list[str]:
    """How the program itself writes `value` on the other side of the clash, or else `anywhere` at its top level."""
    others = [other for other in scene.sites if other.side != site.side and other.size == value]
    spans = [other.span for other in others if other.origin.how == "name" or isinstance(other.span.node, ast.BinOp)]
    texts = [span.text for span in spans if syntax.is_in_scope(span, site.span)]
    if anywhere:
        texts += [name for name, held in scene.variables.items() if isinstance(held, int) and held == value > 4]
    return [text for text in dict.fromkeys(texts) if text != site.span.text and "\n" not in text][:2]


def _are_related(size: Span, other: str) -> bool:
    """Whether the program divides one name by the other, as `heads // kv_heads`, and so means them to differ."""
    ratios = (
        node
        for node in syntax.nodes_in(size.source)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.FloorDiv)
    )
    return any({ast.unparse(node.left), ast.unparse(node.right)} == {size.text, other} for node in ratios)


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


def _adjusted(scene: Scene, site: Site, value: int) -> str | None:
    """A product gains the factor that it lacks, a width doubles after a join, and a table gains one row."""
    assert scene.clash is not None and isinstance(site.size, int)
    if site.origin.how == "*" and site.size and value % site.size == 0:
        missing = value // site.size
        return f"{site.span.text} * {missing}" if missing in factors_of(scene.opposite(site)) else None
    root = root_of(scene.opposite(site))
    too_few = site.side == 1 and scene.clash.relation == "at-most"
    too_few &= scene.code == "index-range" or syntax.name_of(site.span.node) in ("max", "len")
    joined = root is not None and root.how == "+" and not isinstance(getattr(root.span, "node", None), ast.BinOp)
    if (
        joined
        and scene.clash.relation == "equal"
        and value in (2 * site.size, 3 * site.size)
        and isinstance(site.span.node, syntax.ATOMS)
    ):
        return f"{site.span.text} * {value // site.size}"
    grown = joined and root is not None and site.size in root.parents
    return f"{site.span.text} + 1" if value == site.size + 1 and (grown or too_few) else None


def _without_an_operand(scene: Scene, site: Site, equation: Equation) -> Iterator[Candidate]:
    """`dim * 2` becomes `dim`. In an index the arithmetic is the point, so it stays."""
    node = site.span.node
    indexing = isinstance(next(syntax.around(site.span)), ast.Subscript) and scene.code == "index-range"
    if isinstance(node, ast.BinOp) and any(map(syntax.integer_in, (node.left, node.right))) and not indexing:
        for operand, size in zip((node.left, node.right), site.origin.parents):
            named = any(isinstance(part, ast.Name) for part in syntax.walk(operand))
            if named and isinstance(size, int) and equation.holds(int(size)):
                yield _replacing(
                    scene, site, site.span.of(operand).text, Cost.OBVIOUS + Resizing.OPERATION * site.operations, size
                )


def solve(scene: Scene) -> Iterator[Candidate]:
    for site in _written(scene):
        assert scene.clash is not None and isinstance(site.size, int)
        old, role, equation = int(site.size), Role(scene, site), Equation(scene.clash, {site.span})
        inner = isinstance(next(syntax.around(site.span)), ast.BinOp)
        yield from _without_an_operand(scene, site, equation)
        for rank, value in enumerate(equation.solutions(old)):
            # One piece always fits, and so does one element in each.
            whole = scene.clash.relation == "divides" and value in (1, scene.clash.right) and site.side == 0
            if whole and (old > 2 or value == 1):
                continue
            cost = (
                role.cost_of(value)
                + rank * Extra.SECOND_CHOICE
                + Resizing.COLLAPSED * (value <= 1 < old and site.operations > 0 and not role.is_window)
            )
            if site.origin.how == "literal":
                names = _names_for(scene, site, value, False) if value > 2 and not role.setting else []
                yield from (
                    _replacing(scene, site, name, cost + Extra.SLIGHT * inner - Resizing.NAMED, value) for name in names
                )
                yield _replacing(scene, site, str(value), cost + Extra.SLIGHT * inner, value)
                yield from _with_neighbours(scene, site, value, cost + Extra.ORDER)
            elif not inner:
                names = _names_for(scene, site, value, True)
                for name in names:
                    yield _replacing(
                        scene, site, name, cost + Extra.SLIGHT + Resizing.RELATED * _are_related(site.span, name), value
                    )
                words = _in_own_words(scene, site, value) or _adjusted(scene, site, value)
                # Numbers in the place of names would not survive other sizes.
                if words and syntax.reads_in(site.span.node) and not re.search("[A-Za-z]", words):
                    words = None
                yield _replacing(
                    scene,
                    site,
                    words or str(value),
                    cost + (-Resizing.OWN_WORDS if words else Resizing.BARE_NUMBER),
                    value,
                )


def _row_of(span: Span) -> list[Span]:
    """The sizes that are written side by side with this one."""
    holder = next(syntax.around(span))
    if isinstance(holder, ast.keyword):
        return [span.of(keyword.value) for keyword in getattr(next(syntax.around(span.of(holder))), "keywords", [])]
    return [span.of(node) for node in (holder.args if isinstance(holder, ast.Call) else getattr(holder, "elts", []))]


def _with_neighbours(scene: Scene, site: Site, value: int, cost: float) -> Iterator[Candidate]:
    """The other side of a square, which will clash next."""
    equals = [span for span in _row_of(site.span) if syntax.integer_in(span.node) == site.size]
    if len(equals) > 1:
        edits = [Edit.replace(span, str(value)) for span in equals]
        yield Candidate(cost, f"change {site.size} to {value}", edits, site.span, size_reason(scene, site, value))


def copy_count(scene: Scene) -> Iterator[Candidate]:
    """A count that left no origin, as that of a split's pieces, is looked for in the failing statement."""
    if scene.clash is None or scene.code != "unpack":
        return
    sides = scene.clash[:2]
    for node in syntax.walk(syntax.statement_of(scene.place).node):
        if isinstance(node, ast.Constant) and syntax.integer_in(node) == sides[0]:
            span = scene.place.of(node)
            yield Candidate(
                Cost.PLAUSIBLE, f"change {sides[0]} to {sides[1]}", [Edit.replace(span, str(sides[1]))], span
            )


def solve_together(scene: Scene) -> Iterator[Candidate]:
    """Equal numbers in one list, as the sides of a square image, change together."""
    groups: dict[tuple[ast.AST, Size], list[Site]] = {}
    for site in _written(scene):
        if site.origin.how == "literal":
            groups.setdefault((next(syntax.around(site.span)), site.size), []).append(site)
    for (_, old), (first, *others) in groups.items():
        assert scene.clash is not None and isinstance(old, int)
        spans = [first.span, *(site.span for site in others)]
        for value in Equation(scene.clash, spans).solutions(int(old))[:1] if others else ():
            edits, reason = [Edit.replace(span, str(value)) for span in spans], size_reason(scene, first, value)
            yield Candidate(Role(scene, first).cost_of(value), f"change {old} to {value}", edits, first.span, reason)


def _parts_a_square(left: Span, right: Span) -> bool:
    """Whether a swap would separate two equal sizes, which are most likely the sides of an image."""
    row = _row_of(left)
    texts, at = [span.text for span in row], row.index(left)
    return texts[max(at - 1, 0) : at] == [left.text] or texts[at + 2 : at + 3] == [right.text]


def exchange(scene: Scene) -> Iterator[Candidate]:
    for site in _written(scene):
        assert scene.clash is not None
        for left, right in pairwise(_row_of(site.span)):
            value = (right if left == site.span else left).last_size
            if site.span not in (left, right) or not isinstance(value, int) or value == site.size or value < 1:
                continue
            role, call = Role(scene, site), syntax.call_around(site.span)
            if role.setting or isinstance(next(syntax.around(left)), ast.keyword):
                continue
            if (
                scene.clash.relation == "at-most"
                and at_most(scene.clash.left + 1, value)
                and site.side == 1
                and not (role.is_data or role.is_input)
            ):
                continue  # any larger number would do
            if call and syntax.name_of(call.node) in _RANGES and left.node in getattr(call.node, "args", ()):
                continue
            if Equation(scene.clash, {site.span}).holds(int(value)):
                # Numbers that stand for a data set are facts, and the code around them is the likelier mistake.
                data = role.is_data * (Resizing.SWAPPED_DATA if site.origin.how == "literal" else Extra.SECOND_CHOICE)
                cost = (
                    Cost.EVIDENT
                    + Resizing.OPERATION * min(site.operations, 8)
                    + data
                    + (value == 1) * site.operations
                    + role.is_window
                )
                cost += Extra.MISFIT * _parts_a_square(left, right)
                title = f"swap {syntax.brief(left)} and {syntax.brief(right)}"
                reason = f"{syntax.brief(left)} and {syntax.brief(right)} are in the wrong order: "
                # The arguments of a layer are its design, and the sizes of data are facts.
                in_shape = isinstance(next(syntax.around(left)), ast.Tuple | ast.List)
                repair = f"{title} at {left.offsets}" * (
                    in_shape and not (role.is_window or role.is_data or role.is_input)
                )
                reason += size_reason(scene, site)
                yield Candidate(cost, title, syntax.swap(left, right), site.span, reason, repair=repair)


def _measures(scene: Scene, site: Site, batch: bool) -> Iterator[str]:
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
        is_method = isinstance(syntax.parents_in(site.span.source)[function], ast.ClassDef)
        given = [argument.arg for argument in function.args.args[is_method:]]
        texts += [size_from(name, site.span, scene.dialect, 0) for name in given[:1]]
    if call is not None and syntax.name_of(call.node) in RESHAPES:
        texts = [size_from(name, site.span, scene.dialect, 0) for name in own]
    return iter(list(dict.fromkeys(texts))[:2])


def take_from_tensor(scene: Scene) -> Iterator[Candidate]:
    """A fixed count of samples gives way to the tensor's own."""
    short = any(site.origin.how in ("short-batch", "index") for site in scene.sites)
    for site in scene.sites:
        call = syntax.call_around(site.span)
        if call is None or not isinstance(call.node, ast.Call) or site.origin.how not in ("literal", "name"):
            continue
        name, subject = syntax.name_of(call.node), syntax.subject_of(call)
        written = syntax.spread([*call.node.args, *(keyword.value for keyword in call.node.keywords)])
        written = [
            node for node in written if call.of(node).last_size is not None or syntax.integer_in(node) is not None
        ]
        if site.span.node not in written or name in ("DataLoader", "batch", "fit", "predict", "evaluate"):
            continue
        if any(other.origin.how == "short-batch" and other.side == site.side for other in scene.sites):
            continue  # this is the size of the data set
        first, root = site.span.node is written[0], root_of(scene.opposite(site))
        batch = Role(scene, site).is_batch or is_batch(site.size) or (root is not None and root.how == "short-batch")
        cost = (
            Cost.OBVIOUS
            if batch or (short and (name == "range" or (first and not name[:1].isupper())))
            else Cost.LAST_RESORT + confusion(scene)
        )
        # A full batch and a short one pass through here, so no one number is right.
        varies = any(other.origin.how == "short-batch" for other in scene.sites)
        repair = _FOLLOW_THE_BATCH * (varies and first and (name == "range" or not site.operations))
        if name in RESHAPES and not any(syntax.integer_in(node) == -1 for node in written):
            shapes = [operand.shape for operand in scene.finding.operands if operand.span == subject]
            keeps_samples = first and scene.clash and Equation(scene.clash, {site.span}).holds
            fits = keeps_samples and any(s and isinstance(s[0], int) and keeps_samples(int(s[0])) for s in shapes)
            yield _replacing(scene, site, "-1", Cost.OBVIOUS if fits else cost if first else Cost.LAST_RESORT)._replace(
                repair=_FOLLOW_THE_BATCH if fits and batch else repair
            )
        elif name == "placeholder":
            holder = scene.holder_of(site.size)
            if first and not site.operations and (holder is None or holder[1] == 0):
                yield _replacing(scene, site, "None", Cost.EVIDENT)._replace(repair=repair)
        elif (first and name in RESHAPES) or (name not in RESHAPES and (site.operations < 2 or name == "range")):
            yield from (
                _replacing(scene, site, text, cost + Extra.SECOND_CHOICE)._replace(repair=repair)
                for text in _measures(scene, site, batch)
            )


def stop_sooner(scene: Scene) -> Iterator[Candidate]:
    """A loop that reads one past its counter ends one pass earlier."""
    ahead = any(isinstance(node, ast.BinOp) for node in syntax.walk(getattr(scene.place.node, "slice", ast.Pass())))
    for site in scene.sites if scene.code == "index-range" and ahead else ():
        call = syntax.call_around(site.span)
        if call is not None and isinstance(call.node, ast.Call) and syntax.name_of(call.node) == "range":
            end = call.of(call.node.args[len(call.node.args) > 1])
            reason = "the last pass of this loop reads past the end"
            yield Candidate(Cost.LIKELY, "end the loop one pass earlier", syntax.wrap(end, "{} - 1"), end, reason)


def split_unevenly(scene: Scene) -> Iterator[Candidate]:
    """TensorFlow has no array_split, but it takes the size of each piece."""
    clash = scene.clash if scene.code == "split-size" and scene.dialect == "tf" else None
    if (
        clash is None
        or clash.relation != "divides"
        or not isinstance(clash.left, int)
        or not isinstance(clash.right, int)
    ):
        return
    for site in scene.sites if 1 < clash.left <= min(MAX_PIECES, clash.right) else ():
        if site.side == 0 and not site.operations and syntax.call_around(site.span) == scene.place:
            each, extra = divmod(int(clash.right), int(clash.left))
            sizes = str([each + (piece < extra) for piece in range(clash.left)])
            yield Candidate(
                Cost.UNLIKELY if site.span.source.python else Cost.LIKELY,
                f"split into {sizes}",
                [Edit.replace(site.span, sizes)],
                site.span,
            )


MOVES = (split_unevenly, solve, copy_count, solve_together, exchange, take_from_tensor, stop_sooner)
