"""Walking the first axis inside a graph: map_fn, scan and the folds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.deferred import is_deferred
from tensorcli.binding.nests import flatten, is_nested, mapped, require_same_form
from tensorcli.binding.operation import remember
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.tf.fitting import require_dtype
from tensorcli.dialects.tf.graph.api import ranked
from tensorcli.dialects.tf.graph.control import require_invariant
from tensorcli.dialects.tf.graph.recording import is_building
from tensorcli.dialects.tf.graph.subgraphs import Subgraph, like, node_over, tensors_in
from tensorcli.dialects.tf.policy import POLICY
from tensorcli.lang.protocols import call
from tensorcli.shapes import Size, all_known, size_text
from tensorcli.values import Tensor, Unknown, current, fail, operand, require_equal
from tensorcli.values.calls import values_in

EXACT_ROWS = 10_000
CHECK_ROWS = 4

Advance = Callable[[Any, Any], Any]  # (state, row) to (state, output)


def _elements(elems: object) -> Any:
    plain = isinstance(elems, list | tuple) and not any(True for _ in values_in(elems))
    return ranked(elems) if plain else mapped(ranked, elems)


def row_count(elems: object) -> Size:
    first, *others = tensors = flatten(elems)
    for tensor in tensors:
        if not tensor.shape:
            fail("rank", f"{operand(tensor).name} is a scalar, so it has no rows", operand(tensor), raises="ValueError")
    count: Size | None = first.shape[0]
    for other in others:
        if count is None or (count := require_equal(count, other.shape[0])) is None:
            left, right = operand(first, "one"), operand(other, "another")
            message = (
                f"{left.name} has {size_text(left.shape[0])} rows and {right.name} has {size_text(right.shape[0])}"
            )
            fail("shape-mismatch", message, left, right, clash=Clash(left.shape[0], right.shape[0]))
    assert count is not None
    return count


def any_row(elems: object, why: str = "placeholder") -> Any:
    def row(tensor: Tensor) -> Tensor:
        typical: Tensor = like(tensor, tensor.shape[1:], why)
        typical.draws = tensor.draws
        remember("row", tensor, typical)
        return typical

    return mapped(row, elems)


def stacked_like(count: Size, outputs: object, why: str = "placeholder") -> Any:
    def stacked(row: Any) -> object:
        whole = like(row) if isinstance(row, Unknown) else like(row, (count, *row.shape), why)
        remember("stack", row, whole)
        return whole

    return mapped(stacked, outputs)


def walk_rows(advance: Advance, state: object, elems: object, reverse: bool = False) -> tuple[Any, Any]:
    """The last state and the stacked outputs. One row stands for all where their values are not needed or known."""
    count, context = row_count(elems), current()
    known = all(tensor.has_data for tensor in flatten(elems))
    if not known or not isinstance(count, int) or not 0 < count <= (CHECK_ROWS if context.shapes_only else EXACT_ROWS):
        why = next((tensor.storage.absence for tensor in flatten(elems) if not tensor.has_data), "unknown")
        before = mapped(lambda value: like(value, why=why), state)
        after, output = advance(before, any_row(elems, why))
        if count != 1 and any(getattr(a, "shape", 0) != getattr(b, "shape", 0) for a, b in _paired(before, after)):
            advance(after, any_row(elems, why))  # it changed, so the second row may fail where the first did not
            unknown = Unknown("the state changes shape from row to row")
            return mapped(lambda _: unknown, after), mapped(lambda _: unknown, output)
        fixed = all(all_known(getattr(leaf, "shape", None) or ()) for leaf in flatten(output))
        if fixed or not (known and isinstance(count, int) and 0 < count <= EXACT_ROWS):  # else the values decide
            return mapped(lambda value: like(value, why=why), after), stacked_like(count, output, why)
    outputs = []
    for position in range(count)[:: -1 if reverse else 1]:
        state, output = advance(state, mapped(lambda tensor, at=position: _row(tensor, at), elems))
        outputs.append(output)
    stack = resolve(f"{flatten(elems)[0].dialect.library}.stack")
    return state, mapped(lambda *rows: stack(list(rows)), *outputs[:: -1 if reverse else 1])


def _paired(first: object, second: object) -> Any:
    return zip(flatten(first), flatten(second))


def _row(tensor: Tensor, position: int) -> object:
    return tensor.dialect.operate("__getitem__", tensor, position)


def map_fn(fn: object, elems: object, signature: object = None, checked: bool = False) -> Any:
    """Applies a function to each row, and stacks the results.

    >>> tf.map_fn(lambda row: row * 2, tf.constant([[1, 2], [3, 4]]))
    """
    elements = _elements(elems)
    if isinstance(signature, Unknown):
        raise signature.blocks()

    def run(function: object, rows: object) -> object:
        def advance(_: object, row: object) -> object:
            return (), declared(tensors_in(call(function, row)))

        return walk_rows(advance, (), rows)[1]

    def declared(outputs: Any) -> Any:
        if checked and signature is None:
            require_same_form(elements, outputs, "what is walked", "what the function gives (say so with dtype=)")
            for row, output in _paired(elements, outputs):
                if getattr(output, "dtype", None) not in (None, row.dtype) and not is_building():  # only a run checks
                    message = f"the function gives {output.dtype}, and map_fn expects the rows' own {row.dtype}"
                    fail("dtype", message, hints=[f"pass dtype=tf.{output.dtype}"], raises="InvalidArgumentError")
        elif checked and not is_nested(signature) and is_nested(outputs):
            return ranked(outputs)
        elif checked and isinstance(outputs, Tensor) and hasattr(signature, "is_floating") and not is_building():
            require_dtype(outputs, POLICY.to_dtype(signature), "this map_fn", "InvalidArgumentError")
        return outputs

    if not (
        is_building() or (is_deferred(elements) and all(t.node is None or t.node.graph for t in flatten(elements)))
    ):
        return run(fn, elements)
    count = row_count(elements)
    body = Subgraph(lambda row: declared(tensors_in(call(fn, row))), any_row(elements))
    static = stacked_like(count, body.outputs)
    for row, output in _paired(elements, static) if checked and signature is None else ():
        output.dtype = row.dtype
    return node_over([body], run, static, elements)


def scan(fn: object, elems: object, initializer: object = None, reverse: bool = False, fold: bool = False) -> Any:
    """Carries a state along the rows. A scan stacks every state, and a fold gives the last.

    >>> tf.scan(lambda total, x: total + x, tf.constant([1, 2, 3]))
    """
    elements = _elements(elems)
    start = None if initializer is None else tensors_in(initializer)

    def run(function: object, rows: Any, state: Any) -> object:
        waiting = state is None and all(tensor.has_data for tensor in flatten(rows))

        def advance(before: object, row: object) -> object:
            after = row if before == () and waiting else tensors_in(call(function, before, row))
            for old, new in _paired(before, after):
                if isinstance(old, Tensor) and not fold:
                    require_dtype(new, old.dtype, "this scan", "InvalidArgumentError")
            return after, () if fold else after

        small = not current().shapes_only and isinstance(count := row_count(rows), int) and 0 < count <= EXACT_ROWS
        waiting = waiting and small
        first = () if waiting else any_row(rows, "unknown") if state is None else state
        return walk_rows(advance, first, rows, reverse)[not fold]

    if not is_building():
        return run(fn, elements, start)
    count, state = row_count(elements), any_row(elements) if start is None else start
    body = Subgraph(fn, state, any_row(elements))
    require_invariant(state, body.outputs)
    return node_over([body], run, mapped(like, state) if fold else stacked_like(count, state), elements, start)


_LOOP = "parallel_iterations: _ = None, back_prop: _ = True, swap_memory: _ = False"

ROWS = [
    Routine(
        "map_fn",
        map_fn,
        f"fn, elems, dtype: signature = None, {_LOOP}, infer_shape: _ = True, name: _ = None,"
        " fn_output_signature: signature = None",
        checked=True,
    ),
    Routine("vectorized_map", map_fn, "fn, elems, fallback_to_while_loop: _ = True, warn: _ = True"),
    Routine("scan", scan, f"fn, elems, initializer=None, {_LOOP}, infer_shape: _ = True, reverse=False"),
    Routine("foldl", scan, f"fn, elems, initializer=None, {_LOOP}", fold=True),
    Routine("foldr", scan, f"fn, elems, initializer=None, {_LOOP}", fold=True, reverse=True),
]
