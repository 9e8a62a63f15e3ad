"""Source text, places in it, and edits to it."""

from tensorcli.source.text import Edit, Facts, Position, Source, SourceError, Span

__all__ = ["Edit", "Facts", "Position", "Source", "SourceError", "Span"]
