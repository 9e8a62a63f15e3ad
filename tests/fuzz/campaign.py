"""Each input is made from its number alone, and must give a report: no traceback, no internal error, no hang."""

import json
import re
import signal
import tomllib
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random

from tensorcli.diagnose.explain import explain
from tensorcli.render.json_report import to_json
from tensorcli.session import Session
from tensorcli.source import Source
from tests.fuzz import grammar
from tests.fuzz.mutation import garbled, mutated, pasted

TESTS = Path(__file__).parents[1]
DEADLINE = 0.1  # seconds, after which `run` is asked to stop a program that is merely long
HANG = 5  # seconds of CPU


class Hang(BaseException):
    pass


@contextmanager
def watchdog():
    def bark(*_):
        raise Hang

    outer = signal.signal(signal.SIGVTALRM, bark)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, outer)


@cache
def scripts():
    texts = [path.read_text("utf-8") for path in sorted(TESTS.glob("lang/scripts/*.py"))]
    return [part for text in texts for part in re.split(r"^(?=## )", text, flags=re.MULTILINE) if part]


@cache
def calculator_inputs():
    entries = tomllib.loads((TESTS.parent / "tensorcli/diagnostics/catalogue.toml").read_text("utf-8")).values()
    return [entry["example"] for entry in entries if "example" in entry and "given_to" not in entry]


@cache
def messages():
    lines = [line for path in sorted(TESTS.glob("explain/*.jsonl")) for line in path.read_text("utf-8").splitlines()]
    return [json.loads(line)["message"] for line in lines]


def composed_message(random):
    """The words of one message, with other shapes and numbers, perhaps at the end of a traceback."""

    def sizes(_):
        return ", ".join(
            random.choice(["0", "1", "3", "-1", "None", "?", "9" * 25, "n"]) for _ in range(random.randint(0, 5))
        )

    text = re.sub(r"(?<=[(\[])[\d, ?None-]+(?=[)\]])", sizes, random.choice(messages()))
    text = re.sub(r"\d+", lambda found: random.choice([found[0]] * 3 + ["0", "1", "-3", "64", "10" * 12]), text)
    frame = f'  File "a.py", line {random.randint(0, 99)}, in f\n    {grammar.expand("<simple>", random)}\n'
    return (
        f"Traceback (most recent call last):\n{frame * random.randint(1, 3)}{text}" if random.random() < 0.3 else text
    )


def follow(text, python, shapes_only):
    source = Source(text, "fuzz.py" if python else "<input>", python=python)
    return Session(shapes_only=shapes_only, memory=1 << 24).within(DEADLINE, source, keep_going=True)


def _run(text, number):
    return follow(text, python=number % 2 == 0, shapes_only=False)


def _check(text, number):
    return follow(text, python=number % 4 != 0, shapes_only=True)


def _explain(text, number):
    return explain(text)


def _written(random):
    return random.choice(scripts() if random.random() < 0.5 else calculator_inputs())


def mutant(random):
    original = _written(random)
    attempts = (mutated(original, random) for _ in range(6))
    return next(filter(grammar.parses, attempts), None) or mutated(original, random)


# name: (what makes an input, what takes it)
KINDS = {
    "grammar-run": (grammar.program, _run),
    "grammar-check": (grammar.program, _check),
    "mutated-run": (mutant, _run),
    "mutated-check": (mutant, _check),
    "grammar-paste": (lambda random: pasted("\n".join(grammar.block(random, 1)), random), _run),
    "mutated-paste": (lambda random: pasted(_written(random), random), _run),
    "grammar-explain": (composed_message, _explain),
    "mutated-explain": (lambda random: garbled(mutated(random.choice(messages()), random), random), _explain),
}


def text_of(kind, number):
    return KINDS[kind][0](Random(f"{kind} {number}"))


def attempt(kind, number):
    """The status of one input, or "stopped" at the deadline. Raises for a fault."""
    text = text_of(kind, number)
    with watchdog():
        report = KINDS[kind][1](text, number)
        if report is None:
            return "stopped"
        facts = to_json(report)
        json.dumps(facts, default=str)
    assert "internal" not in [found["code"] for found in facts["diagnostics"]]
    return facts["status"]
