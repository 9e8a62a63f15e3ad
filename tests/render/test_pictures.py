"""The picture of each kind of op, as the prompt shows it."""

import io
import re

import pytest

from tensorcli.render.arrays import draw_array
from tensorcli.render.figures import draw_figure
from tensorcli.render.ink import cells
from tensorcli.render.screen import Screen
from tensorcli.repl.commands import submit
from tensorcli.repl.workspace import Workspace
from tensorcli.session import Session
from tensorcli.source import Source
from tensorcli.values import np

SCREENS = {
    "transpose": """
        x = arange(6).reshape(2, 3); cube = arange(12).reshape(2, 2, 3)
        x.T
        transpose(cube, [2, 0, 1])
        torch.empty(B, T, H, D).transpose(1, 2)
        tf.transpose(tf.zeros([32, 3, 64, 64]), [0, 2, 3, 1])
        arange(3).T
        zeros([16, H - 4, W - 4]).reshape(-1)
    """,
    "einops": """
        x = arange(16.0).reshape(4, 4)
        einops.rearrange(x, "(h p) (w q) -> (h w) (p q)", p=2, q=2)
        einops.reduce(x, "(h 2) (w 2) -> h w", "mean")
        einops.repeat(x[0], "w -> 1 (w r)", r=2)
        einops.rearrange(zeros([B, 3, 224, 224]), "b c (h p) (w q) -> b (h w) (p q c)", p=16, q=16)
    """,
    "indexing": """
        x = arange(12).reshape(3, 4); cube = arange(24).reshape(2, 3, 4)
        x[1:, ::2]
        x[1, None]
        x[[0, 2], [1, 3]]
        x[x % 3 == 0]
        cube[0, :, [1, 2]]
        torch.tensor(cube)[0, :, [1, 2]]
        torch.empty(B, T, D)[:, -1]
        zeros([64, 3, 224])[:8, 0, 16:-16]
        x[1:, 1:3] = [50, 60]
        x[:, -5]
    """,
    "gather": """
        t = torch.arange(12).view(3, 4); at = torch.tensor([[0, 0], [3, 1], [2, 2]])
        t.gather(1, at)
        tf.gather_nd([[1, 2], [3, 4]], [[0, 1], [1, 0]])
        F.embedding(at[1], t.t() * 1.0)
        t.scatter_add(1, at, at)
        t.masked_fill(t % 5 == 0, -1)
        torch.where(t[0] > 1, t, 0)
        tf.scatter_nd([[1], [3]], [9, 8], [5])
    """,
    "reductions": """
        x = arange(6.0).reshape(2, 3)
        x.sum(0)
        torch.tensor(x).mean(1, keepdim=True)
        x.max()
        tf.reduce_mean(tf.zeros([4, 28, 28, 3]), [1, 2])
        softmax(x, axis=1)
        x.cumsum(0)
        zeros([B, T, 8]).std(1)
        keras.layers.GlobalMaxPooling2D()(keras.Input([7, 7, 64]))
    """,
    "copies": """
        x = arange(6).reshape(2, 3)
        tile(x, [2, 2])
        repeat(x, 2, axis=1)
        repeat(x, 2)
        np.pad(x, 1)
        F.pad(torch.zeros(1, 2, 28), (2, 3), mode="reflect")
        keras.layers.ZeroPadding2D((1, 2))(keras.Input([7, 7, 3]))
        tile(zeros([B, 3]), [2, 1, K])
    """,
    "windows": """
        image = torch.ones(1, 1, 5, 5); kernel = torch.ones(1, 1, 3, 3)
        F.conv2d(image, kernel, padding=1, stride=2)
        F.max_pool2d(image, 2)
        F.max_pool2d(image, 2, ceil_mode=True)
        F.conv2d(image, kernel, padding=(0, 1), dilation=2)
        tf.nn.max_pool2d(tf.ones([1, 4, 4, 1]), 3, 2, "SAME")
        keras.layers.Conv2D(8, 3, 2)(keras.Input([32, 32, 3]))
        F.conv_transpose1d(torch.ones(1, 1, 4), torch.ones(1, 1, 3), stride=2, padding=1)
        F.adaptive_avg_pool2d(image, 2)
        nn.AdaptiveMaxPool2d(3)(torch.empty(B, 8, H, 10))
    """,
    "einsum": """
        a = arange(6).reshape(2, 3)
        einsum("ij,jk->ik", a, a.T)
        einsum("ij->ji", a)
        einsum("...qd,...kd->...qk", zeros([B, H, T, 64]), zeros([B, H, S, 64]))
        einsum("ij,jk->ik", a, a + 1)
        attention(zeros([B, T, 8]), zeros([B, S, 8]), zeros([B, S, 3]))
    """,
    "memory": """
        x = arange(6).reshape(2, 3); y = x.T; z = x[1, ::-2]; t = torch.arange(6).view(2, 3)
        :memory y
        z.strides
        :memory t[:, 1].expand(2, 2)
        t.t().view(6)
        t.as_strided((2, 3), (1, 1))
        big = arange(10000).reshape(100, 100)[5:, ::2]
        :memory big
        :memory torch.empty(B, T, 4).transpose(0, 1)
        :memory tf.constant([1, 2])
        :memory 3
    """,
    "compressed": """
        s = sparse([[0, 2], [0, 4], [0, 5], [1, 0], [1, 1]], [1, 4, 5, 2, 3], [2, 7])
        to_csc(s)
        sparse_split(to_csr(s), 2, axis=1)
        torch.tensor([[0, 1.5], [0, 0], [2, 3]]).to_sparse_csr()
        import scipy.sparse
        scipy.sparse.csr_matrix([[0, 0, 1], [2, 3, 0], [0, 0, 4]])[1:]
        to_csr(eye(100))
    """,
    "overview": """
        wave = sin(arange(60.0) / 6) * cos(arange(24.0) / 5)[:, None]
        wave[3, 7] = float("nan");
        wave
        1 / (arange(200) - 3.0)
    """,
    "layers": """
        net = nn.Sequential(nn.Conv2d(1, 6, 5), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(864, 10))
        net(torch.empty(B, 1, 28, 28))
        keras.Sequential([keras.layers.Dense(8), keras.layers.Dense(2)])(tf.zeros([1, 3]))
        :trace net(torch.empty(B, 1, 28, 28))
    """,
}


