"""Variables, queues, tables, lists of tensors and the handles of other things."""

from __future__ import annotations

from tensorcli.graphdef.edges import Contents, Edge, blank, both, opened
from tensorcli.graphdef.rules.arrays import vector
from tensorcli.graphdef.rules.call import (
    Call,
    Open,
    Output,
    Outputs,
    Rule,
    common_shape,
    data_sized,
    like,
    scalars,
    shape_of,
)
from tensorcli.shapes import Shape, Size, symbol
from tensorcli.values import Tensor
from tensorcli.values.building import from_sizes


def handle(c: Call, contents: Contents) -> Output:
    """Before resources, a handle was a pair of strings."""
    return Edge("string", blank((2,), "string"), contents) if c.dtypes[0] == "string" else contents


def variable(c: Call) -> Shape | None:
    return (
        None if c.op == "Variable" and not c["shape"] else opened(c["shape"])
    )  # it cannot tell a scalar from no shape


def assign(c: Call) -> Shape:
    return common_shape(c, (0, 1)) if c.attrs.get("validate_shape", True) else c.shape(1)


def _held(c: Call) -> Tensor:
    tensor = blank(c.contents().shapes[0], "float32")
    if tensor is None:
        raise Open
    return tensor


def variable_shape(c: Call) -> Output:
    shape = c.contents().shapes[0]
    return data_sized() if shape is None else vector(shape, c.dtypes[0])


def stated_outputs(attr: str) -> Rule:
    return lambda c: [opened(shape) for shape in c[attr]]


def queue(c: Call) -> Output:
    priority = [()] if c.op.startswith("Priority") else []
    return handle(c, Contents([*priority, *map(opened, c["shapes"])] if c["shapes"] else [None]))


def dequeue(c: Call) -> Outputs:
    batch = (c.size(1),) if "Many" in c.op else data_sized() if "UpTo" in c.op else ()
    return [None if shape is None else batch + _afresh(shape) for shape in c.contents().shapes]


def _afresh(shape: Shape) -> Shape:
    """Each element may have its own open sizes."""
    return tuple(size if isinstance(size, int) else symbol() for size in shape)


def _array(c: Call, contents: Contents) -> Outputs:
    """A TensorArray's handle, which is a pair in every version, and its flow."""
    return [Edge(c.dtypes[0], blank((2,), c.dtypes[0]), contents), ()]


def new_array(c: Call) -> Outputs:
    length = None if c["dynamic_size"] else c.size(0)
    return _array(c, Contents([opened(c.attrs.get("element_shape"))], length))


def _note_written(c: Call, shape: Shape | None) -> None:
    contents = c.contents()
    contents.written = both(contents.written, shape)


def write_array(c: Call) -> Shape:
    shape = c.inputs[-2].shape
    if "Write" in c.op:
        _note_written(c, shape)
    elif shape:  # all the elements come from one tensor
        c.contents().shapes[0] = both(c.contents().shapes[0], shape[1:])
    return ()


def _element(c: Call, stated: Shape | None) -> Shape | None:
    shape = both(stated, c.contents().shapes[0])
    return None if shape is None else _afresh(shape)


def _stacked(c: Call, length: Size | None, stated: Shape | None) -> Shape | None:
    """Elements that are stacked have one shape, so any that was written tells it."""
    element = both(both(c.contents().written, stated), c.contents().shapes[0])
    return None if element is None else (symbol(low=0) if length is None else length, *element)


def length(c: Call) -> Output:
    known = c.contents().length
    return () if known is None else from_sizes([known], (), "int32")


def set_item(c: Call) -> Output:
    _note_written(c, c.inputs[2].shape)
    if c.attrs.get("resize_if_index_out_of_bounds"):
        c.contents().length = None
    return c.contents()


def resized_list(c: Call) -> Contents:
    """Pushing and popping change the length, also of the list that a loop's next round starts from."""
    c.contents().length = None
    return c.contents()


def list_from_tensor(c: Call) -> Contents:
    shape = c.inputs[0].shape
    return Contents([shape[1:]], shape[0]) if shape else Contents([c.stated(1)])


def stack_list(c: Call) -> Shape | None:
    return _stacked(c, c["num_elements"] if c["num_elements"] >= 0 else c.contents().length, c.stated(1))


def lookup(c: Call) -> Shape | None:
    """With a scalar default, a table maps each key to a scalar."""
    return c.shape(1) if c.shape(2) == () and c.inputs[0].contents is not None else None


