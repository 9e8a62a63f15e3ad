"""Gym before 0.26 gives an observation from `reset` and four things from `step`. Later ones give two and five."""

from __future__ import annotations

import ast

from tensorcli.lang.frames import runtime
from tensorcli.lang.protocols import get_item
from tensorcli.source.memo import per_node
from tensorcli.values import Unknown


@per_node
def _unpacked(tree: ast.Module) -> set[int]:
    """How many names take what a `step` gives."""
    counts = set()
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Tuple(names)], ast.Call(ast.Attribute(attr="step"))):
                counts.add(len(names) if not any(isinstance(name, ast.Starred) for name in names) else 0)
    return counts


def is_old() -> bool:
    """Whether the program is written for such a Gym. Raises NotFollowed if it does not show."""
    state = runtime()
    if "gym" not in state.flags:
        return False
    sources = [source for source in state.sources if not source.library and ".step(" in source.text]
    counts = {count for source in sources for count in _unpacked(source.tree)} & {4, 5}
    if len(counts) != 1 or (counts == {4} and "gymnasium" in state.flags):
        raise Unknown("which release of Gym this is written for is not known").blocks()
    return counts == {4}


def observation_in(started: object) -> object:
    """Of what `reset` gave."""
    return started if is_old() else get_item(started, 0)


def started(observation: object, info: object) -> object:
    """What `reset` gives."""
    return observation if is_old() else (observation, info)
