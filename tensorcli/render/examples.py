"""An example for an op whose rule has none written: likely arguments are tried until a call works."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import islice, product

from tensorcli.binding.rows import Routine
from tensorcli.render.catalog import Spelling
from tensorcli.session import Session
from tensorcli.source import Source
from tensorcli.values import Tensor
from tensorcli.values.calls import values_in

MAX_TRIALS = 60

# How each library makes a tensor from lists, and one from a shape.
_MAKERS = {
    "bare": ("array", "ones"),
    "numpy": ("np.array", "np.ones"),
    "torch": ("torch.tensor", "torch.ones"),
    "tensorflow": ("tf.constant", "tf.ones"),
    "keras": ("tf.constant", "tf.ones"),
    **dict.fromkeys(("jax", "jax.numpy", "optax"), ("jnp.array", "jnp.ones")),
}
_ELEMENTS = ("[[0.5, -1.0], [2.0, 4.0]]", "[1, 0]", "[0.5, 2.0]", "[True, False]")
_SHAPES = ("[2, 4]", "[2, 4, 4]", "[2, 4, 4, 4]", "[2, 4, 4, 4, 4]")

# Parameters that are not tensors, by name.
_ARGUMENTS = {
    r"axis|dims?|dimension": "0",
    r"\*?(shape|size)|target_shape": "[2, 2]",
    r"in_\w+|num_(features|channels|embeddings)|input_(size|dim)|embed_dim|d_model|normalized_shape": "4",
    r"out_\w+|units|filters|hidden_size|(embedding|output)_dim|(kernel|pool|output)_size": "2",
    r"num_\w+|nhead|[kn]|padding|\w*sections": "2",
    r"rate|prob": "0.5",
}


def _required(signature: str) -> list[str]:
    try:
        arguments = ast.parse(f"def f{signature}: 0").body[0].args  # type: ignore[attr-defined]
    except SyntaxError:
        return []
    names = [each.arg for each in [*arguments.posonlyargs, *arguments.args]]
    required = names[: len(names) - len(arguments.defaults)]
    return required or ([f"*{arguments.vararg.arg}"] if arguments.vararg and not names else [])


def _calls(found: Spelling) -> Iterator[str]:
    listed, shaped = _MAKERS[found.library]
    batches = [f"{shaped}({shape})" for shape in _SHAPES]
    tensors = [*(f"{listed}({elements})" for elements in _ELEMENTS), *batches[1:]]
    is_layer = isinstance(found.subject, type)
    others = [] if is_layer else [*tensors, "2"]
    choices = [
        [text for pattern, text in _ARGUMENTS.items() if re.fullmatch(pattern, name)] or others
        for name in ["self"] * found.is_method + _required(found.signature)
    ]
    if not all(choices):
        return
    # First the same kind of tensor everywhere, and then each mixture.
    alike = ([each[min(at, len(each) - 1)] for each in choices] for at in range(len(tensors)))
    for arguments in [*alike, *islice(product(*choices), MAX_TRIALS)]:
        callee = f"{arguments[0]}.{found.name}" if found.is_method else found.title
        call = callee + f"({', '.join(arguments[found.is_method :])})" * bool(found.signature)
        if is_layer:
            yield from (f"{call}({batch}).shape" for batch in batches)
        else:
            yield call + ".shape" * any(batch in call for batch in batches)


def _works(call: str) -> bool:
    report = Session().run(Source(call))
    if report.diagnostics or not report.results:
        return False
    return call.endswith(".shape") or any(isinstance(value, Tensor) for value in values_in(report.results[-1].value))


def example_for(found: Spelling) -> str:
    """A call that really works, or nothing."""
    # A routine may pass over its arguments, so a call that it accepts need not make sense.
    if found.library not in _MAKERS or isinstance(found.entry, Routine) or found.path.startswith("SparseTensor."):
        return ""
    return next(filter(_works, islice(dict.fromkeys(_calls(found)), MAX_TRIALS)), "")
