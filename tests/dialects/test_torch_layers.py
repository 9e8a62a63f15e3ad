"""PyTorch's modules as programs use and change them. Each expected value is what PyTorch gives."""

import pytest

from tensorcli.session import Session
from tensorcli.source import Source
from tests.support import check, findings, run, shapes

IMPORTS = "import torch, torch.nn as nn, torch.nn.functional as F\n"


def printed(text):
    return check(IMPORTS + text)["stdout"].strip()


def test_a_mismatch_shows_only_the_size_that_the_layer_fixes():
    (found,) = Session().run(Source("nn.Conv2d(3, 4, 3)(torch.ones(2, 8, 8, 3))")).diagnostics
    assert [str(size) for size in found.figure.wanted.shape] == ["any", "3", "any", "any"]


def test_a_subclass_makes_attributes_in_reset_parameters():
    program = """
class Scaled(nn.Linear):
    def reset_parameters(self):
        self.scale = torch.ones(self.out_features)
y = Scaled(4, 3).scale * 2
"""
    assert shapes(IMPORTS + program) == {"y": [3]}


def test_layers_derive_from_the_private_bases():
    program = """
class Own(nn.modules.conv._ConvNd):
    def __init__(self):
        super().__init__(2, 3, (3, 3), (1, 1), (0, 0), (1, 1), False, (0, 0), 1, True, "zeros")
    def forward(self, x):
        return F.conv2d(x, self.weight, self.bias, self.stride)
y = nn.modules.batchnorm._BatchNorm(3)(Own()(torch.rand(2, 2, 5, 5)))
"""
    assert shapes(IMPORTS + program) == {"y": [2, 3, 3, 3]}


def test_a_layer_that_could_not_be_made_raises_no_alarm():
    program = """
class Own(nn.RNNBase):
    def __init__(self):
        super().__init__("LSTM", 2, 3)
y = Own().weight_ih_l0 + 1
"""
    assert check(IMPORTS + program)["status"] == "incomplete"


@pytest.mark.parametrize(
    ("change", "keys"),
    [
        ("nn.utils.spectral_norm(m)", "bias weight_orig weight_u weight_v"),
        ("nn.utils.remove_weight_norm(nn.utils.weight_norm(m))", "bias weight"),
        (
            "nn.utils.parametrizations.weight_norm(m)",
            "bias parametrizations.weight.original0 parametrizations.weight.original1",
        ),
        (
            "nn.utils.parametrize.remove_parametrizations(nn.utils.parametrizations.spectral_norm(m), 'weight')",
            "bias weight",
        ),
    ],
)
def test_reparametrising_renames_the_state(change, keys):
    assert printed(f"m = nn.Linear(2, 3)\n{change}\nprint(*sorted(m.state_dict()))") == keys


def test_singular_vectors_of_a_transposed_convolution():
    program = "m = nn.utils.spectral_norm(nn.ConvTranspose2d(2, 3, 4))\nu, v = m.weight_u + 0, m.weight_v + 0"
    assert shapes(IMPORTS + program) == {"u": [3], "v": [32]}


def test_ctc_loss_of_one_sequence():
    loss = "F.ctc_loss(torch.rand(9, 5), torch.tensor([1, 2]), torch.tensor({}), torch.tensor(2))"
    assert shapes(f"{IMPORTS}y = {loss.format(9)}") == {"y": []}
    assert findings(run(loss.format(10))) == [("loss-shape", 1)]


def test_attributes_that_programs_read():
    program = """
chances = torch.distributions.Categorical(logits=torch.rand(4, 3))
group = torch.optim.SGD(nn.Linear(2, 2).parameters()).param_groups[0]
print(chances.mode.dtype, group["maximize"], nn.ZeroPad2d(1).value, len(nn.ReLU()._forward_hooks))
"""
    assert printed(program) == "torch.int64 False 0.0 0"


@pytest.mark.parametrize(
    "stack", ["nn.LSTM(3, 3, 10**9)", "nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2), 10**9)"]
)
def test_an_endless_stack_is_refused(stack):
    assert findings(run(stack)) == [("limit", 1)]


