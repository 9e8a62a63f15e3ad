"""`torch.autograd`. A gradient has the shape of its tensor, and no values."""

from __future__ import annotations

from typing import Any

from tensorcli.diagnostics import Clash
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.convert import to_tensor
from tensorcli.dialects.rows import Link, Member, Routine
from tensorcli.dialects.settings import quiet_block
from tensorcli.dialects.torch.gradients import History
from tensorcli.dialects.torch.nn.weights import blank, method, recorded
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.protocols import call, get_attribute, listed
from tensorcli.shapes import equal, shape_text
from tensorcli.values import Object, Tensor, Unknown, current, fail, operand, require_equal


def variable(data: object, requires_grad: object = False, volatile: object = False) -> object:
    """The old wrapper, which now gives a tensor."""
    if isinstance(data, Unknown):
        return data
    twin: Tensor = to_tensor(POLICY, data, "data").copy()
    twin.extras = None
    return method(twin, "requires_grad_") if requires_grad is True else twin


def _several(value: object) -> list[Any]:
    return [value] if value is None or isinstance(value, Tensor | Unknown) else listed(value)


def _check_seed(output: object, seed: object) -> None:
    if not isinstance(output, Tensor):
        return
    named = operand(output, "the output")
    if seed is None and equal(output.count, 1) is False:
        message = f"a gradient is taken of one number, and {named.name} is {shape_text(output.shape)}"
        hints = ["sum it, or pass grad_outputs=torch.ones_like(...)"]
        fail("not-scalar", message, named, hints=hints, raises="RuntimeError")
    if isinstance(seed, Tensor):
        bad = [axis for axis, pair in enumerate(zip(output.shape, seed.shape)) if require_equal(*pair) is None]
        if bad or seed.rank != output.rank:
            given = operand(seed, "its gradient")
            fail(
                "shape-mismatch",
                f"{named.name} is {shape_text(output.shape)} and {given.name} is {shape_text(seed.shape)}",
                named,
                given,
                figure=Comparison(named, given, bad, "grad_outputs has the shape of the output"),
                clash=Clash(output.shape[bad[0]], seed.shape[bad[0]]) if bad else None,
                raises="RuntimeError",
            )


def backward(tensors: object, grad_tensors: object = None, *args: object, **kwargs: object) -> None:
    """Each output is one number, or comes with a gradient of its shape."""
    _check_seeds(tensors, grad_tensors)
    current().state(History).backward = True


def _check_seeds(tensors: object, grad_tensors: object) -> None:
    outputs = _several(tensors)
    for output, seed in zip(outputs, [None] * len(outputs) if grad_tensors is None else _several(grad_tensors)):
        _check_seed(output, seed)


def grad(
    outputs: object,
    inputs: object,
    grad_outputs: object = None,
    retain_graph: object = None,
    create_graph: object = False,
    only_inputs: object = True,
    allow_unused: object = None,
    materialize_grads: object = False,
) -> tuple[object, ...]:
    """A gradient for each input, of its shape."""
    _check_seeds(outputs, grad_outputs)
    return tuple(blank(x.shape, x.dtype) if isinstance(x, Tensor) else x for x in _several(inputs))


class FunctionContext(Object):
    def save_for_backward(self, *tensors: object) -> None:
        self.saved_tensors = tensors

    def mark_dirty(self, *tensors: object) -> None:
        """Only the backward pass would notice."""

    mark_non_differentiable = set_materialize_grads = mark_dirty


class Function(Object):
    """Only `forward` is followed."""

    @classmethod
    def apply(cls, /, *args: object, **kwargs: object) -> Any:
        context = () if hasattr(cls, "setup_context") else (FunctionContext(),)
        return call(get_attribute(cls, "forward"), *context, *args, **kwargs)


def checkpoint(function: object, /, *args: object, **kwargs: object) -> Any:
    """Calls the function: saving memory changes no result."""
    own = ("use_reentrant", "preserve_rng_state", "context_fn", "determinism_check", "debug")
    return call(function, *args, **{name: value for name, value in kwargs.items() if name not in own})


ROWS = [
    Routine("autograd.Variable autograd.variable.Variable", variable),
    Routine("autograd.grad", recorded(grad)),
    Routine("autograd.backward", backward),
    Member("autograd.Function autograd.function.Function", Function),
    Routine(
        "autograd.set_detect_anomaly autograd.detect_anomaly autograd.profiler.record_function"
        " profiler.record_function nn.attention.sdpa_kernel backends.cuda.sdp_kernel backends.cudnn.flags",
        quiet_block,
    ),
    *(Link(f"autograd.{name}", f"torch.{name}") for name in ("no_grad", "enable_grad", "set_grad_enabled")),
    Routine("utils.checkpoint.checkpoint", checkpoint),
]
