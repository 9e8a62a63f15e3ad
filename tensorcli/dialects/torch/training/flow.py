"""Whether gradients flow to a tensor. True, False, or None where the program was not followed that far."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from operator import attrgetter
from typing import Any

from tensorcli.diagnostics import Diagnostic, Label
from tensorcli.values import Object, Tensor, Unknown, Value, current, dtypes, fail, operand, warn
from tensorcli.values.calls import values_in


class Autograd(Object):
    enabled: object = True
    rewritten: object = False  # a tensor without gradients was overwritten by one that may have them
    lost: object = False  # the mode that some code runs in is not known
    backward: object = False  # whether any backward pass has run; None once gradients have been cleared
    hooks: Any = ()  # what the next backward pass calls
    standing: Any = ()  # the hooks of leaves that have run once, and which any later pass may run again


KEPT_PASSES = 3
_KEEP_THEIR_RESULT = ("relu", "sigmoid", "tanh", "softmax", "log_softmax", "logsoftmax", "exp", "sqrt")


class LayerPass:
    """One call of a layer with weights, which saves its input for the backward pass."""

    _unseen = ("number", "span")  # what may differ between twins

    def __init__(self, weight: Tensor | None = None) -> None:
        self.number, self.span, self.freed = current().operations, current().span, False
        self.doubtful = False  # it lies behind a tensor that stands for several, as in a skipped loop
        self.weight = weight  # it is saved too, if the input needs a gradient


def note_step(weight: Tensor) -> None:
    weight.__dict__["_stepped"] = current().operations


def autograd() -> Autograd:
    return current().state(Autograd)


def is_recording() -> bool | None:
    enabled = autograd().enabled
    return enabled if isinstance(enabled, bool) else None


def on_backward(run: Callable[[], object]) -> None:
    """The next backward pass calls `run`. Only so many wait, since a program may never start one."""
    state = autograd()
    if is_recording() is not False:
        state.hooks = (*(state.hooks if isinstance(state.hooks, tuple) else ())[-255:], run)


@contextmanager
def not_recording() -> Iterator[None]:
    state = autograd()
    outer, state.enabled = state.enabled, False
    try:
        yield
    finally:
        state.enabled = outer


def mark(x: Tensor, tracked: bool | None, passes: tuple[LayerPass, ...] = ()) -> None:
    # The answer holds only with this storage, so it lapses when two tensors are joined into a third.
    x.__dict__["_flow"] = x.storage, tracked, () if tracked is False else passes


def _facts(x: object) -> tuple[bool | None, tuple[LayerPass, ...]]:
    facts = x.__dict__.get("_flow") if isinstance(x, Tensor) else None
    if facts is None:
        return None, ()
    return facts[1:] if facts[0] is x.storage else (None, facts[2])  # type: ignore[attr-defined]


def _passes_behind(inputs: Iterable[object]) -> tuple[LayerPass, ...]:
    """The oldest few are enough: what is used twice is a state or a generated batch, which comes first."""
    facts = [_facts(x) for x in inputs]
    for each in (each for tracked, passes in facts if not tracked for each in passes):
        each.doubtful = True
    chains = [passes for _, passes in facts if passes]
    if len(chains) == 1:
        return chains[0][:KEPT_PASSES]
    return tuple(sorted({each for chain in chains for each in chain}, key=attrgetter("number"))[:KEPT_PASSES])


def free_graph(x: Tensor, retained: object) -> None:
    """A backward pass from `x` needs what each layer saved on the way, and frees it unless it is retained."""
    for each in _facts(x)[1]:
        if each.freed and is_certain():
            message = "this backward pass goes through layers that an earlier one has already been through, and freed"
            hints = ["detach what is carried over, as in hidden.detach() or fake.detach(), or pass retain_graph=True"]
            labels = [Label(each.span, "this result is used by both")] if each.span else []
            if not _facts(x)[0] or each.doubtful:
                warn("no-gradient", message.replace("goes", "may go"), hints=hints)
                break
            fail("no-gradient", message, hints=hints, labels=labels, raises="RuntimeError")
        stepped = getattr(each.weight, "_stepped", None)  # no number, if only some ways through a branch step it
        if each.weight is not None and isinstance(stepped, int) and stepped > each.number and is_leaf(each.weight):
            message = "this backward pass needs weights that an optimizer has changed since the forward pass"
            warn("no-gradient", message, hints=["call backward before step, or compute the loss again after it"])
    for each in _facts(x)[1] if retained is None or retained is False else ():
        current().on_undo(each, partial(setattr, each, "freed", each.freed))
        each.freed = True


def is_computed(x: Tensor) -> bool:
    """Whether it certainly has gradients and is no leaf."""
    return not x.extras and bool(is_tracked(x)) and is_certain()


def is_leaf(x: Tensor) -> bool:
    """Whether it certainly is a tensor that the program asked gradients for."""
    return bool(x.extras and x.extras.get("requires_grad") is True and _computed(x) is not True and _is_sure(x))


def _is_sure(x: Tensor) -> bool:
    return (x.extras or {}).get("_parameter") == id(x) or _computed(x) is False


def _computed(x: Tensor) -> bool | None:
    return _facts(x)[0]


def is_tracked(x: object) -> bool | None:
    if not isinstance(x, Tensor):
        # An unknown float may be a sum of losses that started as 0.
        return False if isinstance(x, Unknown) and x.kind in (int, bool, str) else None
    if x.dialect.name != "torch" or not dtypes.is_inexact(x.dtype):
        return False
    tracked = _computed(x)
    if x.extras and "requires_grad" in x.extras and not tracked:
        asked = x.extras["requires_grad"]
        if not isinstance(asked, bool) or not _is_sure(x):
            return None
        tracked = asked
    return None if tracked is False and autograd().rewritten is not False else tracked


def is_certain() -> bool:
    """Code that was not followed may have frozen a model or changed the mode, so then nothing is refused."""
    return autograd().lost is False and not any(
        getattr(event, "severity", None) == "unsupported" for event in current().events
    )


def from_inputs(inputs: object) -> bool | None:
    return _any_tracked(values_in(inputs, 3))


def _any_tracked(values: Iterable[object]) -> bool | None:
    recording = is_recording()
    if recording is False:
        return False
    found: bool | None = False
    for value in values:
        tracked = is_tracked(value)
        if tracked:
            return recording
        found = found if tracked is False else None
    return found


def derive(inputs: object, result: object) -> None:
    """A layer has computed `result` from `inputs`, and perhaps from more."""
    tracked = is_recording() and (from_inputs(inputs) or None)
    passes = () if tracked is False else (*_passes_behind(values_in(inputs, 3)), *[LayerPass()] * bool(tracked))
    for x in values_in(result, 2):
        if isinstance(x, Tensor):
            mark(x, tracked, passes)


@cache
def _kind_of(name: str) -> str:
    if re.fullmatch(r"\w+_like|new(_\w+)?|detach|tensor|randint", name):
        return "new"
    if re.fullmatch(r"to|(type|view|expand|reshape)_as", name):
        return "first"
    if re.fullmatch(r"\w*Tensor|as\w+|meshgrid|broadcast_tensors|atleast_\dd|poisson|histc|slogdet", name):
        return "unsure"
    return "writes" if re.fullmatch(r"__(i(?!nvert)\w+|setitem)__|\w*[^_]_", name) else "computes"


def follow(name: str, args: tuple[object, ...], kwargs: dict[str, object], result: object) -> None:
    """Called after each op."""
    kind, inputs = _kind_of(name), (*args, *kwargs.values())
    if kind == "writes" or "out" in kwargs:
        _write(kwargs.get("out", inputs[0] if inputs else None), inputs)
        return
    if name == "numpy" and isinstance(inputs[0], Tensor) and not kwargs.get("force"):
        _require_detached(inputs[0])
    sources = [] if kind == "new" else list(values_in(inputs[:1] if kind == "first" else inputs, 3))
    tracked = _any_tracked(sources)
    if kwargs.get("requires_grad", False) is not False and not getattr(result, "extras", None):
        tracked = None
    if tracked and (saved := _saved_inputs(name, sources)):
        current().state(_Saved).update(x.step.serial for x in saved if isinstance(x, Tensor) and x.step)
    passes = () if tracked is False else _passes_behind(sources)
    if tracked and name.startswith(("linear", "conv")):
        weight = inputs[1] if is_tracked(inputs[0]) else None
        passes += (LayerPass(weight if isinstance(weight, Tensor) else None),)
    for x in (result,) if isinstance(result, Tensor) else values_in(result, 2):
        if isinstance(x, Tensor) and x.step is None:  # an op may give back its own argument
            # A view made without recording still says that it requires gradients, if its base does.
            unsure = kind == "unsure" and tracked
            shares = tracked is False and kind != "new" and inputs and getattr(inputs[0], "storage", None) is x.storage
            mark(x, None if unsure or (shares and is_tracked(inputs[0]) is not False) else tracked, passes)


class _Saved(set[int]):
    """The serials of the steps whose results a later op keeps."""


def _saved_inputs(name: str, sources: list[Value]) -> list[Value]:
    """Some of those that the op keeps for its backward pass."""
    if name.strip("_") in ("mul", "matmul", "mm", "bmm", "linear", "conv1d", "conv2d") and len(sources) > 1:
        return [saved for saved, other in (sources[:2], sources[1::-1]) if is_tracked(other)]
    return sources[:1] if name.strip("_") in ("pow", "log", "sin", "cos", "abs", "square") else []


def _write(target: object, inputs: tuple[object, ...]) -> None:
    if not isinstance(target, Tensor) or is_recording() is False:
        return
    base = target.viewed if target.viewed is not None and _computed(target) else target
    if is_leaf(base) and is_recording() and is_certain():
        named = operand(target, "this tensor")
        message = f"{named.name} requires gradients and was not computed from others, so it cannot be changed in place"
        hints = ["change it inside `with torch.no_grad():`"]
        fail("no-gradient", message, named, hints=hints, raises="RuntimeError")
    step = target.step
    if (
        is_tracked(target)
        and step
        and (step.op.lower() in _KEEP_THEIR_RESULT or step.serial in current().state(_Saved))
    ):
        message = f"the backward pass needs the result of {step.op}, and this changes it in place"
        found = Diagnostic("warning", "no-gradient", message, current().span, hints=["write x = x + y for x += y"])
        on_backward(partial(current().emit, found))
    if not is_tracked(target) and dtypes.is_inexact(target.dtype) and from_inputs(inputs[1:]) is not False:
        autograd().rewritten = True


def _require_detached(x: Tensor) -> None:
    if is_recording() and is_tracked(x) and is_certain():
        named = operand(x, "this tensor")
        message = f"{named.name} requires gradients, so it cannot become a NumPy array"
        fail("no-gradient", message, named, hints=[f"write {named.name}.detach().numpy()"], raises="RuntimeError")


def require_tracked(x: Tensor, role: str) -> None:
    if is_tracked(x) is False and is_certain():
        named = operand(x, role)
        message = f"no gradient flows to {named.name}: nothing that it was computed from requires one"
        hints = ["no_grad, detach, .data, argmax, a comparison or a new torch.tensor(...) on the way cuts the flow"]
        fail("no-gradient", message, named, hints=hints, raises="RuntimeError")