@pytest.mark.parametrize(
    "call",
    [
        "nn.Linear(30, 1)(F.dropout(F.relu(nn.Linear(10, 20)(x))))",
        "nn.LSTM(64, 8)(nn.Embedding(100, 32)(x))",
        "nn.LSTM(64, 8)(nn.utils.rnn.pack_padded_sequence(nn.Embedding(100, 32)(x[0]), x[1]))",
    ],
)
def test_widths_are_checked_after_unknown_input(call):
    assert findings(check(f"{IMPORTS}x = torch.load('x.pt')\n{call}")) == [("features", 3)]


@pytest.mark.parametrize(
    "call",
    [
        "nn.GRU(3, 4)(x, torch.zeros(1, 4))",
        "nn.LSTMCell(3, 4)(x, (torch.zeros(4), torch.zeros(4)))",
        "nn.utils.rnn.pad_packed_sequence(nn.GRU(3, 4)(x)[0])",
    ],
)
def test_unknown_input_may_be_unbatched_or_packed(call):
    assert check(f"{IMPORTS}x = torch.load('x.pt')\n{call}")["status"] == "incomplete"


def test_private_tables_and_the_programs_own_private_names():
    program = "m = nn.Sequential(nn.ReLU())\nm._flag = 1\nprint(list(m._modules), m._flag)"
    assert printed(program) == "['0'] 1"
    assert check(f"{IMPORTS}nn.ReLU()._layer_span")["status"] != "ok"


def test_a_checkpoint_that_is_not_read_leaves_loading_not_followed():
    program = "net = nn.Linear(16, 5)\nnet.load_state_dict(torch.load('head.pt'))\nnet(torch.zeros(2, 16))"
    assert findings(check(IMPORTS + program), "unsupported") == [("unknown-value", 3)]


@pytest.mark.parametrize(
    "program",
    [
        "nn.Conv2d(1, 1, 1, padding_mode=mystery.mode)(torch.ones(1, 2, 2))",
        "nn.RNN(1, 1, nonlinearity=mystery.name)",
        "m = nn.ReLU()\nmystery.fill(m._modules)\nm.head",
        "class M(nn.Module):\n    def forward(self, x): return x\ntorch.compile(M())(torch.ones(2)).t()",
    ],
)
def test_what_is_not_known_raises_no_alarm(program):
    assert findings(check(f"{IMPORTS}import mystery\n{program}")) == []


def test_a_flag_for_the_gpu_stops_no_program():
    assert shapes(f"{IMPORTS}ok = torch.cuda.is_available()\nassert ok\ny = torch.ones(2).cuda()") == {"y": [2]}


def test_a_repr_writes_each_layer_once():
    program = """
class Counted(nn.Module):
    def extra_repr(self):
        print("written")
        return ""
block = nn.TransformerEncoderLayer(8, 2, activation=Counted())
text = repr(nn.TransformerEncoder(block, 1))
"""
    assert printed(program) == "written"


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ("x = x[:2]", "ok"),
        ("x = x[:1]", "error"),
        ("x = x[:, :, :2]", "error"),
        ("x = x.double()", "error"),
        ("m[0].dilation = (2, 2)", "error"),
        ("m[0].weight.data = m[0].weight.data[:3]", "error"),
    ],
)
def test_a_repeated_call_sees_what_has_changed(change, status):
    program = f"""
m, x = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4)), torch.rand(5, 3, 3, 3)
def run():
    return m(x)
run(), run()
{change}
assert run().shape == (len(x), 4, 1, 1)
"""
    assert check(IMPORTS + program)["status"] == status


@pytest.mark.parametrize("call", ["F.conv2d(x[0], x[1])", "torch.as_tensor(x[0]).half() * torch.as_tensor(x[1])"])
def test_a_dtype_that_was_only_tried_is_not_reported(call):
    report = check(f"{IMPORTS}x = torch.load('x.pt')\n{call}")
    assert {found["code"] for found in report["diagnostics"]} == {"unknown-value"}
