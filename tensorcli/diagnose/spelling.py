"""How each dialect writes the operations that a fix may add."""

from __future__ import annotations

from tensorcli.diagnose.syntax import modules_in
from tensorcli.source import Span

# @ stands for the tensor, and each other name in braces for a module as the program calls it, or for an argument.
_TEMPLATES = {
    "expand": {
        "bare": "expand_dims(@, {axis})",
        "numpy": "{numpy}.expand_dims(@, {axis})",
        "torch": "@.unsqueeze({axis})",
        "tf": "{tensorflow}.expand_dims(@, {axis})",
    },
    "squeeze": {"bare": "squeeze(@, {axis})", "tf": "{tensorflow}.squeeze(@, axis={axis})", "": "@.squeeze({axis})"},
    "transpose": {"tf": "{tensorflow}.transpose(@)", "": "@.T"},
    "swap": {"torch": "@.transpose({first}, {second})"},
    "permute": {
        "bare": "transpose(@, [{order}])",
        "numpy": "@.transpose({order})",
        "torch": "@.permute({order})",
        "tf": "{tensorflow}.transpose(@, [{order}])",
    },
    "flatten": {"torch": "@.flatten(1)", "tf": "{tensorflow}.reshape(@, [-1, {rest}])", "": "@.reshape(-1, {rest})"},
    "reshape": {"bare": "reshape(@, [{shape}])", "tf": "{tensorflow}.reshape(@, [{shape}])", "": "@.reshape({shape})"},
    "last": {"": "@[:, -1]"},
    "cast": {
        "bare": 'cast(@, "{dtype}")',
        "numpy": '@.astype("{dtype}")',
        "torch": "@.{method}()",
        "tf": "{tensorflow}.cast(@, {tensorflow}.{dtype})",
    },
    "one-hot": {
        "bare": "eye({classes})[@]",
        "numpy": '{numpy}.eye({classes}, dtype="float32")[@.astype(int)]',
        "torch": "{torch}.nn.functional.one_hot(@.long(), {classes}).float()",
        "tf": "{tensorflow}.one_hot(@, {classes})",
    },
    "argmax": {"tf": "{tensorflow}.argmax(@, -1)", "": "@.argmax(-1)"},
    "contiguous": {"torch": "@.contiguous()"},
    "reorder": {"bare": "sparse_reorder(@)", "tf": "{tensorflow}.sparse.reorder(@)"},
    "shape": {"bare": "shape(@)", "tf": "{tensorflow}.shape(@)", "": "@.shape"},
}


def template(action: str, dialect: str, span: Span, **arguments: object) -> str | None:
    """Text with {} for the tensor, or None if the dialect has no such thing or the program has not imported it."""
    spellings = _TEMPLATES[action]
    text = spellings.get(dialect) or spellings.get("")
    try:
        return text and text.format_map(modules_in(span.source) | arguments).replace("@", "{}")
    except KeyError:
        return None


def size_from(tensor: Span, dialect: str, axis: int) -> str:
    if dialect == "torch":
        return f"{tensor.text}.size({axis})"
    return f"{(template('shape', dialect, tensor) or '{}.shape').replace('{}', tensor.text)}[{axis}]"
