"""Calling the functions that nothing calls, where their annotations say what they take."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.calling import call
from tensorcli.lang.declared.annotations import hold_fields
from tensorcli.lang.functions import Function
from tensorcli.shapes import Expr, symbols_in
from tensorcli.shapes.algebra import local_symbol
from tensorcli.shapes.constraints import Constraints
from tensorcli.source import Span
from tensorcli.values import Tensor, Unknown
from tensorcli.values.calls import values_in

_PLAIN: dict[str, type] = {"float": float, "bool": bool, "str": str}


def declared_inputs(function: Function, given: Mapping[str, object]) -> dict[str, object]:
    """`given`, and a tensor of the declared shape for each parameter that has one."""
    wanted = [name for name in function.parameters if name in function.declared]
    inputs = {**given, **{name: Unknown(f"the argument {name} is not known") for name in wanted}}
    hold_fields(function.declared, inputs, function.closure)
    return inputs


def call_as_declared(function: Function, inputs: dict[str, object]) -> object:
    """Fills `inputs`. Any other argument has its default, or is a symbol if it is an int, or else is not known."""
    written = function.definition.args
    parameters = written.posonlyargs + written.args + written.kwonlyargs
    texts = {each.arg: ast.unparse(each.annotation) if each.annotation else "" for each in parameters}
    others = {
        name: local_symbol(name) if text == "int" else Unknown(f"the argument {name} is not known", _PLAIN.get(text))
        for name, text in texts.items()
        if name not in function.defaults
    }
    inputs |= declared_inputs(function, others)
    by_position = [each.arg for each in written.posonlyargs if each.arg in inputs]
    named = {name: value for name, value in inputs.items() if name not in by_position}
    return call(function, *map(inputs.get, by_position), **named)


def merged_names(inputs: Mapping[str, object], store: Constraints, place: Span, title: str) -> Diagnostic | None:
    """A warning if two sizes that the annotations name apart must be equal, as with a missing transpose."""
    shapes = (tensor.shape for tensor in values_in(inputs) if isinstance(tensor, Tensor) and tensor.step)
    own = {found for shape in shapes for size in shape for found in symbols_in(size) if found.name}
    for stated in store.stated:
        left, kind, right = stated.options[0]
        sides = {side.symbol for side in (left, right) if isinstance(side, Expr)}
        if kind == "==" and len(stated.options) == 1 and len(sides & own) == 2 and not stated.chosen:
            message = f"{title} works only if {left} = {right}, which its annotations name apart"
            hints = ["if they are meant to be one size, give them one name"]
            return Diagnostic("warning", "declared-shape", message, stated.span or place, hints=hints)
    return None
