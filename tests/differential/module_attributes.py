"""Records the attributes of the real `nn.Module` classes: `PYTHON -m tests.differential.module_attributes`."""

import inspect
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from tests.differential.signatures import write

TABLE = Path(__file__).parents[2] / "tensorcli/binding/real/modules-attributes.txt"
HOMES = re.compile(
    r"torch\.(nn\.(modules|parallel)\.\w+|optim\.swa_utils)|torchvision\.(ops\.\w+|models\.(segmentation\.)?\w+)"
)
MENTIONS = re.compile(r"""(?:\bself\.|(?:register_\w+|add_module|__setattr__)\(\s*["'])(\w+)""")


def descendants(kind):
    return {kind}.union(*map(descendants, kind.__subclasses__()))


@cache
def mentioned(kind):
    return MENTIONS.findall(inspect.getsource(kind)) if kind.__module__.startswith("torch") else []


def attributes(kind):
    """An instance has at most the names of its class, and those that the source of the class and its bases mentions."""
    return {name for name in set(dir(kind)).union(*map(mentioned, kind.__mro__)) if not name.startswith("__")}


def main():
    import torchvision  # noqa: F401
    from torch.nn import Module

    shared, own = attributes(Module), defaultdict(set)
    for kind in descendants(Module):
        if HOMES.fullmatch(kind.__module__):
            own[kind.__name__] |= attributes(kind) - shared
    write(TABLE, {name: " ".join(sorted(found)) for name, found in (own | {"Module": shared}).items()})


if __name__ == "__main__":
    main()
