"""One module of generators for each family of ops; each defines `case = Family()`."""

import importlib
import pkgutil


def family_names():
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def load_family(name):
    return importlib.import_module(f"{__name__}.{name}").case
