import pytest

from tests.support import check, findings

IMPORTS = "import torch, keras, numpy as np, other\nfrom torch import nn\n"


@pytest.mark.parametrize(
    "text",
    [
        "x = torch.ones(3); x.unsqueeze_(other.axis); x.mm(torch.ones(3, 1))",
        "x = torch.ones(6); x.as_strided_((2, 3), (3, 1)); x.mm(torch.ones(3, 1))",
        "x = torch.ones(0); torch.add(other.x, 1, out=x); x.mm(torch.ones(3, 1))",
        "x = torch.ones(1); x.data = other.x; x.mm(torch.ones(3, 1))",
        "x = np.ones(6); x.resize(other.shape); x[1, 1]",
        "x = np.ones(6); x.shape = other.shape; x[1, 1]",
        "m = nn.Sequential(nn.Linear(3, 4)); m.insert(other.at, nn.Linear(5, 3)); m(torch.ones(5))",
        "m = keras.Sequential([keras.Input((3,))]); m.add(keras.layers.Dense(5), 1, 2); assert len(m.layers) == 1",
    ],
)
def test_a_change_of_shape_that_is_not_followed_draws_no_error(text):
    assert check(IMPORTS + text)["status"] == "incomplete"


@pytest.mark.parametrize("call", ["x.mul_(other.x)", "x.unsqueeze(other.axis)", "np.resize(x, other.shape)"])
def test_other_calls_leave_the_shape_known(call):
    assert findings(check(f"{IMPORTS}x = torch.ones(3); {call}; x.mm(torch.ones(3, 1))")) == [("rank", 3)]
