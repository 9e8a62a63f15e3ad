"""A module's state: listing it, loading it, and changing its dtype."""

from __future__ import annotations

from operator import itemgetter
from types import FunctionType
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
from tensorcli.values import DType, Object, Tensor, Unknown, dtypes, fail, forget, touch, write

ModuleT = TypeVar("ModuleT")


_OWN_SAVING = ("get_extra_state", "_save_to_state_dict")
_OWN_LOADING = ("set_extra_state", "_load_from_state_dict")


def _entries(module: Any, overrides: tuple[str, ...], of_children: tuple[str, ...] = ()) -> dict[str, Any] | Unknown:
    """It is unknown if a class of the program's has one of the methods that would change it."""
    found: dict[str, Any] = {}
    for path, owner in tree.named_modules(module):
        unsure = owner if isinstance(owner, Unknown) else owner.__dict__.get("_layer_unsure")
        if unsure is not None or "_modules" not in owner.__dict__:
            return unsure.derived() if unsure is not None else Unknown("a module's class is not known")
        for name in overrides + of_children * bool(path):
            if not isinstance(getattr(type(owner), name, None), FunctionType | None):
                return Unknown(f"{type(owner).__name__}.{name} is not followed")
        for name, tensor in (*tree.table(owner, "_parameters").items(), *tree.table(owner, "_buffers").items()):
            if tensor is not None and name not in owner._layer_transient:
                found[tree.joined(path, name)] = tensor
    return found


class _IncompatibleKeys(tuple[list[str], ...], Object):
    missing_keys, unexpected_keys = property(itemgetter(0)), property(itemgetter(1))

    def __repr__(self) -> str:
        if not any(self):
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self[0]}, unexpected_keys={self[1]})"


def _detached(value: Any) -> Any:
    twin = value.copy()
    twin.extras = None
    return twin


def state_dict(module: Any, prefix: str, keep_vars: bool) -> object:
    entries = _entries(module, _OWN_SAVING, ("state_dict",))
    if isinstance(entries, Unknown):
        return entries
    return OrderedDict({prefix + name: tensor if keep_vars else _detached(tensor) for name, tensor in entries.items()})


def load_state_dict(module: Any, given: object, strict: bool, assign: bool) -> object:
    given, own = seen(given), _entries(module, _OWN_LOADING)
    if isinstance(given, Unknown) or isinstance(own, Unknown):
        for side in (given, own):
            if isinstance(side, Unknown):
                side.report()
        tree.forget_values(module, "_parameters", "_buffers")
        return Unknown("the keys of the state are not known", harmless=True)
    if not isinstance(given, dict):
        wrong_type("state_dict", "a dict of tensors", given)
    for name, tensor in own.items():
        if name in given:
            _load(name, tensor, given[name], assign)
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
    return _IncompatibleKeys((missing, unexpected))


def _load(name: str, own: Tensor | Unknown, saved: object, assign: bool) -> None:
    if isinstance(own, Unknown):
        own.report()
        return
    if isinstance(saved, Unknown):
        saved.report()
        forget(own)
        return
    if not isinstance(saved, Tensor):
        wrong_type(name, "a tensor", saved)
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
    if assign:
        _cast(own, saved.dtype)
    write(own, lambda target, source: target.__setitem__(..., source.reshape(target.shape)), saved)


def dtype_of_type(kind: object) -> DType:
    """The dtype that `torch.float64` or `torch.DoubleTensor` stands for."""
    if isinstance(kind, DTypeObject):
        return kind.name
    with unrecorded():
        dtype: DType = method(blank((), "float32"), "type", kind).dtype
    return dtype


def _cast(tensor: Tensor, dtype: DType) -> None:
    """In place, so that an optimizer still holds it."""
    if tensor.dtype != dtype:
        with unrecorded():
            cast = method(tensor, "to", op(dtype))
        touch(tensor.__dict__)
        tensor.dtype, tensor.storage, tensor.array = dtype, cast.storage, cast.data


def convert(module: ModuleT, dtype: DType, integers: bool = False) -> ModuleT:
    for kind in ("_parameters", "_buffers"):
        for _, tensor in tree.named_tensors(module, kind):
            if isinstance(tensor, Tensor) and (integers or dtypes.is_float(tensor.dtype)):
                _cast(tensor, dtype)
    return module
