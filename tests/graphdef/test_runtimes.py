"""Which runtimes load a graph, and its repair."""

import pytest
from tensorboard.compat.proto import graph_pb2, meta_graph_pb2

from tensorcli.graphdef import inspect_graph
from tensorcli.graphdef.protos import saved_model_type
from tests.graphdef.building import (
    FLOAT,
    INT,
    LONG,
    add_function,
    attr,
    const,
    found,
    graph,
    node,
    perceptron,
    placeholder,
    report_on,
    save,
    weights,
)

REGISTRY = """
op { name: "Placeholder" output_arg { name: "output" type_attr: "dtype" }
     attr { name: "dtype" type: "type" } attr { name: "shape" type: "shape" } }
op { name: "Relu" input_arg { name: "features" type_attr: "T" } output_arg { name: "activations" type_attr: "T" }
     attr { name: "T" type: "type" } attr { name: "slope" type: "float" } }
"""


def dilated(rate):
    conv = node("y", "Conv2D", "x w", strides=[1] * 4, padding="SAME", dilations=[1, rate, rate, 1])
    return graph(placeholder("x", 1, 8, 8, 1), weights("w", 3, 3, 1, 1), conv)


def read(path):
    return {each.name: each for each in graph_pb2.GraphDef.FromString(path.read_bytes()).node}


def test_why_a_phone_refuses_the_perceptron(inspect):
    report = inspect(perceptron(), runtime="0.10")
    assert report["status"] == "error"
    assert found(report, "unknown-attr", "node", "attr", "strippable") == [
        ("product", "grad_a", True),
        ("product", "grad_b", True),
        ("y", "Tshape", True),
    ]
    assert found(report, "unknown-op", "node", "op", "replacement") == [("sum", "AddV2", "Add")]


def test_the_oldest_release(inspect):
    report = inspect(perceptron())
    assert (report["status"], report["oldest_release"], report["oldest_release_after_repair"]) == ("ok", "2.22", "0.8")
    assert inspect(dilated(2))["oldest_release_after_repair"] == "1.15"


@pytest.mark.parametrize(("runtime", "severity"), [("v1.15.2", "error"), ("2.22", "warning")])
def test_an_unknown_attr_is_only_logged_by_later_releases(inspect, runtime, severity):
    report = inspect(graph(placeholder("x"), node("y", "Relu", "x", novel=1, _private=1)), runtime=runtime)
    assert found(report, "unknown-attr", "attr", "severity", "strippable") == [("novel", severity, False)]


@pytest.mark.parametrize(
    ("model", "runtime", "code"),
    [
        (graph(placeholder("x"), min_consumer=12), "0.10", "graph-version"),
        (graph(placeholder("x"), bad_consumers=[134]), "1.15", "graph-version"),
        (graph(placeholder("x", 3), node("y", "TopK", "x", k=1), producer=7), "1.15", "removed-op"),
        (graph(placeholder("x", dtype="DT_BFLOAT16"), node("y", "Relu", "x", T="DT_BFLOAT16")), "0.10", "attr-value"),
        (graph(placeholder("x", 3), node("y", "Relu", "x", T=None)), "1.15", "missing-attr"),
    ],
)
def test_other_refusals(inspect, model, runtime, code):
    report = inspect(model, runtime=runtime)
    assert [each["code"] for each in report["diagnostics"] if each["severity"] == "error"] == [code]


def test_versions_that_are_fine(inspect):
    assert inspect(graph(placeholder("x"), min_consumer=11), runtime="0.10")["status"] == "ok"
    assert (
        inspect(graph(placeholder("x", 3), node("y", "TopK", "x", k=1), producer=6), runtime="1.15")["status"] == "ok"
    )


def test_a_registry_file(inspect, tmp_path):
    (tmp_path / "ops.pbtxt").write_text(REGISTRY)
    report = inspect(graph(placeholder("x"), node("y", "Relu", "x")), runtime=tmp_path / "ops.pbtxt")
    assert found(report, "missing-attr", "node", "attr") == [("y", "slope")]


@pytest.mark.parametrize("runtime", ["1.4", "missing.pbtxt", "model.pb"])
def test_a_bad_runtime(inspect, tmp_path, monkeypatch, runtime):
    monkeypatch.chdir(tmp_path)
    assert inspect(perceptron(), runtime=runtime)["status"] == "invalid"


def test_the_registry_of_0_12_is_partial(inspect):
    ((hints,),) = found(inspect(perceptron(), runtime="0.12"), "unknown-op", "hints")
    assert any("Python" in hint for hint in hints)


def test_nodes_of_functions(inspect, tmp_path):
    model = graph(placeholder("x", 2, 2), node("y", "f", "x"))
    add_function(model, "f", {"a": FLOAT}, [("m:product:0", FLOAT)], node("m", "MatMul", "a a", grad_a=False))
    assert found(inspect(model, runtime="1.15"), "unknown-attr", "node") == [("f::m",)]
    inspect(model, runtime="1.15", output=tmp_path / "out.pb")
    assert report_on(tmp_path / "out.pb", runtime="1.15")["status"] == "ok"


