"""The base of the framework's own layers: constructor arguments, weights, and failures in the user's terms."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, ClassVar, NoReturn, TypeVar

from tensorcli.binding.convert import described, to_size
from tensorcli.binding.layers import recovered
from tensorcli.binding.operation import Op, remember
from tensorcli.binding.rows import Member
from tensorcli.binding.signature import bind_named, written_signature
from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.naming import label
from tensorcli.dialects.torch.nn.real import library_classes
from tensorcli.dialects.torch.nn.repeats import call_again
from tensorcli.dialects.torch.nn.weights import as_parameter, initial, within
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.training import flow
from tensorcli.dialects.torch.training.precision import CASTABLE, autocast_dtype, autocasted
from tensorcli.lang.protocols import call, get_attribute, text_of
from tensorcli.ops.axes import counted
from tensorcli.ops.nn.checks import require_choice
from tensorcli.shapes import Shape, Size, less, product, shape_text, size_text, symbol
from tensorcli.values import (
    DType,
    Failure,
    LimitPassed,
    Object,
    Tensor,
    Unknown,
    concrete,
    current,
    fail,
    operand,
    require_equal,
    touch,
    unsupported,
)
from tensorcli.values.calls import values_in
from tensorcli.values.open_tensor import OpenTensor
from tensorcli.values.unknown import TensorNeeded

ResultT = TypeVar("ResultT")

MOST_LAYERS = 1000
PLACE = "device=None, dtype=None"

# The constructors' arguments that are sizes.
_SIZES = re.compile(
    r"(in[12]?|out|num)_(features|channels)|num_(groups|heads|embeddings|layers|parameters)|(input|hidden)_size"
    r"|embed(ding)?_dim|d_model|nhead|dim_feedforward|groups"
)


@cache
def _sizes_in(text: str) -> list[str]:
    return list(filter(_SIZES.fullmatch, written_signature(text).parameters))


def bind(title: str, text: str, args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, Any]:
    """The arguments of a call by their names in the signature `text`, with defaults and unconverted."""
    return bind_named(title, text, POLICY, args, kwargs)


class Layer(Module):
    """Each argument of the constructor becomes an attribute, and then `_layer_setup` makes the weights."""

    _layer_signature: ClassVar[str] = ""
    _layer_library = "nn."
    # The arguments in its repr: "name=" with its name, "name" without, and "name?" unless it is the default.
    _layer_shown: ClassVar[str | None] = None
    _layer_resets = True
    _layer_dtype: DType

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        Module.__init__(self)
        own, signature = self.__dict__, self._layer_signature
        own["_layer_unfinished"] = True
        title = self._layer_library + self._layer_kind()
        try:
            given = bind(title, signature, args, kwargs)
        except Failure as failure:
            if args and (isinstance(args[0], Tensor) or hasattr(args[0], "getbands")):
                failure.diagnostic.hints.append(f"make the layer first, and then call it: {title}()(x)")
            raise
        for name in _sizes_in(signature):
            given[name] = size_argument(given[name], name)
        given.pop("device", None)
        dtype = given.pop("dtype", None)
        if isinstance(dtype, dict):
            unsupported("a dtype for each type of input is not supported")
        own.update(given, _layer_dtype=POLICY.default_float if dtype is None else POLICY.to_dtype(dtype))
        self._layer_setup()
        del own["_layer_unfinished"]
        # PyTorch's constructors end with this call, so a subclass may make attributes of its own in it.
        if self._layer_resets and own["_parameters"] and type(self).reset_parameters is not Layer.reset_parameters:
            call(get_attribute(self, "reset_parameters"))

    def _layer_setup(self) -> None:
        pass

    def _layer_weight(self, name: str, shape: Sequence[Size] | None, how: str, amount: float = 0) -> None:
        own = self.__dict__
        own.pop(name, None)  # the flag `bias` gives way to the tensor
        touch(own["_parameters"])
        own["_parameters"][name] = (
            None if shape is None else as_parameter(initial(shape, self._layer_dtype, how, amount))
        )

    def _layer_weight_and_bias(self, shape: Sequence[Size], outputs: Size) -> None:
        bound = 0.0 if current().shapes_only else within(product(shape[1:]))
        self._layer_weight("weight", shape, "uniform", bound)
        self._layer_weight("bias", (outputs,) if self.bias else None, "uniform", bound)

    def reset_parameters(self) -> None:
        """The weights are as good as new: only their shapes, and that they are seeded, are promised."""

    _reset_parameters = reset_parameters

    def extra_repr(self) -> str:
        parameters, parts = written_signature(self._layer_signature).parameters, []
        usual = (name + ("?" if name == "inplace" else "=") for name in parameters if name not in ("device", "dtype"))
        for word in usual if self._layer_shown is None else self._layer_shown.split():
            name = word.rstrip("=?")
            value = self._parameters[name] is not None if name in self._parameters else self.__dict__.get(name)
            if word[-1] != "?" or (name in parameters and value != parameters[name].default):
                parts.append(f"{name}=" * (word != name) + text_of(value, True))
        return ", ".join(parts)

    def _layer_input(self, value: object, expected: Sequence[Size | None] | None = None, dtype: str = "") -> Tensor:  # noqa: RET503
        """`value` as a tensor. An unknown one gets the `expected` shape, if only that would do, or else is opened."""
        if isinstance(value, Tensor) and value.dialect is POLICY:
            return value
        if isinstance(value, Unknown):
            if expected is None or isinstance(value, OpenTensor):
                raise TensorNeeded(value, POLICY, sure=True)
            return POLICY.to_tensor(recovered(value, dtype or self._layer_float(), expected))
        if isinstance(value, Tensor) and value.dialect.name == "bare":
            return POLICY.to_tensor(value)
        is_image = hasattr(value, "getbands")
        if isinstance(value, Object) and not isinstance(value, tuple | Module) and not value._complete and not is_image:
            raise Unknown(f"{described(value)} is not supported as a layer's input").blocks()
        what, hints = described(value), []
        if isinstance(value, Tensor):
            what, hints = f"a {value.dialect.title} array", ["convert it with torch.from_numpy or torch.tensor"]
        elif is_image:
            what, hints = "a PIL image", ["convert it with transforms.ToTensor()"]
        elif isinstance(value, tuple) and any(values_in(value)):
            hints = ["a recurrent or attention layer gives a pair: take its first item, as in out, _ = layer(x)"]
        self._layer_fail("argument-type", f"takes a tensor, not {what}", hints=hints, raises="TypeError")

    def _layer_float(self) -> DType:
        first = next(filter(None, self.__dict__["_parameters"].values()), None)
        return first.dtype if isinstance(first, Tensor) else self._layer_dtype

    def _layer_run(self, function: Op, /, *args: object, **kwargs: object) -> Any:
        """Calls an op for this layer, whose name then stands in the result's history and in any failure."""
        try:
            result = call_again(self, function, args, kwargs)
        except Failure:
            with self._layer_blamed():
                raise
        step = result.step if isinstance(result, Tensor) else None
        if step is not None and step.span is current().span and result is not args[0]:
            step.op, step.label = self._layer_kind(), self._layer_short_name()
        return result

    def _layer_kind(self) -> str:
        """The library's class, even where the program has derived its own."""
        kind = type(self)
        return kind.__name__ if kind.__module__.startswith("tensorcli.") else library_classes(kind)[0]

    def _layer_short_name(self) -> str:
        name = self._layer_name
        return name if name and not name.isdigit() else self.__class__.__name__

    def _layer_made(self, inputs: object, result: ResultT) -> ResultT:
        """For a layer with a shape rule of its own: gives its results their history, and counts it as an op."""
        POLICY.finish(result)
        flow.derive(inputs, result)
        remember(self._layer_kind(), inputs, result, self._layer_short_name())
        return result

    def _layer_fail(self, code: str, problem: str, *operands: Operand, **more: Any) -> NoReturn:
        super()._layer_fail(code, problem, *operands, **{"raises": "RuntimeError", **more})

    def _layer_rank(self, x: Tensor, layouts: dict[int, str], **more: Any) -> None:
        """`layouts` names the axes for each rank that is accepted."""
        if x.rank not in layouts:
            named = operand(x, "its input")
            forms = " or ".join(f"[{layout}]" for layout in layouts.values())
            has = f"{counted(x.rank, 'axis', 'axes')}, {shape_text(x.shape)}"
            self._layer_fail("rank", f"takes {forms}, and {named.name} has {has}", named, **more)

    def _layer_width(self, x: Tensor, axis: int, size: Size, noun: str, code: str, role: str = "its input") -> None:
        """Axis `axis` of `x` must be `size`, which counts the layer's `noun`s."""
        axis %= x.rank
        if x.shape[axis] == size or require_equal(size, x.shape[axis]) is not None:
            return
        named = operand(x, role)
        wanted = Operand(label(self), tuple(size if n == axis else symbol("any") for n in range(x.rank)))
        elsewhere = [other for other, held in enumerate(x.shape) if held == size and size != 1]
        hints = [f"the layer reads axis {axis}, and {named.name} has {size_text(size)} on axis {n}" for n in elsewhere]
        self._layer_fail(
            code,
            f"expects {counted(size_text(size) if size != 1 else 1, noun)}, and {named.name} has"
            f" {size_text(x.shape[axis])}",
            named,
            figure=Comparison(wanted, named, [axis], f"axis {axis} holds the {noun}s"),
            clash=Clash(size, x.shape[axis]),
            hints=hints[-1:],
        )

    def _layer_fits(
        self, x: Tensor, shape: Shape, what: str, role: str, rule: str, hints: list[str], code: str = "shape-mismatch"
    ) -> None:
        """`x` must have exactly this shape. `what` is as in "a mask", and `rule` is shown under the picture."""
        same_rank = x.rank == len(shape)
        bad = [n for n, pair in enumerate(zip(shape, x.shape)) if same_rank and require_equal(*pair) is None]
        if bad or not same_rank:
            named = operand(x, role)
            self._layer_fail(
                code,
                f"expects {what} of {shape_text(shape)}, and {named.name} is {shape_text(x.shape)}",
                named,
                figure=Comparison(Operand(label(self), shape), named, bad, rule),
                clash=Clash(shape[bad[0]], x.shape[bad[0]]) if bad else None,
                hints=hints,
                raises="RuntimeError" if code == "state-shape" else None,
            )

    def _layer_same_dtype(self, x: Tensor, weight: object, role: str = "its input") -> Tensor:  # noqa: RET503
        if (
            (narrow := autocast_dtype()) is not None
            and x.dtype in CASTABLE
            and getattr(weight, "dtype", "") in CASTABLE
        ):
            cast: Tensor = autocasted(x, narrow)
            return cast
        if not isinstance(weight, Tensor) or x.dtype == weight.dtype:
            return x
        named = operand(x, role)
        cure = {"float32": ".float()", "float64": ".double()"}.get(weight.dtype, f".to(torch.{weight.dtype})")
        problem = f"has {weight.dtype} weights, and {named.name} is {x.dtype}"
        self._layer_fail("dtype", problem, named, hints=[f"convert the input with {cure}"])


