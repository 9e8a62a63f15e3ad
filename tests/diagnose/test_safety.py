"""A fix is safe only if it is the one sensible repair, and keeps the data and the author's choices."""

import pytest

from tests.diagnose.casebook import findings_of, with_imports

SAFE = {
    "use self.out, not self.up": """
        class Gate(nn.Module):
            def __init__(self, dim, inner):
                super().__init__()
                self.up = nn.Linear(dim, inner * 2)
                self.out = nn.Linear(inner, dim)
                nn.init.zeros_(self.out.weight)
            def forward(self, x):
                x, gate = self.up(x).chunk(2, dim=-1)
                return self.up(x * gate)
        Gate(24, 72)(torch.ones(2, 16, 24))
    """,
    "change 17 to 16": """
        nn.Sequential(nn.Conv2d(3, 16, 3), nn.BatchNorm2d(17), nn.Conv2d(16, 8, 3))(torch.ones(2, 3, 9, 9))
    """,
    "change dim to hidden": """
        def mlp(dim, hidden, classes):
            return nn.Sequential(nn.Linear(dim, hidden), nn.ReLU(), nn.LayerNorm(dim), nn.Linear(hidden, classes))
        mlp(16, 40, 3)(torch.ones(2, 16))
    """,
    "use BatchNorm2d, not BatchNorm1d": """
        net = nn.Sequential(nn.Conv2d(3, 16, 3), nn.BatchNorm1d(16))
        net(torch.ones(2, 3, 9, 9))
    """,
    "use Conv2d, not Conv3d": "nn.Sequential(nn.Conv2d(3, 16, 3), nn.Conv3d(16, 8, 3))(torch.ones(2, 3, 9, 9))",
    "change 4 to 3": """
        x = torch.randn(2, 8, 9, 9)
        x + nn.Conv2d(8, 8, 4, padding=1)(x)
    """,
    "change given to hidden": """
        def agent(x, given, hidden):
            return nn.Linear(given, 1)(nn.Linear(given, hidden)(x))
        agent(torch.ones(5, 9), 9, 32)
    """,
    "add padding=1": """
        def block(x, stride=1):
            out = nn.Conv2d(8, 8, kernel_size=3, stride=stride)(x)
            out += x
            return out
        block(torch.ones(2, 8, 9, 9))
    """,
    "change -2 to -1": "torch.ones(2, 3, 4).view(2, -2)",
    "use groups, not kernel": """
        def conv(given, made, kernel, groups):
            return nn.Conv2d(given, made, kernel, groups=kernel)
        conv(24, 40, 7, 2)(torch.ones(2, 24, 9, 9))
    """,
    "change 2 to 1": """
        x = torch.randn(2, 8, 9, 9)
        x + nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), nn.Conv2d(8, 8, 3, padding=2))(x)
    """,
    "use reshape, not view": "torch.ones(2, 3).T.view(-1)",
    "use array_split, not split": "np.split(np.ones(7), 3)",
    "line up the axes of mean": """
        def f(x, mean):
            return nn.Conv2d(3, 4, 1)(x - mean)
        f(torch.ones(2, 3, 8, 9), torch.ones(3))
    """,
    "leave out unsqueeze": "nn.Conv2d(3, 8, 3)(torch.ones(2, 3, 9, 9).unsqueeze(0))",
    "change 32 to x.size(0)": """
        for (x,) in torch.utils.data.DataLoader(torch.utils.data.TensorDataset(torch.ones(50, 3)), batch_size=32):
            for i in range(32):
                x[i]
    """,
}
UNSAFE = {
    "a norm that may be a line too late": """
        class Block(nn.Module):
            def __init__(self, width, inner):
                super().__init__()
                self.norm = nn.LayerNorm(width)
                self.up = nn.Linear(width, inner * 2)
            def forward(self, x):
                x = F.gelu(self.up(x))
                x = self.norm(x)
                return x
        Block(24, 48)(torch.ones(2, 16, 24))
    """,
    "a squeeze for one use of several": """
        class Unit(nn.Module):
            def __init__(self):
                super().__init__()
                self.mix = nn.Linear(24, 24)
            def forward(self, x):
                given = x
                rows, steps, width = x.shape
                x = (x @ self.mix(x).transpose(-2, -1) @ x).transpose(1, 2).reshape(rows, steps, width)
                return x + given
        unit, x = Unit(), torch.randn(2, 1, 16, 24)
        out = unit(x)
    """,
    "either layer may be the wrong one": "nn.Sequential(nn.Linear(5, 16), nn.Linear(32, 2))(torch.ones(3, 5))",
    "either side may have the wrong factor": """
        def mlp(dim, hidden):
            return nn.Sequential(nn.Linear(dim, hidden * 2), nn.Linear(hidden, dim))
        mlp(16, 40)(torch.ones(2, 16))
    """,
    "a factor in the other side's words": """
        def linear(x, width):
            return F.linear(x, torch.ones(width * 2, 5), torch.zeros(width))
        linear(torch.ones(3, 5), 8)
    """,
    "half of a swap would do": """
        def convs(given, made):
            return nn.Sequential(nn.Conv2d(given, made, 3), nn.Conv2d(given, made, 3))
        convs(3, 8)(torch.ones(2, 3, 9, 9))
    """,
    "another edit runs by another branch": """
        def block(x, given, made):
            layer = nn.Linear(given, made)
            if given == made:
                return x + layer(x)
            return layer(x)
        block(torch.ones(2, 48), given=49, made=48)
    """,
    "the norm may belong before its neighbour": """
        def mlp(dim, hidden, classes):
            return nn.Sequential(nn.Linear(dim, hidden), nn.LayerNorm(dim), nn.Linear(hidden, classes))
        mlp(16, 40, 3)(torch.ones(2, 16))
    """,
    "a layer is never called": """
        class Block(nn.Module):
            def __init__(self, dim, hidden):
                super().__init__()
                self.up, self.act = nn.Linear(dim, hidden), nn.ReLU()
                self.down = nn.Linear(hidden, dim)
                self.norm = nn.LayerNorm(dim)
            def forward(self, x):
                return self.norm(self.act(self.up(x)))
        Block(16, 40)(torch.ones(2, 16))
    """,
    "a size would set nothing": """
        def block(in_ch, mid_ch, out_ch):
            layers = nn.Sequential(nn.Conv2d(in_ch, mid_ch, 1), nn.ReLU(), nn.BatchNorm2d(out_ch))
            return layers, in_ch == out_ch
        block(8, 24, 16)[0](torch.ones(2, 8, 9, 9))
    """,
    "either factor may be transposed": """
        def scores(x):
            q, k = nn.Linear(8, 12)(x), nn.Linear(8, 12)(x)
            return q * k.transpose(1, 2)
        scores(torch.ones(2, 5, 8))
    """,
    "pooled features may lack a Flatten": """
        net = nn.Sequential(nn.Conv2d(3, 16, 3), nn.AdaptiveAvgPool2d(1), nn.BatchNorm1d(16))
        net(torch.ones(2, 3, 9, 9))
    """,
    "a squeeze took the axis that mm lacks": "torch.ones(1, 4).squeeze().mm(torch.ones(4, 3))",
    "a factor would be lost": """
        def block(x, width):
            return torch.cat([nn.Linear(2 * width, 3)(nn.Linear(5, width)(x)), x], 1)
        block(torch.ones(4, 5), 8)
    """,
    "no tensor would have the hidden width": """
        def mlp(dim, hidden, classes):
            widths = (dim, hidden)
            return nn.Sequential(nn.Linear(widths[0], widths[0]), nn.ReLU(), nn.Linear(hidden, classes))
        mlp(16, 40, 3)(torch.ones(2, 16))
    """,
    "the map was pooled too early": """
        x = F.adaptive_avg_pool2d(torch.ones(2, 8, 9, 9), 1)
        nn.Conv2d(8, 4, kernel_size=5)(x)
    """,
    "either axis of a square may be the repeated one": "torch.ones(2, 9, 9, 4).permute(0, 3, 2, 2)",
    "either layer may have the wrong rank": """
        def block(x, kind=nn.BatchNorm3d):
            return kind(8)(nn.Conv2d(3, 8, 3)(x))
        block(torch.ones(2, 3, 9, 9))
    """,
    "the reshape or the permute may be out of order": """
        def heads(x, count):
            return x.reshape(2, 5, -1, count).permute(0, 2, 3, 1) * nn.Parameter(torch.ones(count, 1, 1))
        heads(torch.ones(2, 5, 24), 8)
    """,
    "the other layer would never be called": """
        class Block(nn.Module):
            def __init__(self):
                super().__init__()
                self.conv = nn.Conv2d(3, 8, 1)
                self.norm = nn.BatchNorm2d(8)
            def forward(self, x):
                return x if self.norm is None else self.norm(x)
        Block()(torch.ones(2, 3, 9, 9))
    """,
    "two lines may have changed places": """
        class Block(nn.Module):
            def __init__(self, in_planes, out_planes):
                super().__init__()
                self.conv = nn.Conv2d(in_planes, out_planes, 1)
                self.bn = nn.BatchNorm2d(out_planes)
            def forward(self, x):
                x = self.bn(x)
                x = self.conv(x)
                return x
        Block(3, 8)(torch.ones(2, 3, 9, 9))
    """,
    "a result waits to be used instead": """
        def centred(x, weight):
            mean = x.mean(1, keepdim=True)
            return x - weight
        nn.Conv2d(3, 4, 1)(centred(torch.ones(2, 3, 8, 9), torch.ones(3)))
    """,
    "padding beside a stride": """
        x = torch.ones(2, 3, 16, 16)
        nn.Conv2d(3, 3, kernel_size=3, stride=2)(x) + x[..., ::2, ::2]
    """,
    "made-up data may be the wrong one": "nn.Conv2d(3, 8, 3)(torch.randn(5, 2, 9, 9))",
    "a squeeze took the axis": "torch.randn(1, 10).squeeze().sum(1)",
    "pairs or a table": "np.ones((3, 4))[[0, 2], [1, 3, 0]]",
    "a number of heads": "nn.MultiheadAttention(20, 8)",
    "either side may be transposed": "np.ones((2, 3)) @ np.ones((2, 3))",
    "two axes fit": "def f(x, mean):\n    return x - mean\nf(np.ones((2, 3, 3, 9)), np.ones(3))",
    "data is dropped": "sig = np.ones(1003)\nsig.reshape(-1, 100)",
    "another loss": """
        model = keras.Sequential([keras.Input((4,)), layers.Dense(3)])
        model.compile("sgd", "categorical_crossentropy")
        model.fit(np.ones((8, 4)), np.random.randint(0, 3, 8))
    """,
    "the reshape has mixed the elements": "x = np.random.rand(6, 5, 4)\nx.reshape(4, -1) @ np.random.rand(4, 7)",
    "a variable may change or not": "x = np.random.rand(8, 9)\ndef f(x):\n    b, h, w = x.shape\nf(x)",
    "the rest is not followed": "import absent\ny = torch.ones(2) + absent.f()\ntorch.ones(2, 3).T.view(-1)",
    "the first axis may be a batch of one": """
        pool, conv = nn.AdaptiveAvgPool2d(5), nn.Conv2d(2, 1, 3)
        def gate(x):
            x = torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], dim=1)
            x = pool(x)
            return conv(x)
        images = torch.randn(1, 2, 2, 16, 16)
        gate(images)
    """,
    "other axes are merged": """
        project, norm = nn.Linear(24, 40), nn.BatchNorm1d(40)
        def embed(x):
            x = project(x)
            return norm(x.flatten(0, 1)).reshape_as(x)
        embed(torch.randn(2, 1, 16, 24))
    """,
    "made-up data may have lost any size": "nn.BatchNorm2d(3)(nn.Conv2d(3, 3, 1)(torch.randn(3, 9, 9)))",
    "a pooling may be missing": """
        maps = F.max_pool2d(nn.Conv2d(1, 6, 3, padding=1)(torch.ones(2, 1, 28, 28)), 2)
        nn.Linear(6 * 7 * 7, 10)(maps.flatten(1))
    """,
    "the heads may not have been merged": """
        def attend(x, inner, size):
            return nn.Linear(inner, 5)(nn.Linear(7, inner)(x).view(2, 9, -1, size))
        attend(torch.ones(2, 9, 7), 24, 8)
    """,
    "half of a swap with a quotient would do": """
        def gate(width, ratio):
            return nn.Sequential(nn.Conv2d(width, width, 1), nn.Conv2d(width // ratio, width, 1))
        gate(24, 16)(torch.ones(2, 24, 9, 9))
    """,
    "either axis of a square may be measured": "torch.ones(4, 4).size(2)",
    "a weight may be declared wrongly": "torch.ones(2, 16, 24) + nn.Parameter(torch.ones(24, 1))",
    "a product took the axis": "(torch.ones(3, 4) @ torch.ones(4)).sum(dim=1)",
    "a gate may be meant": """
        x = nn.Linear(5, 24)(torch.ones(2, 16, 5))
        gate = nn.Linear(48, 24)(nn.Linear(24, 48)(x)).sigmoid()
        x @ gate
    """,
    "the width and the heads may have changed places": """
        def attention(width, heads):
            return nn.MultiheadAttention(heads, width)
        attention(24, 4)(*[torch.ones(5, 2, 24)] * 3)
    """,
    "the norm may come a line too late": """
        class Block(nn.Module):
            def __init__(self, given, made):
                super().__init__()
                self.norm = nn.LayerNorm(given)
                self.project = nn.Linear(given, made)
            def forward(self, x):
                x = self.project(x)
                x = self.norm(x)
                return x
        Block(24, 40)(torch.ones(2, 24))
    """,
    "what is made of a weight may be declared wrongly": """
        weight = nn.Parameter(torch.ones(8, 3, 3)).exp()
        F.conv2d(torch.ones(2, 3, 9, 9), weight)
    """,
    "a warning": "x = np.random.rand(3, 3)\nx / x.sum(axis=1)",
}


