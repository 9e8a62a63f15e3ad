"""Arguments and exit codes."""

from __future__ import annotations

import json
import sys


def main() -> None:
    from tensorcli.render.json_report import to_json
    from tensorcli.session import EXIT_CODES, Session
    from tensorcli.source import Source
    from tensorcli.source.files import read_sources

    command, *words = (word for word in sys.argv[1:] if word not in ("--json", "--"))
    programs = [[Source("\n".join(words))]] if command == "eval" else [read_sources(path) for path in words]
    code = 0
    for sources in programs:
        report = Session(shapes_only=command == "check").run(*sources, keep_going="--keep-going" in sys.argv)
        print(json.dumps(to_json(report)))
        code = max(code, EXIT_CODES[report.status])
    sys.exit(code)
