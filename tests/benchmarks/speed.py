"""Times tensorcli and a rival in turn, and prints a table of median ratios. The exit code is 1 if a target is missed.

A row is left out if its rival was not given.
"""

import argparse
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pexpect

ROOT = Path(__file__).resolve().parents[2]
TENSORCLI = str(Path(sys.executable).parent / "tensorcli")
TORCH_PROGRAM = ROOT / "examples" / "train.py"
TF_PROGRAM = ROOT / "examples" / "train_keras.py"
MODELS = ROOT / "tests" / "benchmarks" / "models"
CORPUS = ROOT / "tests" / "programs" / "corpus"
FOLDER_SIZE = 300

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
TIMM = "import timm, torch\nscores = timm.create_model('vit_base_patch16_224')(torch.randn(2, 3, 224, 224))\n"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float = 0
    megabytes: float = 0


class Contest(NamedTuple):
    name: str
    ours: Callable[[], Cost]
    theirs: Callable[[], Cost]
    target: float  # the highest ratio allowed
    rounds: int = 11


def process(*command, codes=(0,)):
    def measure():
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        assert child.returncode in codes, (command, child.returncode)
        return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    return measure


def check(*words, code=0):
    return process(TENSORCLI, "check", *words, codes=(code,))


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


def saved(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def allowance(seconds):
    """The rival of a row whose target is a time."""
    return lambda: Cost(seconds)


def many_projects(folder):
    """250 files: 10 projects, each with its entry point, 5 training programs and 17 models that nothing calls."""
    programs = itertools.cycle(sorted(CORPUS.glob("torch-*.py")))
    for number in range(10):
        home = shutil.copytree(MODELS / "project", folder / f"project_{number}")
        encoder = (home / "encoder.py").read_text(encoding="utf-8")
        for classes in range(2, 18):
            saved(home / f"encoder_{classes}.py", encoder.replace("classes=10", f"classes={classes}"))
        for program in itertools.islice(programs, 5):
            shutil.copy(program, home)
    return folder


def own_contests(folder):
    one_liner = process(sys.executable, "-c", "import numpy as np; print(np.arange(12).reshape(3, -1))")
    yield Contest("eval", process(TENSORCLI, "eval", "reshape(arange(12), [3, -1])"), one_liner, 1.25, 21)
    yield Contest("json", check("--json", MODELS / "resnet50.py"), check(MODELS / "resnet50.py"), 1.1)
    yield Contest("huge", shapes_of(10**7), shapes_of(10), 1.15)
    yield Contest("long", script_of(100_000, folder), script_of(10_000, folder), 11, 1)
    ours = inside(sys.executable, SESSION.format(MATRIX, "b = a @ a"))
    yield Contest("matmul", ours, inside(sys.executable, f"import numpy as np\n{MATRIX}\ndef work(): a @ a"), 1.1, 1)
    yield Contest("entry", check(MODELS / "project" / "train.py"), allowance(2), 1, 5)
    yield Contest("projects", check(many_projects(folder / "projects")), allowance(10), 1, 1)


def peer_contests(python, folder):
    # Without a configuration file Pyrefly uses its basic preset, which reports no shape error.
    command = [Path(python).with_name("pyrefly"), "check", "--python-interpreter-path", python]
    command += ["--config", saved(folder / "pyrefly.toml", "")]
    wrong = saved(folder / "wrong.py", "import torch\ntorch.randn(8, 3) @ torch.randn(4, 2)\n")
    said = subprocess.run([*command, wrong], capture_output=True, text=True).stdout
    assert "Tensor[[8, 3]]" in said, "Pyrefly does not check shapes: install pyrefly-torch-stubs beside it"

    def against(name, path, target, rounds=11, code=0):
        return Contest(name, check(path, code=code), process(*command, path, codes=(0, 1)), target, rounds)

    broken = TORCH_PROGRAM.read_text(encoding="utf-8")
    yield against("model", saved(folder / "working.py", broken.replace("400", "1600")), 0.4)
    yield against("finding", saved(folder / "broken.py", broken), 1.0, code=1)
    yield against("gpt", saved(folder / "gpt.py", (MODELS / "gpt.py").read_text(encoding="utf-8")), 0.4)
    programs = itertools.cycle(sorted(CORPUS.glob("torch-*.py")))
    for number, program in zip(range(1, FOLDER_SIZE + 1), programs):
        model = broken.replace("(3, 16, 5)", f"(3, {number}, 5)").replace("400", str(100 * number))
        saved(folder / "models" / f"model_{number}.py", model)
        saved(folder / "programs" / f"program_{number}.py", program.read_text(encoding="utf-8"))
    yield against("folder", folder / "models", 2.5, rounds=3)
    yield against("programs", folder / "programs", 2.5, rounds=1)


def oracle_contests(python, folder):
    for name, program, target in (("torch", TORCH_PROGRAM, 1 / 7), ("keras", TF_PROGRAM, 1 / 15)):
        yield Contest(name, check(program, code=1), process(python, program, codes=(1,)), target, 1)
    yield Contest("timm", check("--python", python, saved(folder / "vit.py", TIMM)), allowance(2), 1, 5)
    yield Contest("prompt", prompt("›", TENSORCLI), prompt(r"In \[", python, "-m", "IPython"), 0.9)
    theirs = inside(python, f"import numpy as np, tensorflow as tf\n{ENTRIES}\ndef work(): {SPLIT}")
    yield Contest("sparse", inside(sys.executable, SESSION.format(ENTRIES, SPLIT)), theirs, 2, 1)


def compare(contest, rounds):
    """Prints one row, and says whether it meets its target."""
    pairs = [(contest.ours(), contest.theirs()) for _ in range(rounds + 1)][1:]  # the first pair warms the caches
    ratio = statistics.median(a.seconds / b.seconds for a, b in pairs)
    a, b = (Cost(*map(statistics.median, zip(*side))) for side in zip(*pairs))
    cells = [f"`{contest.name}`", f"{ratio:.2f}×", f"{contest.target:.2f}×"]
    cells.append(f"{a.seconds * 1000:.0f}, {b.seconds * 1000:.0f}")
    cells.append(f"{a.cpu_seconds * 1000:.0f}, {b.cpu_seconds * 1000:.0f}" if a.cpu_seconds else "")
    cells.append(f"{a.megabytes:.0f}, {b.megabytes:.0f}" if a.megabytes else "")
    print(f"| {' | '.join(cells)} |", flush=True)
    return ratio <= contest.target


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=os.path.abspath, help="a Python that has pyrefly and pyrefly-torch-stubs")
    parser.add_argument(
        "--oracle", type=os.path.abspath, help="a Python that has PyTorch, TensorFlow, timm and IPython"
    )
    parser.add_argument("--only", default=".*", metavar="REGEX", help="the rows to run, as in 'eval|model'")
    parser.add_argument("--rounds", type=int, help="pairs to time for each row")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for variable in ("PYTHONDONTWRITEBYTECODE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):  # users set none
            os.environ.pop(variable, None)
        os.environ.update(XDG_STATE_HOME=name, IPYTHONDIR=name)
        contests = list(own_contests(folder))
        contests += peer_contests(options.peer, folder) if options.peer else ()
        contests += oracle_contests(options.oracle, folder) if options.oracle else ()
        chosen = [contest for contest in contests if re.fullmatch(options.only, contest.name)]
        if not chosen:
            parser.error(f"--only matches none of {', '.join(contest.name for contest in contests)}")
        print("| row | ratio | target | time, ms | CPU, ms | peak memory, MB |\n|---|---|---|---|---|---|")
        met = [compare(contest, options.rounds or contest.rounds) for contest in chosen]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
