"""Programs whose objects, settings or data come from code that is not followed."""

import pytest

from tensorcli.engine.checking import Settings, check_file
from tests.support import check, findings

START = "import torch\nfrom torch import nn\nimport outside\n"

# Each fails with a width of 5, and passes with one of 4.
BUGS = {
    "one of two models": """
model = nn.Linear(3, 4) if outside.flag else nn.Sequential(nn.Linear(3, 4), nn.ReLU())
nn.Linear({}, 2)(model(torch.zeros(3)))
""",
    "one of two data sets": """
from torch.utils.data import DataLoader, TensorDataset
data = TensorDataset(torch.zeros(64, 4)) if outside.flag else TensorDataset(torch.ones(64, 4))
for (x,) in DataLoader(data, batch_size=8):
    nn.Linear({}, 2)(x)
""",
    "the best so far": """
best = None
for score in outside.scores():
    if score > 0:
        best = torch.zeros(4)
nn.Linear({}, 2)(best.float())
""",
    "settings from a checkpoint": """
from dataclasses import dataclass
@dataclass
class Config:
    width: int = 8
    depth: int = 2
config = Config(**torch.load("absent.pt")["config"])
block = lambda: nn.Sequential(nn.Linear(config.width, 4 * config.width), nn.Linear({} * config.width, config.width))
x = torch.zeros(config.width)
for layer in nn.ModuleList([block() for _ in range(config.depth)]):
    x = layer(x)
""",
    "a loader that starts again": """
loader = torch.utils.data.DataLoader(torch.zeros(outside.count(), 4), batch_size=8, drop_last=True)
batches = iter(loader)
for step in range(1000):
    try:
        x = next(batches)
    except StopIteration:
        batches = iter(loader)
        x = next(batches)
nn.Linear({}, 2)(x)
""",
    "an iterator around another": """
class Watched:
    def __init__(self, items):
        self.items, self.done = iter(items), False
    def __iter__(self):
        return self
    def __next__(self):
        try:
            return next(self.items)
        except StopIteration:
            self.done = True
            raise
for word in (watched := Watched(outside.words())):
    pass
assert watched.done
nn.Linear({}, 2)(torch.zeros(4))
""",
    "a distribution of open data": """
chances = torch.distributions.Categorical(logits=nn.Linear(3, 4)(outside.batch()))
nn.Linear({}, 2)(chances.probs)
chances.log_prob(chances.sample())
""",
    "rows that are sorted into groups": """
groups = [[] for _ in range(3)]
for row in torch.randn(500, 4):
    groups[int(row[:3].argmax())].append(row)
nn.Linear({}, 2)(torch.stack(groups[1]))
""",
    "a label that is ignored": """
nn.CrossEntropyLoss(ignore_index=outside.pad)(torch.zeros(4, 3), torch.full(({},), 7))
""",
    "a handler for a lack of memory": """
try:
    nn.Linear({}, 2)(torch.zeros(4))
except torch.cuda.OutOfMemoryError:
    pass
""",
}


@pytest.mark.parametrize("text", BUGS.values(), ids=BUGS)
def test_the_bug_is_found_and_only_the_bug(text):
    assert check(START + text.format(5))["status"] == "error"
    report = check(START + text.format(4))
    assert not findings(report) and not findings(report, "warning")


UNSURE = {
    "only one model fails": "(nn.Linear(3, 4) if outside.flag else nn.Linear(2, 4))(torch.zeros(3))",
    "it may be None": "x = torch.zeros(3) if outside.flag else None\nx.sum()",
    "an op may take None": """
bias = torch.zeros(9) if outside.flag else None
nn.functional.linear(torch.zeros(3), torch.zeros(4, 3), bias)
""",
    "an unknown base defines equality": """
class Task(outside.Enum):
    ONE = "one"
assert Task("one") == Task.ONE
""",
    "an object that changes in a loop": """
layer = nn.Linear(3, 3)
for width in outside.widths():
    layer = nn.Linear(width, 3)
layer(torch.zeros(7))
""",
}


@pytest.mark.parametrize("text", UNSURE.values(), ids=UNSURE)
def test_what_may_go_either_way_is_incomplete(text):
    assert check(START + text)["status"] == "incomplete"


RUNNER = """
class Job:
    def run(self):
        return self.step(self.width)
def finish(result):
    raise RuntimeError("no job was started")
"""
JOB = (
    "import runner, torch\nclass Mine(runner.Job):\n    width = {}\n    def step(self, n):\n        {}\nMine().run()\n"
)


@pytest.mark.parametrize(
    ("program", "status"),
    [
        (JOB.format(4, "torch.zeros(n) + torch.zeros(4)"), "ok"),
        (JOB.format(5, "torch.zeros(n) + torch.zeros(4)"), "error"),
        (JOB.format(4, "torch.zeros(n)") + "runner.finish(torch.zeros(1))", "incomplete"),
        (JOB.format(4, "print(n)") + "torch.zeros(Mine().run()) + 1", "incomplete"),
    ],
)
def test_a_package_is_followed_if_it_gives_tensor_code_a_base(tmp_path, monkeypatch, program, status):
    (tmp_path / "site/runner-1.dist-info").mkdir(parents=True)
    (tmp_path / "site/runner.py").write_text(RUNNER)
    (tmp_path / "project").mkdir()
    (tmp_path / "project/train.py").write_text(program)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    assert check_file(str(tmp_path / "project/train.py"), Settings()).status == status


