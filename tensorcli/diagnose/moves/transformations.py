"""Moves on a function that jit, grad or vmap traces: which arguments are static or mapped, and what it returns."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import combinations

from tensorcli.diagnose import syntax
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.diagnose.spelling import modules_for_fixes
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.diagnostics import Operand
from tensorcli.source import Edit, Span

MAX_STATIC = 3

_SHARED = re.compile(r"(\w+_)?([Wb]\d?|w\d?|bias|params?|theta|variables|model)")
_KEY = re.compile(r"\w*(key|rng)s?")


def _jits(scene: Scene, names: set[str]) -> Iterator[Span]:
    """Each decorator or call that compiles a function with these parameters."""
    nodes = syntax.nodes_in(scene.place.source)
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda)):
        if names <= {parameter.arg for parameter in (*function.args.args, *function.args.kwonlyargs)}:
            for decorator in getattr(function, "decorator_list", ()):
                if "jit" in map(syntax.name_of, (decorator, *getattr(decorator, "args", ()))):
                    yield scene.place.of(decorator)
            for call in syntax.calls_named(scene.place.source, "jit"):
                if any(
                    first is function or syntax.name_of(first) == getattr(function, "name", None)
                    for first in call.args[:1]
                ):
                    yield scene.place.of(call)


def _with_static(jit: Span, names: tuple[str, ...]) -> list[Edit]:
    present = syntax.keyword_in(jit.node, "static_argnames") if isinstance(jit.node, ast.Call) else None
    texts = [jit.of(node).text for node in syntax.spread([present.value] if present else [])]
    texts += [f'"{name}"' for name in names]
    option = "static_argnames=" + (f"({', '.join(texts)})" if texts[1:] else texts[0])
    if isinstance(jit.node, ast.Call):
        return syntax.with_argument(jit, option)
    modules = syntax.modules_in(jit.source)
    partial = modules.get("functools.partial") or ("functools" in modules and f"{modules['functools']}.partial")
    edits = syntax.wrap(jit, f"{partial or 'partial'}({{}}, {option})")
    body = getattr(jit.source.tree, "body", [])
    imports = (node for node in body if isinstance(node, ast.Import | ast.ImportFrom))
    first = next((node for node in imports if getattr(node, "module", "") != "__future__"), body[0])
    margin = jit.source.text.rfind("\n", 0, min(jit.of(first).offsets[0], jit.offsets[0])) + 1
    return edits if partial else [Edit(jit.source, margin, margin, "from functools import partial\n"), *edits]


def make_static(scene: Scene) -> Iterator[Candidate]:
    """The culprits are the parameters that could be static."""
    # What is compared may be a counter, for each value of which the function would be compiled again.
    is_compared = any(operand.dtype == "bool" and operand.step for operand in scene.finding.operands)
    culprits = scene.finding.culprit.split() if scene.code in ("traced-value", "argument-type") else []
    for count in range(1, MAX_STATIC + 1) if not is_compared else ():
        for names in combinations(culprits, count):
            for jit in _jits(scene, set(names)):
                listed, cost = " and ".join(names), Cost.EVIDENT + Extra.AGREEING_PLACE * (count - 1)
                reason = f"jit traces {listed}, which is not among its static arguments"
                yield Candidate(cost, f"make {listed} static", _with_static(jit, names), jit, reason, kind="static")


def trace_the_call(scene: Scene) -> Iterator[Candidate]:
    """`jnp.exp` for `np.exp` or `math.exp`."""
    modules, owner = modules_for_fixes(scene.place.source), getattr(scene.place.node, "func", None)
    while isinstance(owner, ast.Attribute):
        owner = owner.value
    is_untraced = isinstance(owner, ast.Name) and owner.id in (modules.get("numpy"), modules.get("math"))
    if scene.code == "traced-value" and owner and is_untraced and "jnp" in modules:
        old, new = scene.place.of(owner), modules["jnp"]
        title, reason = f"use {new}, not {old.text}", f"{old.text} needs values, and {new} can be traced"
        yield Candidate(Cost.CERTAIN, title, [Edit.replace(old, new)], old, reason, kind="traceable")


def return_a_scalar(scene: Scene) -> Iterator[Candidate]:
    """Only a loss is averaged. The slopes of any other function may be wanted one by one."""
    for label in scene.finding.labels if scene.code == "not-scalar" and scene.finding.operands else ():
        function = next((node.name for node in syntax.around(label.span) if isinstance(node, ast.FunctionDef)), "")
        if {*scene.finding.operands[0].shape} == {1}:
            edits, reason = syntax.wrap(label.span, "{}.squeeze()"), "this is one number, but it still has an axis"
            yield Candidate(Cost.CERTAIN, "drop the axes of the result", edits, label.span, reason, repair="squeeze")
        elif "loss" in function + label.span.text:
            edits, reason = syntax.wrap(label.span, "{}.mean()"), "this is a loss for each sample"
            yield Candidate(Cost.PLAUSIBLE, "average the loss", edits, label.span, reason)


def _maker_of(call: Span, name: str) -> Span | None:
    """The call of this transformation that made the function which is called here."""
    function = call.of(getattr(call.node, "func", call.node))
    made = syntax.definition_of(function) or function
    return made if isinstance(made.node, ast.Call) and syntax.name_of(made.node) == name else None


def allow_a_pair(scene: Scene) -> Iterator[Candidate]:
    """Only where the program unpacks the further result, since a pair would else stand for the loss or the gradient."""
    target = getattr(next(syntax.around(scene.place), None), "targets", [None])[0]
    if scene.code == "not-scalar" and isinstance(target, ast.Tuple) and target.elts:
        grad = _maker_of(scene.place, "value_and_grad" if isinstance(target.elts[0], ast.Tuple) else "grad")
        if grad is not None:
            reason = "without has_aux=True, the function may return nothing beside its scalar"
            yield Candidate(Cost.EVIDENT, "add has_aux=True", syntax.with_argument(grad, "has_aux=True"), grad, reason)


def _is_shared(own: Operand, other: Operand) -> bool:
    """Whether it is made to meet one sample of the other. Counts of samples that differ are another mistake."""
    return not own.shape or (own.shape[0] in other.shape[1:] and other.shape[0] not in own.shape)


def choose_mapped(scene: Scene) -> Iterator[Candidate]:
    """An argument that all samples share is not mapped, but each sample needs a random key of its own."""
    node, operands = scene.place.node, scene.finding.operands
    if scene.code not in ("mapped-size", "rank") or not isinstance(node, ast.Call):
        return
    if (vmap := _maker_of(scene.place, "vmap")) is None or not isinstance(vmap.node, ast.Call):
        return
    given = [scene.place.of(argument) for argument in node.args]
    keys = [span for span in given if _KEY.fullmatch(syntax.name_of(span.node))]
    fitting = [own.span for own in operands if all(_is_shared(own, other) for other in operands if other is not own)]
    shared = [span for span in given if span in fitting or _SHARED.fullmatch(syntax.name_of(span.node))]
    shared = [span for span in given if span not in keys and (span in shared or isinstance(span.node, ast.Constant))]
    if shared and len(vmap.node.args) == 1 and not syntax.keyword_in(vmap.node, "in_axes"):
        option = f"in_axes={tuple(None if span in shared else 0 for span in given)}"
        reason = f"without in_axes every argument is mapped, and so is {syntax.brief(shared[0])}"
        yield Candidate(Cost.LIKELY, f"add {option}", syntax.with_argument(vmap, option), vmap, reason)
    data = [span.text for span in given if span not in (*keys, *shared) and isinstance(span.node, ast.Name)]
    modules = modules_for_fixes(scene.place.source)
    for key in keys if data and "jax" in modules else ():
        made, title = syntax.definition_of(key) or key, f"split a key for each row of {data[0]}"
        if isinstance(made.node, ast.Call) and syntax.name_of(made.node) == "split" and len(made.node.args) == 1:
            edits = syntax.with_argument(made, f"len({data[0]})")
            yield Candidate(Cost.LIKELY, title, edits, made, "split gives two keys unless it is told how many")
        edits = syntax.wrap(key, f"{modules['jax']}.random.split({{}}, len({data[0]}))")
        yield Candidate(Cost.PLAUSIBLE, title, edits, key, f"{syntax.brief(key)} is one key, and vmap runs along it")


MOVES = (make_static, trace_the_call, return_a_scalar, allow_a_pair, choose_mapped)
