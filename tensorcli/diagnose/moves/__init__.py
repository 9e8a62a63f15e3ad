"""Moves: the few general ways in which a program is edited to end a finding. Each yields candidates to be checked."""

from __future__ import annotations

from collections.abc import Iterator

from tensorcli.diagnose.moves import (
    calls,
    contents,
    conversions,
    expected,
    graphs,
    indexes,
    language,
    layers,
    lengths,
    names,
    options,
    patterns,
    porting,
    reshapes,
    sizes,
    substitutes,
    tensors,
)
from tensorcli.diagnose.scene import Candidate, Scene

FAMILIES = (
    sizes,
    tensors,
    lengths,
    contents,
    conversions,
    reshapes,
    expected,
    calls,
    options,
    patterns,
    substitutes,
    indexes,
    layers,
    graphs,
    porting,
    names,
    language,
)


def candidates(scene: Scene) -> Iterator[Candidate]:
    for family in FAMILIES:
        for move in family.MOVES:
            yield from move(scene)
