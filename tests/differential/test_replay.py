"""Replays what the real frameworks answered; none of them need be installed."""

import pytest

from tests.differential.families.aliases import op_names
from tests.differential.judge import outcome_of, verdict_of
from tests.differential.kit import RETIRED
from tests.differential.tables import RECORDED, SAMPLES, read_table

TABLES = sorted([*RECORDED.glob("*.jsonl"), *SAMPLES.glob("*.jsonl")])


@pytest.mark.parametrize("table", TABLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_agrees_with_the_framework(table):
    misses = []
    for row in read_table(table):
        got = outcome_of(row["source"])
        verdict = verdict_of(row, got)
        if verdict != "right" and not (verdict == "unknown" and row.get("unsupported")):
            misses.append(f"{verdict}: {row['source']}\n  want {row.get('value', 'an error')}\n  got  {got}")
    if misses:
        pytest.fail("\n".join([f"{len(misses)} rows missed", *misses[:20]]), pytrace=False)


def test_every_registered_op_has_a_recorded_case():
    """This covers each spelling of each op: a `Row`, which is a pure function of its arguments.

    It does not cover a `Routine`, a plain `Property` or a class. Layers, sessions, optimizers and data sets have
    state that one call cannot show, and are compared as whole programs in `tests/programs`, where no test demands
    a case for each name. Nor does it cover the names that the oracle no longer has, such as those of tf.contrib.
    """
    recorded = {row["op"] for table in TABLES for row in read_table(table)}
    missing = [
        name for spellings in op_names() for name in spellings if name not in recorded and not RETIRED.search(name)
    ]
    assert not missing, (
        f"add generators to families/ and run `python -m tests.differential record`: {' '.join(missing)}"
    )
