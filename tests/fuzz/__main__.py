"""The long run: `python -m tests.fuzz --count 100000`. `--show KIND NUMBER` prints one input and runs it."""

import argparse
import os
import resource
import sys
import traceback
from collections import Counter

from tests.fuzz.campaign import KINDS, Hang, attempt, text_of


def place_of(fault):
    frames = [frame for frame in traceback.extract_tb(fault.__traceback__) if "tests" not in frame.filename]
    return " < ".join(f"{frame.filename.rpartition('tensorcli/')[2]}:{frame.lineno}" for frame in frames[:-4:-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000, help="inputs, shared equally among the kinds")
    parser.add_argument("--start", type=int, default=0, help="the number of each kind's first input")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--show", nargs=2, metavar=("KIND", "NUMBER"))
    options = parser.parse_args()
    os.environ["TENSORCLI_DEBUG"] = "1"
    if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, resource.RLIM_INFINITY))
    if options.show:
        print(text_of(options.show[0], int(options.show[1])), flush=True)
        print(attempt(options.show[0], int(options.show[1])))
        return 0
    faults = Counter()
    for kind in options.kinds:
        outcomes = Counter()
        for number in range(options.start, options.start + options.count // len(options.kinds)):
            try:
                outcomes[attempt(kind, number)] += 1
            except (Exception, Hang) as fault:
                place = place_of(fault)
                outcomes["FAULT"] += 1
                faults[place] += 1
                if faults[place] == 1:
                    print(f"  {kind} {number}: {fault!r:.110} at {place}", flush=True)
        print(f"{kind}: {', '.join(f'{count} {outcome}' for outcome, count in outcomes.most_common())}", flush=True)
    print(f"{faults.total()} faults at {len(faults)} places")
    return bool(faults)


sys.exit(main())
