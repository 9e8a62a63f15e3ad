"""What the models of these libraries' objects share."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.binding.operation import Op, routine
from tensorcli.dialects.numpy.policy import POLICY
from tensorcli.shapes import Shape, Size, symbol
from tensorcli.values import DType, Object, Tensor, Unknown, absent, current


def unseen() -> Size:
    """A size that a file or the data decides."""
    return symbol(low=0)


def array(shape: Shape, dtype: DType) -> Tensor:
    """A NumPy array without values."""
    result = absent(shape, dtype)
    result.dialect, result.scalar = POLICY, not shape
    return result


def ignored(names: str) -> str:
    """The part of a signature that accepts `names`, which cannot affect a shape or a dtype."""
    return ", ".join(f"{name}: _ = None" for name in names.split())


def method(parameters: str = "", unread: str = "") -> Callable[[Callable[..., object]], Op]:
    """A method that takes `parameters` and then the harmless `unread`. With any other argument it is not followed."""
    return routine(POLICY, ", ".join(filter(None, ("self", parameters, ignored(unread)))))


def dropped(what: str, release: str) -> None:
    """The program goes on as it would in an older release, but is not known to work."""
    Unknown(f"{release} no longer has {what}").report()


def require_choice(name: str, value: object, choices: str) -> None:
    """A word that is not among these is a mistake, or belongs to another release."""
    if isinstance(value, str) and value not in choices.split():
        Unknown(f"{name}={value!r} is not one of {', '.join(choices.split())}").report()


class Model(Object):
    """An object of which only some members are modelled. Any other is unknown, and may change the object."""

    def _only_reads(self, name: str) -> bool:
        """Whether the member `name`, which is not modelled, is sure to leave the object as it is."""
        return False

    def _spoil(self, reason: str) -> Unknown:
        unknown = Unknown(reason)
        current().spoil(self, unknown)
        return unknown

    def _program_getattr(self, name: str) -> object:
        reason = f"{type(self).__name__}.{name} is not supported"
        member = Unknown(reason) if self._only_reads(name) else self._spoil(reason)
        member.gap.may_refuse = True
        return member
