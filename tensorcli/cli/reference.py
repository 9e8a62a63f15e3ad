"""`ops`, as pictures, JSON or Markdown."""

from __future__ import annotations

from tensorcli.binding import registry
from tensorcli.cli.output import Output
from tensorcli.render.catalog import Spelling, every_spelling, look_up, namespace_members
from tensorcli.render.help import documented, draw_help, near_names, reference_page
from tensorcli.render.json_report import Json, to_json
from tensorcli.session import Report, Session
from tensorcli.source import Source


def _facts(found: Spelling) -> Json:
    facts = {"name": found.title, "library": found.library, "signature": found.signature}
    return facts | {"rule": found.rule, "note": found.note}


def _as_json(name: str | None) -> Json:
    members = every_spelling() if name is None else namespace_members(name)
    found = members or look_up(name or "")
    facts = {"ops": list(map(_facts, found))}
    if members:
        return to_json(Report("<ops>")) | facts
    rule, example = documented(found)
    report = Session().run(Source(example, "<ops>"))
    return to_json(report) | _facts(found[0]) | {"rule": rule, "example": example} | facts


def op_words() -> list[str]:
    """Every name, from the index alone, as people type it."""
    titles = (found.title(path) for found in map(registry.library, registry.LIBRARIES) for path in found.paths)
    plain = {title for title in titles if "._" not in title and "compat.v" not in title}
    return sorted(plain | {title.removeprefix("torch.") for title in plain if title.startswith("torch.nn.")})


def show_ops(name: str | None, markdown: bool, output: Output) -> None:
    if markdown:
        print(reference_page(), end="")
        return
    picture = draw_help(name, output.screen.width)
    if not picture:
        output.refuse("<ops>", f"there is no op named {name}", *near_names(name or ""))
        return
    output.screen.show(picture)
    if output.as_json:
        output.print_json(_as_json(name))
