"""Gradients have shapes here, and no values."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Entry, Member, Property, Routine
from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.creation import require_differentiable
from tensorcli.dialects.torch.training import flow
from tensorcli.lang.calling import may_run
from tensorcli.lang.natives import Native
from tensorcli.lang.protocols import call, truth
from tensorcli.shapes import equal, shape_text
from tensorcli.values import Object, Tensor, Unknown, absent, dtypes, fail, operand, requires, touch
from tensorcli.values.callables import Bound


def remember(x: Tensor, name: str, value: object) -> None:
    touch(x.__dict__)
    x.extras = {**(x.extras or {}), name: value}


def require_gradient_shape(x: Tensor, gradient: Tensor) -> None:
    bad = [axis for axis, pair in enumerate(zip(x.shape, gradient.shape)) if equal(*pair) is False]
    if bad or x.rank != gradient.rank:
        named, given = operand(x), operand(gradient, "the gradient")
        message = f"{named.name} is {shape_text(x.shape)}, and its gradient is {shape_text(gradient.shape)}"
        clash, figure = Clash(x.shape[bad[0]], gradient.shape[bad[0]]) if bad else None, Comparison(named, given, bad)
        fail("shape-mismatch", message, named, given, figure=figure, clash=clash, raises="RuntimeError")


def require_seed(x: object, gradient: object) -> None:
    """A backward pass starts from one number, or else from a gradient of the tensor's shape."""
    if not isinstance(x, Tensor):
        return
    if gradient is None and not requires(x.count, "==", 1):
        named = operand(x)
        message = f"backward() needs one number, and {named.name} is {shape_text(x.shape)}"
        hints = [f"reduce it first, as with {named.name}.mean(), or pass a gradient of its shape"]
        fail("not-scalar", message, named, clash=Clash(x.count, 1), hints=hints, raises="RuntimeError")
    if isinstance(gradient, Tensor):
        require_gradient_shape(x, gradient)


def backward(x: Tensor, gradient: Tensor | None, retain_graph: object, create_graph: object, inputs: object) -> None:
    """The tensor must have one element, or else be given a gradient of its own shape."""
    named = operand(x)
    if not dtypes.is_inexact(x.dtype):
        fail("no-gradient", f"{named.name} is {x.dtype}, and only floats have gradients", named, raises="RuntimeError")
    require_seed(x, gradient)
    flow.require_tracked(x, "the loss")
    if inputs is None:
        flow.free_graph(x, create_graph if retain_graph is None else retain_graph)
    run_backward()


def run_backward() -> None:
    flow.autograd().backward = True
    run_hooks()


def run_hooks() -> None:
    state = flow.autograd()
    for hook in state.standing if isinstance(state.standing, tuple) else ():
        if isinstance(hook, Hook):
            may_run(hook._function, Unknown("which backward passes reach a tensor's hook is not followed"))
    hooks, state.hooks = state.hooks, ()
    with flow.not_recording():
        for run in reversed(hooks) if isinstance(hooks, tuple) else ():
            run()


def clear_gradients() -> None:
    """Which tensors lose theirs is not followed, so until the next backward pass any gradient may be None."""
    if flow.autograd().backward is True:
        flow.autograd().backward = None


def gradient_of(x: object) -> object:
    if not isinstance(x, Tensor):
        return x.derived() if isinstance(x, Unknown) else None
    result = absent(x.shape, x.dtype)
    result.dialect = x.dialect
    return result


def grad(x: Tensor) -> object:
    """None before any backward pass; after one, the tensor's own shape."""
    extras = x.extras or {}
    if extras.get("requires_grad") is False:
        return None
    if not extras and flow.is_tracked(x) is not None and flow.is_certain():
        return None  # only leaves keep their gradients
    passed = flow.autograd().backward
    if passed is False and flow.is_certain():
        return None
    return gradient_of(x) if passed is True else Unknown("this gradient may be None")


def _known(answer: bool | None) -> object:
    return Unknown("the flow of gradients is not known here", bool) if answer is None else answer


def requires_grad(x: Tensor) -> object:
    """Whether gradients flow to it."""
    return _known(flow.is_tracked(x))


def is_grad_enabled() -> object:
    """False inside `no_grad`."""
    return _known(flow.is_recording())


def require_grad(x: Tensor, requires_grad: object = True) -> Tensor:
    """Marks a float tensor as one that gradients flow to."""
    if requires_grad is True:
        require_differentiable(x)
    elif requires_grad is False and flow.is_computed(x):
        fail(
            "no-gradient", "only a leaf can stop requiring gradients", hints=["write .detach()"], raises="RuntimeError"
        )
    remember(x, "requires_grad", requires_grad)
    return x


