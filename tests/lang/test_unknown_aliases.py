"""What is reached through an unknown position or link causes no error."""

import pytest

from tests.support import check, findings

TREES = """import other
class Tree:
    root = None
    def fit(self):
        self.root = [1]
trees = [Tree(), Tree()]
named = {"a": trees[0], "b": trees[1]}
for i in other.bar(range(2)):
"""


@pytest.mark.parametrize(
    "write",
    ["trees[i].fit()", "trees[i].root = [1]", "tree = trees[i]; tree.fit()", "named[i].fit()", "named[i].root = [1]"],
)
def test_a_write_at_an_unknown_position_may_reach_any_item(write):
    assert findings(check(f"{TREES}    {write}\ntrees[0].root[0]")) == []


def test_a_read_at_an_unknown_position_changes_nothing():
    assert check(f"{TREES}    print(trees[i].root)\ntrees[0].root[0]")["status"] == "error"


def test_a_walk_down_an_unknown_tree_ends():
    walk = "def walk(node):\n    if node.value is not None:\n        return node.value\n    return walk(node.left)"
    assert check(f"import other\n{walk}\nwalk(other.tree)")["status"] == "incomplete"


def test_a_write_through_sys_modules_reaches_the_program():
    report = check("import sys\nn = 2\nsetattr(sys.modules[__name__], 'n', 3)\nprint(n)\n")
    assert report["stdout"] == "3\n"


HANDED = """import other, functools, numpy as np
from unittest import mock
class Box:
    n = 3
    def grow(self): self.n = 4
box, table, n = Box(), {"n": 3}, 3
box.inner = Box()
"""


@pytest.mark.parametrize(
    ("call", "size"),
    [
        ("other.fill(box)", "box.n"),
        ("other.fill([box])", "box.inner.n"),
        ("other.fill(Box)", "Box.n"),
        ("other.fill({'inner': table})", "table['n']"),
        ("other.run(functools.partial(print, box))", "box.n"),
        ("kept = other.Keeper(box); box.n = 3; kept.run()", "box.n"),
        ("mock.patch('__main__.n', 4).start()", "n"),
    ],
)
def test_what_is_handed_over_may_have_changed(call, size):
    assert check(f"{HANDED}{call}\nnp.zeros({size}).reshape(2, 2)")["status"] == "incomplete"


def test_a_layer_that_is_handed_over_is_still_checked():
    program = "import other, torch\nlayer = torch.nn.Linear(3, 2)\nother.load(layer)\nlayer(torch.zeros(1, 4))"
    assert check(program)["status"] == "error"
