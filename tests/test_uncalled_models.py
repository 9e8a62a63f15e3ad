"""Models that nothing calls."""

from textwrap import dedent, indent

import pytest

from tensorcli.engine.checking import Settings, check_file
from tensorcli.engine.running import explained_run
from tensorcli.session import Session
from tensorcli.source import Source
from tests.support import check, findings

TORCH = "import torch\nfrom torch import nn\nimport torch.nn.functional as F\n"


def module(setup, forward, parameters="", inputs="x", name="Net"):
    """Its `setup` starts on line 7, if it is the first class."""
    setup, forward = (indent(dedent(text).strip("\n"), " " * 8) for text in (setup, forward))
    head = f"class {name}(nn.Module):\n    def __init__(self, {parameters}):\n        super().__init__()\n"
    return f"{head}{setup}\n    def forward(self, {inputs}):\n{forward}\n"


def shown(value):
    return [shown(item) for item in value["items"]] if value["kind"] == "list" else value.get("shape")


def signature(*parts):
    report = check(TORCH + "".join(parts))
    assert (report["status"], report["diagnostics"]) == ("ok", [])
    model = report["models"][-1]
    return [*map(shown, model["inputs"].values()), shown(model["output"])]


def lenet(flatten="torch.flatten(x, 1)", features="16 * 5 * 5", hidden=120):
    setup = f"""
        self.convs = nn.Sequential(nn.Conv2d(3, 6, 5), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.MaxPool2d(2))
        self.fc1 = nn.Linear({features}, 120)
        self.fc2 = nn.Linear({hidden}, 10)"""
    return module(setup, f"x = self.convs(x)\nreturn self.fc2(self.fc1({flatten}))")


@pytest.mark.parametrize("flatten", ["torch.flatten(x, 1)", "x.view(-1, 400)"])
def test_the_sizes_that_a_model_takes_are_solved(flatten):
    assert signature(lenet(flatten)) == [["B", 3, "32..35", "32..35"], ["B", 10]]


def test_the_json_of_a_model():
    report = check(TORCH + module("self.fc = nn.Linear(width, 2 * width)", "return self.fc(x)", "width"))
    tensor = {"kind": "tensor", "dtype": "float32"}
    assert report["never_called"] == []
    assert report["models"] == [
        {"name": "Net", "line": 4, "column": 1, "status": "ok", "built": "Net(width)", "conditions": []}
        | {"inputs": {"x": tensor | {"shape": ["B", "width"]}}, "output": tensor | {"shape": ["B", "2*width"]}}
    ]


@pytest.mark.parametrize("broken", [lenet(hidden=128), lenet(features=250)])
def test_a_model_that_no_input_fits_is_an_error(broken):
    assert findings(check(TORCH + broken)) == [("features", 12)]


def test_a_fix_is_checked_on_the_same_inputs():
    report = explained_run(Session(shapes_only=True), [Source(TORCH + lenet(hidden=128), "net.py", python=True)])
    assert "change 128 to 120" in [fix.title for fix in report.diagnostics[0].fixes]


def test_a_fix_that_only_odd_inputs_would_fit_is_not_offered():
    text = TORCH + lenet("x", 250).replace("x = self.convs(x)", "x = self.convs(x)\n        x = torch.flatten(x, 1)")
    (found,) = explained_run(Session(shapes_only=True), [Source(text, "net.py", python=True)]).diagnostics
    assert found.code == "features"
    assert not [fix.title for fix in found.fixes if "flatten" in fix.title or fix.safe]


def test_ranks_and_dtypes_are_searched():
    setup = "self.table = nn.Embedding(rows, 8)\nself.conv = nn.Conv1d(8, 4, 1)"
    forward = "return self.conv(self.table(x).permute(0, 2, 1)) * y.permute(0, 1).unsqueeze(2)"
    assert signature(module(setup, forward, "rows", "x, y")) == [["B", "T"], ["B", 4], ["B", 4, "T"]]


def test_an_input_may_be_a_list():
    setup = "self.a = nn.Linear(3, 8)\nself.b = nn.Linear(5, 8)"
    assert signature(module(setup, "return self.a(x[0]) + self.b(x[1])")) == [[["B", 3], ["B", 5]], ["B", 8]]


