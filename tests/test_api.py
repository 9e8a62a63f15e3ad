"""The public Python interface."""

import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rich.console import Console

import tensorcli
from tensorcli.cli import dispatch

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_a_report_is_what_the_command_gives(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    path = EXAMPLES / "train.py"
    report = tensorcli.check(path)
    dispatch(["check", "--json", str(path)])
    assert report.to_json() == json.loads(capsys.readouterr().out)
    dispatch(["check", str(path)])
    console = Console(file=io.StringIO(), width=80)
    console.print(report)
    assert f"{report}\n" == console.file.getvalue() == capsys.readouterr().out
    (found,) = report.diagnostics
    assert (report.status, found.code, found.line, found.causes[0].line) == ("error", "loss-shape", 23, 16)
    assert [edit.text for edit in found.fixes[0].edits] == ["1600", "1600"]


def test_results_are_as_they_were_made():
    report = tensorcli.evaluate("x = arange(2)\nx\nx[0] = 7\n'<b>'")
    assert report.to_json()["results"][0]["value"]["data"] == [0, 1]
    assert "[0, 1]" in str(report) and "<b>" not in report._repr_html_()


def test_a_file_that_cannot_be_read_gives_a_report(tmp_path):
    assert tensorcli.check(tmp_path / "missing.py").status == "invalid"


def test_runs_in_several_threads_do_not_disturb_each_other():
    paths = sorted(EXAMPLES.glob("*.py")) * 2
    alone = [tensorcli.check(path).to_json() for path in paths]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert [report.to_json() for report in pool.map(tensorcli.check, paths)] == alone
    finally:
        sys.setswitchinterval(interval)


def test_importing_the_package_loads_nothing_else():
    probe = "import sys, tensorcli; print([name for name in sys.modules if name.startswith('tensorcli.')])"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout == "[]\n"
