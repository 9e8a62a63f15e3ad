"""Writes docs/diagnostics.md from the catalogue: `python -m tests.explain.reference`."""

from pathlib import Path

from tensorcli.diagnostics.catalogue import catalogue

PAGE = Path(__file__).parents[2] / "docs" / "diagnostics.md"

INTRODUCTION = """\
# Diagnostic codes

Every diagnostic has one of these codes. They are stable, so scripts can match on them. `tensorcli explain CODE`
describes one and runs its example. `# tensorcli: ignore[CODE]` silences a warning on its line.

This page is made from `tensorcli/diagnostics/catalogue.toml` by `python -m tests.explain.reference`.
"""
SECTIONS = {
    "error": ("Errors", "The program fails, unless the meaning says that the status is invalid."),
    "warning": (
        "Warnings",
        "The program runs, and is probably wrong. A few error codes are warnings when the failure is not certain.",
    ),
    "unsupported": ("Not followed", "tensorcli does not know the answer, and the status is incomplete."),
    "note": ("Notes", "These change neither the status nor the exit code."),
}


def row(code, entry):
    meaning, remedy = (text.replace("*", r"\*") for text in (entry.meaning, entry.remedy))
    return f"| `{code}` | {meaning} | {remedy} |"


def page():
    parts = [INTRODUCTION]
    for severity, (title, summary) in SECTIONS.items():
        rows = [row(code, entry) for code, entry in catalogue().items() if entry.severity == severity]
        parts += [f"## {title}\n", f"{summary}\n", "| code | meaning | remedy |\n|---|---|---|", *rows, ""]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
