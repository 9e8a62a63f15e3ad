"""Times tensorcli and a rival in turn, and prints median ratios: python tests/benchmarks/speed.py ORACLE [ROUNDS]

ORACLE is a Python that has PyTorch, TensorFlow and IPython. The exit code is 1 if a target is missed.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pexpect

ROOT = Path(__file__).parents[2]
TENSORCLI = str(Path(sys.executable).parent / "tensorcli")
TORCH_PROGRAM = str(ROOT / "examples" / "train.py")
TF_PROGRAM = str(ROOT / "examples" / "train_keras.py")

# Each of these prints the seconds of its last line's best run.
TIMER = "\nimport timeit; print(min(timeit.repeat(work, number=1, repeat=5)))"
SESSION = """
from tensorcli.session import Session
from tensorcli.source import Source
session = Session()
assert session.run(Source({!r})).status == "ok"
def work():
    assert session.run(Source({!r})).status == "ok"
"""
MATRIX = "a = np.random.rand(2000, 2000)"
ENTRIES = """
n = 10**6
at = np.stack([np.arange(n), np.random.randint(0, 10**9, n)], 1)
s = tf.SparseTensor(at, np.ones(n), [n, 10**9])
"""
SPLIT = "pieces = tf.sparse.split(sp_input=s, num_split=8, axis=1)"


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0


def process(*command):
    def measure():
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        assert child.returncode == (command[-1] in (TORCH_PROGRAM, TF_PROGRAM)), command
        return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)

    return measure


def prompt(shown, program, *words):
    def measure():
        child = pexpect.spawn(program, list(words), encoding="utf-8", env={**os.environ, "TERM": "xterm-256color"})
        start = time.perf_counter()
        child.delayafterread = None
        child.expect(shown)
        seconds = time.perf_counter() - start
        child.close(force=True)
        return Cost(seconds)

    return measure


def inside(python, program):
    command = [python, "-c", program + TIMER]
    return lambda: Cost(float(subprocess.run(command, capture_output=True, check=True).stdout))


def shapes_of(size):
    lines = [f"a = zeros([{size}, {size}])", "b = (a @ a.T + a).reshape(-1, 10).sum(0)"]
    return process(TENSORCLI, "eval", *lines)


def script_of(count, folder):
    path = Path(folder, f"{count}.tensor")
    path.write_text("x = ones([4, 3])\n" + "y = x.T @ x\nx = x + 1\n" * (count // 2))
    return process(TENSORCLI, "run", str(path))


def contests(oracle, folder):
    """A title, our side, the other side, the highest ratio allowed, and whether it is slow."""
    one_liner = process(sys.executable, "-c", "import numpy as np; print(np.arange(12).reshape(3, -1))")
    yield "eval", process(TENSORCLI, "eval", "reshape(arange(12), [3, -1])"), one_liner, 1.6, False
    yield "check, PyTorch", process(TENSORCLI, "check", TORCH_PROGRAM), process(oracle, TORCH_PROGRAM), 1 / 7, True
    yield "check, TensorFlow", process(TENSORCLI, "check", TF_PROGRAM), process(oracle, TF_PROGRAM), 1 / 15, True
    yield "first prompt", prompt("›", TENSORCLI), prompt(r"In \[", oracle, "-m", "IPython"), 0.9, False
    yield "huge shapes", shapes_of(10**7), shapes_of(10), 1.15, False
    yield "long script", script_of(100_000, folder), script_of(10_000, folder), 11, True
    ours = inside(sys.executable, SESSION.format(MATRIX, "b = a @ a"))
    yield "matmul", ours, inside(sys.executable, f"import numpy as np\n{MATRIX}\ndef work(): a @ a"), 1.1, True
    theirs = inside(oracle, f"import numpy as np, tensorflow as tf\n{ENTRIES}\ndef work(): {SPLIT}")
    yield "sparse split", inside(sys.executable, SESSION.format(ENTRIES, SPLIT)), theirs, 2, True


def compare(title, ours, theirs, target, rounds):
    pairs = [(ours(), theirs()) for _ in range(rounds + 1)][1:]  # the first pair warms the caches
    ratio = statistics.median(a.seconds / b.seconds for a, b in pairs)
    a, b = (Cost(*map(statistics.median, zip(*side))) for side in zip(*pairs))
    memory = f"; {a.megabytes:.0f} MB against {b.megabytes:.0f} MB" if a.megabytes else ""
    times = f"{a.seconds * 1000:.0f} ms against {b.seconds * 1000:.0f} ms"
    print(f"{title}: {ratio:.3f}x, at most {target:.3f}x ({times}{memory})", flush=True)
    return ratio <= target


def main(oracle, rounds="21"):
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(XDG_STATE_HOME=folder, IPYTHONDIR=folder)
        met = [
            compare(*contest, max(int(rounds) // (4 if slow else 1), 1)) for *contest, slow in contests(oracle, folder)
        ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main(*sys.argv[1:])
