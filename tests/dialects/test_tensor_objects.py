"""Random streams, printing, and tensors as Python objects."""

import numpy as np
import pytest

from tests.support import check, findings, run, shapes, value


def test_each_generator_has_its_own_stream():
    source = "np.random.seed(1); g = np.random.default_rng(2); g.random(); [np.random.rand(), g.integers(99)]"
    generator = np.random.default_rng(2)
    generator.random()
    first, second = value(source)["items"]
    assert (first["value"], second["data"]) == (np.random.RandomState(1).rand(), generator.integers(99))


def test_other_streams_repeat_after_a_seed():
    assert value("torch.manual_seed(3); a = torch.randn(4); torch.manual_seed(3); torch.equal(a, torch.randn(4))")[
        "value"
    ]
    assert not value("torch.equal(torch.randn(4), torch.randn(4))")["value"]


@pytest.mark.parametrize(
    ("before", "size"),
    [
        ("np.random.seed(0)", int(np.random.RandomState(0).randint(2, 50))),
        ("pass", None),
        ("np.random.seed(0); np.random.rand(1000, 1000)", None),
        ("np.random.seed(0)\nif input(): np.random.rand()", None),
        ("np.random.seed(0)\nif input(): np.random.rand()\nelse: np.random.randn()", None),
        ("np.random.seed(0)\nfor _ in range(10**6): np.random.rand()", None),
    ],
)
def test_check_follows_numpys_stream_only_while_it_knows_its_place(before, size):
    report = check(f"import numpy as np\n{before}\nx = np.zeros(np.random.randint(2, 50))")
    assert report["variables"]["x"]["shape"] == [size]


def test_check_does_not_trust_pytorchs_values():
    assert shapes("import torch\ntorch.manual_seed(0)\nx = torch.zeros(torch.randint(2, 9, ()).item())") == {
        "x": [None]
    }


def test_drawn_labels_are_checked_against_the_classes():
    source = "import torch\ntorch.nn.functional.cross_entropy(torch.randn(500, 10), torch.randint(0, 10, (500,)) + {})"
    assert findings(check(source.format(0))) == []
    assert findings(check(source.format(1))) == [("label-range", 2)]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("torch.tensor([[1., 2], [30, 4]])", "tensor([[ 1.,  2.],\n        [30.,  4.]])"),
        ("torch.tensor([0.5, -1], requires_grad=True)", "tensor([ 0.5000, -1.0000], requires_grad=True)"),
        ("torch.tensor([1e-5, 1]).double()", "tensor([1.0000e-05, 1.0000e+00], dtype=torch.float64)"),
        ("torch.arange(2000)", "tensor([   0,    1,    2,  ..., 1997, 1998, 1999])"),
        ("torch.zeros(0, 3)", "tensor([], size=(0, 3))"),
        ("tf.ones([2, 2])", "tf.Tensor(\n[[1. 1.]\n [1. 1.]], shape=(2, 2), dtype=float32)"),
        ("[tf.constant(1.5)]", "[<tf.Tensor: shape=(), dtype=float32, numpy=1.5>]"),
        ("tf.constant('a')", "tf.Tensor(b'a', shape=(), dtype=string)"),
        ("[np.ones(2).sum(), np.array(1), np.array(['a'])]", "[np.float64(2.0), array(1), array(['a'], dtype='<U1')]"),
        (
            "np.ones(1).dtype, torch.long, tf.int32, torch.device('cuda', 0)",
            "float64 torch.int64 <dtype: 'int32'> cuda:0",
        ),
    ],
)
def test_print(source, text):
    assert run(f"print({source})")["stdout"] == text + "\n"


def test_a_training_step_written_by_hand():
    source = """
        import torch
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        w = torch.randn(3, 2, requires_grad=True, device=device)
        assert w.grad is None

        @torch.no_grad()
        def step():
            w.data -= 0.1 * w.grad
            w.grad.zero_()

        loss = (w * w).sum()
        loss.backward()
        step()
        with torch.no_grad():
            kept = w.detach().cpu().numpy()
        print(f"{loss.item():.3f}")
    """
    assert shapes(source) == {"w": [3, 2], "loss": [], "kept": [3, 2]}


