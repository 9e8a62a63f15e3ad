"""Einstein summation."""

from __future__ import annotations

import re
from collections.abc import Sequence
from string import ascii_letters
from typing import NoReturn

from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Einsum
from tensorcli.ops.accepts import need_kind, same_dtype, working
from tensorcli.ops.axes import counted
from tensorcli.ops.broadcast import broadcast_shapes, meet
from tensorcli.ops.layout import ordered_strides, packed_strides, strides_of
from tensorcli.ops.matmul import unyielding
from tensorcli.shapes import Shape, Size, product, size_text
from tensorcli.values import Array, DType, Tensor, build, current, fail, np, operand, require_equal, show, unsupported
from tensorcli.values.costs import count_mult_adds
from tensorcli.values.traits import traits

Term = list[str]  # the labels of one operand
DOTS = "..."
PLANNED_WORK = 20_000  # above this, NumPy's search for an order of products pays for itself


def _bad(message: str, *operands: Operand) -> NoReturn:
    fail("einsum", message, *operands, raises="ValueError")


def parse(equation: str) -> tuple[list[Term], Term | None]:
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = []
    for text in [*inputs.split(","), output]:
        if not re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", text):
            if traits().einsum_any_label and text.replace(DOTS, "").isalnum():
                unsupported("einsum labels other than letters are not supported")
            _bad(f"{text!r} is not a list of letters with at most one ...")
        terms.append(re.findall(r"\.\.\.|\w", text))
    return terms[:-1], terms[-1] if arrow else None


def _named(tensors: Sequence[Tensor]) -> list[Operand]:
    return [operand(tensor, f"operand {n + 1}") for n, tensor in enumerate(tensors)]


def _split(term: Term, x: Tensor, position: int) -> tuple[list[tuple[str, Size]], Shape]:
    """Each label with its size, and the sizes that the dots stand for."""
    labels = [label for label in term if label != DOTS]
    spare = x.rank - len(labels)
    if spare < 0 or (spare and DOTS not in term):
        named, text = operand(x, f"operand {position + 1}"), ("" if len(max(term, key=len, default="")) < 2 else " ")
        _bad(f"{text.join(term)!r} names {counted(len(labels), 'axis', 'axes')}, and {named.name} has {x.rank}", named)
    start = term.index(DOTS) if DOTS in term else 0
    return list(zip(labels, x.shape[:start] + x.shape[start + spare :])), x.shape[start : start + spare]


def _spread(term: Term, rank: int) -> Term:
    """A label for each axis."""
    return [each for label in term for each in [label] * (rank - len(term) + 1 if label == DOTS else 1)]


def _figure(tensors: Sequence[Tensor], terms: Sequence[Term]) -> Einsum:
    return Einsum(_named(tensors), [_spread(term, x.rank) for term, x in zip(terms, tensors)])


def _sizes(
    tensors: Sequence[Tensor], terms: Sequence[Term], labelled: Sequence[list[tuple[str, Size]]]
) -> dict[str, Size]:
    sizes: dict[str, Size] = {}
    holders: dict[str, int] = {}
    for position, pairs in enumerate(labelled):
        own: dict[str, Size] = {}
        for label, size in pairs:
            earlier = own.get(label, sizes.get(label, size))
            stretches = traits().einsum_broadcasts and label not in own
            met = meet(earlier, size) if stretches else require_equal(earlier, size)
            if met is None:
                named = _named(tensors)
                first = named[position if label in own else holders[label]]
                fail(
                    "einsum",
                    f"{label} is {size_text(earlier)} in {first.name} and {size_text(size)} in {named[position].name},"
                    " and a label stands for one size",
                    *named,
                    figure=_figure(tensors, terms)._replace(bad=label),
                    clash=Clash(earlier, size),
                    culprit=label,
                    hints=["NumPy and PyTorch would broadcast the 1"] * (label not in own and 1 in (earlier, size)),
                )
            if label not in own and (label not in sizes or met is not earlier):
                sizes[label], holders[label] = met, position
            own[label] = size
    return sizes


def _dtype(tensors: Sequence[Tensor], shared: bool, sums: bool) -> DType:
    for tensor in tensors:
        need_kind(tensor, "biufc" if traits().einsum_booleans else "iufc", "einsum")
        if tensor.dtype in traits().device_dependent_products:
            unsupported(f"einsum of {tensor.dtype} is not supported in {current().dialect.title}")
    if not traits().mixes_dtypes:
        return same_dtype("einsum", *tensors)
    if traits().promotes_products:
        return same_dtype("einsum", *map(unyielding, tensors))
    dtypes = {tensor.dtype for tensor in tensors}
    if sums and not dtypes <= {"float16", "bfloat16", "float32", "float64", "complex64", "complex128", "int64"}:
        unsupported("an einsum that sums booleans or short integers is not supported in PyTorch")
    if len(dtypes) > 1 and len(tensors) > 2:
        unsupported("an einsum of several dtypes is not supported in PyTorch")
    return same_dtype("einsum", *tensors) if shared else current().dialect.promote(*tensors)


def _implied_output(terms: Sequence[Term]) -> Term:
    labels = [label for term in terms for label in term if label != DOTS]
    return [DOTS, *sorted(label for label in labels if labels.count(label) == 1)]


def from_sublists(items: Sequence[object]) -> tuple[str, Sequence[object]]:
    """The equation and the operands of the form `einsum(a, [0, 1], b, [1, 2], [0, 2])`."""
    letters = sorted(ascii_letters)

    def term(labels: object) -> str:
        if not isinstance(labels, list | tuple) or not all(
            label is ... or label in range(len(letters)) for label in labels
        ):
            unsupported(f"einsum is supported with an equation as text, or with lists of labels below {len(letters)}")
        return "".join(DOTS if label is ... else letters[label] for label in labels)

    result = f"->{term(items[-1])}" if len(items) % 2 else ""
    return ",".join(map(term, items[1::2])) + result, items[:-1:2]


