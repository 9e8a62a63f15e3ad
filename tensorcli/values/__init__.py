"""What programs compute with, and the context in which they do it."""

from tensorcli.values.assuming import requires
from tensorcli.values.building import absent, build, forget, from_array, view, write
from tensorcli.values.context import Context, TraceRow, current, touch
from tensorcli.values.dialect import Dialect
from tensorcli.values.dtypes import DType
from tensorcli.values.errors import Failure, LimitPassed, NotFollowed, fail, unsupported
from tensorcli.values.lazy import Array, np
from tensorcli.values.objects import Indexed, Object, OpenList, Record
from tensorcli.values.operands import operand
from tensorcli.values.require import concrete, require_equal, show, warn
from tensorcli.values.tensor import Draws, SparseTensor, Tensor
from tensorcli.values.unknown import Unknown, Value

__all__ = [
    "Array",
    "Context",
    "DType",
    "Dialect",
    "Draws",
    "Failure",
    "Indexed",
    "LimitPassed",
    "NotFollowed",
    "Object",
    "OpenList",
    "Record",
    "SparseTensor",
    "Tensor",
    "TraceRow",
    "Unknown",
    "Value",
    "absent",
    "build",
    "concrete",
    "current",
    "fail",
    "forget",
    "from_array",
    "np",
    "operand",
    "require_equal",
    "requires",
    "show",
    "touch",
    "unsupported",
    "view",
    "warn",
    "write",
]
