"""tf.nest."""

from __future__ import annotations

from tensorcli.binding.nests import flatten, is_nested, mapped, packed, require_same_form
from tensorcli.binding.rows import Routine
from tensorcli.lang.protocols import call, listed
from tensorcli.values import fail


def map_structure(func: object, *structure: object) -> object:
    """Applies a function to the matching leaves of nests of one form."""
    for other in structure[1:]:
        require_same_form(structure[0], other, "the first nest", "another")
    return mapped(lambda *leaves: call(func, *leaves), *structure)


def pack_sequence_as(structure: object, flat_sequence: object) -> object:
    """A nest of the form of `structure`, with these leaves."""
    leaves, wanted = listed(flat_sequence), len(flatten(structure))
    if len(leaves) != wanted:
        fail("unpack", f"the nest has {wanted} leaves, and {len(leaves)} were given", raises="ValueError")
    return packed(structure, iter(leaves))


def assert_same_structure(nest1: object, nest2: object) -> None:
    """Fails unless the two are nested alike."""
    require_same_form(nest1, nest2, "the first nest", "the second")


ROWS = [
    Routine("nest.flatten", flatten),
    Routine("nest.is_nested nest.is_sequence", is_nested),
    Routine("nest.map_structure", map_structure),
    Routine("nest.pack_sequence_as", pack_sequence_as),
    Routine("nest.assert_same_structure", assert_same_structure, "nest1, nest2, check_types: _ = True"),
]
