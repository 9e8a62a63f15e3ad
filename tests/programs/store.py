"""Read and write the corpus, its mutants and their recorded outcomes. Runs on Python 3.7 too."""

import contextlib
import fcntl
import json
import os
import re
import zlib
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORPUS = HERE / "corpus"
MUTANTS = HERE / "mutants.jsonl"


def programs(folder=CORPUS):
    return {path.name: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.py"))}


def digest(source):
    """Ties a record to the text it was made from, so that editing a program makes its records stale."""
    return format(zlib.crc32(source.encode()), "08x")


def offset(source, line, column):
    starts = [0, *(newline.end() for newline in re.finditer("\n", source))]
    return starts[line - 1] + column - 1


def mutated(source, mutant):
    start = offset(source, mutant["line"], mutant["column"])
    if not source.startswith(mutant["old"], start):
        raise ValueError(f"{mutant['name']} does not fit its program: run mutate.py")
    return source[:start] + mutant["new"] + source[start + len(mutant["old"]) :]


def read_truth(folder=CORPUS):
    path = folder / "truth.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def read_mutants():
    lines = MUTANTS.read_text(encoding="utf-8").splitlines() if MUTANTS.exists() else []
    return {mutant["name"]: mutant for mutant in map(json.loads, lines)}


@contextlib.contextmanager
def editing_truth(folder=CORPUS):
    with _turn():
        truth = read_truth(folder)
        yield truth
        rows = [f" {json.dumps(name)}: {json.dumps(truth[name])}" for name in sorted(truth) if (folder / name).exists()]
        _replace(folder / "truth.json", "{\n" + ",\n".join(rows) + "\n}\n")


@contextlib.contextmanager
def editing_mutants():
    with _turn():
        mutants = read_mutants()
        yield mutants
        _replace(MUTANTS, "".join(json.dumps(mutants[name]) + "\n" for name in sorted(mutants)))


@contextlib.contextmanager
def _turn():
    """Recorders for different Pythons run side by side and share the files."""
    folder = os.open(HERE, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _replace(path, text):
    draft = path.with_suffix(".draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
