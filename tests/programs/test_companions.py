"""pandas, scikit-learn and SciPy, as programs use them to prepare data. Each shape is what the real library gave."""

import pytest

from tests.support import check, findings, shapes

HEAD = """\
import numpy as np, pandas as pd, scipy.sparse, torch
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from sklearn.model_selection import train_test_split
"""
ROWS = "".join(f"0.5,1.5,{row},{row % 3},word\n" for row in range(20))


@pytest.fixture
def table(tmp_path, monkeypatch):
    """The start of a program that reads a file of 20 rows."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text("a,b,c,label,name\n" + ROWS)
    return HEAD + "df = pd.read_csv('table.csv')\n"


@pytest.mark.parametrize(
    ("program", "shape", "dtype"),
    [
        ("y = df.iloc[:, 0:3].values", [20, 3], "float64"),
        ("y = df.iloc[2:7, 3].values", [5], "int64"),
        ("y = df.loc[:, ['a', 'label']].to_numpy()", [20, 2], "float64"),
        ("y = df.drop(columns=['name', 'label']).astype('float32').values", [20, 3], "float32"),
        (
            "df.drop('name', axis=1, inplace=True)\ndf.pop('c')\ndf['d'] = df.a\ny = np.array(df)",
            [20, 4],
            "float64",
        ),
        ("y = df[df['c'] > 3][['a']].values", [None, 1], "float64"),
        ("y = np.log(df['a']).values", [20], "float64"),
        ("y = StandardScaler().fit_transform(train_test_split(df[['a', 'c']], test_size=0.25)[0])", [15, 2], "float64"),
        ("y = pd.concat([df, df])['label'].values", [40], "int64"),
    ],
)
def test_a_file_that_is_there_gives_rows_and_columns(table, program, shape, dtype):
    report = check(table + program)
    assert report["status"] == "ok"
    assert report["variables"]["y"] == {"kind": "tensor", "shape": shape, "dtype": dtype}


@pytest.mark.parametrize(
    ("program", "code"),
    [
        ("df['Label']", "key"),
        ("df[:, 0]", "index-type"),
        ("MinMaxScaler().fit_transform(df['a'])", "rank"),
        ("pd.DataFrame(np.zeros((4, 3, 1)))", "rank"),
        ("pd.DataFrame(np.zeros((4, 3)), columns=['a', 'b'])", "features"),
        ("pd.DataFrame({'id': np.arange(4), 'score': [1, 2, 3]})", "sample-count"),
    ],
)
def test_mistakes_with_tables(table, program, code):
    assert findings(check(table + program)) == [(code, 5)]


def test_a_missing_file_has_the_columns_that_the_program_picks():
    program = HEAD + "df = pd.read_csv('absent.csv')\ny = (df[['a', 'b']].values / 2) @ np.ones(({}, 4))"
    assert shapes(program.format(2))["y"] == [None, 4]
    assert findings(check(program.format(3))) == [("matmul-size", 5)]


def test_the_columns_of_a_missing_file_may_be_integers():
    assert shapes(HEAD + "y = np.eye(3)[pd.read_csv('absent.csv')['label'].values]")["y"] == [None, 3]


def test_a_scaler_leaves_the_dtype_of_unknown_data_open():
    program = HEAD + "x = MinMaxScaler().fit_transform(np.load('absent.npy'))\ntorch.nn.Linear(3, 1)(torch.tensor(x))"
    assert check(program)["status"] == "incomplete"


@pytest.mark.parametrize(
    ("program", "shape"),
    [
        ("y = MinMaxScaler().fit(np.ones((9, 1))).inverse_transform(np.ones((5, 3)))", [5, 3]),
        (
            "from sklearn.datasets import fetch_openml\n"
            "y = fetch_openml('mnist_784', as_frame=False).data.reshape(-1, 28, 28) / 255",
            [70000, 28, 28],
        ),
        ("y = PolynomialFeatures(2).fit_transform(np.ones((5, 3)))", [5, 10]),
        ("y = scipy.sparse.csr_matrix(np.eye(4, 3)).T.dot(np.ones((4, 2)))", [3, 2]),
        (
            "from sklearn.feature_extraction.text import TfidfVectorizer\n"
            "y = TfidfVectorizer().fit_transform(['aa bb cc', 'bb dd']).toarray()",
            [2, 4],
        ),
        (
            "from sklearn import decomposition, pipeline\n"
            "y = pipeline.make_pipeline(StandardScaler(), decomposition.PCA(2)).fit_transform(np.ones((10, 4)))",
            [10, 2],
        ),
    ],
)
def test_shapes(program, shape):
    assert shapes(HEAD + program)["y"] == shape
