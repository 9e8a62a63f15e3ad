"""The JSON reports of a check, in the formats that CI systems and editors read."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from tensorcli import __version__
from tensorcli.diagnostics.catalogue import catalogue
from tensorcli.render.ink import visible
from tensorcli.render.json_report import Json

_LEVELS = {"error": "error", "warning": "warning", "unsupported": "note"}


def findings(reports: Iterable[Json]) -> Iterator[tuple[str, Json]]:
    """Each diagnostic but the notes, once, with the file of the report that has it."""
    seen = set()
    for report in reports:
        for found in report["diagnostics"]:
            if found["severity"] != "note" and (key := identity(report["file"], found)) not in seen:
                seen.add(key)
                yield report["file"], found


def identity(home: str, found: Json) -> tuple[object, ...]:
    """The same for a finding in a module, through whichever file it was met."""
    path = os.path.realpath(found.get("file", home))
    return path, found.get("cell"), found["line"], found["column"], found["code"], found["severity"]


def _path(home: str, place: Json) -> str:
    path: str = place.get("file", home)
    is_below = os.path.abspath(path).startswith(os.path.join(os.getcwd(), ""))
    return (os.path.relpath(path) if is_below else path).replace(os.sep, "/")


def _where(home: str, place: Json) -> str:
    cell = [f"cell {place['cell']}"] if "cell" in place else []
    return ":".join([_path(home, place), *cell, *(str(place[key]) for key in ("line", "column") if place[key])])


def _details(home: str, found: Json) -> list[str]:
    causes = [f"cause: {_where(home, cause)}: {cause['message']}" for cause in found["causes"][:1]]
    fixes = [f"fix ({'safe' if fix['safe'] else 'unsafe'}): {fix['title']}" for fix in found["fixes"][:1]]
    return [*causes, *fixes, *(f"hint: {hint}" for hint in found["hints"])]


def concise(reports: Iterable[Json]) -> str:
    rows = (f"{_where(home, f)}: {f['severity']}[{f['code']}]: {f['message']}" for home, f in findings(reports))
    return "".join(f"{visible(row)}\n" for row in rows)


def github(reports: Iterable[Json]) -> str:
    """Workflow commands. Users' text is escaped, so that it cannot start another."""

    def escaped(text: str, also: str = "") -> str:
        return "".join(quote(sign) if sign in f"%\r\n{also}" else sign for sign in visible(text, "\n"))

    rows = []
    for home, found in findings(reports):
        facts: Json = {"title": f"tensorcli ({found['code']})", "file": _path(home, found)}
        if found["line"] and "cell" not in found:  # a cell's lines are not the file's
            facts |= {"line": found["line"], "col": found["column"] or 1}
        properties = ",".join(f"{key}={escaped(str(value), ':,')}" for key, value in facts.items())
        lines = [f"{_where(home, found)}: {found['message']}", *_details(home, found)]
        text = escaped("\n".join(map(visible, lines)))
        rows.append(f"::{_LEVELS[found['severity']].replace('note', 'notice')} {properties}::{text}\n")
    return "".join(rows)


def _location(home: str, place: Json) -> Json:
    located: Json = {"artifactLocation": {"uri": quote(os.fsencode(_path(home, place)))}}
    if place["line"] and "cell" not in place:
        keys = {"line": "startLine", "column": "startColumn", "end_line": "endLine", "end_column": "endColumn"}
        located["region"] = {name: place[key] for key, name in keys.items() if place.get(key)}
    return located


def _sarif_fix(home: str, fix: Json) -> Json:
    changes: dict[str, Json] = {}
    for edit in fix["edits"]:
        place = _location(home, edit)
        change = changes.setdefault(
            _path(home, edit), {"artifactLocation": place["artifactLocation"], "replacements": []}
        )
        change["replacements"].append({"deletedRegion": place["region"], "insertedContent": {"text": edit["text"]}})
    facts = {"description": {"text": fix["title"]}, "artifactChanges": list(changes.values())}
    return facts | {"properties": {"safe": fix["safe"]}}


def _sarif_text(text: str) -> Json:
    """Users' text must not make a link."""
    return {"text": text.replace("[", "\\[").replace("]", "\\]") if "](" in text else text}


def _sarif_result(home: str, found: Json) -> Json:
    cell = f"cell {found['cell']}, line {found['line']}: " if "cell" in found else ""
    return {
        "ruleId": found["code"],
        "level": _LEVELS[found["severity"]],
        "message": _sarif_text(cell + found["message"]),
        "locations": [{"physicalLocation": _location(home, found)}],
        "relatedLocations": [
            {"id": number, "physicalLocation": _location(home, cause), "message": _sarif_text(cause["message"])}
            for number, cause in enumerate(found["causes"])
        ],
        "fixes": [_sarif_fix(home, fix) for fix in found["fixes"] if all("cell" not in edit for edit in fix["edits"])],
    }


def sarif(reports: Iterable[Json]) -> str:
    results = [_sarif_result(home, found) for home, found in findings(reports)]
    rules = [
        {"id": code, "shortDescription": {"text": entry.meaning}, "help": {"text": entry.remedy}}
        for code, entry in catalogue().items()
        if any(result["ruleId"] == code for result in results)
    ]
    driver = {"name": "tensorcli", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


FORMATS = {"concise": concise, "github": github, "sarif": sarif}
