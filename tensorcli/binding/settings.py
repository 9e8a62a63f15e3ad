"""Calls and `with` blocks that change no shape."""

from __future__ import annotations

from tensorcli.values import Object


def no_effect(*args: object, **kwargs: object) -> None:
    """Accepted, and of no effect on shapes or values."""


class Block(Object):
    """A context manager that is also a decorator."""

    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: object) -> None:
        return None

    def __call__(self, function: object) -> object:
        return function


def quiet_block(*args: object, **kwargs: object) -> Block:
    """A `with` block of no effect on shapes or values."""
    return Block()
