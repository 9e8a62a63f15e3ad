"""Small graphs for tests, and their reports."""

import numpy as np
from google.protobuf import text_format
from tensorboard.compat.proto import attr_value_pb2, graph_pb2, node_def_pb2, types_pb2

from tensorcli.graphdef import inspect_graph
from tensorcli.graphdef.registry import newest_facts
from tensorcli.render.json_report import to_json

FLOAT, INT, LONG, BOOL = "DT_FLOAT", "DT_INT32", "DT_INT64", "DT_BOOL"
RESOURCE, VARIANT = "DT_RESOURCE", "DT_VARIANT"
_TYPES = {"f": FLOAT, "i": INT, "b": BOOL}


def shape(*sizes):
    return {"shape": {"dim": [{"size": -1 if size is None else size} for size in sizes]}}


UNRANKED = {"shape": {"unknown_rank": True}}


def func(name):
    return {"func": {"name": name}}


def _field(value):
    if isinstance(value, dict):
        return next(iter(value.items()))
    if isinstance(value, str):
        return ("type", value) if value.startswith("DT_") else ("s", value.encode())
    return {bool: "b", int: "i", float: "f"}[type(value)], value


def attr(value):
    if not isinstance(value, list):
        return attr_value_pb2.AttrValue(**dict([_field(value)]))
    fields = list(map(_field, value))
    return attr_value_pb2.AttrValue(list={fields[0][0]: [item for _, item in fields]} if fields else {})


def node(name, op, inputs="", **attrs):
    """T is float32 unless it is given."""
    facts = newest_facts(op)
    if facts and "T" in facts.attrs and "T" not in facts.defaults:
        attrs.setdefault("T", FLOAT)
    values = {key: attr(value) for key, value in attrs.items() if value is not None}
    return node_def_pb2.NodeDef(name=name, op=op, input=inputs.split(), attr=values)


def placeholder(name, *sizes, dtype=FLOAT):
    return node(name, "Placeholder", dtype=dtype, shape=shape(*sizes))


def const(name, values, dtype=None):
    array = np.asarray(values)
    dtype = dtype or _TYPES[array.dtype.kind]
    content = array.astype({FLOAT: "<f4", INT: "<i4", LONG: "<i8", BOOL: "?"}[dtype]).tobytes()
    tensor = {"dtype": dtype, "tensor_shape": shape(*array.shape)["shape"], "tensor_content": content}
    return node(name, "Const", dtype=dtype, value={"tensor": tensor})


def weights(name, *sizes):
    return const(name, np.ones(sizes))


def graph(*nodes, producer=2474, **versions):
    return graph_pb2.GraphDef(node=nodes, versions={"producer": producer, **versions})


def add_function(graph_def, name, parameters, results, *nodes):
    """`parameters` maps names to types, and `results` lists (source, type)."""
    function = graph_def.library.function.add(node_def=nodes)
    function.signature.name = name
    for parameter, dtype in parameters.items():
        function.signature.input_arg.add(name=parameter, type=types_pb2.DataType.Value(dtype))
    for at, (source, dtype) in enumerate(results):
        function.signature.output_arg.add(name=f"result{at}", type=types_pb2.DataType.Value(dtype))
        function.ret[f"result{at}"] = source
    return graph_def


def perceptron(rows=4):
    """With the attrs that TensorFlow 2.22 writes."""
    return graph(
        placeholder("x", None, 4),
        weights("weights", rows, 1),
        node("product", "MatMul", "x weights", transpose_a=False, transpose_b=False, grad_a=False, grad_b=False),
        weights("bias", 1),
        node("sum", "AddV2", "product bias"),
        const("flat", [-1]),
        node("y", "Reshape", "sum flat", Tshape=INT),
    )


def save(message, path):
    path.parent.mkdir(exist_ok=True)
    text = path.suffix == ".pbtxt"
    path.write_bytes(text_format.MessageToString(message).encode() if text else message.SerializeToString())
    return path


def report_on(path, inputs=(), runtime=None, output=None):
    return to_json(inspect_graph(str(path), inputs, runtime and str(runtime), bool(output), output and str(output)))


def found(report, code, *keys):
    return [tuple(each.get(key) for key in keys) for each in report["diagnostics"] if each["code"] == code]
