"""A module's state: listing it, loading it, and changing its dtype."""

from __future__ import annotations

from typing import Any, TypeVar

from tensorcli.binding.convert import wrong_type
from tensorcli.binding.policy import DTypeObject
from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn import tree
from tensorcli.dialects.torch.nn.weights import blank, method, op, unrecorded
from tensorcli.lang.frames import seen
from tensorcli.lang.stdlib.structures import OrderedDict
from tensorcli.shapes import equal, shape_text
from tensorcli.values import DType, Record, Tensor, Unknown, dtypes, fail, forget, touch, write

ModuleT = TypeVar("ModuleT")


def _entries(module: Any, prefix: str = "") -> dict[str, Any] | Unknown:
    found: dict[str, Any] = {}
    for path, owner in tree.named_modules(module, prefix.rstrip(".")):
        unsure = owner if isinstance(owner, Unknown) else owner.__dict__.get("_layer_unsure")
        if unsure is not None or "_modules" not in owner.__dict__:
            return unsure.derived() if unsure is not None else Unknown("a module's class is not known")
        transient = owner.__dict__.get("_layer_transient", ())
        for name, tensor in (*tree.table(owner, "_parameters").items(), *tree.table(owner, "_buffers").items()):
            if tensor is not None and name not in transient:
                found[tree.joined(path, name)] = tensor
    return found


def _detached(value: Any) -> Any:
    twin = value.copy()
    twin.extras = None
    return twin


def state_dict(module: Any, prefix: str) -> object:
    entries = _entries(module, prefix)
    if isinstance(entries, Unknown):
        return entries
    return OrderedDict({name: _detached(tensor) for name, tensor in entries.items()})


def load_state_dict(module: Any, given: object, strict: bool) -> object:
    given, own = seen(given), _entries(module)
    if isinstance(given, Unknown) or isinstance(own, Unknown):
        if isinstance(given, Unknown) and not given.harmless:
            given.report()
        tree.forget_values(module, "_parameters", "_buffers")
        return Unknown("the keys of the state are not known", harmless=True)
    if not isinstance(given, dict):
        wrong_type("state_dict", "a dict of tensors", given)
    for name, tensor in own.items():
        if isinstance(tensor, Tensor) and name in given:
            _load(name, tensor, given[name])
    missing = [name for name in own if name not in given and not name.endswith("num_batches_tracked")]
    unexpected = [name for name in given if name not in own]
    if strict and (missing or unexpected):
        problems = [
            f"{what} {', '.join(map(str, names[:3]))}{f' and {len(names) - 3} more' if len(names) > 3 else ''}"
            for what, names in (("lacks", missing), ("has no place for", unexpected))
            if names
        ]
        message = f"the state does not fit {type(module).__name__}: loading it {' and '.join(problems)}"
        fail("key", message, raises="RuntimeError")
    return Record("_IncompatibleKeys", missing_keys=missing, unexpected_keys=unexpected)


def _load(name: str, own: Tensor, saved: object) -> None:
    if not isinstance(saved, Tensor):
        forget(own)
        return
    bad = [axis for axis, pair in enumerate(zip(own.shape, saved.shape)) if equal(*pair) is False]
    if bad or (own.rank != saved.rank and (own.rank, saved.rank) != (0, 1)):
        wanted, given = Operand("the model", own.shape, own.dtype), Operand("the state", saved.shape, saved.dtype)
        fail(
            "shape-mismatch",
            f"{name} is {shape_text(own.shape)} in the model and {shape_text(saved.shape)} in the state",
            wanted,
            given,
            figure=Comparison(wanted, given, bad, "a saved tensor must have the shape of the one that it replaces"),
            clash=Clash(own.shape[bad[0]], saved.shape[bad[0]]) if bad else None,
            raises="RuntimeError",
        )
    write(own, lambda target, source: target.__setitem__(..., source.reshape(target.shape)), saved)


def dtype_of_type(kind: object) -> DType:
    """The dtype that `torch.float64` or `torch.DoubleTensor` stands for."""
    if isinstance(kind, DTypeObject):
        return kind.name
    with unrecorded():
        dtype: DType = method(blank((), "float32"), "type", kind).dtype
    return dtype


def convert(module: ModuleT, dtype: DType) -> ModuleT:
    """Casts the floating-point parameters and buffers in place, so that an optimizer still holds them."""
    for kind in ("_parameters", "_buffers"):
        for _, tensor in tree.named_tensors(module, kind):
            if isinstance(tensor, Tensor) and dtypes.is_float(tensor.dtype) and tensor.dtype != dtype:
                with unrecorded():
                    cast = method(tensor, "to", op(dtype))
                touch(tensor.__dict__)
                tensor.dtype, tensor.storage, tensor.array = dtype, cast.storage, cast.data
    return module
