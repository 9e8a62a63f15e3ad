"""Times the search for causes and fixes on the programs with a bug: python tests/benchmarks/fixes.py

Each program gets a fresh process, so the time includes importing the search. It is CPU time, the best of three.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from tensorcli.engine import explain_findings
from tensorcli.session import Session
from tensorcli.source.files import read_sources

TARGET_MS = 150
CASES = Path(__file__).parents[1] / "programs" / "cases"


def search_time(path):
    session = Session(shapes_only=True)
    report = session.run(*read_sources(path))
    start = time.process_time()
    explain_findings(session, report)
    return (time.process_time() - start) * 1000


def main():
    times = {
        path.name: min(float(subprocess.check_output([sys.executable, __file__, path])) for _ in range(3))
        for path in sorted(CASES.glob("*.bug.py"))
    }
    median, worst = statistics.median(times.values()), max(times, key=times.get)
    print(
        f"{len(times)} programs: median {median:.0f} ms,"
        f" 90th percentile {statistics.quantiles(times.values(), n=10)[-1]:.0f} ms, worst {times[worst]:.0f} ms"
        f" ({worst})"
    )
    sys.exit(median > TARGET_MS)


if __name__ == "__main__":
    print(search_time(sys.argv[1])) if sys.argv[1:] else main()