ROWS: dict[str, Rule] = {
    "Variable VariableV2 TemporaryVariable": variable,
    "Assign AssignAdd AssignSub": assign,
    "CountUpTo DestroyTemporaryVariable StridedSliceAssign ScatterUpdate ScatterAdd ScatterSub ScatterMul ScatterDiv"
    " ScatterMin ScatterMax ScatterNdUpdate ScatterNdAdd ScatterNdSub": like(0),
    "VarHandleOp": lambda c: Contents([opened(c["shape"])]),
    "ReadVariableOp": lambda c: _held(c).shape,
    "VariableShape": variable_shape,
    "ResourceGather": lambda c: shape_of("gather", _held(c), c.x(1), None, None, c["batch_dims"]),
    "ResourceGatherNd": lambda c: shape_of("gather_nd", _held(c), c.x(1)),
    "IsVariableInitialized VarIsInitializedOp LoopCond MergeSummary QueueSize QueueSizeV2 QueueIsClosed QueueIsClosedV2"
    " ReaderRead ReaderReadV2 ReaderNumRecordsProduced ReaderNumRecordsProducedV2 LookupTableSize LookupTableSizeV2"
    " Iterator IteratorV2 OneShotIterator AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3"
    " IteratorToStringHandle IteratorFromStringHandle IteratorFromStringHandleV2 OptionalFromValue OptionalNone"
    " OptionalHasValue DummySeedGenerator DummyMemoryCache DummyIterationCounter SummaryWriter MutexV2 MutexLock"
    " StatelessRandomGetAlg": scalars,
    "RngReadAndSkip": lambda c: (3,),
    "Restore RestoreSlice RestoreV2 PyFunc PyFuncStateless EagerPyFunc ParseTensor StackPop StackPopV2": lambda c: None,
    "IteratorGetNext IteratorGetNextSync OptionalGetValue DatasetToSingleElement": stated_outputs("output_shapes"),
    "FakeParam": lambda c: None,
    "FIFOQueue FIFOQueueV2 PaddingFIFOQueue PaddingFIFOQueueV2 RandomShuffleQueue RandomShuffleQueueV2 PriorityQueue"
    " PriorityQueueV2": queue,
    "QueueDequeue QueueDequeueV2 QueueDequeueMany QueueDequeueManyV2 QueueDequeueUpTo QueueDequeueUpToV2": dequeue,
    "ReaderReadUpTo ReaderReadUpToV2": lambda c: [data_sized()] * 2,
    "HashTable HashTableV2 MutableHashTable MutableHashTableV2": lambda c: handle(c, Contents([None])),
    "Stack StackV2": lambda c: (2,),
    "LookupTableFind LookupTableFindV2": lookup,
    "LookupTableExport LookupTableExportV2": lambda c: None,
    "StackPush StackPushV2": like(1),
    "TensorArray TensorArrayV2 TensorArrayV3": new_array,
    "TensorArrayGrad TensorArrayGradV2 TensorArrayGradV3": lambda c: _array(
        c, Contents(c.contents().shapes, c.contents().length)
    ),
    "TensorArrayWrite TensorArrayWriteV2 TensorArrayWriteV3 TensorArrayScatter TensorArrayScatterV2"
    " TensorArrayScatterV3 TensorArrayUnpack": write_array,
    "TensorArraySplit TensorArraySplitV2 TensorArraySplitV3": scalars,
    "TensorArrayRead TensorArrayReadV2 TensorArrayReadV3": lambda c: _element(c, None),
    "TensorArrayGather TensorArrayGatherV2 TensorArrayGatherV3": lambda c: _stacked(
        c, c.of_rank(1, 1).shape[0], opened(c["element_shape"])
    ),
    "TensorArrayPack": lambda c: _stacked(c, c.contents().length, opened(c["element_shape"])),
    "TensorArrayConcat TensorArrayConcatV2 TensorArrayConcatV3": lambda c: [None, data_sized()],
    "TensorArraySize TensorArraySizeV2 TensorArraySizeV3 TensorListLength": length,
    "EmptyTensorList": lambda c: Contents([c.stated(0)]),
    "TensorListReserve": lambda c: Contents([c.stated(0)], c.size(1)),
    "TensorListFromTensor": list_from_tensor,
    "TensorListScatter TensorListScatterV2": lambda c: Contents([c.shape()[1:] if c.ranked(0) else c.stated(2)]),
    "TensorListSetItem": set_item,
    "TensorListPushBack TensorListResize TensorListScatterIntoExistingList": resized_list,
    "TensorListPopBack": lambda c: [resized_list(c), _element(c, c.stated(1))],
    "TensorListGetItem": lambda c: _element(c, c.stated(2)),
    "TensorListStack": stack_list,
    "TensorListGather": lambda c: _stacked(c, c.of_rank(1, 1).shape[0], c.stated(2)),
    "TensorListElementShape": lambda c: None if c.contents().shapes[0] is None else (_held(c).rank,),
}

# Ops whose names say what they give.
FAMILIES: dict[str, Rule] = {
    r"(Sparse)?Apply[A-Z]\w+": like(0),
    r"\w+Dataset(V\d)?|(Scalar|Histogram|Image|Audio|Tensor)Summary(V2)?": scalars,
    r"(TFRecord|TextLine|WholeFile|FixedLengthRecord|Identity|LMDB)Reader(V2)?": lambda c: handle(c, Contents([None])),
}
