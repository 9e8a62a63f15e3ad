"""Each node's shape. The expected ones are what TensorFlow's ops give."""

import pytest

from tensorcli.graphdef.registry import newest_facts
from tensorcli.graphdef.rules import RULES
from tests.graphdef.building import (
    BOOL,
    FLOAT,
    INT,
    LONG,
    RESOURCE,
    UNRANKED,
    VARIANT,
    add_function,
    const,
    found,
    func,
    graph,
    node,
    perceptron,
    placeholder,
    shape,
    weights,
)

IMAGE = placeholder("x", None, 9, 9, 4)
OPEN = node("x", "Placeholder", dtype=FLOAT, shape=UNRANKED)
SPARSE = [placeholder("i", None, 3, dtype=LONG), placeholder("v", None), const("d", [4, 5, 6], LONG)]
STEP = {"strides": [1, 2, 2, 1]}
ROWS = {
    "conv": ([IMAGE, weights("w", 3, 3, 4, 5), node("y", "Conv2D", "x w", padding="VALID", **STEP)], [None, 4, 4, 5]),
    "conv of any rank": (
        [OPEN, weights("w", 3, 3, 4, 5), node("y", "Conv2D", "x w", padding="SAME", **STEP)],
        [None, None, None, 5],
    ),
    "depthwise": (
        [IMAGE, weights("w", 3, 3, 4, 2), node("y", "DepthwiseConv2dNative", "x w", padding="SAME", **STEP)],
        [None, 5, 5, 8],
    ),
    "pool, channels first": (
        [
            IMAGE,
            node("y", "AvgPool", "x", ksize=[1, 1, 2, 2], strides=[1, 1, 2, 2], padding="VALID", data_format="NCHW"),
        ],
        [None, 9, 4, 2],
    ),
    "space to batch": (
        [IMAGE, const("b", [2, 2]), const("p", [[0, 1], [1, 2]]), node("y", "SpaceToBatchND", "x b p")],
        [None, 5, 6, 4],
    ),
    "mean": ([IMAGE, const("a", [1, 2]), node("y", "Mean", "x a", keep_dims=True)], [None, 1, 1, 4]),
    "old concat": ([IMAGE, const("a", 3), node("y", "Concat", "a x x", N=2)], [None, 9, 9, 8]),
    "squeeze of an open size": ([placeholder("x", None, 1), node("y", "Squeeze", "x")], None),
    "reshape of any rank": ([OPEN, const("s", [-1, 3]), node("y", "Reshape", "x s")], [None, 3]),
    "a size that is fed": (
        [
            placeholder("k", dtype=INT),
            const("n", 3),
            node("s", "Pack", "k n", N=2, T=INT),
            weights("v"),
            node("y", "Fill", "s v"),
        ],
        [None, 3],
    ),
    "a default can be overridden": (
        [
            IMAGE,
            const("d", [-1, 4]),
            node("s", "PlaceholderWithDefault", "d", dtype=INT, shape=shape(2)),
            node("y", "Reshape", "x s"),
        ],
        [None, None],
    ),
    "variable": (
        [node("v", "VarHandleOp", dtype=FLOAT, shape=shape(3, 2)), node("y", "ReadVariableOp", "v", dtype=FLOAT)],
        [3, 2],
    ),
    "sparse split": (
        [*SPARSE, const("a", 1, LONG), node("y", "SparseSplit", "a i v d", num_split=2)],
        [None, 3],
    ),
    "sparse sum": ([*SPARSE, const("a", [1]), node("y", "SparseReduceSum", "i v d a")], [4, 6]),
    "_output_shapes": ([OPEN, node("y", "Relu", "x", _output_shapes=[shape(None, 7)])], [None, 7]),
}


@pytest.mark.parametrize("name", ROWS)
def test_rows(inspect, name):
    nodes, expected = ROWS[name]
    report = inspect(graph(*reversed(nodes)))
    assert (report["status"], report["nodes"]["y"]["shape"]) == ("ok", expected)


def test_every_row_is_an_op():
    assert [op for op in RULES if newest_facts(op) is None] == []


def test_inputs_and_outputs(inspect):
    report = inspect(perceptron())
    assert report["inputs"] == {"x": {"dtype": "float32", "shape": [None, 4]}}
    assert report["outputs"] == {"y": {"dtype": "float32", "shape": [None]}}


def test_sizes_pass_through_shape_ops(inspect):
    flatten = graph(
        IMAGE,
        node("s", "Shape", "x"),
        const("zero", [0]),
        const("one", [1]),
        node("batch", "StridedSlice", "s zero one one", T=INT, Index=INT, shrink_axis_mask=1),
        const("rest", -1),
        node("target", "Pack", "batch rest", N=2, T=INT),
        node("y", "Reshape", "x target"),
    )
    assert inspect(flatten)["nodes"]["y"]["shape"] == [None, 324]
    assert inspect(flatten, ["x=n,9,9,4"])["nodes"]["y"]["shape"] == ["n", 324]


@pytest.mark.parametrize(("producer", "expected"), [(21, None), (22, [])])
def test_an_old_scalar_placeholder_has_any_rank(inspect, producer, expected):
    assert inspect(graph(placeholder("x"), producer=producer))["nodes"]["x"]["shape"] == expected


