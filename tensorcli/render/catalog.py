"""What the registry has to say about each op and layer, for help, completion and the reference page."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tensorcli.binding import registry
from tensorcli.binding.operation import Op
from tensorcli.binding.rows import Member, Property, Row
from tensorcli.binding.signature import Signature
from tensorcli.values.callables import Bound

TITLES = {
    "bare": "Calculator",
    "numpy": "NumPy",
    "torch": "PyTorch",
    "tensorflow": "TensorFlow",
    "keras": "Keras",
    "jax": "JAX",
    "jax.numpy": "jax.numpy",
    "flax": "Flax",
    "optax": "Optax",
    "einops": "einops",
    "torchvision": "torchvision",
    "sklearn": "scikit-learn",
    "scipy": "SciPy",
    "pandas": "pandas",
    "cv2": "OpenCV",
    "PIL": "Pillow",
}
FRAMEWORKS = ("bare", "numpy", "torch", "tensorflow", "keras", "einops")

# Names under which the frameworks do the same job, with a rule of their own.
SYNONYMS = (
    ("cat", "concat", "concatenate"),
    ("expand_dims", "unsqueeze"),
    ("permute", "transpose"),
    ("unbind", "unstack"),
    ("array_split", "tensor_split"),
    ("clamp", "clip", "clip_by_value"),
    ("arange", "range"),
    ("broadcast_to", "expand"),
    ("astype", "cast", "to"),
    ("gather", "index_select", "take"),
    ("Dense", "Linear", "linear"),
    *((name, f"reduce_{name}") for name in ("sum", "mean", "prod", "max", "min", "all", "any", "std", "logsumexp")),
)


def _without_first(parameters: str) -> str:
    return parameters if parameters.startswith("(*") else f"({parameters[1:-1].partition(', ')[2]})"


def signature_of(callee: Any) -> str | None:
    """The parameters of a framework's function, method or class, or of one of the program's, in brackets."""
    receiver = callee.function if isinstance(callee, Bound) else getattr(callee, "__func__", None)
    if isinstance(callee, type) and hasattr(callee, "_layer_signature"):
        return f"({callee._layer_signature})"
    if isinstance(callee, type):
        receiver = next(vars(base)["__init__"] for base in callee.__mro__ if "__init__" in vars(base))
    if receiver is not None:
        whole = signature_of(receiver)
        return whole and _without_first(whole)
    if isinstance(callee, Op):
        return "" if isinstance(callee.row, Property) else str(callee.signature)
    definition = getattr(callee, "__dict__", {}).get("definition")
    if isinstance(definition, ast.FunctionDef | ast.Lambda):
        return f"({ast.unparse(definition.args)})"
    return str(Signature(callee, None)) if hasattr(callee, "__code__") else None


def _documentation(subject: object) -> list[str]:
    return [text.strip() for text in (subject.__doc__ or "").strip().splitlines()]


class Spelling(NamedTuple):
    """One name of one library."""

    library: str
    path: str
    entry: Row | Member

    @property
    def title(self) -> str:
        return registry.library(self.library).title(self.path).replace("torch.nn.", "nn.")

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def stem(self) -> str:
        """The same for a layer and its function, as for MaxPool2d, MaxPooling2D and max_pool2d."""
        return re.sub(r"_(?=.)|(?<=pool)ing", "", self.name.lower())

    @property
    def is_method(self) -> bool:
        return self.path.startswith(("Tensor.", "SparseTensor."))

    @property
    def subject(self) -> Any:
        """The function or the class behind the name."""
        return self.entry.value if isinstance(self.entry, Member) else self.entry.function

    @property
    def signature(self) -> str:
        if isinstance(self.entry, Member):
            return signature_of(self.subject) or ""
        text = "" if isinstance(self.entry, Property) else str(Signature(self.subject, self.entry.signature))
        return _without_first(text) if text and self.is_method else text

    @property
    def rule(self) -> str:
        lines = _documentation(self.subject)
        prose = lines[: next((at for at, text in enumerate(lines) if not text or text.startswith(">>>")), None)]
        return " ".join(prose)

    @property
    def example(self) -> str:
        return "\n".join(text[4:] for text in _documentation(self.subject) if text.startswith(">>> "))

    @property
    def note(self) -> str:
        return "" if isinstance(self.entry, Member) else self.entry.note


def spellings(library: str) -> Iterator[Spelling]:
    """A library's ops and classes. The calculator's methods are NumPy's, and are left to it."""
    owner = registry.library(library)
    owner.children("")  # loads every module
    for path, entry in owner.entries.items():
        is_class = isinstance(entry, Member) and isinstance(entry.value, type)
        if isinstance(entry, Row | Member) and (is_class or isinstance(entry, Row)) and "._" not in f".{path}":
            found = Spelling(library, path, entry)
            if library != "bare" or not path.startswith("Tensor."):
                yield found


