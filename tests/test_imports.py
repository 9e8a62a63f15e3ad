"""Every module imports on its own, and only the evaluator's import one another."""

import ast
import importlib
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def statements(body, lazy):
    """The statements that run on import, and with `lazy` those in functions too."""
    for node in body:
        yield node
        skipped = "TYPE_CHECKING" in ast.unparse(node.test) if isinstance(node, ast.If) else False
        if not skipped and (lazy or not isinstance(node, ast.FunctionDef)):
            for field in ("body", "orelse", "handlers", "finalbody", "cases"):
                yield from statements(getattr(node, field, ()), lazy)


@cache
def trees():
    files = (file for file in ROOT.glob("tensorcli/**/*.py") if file.name != "__main__.py")
    names = {".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file for file in files}
    return {name: ast.parse(file.read_bytes()) for name, file in sorted(names.items())}


def imports_of(module, lazy):
    for node in statements(trees()[module].body, lazy):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in trees() else node.module for name in inner)


def reachable(lazy):
    """For each module, those that it imports by any route."""
    direct = {module: {*imports_of(module, lazy)} & trees().keys() for module in trees()}
    found = {}
    for module in direct:
        found[module], new = set(), direct[module]
        while new:
            found[module] |= new
            new = {further for each in new for further in direct[each]} - found[module]
    return found


def test_only_the_evaluator_imports_in_a_circle():
    circling = [module for module, reached in reachable(lazy=True).items() if module in reached]
    assert [module for module in circling if not module.startswith("tensorcli.lang.")] == []


def import_in_forks(followers, loaded):
    """Imports each follower of `loaded` in a fork of this process, and its own followers in forks of that."""
    for module in followers.get(loaded, ()):
        if os.fork() == 0:
            try:
                importlib.import_module(module)
                import_in_forks(followers, module)
            except Exception as error:
                print(f"{module}: {error!r}", flush=True)
            finally:
                os._exit(0)
        os.wait()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_every_module_imports_on_its_own():
    """A module follows the largest of its own imports, so it finds nothing loaded that it would not load itself."""
    reached, followers = reachable(lazy=False), {}
    for module in reached:
        earlier = sorted(other for other in reached[module] if module not in reached[other])
        followers.setdefault(max(earlier, key=lambda other: len(reached[other]), default=""), []).append(module)
    done = subprocess.run([sys.executable, __file__], input=json.dumps(followers), text=True, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


if __name__ == "__main__":
    import_in_forks(json.load(sys.stdin), "")
