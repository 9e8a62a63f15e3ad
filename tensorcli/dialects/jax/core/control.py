"""The loops and branches of jax.lax. Each follows its function once, on tracers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from tensorcli.binding.rows import Entry, Routine
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.jax import boundary, promotion, trees
from tensorcli.dialects.jax.boundary import as_array, entered, made, one_slice
from tensorcli.dialects.jax.core.mapping import mapped_axes
from tensorcli.dialects.jax.tracing import Trace, traces_of, tracing
from tensorcli.lang.protocols import call, listed
from tensorcli.ops.accepts import need_rank
from tensorcli.ops.casts import cast
from tensorcli.ops.promotion import category
from tensorcli.shapes import Size
from tensorcli.values import Tensor, Unknown, dtypes, fail, operand, require_equal, unsupported
from tensorcli.values.recipes import values_of

Step = Callable[[object], object]
_CARRY = ("the carry that goes in", "the carry that comes out")


def _matched(roles: tuple[str, str], rule: str, first: object, second: object) -> object:
    """An array without values, that is like both."""

    def pair(left: Any, right: Any) -> object:
        if left is right and isinstance(left, Unknown):
            return left
        if trees.node_of(right) is not None and not trees.may_be_tree(left):
            trees.mapped(lambda leaf, _: leaf, right, left, roles=roles[::-1])
        left, right = as_array(left), as_array(right)
        if not isinstance(left, Tensor) or not isinstance(right, Tensor):
            for unknown in (side for side in (left, right) if isinstance(side, Unknown)):
                unknown.report()
                return unknown.derived()
            return left
        bad = [axis for axis, sizes in enumerate(zip(left.shape, right.shape)) if require_equal(*sizes) is None]
        if bad or left.rank != right.rank or left.dtype != right.dtype:
            one, other = (operand(x, role)._replace(name=role) for x, role in zip((left, right), roles))
            bad *= left.rank == right.rank
            fail(
                "dtype" if left.shape == right.shape else "carry-shape",
                f"{one.name} is {left!r}, and {other.name} is {right!r}",
                one,
                other,
                figure=Comparison(one, other, bad, rule),
                clash=Clash(left.shape[bad[0]], right.shape[bad[0]]) if bad else None,
                raises="TypeError",
            )
        result = made("carry", right.shape, right.dtype, left, right)
        return promotion.set_weakness(result, promotion.weakness(left) and promotion.weakness(right))

    return trees.mapped(pair, first, second, roles=roles)


def _yielded(start: Any, end: object) -> object:
    """A weak carry, such as 0.0, takes the dtype that the body gives it."""
    if isinstance(start, Tensor) and isinstance(end, Tensor) and promotion.weakness(start) is not False:
        return cast(start, end.dtype) if category(start.dtype) <= category(end.dtype) else start
    return start


def _looped(trace: Trace, init: object, step: Step) -> tuple[object, object]:
    """The first carry, in the dtypes that it settles in, and the last."""
    start = trees.mapped(as_array, init)
    for _ in range(2):
        end = step(trees.mapped(partial(entered, trace, keeps_values=False), start))
        before, start = start, trees.mapped(_yielded, start, end, roles=_CARRY)
        if all(old is new for old, new in zip(trees.leaves(before), trees.leaves(start))):
            break
    return start, _matched(_CARRY, "the carry must keep its shape and dtype", start, end)


def scan(f: object, init: object, xs: object = None, length: Size | None = None, reverse: bool = False) -> object:
    """The function takes a carry and one row of xs, and returns the next carry and a result. The results are stacked.

    >>> jax.lax.scan(lambda total, x: (total + x, total), 0, jnp.arange(4))
    """
    rows = trees.leaves(xs)
    _, count = mapped_axes("scan", rows, [0] * len(rows), length)
    outputs: list[object] = []

    def step(carry: object, position: int | None = None) -> object:
        result = call(f, carry, trees.refilled(xs, [one_slice(trace, as_array(x), 0, position) for x in rows]))
        if isinstance(result, Unknown):
            raise result.blocks()
        if not isinstance(result, tuple | list) or len(result) != 2:
            message = "the function of scan must return a pair: the next carry, and a result or None"
            fail("unpack", message, raises="TypeError")
        outputs.append(result[1])
        return result[0]

    with tracing("scan") as trace:
        carry, last = _looped(trace, init, step)
        form, passes = outputs[-1], None
        if isinstance(count, int) and boundary.wants_values(count, (init, xs)):
            with boundary.unseen():
                for position in range(count)[:: -1 if reverse else 1]:
                    carry = trees.mapped(as_array, step(carry, position))
            last, passes = carry, outputs[-count:][:: -1 if reverse else 1]
    results = [boundary.with_axis("scan", y, 0, count) for y in trees.leaves(form)]
    if passes:
        boundary.fill_in(results, passes, [0] * len(results))
    return last, trees.refilled(form, results)


def map_rows(f: object, xs: object) -> object:
    """The function's results for each row, stacked."""
    return listed(scan(lambda _, x: (None, call(f, x)), None, xs))[1]


