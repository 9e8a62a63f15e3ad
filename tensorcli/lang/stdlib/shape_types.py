"""jaxtyping, and the type checkers that it works with. Annotations are checked with or without their decorators."""

from __future__ import annotations

from tensorcli.lang.attributes import Attributed
from tensorcli.lang.declared.annotations import ENFORCED, FAMILIES
from tensorcli.lang.exceptions import built_in
from tensorcli.lang.natives import Native
from tensorcli.values.arguments import harmless


def _enforce(subject: object) -> object:
    for member in vars(subject).values() if isinstance(subject, type) else [subject]:
        if isinstance(member, Attributed):
            member.attributes[ENFORCED] = True
    return subject


@harmless("...")
def _checked(subject: object = None) -> object:
    return Native("type checker", _enforce) if subject is None else _enforce(subject)


def _jaxtyped(fn: object = None, *, typechecker: object = None) -> object:
    decorator = Native("jaxtyped", (lambda subject: subject) if typechecker is None else _enforce)
    return decorator if fn is None else decorator(fn)


MODULES: dict[str, dict[str, object]] = {
    "jaxtyping": {**FAMILIES, "jaxtyped": _jaxtyped, "TypeCheckError": built_in("TypeError")},
    "beartype": {"beartype": _checked},
    "typeguard": {"typechecked": _checked},
}
