"""Check the corpus and its mutants with tensorcli, and compare with what the real frameworks did.

Prints each disagreement, then the totals; exits 1 if there is any. TENSORCLI names the command to use.
"""

import argparse
import ast
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import store

BATCH = 50
BATCH_TIMEOUT = 120
CRASH = {"status": "crash", "variables": {}, "diagnostics": []}
# In the order printed. The first group should reach 100%, the second 0%.
GOALS = ("agrees on fails or runs", "error at its line", "cause named", "first cause is right", "fix offered")
GOALS += ("best fix restores the shapes", "best fix undoes the change")
ORACLE_GOALS = ("best fix really runs", "best fix really restores the shapes")
FAULTS = ("false alarms", "incomplete", "crashed or refused", "wrong variables", "unknown variables")


class Case(NamedTuple):
    name: str
    source: str
    outcome: dict
    mutant: dict | None = None


class Tally:
    def __init__(self):
        self.seen, self.held = Counter(), Counter()

    def count(self, measure, name, holds, detail=""):
        """Note whether a measure holds of a case. A fault, or a missed goal, is printed if it has a detail."""
        self.seen[measure] += 1
        self.held[measure] += bool(holds)
        if detail and bool(holds) == (measure in FAULTS):
            print(f"{name}: {'' if holds else 'missed: '}{measure}: {detail}")

    def totals(self):
        for measure in filter(self.seen.get, GOALS + ORACLE_GOALS + FAULTS):
            held, seen = self.held[measure], self.seen[measure]
            yield f"{measure}: {held}/{seen} ({held / seen:.1%})"

    def perfect(self):
        return all(self.held[measure] == (0 if measure in FAULTS else seen) for measure, seen in self.seen.items())


def load_cases(only, originals):
    sources, truth = store.programs(), store.read_truth()
    current = {name for name, text in sources.items() if truth.get(name, {}).get("digest") == store.digest(text)}
    cases = [Case(name, sources[name], truth[name]) for name in sorted(current)]
    for name, mutant in {} if originals else store.read_mutants().items():
        program = mutant["program"]
        if program in current and mutant["digest"] == truth[program]["digest"] and "outcome" in mutant:
            cases.append(Case(f"{name}.py", store.mutated(sources[program], mutant), mutant["outcome"], mutant))
    return [case for case in cases if only.search(case.name) and case.outcome["status"] != "no answer"]


def write_files(folder, sources):
    for name, source in sources.items():
        Path(folder, name).write_text(source, encoding="utf-8")


def check_files(folder, names):
    """The JSON reports that one `tensorcli check` process gives, by file name."""
    tensorcli = shlex.split(os.environ.get("TENSORCLI", "")) or [sys.executable, "-m", "tensorcli"]
    command = [*tensorcli, "check", "--json", *names]
    try:
        output = subprocess.run(command, cwd=folder, capture_output=True, timeout=BATCH_TIMEOUT).stdout
    except subprocess.TimeoutExpired as late:
        output = late.stdout or b""
    reports = [json.loads(line) for line in output.split(b"\n")[:-1]]
    return {Path(report["file"]).name: {**CRASH, **report} for report in reports}


def reports_for(sources):
    reports = {}
    with tempfile.TemporaryDirectory() as folder:
        write_files(folder, sources)
        while waiting := [name for name in sources if name not in reports][:BATCH]:
            # A process that dies takes the rest of its batch along, so only a file that gets nowhere first is blamed.
            reports |= {waiting[0]: CRASH} | check_files(folder, waiting)
    return reports


def run_for_real(sources, pythons):
    with tempfile.TemporaryDirectory() as folder:
        write_files(folder, sources)
        for python in pythons:
            subprocess.run([python, store.HERE / "record.py", "--folder", folder], capture_output=True, check=True)
        return store.read_truth(Path(folder))


def first(severity, report):
    return next((found for found in report["diagnostics"] if found["severity"] == severity), None)


def brief(found):
    return f"line {found.get('line')} [{found.get('code')}] {found.get('message', '')[:150]}" if found else "nothing"


def statement_lines(source, line):
    """Pythons differ on which line of a long statement raised, so any line of it counts; of a block, only its head."""
    statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    node = max((node for node in statements if node.lineno <= line <= node.end_lineno), key=lambda node: node.lineno)
    last = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno
    return {line, *range(node.lineno, last + 1)}


def failing_lines(case):
    """TensorFlow's traceback stops at the call of a traced function, and its message names the line inside."""
    traced = re.findall(r'File "[^"]+", line (\d+)', case.outcome["message"]) if "@tf.function" in case.source else []
    innermost = [*case.outcome["stack"][-1:], *map(int, traced[-1:])]
    return {line for failing in innermost for line in statement_lines(case.source, failing)}


def mutated_lines(mutant):
    if mutant["old"].endswith("\n"):  # A deleted line can only be blamed through its neighbours.
        return {mutant["line"] - 1, mutant["line"]}
    return set(range(mutant["line"], mutant["line"] + mutant["new"].count("\n") + 1))


def compare(recorded, answer):
    """'right', 'wrong' or 'unknown' for one variable. A size that the framework left open accepts any answer."""
    if not answer or answer.get("shape") is None:
        return "unknown"
    if len(answer["shape"]) != len(recorded["shape"]) or answer.get("dtype") not in (recorded["dtype"], None):
        return "wrong"
    others = [ours for theirs, ours in zip(recorded["shape"], answer["shape"]) if theirs not in (None, ours)]
    if any(isinstance(size, int) for size in others):
        return "wrong"
    return "unknown" if others or answer.get("dtype") is None else "right"


