"""Gradients have shapes here, and no values."""

from __future__ import annotations

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.rows import Entry, Property, Routine
from tensorcli.dialects.settings import quiet_block
from tensorcli.dialects.torch.creation import require_differentiable
from tensorcli.shapes import equal, shape_text
from tensorcli.values import Object, Tensor, Unknown, absent, current, dtypes, fail, holds, operand, touch


class History(Object):
    backward: object = False  # whether any backward pass has run


def remember(x: Tensor, name: str, value: object) -> None:
    touch(x.__dict__)
    x.extras = {**(x.extras or {}), name: value}


def backward(x: Tensor, gradient: Tensor | None = None) -> None:
    """The tensor must have one element, or else be given a gradient of its own shape."""
    named = operand(x)
    if not dtypes.is_inexact(x.dtype):
        fail("no-gradient", f"{named.name} is {x.dtype}, and only floats have gradients", named, raises="RuntimeError")
    if gradient is None and not holds(equal(x.count, 1)):
        message = f"backward() needs one number, and {named.name} is {shape_text(x.shape)}"
        hints = [f"reduce it first, as with {named.name}.mean(), or pass a gradient of its shape"]
        fail("not-scalar", message, named, clash=Clash(x.count, 1), hints=hints, raises="RuntimeError")
    if gradient is not None:
        bad = [axis for axis, pair in enumerate(zip(x.shape, gradient.shape)) if equal(*pair) is False]
        if bad or x.rank != gradient.rank:
            given = operand(gradient, "the gradient")
            message = f"{named.name} is {shape_text(x.shape)}, and its gradient is {shape_text(gradient.shape)}"
            clash = Clash(x.shape[bad[0]], gradient.shape[bad[0]]) if bad else None
            fail("shape-mismatch", message, named, given, figure=Comparison(named, given, bad), clash=clash)
    current().state(History).backward = True


def grad(x: Tensor) -> Tensor | None:
    """None before any backward pass; after one, the tensor's own shape."""
    if x.extras and x.extras.get("requires_grad") is False:
        return None
    is_parameter = x.extras and "_parameter" in x.extras
    return None if current().state(History).backward is False and not is_parameter else absent(x.shape, x.dtype)


def requires_grad(x: Tensor) -> object:
    """Whether gradients flow to it. That is known for a tensor that was made directly."""
    if not dtypes.is_inexact(x.dtype) or (x.step is not None and x.step.op in _NEW):
        return False
    return Unknown("gradients are not tracked", bool)


def require_grad(x: Tensor, requires_grad: object = True) -> Tensor:
    """Marks a float tensor as one that gradients flow to."""
    if requires_grad is True:
        require_differentiable(x)
    remember(x, "requires_grad", requires_grad)
    return x


def untracked(x: Tensor | None = None, kind: object = None) -> Unknown:
    """Not known, since gradients are not tracked."""
    return Unknown("gradients are not tracked", kind if isinstance(kind, type) else None, harmless=True)


def grad_mode(function: object = None, mode: object = None) -> object:
    """A `with` block or a decorator. It changes no shape."""
    return function if callable(function) else quiet_block()


def hook(x: Tensor, hook: object = None) -> Unknown:
    """Accepted; a gradient's hook is never called."""
    return untracked()


_NEW = frozenset(
    [
        "tensor",
        "zeros",
        "ones",
        "empty",
        "full",
        "eye",
        "rand",
        "randn",
        "zeros_like",
        "ones_like",
        "from_numpy",
        "detach",
        "Tensor",
    ]
)

ROWS: list[Entry] = [
    Routine(
        "Tensor.backward",
        backward,
        "input: x, gradient=None, retain_graph: _ = None, create_graph: _ = False, inputs: _ = None",
    ),
    Property("Tensor.grad", grad),
    Property("Tensor.requires_grad", requires_grad),
    Property("Tensor.grad_fn", untracked),
    Property("Tensor.is_leaf", untracked, "x", kind=bool),
    Routine("is_grad_enabled", untracked, "", kind=bool),
    Routine("Tensor.requires_grad_", require_grad),
    Routine("Tensor.register_hook Tensor.retain_grad", hook),
    Routine("no_grad enable_grad inference_mode set_grad_enabled", grad_mode),
]
