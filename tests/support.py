"""Running a program and looking at what it gave."""

from textwrap import dedent

from tensorcli.render.json_report import to_json
from tensorcli.session import Session
from tensorcli.source import Source
from tensorcli.source.files import read_sources


def run(text, **options):
    """The JSON report of calculator input."""
    return to_json(Session(**options).run(Source(dedent(text).strip("\n"))))


def check(text, **options):
    """The JSON report of a Python file, followed for its shapes."""
    source = Source(dedent(text).strip("\n"), "program.py", python=True)
    return to_json(Session(shapes_only=True, **options).run(source))


def check_files(folder, files, **options):
    """The JSON report of the first of `files`, which are written into `folder`."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")
    return to_json(Session(shapes_only=True, **options).run(*read_sources(str(folder / next(iter(files))))))


def value(text):
    """The last result of calculator input that must succeed, as JSON."""
    report = run(text)
    assert report["status"] == "ok", report["diagnostics"]
    return report["results"][-1]["value"]


def shapes(text):
    """The shape of each top-level tensor of a Python file that must pass."""
    report = check(text)
    assert report["status"] == "ok", report["diagnostics"]
    return {name: facts["shape"] for name, facts in report["variables"].items()}


def findings(report, severity="error"):
    """(code, line) of each diagnostic of one severity."""
    return [(found["code"], found["line"]) for found in report["diagnostics"] if found["severity"] == severity]
