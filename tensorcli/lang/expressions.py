"""Evaluating expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from tensorcli.lang import calculator
from tensorcli.lang.attributes import TensorClass, class_path, get_attribute, spoil_receiver
from tensorcli.lang.branches import either, for_each
from tensorcli.lang.calling import STOPS, call
from tensorcli.lang.conditions import stated
from tensorcli.lang.containers import get_item, hashable, is_open_key
from tensorcli.lang.formatting import Writer
from tensorcli.lang.frames import ABSENT, Frame, Handlers, fresh, seen
from tensorcli.lang.guards import check_bits, check_length
from tensorcli.lang.iteration import contains, indexed, listed
from tensorcli.lang.joining import Lacking, OneOf, blurred, may_lack, settle_key, spoil_aliases
from tensorcli.lang.lookup import global_name
from tensorcli.lang.methods import update
from tensorcli.lang.natives import FrameBuiltin, Native, python_error, type_error
from tensorcli.lang.open_fields import is_dataclass, open_fields
from tensorcli.lang.operators import Undecided, binary, condition_of, identical, negate, truth, unary
from tensorcli.lang.templates import percent_format
from tensorcli.shapes import Expr, Origin, Traced, made, symbols_in
from tensorcli.values import Failure, NotFollowed, Object, OpenList, Unknown, current, touch, unsupported
from tensorcli.values.assuming import simplify
from tensorcli.values.calls import PLAIN_TYPES, recover
from tensorcli.values.objects import View
from tensorcli.values.open_tensor import Cases
from tensorcli.values.trials import in_each_case, opened
from tensorcli.values.unknown import TensorNeeded, give_up

HANDLERS = Handlers()

OPERATOR_NAMES: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
}


def evaluate(node: ast.expr, frame: Frame) -> Any:
    try:
        return frame.runtime.language.handlers.get(type(node), _not_in_the_language)(node, frame)
    except NotFollowed as stopped:
        return give_up(stopped)
    except STOPS:
        raise
    except Exception as error:
        return recover(error, "this expression", current().operands)


def at(node: ast.AST, frame: Frame, *operands: object) -> None:
    """Moves the cursor to the operation that is about to happen."""
    context = current()
    context.within = None
    context.span = frame.runtime.facts.places.get(node) or frame.place(node)
    context.operands = operands


def _not_in_the_language(node: ast.AST, frame: Frame) -> None:
    at(node, frame)
    unsupported(f"this kind of expression ({type(node).__name__.lower()}) is not supported here")


def _literal(number: int, node: ast.AST, frame: Frame) -> object:
    if frame.source.library:
        return number
    sizes = frame.runtime.facts.sizes
    traced = sizes.get(node)
    if traced is None:
        current().span = frame.place(node) if number.bit_length() > 64 else current().span
        check_bits(number.bit_length())
        traced = sizes[node] = made(number, "literal", span=frame.place(node))
    return traced


_WRITTEN_IN_PLACE = (ast.Constant, ast.BinOp, ast.UnaryOp)


def _passed(node: ast.expr, frame: Frame) -> Any:
    """An argument or an item. A size remembers this use of it, where a fix may put another."""
    value = evaluate(node, frame)
    if (type(value) is Traced or type(value) is Expr) and not (
        isinstance(node, _WRITTEN_IN_PLACE) or frame.source.library
    ):
        frame.runtime.facts.sizes[node] = value
        name = getattr(node, "id", None) or getattr(node, "attr", None)
        return value.with_origin(Origin("name" if name else "use", frame.place(node), (value,), name))
    return value


@HANDLERS.of(ast.Constant)
def _constant(node: ast.Constant, frame: Frame) -> object:
    return _literal(node.value, node, frame) if type(node.value) is int else node.value


@HANDLERS.of(ast.Name)
def _name(node: ast.Name, frame: Frame) -> object:
    value = frame.lookup(node.id)
    if type(value) is View:
        check_length(len(value))
        value[:] = value.live
    if type(value) is Expr:
        return simplify(value)
    return global_name(node, frame) if value is ABSENT else seen(value)


@HANDLERS.of(ast.Attribute)
def _attribute(node: ast.Attribute, frame: Frame) -> object:
    return _attribute_of(evaluate(node.value, frame), node, frame)


def _attribute_of(owner: object, node: ast.Attribute, frame: Frame) -> Any:
    at(node, frame, owner)
    if type(owner) is list and not hasattr(owner, node.attr):
        owner = calculator.as_tensor(owner, frame)
    return get_attribute(owner, node.attr)


@HANDLERS.of(ast.Subscript)
def _subscript(node: ast.Subscript, frame: Frame) -> object:
    container, key = evaluate(node.value, frame), evaluate(node.slice, frame)
    at(node, frame, container, key)
    if type(container) is list and (key is None or isinstance(key, tuple | list)):
        container = calculator.as_tensor(container, frame)
    item = get_item(container, key)
    if isinstance(item, Unknown):
        frame.runtime.unknown_reads += 1
    return item


@HANDLERS.of(ast.Slice)
def _slice(node: ast.Slice, frame: Frame) -> slice:
    return slice(*[part and evaluate(part, frame) for part in (node.lower, node.upper, node.step)])


@HANDLERS.of(ast.BinOp)
def _binary(node: ast.BinOp, frame: Frame) -> object:
    left, right = evaluate(node.left, frame), evaluate(node.right, frame)
    at(node, frame, left, right)
    if (type(left) is list or type(right) is list) and not isinstance(left, str):
        return calculator.list_operation(OPERATOR_NAMES[type(node.op)], left, right, frame)
    return operate(OPERATOR_NAMES[type(node.op)], left, right)


def operate(name: str, left: object, right: object) -> Any:
    """A binary operator as the program writes it, where `%` may format a string."""
    if isinstance(left, OneOf):
        return for_each(left, lambda option: operate(name, option, right))
    if isinstance(right, OneOf):
        return for_each(right, lambda option: operate(name, left, option))
    return percent_format(left, right) if name == "mod" and isinstance(left, str) else binary(name, left, right)


@HANDLERS.of(ast.UnaryOp)
def _unary(node: ast.UnaryOp, frame: Frame) -> object:
    inner = node.operand
    if isinstance(node.op, ast.USub) and isinstance(inner, ast.Constant) and type(inner.value) is int:
        return _literal(-inner.value, node, frame)
    value = evaluate(inner, frame)
    at(node, frame, value)
    if isinstance(node.op, ast.Not):
        return negate(value)
    return unary(OPERATOR_NAMES[type(node.op)], calculator.as_tensor(value, frame))


@HANDLERS.of(ast.BoolOp)
def _boolean(node: ast.BoolOp, frame: Frame) -> object:
    return _boolean_from(0, node, frame)


def _boolean_from(start: int, node: ast.BoolOp, frame: Frame) -> Any:
    stops_on = isinstance(node.op, ast.Or)
    for position in range(start, len(node.values) - 1):
        value = evaluate(node.values[position], frame)
        at(node.values[position], frame)
        answer = truth(value)
        if answer is stops_on:
            return value
        if answer is None:
            return _undecided_boolean(value, node, frame, position + 1)
    return evaluate(node.values[-1], frame)


def _undecided_boolean(value: object, node: ast.BoolOp, frame: Frame, rest: int) -> Any:
    stops_on = isinstance(node.op, ast.Or)
    others: list[Any] = []

    def remainder() -> object:
        others.append(_boolean_from(rest, node, frame))
        return others[0]

    joined = either(condition_of(value), frame.place(node), frame, lambda: value, remainder)
    if others and isinstance(others[0], bool) and getattr(value, "kind", None) is bool:
        return others[0] if others[0] is stops_on else value
    return joined


@HANDLERS.of(ast.Compare)
def _compare(node: ast.Compare, frame: Frame) -> object:
    left, undecided = evaluate(node.left, frame), None
    for position, (how, comparator) in enumerate(zip(node.ops, node.comparators), 1):
        right = evaluate(comparator, frame)
        at(node, frame, left, right)
        result = _compared(how, left, right, frame)
        if position == len(node.ops) and undecided is None:
            return result
        answer = truth(result)
        if answer is False:
            return result
        undecided = undecided or (result if answer is None else None)
        left = right
    return undecided


def _compared(how: ast.cmpop, left: object, right: object, frame: Frame) -> Any:
    if TensorClass in (type(left), type(right)) and isinstance(how, ast.Is | ast.IsNot | ast.Eq | ast.NotEq):
        paths = class_path(left), class_path(right)  # it stands for the library's own class
        if None not in paths:
            return (paths[0] == paths[1]) is isinstance(how, ast.Is | ast.Eq)
    if isinstance(how, ast.Is | ast.IsNot):
        return identical(left, right) if isinstance(how, ast.Is) else negate(identical(left, right))
    if isinstance(how, ast.In | ast.NotIn):
        found = contains(right, left)
        if isinstance(found, Lacking) and found.mapping is right:
            return Lacking(found.mapping, found.key, isinstance(how, ast.NotIn))
        found = found.derived(bool) if isinstance(found, Lacking) else found  # a method may have changed it since
        return found if isinstance(how, ast.In) else negate(found)
    if (type(left) is list) != (type(right) is list):
        return calculator.list_operation(OPERATOR_NAMES[type(how)], left, right, frame)
    return binary(OPERATOR_NAMES[type(how)], left, right)


def decide(test: ast.expr, frame: Frame, yes: Callable[[], Any], no: Callable[[], Any], entering: bool = False) -> Any:
    """Takes the arm that `test` selects, or both. A loop that it is `entering` is taken to have an item of data."""
    condition = evaluate(test, frame)
    if condition is not True and condition is not False:
        at(test, frame)
    answer = truth(condition)
    if answer is None and not (entering and _counts_data(condition, frame)):
        if isinstance(condition, Unknown) and condition.gap.by_skip:
            condition.report()
        if isinstance(condition, Lacking) and isinstance(test, ast.Compare) and len(test.ops) == 1:
            settle_key(condition.mapping, condition.key)
            yes, no = (_without(condition, yes), no) if condition.negated else (yes, _without(condition, no))
        return either(condition_of(condition), frame.place(test), frame, yes, no, yes_first=True)
    return no() if answer is False else yes()


def _counts_data(condition: object, frame: Frame) -> bool:
    """Whether it compares a position with a number of items that is not known, as `done < len(loader)` does."""
    if not isinstance(condition, Undecided) or condition.how in ("eq", "ne"):
        return False
    low, high = (condition.left, condition.right)[:: 1 if condition.how in ("lt", "le") else -1]
    counts = symbols_in(high).difference(frame.runtime.skipping)
    return low == 0 and bool(counts) and not any(count.name for count in counts)


def _without(entry: Lacking, arm: Callable[[], Any]) -> Callable[[], Any]:
    """`arm` is taken where the key is not there, as when a cache is filled."""

    def lacking() -> Any:
        touch(entry.mapping)
        dict.pop(entry.mapping, entry.key)
        return arm()

    return lacking


@HANDLERS.of(ast.IfExp)
def _conditional(node: ast.IfExp, frame: Frame) -> object:
    return decide(node.test, frame, lambda: evaluate(node.body, frame), lambda: evaluate(node.orelse, frame))


@HANDLERS.of(ast.NamedExpr)
def _walrus(node: ast.NamedExpr, frame: Frame) -> object:
    value = evaluate(node.value, frame)
    next(scope for scope in frame.outward() if scope.kind != "comprehension").store(node.target.id, value)
    return value


@HANDLERS.of(ast.List, ast.Tuple, ast.Set)
def _display(node: ast.List | ast.Tuple | ast.Set, frame: Frame) -> object:
    items: list[Any] = []
    for element in node.elts:
        if isinstance(element, ast.Starred):
            value = evaluate(element.value, frame)
            at(element, frame)
            source = indexed(value)
            if source is not None and not isinstance(source._count, int):
                return value.derived() if isinstance(value, Unknown) else blurred()
            items += listed(source or value)
            check_length(len(items))
        else:
            items.append(_passed(element, frame))
    if isinstance(node, ast.Set):
        at(node, frame)
        return set_of(items)
    return tuple(items) if isinstance(node, ast.Tuple) else fresh(items)


def set_of(items: list[Any]) -> Any:
    if set(map(type, items)) <= PLAIN_TYPES:
        return fresh(set(items))
    current().spend(len(items) // 4)
    keys = list(map(hashable, items))
    try:
        return blurred() if any(map(is_open_key, keys)) else fresh(set(keys))
    except TypeError as error:
        python_error(error)


@HANDLERS.of(ast.Dict)
def _dictionary(node: ast.Dict, frame: Frame) -> object:
    result = fresh({})
    for key, value in zip(node.keys, node.values):
        entries = evaluate(value, frame) if key is None else [(evaluate(key, frame), evaluate(value, frame))]
        at(key or value, frame)
        update(result, entries)
    return seen(result)


@HANDLERS.of(ast.JoinedStr)
def _f_string(node: ast.JoinedStr, frame: Frame) -> object:
    writer, pieces = Writer(), []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            value = evaluate(part.value, frame)
            spec = evaluate(part.format_spec, frame) if part.format_spec else ""
            at(node, frame)
            conversion = chr(part.conversion) if part.conversion > 0 else None
            writer.exact &= isinstance(spec, str)
            pieces.append(writer.converted(value, conversion, spec if isinstance(spec, str) else ""))
        else:
            pieces.append(evaluate(part, frame))
    return writer.result("".join(pieces))


def _argument(node: ast.expr, frame: Frame, callee: object, key: int | str) -> Any:
    if frame.source.python or isinstance(node, ast.Name | ast.Constant):
        return _passed(node, frame)
    if getattr(callee, "title", None) == "solve":
        return stated(node, lambda part: evaluate(part, frame))
    frame.arguments.append((callee, key))
    try:
        return _passed(node, frame)
    finally:
        frame.arguments.pop()


@HANDLERS.of(ast.Call)
def _call(node: ast.Call, frame: Frame) -> object:
    if isinstance(node.func, ast.Attribute):
        receiver = evaluate(node.func.value, frame)
        if isinstance(receiver, Unknown):
            spoil_aliases(receiver, by_method=True)
            if (
                receiver.can_open()
                and not receiver.harmless
                and (owner := frame.runtime.host.owner_of_method(node.func.attr))
            ):
                receiver = opened(TensorNeeded(receiver, owner, sure=True))
        try:
            callee = _attribute_of(receiver, node.func, frame)
        except NotFollowed as stopped:
            callee = give_up(stopped)
            spoil_receiver(receiver, callee)
    else:
        callee = receiver = evaluate(node.func, frame)
    args: list[Any] = []
    written = [receiver]
    for argument in node.args:
        if frame.source.python and type(argument) is not ast.Starred:
            args.append(value := _passed(argument, frame))
            written.append(value)
            continue
        spread = isinstance(argument, ast.Starred)
        value = _argument(argument.value if isinstance(argument, ast.Starred) else argument, frame, callee, len(args))
        written.append(value)
        if spread:
            builtins = frame.runtime.language.builtins
            at(node, frame)
            if isinstance(value, Unknown | OpenList) and (isinstance(callee, Unknown) or callee is builtins["print"]):
                spread = False
            elif isinstance(value, Unknown | OpenList) and callee is builtins["zip"] and len(node.args) == 1:
                return _columns(value)
            elif isinstance(value, Cases) and not _is_programs(callee):
                callee, spread = _spreading(callee, len(args)), False
            elif isinstance(value, Unknown):
                callee, spread = _not_made(value, receiver, node), False
        args += listed(value) if spread else [value]
        check_length(len(args))
    kwargs: dict[str, Any] = {}
    for keyword in node.keywords:
        value = _argument(keyword.value, frame, callee, keyword.arg or "")
        written.append(value)
        if keyword.arg in kwargs:
            type_error(f"the keyword {keyword.arg} is given twice")
        if keyword.arg is not None:
            kwargs[keyword.arg] = value
        elif isinstance(value, Unknown) and keyword is node.keywords[-1] and is_dataclass(callee):
            at(node, frame)
            kwargs = open_fields(callee, len(args), value) | kwargs
        elif isinstance(value, Unknown):
            at(node, frame)
            callee = callee if isinstance(callee, Unknown) else _not_made(value, receiver, node)
        else:
            at(node, frame)
            more = _keywords(value)
            if repeated := more.keys() & kwargs.keys():
                type_error(f"the keyword {min(repeated)} is given twice")
            kwargs.update(more)
            if isinstance(value, dict) and any(may_lack(value, key) for key in more):
                callee = _doubting_keywords(callee, node)
    at(node, frame, *written)
    if isinstance(node.func, ast.Name):
        callee = calculator.overloaded(callee, args, kwargs, frame)
        if isinstance(callee, FrameBuiltin):
            args.insert(0, frame)
    elif isinstance(callee, Unknown) and _is_magic_with_code(node):
        call(frame.runtime.language.builtins["exec"], frame, args[-1])
    return call(callee, *args, **kwargs)


def _is_magic_with_code(node: ast.Call) -> bool:
    """An exported notebook holds a cell under `%%time` as text."""
    match node.func, node.args:
        case ast.Attribute(attr="run_cell_magic" | "run_line_magic"), [ast.Constant("time" | "prun" | "capture"), *_]:
            return True
    return False


def _is_programs(callee: object) -> bool:
    return isinstance(callee, Unknown | Object | type) or hasattr(getattr(callee, "function", callee), "definition")


def _spreading(callee: object, position: int) -> Native:
    """`callee`, for an argument at `position` that is spread and has another length in each case."""

    def spread(*args: object, **kwargs: object) -> object:
        return call(callee, *args[:position], *listed(args[position]), *args[position + 1 :], **kwargs)

    return Native("a call", lambda *args, **kwargs: in_each_case(spread, *args, kwargs=kwargs))


def _doubting_keywords(callee: object, node: ast.Call) -> Native:
    """`callee`, for keywords that only some ways through a branch give: it may be right to refuse one."""

    def attempt(*args: object, **kwargs: object) -> object:
        try:
            return call(callee, *args, **kwargs)
        except Failure as failure:
            if failure.raises != "TypeError" or getattr(failure.diagnostic.span, "node", None) is not node:
                raise
            return give_up(NotFollowed(f"which keywords are given is not known: {failure.diagnostic.message}"))

    return Native("a call", attempt)


def _not_made(spread: Unknown, receiver: object, node: ast.Call) -> Unknown:
    """What stands in for the callee when `*` or `**` spreads something unknown."""
    unknown = give_up(spread.blocks())
    if isinstance(node.func, ast.Attribute):
        spoil_receiver(receiver, unknown)
    return unknown


def _columns(rows: Unknown | OpenList) -> Any:
    """`zip(*rows)`, of any number of rows."""
    if isinstance(rows, OpenList) and isinstance(rows.sample, list | tuple):
        return fresh([OpenList(rows._count, item) for item in rows.sample])
    return rows.derived() if isinstance(rows, Unknown) else blurred()


def _keywords(value: object) -> dict[str, Any]:
    keywords: dict[Any, Any] = {}
    update(keywords, value)
    if not all(isinstance(name, str) for name in keywords):
        type_error("keywords must be strings")
    return keywords
