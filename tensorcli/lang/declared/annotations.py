"""jaxtyping's annotations. Only the parts of an annotation that lead to one are read, and the rest is never run."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.attributes import class_path, get_attribute
from tensorcli.lang.declared.matching import Bound, Match, names_of
from tensorcli.lang.declared.types import Axis, Declared, Malformed, formula_of
from tensorcli.lang.expressions import at, evaluate
from tensorcli.lang.frames import ABSENT, Frame, runtime
from tensorcli.source import Source, Span
from tensorcli.source.memo import per_node
from tensorcli.values import Failure, NotFollowed, Object, Tensor, Unknown, current, dtypes, fail
from tensorcli.values.calls import with_items
from tensorcli.values.modules import Module
from tensorcli.values.operands import span_of

if TYPE_CHECKING:
    from tensorcli.lang.functions import Function

ENFORCED = "__type_checked__"  # the attribute of a function that a type checker wraps

_KINDS = {"Bool": "b", "Int": "i", "UInt": "u", "Integer": "iu", "Float": "f", "Complex": "c", "Inexact": "fc"}
_KINDS |= {"Real": "iuf", "Num": "iufc"}
_EXACT = [f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)]
_EXACT += ["Float16", "BFloat16", "Float32", "Float64", "Complex64", "Complex128"]
_PLAIN = ("None", "int", "float", "bool", "str", "complex")
_SEQUENCES = ("list", "List", "Sequence")


class Family(Object):
    """`Float`, which `[Tensor, "b d"]` makes a type."""

    def __init__(self, name: str, members: Sequence[str] | None) -> None:
        vars(self).update(_name=name, _dtypes=members)

    def __getitem__(self, key: object) -> ArrayType:
        if not (isinstance(key, tuple) and len(key) == 2):
            fail("declaration", f"{self._name} takes a class and axes, as in [Tensor, 'b d']", raises="ValueError")
        if not isinstance(key[1], str):
            return ArrayType(Declared(f"{self._name}[...]", self._dtypes, None, [Axis(None, many=True)]))
        return self._of(key[0], key[1], (class_path(key[0]) or "...").rpartition(".")[2])

    def _of(self, array: object, text: str, array_text: str) -> ArrayType:
        """`array` is a class, its dotted name, or a type that gets further leading axes."""
        members, path = self._dtypes, array if isinstance(array, str) else class_path(array)
        library = path.partition(".")[0] if path and path.endswith(("Tensor", "ndarray", "Array")) else None
        try:
            axes = _axes(text)
            if isinstance(array, ArrayType):
                _, inner, library, more = array._declared
                members = inner if members is None else [name for name in members if inner is None or name in inner]
                axes += tuple(more)
            if sum(axis.many for axis in axes) > 1:
                raise Malformed("only one `...` or `*name` may stand in a shape")
        except Malformed as problem:
            fail("declaration", f'in "{text}", {problem}', raises="ValueError")
        return ArrayType(Declared(f'{self._name}[{array_text}, "{text}"]', members, library, axes))

    _name: str
    _dtypes: Sequence[str] | None


FAMILIES = {
    **{name: Family(name, [d for d in dtypes.NAMES if dtypes.kind(d) in kinds]) for name, kinds in _KINDS.items()},
    **{name: Family(name, [name.lower()]) for name in _EXACT},
    "Shaped": Family("Shaped", None),
}


@lru_cache(maxsize=1024)
def _axes(text: str) -> tuple[Axis, ...]:
    axes = []
    for word in text.split():
        if "," in word and "(" not in word:
            raise Malformed("axes are separated by spaces, not by commas")
        if "..." in word and word != "...":
            raise Malformed("`...` stands by itself")
        word = "*_" if word == "..." else word
        marks = word[: len(word) - len(word.lstrip("#*_?"))]
        word = word[len(marks) :].partition("=")[2] if word.count("=") == 1 else word[len(marks) :]
        marks += word[: len(word) - len(word.lstrip("#*_?"))]
        word = word.lstrip("#*_?")
        if word.endswith("#") or len(set(marks)) < len(marks):
            raise Malformed("each of # * and _ goes once, before a name")
        if not word.isidentifier() and word and {*marks} & {*"*_"}:
            raise Malformed(f"only a name can follow {marks}")
        formula = ast.Name(word) if word.isidentifier() else _formula(word)
        axes.append(Axis(None if {*marks} & {*"_?"} else formula, "*" in marks, "#" in marks))
    return tuple(axes)


def _formula(word: str) -> ast.expr | None:
    try:
        return formula_of(word)
    except Malformed:  # jaxtyping reads it only when it checks a value
        return None


class ArrayType(Object):
    def __init__(self, declared: Declared) -> None:
        self._declared = declared

    def _has_instance(self, value: object) -> bool:
        place = current().span
        assert place is not None
        match = Match(Frame("module", place.source, None), {}, place, "", None)
        return isinstance(value, Tensor) and _is_of(value, self._declared) and match.may_hold(value, self._declared)

    def __or__(self, other: object) -> Unknown:
        return Unknown("a union of array types is read only in an annotation", harmless=True)

    __ror__ = __or__


class OneOf(NamedTuple):
    options: Sequence[Form]
    plain: bool  # a value that is no tensor may do


class Items(NamedTuple):
    forms: Sequence[Form | None]
    alike: bool  # any number of them


Form = Declared | OneOf | Items


class Annotation(NamedTuple):
    form: Form
    where: Span


def of_function(definition: ast.FunctionDef, frame: Frame) -> dict[str, Annotation]:
    """By parameter, and "return"."""
    written = definition.args
    nodes = {each.arg: each.annotation for each in written.posonlyargs + written.args + written.kwonlyargs}
    found = {name: read(node, frame) for name, node in (nodes | {"return": definition.returns}).items()}
    if written.vararg and (each := read(written.vararg.annotation, frame)):
        found[written.vararg.arg] = each._replace(form=Items([each.form], alike=True))
    return {name: annotation for name, annotation in found.items() if annotation}


def read(node: ast.expr | None, frame: Frame) -> Annotation | None:
    if node is None:
        return None
    try:
        form = _form(node, frame, node)
    except Failure as failure:
        # Python does not evaluate these, so the program runs on.
        lazy = isinstance(node, ast.Constant) or frame.kind == "function" or "annotations" in _imports(frame.source)
        if not lazy:
            raise
        current().emit(Diagnostic("warning", "declaration", failure.diagnostic.message, frame.place(node)))
        return None
    # As mere text, it is no subscript for a fix to edit.
    return form and Annotation(form, frame.source.between(*frame.place(node).offsets))


def _imports(source: Source) -> dict[str, str]:
    return _imported(source.tree)


@per_node
def _imported(tree: ast.AST) -> dict[str, str]:
    """Each name that an import would bind, even under `if TYPE_CHECKING`."""
    found: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            home = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            found |= {alias.asname or alias.name: home + alias.name for alias in node.names}
    return found


def _meaning(node: ast.expr, frame: Frame) -> object:
    """The value of a dotted name, or else its path."""
    if isinstance(node, ast.Name):
        found = frame.lookup(node.id)
        if found is ABSENT and not frame.source.python:
            found = frame.runtime.host.calculator_name(node.id)
        path = _imports(frame.source).get(node.id)
        found = path if found is ABSENT or isinstance(found, Unknown) else found
    elif isinstance(node, ast.Attribute):
        owner = _meaning(node.value, frame)
        try:
            found = get_attribute(owner, node.attr) if isinstance(owner, Module | type) else None
        except (Failure, NotFollowed):
            found = None
        if isinstance(owner, str) or (isinstance(owner, Module) and isinstance(found, Unknown)):
            found = f"{getattr(owner, 'name', owner)}.{node.attr}"
    else:
        return None
    return FAMILIES.get(found.removeprefix("jaxtyping."), found) if isinstance(found, str) else found


def _form(node: ast.expr, frame: Frame, whole: ast.expr) -> Form | None:
    """`whole` is the annotation in the source, of which `node` may be a part that was quoted."""
    match node:
        case ast.Constant(value=str(text)):
            try:
                return _form(formula_of(text), frame, ast.copy_location(ast.Constant(text), whole))
            except Malformed:
                return None
        case ast.BinOp(op=ast.BitOr()):
            return _union([node.left, node.right], frame, whole)
        case ast.Subscript():
            parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            if (made := _array_type(node, frame, whole)) is not None:
                return made._declared
            name = ast.unparse(node.value).rpartition(".")[2]
            if name in ("Optional", "Union"):
                return _union([*parts, *[ast.Constant(None)] * (name == "Optional")], frame, whole)
            if name in ("Annotated", "Final") and parts:
                return _form(parts[0], frame, whole)
            if name in ("tuple", "Tuple", *_SEQUENCES):
                alike = name in _SEQUENCES or [ast.unparse(part) for part in parts[1:]] == ["..."]
                forms = [_form(part, frame, whole) for part in (parts[:1] if alike else parts)]
                return Items(forms, alike) if any(forms) else None
            return None
    alias = _meaning(node, frame)
    return alias._declared if isinstance(alias, ArrayType) else None


def _array_type(node: ast.expr, frame: Frame, whole: ast.expr) -> ArrayType | None:
    if not isinstance(node, ast.Subscript) or not isinstance(family := _meaning(node.value, frame), Family):
        return None
    at(whole, frame)
    if not isinstance(node.slice, ast.Tuple) or len(node.slice.elts) != 2:
        return family[None]
    array, axes = node.slice.elts
    if isinstance(axes, ast.Constant):
        text: object = axes.value
    elif isinstance(axes, ast.JoinedStr) and not isinstance(whole, ast.Constant):
        text = evaluate(axes, frame)
    else:
        text = frame.lookup(axes.id) if isinstance(axes, ast.Name) else None
    if not isinstance(text, str):
        return None
    return family._of(_array_type(array, frame, whole) or _meaning(array, frame), text, ast.unparse(array))


def _union(parts: Sequence[ast.expr], frame: Frame, whole: ast.expr) -> Form | None:
    options: list[Form] = []
    plain = False
    for part in parts:
        form = _form(part, frame, whole)
        if form is None and not {*ast.unparse(part).split(" | ")} <= {*_PLAIN}:
            return None  # it may be any tensor
        options += form.options if isinstance(form, OneOf) else [form] if form else []
        plain |= form is None or (isinstance(form, OneOf) and form.plain)
    return OneOf(options, plain) if options else None


def _is_of(value: Tensor, declared: Declared) -> bool:
    dialect = declared.library and runtime().host.dialect(declared.library)
    return not dialect or value.dialect is dialect or value.dialect.traits.is_any_array


def _held(value: Any, form: Form | None, match: Match, enforced: bool) -> object:
    """If it is `enforced`, a type checker also refuses a value of another class."""
    if isinstance(form, OneOf):
        return _held(value, _chosen(value, form, match), match, enforced)
    if isinstance(form, Items):
        if isinstance(value, Unknown) and value.can_open() and not form.alike:
            value = tuple(value.derived() for _ in form.forms)
        if not isinstance(value, list | tuple) or not (form.alike or len(value) == len(form.forms)):
            if isinstance(value, Tensor | tuple) or (enforced and value is None):
                match.refuse_type(value, "a sequence" if form.alike else f"a tuple of {len(form.forms)}")
            return value
        items, written = [], getattr(match.place and match.place.node, "elts", ())
        for position, item in enumerate(value):
            place = match.place.of(written[position]) if match.place and len(written) == len(value) else None
            # A type checker looks at one item of a list, so the items need not agree on a name.
            names = dict(match.names) if form.alike else match.names
            inner = Match(match.frame, names, match.where, f"item {position} of {match.subject}", place)
            inner.promises = match.promises
            items.append(_held(item, form.forms[0 if form.alike else position], inner, enforced))
        return value if all(new is old for new, old in zip(items, value)) else with_items(value, items)
    if form is None:
        return value
    foreign = not _is_of(value, form) if isinstance(value, Tensor) else value is None or type(value) in (list, tuple)
    if enforced and (foreign or (form.library and isinstance(value, int | float | str))):
        match.refuse_type(value, form.text)
    return match.held(value, form)


def _chosen(value: object, union: OneOf, match: Match) -> Form | None:
    """The one option that `value` has to meet, if there is one."""
    if isinstance(value, Tensor):
        arrays = [form for form in union.options if isinstance(form, Declared)]
        fitting = [form for form in arrays if match.may_hold(value, form)]
        alike = sorted(arrays, key=lambda form: form.rank != value.rank)
        return None if fitting[1:] else (fitting or alike or union.options)[0]
    if isinstance(value, list | tuple):
        sequences = [form for form in union.options if isinstance(form, Items)]
        return sequences[0] if len(sequences) == 1 else None
    decided = isinstance(value, Unknown) or not union.plain
    return union.options[0] if decided and len(union.options) == 1 else None


def hold_arguments(annotations: dict[str, Annotation], frame: Frame, enforced: bool) -> None:
    """The arguments of a call that has just begun are the names of `frame`."""
    names = names_of(frame).bound
    # Known values go first, since they give their sizes to the unknown ones.
    for name in sorted(annotations.keys() & frame.names.keys(), key=list(annotations).index):
        if not isinstance(frame.names[name], Unknown):
            _hold_argument(name, annotations[name], frame, names, enforced)
    for name, annotation in annotations.items():
        if isinstance(frame.names.get(name), Unknown):
            _hold_argument(name, annotation, frame, names, enforced)


def hold_fields(annotations: dict[str, Annotation], values: dict[str, object], scope: Frame | None = None) -> None:
    """Likewise outside a call. Each of `values` that is unknown is replaced."""
    frame = Frame("function", next(iter(annotations.values())).where.source, scope)
    frame.names = values
    hold_arguments(annotations, frame, enforced=False)


def _hold_argument(name: str, annotation: Annotation, frame: Frame, names: dict[str, Bound], enforced: bool) -> None:
    value = frame.names[name]
    defaulted = frame.function is not None and frame.function.defaults.get(name, ABSENT) is value
    match = Match(frame, names, annotation.where, name, span_of(value))
    frame.names[name] = _held(value, annotation.form, match, enforced and not defaulted)


def hold_variable(value: object, node: ast.AnnAssign, frame: Frame) -> object:
    annotation = read(node.annotation, frame)
    if annotation is not None and frame.kind == "class":
        frame.names.setdefault("_field_shapes", {})[ast.unparse(node.target)] = annotation
    if annotation is None or node.value is None:
        return value
    return _hold(value, annotation, ast.unparse(node.target), node.value, frame)


def hold_result(value: object, node: ast.Return, function: Function, frame: Frame) -> object:
    subject = f"the result of {function.name}"
    return _hold(value, function.declared["return"], subject, node.value or node, frame, function)


def _hold(
    value: object, annotation: Annotation, subject: str, node: ast.AST, frame: Frame, returning: Function | None = None
) -> object:
    names = names_of(frame).for_line(frame, annotation.where) if frame.function else {}
    at(node, frame, value)
    match = Match(frame, names, annotation.where, subject, frame.place(node))
    match.promises = returning is not None
    return _held(value, annotation.form, match, returning is not None and ENFORCED in returning.attributes)
