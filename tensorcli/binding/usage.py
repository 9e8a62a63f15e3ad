"""The names that a Python file uses, which tell what versions of the libraries it was written for."""

from __future__ import annotations

import ast
import os
from functools import cache

from tensorcli.source import SourceError
from tensorcli.source.memo import per_node
from tensorcli.source.tuples import NamedTuple
from tensorcli.values import current

_ROOTS = ("tensorflow", "tensorflow.compat.v1")
_EARLY_KERAS = ("np_utils", "fit_generator", "nb_epoch", "predict_classes")


class Usage(NamedTuple):
    words: frozenset[str] = frozenset()  # every name, attribute, keyword and part of an import
    called: frozenset[str] = frozenset()  # the last part of each name that is called or decorates
    paths: frozenset[str] = frozenset()  # what is reached under TensorFlow, as "train" and "train.Saver"


def usage() -> Usage:
    """Of the input that is running. Comments and strings play no part."""
    try:
        return _usage(current().source.tree)
    except SourceError:
        return Usage()


def file_usage() -> Usage:
    """Calculator input is judged line by line as it runs, so it has none."""
    return usage() if current().source.python else Usage()


@per_node
def _usage(tree: ast.Module) -> Usage:
    nodes = list(ast.walk(tree))
    bound = {"tf": "tensorflow"}  # a notebook may import it in another cell
    imported = []
    for node in nodes:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            full = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            bound[alias.asname or alias.name] = full
            imported.append(full)
    words = {part for full in imported for part in full.split(".")} | {_word(node) for node in nodes}
    called = {_word(node.func) for node in nodes if isinstance(node, ast.Call)}
    called |= {_word(each) for node in nodes for each in getattr(node, "decorator_list", ())}
    paths = {_path(node, bound) for node in nodes}
    paths |= {full.split(".")[1] for full in imported if full.startswith("tensorflow.")}
    return Usage(frozenset(words), frozenset(called), frozenset(paths))


def _word(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else (isinstance(node, ast.keyword) and node.arg) or ""


def _path(node: ast.AST, bound: dict[str, str]) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join(parts[::-1]) if isinstance(node, ast.Name) and bound.get(node.id) in _ROOTS else ""


@cache
def _version_names() -> list[frozenset[str]]:
    with open(os.path.join(os.path.dirname(__file__), "tf_versions.txt"), encoding="utf-8") as lines:
        text = "".join(line for line in lines if not line.startswith("#"))
    return [frozenset(block.split()) for block in text.split("\n\n")]


def needs_version_1(used: Usage) -> bool:
    """Whether it has a name that only TensorFlow 1 has, and none that only 2 has."""
    old, new = _version_names()
    return "v1" not in used.words and not used.paths.isdisjoint(old) and used.paths.isdisjoint(new)


def predates_strict_numpy() -> bool:
    """Whether the running file needs TensorFlow 1 itself or an early Keras, and so a NumPy that takes ragged lists."""
    used = file_usage()
    return needs_version_1(used) or ("v1" not in used.words and not used.words.isdisjoint(_EARLY_KERAS))
