"""Each spelling that has no generator of its own borrows those of another spelling of the same op."""

from tensorcli.binding.registry import library
from tests.differential.families import family_names, load_family
from tests.differential.kit import RETIRED, Family

case = Family()


def image(g):
    return g.tensor((g.int(1, 3), g.int(2, 4), 3), "float32", "unit")


# These share a row with a sibling whose calls do not fit them.
case("tf.image.stateless_random_flip_{left_right,up_down}", lambda g: g.call(image(g), [1, 2]), values=False)
case("tf.image.stateless_random_{brightness,hue}", lambda g: g.call(image(g), 0.3, [1, 2]), values=False)
case("tf.image.stateless_random_{contrast,saturation}", lambda g: g.call(image(g), 0.3, 0.6, [1, 2]), values=False)
case("tf.image.stateless_random_crop", lambda g: g.call(image(g), [1, g.int(1, 4), 3], [1, 2]), values=False)
case("torch.max_pool{1,2,3}d", lambda g: g.call(g.tensor(g.ints(int(g.op[-2]) + 1, 2, 3), "float32"), 2, stride=1))
case.pin("torch.sparse.FloatTensor", "torch.sparse.FloatTensor(torch.tensor([[0, 1]]), torch.ones(2), (3,)).to_dense()")

OWN = case.names()
LENDERS = {
    name: family
    for family in map(load_family, sorted({*family_names()} - {"aliases", "jax"}))
    for name in family.names()
}


def op_names() -> list[list[str]]:
    """The spellings of each op of the frameworks and einops. A method is listed apart from its function."""
    names: dict[tuple[int, bool], list[str]] = {}
    for name in ("numpy", "torch", "tensorflow", "jax", "jax.numpy", "einops"):
        for op in library(name).ops():
            if op.pure:
                is_method = "Tensor." in op.title or ".ndarray." in op.title
                names.setdefault((id(op.row), is_method), []).append(op.title)
    return list(names.values())


for spellings in op_names():
    sibling = next((name for name in spellings if name in LENDERS), None)
    for name in spellings:
        if sibling and name not in LENDERS and name not in OWN and not RETIRED.search(name):
            case.borrow(name, LENDERS[sibling], sibling)
