"""The rows from which a dialect is built. Any module of a dialect's package lists them in `ROWS`.

`names` is one or more paths under the library, separated by spaces: "sum Tensor.sum nn.functional.relu".
"Tensor." and "SparseTensor." paths are methods, whose first parameter is the tensor; operators are methods too
("Tensor.__add__" gets both operands in source order, so there is no "__radd__").

`signature` is the framework's own, in Python syntax; without one the function's is used. There

    dim: axis = None    passes the framework's `dim` as the function's `axis`
    name: _ = None      accepts a parameter that cannot affect the result
    casting='no'        when the function has no `casting`: accepts only the default, and is otherwise unsupported
    out=None            when the function has no `out`: the result is written to a tensor given as `out=`
    *size: shape        gathers `f(2, 3)` or `f((2, 3))` into `shape`

Arguments are converted by the function's annotations (see `ops.types`). `fixed` gives the function further
keywords. The first line of the function's docstring is its shape rule, a line that starts with ">>> " is its
example, and `note` says how this dialect differs: help and docs/ops.md show all three.
"""

from __future__ import annotations

from collections.abc import Callable


class Row:
    """An op: a pure function of its arguments, which is traced and which a graph can replay."""

    def __init__(
        self, names: str, function: Callable[..., object], signature: str | None = None, note: str = "", **fixed: object
    ) -> None:
        self.names = names
        self.function = function
        self.signature = signature
        self.note = note
        self.fixed = fixed


class Routine(Row):
    """A function that has effects, or calls other ops or the user's code, as `get_variable` does."""


class Property(Row):
    """A routine that is called when it is read, as `Tensor.shape`."""


class ComputedProperty(Property):
    """A property that is an op, as `Tensor.T`."""


class Member:
    """A constant or a class."""

    def __init__(self, names: str, value: object) -> None:
        self.names = names
        self.value = value


class Link:
    """Another name for a namespace or a member, given by its full import path: `Link("keras", "keras")`."""

    def __init__(self, names: str, target: str) -> None:
        self.names = names
        self.target = target


Entry = Row | Member | Link
