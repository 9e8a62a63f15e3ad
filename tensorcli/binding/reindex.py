"""Writes the registry's index from the rows: `python -m tensorcli.binding.reindex [LIBRARY...]`."""

from __future__ import annotations

import sys
from importlib import import_module
from pathlib import Path

from tensorcli.binding.registry import LIBRARIES, entries_of, index_file, module_order, package_name


def modules_of(name: str) -> list[str]:
    """A library's modules, relative to its package, which is "."."""
    found = ["."]
    for root in getattr(import_module(package_name(name)), "__path__", ()):
        files = (file.relative_to(root) for file in Path(root).rglob("[!_]*.py"))
        found += ["." + ".".join(file.with_suffix("").parts) for file in files]
    return sorted(found, key=module_order)


def index_text(name: str) -> str:
    homes: dict[str, str] = {}
    for module in modules_of(name):
        for path in entries_of(module, package_name(name)):
            homes.setdefault(path, module)
    return "".join(f"{path} {module}\n" for path, module in sorted(homes.items()))


if __name__ == "__main__":
    import_module("tensorcli.lang.interpreter")  # fills the table of builtins, which some models read
    for chosen in sys.argv[1:] or LIBRARIES:
        Path(index_file(chosen)).write_text(index_text(chosen), encoding="utf-8", newline="\n")