def untracked(x: Tensor | None = None, kind: object = None) -> Unknown:
    """Not known, since the graph of gradients is not kept."""
    return Unknown("the graph of gradients is not kept", kind if isinstance(kind, type) else None, harmless=True)


class Hook(Object):
    """A hook on a tensor's gradient, and the handle that removes it."""

    def __init__(self, x: Tensor, function: object) -> None:
        self._tensor, self._function = x, function

    def remove(self) -> None:
        self._function = None

    def _run(self) -> None:
        if self._function is None:
            return
        x, changed = self._tensor, call(self._function, gradient_of(self._tensor))
        if isinstance(changed, Tensor):
            require_gradient_shape(x, changed)
            if changed.dtype != x.dtype:
                message = f"a hook must keep the gradient {x.dtype}, and this one gives {changed.dtype}"
                fail("dtype", message, raises="RuntimeError")
        if not flow.is_computed(x):
            state = flow.autograd()
            state.standing = (*(state.standing if isinstance(state.standing, tuple) else ())[-255:], self)


def register_hook(x: Tensor, hook: object) -> Hook:
    """The next backward pass calls the hook with a gradient of the tensor's shape, which the hook must keep."""
    flow.require_tracked(x, "this tensor")
    handle = Hook(x, hook)
    flow.on_backward(handle._run)
    return handle


def detach_(x: Tensor) -> Tensor:
    """No gradient flows to the tensor any more."""
    remember(x, "requires_grad", False)
    flow.mark(x, False)
    return x


def retain_grad(x: Tensor) -> None:
    """The tensor keeps its gradient, as a leaf does."""
    remember(x, "retains_grad", True)


class Method(Native):
    """A wrapped function, which binds like the program's own when a class holds it."""

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else Bound(self, instance)


def wrapped(block: Any, function: object) -> Method:
    """`function`, run inside the context manager `block`."""

    def inside(*args: object, **kwargs: object) -> Any:
        with block:
            result = call(function, *args, **kwargs)
        if hasattr(result, "__next__"):  # a generator's body runs later, outside the block
            flow.autograd().lost = True
        return result

    wrapper = Method(getattr(function, "title", "function"), inside)
    vars(wrapper)["attributes"] = {"__wrapped__": function}
    return wrapper


class GradMode(Object):
    """A `with` block or a decorator."""

    def __init__(self, mode: object) -> None:
        self._mode = _known(truth(mode))
        self._outer: list[object] = []

    def __enter__(self) -> None:
        state = flow.autograd()
        self._outer.append(state.enabled)
        state.enabled = self._mode

    def __exit__(self, *_: object) -> None:
        flow.autograd().enabled = self._outer.pop() if self._outer else _known(None)

    def __call__(self, function: object) -> Method:
        return wrapped(GradMode(self._mode), function)


class SetGradEnabled(GradMode):
    """It takes effect when it is made, with or without a `with`."""

    def __init__(self, mode: object) -> None:
        super().__init__(mode)
        super().__enter__()

    def __enter__(self) -> None:
        pass

    def __call__(self, function: object) -> Method:
        self.__exit__()
        return super().__call__(function)


def grad_mode(function: object = None, *, recording: bool) -> object:
    """A `with` block or a decorator that says whether gradients are recorded. It changes no shape."""
    block = GradMode(recording or function is False)
    return block(function) if callable(function) else block


ROWS: list[Entry] = [
    Routine(
        "Tensor.backward",
        backward,
        "input: x, gradient=None, retain_graph=None, create_graph=False, inputs=None",
    ),
    Property("Tensor.grad", grad),
    Property("Tensor.requires_grad", requires_grad),
    Property("Tensor.grad_fn", untracked),
    Property("Tensor.is_leaf", untracked, "x", kind=bool),
    Routine("is_grad_enabled", is_grad_enabled),
    Routine("Tensor.requires_grad_", require_grad),
    Routine("Tensor.register_hook", register_hook),
    Routine("Tensor.detach_", detach_),
    Routine("Tensor.retain_grad", retain_grad),
    Routine("no_grad", grad_mode, "orig_func: function = None", recording=False),
    Routine("inference_mode", grad_mode, "mode: function = None", recording=False),
    Routine("enable_grad", grad_mode, "function=None", recording=True),
    Member("set_grad_enabled", SetGradEnabled),
]