def with_fix(source, fix):
    for edit in sorted(fix["edits"], key=lambda edit: (-edit["line"], -edit["column"])):
        before = source[: store.offset(source, edit["line"], edit["column"])]
        source = before + edit["text"] + source[store.offset(source, edit["end_line"], edit["end_column"]) :]
    return source


def change(case):
    return case.mutant and "line {line}: {old!r} became {new!r}".format(**case.mutant)


def judge(case, report, tally):
    """Count all that one report decides. An incomplete check agrees with neither outcome."""
    name, outcome, status, error = case.name, case.outcome, report["status"], first("error", report)
    failure = f"{outcome.get('stack')} {outcome.get('message', '')[:150]!r}"
    tally.count("crashed or refused", name, status not in ("ok", "error", "incomplete"), f"{status}, {brief(error)}")
    tally.count("incomplete", name, status == "incomplete", brief(first("unsupported", report)))
    unnoticed = f"{change(case)}; really {failure}" if status == "ok" else ""
    tally.count("agrees on fails or runs", name, status == outcome["status"], unnoticed)
    if outcome["status"] == "ok":
        alarm = error if status == "error" else None if case.mutant else first("warning", report)
        tally.count("false alarms", name, alarm, f"{brief(alarm)} ({change(case) or 'an original'})")
        for variable, recorded in outcome["variables"].items():
            answer = report["variables"].get(variable)
            verdict, detail = compare(recorded, answer), f"{variable} is {recorded}, got {answer}"
            tally.count("wrong variables", name, verdict == "wrong", detail)
            tally.count("unknown variables", name, verdict == "unknown", detail if status == "ok" else "")
        return
    # With no error reported, the miss has been printed above and the rest only count.
    right_line = error and error.get("line") in failing_lines(case)
    tally.count("error at its line", name, right_line, error and f"{brief(error)}; really {failure}")
    if case.mutant:
        blamed = [found.get("line") for found in [error, *error.get("causes", [])[:3]]] if error else []
        named = mutated_lines(case.mutant).intersection(blamed)
        tally.count("cause named", name, named, error and f"blamed {blamed}; {change(case)}")
        tally.count("first cause is right", name, mutated_lines(case.mutant).intersection(blamed[1:2]))
        tally.count("fix offered", name, error and error.get("fixes"), error and f"{change(case)}; {brief(error)}")


def judge_fixes(cases, reports, oracles, tally):
    """Apply each failing mutant's best fix, and compare the result with the program it was made from."""
    failing = [case for case in cases if case.mutant and case.outcome["status"] == "error"]
    fixes = {
        case.name: fix for case in failing for fix in (first("error", reports[case.name]) or {}).get("fixes", [])[:1]
    }
    fixed = {case.name: with_fix(case.source, fixes[case.name]) for case in failing if case.name in fixes}
    sources, truth = store.programs(), store.read_truth()
    unchecked = {case.mutant["program"] for case in failing if case.name in fixes} - reports.keys()
    after = reports | reports_for(fixed | {name: sources[name] for name in sorted(unchecked)})
    real = run_for_real(fixed, oracles) if oracles else {}
    for case in failing:
        name, program = case.name, case.mutant["program"]
        detail = name in fixes and f"{change(case)}; the fix was {fixes[name].get('title')!r}"
        restored = name in fixes and same_shapes(after[name], after[program], truth[program]["variables"])
        tally.count("best fix restores the shapes", name, restored, detail)
        undone = name in fixes and ast.dump(ast.parse(fixed[name])) == ast.dump(ast.parse(sources[program]))
        tally.count("best fix undoes the change", name, undone)
        if name in real:
            tally.count("best fix really runs", name, real[name]["status"] == "ok", detail)
            restored = real[name].get("variables") == truth[program]["variables"]
            tally.count("best fix really restores the shapes", name, restored, detail)


def same_shapes(fixed, original, variables):
    """By tensorcli's own account, the fixed text is as good as the original and holds the same tensors."""
    return fixed["status"] in {"ok", original["status"]} & {"ok", "incomplete"} and all(
        compare(recorded, fixed["variables"].get(name)) == "right"
        or fixed["variables"].get(name) == original["variables"].get(name)
        for name, recorded in variables.items()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", type=re.compile, default="", metavar="REGEX", help="only names that match")
    parser.add_argument("--originals", action="store_true", help="leave out the mutants")
    parser.add_argument("--oracle", action="append", metavar="PYTHON", help="really run the fixes; may be repeated")
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="check nothing; write the chosen programs there")
    options = parser.parse_args()
    cases = load_cases(options.only, options.originals)
    if not cases:
        parser.error("no recorded program matches")
    sources = {case.name: case.source for case in cases}
    if options.write:
        options.write.mkdir(parents=True, exist_ok=True)
        write_files(options.write, sources)
        return 0
    reports, tally = reports_for(sources), Tally()
    for case in cases:
        judge(case, reports[case.name], tally)
    judge_fixes(cases, reports, options.oracle, tally)
    mutants = sum(bool(case.mutant) for case in cases)
    print(f"\n{len(cases) - mutants} originals and {mutants} mutants", *tally.totals(), sep="\n")
    return 0 if tally.perfect() else 1


if __name__ == "__main__":
    sys.exit(main())
