import pytest

from tests.support import run


@pytest.mark.parametrize(
    ("call", "other"),
    [
        ("q @ k.mT", [1, 3, 5, 16]),
        ("F.scaled_dot_product_attention(q, k, k)", [1, 3, 16, 5]),
        ("torch.einsum('...ld,...sd->...ls', q, k)", [1, 3, 16, 5]),
    ],
)
def test_operands_whose_batches_clash_keep_their_whole_shapes(call, other):
    (found,) = run(f"q, k = torch.ones(1, 2, 16, 5), torch.ones(1, 3, 16, 5)\n{call}")["diagnostics"]
    assert found["shapes"] == [[1, 2, 16, 5], other]
    assert "the batch of q has 2" in found["message"]
