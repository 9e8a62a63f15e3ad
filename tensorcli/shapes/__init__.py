"""Sizes: the symbolic algebra, and where each size and tensor came from."""

from tensorcli.shapes.algebra import (
    Expr,
    Shape,
    Size,
    Symbol,
    bounds,
    larger,
    smaller,
    substitute,
    symbol,
    symbols_in,
    up_to,
)
from tensorcli.shapes.compare import at_most, divides, equal, less
from tensorcli.shapes.origins import Origin, Step, Traced, made, origin_of, root_of
from tensorcli.shapes.shape import all_known, name_of, product, shape_text, size_json, size_text, total

__all__ = [
    "Expr",
    "Origin",
    "Shape",
    "Size",
    "Step",
    "Symbol",
    "Traced",
    "all_known",
    "at_most",
    "bounds",
    "divides",
    "equal",
    "larger",
    "less",
    "made",
    "name_of",
    "origin_of",
    "product",
    "root_of",
    "shape_text",
    "size_json",
    "size_text",
    "smaller",
    "substitute",
    "symbol",
    "symbols_in",
    "total",
    "up_to",
]