def test_a_shape_error_is_reported_once(inspect):
    report = inspect(perceptron(rows=5))
    assert report["status"] == "error"
    assert [(each["code"], each["node"], each["shapes"]) for each in report["diagnostics"]] == [
        ("matmul-size", "product", [[None, 4], [5, 1]])
    ]


def test_binding_an_input(inspect):
    assert inspect(perceptron(), ["x:0=5,4"])["nodes"]["y"]["shape"] == [5]
    assert found(inspect(perceptron(), ["x=5,1,4"]), "feed-shape", "node") == [("x",)]


@pytest.mark.parametrize("texts", [["x"], ["z=1"], ["x=1,,2"], ["x=1.5"], ["x=-2,4"], ["x=1,4", "x=2,4"]])
def test_bad_inputs(inspect, texts):
    assert inspect(perceptron(), texts)["status"] == "invalid"


def test_an_op_without_a_rule_and_one_that_does_not_exist(inspect):
    report = inspect(graph(IMAGE, node("y", "Lu", "x")))
    assert (report["status"], report["nodes"]["y"]["shape"]) == ("incomplete", None)
    report = inspect(graph(IMAGE, node("y", "Rellu", "x"), node("z", "Relu", "y")))
    assert (report["status"], found(report, "unknown-op", "node", "op")) == ("error", [("y", "Rellu")])


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ([node("y", "Relu", "gone")], "no such node"),
        ([node("y", "Relu", "x:1")], "output 1"),
        ([node("y", "Relu", "x x")], "takes 1"),
        ([node("y", "Relu", "x", T=INT)], "takes int32"),
        ([node("y", "Relu", "z"), node("z", "Relu", "y")], "in turn"),
        ([IMAGE], "more than one"),
    ],
)
def test_bad_wiring(inspect, nodes, words):
    ((message,),) = found(inspect(graph(IMAGE, *nodes)), "graph-wiring", "message")
    assert words in message


def test_a_loop_that_grows_an_axis(inspect):
    loop = graph(
        placeholder("x", 2, 3),
        placeholder("go", dtype=BOOL),
        node("enter", "Enter", "x", frame_name="loop"),
        node("merge", "Merge", "enter next", N=2),
        node("cond", "LoopCond", "go"),
        node("switch", "Switch", "merge cond"),
        const("axis", 0),
        node("longer", "ConcatV2", "switch:1 switch:1 axis", N=2),
        node("next", "NextIteration", "longer"),
        node("y", "Exit", "switch"),
    )
    assert inspect(loop)["nodes"]["y"]["shape"] == [None, 3]


@pytest.mark.parametrize(
    ("predicate", "severities"),
    [(placeholder("p", dtype=BOOL), ["warning"]), (const("p", False), []), (const("p", True), ["error"])],
)
def test_a_fault_in_a_branch(inspect, predicate, severities):
    branches = graph(
        placeholder("x", 2, 3),
        predicate,
        node("switch", "Switch", "x p"),
        node("bad", "MatMul", "switch:1 switch:1"),
        node("y", "Merge", "switch bad", N=2),
    )
    assert [each["severity"] for each in inspect(branches)["diagnostics"]] == severities


def test_calls_and_functional_branches(inspect):
    model = graph(
        placeholder("x", 2, 3),
        placeholder("p", dtype=BOOL),
        node("called", "PartitionedCall", "x", Tin=[FLOAT], Tout=[FLOAT], f=func("half")),
        node("direct", "half", "x"),
        node(
            "either",
            "If",
            "p x",
            Tcond=BOOL,
            Tin=[FLOAT],
            Tout=[FLOAT],
            then_branch=func("half"),
            else_branch=func("same"),
        ),
    )
    split = node("split", "Split", "axis:output:0 a", num_split=2)
    add_function(model, "half", {"a": FLOAT}, [("split:output:1", FLOAT)], const("axis", 0), split)
    add_function(model, "same", {"a": FLOAT}, [("a", FLOAT)])
    report = inspect(model)
    assert [report["nodes"][name]["shape"] for name in ("called", "direct", "either")] == [[1, 3], [1, 3], [None, 3]]
    assert report["function_nodes"]["half::split"]["shape"] == [1, 3]


def test_a_list_that_a_loop_fills(inspect):
    model = graph(
        placeholder("x", 2, 3),
        const("any", -1),
        const("count", 7),
        node("list", "TensorListReserve", "any count", element_dtype=FLOAT, shape_type=INT),
        node("loop", "While", "list x", T=[VARIANT, FLOAT], cond=func("go"), body=func("step")),
        node("y", "TensorListStack", "loop any", element_dtype=FLOAT),
    )
    state = {"items": VARIANT, "a": FLOAT}
    add_function(model, "go", state, [("yes:output:0", BOOL)], const("yes", True))
    put = node("put", "TensorListSetItem", "items at:output:0 a", element_dtype=FLOAT)
    add_function(model, "step", state, [("put:output_handle:0", VARIANT), ("a", FLOAT)], const("at", 0), put)
    assert inspect(model)["nodes"]["y"]["shape"] == [7, 2, 3]


def test_a_function_that_calls_itself(inspect):
    model = graph(placeholder("x", dtype=RESOURCE), node("y", "f", "x"))
    add_function(model, "f", {"a": RESOURCE}, [("again:result0:0", RESOURCE)], node("again", "f", "a"))
    assert inspect(model)["status"] == "incomplete"
