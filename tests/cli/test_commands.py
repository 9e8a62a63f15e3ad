import json
import os
from pathlib import Path

import pytest

GOOD = "import numpy as np\nx = np.zeros((4, 3)) @ np.zeros((3, 2))\n\ndef unused():\n    pass\n"
BAD = "import torch\nfrom torch import nn\n\nlayer = nn.Linear(10, 2)\ny = layer(torch.zeros(4, 3, 4).flatten(1))\n"
WARNS = "zeros(shape=array([1]) * 1)\nsize = [2] * 3\nzeros(size)"


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.parametrize(
    ("words", "code", "status"),
    [
        (["-1 + 2"], 0, "ok"),
        (["x = 1", "-x", "--1"], 0, "ok"),
        ([WARNS], 0, "ok"),
        ([WARNS, "--strict"], 1, "error"),
        (["ones(2) + ones(3)"], 1, "error"),
        (["ones(2"], 2, "invalid"),
        (["np.no_such_op(ones(2))"], 3, "incomplete"),
    ],
)
def test_exit_code_and_status(cli, words, code, status):
    assert cli("eval", *words).code == code
    done = cli("eval", "--json", *words)
    assert (done.code, json.loads(done.out)["status"], done.err) == (code, status, "")


def test_results_go_to_stdout_and_diagnostics_to_stderr(cli):
    done = cli("eval", "print('first')", "arange(2)", "ones(2) + ones(3)")
    assert done.out == "first\nint64[2]\n  [0, 1]\n"
    assert done.err.startswith("error[broadcast]")


def test_json_has_each_result_as_it_was(cli):
    report = json.loads(cli("eval", "--json", "x = arange(2)", "x", "x[0] = 9", "x").out)
    assert [result["value"]["data"] for result in report["results"]] == [[0, 1], [9, 1]]


def test_piped_input_is_run(cli):
    assert cli(stdin="1 + 2").out == "3\n"
    assert json.loads(cli("--json", stdin="1 + 2").out)["results"][0]["value"]["value"] == 3


def test_keep_going_and_echo(cli):
    assert cli("run", "-", stdin="nope\n2").out == ""
    done = cli("run", "--keep-going", "--echo", "-", stdin="nope\n1 + 1")
    assert (done.code, done.out) == (1, "› nope\n› 1 + 1\n2\n")


def test_memory_sets_the_budget(cli):
    assert "over the memory budget of 1 KiB; --memory raises it" in cli("eval", "--memory=1K", "ones(999)").out
    assert "every element is 1" in cli("--memory", "1M", "eval", "ones(999)").out


def test_words_after_two_dashes_are_the_programs(cli):
    write("a.py", "import sys\nimport numpy as np\nx = np.zeros(int(sys.argv[2]))\n")
    for command in ("run", "check"):
        assert json.loads(cli(command, "--json", "a.py", "--", "--json", "7").out)["variables"]["x"]["shape"] == [7]


def test_symbols_lets_a_fragment_be_checked(cli):
    write("a.py", "import numpy as np\nx = np.zeros((n, 3))\n")
    assert (cli("check", "a.py").code, cli("check", "--symbols", "a.py").code) == (1, 0)


def test_check_ends_with_what_it_followed(cli):
    write("a.py", GOOD + "np.no_such_op(x)\nprint('hidden')\n")
    done = cli("check", "a.py")
    assert done.code == 3 and "hidden" not in done.out
    assert done.out.endswith(
        "? a.py: no error found, 3 operations checked, 1 not followed (line 6)\n"
        "  never called, so not checked: unused\n"
    )


def test_one_bad_file_does_not_stop_a_folder(cli):
    for name, text in {"a.py": "def (", "b.py": BAD, "c.py": GOOD, "d.txt": BAD, ".hidden/e.py": BAD}.items():
        write(f"src/{name}", text)
    Path("src/a.ipynb").write_bytes(b"\xff\xfe")
    done = cli("check", "--json", "src", "missing.py")
    statuses = {Path(report["file"]).name: report["status"] for report in map(json.loads, done.out.splitlines())}
    assert statuses == {"a.ipynb": "invalid", "a.py": "invalid", "b.py": "error", "c.py": "ok", "missing.py": "invalid"}
    assert done.code == 2
    assert cli("check", "src").out.endswith("4 files: 1 ok, 1 with errors, 2 invalid\n")


def test_an_empty_folder_is_not_ok(cli):
    assert cli("check", ".").code == 2


def test_a_folder_passes_over_a_link_to_a_pipe(cli):
    write("src/a.py", GOOD)
    os.mkfifo("pipe")
    os.symlink("../pipe", "src/b.py")
    assert cli("check", "src").code == 0


def test_many_files_are_reported_in_order_on_any_number_of_cores(cli, monkeypatch):
    for number in range(12):
        write(f"src/{number:02}.py", GOOD if number % 5 else BAD)
    outputs = []
    for cores in ({0}, {0, 1, 2}):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, cores=cores: cores, raising=False)
        outputs.append((cli("check", "src"), cli("check", "--json", "src")))
    assert outputs[0] == outputs[1]
    assert outputs[0][0].out.endswith("12 files: 9 ok, 3 with errors\n")


