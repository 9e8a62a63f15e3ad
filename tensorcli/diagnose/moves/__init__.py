"""Moves: the few general ways in which a program is edited to end a finding. Each yields candidates to be checked."""

from __future__ import annotations

from collections.abc import Iterator

from tensorcli.diagnose.moves import (
    calls,
    contents,
    graphs,
    indexes,
    layers,
    scrambles,
    siblings,
    sizes,
    slips,
    tensors,
)
from tensorcli.diagnose.scene import Candidate, Scene


def candidates(scene: Scene) -> Iterator[Candidate]:
    for family in (sizes, tensors, contents, scrambles, calls, siblings, indexes, layers, graphs, slips):
        for move in family.MOVES:
            yield from move(scene)