def test_a_configuration_answers_with_symbols():
    setup = "self.fcs = nn.Sequential(*[nn.Linear(cfg.width, cfg.width) for _ in range(cfg.depth)])"
    assert signature(module(setup, "return self.fcs(x)", "cfg")) == [["B", "width"], ["B", "width"]]


def test_a_guessed_module_never_causes_an_error():
    setup = "self.a = nn.Linear(4, 8)\nself.body = body\nself.b = nn.Linear(16, 2)"
    report = check(TORCH + module(setup, "return self.b(self.body(self.a(x)))", "body"))
    assert report["status"] == "incomplete"
    assert [found["code"] for found in report["diagnostics"]] == ["model-not-followed"]


def test_a_guessed_count_never_causes_an_error():
    setup = """
        self.fcs = nn.Sequential(*[nn.Linear(2**n, 2 ** (n + 1)) for n in range(depth)])
        self.last = nn.Linear(128, 2)"""
    assert not findings(check(TORCH + module(setup, "return self.last(self.fcs(x))", "depth")))


def test_a_function_of_the_file_gives_the_real_arguments():
    net = module("self.body = block(4, 8)", "return self.body(x)", "block")
    assert signature(net, "def small():\n    return Net(nn.Linear)") == [["B", 4], ["B", 8]]


def test_a_model_that_works_only_by_stretching_gets_a_warning():
    report = check(TORCH + module("self.conv = nn.Conv2d(3, 3, 3)", "return x + self.conv(x)"))
    assert (report["status"], findings(report, "warning")) == ("ok", [("broadcast", 9)])


def test_an_unused_class_does_not_change_the_status_of_a_program():
    used = module("pass", "return 2 * x", name="Used") + "Used()(torch.zeros(2))\n"
    report = check(TORCH + lenet(hidden=128) + used)
    assert (report["status"], findings(report, "warning")) == ("ok", [("features", 12)])
    report = check(TORCH + module("import secret", "import secret\nreturn secret.mix(x)") + used)
    assert (report["status"], report["diagnostics"]) == ("ok", [])


def test_an_attempt_leaves_no_trace():
    text = TORCH + "made = []\n" + module("made.append(1)\nprint('built')", "made.append(2)\nreturn x + 1")
    session = Session(shapes_only=True)
    report = session.run(Source(text, "net.py", python=True))
    assert (report.status, report.stdout, session.variables["made"]) == ("ok", "", [])
    assert session.context.constraints is None


def test_a_keras_model():
    text = """
        import keras
        class Net(keras.Model):
            def __init__(self, classes):
                super().__init__()
                self.conv = keras.layers.Conv2D(8, 3, padding="same")
                self.other = keras.layers.Conv2D(8, 1)
                self.head = keras.layers.Dense(classes)
            def call(self, x, training=False):
                return self.head(self.conv(x) + self.other(x))
    """
    (model,) = check(text)["models"]
    assert [shown(model["inputs"]["x"]), shown(model["output"])] == [["B", "H", "W", "C"], ["B", "H", "W", "classes"]]
    assert findings(check(text.replace("(8, 1)", "(9, 1)"))) == [("broadcast", 9)]


def test_a_fraction_of_a_size_is_a_size():
    setup = "self.a = nn.Linear(width, int(width * 1.5))\nself.b = nn.Linear(3 * width // 2, int(width / 2))"
    assert signature(module(setup, "return self.b(self.a(x))", "width")) == [["B", "width"], ["B", "width//2"]]


def test_an_asserted_shape_holds_on_each_axis():
    net = module("self.side = side", "assert x.shape[1:] == (3, self.side, self.side)\nreturn x + 1", "side")
    assert signature(net) == [["B", 3, "side", "side"]] * 2


def test_a_condition_on_arguments_is_decided():
    setup = "self.skip = nn.Identity() if narrow == wide else nn.Linear(narrow, wide)"
    assert signature(module(setup, "return self.skip(x)", "narrow, wide")) == [["B", "narrow"], ["B", "wide"]]


