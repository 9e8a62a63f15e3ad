"""`check` says of each recorded program what the real library did or, where the case allows, that it cannot tell."""

import re

import pytest

from tests.recorded import casebook
from tests.support import check


def cases():
    for path in sorted(casebook.FOLDER.rglob("*.txt")):
        preamble, found = casebook.read(path)
        book = path.relative_to(casebook.FOLDER).with_suffix("").as_posix()
        for case in found:
            yield pytest.param(preamble, case, id=f"{book}: {case.title}")


@pytest.mark.parametrize(("preamble", "case"), list(cases()))
def test_agrees_with_the_real_library(preamble, case, tmp_path, monkeypatch):
    assert case.outcome, "this case has not been recorded"
    monkeypatch.chdir(tmp_path)
    report = check(preamble + case.code)
    said = [found for found in report["diagnostics"] if found["severity"] != "note"]
    said = [found for found in said if found["code"] != "nothing-checked"]
    severities = {found["severity"] for found in said}
    if case.outcome.startswith("raises"):
        assert report["status"] == "error" or (case.may_decline and said and report["status"] != "invalid"), said
        return
    assert "error" not in severities, said
    if not (case.may_decline and (said or "?" in report["stdout"] or not report["stdout"])):
        assert "unsupported" not in severities, said
        printed = casebook.tidy(report["stdout"])
        if case.may_decline and re.fullmatch(re.escape(printed).replace("None", r"\d+"), case.output):
            return  # a size that is not known prints as None
        assert printed == case.output