def test_a_meta_graph_states_its_own_defaults(inspect):
    meta = meta_graph_pb2.MetaGraphDef(graph_def=graph(placeholder("x"), node("y", "Relu", "x", novel=1)))
    relu = meta.meta_info_def.stripped_op_list.op.add(name="Relu")
    relu.input_arg.add(name="features", type_attr="T")
    relu.output_arg.add(name="activations", type_attr="T")
    relu.attr.add(name="novel", type="int", default_value=attr(1))
    assert found(inspect(meta, runtime="1.15"), "unknown-attr", "attr", "strippable") == [("novel", True)]


def test_repair_changes_only_what_the_runtime_lacks(inspect, tmp_path):
    report = inspect(perceptron(), runtime="0.12", output=tmp_path / "out.pb")
    expected = perceptron()
    del expected.node[2].attr["grad_a"], expected.node[2].attr["grad_b"]
    expected.node[4].op = "Add"
    assert report["status"] == "ok"
    assert graph_pb2.GraphDef.FromString((tmp_path / "out.pb").read_bytes()) == expected
    assert {"node": "sum", "op": "AddV2", "removed": [], "new_op": "Add"} in report["changes"]


def int64_reshape():
    return graph(placeholder("x", 4), placeholder("s", 2, dtype=LONG), node("y", "Reshape", "x s", Tshape=LONG))


@pytest.mark.parametrize("model", [dilated(2), int64_reshape(), perceptron(rows=5)])
def test_nothing_is_written_unless_all_is_repaired(inspect, tmp_path, model):
    assert inspect(model, runtime="0.10", output=tmp_path / "out.pb")["status"] == "error"
    assert [path.name for path in tmp_path.iterdir()] == ["model.pb"]


def test_older_ops_that_take_other_inputs(inspect, tmp_path):
    model = graph(
        placeholder("x", 2, 2),
        const("zero", 0),
        node("joined", "ConcatV2", "x x zero ^x", N=2, Tidx=INT),
        node("picked", "GatherV2", "x zero zero", Tparams=FLOAT, Tindices=INT, Taxis=INT, batch_dims=0),
    )
    inspect(model, runtime="0.10", output=tmp_path / "out.pb")
    nodes = read(tmp_path / "out.pb")
    assert nodes["joined"] == node("joined", "Concat", "zero x x ^x", N=2)
    assert nodes["picked"] == node("picked", "Gather", "x zero ^zero", Tparams=FLOAT, Tindices=INT)


@pytest.mark.parametrize(
    ("nodes", "replacement"),
    [
        ([const("axis", -1), node("y", "ConcatV2", "a a axis", N=2)], None),
        ([node("y", "BatchMatMulV2", "a a")], "BatchMatMul"),
        ([node("y", "BatchMatMulV2", "a b")], None),
        ([node("y", "RealDiv", "a b")], "Div"),
    ],
)
def test_an_older_op_must_be_the_same_for_every_input(inspect, nodes, replacement):
    model = graph(placeholder("a", None, 2, 2), placeholder("b", None, 2, 2), *nodes)
    report = inspect(model, ["a=3,2,2", "b=3,2,2"], runtime="0.10")
    assert found(report, "unknown-op", "replacement") == [(replacement,)]


def test_the_input_is_never_replaced(tmp_path):
    source = save(perceptron(), tmp_path / "model.pb")
    before = source.read_bytes()
    (tmp_path / "link.pb").symlink_to(source)
    for output in (source, tmp_path / "link.pb", tmp_path, tmp_path / "no" / "out.pb"):
        assert report_on(source, runtime="0.10", output=output)["status"] == "invalid"
    assert source.read_bytes() == before


@pytest.mark.parametrize(("strip", "output"), [(True, None), (False, "out.pb")])
def test_both_flags_are_needed(tmp_path, strip, output):
    source = save(perceptron(), tmp_path / "model.pb")
    assert inspect_graph(str(source), [], "0.10", strip, output).status == "invalid"


def test_a_saved_model_is_copied_with_its_variables(tmp_path):
    model = saved_model_type()(saved_model_schema_version=1)
    model.meta_graphs.add().graph_def.CopyFrom(perceptron())
    save(model, tmp_path / "old" / "saved_model.pb")
    (tmp_path / "old" / "variables").mkdir()
    (tmp_path / "old" / "variables" / "variables.index").write_text("kept")
    assert report_on(tmp_path / "old", runtime="1.15", output=tmp_path / "new")["status"] == "ok"
    assert report_on(tmp_path / "new", runtime="1.15")["status"] == "ok"
    assert (tmp_path / "new" / "variables" / "variables.index").read_text() == "kept"


@pytest.mark.parametrize(("runtime", "listed"), [("0.12", [0, 0]), ("1.15", [])])
def test_implied_zeros_are_written_out_for_early_importers(inspect, tmp_path, runtime, listed):
    zeros = const("zeros", [0, 0])
    zeros.attr["value"].tensor.ClearField("tensor_content")
    inspect(graph(zeros), runtime=runtime, output=tmp_path / "out.pb")
    assert read(tmp_path / "out.pb")["zeros"].attr["value"].tensor.int_val == listed
