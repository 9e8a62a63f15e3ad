"""Comments, the names of layers and the words of a message have no say in a fix."""

import ast
import re

import pytest

from tensorcli.diagnose import diagnose
from tensorcli.diagnostics import Suggestion
from tensorcli.session import Session
from tensorcli.source import Source
from tests.diagnose.casebook import cases_in, findings_of, fixed_by, with_imports

CASES = [*cases_in("errors.txt"), *cases_in("silent.txt")]


def fixes_of(finding):
    return [(ast.dump(ast.parse(fixed_by(finding, rank))), fix.safe) for rank, fix in enumerate(finding.fixes)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_comments_and_messages_change_no_fix(case):
    words = " ".join(dict.fromkeys(re.findall(r"\w+", case.wrong + case.fixed)))
    comment = f"  # {words} {words} sigmoid .batch( batch_first :: tf. * / 0.5"
    text = "".join(f"{line}{comment}\n" for line in case.wrong.splitlines())
    session = Session(shapes_only=True)
    report = session.run(Source(text, "program.py", python=True))
    for found in report.diagnostics:
        found.message = "reworded"
        found.hints = [Suggestion.of(hint.name, "reworded") for hint in found.hints if isinstance(hint, Suggestion)]
    diagnose(session, report)
    reworded = [found for found in report.diagnostics if found.severity != "note"]
    assert list(map(fixes_of, reworded)) == list(map(fixes_of, findings_of(case.wrong)))


@pytest.mark.parametrize("name", ["lstm", "cross_entropy", "weight_", "batch", "Input", "reshape", "Linear"])
def test_the_name_of_a_layer_changes_no_fix(name):
    text = """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.LAYER, self.out = nn.Conv1d(3, 8, 3), nn.Linear(8, 2)
            def forward(self, x):
                return self.out(self.LAYER(x))
        Net()(torch.ones(5, 3, 12))
    """
    plain, named = (findings_of(with_imports(text.replace("LAYER", each))) for each in ("first", name))
    assert plain[0].fixes
    expected = [fixed_by(plain[0], rank).replace("first", name) for rank in range(len(plain[0].fixes))]
    assert [fixed_by(named[0], rank) for rank in range(len(named[0].fixes))] == expected


def test_the_search_does_not_read_through_a_long_literal(monkeypatch):
    reads, offsets = [], Source.offsets
    monkeypatch.setattr(Source, "offsets", lambda source, node: reads.append(node) or offsets(source, node))
    (error,) = findings_of(with_imports(f"np.array({[7] * 3000}).reshape(-1, 7)"))
    assert error.fixes
    assert len(reads) < 300
