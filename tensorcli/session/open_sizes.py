"""A None that Python's own arithmetic refuses may be an open size, read from a static shape."""

from __future__ import annotations

import ast
import re

from tensorcli.values import Failure, current


def explained(failure: Failure) -> Failure:
    """`failure`, or the one that TensorFlow's own functions give for the same None."""
    place = failure.diagnostic.span
    if failure.diagnostic.code != "type" or place is None or not re.search(r"\bNone", failure.diagnostic.message):
        return failure
    from tensorcli.dialects.tf.static_shapes import LastOpenSize, none_as_size

    read_at = current().state(LastOpenSize).span
    if read_at is None or read_at.source is not place.source:
        return failure
    assigned = re.findall(r"\w+", read_at.source.lines[read_at.line - 1].partition("=")[0])
    used = {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(place.node)}
    if read_at.line != place.line and used.isdisjoint(assigned):
        return failure
    try:
        none_as_size(place.text if len(place.text) < 40 else "this line")
    except Failure as better:
        better.diagnostic.span, better.diagnostic.stack = place, failure.diagnostic.stack
        if place.text.startswith("range"):
            better.diagnostic.hints.append("to walk an open axis, use tf.map_fn or tf.while_loop")
        return better
