"""The programs in cases/. Each follows a heading, `### title [code]`, and needs no imports.

A line that starts with - is only in the wrong program, and one that starts with + only in what its best fix gives.
"""

import re
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

from tensorcli.engine import explained_run
from tensorcli.session import Session
from tensorcli.source import Source

IMPORTS = {
    r"\bnp\.": "import numpy as np",
    r"\b(torch|nn|F)\.(?<!tf\.nn\.)": "import torch; import torch.nn as nn; import torch.nn.functional as F",
    r"\btf\.": "import tensorflow as tf",
    r"\btf\.(placeholder|Session)": "import tensorflow.compat.v1 as tf; tf.disable_v2_behavior()",
    r"(?<!\.)\b(keras|layers)\.": "import keras; from keras import layers",
    r"\b(jax|jnp)\.": "import jax; import jax.numpy as jnp; from flax import linen",
    r"\brearrange\(": "from einops import rearrange, reduce, repeat",
}


class Case(NamedTuple):
    title: str
    code: str | None
    wrong: str
    fixed: str


def with_imports(text):
    """The imports share the first line."""
    return "; ".join(line for use, line in IMPORTS.items() if re.search(use, text)) + "\n" + dedent(text).strip("\n")


def cases_in(name):
    parts = re.split(r"^### (.*?)(?: \[(.*)])?\n", (Path(__file__).parent / "cases" / name).read_text(), flags=re.M)
    for title, code, body in zip(parts[1::3], parts[2::3], parts[3::3]):
        text = with_imports(body) + "\n"
        yield Case(
            title, code, *(re.sub(rf"^(\{drop}.*\n|\{keep})", "", text, flags=re.M) for drop, keep in ("+-", "-+"))
        )


def findings_of(text, python=True, **options):
    """The errors and warnings of a program, with their causes and fixes."""
    source = Source(text, "program.py", python=True) if python else Source(text)
    report = explained_run(Session(shapes_only=python), [source], **options)
    return [found for found in report.diagnostics if found.severity != "note"]


def fixed_by(finding, rank=0):
    return finding.span.source.edited(finding.fixes[rank].edits).text
