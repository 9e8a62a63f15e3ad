"""Holding a value to its declared type. What is known is checked, and what is unknown is supplied."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple, NoReturn

from tensorcli.diagnostics import Clash, Diagnostic, Label, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.lang.declared.types import Axis, Declared, size_of
from tensorcli.lang.frames import ABSENT, Frame
from tensorcli.lang.natives import type_name
from tensorcli.shapes import Expr, Shape, Size, Step, equal, less, shape_text, size_text, symbol, symbols_in
from tensorcli.shapes.algebra import local_symbol, open_size
from tensorcli.source import Span
from tensorcli.values import Failure, Tensor, Unknown, current, dtypes, require_equal
from tensorcli.values.open_tensor import DTYPES, Cases, Choice, FileDecides, OpenTensor, any_rank, blank, teach
from tensorcli.values.require import stretches
from tensorcli.values.trials import in_each_case
from tensorcli.values.unknown import Gap, resolved

MAX_STEPS_BACK = 500


class Bound(NamedTuple):
    """What a name stands for: one size, or with a star several."""

    sizes: Shape
    where: Span
    stretches: bool = False
    cases: Cases | None = None  # in place of `sizes`, for an open number of axes


class Guesses:
    """The tensors whose library or dtype a declaration left open. What fails on that account may be no error."""

    def __init__(self) -> None:
        self.libraries: set[Step] = set()
        self.dtypes: set[Step] = set()
        current().explainers.append(self.doubted)

    def doubted(self, found: Diagnostic) -> Diagnostic:
        if found.code in ("attribute", "argument-type", "arguments", "type"):
            guessed, hint = self.libraries, "say whose tensor it is, as in np.float32[N] or torch.float32[N]"
        elif found.code == "dtype" and _of_one_kind(found.operands):
            guessed, hint = self.dtypes, "name its exact dtype, as Float64 or Int32 does"
        else:
            return found
        steps = [*found.steps, *(operand.step for operand in found.operands if operand.step)]
        for step in steps:
            if step in guessed and step.span is not None:
                found.severity = "unsupported"
                found.labels.append(Label(step.span, "declared here"))
                found.hints.append(f"this may come from a guess about the declared tensor: {hint}")
                break
            steps += step.parents if len(steps) < MAX_STEPS_BACK else ()
        return found


def _of_one_kind(operands: Sequence[Operand]) -> bool:
    kinds = [dtypes.kind(operand.dtype) for operand in operands if operand.dtype]
    return len(kinds) > 1 and len(set(kinds)) == 1


class Match:
    """One declaration, written at `where`, for the value that is called `subject` and written at `place`."""

    reads_variables = False  # a name is first of all a variable
    promises = False  # it must hold for all the sizes that the arguments may have

    def __init__(self, frame: Frame, names: dict[str, Bound], where: Span, subject: str, place: Span | None) -> None:
        self.frame, self.names, self.where, self.subject, self.place = frame, names, where, subject, place

    def _variable(self, name: str) -> object:
        found = self.frame.lookup(name)
        return None if found is ABSENT else found

    def _named(self, name: str) -> object:
        if self.reads_variables:
            found = self.frame.lookup(name)
            if isinstance(found, int | Expr) or (isinstance(found, Unknown) and found.kind is int):
                return found
            if name in current().symbols and name not in self.names:
                return current().symbols[name]
        return self.names[name].sizes[0] if name in self.names else None

    def _size(self, axis: Axis) -> Size | None:
        return None if axis.formula is None else size_of(axis.formula, self._named, self._variable)

    def may_hold(self, value: Tensor, declared: Declared) -> bool:
        """Whether nothing speaks against it. This binds and assumes nothing."""
        pairs = _paired(value.shape, declared.axes)
        if pairs is None or (declared.dtypes is not None and value.dtype not in declared.dtypes):
            return False
        names = dict(self.names)
        trial = Match(self.frame, names, self.where, "", None)
        for axis, sizes in pairs:
            if not axis.many and not (axis.stretches and equal(sizes[0], 1) is not False):
                wanted = trial._size(axis)
                if wanted is not None and equal(sizes[0], wanted) is False:
                    return False
                names.setdefault(axis.name or "", Bound(sizes, self.where))
        return True

    def held(self, value: object, declared: Declared) -> object:
        """`value`, or the tensor that takes its place if it is unknown."""
        value = resolved(value)
        if isinstance(value, OpenTensor):
            self._bind_star(value, declared)
        stars = {name: bound.cases for name, bound in self.names.items() if bound.cases is not None}
        if isinstance(value, OpenTensor) and isinstance(value.gap, FileDecides):
            self._check_each_case(value, declared._replace(dtypes=None), stars)  # the declaration knows the file
        elif isinstance(value, OpenTensor) or (isinstance(value, Tensor) and stars and declared.rank is None):
            self._check_each_case(value, declared, stars)
        elif isinstance(value, Tensor):
            self._check(value, declared)
        elif isinstance(value, Unknown) and value.shape is not None:
            self._check_shape(Operand(self.subject, value.shape, "", self.place), declared)
        if not isinstance(value, Unknown) or value.kind is not None or value.node is not None:
            return value
        return value if isinstance(value, Cases) and declared.rank is None else self._supplied(value, declared)

    def _bind_star(self, value: OpenTensor, declared: Declared) -> None:
        for at, axis in enumerate(declared.axes):
            if axis.many and axis.name and not axis.stretches:
                fitting = {key: _paired(tensor.shape, declared.axes) for key, tensor in value.cases.items()}
                cases = Cases(
                    value.gap, value.choice, {key: pairs[at][1] if pairs else () for key, pairs in fitting.items()}
                )
                self.names.setdefault(f"*{axis.name}", Bound((), self.where, cases=cases))

    def _check(self, value: Tensor, declared: Declared) -> None:
        given = Operand(self.subject, value.shape, value.dtype, self.place, value.step)
        self._check_shape(given, declared)
        if declared.dtypes is not None and value.dtype not in declared.dtypes:
            self._refuse(given, declared, f"is {value.dtype}", code="dtype")

    def _check_each_case(self, value: object, declared: Declared, stars: dict[str, Cases]) -> None:
        """A name is bound if it comes out the same in each."""
        names, outcomes = self.names, list[dict[str, Bound]]()

        def check(tensor: Tensor, *shapes: Shape) -> None:
            self.names = names | {name: Bound(sizes, names[name].where) for name, sizes in zip(stars, shapes)}
            self._check(tensor, declared)
            outcomes.append(self.names)

        try:
            in_each_case(check, value, *stars.values())
        finally:
            self.names = names
        for name, bound in outcomes[0].items() if outcomes else ():
            named = all(found.name for size in bound.sizes for found in symbols_in(size))
            if named and all(other.get(name) == bound for other in outcomes):
                names.setdefault(name, bound)

    def _check_shape(self, given: Operand, declared: Declared) -> None:
        pairs = _paired(given.shape, declared.axes)
        if pairs is None:
            rank = len(given.shape)
            self._refuse(given, declared, f"is {shape_text(given.shape)}, with {rank} ax{'ies'[rank != 1]}s")
        # A formula may use a name that a later axis binds.
        for at in sorted(range(len(pairs)), key=lambda at: pairs[at][0].name is None):
            axis, sizes = pairs[at]
            start = sum(len(before) for _, before in pairs[:at])
            if axis.many:
                self._check_many(axis, sizes, start, given, declared)
            elif not (axis.stretches and equal(sizes[0], 1)):
                self._check_one(axis, sizes[0], start, given, declared)

    def _check_one(self, axis: Axis, size: Size, at: int, given: Operand, declared: Declared) -> None:
        wanted = self._size(axis)
        if wanted is None:
            if axis.name and self._named(axis.name) is None and not (axis.stretches and equal(size, 1) is None):
                self.names[axis.name] = Bound((size,), self.where)
        elif self._are_apart(size, wanted, axis) or not _agree(size, wanted, axis):
            assert axis.formula is not None
            name, number = ast.unparse(axis.formula), size_text(wanted)
            problem = f"has {size_text(size)} on axis {at}" + f", where {name} is {number}" * (name != number)
            self._refuse(given, declared, problem, at, Clash(size, wanted), axis.name)

    def _are_apart(self, size: Size, wanted: Size, axis: Axis) -> bool:
        """Whether annotations alone gave both sizes, by two names. A result cannot take them for one."""
        symbols = [side.symbol for side in (size, wanted) if isinstance(side, Expr)]
        if (
            not self.promises
            or axis.stretches
            or sum(bool(found and found.name and found != found.name) for found in symbols) < 2
        ):
            return False
        named = [bound.sizes for bound in self.names.values()]
        return (size,) in named and (wanted,) in named and equal(size, wanted) is None

    def _check_many(self, axis: Axis, sizes: Shape, start: int, given: Operand, declared: Declared) -> None:
        if axis.name is None:
            return
        name = f"*{axis.name}"
        old = self.names.setdefault(name, Bound(sizes, self.where, axis.stretches))
        problem = f"has {shape_text(sizes)} for {name}, which is {shape_text(old.sizes)}"
        longer = len(sizes) - len(old.sizes)
        if (longer > 0 and not old.stretches) or (longer < 0 and not axis.stretches):
            self._refuse(given, declared, problem, clash=Clash(longer, 0), name=name)  # the same at any rank
        merged: list[Size] = []
        for back, (new, known) in enumerate(zip_longest(sizes[::-1], old.sizes[::-1], fillvalue=1), 1):
            if old.stretches and equal(known, 1) is not False:
                known = new if known == 1 else known if new == 1 else symbol()
            elif not _agree(new, known, axis):
                self._refuse(given, declared, problem, start + len(sizes) - back, Clash(new, known), name)
            merged.insert(0, known)
        self.names[name] = Bound(tuple(merged), old.where, old.stretches and axis.stretches)

    def _expected(self, given: Operand, declared: Declared) -> Shape:
        """The declared shape, with a name standing for itself where it has no size yet."""
        sizes: list[Size] = []
        for axis in declared.axes:
            if axis.many:
                known = self.names.get(f"*{axis.name}")
                sizes += (
                    known.sizes
                    if known and known.cases is None
                    else [symbol() for _ in range(len(given.shape) + 1 - len(declared.axes))]
                )
            else:
                size = self._size(axis)
                sizes.append(symbol(axis.name) if size is None else size)
        return tuple(sizes)

    def _refuse(
        self,
        given: Operand,
        declared: Declared,
        problem: str,
        at: int | None = None,
        clash: Clash | None = None,
        name: str | None = None,
        code: str = "declared-shape",
    ) -> NoReturn:
        labels = [Label(self.where, "declared here")]
        bound = self.names.get(name or "")
        if bound is not None and bound.where != self.where:
            sizes = shape_text(bound.sizes) if name and name[0] == "*" else size_text(bound.sizes[0])
            labels.append(Label(bound.where, f"{name} is {'named' if sizes == name else sizes} here"))
        found = Diagnostic("error", code, f"{given.name} is declared as {declared.text}, and {problem}", clash=clash)
        found.operands, found.labels, found.shapes = [given], labels, [given.shape]
        if code == "declared-shape":
            expected = Operand("declared", self._expected(given, declared))
            found.operands.append(expected)
            found.shapes.append(expected.shape)
            found.figure = Comparison(expected, given, [] if at is None else [at])
        raise Failure(found, "TypeError")

    def refuse_type(self, value: object, text: str) -> NoReturn:
        what = f"{value!r}, of {value.dialect.title}" if isinstance(value, Tensor) else f"a {type_name(value)}"
        message = f"{self.subject} is declared as {text}, and is {'None' if value is None else what}"
        labels = [Label(self.where, "declared here")]
        raise Failure(Diagnostic("error", "declared-shape", message, labels=labels), "TypeError")

    def _new_size(self, name: str) -> Size:
        """The names of a comment or a script are symbols of the whole run. Those of a function are the call's own."""
        size = symbol(name) if self.reads_variables or self.frame.kind != "function" else local_symbol(name)
        self.names[name] = Bound((size,), self.where)
        return size

    def _supplied_size(self, axis: Axis) -> Size:
        for node in _names_in(axis.formula):
            if self._named(node.id) is None:
                self._new_size(node.id)
        size = None if axis.stretches else self._size(axis)
        return open_size() if size is None or less(size, 0) else size

    def _supplied_star(self, axis: Axis, gap: Gap) -> Cases:
        """The sizes of `...` or `*name`, for each number of axes that it may have."""
        known = self.names.get(f"*{axis.name}")
        if known is not None and not (known.stretches or axis.stretches):
            return known.cases or Cases(gap, Choice([0]), {0: known.sizes})
        choice = any_rank()
        sizes = tuple(open_size() for _ in range(max(choice.keys)))
        cases = Cases(gap, choice, {key: sizes[:key] for key in choice.keys})
        if axis.name and not axis.stretches:
            self.names[f"*{axis.name}"] = Bound((), self.where, cases=cases)
        return cases

    def _supplied(self, value: Unknown, declared: Declared) -> object:
        own = getattr(value, "dialect", None)
        dialect = own or self.frame.runtime.host.dialect(declared.library or self.library())
        if dialect is None:
            return value
        likely = dict.fromkeys((dialect.default_float, dialect.default_int, *DTYPES, *dtypes.NAMES))
        possible = likely if isinstance(value.gap, FileDecides) else getattr(value, "dtypes", likely)
        options = [name for name in likely if name in possible and name in (declared.dtypes or DTYPES)]
        if not options:
            return value
        gap = Gap(f"nothing more is declared of {self.subject}", False)
        star = next((at for at, axis in enumerate(declared.axes) if axis.many), len(declared.axes))
        cases = Cases(gap, Choice([0]), {0: value.shape or ()})
        before: list[Size] = []
        after: list[Size] = []
        if value.shape is None or declared.rank is not None:
            sizes = [self._supplied_size(axis) for axis in declared.axes if not axis.many]
            before, after = sizes[:star], sizes[star:]
            for size, known in zip(sizes, value.shape or ()):
                require_equal(known, size)
            cases = (
                self._supplied_star(declared.axes[star], gap)
                if declared.rank is None
                else Cases(gap, Choice([0]), {0: ()})
            )
        tensors = {key: blank((*before, *middle, *after), options[0], dialect) for key, middle in cases.cases.items()}
        guesses = current().state(Guesses)
        for tensor in tensors.values():
            step = tensor.step = Step("declared", self.where, tensor.shape, tensor.dtype)
            step.dialect, step.name = dialect.name, self.subject if self.subject.isidentifier() else None
            if declared.library is None and own is None:
                guesses.libraries.add(step)
            if options[1:]:
                guesses.dtypes.add(step)
        # Within one kind, such as Float, the usual dtype is taken.
        kinds = {dtypes.kind(name) for name in options}
        supplied = OpenTensor(gap, cases.choice, tensors, options if len(kinds) > 1 else options[:1]).learnt()
        if value.single:
            teach(value, supplied)
        return supplied

    def library(self) -> str:
        """For a declaration that names none."""
        return ""


