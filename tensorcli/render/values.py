"""A result: what it is, and its values or why it has none."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from tensorcli.render.arrays import draw_array, texts
from tensorcli.render.ink import Line, Picture, dim, ink, join, wrap
from tensorcli.render.layout import ends, flow, indent
from tensorcli.render.plain import plain_text
from tensorcli.render.words import byte_text, counted, number, size_ink, type_ink
from tensorcli.shapes import Expr, product
from tensorcli.values import Object, SparseTensor, Tensor, Unknown, current, dtypes
from tensorcli.values.calls import values_in
from tensorcli.values.open_tensor import OpenTensor, type_of

MAX_ITEMS = 8
MAX_TEXT_LINES = 40
MAX_DEPTH = 3

_WHY_ABSENT = {
    "work": "computing them is over the work budget; --memory raises it",
    "symbolic": "they depend on a symbolic size",
    "placeholder": "they depend on a placeholder or a graph variable; run(...) gives them",
    "random": "they are random",
    "shapes-only": "check follows shapes; run computes values",
}


def byte_count(value: Tensor | SparseTensor) -> int | None:
    if isinstance(value, SparseTensor):
        parts = byte_count(value.indices), byte_count(value.values)
        return None if None in parts else sum(filter(None, parts))
    count = product(value.shape)
    return int(count) * dtypes.itemsize(value.dtype) if isinstance(count, int) else None


def _absence(tensor: Tensor) -> Line:
    reason = _WHY_ABSENT.get(tensor.storage.absence or "", "they are not known")
    if tensor.storage.absence == "memory":
        size, budget = byte_count(tensor) or 0, current().memory
        subject = f"{byte_text(size)} is" if size > budget else "this tensor or an input of it was"
        reason = f"{subject} over the memory budget of {byte_text(budget)}; --memory raises it"
    return dim(f"no values: {reason}")


def headline(value: object, depth: int = 0) -> Line:
    """A value on one line, with each tensor as its dtype and shape. None of the program's code is run."""
    if isinstance(value, Tensor):
        return type_ink(value.dtype, value.shape)
    if isinstance(value, SparseTensor):
        return dim("sparse ") + type_ink(value.dtype, value.shape)
    if isinstance(value, Unknown):
        if value.shape is not None or value.node is not None or isinstance(value, OpenTensor):
            dtype, shape = type_of(value)
            return type_ink(dtype or "tensor", shape)
        return ink(value.kind.__name__ if value.kind else "unknown", "unsupported")
    if isinstance(value, Expr):
        return size_ink(value)
    if value is None or isinstance(value, int | float | complex):
        return ink(number(value) if isinstance(value, int) and abs(value) >= 10**24 else value, "number")
    if isinstance(value, str | bytes):
        return ink(repr(value[:80]), "string")
    items = value if isinstance(value, list | tuple) else value._listed() if isinstance(value, Object) else None
    if items is not None and depth < MAX_DEPTH:
        shown = (dim("…") if at is None else headline(items[at], depth + 1) for at in ends(len(items), 6))
        left, right = "()" if isinstance(value, tuple) else "[]"
        return left + join(", ", shown) + "," * (left == "(" and len(items) == 1) + right
    if isinstance(value, dict):
        return ink(f"dict of {len(value)}")
    if isinstance(value, type):
        return ink(f"class {value.__name__}")
    title = vars(value).get("title") if callable(value) and hasattr(value, "__dict__") else None
    return ink(f"function {title}" if isinstance(title, str) else type(value).__name__)


def _tensor(tensor: Tensor, width: int) -> Picture:
    title, array = headline(tensor), tensor.data
    if array is None and tensor.symbols is not None:
        return wrap(title + "  " + ink(str(tensor.symbols.tolist()), "symbol"), width, "  ")
    if array is None:
        return wrap(title, width, "  ") + indent(wrap(_absence(tensor), width - 2))
    if not array.ndim:
        return wrap(title + "  " + (texts([array[()]], tensor.dtype, 17)[0]), width, "  ")
    return wrap(title, width, "  ") + indent(draw_array(array, tensor.dtype, width - 2))


def _sparse(tensor: SparseTensor, width: int) -> Picture:
    from tensorcli.render.sparse import draw_entries, entry_summary

    picture = wrap(headline(tensor) + "  " + entry_summary(tensor), width, "  ")
    absent = next((part for part in (tensor.values, tensor.indices) if not part.has_data), None)
    return picture + indent(draw_entries(tensor, width - 2) if absent is None else wrap(_absence(absent), width - 2))


def _collection(title: str, labels: Sequence[str | None], items: Sequence[object], width: int, depth: int) -> Picture:
    parts = []
    for label, item in zip(labels, items):
        if label is None:
            parts.append([dim("…")])
        else:
            lead = dim(f"{label}:").cut(20) + " "
            first, *rest = draw_value(item, width - 2 - lead.width, depth + 1) or [ink("None")]
            parts.append([lead + first, *indent(rest, max(lead.width - 2, 0))])
    return [ink(title), *indent(flow(parts, width - 2, 4, spaced=False))]


def holds_tensors(value: object) -> bool:
    if isinstance(value, list | tuple):
        value = [*value[:MAX_ITEMS], *value[-MAX_ITEMS:]]
    return any(not isinstance(found, Unknown) or found.shape is not None for found in islice(values_in(value), 99))


def draw_value(value: object, width: int, depth: int = 0) -> Picture:
    if value is None:
        return []
    if hasattr(type(value), "_as_sparse"):  # a SciPy matrix
        value = value._as_sparse() or value  # type: ignore[attr-defined]
    if isinstance(value, Tensor):
        return _tensor(value, width)
    if isinstance(value, SparseTensor):
        return _sparse(value, width)
    if isinstance(value, Unknown):
        return wrap(headline(value) + ("" if value.node else dim(f"  {value.gap.reason}")), width, "  ")
    if isinstance(value, list | tuple | dict) and holds_tensors(value):
        if depth >= MAX_DEPTH:
            return [headline(value).cut(width)]
        shown = ends(len(value), MAX_ITEMS)
        items = list(value.values()) if isinstance(value, dict) else value
        keys = list(value) if isinstance(value, dict) else getattr(value, "_fields", range(len(value)))
        labels = [
            None if at is None else str(headline(keys[at]) if isinstance(value, dict) else keys[at]) for at in shown
        ]
        kind = getattr(value, "_title", None) or ("tuple" if isinstance(value, tuple) else type(value).__name__)
        return _collection(f"{kind} of {number(len(value))}", labels, [items[at or 0] for at in shown], width, depth)
    if isinstance(value, list | tuple) and len(value) > 1000:
        return wrap(headline(value) + dim(f"  {counted(len(value), 'item')}"), width, " ")
    text, most = plain_text(value), MAX_TEXT_LINES * width
    rows = [row for part in text[:most].split("\n") for row in wrap(part, width, " ")]
    cut = len(rows) > MAX_TEXT_LINES or len(text) > most
    return rows[:MAX_TEXT_LINES] + [dim(f"… {counted(len(text), 'character')} in all")] * cut
