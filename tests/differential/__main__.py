"""Compare tensorcli with the real frameworks (fuzz, ask), or write the tables that CI replays (record)."""

import argparse
import json
import os
import re
import resource
import signal
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tests.differential import oracle, sizes, tables
from tests.differential.families import family_names, load_family
from tests.differential.judge import VERDICTS, outcome_of, verdict_of
from tests.differential.kit import Case, dialect_of

SECONDS_PER_CASE = 10
MEMORY = 3 << 30
RECORD_CANDIDATES = 20


def brief(outcome, width=170):
    def show(value):
        if value["kind"] == "list":
            return f"({', '.join(map(show, value['items']))})"
        contents = [json.dumps(value[key]) for key in ("indices", "values", "data", "value") if key in value]
        head = f"{value['dtype']}{value['shape']}" if "dtype" in value else value["kind"]
        return " ".join([head, *(text.replace(", ", ",") for text in contents)])

    text = show(outcome["value"]) if "value" in outcome else f"{outcome['status']}: {outcome['message']}"
    text = " ".join(re.sub(r"\{\{function_node .*?\}\}", "", text).split())
    return text if len(text) <= width else text[:width] + "…"


def hung(_signal, _frame):
    raise TimeoutError(f"no answer in {SECONDS_PER_CASE} s")


def compare(cases, answers, options):
    """Prints the worst and shortest misses of each name, then totals. True when nothing is wrong or crashes."""
    totals, misses = defaultdict(Counter), defaultdict(list)
    signal.signal(signal.SIGALRM, hung)
    # Only now, because the frameworks reserve far more address space than this.
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    for case in cases:
        answer, counts = answers[case.source], totals[dialect_of(case.op)]
        if answer["status"] == "dropped":
            counts["dropped"] += 1
            continue
        signal.alarm(SECONDS_PER_CASE)
        source, want = case.source, answer | tables.row_of(case, answer)
        if options.sizes and case.respelled:
            source, want, got, verdict = sizes.TRIALS[options.sizes](case, want)
        else:
            got = outcome_of(source, options.shapes_only)
            verdict = verdict_of(want, got, options.shapes_only)
        signal.alarm(0)
        verdict = "declined" if case.unsupported and verdict == "unknown" else verdict
        counts.update([verdict, "calls", f"framework {answer['status']}"])
        if verdict != "declined" and VERDICTS.index(verdict) >= VERDICTS.index(options.worse):
            misses[case.op].append((verdict, source, want, got))
    for name, missed in misses.items():
        print(f"{name}: " + ", ".join(f"{n} {verdict}" for verdict, n in Counter(miss[0] for miss in missed).items()))
        missed.sort(key=lambda miss: (-VERDICTS.index(miss[0]), len(miss[1])))
        for verdict, source, want, got in missed[: options.show]:
            print(f"  {verdict}: {source}\n    want {brief(want)}\n    got  {brief(got)}")
    for dialect, counts in sorted(totals.items()):
        rest = "".join(f", {counts[kind]} {kind}" for kind in (*VERDICTS[1:], "declined", "dropped") if counts[kind])
        print(f"{dialect}: {counts['right']}/{counts['calls']} right{rest} ({counts['framework error']} should fail)")
    return not any(counts["wrong"] or counts["crash"] for counts in totals.values())


def generate(options, count):
    """The cases of each (family, name)."""
    groups = {}
    for family_name in options.family or family_names():
        family = load_family(family_name)
        for name in family.names():
            if re.search(options.only, name) and options.dialect in (None, dialect_of(name)):
                groups[family_name, name] = family.cases(name, count, options.seed)
    return groups or sys.exit("no name matches")


