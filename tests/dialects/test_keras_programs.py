"""Short Keras programs. Each shape and each failure is what the real Keras gave."""

from textwrap import dedent

import pytest

from tensorcli.binding import registry
from tensorcli.binding.rows import Member
from tensorcli.dialects.keras.layer import Layer
from tests.support import check, findings, shapes

NEW = "import numpy as np, tensorflow as tf\nfrom tensorflow import keras\nfrom tensorflow.keras import layers\n"
OLD = "from __future__ import print_function\nimport numpy as np, keras\nfrom keras import layers, backend as K\n"
GRAPH = "import numpy as np, tensorflow as tf, keras\nfrom keras import layers\nsession = tf.Session()\n"
MODEL = "model = keras.Sequential([keras.Input((8,)), layers.Dense(3)])\n"


def error(text):
    """The code of the program's one error, and the text of its line."""
    ((code, line),) = findings(check(text))
    return code, text.splitlines()[line - 1].strip()


def test_every_layer_states_its_shape_rule():
    library = registry.library("keras")
    library.children("layers")
    classes = [entry.value for entry in library.entries.values() if isinstance(entry, Member)]
    layers = [kind for kind in classes if isinstance(kind, type) and issubclass(kind, Layer)]
    assert len(layers) > 100
    assert [kind.__name__ for kind in layers if not kind.__doc__] == []


@pytest.mark.parametrize(
    "copy",
    [
        "model.save('m.keras')\ncopy = keras.models.load_model('m.keras')",
        "copy = keras.models.model_from_json(model.to_json())",
        "copy = keras.Sequential.from_config(model.get_config())",
    ],
)
def test_a_model_survives_saving(copy):
    assert shapes(f"{NEW}{MODEL}{copy}\ny = copy.predict(np.ones((2, 8)))")["y"] == [2, 3]
    assert error(f"{NEW}{MODEL}{copy}\ncopy.predict(np.ones((2, 7)))")[0] == "input-shape"


def test_a_model_from_another_path_is_unknown():
    program = f"{NEW}{MODEL}model.save('m.keras')\nkeras.models.load_model('n.keras').predict(np.ones((2, 7)))"
    assert check(program)["status"] == "incomplete"


def fed_by_tensors(width):
    return GRAPH + dedent(f"""\
        data = tf.data.Dataset.from_tensor_slices((np.ones((12, 6), "float32"), np.ones((12, {width}), "float32")))
        x, y = data.repeat().batch(4).make_one_shot_iterator().get_next()
        inputs = keras.Input(tensor=x)
        model = keras.Model(inputs, layers.Dense(2)(inputs))
        model.compile("adam", "mse", target_tensors=[y])
        model.fit(epochs=1, steps_per_epoch=2)
    """)


def test_a_model_reads_the_tensors_of_a_graph():
    assert check(fed_by_tensors(2))["status"] == "ok"
    assert error(fed_by_tensors(3)) == ("loss-shape", 'model.compile("adam", "mse", target_tensors=[y])')


def test_weights_join_the_collections_of_a_graph():
    program = f"{GRAPH}layers.Dense(4)(tf.placeholder(tf.float32, [None, 6]))\nw = tf.trainable_variables()[0]"
    assert shapes(program)["w"] == [6, 4]


def test_a_bad_batch_of_a_generator_is_reported_at_fit():
    program = f"{NEW}{MODEL}" + dedent("""\
        def samples():
            yield from zip(np.ones((10, 8)), np.ones((10, 3)))
        model.compile("adam", "mse")
        model.fit(samples())
    """)
    assert error(program) == ("input-shape", "model.fit(samples())")


def test_a_list_that_a_callback_fills_has_an_open_length():
    program = f"{NEW}{MODEL}" + dedent("""\
        seen = []
        model.compile("adam", "mse")
        note = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: seen.append(logs["loss"]))
        model.fit(np.ones((4, 8)), np.ones((4, 3)), epochs=3, callbacks=[note])
        losses, third = np.array(seen), seen[2]
    """)
    assert shapes(program)["losses"] == [None]


FIT = "model.fit(np.ones((12, 8)), np.zeros(12, int))"
SPARSE = "model.compile('adam', 'sparse_categorical_crossentropy'"


@pytest.mark.parametrize(
    ("program", "code"),
    [
        (f"{SPARSE}, metrics=[keras.metrics.MeanIoU(3)])\n{FIT}", "loss-shape"),
        (f"{SPARSE}, metrics=[keras.metrics.F1Score()])\n{FIT}", "loss-shape"),
        (f"{SPARSE})\nhistory = {FIT}\nhistory.history['val_loss']", "key"),
        ("keras.Sequential([layers.Dense(2, name='a'), layers.Dense(2, name='a')])", "value"),
        ("keras.Model(keras.Input((3,)), layers.Dense(2)(np.ones((2, 3))))", "argument-type"),
        ("model.predict(np.array([list('abcdefgh')]))", "dtype"),
        ("class Net(keras.Model):\n def __init__(self): self.n = 1\nNet()(np.ones((3, 4)))", "attribute"),
    ],
)
def test_mistakes_fail_on_their_last_line(program, code):
    assert error(NEW + MODEL + program) == (code, program.splitlines()[-1])


