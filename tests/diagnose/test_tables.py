"""The rows of the tables of moves are well formed."""

import ast
import re

import pytest

from tensorcli.diagnose.moves.rewrites import Rewrite
from tensorcli.diagnose.moves.substitutes import Substitute
from tensorcli.diagnose.spelling import table
from tensorcli.diagnose.weights import Cost
from tensorcli.diagnostics.catalogue import catalogue

REWRITES = [Rewrite(**row) for row in table("moves/rewrites")["rewrite"]]
SUBSTITUTES = [Substitute(**row) for row in table("moves/substitutes")["row"]]


def test_each_row_has_known_codes_and_a_cost():
    for row in (*REWRITES, *SUBSTITUTES):
        assert set(row.codes.split()) <= set(catalogue()), row
        assert hasattr(Cost, row.cost.upper()), row


@pytest.mark.parametrize("row", REWRITES, ids=lambda row: row.title)
def test_a_rewrite_is_python_and_fills_only_its_own_holes(row):
    for old, new in row.forms:
        text = new.format(numpy="np", jnp="jnp", pandas="pd", tensorflow="tf", width=3)
        assert type(ast.parse(old).body[0]) in (type(ast.parse(text).body[0]), ast.Expr, ast.AugAssign)
        assert set(re.findall(r"\b(?:[A-Z]|REST)\b", text)) <= set(re.findall(r"\b(?:[A-Z]|REST)\b", old))