def _agree(size: Size, wanted: Size, axis: Axis) -> bool:
    return stretches(size, wanted) if axis.stretches else require_equal(size, wanted) is not None


def _names_in(formula: ast.AST | None) -> list[ast.Name]:
    if isinstance(formula, ast.BinOp):
        return _names_in(formula.left) + _names_in(formula.right)
    return [formula] if isinstance(formula, ast.Name) else []


def _paired(shape: Shape, axes: Sequence[Axis]) -> list[tuple[Axis, Shape]] | None:
    """Each declared axis with its sizes, or None if the rank does not fit."""
    spare = len(shape) - sum(not axis.many for axis in axes)
    if spare < 0 or (spare and not any(axis.many for axis in axes)):
        return None
    pairs, start = [], 0
    for axis in axes:
        end = start + (spare if axis.many else 1)
        pairs.append((axis, shape[start:end]))
        start = end
    return pairs


class Names:
    """What the variables of one call, or of one script, have bound. A line that runs again binds its names anew."""

    def __init__(self) -> None:
        self.bound: dict[str, Bound] = {}

    def for_line(self, frame: Frame, where: Span) -> dict[str, Bound]:
        kept = {
            name: bound
            for name, bound in self.bound.items()
            if bound.where.offsets != where.offsets and bound.where.source is where.source
        }
        # What one way of a branch binds says nothing of the other.
        if frame.runtime.branching == frame.branching:
            self.bound = kept
        return kept


def names_of(frame: Frame) -> Names:
    frame.sizes = frame.sizes or Names()
    return frame.sizes
