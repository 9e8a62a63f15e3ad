"""`debug` on real processes. `outside` stands for an installed library that tensorcli does not follow."""

import ast
import json
import os
import py_compile
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tensorcli.cli import dispatch
from tensorcli.debug import recorder
from tensorcli.engine.environment import users_python
from tensorcli.engine.replay import Observed, Replay
from tensorcli.source import Source

OUTSIDE = """
class Grid:
    def __init__(self, *shape, device="cpu"):
        self.shape, self.dtype, self.device = shape, "float16", device
    def __add__(self, other):
        if (self.shape, self.device) != (other.shape, other.device):
            raise ValueError("these do not go together")
        return self
def stack(grids):
    raise ValueError("these do not go together")
def fit(batches):
    for shape in batches:
        loss(Grid(*shape), Grid(*shape, 1))
def loss(target, output, weight=1):
    stack(None)
def call_elsewhere(traceback):
    raise ValueError("Caught ValueError in a worker.\\n" + traceback)
def embed(rows, width):
    import numpy
    return numpy.ones((rows, width))
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "outside.txt").write_text(OUTSIDE)
    py_compile.compile(tmp_path / "outside.txt", tmp_path / "site-packages/outside.pyc")  # check would follow a source
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path / "site-packages"), *sys.path]))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def debug(capfd):
    def run(text, *words):
        Path("train.py").write_text(text)
        code = dispatch(["debug", "train.py", "--python", sys.executable, *words])
        out, err = capfd.readouterr()
        return code, json.loads(out) if "--json" in words else out, err

    return run


def operands(report):
    return {each["source"]: each.get("shape") or each["length"] for each in report["crash"]["operands"]}


def fixes(report):
    return [edit["text"] for fix in report["diagnostics"][0]["fixes"] for edit in fix["edits"]]


def test_a_program_runs_as_it_does_by_itself(debug):
    text = """'''Its docstring.'''
from __future__ import annotations
import dataclasses, pickle, sys, typing
class Lazy:
    dtype = "int8"
    @property
    def shape(self):
        print("read")
@dataclasses.dataclass
class Point:
    x: int
    limit: typing.ClassVar[int] = 3
def once(value):
    print("once")
    return value
match once(Point(1)):
    case Point(x=Point.limit) | Point(x=1):
        print(pickle.loads(pickle.dumps(Point(2))), Point.__annotations__, f"{once(1) + 1=}")
lazy = once(Lazy())
print(__name__, __doc__, __file__, sys.argv, sys.path[0])
[1][once(2)]
"""
    code, out, err = debug(text, "--", "--lr", "3", "-i")
    plain = subprocess.run([sys.executable, "train.py", "--lr", "3", "-i"], capture_output=True, text=True)
    assert (code, out) == (plain.returncode, plain.stdout) and err.startswith(plain.stderr)


def test_json_has_the_exit_code_and_the_output_goes_to_standard_error(debug):
    code, report, err = debug("print('hello')\nraise SystemExit(7)", "--json")
    assert (code, report["exit_code"], report["status"], err) == (7, 7, "error", "hello\n")


@pytest.mark.parametrize("columns", ["", "1"], ids=["exact", "as before Python 3.11"])
def test_the_operands_are_those_of_the_failing_call_and_pass(debug, monkeypatch, columns):
    monkeypatch.setenv("PYTHONNODEBUGRANGES", columns)
    Path("blocks.py").write_text(
        "from outside import Grid\n"
        "def block(n, depth):\n"
        "    if not depth:\n"
        "        return Grid(1)\n"
        "    for m in (1, n):\n"
        "        y = Grid(m) + block(1, depth - 1) + Grid(1)\n"
        "    return y\n"
    )
    code, report, _ = debug("from blocks import block\nblock(5, 2)", "--json")
    assert (code, operands(report)) == (1, {"Grid(m)": [5], "block(1, depth - 1)": [1]})
    assert (report["diagnostics"][0]["file"], report["diagnostics"][0]["line"]) == ("blocks.py", 6)
    assert not Path("__pycache__").exists()


def test_a_tensor_class_may_be_the_programs_own(debug):
    _, report, _ = debug(OUTSIDE + "stack(Grid(2, 3))", "--json", "--trace")
    assert [2, 3] in [each["shape"] for row in report["recorded"] for each in row["shapes"] if each]


def test_tensors_that_a_library_makes_are_taken_from_its_frame(debug):
    _, report, _ = debug("import outside\noutside.fit([(6,)])\n", "--json")
    assert operands(report) == {"target": [6], "output": [6, 1]}
    assert "of loss, target is float16[6]; output is float16[6, 1]" in report["diagnostics"][0]["hints"][0]


def test_devices_and_lists_are_drawn(debug):
    _, _, err = debug("from outside import *\nx = Grid(2)\nx += Grid(2, device='gpu')")
    assert "x is on cpu, Grid(2, device='gpu') is on gpu" in err and "float16[2]" in err
    _, _, err = debug("from outside import *\nrows = [Grid(8), Grid(5)]\nstack(rows)")
    assert "2 items: float16[8], float16[5]" in err


def test_recorded_shapes_give_a_checked_fix(debug):
    text = "import numpy as np, outside\nw = np.zeros((3, 32))\nh = outside.embed(5, 32)\ny = np.tanh(h) @ w"
    _, report, _ = debug(text, "--json")
    assert report["diagnostics"][0]["code"] == "matmul-size" and fixes(report)[0].endswith(".T")


def test_a_fix_may_not_change_what_an_unfollowed_call_gets(debug):
    text = "import numpy as np, outside\nd = 7\nh = outside.embed(5, d)\ny = h.reshape(-1, d, 2)"
    _, report, _ = debug(text, "--json")
    edited = [edit["line"] for fix in report["diagnostics"][0]["fixes"] for edit in fix["edits"]]
    assert report["diagnostics"][0]["code"] == "reshape-size" and set(edited) == {4}


def test_a_fix_must_suit_the_first_batch_as_well_as_the_last(debug):
    text = "import numpy as np, outside\nfor n in outside.embed(2, 1).cumsum():\n"
    _, report, _ = debug(text + "    outside.embed(11 - 3 * int(n), 6).reshape(8, 6)", "--json")
    assert report["diagnostics"][0]["code"] == "reshape-size" and "5" not in fixes(report)


def test_a_fix_is_not_held_to_the_recorded_batch_in_later_passes(debug):
    text = "import numpy as np, outside\nfor y in np.zeros(4), np.zeros(3):\n"
    assert "32" in fixes(debug(text + "    outside.embed(len(y), 32).reshape(-1, 24).sum(1) + y", "--json")[1])


def test_with_no_recorded_shapes_the_fixes_are_those_of_check():
    text = """import pandas as pd
