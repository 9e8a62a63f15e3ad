"""Tables from files. The rows and columns of a CSV file are counted; no other kind of file is read."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterable
from itertools import islice, zip_longest
from typing import Any

from tensorcli.binding.rows import Entry, Routine
from tensorcli.dialects.companions.models import ignored, unseen
from tensorcli.dialects.companions.pandas import cells
from tensorcli.dialects.companions.pandas.arrays import OPAQUE, TEXT
from tensorcli.dialects.companions.pandas.cells import Cells
from tensorcli.dialects.companions.pandas.frames import Frame
from tensorcli.dialects.companions.pandas.tables import COUNTING, Label, labels_in
from tensorcli.ops.files import CHECKED_TEXT_BYTES
from tensorcli.shapes import Size, smaller
from tensorcli.values import NotFollowed, disk, fail, unsupported
from tensorcli.values.arguments import require_read
from tensorcli.values.unknown import give_up

_SAMPLED_ROWS = 2000
_COMPRESSED = (".gz", ".bz2", ".zip", ".xz", ".zst", ".tar")
_FIELDS = {
    "gap": r"|#N/A|#N/A N/A|#NA|-?1\.#(IND|QNAN)|-?(NaN|nan)|<NA>|N/A|NA|NULL|None|n/a|null",
    "int64": r" *[-+]?[0-9]{1,18} *",
    OPAQUE: r" *[-+]?[0-9]+ *",
    "float64": r"(?i) *[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity) *",
    "bool": r"(?i)true|false",
}
# With one of these, the rows and columns are not simply the lines and their fields.
_PARSER_OPTIONS = (
    "skipinitialspace skipfooter na_values keep_default_na na_filter skip_blank_lines parse_dates date_format dayfirst"
    " compression thousands decimal lineterminator quotechar quoting escapechar comment encoding_errors on_bad_lines"
    " error_bad_lines delim_whitespace"
)


def _cells_of(fields: Iterable[str]) -> Cells:
    kinds = {next((kind for kind, form in _FIELDS.items() if re.fullmatch(form, field)), TEXT) for field in set(fields)}
    return cells.common(cells.GAPPED if kind == "gap" else kind for kind in kinds)


def _is_small_text(file: disk.OnDisk) -> bool:
    return not file.name.endswith(_COMPRESSED) and os.path.getsize(file.path) <= CHECKED_TEXT_BYTES


def _parsed(file: disk.OnDisk, sep: str, encoding: str, has_header: bool, names: list[Label] | None) -> Frame:
    try:
        with open(file.path, encoding=encoding, newline="") as lines:
            rows = (row for row in csv.reader(lines, delimiter=sep) if len(row) > 1 or "".join(row).strip(" \t"))
            header = next(rows, []) if has_header else []
            sample = list(islice(rows, _SAMPLED_ROWS))
            widths = [len(row) for part in (sample, rows) for row in part]
    except UnicodeError:
        hints = ["give read_csv the encoding= in which the file was saved"]
        message = f"{file.name} is not {encoding.removesuffix('-sig')} text"
        fail("value", message, hints=hints, raises="UnicodeDecodeError")
    except (OSError, LookupError, ValueError, csv.Error) as error:
        unsupported(f"{file.name} cannot be read: {error}")
    labels = names or [name or f"Unnamed: {n}" for n, name in enumerate(header)] or list(range(sum(widths[:1])))
    if (widest := max(widths, default=0)) > len(labels):
        message = f"a row of {file.name} has {widest} fields, and there are names for {len(labels)}"
        unsupported(message, "a title above the header needs skiprows=, and another separator needs sep=")
    if not labels or len(set(labels)) < len(labels) or "\0" in str(labels[0]) or "\ufeff" in str(labels[0]):
        unsupported(f"the first row of {file.name} does not give each column a name of its own")
    kinds = [_cells_of(fields[1:]) for fields in zip_longest([""] * len(labels), *sample, fillvalue="")]
    if len(widths) > len(sample):  # a later row may turn integers into floats
        kinds = list(map(cells.with_gaps, kinds))
    return Frame(len(widths), dict(zip(labels, kinds if sample else [OPAQUE] * len(labels))), index=COUNTING)


def _unread(file: object) -> Frame:
    """A table whose rows and columns the file decides."""
    frame = Frame(disk.size(file, "rows"), None, disk.size(file, "columns"), index=COUNTING)
    return frame._with(_file=disk.name_of(file) or "the file")


def _read_csv(
    file: object,
    sep: object,
    delimiter: object,
    header: object,
    names: object,
    index_col: object,
    usecols: object,
    dtype: object,
    nrows: Size | None,
    encoding: str | None,
    skiprows: object,
    **parser: object,
) -> object:
    """The rows and columns of the file if it is there, or else the columns that `names` or `usecols` give."""
    require_read("read_csv", parser, _PARSER_OPTIONS)
    if isinstance(header, list):
        unsupported("a header of several rows is not supported")
    sep, labels, found = delimiter or sep, labels_in(names), disk.find(file)
    frame = _unread(file)
    if labels and len(set(labels)) == len(labels):
        frame = Frame(frame._rows, dict.fromkeys(labels), index=COUNTING)
    plain = not parser and not skiprows and header in ("infer", 0, None) and (names is None or (labels and not usecols))
    if plain and isinstance(found, disk.OnDisk) and isinstance(sep, str) and len(sep) == 1 and _is_small_text(found):
        has_header = header == 0 or (header == "infer" and names is None)
        encoding = "utf-8-sig" if encoding is None or encoding.lower() in ("utf-8", "utf8") else encoding
        try:
            frame = _parsed(found, sep, encoding, has_header, labels)
        except NotFollowed as stopped:
            give_up(stopped)
    if nrows is not None:
        frame = frame._with(_rows=smaller(frame._rows, nrows))._cast(lambda own: cells.one_of([own, None]))
    if usecols is not None:
        frame = _used(frame, labels_in(usecols))
    if dtype is not None:
        frame = frame.astype(dtype)
    return frame if index_col is None or index_col is False else _indexed_by(frame, labels_in(index_col))


def _names(frame: Frame, keys: list[Label] | None) -> list[Label] | None:
    """The columns that `keys` give by name or by position, if that is known."""
    names = list(frame._columns) if frame._open_width is None else []
    if keys is None or any(isinstance(key, int) and not 0 <= key < len(names) for key in keys):
        return None
    return [names[key] if isinstance(key, int) else key for key in keys]


def _used(frame: Frame, keys: list[Label] | None) -> Any:
    """The columns keep the order of the file."""
    names = _names(frame, keys)
    if names is None:
        return frame._unnamed(len(set(keys)) if keys else None)
    picked = frame[list(dict.fromkeys(names))]
    if frame._open_width is None:
        return frame[[name for name in frame._columns if name in names]]
    return picked._with(_open_width=picked.shape[1])


def _indexed_by(frame: Frame, keys: list[Label] | None) -> Any:
    names = _names(frame, keys)
    if names is None:
        width = unseen() if keys is None else frame.shape[1] - len(keys)
        return frame._taken(frame._rows)._unnamed(width)._with(_file=frame._file)
    return frame.set_index(names)


_CSV = (
    "filepath_or_buffer: file, *, sep={!r}, delimiter=None, header='infer', names=None, index_col=None, usecols=None,"
    f" dtype=None, nrows=None, encoding=None, skiprows=None, {ignored('engine low_memory')}"
)

ROWS: list[Entry] = [
    Routine("read_csv", _read_csv, _CSV.format(",")),
    Routine("read_table", _read_csv, _CSV.format("\t")),
    Routine("read_excel", _unread, f"io: file, sheet_name=0, {ignored('header skiprows engine')}"),
]
