"""Python's builtins, by name."""

from tensorcli.lang import builtins, iterables, reflection

BUILTINS: dict[str, object] = {**builtins.BUILTINS, **iterables.BUILTINS, **reflection.BUILTINS}
