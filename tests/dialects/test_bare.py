"""The calculator's neural-network ops give what PyTorch's do, which are held to the real ones."""

import numpy as np
import pytest

from tests.support import findings, run, value


def data(*shape):
    return f"np.sin(np.arange({np.prod(shape)})).reshape({list(shape)})"


@pytest.mark.parametrize(
    ("ours", "theirs", "shapes"),
    [
        ("conv2d({}, {}, padding='SAME')", "conv2d({}, {}, padding='same')", [(1, 2, 4, 5), (3, 2, 3, 3)]),
        ("conv_transpose1d({}, {}, stride=2, padding=1)", None, [(1, 2, 4), (2, 3, 3)]),
        ("avg_pool1d({}, 2)", None, [(1, 2, 6)]),
        ("layer_norm({})", "layer_norm({}, [3])", [(2, 3)]),
        ("batch_norm({})", "batch_norm({}, None, None, training=True)", [(4, 3, 2)]),
        ("cross_entropy({}, {})", None, [(4, 3), (4, 3)]),
        ("mse_loss({}, {}, reduction='none')", None, [(4, 3), (4, 3)]),
    ],
)
def test_an_op_agrees_with_pytorch(ours, theirs, shapes):
    arrays = [data(*shape) for shape in shapes]
    got = value(ours.format(*arrays))
    wanted = value("torch.nn.functional." + (theirs or ours).format(*(f"torch.tensor({each})" for each in arrays)))
    assert got["shape"] == wanted["shape"]
    np.testing.assert_allclose(got["data"], wanted["data"], atol=1e-6)


def test_a_graph_of_its_own_starts_its_names_afresh():
    text = "get_variable('w', [2])\nwith graph():\n    w = get_variable('w', [3])\nw"
    assert value(text)["shape"] == [3]


def test_a_variable_keeps_what_was_assigned():
    assert value("v = variable([1.0, 2.0]); run(initialize()); run(assign(v, v * 3)); run(v)")["data"] == [3, 6]


def test_dots_stand_for_any_axes_in_an_expected_shape():
    assert value("expect(ones([2, 3, 4]), [..., 4])")["shape"] == [2, 3, 4]
    assert findings(run("expect(ones([2, 3, 4]), [..., 3])")) == [("expect", 1)]


def test_a_sparse_tensor_may_have_no_entries():
    assert value("to_dense(sparse([], [], [1, 2]))")["data"] == [[0, 0]]
