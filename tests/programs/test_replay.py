"""`check` agrees with what the real frameworks did: on the cases, the corpus, and a seeded slice of the mutants."""

import json
import random
import re
import sys
from pathlib import Path

import pytest

from tensorcli.render.json_report import to_json
from tensorcli.session import Session
from tensorcli.source import Source

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))  # The tools are scripts, which import each other by their bare names.

import agreement  # noqa: E402
import store  # noqa: E402

MUTANTS_REPLAYED = 60
DISAGREEING = {
    "tf1-dqn.py": "a number that is Python's on one branch and NumPy's on the other is unknown",
    "torch-collate-sentiment~02.py": "the error is found one line after PyTorch raises it",
}

PAIRS = [
    agreement.Case(name, (HERE / "cases" / name).read_text(encoding="utf-8"), outcome)
    for name, outcome in json.loads((HERE / "cases" / "truth.json").read_text(encoding="utf-8")).items()
]
CORPUS = agreement.load_cases(re.compile(""), originals=False)
ORIGINALS = [case for case in CORPUS if not case.mutant]
MUTANTS = random.Random(0).sample([case for case in CORPUS if case.mutant], MUTANTS_REPLAYED)


def test_every_corpus_program_has_a_current_record():
    assert [case.name for case in ORIGINALS] == list(store.programs())


@pytest.mark.parametrize("case", PAIRS + ORIGINALS + MUTANTS, ids=lambda case: case.name)
def test_check_agrees_with_the_framework(case, request):
    if case.name in DISAGREEING:
        request.applymarker(pytest.mark.xfail(reason=DISAGREEING[case.name]))
    report = to_json(Session(shapes_only=True).run(Source(case.source, case.name, python=True)))
    assert report["status"] == case.outcome["status"], report["diagnostics"]
    if case.outcome["status"] == "error":
        assert agreement.first("error", report)["line"] in agreement.failing_lines(case)
        return
    if not case.mutant:
        is_silent_bug = case.name.endswith(".bug.py")
        assert bool(agreement.first("warning", report)) == is_silent_bug, report["diagnostics"]
    verdicts = {
        name: agreement.compare(recorded, report["variables"].get(name))
        for name, recorded in case.outcome["variables"].items()
    }
    allowed = ("right", "unknown") if case.mutant else ("right",)
    assert {name: verdict for name, verdict in verdicts.items() if verdict not in allowed} == {}
