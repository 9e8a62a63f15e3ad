"""Figures and values of any rank and size."""

import random
from math import prod

import pytest

from tensorcli.diagnostics import figures
from tensorcli.render.arrays import draw_array
from tensorcli.render.figures import draw_figure
from tensorcli.render.figures.alignment import best_alignment
from tensorcli.render.figures.reshape import fitting_shapes, groups
from tensorcli.render.ink import wrap
from tensorcli.shapes import symbol
from tensorcli.values import np


def any_figures(rng):
    def size():
        return rng.choice([0, 1, 1, 2, 2, 3, 3, 4, 7, 224, 10**12, symbol("batch"), symbol(), symbol("n") * 3 + 1])

    def shape(least=0):
        return tuple(size() for _ in range(max(least, rng.choice([0, 1, 1, 2, 2, 2, 3, 4, 9, 64]))))

    def named(least=0):
        return figures.Operand(rng.choice(["x", "图像批次", "a_rather_long_operand[:, 0]"]), shape(least), "int64")

    def maybe(value):
        return rng.choice([None, value])

    a, b, x = named(), named(), named(1)
    axis, sizes = rng.randrange(len(x.shape)), shape(1)
    window = figures.WindowAxis("height", *(size() for _ in range(6)))
    return [
        figures.Broadcast([a, b] * rng.choice([1, 9]), [maybe(size()) for _ in max(a.shape, b.shape, key=len)]),
        figures.Comparison(a, b, [0], "a rule"),
        figures.Reshape(a, (*shape(), *[-1] * rng.randrange(3)), None),
        figures.Reshape(a, a.shape[::-1], a.shape[::-1]),
        figures.Matmul(x, b, axis, 0, maybe(shape())),
        figures.Join([x, b] * rng.choice([1, 20]), axis, rng.random() < 0.5, None, maybe(0)),
        figures.Join([x, x], axis, True, (*x.shape[:axis], 2, *x.shape[axis:])),
        figures.Split(x, axis, sizes, rng.choice([0, 2, -3, symbol("n")])),
        figures.SparseSplit(x, axis, sizes, maybe([1] * len(sizes))),
        figures.Axes(a, rng.randrange(-70, 70), "a remark"),
        figures.Window(x, [window] * 2, rng.random() < 0.5),
        figures.Table(["名字", "shape"], [[a.name * 5, str(a.shape)]], "a title", [(0, 1)]),
    ]


@pytest.mark.parametrize("width", [56, 76, 156])
def test_every_figure_fits(width):
    rng = random.Random(width)
    for _ in range(20):
        for figure in any_figures(rng):
            picture = draw_figure(figure, width)
            assert picture and len(picture) < 120, figure
            assert max(row.width for row in picture) <= width, figure


def test_a_clash_among_many_axes_is_in_view():
    a, b = (figures.Operand(name, (2,) * 30 + (size,) + (2,) * 30) for name, size in (("a", 17), ("b", 19)))
    head, upper, lower, result = map(str, draw_figure(figures.Broadcast([a, b], [2] * 30 + [None] + [2] * 30), 56)[:4])
    assert head.index("30") == upper.index("17") == lower.index("19") == result.index("✗")


@pytest.mark.parametrize("dtype", ["float32", "int64", "bool", "complex128"])
@pytest.mark.parametrize("shape", [(1,), (999,), (1, 1), (40, 40), (3, 200), (9, 2, 2), (2,) * 12, (1,) * 40])
def test_every_array_fits(shape, dtype):
    array = (np.random.default_rng(0).normal(size=shape) * 1e4).astype(dtype)
    picture = draw_array(array, dtype, 56)
    assert len(picture) < 50 and max(row.width for row in picture) <= 56


def test_suggested_shapes_really_fit():
    assert list(fitting_shapes(12, [5, -1])) == [(4, 3), (6, 2), (3, 4), (2, 6), (12,)]
    for count in (1, 13, 360, 10**18 + 2):
        for target in ([7], [], [7, 11], [-1, 7, 11], [2, 3, 5, 7, 11]):
            assert all(prod(shape) == count for shape in fitting_shapes(count, target))


def test_axes_are_grouped_by_the_elements_they_hold():
    assert groups((8, 3, 4, 1), (2, 4, 12)) == [((8,), (2, 4)), ((3, 4), (12,)), ((1,), ())]


def test_a_missing_axis_is_put_where_it_is_most_likely():
    assert best_alignment((symbol(), 1, symbol("k")), (5, 6)) == [5, None, 6]
    assert best_alignment((symbol(), 28, 28, 3), (28, 28, 3)) == [None, 28, 28, 3]


def test_wrapping_keeps_a_shape_on_one_line_and_loses_nothing():
    assert list(map(str, wrap("the tensor has [10, 20, 30] here", 22))) == ["the tensor has", "[10, 20, 30] here"]
    assert "".join(map(str, wrap("图" * 50, 21))) == "图" * 50
