"""The strides of results whose inputs were permuted, as PyTorch gives them."""

import pytest

from tests.support import findings, run, value

CHANNELS_LAST = "torch.rand(2, 6, 8, 4).permute(0, 3, 1, 2)"
HEADS = "torch.rand(2, 6, 4, 8).transpose(1, 2)"


@pytest.mark.parametrize(
    ("call", "strides"),
    [
        (f"nn.Conv2d(4, 5, 3)({CHANNELS_LAST})", [120, 1, 30, 5]),
        (f"nn.MaxPool2d(2)({CHANNELS_LAST})", [48, 1, 16, 4]),
        (f"nn.InstanceNorm2d(4)({CHANNELS_LAST})", [192, 48, 8, 1]),
        (f"nn.Conv2d(4, 5, 3)({HEADS})", [120, 24, 6, 1]),
        ("nn.Conv1d(1, 3, 1)(torch.rand(2, 4, 1).transpose(1, 2))", [12, 1, 3]),
        (f"F.dropout({HEADS})", [192, 8, 32, 1]),
        (f"F.scaled_dot_product_attention(*[{HEADS}] * 3)", [192, 8, 32, 1]),
        (f"F.scaled_dot_product_attention(*[{HEADS}] * 3, dropout_p=0.1)", [192, 48, 8, 1]),
        ("torch.einsum('bhnd,bhmd->bnhm', *[torch.rand(2, 4, 6, 8)] * 2)", [144, 6, 36, 1]),
        ("torch.einsum('nchw->nhwc', torch.rand(2, 4, 6, 8))", [192, 8, 1, 48]),
        ("torch.einsum('bij,bkj->bki', *[torch.rand(2, 4, 6)] * 2)", [16, 4, 1]),
    ],
)
def test_strides(call, strides):
    assert [item["value"] for item in value(f"{call}.stride()")["items"]] == strides


def test_a_convolution_of_permuted_images_cannot_be_viewed_flat():
    assert findings(run(f"nn.Conv2d(4, 5, 3)({CHANNELS_LAST}).view(2, -1)")) == [("view-strides", 1)]


def test_heads_merge_after_fused_attention_without_a_copy():
    merged = value(f"F.scaled_dot_product_attention(*[{HEADS}] * 3).transpose(1, 2).view(2, 6, -1)")
    assert merged["shape"] == [2, 6, 32]