def generate_in_all(options, total):
    """At least `total` fresh cases, as many for each name. The pinned ones are not fresh, and are left out."""
    count, found = 0, 0
    groups = generate(options, count)
    while found < total:
        count += -((found - total) // len(groups))
        groups = {key: [case for case in cases if not case.pinned] for key, cases in generate(options, count).items()}
        before, found = found, sum(map(len, groups.values()))
        if found == before:
            sys.exit(f"these names have only {found} distinct calls")
    return {key: cases for key, cases in groups.items() if cases}


def answers_to(options, groups):
    answers = oracle.ask(options.oracle, [case.source for cases in groups.values() for case in cases])
    for (_, name), cases in groups.items():
        # Agreeing that every call fails proves little, and usually means a slip in the generator.
        if not any(answers[case.source]["status"] == "ok" for case in cases):
            print(f"{name}: never succeeds in the framework: {cases[0].source}\n    {brief(answers[cases[0].source])}")
    return answers


def fuzz(options):
    groups = generate_in_all(options, options.total) if options.total else generate(options, options.calls)
    return compare([case for cases in groups.values() for case in cases], answers_to(options, groups), options)


def ask(options):
    sources = [line for line in map(str.strip, options.file.read_text().splitlines()) if line and line[0] != "#"]
    cases = [Case(f"{options.file.stem}.{number}", source) for number, source in enumerate(sources, 1)]
    return compare(cases, oracle.ask(options.oracle, sources), options)


def is_declined(row):
    return verdict_of(row, outcome_of(row["source"])) == "unknown"


def record(options):
    groups = generate(options, RECORD_CANDIDATES)
    answers = answers_to(options, groups)
    recorded, kept = defaultdict(list), []
    for (family_name, _), cases in groups.items():
        rows = {c: tables.row_of(c, answers[c.source]) for c in cases if answers[c.source]["status"] != "dropped"}
        count = tables.ROWS_PER_ALIAS if family_name == "aliases" else tables.ROWS_PER_NAME
        chosen = tables.select([row for case, row in rows.items() if not case.pinned], count, is_declined)
        for case, row in rows.items():
            if case.pinned or row in chosen:
                recorded[family_name].append(row)
                kept.append(case)
    for family_name, rows in recorded.items():
        tables.write_table(tables.RECORDED / f"{family_name}.jsonl", rows)
        print(f"recorded/{family_name}.jsonl: {len(rows)} rows")
    return compare(kept, answers, options)


def parse_options():
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--family", action="append", choices=family_names(), help="may be repeated (default: all)")
    common.add_argument("--seed", type=int, default=0)
    common.add_argument("--show", type=int, default=2, help="misses shown for each name (default: 2)")
    common.add_argument("--from", dest="worse", choices=VERDICTS[1:], default="unseen", help="the mildest miss shown")
    default_oracle = os.environ.get("TENSORCLI_ORACLE", sys.executable)
    common.add_argument("--oracle", default=default_oracle, help="a Python with the frameworks (TENSORCLI_ORACLE)")
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    commands = parser.add_subparsers(required=True)
    fuzzing = commands.add_parser("fuzz", parents=[common])
    fuzzing.add_argument("--only", default="", metavar="REGEX", help="only the names that match")
    fuzzing.add_argument("--dialect", choices=("np", "torch", "tf", "jax", "einops"))
    fuzzing.add_argument("-n", "--calls", type=int, default=RECORD_CANDIDATES, help="calls for each name (default: 20)")
    fuzzing.add_argument("--total", type=int, metavar="N", help="at least N calls in all, in place of --calls")
    fuzzing.add_argument("--shapes-only", action="store_true", help="follow shapes as `check` does")
    fuzzing.add_argument("--sizes", choices=sizes.TRIALS, help="respell the operands' sizes, and compare shapes")
    fuzzing.set_defaults(command=fuzz)
    asking = commands.add_parser("ask", parents=[common])
    asking.add_argument("file", type=Path, help="one call on each line")
    asking.add_argument("--shapes-only", action="store_true", help="follow shapes as `check` does")
    asking.set_defaults(command=ask, sizes=None)
    commands.add_parser("record", parents=[common]).set_defaults(
        command=record, only="", dialect=None, shapes_only=False, sizes=None
    )
    return parser.parse_args()


if __name__ == "__main__":
    parsed = parse_options()
    try:
        sys.exit(0 if parsed.command(parsed) else 1)
    except (oracle.OracleFailed, FileNotFoundError) as failure:
        sys.exit(str(failure))
