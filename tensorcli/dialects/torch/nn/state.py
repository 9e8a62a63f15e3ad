"""A module's state: listing it, loading it, and changing its dtype."""

from __future__ import annotations

from operator import itemgetter
from types import FunctionType
from typing import Any, TypeVar

from tensorcli.binding.convert import wrong_type
from tensorcli.binding.policy import DTypeObject
from tensorcli.diagnostics import Clash, Diagnostic, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn import tree
from tensorcli.dialects.torch.nn.weights import blank, method, op, unrecorded
from tensorcli.lang.frames import seen
from tensorcli.lang.stdlib.structures import OrderedDict
from tensorcli.shapes import shape_text
from tensorcli.values import (
    DType,
    Failure,
    Object,
    Tensor,
    Unknown,
    current,
    dtypes,
    forget,
    require_equal,
    touch,
    warn,
    write,
)

ModuleT = TypeVar("ModuleT")


MAX_NAMED = 20
_PREFIXES = {"module.": "DataParallel or DDP", "_orig_mod.": "torch.compile"}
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
            if isinstance(side, Unknown) and not current().within:  # a package's own weights fit its models
                side.report()
        tree.forget_values(module, "_parameters", "_buffers")
        return Unknown("the keys of the state are not known", harmless=True)
    if not isinstance(given, dict):
        wrong_type("state_dict", "a dict of tensors", given)
    missing = [name for name in own if name not in given and not name.endswith("num_batches_tracked")]
    unexpected = [name for name in given if name not in own]
    mismatched = [name for name in own if name in given and _differing(own[name], given[name]) is not None]
    if mismatched or (strict and (missing or unexpected)):
        lists = {"mismatched": mismatched, "missing": missing * strict, "unexpected": unexpected * strict}
        raise Failure(_misfit(type(module).__name__, own, given, lists), "RuntimeError")
    if own and given and own.keys().isdisjoint(given):
        message = f"no key of the state is one of {type(module).__name__}'s, so nothing is loaded"
        warn("key", message, hints=_renaming(missing, unexpected, given))
    for name, tensor in own.items():
        if name in given:
            _load(name, tensor, given[name], assign)
    return _IncompatibleKeys((missing, unexpected))


def _differing(own: object, saved: object) -> list[int] | None:
    """The axes that differ, or None if `saved` fits."""
    if not isinstance(own, Tensor) or not isinstance(saved, Tensor):
        return None
    bad = [axis for axis, pair in enumerate(zip(own.shape, saved.shape)) if require_equal(*pair) is None]
    return bad if bad or (own.rank != saved.rank and (own.rank, saved.rank) != (0, 1)) else None


def _misfit(title: str, own: dict[str, Any], given: dict[Any, Any], lists: dict[str, list[Any]]) -> Diagnostic:
    """One error for all the keys. The screen names the first few of each kind, and JSON all."""
    mismatched, missing, unexpected = lists.values()
    sentences = [
        f"{name} is {shape_text(own[name].shape)} in the model and {shape_text(given[name].shape)} in the state"
        for name in mismatched[:MAX_NAMED]
    ]
    sentences += [f"{len(mismatched) - MAX_NAMED} more differ; --json lists them"] * (len(mismatched) > MAX_NAMED)
    keys = [f"{what} {_some(names)}" for what, names in (("lacks", missing), ("has no place for", unexpected)) if names]
    sentences += [f"the state does not fit {title}: loading it {' and '.join(keys)}"] * bool(keys)
    found = Diagnostic("error", "key", sentences[0])
    if mismatched:
        first, saved = own[mismatched[0]], given[mismatched[0]]
        bad = _differing(first, saved) or []
        pair = Operand("the model", first.shape, first.dtype), Operand("the state", saved.shape, saved.dtype)
        figure = Comparison(*pair, bad, "a saved tensor must have the shape of the one that it replaces")
        clash = Clash(first.shape[bad[0]], saved.shape[bad[0]]) if bad else None
        found = Diagnostic("error", "shape-mismatch", sentences[0], operands=pair, figure=figure, clash=clash)
    found.hints = [*sentences[1:], *_renaming(missing, unexpected, given)]
    found.extra["keys"] = {kind: list(map(str, names)) for kind, names in lists.items()}
    return found


def _some(names: list[Any]) -> str:
    rest = len(names) - MAX_NAMED
    return ", ".join(map(str, names[:MAX_NAMED])) + f" and {rest} more" * (rest > 0)


def _renaming(missing: list[str], unexpected: list[Any], given: dict[Any, Any]) -> list[str]:
    """A hint for keys that differ only by a prefix, or that are one level down."""
    for key, inner in given.items():
        if missing and isinstance(inner, dict) and any(str(name).endswith(missing[0]) for name in inner):
            return [f"the weights are inside it, under the key {key!r}"]
    extra = list(map(str, unexpected))
    for longer, shorter, side in ((extra, missing, "state"), (missing, extra, "model")):
        shorter = [name for name in shorter if not name.endswith("num_batches_tracked")]
        for name in longer if shorter else ():
            prefix = name.removesuffix(shorter[0])
            if prefix != name and prefix.endswith(".") and {prefix + each for each in shorter} <= {*longer}:
                cause = f", which {_PREFIXES[prefix]} adds" if prefix in _PREFIXES else ""
                edit = f"k.removeprefix({prefix!r})" if side == "state" else f"{prefix!r} + k"
                return [f"the {side}'s keys start with {prefix!r}{cause}: load {{{edit}: v for k, v in state.items()}}"]
    return []


def _load(name: str, own: Tensor | Unknown, saved: object, assign: bool) -> None:
    if isinstance(own, Unknown):
        own.report()
        return
    if isinstance(saved, Unknown):
        saved.report()
        forget(own)
        return
    if not isinstance(saved, Tensor) or saved.dialect.traits.plain_arrays:
        wrong_type(name, "a PyTorch tensor", saved)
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
