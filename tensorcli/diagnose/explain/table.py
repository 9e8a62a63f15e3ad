"""The table of known messages, which is in formats/, and how a message is looked up in it."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tensorcli.diagnose.explain.wordings import Facts, Message
from tensorcli.shapes import shape_text

# The first format that fits is taken, so messages that quote others come first.
FILES = ("losses", "layers", "graphs", "arithmetic", "structure", "types", "ranks", "runtimes", "jax")

# What TensorFlow and Keras put around a message.
SURROUNDINGS = (
    "}} = {op:text}[",
    "(op: {op:text})",
    "[Op:{op:text}]",
    "with input shapes: {Inputs:shapes}",
    "Exception encountered when calling <layer|> {inside:text}<.call(| (type>",
)


class Format(NamedTuple):
    """One kind of mistake. A sentence, picture or clue is passed over when the message lacks a fact that it uses."""

    code: str
    wordings: Sequence[str]
    says: Sequence[str] = ()  # the first that can be filled is the headline, unless the picture brings its own
    pictures: Sequence[str] = ()  # a function of pictures.py and its arguments; the first that fits is drawn
    names: Sequence[str] = ()  # of the picture's operands
    clues: Sequence[str] = ()  # functions of clues.py and their arguments
    advice: Sequence[str] = ()  # causes and remedies; without any, the code's own remedy
    differ: Sequence[str] = ()  # facts that must not all be equal
    when: Mapping[str, str] = {}  # a pattern that each of these facts must hold; `line` is the user's failing line


@cache
def formats() -> list[Format]:
    files = (Path(__file__).with_name("formats") / f"{name}.toml" for name in FILES)
    return [Format(**row) for file in files for row in tomllib.loads(file.read_text("utf-8"))["format"]]


def _surroundings(message: Message) -> Facts:
    facts: Facts = {}
    for wording in SURROUNDINGS:
        facts = (message.read(wording) or {}) | facts
    # X_ and Y_ are the first two inputs of a node.
    return facts | dict(zip(("X_", "Y_"), facts.get("Inputs", ())))


def _applies(known: Format, facts: Facts) -> bool:
    alike = len({facts[name] for name in known.differ}) == 1
    return not alike and all(re.search(pattern, str(facts.get(name, ""))) for name, pattern in known.when.items())


def look_up(message: Message, line: str = "") -> tuple[Format, Facts] | None:
    around = _surroundings(message) | {"line": line, "text": message.text}
    for known in formats():
        for wording in known.wordings:
            if (own := message.read(wording)) is not None:
                facts = own | around | own
                if _applies(known, facts):
                    return known, facts
    return None


def _holds(left: str, relation: str, right: str, facts: Facts) -> bool:
    sides = [int(word) if word.isdigit() else facts.get(word) for word in (left, right)]
    a, b = (len(side) if isinstance(side, tuple) else side for side in sides)
    if not isinstance(a, int) or not isinstance(b, int):
        return False
    return {"<": a < b, "=": a == b, "|": 0 < a < b and b % a == 0}[relation]


def filled(sentence: str, facts: Facts) -> str | None:
    """`{n}` is a fact, and `{n:axis}` counts it: "1 axis", "3 axes".

    A sentence that starts with a condition is given only if the message shows that it holds. `[n < m]`, `[n = m]` and
    `[n | m]`, for "divides", compare numbers or the ranks of shapes, and commas separate alternatives.
    """
    if guard := re.match(r"\[((?:\w+ [<=|] \w+(?:, )?)+)] ", sentence):
        sentence = sentence[guard.end() :]
        if not any(_holds(a, relation, b, facts) for a, relation, b in map(str.split, guard[1].split(","))):
            return None

    def word(hole: re.Match[str]) -> str:
        value, noun = facts[hole[1]], hole[2]
        if isinstance(value, list):
            return ", ".join(map(shape_text, value[:6])) + ", …" * (len(value) > 6)
        if noun:
            return f"{value} {noun if value == 1 else 'axes' if noun == 'axis' else noun + 's'}"
        return shape_text(value) if isinstance(value, tuple) else str(value)

    try:
        return re.sub(r"\{(\w+)(?::(\w+))?}", word, sentence)
    except KeyError:
        return None
