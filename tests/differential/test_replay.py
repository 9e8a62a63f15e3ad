"""Replays what the real frameworks answered; none of them need be installed."""

import pytest

from tensorcli.dialects.registry import op_names
from tests.differential.judge import outcome_of, verdict_of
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


def test_every_registered_name_has_a_recorded_case():
    recorded = {row["op"] for table in TABLES for row in read_table(table)}
    missing = sorted(set(op_names()) - recorded)
    assert not missing, (
        f"add generators to families/ and run `python -m tests.differential record`: {' '.join(missing)}"
    )
