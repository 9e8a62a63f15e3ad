"""jax.numpy: NumPy's rows, wherever the real library has the name, under its own signatures."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import cache, wraps

from tensorcli.binding import real
from tensorcli.binding.rows import Entry, Row
from tensorcli.binding.signature import REQUIRED, Signature
from tensorcli.dialects.jax.policy import POLICY
from tensorcli.values import fail

__all__ = ["POLICY"]

INHERITS = "numpy"

# These work otherwise in JAX, and are not followed.
_DIFFERENT = frozenset(
    """put place fill_diagonal put_along_axis load save savez fromfile frombuffer fromiter set_printoptions flat
    apply_along_axis vectorize fromfunction isscalar result_type promote_types can_cast partition argpartition lexsort
    choose compress extract insert delete ix_ ravel_multi_index gradient trapezoid polyfit histogram histogram2d
    histogram_bin_edges intersect1d union1d setxor1d setdiff1d eig eigvals matrix_rank vector_norm
    ldexp polyval permute_dims nanmedian nanquantile
    nanpercentile nanargmax nanargmin nancumsum nancumprod bartlett blackman hsplit vsplit dsplit""".split()  # noqa: SIM905
)
_SPECIAL_METHODS_IT_LACKS = ("__setattr__", "__set_shape__")


def inherits(path: str) -> bool:
    owner, _, name = path.rpartition(".")
    if name.startswith("__"):
        is_in_place = name.startswith("__i") and name not in ("__int__", "__index__", "__invert__")
        return owner == "Tensor" and not is_in_place and name not in _SPECIAL_METHODS_IT_LACKS
    title = f"jnp.{owner.replace('Tensor', 'ndarray')}".rstrip(".")
    return name not in _DIFFERENT and name in (real.attributes("jax", title) or ())


@cache
def adapted(path: str, entry: Entry) -> Entry:
    forms = real.overloads("jax", f"jnp.{path.replace('Tensor', 'ndarray')}")
    if not isinstance(entry, Row) or not forms:
        return entry
    row = copy(entry)
    ours = Signature(entry.function, entry.signature)
    row.note = ""
    if not forms[0].any_count and ours.rest is None:
        row.signature = _respelled(ours, forms[0])
    if "out" in forms[0].names and "out" in Signature(row.function, row.signature).parameters:
        row.function = _without_out(entry.function, "out" in ours.targets)
    return row


def _without_out(rule: Callable[..., object], has_out: bool) -> Callable[..., object]:
    @wraps(rule)
    def pure(*args: object, **named: object) -> object:
        if named.get("out") is not None:
            fail("immutable", "JAX takes no out=, since its arrays cannot be changed", raises="NotImplementedError")
        return rule(*args, **{name: value for name, value in named.items() if name != "out" or has_out})

    pure.further_parameters = (*getattr(rule, "further_parameters", ()), *["out"] * (not has_out))  # type: ignore[attr-defined]
    return pure


def _respelled(ours: Signature, form: real.Overload) -> str:
    """The real parameters in the real order, each passed as ours of its name, or else as ours at its place."""
    spare = dict(ours.parameters)
    words = []
    for place, name in enumerate([*form.positional, "*", *sorted(form.names - {*form.positional})]):
        renamed = ours.positional[place].name if place < min(len(ours.positional), len(form.positional)) else ""
        is_renamed = name not in spare and renamed not in form.names and name in form.required
        own = spare.pop(renamed if is_renamed else name, None)
        if own is None:
            words.append(name if name == "*" else f"{name}=None")
        else:
            is_required = own.default is REQUIRED or name in form.required
            words.append(f"{name}: {own.target}" + ("" if is_required else f" = {_written(own.default)}"))
    # The rule still needs the defaults of the parameters that JAX lacks.
    words += [f"_{name}: {own.target} = {_written(own.default)}" for name, own in spare.items()]
    return ", ".join(words).removesuffix(", *")


def _written(default: object) -> str:
    return "..." if default is ... else repr(default)
