"""Typer, the quick parser, the completion files and the manual all follow the same signatures."""

import subprocess
import sys
from pathlib import Path

import pytest
import typer

from tensorcli.cli.app import build_app
from tensorcli.cli.commands import COMMANDS
from tensorcli.cli.completions import FILES
from tensorcli.cli.parameters import REQUIRED, parameters, parse

ROOT = Path(__file__).parents[2]
TYPER = typer.main.get_command(build_app()).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_both_parsers_read_every_option_alike(name):
    described = list(parameters(COMMANDS[name]))
    values = {"SIZE": "2K", "FILE": "a.svg", "FORMAT": "sarif"}
    words = ["first"] * any(not about.flags for _, _, about, _ in described)
    for _, kind, about, _ in described:
        words += [word for flag in about.flags for word in [flag, values.get(about.metavar, "v")][: 2 - (kind is bool)]]
    theirs = TYPER[name].make_context(name, list(words)).params
    assert parse(COMMANDS[name], words) == {key: list(v) if isinstance(v, tuple) else v for key, v in theirs.items()}
    assert (parse(COMMANDS[name], []) is None) == any(default is REQUIRED for *_, default in described)


@pytest.mark.parametrize("name", FILES)
def test_completions_have_not_drifted(name):
    text = (ROOT / "completions" / name).read_text(encoding="utf-8")
    assert text == FILES[name](), "run: python -m tensorcli.cli.completions completions"


def test_the_manual_names_every_command_and_flag():
    page = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    for name, command in COMMANDS.items():
        assert f"tensorcli {name}" in page
        assert [
            f for _, _, about, _ in parameters(command) for f in about.flags if not about.hidden and f not in page
        ] == []


@pytest.mark.parametrize(("words", "offer"), [("ops F.conv2", "F.conv2d"), ("explain reshape-s", "reshape-size")])
def test_bash_completes_op_names_and_codes(words, offer):
    script = f"""tensorcli() {{ "{sys.executable}" -m tensorcli "$@"; }}
    . "{ROOT}/completions/tensorcli.bash"; COMP_WORDS=(tensorcli {words}); COMP_CWORD=2; _tensorcli; echo $COMPREPLY"""
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split() == [offer]
