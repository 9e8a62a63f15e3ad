"""Source text, places in it, and edits to it."""

from tensorcli.source.text import Edit, Position, Source, SourceError, Span

__all__ = ["Edit", "Position", "Source", "SourceError", "Span"]
