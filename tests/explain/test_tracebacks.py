"""One error, in the forms in which it gets pasted."""

import json
import textwrap

import pytest

from tensorcli.diagnose.explain import explain, explain_log
from tensorcli.render.json_report import to_json

ERROR = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (4x1600 and 400x10)"
CODE = "return self.fc(x)"
PLAIN = f"""\
Traceback (most recent call last):
  File "train.py", line 30, in <module>
    net(images)
  File "model.py", line 12, in forward
    {CODE}
           ^^^^^^^^^^
  File "/env/lib/python3.11/site-packages/torch/nn/modules/linear.py", line 134, in forward
    return F.linear(input, self.weight, self.bias)
{ERROR}
"""
IPYTHON = f"""\
RuntimeError                              Traceback (most recent call last)
Cell In[7], line 1
----> 1 net(images)

Cell In[3], line 12, in Net.forward(self, x)
     11 def forward(self, x):
---> 12     {CODE}

File ~/env/lib/python3.11/site-packages/torch/nn/modules/linear.py:134, in Linear.forward(self, input)
--> 134     return F.linear(input, self.weight, self.bias)

{ERROR}
"""
OLD_IPYTHON = f"""\
RuntimeError                              Traceback (most recent call last)
<ipython-input-3-5f1c0a9e> in forward(self, x)
     11     def forward(self, x):
---> 12         {CODE}

/usr/local/lib/python3.7/dist-packages/torch/nn/functional.py in linear(input, weight, bias)
-> 1848     return torch._C._nn.linear(input, weight, bias)

{ERROR}
"""
RICH = f"""\
╭────────────── Traceback (most recent call last) ──────────────╮
│ model.py:12 in forward                                        │
│                                                               │
│   11 │   def forward(self, x):                                │
│ ❱ 12 │   │   {CODE}                                │
╰───────────────────────────────────────────────────────────────╯
{ERROR}
"""
PYTEST = f"model.py:12: in forward\n    {CODE}\nE   {ERROR}\n"
CHAINED = "\nThe above exception was the direct cause of the following exception:\n\n"
LATER = 'Traceback (most recent call last):\n  File "run.py", line 3, in <module>\n    go()\nOSError: training failed\n'


def folded(text, width):
    return "\n".join(line[at : at + width] for line in text.split("\n") for at in range(0, len(line) or 1, width))


def prefixed(text):
    return "".join(f"12:00:{at:02} [rank0]: {line}\n" for at, line in enumerate(text.splitlines()))


def reported(text):
    (found,) = to_json(explain(text))["diagnostics"]
    return found


FORMS = {
    "plain": PLAIN,
    "windows": PLAIN.replace("\n", "\r\n").replace("/", "\\"),
    "utf-16": PLAIN.encode("utf-16").decode("utf-8", "replace"),
    "coloured": PLAIN.replace("1600", "\x1b[1;36m1600\x1b[0m").replace("Runtime", "\x1b[31mRuntime"),
    "colours without their escape": PLAIN.replace("RuntimeError", "[0;31mRuntimeError[0m"),
    "prefixed": prefixed(PLAIN),
    "quoted": textwrap.indent(PLAIN, "> "),
    "json": json.dumps({"level": "error", "message": PLAIN}),
    "buried": f"UserWarning: old\n{'loss 0.5 ' * 9}\n" * 5000 + PLAIN + "UserWarning: leaked\nexit 1\n" * 5000,
    "chained": PLAIN + CHAINED + LATER,
    "after another": "ValueError: axes don't match array\n" + PLAIN,
    "rich": RICH,
    "pytest": PYTEST,
    **{f"folded at {width}": folded(PLAIN, width) for width in (44, 60, 61, 80)},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_error_and_the_users_innermost_frame_are_found(form):
    found = reported(FORMS[form])
    assert (found["code"], found["shapes"]) == ("matmul-size", [[4, 1600], [400, 10]])
    assert (found["file"], found["line"], found["column"]) == ("model.py", 12, None)
    assert explain(FORMS[form]).diagnostics[0].span.text == CODE


@pytest.mark.parametrize("text", [IPYTHON, OLD_IPYTHON, json.dumps(IPYTHON.replace(ERROR, f"\x1b[0m{ERROR}"))])
def test_a_notebook_gives_the_cell(text):
    found = reported(text)
    assert (found["code"], found["cell"], found["line"]) == ("matmul-size", 3, 12)


def test_a_later_error_is_mentioned():
    assert "OSError: training failed" in reported(FORMS["chained"])["hints"][-1]


def test_a_graph_error_has_the_run_and_the_node():
    found = reported(
        'Traceback (most recent call last):\n  File "a.py", line 9, in <module>\n    session.run(y)\n'
        "tensorflow.python.framework.errors_impl.InvalidArgumentError: Graph execution error:\n\n"
        "Detected at node 'add' defined at (most recent call last):\n"
        '    File "a.py", line 4, in <module>\n      y = x + b\n'
        "Node: 'add'\nIncompatible shapes: [3,2] vs. [4,2]\n\t [[{{node add}}]]"
    )
    assert (found["code"], found["line"], found["built_at"]["line"]) == ("broadcast", 9, 4)
    assert found["hints"][-1].endswith("InvalidArgumentError: Incompatible shapes: [3,2] vs. [4,2]")


def test_the_code_of_a_frame_is_not_taken_for_the_message():
    assert (
        reported(LATER.replace("go()", 'log("Singular matrix")').replace("OSError", "ValueError"))["code"]
        == "unknown-message"
    )


def test_an_error_of_python_counts_only_on_a_line_about_shapes():
    text = LATER.replace("OSError: training failed", "ValueError: too many values to unpack (expected 2)")
    assert reported(text)["code"] == "unknown-message"
    assert reported(text.replace("go()", "h, w = image.shape"))["code"] == "unpack"


def test_a_number_is_never_cut_short_or_run_together():
    message = "RuntimeError: shape '[-1, 500]' is invalid for input of size 2240"
    assert reported(f"{message}\n2024-05-01 12:00:00 done")["message"].startswith("2240 ")
    assert reported(folded(message, len(message) - 2))["code"] == "unknown-message"


@pytest.mark.parametrize(
    "piece",
    ["(", "1", "[1, ", " ", "\n", "Error:", "ValueError: shapes (1,", 'File "', "\x1b[", "a.", "of layer ", "1x", "│"],
)
def test_huge_input_ends(piece):
    """Backtracking would not."""
    noise = piece * (200_000 // len(piece))
    assert reported(f"{noise}\n{PLAIN}")["code"] == "matmul-size"
    assert reported(f"ValueError: is incompatible with the layer {noise}")["code"] == "unknown-message"


def test_an_endless_log_is_refused():
    with open("/dev/zero", "rb") as endless:
        report = explain_log(endless)
    assert (report.status, report.diagnostics[0].code) == ("invalid", "limit")