def test_showing_a_value_is_no_part_of_the_program(cli):
    assert cli("eval", "x = torch.zeros(5, 6)", *["x.shape"] * 5).out == "torch.Size([5, 6])\n" * 5
    slow = "class A:\n    def __repr__(self):\n        seen.append(1)\n        return str([1 for i in range(60000)])\n"
    write("a.py", f"{GOOD}seen = []\n{slow}A()\nA()\nA()\ny = np.zeros(len(seen))")
    report = json.loads(cli("check", "--json", "a.py").out)
    assert (report["status"], report["variables"]["y"]["shape"]) == ("ok", [0])


def test_export_replaces_only_a_picture(cli):
    write("a.py", GOOD)
    write("notes.html", "my notes")
    write("script.svg", "<svg> = 1")
    os.symlink("a.py", "a.svg")
    for words in (["check", "a.py", "--export", "a.svg"], ["eval", "1", "--export", "notes.html"]):
        assert cli(*words).code == 2
    assert "it is an input" in cli("run", "script.svg", "--export", "script.svg").err
    assert (Path("a.py").read_text(), Path("notes.html").read_text()) == (GOOD, "my notes")
    assert [cli("eval", "1", "--export", name).code for name in ["b.svg", "b.html"] * 2] == [0] * 4


@pytest.mark.parametrize("name", ["out.svg", "out.html"])
def test_export_has_the_input_and_the_diagnostic(cli, name):
    assert cli("eval", "--json", "--export", name, "ones(2) + ones(3)").out.count("\n") == 1
    assert "error[broadcast]" in Path(name).read_text(encoding="utf-8")


def test_an_export_that_cannot_be_written(cli):
    done = cli("eval", "--export", "nowhere/out.svg", "1")
    assert done.code == 2 and "cannot be written" in done.err


@pytest.mark.parametrize(
    "words",
    [
        ["eval"],
        ["eval", "--nope", "1"],
        ["run", "a", "b"],
        ["eval", "--memory", "lots", "1"],
        ["nope"],
        ["eval", "--export", "a.png", "1"],
        ["demo", "--trace"],
        ["eval", "--json=1", "1"],
        ["check", "a.py", "--export"],
    ],
)
def test_bad_usage(cli, words):
    done = cli(*words)
    assert (done.code, done.out) == (2, "") and "Error" in done.err


def test_bad_usage_is_json_too(cli):
    assert json.loads(cli("check", "--json").out)["status"] == "invalid"


@pytest.mark.parametrize(("word", "hint"), [("model.py", "check model.py"), ("1 + 2", "eval '1 + 2'")])
def test_a_forgotten_command_is_suggested(cli, word, hint):
    done = cli(word)
    assert done.code == 2 and f"try tensorcli {hint}" in done.err


def test_help_and_version(cli):
    assert cli("--version").out.startswith("tensorcli 0.")
    done = cli("check", "--help")
    assert done.code == 0 and "--diff" in done.out and "--argv" not in done.out and done.out.isascii()


def test_explain_reads_an_argument_or_standard_input(cli):
    message = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (4x12 and 10x2)"
    given, piped = cli("explain", message), cli("explain", stdin=message)
    assert given == piped and given.code == 1 and "12" in given.out


def test_ops(cli):
    facts = json.loads(cli("ops", "--json", "torch.cat").out)
    assert facts["name"] == "torch.cat" and "np.concatenate" in [each["name"] for each in facts["ops"]]
    assert "conv2d" in cli("ops", "F").out
    done = cli("ops", "reshpe")
    assert done.code == 2 and "did you mean reshape?" in done.out


def test_interactive_opens_inside_the_failing_function(cli):
    write("a.py", "import numpy as np\ndef f(inner):\n    return inner + np.ones(3)\nf(np.ones(2))\n")
    done = cli("run", "-i", "a.py", stdin="inner.shape\n")
    assert done.code == 1 and "inside f" in done.out and "(2,)" in done.out


def test_step_plays_a_script_through_its_errors(cli):
    write("a.tensor", "# First this.\nones(2) + ones(3)\n# Then that.\n1 + 1\n")
    done = cli("run", "--step", "a.tensor")
    assert done.code == 1 and "a.tensor:2" in done.err and done.out.endswith("▌ Then that.\n\n› 1 + 1\n2\n")


@pytest.mark.parametrize("magic", ["run_line_magic('time', 'n = 3')", "run_cell_magic('time', '', 'n = 3\\n')"])
def test_a_timed_cell_of_an_exported_notebook_is_followed(cli, tmp_path, magic):
    (tmp_path / "a.py").write_text(f"import numpy as np\nn = 5\nget_ipython().{magic}\nx = np.ones(n) + np.ones(3)\n")
    assert cli("check", str(tmp_path / "a.py")).code == 0


def test_a_script_that_is_run_in_place_may_change_variables(cli, tmp_path):
    (tmp_path / "a.py").write_text("import numpy as np\nn = 5\n%run -i sizes.py\nx = np.ones(n) + np.ones(3)\n")
    assert cli("check", str(tmp_path / "a.py")).code == 3


@pytest.mark.parametrize("command", ["%run helpers.ipynb", "%pylab inline", "%store -r make"])
def test_a_notebook_command_may_define_names(cli, tmp_path, command):
    (tmp_path / "a.py").write_text(f"{command}\nimport numpy as np\nx = np.ones(3) + make(3)\n")
    assert cli("check", str(tmp_path / "a.py")).code == 3