@pytest.mark.parametrize(
    ("program", "shape"),
    [
        ("y = keras.metrics.MeanIoU(3, sparse_y_pred=False)(np.zeros((2, 4)), np.ones((2, 4, 3)))", []),
        ("y = keras.metrics.F1Score()(np.ones((6, 3)), np.ones((6, 3)))", [3]),
        ("y = keras.metrics.binary_accuracy(np.ones((6, 7)), np.ones((6, 7)))", [6, 7]),
        (
            "model.compile('adam', keras.losses.MeanSquaredError)\ny = np.ones((4, 3))\nmodel.fit(np.ones((4, 8)), y)",
            [4, 3],
        ),
        ("y = model.layers[0].activation(tf.ones((2, 3)))", [2, 3]),
        ("print(model.layers[0].get_config()['kernel_initializer'])\ny = np.ones(1)", [1]),
        ("y = keras.Variable(initializer=np.ones((2, 3), int), shape=(2, 3), dtype='int')", [2, 3]),
        ("y = keras.ops.tile(keras.ops.clip(tf.ones((2, 3)), x_min=0, x_max=1), repeats=(2, 1))", [4, 3]),
        ("y = keras.ops.moments(tf.ones((2, 3)), [1], True)[0]", [2, 1]),
        ("scale = layers.Normalization()\nscale.adapt(np.ones((5, 8, 3)))\ny = scale.mean", [1, 1, 3]),
        ("y = keras.Variable('zeros', shape=(2,))", [2]),
        ("x = keras.ops.ones((2, 5, 3, 4))\ny = keras.ops.glu(keras.ops.dot_product_attention(x, x, x))", [2, 5, 3, 2]),
        ("y = keras.ops.fori_loop(0, 3, lambda i, total: total + 1, keras.ops.ones((2, 5)))", [2, 5]),
        ("y = layers.StringLookup(vocabulary=['a'])(tf.strings.split(['a b c', 'd'])).to_tensor()", [2, 3]),
    ],
)
def test_shapes_in_the_new_versions(program, shape):
    assert shapes(NEW + MODEL + program)["y"] == shape


def test_softmax_over_one_unit_is_suspicious():
    report = check(f"{NEW}keras.Sequential([keras.Input((5,)), layers.Dense(1, activation='softmax')])")
    assert findings(report, "warning") == [("singleton-axis", 4)]


def test_no_version_is_said_to_accept_integer_labels_for_categorical_crossentropy():
    (found,) = check(f"{NEW}{MODEL}model.compile('adam', 'categorical_crossentropy')\n{FIT}")["diagnostics"]
    assert found["code"] == "loss-shape"
    assert not any("would accept" in hint for hint in found["hints"])


def test_tf_keras_2_stretches_a_vector_of_targets_and_keras_3_does_not():
    program = f"{NEW}{MODEL}model.compile(keras.optimizers.Adam(%s=0.1), 'mse')\n{FIT}"
    assert check(program % "lr")["status"] == "ok"
    assert error(program % "learning_rate") == ("loss-shape", FIT)


FUNCTIONAL = "x = keras.Input((3,))\nhidden = layers.Dense(5)(x)\nmodel = keras.Model(x, layers.Dense(2)(hidden))\n"


@pytest.mark.parametrize(
    ("program", "shape"),
    [
        ("y = model.predict([[[0, 0, 0], [0, 1, 1]]])", [2, 2]),
        ("model.layers.pop()\ny = keras.Model(x, model.layers[-1].output).predict(np.ones((1, 3)))", [1, 5]),
        ("model.layers[1](keras.Input((4, 3)))\ny = model.layers[1].get_output_at(1)", [None, 4, 5]),
        ("y = keras.metrics.binary_accuracy(K.ones((6, 7)), K.ones((6, 7)))", [6]),
        ("y = K.permute_dimensions(K.clip(K.ones((2, 3)), min_value=0, max_value=1), pattern=(1, 0))", [3, 2]),
        ("y = keras.applications.VGG16(False, None, K.ones((1, 64, 64, 3))).layers[0].output", [1, 64, 64, 3]),
        ("if K.backend() == 'tensorflow':\n  raise RuntimeError('for Theano only')\ny = np.ones(3)", [3]),
    ],
)
def test_shapes_in_keras_2_2(program, shape):
    assert shapes(OLD + FUNCTIONAL + program)["y"] == shape


def test_only_new_versions_start_a_model_in_the_middle_of_another():
    cut = "keras.Model(hidden, model.output)"
    assert error(OLD + FUNCTIONAL + cut) == ("disconnected", cut)
    assert check(NEW + FUNCTIONAL + cut)["status"] == "ok"


def test_a_bare_op_in_a_model_is_a_warning_only_for_keras_2_2():
    program = f"{FUNCTIONAL}keras.Model(x, hidden * 2)"
    assert findings(check(OLD + program), "warning") == [("keras-version", 7)]
    assert check(NEW + program)["diagnostics"] == []


def test_a_cell_is_built_for_its_constants():
    program = OLD + dedent("""\
        class Cell(layers.Layer):
            state_size = 7
            def build(self, shapes):
                self.kernels = [self.add_weight(shape=(shape[-1], 7), name="kernel") for shape in shapes]
            def call(self, x, states, constants):
                output = K.dot(x, self.kernels[0]) + K.dot(constants[0], self.kernels[1]) + states[0]
                return output, [output]
        y = layers.RNN(Cell())(keras.Input((None, 5)), constants=keras.Input((3,)))
    """)
    assert shapes(program)["y"] == [None, 7]