class _Unmade(Unknown):
    """The weight of a lazy layer. An optimizer may hold it, but PyTorch refuses nearly every question about it."""

    def derived(self, kind: type | None = None, shape: Shape | None = None) -> Unknown:
        self.report()
        return super().derived(kind, shape)


class _Lazy(Layer):
    """It lacks the first argument of its eager class, which is the size of one axis of its first input."""

    _layer_eager: ClassVar[type[Layer]]
    _layer_axis: ClassVar[int]
    _layer_waiting: dict[str, object] | None = None  # the constructor's arguments

    def _layer_setup(self) -> None:
        own = self.__dict__
        own["_layer_waiting"] = {name: value for name, value in own.items() if name[0] != "_" and name != "training"}
        self._layer_build(0)
        for entries in (own["_parameters"], own["_buffers"]):
            unmade = [name for name, tensor in entries.items() if tensor is not None and tensor.rank]
            entries.update({name: _Unmade("a lazy layer has no weights until it is called") for name in unmade})

    def _layer_build(self, size: Size) -> None:
        first = next(iter(written_signature(self._layer_eager._layer_signature).parameters))
        self.__dict__.update(self._layer_waiting or {}, **{first: size})
        self._layer_eager._layer_setup(self)

    def _get_name(self) -> str:
        return super()._get_name() if self._layer_waiting else self._layer_eager.__name__

    def forward(self, input: object, *args: object, **kwargs: object) -> Any:
        if self._layer_waiting:
            shape, axis = getattr(input, "shape", None) or (), self._layer_axis
            touch(self.__dict__)
            self._layer_build(shape[axis] if -len(shape) <= axis < len(shape) else symbol())
            self._layer_waiting = None
        eager = self._layer_eager
        if type(self).__bases__ == (_Lazy, eager):  # a subclass keeps its class
            current().on_undo((id(self), type), partial(object.__setattr__, self, "__class__", type(self)))
            object.__setattr__(self, "__class__", eager)
        return eager.forward(self, input, *args, **kwargs)


