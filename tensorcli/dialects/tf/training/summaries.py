"""Summaries. Nothing is written, but one that is run needs its tensor, and that must have the right rank."""

from __future__ import annotations

from tensorcli.binding.nests import flatten
from tensorcli.binding.rows import Entry, Property, Routine
from tensorcli.dialects.tf.graph.api import as_tensor
from tensorcli.dialects.tf.graph.graphs import GraphKeys, default_graph
from tensorcli.dialects.tf.graph.recording import deferred_call, is_building
from tensorcli.dialects.tf.graph.settings import ignored
from tensorcli.shapes import shape_text
from tensorcli.values import Tensor, absent, fail, operand


def _checked(kind: str, tensor: object) -> Tensor:
    if isinstance(tensor, Tensor):
        named, shape = operand(tensor), tensor.shape
        if kind == "scalar" and shape:
            message = f"a scalar summary takes one number, and {named.name} is {shape_text(shape)}"
            fail("not-scalar", message, named, hints=["reduce it first, or use a histogram"])
        if kind == "image" and (len(shape) != 4 or (isinstance(shape[3], int) and shape[3] not in (1, 3, 4))):
            message = f"an image summary takes [batch, height, width, 1, 3 or 4], not {shape_text(shape)}"
            fail("rank" if len(shape) != 4 else "channels", message, named)
    return absent((), "string")


def summary(tensor: object, collections: object = None, kind: str = "") -> object:
    """A scalar string that stands for a summary of `tensor`."""
    if not is_building():
        return ignored()
    values = tensor if isinstance(tensor, str) else as_tensor(tensor)
    made = deferred_call(lambda actual: _checked(kind, actual), absent((), "string", "placeholder"), values)
    for key in [GraphKeys.SUMMARIES] if collections is None else flatten(collections):
        default_graph().add_to_collection(key, made)
    return made


def merge(inputs: object) -> object:
    """One summary of several."""
    return deferred_call(lambda _: absent((), "string"), absent((), "string", "placeholder"), inputs)


def merge_all(key: str = GraphKeys.SUMMARIES, scope: object = None) -> object:
    """One summary of all that the graph has, or None if it has none."""
    found = default_graph().get_collection(key)
    return merge(found) if found else None


_END = "collections=None, *, family: _ = None, step: _ = None, data: tensor = None"
_SIGNATURES = {
    "scalar": "tensor=None",
    "histogram": "values: tensor = None",
    "text": "tensor=None",
    "image": "tensor=None, max_outputs: _ = 3",
}
_IGNORED = "scalar histogram image text audio create_file_writer flush trace_on trace_export record_if"

ROWS: list[Entry] = [
    *(
        Routine(f"compat.v1.summary.{kind} compat.v1.{kind}_summary", summary, f"name: _, {head}, {_END}", kind=kind)
        for kind, head in _SIGNATURES.items()
    ),
    Routine("compat.v1.summary.merge compat.v1.merge_summary", merge, "inputs, collections: _ = None, name: _ = None"),
    Routine("compat.v1.summary.merge_all compat.v1.merge_all_summaries", merge_all),
    Property("compat.v1.summary.FileWriter compat.v1.train.SummaryWriter", ignored),
    Property(" ".join(f"summary.{name}" for name in _IGNORED.split()), ignored),
]
