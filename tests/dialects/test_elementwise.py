"""Promotion, symbols and diagnostics of elementwise ops. Values are compared in tests/differential."""

import itertools
import subprocess
import sys

import numpy as np
import pytest

from tensorcli.ops.promotion import numpy_pair
from tensorcli.values import dtypes
from tests.support import check, findings, run, shapes, value

NUMERIC = [name for name in dtypes.NAMES if name not in ("string", "bfloat16")]


def test_numpy_promotion_agrees_with_numpy_on_every_pair():
    for first, second in itertools.product(NUMERIC, repeat=2):
        assert numpy_pair(first, second) == np.promote_types(first, second).name, (first, second)


@pytest.mark.parametrize(
    ("source", "dtype"),
    [
        ("np.ones(2, np.float32) * 2.5", "float32"),
        ("np.ones(2, np.float32) * np.float64(2.5)", "float64"),
        ("np.ones(2, np.float32) * np.array(2.5)", "float64"),
        ("np.ones(2, np.float32) * [2.5]", "float64"),
        ("torch.ones(2) * torch.tensor(2.5, dtype=torch.float64)", "float32"),
        ("torch.ones(2).long() * torch.tensor(2.5, dtype=torch.float64)", "float64"),
        ("torch.ones(2) * np.float64(2)", "float32"),
        ("torch.ones(2) * np.ones(2)", "float64"),
        ("np.ones(2) * tf.ones(2)", "float32"),
        ("tf.constant(2**40)", "int64"),
    ],
)
def test_promotion(source, dtype):
    assert value(source)["dtype"] == dtype


def test_a_python_number_keeps_its_precision():
    assert value("tf.ones([], tf.float64) * 0.1")["data"] == 0.1
    assert value("torch.ones((), dtype=torch.float64) * 0.1")["data"] == 0.1


@pytest.mark.parametrize(
    ("source", "code", "advice"),
    [
        ("a = tf.ones(2); b = tf.ones(2, tf.int32); a + b", "dtype", "tf.cast(b, tf.float32)"),
        ("a = tf.constant([1]); tf.sqrt(a)", "dtype", "tf.cast(a, tf.float32)"),
        ("m = torch.ones(2).bool(); 1 - m", "dtype", "~m"),
        ("a = np.ones(2); torch.exp(a)", "argument-type", "torch.as_tensor(a)"),
        ("torch.exp([1.0])", "argument-type", "torch.tensor"),
        ("a = np.ones(3); a += np.ones((2, 3))", "broadcast", "x = x + y"),
        ("a = torch.ones(3).long(); a /= 2", "dtype", "float32"),
        ("a = np.ones(2); a.unsqueeze(0)", "attribute", "np.expand_dims(a"),
        ("a = torch.ones(2); a.astype(int)", "attribute", "a.to("),
        ("a = torch.ones(2); a.unsqueez(0)", "attribute", "unsqueeze"),
        ("a = tf.ones(2); a.reshape(2)", "attribute", "tf.reshape(a"),
        ("np.random.randn((2, 3))", "argument-type", "*shape"),
        ("torch.randint(0, 10)", "arguments", "(n,)"),
        ("a = torch.ones(3, requires_grad=True); a.backward()", "not-scalar", "a.mean()"),
        ("tf.strings.to_number('1.5', tf.int32)", "cast-value", "float"),
    ],
)
def test_a_mistake_comes_with_advice(source, code, advice):
    (found,) = run(source)["diagnostics"]
    assert (found["severity"], found["code"]) == ("error", code)
    assert advice in " ".join(found["hints"])


def test_a_real_attribute_that_we_lack_is_only_unsupported():
    assert run("torch.ones(2).q_per_channel_axis()")["status"] == "incomplete"


def test_sizes_stay_symbolic_through_arithmetic():
    source = "x = tf.zeros([n, 6]); s = tf.shape(x); tf.zeros([tf.cast(s[0], tf.int64) * 2 + 1, s[1] // 2])"
    assert value(source)["shape"] == ["2*n + 1", 3]


def test_writing_in_place_reaches_views_and_arrays_that_share_memory():
    assert value("a = np.zeros(3); t = torch.from_numpy(a); t[1:].add_(2); a")["data"] == [0, 2, 2]
    assert value("a = np.zeros(2); first = a[0]; a += 1; first")["data"] == 0


def test_a_ufunc_gives_a_pytorch_tensor_back():
    assert shapes("import numpy as np, torch\nx = np.exp(torch.ones(3)).unsqueeze(0)") == {"x": [1, 3]}


def test_a_result_keeps_the_layout_of_a_transposed_operand():
    assert findings(check("import torch\n(torch.ones(2, 3).t() * 2).view(6)")) == [("view-strides", 2)]


def test_following_shapes_does_not_load_numpy():
    program = "import torch\nx = torch.randn(8, 3)\nx += torch.relu(x * 2 - 0.5).float()\nx.clamp(0, 1)"
    probe = (
        "import sys; from tests.support import check\n"
        f"assert check({program!r})['status'] == 'ok' and 'numpy' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", probe], check=False).returncode == 0


def test_jax_leaves_open_what_a_boolean_divided_by_zero_is():
    """Real JAX gives [inf, 0] here, where NumPy gives [inf, nan]."""
    report = run("jnp.array([True, False]) / jnp.asarray(0)")
    assert report["results"][0]["value"] == {"kind": "tensor", "shape": [2], "dtype": "float32"}


@pytest.mark.parametrize("product", ["tf.matmul(a, b)", "tf.tensordot(a, b, 1)"])
def test_tensorflow_multiplies_float32_by_bfloat16(product):
    assert run(f"a, b = tf.ones([2, 3]), tf.ones([3, 2], tf.bfloat16)\n{product}")["status"] == "incomplete"
