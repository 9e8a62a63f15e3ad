"""Each kind of fix, each silent bug, and the deliberate uses that resemble one."""

import pytest

from tests.diagnose.casebook import cases_in, findings_of, fixed_by


def each(*names):
    return pytest.mark.parametrize(
        "case", [case for name in names for case in cases_in(name)], ids=lambda case: case.title
    )


@each("errors.txt", "jax.txt")
def test_the_best_fix_of_an_error_is_what_the_author_meant(case):
    (error,) = [found for found in findings_of(case.wrong) if found.severity == "error"]
    assert error.code == case.code
    assert (fixed_by(error) if error.fixes else case.wrong) == case.fixed


@each("silent.txt")
def test_a_silent_bug_is_a_warning_with_its_consequence_and_a_fix(case):
    (warning,) = findings_of(case.wrong)
    assert (warning.severity, warning.code) == ("warning", case.code)
    assert warning.hints
    assert fixed_by(warning) == case.fixed
    assert findings_of(case.fixed) == []


@each("quiet.txt")
def test_a_deliberate_use_stays_quiet(case):
    assert findings_of(case.wrong) == []