@pytest.mark.parametrize(
    "claim",
    [
        "isinstance(torch.ones(1), torch.Tensor) and isinstance(torch.ones(1), torch.FloatTensor)",
        "isinstance(np.ones(1), np.ndarray) and not isinstance(np.ones(1)[0], np.ndarray)",
        "isinstance(np.ones(1)[0], np.floating) and isinstance(tf.ones(1), tf.Tensor)",
        "np.ones(1).dtype == np.float64 and np.ones(1).dtype == 'float64' and np.ones(1).dtype == float",
        "np.issubdtype(np.int8, np.integer) and np.iinfo(np.int8).min == -128",
        "torch.finfo(torch.float32).eps == 2**-23 and torch.ones(1).dtype is torch.float",
        "torch.ones(1).type() == 'torch.FloatTensor' and not hasattr(np.ones(1), 'numpy')",
        "torch.Tensor(2, 3).shape == (2, 3) and torch.Tensor([2, 3]).shape == (2,)",
        "torch.Tensor(torch.ones(2, 3).shape).shape == (2, 3)",
    ],
)
def test_types_and_dtypes(claim):
    assert value(claim)["value"] is True


@pytest.mark.parametrize("source", ["np.array([2**70])", "tf.constant([2**70])", "torch.tensor([[1], [2**70]])"])
def test_an_integer_past_64_bits_is_declined(source):
    assert run(source)["status"] == "incomplete"


def test_squeeze_does_not_guess_about_a_size_that_data_decides():
    source = "import torch\nx = torch.randn(4, 9)\ny = x[:, x[0] > 0].squeeze({})"
    assert check(source.format(1))["status"] == "incomplete"
    assert check(source.format(0))["status"] == "ok"


@pytest.mark.parametrize(
    "demand",
    [
        "assert torch.cuda.is_available(), 'no GPU'",
        "assert torch.cuda.device_count() >= 2",
        "if not torch.cuda.is_available(): raise RuntimeError('no GPU')",
        "if not torch.backends.mps.is_available(): sys.exit(1)",
        "assert not torch.cuda.is_available()",
        "if torch.cuda.is_available(): raise RuntimeError('pass --cuda')",
        "each = 64 // torch.cuda.device_count()",
    ],
)
def test_a_program_that_demands_or_refuses_a_gpu_is_still_checked(demand):
    report = check(f"import sys, torch\n{demand}\ntorch.ones(2, 3) @ torch.ones(2, 3)")
    assert [found["line"] for found in report["diagnostics"] if found["severity"] == "error"] == [3]


@pytest.mark.parametrize(
    "use",
    [
        "len(X[0])",
        "X[0][1]",
        "X[0][:2]",
        "[*X[0]]",
        "X[0].lower()",
        "X[0] * 2",
        "X[0] + X[1]",
        "'G' in X[0]",
        "int(X[1])",
    ],
)
def test_an_element_of_a_string_array_is_a_string(use):
    expected = eval(use, {"X": np.array(["AGT", "12"])})
    assert run(f"X = np.array(['AGT', '12']); print({use})")["stdout"] == f"{expected}\n"


def test_an_integer_too_wide_for_tensorflow_is_declined():
    assert run("tf.ones([2]) > 2**70")["status"] == "incomplete"


@pytest.mark.parametrize(
    "call",
    [
        "np.tile(np.ones((1, 0, 3)), [1, -1, 0])",
        "torch.trapz(torch.ones(0, dtype=torch.bool))",
        "torch.ones(2, 0).index_put((torch.tensor([3]),), torch.ones(1, 0))",
        "tf.nn.conv3d(tf.ones([2, 1, 1, 4, 4]), tf.ones([3, 2, 1, 2, 2]), [1, 2, 2, 2, 1], 'VALID')",
    ],
)
def test_what_a_framework_skips_for_an_empty_result_is_no_error(call):
    assert run(call)["status"] == "incomplete"


def test_a_uint8_mask_takes_several_values_and_is_declined_for_one():
    start = "x = torch.ones(2, 2); mask = torch.tensor([0, 1], dtype=torch.uint8)\n"
    assert value(start + "x[mask] = torch.zeros(2); x")["data"] == [[1, 1], [0, 0]]
    assert run(start + "x[mask] = 0")["status"] == "incomplete"


@pytest.mark.parametrize(
    "source",
    [
        "torch.ones(3, dtype=torch.bfloat16).histc(4)",
        "mean = torch.zeros(2).double()\nF.instance_norm(torch.ones(1, 2, 3), mean, torch.ones(2).double())\nmean",
    ],
)
def test_values_that_were_not_followed_are_not_given(source):
    result = run(source)["results"][-1]["value"]
    assert result["kind"] == "tensor" and "data" not in result


def test_ldexp_by_booleans_is_declined():
    assert run("torch.ldexp(torch.ones(2), torch.ones(2).bool())")["status"] == "incomplete"
