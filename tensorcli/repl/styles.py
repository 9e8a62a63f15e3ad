"""Our colours and styled lines, as prompt_toolkit takes them."""

from __future__ import annotations

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.styles import Style

from tensorcli.render.ink import Line
from tensorcli.render.palette import STYLES
from tensorcli.render.screen import Screen

STYLE = Style.from_dict(
    {
        **{role: f"{colour} {'bold' * bold}" for role, (colour, bold) in STYLES.items() if role},
        "bottom-toolbar": "noreverse",
        "auto-suggestion": STYLES["dim"][0],
        "matching-bracket.cursor": "noinherit bold underline",
        "matching-bracket.other": "noinherit bold underline",
    }
)


def fragments(text: Line, screen: Screen) -> StyleAndTextTuples:
    return [(f"class:{role}" if role else "", screen.plain(part)) for part, role in text.pieces]
