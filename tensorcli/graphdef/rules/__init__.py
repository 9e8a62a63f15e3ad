"""A node's op is a row of one of these tables, which hands its inputs and attrs to the shared shape rules."""

from __future__ import annotations

import re
from functools import cache

from tensorcli.graphdef.rules import arithmetic, arrays, media, neural, sparse, state
from tensorcli.graphdef.rules.call import Rule

RULES: dict[str, Rule] = {
    op: rule
    for module in (arithmetic, arrays, media, neural, sparse, state)
    for ops, rule in module.ROWS.items()
    for op in ops.split()
}


@cache
def rule_for(op: str) -> Rule | None:
    return RULES.get(op) or next((rule for pattern, rule in state.FAMILIES.items() if re.fullmatch(pattern, op)), None)
