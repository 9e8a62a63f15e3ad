import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from tensorcli.render.export import CELL_WIDTH, to_html, to_svg
from tensorcli.render.ink import ink
from tensorcli.render.palette import STYLES, TO_ASCII
from tensorcli.render.screen import Screen

MARKUP = [ink("<script>alert('&')</script> \x1b[31m\x00", "error"), ink("图像 x") + " ╰─ ■"]


def test_svg_holds_users_text_as_text_at_its_column():
    root = ElementTree.fromstring(to_svg(MARKUP))
    assert {node.tag.partition("}")[2] for node in root.iter()} == {"svg", "desc", "rect", "text", "path"}
    places = {node.text: float(node.get("x")) for node in root.iter() if node.tag.endswith("text")}
    assert "<script>alert('&')</script>" in places
    assert places["x"] - places["图"] == pytest.approx(5 * CELL_WIDTH, abs=0.1)


def test_html_holds_users_text_as_text():
    tags, texts = set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(to_html(MARKUP))
    assert "script" not in tags
    assert "\n".join(map(str, MARKUP)) in "".join(texts)


def test_colours_are_legible_on_white_and_on_black():
    for colour in {colour for colour, _ in STYLES.values() if colour}:
        channels = (((int(colour[at : at + 2], 16) / 255 + 0.055) / 1.055) ** 2.4 for at in (1, 3, 5))
        light = sum(weight * channel for weight, channel in zip((0.2126, 0.7152, 0.0722), channels)) + 0.05
        assert min(1.05 / light, light / 0.05) >= 3, colour


def test_ascii_stand_ins_are_ascii():
    assert all(code < 128 for code in TO_ASCII.values())


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "no_color", "coloured"), [(Terminal, "", 1), (Terminal, "1", 0), (io.StringIO, "", 0)]
)
def test_only_a_willing_terminal_gets_escape_codes(stream, no_color, coloured, monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("NO_COLOR", no_color)
    screen = Screen(stream())
    screen.show([ink("[bold]x", "error")])
    assert "[bold]x" in screen.stream.getvalue()
    assert ("\x1b" in screen.stream.getvalue()) == coloured
