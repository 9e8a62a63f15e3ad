"""Mixed precision. On the CPU `autocast` casts as PyTorch does. For another device it only lets dtypes mix."""

from __future__ import annotations

import re
from typing import Any

from tensorcli.binding.operation import Op
from tensorcli.binding.rows import Member, Routine
from tensorcli.dialects.torch.gradients import wrapped
from tensorcli.dialects.torch.nn.weights import method, op
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.protocols import call, get_attribute
from tensorcli.values import DType, Object, Tensor, Unknown, current
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import values_in

CASTABLE = ("float16", "bfloat16", "float32")
_NARROWED = (
    r"linear|conv(_transpose)?\dd|(__)?matmul(__)?|b?mm|addb?mm|baddbmm|prelu|vecdot|tensordot|einsum"
    r"|scaled_dot_product_attention"
)
_WIDENED = (
    r"\w+_loss|\w*cross_entropy\w*|kl_div|cdist|grid_sample|prod|(nan)?quantile|polar|view_as_complex|trace|stft"
    r"|i?r?fft[2n]?|\w+_pool3d|max_unpool[23]d|cholesky|p?inv(erse)?|eig\w*|svd\w*|qr|solve|lstsq"
)


class _Autocasting(Object):
    dtype: DType | None = None  # float32 stands for a device that is not there


def autocast_dtype() -> DType | None:
    """The dtype in which products are computed, or None outside `autocast`."""
    return current().state(_Autocasting).dtype


def is_autocast_enabled(device_type: object = "cuda") -> object:
    """Whether this is inside `autocast` for that device."""
    if autocast_dtype() == "float32":
        return Unknown("it depends on the machine", bool)
    return autocast_dtype() is not None and device_type == "cpu"


def autocasted(value: Any, dtype: DType) -> Any:
    castable = isinstance(value, Tensor) and value.dtype in CASTABLE and value.dtype != dtype
    return method(value, "to", op(dtype)) if castable else value


def _cast_for(called: Op, args: tuple[object, ...]) -> DType | None:
    narrow = autocast_dtype()
    if narrow is None or called.policy is not POLICY:
        return None
    if re.fullmatch(_WIDENED, called.name):
        return "float32"
    if not re.fullmatch(_NARROWED, called.name) or (called.name == "einsum" and not _contracts(args)):
        return None
    mixed = len({x.dtype for x in values_in(args, 1) if isinstance(x, Tensor)}) > 1
    return narrow if narrow != "float32" or mixed else None


def _contracts(args: tuple[object, ...]) -> bool:
    """Whether an einsum sums over a label that two operands share, which PyTorch does with a matrix product."""
    inputs, _, output = str(args[0] if args else "").partition("->")
    return any(sum(label in term for term in inputs.split(",")) > 1 for label in set(inputs) - set(output) - set(",. "))


def _apply(called: Op, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    if (dtype := _cast_for(called, args)) is not None:
        args = tuple(autocasted(value, dtype) for value in args)
        kwargs = {name: autocasted(value, dtype) for name, value in kwargs.items()}
    return called.apply(args, kwargs)


class Autocast(Object):
    """A `with` block or a decorator inside which products are computed in a narrower dtype."""

    def __init__(
        self, device_type: object = "cuda", dtype: object = None, enabled: object = True, cache_enabled: object = None
    ) -> None:
        narrow = "bfloat16" if dtype is None or isinstance(dtype, Unknown) else POLICY.to_dtype(dtype)
        on_cpu = device_type == "cpu" and not isinstance(enabled, Unknown)
        self._dtype = None if enabled is False else narrow if on_cpu and narrow in CASTABLE else "float32"
        self._outer: list[Any] = []

    def __enter__(self) -> Autocast:
        context, state = current(), current().state(_Autocasting)
        self._outer.append((state.dtype, context.caster))
        state.dtype, context.caster = self._dtype, _apply
        return self

    def __exit__(self, *_: object) -> None:
        current().state(_Autocasting).dtype, current().caster = self._outer.pop() if self._outer else (None, None)

    def __call__(self, function: object) -> object:
        return wrapped(self, function)


def autocast_on(enabled: object, dtype: object, device: str) -> Autocast:
    """The older spelling of `autocast`, for one kind of device."""
    return Autocast(device, dtype, enabled)


class GradScaler(Object):
    """Scaling changes no shape, whatever the options."""

    @harmless("...")
    def __init__(self) -> None:
        pass

    def scale(self, outputs: object) -> object:
        vars(self)["_has_scaled"] = True
        return outputs

    def step(self, optimizer: object, *args: object, **kwargs: object) -> object:
        if "_has_scaled" not in vars(self):
            Unknown("a scaler that is enabled cannot step before it has scaled a loss").report()
        return call(get_attribute(optimizer, "step"), *args, **kwargs)

    @harmless("...")
    def update(self) -> None:
        """The scale is not followed."""

    unscale_ = load_state_dict = update

    def is_enabled(self) -> object:
        return Unknown("it depends on the machine", bool)

    def get_scale(self) -> object:
        return Unknown("the loss scale is not computed", float)

    def state_dict(self) -> object:
        return Unknown("the loss scale is not computed", harmless=True)


ROWS = [
    Member("autocast amp.autocast amp.autocast_mode.autocast", Autocast),
    *(
        Routine(
            f"{device}.amp.autocast", autocast_on, "enabled=True, dtype=None, cache_enabled: _ = True", device=device
        )
        for device in ("cpu", "cuda")
    ),
    Member("GradScaler amp.GradScaler cuda.amp.GradScaler cpu.amp.GradScaler", GradScaler),
    Routine("is_autocast_enabled", is_autocast_enabled),
]
