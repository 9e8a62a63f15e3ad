"""Reading and writing a file of small programs, each with what the real library did. See README.md."""

import re
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent


class Case(NamedTuple):
    title: str
    code: str
    outcome: str  # "prints", "raises ValueError", or "" if it has not been recorded
    output: str

    @property
    def may_decline(self):
        return self.title.endswith("(may decline)")


def read(path):
    """The lines that every case of the file starts with, and the cases."""
    preamble, *parts = re.split(r"^=== (.*)\n", path.read_text(encoding="utf-8"), flags=re.M)
    cases = []
    for title, body in zip(parts[::2], parts[1::2]):
        code, outcome, output = [*re.split(r"^--- (.*)\n?", body, maxsplit=1, flags=re.M), "", ""][:3]
        cases.append(Case(title, code.rstrip() + "\n", outcome, output.strip("\n")))
    return preamble, cases


def write(path, preamble, cases):
    blocks = (f"=== {case.title}\n{case.code}--- {case.outcome}\n{case.output}".rstrip() + "\n" for case in cases)
    path.write_text(preamble + "\n".join(blocks), encoding="utf-8")


def tidy(output):
    return "\n".join(line.rstrip() for line in output.splitlines()).strip("\n")
