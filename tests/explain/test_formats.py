"""The table of messages: what the frameworks really said, and each wording by itself."""

import json
import random
import re
from pathlib import Path

import pytest

from tensorcli.diagnose.explain import clues, explain, pictures
from tensorcli.diagnose.explain.table import formats, look_up
from tensorcli.diagnose.explain.wordings import Message
from tensorcli.render.diagnostic import draw_diagnostic
from tensorcli.render.figures import draw_figure
from tensorcli.render.json_report import to_json
from tensorcli.session import Session
from tensorcli.source import Source

RECORDED = [json.loads(line) for line in Path(__file__).with_name("recorded.jsonl").read_text("utf-8").splitlines()]
NODE = " for 'node' (op: '{}') with input shapes: {{Inputs:shapes}}."


def explained(message):
    return explain(message).diagnostics[0]


def test_recorded_messages_keep_their_code_and_shapes():
    for row in RECORDED:
        (found,) = to_json(explain(row["message"]))["diagnostics"]
        assert (found["code"], found["shapes"]) == (row["code"], row["shapes"]), row["message"]


@pytest.mark.parametrize(
    ("message", "code", "shapes"),
    [
        ("size mismatch, m1: [4 x 1600], m2: [400 x 10] at /pytorch/aten/src/TH/THTensorMath.cpp:41", "matmul-size", [[4, 1600], [400, 10]]),
        ('Input 0 of layer "sequential" is incompatible with the layer: expected shape=(None, 28, 28), found shape=(32, 28)', "input-shape", [[None, 28, 28], [32, 28]]),
        ("Input 0 of layer dense is incompatible with the layer: expected axis -1 of input shape to have value 784 but received input with shape [None, 28]", "features", [[None, 28]]),
        ("Shapes (None, 1) and (None, 10) are incompatible", "shape-mismatch", [[None, 1], [None, 10]]),
        ("Shapes TensorShape([Dimension(None), Dimension(3)]) and TensorShape([Dimension(2)]) are not compatible", "shape-mismatch", [[None, 3], [2]]),
        ("size mismatch for fc.weight: copying a param of torch.Size([10, 512]) from checkpoint, where the shape is torch.Size([2, 512]) in current model.", "assign-shape", [[10, 512], [2, 512]]),
        ("Expected 4-dimensional input for 4-dimensional weight [64, 3, 7, 7], but got 3-dimensional input of size [3, 224, 224] instead", "rank", [[64, 3, 7, 7], [3, 224, 224]]),
        ("Expected 4-dimensional input for 4-dimensional weight 64 3 7 7, but got 3-dimensional input of size [3, 224, 224] instead", "rank", [[3, 224, 224]]),
        ("Given groups=1, weight of size 16 3 5 5, expected input[4, 1, 28, 28] to have 3 channels, but got 1 channels instead", "channels", [[4, 1, 28, 28]]),
        ("invalid argument 0: Sizes of tensors must match except in dimension 0. Got 3 and 1 in dimension 1 at THTensor.cpp:711", "join-shape", []),
        ("invalid argument 2: size '[-1 x 400]' is invalid for input with 1000 elements", "reshape-size", [[-1, 400]]),
        ("Expected object of scalar type Long but got scalar type Float for argument #2 'target'", "dtype", []),
        ("Input type (torch.cuda.DoubleTensor) and weight type (torch.cuda.FloatTensor) should be the same", "dtype", []),
        ("operands could not be broadcast together with shapes (3L,2L) (3L,) ", "broadcast", [[3, 2], [3]]),
        ("cannot reshape array of size 12 into shape (5,newaxis)", "reshape-size", [[5, -1]]),
        ("Shape must be rank 2 but is rank 1 for 'a' (op: 'Foo') with input shapes: <unknown>, [3].", "rank", []),
    ],
)  # fmt: skip
def test_older_wordings(message, code, shapes):
    (found,) = to_json(explain(f"RuntimeError: {message}"))["diagnostics"]
    assert (found["code"], found["shapes"]) == (code, shapes)


@pytest.mark.parametrize(
    "message",
    [
        "",
        "FileNotFoundError: [Errno 2] No such file or directory: 'Incompatible shapes: [2] vs. [3]'",
        "KeyError: 'Singular matrix'",
        "IndexError: list index out of range",
        "ValueError: too many values to unpack (expected 2)",
        "ValueError: a PIN must have at least 4 digits",
        "NotImplementedError: this is not implemented for interpolation",
        "ValueError: the checkpoint did not match objects on disk",
        "RuntimeError: CUDA out of memory. Tried to allocate 20.00 MiB",
        "ValueError: Found input variables of inconsistent shapes and colours",
    ],
)
def test_other_errors_are_declined(message):
    assert explain(message).status == "incomplete"