def _axes_under(label: str, dots: int) -> list[str]:
    """The label itself, or for the dots a label for each of their axes, counted from the last."""
    return [f"{DOTS}{axis}" for axis in range(-dots, 0)] if label == DOTS else [label]


def _torch_strides(shape: Shape, result: Term, terms: Sequence[Term], tensors: Sequence[Tensor]) -> Shape | None:
    """PyTorch gives a permuted view of a batched matrix product, or of its operands, which `view` may refuse."""
    if len(terms) > 2 or any(len(set(term)) < len(term) for term in terms):
        return None
    if len(terms) == 1 and not set(terms[0]) <= set(result):
        return None
    steps = [
        {label: step for label, size, step in zip(term, x.shape, strides_of(x)) if size != 1}
        for term, x in zip(terms, tensors)
    ]
    shared = steps[0].keys() & steps[1].keys() if len(terms) == 2 else set()
    if shared <= set(result):
        # An operand is first summed over the labels that it alone has, into a new tensor.
        packed = dict(zip(result, packed_strides(shape)))
        steps = [
            own if own.keys() <= packed.keys() else {key: packed[key] for key in own.keys() & packed} for own in steps
        ]
        return ordered_strides(shape, [tuple(own.get(label, 0) for label in result) for own in steps])
    both = [axis for axis, label in enumerate(result) if label in steps[0] and label in steps[1]]
    rows = [axis for axis, label in enumerate(result) if label in steps[0] and axis not in both]
    columns = [axis for axis in range(len(result)) if axis not in both + rows]
    swapped = rows and columns and columns[-1] < rows[0] and {*terms[0], *terms[1]} <= {*result, *shared}
    order = both + (columns + rows if swapped else rows + columns)
    return None if order == sorted(order) else packed_strides(shape, order)


def summation(terms: Sequence[Term], output: Term | None, tensors: Sequence[Tensor]) -> Tensor:
    """`terms` label the axes of `tensors`. A label may be any word."""
    if len(terms) != len(tensors):
        _bad(f"the equation has {counted(len(terms), 'operand')}, and the call has {len(tensors)}")
    labelled, dotted = zip(*(_split(term, x, n) for n, (term, x) in enumerate(zip(terms, tensors))))
    sizes = _sizes(tensors, terms, labelled)
    batch = broadcast_shapes(dotted, lambda: _named(tensors))
    result = _implied_output(terms) if output is None else output
    for label in result:
        if label != DOTS and label not in sizes:
            _bad(f"the result has {label}, which is in no operand")
        if result.count(label) > 1:
            _bad(f"the result has {label} twice")
    if batch and output is None and len(tensors) > 1 and not traits().einsum_implies_ellipsis:
        _bad("the operands have axes under ..., so TensorFlow needs the result written out, as in ->...")
    if batch and DOTS not in result and not traits().einsum_sums_ellipsis:
        _bad("the operands have axes under ..., so the result needs ... too; PyTorch would sum over them")
    if len(sizes) > len(ascii_letters):
        unsupported(f"an einsum of more than {len(ascii_letters)} labels is not supported")
    shape = tuple(size for label in result for size in (batch if label == DOTS else (sizes[label],)))
    gone = [label for label in sizes if label not in result]
    shared = any(sum(dict(pairs).get(label, 1) != 1 for pairs in labelled) > 1 for label in gone)
    dtype = _dtype(tensors, shared or bool(batch and DOTS not in result), bool(gone) or DOTS not in result)
    for end in range(1, len(terms)):  # each operand joins the product of those before it
        needed = {*result, *(label for term in terms[end:] for label in term)}
        live = {*terms[end], *(label for term in terms[:end] for label in term if end == 1 or label in needed)}
        count_mult_adds(*(size for label in live for size in (batch if label == DOTS else (sizes[label],))))
    work = product([*sizes.values(), *batch])
    letters = {DOTS: DOTS, **dict(zip(sizes, ascii_letters))}
    spelled = [
        "".join(map(letters.__getitem__, term)) for term in [*terms, result if DOTS in result else [DOTS, *result]]
    ]

    def kernel(*arrays: Array) -> Array:
        planned = isinstance(work, int) and work > PLANNED_WORK
        equation = f"{','.join(spelled[:-1])}->{spelled[-1]}"
        whole = np.einsum(equation, *(working(array, dtype) for array in arrays), optimize=planned)
        return np.asarray(whole if DOTS in result else np.sum(whole, tuple(range(len(batch))), whole.dtype))

    show(lambda: _figure(tensors, terms)._replace(output=_spread(result, len(shape)), result=shape))
    made = build(shape, dtype, kernel, *tensors, work=work)
    if traits().sorts_strides:
        spread = [[axis for label in term for axis in _axes_under(label, len(own))] for term, own in zip(terms, dotted)]
        made.strides = _torch_strides(
            made.shape, [a for label in result for a in _axes_under(label, len(batch))], spread, tensors
        )
    return made


def einsum(equation: str, *tensors: Tensor) -> Tensor:
    """A letter is one size everywhere. The result has the letters after ->, and the others are summed.

    >>> einsum("ij,jk->ik", [[1, 2], [3, 4]], [[1, 0, 1], [0, 1, 1]])
    """
    return summation(*parse(equation), tensors)