def shown(text, width=80, ascii_only=False):
    screen = Screen(io.StringIO(), ascii_only, width=width)
    space = Workspace(Session(undoable=True), screen)
    for typed in map(str.strip, text.strip().splitlines()):
        screen.write(f"\n> {typed}\n")
        submit(space, typed)
    return screen.stream.getvalue().lstrip()


@pytest.mark.parametrize("name", SCREENS)
def test_picture(name, snapshot):
    snapshot(f"picture-{name}", shown(SCREENS[name]))


@pytest.mark.parametrize("name", SCREENS)
def test_a_picture_fits_a_narrow_plain_terminal(name):
    rows = [row for row in shown(SCREENS[name], 50, ascii_only=True).splitlines() if not row.startswith("> ")]
    assert all(row.isascii() and cells(row) <= 50 for row in rows)
    assert not [row for row in rows if row.startswith("    ") and row.endswith("~")], "a figure is cut"


@pytest.mark.parametrize(
    "program",
    [
        "x.T",
        "x[::-1, [3, 0, 3]]",
        "x[x % 5 > 2]",
        "torch.tensor(x).flip(1)",
        "tf.slice(x, [1, 1], [2, -1])",
        "tf.gather(x, [[3], [0], [1]], batch_dims=1)",
        "np.take_along_axis(x, array([[2, 0, 1, 1]]), 0)",
        "np.pad(x, [(1, 0), (2, 2)], 'symmetric')",
        "F.pad(torch.tensor(x), (-1, 2))",
        "np.roll(x, [1, -1], [0, 1])",
        "torch.tensor(x).masked_select(torch.tensor(x) > 7)",
        "np.repeat(x, [2, 0, 1], 0)",
        "einops.rearrange(x, 'h (a b) -> (b h) a', a=2)",
    ],
)
def test_the_letters_go_where_the_values_go(program):
    _, value, figure = Session().run(Source(f"x = arange(1, 13).reshape(3, 4)\n{program}")).results[-1]
    rows = list(map(str, draw_figure(figure, 200)))
    first = next(at for at, row in enumerate(rows) if "→" in row)
    start = rows[first].index("→") + 1
    before = [cell for row in rows[first : first + 3] for cell in row.split()[:4]]
    after = [cell for row in rows[first:] for cell in re.split(" {4}", row[start:].strip())[0].split()]
    assert [0 if cell == "□" else before.index(cell) + 1 for cell in after] == value.data.reshape(-1).tolist()


@pytest.mark.parametrize(
    "program",
    ["np.rot90(eye(2))", "unbind(eye(2))", "np.take(eye(2), [3])", "torch.eye(2).cholesky_solve(torch.eye(2))"],
)
def test_a_step_inside_an_op_is_not_drawn_as_the_op(program):
    assert "axis" not in shown(program)


@pytest.mark.parametrize("scale", [1e-300, 1, 1e307])
def test_the_summary_of_a_large_tensor(scale):
    values = np.random.default_rng(0).normal(3, 2, 200_000)
    text = " ".join(map(str, draw_array(np.append(values * scale, [np.nan, np.inf, -np.inf]), "float64", 200)))
    assert f"mean {values.mean() * scale:.6g}   std {values.std() * scale:.6g}   1 NaN   2 inf" in text


@pytest.mark.parametrize(("start", "dtype"), [(-100, "int8"), (2**63, "uint64"), (-(2**63), "int64")])
def test_the_deviation_of_integers_at_the_end_of_their_range(start, dtype):
    picture = draw_array(np.array(range(start, start + 200), dtype), dtype, 200)
    assert f"std {np.arange(200).std():.6g}" in " ".join(map(str, picture))


def test_a_long_shape_is_wrapped_and_never_cut():
    screen = shown("x = torch.empty(batch, seq_len, n_heads, head_dim, 64)\ntorch.cat([x, x[..., :3]], 1)", 50)
    assert "getitem [batch, seq_len, n_heads, head_dim, 3]" in " ".join(screen.split())
