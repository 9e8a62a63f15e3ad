"""The manual's `console` blocks are run, and must show what it says. UPDATE_SNAPSHOTS=1 rewrites them instead."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```console\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


def transcript(block):
    define = f'tensorcli() {{ {shlex.quote(sys.executable)} -m tensorcli "$@"; }}\n'
    environment = {**os.environ, "COLUMNS": "80", "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}
    options = {"cwd": ROOT, "env": environment, "encoding": "utf-8", "stdin": subprocess.DEVNULL}
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    shown = [
        f"$ {command}\n" + subprocess.run(["bash", "-c", define + command], **options).stdout
        for command in COMMAND.findall(block)
    ]
    return "\n".join(shown)


def lines(text):
    return [line for line in text.splitlines() if line]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples_show_what_the_page_says(page):
    text = page.read_text("utf-8")
    fresh = BLOCK.sub(lambda found: f"```console\n{transcript(found[1])}```", text)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        page.write_text(text := fresh, "utf-8")
    assert lines(text) == lines(fresh)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\(([\w./-]+)[#)]", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
