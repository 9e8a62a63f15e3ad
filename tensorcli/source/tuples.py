"""`NamedTuple` for the modules that every run loads. That of `typing` compiles each annotation, at every start."""

from collections import namedtuple
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class _FromFields(type):
        def __new__(cls, name, bases, members):
            if not bases:
                return super().__new__(cls, name, bases, members)
            fields = members["__annotations__"]
            made = namedtuple(name, fields, defaults=[members.pop(field) for field in fields if field in members])
            for key, member in members.items():
                setattr(made, key, member)
            return made

    class NamedTuple(metaclass=_FromFields):
        pass


__all__ = ["NamedTuple"]
