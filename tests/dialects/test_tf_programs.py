"""Short TensorFlow programs. Each shape and each failure is what the real TensorFlow gave."""

import pytest

from tensorcli.session import Session
from tensorcli.source import Source
from tests.support import check, findings, shapes

EAGER = "import numpy as np, tensorflow as tf\ndata = tf.data.Dataset.from_tensor_slices(np.ones((9, 2)))\n"
GRAPH = "import numpy as np, tensorflow as tf\nsession = tf.Session()\nx = tf.placeholder(tf.float32, [None, 6])\n"


@pytest.mark.parametrize(
    ("program", "shape"),
    [
        (GRAPH + "v = tf.Variable([1., 2.])\nsession.run(v.initializer)\ny = v.eval(session)", [2]),
        (GRAPH + "y = session.make_callable(x * 2, [x])(np.ones((3, 6)))", [3, 6]),
        (GRAPH + "y = tf.keras.datasets.mnist.load_data()[0][0].astype('float32')", [60000, 28, 28]),
        (GRAPH + "from tensorflow.contrib.layers.python.layers import layers\ny = layers.linear(x, 2)", [None, 2]),
        (GRAPH + "y = tf.contrib.slim.softmax(x, scope='predictions')", [None, 6]),
        (EAGER + "y = data.batch(3).take(1).get_single_element()", [3, 2]),
        (EAGER + "y = tf.ragged.constant([[1., 2.], [3.], []]).to_tensor()", [3, 2]),
        (EAGER + "y = tf.RaggedTensor.from_row_lengths(np.ones((5, 2)), [2, 3]).to_tensor()", [2, 3, 2]),
        (EAGER + "y = tf.ensure_shape(tf.io.parse_tensor(tf.io.serialize_tensor(1.), tf.float32), (3, 2))", [3, 2]),
    ],
)
def test_shapes(program, shape):
    assert shapes(program)["y"] == shape


@pytest.mark.parametrize(
    ("program", "code"),
    [
        (GRAPH + "session.run(x, {x: np.ones(6)})", "feed-shape"),
        (GRAPH + "session.run(x, {x: np.ones((2, 5))})", "feed-size"),
        (GRAPH + "session.run(x, {x: [[1] * 6, [1] * 5]})", "ragged"),
        (GRAPH + "tf.data.Dataset.from_tensor_slices(x).batch(2).make_one_shot_iterator()", "graph-value"),
        (GRAPH + "tf.Variable(tf.zeros([tf.shape(x)[0], 2]))", "static-size"),
        (GRAPH + "y = tf.map_fn(tf.argmax, x)\nsession.run(y, {x: np.ones((2, 6))})", "dtype"),
        (
            GRAPH + "y = tf.layers.flatten(tf.reshape(x, [tf.shape(x)[0], 4]))\nsession.run(y, {x: np.ones((2, 6))})",
            "reshape-size",
        ),
        (
            GRAPH + "images, kernel = tf.reshape(x, [-1, 3, 2, 1]), tf.ones([3, 3, 2, 1])\n"
            "y = tf.nn.conv2d_transpose(images, kernel, [tf.shape(x)[0], 8, 8, 2], [1, 2, 2, 1])\n"
            "session.run(tf.layers.flatten(y), {x: np.ones((2, 6))})",
            "window-size",
        ),
        (EAGER + "data[0]", "type"),
    ],
)
def test_mistakes_fail_on_their_last_line(program, code):
    report = check(program)
    assert findings(report) == [(code, len(program.splitlines()))]
    assert findings(report, "unsupported") == []


def test_a_refused_feed_is_shown_with_its_own_dtype():
    source = Source(GRAPH + "session.run(x, {x: np.ones(6)})", "program.py", python=True)
    (found,) = Session(shapes_only=True).run(source).diagnostics
    assert [operand.dtype for operand in found.operands] == ["float32", "float64"]
