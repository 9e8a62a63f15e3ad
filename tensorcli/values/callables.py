"""What a program may call, beside its own functions and the methods of objects."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Builtin:
    """A function of a library. `title` is its dotted name, as in "np.reshape"."""

    title: str

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        raise NotImplementedError

    def member(self, name: str) -> object:
        """A function that is reached through this one, as `np.add.at` is, or None."""
        return None

    def __repr__(self) -> str:
        return f"<function {self.title}>"


class Bound(Builtin):
    """A method with its receiver."""

    def __init__(self, function: Callable[..., object], receiver: object) -> None:
        self.function = function
        self.receiver = receiver
        self.title = getattr(function, "title", "method")

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self.function(self.receiver, *args, **kwargs)


class Interruption(Exception):
    """Leaves the program without being its fault or ours: it called `exit`, or a preview ran out of time."""
