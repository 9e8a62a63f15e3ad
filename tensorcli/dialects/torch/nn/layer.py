"""The base of the framework's own layers: constructor arguments, weights, and failures in the user's terms."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, ClassVar, NoReturn, TypeVar

from tensorcli.binding.convert import described, to_size
from tensorcli.binding.layers import recovered
from tensorcli.binding.operation import remember
from tensorcli.binding.rows import Member
from tensorcli.binding.signature import REQUIRED, Signature
from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn.features import Features
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.naming import label, made_here
from tensorcli.dialects.torch.nn.weights import as_parameter, initial
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torch.training import flow
from tensorcli.dialects.torch.training.precision import CASTABLE, autocast_dtype, autocasted
from tensorcli.lang.protocols import call, get_attribute, text_of
from tensorcli.ops.axes import counted
from tensorcli.shapes import Size, less, shape_text, size_text, symbol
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

ResultT = TypeVar("ResultT")

MOST_LAYERS = 1000


@cache
def signature_of(text: str) -> Signature:
    signature = Signature(lambda: None, text)
    signature.targets = tuple(signature.parameters)
    return signature


def bind(title: str, text: str, args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, Any]:
    """The arguments of a call by their names in the signature `text`, with defaults and unconverted."""
    signature = signature_of(text)
    if len(args) > len(signature.positional):
        message = f"{title} takes {counted(len(signature.positional), 'argument')} by position, not {len(args)}"
        fail(
            "arguments", message, hints=[f"it takes {signature}", *_instead_of_a_call(title, args)], raises="TypeError"
        )
    return signature.bind(title, POLICY, args, kwargs)[1]


def _instead_of_a_call(title: str, args: tuple[object, ...]) -> list[str]:
    is_data = isinstance(args[0], Tensor) or hasattr(args[0], "getbands")
    return [f"make the layer first, and then call it: {title}()(x)"] * is_data


class Layer(Module):
    """Each argument of the constructor becomes an attribute, and then `_layer_setup` makes the weights."""

    _layer_signature: ClassVar[str] = ""
    _layer_library = "nn."
    _layer_sizes: ClassVar[tuple[str, ...]] = ()  # the arguments that are sizes
    _layer_shown: ClassVar[str | None] = None  # the text of its repr, as a format of its attributes
    _layer_resets = True
    _layer_dtype: DType

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        Module.__init__(self)
        self.__dict__["_layer_lacks"] = r"(?!__)\w+"  # if making it cannot be followed, nothing is known to be missing
        if self._layer_sizes and not self._layer_signature:
            unsupported("only the concrete layers can be made or derived from, not the base that they share")
        given = bind(self._layer_library + self.__class__.__name__, self._layer_signature, args, kwargs)
        for name in self._layer_sizes:
            given[name] = size_argument(given[name], name)
        given.pop("device", None)
        dtype = given.pop("dtype", None)
        self.__dict__.update(given, _layer_dtype=POLICY.default_float if dtype is None else POLICY.to_dtype(dtype))
        self._layer_setup()
        del self.__dict__["_layer_lacks"]
        # PyTorch's constructors end with this call, so a subclass may make attributes of its own in it.
        if (
            self._layer_resets
            and self.__dict__["_parameters"]
            and type(self).reset_parameters is not Layer.reset_parameters
        ):
            call(get_attribute(self, "reset_parameters"))

    def _layer_setup(self) -> None:
        pass

    def _layer_weight(self, name: str, shape: Sequence[Size] | None, how: str, amount: float = 0) -> None:
        made = None if shape is None else as_parameter(initial(shape, self._layer_dtype, how, amount))
        touch(self.__dict__)
        self.__dict__["_parameters"][name] = self.__dict__[name] = made

    def reset_parameters(self) -> None:
        """The weights are as good as new: only their shapes, and that they are seeded, are promised."""

    _layer_reset_parameters = reset_parameters

    def extra_repr(self) -> str:
        if self._layer_shown is not None:
            names = re.findall(r"\{(\w+)\}", self._layer_shown)
            texts = {name: text_of(self.__dict__.get(name), True) for name in names if name != "bias"}
            return self._layer_shown.format(**texts, bias=self.__dict__.get("bias") is not None)
        shown = (
            f"{name}={text_of(self.__dict__[name], True)}"
            for name, _, default in signature_of(self._layer_signature).parameters.values()
            if name in self.__dict__ and name not in self.__dict__["_parameters"]
            if default is REQUIRED or self.__dict__[name] != default or name == "approximate"
        )
        return ", ".join(shown)

    def _layer_input(self, value: object, expected: Sequence[Size | None] | None = None, dtype: str = "") -> Tensor:  # noqa: RET503
        """`value` as a tensor. An unknown one is taken to have the `expected` shape, if that is given."""
        if isinstance(value, Tensor) and value.dialect is POLICY:
            return value
        if isinstance(value, Unknown):
            wanted = dtype or self._layer_float()
            if isinstance(value, Features) and expected:
                expected = [*expected[:-1], value.width]
            possible = getattr(value, "possible_dtypes", (wanted,))
            return POLICY.to_tensor(recovered(value, wanted if wanted in possible else possible[0], expected))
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

    def _layer_run(self, function: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
        """Calls an op for this layer, whose name then stands in the result's history and in any failure."""
        try:
            result = function(*args, **kwargs)
        except Failure as failure:
            diagnostic = failure.diagnostic
            diagnostic.message = f"in {label(self)}, {diagnostic.message}"
            diagnostic.labels += made_here(self)
            raise
        step = result.step if isinstance(result, Tensor) else None
        if step is not None and step.span is current().span and result is not args[0]:
            step.op, step.label = self._layer_kind(), self._layer_label()
        return result

    def _layer_kind(self) -> str:
        """The library's class, even where the program has derived its own."""
        return next(kind.__name__ for kind in type(self).__mro__ if kind.__module__.startswith("tensorcli."))

    def _layer_label(self) -> str:
        name = self._layer_name
        return name if name and not name.isdigit() else self.__class__.__name__

    def _layer_made(self, inputs: object, result: ResultT) -> ResultT:
        """For a layer with a shape rule of its own: gives its results their history, and counts it as an op."""
        POLICY.finish(result)
        flow.derive(inputs, result)
        remember(self._layer_kind(), inputs, result, self._layer_label())
        return result

    def _layer_fail(self, code: str, problem: str, *operands: Operand, **more: Any) -> NoReturn:
        more.setdefault("raises", "RuntimeError")
        fail(code, f"{label(self)} {problem}", *operands, labels=made_here(self), **more)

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


def size_argument(value: object, name: str) -> Size:
    size = to_size(POLICY, value, name)
    if less(size, 0):
        message = f"{name} cannot be negative, and is {size_text(size)}"
        fail("negative-size", message, clash=Clash(0, size, "at-most"), raises="RuntimeError")
    return size


def layer_count(count: Size) -> int:
    """`num_layers`, for a layer that makes so many others."""
    number = concrete(count, "num_layers")
    if number > MOST_LAYERS:
        raise LimitPassed(f"a stack of {number:,} layers is past the limit of {MOST_LAYERS:,}")
    return number


def variant(base: type[Layer], name: str, doc: str = "", /, **members: object) -> Any:
    """A subclass that differs only in `members`, each of which gets the `_layer_` prefix. `doc` is its help."""
    shared = {"__module__": base.__module__, "__doc__": doc or base.__doc__}
    return type(name, (base,), shared | {f"_layer_{key}": value for key, value in members.items()})


def rows(home: str, *classes: type) -> list[Member]:
    """`home` is the part of `torch.nn.modules` that also has these classes."""
    names = "nn.{0} nn.modules.{0} nn.modules.{1}.{0}"
    return [Member(names.format(kind.__name__, home), kind) for kind in classes]
