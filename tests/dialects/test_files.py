"""Files that a checked program reads: as they lie on disk, as it has saved them, or not at all."""

import gzip
import os

import numpy as np
import pytest

from tensorcli.render.summary import draw_summary
from tensorcli.session import Session
from tensorcli.source import Source
from tests.support import check, findings, run, shapes

HEAD = "import os, numpy as np, pandas as pd, cv2\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("old.npy", np.zeros((4, 3)))
    return tmp_path


def test_a_saved_array_hides_the_one_on_disk_and_nothing_is_written():
    assert shapes(HEAD + "np.save('old', np.zeros((2, 5)))\ny = np.load('old.npy')")["y"] == [2, 5]
    assert np.load("old.npy").shape == (4, 3)


@pytest.mark.parametrize(
    "write",
    ["if np.random.rand() > 0.5: np.save('old.npy', np.zeros(2))", "np.save(input(), 1)", "open('old.npy', 'wb')"],
)
def test_a_file_that_may_have_been_written_is_not_read(write):
    assert check(HEAD + write + "\nnp.load('old.npy') @ np.ones(7)")["status"] == "incomplete"


def test_chdir_counts(folder):
    (folder / "inner").mkdir()
    np.save("inner/old.npy", np.zeros(6))
    assert shapes(HEAD + "os.chdir('inner')\ny = -np.load('old.npy')")["y"] == [6]


def test_archives_on_disk():
    np.savez("both.npz", a=np.zeros((2, 3)), b=np.ones(4))
    assert shapes(HEAD + "f = np.load('both.npz')\na, b = f.values()\nf.close()\na + 1") == {"a": [2, 3], "b": [4]}
    assert findings(check(HEAD + "np.load('both.npz')['c']")) == [("key", 2)]


def test_compressed_text_is_unpacked_up_to_the_limit(folder, monkeypatch):
    (folder / "table.gz").write_bytes(gzip.compress(b"1 2 3\n" * 400))
    program = HEAD + "y = np.loadtxt('table.gz') + 1"
    assert shapes(program)["y"] == [400, 3]
    monkeypatch.setattr("tensorcli.ops.files.CHECKED_TEXT_BYTES", 1000)
    assert "too large" in check(program)["diagnostics"][0]["message"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no FIFOs")
@pytest.mark.parametrize("reader", ["np.load", "np.loadtxt", "pd.read_csv"])
def test_a_fifo_is_not_opened(reader):
    os.mkfifo("pipe.csv")
    assert not findings(check(HEAD + f"{reader}('pipe.csv')"))
    assert "is not a file" in run("np.load('pipe.csv')")["diagnostics"][0]["message"]


@pytest.mark.parametrize(
    ("content", "options", "shape", "dtype"),
    [
        ("größe,b\n1,2\n".encode("latin-1"), "encoding='latin-1'", [1, 2], "int64"),
        ("größe,b\r\n1,2\r\n\r\n".encode("utf-8-sig"), "usecols=['größe']", [1, 1], "int64"),
        ("a\tb\n1\t2.5\n".encode("utf-16"), "sep='\\t', encoding='utf-16'", [1, 2], "float64"),
        (b",a,b\n0,1,NA\n1,3,4\n", "index_col=0", [2, 2], "float64"),
        (b"a,b\n1\n3,4\n", "", [2, 2], "float64"),
        (b"a\nTrue\nFalse\n", "", [2, 1], "bool"),
        (b"1,2,3\n4,5,6\n", "header=None, usecols=[2, 0], nrows=1, dtype='float32'", [1, 2], "float32"),
        (b"1,2\n4,5\n", "names=['a', 'b'], index_col='a'", [2, 1], "int64"),
    ],
)
def test_csv_files_as_pandas_reads_them(folder, content, options, shape, dtype):
    (folder / "t.csv").write_bytes(content)
    found = check(HEAD + f"y = pd.read_csv('t.csv', {options}).values")["variables"]["y"]
    assert (found["shape"], found["dtype"]) == (shape, dtype)


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        ("größe,b\n1,2\n".encode("latin-1"), "error", "encoding="),
        (b"Sales\nid,b\n1,2\n", "incomplete", "skiprows="),
        (b"id;b\n1;2\n", "error", "'id;b'"),
        (b"b,b\n1,2\n", "incomplete", "a name of its own"),
    ],
)
def test_an_irregular_csv_file_names_the_cause(folder, content, status, cause):
    (folder / "t.csv").write_bytes(content)
    report = check(HEAD + "pd.read_csv('t.csv')['b'].values")
    assert report["status"] == status
    assert cause in str(report["diagnostics"])


@pytest.mark.parametrize(
    ("program", "condition"),
    [
        ("df.values @ np.ones((8, 2))", "data.csv has 8 columns"),
        ("df.iloc[:, :-1].values @ np.ones((8, 2))", "data.csv has 9 columns"),
        ("df.drop(columns=['id', 'y']).values @ np.ones((8, 2))", "data.csv has 10 columns"),
        ("df['y'].values", "data.csv has a column 'y'"),
        ("np.ones((2, 100)) @ df.values", "data.csv has 100 rows"),
        ("cv2.imread('a.png', 0) @ np.ones((28, 2))", "a.png has 28 columns of pixels"),
        ("df.values.T @ pd.read_csv('b.csv').values", "rows(data.csv) = rows(b.csv)"),
    ],
)
def test_ok_says_what_an_unread_file_must_hold(program, condition):
    report = check(HEAD + "df = pd.read_csv('data.csv')\n" + program)
    assert report["status"] == "ok"
    assert condition in report["conditions"]


def test_the_summary_shows_the_condition():
    source = Source(HEAD + "pd.read_csv('data.csv').values @ np.ones((8, 2))", "program.py", python=True)
    assert str(draw_summary(Session(shapes_only=True).run(source), 80)[1]) == "  if data.csv has 8 columns"
