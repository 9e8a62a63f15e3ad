"""Control flow inside a graph: cond, while_loop, and operations that only order others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorcli.binding.deferred import substituted
from tensorcli.binding.nests import flatten, is_nested, mapped, packed, require_same_form
from tensorcli.binding.rows import Routine
from tensorcli.binding.usage import usage
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.tf.graph import recording
from tensorcli.dialects.tf.graph.api import as_tensor, tf
from tensorcli.dialects.tf.graph.arrays import TensorArray
from tensorcli.dialects.tf.graph.graphs import Operation
from tensorcli.dialects.tf.graph.recording import is_building
from tensorcli.dialects.tf.graph.subgraphs import Subgraph, either_of, like, node_over, tensors_in
from tensorcli.dialects.tf.graph.unranked import static_sizes, unranked
from tensorcli.dialects.tf.mode import Mode, in_graph_mode
from tensorcli.lang.protocols import call, listed
from tensorcli.shapes import equal, shape_text, symbol
from tensorcli.values import Failure, LimitPassed, Tensor, Unknown, current, fail, operand, warn
from tensorcli.values.calls import values_in

RUN_PASSES = 100_000
CHECK_PASSES = 100  # of a loop whose shapes keep changing


def _decided(predicate: Any) -> bool | None:
    if not isinstance(predicate, Tensor):
        return None if isinstance(predicate, Unknown) else bool(predicate)
    if equal(predicate.count, 1) is False:
        named = operand(predicate, "the condition")
        message = f"a condition must be one value, and {named.name} is {shape_text(predicate.shape)}"
        fail("not-scalar", message, named, hints=["tf.where chooses element by element"], raises="ValueError")
    return None if predicate.data is None else bool(predicate.data.item())


def _joined(first: object, second: object, why: str) -> Any:
    require_same_form(first, second, "what one branch gives", "what the other gives")

    def join(left: Any, right: Any) -> object:
        if isinstance(left, TensorArray):
            return left._holding(like(max(left[0], right[0], key=lambda flow: len(flow.shape or ())), why=why))
        if left is None or right is None:
            return None
        if len({getattr(side, "dtype", None) for side in (left, right)} - {None}) > 1:
            fail("dtype", f"one branch gives {left.dtype} and the other {right.dtype}", raises="TypeError")
        return either_of(left, right, why)

    return mapped(join, first, second)


def _choose(yes: Callable[[], object], no: Callable[[], object], predicate: object) -> object:
    answer = _decided(predicate)
    if answer is not None:
        return yes() if answer else no()
    results, failures = [], []
    for branch in (yes, no):
        try:
            results.append(branch())
        except Failure as failure:
            failures.append(failure)
    if not results:
        raise failures[0]
    for failed in failures:
        failed.diagnostic.severity = "warning"
        failed.diagnostic.hints.append("only one branch fails, and which one runs depends on the data")
        current().emit(failed.diagnostic)
    return _joined(results[0], results[-1], "unknown")


def cond(pred: object, true_fn: object = None, false_fn: object = None) -> object:
    """Runs one of two functions. In a graph both are built, and must give the same kinds of tensor."""
    if not is_building():
        if (answer := _decided(pred)) is not None:
            return call(true_fn if answer else false_fn)
        return _choose(lambda: tensors_in(call(true_fn)), lambda: tensors_in(call(false_fn)), pred)
    _decided(pred)
    branches = [Subgraph(true_fn), Subgraph(false_fn)]
    only_effects = any(isinstance(branch.returned, Operation) for branch in branches)
    if only_effects:
        return node_over(branches, lambda yes, no, p: _choose(_effect(yes), _effect(no), p), as_tensor(True), pred)
    result = node_over(branches, _choose, _joined(branches[0].outputs, branches[1].outputs, "placeholder"), pred)
    return result[0] if type(result) in (list, tuple) and len(result) == 1 else result


def _effect(branch: Callable[[], object]) -> Callable[[], object]:
    return lambda: (branch(), as_tensor(True))[1]


def case(pred_fn_pairs: object, default: object = None) -> object:
    """Runs the function of the first condition that holds."""
    pairs = list(pred_fn_pairs.items()) if isinstance(pred_fn_pairs, dict) else listed(pred_fn_pairs)
    if not pairs or (len(pairs) == 1 and default is None):
        return call(pairs[0][1] if pairs else default)
    predicate, function = pairs[0]
    return cond(predicate, function, lambda: case(pairs[1:], default))


def require_invariant(before: object, after: object) -> None:
    """A graph's loop has one static shape for each thing that it carries."""
    require_same_form(flatten(before), flatten(after), "what enters the loop", "what one pass gives")
    for entering, leaving in zip(flatten(before), flatten(after)):
        if not (isinstance(entering, Tensor) and isinstance(leaving, Tensor)):
            continue
        wanted, given = operand(entering, "before"), operand(leaving, "after one pass")
        if entering.dtype != leaving.dtype:
            message = f"a value enters the loop as {entering.dtype}, and one pass makes it {leaving.dtype}"
            if current().state(Mode).tracing or not usage().called.isdisjoint(("run", "eval", "train")):
                fail("dtype", message, wanted, given, raises="ValueError")
            warn(
                "dtype", message, wanted, given, hints=["TensorFlow 1 refuses this as soon as a session runs anything"]
            )
        pairs = list(zip(entering.shape, leaving.shape))
        bad = [axis for axis, (old, new) in enumerate(pairs) if isinstance(old, int) and equal(old, new) is False]
        if bad or entering.rank != leaving.rank:
            fail(
                "shape-mismatch",
                f"a value enters the loop as {shape_text(entering.shape)},"
                f" and one pass makes it {shape_text(leaving.shape)}",
                wanted,
                given,
                figure=Comparison(wanted, given, bad, "a loop's values keep their static shapes"),
                clash=Clash(*pairs[bad[0]]) if bad else None,
                hints=["while_loop's shape_invariants can leave a size open, with None"],
                raises="ValueError",
            )


