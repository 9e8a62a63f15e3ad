"""What the libraries' own functions take and their objects have, which tells a mistake from what is only not modelled.

Each dialect has two tables, which tests/differential/signatures.py records. A line is `titles:facts`.

    np.take:a indices axis= ; out=      "=" has a default, and keyword-only names follow ";", or "*" if it takes any
                                        number by position. "**" takes any keyword. "|" parts overloads and releases.
    torch.nn.ReLU:@torch.Module ...     attributes, among which "@name" stands for those of a class's own line

The table "modules" has the private attributes too of each `nn.Module` class, by its bare name.
tests/differential/module_attributes.py records it.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import cache

from tensorcli.source.tuples import NamedTuple

FOLDER = os.path.dirname(__file__)


class Overload(NamedTuple):
    """One way in which a function may be called. A method's `self` is left out, but a tensor's is not."""

    positional: list[str]
    names: set[str]
    required: set[str]
    any_count: bool
    any_keyword: bool

    def takes_count(self, count: int) -> bool:
        return self.any_count or count <= len(self.positional)

    def takes_keyword(self, keyword: str) -> bool:
        return self.any_keyword or keyword in self.names

    def is_satisfied(self, count: int, keywords: Collection[str]) -> bool:
        """Whether nothing is missing. A keyword that is no parameter of its own may be another name for one."""
        missing = self.required - {*self.positional[:count], *keywords}
        return len(missing) <= len({*keywords} - {*self.positional})


def _overload(text: str) -> Overload:
    words = text.split()
    end = next((at for at, word in enumerate(words) if word in ("*", ";")), len(words))
    named = [word for word in words if word not in ("*", ";", "**")]
    return Overload(
        [word.rstrip("=") for word in named[:end]],
        {word.rstrip("=") for word in named},
        {word for word in named if not word.endswith("=")},
        "*" in words,
        "**" in words,
    )


@cache
def _table(dialect: str, kind: str) -> dict[str, str]:
    with open(os.path.join(FOLDER, f"{dialect}-{kind}.txt"), encoding="utf-8") as file:
        rows = (line.rstrip("\n").split(":") for line in file)
        return {title: facts for titles, facts in rows for title in titles.split()}


def _facts(dialect: str, kind: str, title: str) -> list[str]:
    """A class or a method may be named by the end of its title, which stands for everything that ends so."""
    table = _table(dialect, kind)
    if title in table:
        return [table[title]]
    if title.islower():
        return []
    return [facts for name, facts in table.items() if name.endswith(f".{title}") and not name.startswith("@")]


@cache
def overloads(dialect: str, title: str) -> list[Overload]:
    """Every signature of "np.sum", "nn.Linear" or "Model.fit" in a recorded release, if any is known."""
    return [_overload(text) for facts in _facts(dialect, "signatures", title) for text in facts.split("|")]


@cache
def attributes(dialect: str, title: str) -> frozenset[str] | None:
    """The public attributes of "torch.Tensor" or of an instance of "layers.Dense", or None if they are not known.

    "__getattr__" is among them if the class answers for further names.
    """
    found = _facts(dialect, "attributes", title)
    table = _table(dialect, "attributes")
    words = (table[word] if word.startswith("@") else word for facts in found for word in facts.split())
    return frozenset(" ".join(words).split()) if found else None
