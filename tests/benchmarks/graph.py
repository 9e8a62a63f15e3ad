"""Times `tensorcli graph` on 10,000 nodes and 100 MB of weights: python -m tests.benchmarks.graph [ROUNDS]"""

import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LAYERS, WIDTH = 2000, 111


def write_graph(path):
    from tests.graphdef.building import graph, node, placeholder, save, weights

    nodes = [placeholder("layer0", None, WIDTH)]
    for n in range(1, LAYERS + 1):
        nodes += [
            weights(f"kernel{n}", WIDTH, WIDTH),
            weights(f"bias{n}", WIDTH),
            node(f"product{n}", "MatMul", f"layer{n - 1} kernel{n}", grad_a=False, grad_b=False),
            node(f"sum{n}", "AddV2", f"product{n} bias{n}"),
            node(f"layer{n}", "Relu", f"sum{n}"),
        ]
    save(graph(*nodes), path)


def measure(words, exit_code):
    """Seconds on the clock, seconds of CPU and peak bytes of one process."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "tensorcli", "graph", *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) == exit_code
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def main():
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.pb")
        # A child's peak starts from its parent's, so this process must stay small.
        writer = multiprocessing.Process(target=write_graph, args=[path])
        writer.start()
        writer.join()
        size = path.stat().st_size
        print(f"{5 * LAYERS + 1:,} nodes, {size / 1e6:.0f} MB")
        for title, words, exit_code in [
            ("shapes", [], 0),
            ("--json", ["--json"], 0),
            ("--runtime", ["--runtime", "0.10"], 1),
            ("repair", ["--runtime", "0.10", "--strip-defaults", "-o", Path(folder, "out.pb")], 0),
        ]:
            runs = [measure([path, *words], exit_code) for _ in range(rounds)]
            clock, cpu, peak = map(statistics.median, zip(*runs))
            print(f"{title}: {clock:.2f} s ({cpu:.2f} s of CPU), {peak / size:.2f}x the file in memory")


if __name__ == "__main__":
    main()
