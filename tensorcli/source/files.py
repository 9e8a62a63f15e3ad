"""Reading programs from files, and writing edits back."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Iterable, Sequence
from importlib.util import decode_source

from tensorcli.source.parsing import MAX_CHARACTERS
from tensorcli.source.text import Edit, Source, SourceError

MAX_NOTEBOOK_BYTES = 200_000_000  # most of a notebook is its saved output


def read_sources(path: str) -> list[Source]:
    """The program at `path`, or on standard input for "-". A notebook gives one source for each code cell."""
    if path == "-":
        return [Source(_text(sys.stdin.buffer.read(MAX_CHARACTERS + 1), "the input", MAX_CHARACTERS), "<stdin>")]
    suffix = os.path.splitext(path)[1].lower()
    limit = MAX_NOTEBOOK_BYTES if suffix == ".ipynb" else MAX_CHARACTERS
    try:
        with open(path, "rb") as file:
            text = _text(file.read(limit + 1), path, limit)
    except OSError as error:
        raise SourceError("unreadable", f"{path} cannot be read: {error.strerror}") from None
    return _cells(text, path) if suffix == ".ipynb" else [Source(text, path, python=suffix == ".py", path=path)]


def _text(data: bytes, name: str, limit: int) -> str:
    if len(data) > limit:
        raise SourceError("limit", f"{name} is past the source size limit of {limit:,} bytes")
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeError, LookupError):
        message = f"{name} has undecodable bytes: save it as UTF-8, or declare its encoding in a `# coding:` line"
        raise SourceError("unreadable", message) from None


def _cells(text: str, path: str) -> list[Source]:
    import json

    try:
        notebook = json.loads(text)
        if "worksheets" in notebook:
            message = f"{path} is a notebook of the old nbformat 3: convert it with `jupyter nbconvert --to notebook`"
            raise SourceError("unreadable", message)
        cells = [
            Source("".join(cell["source"]), path, python=True, path=path, cell=number)
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, LookupError, TypeError, RecursionError):
        message = f"{path} is not a whole notebook of format 4: it may be cut short, or have a merge conflict"
        raise SourceError("unreadable", message) from None
    return cells or [Source("", path, python=True, path=path)]


def write_edits(edits: Iterable[Edit]) -> None:
    """Applies `edits` to their files. Each is replaced atomically, and keeps its encoding, line ends and mode."""
    by_path: dict[str, list[Edit]] = {}
    for edit in edits:
        if edit.source.path is None:
            raise SourceError("usage", "only a file can be fixed in place")
        by_path.setdefault(edit.source.path, []).append(edit)
    for path, own in by_path.items():
        now = {source.cell: source.text for source in read_sources(path)}
        if any(now.get(edit.source.cell) != edit.source.text for edit in own):
            raise SourceError("unreadable", f"{path} has changed since it was checked")
        try:
            open(path, "r+b").close()  # replacing it would get around a file that is read-only
            text, encoding = _saved_text(path)
            apply = _edited_text if own[0].source.cell is None else _edited_notebook
            replace_file(path, apply(text, own).encode(encoding))
        except OSError as error:
            raise SourceError("unreadable", f"{path} cannot be written: {error.strerror}") from None


def as_saved(source: Source, edits: Sequence[Edit]) -> tuple[str, str, str]:
    """The text of `source` before and after `edits`, with its file's line ends and byte-order mark; its encoding."""
    own = [edit for edit in edits if edit.source is source]
    if source.path is None or source.cell is not None or not os.path.isfile(source.path):
        return source.text, source.edited(own).text, "utf-8"
    text, encoding = _saved_text(source.path)
    mark = "\ufeff" * (encoding == "utf-8-sig")
    return mark + text, mark + _edited_text(text, own), encoding.removesuffix("-sig")


def _saved_text(path: str) -> tuple[str, str]:
    from tokenize import detect_encoding

    with open(path, "rb") as file:
        data = file.read()
    encoding, _ = detect_encoding(io.BytesIO(data).readline)
    return data.decode(encoding), encoding


def _edited_text(text: str, edits: Sequence[Edit]) -> str:
    lines = [*io.StringIO(text, newline=""), ""]
    line_end = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    for edit in sorted(edits, key=lambda edit: -edit.start):
        positions = map(edit.source.position, (edit.start, edit.end))
        start, end = (sum(map(len, lines[: line - 1])) + column - 1 for line, column in positions)
        text = text[:start] + edit.text.replace("\n", line_end) + text[end:]
    return text


def _edited_notebook(text: str, edits: Sequence[Edit]) -> str:
    import json

    for source in {edit.source for edit in edits}:
        start, end = _json_span(text, ("cells", (source.cell or 0) - 1, "source"))
        old, code = text[start:end], source.edited(edits).text
        escaped = text.isascii() and "\\u" in text
        if old.startswith("["):
            # Each line keeps its spelling, and the list its layout.
            spellings = {json.loads(item): item for item in re.findall(r'"(?:[^"\\]|\\.)*"', old)}
            opening, closing = old[: old.index('"')], old[old.rindex('"') + 1 :]
            separator = "," + (opening[1:] or " " * text.startswith(" ", start - 1))
            lines = io.StringIO(code, newline="")
            items = (spellings.get(line) or json.dumps(line, ensure_ascii=escaped) for line in lines)
            new = opening + separator.join(items) + closing
        else:
            new = json.dumps(code, ensure_ascii=escaped)
        text = text[:start] + new + text[end:]
    return text


def _json_span(text: str, path: Sequence[str | int]) -> tuple[int, int]:
    """Where the value at `path` starts and ends in the JSON `text`."""
    import json

    decode, gap = json.JSONDecoder().raw_decode, re.compile(r"[\s,:]*")

    def after(position: int) -> int:
        found = gap.match(text, position)
        return found.end() if found else position

    at = after(0)
    for step in path:
        at, position = after(at + 1), 0
        while True:
            key, at = decode(text, at) if isinstance(step, str) else (position, at)
            at = after(at)
            if key == step:
                break
            at, position = after(decode(text, at)[1]), position + 1
    return at, decode(text, at)[1]


def replace_file(path: str, data: bytes) -> None:
    import shutil
    import tempfile

    target = os.path.realpath(path)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target)) as folder:
        draft = os.path.join(folder, "draft")
        with open(draft, "wb") as file:
            file.write(data)
        shutil.copymode(target, draft)
        os.replace(draft, target)
