"""What a library's code may do with a value that a program gave it."""

from tensorcli.lang.attribute_writes import set_attribute
from tensorcli.lang.attributes import get_attribute
from tensorcli.lang.calling import call
from tensorcli.lang.containers import get_item, length
from tensorcli.lang.formatting import text_of
from tensorcli.lang.item_writes import set_item
from tensorcli.lang.iteration import indexed, iterate, listed
from tensorcli.lang.operators import binary, truth

__all__ = [
    "binary",
    "call",
    "get_attribute",
    "get_item",
    "indexed",
    "iterate",
    "length",
    "listed",
    "set_attribute",
    "set_item",
    "text_of",
    "truth",
]
