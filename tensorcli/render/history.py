"""Why a tensor has its shape: each axis, back to the text that made it."""

from __future__ import annotations

import os
from collections.abc import Iterator

from tensorcli.render.diagnostic import chain
from tensorcli.render.ink import Line, Picture, dim, ink, wrap
from tensorcli.render.layout import ends, indent, stacked
from tensorcli.render.values import headline
from tensorcli.render.words import code, is_file, place, size_ink
from tensorcli.shapes import Origin, Size, Step, origin_of, size_text
from tensorcli.source import Span
from tensorcli.values import SparseTensor, Tensor

MAX_DEPTH, MAX_ROWS, MAX_AXES, MAX_TERMS = 6, 14, 8, 12

_BINDING = {"+": 1, "-": 1, "*": 2, "//": 2, "%": 2}

_WORDS = {
    "literal": "as written",
    "symbol": "a symbol",
    "newaxis": "a new axis",
    "kept": "kept by keepdims",
    "length": "a list's length",
    "batch": "the batch size",
    "short-batch": "the short last batch",
    "index": "a loop's counter",
}


def _described(origin: Origin) -> str:
    sizes = [size_text(parent) for parent in origin.parents]
    if origin.how == "name":
        return f"through {origin.name}"
    if origin.how == "inferred":
        return f"-1 came to {' / '.join(sizes)}" if sizes else "what -1 came to"
    if origin.how in ("min", "max"):
        return f"{origin.how}({', '.join(sizes)})"
    return "worked out" if origin.how in _BINDING else _WORDS.get(origin.how, origin.how)


def _quoted(span: Span, width: int) -> Line:
    """The line of `span`, with the span in bold and in view."""
    text = span.source.lines[span.line - 1].rstrip()
    start, end = span.start.column - 1, span.end.column - 1 if span.end.line == span.line else len(text)
    margin = len(text) - len(text.lstrip())
    first = margin if end - margin <= width else max(margin, start - width // 3)
    marked = (
        dim("…" * (first > margin) + text[first:start]) + ink(text[start:end], "size") + dim(text[end : end + width])
    )
    return marked.cut(width)


def _parents(origin: Origin) -> list[Size]:
    """A name's use leads straight to what was assigned to it."""
    inner = origin_of(origin.parents[0]) if origin.how == "name" and origin.parents else None
    return _parents(inner) if inner and (inner.how, inner.name) == ("name", origin.name) else list(origin.parents)


def _formula(size: Size, span: Span | None, leaves: list[Size], around: int = 0) -> str:
    """All the arithmetic that was done at `span`, as one expression. `leaves` collects what came from elsewhere."""
    origin = origin_of(size)
    if origin is None or origin.how not in _BINDING or origin.span != span or len(origin.parents) != 2:
        leaves.append(size)
        return size_text(size)
    if len(leaves) >= MAX_TERMS:
        return size_text(size)
    binding, (left, right) = _BINDING[origin.how], origin.parents
    first, second = _formula(left, span, leaves, binding), _formula(right, span, leaves, binding + 1)
    text = f"{first} {origin.how.replace('*', '×')} {second}"
    return f"({text})" if binding < around else text


def _story(size: Size, depth: int = 0) -> object:
    """Equal for sizes that were worked out alike, such as the height and width of a square image."""
    origin = origin_of(size)
    if origin is None or depth == MAX_DEPTH:
        return size
    return size, origin.how, origin.span and origin.span.line, *(_story(each, depth + 1) for each in origin.parents)


def _tree(size: Size, lead: str, hang: str, depth: int) -> Iterator[tuple[Line, Span | None]]:
    origin = origin_of(size)
    if origin is None:
        yield dim(lead) + size_ink(size) + dim("  from the op's rule"), None
        return
    leaves: list[Size] = []
    if origin.how in _BINDING and len(origin.parents) == 2:
        text = f"= {_formula(size, origin.span, leaves)}"
    else:
        text, leaves = f" {_described(origin)}", _parents(origin)
    yield dim(lead) + size_ink(size) + f" {text}", origin.span
    parents = list({_story(leaf): leaf for leaf in leaves if origin_of(leaf)}.values())
    if parents and depth == MAX_DEPTH:
        yield dim(f"{hang}╰ …"), None
        return
    for position, parent in enumerate(parents, 1):
        last = position == len(parents)
        yield from _tree(parent, hang + ("╰ " if last else "├ "), hang + ("  " if last else "│ "), depth + 1)


def _lineage(step: Step | None) -> list[Step]:
    steps = []
    while step is not None:
        steps.append(step)
        step = max(step.parents, key=lambda parent: parent.depth, default=None)
    return steps[::-1]


def draw_history(name: str, value: object, width: int) -> Picture:
    """`value` is a tensor, or a size."""
    title = wrap(code(name) + "  " + headline(value), width, "  ")
    if isinstance(value, Tensor | SparseTensor):
        title += indent(chain(_lineage(value.step), width - 2))
        sizes = [(f"axis {at}  ", value.shape[at]) for at in ends(len(value.shape), MAX_AXES) if at is not None]
        fallback = value.step.span if value.step else None
    else:
        sizes, fallback = [("", value)], None  # type: ignore[list-item]
    rows: list[tuple[Line, Span | None]] = []
    for label, size in sizes:
        tree = list(_tree(size, label, " " * len(label), 0))
        tree[0] = tree[0][0], tree[0][1] or fallback
        rows += tree[:MAX_ROWS] + [(dim(" " * len(label) + "…"), None)] * (len(tree) > MAX_ROWS)
    left = min(max((text.width for text, _ in rows), default=0), width * 3 // 5)
    home = fallback.source if fallback and is_file(fallback.source) else None
    places = [os.path.basename(place(span, home)) if span else "" for _, span in rows]
    middle = max(map(len, places), default=0)
    room = max(width - left - middle - 7, 8)
    body = [
        text.cut(left).padded(left) + dim(f"  {where:>{middle}} │ ") + _quoted(span, room) if span else text
        for (text, span), where in zip(rows, places)
    ]
    return stacked(title, indent(row.cut(width - 2) for row in body))
