"""The host's own Python is the judge of each script in scripts/. A line that starts with "## " begins another."""

import io
import re
from contextlib import redirect_stdout, suppress
from pathlib import Path

import pytest

from tensorcli.session import Session
from tensorcli.source import Source


def scripts():
    for path in sorted(Path(__file__).with_name("scripts").glob("*.py")):
        for text in filter(None, re.split(r"^(?=## )", path.read_text(encoding="utf-8"), flags=re.MULTILINE)):
            yield pytest.param(text, id=text[3:].partition("\n")[0] if text.startswith("## ") else path.stem)


def printed_by_python(text):
    with redirect_stdout(io.StringIO()) as output, suppress(SystemExit):
        exec(compile(text, "script.py", "exec", dont_inherit=True), {"__name__": "__main__", "__doc__": None})
    return output.getvalue().splitlines()


@pytest.mark.parametrize("shapes_only", [False, True], ids=["run", "check"])
@pytest.mark.parametrize("text", list(scripts()))
def test_prints_what_python_prints(text, shapes_only):
    report = Session(shapes_only=shapes_only).run(Source(text, "script.py", python=True))
    assert [found for found in report.diagnostics if found.code != "nothing-checked"] == []
    assert report.stdout.splitlines() == printed_by_python(text)


def test_random_follows_the_real_stream():
    text = """
import random
random.seed(4)
cards = list(range(5))
random.shuffle(cards)
print(cards, random.randint(0, 99), random.choice("abc"), random.sample(range(9), 2))
"""
    assert Session().run(Source(text, "script.py", python=True)).stdout.splitlines() == printed_by_python(text)
