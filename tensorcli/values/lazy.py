"""NumPy, imported when a value is first computed: following shapes alone does not need it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np

    Array: TypeAlias = np.ndarray[Any, Any]
else:

    class _NumPy:
        def __getattr__(self, name):
            import numpy

            self.__dict__[name] = found = getattr(numpy, name)
            return found

    np = _NumPy()
    Array = Any

__all__ = ["Array", "np"]