@pytest.mark.parametrize(("scale", "status"), [("2", "ok"), ("SCALE", "incomplete")])
def test_a_gap_in_an_import_counts_only_if_a_model_meets_it(tmp_path, scale, status):
    for package, text in (("parts", "import secret\nSCALE = secret.scale(print, lambda: 1)"), ("nets", "")):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text(text)
    path = tmp_path / "nets" / "net.py"
    path.write_text(TORCH + "from parts import SCALE\n" + module("pass", f"x.add_({scale})\nreturn torch.ones(2)"))
    assert check_file(str(path), Settings()).status == status


NARROW = "self.a = nn.Linear(4, 8)\nself.b = nn.Linear(16, 2)"
JOINED = "h = self.a(x)\nif {}:\n    h = torch.cat([h, h], -1)\nreturn self.b(h)"


@pytest.mark.parametrize(
    "text",
    [
        module(NARROW, JOINED.format("twice"), inputs="x, twice=False"),
        module(NARROW, JOINED.format("y is not None"), inputs="x, y=None"),
        module(NARROW, JOINED.format("not self.training")),
        module(NARROW, "return self.b(torch.cat([self.a(x) for x in xs], -1))", inputs="*xs"),
        module(NARROW, "return self.a(x['left']).sum() + self.b(x['right'])"),
        module(NARROW, "return self.b(self.widen(self.a(x)))")
        + "    def widen(self, h): return h\nclass Wide(Net):\n    def widen(self, h): return h.repeat(1, 2)",
        module("self.a = nn.Linear(4, width)\nself.b = nn.Linear(16, 2)", "return self.b(self.a(x))", "width=8")
        + "def make(unknown):\n    return Net(unknown)",
    ],
    ids=["flag", "optional", "eval", "starred", "dict", "base", "overridden default"],
)
def test_a_model_that_works_in_some_way_is_no_error(text):
    assert not findings(check(TORCH + text))


@pytest.mark.parametrize(
    ("setup", "forward", "code"),
    [
        ("self.a = nn.Conv2d(3, 8, 1)\nself.b = nn.Conv2d(5, 8, 1)", "return self.a(x) + self.b(x)", "channels"),
        ("self.a = nn.LSTM(4, n, bidirectional=True)\nself.b = nn.Linear(n, 2)", "self.b(self.a(x)[0])", "features"),
        ("self.a = nn.LSTM(4, 8)\nself.b = nn.Linear(8, 2)", "return self.b(self.a(x))", "argument-type"),
        ("self.a = nn.BatchNorm2d(8)", "return self.a(x).permute(0, 2, 1)", "permutation"),
        ("self.layer = nn.Linear(4, 8)", "return self.layer2(x)", "attribute"),
        ("self.a = nn.MultiheadAttention(100, 8)", "return self.a(x, x, x)", "heads"),
    ],
)
def test_mistakes_that_no_input_mends(setup, forward, code):
    assert [found for found, _ in findings(check(TORCH + module(setup, forward, "n")))] == [code]


@pytest.mark.parametrize(
    ("setup", "forward"),
    [("self.a = nn.Conv2d(3, 3, 1, 2)", "x + self.a(x)"), ("self.a = nn.Conv2d(3, 16, 1)", "self.a(x).view(-1, 401)")],
)
def test_a_model_that_needs_degenerate_inputs(setup, forward):
    report = check(TORCH + module(setup, f"return {forward}"))
    assert (report["status"], findings(report, "warning")) == ("ok", [("degenerate-input", 9)])


def codes(*parts):
    return [(found["severity"], found["code"]) for found in check(TORCH + "".join(parts))["diagnostics"]]


HEADS = "B, T, C = x.shape\nq, k, v = (t.view(B, T, 4, C // 4).transpose(1, 2) for t in self.qkv(x).split(C, 2))\n"


@pytest.mark.parametrize("product", ["q @ k", "torch.matmul(q, k)", "q * 0.5 @ k"])
def test_keys_that_are_not_transposed_are_a_warning(product):
    net = module("self.qkv = nn.Linear(dim, 3 * dim)", f"{HEADS}return ({product}).softmax(-1) @ v", "dim")
    assert codes(net) == [("warning", "degenerate-input")]


