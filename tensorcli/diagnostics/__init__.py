"""What is reported, as plain data: diagnostics, their causes and fixes, and figures."""

from tensorcli.diagnostics.diagnostic import Cause, Clash, Diagnostic, Fix, Label, Severity, Suggestion
from tensorcli.diagnostics.figures import Figure, Operand

__all__ = ["Cause", "Clash", "Diagnostic", "Figure", "Fix", "Label", "Operand", "Severity", "Suggestion"]
