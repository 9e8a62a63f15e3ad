"""NumPy: who owns an array's memory, and how it lies there."""

from __future__ import annotations

from tensorcli.binding.rows import Property
from tensorcli.dialects.numpy.objects import set_flags
from tensorcli.lang.formatting import Sketch
from tensorcli.ops.layout import is_packed
from tensorcli.shapes import all_known
from tensorcli.values import Object, Tensor, Unknown, unsupported

# These give memory of their own. Many other functions give a view of a temporary array, which is not modelled.
_OWNERS = (
    "array asarray arange zeros ones empty full eye zeros_like ones_like empty_like full_like rand randn"
    " copy astype flatten ascontiguousarray asfortranarray concatenate add sub mul truediv matmul"
    " sum mean max min prod std var any all argmax argmin cumsum sort argsort neg pow floordiv mod gt lt ge le eq ne"
    " exp log sqrt sin cos tanh abs maximum minimum multiply where clip stack vstack hstack append dot outer pad repeat"
    " tril triu ravel take identity randint"
)
_FLAGS = ("c_contiguous", "f_contiguous", "owndata", "writeable", "aligned", "writebackifcopy")


def _owns(a: Tensor) -> bool:
    if a.step is None or a.dialect.name not in ("numpy", "bare"):
        return False
    if a.step.op == "getitem" or (a.viewed is not None and a.viewed.step is not None):
        return a.viewed is None
    # With ndmin, array gives a view.
    return a.step.op in _OWNERS.split() and not (a.step.op == "array" and a.rank > 1 and a.shape[0] == 1)


def base(a: Tensor) -> Tensor | Unknown | None:
    """The array that owns the memory of a view, or None for an array that owns its own.

    >>> np.arange(6).reshape(2, 3).base
    """
    if _owns(a):
        return None
    # With nothing to drop, squeeze gives the array itself.
    may_be_same = a.step and a.step.op == "squeeze" and a.viewed is not None and a.viewed.rank == a.rank
    if a.viewed is not None and a.viewed.storage is a.storage and _owns(a.viewed) and not may_be_same:
        return a.viewed
    return Unknown("which array owns this memory is not known")


class Flags(Object):
    def __init__(self, array: Tensor) -> None:
        self._array = array

    def _contiguous(self, fortran: bool) -> bool | Unknown:
        a = self._array
        if a.data is not None:
            return bool(a.data.flags.f_contiguous if fortran else a.data.flags.c_contiguous)
        packed = is_packed(a, range(a.rank)[::-1] if fortran else None)
        return packed if packed or all_known(a.shape) else Unknown("it depends on which sizes are 1", bool)

    c_contiguous = contiguous = property(lambda self: self._contiguous(False))
    f_contiguous = property(lambda self: self._contiguous(True))
    aligned, writebackifcopy = True, False

    @property
    def owndata(self) -> bool | Unknown:
        owner = base(self._array)
        return owner.derived(bool) if isinstance(owner, Unknown) else owner is None

    @property
    def writeable(self) -> bool | Unknown:
        data = self._array.data
        if data is None or self._array.scalar:
            return Unknown("whether this array can be written to is not known", bool)
        return bool(data.flags.writeable)

    @writeable.setter
    def writeable(self, write: bool) -> None:
        set_flags(self._array, bool(write))

    def __getitem__(self, key: object) -> object:
        name = next((flag for flag in _FLAGS if key in (flag.upper(), flag[0].upper())), None)
        return getattr(self, name) if name else unsupported(f"the flag {key!r} is not supported")

    def __repr__(self) -> str | Sketch:  # type: ignore[override]
        answers = {flag.upper(): getattr(self, flag) for flag in _FLAGS}
        text = "".join(f"  {flag} : {'?' if isinstance(on, Unknown) else on}\n" for flag, on in answers.items())
        return Sketch(text) if "?" in text else text


def flags(a: Tensor) -> Flags:
    """Whether the array is contiguous by rows (C) or by columns (F), owns its memory, and can be written to."""
    return Flags(a)


ROWS = [Property("Tensor.base", base), Property("Tensor.flags", flags)]
