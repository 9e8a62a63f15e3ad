"""Times `tensorcli check` on whole programs: python tests/benchmarks/programs.py [ROUNDS]

Times are medians of CPU time: of a whole process, and of a check once Python has started and loaded the modules that
it needs. The exit code is 1 if a target is missed.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from tensorcli.session import Session
from tensorcli.source import Source

HERE = Path(__file__).parent
CORPUS = HERE.parent / "programs" / "corpus"
MEGABYTES = 150
# Each program, and the most milliseconds that it may take after start-up.
TARGETS = {
    CORPUS / "torch-lenet-main.py": 100,
    CORPUS / "keras-sequential-cnn.py": 100,
    CORPUS / "tf1-convnet.py": 100,
    HERE / "models" / "resnet50.py": 300,
    HERE / "models" / "resnet50_keras.py": 300,
    HERE / "models" / "gpt.py": 300,
    HERE / "models" / "resnet50_uncalled.py": 1000,
    HERE / "models" / "gpt_uncalled.py": 1000,
}


def cost(path):
    """The CPU milliseconds and the peak megabytes of one check, which must pass."""
    child = subprocess.Popen([sys.executable, "-m", "tensorcli", "check", path], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0, path
    return 1000 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024


def followed(path):
    """The CPU milliseconds of following a program in a new session of this process."""
    source = Source(path.read_text(), path.name, python=True)
    start = time.process_time()
    assert Session(shapes_only=True).run(source).status == "ok", path
    return 1000 * (time.process_time() - start)


def main(rounds="9"):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    turns, met = range(int(rounds) + 1), True  # the first turn loads the modules and warms the caches
    # A child's peak memory starts at this process's, so the children come first.
    processes = {program: [cost(program) for _ in turns][1:] for program in TARGETS}
    for program, target in TARGETS.items():
        whole, megabytes = map(statistics.median, zip(*processes[program]))
        own = statistics.median([followed(program) for _ in turns][1:])
        print(f"{program.name}: {own:.0f} ms after start-up, at most {target} ({whole:.0f} in all; {megabytes:.0f} MB)")
        met &= own <= target and megabytes <= MEGABYTES
    sys.exit(not met)


if __name__ == "__main__":
    main(*sys.argv[1:])
