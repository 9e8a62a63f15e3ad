"""Moves: the few general ways in which a program is edited to end a finding. Each yields candidates to be checked."""

from __future__ import annotations

from collections.abc import Iterator

from tensorcli.diagnose.moves import (
    calls,
    contents,
    conversions,
    expected,
    graphs,
    layers,
    lengths,
    names,
    options,
    patterns,
    reshapes,
    rewrites,
    sizes,
    substitutes,
    tensors,
    transformations,
)
from tensorcli.diagnose.scene import Candidate, Scene

_ON_TENSORS = (sizes, tensors, lengths, contents, conversions, reshapes, expected)
_ON_CODE = (calls, options, patterns, substitutes, layers, graphs, names, rewrites, transformations)
FAMILIES = (*_ON_TENSORS, *_ON_CODE)
# Another shape or variable could end these only by going round the mistake.
NOT_ABOUT_SHAPES = ("immutable", "traced-value", "variables")


def candidates(scene: Scene) -> Iterator[Candidate]:
    for family in (rewrites, transformations) if scene.code in NOT_ABOUT_SHAPES else FAMILIES:
        # Any name or number might end a warning by chance, since the program runs already.
        for move in family.MOVES if family is not names or scene.finding.severity == "error" else ():
            yield from move(scene)
