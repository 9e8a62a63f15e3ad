"""TensorFlow's message types, as TensorBoard ships them. They are generated, so they have no static types."""

from __future__ import annotations

from functools import cache
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from tensorboard.compat.proto import graph_pb2, meta_graph_pb2, op_def_pb2, types_pb2

Proto: TypeAlias = Any

GraphDef: Proto = graph_pb2.GraphDef
MetaGraphDef: Proto = meta_graph_pb2.MetaGraphDef
OpList: Proto = op_def_pb2.OpList
DataType: Proto = types_pb2.DataType


@cache
def saved_model_type() -> Proto:
    """TensorBoard lacks SavedModel, which is a version and a list of MetaGraphs."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(
        name="tensorcli/saved_model.proto",
        package="tensorcli",
        syntax="proto3",
        dependency=[MetaGraphDef.DESCRIPTOR.file.name],
    )
    fields = file.message_type.add(name="SavedModel").field
    fields.add(name="saved_model_schema_version", number=1, type=field.TYPE_INT64, label=field.LABEL_OPTIONAL)
    inner = f".{MetaGraphDef.DESCRIPTOR.full_name}"
    fields.add(name="meta_graphs", number=2, type=field.TYPE_MESSAGE, label=field.LABEL_REPEATED, type_name=inner)
    pool: Proto = descriptor_pool.Default()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("tensorcli.SavedModel"))
