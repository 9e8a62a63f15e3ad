"""An argument given by position must reach the parameter that it reaches in the real library."""

import pytest

from tensorcli.binding import real, registry


def misplaced(op):
    forms = real.overloads(op.policy.name, op.title)
    if any(form.any_count for form in forms):
        return
    is_method = "Tensor." in op.title or "ndarray." in op.title
    for position, (name, *_) in list(enumerate(op.signature.positional))[is_method:]:
        places = {form.positional.index(name) for form in forms if name in form.positional}
        if places and position not in places:
            yield f"{op.title}: {name}"


@pytest.mark.parametrize("name", sorted(set(registry.LIBRARIES) - {"bare"}))
def test_positional_parameters_are_in_the_real_order(name):
    assert [found for op in registry.library(name).ops() for found in misplaced(op)] == []
