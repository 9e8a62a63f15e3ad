"""Where a Python keeps its packages, and their text. All is read from files: that Python is never started."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from glob import glob
from itertools import islice
from pathlib import Path

from tensorcli.source.parsing import MAX_CHARACTERS
from tensorcli.source.text import Source

SAMPLED_MODULES = 100
PROJECT_MODULES = 500
LISTED_ENTRIES = 20_000

_LAYOUTS = ("lib*/python{}/site-packages", "local/lib/python{}/dist-packages", "lib/python3/dist-packages")
_IMPORTS_TENSORS = re.compile(
    r"\n(?:try:\s+)?(?:from|import) (?:torch|torchvision|timm|tensorflow|keras|jax|flax|einops)\b"
)
_SUBCLASS = re.compile(r"(?m)^class \w+\(([\w.]+).*\n((?:[ \t].*\n|\n)*)")
_USES_TENSORS = re.compile(r"\b(?:torch|nn|tf|keras)\.")


class LibrarySource(Source):
    """A module of an installed package. Its comments and annotations declare nothing."""

    commented: frozenset[int] = frozenset()

    def __init__(self, text: str, path: str, name: str) -> None:
        super().__init__(text, name, python=True, path=path)
        self.library = name.partition("/")[0].removesuffix(".py")


def _text(path: str | Path, limit: int = MAX_CHARACTERS) -> str:
    """What cannot be read is as good as empty: nothing is found in it."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(limit)


def _under(prefix: Path, version: str) -> list[Path]:
    patterns = [*(layout.format(version) for layout in _LAYOUTS), "Lib/site-packages"]
    return [folder for pattern in patterns for folder in sorted(prefix.glob(pattern))]


def site_folders(python: str) -> list[str]:
    """Where `python` finds installed packages, with the paths that `.pth` files add. Their code is passed over."""
    program, real = Path(python).absolute(), Path(python).resolve()
    settings = _text(program.parent.parent / "pyvenv.cfg")
    version = next(iter(re.findall(r"3\.\d+", real.name)), "3*")
    sites = _under(program.parent.parent, "3*") if settings else []
    if not settings or re.search(r"include-system-site-packages *= *true", settings):
        base = real.parent.parent if real.parent.name == "bin" else real.parent
        system = _under(base, version)
        sites += _under(Path.home() / ".local", version) + system if system else []
    folders = []
    for site in sites:
        lines = (line.rstrip() for file in sorted(site.glob("*.pth")) for line in _text(file).splitlines())
        folders += [site, *(site / line for line in lines if line and not line.startswith(("#", "import ")))]
    return list(dict.fromkeys(os.path.normpath(folder) for folder in folders if os.path.isdir(folder)))


def pip_targets() -> list[str]:
    """The folders on PYTHONPATH that pip has filled."""
    given = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return [os.path.abspath(folder) for folder in given if glob("*.dist-info", root_dir=folder)]


def _may_be_package(entry: os.DirEntry[str]) -> bool:
    named = entry.name.isidentifier() and entry.name != "__pycache__"
    return named and entry.is_dir(follow_symlinks=False) and os.access(entry, os.R_OK)


def modules_in(stem: str) -> Iterator[str]:
    """The files of the package or the module at `stem`, outermost first."""
    if os.path.isfile(f"{stem}.py"):
        yield f"{stem}.py"
    folders = [stem] if os.path.isdir(stem) and os.access(stem, os.R_OK) else []
    left = LISTED_ENTRIES  # a project may hold its data too
    for folder in folders:
        with os.scandir(folder) as listing:
            entries = sorted(islice(listing, left), key=lambda entry: entry.name)
        left -= len(entries)
        for entry in entries:
            if entry.name.endswith(".py"):
                yield entry.path
            elif _may_be_package(entry):
                folders.append(entry.path)


def is_about_tensors(stem: str) -> bool:
    """Whether a fifth of its first modules import a framework. A logger or a plotter has an adapter at most."""
    heads = ["\n" + _text(path, 8192) for path in islice(modules_in(stem), SAMPLED_MODULES)]
    return 5 * sum(bool(_IMPORTS_TENSORS.search(head)) for head in heads) >= max(len(heads), 1)


@lru_cache(maxsize=16)
def extended_in(project: str) -> frozenset[str]:
    """The packages from which `project` takes a base for a class with tensor code. Such a one runs that code."""
    found = set()
    for text in map(_text, islice(modules_in(project), PROJECT_MODULES)):
        for base, body in _SUBCLASS.findall(text):
            if _USES_TENSORS.search(body):
                name = base.partition(".")[0]
                found.update(re.findall(rf"(?m)^from (\w+)[\w.]* import .*\b{name}\b", text) or [name])
    return frozenset(found)


def library_source(path: str, site: str) -> LibrarySource:
    """Trees never change, so the files of a check and the trials of a fix share them."""
    return _source(path, site, os.path.isfile(path) and os.stat(path).st_mtime_ns)


@lru_cache(maxsize=4096)
def _source(path: str, site: str, changed: int) -> LibrarySource:
    return LibrarySource(_text(path), path, path.removeprefix(site).lstrip(os.sep).replace(os.sep, "/"))