@pytest.mark.parametrize(
    "forward",
    [
        "return self.a(x) @ self.b(x).transpose(1, 2)",
        "return self.a(x).softmax(-1) @ self.b(x)",  # weights for a fixed length
        "return self.a(x) @ memory.transpose(1, 2)",
    ],
)
def test_other_products_of_activations_are_no_warning(forward):
    assert codes(module("self.a, self.b = nn.Linear(8, 16), nn.Linear(8, 16)", forward, inputs="x, memory")) == []


def test_a_signature_says_that_it_has_conditions_which_it_cannot_show():
    net = module("self.mask = torch.ones(int(math.sqrt(n)))", "return x * self.mask", "n")
    conditions = check(f"{TORCH}import math\n{net}")["models"][0]["conditions"]
    assert conditions == ["further conditions apply, such as that of `x * self.mask`"]


@pytest.mark.parametrize(
    "forward",
    [
        "return self.fc(x).view(x.size(0), -2)",
        "return self.fc(x.permute(1, 2, 1))",
    ],
)
def test_a_line_that_fails_on_any_input_is_an_error(forward):
    assert [severity for severity, _ in codes(module("self.fc = nn.Linear(8, 24)", forward))] == ["error"]


def test_a_part_is_blamed_if_no_caller_replaces_its_defaults():
    setup = "self.a, self.b = nn.Conv2d(width, 2, 1), nn.Conv2d(1, 1, 1)"
    part = module(setup, "return self.b(self.a(x))", "width, mode='bilinear'", name="Part")
    whole = module("self.part = Part(widths[-1])", "return self.part(features[-1])", "widths", "features")
    assert codes(part, whole)[-1] == ("error", "channels")


def test_inputs_are_looked_up_by_the_names_of_the_features():
    setup = "self.names = [each.name for each in left + right]\nself.fc = nn.Linear(4, 1)"
    net = module(setup, "return self.fc(torch.stack([x[name] for name in self.names], -1))", "left, right")
    inputs, output = signature(net)
    assert (len(inputs), output[-1]) == (4, 1)


def test_a_required_input_may_be_none():
    forward = "if state is None:\n    return self.fc(x)\nreturn state.missing_method()"
    assert signature(module("self.fc = nn.Linear(3, 5)", forward, inputs="x, state"))[-1] == ["B", 5]


def test_a_range_of_an_open_length_becomes_a_tensor():
    assert signature(module("pass", "return torch.as_tensor(range(x.shape[1]))")) == [["B", "C"], ["C"]]


def test_attention_may_be_causal_for_some_lengths_only():
    forward = "return F.scaled_dot_product_attention(x, x, x, is_causal=x.size(1) > 7)"
    given, output = signature(module("pass", forward))
    assert given == output


def test_fast_lengths_are_those_of_scipy():
    net = module("pass", "return torch.zeros([next_fast_len(n) for n in (1, 7, 13, 97, 1021)])")
    assert signature("from scipy.fftpack import next_fast_len\n", net)[-1] == [1, 8, 15, 100, 1024]


def test_a_list_whose_length_rests_on_a_guess_is_no_error():
    forward = "a, b, c = [self.fc(x) for n in range(self.depth) if n % 4 == 0]\nreturn a"
    net = module("self.fc, self.depth = nn.Linear(8, 4), depth", forward, "depth")
    assert codes(net) == [("unsupported", "model-not-followed")]


def test_a_gap_in_a_loop_of_a_factory_is_kept():
    factory = """
def train():
    net = Net(3)
    for step in range(1000):
        torch.no_such_thing_yet(step)
        for inner in range(400):
            step += inner
    return net
"""
    assert signature(module("self.fc = nn.Linear(n, 2)", "return self.fc(x)", "n"), factory) == [["B", "n"], ["B", 2]]


def test_a_cell_of_tensorflow_1_that_nothing_calls():
    program = """
        import tensorflow.compat.v1 as tf
        class Cell(tf.nn.rnn_cell.RNNCell):
            def call(self, inputs, state):
                return inputs, state
    """
    assert "internal" not in dict(findings(check(program), "unsupported"))
