"""A picture as an SVG or HTML file that needs nothing else."""

from __future__ import annotations

import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable
from html import escape

from tensorcli.render.ink import Line, Picture, cells
from tensorcli.render.layout import breadth
from tensorcli.render.palette import STYLES

FONTS = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace"
FONT_SIZE, CELL_WIDTH, LINE_HEIGHT, MARGIN = 15, 9.03, 20, 24
PAPER, EDGE, INK = "#fdfdfb", "#d8d8d4", "#24292f"

# Lines are drawn, not set in type, so that they meet whatever the font. A cell runs from 0 to 1 each way.
_STROKES = {
    "─": "M0,.5 L1,.5",
    "│": "M.5,0 L.5,1",
    "┬": "M0,.5 L1,.5 M.5,.5 L.5,1",
    "┴": "M0,.5 L1,.5 M.5,0 L.5,.5",
    "├": "M.5,0 L.5,1 M.5,.5 L1,.5",
    "┤": "M.5,0 L.5,1 M0,.5 L.5,.5",
    "┼": "M.5,0 L.5,1 M0,.5 L1,.5",
    "╰": "M.5,0 L.5,.25 Q.5,.5 1,.5",
    "╯": "M.5,0 L.5,.25 Q.5,.5 0,.5",
    "╭": "M.5,1 L.5,.75 Q.5,.5 1,.5",
    "╮": "M.5,1 L.5,.75 Q.5,.5 0,.5",
    "⎡": "M.9,.1 L.4,.1 L.4,1",
    "⎢": "M.4,0 L.4,1",
    "⎣": "M.4,0 L.4,.9 L.9,.9",
    "⎤": "M.1,.1 L.6,.1 L.6,1",
    "⎥": "M.6,0 L.6,1",
    "⎦": "M.6,0 L.6,.9 L.1,.9",
}
# Shades and bars fill their cell: (opacity, height).
_FILLS = {shade: ((at + 1) / 4, 1.0) for at, shade in enumerate("░▒▓█")} | {
    bar: (1.0, (at + 1) / 8) for at, bar in enumerate("▁▂▃▄▅▆▇")
}


def _shape(character: str, x: float, y: float, colour: str) -> str:
    if character in "■□":
        fill = colour if character == "■" else "none"
        return f'<rect x="{x - 1.5:.1f}" y="{y + 4}" width="12" height="12" rx="2" fill="{fill}" stroke="{colour}"/>'
    if character in _FILLS:
        opacity, height = _FILLS[character][0], _FILLS[character][1] * LINE_HEIGHT
        place = f'x="{x:.2f}" y="{y + LINE_HEIGHT - height}" width="{CELL_WIDTH}" height="{height}"'
        return f'<rect {place} fill="{colour}" opacity="{opacity}" shape-rendering="crispEdges"/>'
    path = re.sub(
        r"([\d.]+),([\d.]+)",
        lambda point: f"{x + float(point[1]) * CELL_WIDTH:.1f},{y + float(point[2]) * LINE_HEIGHT:.1f}",
        _STROKES[character],
    )
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.2"/>'


def _svg_line(row: Line, y: float) -> str:
    parts, column = [], 0
    for text, role in row.pieces:
        colour, bold = STYLES[role]
        # Each word, and each character that may come from another font, is put at its own column.
        for run in re.findall(r"[!-~]+| +|.[\u0300-\u036f]*", text):
            x = MARGIN + column * CELL_WIDTH
            column += cells(run)
            if run in _STROKES or run in _FILLS or run in ("■", "□"):
                parts.append(_shape(run, x, y, colour or INK))
            elif run.strip():
                style = (f' fill="{colour}"' if colour else "") + ' font-weight="bold"' * bold
                parts.append(f'<text x="{x:.1f}" y="{y + FONT_SIZE}"{style}>{escape(run)}</text>')
    return "".join(parts)


def svg_rows(picture: Picture, first: int = 0) -> str:
    return "\n".join(_svg_line(row, MARGIN + at * LINE_HEIGHT) for at, row in enumerate(picture, first) if row)


def to_svg(picture: Picture, rows: str | None = None) -> str:
    """`rows` are those of the picture, for a caller that groups them."""
    width, height = round(breadth(picture) * CELL_WIDTH) + 2 * MARGIN, len(picture) * LINE_HEIGHT + 2 * MARGIN
    rows = svg_rows(picture) if rows is None else rows
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' font-family="{FONTS}" font-size="{FONT_SIZE}" fill="{INK}" role="img">\n'
        f"<desc>{escape(chr(10).join(map(str, picture)))}</desc>\n"
        f'<rect x=".5" y=".5" width="{width - 1}" height="{height - 1}" rx="10" fill="{PAPER}" stroke="{EDGE}"/>\n'
        f"{rows}\n</svg>\n"
    )


def _html_piece(text: str, role: str) -> str:
    def box(found: re.Match[str]) -> str:
        columns = cells(found[0])
        return f'<span style="display:inline-block;width:{columns}ch">{found[0]}</span>' if columns else found[0]

    boxed, (colour, bold) = re.sub(r"[^ -~]", box, escape(text)), STYLES[role]
    style = f"color:{colour};" * bool(colour) + "font-weight:bold" * bold
    return f'<span style="{style}">{boxed}</span>' if style else boxed


def html_fragment(picture: Picture) -> str:
    """Styled inline, so that it can stand in another page."""
    body = "\n".join("".join(_html_piece(*piece) for piece in row.pieces) for row in picture)
    return f'<pre style="font:{FONT_SIZE}px/1.2 {FONTS}">{body}</pre>'


def to_html(picture: Picture) -> str:
    return (
        '<!DOCTYPE html>\n<html>\n<meta charset="utf-8">\n<title>tensorcli</title>\n'
        f"<style>:root {{ color-scheme: light dark }} body {{ margin: {MARGIN}px }}</style>\n"
        f"{html_fragment(picture)}\n</html>\n"
    )


def export(picture: Picture, path: str, page: Callable[[], str] | None = None) -> None:
    """The ending of `path` chooses the format. Raises OSError, also rather than replace a file of another kind."""
    is_svg = path.lower().endswith(".svg")
    if os.path.exists(path) and not _may_replace(path, rb"<svg" if is_svg else rb"<html|<!doctype html"):
        raise FileExistsError(0, f"it exists, and is not {'an SVG picture' if is_svg else 'an HTML page'}")
    with open(path, "w", encoding="utf-8") as file:
        file.write(to_svg(picture) if is_svg else page() if page else to_html(picture))


def _may_replace(path: str, root: bytes) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        head = file.read(4096).removeprefix(BOM_UTF8).lstrip()
    return not head or (head.startswith(b"<") and re.search(root, head, re.IGNORECASE) is not None)
