"""The fix for a tensor that has the right elements on the wrong axes."""

import pytest

import tensorcli


@pytest.mark.parametrize(
    ("made", "wanted", "fixed"),
    [
        ("torch.zeros(B, T, H*D)", "B, H, T, D", "x.view(B, T, H, D).transpose(1, 2)"),
        ("zeros([B, T, H*D])", "B, H, T, D", "transpose(reshape(x, [B, T, H, D]), [0, 2, 1, 3])"),
        ("np.zeros([B, T, D*H])", "B, H, T, D", "x.reshape(B, T, D, H).transpose(0, 3, 1, 2)"),
        ("tf.zeros([B, T, H*D])", "B, H, T, D", "tf.transpose(tf.reshape(x, [B, T, H, D]), [0, 2, 1, 3])"),
        ("torch.zeros(B, T, C)", "B, H, T, C // H", "x.view(B, T, H, C // H).transpose(1, 2)"),
        ("torch.zeros(B, H, T, D)", "B, T, H*D", "x.transpose(1, 2).reshape(B, T, H*D)"),
        ("torch.zeros(2, 10, 512)", "2, 8, 10, 64", "x.view(2, 10, 8, 64).transpose(1, 2)"),
        ("torch.zeros(2, 3, 32, 30)", "None, 32, 30, 3", "x.permute(0, 2, 3, 1)"),
        ("torch.zeros(2, (T := 8), (H := 8) * 64)", "2, H, T, 64", "x.view(2, T, H, 64).transpose(1, 2)"),
    ],
)
def test_no_axis_is_mixed(made, wanted, fixed):
    line = f"expect(x, [{wanted}])"
    for edit in reversed(tensorcli.evaluate(f"x = {made}\n{line}").diagnostics[-1].fixes[0].edits):
        line = line[: edit.column - 1] + edit.text + line[edit.end_column - 1 :]
    assert line == f"expect({fixed}, [{wanted}])"
