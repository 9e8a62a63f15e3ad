"""A lesson as one HTML file of slides, which needs nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from tensorcli.render.export import FONTS, INK, PAPER, svg_rows, to_svg
from tensorcli.render.ink import BLANK, Picture, visible
from tensorcli.render.palette import BLUE, GREY, TEAL

MAX_LINES = 20  # more than this, and the next statement starts a new slide

# Without the script, and in print, every slide is shown whole.
_STYLE = f"""
body {{ margin: 0; background: {PAPER}; color: {INK};
  font: clamp(14px, min(3.4vh, 2.6vw), 40px)/1.35 system-ui, sans-serif }}
section {{ box-sizing: border-box; height: 100vh; padding: 4vh 5vw 7vh;
  display: flex; flex-direction: column; gap: 2vh }}
section.words {{ justify-content: center; font-size: 1.35em }}
h1 {{ margin: 0; font-size: 1.7em; line-height: 1.15 }}
p, pre {{ margin: 0; padding-left: .7em; border-left: .2em solid {BLUE}; overflow-wrap: anywhere }}
code, pre {{ font-family: {FONTS}; font-size: .9em; color: {TEAL}; white-space: pre-wrap }}
figure {{ margin: 0; flex: 1; min-height: 30vh }}
svg {{ width: 100%; height: 100%; max-height: calc(var(--lines) * 5.2vh) }}
svg > rect {{ display: none }}
nav {{ display: none; position: fixed; inset: auto 2vw 1.5vh; align-items: center; gap: .6em;
  color: {GREY}; font-size: .6em }}
nav span {{ flex: 1 }}
button {{ font: inherit; color: inherit; background: none; border: 1px solid; border-radius: .4em; padding: .2em .8em }}
@media screen {{
  .live nav {{ display: flex }}
  .live section:not(.now) {{ display: none }}
  .live .answer:not(.shown) {{ visibility: hidden }}
}}
@media print {{ section {{ break-after: page }} @page {{ size: landscape; margin: 0 }} }}
"""

_SCRIPT = """
const slides = [...document.querySelectorAll("section")];
const answers = (slide) => [...slide.querySelectorAll(".answer")];
const stops = slides.flatMap((slide, page) => [null, ...answers(slide)].map((_, shown) => ({ page, shown })));
let at = 0;
function go(stop) {
  at = Math.min(Math.max(stop, 0), stops.length - 1);
  const { page, shown } = stops[at];
  slides.forEach((slide, n) => slide.classList.toggle("now", n === page));
  answers(slides[page]).forEach((answer, n) => answer.classList.toggle("shown", n < shown));
  document.querySelector("output").value = `${page + 1} / ${slides.length}`;
  history.replaceState(null, "", `#${page + 1}`);
}
const follow = () => go(stops.findIndex((stop) => `#${stop.page + 1}` === location.hash));
const moves = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, Enter: 1, End: Infinity,
  ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Backspace: -1, Home: -Infinity };
addEventListener("keydown", (event) => {
  const pressesButton = event.target.closest("button") && [" ", "Enter"].includes(event.key);
  if (!(event.key in moves) || pressesButton || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  go(at + moves[event.key]);
});
addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button) go(at + Number(button.value));
  else if (getSelection().isCollapsed) go(at + (event.clientX < innerWidth / 5 ? -1 : 1));
});
addEventListener("hashchange", follow);
document.body.className = "live";
follow();
"""


class Slide(NamedTuple):
    title: str
    paragraphs: list[str]
    pictures: list[tuple[Picture, Picture]]  # each statement, and what it gave


def _paragraph(text: str) -> str:
    """Text between backticks is code."""
    parts = escape(visible(text, "\n")).split("`")
    marked = "".join(f"<code>{part}</code>" if at % 2 else part for at, part in enumerate(parts))
    return f"<pre>{marked}</pre>" if text[:1].isspace() else f"<p>{marked}</p>"


def _figure(statements: Sequence[tuple[Picture, Picture]]) -> str:
    """An answer of more than a line waits for a key, and so does whatever follows it."""
    picture: Picture = []
    rows, waiting = [], 0
    for typed, answer in statements:
        rows.append(svg_rows(typed, len(picture)))
        picture += typed
        waits = len(answer) > 1
        rows.append('<g class="answer">' * waits + svg_rows(answer, len(picture)))
        picture += [*answer, *[BLANK] * waits]
        waiting += waits
    picture = picture if picture[-1] else picture[:-1]
    svg = to_svg(picture, "\n".join(rows) + "</g>" * waiting)
    svg = svg.replace("<svg ", '<svg preserveAspectRatio="xMinYMin" ', 1)
    return f'<figure style="--lines:{len(picture) + 2}">{svg}</figure>'


def _sections(slide: Slide) -> list[str]:
    words = f"<h1>{escape(visible(slide.title))}</h1>" * bool(slide.title) + "".join(map(_paragraph, slide.paragraphs))
    pages: list[list[tuple[Picture, Picture]]] = []
    for statement in slide.pictures:
        lines = [len(typed) + len(answer) for typed, answer in (*pages[-1], statement)] if pages else []
        if not pages or (sum(lines) > MAX_LINES and any(len(answer) > 1 for _, answer in pages[-1])):
            pages.append([])
        pages[-1].append(statement)
    return [f"<section>{words}{_figure(page)}</section>" for page in pages] or [
        f'<section class="words">{words}</section>'
    ]


def to_deck(slides: Sequence[Slide]) -> str:
    sections = "\n".join(section for slide in slides for section in _sections(slide))
    return (
        '<!DOCTYPE html>\n<html>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(visible(slides[0].title)) or 'tensorcli'}</title>\n<style>{_STYLE}</style>\n{sections}\n"
        '<nav><span>Click, or use the arrow keys</span><button value="-1" aria-label="Back">←</button><output></output>'
        f'<button value="1" aria-label="Next">→</button></nav>\n<script>{_SCRIPT}</script>\n</html>\n'
    )
