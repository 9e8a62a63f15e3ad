"""Times whole processes in turn, and prints median ratios: python tests/benchmarks/startup.py [ROUNDS]

The prompt is compared with IPython's, which must be installed beside tensorcli.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pexpect

BIN = Path(sys.executable).parent
EVAL = [str(BIN / "tensorcli"), "eval", "reshape(arange(12), [3, -1])"]
NUMPY = [sys.executable, "-c", "import numpy as np; print(np.arange(12).reshape(3, -1))"]


def piped(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def on_terminal(command, until=pexpect.EOF):
    child = pexpect.spawn(command[0], command[1:], encoding="utf-8", env={**os.environ, "TERM": "xterm-256color"})
    start = time.perf_counter()
    child.delayafterread = None
    child.expect(until)
    seconds = time.perf_counter() - start
    child.close(force=True)
    return seconds


def compare(title, ours, theirs, rounds):
    pairs = [(ours(), theirs()) for _ in range(rounds + 1)][1:]
    ratio = statistics.median(a / b for a, b in pairs)
    first, second = (statistics.median(times) * 1000 for times in zip(*pairs))
    print(f"{title}: {first:.0f} ms against {second:.0f} ms, {ratio:.2f}x")


def main():
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 21
    compare("eval, piped", lambda: piped(EVAL), lambda: piped(NUMPY), rounds)
    compare("eval --json", lambda: piped([*EVAL, "--json"]), lambda: piped(NUMPY), rounds)
    compare("eval, on a terminal", lambda: on_terminal(EVAL), lambda: on_terminal(NUMPY), rounds)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_STATE_HOME=folder, IPYTHONDIR=folder)
        ipython = [sys.executable, "-m", "IPython"]
        compare("first prompt", lambda: on_terminal(EVAL[:1], "›"), lambda: on_terminal(ipython, r"In \["), rounds)


if __name__ == "__main__":
    main()
