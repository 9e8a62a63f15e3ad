"""Help on ops: the list, one op with its example evaluated, and the reference page."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from tensorcli.render.catalog import TITLES, Spelling, every_spelling, look_up, namespace_members
from tensorcli.render.diagnostic import draw_diagnostic
from tensorcli.render.examples import example_for
from tensorcli.render.ink import BLANK, Picture, dim, ink, join, wrap
from tensorcli.render.layout import indent, stacked
from tensorcli.render.report import draw_input, draw_result
from tensorcli.render.words import code, counted
from tensorcli.session import Session
from tensorcli.source import Source
from tensorcli.values.calls import nearest

LABEL_WIDTH = 12


def documented(found: Sequence[Spelling]) -> tuple[str, str]:
    """The shape rule and the example of the first spelling, or else of another of the same op."""
    related = [each for each in found if each.stem == found[0].stem or each.subject is found[0].subject]
    own = [each.example for each in related if each.example and each.name in each.example]
    example = found[0].example if found[0].name in found[0].example else example_for(found[0]) or next(iter(own), "")
    # Another framework may lay its axes out differently, so a rule is borrowed only from the op's own.
    return next((each.rule for each in related if each.rule and each.library == found[0].library), ""), example


def draw_example(text: str, width: int) -> Picture:
    session = Session()
    report = session.run(Source(text))
    with session.context.active():
        results = [draw_result(result, width) for result in report.results]
    serious = [draw_diagnostic(found, width) for found in report.diagnostics if found.severity != "note"]
    return [row for text in text.split("\n") for row in draw_input(text, width)] + stacked(*results, *serious)


def _spellings(found: Sequence[Spelling], rule: str, width: int) -> Picture:
    picture = []
    for library in dict.fromkeys(each.library for each in found):
        rows: Picture = []
        own = [each for each in found if each.library == library]
        for (_, signature), group in groupby(own, lambda each: (id(each.entry), each.signature)):
            names = list(group)
            first = names[0]
            rows += wrap(join(dim(", "), (each.title for each in names)) + dim(signature), width - LABEL_WIDTH, "    ")
            remark = first.note or (first.rule if first.rule != rule else "")
            if remark and not any(str(row).strip() == remark for row in rows):
                rows += indent(wrap(ink(remark, "dtype"), width - LABEL_WIDTH - 2))
        label = ink(TITLES.get(library, library), "note").cut(LABEL_WIDTH - 1).padded(LABEL_WIDTH)
        picture += [label + rows[0], *indent(rows[1:], LABEL_WIDTH)]
    return picture


def draw_op(found: Sequence[Spelling], width: int) -> Picture:
    first, (rule, example) = found[0], documented(found)
    head = wrap(ink(first.title, "strong") + code(first.signature), width, "    ")
    for text in filter(None, (rule, first.note)):
        head += indent(wrap(text, width - 2))
    others = [each for each in found[1:] if each.library != "bare" or first.library != "numpy"]
    worked = draw_example(example, width - 2) if example else []
    return stacked(head, indent(_spellings(others, rule, width - 2)), indent(worked))


def draw_listing(found: Sequence[Spelling], width: int) -> Picture:
    sections = []
    for library, members in groupby(found, lambda each: each.library):
        spaces: dict[str, list[str]] = {}
        for each in members:
            spaces.setdefault(each.title.rpartition(".")[0], []).append(each.name)
        section = [
            ink(TITLES.get(library, library), "note") + dim(f"  {counted(sum(map(len, spaces.values())), 'name')}")
        ]
        for space, names in sorted(spaces.items()):
            lead = ink(f"{space}.  ", "dtype") if space else BLANK
            section += indent(wrap(lead + " ".join(sorted(names, key=str.lower)), width - 2, "  " if space else ""))
        sections.append(section)
    return stacked(*sections)


def draw_help(name: str | None, width: int) -> Picture:
    """Everything, a library, or one op. Empty if `name` is none of them."""
    if name is None:
        return draw_listing(every_spelling(), width)
    members = namespace_members(name)
    found = [] if members else look_up(name)
    return draw_op(found, width) if found else draw_listing(members, width)


def near_names(name: str) -> list[str]:
    return nearest(name, {each.title if "." in name else each.name for each in every_spelling()})


def _names(titles: Sequence[str]) -> str:
    """Names with each namespace written once: `np.{cos, sin}`."""
    spaces: dict[str, list[str]] = {}
    for title in sorted(titles):
        space, dot, name = title.rpartition(".")
        spaces.setdefault(space + dot, []).append(name)
    groups = [(space, ", ".join(names), bool(space) and len(names) > 1) for space, names in spaces.items()]
    return " ".join(f"`{space}{{{names}}}`" if braced else f"`{space}{names}`" for space, names, braced in groups)


def reference_page() -> str:
    """docs/ops.md."""
    parts = [
        "# Ops\n\nEvery function, method and class that tensorcli follows. `tensorcli ops NAME` shows one with its"
        " signature, its other\nspellings and a worked example. [Differences](differences.md) lists where it departs"
        " from the frameworks.\nThis page is made from the registry by `tensorcli ops --markdown > docs/ops.md`.\n"
    ]
    everything = every_spelling()
    numpy_rows = {id(each.entry) for each in everything if each.library == "numpy"}
    for library, members in groupby(everything, lambda each: each.library):
        rows: dict[str, list[str]] = {}
        for each in members:
            if library != "bare" or id(each.entry) not in numpy_rows:
                rows.setdefault(f"{each.rule} {each.note}".strip().replace("|", "\\|"), []).append(each.title)
        others = rows.pop("", [])
        parts.append(f"## {TITLES.get(library, library)}\n")
        if library == "bare":
            parts.append("Calculator input also has each NumPy name without `np.`.\n")
        table = sorted(f"| {_names(titles)} | {text} |" for text, titles in rows.items())
        parts.append("\n".join(["| names | rule and notes |", "|---|---|", *table, ""]))
        parts += [f"Also {_names(others)}.\n"] * bool(others)
    return "\n".join(parts)
