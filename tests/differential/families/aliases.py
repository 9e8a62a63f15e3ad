"""Each spelling that has no generator of its own borrows those of another spelling of the same op."""

from tensorcli.dialects.registry import op_names
from tests.differential.families import family_names, load_family
from tests.differential.kit import Family

case = Family()

LENDERS = {
    name: family for family in map(load_family, sorted({*family_names()} - {"aliases"})) for name in family.names()
}

for spellings in op_names():
    sibling = next((name for name in spellings if name in LENDERS), None)
    for name in spellings:
        if sibling and name not in LENDERS and ".contrib." not in name:
            case.borrow(name, LENDERS[sibling], sibling)
