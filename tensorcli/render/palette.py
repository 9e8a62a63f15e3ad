"""The colour of each role. All are of middle brightness, to be read on light and on dark backgrounds."""

from __future__ import annotations

BLUE, ORANGE, TEAL, PURPLE = "#0087d7", "#d75f00", "#008787", "#af5fd7"
RED, GREEN, GOLD, GREY = "#ff005f", "#5f8700", "#af8700", "#808080"

# role: (colour, bold)
STYLES: dict[str, tuple[str, bool]] = {
    "": ("", False),
    "strong": ("", True),
    "dim": (GREY, False),
    "error": (RED, True),
    "warning": (GOLD, True),
    "unsupported": (PURPLE, True),
    "note": (BLUE, True),
    "good": (GREEN, True),
    "removed": (RED, False),
    "added": (GREEN, False),
    "dtype": (TEAL, False),
    "size": (BLUE, True),
    "symbol": (PURPLE, True),
    "keyword": (PURPLE, False),
    "number": (BLUE, False),
    "string": (GREEN, False),
    "tone0": (BLUE, False),
    "tone1": (ORANGE, False),
    "tone2": (TEAL, False),
    "tone3": (PURPLE, False),
}

# For --ascii. Each stand-in is one column wide, so pictures keep their layout.
TO_ASCII = str.maketrans(
    "─│┬┴┼├┤╭╮╰╯└⎡⎢⎣⎤⎥⎦■□·…⋮⋱→←✗✓×−≠›▲▌●○░▒▓█▁▂▃▄▅▆▇",
    "-|+++||++`'`[[[]]]#o.~:\\><X+x-!>^|*o:+*#_.-:=+*",
)


def tone(position: int) -> str:
    """The role that tells one operand or piece from its neighbours."""
    return f"tone{position % 4}"
