"""A tensor calculator and shape debugger."""

__version__ = "0.1.0"