def library_named(name: str) -> str | None:
    names = {"calculator": "bare", "pytorch": "torch", **{own.lower(): own for own in registry.LIBRARIES}}
    return names.get(name.lower()) or {"np": "numpy", "tf": "tensorflow", "jnp": "jax.numpy"}.get(name)


def every_spelling() -> list[Spelling]:
    return [found for library in registry.LIBRARIES for found in spellings(library)]


def _full_name(name: str) -> tuple[str | None, str]:
    """The library that `name` starts with, and the rest of it."""
    first, dot, rest = name.partition(".")
    first, dot, rest = (registry.PRELOADED.get(first, first) + dot + rest).partition(".")
    library = library_named(first) if rest else None
    inner, _, tail = rest.partition(".")
    if tail and (own := {("tensorflow", "keras"): "keras", ("jax", "numpy"): "jax.numpy"}.get((str(library), inner))):
        library, rest = own, tail
    return (library, rest.replace("ndarray.", "Tensor.")) if library else (None, name)


def _is_identity(found: Spelling) -> bool:
    """Keras's `linear` is the identity, and has nothing to do with a linear layer."""
    return (found.library, found.name) == ("keras", "linear")


def look_up(name: str) -> list[Spelling]:
    """What `name` means, and then each other spelling of it. Empty if there is no such op."""
    library, path = _full_name(name)
    known = [found for each in dict.fromkeys([*FRAMEWORKS, library or "bare"]) for found in spellings(each)]
    own = [found for found in known if library in (None, found.library)]
    exact = [found for found in own if found.path in (path, f"compat.v1.{path}")]
    exact.sort(key=lambda found: found.path != path)
    endings = [found for found in own if found.path.endswith(f".{path}")]
    first = next(iter(exact or sorted(endings, key=lambda found: found.path.startswith("compat."))), None)
    if first is None:
        return []
    known = [found for found in known if not found.path.startswith("nn.modules.")]
    names = next((names for names in SYNONYMS if first.name in names), (first.name,))
    same = [found for found in known if found.name in names or found.stem == first.stem]
    same = [found for found in same if _is_identity(found) == _is_identity(first)]
    rules = {id(found.subject) for found in [first, *same] if found.rule and found.subject.__name__ == first.name}
    shared = [found for found in known if id(found.subject) in rules or found.subject is first.subject]
    # One rule may serve a whole family, told apart by each row's fixed keywords.
    kin = [found for found in shared if getattr(found.entry, "fixed", {}) == getattr(first.entry, "fixed", {})]
    kin = kin if len(kin) <= 16 else []
    return [first, *(found for found in known if found != first and (found in same or found in kin))]


def namespace_members(name: str) -> list[Spelling]:
    """The ops of a library, or of a part of one such as `torch.nn`."""
    library, path = (library_named(name), "") if library_named(name) else _full_name(name)
    return [found for found in spellings(library) if not path or found.path.startswith(f"{path}.")] if library else []
