import io
import re
import subprocess
import sys
from html.parser import HTMLParser

import pytest

from tensorcli.lessons import NAMES
from tensorcli.lessons.catalog import find_lesson
from tensorcli.lessons.script import steps
from tensorcli.render.ink import cells
from tensorcli.render.screen import Screen
from tensorcli.repl.player import Player
from tensorcli.repl.quiz import parse_shape
from tensorcli.repl.workspace import Workspace
from tensorcli.session import Session
from tensorcli.source import Source

DELIBERATE_ERRORS = {
    "broadcasting": ["broadcast"],
    "reshape": ["reshape-size"],
    "placeholders": ["feed-shape", "feed-size", "static-size"],
    "sparse-split": ["split-size", "split-size"],
    "batches": ["reshape-size"],
    "casting": ["dtype"],
    "layers": ["features"],
    "indexing": ["index-range"],
    "strides": ["view-strides"],
    "reductions": ["broadcast"],
    "einsum": ["einsum"],
    "convolution": ["window-size"],
    "attention": ["view-strides"],
    "vmap": ["matmul-size", "mapped-size"],
}


def play(sources, quiz=False):
    screen = Screen(io.StringIO())
    player = Player(Workspace(Session(undoable=True), screen), quiz=quiz)
    player.play(sources)
    return screen.stream.getvalue(), [found for report in player.reports for found in report.diagnostics]


@pytest.mark.parametrize("name", NAMES)
def test_a_lesson_has_only_its_deliberate_errors_and_fits_a_narrow_screen(name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    text, found = play(find_lesson(name))
    assert [each.code for each in found if each.severity in ("error", "unsupported")] == DELIBERATE_ERRORS[name]
    assert "▌ Remember" in text and max(map(cells, text.split("\n"))) <= 60


def test_comments_above_a_statement_are_its_narration():
    script = "#!/usr/bin/env tensorcli\n# One.\na = 1; b = 2\n@wrap\ndef f():\n    # inner\n    pass\n# The end."
    found = [(" ".join(step.narration), step.code.split("\n")[0], step.line) for step in steps(Source(script))]
    assert found == [("One.", "a = 1; b = 2", 3), ("", "@wrap", 4), ("The end.", "", 8)]


@pytest.mark.parametrize("answer", ["[2, 3]", "(2,3)", "2 3", "2x3", "2 × 3", "float32[2, 3]"])
def test_an_answer_may_be_written_in_any_usual_way(answer):
    assert parse_shape(answer) == (2, 3)


def test_the_quiz_draws_why_an_answer_is_wrong(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("None, k\n[2, 1]\nerror\n[2]\n\n"))
    script = "p = placeholder([None, k])\nx = ones([2, 1]) + ones(3)\nx @ x\nx @ x\nx\nx"
    text, _ = play([Source(script)], quiz=True)
    assert "✗ no: x is [2, 3]" in text and "you said" in text and "1→3" in text
    assert "this one fails" in text and text.endswith("2 of 4 right\n")


@pytest.mark.parametrize("name", NAMES)
def test_every_lesson_has_a_quiz(name, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("error\n" * 99))
    right, asked = map(int, re.search(r"(\d+) of (\d+) right\n$", play(find_lesson(name), quiz=True)[0]).groups())
    assert right <= len(DELIBERATE_ERRORS[name]) and asked >= 3


def test_the_quiz_asks_for_strides(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("1, 3\n"))
    text, _ = play([Source("torch.ones(2, 3).t().stride()")], quiz=True)
    assert "the strides? 1, 3\n✓ right" in text


def test_a_lesson_exports_as_slides_in_which_text_stays_text(tmp_path):
    markup = "</script><img src=x>"
    (tmp_path / "own.tensor").write_text(f"# {markup}\n\n# `{markup}`\nx = ones([2, 3])\nx.T\n# Two\n'{markup}'\n# End")
    command = [sys.executable, "-m", "tensorcli", "demo", "own.tensor", "--export", "deck.html"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, facts: tags.append((tag, dict(facts))), texts.append
    parser.feed((tmp_path / "deck.html").read_text("utf-8"))
    names = [tag for tag, _ in tags]
    assert [names.count(tag) for tag in ("section", "svg", "g", "script", "img")] == [4, 2, 1, 1, 0]
    assert texts.count(markup) == 3 and not any(facts.keys() & {"src", "href"} for _, facts in tags)
