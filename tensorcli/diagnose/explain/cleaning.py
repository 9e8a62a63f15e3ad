"""Undoes what terminals, notebooks and logs do to an error message."""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise
from operator import add

_COLOUR = re.compile(
    r"(?:\x1b|\\u001b|\\x1b|\\033|\^\[|\ufffd|\u241b)\[[\d;?]{0,30}[A-Za-z]|\[[\d;]{1,20}m(?!\w{0,9}\])"
)
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "'": "'", "\\": "\\"}
_PLAIN = {"\r\n": "\n", "\r": "\n", "\0": "", "\xa0": " ", "‘": "'", "’": "'", "“": '"', "”": '"'}
_QUOTED = ("call last):\\n", "\\u001b[")  # signs of a traceback inside a JSON or Python string
_USUAL_WIDTHS = (80, 100, 120, 132)
_FRESH_LINE = r'\s+File "|[\w.]*Error\b|Traceback|\d+[-/:%]\d'
MAX_UNWRAPPED = 200_000  # characters: what is copied from a terminal is short
DOUBT = "¿"  # stands in a number that may or may not go on in the next line


def _unescaped(line: str) -> str:
    if not any(sign in line for sign in _QUOTED):
        return line
    return re.sub(r"""\\([nt"'\\])""", lambda found: _ESCAPES[found[1]], line.strip().removesuffix(",").strip('"'))


def cleaned(text: str) -> str:
    """Without colours, escapes and typographic characters. Dropping null bytes makes UTF-16 from PowerShell legible."""
    for odd, plain in _PLAIN.items():
        text = text.replace(odd, plain)
    if any(sign in text for sign in _QUOTED):
        text = "\n".join(map(_unescaped, text.split("\n")))
    return _COLOUR.sub("", text)


def _break(line: str, following: str, evident: bool) -> str:
    """What stands between a line of full width and the next."""
    if not following or line[-1] in "│╮╯" or re.match(_FRESH_LINE, following):
        return "\n"
    if not (line[-1].isdigit() and following[0].isdigit()):
        return "" if evident else "\n"
    tail = line[-60:]
    if re.search(r"(\d|None) \d+$", tail):  # sizes that only spaces separate
        return DOUBT
    return "" if evident or re.search(r"[\[(][^\])]*$", tail) else DOUBT


def unwrapped(text: str) -> str:
    """Joins the lines that a terminal broke at its right edge, which are the longest."""
    before, lines = text[:-MAX_UNWRAPPED], text[-MAX_UNWRAPPED:].split("\n")
    lengths = Counter(map(len, lines))
    width = max(lengths)
    if width < 40:
        return text
    evident = lengths[width] > 1 or width in _USUAL_WIDTHS
    ends = (_break(line, following, evident) if len(line) == width else "\n" for line, following in pairwise(lines))
    return before + "".join(map(add, lines, ends)) + lines[-1]


def without_margin(text: str, margin: str) -> str:
    """Takes a log's prefix, such as `12:00:01 [rank0]: `, off every line. Its numbers may vary."""
    if not margin.strip() or len(margin) > 200:
        return text
    return re.sub("(?m)^" + re.sub(r"\d+", r"\\d++", re.escape(margin.rstrip())), "", text)


def squeezed(text: str) -> str:
    """Without quotes, and without the spaces that wrapping may have moved: only those between two sizes stay."""
    text = " ".join(re.sub(r"""(?<=\s)u'|[`'"]""", "", text).split())
    return re.sub(r"(?<![\d?])(?<!None) | (?![\d?]|None|-\d)", "", text)
