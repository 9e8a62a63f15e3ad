"""Python's standard modules."""

from tensorcli.values.modules import Module


def module(name: str) -> Module | None:
    return None
