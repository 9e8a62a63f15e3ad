"""What the differential tables cannot show of the neural-network ops: symbols, diagnostics and the bare names."""

import pytest

from tests.support import check, findings, run, shapes, value

TORCH = "import torch\nimport torch.nn.functional as F\n"


def only(report, severity="error"):
    (found,) = (found for found in report["diagnostics"] if found["severity"] == severity)
    return found


@pytest.mark.parametrize(
    ("source", "shape"),
    [
        ('conv2d(zeros(["n", 3, "h", 32]), zeros([8, 3, 5, 5]))', ["n", 8, "h - 4", 28]),
        ('conv2d(zeros(["n", 3, "h", 32]), zeros([8, 3, 3, 3]), padding=1)', ["n", 8, "h", 32]),
        ('max_pool2d(zeros(["n", "c", "h", 9]), 2)', ["n", "c", "h//2", 4]),
        ('conv_transpose1d(zeros(["n", 4, "t"]), zeros([4, 2, 2]), stride=2)', ["n", 2, "2*t"]),
        ('linear(zeros(["n", "t", 6]), zeros([4, 6]))', ["n", "t", 4]),
        ('attention(zeros(["n", "t", 8]), zeros(["n", "s", 8]), zeros(["n", "s", 3]))', ["n", "t", 3]),
        ("F.interpolate(torch.zeros(n, 3, h, 10), scale_factor=0.5)", ["n", 3, "h//2", 5]),
        ("F.pixel_shuffle(torch.zeros(n, 8, h, 3), 2)", ["n", 2, "2*h", 6]),
        ('tf.nn.conv2d(tf.zeros([n, h, 9, 3]), tf.zeros([3, 3, 3, 4]), 2, "SAME")', ["n", "(h + 1)//2", 5, 4]),
        ("conv2d(zeros([10**6, 3, 10**4, 10**4]), zeros([8, 3, 5, 5]))", [10**6, 8, 9996, 9996]),
    ],
)
def test_symbolic_and_huge_sizes(source, shape):
    assert value(source)["shape"] == shape


@pytest.mark.parametrize(
    ("source", "data"),
    [
        ("conv1d([[1, 2, 3, 4]], [[[1, 10]]])", [[21, 32, 43]]),
        ("conv_transpose1d([[1, 2]], [[[1, 10]]], stride=2)", [[1, 10, 2, 20]]),
        ("avg_pool1d([[1, 2, 3, 5]], 2)", [[1.5, 4]]),
        ("max_pool1d([[1, 2, 3, 5]], 3, 1, 'same')", [[2, 3, 5, 5]]),
        ("linear([1, 2], [[1, 0], [1, 1]], [10, 20])", [11, 23]),
        ("embedding([1, 0], [[1, 2], [3, 4]])", [[3, 4], [1, 2]]),
        ("normalize([3, 4])", [0.6, 0.8]),
        ("layer_norm([1, 3], eps=0)", [-1, 1]),
        ("batch_norm([[1], [3]], eps=0)", [[-1], [1]]),
        ("mse_loss([1, 2], [1, 4])", 2),
        ("cross_entropy([[0, -1000]], [1])", 1000),
        ("dropout([1, 2], training=False)", [1, 2]),
    ],
)
def test_bare_names(source, data):
    assert value(source)["data"] == data


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        ("F.cross_entropy(torch.zeros(16, 10), torch.zeros(4).long())", "loss-shape", "16 predictions for 4 labels"),
        ("F.cross_entropy(torch.zeros(4, 10), torch.zeros(4))", "dtype", "must be int64"),
        ("F.cross_entropy(torch.zeros(2, 3), torch.tensor([0, 3]))", "label-range", "the label 3"),
        ("F.cross_entropy(torch.zeros(64, 5), torch.randint(0, 10, (64,)))", "label-range", "from 0 to 9"),
        ("F.binary_cross_entropy(torch.rand(8, 1), torch.rand(8))", "loss-shape", "[8, 1]"),
        ("F.embedding(torch.randint(0, 200, (64,)), torch.zeros(100, 4))", "index-range", "100 rows"),
        ("F.embedding(torch.zeros(3), torch.zeros(100, 4))", "dtype", "integer ids"),
        ("F.conv2d(torch.zeros(1, 32, 32, 3), torch.zeros(8, 3, 3, 3))", "channels", "takes 3 channels"),
        ("F.conv2d(torch.zeros(1, 3, 4, 4), torch.zeros(8, 3, 5, 5))", "window-size", "spans 5"),
        ("F.linear(torch.zeros(2, 400), torch.zeros(10, 256))", "features", "takes 256 features"),
        ("F.batch_norm(torch.zeros(1, 4), None, None, training=True)", "batch-of-one", "[1, 4]"),
        ("F.layer_norm(torch.zeros(2, 4), [5])", "norm-shape", "[5]"),
    ],
)
def test_failures_name_the_rule(call, code, words):
    found = only(check(TORCH + call))
    assert found["code"] == code
    assert words in found["message"]


def test_a_bad_label_that_is_only_likely_is_a_warning():
    report = check(TORCH + "F.cross_entropy(torch.zeros(2, 9), torch.randint(0, 10, (2,)))")
    assert report["status"] == "ok"
    assert findings(report, "warning") == [("label-range", 3)]


def test_a_loss_that_pairs_everything_with_everything_warns():
    found = only(check(TORCH + "F.mse_loss(torch.rand(8, 1), torch.rand(8))"), "warning")
    assert (found["code"], found["shapes"]) == ("loss-broadcast", [[8, 1], [8]])


@pytest.mark.parametrize("target", ["torch.rand(1)", "torch.tensor(1.0)"])
def test_a_loss_that_stretches_nothing_is_quiet(target):
    assert check(TORCH + f"F.mse_loss(torch.rand(1, 1), {target})")["diagnostics"] == []


def test_dropout_has_values_only_outside_training():
    assert "data" not in value("F.dropout(torch.ones(2))")
    assert value("F.dropout(torch.ones(2), training=False)")["data"] == [1, 1]


def test_a_decoded_image_has_only_its_channels():
    program = """
        import tensorflow as tf
        image = tf.image.decode_jpeg(tf.constant("bytes"), channels=3)
        small = tf.image.resize(image, [32, 48])
    """
    assert shapes(program) == {"image": [None, None, 3], "small": [32, 48, 3]}


def test_eager_tensorflow_is_not_followed_through_a_window_that_does_not_fit():
    report = run('tf.nn.conv2d(tf.ones([1, 2, 2, 1]), tf.ones([3, 3, 1, 1]), 1, "VALID")')
    assert report["status"] == "incomplete"
    assert only(report, "warning")["code"] == "window-size"
