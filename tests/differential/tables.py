"""The tables that CI replays: `recorded/` from the generators, `samples/` of everyday NumPy and TensorFlow calls."""

import json
from itertools import islice
from pathlib import Path

from tests.differential.judge import without_contents

RECORDED = Path(__file__).with_name("recorded")
SAMPLES = Path(__file__).with_name("samples")
ROWS_PER_NAME = 4
ROWS_PER_ALIAS = 2
SHORT_ROW = 360


def row_of(case, answer):
    """A case with the framework's answer, less what is not to be compared."""
    row = {"op": case.op, "source": case.source, "status": answer["status"]}
    if "value" in answer:
        row["value"] = answer["value"] if case.values else without_contents(answer["value"])
    return row | ({"unsupported": True} if case.unsupported else {})


def _line(row):
    return json.dumps(row, separators=(",", ":")) + "\n"


def select(rows, count, is_declined=lambda row: False):
    """A few of one name's rows: one error, and successes that are short but hold several elements.

    A row that we decline would guard nothing, so it is passed over. A row that we get wrong is not.
    """

    def dullness(row):
        sizes = row.get("value", {}).get("shape")
        trivial = sizes is not None and (0 in sizes or set(sizes) <= {1})
        return "unsupported" in row, max(len(_line(row)), SHORT_ROW), trivial

    ranked = sorted(rows, key=dullness)

    def best(status, most):
        return list(islice((row for row in ranked if row["status"] == status and not is_declined(row)), most))

    errors = best("error", 1)
    return best("ok", count - len(errors)) + errors or ranked[:1]


def write_table(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(map(_line, rows)), encoding="utf-8")


def read_table(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