@pytest.mark.parametrize(
    ("message", "program"),
    [
        ("operands could not be broadcast together with shapes (2,3) (2,)", "ones([2, 3]) + ones([2])"),
        ("shapes (2,3) and (2,3) not aligned: 3 (dim 1) != 2 (dim 0)", "ones([2, 3]) @ ones([2, 3])"),
        ("shape '[5, -1]' is invalid for input of size 12", "reshape(arange(12), [5, -1])"),
        ("stack expects each tensor to be equal size, but got [5] at entry 0 and [6] at entry 1", "stack([ones(5), ones(6)])"),
    ],
)  # fmt: skip
def test_the_picture_is_that_of_evaluation(message, program):
    def unnamed(value):
        if hasattr(value, "dtype"):
            return value._replace(name="x", span=None, step=None)
        return list(map(unnamed, value)) if isinstance(value, list) else value

    def picture(found):
        return found.code, list(
            map(str, draw_figure(type(found.figure)(*map(unnamed, vars(found.figure).values())), 80))
        )

    assert picture(explained(message)) == picture(Session().run(Source(program)).diagnostics[0])


@pytest.mark.parametrize(
    ("message", "clue"),
    [
        ("mat1 and mat2 shapes cannot be multiplied (4x1600 and 400x10)", "Linear(1600, 10)"),
        ("operands could not be broadcast together with shapes (5,3) (5,)", "[5] would fit as [5, 1]"),
        ("Cannot feed value of shape (784,) for Tensor 'x:0', which has shape '(?, 784)'", "lacks the batch axis"),
        ("Cannot feed value of shape (8, 3, 9, 7) for Tensor 'x:0', which has shape '(?, 9, 7, 3)'", "[0, 2, 3, 1]"),
        ("Cannot feed value of shape (8, 28, 28) for Tensor 'x:0', which has shape '(?, 784)'", "[-1, 784]"),
        ("weight of size [8, 3, 5, 5], expected input[2, 9, 9, 3] to have 3 channels, but got 9 channels instead", "permute(0, 3, 1, 2)"),
        ("TypeError: Invalid shape (3, 32, 32) for image data", "channels last"),
        ("Expected input batch_size (16) to match target batch_size (4).", "16 = 4 × 4"),
        ("shape '[64, 10]' is invalid for input of size 70", "this batch has 7"),
        ("Expected hidden[0] size (2, 4, 8), got [1, 4, 8]", "number of layers"),
        ("logits and labels must have the same first dimension, got logits shape [32,10] and labels shape [320]", "one-hot"),
        ("NodeDef mentions attr 'Tshape' not in Op<name=Reshape; signature=tensor:T>", "tensorcli graph"),
    ],
)  # fmt: skip
def test_the_numbers_give_the_first_hint(message, clue):
    assert clue in explained(message).hints[0]


def instance(wording, draw):
    """A message of this wording, whose numbers need not make sense."""

    def size():
        return str(draw.choice([0, 1, 1, 2, 3, 4, 6, 12, -1, 10**18]))

    def shape():
        return f"[{', '.join(draw.choice([size(), size(), '?']) for _ in range(draw.randrange(5)))}]"

    def hole(found):
        kinds = {"text": "some_name", "dtype": next(dtypes), "shapes": f"{shape()}, {shape()}"}
        return kinds[found[2]] if found[2] else shape() if found[1][0].isupper() else size()

    dtypes = iter(["float32", "Long", "double"] * 9)
    chosen = re.sub(r"<([^<>]*\|[^<>]*)>", lambda found: draw.choice(found[1].split("|")), wording)
    return re.sub(r"\{(\w+)(?::(\w+))?}", hole, chosen).replace("…", "and so on")


def test_every_wording_is_reached_and_copes_with_any_numbers():
    draw = random.Random(0)
    for known in formats():
        ops = [
            NODE.format(op) for op in ("MatMul", "Add", "Conv2D", "ConcatV2", "Pack", "Reshape", "Transpose", "BiasAdd")
        ]
        node = next((each for each in ops if re.search(known.when.get("op", "^$"), each.split("'")[3])), "")
        for wording in known.wordings:
            messages = [instance(wording + node, draw) for _ in range(8 if known.pictures or known.clues else 1)]
            assert all(Message(message).read(wording) is not None for message in messages), wording
            if set(known.when) <= {"op"}:
                assert any(look_up(Message(message))[0] is known for message in messages), wording
            for message in messages:
                assert all(row.width <= 80 for row in draw_diagnostic(explained(message), 80)), message


def test_every_picture_and_clue_exists_and_gets_facts_that_a_wording_has():
    for known in formats():
        facts = {"X_", "Y_", "Inputs", "op", "text", *re.findall(r"\{(\w+)", " ".join(known.wordings))}
        for module, calls in ((pictures, known.pictures), (clues, known.clues)):
            for name, *arguments in map(str.split, calls):
                assert hasattr(module, name) and set(arguments) <= facts, name
        assert set(re.findall(r"\{(\w+)", " ".join([*known.says, *known.advice, *known.names]))) <= facts
