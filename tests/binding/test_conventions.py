"""Rules for the source itself, which keep a new dialect or model from being silently wrong."""

import ast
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


def is_exempt(function):
    """It says that nothing can matter, or always refuses, or is called by Python alone."""
    if isinstance(function, ast.Lambda):
        return False
    declared = "harmless('...')" in map(ast.unparse, function.decorator_list)
    refuses = ast.unparse(function.body[-1]).startswith(("raise ", "fail(", "unsupported("))
    returns = any(isinstance(node, ast.Return) for node in ast.walk(function))
    return declared or (refuses and not returns) or function.name == "__exit__"


def swallowing(text):
    """The lines of functions that take `*args` or `**kwargs` and never look at them."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef | ast.Lambda) and (node.args.vararg or node.args.kwarg):
            gathered = {each.arg for each in (node.args.vararg, node.args.kwarg) if each}
            used = {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)} - {"_"}
            if gathered - used and not is_exempt(node):
                yield node.lineno


def test_no_model_swallows_arguments():
    assert list(swallowing("def f(x, *rest, **options): return x, rest")) == [1]
    found = [f"{name}:{line}" for name, text in sources("dialects") for line in swallowing(text)]
    assert found == [], "list what cannot matter with values.arguments.harmless"