from sklearn.preprocessing import OneHotEncoder
encoder = OneHotEncoder()
codes = encoder.fit_transform(pd.DataFrame({"colour": ["red", "blue"]}))
pd.DataFrame(codes, columns=encoder.get_feature_names_out())
"""
    replay = Replay(Observed())
    replay.follow([Source(text, "train.py", python=True, path="train.py")])
    assert "toarray" in replay.explained().fixes[0].edits[0].text


def test_a_failure_in_a_worker_is_followed(debug):
    text = "import numpy as np, outside\ndef load():\n    return np.ones((4, 3)) @ np.ones((2, 3))\n"
    said = "ValueError: matmul: Input operand 1 has a mismatch in its core dimension 0, with gufunc signature"
    said += " (n?,k),(k,m?)->(n?,m?) (size 2 is different from 3)"
    told = f'Original Traceback (most recent call last):\n  File "train.py", line 3, in load\n{said}'
    _, report, _ = debug(f"{text}outside.call_elsewhere({told!r})\nload()", "--json")
    assert (report["diagnostics"][0]["line"], fixes(report)[0]) == (3, ".T")


def test_a_failure_may_be_blamed_on_a_later_line_of_the_call(debug):
    keras = "import keras as layers\nfrom outside import stack as Sequential\nInput = Conv2D = slice"
    Path("site-packages/keras.py").write_text(keras)
    text = "import keras\nkeras.Sequential([\n    keras.Input((8, 8)),\n    keras.layers.Conv2D(4, 3),\n])"
    (found,) = debug(text, "--json")[1]["diagnostics"]
    assert (found["code"], found["line"]) == ("rank", 4)


def test_the_trace_has_each_shape_and_stays_small(debug):
    text = "from outside import Grid\nfor n in range(2000):\n    x = Grid(n, 2)"
    code, report, _ = debug(text, "--json", "--trace")
    (row,) = report["recorded"]
    assert (code, row["line"], [each["shape"][0] for each in row["shapes"]]) == (0, 3, [0, 1, 2, 1999])
    assert "float16[1999, 2]" in debug(text, "--trace")[2]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_still_work(debug, method):
    text = f"""import multiprocessing
def double(n):
    return 2 * n
if __name__ == "__main__":
    with multiprocessing.get_context("{method}").Pool(1) as pool:
        print(pool.map(double, [1, 2]))
"""
    assert debug(text)[:2] == (0, "[2, 4]\n")


def started(text, *words):
    Path("train.py").write_text(text)
    command = [sys.executable, "-m", "tensorcli", "debug", "train.py", "--python", sys.executable, *words]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_input_and_signals_reach_the_program(number):
    with started("print(input(), flush=True)\ninput()") as process:
        print("ready", file=process.stdin, flush=True)
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert process.wait() == -number


def test_the_prompt_has_the_tensors_of_the_failing_frame():
    with started("from outside import Grid\ndef f(x):\n    x + Grid(1)\nf(Grid(4, 7))", "-i") as process:
        assert "float16[7, 4]" in process.communicate("x.T\n")[0]


def test_a_missing_module_names_the_python_that_ran(debug):
    assert sys.executable in debug("import not_installed", "--json")[1]["diagnostics"][0]["hints"][0]


def test_what_cannot_be_started_is_refused(debug, capfd):
    code, report, _ = debug("", "--json", "--python", "no/python")
    assert code == 2 and "no/python cannot be started" in report["diagnostics"][0]["message"]
    assert dispatch(["debug", "missing.py"]) == 2


def test_the_recorder_needs_only_python_3_8():
    tree = ast.parse(Path(recorder.__file__).read_text(), feature_version=(3, 8))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {getattr(node, "module", node.names[0].name).partition(".")[0] for node in imports}
    assert names <= sys.stdlib_module_names


def test_which_python_is_the_users(tmp_path, monkeypatch):
    def made(name):
        (tmp_path / name / "bin").mkdir(parents=True)
        (tmp_path / name / "bin/python").touch()
        return str(tmp_path / name / "bin/python")

    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    assert users_python(None, "src") == sys.executable
    assert made(".venv") == users_python(None, "src")
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    assert made("conda") == users_python(None, "src")
    assert users_python("mine", "src") == "mine"
