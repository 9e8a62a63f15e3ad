"""einops."""

from tests.differential.kit import Family

case = Family()


def side(g, names, extras=()):
    """The names in another order, some of them in brackets."""
    words = g.random.sample([*names, *extras], len(names) + len(extras))
    groups = []
    while words:
        count = g.pick(1, 1, 1, 2)
        groups.append(words[:count])
        del words[:count]
    return groups


def text(groups):
    return " ".join(group[0] if len(group) == 1 else f"({' '.join(group)})" for group in groups)


@case("einops.{rearrange,reduce,repeat}")
def transform(g):
    sizes = {name: g.int(1, 3) for name in ["a", "b", "cc", "d"][: g.int(1, 4)]}
    left = side(g, list(sizes), ["1"] * g.chance(0.15))
    shape = [sizes.get(group[0], 1) * (sizes.get(group[1], 1) if group[1:] else 1) for group in left]
    given = {group[0]: sizes[group[0]] for group in left if group[0] in sizes and g.chance(0.9 if group[1:] else 0.1)}
    kept, extras = list(sizes), [g.pick("1", "()")] * g.chance(0.15)
    if g.chance(0.25):
        left, shape, kept = [["..."], *left], [*g.shape((0, 2))[:2], *shape], [*kept, "..."]
    if g.chance(0.8 if g.op == "reduce" else 0.05):
        kept = g.random.sample(kept, g.int(0, len(kept) - 1))
    if g.chance(0.8 if g.op == "repeat" else 0.05):
        extras.append(g.pick("2", "r"))
        given |= {"r": g.int(1, 3)} if "r" in extras and g.chance(0.9) else {}
    how = [g.pick("sum", "mean", "max", "min", "prod", "any")] * (g.op == "reduce")
    x = g.tensor(g.near(shape), values=range(-1, 3))
    words = g.arguments(x, f"{text(left)} -> {text(side(g, kept, extras))}", *how)
    return f"{g.name}({words}{''.join(f', {name}={size}' for name, size in given.items())})"


@case("einops.einsum")
def einsum(g):
    pattern = g.pick(
        "row in, in col -> row col", "a b, b c ->", "... k, k j -> ... j", "a b, b c -> d", "(a b), b c -> c"
    )
    return g.call(g.tensor(g.near((2, 3)), "float32"), g.tensor(g.near((3, 2)), "float32"), pattern)


@case("einops.pack")
def pack(g):
    tensors = [g.tensor(g.near((2, *g.shape((0, 2))[:2], 3)), "float32") for _ in range(g.int(1, 3))]
    return f"{g.call(tensors, g.pick('b * d', 'b * d', '* d', 'b *', 'b d', 'b * b'))}[0]"


@case("einops.unpack")
def unpack(g):
    shapes = g.pick([[2, 2], []], [[3], [-1]], [[5]], [[-1], [-1]], [[2], [2]], [[], [2, -1]])
    return g.call(g.tensor(g.near((2, 5))), shapes, g.pick("b *", "b *", "* d"))
