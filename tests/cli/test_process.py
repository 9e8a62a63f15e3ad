"""What only a whole process shows: its imports, its pipes and its signals."""

import os
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pexpect
import pytest

from tensorcli.lang import interpreter

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "tensorcli"]
HEAVY = {
    "pathlib",
    "numpy",
    "rich",
    "rich.console",
    "typer",
    "prompt_toolkit",
    "pygments",
    "tensorboard",
    "dataclasses",
}
OURS = {f"tensorcli.{name}" for name in ("diagnose", "graphdef", "repl", "dialects.torch", "dialects.tf", "session")}
OURS |= {"tensorcli.lang.loops", "tensorcli.shapes.constraints", "tensorcli.source.repairs"}
SHAPES_ONLY = "x = torch.randn(8, 3) @ torch.randn(3, 2)"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--version"], ""),
        (["eval", "1 + 2"], "session"),
        (["eval", "reshape(arange(12), [3, -1])"], "session numpy"),
        (["eval", "--json", "reshape(arange(12), [3, -1])"], "session numpy"),
        (["run", "--json", "-"], "session numpy dialects.torch"),
        (["check", "--json", "-"], "session dialects.torch"),
        (["check", str(ROOT / "examples/train.py")], "session dialects.torch diagnose"),
        (["check", str(ROOT / "tests/benchmarks/models/gpt.py")], "session dialects.torch lang.loops"),
        (["explain", "--json", "cannot reshape array of size 12 into shape (5,)"], "session diagnose"),
        (["demo"], "session repl"),
    ],
)
def test_each_command_imports_only_what_it_needs(words, expected):
    probe = "import sys\ntry: import tensorcli.__main__\nfinally: print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", probe, *words], input=SHAPES_ONLY, capture_output=True, text=True)
    loaded = set(done.stderr.split())
    loaded -= {"pathlib"} if words[0] == "explain" else set()
    loaded -= {"dataclasses"} if "numpy" in loaded else set()
    assert {name.removeprefix("tensorcli.") for name in loaded & (HEAVY | OURS)} == set(expected.split())


def test_a_closed_pipe_and_ctrl_c_are_quiet():
    for stop, code in (
        (lambda child: child.stdout.close(), 141),
        (lambda child: child.send_signal(signal.SIGINT), 130),
    ):
        words = [*COMMAND, "eval", "while True: print(1)"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            child.stdout.readline()
            stop(child)
            assert (child.communicate()[1], child.returncode) == (b"", code)


def test_a_stream_that_is_not_utf8_gets_ascii():
    words = [*COMMAND, "eval", "print('图')", "ones([2, 2], int)"]
    done = subprocess.run(words, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert done.stdout.split() == b"\\u56fe int64[2, 2] [ 1 1 ] [ 1 1 ]".split()


def test_long_work_shows_progress_on_a_terminal():
    environment = {**os.environ, "TERM": "xterm"}
    with pexpect.spawn(COMMAND[0], [*COMMAND[1:], "eval", "while True: pass"], env=environment, timeout=60) as child:
        child.expect(r"running.*, \d+ s")
        child.sendintr()
        assert child.read().endswith(b"\r\x1b[K")


def test_what_loads_late_is_all_announced():
    for part, kinds in interpreter._LATER_PARTS.items():
        assert set(kinds) == set(import_module(f"tensorcli.lang.{part}").HANDLERS)
