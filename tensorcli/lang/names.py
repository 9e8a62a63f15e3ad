"""Python's builtins, by name."""

from tensorcli.lang import builtins, dynamic, iterables, reflection

BUILTINS: dict[str, object] = {**builtins.BUILTINS, **dynamic.BUILTINS, **iterables.BUILTINS, **reflection.BUILTINS}