def lazy(eager: type[Layer], axis: int, signature: str = "") -> type[Layer]:
    """The lazy twin of a layer, which reads its width from `axis`."""
    members = {"_layer_eager": eager, "_layer_axis": axis, "__module__": __name__}
    members["_layer_signature"] = signature or eager._layer_signature.partition(", ")[2]
    members["__doc__"] = f"As {eager.__name__}, and its first input fixes the width that it takes."
    return type(f"Lazy{eager.__name__}", (_Lazy, eager), members)


def size_argument(value: object, name: str) -> Size:
    size = to_size(POLICY, value, name)
    if less(size, 0):
        message = f"{name} cannot be negative, and is {size_text(size)}"
        fail("negative-size", message, clash=Clash(0, size, "at-most"), raises="RuntimeError")
    return size


def require_option(value: object, name: str, choices: Sequence[str]) -> None:
    """An option that is not known may be any of them."""
    if isinstance(value, str):
        require_choice(value, name, choices)


def require_probability(p: object) -> None:
    if isinstance(p, int | float) and not 0 <= p <= 1:
        fail("value", f"a dropout probability must be from 0 to 1, not {p}", raises="ValueError")


def layer_count(count: Size) -> int:
    """`num_layers`, for a layer that makes so many others."""
    number = concrete(count, "num_layers")
    if number > MOST_LAYERS:
        raise LimitPassed(f"a stack of {number:,} layers is past the limit of {MOST_LAYERS:,}")
    return number


def rows(home: str, *classes: type) -> list[Member]:
    """`home` is the part of `torch.nn.modules` that also has these classes."""
    names = "nn.{0} nn.modules.{0} nn.modules.{1}.{0}"
    return [Member(names.format(kind.__name__, home), kind) for kind in classes]