def _passed(body: object, state: Any) -> Any:
    result = tensors_in(call(body, *state))
    if len(flatten(result)) != len(flatten(state)):
        require_same_form(state, result if is_nested(result) else [result], "what enters the loop", "what a pass gives")
    return packed(state, iter(flatten(result)))


def _shapes(state: object) -> list[object]:
    return [getattr(value, "shape", None) for value in values_in(state, 6)]


def _repeat(condition: object, body: object, state: Any, limit: object) -> object:
    shapes_only = current().shapes_only
    most = None if limit is None else as_tensor(limit).data
    for passes in range(CHECK_PASSES if shapes_only else RUN_PASSES):
        answer = _decided(call(condition, *state))
        if answer is False or (most is not None and passes >= most):
            return state
        before, state = state, _passed(body, state)
        if answer is None or (limit is not None and most is None) or (shapes_only and passes > 3):
            if _shapes(before) == _shapes(state):
                return substituted(state, lambda value: like(value, why="unknown"))
            if answer is None and passes:
                break
    else:
        if not shapes_only:
            raise LimitPassed(f"this while_loop is past the limit of {RUN_PASSES:,} passes")
    earlier = values_in(before, 6)
    return substituted(state, lambda value: either_of(next(earlier), value, "unknown"))


def _loosened(value: Any, invariant: object) -> object:
    if not isinstance(value, Tensor):
        return value
    sizes = static_sizes(invariant, value.dialect)
    if sizes is None:
        return unranked(value.dtype)
    require_invariant(like(value, sizes), value)
    return like(value, sizes)


def while_loop(
    cond: object, body: object, loop_vars: object, shape_invariants: object = None, maximum_iterations: object = None
) -> object:
    """Repeats `body` while `cond` holds. In a graph, what it carries keeps its static shapes."""
    state = tensors_in(loop_vars if isinstance(loop_vars, list | tuple) else [loop_vars])
    if is_building():
        static = state
        if shape_invariants is not None:
            static = mapped(_loosened, state, shape_invariants)
        graphs = [
            Subgraph(cond, *static),
            Subgraph(lambda *values: _passed(body, packed(state, iter(flatten(values)))), *static),
        ]
        require_invariant(static, graphs[1].outputs)
        state = node_over(graphs, _repeat, mapped(_after_loop, static, graphs[1].outputs), state, maximum_iterations)
    else:
        state = _repeat(cond, body, state, maximum_iterations)
    return state[0] if len(state) == 1 and in_graph_mode() else state


def _after_loop(entering: Any, leaving: Any) -> object:
    if not isinstance(entering, TensorArray):
        return like(entering)
    flow = leaving[0]
    grows = leaving[2] and isinstance(flow, Tensor) and flow.shape
    return leaving._holding(like(flow, (symbol(), *flow.shape[1:]) if grows else None))


def group(*inputs: object) -> object:
    """One operation that runs all of these."""
    return recording.group(*inputs) if is_building() else None


def with_dependencies(dependencies: object, output_tensor: object) -> object:
    """A tensor that is ready only when these have run."""
    with tf.control_dependencies(dependencies):
        return tf.identity(output_tensor)


def printed(input_: object, data: object) -> object:
    """Its first argument, once the others have been computed."""
    return with_dependencies(flatten(data), input_)


def together(tensors: object, control_inputs: object) -> list[object]:
    """The same tensors, each of which is ready only when all are."""
    after = [*listed(tensors), *listed(control_inputs or ())]
    return [with_dependencies(after, tensor) for tensor in listed(tensors)]


ROWS = [
    Routine(
        "cond", cond, "pred, true_fn=None, false_fn=None, *, strict=False, fn1: true_fn = None, fn2: false_fn = None"
    ),
    Routine("case", case, "pred_fn_pairs, default=None, exclusive: _ = False, strict=False"),
    Routine(
        "while_loop",
        while_loop,
        "cond, body, loop_vars, shape_invariants=None, parallel_iterations: _ = 10, back_prop: _ = True,"
        " swap_memory: _ = False, *, maximum_iterations=None, return_same_structure=False",
    ),
    Routine("group no_op", group),
    Routine("compat.v1.with_dependencies", with_dependencies),
    Routine("compat.v1.Print", printed, "input_, data, message: _ = None, first_n: _ = None, summarize: _ = None"),
    Routine("tuple", together, "tensors, name: _ = None, control_inputs=()"),
]
