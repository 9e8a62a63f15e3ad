import ast
import json
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

import tensorcli
from tensorcli.cli import dispatch
from tensorcli.diagnose.explain import explain
from tensorcli.diagnose.explain.table import formats
from tensorcli.diagnostics.catalogue import catalogue
from tensorcli.render.json_report import to_json
from tests.explain.reference import PAGE, page


def literals(node):
    """The strings that an expression may give."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.IfExp():
            return literals(node.body) + literals(node.orelse)
        case ast.Dict():
            return [text for value in node.values for text in literals(value)]
    return []


def code_position(function):
    names = [argument.arg for argument in function.args.args if argument.arg != "self"]
    return names.index("code") if "code" in names else None


def takers_of_codes(nodes):
    """For each function or class with a parameter `code`, its position."""
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name != "__init__":
            yield node.name, code_position(node)
        elif isinstance(node, ast.ClassDef):
            fields = [each.target.id for each in node.body if isinstance(each, ast.AnnAssign)]
            yield node.name, fields.index("code") if "code" in fields else None
            yield from (
                (node.name, code_position(each)) for each in node.body if getattr(each, "name", "") == "__init__"
            )


def codes_of(node, positions):
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            given = [node.args[at] for at in positions(name) if at is not None and at < len(node.args)]
            return given + [keyword.value for keyword in node.keywords if keyword.arg == "code"]
        case ast.Assign(targets=[ast.Name(id="code" | "_CODES")]):
            return [node.value]
        case ast.arguments():
            defaults = [*zip(node.args[::-1], node.defaults[::-1]), *zip(node.kwonlyargs, node.kw_defaults)]
            return [default for argument, default in defaults if argument.arg == "code"]
    return []


@cache
def codes_in_source():
    """Each string that reaches a parameter or variable named `code`, with a file that has it."""
    kinds = ast.Call | ast.Assign | ast.arguments | ast.FunctionDef | ast.ClassDef
    files = Path(tensorcli.__file__).parent.rglob("*.py")
    nodes = {file: [n for n in ast.walk(ast.parse(file.read_text("utf-8"))) if isinstance(n, kinds)] for file in files}
    local = {file: dict(takers_of_codes(each)) for file, each in nodes.items()}
    shared = defaultdict(set)
    for takers in local.values():
        for name, position in takers.items():
            shared[name].add(position)
    found = {}
    for file, each in nodes.items():

        def positions(name, own=local[file]):
            return [own[name]] if name in own else shared[name]

        found |= {code: file.name for node in each for given in codes_of(node, positions) for code in literals(given)}
    # Some functions share a name with one that takes a code, and get other strings in its place.
    return {code: file for code, file in found.items() if re.fullmatch(r"\w[\w-]*", code)}


def test_the_catalogue_has_every_code_of_the_source_and_no_other():
    used = codes_in_source()
    assert {code: file for code, file in used.items() if code not in catalogue()} == {}
    assert set(catalogue()) - set(used) - {known.code for known in formats()} == set()
    assert {known.code for known in formats()} <= set(catalogue())


def test_the_page_is_the_catalogue():
    assert PAGE.read_text("utf-8") == page(), "run: python -m tests.explain.reference"


@pytest.mark.parametrize("code", [code for code, entry in catalogue().items() if entry.example])
def test_each_example_gives_its_code(code, tmp_path, capsys):
    entry = catalogue()[code]
    command, *options = entry.given_to.split()
    file = tmp_path / ("graph.pbtxt" if command == "graph" else "program.py")
    file.write_text(entry.example)
    given = str(file) if command in ("graph", "check", "debug") else entry.example
    dispatch([command, given, *options, "--json"])
    found = json.loads(capsys.readouterr().out)["diagnostics"]
    assert (entry.severity, code) in [(each["severity"], each["code"]) for each in found]


def test_only_a_fault_of_our_own_has_no_example():
    assert [code for code, entry in catalogue().items() if not entry.example] == ["internal"]


@pytest.mark.parametrize("text", ["broadcast", " broadcast\n", "error[broadcast]: on axis 1, a has 2 and b has 4"])
def test_a_code_is_described_with_its_example(text):
    report = explain(text)
    (note,) = report.diagnostics
    assert (report.status, note.code, note.span.text) == ("ok", "broadcast", catalogue()["broadcast"].example)
    assert type(note.figure).__name__ == "Broadcast" and to_json(report)["meaning"] == catalogue()["broadcast"].meaning


def test_describing_a_code_is_never_a_failure():
    assert {explain(code).status for code in catalogue()} == {"ok"}


def test_a_misspelled_code_gets_a_suggestion():
    report = explain("reshape-sise")
    assert report.status == "incomplete" and "reshape-size" in report.diagnostics[0].hints[0]
