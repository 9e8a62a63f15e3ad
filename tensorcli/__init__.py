"""A tensor calculator and shape debugger. docs/api.md describes the names in `__all__`; all else is private."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tensorcli.api import Cause, Diagnostic, Edit, Fix, Report, check, evaluate

__version__ = "0.2.0"
__all__ = ["Cause", "Diagnostic", "Edit", "Fix", "Report", "check", "evaluate"]


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext tensorcli`."""
    from importlib import import_module

    import_module("tensorcli.notebook.extension").Extension(shell).load()


def unload_ipython_extension(shell: object) -> None:
    from importlib import import_module

    import_module("tensorcli.notebook.extension").unload(shell)


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("tensorcli.api"), name)
