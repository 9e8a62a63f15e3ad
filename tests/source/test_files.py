import json

import pytest

from tensorcli.source import Edit, Source, SourceError
from tensorcli.source.files import read_sources, write_edits

PROGRAM = "# 形状\nsize = 400\nprint(size)\n"

SAVED = {
    "plain": PROGRAM.encode(),
    "bom-crlf": PROGRAM.replace("\n", "\r\n").encode("utf-8-sig"),
    "mixed-line-ends": PROGRAM.replace("\n", "\r\n", 1).encode(),
    "declared-gbk": f"# coding: gbk\n{PROGRAM}".encode("gbk"),
}


def edit_of(source, old, new):
    start = source.text.index(old)
    return Edit(source, start, start + len(old), new)


@pytest.mark.parametrize("variant", SAVED)
def test_a_fix_changes_nothing_else(tmp_path, variant):
    path = tmp_path / "model.py"
    path.write_bytes(SAVED[variant])
    path.chmod(0o750)
    (source,) = read_sources(str(path))
    write_edits([edit_of(source, "400", "1600")])
    assert path.read_bytes() == SAVED[variant].replace(b"400", b"1600")
    assert path.stat().st_mode & 0o777 == 0o750
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_that_changed_meanwhile_is_not_written(tmp_path):
    path = tmp_path / "model.py"
    path.write_text(PROGRAM)
    (source,) = read_sources(str(path))
    path.write_text("size = 1\n")
    with pytest.raises(SourceError, match="has changed"):
        write_edits([edit_of(source, "400", "1600")])
    assert path.read_text() == "size = 1\n"


def test_a_notebook_is_read_and_fixed_by_cell(tmp_path):
    path = tmp_path / "model.ipynb"
    cells = [{"cell_type": "markdown", "source": ["400"]}, {"cell_type": "code", "source": ["a = 1\n", "b = 400"]}]
    path.write_text(json.dumps({"cells": cells}))
    (source,) = read_sources(str(path))
    assert (source.cell, source.text) == (2, "a = 1\nb = 400")
    write_edits([edit_of(source, "400", "1600")])
    assert [cell["source"] for cell in json.loads(path.read_text())["cells"]] == [["400"], ["a = 1\n", "b = 1600"]]


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.py", PROGRAM.encode("gbk"), "save it as UTF-8"),
        ("a.py", PROGRAM.encode("utf-16"), "save it as UTF-8"),
        ("a.ipynb", b'{"cells": [', "not a whole notebook"),
    ],
)
def test_an_unreadable_file_names_the_cause(tmp_path, name, data, words):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(SourceError, match=words):
        read_sources(str(tmp_path / name))


def test_notebook_commands_in_a_notebook_need_no_note():
    source = Source("%matplotlib inline\nx = 1", python=True, cell=1)
    assert (len(source.tree.body), source.repairs) == (2, [])