TOKENS = """
import random, torch
from torch.utils.data import DataLoader, Dataset
data = torch.tensor([1 for letter in open("unread.txt").read()])
"""
WINDOWS = """
class Windows(Dataset):
    def __len__(self): return {}
    def __getitem__(self, i): return data[{}]
for y in DataLoader(Windows(), batch_size=4, shuffle=True, drop_last=True): pass
"""


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        (WINDOWS.format("len(data) - 8", "i + 1 : i + 9"), [4, 8]),
        (WINDOWS.format("(len(data) - 1) // 8", "i * 8 : (i + 1) * 8 + 1"), [4, 9]),
        ("i = random.randint(0, len(data) - 8)\ny = data[i : i + 8]", [8]),
        ("i = random.randint(0, len(data) - 7)\ny = data[i : i + 8]", [None]),
        ("y = torch.stack([data[i - 8 : i] for i in range(8, len(data))])", [None, 8]),
        ("y = torch.stack([data[i : i + 8] for i in range(0, len(data) - 8, 8)])", [None, 8]),
        ("for i in range(0, len(data), 8): y = data[i : i + 8]", [None]),
    ],
)
def test_a_window_of_unread_data_is_whole_if_its_place_leaves_room(text, shape):
    assert check(TOKENS + text)["variables"]["y"]["shape"] == shape


def test_windows_that_may_run_short_leave_the_check_incomplete():
    assert check(TOKENS + WINDOWS.format("len(data)", "i : i + 8"))["status"] == "incomplete"


ROWS = """
import pandas as pd, torch
from torch.utils.data import DataLoader, TensorDataset
table = pd.read_csv("unread.csv")
rows = TensorDataset(torch.tensor(table[["a", "b"]].values).float())
"""


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("for (x,) in DataLoader(rows, 32): x.view(32, 2)", "incomplete"),
        ("for (x,) in DataLoader(rows, 32): x + torch.zeros(32, 2)", "incomplete"),
        ("for (x,) in DataLoader(rows, 32): x.view(32, -1)", "incomplete"),
        ("for (x,) in DataLoader(rows, 32, drop_last=True): x.view(32, 2)", "ok"),
        ("for (x,) in DataLoader(rows, 32): x.view(len(x), 2).view(-1, 2)", "ok"),
    ],
)
def test_the_last_batch_of_unread_data_may_be_short(text, status):
    assert check(ROWS + text)["status"] == status


def test_a_table_has_one_column_fewer_without_its_target():
    text = "x = torch.tensor(table.drop(columns=['y']).values).float()\ntorch.nn.Linear(table.shape[1], 3)(x)"
    (found,) = check(ROWS + text)["diagnostics"]
    assert (found["code"], found["hints"][-1]) == ("features", "whatever the data, these two sizes differ by 1")


def test_data_that_is_cut_to_whole_rows_fills_them():
    assert check(TOKENS + "data[: len(data) // 20 * 20].view(20, -1)")["status"] == "ok"


def test_samples_of_unknown_sizes_are_a_condition():
    text = WINDOWS.format(100, "torch.ones(len(input())).long()")
    assert check(TOKENS + text)["conditions"] == ["the samples that a loader stacks have one size"]


def test_a_table_of_text_that_is_not_there_is_open():
    text = "import numpy as np\nd = np.loadtxt('unread.txt')\nx = d[:, :-1]\nx @ np.zeros({}.shape[1])"
    assert [check(text.format(name))["status"] for name in "xd"] == ["ok", "error"]


@pytest.mark.parametrize(("join", "status"), [("stack", "incomplete"), ("cat", "ok")])
def test_batches_of_unread_data_may_differ(join, status):
    assert check(ROWS + f"torch.{join}([x * 2 for (x,) in DataLoader(rows, 32)])")["status"] == status


SPLIT = (
    "from sklearn.model_selection import train_test_split\na, b, c, d = train_test_split(data, data, test_size=0.2)\n"
)


@pytest.mark.parametrize(
    ("text", "warned"),
    [
        ("data + data[1:]", True),
        ("data[:-1] + data[1:]", False),
        ("data + data[:1]", False),
        ("data + torch.zeros(5000)[: len(data)]", False),
        ("data + data[: len(data) // 2 * 2]", False),
        ("n = int(0.8 * len(data))\ndata[:n] + data[n:]", True),
        ("data[: int(0.8 * len(data))] + data[: int(len(data) * 0.8)]", False),
        (SPLIT + "a + d", True),
        (SPLIT + "b + d + torch.zeros(len(data) - len(a))", False),
    ],
)
def test_sizes_that_agree_only_for_very_little_data_are_warned_of(text, warned):
    assert bool(findings(check(TOKENS + text), "warning")) is warned