def _scalar(value: object, what: str) -> Tensor:
    if not isinstance(x := as_array(value), Tensor):
        if isinstance(x, Unknown):
            raise x.blocks()
        unsupported(f"{what} is supported only as a scalar")
    need_rank(x, what, 0, 0)
    return x


def _doubt_gradient(carry: object) -> None:
    arrays = (x for x in trees.leaves(carry) if isinstance(x, Tensor))
    if any(not trace.hides_values for x in arrays for trace in traces_of(x)):
        Unknown("grad cannot go back through a loop whose count of passes is traced, as it can through scan").report()


def while_loop(cond_fun: object, body_fun: object, init_val: object) -> object:
    """The body must return a value of the shapes and dtypes that it gets."""

    def goes_on(carry: object) -> Tensor:
        answer = _scalar(call(cond_fun, carry), "the condition of while_loop")
        if answer.dtype != "bool":
            fail("dtype", f"the condition of while_loop must be a bool, not {answer.dtype}", raises="TypeError")
        return answer

    with tracing("while_loop") as trace:
        carry, last = _looped(trace, init_val, lambda carry: (goes_on(carry), call(body_fun, carry))[1])
        _doubt_gradient(last)
        with boundary.unseen():
            for _ in range(boundary.MAX_PASSES * boundary.wants_values(1, init_val)):
                if (answer := goes_on(carry).data) is None or not answer:
                    return last if answer is None else carry
                carry = trees.mapped(as_array, call(body_fun, carry))
    return last


def fori_loop(lower: object, upper: object, body_fun: object, init_val: object) -> object:
    """The body gets the counter and a value, and must return a value of the same shapes and dtypes."""
    first, end = _scalar(lower, "the lower bound"), _scalar(upper, "the upper bound")
    if not (dtypes.is_integer(first.dtype) and dtypes.is_integer(end.dtype)):
        unsupported("bounds that are not integers are not supported")
    with tracing("fori_loop") as trace:
        counter = entered(trace, first, keeps_values=False)
        carry, last = _looped(trace, init_val, partial(call, body_fun, counter))
        if any(isinstance(bound, Tensor) and traces_of(bound) for bound in (lower, upper)):
            _doubt_gradient(last)
        if first.data is None or end.data is None or not boundary.wants_values(int(end.data - first.data), init_val):
            return last
        with boundary.unseen():
            for position in range(int(first.data), int(end.data)):
                carry = trees.mapped(as_array, call(body_fun, entered(trace, position), carry))
    return carry


def _branched(title: str, choice: Tensor, branches: list[object], operands: tuple[object, ...]) -> object:
    with tracing(title) as trace:
        results = [call(branch, *trees.mapped(partial(entered, trace), operands)) for branch in branches]
    either = results[0]
    for result in results[1:]:
        either = _matched(("one branch's result", "another's"), "all branches must agree", either, result)
    if (known := values_of(choice)) is None:
        return either
    return trees.mapped(as_array, results[min(max(int(known != 0 if title == "cond" else known), 0), len(results) - 1)])


def cond(pred: object, true_fun: object, false_fun: object, *operands: object, operand: object = ...) -> object:
    """Both functions are traced, and must return the same shapes and dtypes."""
    given = operands if operand is ... else (*operands, operand)
    return _branched("cond", _scalar(pred, "the condition of cond"), [false_fun, true_fun], given)


def switch(index: object, branches: object, *operands: object) -> object:
    """All the functions are traced, and must return the same shapes and dtypes."""
    return _branched("switch", _scalar(index, "the index of switch"), listed(branches), operands)


ROWS: list[Entry] = [
    Routine("lax.scan", scan, "f, init, xs=None, length=None, reverse=False, unroll: _ = 1"),
    Routine("lax.map", map_rows),
    Routine("lax.while_loop", while_loop),
    Routine("lax.fori_loop", fori_loop, "lower, upper, body_fun, init_val, *, unroll: _ = None"),
    Routine("lax.cond", cond),
    Routine("lax.switch", switch),
]
