"""What the frameworks' own functions take, which tells a mistake from a parameter that is only not modelled.

Each line of the table has names, the most arguments that they take by position, and their keywords. A function whose
signature is open is not in it. tests/differential/signatures.py writes it.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path

TABLE = Path(__file__).with_suffix(".txt")

# Names that the frameworks give to one parameter.
_SYNONYMS = (
    ("axis", "dim", "dims", "axes", "perm"),
    ("keepdims", "keepdim", "keep_dims"),
    ("shape", "size"),
    ("descending", "reverse", "direction"),
)


@cache
def _signatures() -> dict[str, tuple[int, list[str]]]:
    rows = (line.split("|") for line in TABLE.read_text(encoding="utf-8").splitlines())
    return {name: (int(count), keywords.split()) for names, count, keywords in rows for name in names.split()}


def lacks_keyword(title: str, keyword: str) -> bool:
    if title.startswith("np.") and keyword in ("dim", "keepdim", "keep_dims"):
        return True
    return title in _signatures() and keyword not in _signatures()[title][1]


def has_keyword(title: str, keyword: str) -> bool:
    return title in _signatures() and keyword in _signatures()[title][1]


def takes_fewer(title: str, count: int) -> bool:
    return title in _signatures() and _signatures()[title][0] < count


def synonyms(keyword: str) -> tuple[str, ...]:
    return next((names for names in _SYNONYMS if keyword in names), ())
