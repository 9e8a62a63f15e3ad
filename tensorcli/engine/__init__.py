"""The front door. Every interface runs and checks programs through here, and gets reports that are ready to show."""

from tensorcli.engine.running import best_fix, explain_findings, explained_run

__all__ = ["best_fix", "explain_findings", "explained_run"]
