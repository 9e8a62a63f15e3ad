"""Gym before 0.26 gives an observation from `reset` and four things from `step`. Later ones give two and five."""

from __future__ import annotations

import ast

from tensorcli.lang.frames import runtime
from tensorcli.lang.protocols import get_item
from tensorcli.source.memo import per_node
from tensorcli.values import Unknown


@per_node
def _signs(tree: ast.Module) -> set[bool]:
    """Whether each line that unpacks what an environment gives is written for the old way."""
    signs = set()
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Tuple(names)], ast.Call(ast.Attribute(owner, "step" | "reset" as method))):
                if "env" in ast.unparse(owner).lower() and ast.Starred not in map(type, names):
                    signs.add(method == "step" and len(names) == 4)
    return signs


def is_old() -> bool:
    """Whether the program is written for such a Gym. Raises NotFollowed if it does not show."""
    state = runtime()
    if "gym" not in state.flags:
        return False
    sources = [source for source in state.sources if not source.library and ".step(" in source.text]
    signs = {sign for source in sources for sign in _signs(source.tree)}
    if len(signs) != 1 or (True in signs and "gymnasium" in state.flags):
        raise Unknown("which release of Gym this is written for is not known").blocks()
    return True in signs


def observation_in(started: object) -> object:
    """Of what `reset` gave."""
    return started if is_old() else get_item(started, 0)


def started(observation: object, info: object) -> object:
    """What `reset` gives."""
    return observation if is_old() else (observation, info)
