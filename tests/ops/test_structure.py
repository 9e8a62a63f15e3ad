"""What the recorded tables cannot show: symbolic and huge sizes, absent values, static shapes and messages."""

import pytest

from tests.support import check, findings, run, shapes, value

TF1 = "import numpy as np\nimport tensorflow.compat.v1 as tf\ntf.disable_v2_behavior()\n"


@pytest.mark.parametrize(
    ("source", "shape"),
    [
        ('reshape(zeros(["batch", 3, 32, 32]), ["batch", -1])', ["batch", 3072]),
        ('zeros(["n", 4])[1:, ::2]', ["n - 1", 2]),
        ('concat([zeros(["n", 4]), zeros(["m", 4])])', ["m + n", 4]),
        ("tile(zeros([10**6, 10**6]), [10**6, 2])[5:, 0]", [10**12 - 5]),
        ("torch.zeros(10**9, 10**9).t().unsqueeze(0).expand(3, -1, -1).flatten(1)", [3, 10**18]),
        ("x = np.arange(6); x.shape = (2, -1); x", [2, 3]),
        ('expect(ones([8, 3, 8]), ["n", ..., "n"])', [8, 3, 8]),
        ("tf.ones([tf.zeros([5]).get_shape()[0].value])", [5]),
    ],
)
def test_shapes(source, shape):
    assert value(source)["shape"] == shape


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ("reshape(arange(12), [5, -1])", "reshape-size", "12 elements do not fill 5 equal rows"),
        ("reshape(arange(12), [-1, -1])", "reshape-infer", "only one size can be -1"),
        ("x = torch.ones(2, 3); x.t().view(6)", "view-strides", "x.t() is not contiguous"),
        ("a = ones([2, 3]); b = ones(4); vstack([a, b])", "join-shape", "on axis 1, a has 3 and b has 4"),
        ("x = ones([2, 3]); x[:, 3]", "index-range", "axis 1 of x has size 3"),
        ("x = ones([2, 3]); x[0] = ones(2)", "assign-shape", "x[0] has 3 and ones(2) has 2"),
        ("x = ones([2, 3]); x[ones(3) > 0]", "mask-shape", "axis 0 of x has 2"),
        ("tf.split(tf.range(5), 2)", "split-size", "2 equal pieces"),
        ('x = ones([2, 3]); expect(x, ["n", "n"])', "expect", "x has 3 where 2 is expected"),
        ("torch.ones(2, 3, 4).transpose(2, 0, 1)", "arguments", "exchanges two axes"),
        ("torch.reshape(torch.ones(2), -1)", "argument-type", "a list or a tuple"),
    ],
)
def test_a_failure_names_its_operands(source, code, words):
    (found,) = (found for found in run(source)["diagnostics"] if found["severity"] == "error")
    assert found["code"] == code
    assert words in found["message"]


def test_views_share_their_elements_and_copies_do_not():
    program = "x = np.zeros((2, 3), int); x.T[2] = 1; x[0].reshape(3, 1)[0] = 2; x[[1]][0] = 9; x.T.flatten()[1] = 9; x"
    assert value(program)["data"] == [[2, 0, 1], [0, 0, 1]]


def test_a_slice_of_a_variable_does_not_follow_it():
    assert value("v = tf.Variable([1, 2]); s = v[:1]; v.assign([5, 6]); s")["data"] == [1]


def test_a_batch_at_a_symbolic_position_has_its_size():
    program = """
        import torch
        x = torch.randn(64000, 5)
        for i in range(64000 // 32):
            batch = x[i * 32 : (i + 1) * 32]
            flat = batch.view(160)
    """
    assert shapes(program)["batch"] == [32, 5]


def test_the_short_last_batch_of_a_long_loop_is_found():
    program = """
        import torch
        x = torch.randn(64010, 5)
        for start in range(0, 64010, 32):
            flat = x[start : start + 32].view(160)
    """
    assert findings(check(program)) == [("reshape-size", 4)]


def test_a_write_through_a_view_at_an_unknown_position_spoils_the_values():
    program = """
        import numpy as np
        import torch
        seen = np.zeros((4, 2))
        row = seen[torch.randint(0, 4, ()).item()]
        row[0] = 1
        picked = seen[seen > 0]
    """
    assert shapes(program)["picked"] == [None]


def test_a_mask_without_values_picks_an_open_count():
    program = """
        import torch
        x, y = torch.randn(100, 3), torch.randn(100)
        mask = y > 0
        both = torch.cat([x[mask], y[mask][:, None]], 1)
    """
    assert shapes(program)["both"] == [None, 4]


@pytest.mark.parametrize(("classes", "expected"), [(10, []), (9, [("index-range", 3)])])
def test_random_indices_are_checked_by_their_range(classes, expected):
    program = f"import torch\nlabels = torch.randint(0, 10, (5000,))\nrows = torch.randn({classes}, 4)[labels]"
    assert findings(check(program)) == expected


def test_a_list_of_unknown_length_can_be_joined():
    program = """
        import torch
        outputs = []
        while torch.rand(1).item() < 0.9:
            outputs.append(torch.randn(2, 5))
        stacked, joined = torch.stack(outputs, 1), torch.cat(outputs)
    """
    found = shapes(program)
    assert (found["stacked"], found["joined"]) == ([2, None, 5], [None, 5])


def test_a_static_size_stays_open_while_the_dynamic_one_follows_the_feed():
    report = check(
        TF1
        + "x = tf.placeholder(tf.float32, [None, 6])\n"
        + "print(tf.Session().run(tf.shape(x)[0], {x: np.zeros((4, 6))}), x.get_shape()[0].value, x.shape.as_list())"
    )
    assert report["stdout"] == "4 None [None, 6]\n"


@pytest.mark.parametrize(
    "use", ["tf.reshape(x, [x.shape[0].value, 6])", "tf.zeros(x.get_shape())", "range(x.shape[0])", "tf.unstack(x)"]
)
def test_an_open_static_size_is_no_number(use):
    assert findings(check(f"{TF1}x = tf.placeholder(tf.float32, [None, 6])\n{use}")) == [("static-size", 5)]


def test_set_shape_fills_in_open_sizes():
    assert shapes(f"{TF1}x = tf.placeholder(tf.float32, [None, None])\nx.set_shape([None, 3])")["x"] == [None, 3]
