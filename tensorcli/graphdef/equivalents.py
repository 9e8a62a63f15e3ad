"""Older ops that compute exactly what a newer one does, and the conditions under which they do."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from tensorcli.graphdef.attrs import Stored
from tensorcli.graphdef.constants import small_values
from tensorcli.graphdef.graph import Body, Node, Port
from tensorcli.shapes import Shape
from tensorcli.values import Failure


class Site(NamedTuple):
    """A node in its place. `shape` tells what holds of a tensor whatever is fed."""

    body: Body
    node: Node
    attrs: dict[str, Any]  # with the exporter's defaults
    shape: Callable[[Port], Shape | None]

    def input_shapes(self) -> list[Shape | None]:
        return [None if self.body.name else self.shape(source) for source in self.node.inputs]

    def last_input(self) -> int | None:
        """Its value, if it is a constant integer."""
        source = self.body.by_name.get(self.node.inputs[-1].node) if self.node.inputs else None
        value = source.attrs.get("value") if source is not None and source.op == "Const" else None
        try:
            array = small_values(value.proto) if isinstance(value, Stored) else None
        except Failure:
            return None
        return int(array) if array is not None and not array.ndim and array.dtype.kind == "i" else None


class Equivalent(NamedTuple):
    op: str
    holds: Callable[[Site], bool] = lambda site: True
    dropped: tuple[str, ...] = ()  # attrs that the condition makes needless
    last_input: str = "kept"  # or "first", or "dropped"
    condition: str = ""


@cache
def _ports_read(body: Body) -> set[Port]:
    return {*body.results, *(source for node in body.nodes for source in node.inputs)}


def _sixth_output_unread(site: Site) -> bool:
    name = site.node.name
    return not {Port(name, 5), Port(name, 0, "reserve_space_3")} & _ports_read(site.body)


def _plain_batch_norm(site: Site) -> bool:
    return site.attrs.get("T") == site.attrs.get("U") == "float32" and _sixth_output_unread(site)


def _equal_shapes(site: Site, end: int | None = None) -> bool:
    shapes = site.input_shapes()
    return len({None if shape is None else shape[:end] for shape in shapes}) == 1 and None not in shapes


def _axis_from_the_left(site: Site) -> bool:
    axis = site.last_input()
    return site.attrs.get("Tidx") == "int32" and axis is not None and axis >= 0


def _first_axis(site: Site) -> bool:
    return site.last_input() == 0 and not site.attrs.get("batch_dims")


def _floats(site: Site) -> bool:
    return site.attrs.get("T") in ("float16", "float32", "float64", "complex64", "complex128")


_UNREAD = "its last output is not read"

# The closest comes first.
EQUIVALENTS: dict[str, list[Equivalent]] = {
    "AddV2": [Equivalent("Add")],
    "BatchMatMulV2": [Equivalent("BatchMatMul", lambda site: _equal_shapes(site, -2), condition="nothing broadcasts")],
    "ConcatV2": [Equivalent("Concat", _axis_from_the_left, ("Tidx",), "first", "its axis is a constant, 0 or more")],
    "FusedBatchNormV2": [Equivalent("FusedBatchNorm", _plain_batch_norm, ("U",), condition="it is float32")],
    "FusedBatchNormV3": [
        Equivalent("FusedBatchNormV2", _sixth_output_unread, condition=_UNREAD),
        Equivalent("FusedBatchNorm", _plain_batch_norm, ("U",), condition=f"it is float32 and {_UNREAD}"),
    ],
    "GatherV2": [Equivalent("Gather", _first_axis, ("Taxis", "batch_dims"), "dropped", "its axis is the constant 0")],
    "PlaceholderV2": [Equivalent("Placeholder")],
    "RealDiv": [Equivalent("Div", _floats, condition="it divides floats")],
    "Reciprocal": [Equivalent("Inv")],
    "SelectV2": [Equivalent("Select", _equal_shapes, condition="nothing broadcasts")],
    "VariableV2": [Equivalent("Variable")],
}
