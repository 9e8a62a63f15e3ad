"""A failure names the operands as they were written, and its picture marks the axis that its message names."""

import pytest

from tensorcli.diagnostics.figures import Axes
from tensorcli.session import Session
from tensorcli.source import Source
from tests.support import run

START = "x = np.zeros((4, 3)); t = torch.ones(2, 3, 4); m = torch.ones(4, 3) > 0\n"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x[0] = np.ones(4)", "on axis 0, x[0] has 3 and np.ones(4) has 4"),
        ("x[:, 0] = [[1, 2]]", "x[:, 0] has only 1"),
        ("t.permute(0, 1, 1)", "axis 1 of t is named twice"),
        ("np.pad(x, [(1, 1)] * 3)", "a pair for each of the 2 axes of x"),
        ("np.sum(x, dim=0)", "here it is called axis"),
        ("torch.zeros(shape=(2,))", "here it is called size"),
        ("tf.sum(x)", "write tf.reduce_sum"),
        ("t -= t[0]", "t[0].clone()"),
        ("np.mean(t)", "t.mean()"),
        ("f = tf.ones(2); f * (f > 0)", "tf.cast(f > 0, tf.float32)"),
    ],
)
def test_words(source, words):
    found = run(START + source)["diagnostics"][0]
    assert words in " ".join([found["message"], *found["hints"]])


@pytest.mark.parametrize(("source", "name", "axis"), [("t[:, m]", "t", 1), ("t.gather(1, m.long())", "m.long()", 2)])
def test_operands_of_two_ranks_are_not_lined_up_by_guess(source, name, axis):
    figure = Session().run(Source(START + source, "<test>")).diagnostics[0].figure
    assert isinstance(figure, Axes)
    assert (figure.operand.name, figure.axis) == (name, axis)


@pytest.mark.parametrize(
    ("source", "status"),
    [("np.polyfit([0, 1], [0, 1], 1, w=[1, 2])", "incomplete"), ("np.polyfit([0, 1], [0, 1], 1, v=[1, 2])", "error")],
)
def test_only_a_keyword_that_the_framework_lacks_is_an_error(source, status):
    assert run(source)["status"] == status
