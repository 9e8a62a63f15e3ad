"""A folder as one project: its findings once each, what hides most from the check, and its files."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tensorcli.diagnostics.catalogue import catalogue
from tensorcli.render.annotations import identity
from tensorcli.render.ink import Picture, dim, ink, wrap
from tensorcli.render.json_report import Json
from tensorcli.render.layout import indent, stacked
from tensorcli.render.summary import draw_never_called, draw_totals
from tensorcli.render.words import counted

MAX_BLOCKERS = 5
MAX_FILES = 20  # with no finding, that get a line each


class Outcome(NamedTuple):
    """The check of one file, as plain data that another process can make."""

    facts: Json
    entered: set[tuple[str, str]]  # the real path and the name of each function that it ran, in any module
    imports_tensors: bool
    pictures: list[Picture]  # of its errors and warnings
    summary: Picture

    @property
    def is_idle(self) -> bool:
        """Nothing is wrong with it, but that it does no tensor operation by itself."""
        return [found["code"] for found in self.facts["diagnostics"] if found["severity"] != "note"] == [
            "nothing-checked"
        ]

    @property
    def has_tensor_code(self) -> bool:
        return self.imports_tensors or not self.is_idle


def together(outcomes: Sequence[Outcome], width: int) -> list[Outcome]:
    """Each file gets the credit for what the others ran of it."""
    callers: dict[str, dict[str, Json]] = defaultdict(dict)  # by module, then by function
    for outcome in sorted(outcomes, key=lambda outcome: outcome.facts["status"] != "ok"):
        for path, name in sorted(outcome.entered) if outcome.facts.get("operations") else ():
            callers[path].setdefault(name, outcome.facts)
    credited = []
    for outcome in outcomes:
        facts, called = dict(outcome.facts), callers[os.path.realpath(outcome.facts["file"])]
        summary = outcome.summary
        if "never_called" in facts:
            facts["never_called"] = [name for name in facts["never_called"] if name not in called]
        if outcome.is_idle and called:
            caller = max(called.values(), key=lambda each: each["status"] != "ok")
            mark = ink("?", "unsupported")
            if caller["status"] == "ok":
                mark, facts["status"] = ink("✓", "good"), "ok"
                facts["diagnostics"] = [found for found in facts["diagnostics"] if found["severity"] == "note"]
            summary = wrap(mark + " " + ink(facts["file"], "strong") + f": followed from {caller['file']}", width, "  ")
        credited.append(outcome._replace(facts=facts, summary=summary))
    return credited


def _blockers(outcomes: Sequence[Outcome], width: int) -> Picture:
    stopped: dict[str, dict[str, Json]] = defaultdict(dict)  # by message, then by file
    for outcome in outcomes:
        for found in outcome.facts["diagnostics"]:
            if found["severity"] == "unsupported":
                stopped[found["message"].removeprefix("not checked, because ")].setdefault(outcome.facts["file"], found)
    picture = [ink("what hides most", "unsupported")] * bool(stopped)
    for message, files in sorted(stopped.items(), key=lambda pair: -len(pair[1]))[:MAX_BLOCKERS]:
        home, found = next(iter(files.items()))
        where = found.get("file", home) + (f":{found['line']}" if found["line"] and "cell" not in found else "")
        picture += indent(
            wrap(ink(counted(len(files), "file"), "strong") + f": {message}" + dim(f" ({where})"), width - 2, "  ")
        )
        picture += indent(wrap(dim("; ".join(catalogue()[found["code"]].hints)), width - 4), 4)
    more = len(stopped) - MAX_BLOCKERS
    return picture + indent([dim(f"and {more} more; check one file to see all of its own").cut(width - 2)] * (more > 0))


def draw_project(outcomes: Sequence[Outcome], width: int) -> Picture:
    listed = [outcome for outcome in outcomes if outcome.has_tensor_code]
    seen: set[tuple[object, ...]] = set()
    parts: list[Picture] = []
    rest: list[Picture] = []
    for outcome in listed:
        facts = outcome.facts
        found = (each for each in facts["diagnostics"] if each["severity"] in ("error", "warning"))
        new = {
            key: picture
            for each, picture in zip(found, outcome.pictures)
            if (key := identity(facts["file"], each)) not in seen
        }
        seen |= new.keys()
        idle = facts.get("never_called", []) if facts["status"] in ("ok", "incomplete") else []
        summary = outcome.summary + draw_never_called(idle, width)
        if outcome.pictures:
            parts += [*new.values(), summary]
        else:
            rest.append(summary)
    files = [row for summary in rest for row in summary] if len(rest) <= MAX_FILES else []
    statuses = Counter(outcome.facts["status"] for outcome in listed)
    return stacked(*parts, _blockers(listed, width), files) + draw_totals(statuses, width, len(outcomes) - len(listed))
