"""`torch.autograd`. A gradient has the shape of its tensor, and no values."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import to_tensor
from tensorcli.binding.dependence import is_cut_off
from tensorcli.binding.rows import Link, Member, Routine
from tensorcli.binding.settings import quiet_block
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.gradients import gradient_of, require_seed, run_backward, run_hooks
from tensorcli.dialects.torch.nn.weights import blank, method, recorded
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.training import flow
from tensorcli.lang.protocols import call, get_attribute, listed
from tensorcli.ops.axes import counted
from tensorcli.shapes import equal, shape_text
from tensorcli.values import Object, Tensor, Unknown, current, fail
from tensorcli.values.arguments import harmless


def variable(data: object, requires_grad: object = False, volatile: object = False) -> object:
    """The old wrapper, which now gives a tensor."""
    if isinstance(data, Unknown):
        return data
    twin: Tensor = to_tensor(POLICY, data, "data").copy()
    twin.extras = None
    flow.mark(twin, False)
    return method(twin, "requires_grad_") if requires_grad is True else twin


def _several(value: object) -> list[Any]:
    return [value] if value is None or isinstance(value, Tensor | Unknown) else listed(value)


@harmless("retain_graph create_graph * inputs")
def backward(tensors: object, grad_tensors: object = None) -> None:
    """Each output is one number, or comes with a gradient of its shape."""
    _check_seeds(tensors, grad_tensors)
    run_backward()


def _check_seeds(tensors: object, grad_tensors: object) -> None:
    outputs = _several(tensors)
    for output, seed in zip(outputs, [None] * len(outputs) if grad_tensors is None else _several(grad_tensors)):
        require_seed(output, seed)


def grad(
    outputs: object,
    inputs: object,
    grad_outputs: object = None,
    retain_graph: object = None,
    create_graph: object = False,
    only_inputs: object = True,
    allow_unused: object = None,
    *,
    materialize_grads: object = False,
) -> tuple[object, ...]:
    """A gradient for each input, of its shape."""
    _check_seeds(outputs, grad_outputs)
    run_hooks()
    for role, tensors in (("an input", inputs), ("an output", outputs)):
        for x in _several(tensors):
            if isinstance(x, Tensor):
                flow.require_tracked(x, role)
    for x in () if allow_unused or materialize_grads else _several(inputs):
        if isinstance(x, Tensor) and is_cut_off(outputs, x):
            Unknown("the output does not seem to depend on one of the inputs, which PyTorch refuses").report()
    if allow_unused and not materialize_grads:
        return tuple(Unknown("this gradient may be None") for _ in _several(inputs))
    gradients = tuple(blank(x.shape, x.dtype) if isinstance(x, Tensor) else x for x in _several(inputs))
    for gradient in gradients:
        if isinstance(gradient, Tensor) and create_graph is False:
            flow.mark(gradient, False)
    return gradients


class FunctionContext(Object):
    saved_tensors: tuple[object, ...] = ()

    def __init__(self, inputs: tuple[object, ...]) -> None:
        self.needs_input_grad = tuple(isinstance(x, Tensor) and get_attribute(x, "requires_grad") for x in inputs)

    saved_variables = property(lambda self: self.saved_tensors)

    def save_for_backward(self, *tensors: object) -> None:
        self.saved_tensors = tensors

    @harmless("...")
    def mark_dirty(self) -> None:
        """It changes no shape."""

    mark_non_differentiable = set_materialize_grads = mark_dirty


class Function(Object):
    @classmethod
    def apply(cls, /, *args: object, **kwargs: object) -> Any:
        context, apart = FunctionContext(args), hasattr(cls, "setup_context")
        with flow.not_recording():
            result = call(get_attribute(cls, "forward"), *[context] * (not apart), *args, **kwargs)
            if apart:
                call(get_attribute(cls, "setup_context"), context, args, result)
        outputs = tuple(map(_untraced, result if isinstance(result, tuple) else (result,)))
        if hasattr(cls, "backward") and flow.from_inputs(args):
            flow.on_backward(lambda: _go_back(cls, context, args, outputs))
        return outputs if isinstance(result, tuple) else outputs[0]


def _untraced(output: object) -> object:
    if isinstance(output, Tensor):
        output = output.copy()
        output.extras = None
        flow.mark(output, None)
    return output


def _go_back(kind: type, context: FunctionContext, inputs: tuple[object, ...], outputs: tuple[object, ...]) -> None:
    """A gradient may be broadcast from its input's shape, and is then summed back to it."""
    place = current().span
    gradients = call(get_attribute(kind, "backward"), context, *map(gradient_of, outputs))
    current().span = place
    gradients = gradients if isinstance(gradients, tuple | Unknown) else (gradients,)
    if isinstance(gradients, Unknown):
        return
    if len(gradients) < len(inputs):
        message = f"{kind.__name__}.backward gives {counted(len(gradients), 'gradient')} for {len(inputs)} inputs"
        fail("arguments", message, hints=["give None for each input that has none"], raises="RuntimeError")
    for x, given in zip(inputs, gradients):
        if isinstance(x, Tensor) and isinstance(given, Tensor) and flow.is_tracked(x):
            pairs = zip(x.shape[::-1], given.shape[::-1])
            bad = [pair for pair in pairs if equal(*pair) is False and equal(pair[0], 1) is False]
            if bad or given.rank < x.rank:
                message = (
                    f"{kind.__name__}.backward gives {shape_text(given.shape)} for an input of {shape_text(x.shape)}"
                )
                fail("shape-mismatch", message, clash=Clash(*bad[0]) if bad else None, raises="RuntimeError")


def checkpoint(function: object, /, *args: object, **kwargs: object) -> object:
    """Calls the function: saving memory changes no result."""
    own = ("use_reentrant", "preserve_rng_state", "context_fn", "determinism_check", "debug", "early_stop")
    return call(function, *args, **{name: value for name, value in kwargs.items() if name not in own})


@harmless("use_reentrant * preserve_rng_state")
def checkpoint_sequential(functions: object, segments: object, input: object) -> object:
    """Calls the layers in turn."""
    for function in listed(functions):
        input = call(function, input)
    return input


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
    *(
        Link(f"autograd.{name}", f"torch.{name}")
        for name in ("no_grad", "enable_grad", "set_grad_enabled", "inference_mode")
    ),
    Routine("utils.checkpoint.checkpoint", checkpoint),
    Routine("utils.checkpoint.checkpoint_sequential", checkpoint_sequential),
]