def best_fix(text):
    return next(found for found in findings_of(with_imports(text)) if found.severity != "unsupported").fixes[0]


@pytest.mark.parametrize(("title", "text"), SAFE.items(), ids=SAFE)
def test_the_only_repair_is_safe(title, text):
    fix = best_fix(text)
    assert (fix.title, fix.safe) == (title, True)


@pytest.mark.parametrize("text", UNSAFE.values(), ids=UNSAFE)
def test_a_choice_is_left_to_the_author(text):
    assert not best_fix(text).safe


@pytest.mark.parametrize(
    "text",
    [
        "x = torch.randint(50, (2, 5)) / 100\nnn.Embedding(50, 8)(x)",
        "scale, heads, width = 2, 4, 24\nnn.Linear(scale * 3, 5)(nn.Linear(7, width)(torch.ones(2, 7)))",
        "q, k, v = nn.Linear(8, 16)(torch.ones(2, 5, 8)).split(8, dim=2)",
    ],
    ids=["a quotient cast to zeros", "a name that fits by accident", "a name left out"],
)
def test_nothing_is_offered_before_an_edit_that_hides_the_bug(text):
    (error,) = findings_of(with_imports(text))
    assert not [
        fix
        for fix in error.fixes
        if fix.title.startswith(("cast", "leave out v", "change scale * 3 to scale * 3 * heads"))
    ]
