"""A hint is given only where the message supports it."""

import pytest

from tensorcli.diagnose.explain import explain

CASES = {
    "one sample needs a batch axis": ("expected 4D input (got 3D input)", "expected 4D input (got 5D input)"),
    "merge it into the batch": tuple(
        f"Expected 3D (unbatched) or 4D (batched) input to conv2d, but got input of size: {shape}"
        for shape in ([2, 5, 3, 8, 8], [8, 8])
    ),
    "a reshape such as view": tuple(
        f"Expected input batch_size ({count}) to match target batch_size (8)." for count in (32, 20)
    ),
    "class scores": tuple(
        f"The size of tensor a (10) must match the size of tensor b (32) at non-singleton dimension {axis}"
        for axis in (1, 3)
    ),
}


@pytest.mark.parametrize("hint", CASES)
def test_a_hint_depends_on_the_numbers(hint):
    found = [explain(f"RuntimeError: {message}").diagnostics[0] for message in CASES[hint]]
    assert [each.severity for each in found] == ["error", "error"]
    assert [any(hint in text for text in each.hints) for each in found] == [True, False]
