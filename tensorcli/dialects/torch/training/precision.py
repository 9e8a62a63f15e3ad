"""Mixed precision. Inside `autocast` results keep their usual dtypes, and layers accept half-precision input."""

from __future__ import annotations

from tensorcli.dialects.rows import Member, Routine
from tensorcli.dialects.torch.gradients import wrapped
from tensorcli.lang.protocols import call, get_attribute
from tensorcli.values import Object, Unknown, current


class _Autocasting(Object):
    depth = 0


def is_autocast_enabled(device_type: object = None) -> bool:
    """Whether this is inside `autocast`."""
    return current().state(_Autocasting).depth > 0


class Autocast(Object):
    def __init__(self, *args: object, enabled: object = True, **kwargs: object) -> None:
        self._enabled = enabled is not False

    def __enter__(self) -> Autocast:
        current().state(_Autocasting).depth += self._enabled
        return self

    def __exit__(self, *_: object) -> None:
        current().state(_Autocasting).depth -= self._enabled

    def __call__(self, function: object) -> object:
        return wrapped(self, function)


class GradScaler(Object):
    def __init__(self, *args: object, enabled: object = True, **kwargs: object) -> None:
        self._enabled = enabled

    def scale(self, outputs: object) -> object:
        return outputs

    def step(self, optimizer: object, *args: object, **kwargs: object) -> object:
        return call(get_attribute(optimizer, "step"), *args, **kwargs)

    def update(self, *args: object, **kwargs: object) -> None:
        """The scale is not followed."""

    unscale_ = load_state_dict = update

    def is_enabled(self) -> object:
        return self._enabled

    def get_scale(self) -> object:
        return Unknown("the loss scale is not computed", float)

    def state_dict(self) -> object:
        return Unknown("the loss scale is not computed", harmless=True)


ROWS = [
    Member("autocast amp.autocast cuda.amp.autocast cpu.amp.autocast amp.autocast_mode.autocast", Autocast),
    Member("GradScaler amp.GradScaler cuda.amp.GradScaler cpu.amp.GradScaler", GradScaler),
    Routine("is_autocast_enabled", is_autocast_enabled),
]
