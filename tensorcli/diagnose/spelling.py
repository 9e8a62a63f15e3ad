"""How each dialect writes the operations that a fix may add."""

from __future__ import annotations

from collections.abc import Sequence

from tensorcli.diagnose.syntax import calls_named, modules_in
from tensorcli.source import Span

TORCH_CASTS = {
    "float32": "float",
    "float64": "double",
    "int64": "long",
    "int32": "int",
    "bool": "bool",
    "float16": "half",
}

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
    "view": {"torch": "@.view({shape})"},
    "stretch": {
        "bare": "repeat(@, {count}, axis={axis})",
        "numpy": "@.repeat({count}, axis={axis})",
        "torch": "@.expand({sizes})",
        "tf": "{tensorflow}.repeat(@, {count}, axis={axis})",
    },
    "total": {"tf": "{tensorflow}.reduce_sum(@, 0)", "": "@.sum(0)"},
    "last": {"": "@[:, -1]"},
    "cast": {
        "bare": 'cast(@, "{dtype}")',
        "numpy": '@.astype("{dtype}")',
        "torch": "@.{method}()",
        "tf": "{tensorflow}.cast(@, {tensorflow}.{dtype})",
    },
    "one-hot": {
        "bare": "eye({classes})[@]",
        "numpy": '{numpy}.eye({classes}, dtype="float32")[@{whole}]',
        "torch": "{functional}.one_hot(@.long(), {classes}).float()",
        "tf": "{tensorflow}.one_hot(@, {classes})",
    },
    "argmax": {"tf": "{tensorflow}.argmax(@, -1)", "": "@.argmax(-1)"},
    "index": {"": "@[{parts}]"},
    "mean": {"tf": "{tensorflow}.reduce_mean(@)", "": "@.mean()"},
    "sum": {"torch": "@.sum()"},
    "threshold": {
        "torch": "(@[:, 0] > {limit}).long()",
        "tf": "{tensorflow}.cast(@[:, 0] > {limit}, {tensorflow}.int64)",
        "": "(@[:, 0] > {limit}).astype(int)",
    },
    "reorder": {"bare": "sparse_reorder(@)", "tf": "{tensorflow}.sparse.reorder(@)"},
    "shape": {"bare": "shape(@)", "tf": "{tensorflow}.shape(@)", "": "@.shape"},
}
# For a program that reaches TensorFlow only through Keras.
_IN_BACKEND = {
    "expand": "K.expand_dims(@, {axis})",
    "squeeze": "K.squeeze(@, {axis})",
    "permute": "K.permute_dimensions(@, ({order}))",
    "cast": 'K.cast(@, "{dtype}")',
    "shape": "K.shape(@)",
}


def template(action: str, dialect: str, span: Span, **arguments: object) -> str | None:
    """Text with {} for the tensor, or None if the dialect has no such thing or the program has not imported it."""
    spellings = _TEMPLATES[action]
    text = spellings.get(dialect) or spellings.get("")
    modules = modules_in(span.source)
    if "torch" in modules:
        modules["functional"] = modules.get("torch.nn.functional", f"{modules['torch']}.nn.functional")
    if dialect == "tf" and "tensorflow" not in modules and "keras.backend" in modules and action in _IN_BACKEND:
        text = _IN_BACKEND[action].replace("K", modules["keras.backend"])
    if action == "one-hot" and dialect == "numpy" and (used := calls_named(span.source, "to_categorical")):
        text = f"{span.of(used[0].func).text}(@, {{classes}})"
    try:
        return text and text.format_map(modules | arguments).replace("@", "{}")
    except KeyError:
        return None


def size_from(tensor: str, place: Span, dialect: str, axis: int) -> str:
    if dialect == "torch":
        return f"{tensor}.size({axis})"
    return f"{(template('shape', dialect, place) or '{}.shape').replace('{}', tensor)}[{axis}]"


def transposition(order: Sequence[int], dialect: str) -> tuple[str, dict[str, object]]:
    """The shortest action that puts axes in this order, and its arguments."""
    moved = [axis for axis, source in enumerate(order) if axis != source]
    if len(order) == 2:
        return "transpose", {}
    if len(moved) == 2 and dialect == "torch":
        return "swap", {"first": moved[0], "second": moved[1]}
    return "permute", {"order": ", ".join(map(str, order))}
