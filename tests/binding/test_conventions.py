"""Rules for the source itself, which keep a new dialect or model from being silently wrong."""

import re
from pathlib import Path

import pytest

import tensorcli
from tensorcli.dialects.numpy.traits import NumPyTraits
from tensorcli.values.traits import Traits

PACKAGE = Path(tensorcli.__file__).parent
ASKS_BY_NAME = re.compile(r"(dialect|policy)\.(name|title|library)( (==|!=|in|not in) |\])|get\(dialect\.name")


def sources(*folders):
    for folder in folders:
        for file in sorted((PACKAGE / folder).rglob("*.py")):
            yield file.relative_to(PACKAGE), file.read_text(encoding="utf-8")


def test_no_rule_asks_which_dialect_it_serves():
    asking = [
        f"{name}: {line.strip()}"
        for name, text in sources("ops", "lang", "binding", "values")
        for line in text.splitlines()
        if ASKS_BY_NAME.search(line)
    ]
    assert asking == [], "add a trait to values/traits.py"


def test_a_dialect_must_decide_every_trait():
    decided = {name: getattr(NumPyTraits, name) for name in Traits.__annotations__ if name != "has_views"}
    with pytest.raises(TypeError, match="does not decide has_views"):
        type("New", (Traits,), decided)


def test_every_trait_is_asked_for():
    asked = {word for _, text in sources(".") for word in re.findall(r"traits(?:\(\))?\.(\w+)", text)}
    assert Traits.__annotations__.keys() - asked == set()
