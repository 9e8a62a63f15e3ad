"""Moves: the few general ways in which a program is edited to end a finding. Each yields candidates to be checked."""

from __future__ import annotations

from collections.abc import Iterator

from tensorcli.diagnose.moves import (
    calls,
    contents,
    conversions,
    graphs,
    habits,
    indexes,
    layers,
    lengths,
    names,
    options,
    patterns,
    scrambles,
    siblings,
    sizes,
    slips,
    tensors,
)
from tensorcli.diagnose.scene import Candidate, Scene

FAMILIES = (
    sizes,
    tensors,
    lengths,
    contents,
    conversions,
    scrambles,
    calls,
    options,
    patterns,
    siblings,
    indexes,
    layers,
    graphs,
    habits,
    names,
    slips,
)


def candidates(scene: Scene) -> Iterator[Candidate]:
    for family in FAMILIES:
        for move in family.MOVES:
            yield from move(scene)
